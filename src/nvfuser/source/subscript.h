/* What `a[i]` and `a[i:j]` read, assign and delete. */
#pragma once

#include "nvfuser/source/evaluate.h"

FshLvalue fsh_reader_subscript(FshReader *reader, const FshTree *tree, bool is_target);

/* `del a[...]` if there is no `value`, and else `a[...] = value`. */
void fsh_reader_replace(FshReader *reader, const FshTree *tree, FshTerm *value);
