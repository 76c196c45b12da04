/* Scaled dot-product attention and its gradients, with the masks of the kernels that nvFuser hands
 * them to. Flash attention lines the causal mask up with the last key, so of 2 queries and 6 keys
 * the first query sees 5. With a bias or a mask, PyTorch's plain form runs instead, which lines it
 * up with the first key. In both, a query that sees no key yields zeros. */
#include <math.h>

#include "ir/builder.h"
#include "ir/composite.h"

static const FshScalar *size_from_end(FshBuilder *builder, const FshTensor *tensor, int place)
{
    FshScalarList sizes = fsh_tensor_sizes(builder, tensor);
    return sizes.items[sizes.count - place];
}

static FshTensor *flipped(FshBuilder *builder, FshTensor *tensor)
{
    return fsh_build_transpose(builder, tensor, -2, -1);
}

static FshTensor *reduce_rows(FshBuilder *builder, FshOperator op, FshTensor *tensor)
{
    int last = -1;
    return fsh_build_reduction(builder, op, tensor, (FshIntList){&last, 1, 1}, false);
}

/* `op` on each row of `matrix` and that row's own value. */
static FshTensor *by_row(FshBuilder *builder, FshOperator op, FshTensor *matrix, FshTensor *values)
{
    return fsh_build_binary(builder, op, matrix, fsh_build_unsqueeze(builder, values, -1));
}

static FshTensor *hide_unless(FshBuilder *builder, FshTensor *is_seen, FshTensor *scores)
{
    FshOperand choice[] = {
        {.tensor = is_seen}, {.tensor = scores}, {.scalar = fsh_real_literal(builder, -INFINITY)}};
    return fsh_build_pointwise(builder, FSH_OP_WHERE, choice).tensor;
}

/* `tensor` itself if `condition` is NULL. */
static FshTensor *replace_where(FshBuilder *builder, FshTensor *condition, double value,
                                FshTensor *tensor)
{
    FshOperand choice[] = {
        {.tensor = condition}, {.scalar = fsh_real_literal(builder, value)}, {.tensor = tensor}};
    return condition ? fsh_build_pointwise(builder, FSH_OP_WHERE, choice).tensor : tensor;
}

static bool may_be_causal(const FshAttention *attention)
{
    const FshScalar *flag = attention->is_causal;
    return !flag->is_constant || flag->value.integer;
}

static bool check_attention(FshBuilder *builder, const FshAttention *attention)
{
    const FshTensor *operands[] = {attention->query, attention->key, attention->value};
    for (size_t i = 0; i < G_N_ELEMENTS(operands) && !builder->error; i++)
        if (fsh_tensor_rank(operands[i]) < 2 || !fsh_dtype_is_real(operands[i]->dtype) ||
            operands[i]->dtype != attention->query->dtype)
            fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                             "the query, key and value are [..., LENGTH, WIDTH] in one real dtype, "
                             "unlike %s",
                             fsh_describe_tensor(builder, operands[i]));
    if (attention->mask && attention->mask->dtype != FSH_BOOL)
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "the mask holds bools, unlike %s; numbers go in as the bias",
                         fsh_describe_tensor(builder, attention->mask));
    return !builder->error;
}

static const FshScalar *scale_of(FshBuilder *builder, const FshAttention *attention)
{
    FshOperand width[3] = {{.scalar = size_from_end(builder, attention->query, 1)}};
    return attention->scale ? attention->scale
                            : fsh_build_pointwise(builder, FSH_OP_RSQRT, width).scalar;
}

static FshTensor *causal_mask(FshBuilder *builder, const FshAttention *attention)
{
    FshScalarPool *scalars = builder->fusion->scalars;
    const FshScalar *queries = size_from_end(builder, attention->query, 2);
    const FshScalar *keys = size_from_end(builder, attention->key, 2);
    const FshScalar *zero = fsh_integer(scalars, 0);
    const FshScalar *one = fsh_integer(scalars, 1);
    const FshScalar *lead = attention->bias || attention->mask || queries == keys
                                ? zero
                                : fsh_scalar_binary(scalars, FSH_OP_SUB, keys, queries);
    FshTensor *last_seen =
        fsh_build_unsqueeze(builder, fsh_build_iota(builder, queries, lead, one, FSH_I64), 1);
    FshTensor *is_seen = fsh_build_binary(builder, FSH_OP_GE, last_seen,
                                          fsh_build_iota(builder, keys, zero, one, FSH_I64));
    if (attention->is_causal->is_constant)
        return is_seen;
    FshOperand flag[3] = {{.scalar = attention->is_causal}};
    return fsh_build_with_scalar(builder, FSH_OP_OR, is_seen,
                                 fsh_build_pointwise(builder, FSH_OP_NOT, flag).scalar);
}

/* [..., QUERIES, KEYS], in f32 or f64. */
static FshTensor *scores_of(FshBuilder *builder, const FshAttention *attention)
{
    FshTensor *query = fsh_build_widened(builder, attention->query);
    FshTensor *key = flipped(builder, fsh_build_widened(builder, attention->key));
    const FshScalar *scale = scale_of(builder, attention);
    FshTensor *scores =
        fsh_build_with_scalar(builder, FSH_OP_MUL, fsh_build_matmul(builder, query, key), scale);
    if (may_be_causal(attention))
        scores = hide_unless(builder, causal_mask(builder, attention), scores);
    if (attention->bias)
        scores = fsh_build_binary(builder, FSH_OP_ADD, scores, attention->bias);
    return attention->mask ? hide_unless(builder, attention->mask, scores) : scores;
}

static bool may_see_nothing(FshBuilder *builder, const FshAttention *attention)
{
    const FshScalar *queries = size_from_end(builder, attention->query, 2);
    const FshScalar *keys = size_from_end(builder, attention->key, 2);
    bool has_enough_keys = queries == keys || (queries->is_constant && keys->is_constant &&
                                               fsh_size(queries) <= fsh_size(keys));
    return attention->bias || attention->mask || (may_be_causal(attention) && !has_enough_keys);
}

FshAttentionResults fsh_build_attention(FshBuilder *builder, const FshAttention *attention)
{
    if (!check_attention(builder, attention))
        return (FshAttentionResults){0};
    FshComposite call =
        fsh_begin_composite(builder, (FshComposite){.kind = FSH_COMPOSITE_ATTENTION,
                                                    .arguments = {{.tensor = attention->query},
                                                                  {.tensor = attention->key},
                                                                  {.tensor = attention->value},
                                                                  {.tensor = attention->bias},
                                                                  {.tensor = attention->mask},
                                                                  {.scalar = attention->is_causal},
                                                                  {.scalar = attention->scale}}});
    FshTensor *scores = scores_of(builder, attention);
    FshTensor *peak = reduce_rows(builder, FSH_OP_MAXIMUM, scores);
    FshTensor *is_blind =
        may_see_nothing(builder, attention)
            ? fsh_build_with_scalar(builder, FSH_OP_EQ, peak, fsh_real_literal(builder, -INFINITY))
            : NULL;
    peak = replace_where(builder, is_blind, 0, peak);
    FshTensor *powers =
        fsh_build_unary(builder, FSH_OP_EXP, by_row(builder, FSH_OP_SUB, scores, peak));
    FshTensor *total =
        replace_where(builder, is_blind, 1, reduce_rows(builder, FSH_OP_ADD, powers));
    FshTensor *weights =
        fsh_build_as(builder, by_row(builder, FSH_OP_DIV, powers, total), attention->value->dtype);

    FshAttentionResults results = {.output = fsh_build_matmul(builder, weights, attention->value)};
    FshTensor *logsumexp =
        fsh_build_binary(builder, FSH_OP_ADD, peak, fsh_build_unary(builder, FSH_OP_LOG, total));
    results.logsumexp =
        fsh_build_as(builder, replace_where(builder, is_blind, INFINITY, logsumexp), FSH_F32);
    const FshScalar *zero = fsh_integer(builder->fusion->scalars, 0);
    const FshScalar *two = fsh_integer(builder->fusion->scalars, 2);
    results.seed = fsh_build_full(builder, (FshScalarList){&two, 1, 1}, zero, FSH_I64);
    results.offset = fsh_build_full(builder, (FshScalarList){0}, zero, FSH_I64);
    call.results[1] = results.logsumexp;
    call.results[2] = results.seed;
    call.results[3] = results.offset;
    return fsh_end_composite(builder, call, results.output) ? results : (FshAttentionResults){0};
}

FshAttentionGradients fsh_build_attention_backward(FshBuilder *builder,
                                                   const FshAttention *attention,
                                                   const FshAttentionResults *forward,
                                                   FshTensor *gradient)
{
    if (!check_attention(builder, attention))
        return (FshAttentionGradients){0};
    FshComposite call =
        fsh_begin_composite(builder, (FshComposite){.kind = FSH_COMPOSITE_ATTENTION_BACKWARD,
                                                    .arguments = {{.tensor = gradient},
                                                                  {.tensor = attention->query},
                                                                  {.tensor = attention->key},
                                                                  {.tensor = attention->value},
                                                                  {.tensor = forward->output},
                                                                  {.tensor = forward->logsumexp},
                                                                  {.tensor = forward->seed},
                                                                  {.tensor = forward->offset},
                                                                  {.scalar = attention->is_causal},
                                                                  {.scalar = attention->scale}}});
    FshDType dtype = attention->query->dtype;
    FshTensor *weights = fsh_build_unary(
        builder, FSH_OP_EXP,
        by_row(builder, FSH_OP_SUB, scores_of(builder, attention), forward->logsumexp));
    FshTensor *wide_gradient = fsh_build_widened(builder, gradient);
    FshTensor *of_weights = fsh_build_matmul(
        builder, wide_gradient, flipped(builder, fsh_build_widened(builder, attention->value)));
    FshTensor *of_totals = reduce_rows(
        builder, FSH_OP_ADD, fsh_build_binary(builder, FSH_OP_MUL, gradient, forward->output));
    FshTensor *of_scores = fsh_build_binary(builder, FSH_OP_MUL, weights,
                                            by_row(builder, FSH_OP_SUB, of_weights, of_totals));
    of_scores = fsh_build_with_scalar(builder, FSH_OP_MUL, of_scores, scale_of(builder, attention));
    of_scores = fsh_build_as(builder, of_scores, dtype);

    FshAttentionGradients gradients = {.query =
                                           fsh_build_matmul(builder, of_scores, attention->key)};
    gradients.key = fsh_build_matmul(builder, flipped(builder, of_scores), attention->query);
    gradients.value = fsh_build_matmul(
        builder, flipped(builder, fsh_build_as(builder, weights, dtype)), gradient);
    call.results[1] = gradients.key;
    call.results[2] = gradients.value;
    return fsh_end_composite(builder, call, gradients.query) ? gradients
                                                             : (FshAttentionGradients){0};
}
