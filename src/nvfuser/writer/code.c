#include "nvfuser/writer/code.h"

#include <math.h>

#include "nvfuser/identifier.h"
#include "nvfuser/writer/elementwise.h"

enum { LONGEST_SCALAR = 64 };

static const char *formatted(FshWriter *writer, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return fsh_arena_strdup(writer->arena, text);
}

const char *fsh_write_text(FshWriter *writer, const char *python, const char *cpp, ...)
{
    va_list arguments;
    va_start(arguments, cpp);
    const char *text = formatted(writer, fsh_by_format(writer, python, cpp), arguments);
    va_end(arguments);
    return text;
}

void fsh_write_line(FshWriter *writer, const char *python, const char *cpp, ...)
{
    if (writer->is_for_worker && *python == '#')
        return;
    va_list arguments;
    va_start(arguments, cpp);
    g_string_append_printf(writer->body, "%s%s\n", fsh_by_format(writer, "    ", "  "),
                           formatted(writer, fsh_by_format(writer, python, cpp), arguments));
    va_end(arguments);
}

const char *fsh_write_identifier(FshWriter *writer, const char *name)
{
    if (!writer->is_for_worker)
        return fsh_escape_name(writer->arena, name, writer->format);
    return fsh_arena_printf(writer->arena, "s%d",
                            fsh_fusion_find(fsh_draft_fusion(writer->draft), name).scalar->id);
}

const char *fsh_write_spare(FshWriter *writer, const char *stem)
{
    for (;;) {
        const char *name = fsh_arena_printf(writer->arena, "%s%d", stem, ++writer->spare_count);
        FshOperand holder = fsh_fusion_find(writer->final, name);
        if (!holder.tensor && !holder.scalar)
            return name;
    }
}

const char *fsh_write_tensor(FshWriter *writer, const FshTensor *tensor)
{
    FshTensorList all = writer->final->tensors;
    if (tensor->id < all.count && writer->is_unsaid[tensor->id])
        writer->unsaid_name = tensor->name;
    if (tensor->id < all.count && writer->hidden_by[tensor->id])
        *writer->hidden_by[tensor->id] = writer->has_opened = true;
    if (writer->is_for_worker)
        return fsh_arena_printf(writer->arena, "t%d", tensor->id);
    return fsh_write_identifier(writer,
                                (tensor->id < all.count ? all.items[tensor->id] : tensor)->name);
}

const char *fsh_write_list(FshWriter *writer, FshTextList items)
{
    return fsh_write_text(writer, "[%s]", "{%s}", fsh_join(writer->arena, items, ", "));
}

const char *fsh_write_integer(FshWriter *writer, int64_t value)
{
    return fsh_spell_number(writer->arena, (FshValue){FSH_I64, {value}});
}

const char *fsh_write_integers(FshWriter *writer, const int64_t *values, int count)
{
    FshTextList items =
        FSH_TABULATE(FshTextList, writer->arena, i, count, fsh_write_integer(writer, values[i]));
    return fsh_write_list(writer, items);
}

const char *fsh_write_flag(FshWriter *writer, bool value)
{
    return value ? fsh_by_format(writer, "True", "true") : fsh_by_format(writer, "False", "false");
}

const char *fsh_write_dtype(FshWriter *writer, FshDType dtype)
{
    return fsh_write_text(writer, "DataType.%s", "DataType::%s", fsh_spell_dtype(dtype));
}

const char *fsh_write_number(FshWriter *writer, FshValue value)
{
    const char *text = fsh_spell_number(writer->arena, value);
    if (value.dtype == FSH_BOOL)
        return fsh_write_flag(writer, value.integer);
    if (!fsh_dtype_is_real(value.dtype))
        return fsh_write_text(writer, "%s", "%sL", text);
    if (isfinite(value.real))
        return text;
    if (writer->format == FSH_PASTE_PYTHON)
        return fsh_arena_printf(writer->arena, "float(\"%s\")", text);
    return isnan(value.real) ? "double(NAN)"
           : value.real < 0  ? "double(-INFINITY)"
                             : "double(INFINITY)";
}

void fsh_write_definition(FshWriter *writer, FshTextList names, const char *expression)
{
    fsh_write_line(writer, "%s = %s", names.count > 1 ? "auto [%s] = %s;" : "TensorView* %s = %s;",
                   fsh_join(writer->arena, names, ", "), expression);
}

const char *fsh_write_scalar(FshWriter *writer, const FshScalar *scalar, bool is_typed)
{
    const char *known = scalar->name ? g_hash_table_lookup(writer->symbols, scalar->name) : NULL;
    if (known)
        return known;
    if (!scalar->is_constant && (scalar->name || scalar->operation_count > LONGEST_SCALAR)) {
        fsh_draft_note(writer->draft, "some scalars are written as their present values");
    } else if (!scalar->is_constant) {
        FshOperand operands[3] = {0};
        const char *texts[3] = {0};
        for (int i = 0; i < fsh_operator_info(scalar->op)->arity; i++) {
            operands[i].scalar = scalar->operands[i];
            /* No tensor gives the result its dtype here. */
            FshDType dtype = scalar->operands[i]->value.dtype;
            texts[i] =
                fsh_write_scalar(writer, scalar->operands[i], dtype != FSH_I64 && dtype != FSH_F64);
        }
        return fsh_write_elementwise(writer, scalar->op, scalar->value.dtype, operands, texts);
    }
    const char *number = fsh_write_number(writer, scalar->value);
    if (!is_typed)
        return fsh_write_text(writer, "%s", "IrBuilder::create<Val>(%s)", number);
    return fsh_write_text(writer, "fd.define_scalar(%s, dtype=%s)",
                          "IrBuilder::create<Val>(%s, %s)", number,
                          fsh_write_dtype(writer, scalar->value.dtype));
}
