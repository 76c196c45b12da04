/* What an input's array must hold: the values that `input` gives, and one value at each address. */
#pragma once

#include "base/array.h"
#include "ir/tensor.h"

/* What an input's random numbers are drawn from. */
int64_t fsh_input_stream(const FshTensor *input, uint64_t seed);
/* The row-major `element`, whose coordinates are `at`, in any dtype. False if it is left random. */
bool fsh_given_value(const FshTensor *input, int64_t stream, int64_t element, const int64_t *at,
                     FshValue *value);

/* Makes a random array of the input's shape and dtype into such an array. */
bool fsh_impose_input_values(const FshTensor *input, FshArray *array, uint64_t seed,
                             GError **error);

/* Fails if two elements of `array` differ although the input's strides give them one address. */
bool fsh_check_shared_elements(const FshTensor *input, const FshArray *array, GError **error);
