#include "nvfuser/program/arguments.h"

#include "base/array.h"
#include "base/limits.h"

static const char *extents_text(FshArena *arena, int rank, const int64_t *extents)
{
    return fsh_arena_adopt(arena, fsh_shape_text(rank, extents), g_free);
}

static FshExtentList strides_of(FshArena *arena, const FshPassed *passed)
{
    if (passed->strides.count)
        return passed->strides;
    FshExtentList strides = FSH_COPY_LIST(arena, passed->shape);
    int64_t span = 1;
    for (int i = strides.count - 1; i >= 0; i--) {
        strides.items[i] = span;
        span = fsh_saturating_mul(span, MAX(passed->shape.items[i], 1));
    }
    return strides;
}

/* Elements from the first to the last. */
static int64_t span_of(FshExtentList shape, FshExtentList strides)
{
    int64_t span = 1;
    for (int i = 0; i < shape.count; i++) {
        if (shape.items[i] == 0)
            return 0;
        span = fsh_saturating_add(span, fsh_saturating_mul(shape.items[i] - 1, strides.items[i]));
    }
    return span;
}

static bool spreads(const FshAxis *axis)
{
    return axis->kind == FSH_AXIS_ITERATION && fsh_size(axis->extent) > 1;
}

static const FshLayout *strided_layout(FshArena *arena, const FshLayout *usual,
                                       FshExtentList strides)
{
    FshAxisList axes = usual->visible;
    FshLayout *layout = fsh_arena_copy(arena, usual, sizeof *usual);
    layout->axes = axes;
    layout->strides = layout->allocation_strides = FSH_NEW_ARRAY(arena, int64_t, axes.count);
    layout->has_gap = FSH_NEW_ARRAY(arena, bool, axes.count);
    layout->route = fsh_route_between(
        arena, axes, FSH_SELECT(arena, axis, axes, axis->kind == FSH_AXIS_ITERATION));
    for (int i = 0; i < axes.count; i++) {
        layout->strides[i] = spreads(axes.items[i]) ? strides.items[i] : 0;
        layout->has_gap[i] = true;
    }
    layout->size = span_of(FSH_COLLECT(FshExtentList, arena, axis, axes, fsh_size(axis->extent)),
                           (FshExtentList){layout->strides, axes.count, 0});
    return layout;
}

static const FshLayout *layout_of(const FshNvGlobals *globals, const FshTensor *tensor)
{
    const FshLayout *layout = globals->layouts[tensor->id];
    return layout ? layout : fsh_layout_new(globals->arena, tensor);
}

/* ATen and nvFuser choose the strides of what passes between segments, so those are taken over. */
static bool take_strides(FshNvGlobals *globals, const FshTensor *tensor, const FshPassed *passed,
                         GError **error)
{
    const FshLayout *layout = layout_of(globals, tensor);
    FshExtentList strides = strides_of(globals->arena, passed);
    bool are_same = true;
    for (int i = 0; layout->strides && layout->size > 0 && i < strides.count; i++)
        are_same &= !spreads(layout->visible.items[i]) || layout->strides[i] == strides.items[i];
    if (are_same)
        return true;
    if (tensor->is_input || globals->layouts[tensor->id])
        return fsh_fail(error, FSH_ERROR_USAGE, "it takes %s with strides %s, but they are %s",
                        tensor->name, extents_text(globals->arena, strides.count, strides.items),
                        extents_text(globals->arena, strides.count, layout->strides));
    globals->layouts[tensor->id] = strided_layout(globals->arena, layout, strides);
    return true;
}

static bool resolve_tensor(FshNvCall *call, int index, GError **error)
{
    FshNvGlobals *globals = call->globals;
    const FshPassed *passed = &call->arguments.items[index];
    const FshTensor *tensor = call->tensors[index] =
        g_hash_table_lookup(globals->tensors, passed->name);
    if (!tensor)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "it takes %s, but no input or output of the fusion depends on a tensor of "
                        "that name",
                        passed->name);
    if (!tensor->is_input && !call->statement->has_no_segment)
        call->segment = MAX(call->segment, tensor->segment);
    if (passed->shape.count == 0)
        return true;
    int64_t shape[FSH_MAX_RANK];
    int rank = fsh_tensor_shape(tensor, shape);
    if (rank != passed->shape.count || memcmp(shape, passed->shape.items, rank * sizeof *shape))
        return fsh_fail(error, tensor->is_input ? FSH_ERROR_USAGE : FSH_ERROR_MISMATCH,
                        "it was launched on %s, but %s has shape %s",
                        fsh_passed_text(globals->arena, passed), tensor->name,
                        extents_text(globals->arena, rank, shape));
    return take_strides(globals, tensor, passed, error);
}

static const FshScalar *scalar_named(const FshNvCall *call, const FshPassed *passed)
{
    const FshFusion *fusion = call->globals->fusion;
    return fusion && passed->kind == FSH_PASS_NAMED ? fsh_fusion_find(fusion, passed->name).scalar
                                                    : NULL;
}

static bool resolve_argument(FshNvCall *call, int index, GError **error)
{
    const FshPassed *passed = &call->arguments.items[index];
    const FshNvParameter *parameter = &call->signature.parameters.items[index];
    if (passed->kind != FSH_PASS_NAMED || scalar_named(call, passed))
        return true;
    if (call->globals->fusion)
        return resolve_tensor(call, index, error);
    return passed->shape.count > 0 || parameter->rank == 0 ||
           fsh_fail(error, FSH_ERROR_USAGE,
                    "without a fusion, %s means nothing; give its sizes or its value",
                    passed->name);
}

/* What a log without `kernel_args` leaves open, where the fusion has every parameter by name. */
static FshPassedList arguments_by_name(const FshNvCall *call)
{
    const FshNvGlobals *globals = call->globals;
    bool are_known = FSH_ALL(parameter, call->signature.parameters, ({
                                 const FshTensor *tensor =
                                     g_hash_table_lookup(globals->tensors, parameter.name);
                                 tensor && tensor->memory == FSH_GLOBAL;
                             }));
    return are_known
               ? FSH_COLLECT(FshPassedList, globals->arena, parameter, call->signature.parameters,
                             (FshPassed){FSH_PASS_NAMED, .name = parameter.name})
               : (FshPassedList){0};
}

static const char *wanted_text(FshArena *arena, FshNvParameter parameter)
{
    if (parameter.rank < 0)
        return "VALUE";
    if (parameter.is_work)
        return parameter.dtype == FSH_I64 ? "semaphores(SIZE)" : "work(SIZE)";
    return fsh_bracketed(arena, FSH_TABULATE(FshTextList, arena, i, parameter.rank, "SIZE"));
}

static bool check_launch_is_given(const FshNvCall *call, GError **error)
{
    FshArena *arena = call->globals->arena;
    const FshKernelStatement *statement = call->statement;
    FshTextList missing = {0};
    if (!statement->grid[0])
        FSH_PUSH(arena, missing, "grid=[BLOCKS]");
    if (!statement->block[0])
        FSH_PUSH(arena, missing, "block=[THREADS]");
    if (call->arguments.count != call->signature.parameters.count)
        FSH_PUSH(arena, missing,
                 fsh_arena_printf(arena, "arguments=[%s]",
                                  FSH_JOIN(arena, parameter, call->signature.parameters, ", ",
                                           wanted_text(arena, parameter))));
    return missing.count == 0 ||
           fsh_fail(error, FSH_ERROR_USAGE,
                    "its launch is not all known; give it with `kernel %s`, or import a log made "
                    "with NVFUSER_DUMP=cuda_kernel,launch_param,kernel_args",
                    fsh_join(arena, missing, " "));
}

bool fsh_resolve_nv_call(FshNvCall *call, GError **error)
{
    FshArena *arena = call->globals->arena;
    const FshKernelStatement *statement = call->statement;
    call->arguments = statement->arguments.count ? statement->arguments : arguments_by_name(call);
    call->tensors = FSH_NEW_ARRAY(arena, const FshTensor *, call->arguments.count);
    call->names = fsh_arena_table(arena, g_str_hash, g_str_equal);
    call->segment = -1;
    if (!check_launch_is_given(call, error))
        return false;
    FSH_EACH (name, statement->names)
        g_hash_table_insert(
            call->names, (void *)name.in_kernel,
            name.in_session ? g_hash_table_lookup(call->globals->tensors, name.in_session) : NULL);
    for (int i = 0; i < call->arguments.count; i++) {
        if (!resolve_argument(call, i, error))
            return false;
        g_hash_table_insert(call->names, (void *)call->signature.parameters.items[i].name,
                            (void *)call->tensors[i]);
    }
    return true;
}

FshBuffer *fsh_nv_global(FshNvGlobals *globals, FshKernelBuilder *builder, const FshTensor *tensor)
{
    if (globals->buffers[tensor->id])
        return globals->buffers[tensor->id];
    const FshLayout *layout = layout_of(globals, tensor);
    FshBufferRole role = tensor->is_output ? FSH_BUFFER_OUTPUT : FSH_BUFFER_INTERMEDIATE;
    FshBuffer *buffer = globals->buffers[tensor->id] =
        fsh_buffer_new(builder, tensor->name, tensor->dtype, FSH_GLOBAL,
                       tensor->is_input ? FSH_BUFFER_INPUT : role, layout->size);
    fsh_hold_tensor(builder->arena, builder->program, buffer, tensor, layout);
    return buffer;
}

/* Puts the strides of the axes that have several elements in descending order. */
static void order_by_stride(FshExtentList shape, FshExtentList strides)
{
    for (int i = 0; i < strides.count; i++)
        for (int j = i + 1; j < strides.count; j++)
            if (shape.items[i] > 1 && shape.items[j] > 1 && strides.items[i] > 0 &&
                strides.items[j] > strides.items[i]) {
                int64_t larger = strides.items[j];
                strides.items[j] = strides.items[i];
                strides.items[i] = larger;
            }
}

static FshNvArgument strided_argument(FshArena *arena, FshBuffer *buffer, FshExtentList shape,
                                      FshExtentList strides)
{
    strides = FSH_COPY_LIST(arena, strides);
    order_by_stride(shape, strides);
    return (FshNvArgument){FSH_NV_TENSOR,        .buffer = buffer, .rank = shape.count,
                           .shape = shape.items, strides.count,    strides.items};
}

static FshNvArgument tensor_argument(FshNvCall *call, FshKernelBuilder *builder,
                                     const FshTensor *tensor)
{
    FshNvGlobals *globals = call->globals;
    FshArena *arena = globals->arena;
    FshBuffer *buffer = fsh_nv_global(globals, builder, tensor);
    if (tensor->aliased_input && tensor->segment == call->segment)
        buffer->storage = fsh_nv_global(globals, builder, tensor->aliased_input);
    const FshLayout *layout = fsh_buffer_layout(builder->program, buffer);
    FshExtentList shape = {(int64_t *)buffer->shape, buffer->rank, 0};
    if (globals->layouts[tensor->id] && tensor->has_allocation) {
        /* Strides alone cannot say where an axis of one element stands. */
        FshExtentList ordered = {0};
        FSH_EACH (axis, tensor->allocation)
            if (fsh_axis_position(layout->visible, axis) >= 0)
                FSH_PUSH(arena, ordered, layout->strides[fsh_axis_position(layout->visible, axis)]);
        if (ordered.count == shape.count)
            return (FshNvArgument){FSH_NV_TENSOR,        .buffer = buffer, .rank = shape.count,
                                   .shape = shape.items, ordered.count,    ordered.items};
    }
    if (globals->layouts[tensor->id])
        return strided_argument(arena, buffer, shape,
                                (FshExtentList){layout->strides, buffer->rank, 0});
    FshExtentList strides = {0};
    for (int i = 0; i < layout->axes.count; i++)
        if (layout->axes.items[i]->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(arena, strides, layout->allocation_strides[i]);
    return (FshNvArgument){FSH_NV_TENSOR,        .buffer = buffer, .rank = shape.count,
                           .shape = shape.items, strides.count,    strides.items};
}

static FshNvArgument argument_at(FshNvCall *call, FshKernelBuilder *builder, int index)
{
    FshArena *arena = call->globals->arena;
    const FshPassed *passed = &call->arguments.items[index];
    const FshNvParameter *parameter = &call->signature.parameters.items[index];
    const FshScalar *scalar = scalar_named(call, passed);
    if (call->tensors[index])
        return tensor_argument(call, builder, call->tensors[index]);
    if (scalar || passed->kind == FSH_PASS_LITERAL)
        return (FshNvArgument){FSH_NV_SCALAR, .value = scalar ? scalar->value : passed->value};
    if (passed->kind == FSH_PASS_WORK || passed->kind == FSH_PASS_SEMAPHORES)
        return (FshNvArgument){FSH_NV_WORK, .rank = 1, .shape = passed->shape.items,
                               .is_zeroed = passed->kind == FSH_PASS_SEMAPHORES};
    FshExtentList strides = strides_of(arena, passed);
    bool is_private = passed->kind == FSH_PASS_PRIVATE;
    GHashTable *privates = call->globals->private_buffers;
    FshBuffer *buffer = is_private ? g_hash_table_lookup(privates, passed->name) : NULL;
    if (!buffer)
        buffer = fsh_buffer_new(builder, parameter->name, parameter->dtype, FSH_GLOBAL,
                                is_private ? FSH_BUFFER_INTERMEDIATE : FSH_BUFFER_INPUT,
                                span_of(passed->shape, strides));
    if (is_private)
        g_hash_table_insert(privates, (void *)passed->name, buffer);
    return strided_argument(arena, buffer, passed->shape, strides);
}

static const FshTensor *find_tensor(const char *name, void *data)
{
    const FshNvCall *call = data;
    void *renamed;
    if (g_hash_table_lookup_extended(call->names, name, NULL, &renamed))
        return renamed;
    const FshTensor *tensor = g_hash_table_lookup(call->globals->tensors, name);
    /* A cache may have taken the name of a tensor that is now passed under another. */
    for (int i = 0; i < call->arguments.count; i++)
        if (call->tensors[i] == tensor)
            return NULL;
    return tensor && !tensor->is_input && tensor->segment == call->segment ? tensor : NULL;
}

FshNvKernel fsh_nv_call_source(FshNvCall *call, FshKernelBuilder *builder)
{
    const FshKernelStatement *statement = call->statement;
    FshNvKernel source = {.text = statement->text,
                          .shared_bytes = statement->shared,
                          .index_dtype = statement->is_wide ? FSH_I64 : FSH_I32,
                          .arguments =
                              FSH_TABULATE(FshNvArgumentList, call->globals->arena, i,
                                           call->arguments.count, argument_at(call, builder, i)),
                          .find_tensor = find_tensor,
                          .data = call};
    memcpy(&source.dims[FSH_BIDX], statement->grid, sizeof statement->grid);
    memcpy(&source.dims[FSH_TIDX], statement->block, sizeof statement->block);
    return source;
}
