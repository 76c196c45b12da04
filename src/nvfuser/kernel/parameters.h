/* The head of one of nvFuser's kernels. */
#pragma once

#include "nvfuser/kernel/translator.h"

/* The random generator has a seed and an offset, each given as a pointer and then as a value. */
typedef enum { FSH_NV_GIVEN, FSH_NV_RANDOM_POINTER, FSH_NV_SEED, FSH_NV_OFFSET } FshNvParameterRole;

typedef struct {
    const FshLexeme *name;
    FshNvType type;
    FshNvParameterRole role;
} FshNvDeclared;
typedef FSH_LIST(FshNvDeclared) FshNvDeclaredList;

/* From `__global__` to the end of the parameters. Gives the kernel's name. */
FshNvDeclaredList fsh_nv_parameters(FshNvTranslator *reader, const FshLexeme **name);
