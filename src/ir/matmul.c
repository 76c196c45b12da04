/* Matrix products, as broadcasts, one multiplication and one sum, with PyTorch's shape rules. */
#include "ir/composite.h"
#include "ir/pointwise.h"

/* One operand, and where the product needs it to have an axis that only the other has. */
typedef struct {
    FshTensor *tensor;
    int summed; /* its contracted axis, from the end */
    int gap;    /* from the end, once inserted; 0 for none */
} Factor;

static FshTensor *line_up(FshBuilder *builder, Factor factor, int rank)
{
    if (!factor.tensor || !factor.gap)
        return fsh_build_raised(builder, factor.tensor, rank);
    bool *flags = FSH_NEW_ARRAY(builder->scratch, bool, rank);
    for (int dim = 0; dim < rank - fsh_tensor_rank(factor.tensor) - 1; dim++)
        flags[dim] = true;
    flags[rank + factor.gap] = true;
    return fsh_build_broadcast(builder, factor.tensor, flags, rank);
}

static bool check_factors(FshBuilder *builder, Factor a, Factor b)
{
    FshScalarList a_sizes = fsh_tensor_sizes(builder, a.tensor);
    FshScalarList b_sizes = fsh_tensor_sizes(builder, b.tensor);
    if (a_sizes.count == 0 || b_sizes.count == 0) {
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "a matrix product needs at least one axis on each side; use * to scale");
        return false;
    }
    const FshScalar *a_size = a_sizes.items[a_sizes.count + a.summed];
    const FshScalar *b_size = b_sizes.items[b_sizes.count + b.summed];
    if (!fsh_require(builder->fusion, a_size, FSH_EQUALS, b_size,
                     "a matrix product sums over both"))
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "cannot multiply %s by %s: the summed axes have sizes %s and %s",
                         fsh_describe_tensor(builder, a.tensor),
                         fsh_describe_tensor(builder, b.tensor), fsh_describe_size(builder, a_size),
                         fsh_describe_size(builder, b_size));
    return !builder->error;
}

/* Sums the product along `summed`, counted from the end, adds `bias`, and rounds once. */
static FshTensor *contract(FshBuilder *builder, Factor a, Factor b, int summed, FshTensor *bias)
{
    if (!check_factors(builder, a, b))
        return NULL;
    int rank =
        MAX(fsh_tensor_rank(a.tensor) + (a.gap != 0), fsh_tensor_rank(b.tensor) + (b.gap != 0));
    FshDType dtype =
        fsh_common_dtype((FshOperand[]){{.tensor = a.tensor}, {.tensor = b.tensor}}, 2);
    FshDType working = fsh_dtype_is_narrow(dtype) ? FSH_F32 : dtype;
    a.tensor = fsh_build_as(builder, a.tensor, working);
    b.tensor = fsh_build_as(builder, b.tensor, working);
    FshTensor *left = line_up(builder, a, rank);
    FshTensor *right = line_up(builder, b, rank);
    FshTensor *product = fsh_build_binary(builder, FSH_OP_MUL, left, right);
    FshTensor *sum =
        fsh_build_reduction(builder, FSH_OP_ADD, product, (FshIntList){&summed, 1, 1}, false);
    if (bias)
        sum = fsh_build_binary(builder, FSH_OP_ADD, sum, bias);
    return fsh_build_as(builder, sum, dtype);
}

/* The product is [..., M, K, N]; a vector has no M or no N. */
FshTensor *fsh_build_matmul(FshBuilder *builder, FshTensor *a, FshTensor *b)
{
    if (!a || !b)
        return NULL;
    bool has_m = fsh_tensor_rank(a) > 1;
    bool has_n = fsh_tensor_rank(b) > 1;
    FshComposite call =
        fsh_begin_composite(builder, (FshComposite){.kind = FSH_COMPOSITE_MATMUL,
                                                    .arguments = {{.tensor = a}, {.tensor = b}}});
    Factor left = {a, -1, has_n ? -1 : 0};
    Factor right = {b, has_n ? -2 : -1, has_m && has_n ? -3 : 0};
    return fsh_end_composite(builder, call, contract(builder, left, right, right.summed, NULL));
}

/* The product is [..., N, K]. */
FshTensor *fsh_build_linear(FshBuilder *builder, FshTensor *x, FshTensor *weight, FshTensor *bias)
{
    if (!x || !weight)
        return NULL;
    int rank = fsh_tensor_rank(weight);
    if (rank > 2)
        return fsh_refuse(builder, "the weight is [OUT, IN] or [IN], unlike %s; see matmul()",
                          fsh_describe_tensor(builder, weight));
    FshComposite call = fsh_begin_composite(
        builder,
        (FshComposite){.kind = FSH_COMPOSITE_LINEAR,
                       .arguments = {{.tensor = x}, {.tensor = weight}, {.tensor = bias}}});
    Factor left = {x, -1, rank == 2 ? -2 : 0};
    return fsh_end_composite(builder, call,
                             contract(builder, left, (Factor){weight, -1, 0}, -1, bias));
}
