/* Random definitions. Each step applies one kind of operation to a recent tensor, and declares the
 * other operands that it needs. */
#include <inttypes.h>
#include <string.h>

#include "random_values.h"

static const char all_dtypes[] = "{f32|f32|f64|f16|bf16|i32|i64|bool}";

/* Mostly operators that keep values tame, so that the comparison stays sharp. */
static void unary(FshDefiner *definer, const FshRandomValue *value)
{
    const char *name = value->name;
    int kind = below(definer, 10);
    if (value->dtype == FSH_BOOL && kind < 5)
        DEFINE(definer, "{logical_not|set|bitwise_not}(%s)", name);
    else if (kind < 6)
        DEFINE(definer, "{set|set|neg|abs|relu|sin|cos|tanh|sigmoid}(%s)", name);
    else if (kind < 7)
        DEFINE(definer, "{log|log2|log1p|sqrt|rsqrt|reciprocal}(abs(%s) + 1)", name);
    else
        DEFINE(definer,
               "{exp|exp2|expm1|log|sqrt|tan|erf|gelu|silu|floor|ceil|round|trunc|sign|isnan|isinf|"
               "reciprocal|bitwise_not}(%s)",
               name);
}

static void with_scalar(FshDefiner *definer, const FshRandomValue *value)
{
    const char *scalar = "{2|3|0.5|1.5|-1}";
    if (chance(definer, 25)) {
        scalar = TEXT(definer, "S%d", definer->writer->name_count++);
        fsh_random_try(definer->writer, "input %s {f32=0.75|f64=1.25|i64=3|i32=2}", scalar);
    } else if (value->rank && chance(definer, 15)) {
        scalar = value->sizes.items[below(definer, value->rank)];
    }
    if (chance(definer, 12))
        DEFINE(definer, "clamp(%s, {-1|0}, %s)", value->name, scalar);
    else
        DEFINE(definer, "{add|sub|mul|add|mul|div|pow|fmod|remainder|maximum|gt}(%s, %s)",
               value->name, scalar);
}

static void binary(FshDefiner *definer, const FshRandomValue *value)
{
    const char *pair[] = {value->name, fsh_random_partner(definer, value)};
    int first = below(definer, 2);
    const char *functions = "{add|add|sub|mul|mul|minimum|maximum}";
    if (chance(definer, 20))
        functions =
            fsh_dtype_is_real(value->dtype)
                ? "{div|pow|fmod|remainder|atan2|lt|le|gt|ge|eq|ne}"
                : "{div|trunc_div|pow|fmod|remainder|eq|ne|lt|bitwise_and|bitwise_or|bitwise_xor|"
                  "logical_and|logical_or}";
    DEFINE(definer, "%s(%s, %s)", functions, pair[first], pair[!first]);
}

static void choice(FshDefiner *definer, const FshRandomValue *value)
{
    const char *other = fsh_random_partner(definer, value);
    DEFINE(definer, "where({%s|%s} > 0, %s, {%s|0})", value->name, other, value->name, other);
}

static void cast(FshDefiner *definer, const FshRandomValue *value)
{
    DEFINE(definer, "cast(%s, %s)", value->name, all_dtypes);
}

static const char *some_dims(FshDefiner *definer, const FshRandomValue *value)
{
    FshWords dims = {0};
    int sure = chance(definer, 40) ? value->rank - 1 : below(definer, value->rank);
    for (int i = 0; i < value->rank; i++)
        if (i == sure || chance(definer, 25))
            ADD_WORD(definer, dims, "%d", i);
    return fsh_random_list(definer, dims);
}

static void reduce(FshDefiner *definer, const FshRandomValue *value)
{
    DEFINE(definer, "{sum|sum|sum|sum|max|min|mean|prod}(%s, %s{||, keepdim=true})", value->name,
           some_dims(definer, value));
}

static void scan(FshDefiner *definer, const FshRandomValue *value)
{
    DEFINE(definer, "{cumsum|cumsum|cumsum|cummax|cummin|cumprod}(%s, {-1|%d}{||, 2})", value->name,
           below(definer, MAX(value->rank, 1)));
}

static void normalize(FshDefiner *definer, const FshRandomValue *value)
{
    FshWords last = {value->sizes.items + MAX(value->rank - 1, 0), MIN(value->rank, 1), 0};
    int kind = below(definer, 8);
    if (kind < 4) {
        DEFINE(definer, "%s {-|+|*} {sum|max|mean}(%s, %s, keepdim=true)", value->name, value->name,
               some_dims(definer, value));
    } else if (kind < 6) {
        DEFINE(definer, "softmax(%s, {-1|%d})", value->name, below(definer, value->rank));
    } else {
        const char *weight = fsh_random_declare(definer, definer->dtypes, last);
        if (kind == 6)
            DEFINE(definer, "rms_norm(%s, %s)", value->name, weight);
        else
            DEFINE(definer, "layer_norm(%s, %s, %s)", value->name, weight,
                   fsh_random_declare(definer, definer->dtypes, last));
    }
}

static void welford(FshDefiner *definer, const FshRandomValue *value)
{
    FshWords names = {0};
    for (int i = 2 + below(definer, 2); i > 0; i--)
        ADD_WORD(definer, names, "%s", fsh_random_name(definer->writer));
    const char *targets = fsh_random_list(definer, names);
    if (!fsh_random_try(definer->writer, "%.*s = %s(%s, %s%s)", (int)strlen(targets) - 2,
                        targets + 1, names.count == 3 ? "welford" : "var_mean", value->name,
                        some_dims(definer, value),
                        names.count == 3 ? "" : "{|, correction=0}{|, keepdim=true}"))
        return;
    const int *order = fsh_random_order(definer->writer, names.count);
    for (int i = below(definer, 2); i < names.count; i++)
        fsh_random_remember(definer, names.items[order[i]]);
}

static void broadcast(FshDefiner *definer, const FshRandomValue *value)
{
    FshWords flags = {0};
    FshWords shape = {0};
    FshWords dims = {0};
    int added = below(definer, value->rank + 1);
    for (int i = 0; i <= value->rank; i++) {
        ADD_WORD(definer, flags, "%s", i == added ? "true" : "false");
        ADD_WORD(definer, shape, "%s",
                 i == added ? "{2|3|4}" : value->sizes.items[i - (i > added)]);
        if (i != added)
            ADD_WORD(definer, dims, "%d", i);
    }
    int kind = below(definer, 6);
    int count = definer->values.count;
    if (kind < 3)
        DEFINE(definer, "broadcast(%s, %s)", value->name, fsh_random_list(definer, flags));
    else if (kind < 4)
        DEFINE(definer, "unsqueeze(%s, %d)", value->name, added);
    else if (kind < 5)
        DEFINE(definer, "expand(unsqueeze(%s, %d), %s)", value->name, added,
               fsh_random_list(definer, shape));
    else
        DEFINE(definer, "broadcast_in_dim(%s, %s, %s)", value->name,
               fsh_random_list(definer, shape), fsh_random_list(definer, dims));
    if (definer->values.count > count && chance(definer, 70)) {
        FshRandomValue result = FSH_LAST(definer->values);
        binary(definer, &result);
    }
}

static void squeeze(FshDefiner *definer, const FshRandomValue *value)
{
    for (int i = 0; i < value->rank; i++)
        if (value->shape[i] == 1 && DEFINE(definer, "squeeze(%s, [%d])", value->name, i))
            return;
    broadcast(definer, value);
}

static void permute(FshDefiner *definer, const FshRandomValue *value)
{
    const int *order = fsh_random_order(definer->writer, value->rank);
    FshWords dims = {0};
    for (int i = 0; i < value->rank; i++)
        ADD_WORD(definer, dims, "%d", order[i]);
    if (value->rank > 1 && chance(definer, 40))
        DEFINE(definer, "transpose(%s, %d, %d)", value->name, order[0], order[1]);
    else
        DEFINE(definer, "{permute|permute|stride_order}(%s, %s)", value->name,
               fsh_random_list(definer, dims));
}

/* Joins some neighbouring axes, and cuts some at a divisor. */
static void reshape(FshDefiner *definer, const FshRandomValue *value)
{
    FshWords shape = {0};
    int64_t size = 1;
    for (int i = 0; i < value->rank; i++) {
        size *= value->shape[i];
        if (i + 1 < value->rank && chance(definer, 50))
            continue;
        int64_t divisor = 2 + below(definer, 7);
        while (size % divisor)
            divisor--;
        if (chance(definer, divisor > 1 ? 60 : 10)) {
            ADD_WORD(definer, shape, "%" PRId64, divisor);
            size /= divisor;
        }
        ADD_WORD(definer, shape, "%" PRId64, size);
        size = 1;
    }
    if (shape.count && chance(definer, 30))
        shape.items[below(definer, shape.count)] = "-1";
    DEFINE(definer, "reshape(%s, %s)", value->name, fsh_random_list(definer, shape));
}

static void slice(FshDefiner *definer, const FshRandomValue *value)
{
    FshWords starts = {0};
    FshWords stops = {0};
    for (int i = 0, sure = below(definer, value->rank); i < value->rank; i++) {
        int size = (int)value->shape[i];
        bool is_cut = i == sure || chance(definer, 25);
        int start = is_cut ? below(definer, (size + 1) / 2) : 0;
        ADD_WORD(definer, starts, "%d", start);
        if (is_cut)
            ADD_WORD(definer, stops, "%d", size - below(definer, size - start));
        else
            ADD_WORD(definer, stops, "%s", value->sizes.items[i]);
    }
    DEFINE(definer, "slice(%s, %s, %s)", value->name, fsh_random_list(definer, starts),
           fsh_random_list(definer, stops));
}

static void pad(FshDefiner *definer, const FshRandomValue *value)
{
    FshWords widths = {0};
    for (int i = 2 + 2 * below(definer, value->rank); i > 0; i--)
        ADD_WORD(definer, widths, "{0|0|0|1|1|2|3|4|-1}");
    DEFINE(definer, "pad(%s, %s{||, value=2})", value->name, fsh_random_list(definer, widths));
}

static FshWords resized(FshDefiner *definer, const FshRandomValue *value, int dim)
{
    FshWords sizes = FSH_COPY_LIST(definer->writer->arena, value->sizes);
    if (dim < sizes.count)
        sizes.items[dim] = TEXT(definer, "{1|2|3|4|5|8}");
    return sizes;
}

static void cat(FshDefiner *definer, const FshRandomValue *value)
{
    int dim = below(definer, value->rank);
    const char *other = chance(definer, 30)
                            ? value->name
                            : fsh_random_declare(definer, fsh_dtype_name(value->dtype),
                                                 resized(definer, value, dim));
    DEFINE(definer, "cat([{%s, %s|%s, %s|%s, %s, -%s}], %d)", value->name, other, other,
           value->name, value->name, other, value->name, dim);
}

static void factory(FshDefiner *definer, const FshRandomValue *value)
{
    const char *shape = fsh_random_list(definer, value->sizes);
    int kind = below(definer, 5);
    if (kind < 2 && value->rank)
        DEFINE(definer, "%s + iota(%s, {0|1|-2}, {1|2}, {i32|i64|f32|f16})", value->name,
               FSH_LAST(value->sizes));
    else if (kind < 4)
        DEFINE(definer, "{%s * |}full(%s, {1|2|0.5}, %s)", value->name, shape, definer->dtypes);
    else
        DEFINE(definer, "%s + {uniform|normal}(%s)", value->name, shape);
}

static void look_up(FshDefiner *definer, const FshRandomValue *value)
{
    int dim = below(definer, value->rank);
    if (value->rank == 0 || value->shape[dim] == 0)
        return;
    FshWords sizes = resized(definer, value, dim);
    bool is_gather = chance(definer, 50);
    const char *indices = fsh_random_declare(
        definer, "{i32|i64}", is_gather ? sizes : (FshWords){sizes.items + dim, 1, 0});
    if (!is_gather && value->rank == 2 && dim == 0)
        DEFINE(definer, "embedding(%s, %s)", indices, value->name);
    else
        DEFINE(definer, "%s(%s, %s, %d)", is_gather ? "{gather|take_along_axis}" : "index_select",
               value->name, indices, dim);
}

static void matmul(FshDefiner *definer, const FshRandomValue *value)
{
    if (value->rank == 0 || fsh_shape_count(value->rank, value->shape) > MOST_ELEMENTS / 4)
        return;
    const char *n = TEXT(definer, "{1|2|3|5|8|16|19}");
    bool is_linear = chance(definer, 50);
    const char *sizes[] = {n, FSH_LAST(value->sizes), n};
    const char *dtype = fsh_dtype_name(value->dtype);
    const char *other = fsh_random_declare(definer, dtype, (FshWords){sizes + !is_linear, 2, 0});
    if (is_linear)
        DEFINE(definer, "linear(%s, %s, %s)", value->name, other,
               fsh_random_declare(definer, dtype, (FshWords){sizes, 1, 0}));
    else
        DEFINE(definer, "matmul(%s, %s)", value->name, other);
}

static const struct {
    void (*add)(FshDefiner *definer, const FshRandomValue *value);
    int weight;
} steps[] = {
    {unary, 16},  {with_scalar, 8},       {binary, 20},   {choice, 3},  {cast, 4},
    {reduce, 10}, {welford, 3},           {normalize, 6}, {squeeze, 2}, {broadcast, 8},
    {permute, 5}, {reshape, 6},           {slice, 4},     {pad, 3},     {cat, 3},
    {factory, 3}, {fsh_random_source, 1}, {look_up, 2},   {matmul, 2},  {scan, 3},
};

static void add_step(FshDefiner *definer)
{
    int total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        total += steps[i].weight;
    size_t step = 0;
    for (int draw = below(definer, total); draw >= steps[step].weight; step++)
        draw -= steps[step].weight;
    int count = definer->values.count;
    FshRandomValue value =
        definer->values.items[chance(definer, 75) ? count - 1 : below(definer, count)];
    steps[step].add(definer, &value);
}

static bool try_aliasing(FshDefiner *definer, const char *name)
{
    const FshFusion *fusion = fsh_session_fusion(definer->writer->session);
    const FshTensor *input = fusion->inputs.items[below(definer, fusion->inputs.count)].tensor;
    return input && fsh_random_try(definer->writer, "output %s alias=%s", name, input->name);
}

static int add_outputs(FshDefiner *definer)
{
    int count = 0;
    FSH_EACH (value, definer->values) {
        const FshTensor *tensor = fsh_random_tensor(definer->writer, value.name);
        if (tensor->is_input || (tensor->uses.count && !chance(definer, 8)))
            continue;
        count += (chance(definer, 15) && try_aliasing(definer, value.name)) ||
                 fsh_random_try(definer->writer, "output %s", value.name);
    }
    return count;
}

void fsh_random_definition(FshWriter *writer)
{
    static const char *const dtypes[] = {"f32",       "f32",        "f32",       "f32",     "f64",
                                         "{f16|f32}", "{bf16|f32}", "{i32|i64}", all_dtypes};
    static const char *const sizes[] = {
        "{2|3|5|7|11|13|17|31}",        "{2|3|5|7|11|13|37|67}", "{4|8|16|32|64}",
        "{4|6|8|12|16|24|32|128}",      "{1|1|2|3|4|7|8|33}",    "{1|2|3|4|5|8|9|16|33|65|131}",
        "{2|3|4|5|6|7|8|9|10|12|16|20}"};
    FshDefiner definer = {.writer = writer};
    definer.dtypes = dtypes[below(&definer, G_N_ELEMENTS(dtypes))];
    definer.sizes =
        chance(&definer, 5) ? "{0|0|1|3|4}" : sizes[below(&definer, G_N_ELEMENTS(sizes))];
    while (definer.values.count == 0)
        fsh_random_source(&definer, NULL);
    for (int left = 1 + below(&definer, chance(&definer, 70) ? 5 : 14); left > 0; left--)
        add_step(&definer);
    while (add_outputs(&definer) == 0)
        DEFINE(&definer, "set(%s)", FSH_LAST(definer.values).name);
}
