#include "lower/global_storage.h"

#include "ir/input_options.h"
#include "lower/guards.h"
#include "lower/nest.h"
#include "lower/traversal_search.h"

static bool has_symbolic_shape(const FshLowering *lowering, const FshTensor *tensor)
{
    return FSH_ANY(axis, tensor->logical, !fsh_extent(lowering, axis)->is_constant);
}

static bool has_constant_stride(const FshLowering *lowering, const FshTensor *input,
                                const FshAxis *axis)
{
    return input->options && FSH_ALL(stride, input->options->strides, stride->is_constant) &&
           fsh_declared_contiguity(input, axis) != FSH_CONTIGUITY_FALSE &&
           !has_symbolic_shape(lowering, input);
}

/* The kernel takes the stride as an argument, unless no launch can have another. */
static const FshScalar *gap_stride(FshLowering *lowering, const FshLayout *layout, int position)
{
    const FshTensor *tensor = layout->tensor;
    FshValue stride = {.dtype = FSH_I64, .integer = layout->allocation_strides[position]};
    if (has_constant_stride(lowering, tensor, layout->axes.items[position]))
        return fsh_literal(lowering->fusion->scalars, stride);
    int axis = fsh_axis_position(tensor->logical, layout->axes.items[position]);
    return fsh_symbol(
        lowering->fusion->scalars,
        fsh_arena_printf(lowering->arena, "%s_stride%d", tensor->name, axis < 0 ? position : axis),
        stride);
}

static FshDimList layout_dims(FshLowering *lowering, const FshLayout *layout)
{
    FshDimList inner_first = {0};
    const FshScalar *span = fsh_integer(lowering->fusion->scalars, 1);
    for (int i = layout->axes.count - 1; i >= 0; i--) {
        FshDim dim = {.axis = layout->axes.items[i], .loop_position = -1};
        if (dim.axis->kind != FSH_AXIS_ITERATION)
            continue;
        dim.extent = fsh_extent(lowering, dim.axis);
        dim.has_gap = layout->has_gap[i];
        dim.stride = dim.has_gap ? gap_stride(lowering, layout, i) : span;
        span = fsh_scalar_binary(lowering->fusion->scalars, FSH_OP_MUL, dim.stride, dim.extent);
        FSH_PUSH(lowering->arena, inner_first, dim);
    }
    FshDimList dims = {0};
    for (int i = inner_first.count - 1; i >= 0; i--)
        FSH_PUSH(lowering->arena, dims, inner_first.items[i]);
    return dims;
}

static FshPredicateList choose_writers(FshLowering *lowering, const FshTensorPlan *plan)
{
    FshPredicateList predicates =
        fsh_one_writer_predicates(lowering, fsh_idle_types(plan, FSH_GLOBAL));
    FSH_PUSH_ALL(lowering->arena, predicates, plan->traversal.first_copies);
    return predicates;
}

FshStorage *fsh_global_storage(FshLowering *lowering, FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    const FshLayout *layout = lowering->layouts ? lowering->layouts[tensor->id] : NULL;
    if (!layout)
        layout = fsh_layout_new(lowering->arena, tensor);
    FshBufferRole role = tensor->is_output ? FSH_BUFFER_OUTPUT : FSH_BUFFER_INTERMEDIATE;
    FshStorage *storage = FSH_NEW(lowering->arena, FshStorage);
    storage->plan = plan;
    storage->buffer = fsh_buffer_new(lowering->builder, tensor->name, tensor->dtype, FSH_GLOBAL,
                                     tensor->is_input ? FSH_BUFFER_INPUT : role, layout->size);
    fsh_hold_tensor(lowering->arena, lowering->program, storage->buffer, tensor, layout);
    storage->verdicts = storage->dims = layout_dims(lowering, layout);
    storage->follows_preset = true;
    storage->elements = layout->size;
    if (plan->kernel)
        storage->writers = choose_writers(lowering, plan);
    return storage;
}

static bool reads_each_element_once(const FshTensorPlan *plan)
{
    for (const FshLoop *loop = plan->nest->parent; loop; loop = loop->nest.parent)
        if (fsh_loop_iterates(loop) && !fsh_loop_is_in_traversal(plan, loop))
            return false;
    FshTypeSet running =
        fsh_idle_types(plan, FSH_GLOBAL) & ~fsh_idle_types(plan, plan->working_memory);
    return !running && plan->traversal.first_copies.count == 0;
}

/* The ops whose element at some coordinates is done before the output's at the same ones. */
static GHashTable *pointwise_ancestors(FshLowering *lowering, const FshTensor *output)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    FshOpList pending = {0};
    FSH_PUSH(lowering->arena, pending, output->definition);
    while (pending.count > 0) {
        FshOp *op = pending.items[--pending.count];
        if (!op || op->kind != FSH_POINTWISE || op->outputs.items[0]->has_root ||
            !g_hash_table_add(found, op))
            continue;
        FSH_EACH (operand, op->operands)
            if (operand.tensor)
                FSH_PUSH(lowering->arena, pending, operand.tensor->definition);
    }
    return found;
}

/* At the bound strides, which an input that is declared not to be contiguous may still have. */
static bool same_layout(const FshStorage *a, const FshStorage *b)
{
    const FshTensor *first = a->plan->tensor;
    const FshTensor *second = b->plan->tensor;
    if (first->dtype != second->dtype || a->dims.count != b->dims.count)
        return false;
    for (int i = 0; i < a->dims.count; i++) {
        FshDim x = a->dims.items[i];
        FshDim y = b->dims.items[i];
        int position = fsh_axis_position(first->logical, x.axis);
        if (fsh_size(x.stride) != fsh_size(y.stride) || x.extent != y.extent || position < 0 ||
            position != fsh_axis_position(second->logical, y.axis))
            return false;
    }
    return true;
}

static const char *obstacle_to_overwriting(FshLowering *lowering, const FshTensorPlan *output)
{
    const FshTensor *input = output->tensor->aliased_input;
    if (input->is_output)
        return "the input is an output too";
    if (!same_layout(output->global, fsh_plan(lowering, input)->global))
        return "the two are laid out differently";
    g_autoptr(GHashTable) ancestors = pointwise_ancestors(lowering, output->tensor);
    FSH_EACH (use, input->uses) {
        const FshTensorPlan *reader = fsh_plan(lowering, use->outputs.items[0]);
        if (!reader || reader->tensor->segment < output->tensor->segment)
            continue;
        if (!g_hash_table_contains(ancestors, use) || !reads_each_element_once(reader))
            return fsh_arena_printf(lowering->arena, "%s could read an element after it is written",
                                    reader->tensor->name);
    }
    return NULL;
}

void fsh_write_in_place(FshLowering *lowering, FshTensorPlan *output)
{
    /* The other segments may still read the input. */
    if (lowering->is_partial || !output->kernel)
        return;
    const FshTensor *input = output->tensor->aliased_input;
    const char *obstacle = obstacle_to_overwriting(lowering, output);
    if (obstacle)
        fsh_lowering_note(lowering,
                          "fsh writes %s to a buffer of its own, to be copied over %s afterwards, "
                          "because %s",
                          output->tensor->name, input->name, obstacle);
    else
        output->global->buffer->storage = fsh_plan(lowering, input)->global->buffer;
}
