/* The steps that the operations of ops.h share. */
#pragma once

#include "ir/constraint.h"
#include "ir/notation.h"
#include "ir/ops.h"

/* Keeps only the first error, which is the cause of any others. */
void fsh_builder_fail(FshBuilder *builder, FshErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define fsh_refuse(builder, ...)                                                                   \
    (fsh_builder_fail(builder, FSH_ERROR_DEFINITION, __VA_ARGS__), NULL)

/* For messages: "T0 (f32[4, 8])", or only the type for a subexpression. */
const char *fsh_describe_tensor(FshBuilder *builder, const FshTensor *tensor);
/* The same for a size: "N=8". */
const char *fsh_describe_size(FshBuilder *builder, const FshScalar *size);

int fsh_tensor_rank(const FshTensor *tensor);
/* The full extents of the visible axes. */
FshScalarList fsh_tensor_sizes(FshBuilder *builder, const FshTensor *tensor);
/* `dim` counted from the front of `rank` axes, or -1 after an error that mentions `tensor`. */
int fsh_resolve_dim(FshBuilder *builder, const FshTensor *tensor, int dim, int rank);
/* A flag for each of `rank` axes, set for `dims`; NULL if one is out of range or repeated. */
bool *fsh_mark_dims(FshBuilder *builder, const FshTensor *tensor, FshIntList dims, int rank);
/* Requires that `size` is not negative and fits in 64 bits. */
bool fsh_require_size(FshBuilder *builder, const FshScalar *size);
/* The product of the sizes that are `chosen`, or of all if that is NULL. */
const FshScalar *fsh_size_product(FshBuilder *builder, FshScalarList sizes, const bool *chosen);

/* These append to the tensor's logical domain. */
FshAxis *fsh_push_axis(FshBuilder *builder, FshTensor *tensor, FshAxisKind kind,
                       const FshScalar *extent);
FshAxis *fsh_push_broadcast(FshBuilder *builder, FshTensor *tensor);
FshAxis *fsh_push_like(FshBuilder *builder, FshTensor *tensor, const FshAxis *model);
/* A literal 1 gives a broadcast axis. */
bool fsh_push_shape(FshBuilder *builder, FshTensor *tensor, FshScalarList shape);

/* Widens `joined`, which starts as a broadcast, to cover `axis` by the pointwise rule. False,
 * without an error, if their sizes differ. */
bool fsh_join_axis(FshBuilder *builder, FshAxis *joined, const FshAxis *axis);

/* Fills the tensor's other domains from its logical one, and holds it to the limits. */
FshTensor *fsh_finish_tensor(FshBuilder *builder, FshTensor *tensor);
/* Finishes the op's outputs, adds it to the fusion, and yields the first output. */
FshTensor *fsh_finish_op(FshBuilder *builder, const FshOp *op);
/* The same for an op that is `model` with these operands and one output. */
FshTensor *fsh_emit_op(FshBuilder *builder, FshOp model, FshOperand *operands, int count,
                       FshTensor *output);
FshTensor *fsh_emit_unary_op(FshBuilder *builder, FshOp model, FshTensor *input, FshTensor *output);

/* Whether a statement made now may read `tensor`, given how it has been scheduled. */
bool fsh_check_readable(FshBuilder *builder, const FshTensor *tensor);

/* f64 stays, and everything else becomes f32. */
static inline FshDType fsh_working_dtype(FshDType dtype)
{
    return dtype == FSH_F64 ? FSH_F64 : FSH_F32;
}

const FshScalar *fsh_real_literal(FshBuilder *builder, double value);
