/* Follows a paste's expressions and statements. */
#pragma once

#include "nvfuser/source/doubt.h"

FshTerm *fsh_reader_evaluate(FshReader *reader, const FshTree *tree);
/* The same, with the place that the value is kept in. */
FshLvalue fsh_reader_locate(FshReader *reader, const FshTree *tree);
/* The children from `first` on, with their stars spread. */
FshArguments fsh_reader_arguments(FshReader *reader, const FshTree *tree, int first);
FshLvalue fsh_reader_member(FshReader *reader, FshLvalue owner, const FshTree *tree);
