/* Adds an input to a fusion, with the axes and the allocation domain that its options imply. */
#pragma once

#include "ir/input_options.h"
#include "ir/ops.h"

/* The options are copied. */
FshTensor *fsh_add_input(FshBuilder *builder, FshDType dtype, FshScalarList shape,
                         const FshInputOptions *options);
