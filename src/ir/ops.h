/* Adds operations to a fusion, making exactly the tensors that nvFuser makes, without names.
 *
 * A builder keeps its first error. Every function here yields NULL (or an empty operand) after a
 * mistake and when given one, so that calls chain without a check between them. A fusion whose
 * builder failed holds leftovers and must be dropped. Dims count visible axes and may be negative;
 * sizes, bounds and widths are i64 scalars. */
#pragma once

#include "ir/fusion.h"

typedef struct {
    FshFusion *fusion;
    FshArena *scratch;
    GError *error;
} FshBuilder;

static inline FshOperand fsh_tensor_operand(FshTensor *tensor)
{
    return (FshOperand){.tensor = tensor};
}

static inline FshOperand fsh_scalar_operand(const FshScalar *scalar)
{
    return (FshOperand){.scalar = scalar};
}

/* `alias` is the input to overwrite, or NULL. */
FshTensor *fsh_build_output(FshBuilder *builder, FshTensor *tensor, FshTensor *alias);

/* Scalars alone yield a scalar. FSH_OP_DIV is true division. */
FshOperand fsh_build_pointwise(FshBuilder *builder, FshOperator op, const FshOperand *operands);
/* C's division: integers truncate. */
FshOperand fsh_build_trunc_div(FshBuilder *builder, const FshOperand *operands);
FshTensor *fsh_build_unary(FshBuilder *builder, FshOperator op, FshTensor *tensor);
FshTensor *fsh_build_binary(FshBuilder *builder, FshOperator op, FshTensor *a, FshTensor *b);
FshTensor *fsh_build_with_scalar(FshBuilder *builder, FshOperator op, FshTensor *a,
                                 const FshScalar *b);
/* Always a new tensor: a copy, if the dtype is the same. */
FshTensor *fsh_build_cast(FshBuilder *builder, FshTensor *tensor, FshDType dtype);
/* The tensor itself, if the dtype is the same. */
FshTensor *fsh_build_as(FshBuilder *builder, FshTensor *tensor, FshDType dtype);
/* In the dtype that it is computed in. NULL stays NULL. */
FshTensor *fsh_build_widened(FshBuilder *builder, FshTensor *tensor);
/* A copy after which `auto` ends the kernel. */
FshTensor *fsh_build_segment_set(FshBuilder *builder, FshTensor *tensor);

/* `flags` has an entry for each of the result's `rank` axes. */
FshTensor *fsh_build_broadcast(FshBuilder *builder, FshTensor *tensor, const bool *flags, int rank);
/* With leading broadcast axes up to `rank`; the tensor itself if it has as many. */
FshTensor *fsh_build_raised(FshBuilder *builder, FshTensor *tensor, int rank);
FshTensor *fsh_build_broadcast_in_dim(FshBuilder *builder, FshTensor *tensor, FshScalarList shape,
                                      FshIntList dims);
FshTensor *fsh_build_unsqueeze(FshBuilder *builder, FshTensor *tensor, int dim);
FshTensor *fsh_build_squeeze(FshBuilder *builder, FshTensor *tensor, FshIntList dims,
                             bool even_expanded);
FshTensor *fsh_build_expand(FshBuilder *builder, FshTensor *tensor, FshScalarList shape);

/* `op` is ADD, MUL, MAXIMUM, MINIMUM, FMAX or FMIN. */
FshTensor *fsh_build_reduction(FshBuilder *builder, FshOperator op, FshTensor *tensor,
                               FshIntList dims, bool keepdim);
/* One operation and no more: it squeezes no broadcast axis, and widens no integer. */
FshTensor *fsh_build_raw_reduction(FshBuilder *builder, FshOperator op, FshTensor *tensor,
                                   FshIntList dims, bool keepdim);
FshTensor *fsh_build_mean(FshBuilder *builder, FshTensor *tensor, FshIntList dims, bool keepdim);

typedef struct {
    FshTensor *average;
    FshTensor *m2;
    FshTensor *count;
} FshWelford;
FshWelford fsh_build_welford(FshBuilder *builder, FshTensor *tensor, FshIntList dims, bool is_raw);
/* Yields the variance. `mean` may be NULL. */
FshTensor *fsh_build_var_mean(FshBuilder *builder, FshTensor *tensor, FshIntList dims,
                              const FshScalar *correction, bool keepdim, FshTensor **mean);

/* `op` is ADD, MUL, MAXIMUM or MINIMUM, and `initial` may be NULL. */
FshTensor *fsh_build_scan(FshBuilder *builder, FshOperator op, FshTensor *tensor, int dim,
                          const FshScalar *initial);

FshTensor *fsh_build_permute(FshBuilder *builder, FshTensor *tensor, FshIntList dims);
FshTensor *fsh_build_transpose(FshBuilder *builder, FshTensor *tensor, int a, int b);
/* `order` ranks each axis by its stride, 0 for the innermost. */
FshTensor *fsh_build_stride_order(FshBuilder *builder, FshTensor *tensor, FshIntList order);

/* Both yield the tensor itself if nothing changes. */
FshTensor *fsh_build_reshape(FshBuilder *builder, FshTensor *tensor, FshScalarList shape);
FshTensor *fsh_build_flatten(FshBuilder *builder, FshTensor *tensor, int first, int last);

FshTensor *fsh_build_slice(FshBuilder *builder, FshTensor *tensor, FshScalarList starts,
                           FshScalarList stops);
FshTensor *fsh_build_pad(FshBuilder *builder, FshTensor *tensor, FshScalarList widths,
                         const FshScalar *value);
FshTensor *fsh_build_cat(FshBuilder *builder, FshTensorList parts, int dim);

/* Without a `seed`, every random tensor has numbers of its own. */
FshTensor *fsh_build_full(FshBuilder *builder, FshScalarList shape, const FshScalar *value,
                          FshDType dtype);
FshTensor *fsh_build_iota(FshBuilder *builder, const FshScalar *length, const FshScalar *start,
                          const FshScalar *step, FshDType dtype);
FshTensor *fsh_build_uniform(FshBuilder *builder, FshScalarList shape, const FshScalar *low,
                             const FshScalar *high, FshDType dtype, const FshScalar *seed);
FshTensor *fsh_build_normal(FshBuilder *builder, FshScalarList shape, const FshScalar *mean,
                            const FshScalar *deviation, FshDType dtype, const FshScalar *seed);

FshTensor *fsh_build_gather(FshBuilder *builder, FshTensor *table, FshTensor *indices, int dim);
FshTensor *fsh_build_take_along_axis(FshBuilder *builder, FshTensor *table, FshTensor *indices,
                                     int dim);
FshTensor *fsh_build_index_select(FshBuilder *builder, FshTensor *table, FshTensor *indices,
                                  int dim);
FshTensor *fsh_build_select(FshBuilder *builder, FshTensor *table, const FshScalar *index, int dim);
FshTensor *fsh_build_embedding(FshBuilder *builder, FshTensor *indices, FshTensor *table);

/* `bias` may be NULL. */
FshTensor *fsh_build_matmul(FshBuilder *builder, FshTensor *a, FshTensor *b);
FshTensor *fsh_build_linear(FshBuilder *builder, FshTensor *x, FshTensor *weight, FshTensor *bias);

typedef struct {
    FshTensor *query;
    FshTensor *key;
    FshTensor *value;
    FshTensor *bias; /* or NULL, as are the mask and the scale */
    FshTensor *mask;
    const FshScalar *is_causal; /* a bool */
    const FshScalar *scale;
} FshAttention;
typedef struct {
    FshTensor *output;
    FshTensor *logsumexp;
    FshTensor *seed; /* of the dropout, which there is none of: zeros, as is the offset */
    FshTensor *offset;
} FshAttentionResults;
typedef struct {
    FshTensor *query;
    FshTensor *key;
    FshTensor *value;
} FshAttentionGradients;
FshAttentionResults fsh_build_attention(FshBuilder *builder, const FshAttention *attention);
/* The seed and the offset may be NULL. */
FshAttentionGradients fsh_build_attention_backward(FshBuilder *builder,
                                                   const FshAttention *attention,
                                                   const FshAttentionResults *forward,
                                                   FshTensor *gradient);

/* The weight's rank says how many trailing axes are normalised. */
FshTensor *fsh_build_softmax(FshBuilder *builder, FshTensor *tensor, int dim);
FshTensor *fsh_build_layer_norm(FshBuilder *builder, FshTensor *tensor, FshTensor *weight,
                                FshTensor *bias, const FshScalar *epsilon);
FshTensor *fsh_build_rms_norm(FshBuilder *builder, FshTensor *tensor, FshTensor *weight,
                              const FshScalar *epsilon);
