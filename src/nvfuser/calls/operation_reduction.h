/* How the rows of operations.def that reduce or scan adjust their arguments. */
#pragma once

#include "nvfuser/calls/operation.h"

/* These take the tensor, the axes, keepdim and the dtype. */
FshPreparation fsh_prepare_axes;
FshPreparation fsh_prepare_reduction;

/* These take the tensor and the axes, and `var` then the correction. */
FshPreparation fsh_prepare_variance;
FshPreparation fsh_prepare_var_mean;
FshPreparation fsh_prepare_welford;
FshPreparation fsh_prepare_raw_welford;

/* These take a BinaryOpType, the axes, the initial value, the tensor, keepdim and the dtype. */
FshPreparation fsh_prepare_reduction_op;
FshPreparation fsh_prepare_raw_reduction_op;

/* The tensor, the axis, a BinaryOpType and the initial value. */
FshPreparation fsh_prepare_scan_op;
