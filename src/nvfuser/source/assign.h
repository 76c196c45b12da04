/* Assignments and declarations. Python's names share their objects, and C++'s own a copy. */
#pragma once

#include "nvfuser/source/evaluate.h"

void fsh_reader_assign(FshReader *reader, const FshTree *target, FshTerm *value);
FshLvalue fsh_reader_update(FshReader *reader, const FshTree *tree);

/* A C++ variable or parameter, or a structured binding, that begins with `source`. */
void fsh_reader_bind(FshReader *reader, const FshTree *target, FshLvalue source);
FshTerm *fsh_reader_declaration(FshReader *reader, const FshTree *tree);
void fsh_reader_delete(FshReader *reader, const FshTree *target);
