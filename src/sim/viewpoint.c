#include "sim/viewpoint.h"

FshMoment fsh_viewpoint_moment(const FshViewpoint *viewpoint)
{
    return fsh_describe_moment(viewpoint->machine->block, viewpoint->point, viewpoint->thread);
}

static const FshBinding *innermost_binding(const FshViewpoint *viewpoint)
{
    return viewpoint->point ? viewpoint->point->scope : NULL;
}

const FshBinding *fsh_find_binding(const FshViewpoint *viewpoint, const char *name)
{
    const FshBinding *binding = innermost_binding(viewpoint);
    while (binding &&
           strcmp(binding->variable ? binding->variable->name : binding->buffer->name, name) != 0)
        binding = binding->previous;
    return binding;
}

bool fsh_read_binding(const FshViewpoint *viewpoint, const FshBinding *binding, FshValue *value)
{
    const FshBlockState *block = viewpoint->machine->block;
    *value =
        fsh_slot_load(binding->value.dtype, fsh_slot(block, binding->value, viewpoint->thread));
    return fsh_mask_holds(&block->masks[binding->mask_depth], viewpoint->thread);
}

static bool holds_tensor_named(const FshViewpoint *viewpoint, const FshBuffer *buffer,
                               const char *name)
{
    const FshTensor *tensor =
        buffer ? fsh_buffer_tensor(viewpoint->machine->program, buffer) : NULL;
    return tensor && strcmp(tensor->name, name) == 0;
}

static bool is_named(const FshViewpoint *viewpoint G_GNUC_UNUSED, const FshBuffer *buffer,
                     const char *name)
{
    return strcmp(buffer->name, name) == 0;
}

static const FshBuffer *find_wide_buffer(const FshViewpoint *viewpoint, const char *name,
                                         bool (*matches)(const FshViewpoint *, const FshBuffer *,
                                                         const char *))
{
    const FshBlockState *block = viewpoint->machine->block;
    FSH_EACH (buffer, viewpoint->machine->program->buffers) {
        bool is_in_reach = buffer->memory == FSH_SHARED
                               ? block && g_hash_table_contains(block->code->storage_slots, buffer)
                               : buffer->memory == FSH_GLOBAL && fsh_has_own_elements(buffer);
        if (is_in_reach && matches(viewpoint, buffer, name))
            return buffer;
    }
    return NULL;
}

const FshBuffer *fsh_find_buffer(const FshViewpoint *viewpoint, const char *name)
{
    const FshBinding *binding = fsh_find_binding(viewpoint, name);
    FshKernelParameterList parameters =
        binding || !viewpoint->point
            ? (FshKernelParameterList){0}
            : fsh_kernel_provenance(viewpoint->machine->program,
                                    viewpoint->machine->block->code->kernel)
                  .parameters;
    FSH_EACH (parameter, parameters)
        if (parameter.buffer && g_str_equal(parameter.name, name))
            return parameter.buffer;
    const FshBuffer *named =
        binding ? binding->actual : find_wide_buffer(viewpoint, name, is_named);
    if (binding || named)
        return named;
    for (binding = innermost_binding(viewpoint); binding; binding = binding->previous) {
        if (holds_tensor_named(viewpoint, binding->actual, name))
            return binding->actual;
    }
    return find_wide_buffer(viewpoint, name, holds_tensor_named);
}

FshFaultKind fsh_read_place(const FshViewpoint *viewpoint, const FshBuffer *buffer, int64_t index,
                            FshValue *value)
{
    const FshMachine *machine = viewpoint->machine;
    const FshStorageSlot *storage_slot =
        buffer->memory == FSH_GLOBAL
            ? NULL
            : g_hash_table_lookup(machine->block->code->storage_slots, buffer);
    if (index < 0 || index >= (storage_slot ? storage_slot->size
                                            : MIN(buffer->size, fsh_root_buffer(buffer)->size)))
        return FSH_FAULT_OUT_OF_BOUNDS;
    FshFaultKind kind = fsh_judge_place(machine, buffer, index, viewpoint->thread);
    if (!kind)
        *value = fsh_stored_value(machine, buffer, index, viewpoint->thread);
    return kind;
}

int64_t fsh_viewpoint_index(const FshViewpoint *viewpoint, FshParallelType type)
{
    const FshBlockState *block = viewpoint->machine->block;
    return fsh_hardware_index(block->code->kernel, type,
                              fsh_is_block_type(type) ? block->number : viewpoint->thread);
}

typedef struct {
    FshArena *arena;
    const FshViewpoint *viewpoint;
    FshTouchList touches;
    bool is_unknown;    /* something that was evaluated has no value */
    FshFaultKind fault; /* of the first load among those */
    /* A statement that moves several elements has a variable that counts them. It is taken as 0. */
    const FshVariable *counter;
} Preview;

static const FshBinding *binding_of(const FshViewpoint *viewpoint, const void *name)
{
    const FshBinding *binding = innermost_binding(viewpoint);
    while (binding && binding->variable != name && binding->buffer != name)
        binding = binding->previous;
    return binding;
}

static const FshBuffer *actual_buffer(const FshViewpoint *viewpoint, const FshAccess *access)
{
    const FshBinding *binding = binding_of(viewpoint, access->buffer);
    return binding ? binding->actual : access->buffer;
}

static FshValue read_leaf(const FshExpr *leaf, void *data);

static int64_t evaluate(Preview *preview, const FshExpr *expr)
{
    return expr ? fsh_expr_evaluate(expr, read_leaf, preview).integer : 0;
}

static FshValue read_leaf(const FshExpr *leaf, void *data)
{
    Preview *preview = data;
    const FshViewpoint *viewpoint = preview->viewpoint;
    FshValue value = {.dtype = leaf->dtype};
    if (leaf->kind == FSH_EXPR_HARDWARE_INDEX) {
        value.integer = fsh_viewpoint_index(viewpoint, leaf->hardware);
    } else if (leaf->kind == FSH_EXPR_HARDWARE_SIZE) {
        value.integer = viewpoint->machine->block->code->kernel->dims[leaf->hardware];
    } else if (leaf->kind == FSH_EXPR_LOAD) {
        int64_t index = evaluate(preview, leaf->access.index);
        FshFaultKind fault =
            fsh_read_place(viewpoint, actual_buffer(viewpoint, &leaf->access), index, &value);
        if (!preview->is_unknown)
            preview->fault = fault;
        preview->is_unknown |= fault != 0;
    } else if (leaf->variable != preview->counter) {
        const FshBinding *binding = binding_of(viewpoint, leaf->variable);
        if (!binding || !fsh_read_binding(viewpoint, binding, &value))
            preview->is_unknown = true;
    }
    return value;
}

static Preview preview_of(FshArena *arena, const FshViewpoint *viewpoint)
{
    const FshStmt *stmt = viewpoint->point->stmt;
    bool is_own =
        stmt->kind == FSH_STMT_LET || stmt->kind == FSH_STMT_ASSIGN || stmt->kind == FSH_STMT_FOR;
    return (Preview){arena, viewpoint, .counter = is_own ? NULL : stmt->variable};
}

/* The simulator has its own exp and tanh, which may differ from libm's in the last bit. A line
 * applies at most one such function, and does so last. */
static FshValue apply_as_simulated(Preview *preview, const FshExpr *expr)
{
    float lanes[3][FSH_CHUNK] = {0};
    for (int i = 0; i < fsh_operator_info(expr->op)->arity; i++)
        fsh_slot_store(fsh_expr_evaluate(expr->operands[i], read_leaf, preview), lanes[i]);
    fsh_operator_loops(expr->op, FSH_F32)
        .varying(lanes[0], lanes[0], lanes[1], lanes[2], 0, FSH_CHUNK);
    return fsh_slot_load(FSH_F32, lanes[0]);
}

bool fsh_viewpoint_evaluate(const FshViewpoint *viewpoint, const FshExpr *expr, FshValue *value,
                            FshFaultKind *fault)
{
    Preview preview = preview_of(NULL, viewpoint);
    bool is_function = expr->kind == FSH_EXPR_OPERATION && expr->dtype == FSH_F32 &&
                       fsh_operator_info(expr->op)->typing == FSH_TYPING_REAL;
    *value = is_function ? apply_as_simulated(&preview, expr)
                         : fsh_expr_evaluate(expr, read_leaf, &preview);
    *fault = preview.fault;
    return !preview.is_unknown;
}

static void add_touch(Preview *preview, const FshAccess *access, bool is_write)
{
    const FshBuffer *buffer = access->buffer ? actual_buffer(preview->viewpoint, access) : NULL;
    if (!buffer || buffer->rank < 0 || access->coordinates.count < buffer->rank)
        return;
    const FshStmt *stmt = preview->viewpoint->point->stmt;
    preview->is_unknown = false;
    FshTouch touch = {.moment = fsh_viewpoint_moment(preview->viewpoint),
                      .buffer = buffer,
                      .tensor = fsh_buffer_tensor(preview->viewpoint->machine->program, buffer),
                      .access = access,
                      .index = evaluate(preview, access->index),
                      .width = stmt->kind == FSH_STMT_COPY          ? stmt->count
                               : stmt->kind == FSH_STMT_LOAD_MATRIX ? FSH_MATRIX_SIDE
                                                                    : 1,
                      .is_write = is_write};
    for (; touch.rank < buffer->rank; touch.rank++)
        touch.coordinates[touch.rank] = evaluate(preview, access->coordinates.items[touch.rank]);
    if (access->coordinates.count > buffer->rank &&
        !evaluate(preview, FSH_LAST(access->coordinates)))
        return;
    FSH_EACH (known, preview->touches) {
        if (known.buffer == buffer && known.index == touch.index && known.is_write == is_write)
            return;
    }
    if (!preview->is_unknown)
        FSH_PUSH(preview->arena, preview->touches, touch);
}

static void add_loads(Preview *preview, const FshExpr *expr)
{
    if (!expr || expr->is_stable)
        return;
    if (expr->kind == FSH_EXPR_LOAD)
        add_touch(preview, &expr->access, false);
    if (expr->kind != FSH_EXPR_OPERATION)
        return;
    add_loads(preview, expr->operands[0]);
    if (expr->op == FSH_OP_WHERE) {
        add_loads(preview, expr->operands[evaluate(preview, expr->operands[0]) ? 1 : 2]);
        return;
    }
    for (int i = 1; i < fsh_operator_info(expr->op)->arity; i++)
        add_loads(preview, expr->operands[i]);
}

FshTouchList fsh_statement_touches(FshArena *arena, const FshViewpoint *viewpoint)
{
    Preview preview = preview_of(arena, viewpoint);
    const FshStmt *stmt = viewpoint->point->stmt;
    if (!fsh_is_active(viewpoint->machine->block, viewpoint->thread))
        return preview.touches;
    add_touch(&preview, &stmt->target, true);
    add_touch(&preview, &stmt->source, false);
    add_touch(&preview, &stmt->second_source, false);
    add_loads(&preview, stmt->value);
    FSH_EACH (argument, stmt->arguments)
        add_loads(&preview, argument);
    return preview.touches;
}
