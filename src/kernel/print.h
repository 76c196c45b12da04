/* The kernel IR as CUDA C++, at any stage of lowering. */
#pragma once

#include "kernel/kernel.h"

typedef struct {
    const char *text;                     /* a whole translation unit that needs no header */
    FSH_LIST(const char *) lines;         /* line n is items[n - 1] */
    FSH_LIST(const FshStmt *) statements; /* likewise; NULL where a line shows none */
} FshListing;

/* Gives each statement its position. The text does not depend on the bindings unless the kernel
 * does. */
const FshListing *fsh_print_program(FshArena *arena, const FshProgram *program);
