/* Writes scalars, axes, transforms and tensors in nvFuser's notation. */
#include "ir/notation.h"

#include <math.h>

#include "base/phrase.h"

/* A longer expression helps nobody, and shared parts could make it exponentially long. */
enum { MOST_OPERATIONS_SHOWN = 40 };

static const char kind_letters[] = "irb";

/* The fewest digits that read back as the same value. */
static const char *shortest_text(FshArena *arena, FshValue value)
{
    if (isnan(value.real))
        return "nan";
    if (isinf(value.real))
        return value.real < 0 ? "-inf" : "inf";
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = 6; digits <= 17; digits++) {
        char format[8];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        g_ascii_formatd(text, sizeof text, format, value.real);
        FshValue read = {.dtype = FSH_F64, .real = g_ascii_strtod(text, NULL)};
        if (fsh_value_cast(read, value.dtype).real == value.real)
            break;
    }
    return fsh_arena_printf(arena, strpbrk(text, ".e") ? "%s" : "%s.0", text);
}

const char *fsh_value_text(FshArena *arena, FshValue value)
{
    if (value.dtype == FSH_BOOL)
        return value.integer ? "true" : "false";
    if (fsh_dtype_is_real(value.dtype))
        return shortest_text(arena, value);
    return fsh_integer_text(arena, value.integer);
}

const char *fsh_operator_sign(FshOperator op, FshDType dtype)
{
    static const char *const signs[FSH_OPERATOR_COUNT] = {
        [FSH_OP_ADD] = "+", [FSH_OP_SUB] = "-", [FSH_OP_MUL] = "*",        [FSH_OP_DIV] = "/",
        [FSH_OP_LT] = "<",  [FSH_OP_LE] = "<=", [FSH_OP_GT] = ">",         [FSH_OP_GE] = ">=",
        [FSH_OP_EQ] = "==", [FSH_OP_NE] = "!=", [FSH_OP_FLOOR_DIV] = "//", [FSH_OP_REMAINDER] = "%",
    };
    return op == FSH_OP_DIV && !fsh_dtype_is_real(dtype) ? NULL : signs[op];
}

const char *fsh_operator_function(FshOperator op)
{
    if (op == FSH_OP_DIV)
        return "trunc_div";
    return op == FSH_OP_CEIL_DIV ? "ceilDiv" : fsh_operator_info(op)->name;
}

static bool is_written_out(const FshScalar *scalar)
{
    return scalar->kind == FSH_SCALAR_OPERATION && (!scalar->is_constant || scalar->overflows) &&
           scalar->operation_count <= MOST_OPERATIONS_SHOWN;
}

/* A cat's offsets start from an unfolded 0. */
static const FshScalar *without_zero(const FshScalar *scalar)
{
    while (scalar->kind == FSH_SCALAR_OPERATION && scalar->op == FSH_OP_ADD &&
           fsh_is_literal(scalar->operands[0], 0))
        scalar = scalar->operands[1];
    return scalar;
}

/* How tightly the scalar's text holds together: comparisons, sums, products, then the rest. */
static int precedence(const FshScalar *scalar)
{
    if (!is_written_out(scalar) || !fsh_operator_sign(scalar->op, scalar->value.dtype))
        return 3;
    if (fsh_operator_info(scalar->op)->typing == FSH_TYPING_TEST)
        return 0;
    return scalar->op == FSH_OP_ADD || scalar->op == FSH_OP_SUB ? 1 : 2;
}

static const char *operand_text(FshArena *arena, const FshScalar *scalar, int least_precedence)
{
    scalar = without_zero(scalar);
    const char *text = fsh_scalar_text(arena, scalar);
    return precedence(scalar) < least_precedence ? fsh_arena_printf(arena, "(%s)", text) : text;
}

static const char *operation_text(FshArena *arena, const FshScalar *scalar)
{
    const FshScalar *const *operands = scalar->operands;
    const char *sign = fsh_operator_sign(scalar->op, scalar->value.dtype);
    if (scalar->op == FSH_OP_NEG)
        return fsh_arena_printf(arena, "-%s", operand_text(arena, operands[0], 3));
    if (sign) {
        const char *left = operand_text(arena, operands[0], MAX(precedence(scalar), 1));
        const char *right = operand_text(arena, operands[1], precedence(scalar) + 1);
        if (scalar->op == FSH_OP_ADD && right[0] == '-' && operands[1]->is_constant)
            return fsh_arena_printf(arena, "%s - %s", left, right + 1);
        return fsh_arena_printf(arena, "%s %s %s", left, sign, right);
    }
    const char *arguments = fsh_scalar_text(arena, operands[0]);
    for (int i = 1; i < 3 && operands[i]; i++)
        arguments =
            fsh_arena_printf(arena, "%s, %s", arguments, fsh_scalar_text(arena, operands[i]));
    if (scalar->op == FSH_OP_CAST)
        arguments =
            fsh_arena_printf(arena, "%s, %s", arguments, fsh_dtype_name(scalar->value.dtype));
    return fsh_arena_printf(arena, "%s(%s)", fsh_operator_function(scalar->op), arguments);
}

const char *fsh_scalar_text(FshArena *arena, const FshScalar *scalar)
{
    scalar = without_zero(scalar);
    if (scalar->kind == FSH_SCALAR_SYMBOL)
        return scalar->name;
    if (is_written_out(scalar))
        return operation_text(arena, scalar);
    const char *value = fsh_value_text(arena, scalar->value);
    return scalar->is_constant ? value : fsh_arena_printf(arena, "(now %s)", value);
}

const char *fsh_bound_text(FshArena *arena, const FshScalar *scalar)
{
    const char *text = fsh_scalar_text(arena, scalar);
    if (scalar->is_constant || scalar->operation_count > MOST_OPERATIONS_SHOWN)
        return text;
    return fsh_arena_printf(arena, scalar->kind == FSH_SCALAR_SYMBOL ? "%s=%s" : "%s = %s", text,
                            fsh_value_text(arena, scalar->value));
}

static const char *axis_label(FshArena *arena, const FshAxis *axis)
{
    return fsh_arena_printf(arena, "%c%s%d", kind_letters[axis->kind],
                            fsh_parallel_type_label(axis->parallel), axis->number);
}

const char *fsh_axis_text(FshArena *arena, const FshAxis *axis)
{
    return fsh_arena_printf(arena, "%s{%s%s%s}%s%s", axis_label(arena, axis),
                            fsh_scalar_text(arena, axis->extent), axis->expanded ? " ex " : "",
                            axis->expanded ? fsh_scalar_text(arena, axis->expanded) : "",
                            axis->is_rfactor ? "rf" : "", axis->is_warp_padded ? "_p" : "");
}

const char *fsh_axes_text(FshArena *arena, FshAxisList axes)
{
    return FSH_JOIN(arena, axis, axes, ", ", fsh_axis_text(arena, axis));
}

const char *fsh_axis_reference(FshArena *arena, const FshAxis *axis)
{
    const FshTensor *tensor = axis->tensor;
    if (tensor) {
        static const char *const suffixes[] = {"", ".logical", ".root", ".alloc"};
        const FshAxisList domains[] = {tensor->loop, tensor->logical, tensor->root,
                                       tensor->allocation};
        for (size_t i = 0; i < G_N_ELEMENTS(domains); i++) {
            int position = fsh_axis_position(domains[i], axis);
            if (position >= 0)
                return fsh_arena_printf(arena, "%s%s[%d]", tensor->name, suffixes[i], position);
        }
    }
    return fsh_arena_printf(arena, "%cS%d", kind_letters[axis->kind], axis->number);
}

const char *fsh_transform_text(FshArena *arena, const FshTransform *transform)
{
    transform = fsh_as_printed(transform);
    const char *input = fsh_axis_text(arena, transform->inputs[0]);
    const char *output = fsh_axis_text(arena, transform->outputs[0]);
    if (transform->kind == FSH_SPLIT)
        return fsh_arena_printf(arena, "%s: %s by factor %s -> %s, %s",
                                transform->factor_is_inner ? "Split" : "Outer split", input,
                                fsh_scalar_text(arena, transform->factor), output,
                                fsh_axis_text(arena, transform->outputs[1]));
    if (transform->kind == FSH_MERGE)
        return fsh_arena_printf(arena, "Merge: %s and %s -> %s", input,
                                fsh_axis_text(arena, transform->inputs[1]), output);
    return fsh_arena_printf(arena, "Resize: %s by %s and %s -> %s", input,
                            fsh_scalar_text(arena, transform->left),
                            fsh_scalar_text(arena, transform->right), output);
}

const char *fsh_tensor_text(FshArena *arena, const FshTensor *tensor)
{
    const char *text =
        fsh_arena_printf(arena, "%s_%c_%s[%s]", tensor->name, fsh_memory_name(tensor->memory)[0],
                         fsh_dtypes[tensor->dtype].dump_name, fsh_axes_text(arena, tensor->loop));
    if (tensor->compute_at)
        text = fsh_arena_printf(arena, "%s ca_pos( %d )", text, tensor->compute_at);
    if (tensor->compute_with)
        text = fsh_arena_printf(arena, "%s compute_with( %d )", text, tensor->compute_with);
    if (tensor->produce_position)
        text = fsh_arena_printf(arena, "%s produce_pos( %d )", text, tensor->produce_position);
    if (tensor->maybe_produce_position > tensor->produce_position)
        text = fsh_arena_printf(arena, "%s maybe_produce_pos( %d )", text,
                                tensor->maybe_produce_position);
    return text;
}

const char *fsh_tensor_shape_text(FshArena *arena, const FshTensor *tensor)
{
    g_autoptr(GString) sizes = g_string_new("");
    FSH_EACH (axis, tensor->logical)
        if (axis->kind != FSH_AXIS_REDUCTION)
            g_string_append_printf(sizes, "%s%s", sizes->len ? ", " : "",
                                   fsh_bound_text(arena, fsh_axis_full_extent(axis)));
    return fsh_arena_printf(arena, "%s[%s]", fsh_dtype_name(tensor->dtype), sizes->str);
}

bool fsh_is_from_auto(const FshOrigin *origin)
{
    return g_strcmp0(origin->file, FSH_AUTO_FILE) == 0;
}

const char *fsh_origin_place(FshArena *arena, const FshOrigin *origin)
{
    if (fsh_is_from_auto(origin))
        return "auto";
    if (origin->file && origin->needs_file && *origin->needs_file)
        return fsh_arena_printf(arena, "line %d of %s", origin->line, origin->file);
    return fsh_arena_printf(arena, "line %d", origin->line);
}

const char *fsh_origin_text(FshArena *arena, const FshOrigin *origin)
{
    if (!origin)
        return "no statement";
    if (origin->line <= 0)
        return origin->text;
    return fsh_arena_printf(arena, "%s: %s", fsh_origin_place(arena, origin), origin->text);
}

const char *fsh_cite(FshArena *arena, const FshOrigin *origin)
{
    return origin ? fsh_arena_printf(arena, " (%s)", fsh_origin_text(arena, origin)) : "";
}
