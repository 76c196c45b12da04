/* The table of operations, and how each adjusts the arguments of its several vintages. */
#include "nvfuser/calls/operation.h"

#include "nvfuser/calls/domain.h"
#include "nvfuser/calls/operation_reduction.h"
#include "nvfuser/calls/promotion.h"
#include "nvfuser/calls/query.h"
#include "nvfuser/draft/guess.h"
#include "nvfuser/spelling.h"

FshAxisList fsh_operand_axes(FshReader *reader, const FshTerm *term)
{
    const FshTensor *tensor = fsh_term_tensor(reader, term);
    return tensor ? fsh_visible_axes(reader->arena, tensor) : (FshAxisList){0};
}

static void guess_axis(FshReader *reader, const FshTerm *tensor, int dim, int64_t size)
{
    FshAxisList axes = fsh_operand_axes(reader, tensor);
    if (dim < axes.count)
        fsh_guess_size(reader->draft, axes.items[dim]->extent, size);
}

static const char *pointwise(FshReader *reader, FshTerm **values, const char *expression)
{
    for (int i = 0; i < FSH_MOST_OPERANDS; i++)
        for (int j = 0; j < i; j++)
            if (fsh_term_is(values[i], FSH_TERM_TENSOR) && fsh_term_is(values[j], FSH_TERM_TENSOR))
                fsh_guess_alike(reader->draft, values[j]->text, values[i]->text);
    return expression;
}

static const char *unsupported(FshReader *reader, const char *what)
{
    fsh_draft_stop(reader->draft, "%s is not supported", what);
    return NULL;
}

static const char *unless_same_dtype(FshReader *reader, FshTerm **values, const char *expression)
{
    const FshTensor *tensor = fsh_term_tensor(reader, values[1]);
    FshDType dtype;
    return tensor && fsh_read_dtype(values[0]->text, &dtype) && dtype == tensor->dtype ? "$1"
                                                                                       : expression;
}

static const char *choice(FshReader *reader, FshTerm **values, const char *expression)
{
    pointwise(reader, values, expression);
    return fsh_promote_as_nvfuser(reader, "where", false, values, 3, expression);
}

/* A bound that is left out is the dtype's own. fsh's clamp loses a NaN to bounds that are out of
 * order, and passes over a bound that is NaN. */
static const char *bounds(FshReader *reader, FshTerm **values, const char *expression)
{
    const FshTensor *tensor = fsh_term_tensor(reader, values[0]);
    FshDType dtype = tensor ? tensor->dtype : values[0]->number.dtype;
    if (!values[1])
        values[1] = fsh_term_number(reader, fsh_operator_identity(FSH_OP_MAXIMUM, dtype));
    if (!values[2])
        values[2] = fsh_term_number(reader, fsh_operator_identity(FSH_OP_MINIMUM, dtype));
    bool is_ordered = fsh_real_of(values[1]->number) <= fsh_real_of(values[2]->number);
    if (fsh_dtype_is_real(dtype) && !is_ordered)
        expression = "minimum(maximum($0, $1), $2)";
    return fsh_promote_as_nvfuser(reader, "clamp", false, values, 3, expression);
}

/* Without a new axis it yields the tensor itself, where fsh's makes a copy. */
static const char *broadcasting(FshReader *reader, FshTerm **values, const char *expression)
{
    int64_t flags[FSH_MAX_RANK];
    int count = fsh_term_as_integers(values[1], flags);
    bool is_idle = count == fsh_operand_axes(reader, values[0]).count;
    for (int i = 0; i < count; i++)
        is_idle &= !flags[i];
    return is_idle && fsh_term_is(values[0], FSH_TERM_TENSOR) ? "$0" : expression;
}

static const char *in_dim(FshReader *reader, FshTerm **values, const char *expression)
{
    int64_t sizes[FSH_MAX_RANK];
    int64_t dims[FSH_MAX_RANK];
    int rank = fsh_term_as_integers(values[1], sizes);
    int count = fsh_term_as_integers(values[2], dims);
    for (int dim = 0; dim < count; dim++)
        if (dims[dim] >= 0 && dims[dim] < rank)
            guess_axis(reader, values[0], dim, sizes[dims[dim]]);
    return expression;
}

/* The older form gives the shape before and after. */
static const char *reshaping(FshReader *reader, FshTerm **values, const char *expression)
{
    int64_t sizes[FSH_MAX_RANK];
    int rank = fsh_term_as_integers(values[1], sizes);
    if (values[2]) {
        for (int dim = 0; dim < rank; dim++)
            guess_axis(reader, values[0], dim, sizes[dim]);
        values[1] = values[2];
        return expression;
    }
    if (rank > 0 && fsh_term_is(values[0], FSH_TERM_TENSOR))
        fsh_guess_reshape(reader->draft, values[0]->text, sizes, rank);
    return expression;
}

static const char *squeezing(FshReader *reader, FshTerm **values, const char *expression)
{
    if (fsh_term_is(values[2], FSH_TERM_LIST)) { /* after original_shape */
        values[1] = values[2];
        values[2] = NULL;
    }
    if (!values[1] || values[1]->kind != FSH_TERM_LIST)
        return fsh_prepare_axes(reader, values, expression);
    /* C++ may flag the axes, and once gave the shape, whose ones go. */
    int64_t given[FSH_MAX_RANK];
    int count = fsh_term_as_integers(values[1], given);
    bool lists_every_axis = false;
    FshTermList dims = {0};
    for (int dim = 0; dim < count; dim++) {
        lists_every_axis |=
            values[1]->items.items[dim]->number.dtype == FSH_BOOL ||
            (given[dim] >= count && count == fsh_operand_axes(reader, values[0]).count);
        if (given[dim] == 1)
            FSH_PUSH(reader->arena, dims, fsh_term_integer(reader, dim));
    }
    if (lists_every_axis)
        values[1] = fsh_term_list(reader, dims);
    return expression;
}

/* With `manual_normalization`, nvFuser takes the bounds as they are, and fsh would move them. */
static bool has_bounds_in_range(FshReader *reader, FshTerm **values)
{
    int64_t starts[FSH_MAX_RANK];
    int64_t stops[FSH_MAX_RANK];
    FshAxisList axes = fsh_operand_axes(reader, values[0]);
    if (fsh_term_as_integers(values[1], starts) != axes.count ||
        fsh_term_as_integers(values[2], stops) != axes.count)
        return true; /* it is refused for that */
    for (int dim = 0; dim < axes.count; dim++)
        if (starts[dim] < 0 || starts[dim] > stops[dim] ||
            stops[dim] > fsh_axis_size(axes.items[dim]))
            return false;
    return true;
}

static const char *slicing(FshReader *reader, FshTerm **values, const char *expression)
{
    int64_t numbers[FSH_MAX_RANK];
    bool is_manual;
    if (!fsh_term_flag(reader, values[4], &is_manual) ||
        (values[3] && !fsh_term_text(reader, values[3])))
        return NULL;
    int count = values[3] ? fsh_term_as_integers(values[3], numbers) : 0;
    bool has_unit_steps = count >= 0;
    for (int dim = 0; dim < count; dim++)
        has_unit_steps &= numbers[dim] == 1;
    if (!has_unit_steps) {
        fsh_draft_stop(reader->draft, "a slice's steps must be 1, here as in nvFuser");
        return NULL;
    }
    for (int dim = fsh_term_as_integers(values[2], numbers) - 1; dim >= 0; dim--) {
        FshAxisList axes = fsh_operand_axes(reader, values[0]);
        if (dim < axes.count && numbers[dim] > fsh_size(axes.items[dim]->extent))
            guess_axis(reader, values[0], dim, numbers[dim]);
    }
    return is_manual && !has_bounds_in_range(reader, values)
               ? unsupported(reader, "`manual_normalization` with a bound outside its axis")
               : expression;
}

/* C++ may give one {start, stop, step} for each axis, with parts left out. */
static const char *slicing_by_ranges(FshReader *reader, FshTerm **values, const char *expression)
{
    if (fsh_term_is(values[2], FSH_TERM_LIST) || values[1]->kind != FSH_TERM_LIST)
        return slicing(reader, values, expression);
    values[4] = values[2]; /* manual_normalization */
    FshTermList ranges = values[1]->items;
    FshTermList columns[3] = {{0}};
    for (int dim = 0; dim < ranges.count && dim < FSH_MAX_RANK; dim++) {
        FshTermList range = ranges.items[dim]->items;
        FshTerm *defaults[] = {fsh_term_integer(reader, 0), fsh_term_size(reader, values[0], dim),
                               fsh_term_integer(reader, 1)};
        for (int i = 0; i < 3; i++)
            FSH_PUSH(reader->arena, columns[i],
                     ranges.items[dim]->kind != FSH_TERM_LIST               ? ranges.items[dim]
                     : i < range.count && fsh_term_is_given(range.items[i]) ? range.items[i]
                                                                            : defaults[i]);
    }
    for (int i = 0; i < 3; i++)
        values[i + 1] = fsh_term_list(reader, columns[i]);
    return slicing(reader, values, expression);
}

static const char *permuting(FshReader *reader, FshTerm **values, const char *expression)
{
    int places[FSH_MAX_RANK];
    int64_t dims[FSH_MAX_RANK];
    int rank = fsh_operand_axes(reader, values[0]).count;
    bool has_pairs = values[1]->items.count && values[1]->items.items[0]->kind == FSH_TERM_LIST;
    if (!has_pairs || !fsh_read_reordering(values[1], rank, places))
        return expression;
    for (int dim = 0; dim < rank; dim++)
        dims[places[dim]] = dim;
    values[1] = fsh_term_integers(reader, dims, rank);
    return "permute($0, $1)";
}

static const char *transposing(FshReader *reader, FshTerm **values, const char *expression)
{
    return !values[1] ? "transpose($0, 0, 1)" : permuting(reader, values, expression);
}

/* An axis that is padded to a size of 1 becomes a broadcast in fsh, and any other does not. */
static const char *padding(FshReader *reader, FshTerm **values, const char *expression)
{
    return !values[3] || fsh_is_among(values[3]->text, "Iteration Symbolic")
               ? expression
               : unsupported(reader, "this `iter_type`");
}

/* What a part was padded from, if it is that which `cat` would put at `*start` along `dim`. */
static const FshTensor *unpadded(const FshTensor *part, int64_t dim, int64_t *start)
{
    const FshOp *op = part ? part->definition : NULL;
    if (!op || op->kind != FSH_PAD || !op->operands.items[0].tensor->name ||
        !fsh_wrap_position(&dim, part->logical.count))
        return NULL;
    for (int i = 0; i < part->logical.count; i++)
        if ((part->logical.items[i]->definition != NULL) != (i == dim))
            return NULL;
    const FshTransform *resize = part->logical.items[dim]->definition;
    if (fsh_size(resize->left) != *start || fsh_size(resize->right) < 0)
        return NULL;
    *start += fsh_axis_size(resize->inputs[0]);
    return op->operands.items[0].tensor;
}

/* fsh's `cat` makes its own pads, so it takes what the paste's were made from. */
static const char *joining(FshReader *reader, FshTerm **values, const char *expression)
{
    bool is_python = reader->dialect == FSH_PASTE_PYTHON;
    bool is_padded;
    int64_t dim;
    if (!is_python && values[2] && !fsh_is_among(values[2]->text, "Iteration Symbolic"))
        return unsupported(reader, "this `iter_type`");
    if (!fsh_term_flag(reader, values[is_python ? 2 : 3], &is_padded))
        return NULL;
    if (!is_padded || values[0]->items.count < 2 || !fsh_term_as_integer(values[1], &dim))
        return expression;
    if (!fsh_term_text(reader, values[0]))
        return NULL;
    FshTermList sources = {0};
    int64_t end = 0;
    FSH_EACH (part, values[0]->items) {
        const FshTensor *source = unpadded(fsh_term_tensor(reader, part), dim, &end);
        if (source)
            FSH_PUSH(
                reader->arena, sources,
                fsh_term(reader, FSH_TERM_TENSOR, fsh_arena_strdup(reader->arena, source->name)));
    }
    bool fits = sources.count == values[0]->items.count;
    FSH_EACH (part, values[0]->items)
        fits = fits && fsh_term_size(reader, part, dim)->number.integer == end;
    values[0] = fsh_term_list(reader, sources);
    return fits ? expression
                : unsupported(reader, "a `cat` of padded parts that do not follow each other");
}

enum { LIKE_SHAPE = 4, LIKE_DTYPE = 5 };

static const char *like_tensor(FshReader *reader, FshTerm **values, const char *expression)
{
    const FshTensor *tensor = fsh_term_tensor(reader, values[0]);
    if (!tensor)
        return fsh_term_text(reader, values[0]) ? expression : NULL;
    values[LIKE_SHAPE] = fsh_term_shape(reader, values[0]);
    values[LIKE_DTYPE] = fsh_term_dtype(reader, tensor->dtype);
    return expression;
}

static const char *filling_like(FshReader *reader, FshTerm **values, const char *expression)
{
    expression = like_tensor(reader, values, expression);
    if (values[2])
        values[LIKE_DTYPE] = values[2];
    return expression;
}

/* Two draws with one seed and one offset have the same numbers, here as in nvFuser. */
static const char *seeded(FshReader *reader, FshTerm **values, int seed, const char *expression)
{
    fsh_draft_note(reader->draft, "fsh draws its own random numbers, which are not nvFuser's");
    if (!expression || (!values[seed] && !values[seed + 1]))
        return expression;
    return fsh_arena_printf(reader->arena, "%.*s, seed=$%d ^ bitwise_left_shift($%d, 32))",
                            (int)strlen(expression) - 1, expression, seed, seed + 1);
}

static const char *drawing(FshReader *reader, FshTerm **values, const char *expression)
{
    return seeded(reader, values, 4, expression);
}

static const char *drawing_unit(FshReader *reader, FshTerm **values, const char *expression)
{
    return seeded(reader, values, 2, expression);
}

static const char *drawing_like(FshReader *reader, FshTerm **values, const char *expression)
{
    return seeded(reader, values, 1, like_tensor(reader, values, expression));
}

/* Its other arguments only bear on the gradient. */
static const char *embedding(FshReader *reader, FshTerm **values, const char *expression)
{
    return values[3] ? unsupported(reader, "an embedding's `max_norm`") : expression;
}

static const char *without_dropout(FshReader *reader, FshTerm *probability, const char *expression)
{
    if (!probability || (probability->kind == FSH_TERM_NUMBER && !fsh_term_is_true(probability)))
        return expression;
    return fsh_term_text(reader, probability)
               ? unsupported(reader, "attention with a `dropout_p` that is not the constant 0")
               : NULL;
}

/* Before it had a bias and a mask, dropout_p, is_causal and scale stood in their places. */
static const char *attention(FshReader *reader, FshTerm **values, const char *expression)
{
    if ((values[3] && values[3]->kind != FSH_TERM_TENSOR) ||
        (values[4] && values[4]->kind != FSH_TERM_TENSOR)) {
        for (int i = 5; i >= 3; i--)
            if (values[i])
                values[i + 2] = g_steal_pointer(&values[i]);
    }
    return without_dropout(reader, values[5], expression);
}

static const char *attention_backward(FshReader *reader, FshTerm **values, const char *expression)
{
    return without_dropout(reader, values[6], expression);
}

static const char *as_other(FshReader *reader, FshTerm **values, const char *expression)
{
    values[1] = fsh_term_shape(reader, values[1]);
    return expression;
}

static const FshOperationRow operations[] = {
#include "nvfuser/calls/operations.def"
};

bool fsh_find_operation(const FshPasteCall *call, FshOperationRow *found)
{
    static const char *const parameters[] = {"", "arg x", "arg1 lhs x, arg2 rhs y negative_slope",
                                             "arg input x, y threshold, weight value alpha",
                                             "x, y, z, alpha"};
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (fsh_is_among(call->name, operations[i].names) &&
            (!operations[i].dialect || operations[i].dialect == call->reader->dialect)) {
            *found = operations[i];
            return true;
        }
    int arity = call->arguments.values.count;
    const char *form = fsh_read_elementwise(call->reader->arena, call->name, arity);
    if (form)
        *found = (FshOperationRow){.result_count = 1,
                                   .parameters = parameters[arity],
                                   .expression = form,
                                   .prepare = pointwise};
    return form;
}
