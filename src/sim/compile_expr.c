#include "sim/compile_expr.h"

#include "sim/emit.h"

static const void *bound_name(const FshBinding *binding)
{
    return binding->variable ? (const void *)binding->variable : binding->buffer;
}

void fsh_push_binding(FshCompiler *compiler, FshBinding binding)
{
    binding.previous = compiler->scope;
    binding.mask_depth = compiler->mask_depth;
    FshBinding *kept = fsh_arena_copy(compiler->arena, &binding, sizeof binding);
    compiler->scope = kept;
    g_hash_table_insert(compiler->bindings, (void *)bound_name(kept), kept);
}

void fsh_leave_scope(FshCompiler *compiler, const FshBinding *outer)
{
    for (; compiler->scope != outer; compiler->scope = compiler->scope->previous)
        g_hash_table_remove(compiler->bindings, bound_name(compiler->scope));
}

const FshBuffer *fsh_actual_buffer(const FshCompiler *compiler, const FshBuffer *buffer)
{
    if (buffer->role == FSH_BUFFER_VIEW)
        return fsh_actual_buffer(compiler, buffer->storage);
    const FshBinding *binding = g_hash_table_lookup(compiler->bindings, buffer);
    return binding ? binding->actual : buffer;
}

static void give_rows(FshCompiler *compiler, FshStorageSlot *storage_slot)
{
    FshCode *code = compiler->code;
    FshRegister rows =
        fsh_lasting_registers(compiler, storage_slot->root->dtype, true, storage_slot->size);
    storage_slot->rows = rows.offset;
    storage_slot->row_bytes = fsh_register_bytes(compiler, rows.dtype, rows.is_varying);
    storage_slot->first_row = code->row_count;
    code->row_count = MIN(code->row_count + MIN(storage_slot->size, INT64_MAX / 2), INT64_MAX / 2);
    FSH_PUSH(compiler->arena, code->local_roots, storage_slot);
}

FshStorageSlot *fsh_find_storage_slot(FshCompiler *compiler, const FshBuffer *buffer)
{
    FshCode *code = compiler->code;
    FshStorageSlot *storage_slot = g_hash_table_lookup(code->storage_slots, buffer);
    if (storage_slot)
        return storage_slot;
    storage_slot = FSH_NEW(compiler->arena, FshStorageSlot);
    g_hash_table_insert(code->storage_slots, (void *)buffer, storage_slot);
    storage_slot->root = buffer;
    storage_slot->size = buffer->size;

    int bytes = fsh_dtype_bytes(buffer->dtype);
    const FshBuffer *root = fsh_root_buffer(buffer);
    if (buffer->memory == FSH_SHARED) {
        storage_slot->size =
            MIN(storage_slot->size, (code->kernel->shared_bytes - buffer->offset) / bytes);
    } else if (root != buffer) {
        g_assert(fsh_dtype_bytes(root->dtype) == bytes);
        *storage_slot = *fsh_find_storage_slot(compiler, root);
        storage_slot->size = MIN(storage_slot->size, buffer->size);
        storage_slot->is_read = storage_slot->is_written = false;
    } else if (buffer->memory == FSH_LOCAL) {
        give_rows(compiler, storage_slot);
    }
    if (buffer->memory == FSH_LOCAL)
        storage_slot->birth = fsh_lasting_registers(compiler, FSH_I64, false, 1).offset;
    return storage_slot;
}

/* Coordinates are for the debugger alone, so one that cannot be computed is left out. */
static void compile_coordinates(FshCompiler *compiler, FshSite *site)
{
    FshExprList coordinates = site->access->coordinates;
    site->has_condition = site->buffer->rank >= 0 && coordinates.count == site->buffer->rank + 1;
    if (site->buffer->rank != coordinates.count && !site->has_condition)
        return;
    const FshVariable *element = site->width > 1 ? compiler->point->stmt->variable : NULL;
    int located = element ? site->width : 1;
    FshRegister *registers =
        FSH_NEW_ARRAY(compiler->arena, FshRegister, located * coordinates.count);
    site->coordinates = registers;
    site->rank = site->buffer->rank;

    compiler->in_coordinates = true;
    compiler->lacks_variable = false;
    for (int k = 0; k < located; k++) {
        const FshBinding *outer = compiler->scope;
        if (element)
            fsh_push_binding(compiler,
                             (FshBinding){.variable = element,
                                          .value = fsh_emit_integer(compiler, element->dtype, k)});
        FSH_EACH (coordinate, coordinates)
            *registers++ = fsh_emit_cast(compiler, fsh_compile_expr(compiler, coordinate), FSH_I64);
        fsh_leave_scope(compiler, outer);
        g_hash_table_remove_all(compiler->computed);
    }
    compiler->in_coordinates = false;
    site->located = compiler->lacks_variable ? 0 : located;
}

FshSite *fsh_compile_site(FshCompiler *compiler, const FshAccess *access, int width, bool is_vector)
{
    FshSite *site = FSH_NEW(compiler->arena, FshSite);
    site->point = compiler->point;
    site->access = access;
    site->buffer = fsh_actual_buffer(compiler, access->buffer);
    site->tensor = fsh_buffer_tensor(compiler->program, site->buffer);
    site->storage_slot = fsh_find_storage_slot(compiler, site->buffer);
    site->root_storage_slot = fsh_find_storage_slot(compiler, site->storage_slot->root);
    site->element_bytes = fsh_dtype_bytes(site->buffer->dtype);
    int parts = fsh_dtype_bytes(access->buffer->dtype) / site->element_bytes;
    site->width = width * parts;
    site->alignment = site->element_bytes * (is_vector ? site->width : parts);
    site->is_quiet = compiler->in_coordinates;
    site->index = access->index
                      ? fsh_emit_cast(compiler, fsh_compile_expr(compiler, access->index), FSH_I64)
                      : fsh_emit_integer(compiler, FSH_I64, 0);
    if (parts > 1)
        site->index = fsh_emit_binary(compiler, FSH_OP_MUL, site->index,
                                      fsh_emit_integer(compiler, FSH_I64, parts));
    if (compiler->is_observed && !site->is_quiet)
        compile_coordinates(compiler, site);
    if (!site->is_quiet) {
        site->id = compiler->code->sites.count;
        FSH_PUSH(compiler->arena, compiler->code->sites, site);
        if (site->buffer->memory == FSH_SHARED)
            compiler->code->shared_granule = fsh_granule_for(site, compiler->code->shared_granule);
    }
    return site;
}

/* A local element at a constant index is a register already. */
static bool find_row(const FshCompiler *compiler, const FshSite *site, FshRegister *row)
{
    const FshExpr *index = site->access->index;
    if (site->buffer->memory != FSH_LOCAL || site->width != 1 ||
        (index && index->kind != FSH_EXPR_CONSTANT))
        return false;
    int64_t at = index ? index->value.integer : 0;
    if (at < 0 || at >= MIN(site->storage_slot->size, INT32_MAX))
        return false;
    *row = (FshRegister){site->storage_slot->rows + at * site->storage_slot->row_bytes,
                         site->buffer->dtype, compiler->code->lane_count > 1, false};
    return true;
}

static void emit_access(FshCompiler *compiler, FshSite *site)
{
    site->value_bytes = fsh_register_bytes(compiler, site->value.dtype, site->value.is_varying);
    FshStorageSlot *root = fsh_find_storage_slot(compiler, site->storage_slot->root);
    root->is_written = root->is_written || site->is_write;
    root->is_read = root->is_read || !site->is_write;
    bool polls = compiler->in_while && !site->is_quiet && site->buffer->memory == FSH_GLOBAL &&
                 site->access->buffer->is_volatile;
    compiler->code->has_waits |= polls && !compiler->code->kernel->waits_only_for_earlier_blocks;
    compiler->code->has_atomics |= polls;
    FshOpcode load = polls ? FSH_DO_POLL : FSH_DO_LOAD;
    if (!site->is_in_place || compiler->checks || compiler->is_observed)
        fsh_emit(compiler,
                 (FshInstruction){.opcode = site->is_write ? FSH_DO_STORE : load, .site = site});
}

FshRegister fsh_emit_load(FshCompiler *compiler, FshSite *site)
{
    site->is_in_place = find_row(compiler, site, &site->value);
    if (!site->is_in_place) {
        bool is_varying =
            site->index.is_varying || site->buffer->memory == FSH_LOCAL || site->width > 1;
        if (is_varying && site->buffer->memory != FSH_LOCAL)
            site->index = fsh_emit_varying(compiler, site->index);
        site->value = fsh_stack_registers(compiler, site->buffer->dtype, is_varying, site->width);
    }
    emit_access(compiler, site);
    return site->value;
}

void fsh_emit_store(FshCompiler *compiler, FshSite *site, FshRegister value)
{
    site->is_write = true;
    /* An observer wants to see the old value, so it gets the store whole. */
    site->is_in_place = !compiler->is_observed && find_row(compiler, site, &site->value);
    if (site->is_in_place) {
        fsh_emit_move(compiler, site->value, value, true);
    } else {
        site->value =
            fsh_emit_varying(compiler, fsh_emit_cast(compiler, value, site->buffer->dtype));
        if (site->buffer->memory != FSH_LOCAL)
            site->index = fsh_emit_varying(compiler, site->index);
    }
    emit_access(compiler, site);
}

/* A slot holds its element's bits, so it can be read as any dtype with slots of that size. */
static FshRegister as(FshRegister value, FshDType dtype)
{
    value.dtype = dtype;
    return value;
}

static FshDType bits_of(FshDType dtype)
{
    return fsh_slot_bytes(dtype) == 8 ? FSH_U64 : FSH_U32;
}

/* An element of a view is some elements of its storage, the first in the low bits. */
static FshRegister compile_load(FshCompiler *compiler, const FshAccess *access)
{
    FshSite *site = fsh_compile_site(compiler, access, 1, false);
    FshRegister parts = fsh_emit_load(compiler, site);
    FshDType bits = bits_of(access->buffer->dtype);
    FshRegister whole = fsh_emit_cast(compiler, as(parts, bits_of(parts.dtype)), bits);
    for (int k = 1; k < site->width; k++) {
        FshRegister part = as(fsh_nth_register(compiler, parts, k), bits_of(parts.dtype));
        whole = fsh_emit_binary(
            compiler, FSH_OP_BIT_OR, whole,
            fsh_emit_binary(
                compiler, FSH_OP_SHIFT_LEFT, fsh_emit_cast(compiler, part, bits),
                fsh_emit_integer(compiler, bits, (int64_t)8 * site->element_bytes * k)));
    }
    return as(whole, access->buffer->dtype);
}

void fsh_compile_store(FshCompiler *compiler, const FshAccess *access, FshRegister value)
{
    FshSite *site = fsh_compile_site(compiler, access, 1, false);
    FshDType dtype = site->buffer->dtype;
    value = fsh_emit_cast(compiler, value, access->buffer->dtype);
    if (site->width > 1) {
        FshRegister whole = as(value, bits_of(value.dtype));
        int bits = 8 * site->element_bytes;
        value = fsh_stack_registers(compiler, FSH_U32, true, site->width);
        for (int k = 0; k < site->width; k++) {
            FshRegister part =
                fsh_emit_binary(compiler, FSH_OP_SHIFT_RIGHT, whole,
                                fsh_emit_integer(compiler, whole.dtype, (int64_t)bits * k));
            part =
                fsh_emit_binary(compiler, FSH_OP_BIT_AND, part,
                                fsh_emit_integer(compiler, whole.dtype, (INT64_C(1) << bits) - 1));
            fsh_emit_move(compiler, fsh_nth_register(compiler, value, k), part, false);
        }
    }
    fsh_emit_store(compiler, site, as(value, dtype));
}

static FshRegister compile_variable(FshCompiler *compiler, const FshVariable *variable)
{
    const FshBinding *binding = g_hash_table_lookup(compiler->bindings, variable);
    if (binding)
        return binding->value;
    if (variable->is_argument)
        return fsh_emit_constant(compiler,
                                 fsh_value_cast(variable->argument_value, variable->dtype));
    g_assert(compiler->in_coordinates);
    compiler->lacks_variable = true;
    return fsh_emit_integer(compiler, variable->dtype, 0);
}

/* Only the lanes where `condition` is `wanted` perform the operand's loads. */
static FshRegister compile_lazily(FshCompiler *compiler, const FshExpr *operand,
                                  FshRegister condition, bool wanted)
{
    if (operand->is_stable)
        return fsh_compile_expr(compiler, operand);
    FshBranch branch = fsh_begin_branch(compiler, condition, wanted);
    compiler->lazy_depth++;
    FshRegister value = fsh_compile_expr(compiler, operand);
    compiler->lazy_depth--;
    fsh_end_branch(compiler, branch);
    return value;
}

static FshRegister compile_operation(FshCompiler *compiler, const FshExpr *expr)
{
    FshOperator op = expr->op;
    FshRegister operands[3] = {fsh_compile_expr(compiler, expr->operands[0])};
    if (op == FSH_OP_SET || op == FSH_OP_CAST)
        return operands[0];
    bool is_lazy = op == FSH_OP_WHERE || op == FSH_OP_AND || op == FSH_OP_OR;
    for (int i = 1; i < fsh_operator_info(op)->arity; i++)
        operands[i] = is_lazy ? compile_lazily(compiler, expr->operands[i], operands[0],
                                               i == 1 && op != FSH_OP_OR)
                              : fsh_compile_expr(compiler, expr->operands[i]);
    return fsh_emit_operator(compiler, op, operands);
}

static FshRegister compile_afresh(FshCompiler *compiler, const FshExpr *expr)
{
    switch (expr->kind) {
    case FSH_EXPR_CONSTANT:
        return fsh_emit_constant(compiler, fsh_value_cast(expr->value, expr->dtype));
    case FSH_EXPR_VARIABLE:
        return compile_variable(compiler, expr->variable);
    case FSH_EXPR_HARDWARE_INDEX:
        return compiler->code->hardware[expr->hardware];
    case FSH_EXPR_HARDWARE_SIZE:
        return fsh_emit_integer(compiler, expr->dtype,
                                compiler->code->kernel->dims[expr->hardware]);
    case FSH_EXPR_LOAD:
        return compile_load(compiler, &expr->access);
    case FSH_EXPR_OPERATION:
        break;
    }
    return compile_operation(compiler, expr);
}

FshRegister fsh_compile_expr(FshCompiler *compiler, const FshExpr *expr)
{
    const FshRegister *known = g_hash_table_lookup(compiler->computed, expr);
    if (known)
        return *known;
    FshRegister value = fsh_emit_cast(compiler, compile_afresh(compiler, expr), expr->dtype);
    bool is_costly = expr->kind == FSH_EXPR_OPERATION || expr->kind == FSH_EXPR_LOAD;
    if (is_costly && (compiler->lazy_depth == 0 || compiler->in_coordinates))
        g_hash_table_insert(compiler->computed, (void *)expr,
                            fsh_arena_copy(compiler->arena, &value, sizeof value));
    return value;
}
