/* Sums, products, extremes and means over axes. */
#pragma once

#include "ir/builder.h"

/* The flags of a reduction's `dims`, of which there must be some unless the rank is 0. */
bool *fsh_mark_reduced(FshBuilder *builder, const FshTensor *tensor, FshIntList dims);

/* A tensor with the axes of `input`, of which the flagged ones are reductions. */
FshTensor *fsh_reduced_tensor(FshBuilder *builder, const FshTensor *input, const bool *flags,
                              FshDType dtype);

/* The tensor's shape without the flagged axes, or with 1 in their place. */
FshScalarList fsh_reduced_shape(FshBuilder *builder, const FshTensor *tensor, const bool *flags,
                                bool keepdim);
