/* Values that follow the place in memory fill a flat storage, of which the input is a view. Others
 * are made in the input's shape, and copied into such a view. */
#include "nvfuser/writer/argument.h"

#include "base/saturating.h"
#include "ir/arithmetic.h"
#include "ir/input_options.h"
#include "ir/layout.h"
#include "nvfuser/writer/code.h"

typedef struct {
    FshWriter *writer;
    const FshTensor *input;
    FshGivenValues values;
    const char *options; /* its dtype and device, as the last arguments of a factory */
    FshStridedView view;
} Argument;

static const char *options_text(const Argument *argument, FshDType dtype)
{
    FshWriter *writer = argument->writer;
    const char *name = fsh_spell_torch_dtype(dtype, writer->format);
    if (argument->input->options->is_cpu)
        return fsh_write_text(writer, "dtype=torch.%s, device=\"cpu\"",
                              "options.dtype(at::%s).device(at::kCPU)", name);
    return fsh_write_text(writer, "dtype=torch.%s, device=\"cuda:0\"", "options.dtype(at::%s)",
                          name);
}

static FshDType wide_dtype(const Argument *argument)
{
    return fsh_dtype_is_real(argument->input->dtype) ? FSH_F64 : FSH_I64;
}

static FshValue wide_value(const Argument *argument, int index)
{
    return fsh_value_cast(argument->values.scalars.items[index]->value, wide_dtype(argument));
}

static const char *narrowed(const Argument *argument, const char *tensor)
{
    return fsh_write_text(argument->writer, "%s.to(torch.%s)", "%s.to(at::%s)", tensor,
                          fsh_spell_torch_dtype(argument->input->dtype, argument->writer->format));
}

static const char *viewed(const Argument *argument, const char *storage, const int64_t *sizes)
{
    FshWriter *writer = argument->writer;
    return fsh_arena_printf(writer->arena, "%s.as_strided(%s, %s%s%s)", storage,
                            fsh_write_integers(writer, sizes, argument->view.rank),
                            fsh_write_integers(writer, argument->view.strides, argument->view.rank),
                            argument->view.offset ? ", " : "",
                            argument->view.offset ? fsh_write_integer(writer, argument->view.offset)
                                                  : "");
}

/* Without values of its own, an integer is 0 or 1, so that it serves as an index too. */
static const char *filled(const Argument *argument, const char *shape)
{
    FshWriter *writer = argument->writer;
    FshValuesKind kind = argument->values.kind;
    if (kind == FSH_VALUES_RANDOM)
        return fsh_write_text(writer, "torch.%s%s, %s)", "at::%s%s, %s)",
                              fsh_dtype_is_real(argument->input->dtype) ? "randn("
                                                                        : "randint(0, 2, ",
                              shape, argument->options);
    if (kind == FSH_VALUES_CONSTANT)
        return fsh_write_text(writer, "torch.full(%s, %s, %s)", "at::full(%s, %s, %s)", shape,
                              fsh_write_number(writer, wide_value(argument, 0)), argument->options);
    const char *ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = fsh_write_number(writer,
                                   fsh_value_cast(argument->values.scalars.items[i]->value,
                                                  kind == FSH_VALUES_UNIFORM ? FSH_F64 : FSH_I64));
    if (kind == FSH_VALUES_UNIFORM)
        return fsh_write_text(writer, "torch.empty(%s, %s).uniform_(%s, %s)",
                              "at::empty(%s, %s).uniform_(%s, %s)", shape, argument->options,
                              ends[0], ends[1]);
    return fsh_write_text(writer, "torch.randint(%s, %s, %s, %s)", "at::randint(%s, %s, %s, %s)",
                          ends[0], ends[1], shape, argument->options);
}

static const char *counting(const Argument *argument, int64_t count, FshValue step)
{
    FshWriter *writer = argument->writer;
    return fsh_write_text(writer, "torch.arange(%s, %s) * %s", "at::arange(%s, %s) * %s",
                          fsh_write_integer(writer, count),
                          options_text(argument, wide_dtype(argument)),
                          fsh_write_number(writer, step));
}

static FshValue scaled(FshValue value, int64_t factor)
{
    if (fsh_dtype_is_real(value.dtype))
        value.real *= (double)factor;
    else
        value.integer = (int64_t)((uint64_t)value.integer * (uint64_t)factor);
    return value;
}

static FshValue step_along(const Argument *argument, int dim)
{
    if (argument->values.scalars.count - 1 == argument->view.rank)
        return wide_value(argument, 1 + dim);
    int64_t span = 1;
    for (int inner = dim + 1; inner < argument->view.rank; inner++)
        span = fsh_saturating_mul(span, argument->view.sizes[inner]);
    return scaled(wide_value(argument, 1), span);
}

/* The storage, if one step from each place to the next gives every axis its own; else NULL. */
static const char *iota_storage(const Argument *argument)
{
    FshValue step = {.dtype = wide_dtype(argument)};
    for (int dim = 0; dim < argument->view.rank; dim++) {
        if (argument->view.sizes[dim] <= 1 || argument->view.strides[dim] == 0)
            continue;
        step = step_along(argument, dim);
        if (fsh_dtype_is_real(step.dtype))
            step.real /= (double)argument->view.strides[dim];
        else
            step.integer /= argument->view.strides[dim];
    }
    for (int dim = 0; dim < argument->view.rank; dim++)
        if (argument->view.sizes[dim] > 1 &&
            fsh_real_of(scaled(step, argument->view.strides[dim])) !=
                fsh_real_of(step_along(argument, dim)))
            return NULL;
    FshValue ends[3] = {wide_value(argument, 0), scaled(step, argument->view.offset)};
    FshValue start = fsh_operator_apply(FSH_OP_SUB, ends, step.dtype);
    return narrowed(argument,
                    fsh_arena_printf(argument->writer->arena, "(%s + %s)",
                                     counting(argument, argument->view.storage_size, step),
                                     fsh_write_number(argument->writer, start)));
}

static const char *iota_by_axes(const Argument *argument, const int64_t *sizes)
{
    FshWriter *writer = argument->writer;
    const char *sum = fsh_write_number(writer, wide_value(argument, 0));
    for (int dim = 0; dim < argument->view.rank; dim++) {
        int64_t shape[FSH_MAX_RANK];
        for (int i = 0; i < argument->view.rank; i++)
            shape[i] = i == dim ? sizes[dim] : 1;
        sum = fsh_arena_printf(writer->arena, "(%s).view(%s) + %s",
                               counting(argument, sizes[dim], step_along(argument, dim)),
                               fsh_write_integers(writer, shape, argument->view.rank), sum);
    }
    return narrowed(argument, fsh_arena_printf(writer->arena, "(%s)", sum));
}

/* Of the elements within `sizes`. One that fsh draws becomes a fixed one of that range. */
static const char *listed(const Argument *argument, const int64_t *sizes)
{
    FshWriter *writer = argument->writer;
    FshTextList texts = {0};
    for (int i = 0; i < argument->values.scalars.count; i++) {
        bool is_within = true;
        for (int dim = argument->view.rank - 1, rest = i; dim >= 0; dim--) {
            int64_t size = MAX(argument->view.sizes[dim], 1);
            is_within &= rest % size < sizes[dim];
            rest = (int)(rest / size);
        }
        FshValue drawn = {FSH_F32, .real = (float)(4 * fsh_random_draw(0, i) - 2)};
        if (is_within)
            FSH_PUSH(writer->arena, texts,
                     fsh_write_number(writer, argument->values.scalars.items[i]
                                                  ? wide_value(argument, i)
                                                  : fsh_value_cast(drawn, wide_dtype(argument))));
    }
    const char *type =
        wide_dtype(argument) == FSH_F64 ? "std::vector<double>" : "std::vector<int64_t>";
    const char *flat = fsh_write_text(writer, "torch.tensor(%s%s, %s)", "at::tensor(%s%s, %s)",
                                      fsh_by_format(writer, "", type),
                                      fsh_write_list(writer, texts), argument->options);
    return fsh_arena_printf(writer->arena, "%s.reshape(%s)", flat,
                            fsh_write_integers(writer, sizes, argument->view.rank));
}

static const char *identity(const Argument *argument, const int64_t *sizes)
{
    FshWriter *writer = argument->writer;
    int64_t times[FSH_MAX_RANK];
    for (int dim = 0; dim < argument->view.rank; dim++)
        times[dim] = dim < argument->view.rank - 2 ? sizes[dim] : 1;
    const char *eye = fsh_write_text(writer, "torch.eye(%s, %s, %s)", "at::eye(%s, %s, %s)",
                                     fsh_write_integer(writer, sizes[argument->view.rank - 2]),
                                     fsh_write_integer(writer, sizes[argument->view.rank - 1]),
                                     argument->options);
    return argument->view.rank == 2
               ? eye
               : fsh_arena_printf(writer->arena, "%s.repeat(%s)", eye,
                                  fsh_write_integers(writer, times, argument->view.rank));
}

static const char *copied(const Argument *argument)
{
    FshWriter *writer = argument->writer;
    /* PyTorch does not write through a stride of 0. */
    int64_t sizes[FSH_MAX_RANK];
    for (int dim = 0; dim < argument->view.rank; dim++)
        sizes[dim] = argument->view.strides[dim] ? argument->view.sizes[dim]
                                                 : MIN(argument->view.sizes[dim], 1);
    const char *values = argument->values.kind == FSH_VALUES_LIST  ? listed(argument, sizes)
                         : argument->values.kind == FSH_VALUES_EYE ? identity(argument, sizes)
                                                                   : iota_by_axes(argument, sizes);
    if (!argument->view.is_strided)
        return values;
    const char *storage = fsh_write_text(
        writer, "torch.empty(%s, %s)", "at::empty(%s, %s)",
        fsh_write_integers(writer, &argument->view.storage_size, 1), argument->options);
    return viewed(
        argument,
        fsh_arena_printf(writer->arena, "%s.copy_(%s)", viewed(argument, storage, sizes), values),
        argument->view.sizes);
}

FshStridedView fsh_strided_view(FshArena *arena, const FshTensor *tensor)
{
    const FshLayout *layout = fsh_layout_new(arena, tensor);
    FshStridedView view = {.offset = layout->offset,
                           .storage_size = layout->offset + layout->size,
                           .is_strided = layout->offset != 0};
    view.rank = fsh_tensor_shape(tensor, view.sizes);
    int64_t span = 1;
    for (int dim = view.rank - 1; dim >= 0; dim--) {
        /* An allocation domain that splits or merges has no strides by logical axis. */
        view.strides[dim] = layout->strides && layout->size ? layout->strides[dim] : span;
        if (layout->visible.items[dim]->expanded)
            view.strides[dim] = 0;
        view.is_strided |= view.sizes[dim] != 1 && view.strides[dim] != span;
        span = fsh_saturating_mul(span, MAX(view.sizes[dim], 1));
    }
    if (!layout->strides && layout->size)
        view.storage_size = layout->offset + span;
    return view;
}

const char *fsh_write_argument(FshWriter *writer, FshOperand input)
{
    if (!input.tensor)
        return fsh_write_number(writer, input.scalar->value);
    Argument argument = {writer, input.tensor, input.tensor->options->values,
                         .view = fsh_strided_view(writer->arena, input.tensor)};
    argument.options = options_text(&argument, input.tensor->dtype);
    switch (argument.values.kind) {
    case FSH_VALUES_RANDOM:
    case FSH_VALUES_UNIFORM:
    case FSH_VALUES_INTEGERS:
    case FSH_VALUES_CONSTANT:
        if (!argument.view.is_strided)
            return filled(&argument,
                          fsh_write_integers(writer, argument.view.sizes, argument.view.rank));
        return viewed(&argument,
                      filled(&argument, fsh_write_integers(writer, &argument.view.storage_size, 1)),
                      argument.view.sizes);
    case FSH_VALUES_IOTA:
        if (iota_storage(&argument))
            return viewed(&argument, iota_storage(&argument), argument.view.sizes);
        break;
    case FSH_VALUES_EYE:
    case FSH_VALUES_LIST:
        break;
    }
    return copied(&argument);
}
