/* Sizes and integers that a paste does not give. */
#pragma once

#include "nvfuser/draft/draft.h"

/* As fsh_guess_add, for an integer input. */
int64_t fsh_guess_integer(FshDraft *draft, const char *symbol);

/* Sizes that the paste does not give. They follow what operations need of them. */
int64_t fsh_guess_add(FshDraft *draft, const char *symbol); /* yields the size to begin with */

/* Each rebinds a guessed symbol in `extent`, if one can make it `size`, or a multiple. */
bool fsh_guess_size(FshDraft *draft, const FshScalar *extent, int64_t size);
void fsh_guess_multiple(FshDraft *draft, const FshScalar *extent, int64_t divisor);

/* Gives a tensor as many elements as the shape has. */
void fsh_guess_reshape(FshDraft *draft, const char *name, const int64_t *sizes, int rank);

/* Makes two tensors agree from their last axes on, as a pointwise operation needs. */
void fsh_guess_alike(FshDraft *draft, const char *a, const char *b);
void fsh_guess_report(FshDraft *draft);
