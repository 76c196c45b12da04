#include "eval/builtins.h"

#include "schedule/cache.h"
#include "schedule/fold.h"
#include "schedule/online.h"
#include "schedule/recompute.h"
#include "schedule/rfactor.h"

#define GLUE(name)                                                                                 \
    static FshTensor *call_##name(FshBuilder *builder, const FshArgument *a,                       \
                                  FshInvocation *call G_GNUC_UNUSED)

/* For a builder that takes the arguments as they are. */
#define PASSES(name, ...)                                                                          \
    GLUE(name)                                                                                     \
    {                                                                                              \
        return fsh_build_##name(builder, __VA_ARGS__);                                             \
    }

PASSES(segment_set, a[0].tensor)
PASSES(broadcast, a[0].tensor, a[1].flags.items, a[1].flags.count)
PASSES(broadcast_in_dim, a[0].tensor, a[1].sizes, a[2].dims)
PASSES(unsqueeze, a[0].tensor, a[1].dim)
PASSES(squeeze, a[0].tensor, a[1].dims, a[2].flag)
PASSES(expand, a[0].tensor, a[1].sizes)
PASSES(scan, call->function->op, a[0].tensor, a[1].dim, a[2].scalar)
PASSES(mean, a[0].tensor, a[1].dims, a[2].flag)
PASSES(reshape, a[0].tensor, a[1].sizes)
PASSES(flatten, a[0].tensor, a[1].dim, a[2].dim)
PASSES(permute, a[0].tensor, a[1].dims)
PASSES(transpose, a[0].tensor, a[1].dim, a[2].dim)
PASSES(stride_order, a[0].tensor, a[1].dims)
PASSES(slice, a[0].tensor, a[1].sizes, a[2].sizes)
PASSES(pad, a[0].tensor, a[1].sizes, a[2].scalar)
PASSES(cat, a[0].tensors, a[1].dim)
PASSES(gather, a[0].tensor, a[1].tensor, a[2].dim)
PASSES(take_along_axis, a[0].tensor, a[1].tensor, a[2].dim)
PASSES(index_select, a[0].tensor, a[1].tensor, a[2].dim)
PASSES(select, a[0].tensor, a[1].scalar, a[2].dim)
PASSES(embedding, a[0].tensor, a[1].tensor)
PASSES(full, a[0].sizes, a[1].scalar, a[2].dtype)
PASSES(iota, a[0].scalar, a[1].scalar, a[2].scalar, a[3].dtype)
PASSES(uniform, a[0].sizes, a[1].scalar, a[2].scalar, a[3].dtype, a[4].scalar)
PASSES(normal, a[0].sizes, a[1].scalar, a[2].scalar, a[3].dtype, a[4].scalar)
PASSES(matmul, a[0].tensor, a[1].tensor)
PASSES(linear, a[0].tensor, a[1].tensor, a[2].tensor)
PASSES(softmax, a[0].tensor, a[1].dim)
PASSES(layer_norm, a[0].tensor, a[1].tensor, a[2].tensor, a[3].scalar)
PASSES(rms_norm, a[0].tensor, a[1].tensor, a[2].scalar)

GLUE(cast)
{
    if (a[0].scalar)
        call->results[0].scalar =
            fsh_scalar_cast(builder->fusion->scalars, a[0].scalar, a[1].dtype);
    return fsh_build_cast(builder, a[0].tensor, a[1].dtype);
}

GLUE(trunc_div)
{
    FshOperand operands[3] = {{a[0].tensor, a[0].scalar}, {a[1].tensor, a[1].scalar}};
    call->results[0] = fsh_build_trunc_div(builder, operands);
    return NULL;
}

GLUE(reduction)
{
    return (a[3].flag ? fsh_build_raw_reduction : fsh_build_reduction)(
        builder, call->function->op, a[0].tensor, a[1].dims, a[2].flag);
}

GLUE(var)
{
    return fsh_build_var_mean(builder, a[0].tensor, a[1].dims, a[2].scalar, a[3].flag, NULL);
}

GLUE(var_mean)
{
    call->result_count = 2;
    return fsh_build_var_mean(builder, a[0].tensor, a[1].dims, a[2].scalar, a[3].flag,
                              &call->results[1].tensor);
}

GLUE(welford)
{
    FshWelford welford = fsh_build_welford(builder, a[0].tensor, a[1].dims, a[2].flag);
    call->result_count = 3;
    call->results[1].tensor = welford.m2;
    call->results[2].tensor = welford.count;
    return welford.average;
}

GLUE(size)
{
    FshScalarList sizes = fsh_tensor_sizes(builder, a[0].tensor);
    int dim = fsh_resolve_dim(builder, a[0].tensor, a[1].dim, sizes.count);
    if (dim >= 0)
        call->results[0].scalar = sizes.items[dim];
    return NULL;
}

static const FshScalar *as_flag(FshBuilder *builder, const FshScalar *scalar)
{
    return fsh_scalar_cast(builder->fusion->scalars, scalar, FSH_BOOL);
}

GLUE(attention)
{
    FshAttention attention = {a[0].tensor, a[1].tensor, a[2].tensor,
                              a[3].tensor, a[4].tensor, as_flag(builder, a[5].scalar),
                              a[6].scalar};
    FshAttentionResults results = fsh_build_attention(builder, &attention);
    call->result_count = 4;
    call->results[1].tensor = results.logsumexp;
    call->results[2].tensor = results.seed;
    call->results[3].tensor = results.offset;
    return results.output;
}

GLUE(attention_backward)
{
    FshAttention attention = {a[1].tensor, a[2].tensor, a[3].tensor,
                              .is_causal = as_flag(builder, a[8].scalar), .scale = a[9].scalar};
    FshAttentionResults forward = {a[4].tensor, a[5].tensor, a[6].tensor, a[7].tensor};
    FshAttentionGradients gradients =
        fsh_build_attention_backward(builder, &attention, &forward, a[0].tensor);
    call->result_count = 3;
    call->results[1].tensor = gradients.key;
    call->results[2].tensor = gradients.value;
    return gradients.query;
}

GLUE(cache_after)
{
    return fsh_cache_after(builder->fusion, a[0].tensor, a[1].tensors, &builder->error);
}

GLUE(cache_before)
{
    return fsh_cache_before(builder->fusion, a[0].tensor, a[1].tensors, &builder->error);
}

GLUE(cache_fork)
{
    return fsh_cache_fork(builder->fusion, a[0].tensor, &builder->error);
}

GLUE(recompute)
{
    return fsh_recompute(builder->fusion, a[0].tensor, a[1].tensors, &builder->error);
}

GLUE(fold)
{
    return fsh_fold_tensor(builder->fusion, a[0].tensor, a[1].tensors, &builder->error);
}

GLUE(online)
{
    FshTensor *results[2];
    if (!fsh_online(builder->fusion, a[0].tensor, results, &builder->error))
        return NULL;
    call->result_count = G_N_ELEMENTS(results);
    for (int i = 0; i < call->result_count; i++)
        call->results[i].tensor = results[i];
    return NULL;
}

GLUE(rfactor)
{
    FshTensorList stages = {0};
    if (!fsh_rfactor(builder->fusion, a[0].tensors, a[1].dims, &stages, &builder->error))
        return NULL;
    call->result_count = stages.count;
    for (int i = 0; i < stages.count; i++)
        call->results[i].tensor = stages.items[i];
    return NULL;
}

#define NEEDS(name, kind)                                                                          \
    {                                                                                              \
        name, FSH_TAKES_##kind, NULL                                                               \
    }
#define TAKES(name, kind, fallback)                                                                \
    {                                                                                              \
        name, FSH_TAKES_##kind, fallback                                                           \
    }

// clang-format off
#define REDUCTION NEEDS("T", TENSOR), NEEDS("DIMS", DIMS), TAKES("keepdim", FLAG, "false"), \
                  TAKES("raw", FLAG, "false")
#define SCAN NEEDS("T", TENSOR), NEEDS("DIM", DIM), TAKES("INIT", SCALAR, "")

const FshBuiltin fsh_builtins[] = {
    {"cast", "unary", call_cast, {NEEDS("T", VALUE), NEEDS("DTYPE", DTYPE)},
     "convert to another dtype; reals round to nearest, or truncate to integers",
     .example = "cast(X, bf16)", .takes_scalars = true},
    {"segment_set", "unary", call_segment_set, {NEEDS("T", TENSOR)},
     "a copy after which `auto` ends the kernel",
     .example = "-segment_set(exp(X))"},
    {"trunc_div", "binary", call_trunc_div, {NEEDS("A", VALUE), NEEDS("B", VALUE)},
     "divide as C and nvFuser do: integers truncate toward zero",
     .example = "trunc_div(I, 2)", .takes_scalars = true},
    {"broadcast", "broadcast", call_broadcast, {NEEDS("T", TENSOR), NEEDS("FLAGS", FLAGS)},
     "add a broadcast axis at each true",
     .example = "broadcast(X, [false, true, false])"},
    {"broadcast_in_dim", "broadcast", call_broadcast_in_dim,
     {NEEDS("T", TENSOR), NEEDS("SHAPE", SIZES), NEEDS("DIMS", DIMS)},
     "broadcast and expand to SHAPE, with T's axes at DIMS",
     .example = "broadcast_in_dim(W, [3, 8], [1])"},
    {"unsqueeze", "broadcast", call_unsqueeze, {NEEDS("T", TENSOR), NEEDS("DIM", DIM)},
     "add one broadcast axis, at DIM of the result",
     .example = "unsqueeze(X, -1)"},
    {"squeeze", "broadcast", call_squeeze,
     {NEEDS("T", TENSOR), NEEDS("DIMS", DIMS), TAKES("expanded", FLAG, "false")},
     "remove broadcast axes; expanded ones only if asked",
     .example = "squeeze(unsqueeze(X, 0), [0])"},
    {"expand", "broadcast", call_expand, {NEEDS("T", TENSOR), NEEDS("SHAPE", SIZES)},
     "give broadcast axes a size without storing copies; -1 keeps an axis",
     .example = "expand(W, [3, -1])"},
    {"sum", "reduction", call_reduction, {REDUCTION},
     "the sum along DIMS; unless it is raw, integers sum in i64 and broadcast axes are squeezed",
     .example = "sum(X, [1])", .op = FSH_OP_ADD},
    {"prod", "reduction", call_reduction, {REDUCTION},
     "the product along DIMS",
     .example = "prod(X, [1])", .op = FSH_OP_MUL},
    {"max", "reduction", call_reduction, {REDUCTION},
     "the largest element along DIMS; maximum() compares two values",
     .example = "max(X, [1], keepdim=true)", .op = FSH_OP_MAXIMUM},
    {"min", "reduction", call_reduction, {REDUCTION},
     "the smallest element along DIMS; minimum() compares two values",
     .example = "min(X, [0, 1])", .op = FSH_OP_MINIMUM},
    {"nanmax", "reduction", call_reduction, {REDUCTION},
     "the largest element along DIMS that is not NaN, or else -inf",
     .example = "nanmax(X, [1])", .op = FSH_OP_FMAX},
    {"nanmin", "reduction", call_reduction, {REDUCTION},
     "the smallest element along DIMS that is not NaN, or else inf",
     .example = "nanmin(X, [1])", .op = FSH_OP_FMIN},
    {"mean", "reduction", call_mean,
     {NEEDS("T", TENSOR), NEEDS("DIMS", DIMS), TAKES("keepdim", FLAG, "false")},
     "the mean along DIMS",
     .example = "mean(X, [-1])"},
    {"var", "reduction", call_var,
     {NEEDS("T", TENSOR), NEEDS("DIMS", DIMS), TAKES("correction", SCALAR, "1"),
      TAKES("keepdim", FLAG, "false")},
     "the variance along DIMS, divided by the count less the correction",
     .example = "var(X, [1], correction=0)"},
    {"var_mean", "reduction", call_var_mean,
     {NEEDS("T", TENSOR), NEEDS("DIMS", DIMS), TAKES("correction", SCALAR, "1"),
      TAKES("keepdim", FLAG, "false")},
     "the variance and the mean, in one pass",
     .example = "var_mean(X, [1])", .results = "var, mean"},
    {"welford", "reduction", call_welford,
     {NEEDS("T", TENSOR), NEEDS("DIMS", DIMS), TAKES("raw", FLAG, "false")},
     "the average, the sum of squared deviations and the count, as siblings",
     .example = "welford(X, [1])", .results = "avg, m2, n"},
    {"cumsum", "scan", call_scan, {SCAN},
     "each element's sum with those before it along DIM, and with INIT; in T's dtype",
     .example = "cumsum(X, 1)", .op = FSH_OP_ADD},
    {"cumprod", "scan", call_scan, {SCAN},
     "the running product along DIM",
     .example = "cumprod(X, 1)", .op = FSH_OP_MUL},
    {"cummax", "scan", call_scan, {SCAN},
     "the largest element so far along DIM",
     .example = "cummax(X, 1, 0.5)", .op = FSH_OP_MAXIMUM},
    {"cummin", "scan", call_scan, {SCAN},
     "the smallest element so far along DIM",
     .example = "cummin(X, 0)", .op = FSH_OP_MINIMUM},
    {"reshape", "layout", call_reshape, {NEEDS("T", TENSOR), NEEDS("SHAPE", SIZES)},
     "the same elements in another shape, by merges and splits; one size may be -1",
     .example = "reshape(X, [2, -1, 4])"},
    {"flatten", "layout", call_flatten,
     {NEEDS("T", TENSOR), TAKES("first", DIM, "0"), TAKES("last", DIM, "-1")},
     "merge the axes from first to last",
     .example = "flatten(X)"},
    {"permute", "layout", call_permute, {NEEDS("T", TENSOR), NEEDS("DIMS", DIMS)},
     "axis i of the result is axis DIMS[i] of T",
     .example = "permute(X, [1, 0])"},
    {"transpose", "layout", call_transpose, {NEEDS("T", TENSOR), NEEDS("A", DIM), NEEDS("B", DIM)},
     "swap two axes",
     .example = "transpose(X, 0, 1)"},
    {"stride_order", "layout", call_stride_order, {NEEDS("T", TENSOR), NEEDS("ORDER", DIMS)},
     "a copy whose axis i is ORDER[i] places from the innermost in memory",
     .example = "stride_order(X, [0, 1])"},
    {"size", "layout", call_size, {NEEDS("T", TENSOR), NEEDS("DIM", DIM)},
     "the size of an axis, as a scalar that follows `bind`",
     .example = "X / size(X, 1)", .takes_scalars = true},
    {"slice", "resize", call_slice,
     {NEEDS("T", TENSOR), NEEDS("STARTS", SIZES), NEEDS("STOPS", SIZES)},
     "the part from STARTS up to STOPS on each axis, as in Python",
     .example = "slice(X, [0, 2], [4, -1])"},
    {"pad", "resize", call_pad,
     {NEEDS("T", TENSOR), NEEDS("WIDTHS", SIZES), TAKES("value", SCALAR, "0")},
     "add elements left and right, last axis first; a negative width cuts",
     .example = "pad(X, [1, 2], value=-1)"},
    {"cat", "resize", call_cat, {NEEDS("TENSORS", TENSORS), NEEDS("DIM", DIM)},
     "join tensors along an axis",
     .example = "cat([X, -X], 0)"},
    {"gather", "lookup", call_gather,
     {NEEDS("T", TENSOR), NEEDS("INDICES", TENSOR), NEEDS("DIM", DIM)},
     "look T up along DIM; the result has the indices' shape",
     .example = "gather(X, I, 1)"},
    {"take_along_axis", "lookup", call_take_along_axis,
     {NEEDS("T", TENSOR), NEEDS("INDICES", TENSOR), NEEDS("DIM", DIM)},
     "as gather, but the other axes broadcast",
     .example = "take_along_axis(X, I, 1)"},
    {"index_select", "lookup", call_index_select,
     {NEEDS("T", TENSOR), NEEDS("INDICES", TENSOR), NEEDS("DIM", DIM)},
     "the slices along DIM that a row of indices picks",
     .example = "index_select(X, iota(2, 3, -2), 0)"},
    {"select", "lookup", call_select, {NEEDS("T", TENSOR), NEEDS("INDEX", SIZE), NEEDS("DIM", DIM)},
     "the slice at INDEX along DIM, without that axis",
     .example = "select(X, 2, 0)"},
    {"embedding", "lookup", call_embedding, {NEEDS("INDICES", TENSOR), NEEDS("TABLE", TENSOR)},
     "a row of the table for each index",
     .example = "embedding(I, X)"},
    {"full", "factory", call_full,
     {NEEDS("SHAPE", SIZES), NEEDS("VALUE", SCALAR), TAKES("dtype", DTYPE, "f32")},
     "one value everywhere",
     .example = "X + full([8], 0.5, f32)"},
    {"iota", "factory", call_iota,
     {NEEDS("N", SIZE), TAKES("start", SCALAR, "0"), TAKES("step", SCALAR, "1"),
      TAKES("dtype", DTYPE, "i64")},
     "N values from start on, step apart",
     .example = "X * iota(8, 0, 2, f32)"},
    {"uniform", "factory", call_uniform,
     {NEEDS("SHAPE", SIZES), TAKES("low", SCALAR, "0"), TAKES("high", SCALAR, "1"),
      TAKES("dtype", DTYPE, "f32"), TAKES("seed", SIZE, "")},
     "random numbers between low and high, the same on every run and back end",
     .example = "X * (uniform([4, 8]) < 0.9)"},
    {"normal", "factory", call_normal,
     {NEEDS("SHAPE", SIZES), TAKES("mean", SCALAR, "0"), TAKES("std", SCALAR, "1"),
      TAKES("dtype", DTYPE, "f32"), TAKES("seed", SIZE, "")},
     "normally distributed random numbers; one seed gives one sequence",
     .example = "X + normal([4, 8], seed=7)"},
    {"matmul", "composite", call_matmul, {NEEDS("A", TENSOR), NEEDS("B", TENSOR)},
     "the matrix product A @ B, with PyTorch's batch and vector rules",
     .example = "matmul(X, transpose(X, 0, 1))"},
    {"linear", "composite", call_linear,
     {NEEDS("X", TENSOR), NEEDS("W", TENSOR), TAKES("B", TENSOR, "")},
     "X times the transpose of W, plus B",
     .example = "linear(X, X)"},
    {"sdpfa_fwd", "composite", call_attention,
     {NEEDS("Q", TENSOR), NEEDS("K", TENSOR), NEEDS("V", TENSOR), TAKES("BIAS", TENSOR, ""),
      TAKES("MASK", TENSOR, ""), TAKES("is_causal", SCALAR, "false"), TAKES("SCALE", SCALAR, "")},
     "scaled dot-product attention, without dropout",
     .example = "sdpfa_fwd(X, X, X, is_causal=true)", .results = "out, logsumexp, seed, offset"},
    {"sdpfa_bwd", "composite", call_attention_backward,
     {NEEDS("GRAD", TENSOR), NEEDS("Q", TENSOR), NEEDS("K", TENSOR), NEEDS("V", TENSOR),
      NEEDS("OUT", TENSOR), NEEDS("LOGSUMEXP", TENSOR), TAKES("SEED", TENSOR, ""),
      TAKES("OFFSET", TENSOR, ""), TAKES("is_causal", SCALAR, "false"), TAKES("SCALE", SCALAR, "")},
     "the gradients of attention's Q, K and V, from GRAD and the results of sdpfa_fwd",
     .example = "sdpfa_bwd(X, X, X, X, X, sum(X * X, [1]))", .results = "dq, dk, dv"},
    {"softmax", "composite", call_softmax, {NEEDS("T", TENSOR), NEEDS("DIM", DIM)},
     "exp(T) over its sum along DIM, with the largest element taken off first",
     .example = "softmax(X, -1)"},
    {"layer_norm", "composite", call_layer_norm,
     {NEEDS("T", TENSOR), NEEDS("W", TENSOR), TAKES("B", TENSOR, ""), TAKES("eps", SCALAR, "1e-5")},
     "normalise the last axes, which have W's shape, then scale and shift",
     .example = "layer_norm(X, W, W)"},
    {"rms_norm", "composite", call_rms_norm,
     {NEEDS("T", TENSOR), NEEDS("W", TENSOR), TAKES("eps", SCALAR, "1e-5")},
     "divide by the root mean square of the last axes, which have W's shape, then scale",
     .example = "rms_norm(X, W)"},
    {"cache_after", "scheduling", call_cache_after,
     {NEEDS("T", NAMED_TENSOR), TAKES("CONSUMERS", NAMED_TENSORS, "")},
     "a copy that T's consumers, or only those listed, read in its place",
     .example = "X + 1\noutput Y\nC = cache_after(X)"},
    {"cache_before", "scheduling", call_cache_before,
     {NEEDS("T", NAMED_TENSOR), TAKES("CONSUMERS", NAMED_TENSORS, "")},
     "a tensor that takes over T's definition, and that T and the listed consumers read",
     .example = "X + 1\noutput Y\nC = cache_before(Y)"},
    {"cache_fork", "scheduling", call_cache_fork, {NEEDS("T", NAMED_TENSOR)},
     "a copy that becomes the output, so that T's other uses need not read global memory",
     .example = "X + 1\nZ = Y * 2\noutput Y Z\nO = cache_fork(Y)"},
    {"recompute", "scheduling", call_recompute,
     {NEEDS("T", NAMED_TENSOR), NEEDS("CONSUMERS", NAMED_TENSORS)},
     "T's operation done again on the same operands, for the listed consumers to read in T's place",
     .example = "X + 1\nZ = Y * 2\noutput Y Z\nR = recompute(Y, [Z])"},
    {"fold", "scheduling", call_fold,
     {NEEDS("T", NAMED_TENSOR), TAKES("SOURCES", NAMED_TENSORS, "")},
     "T in one operation, straight from SOURCES and the inputs: the views between become index "
     "arithmetic, and the consumers read it in T's place",
     .example = "slice(-X, [0, 1], [2, 3])\nZ = Y * 2\noutput Z\nF = fold(Y)"},
    {"online", "scheduling", call_online, {NEEDS("T", NAMED_TENSOR)},
     "for T = sum(exp(X - M)) and M = max(X), two siblings that give M and T in one pass over X, "
     "which the consumers read in their place",
     .example = "sum(exp(X - max(X, [1], keepdim=true)), [1])\nZ = log(Y)\noutput Z\n"
                "Peak, Total = online(Y)"},
    {"rfactor", "scheduling", call_rfactor, {NEEDS("T", NAMED_TENSORS), NEEDS("AXES", DIMS)},
     "a first stage that reduces the loop axes AXES, leaving the others to T; a Welford's three "
     "outputs go in a list",
     .example = "sum(X, [1])\noutput Y\nsplit Y 1 4\nP = rfactor(Y, [1])"},
    {0},
};
// clang-format on
