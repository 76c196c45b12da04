/* Softmax, layer norm and RMS norm, written out as nvFuser writes them. */
#include "ir/reduction.h"

FshTensor *fsh_build_softmax(FshBuilder *builder, FshTensor *tensor, int dim)
{
    FshIntList dims = {&dim, 1, 1};
    if (!tensor || !fsh_mark_reduced(builder, tensor, dims))
        return NULL;
    FshTensor *x = fsh_build_widened(builder, tensor);
    FshTensor *peak = fsh_build_reduction(builder, FSH_OP_MAXIMUM, x, dims, true);
    FshTensor *power =
        fsh_build_unary(builder, FSH_OP_EXP, fsh_build_binary(builder, FSH_OP_SUB, x, peak));
    FshTensor *sum = fsh_build_reduction(builder, FSH_OP_ADD, power, dims, true);
    return fsh_build_binary(builder, FSH_OP_MUL, power,
                            fsh_build_unary(builder, FSH_OP_RECIPROCAL, sum));
}

/* The trailing axes that a norm averages over. */
typedef struct {
    FshIntList dims;
    const bool *flags; /* NULL after an error */
    int rank;
    const FshScalar *count;
} Extent;

static Extent normalized_extent(FshBuilder *builder, const FshTensor *tensor,
                                const FshTensor *weight)
{
    Extent extent = {0};
    if (!tensor || !weight)
        return extent;
    extent.rank = fsh_tensor_rank(tensor);
    int count = fsh_tensor_rank(weight);
    if (count == 0 || count > extent.rank) {
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "the weight %s must have the shape of the last axes of %s",
                         fsh_describe_tensor(builder, weight),
                         fsh_describe_tensor(builder, tensor));
        return extent;
    }
    for (int dim = extent.rank - count; dim < extent.rank; dim++)
        FSH_PUSH(builder->scratch, extent.dims, dim);
    extent.flags = fsh_mark_dims(builder, tensor, extent.dims, extent.rank);
    extent.count = fsh_size_product(builder, fsh_tensor_sizes(builder, tensor), extent.flags);
    return extent;
}

/* x / sqrt(squares / count + epsilon) * weight */
static FshTensor *scale(FshBuilder *builder, FshTensor *x, FshTensor *squares, Extent extent,
                        const FshScalar *epsilon, FshTensor *weight)
{
    FshOperand count[3] = {{.scalar = extent.count}};
    const FshScalar *share = fsh_build_pointwise(builder, FSH_OP_RECIPROCAL, count).scalar;
    FshTensor *variance = fsh_build_with_scalar(builder, FSH_OP_MUL, squares, share);
    FshTensor *inverse = fsh_build_unary(
        builder, FSH_OP_RSQRT, fsh_build_with_scalar(builder, FSH_OP_ADD, variance, epsilon));
    return fsh_build_binary(builder, FSH_OP_MUL, fsh_build_binary(builder, FSH_OP_MUL, x, inverse),
                            weight);
}

FshTensor *fsh_build_layer_norm(FshBuilder *builder, FshTensor *tensor, FshTensor *weight,
                                FshTensor *bias, const FshScalar *epsilon)
{
    Extent extent = normalized_extent(builder, tensor, weight);
    if (!extent.flags)
        return NULL;
    FshTensor *x = fsh_build_widened(builder, tensor);
    FshWelford welford = fsh_build_welford(builder, x, extent.dims, false);
    FshTensor *mean = fsh_build_broadcast(builder, welford.average, extent.flags, extent.rank);
    FshTensor *centred = fsh_build_binary(builder, FSH_OP_SUB, x, mean);
    FshTensor *squares = fsh_build_broadcast(builder, welford.m2, extent.flags, extent.rank);
    FshTensor *scaled = scale(builder, centred, squares, extent, epsilon, weight);
    return bias ? fsh_build_binary(builder, FSH_OP_ADD, scaled, bias) : scaled;
}

FshTensor *fsh_build_rms_norm(FshBuilder *builder, FshTensor *tensor, FshTensor *weight,
                              const FshScalar *epsilon)
{
    Extent extent = normalized_extent(builder, tensor, weight);
    if (!extent.flags)
        return NULL;
    FshTensor *x = fsh_build_widened(builder, tensor);
    FshTensor *squares = fsh_build_reduction(
        builder, FSH_OP_ADD, fsh_build_binary(builder, FSH_OP_MUL, x, x), extent.dims, true);
    return scale(builder, x, squares, extent, epsilon, weight);
}
