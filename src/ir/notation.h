/* nvFuser's notation, which messages at every level use. The strings live in `arena`. */
#pragma once

#include "ir/tensor.h"

const char *fsh_value_text(FshArena *arena, FshValue value);
const char *fsh_scalar_text(FshArena *arena, const FshScalar *scalar); /* ceilDiv(N, 4) */
const char *fsh_bound_text(FshArena *arena, const FshScalar *scalar);  /* N=8, N + 1 = 9 */
const char *fsh_axis_text(FshArena *arena, const FshAxis *axis);       /* iS11{3} */
const char *fsh_axes_text(FshArena *arena, FshAxisList axes);          /* iS6{2}, iS11{3} */
/* As a user would type it: T2[1], T2.logical[0], or iS11 for an axis in no domain. */
const char *fsh_axis_reference(FshArena *arena, const FshAxis *axis);
const char *fsh_transform_text(FshArena *arena, const FshTransform *transform);
const char *fsh_tensor_text(FshArena *arena, const FshTensor *tensor); /* T2_s_float[...] ca_pos */
const char *fsh_tensor_shape_text(FshArena *arena, const FshTensor *tensor); /* f32[M=128, 1, 64] */
bool fsh_is_from_auto(const FshOrigin *origin);
/* "line 9", "line 9 of a.fsh" where there is more than one file, or "auto". */
const char *fsh_origin_place(FshArena *arena, const FshOrigin *origin);
const char *fsh_origin_text(FshArena *arena, const FshOrigin *origin); /* line 9: split T4 1 128 */
const char *fsh_cite(FshArena *arena, const FshOrigin *origin);        /* " (line 9: ...)", or "" */

/* "+" for an operator written between its operands, when it yields `dtype`; else NULL. */
const char *fsh_operator_sign(FshOperator op, FshDType dtype);
/* The function that stands for an operator without a sign. */
const char *fsh_operator_function(FshOperator op);
