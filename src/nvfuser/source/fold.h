/* What Python's and C++'s signs make of constants, lists, arrays and the fusion's values. */
#pragma once

#include "nvfuser/source/term.h"

/* `b` is NULL for a unary sign. The second never adds to the fusion. */
FshTerm *fsh_fold(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b);
FshTerm *fsh_fold_constants(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b);
/* `a += b`, which changes a list or an array itself. `sign` is without its `=`. */
FshTerm *fsh_fold_in_place(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b);

FshTruth fsh_term_truth(FshReader *reader, const FshTerm *term);
FshTruth fsh_terms_equal(FshReader *reader, const FshTerm *a, const FshTerm *b);
