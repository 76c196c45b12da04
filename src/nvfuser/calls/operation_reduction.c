#include "nvfuser/calls/operation_reduction.h"

#include "ir/op_text.h"
#include "nvfuser/calls/domain.h"
#include "nvfuser/calls/promotion.h"
#include "nvfuser/spelling.h"

/* What the axes that a call reduces are like. */
typedef struct {
    bool has_broadcast;
    bool has_expanded;
    bool has_empty;
} Reduced;

static Reduced survey_axes(FshReader *reader, const FshTerm *tensor, const FshTerm *dims)
{
    FshAxisList axes = fsh_operand_axes(reader, tensor);
    int64_t places[FSH_MAX_RANK];
    Reduced reduced = {0};
    for (int i = fsh_term_as_integers(dims, places) - 1; i >= 0; i--) {
        if (!fsh_wrap_position(&places[i], axes.count))
            continue;
        const FshAxis *axis = axes.items[places[i]];
        reduced.has_broadcast |= axis->kind == FSH_AXIS_BROADCAST;
        reduced.has_expanded |= axis->expanded != NULL;
        reduced.has_empty |= fsh_axis_size(axis) == 0;
    }
    return reduced;
}

/* No axes mean all of them. */
static FshTerm *listed_axes(FshReader *reader, const FshTerm *tensor, FshTerm *dims)
{
    if (!dims || (dims->kind == FSH_TERM_LIST && dims->items.count == 0)) {
        int64_t all[FSH_MAX_RANK];
        int rank = fsh_operand_axes(reader, tensor).count;
        for (int dim = 0; dim < rank; dim++)
            all[dim] = dim;
        return fsh_term_integers(reader, all, rank);
    }
    if (dims->items.count == 1 && dims->items.items[0]->kind == FSH_TERM_LIST)
        return dims->items.items[0]; /* C++'s doubled braces */
    return dims->kind == FSH_TERM_NUMBER ? fsh_term_list(reader, (FshTermList){&dims, 1, 1}) : dims;
}

/* The tensor's own, unless one is given. False after a stop. */
static bool read_result_dtype(FshReader *reader, const FshTensor *tensor, FshTerm *given,
                              FshDType *dtype)
{
    *dtype = tensor->dtype;
    const char *name = given ? fsh_term_text(reader, given) : fsh_dtype_name(*dtype);
    return name && (fsh_dtype_parse(name, dtype) ||
                    fsh_draft_stop(reader->draft, "`%s` is not a dtype", name));
}

static bool accumulates(FshOperator op)
{
    return op == FSH_OP_ADD || op == FSH_OP_MUL;
}

/* A reduction that answers in `dtype`, which `operand` has. */
static const char *reduction_text(FshReader *reader, FshOperator op, const char *operand,
                                  const char *keepdim, FshDType dtype, Reduced reduced, bool is_raw)
{
    bool would_widen = accumulates(op) && !fsh_dtype_is_real(dtype) && dtype != FSH_I64;
    /* nvFuser multiplies by the size of an expanded axis, which widens a half. */
    if (accumulates(op) && fsh_dtype_is_narrow(dtype) && reduced.has_expanded && !is_raw)
        operand = fsh_cast_text(reader, operand, FSH_F32);
    is_raw = is_raw ? would_widen || reduced.has_broadcast || reduced.has_empty
                    : would_widen && !reduced.has_broadcast && !reduced.has_empty;
    const char *text =
        fsh_arena_printf(reader->arena, "%s(%s, $1<, keepdim=%s>%s)", fsh_reduction_name(op),
                         operand, keepdim, is_raw ? ", raw=true" : "");
    return would_widen && !is_raw ? fsh_cast_text(reader, text, dtype) : text;
}

const char *fsh_prepare_axes(FshReader *reader, FshTerm **values, const char *expression)
{
    values[1] = listed_axes(reader, values[0], values[1]);
    return expression;
}

const char *fsh_prepare_reduction(FshReader *reader, FshTerm **values, const char *expression)
{
    if (fsh_term_is(values[1], FSH_TERM_WORD) && *values[1]->qualifier) { /* sum(T, dtype) */
        values[3] = values[1];
        values[1] = NULL;
    }
    values[1] = listed_axes(reader, values[0], values[1]);
    const FshTensor *tensor = fsh_term_tensor(reader, values[0]);
    FshDType dtype;
    FshOperator op;
    if (!tensor || !fsh_read_reduction(expression, &op))
        return "sum($0, $1)"; /* to be refused for its operand */
    if (!read_result_dtype(reader, tensor, values[3], &dtype))
        return NULL;
    const char *operand = dtype == tensor->dtype ? "$0" : fsh_cast_text(reader, "$0", dtype);
    if (!values[3] && accumulates(op) && !fsh_dtype_is_real(dtype))
        dtype = FSH_I64;
    return reduction_text(reader, op, operand, "$2", dtype,
                          survey_axes(reader, values[0], values[1]), false);
}

/* C++'s `unbiased` is a correction of one. */
const char *fsh_prepare_variance(FshReader *reader, FshTerm **values, const char *expression)
{
    if (fsh_term_is(values[2], FSH_TERM_NUMBER) && values[2]->number.dtype == FSH_BOOL)
        values[2] = fsh_term_integer(reader, values[2]->number.integer);
    return fsh_prepare_axes(reader, values, expression);
}

static bool has_working_dtype(FshReader *reader, const FshTerm *term)
{
    const FshTensor *tensor = fsh_term_tensor(reader, term);
    return !tensor || tensor->dtype == FSH_F32 || tensor->dtype == FSH_F64;
}

const char *fsh_prepare_var_mean(FshReader *reader, FshTerm **values, const char *expression)
{
    fsh_prepare_variance(reader, values, expression);
    bool is_plain = has_working_dtype(reader, values[0]) &&
                    !survey_axes(reader, values[0], values[1]).has_expanded;
    return is_plain ? expression : "=moments";
}

const char *fsh_prepare_welford(FshReader *reader, FshTerm **values, const char *expression)
{
    fsh_prepare_axes(reader, values, expression);
    return has_working_dtype(reader, values[0]) ? expression : "=narrow_welford";
}

const char *fsh_prepare_raw_welford(FshReader *reader, FshTerm **values, const char *expression)
{
    fsh_prepare_axes(reader, values, expression);
    return !has_working_dtype(reader, values[0])                     ? "=narrow_raw_welford"
           : survey_axes(reader, values[0], values[1]).has_broadcast ? "welford($0, $1, raw=true)"
                                                                     : expression;
}

static bool read_operator(FshReader *reader, FshTerm *type, FshDType dtype, FshOperator *op)
{
    if (!fsh_reader_needs(reader, type))
        return false;
    bool is_logical = fsh_is_among(type->text, "LogicalAnd LogicalOr And Or");
    return (fsh_read_reduction(type->text, op) && (!is_logical || dtype == FSH_BOOL)) ||
           fsh_draft_stop(reader->draft, "a reduction by `%s` is not supported", type->text);
}

/* An extreme takes its initial value first, so that the result is still the tensor with the
 * reduction axes, which the schedule goes on to split. */
static const char *reduction_op(FshReader *reader, FshTerm **values, bool is_raw)
{
    const FshTensor *tensor = fsh_term_tensor(reader, values[3]);
    FshDType dtype;
    FshOperator op;
    if (!tensor)
        return "sum($3, $1)"; /* to be refused for its operand */
    if (!read_result_dtype(reader, tensor, values[5], &dtype) ||
        !read_operator(reader, values[0], dtype, &op))
        return NULL;
    values[1] = listed_axes(reader, values[3], values[1]);
    Reduced reduced = survey_axes(reader, values[3], values[1]);
    const char *operand = dtype == tensor->dtype ? "$3" : fsh_cast_text(reader, "$3", dtype);

    /* Where every reduced axis is squeezed, nothing starts from it. */
    bool reduces = is_raw;
    FSH_EACH (dim, values[1]->items)
        reduces |= !survey_axes(reader, values[3], fsh_term_list(reader, (FshTermList){&dim, 1, 1}))
                        .has_broadcast;
    if (!reduces ||
        (values[2]->kind == FSH_TERM_NUMBER && fsh_is_identity(op, values[2]->number, dtype)))
        return reduction_text(reader, op, operand, "$4", dtype, reduced, is_raw);

    bool comes_first = !accumulates(op) && !reduced.has_empty;
    const char *text =
        comes_first ? operand : reduction_text(reader, op, operand, "$4", dtype, reduced, is_raw);
    text = fsh_arena_printf(reader->arena, "%s(%s, %s)", fsh_operator_info(op)->name, text,
                            fsh_cast_text(reader, "$2", dtype));
    if (fsh_dtype_is_narrow(dtype))
        text = fsh_cast_text(reader, text, dtype);
    return comes_first ? reduction_text(reader, op, text, "$4", dtype, reduced, is_raw) : text;
}

const char *fsh_prepare_reduction_op(FshReader *reader, FshTerm **values,
                                     const char *expression G_GNUC_UNUSED)
{
    return reduction_op(reader, values, false);
}

const char *fsh_prepare_raw_reduction_op(FshReader *reader, FshTerm **values,
                                         const char *expression G_GNUC_UNUSED)
{
    return reduction_op(reader, values, true);
}

const char *fsh_prepare_scan_op(FshReader *reader, FshTerm **values, const char *expression)
{
    const FshTensor *tensor = fsh_term_tensor(reader, values[0]);
    FshOperator op;
    if (!read_operator(reader, values[2], tensor ? tensor->dtype : FSH_F32, &op))
        return NULL;
    if (op != FSH_OP_FMAX && op != FSH_OP_FMIN)
        return fsh_arena_printf(reader->arena, "cum%s%s", fsh_reduction_name(op), expression);
    fsh_draft_stop(reader->draft, "a scan by `%s` is not supported", values[2]->text);
    return NULL;
}
