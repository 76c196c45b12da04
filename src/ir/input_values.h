/* What an input's array must hold: the values that `input` gives, and one value at each address. */
#pragma once

#include "base/array.h"
#include "ir/tensor.h"

/* Makes a random array of the input's shape and dtype into such an array. */
bool fsh_impose_input_values(const FshTensor *input, FshArray *array, uint64_t seed,
                             GError **error);

/* Fails if two elements of `array` differ although the input's strides give them one address. */
bool fsh_check_shared_elements(const FshTensor *input, const FshArray *array, GError **error);
