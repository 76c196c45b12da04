#include "commands/input_options.h"

#include <math.h>

#include "commands/clauses.h"
#include "eval/arguments.h"
#include "session/arguments.h"

typedef struct {
    FshCall *call;
    FshEvaluator evaluator; /* holds the first error */
    FshDType dtype;
    int rank;
    FshInputOptions *options;
} Reading;

static bool is_word(const FshNode *node, FshNodeKind kind, const char *word)
{
    return node->kind == kind && fsh_same_word(node->name, word);
}

static bool check_count(Reading *reading, const FshNode *node, const char *subject, int count)
{
    return count == reading->rank ||
           fsh_reject(&reading->evaluator, node, "%s one entry for each axis, so %d, not %d",
                      subject, reading->rank, count);
}

static bool read_strides(Reading *reading, const FshNode *node)
{
    FshArgument given = {0};
    bool is_read =
        fsh_evaluate_argument(&reading->evaluator, node, FSH_TAKES_SIZES, "strides", &given);
    reading->options->strides = given.sizes;
    return is_read && check_count(reading, node, "the strides need", given.sizes.count);
}

static bool read_stride_order(Reading *reading, const FshNode *node)
{
    FshArgument given = {0};
    bool is_read =
        fsh_evaluate_argument(&reading->evaluator, node, FSH_TAKES_DIMS, "stride_order", &given);
    reading->options->stride_order = given.dims;
    return is_read && check_count(reading, node, "the stride order needs", given.dims.count);
}

static bool read_contiguity(Reading *reading, const FshNode *node)
{
    bool is_list = node->kind == FSH_NODE_LIST;
    if (is_list && !check_count(reading, node, "the contiguity needs", node->children.count))
        return false;
    for (int place = 0; place < reading->rank; place++) {
        const FshNode *flag = is_list ? node->children.items[place] : node;
        FshContiguity contiguity = FSH_CONTIGUITY_NONE;
        if (flag->kind == FSH_NODE_NUMBER && flag->value.dtype == FSH_BOOL)
            contiguity = flag->value.integer ? FSH_CONTIGUITY_TRUE : FSH_CONTIGUITY_FALSE;
        else if (!is_list || !is_word(flag, FSH_NODE_NAME, "none"))
            return fsh_reject(&reading->evaluator, flag,
                              "a contiguity is true or false, or in a list none for a broadcast");
        FSH_PUSH(reading->call->arena, reading->options->contiguity, contiguity);
    }
    return true;
}

static bool read_offset(Reading *reading, const FshNode *node)
{
    FshArgument given = {0};
    if (!fsh_evaluate_argument(&reading->evaluator, node, FSH_TAKES_SIZE, "the offset", &given))
        return false;
    reading->options->offset = fsh_size(given.scalar);
    return (given.scalar->is_constant && !given.scalar->overflows) ||
           fsh_reject(&reading->evaluator, node, "the offset must be a constant of 64 bits");
}

/* `dtype` is one that must hold it. */
static bool push_value(Reading *reading, const FshNode *node, FshDType dtype)
{
    FshArgument given = {0};
    if (!fsh_evaluate_argument(&reading->evaluator, node, FSH_TAKES_SCALAR, "a value", &given))
        return false;
    if (given.scalar->overflows)
        return fsh_reject(&reading->evaluator, node, "this value overflows 64 bits");
    FSH_PUSH(reading->call->arena, reading->options->values.scalars, given.scalar);
    FshValue value = given.scalar->value;
    FshWord name = {.text = reading->call->words[0].text, .position = node->position};
    return fsh_convert_binding(reading->call, &name, dtype, &value,
                               &reading->evaluator.builder.error);
}

/* Brackets inside the list only group its elements. */
static bool push_elements(Reading *reading, const FshNode *node)
{
    if (node->kind == FSH_NODE_NAME && strcmp(node->name, "_") == 0) {
        FSH_PUSH(reading->call->arena, reading->options->values.scalars, NULL);
        return true;
    }
    if (node->kind != FSH_NODE_LIST)
        return push_value(reading, node, reading->dtype);
    return FSH_ALL(child, node->children, push_elements(reading, child));
}

/* A step need not be an element. */
static FshDType wide_dtype(const Reading *reading)
{
    return fsh_dtype_is_real(reading->dtype) ? FSH_F64 : FSH_I64;
}

static bool read_range(Reading *reading, const FshNode *node)
{
    bool has_integers = reading->options->values.kind == FSH_VALUES_INTEGERS;
    if (!has_integers && !fsh_dtype_is_real(reading->dtype))
        return fsh_reject(&reading->evaluator, node,
                          "uniform() gives reals; for %s use randint(LOW, HIGH)",
                          fsh_dtype_name(reading->dtype));
    FshDType wide = has_integers ? FSH_I64 : FSH_F64;
    if (!push_value(reading, node->children.items[0],
                    fsh_dtype_is_real(reading->dtype) ? wide : reading->dtype) ||
        !push_value(reading, node->children.items[1], wide))
        return false;
    FshScalarList ends = reading->options->values.scalars;
    double low = fsh_real_of(ends.items[0]->value);
    double high = fsh_real_of(ends.items[1]->value);
    double most = reading->dtype == FSH_BOOL ? 2 : reading->dtype == FSH_I32 ? 0x1p31 : INFINITY;
    if (high > most)
        return fsh_reject(&reading->evaluator, node, "this range goes past what %s holds",
                          fsh_dtype_name(reading->dtype));
    return (low < high && isfinite(low) && isfinite(high)) ||
           fsh_reject(&reading->evaluator, node,
                      "a range needs finite bounds, the lower one first");
}

static bool read_iota(Reading *reading, const FshNode *node)
{
    const FshNode *steps = node->children.items[1];
    if (!push_value(reading, node->children.items[0], reading->dtype))
        return false;
    if (steps->kind != FSH_NODE_LIST)
        return push_value(reading, steps, wide_dtype(reading));
    return FSH_ALL(step, steps->children, push_value(reading, step, wide_dtype(reading))) &&
           check_count(reading, steps, "the steps need", steps->children.count);
}

static bool read_values(Reading *reading, const FshNode *node)
{
    FshValuesKind *kind = &reading->options->values.kind;
    static const struct {
        const char *name;
        const char *parameters;
        FshValuesKind kind;
        bool (*read)(Reading *reading, const FshNode *node);
    } rules[] = {{"uniform", "LOW, HIGH", FSH_VALUES_UNIFORM, read_range},
                 {"randint", "LOW, HIGH", FSH_VALUES_INTEGERS, read_range},
                 {"iota", "START, STEP", FSH_VALUES_IOTA, read_iota}};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!is_word(node, FSH_NODE_CALL, rules[i].name))
            continue;
        *kind = rules[i].kind;
        return node->children.count == 2
                   ? rules[i].read(reading, node)
                   : fsh_reject(&reading->evaluator, node, "the values are written %s(%s)",
                                rules[i].name, rules[i].parameters);
    }
    if (is_word(node, FSH_NODE_NAME, "eye")) {
        *kind = FSH_VALUES_EYE;
        return true;
    }
    *kind = node->kind == FSH_NODE_LIST ? FSH_VALUES_LIST : FSH_VALUES_CONSTANT;
    return *kind == FSH_VALUES_LIST ? push_elements(reading, node)
                                    : push_value(reading, node, reading->dtype);
}

static bool read_clause(Reading *reading, const FshWord *clause, unsigned *seen, GError **error)
{
    static const struct {
        const char *key;
        bool (*read)(Reading *reading, const FshNode *node);
    } rows[] = {{"strides", read_strides},
                {"contiguity", read_contiguity},
                {"stride_order", read_stride_order},
                {"offset", read_offset},
                {"values", read_values}};
    FshWord key;
    FshWord value;
    if (fsh_same_word(clause->text, "cpu"))
        return reading->options->is_cpu = true;
    if (!fsh_split_clause(reading->call->arena, clause, &key, &value))
        return fsh_refuse_word(reading->call, clause, error);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (!fsh_same_word(key.text, rows[i].key))
            continue;
        if (*seen >> i & 1)
            return fsh_fail_at(error, key.position, FSH_ERROR_USAGE, "%s= is given twice",
                               rows[i].key);
        *seen |= 1U << i;
        const FshNode *node =
            fsh_parse_expression(reading->call->arena, value.text, value.position, error);
        return node && (rows[i].read(reading, node) ||
                        fsh_pass_on_error(&reading->evaluator.builder, node->position, error));
    }
    return fsh_refuse_word(reading->call, clause, error);
}

bool fsh_read_input_options(FshCall *call, FshWordList clauses, FshDType dtype, int rank,
                            FshInputOptions *options, GError **error)
{
    Reading reading = {
        call, {{.fusion = call->fusion, .scratch = call->arena}, true}, dtype, rank, options};
    unsigned seen = 0;
    return FSH_ALL(clause, clauses, read_clause(&reading, &clause, &seen, error));
}
