/* Compiles a kernel's statements to register code. */
#include "kernel/effects.h"
#include "sim/compile_expr.h"
#include "sim/emit.h"

enum { FRAGMENT_A = 8, FRAGMENT_B = 4, FRAGMENT_C = 4 };

static void compile_block(FshCompiler *compiler, FshBlock block, const FshPoint *caller);

static void mark(FshCompiler *compiler, const FshStmt *stmt, const FshPoint *caller, bool is_after)
{
    FshPoint *point = FSH_NEW(compiler->arena, FshPoint);
    *point = (FshPoint){stmt,
                        caller,
                        caller ? caller->depth + 1 : 0,
                        compiler->scope,
                        is_after,
                        fsh_stmt_tensor(compiler->program, stmt)};
    compiler->point = point;
    g_hash_table_remove_all(compiler->computed);
    if (compiler->is_observed && stmt->kind != FSH_STMT_DECLARE)
        fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_MARK});
}

static void bind(FshCompiler *compiler, const FshVariable *variable, FshRegister value)
{
    fsh_push_binding(compiler, (FshBinding){.variable = variable, .value = value});
}

/* A register for `variable` that starts as `expr`. The temporaries on the way are given back. */
static FshRegister initialise(FshCompiler *compiler, const FshVariable *variable,
                              const FshExpr *expr)
{
    int64_t top = compiler->stack_top;
    FshRegister storage_slot = fsh_stack_registers(compiler, variable->dtype, true, 1);
    FshRegister value = fsh_emit_cast(compiler, fsh_compile_expr(compiler, expr), variable->dtype);
    g_hash_table_remove_all(compiler->computed);
    if (value.is_invariant && !variable->is_mutable) {
        compiler->stack_top = top;
        return value;
    }
    storage_slot.is_varying = storage_slot.is_varying && (value.is_varying || variable->is_mutable);
    fsh_emit_move(compiler, storage_slot, value, false);
    compiler->stack_top = storage_slot.offset +
                          fsh_register_bytes(compiler, storage_slot.dtype, storage_slot.is_varying);
    return storage_slot;
}

/* A value that decides where the code goes. */
static FshRegister compile_decision(FshCompiler *compiler, const FshExpr *expr)
{
    FshRegister value = fsh_compile_expr(compiler, expr);
    if (compiler->checks && compiler->code->kernel->computes_on_unset && !expr->is_stable)
        fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_DEMAND});
    return value;
}

static bool meets_by_count(FshBlock block)
{
    return FSH_ANY(stmt, block,
                   stmt->meets_by_count || meets_by_count(stmt->otherwise) ||
                       meets_by_count(stmt->function ? stmt->function->body : stmt->body));
}

/* Its temporaries and masks lie above all that the code has so far. Returns its end. */
static int compile_strand(FshCompiler *compiler, FshBlock arm, const FshPoint *caller,
                          int64_t flags)
{
    FshCode *code = compiler->code;
    compiler->stack_top = code->stack_bytes;
    compiler->mask_depth = ++code->mask_depth;
    compiler->flags = flags;
    compile_block(compiler, arm, caller);
    return fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_JOIN});
}

static void compile_fork(FshCompiler *compiler, const FshStmt *stmt, FshRegister condition)
{
    FshCode *code = compiler->code;
    const FshPoint *caller = compiler->point->caller;
    FshInstruction fork = {.opcode = FSH_DO_FORK,
                           .a = condition.offset,
                           .out = fsh_stack_registers(compiler, FSH_BOOL, true, 1).offset,
                           .b = fsh_stack_registers(compiler, FSH_BOOL, true, 1).offset};
    int start = fsh_emit(compiler, fork);
    const FshCompiler outer = *compiler;
    int64_t most_bytes = code->stack_bytes;
    int most_masks = code->mask_depth;
    code->stack_bytes = compiler->stack_top;
    code->mask_depth = compiler->mask_depth;
    code->fork_count++;

    int ends[2] = {compile_strand(compiler, stmt->body, caller, fork.out)};
    int second_mask = code->mask_depth + 1;
    fsh_aim_here(compiler, start);
    ends[1] = compile_strand(compiler, stmt->otherwise, caller, fork.b);
    code->body.items[start].c = second_mask;
    for (int arm = 0; arm < 2; arm++) {
        fsh_aim_here(compiler, ends[arm]);
        code->body.items[ends[arm]].a = outer.mask_depth;
        code->body.items[ends[arm]].c = second_mask;
    }
    code->stack_bytes = MAX(code->stack_bytes, most_bytes);
    code->mask_depth = MAX(code->mask_depth, most_masks);
    compiler->mask_depth = outer.mask_depth;
    compiler->flags = outer.flags;
}

static void compile_if(FshCompiler *compiler, const FshStmt *stmt)
{
    const FshPoint *caller = compiler->point->caller;
    FshRegister condition =
        fsh_emit_cast(compiler, compile_decision(compiler, stmt->value), FSH_BOOL);
    if (condition.is_varying && meets_by_count(stmt->otherwise) && meets_by_count(stmt->body)) {
        compile_fork(compiler, stmt, condition);
        return;
    }
    FshBranch branch = fsh_begin_branch(compiler, condition, true);
    compile_block(compiler, stmt->body, caller);
    if (stmt->otherwise.count > 0) {
        fsh_switch_branch(compiler, &branch);
        compile_block(compiler, stmt->otherwise, caller);
    }
    fsh_end_branch(compiler, branch);
}

static bool is_loop(const FshStmt *stmt)
{
    return stmt->kind == FSH_STMT_FOR || stmt->kind == FSH_STMT_WHILE;
}

/* Whether a lane can skip the rest of `block`: by a return, or else by a break if those count. */
static bool may_leave(FshBlock block, bool counts_breaks)
{
    return FSH_ANY(stmt, block,
                   stmt->kind == FSH_STMT_RETURN ||
                       (stmt->kind == FSH_STMT_BREAK && counts_breaks) ||
                       may_leave(stmt->body, counts_breaks && !is_loop(stmt)) ||
                       may_leave(stmt->otherwise, counts_breaks));
}

/* Returns the exit to put back at the end of `body`. */
static FshExit *open_exit(FshCompiler *compiler, FshExit *exit, FshBlock body)
{
    exit->outer = compiler->exit;
    if (may_leave(body, true)) {
        exit->stays = fsh_stack_registers(compiler, FSH_BOOL, true, 1);
        fsh_emit_move(compiler, exit->stays, fsh_emit_integer(compiler, FSH_BOOL, true), false);
        compiler->exit = exit;
    }
    return exit->outer;
}

static void compile_exit(FshCompiler *compiler, const FshStmt *stmt)
{
    for (const FshExit *exit = compiler->exit;; exit = exit->outer) {
        fsh_emit_move(compiler, exit->stays, fsh_emit_integer(compiler, FSH_BOOL, false), true);
        if (stmt->value && !exit->is_loop)
            fsh_emit_move(compiler, exit->result, fsh_compile_expr(compiler, stmt->value), true);
        if (stmt->kind == FSH_STMT_BREAK || !exit->is_loop)
            return;
    }
}

/* Returns the jump out of the loop. */
static int leave_unless(FshCompiler *compiler, FshBranch branch, FshRegister goes_on)
{
    if (branch.is_varying)
        goes_on = fsh_emit_varying(compiler, goes_on);
    return fsh_emit(compiler, (FshInstruction){.opcode = branch.is_varying ? FSH_DO_KEEP_IF
                                                                           : FSH_DO_JUMP_UNLESS,
                                               .a = goes_on.offset});
}

static void compile_while(FshCompiler *compiler, const FshStmt *stmt)
{
    const FshPoint *caller = compiler->point->caller;
    FshExit exit = {.is_loop = true};
    FshExit *outer = open_exit(compiler, &exit, stmt->body);
    FshRegister all = fsh_emit_varying(compiler, fsh_emit_integer(compiler, FSH_BOOL, true));
    FshBranch branch = fsh_begin_branch(compiler, all, true);
    int top = compiler->code->body.count;
    compiler->in_while = true;
    int leave = leave_unless(compiler, branch, compile_decision(compiler, stmt->value));
    compiler->in_while = false;
    compile_block(compiler, stmt->body, caller);
    int broke = compiler->exit == &exit ? leave_unless(compiler, branch, exit.stays) : leave;
    mark(compiler, stmt, caller, false);
    fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_JUMP, .target = top});
    fsh_aim_here(compiler, leave);
    fsh_aim_here(compiler, broke);
    fsh_end_branch(compiler, branch);
    compiler->exit = outer;
}

static FshRegister compile_step(FshCompiler *compiler, const FshStmt *stmt)
{
    FshDType dtype = stmt->variable->dtype;
    return stmt->step ? fsh_emit_cast(compiler, fsh_compile_expr(compiler, stmt->step), dtype)
                      : fsh_emit_integer(compiler, dtype, 1);
}

/* Lanes leave the loop one by one, or its bound changes as it runs. */
static void repeat_in_general(FshCompiler *compiler, const FshStmt *stmt, FshRegister index,
                              FshBranch branch, int top)
{
    fsh_emit_move(compiler, index,
                  fsh_emit_binary(compiler, FSH_OP_ADD, index, compile_step(compiler, stmt)), true);
    g_hash_table_remove_all(compiler->computed);
    FshRegister goes_on =
        fsh_emit_binary(compiler, FSH_OP_LT, index, compile_decision(compiler, stmt->value));
    int leave = leave_unless(compiler, branch, goes_on);
    fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_JUMP, .target = top});
    fsh_aim_here(compiler, leave);
}

static void compile_for(FshCompiler *compiler, const FshStmt *stmt)
{
    const FshPoint *caller = compiler->point->caller;
    const FshBinding *outer = compiler->scope;
    FshDType dtype = stmt->variable->dtype;
    FshRegister start = stmt->start ? compile_decision(compiler, stmt->start)
                                    : fsh_emit_integer(compiler, dtype, 0);
    FshRegister step = compile_step(compiler, stmt);
    FshRegister bound = fsh_emit_cast(compiler, compile_decision(compiler, stmt->value), dtype);
    bool index_varies = start.is_varying || step.is_varying || stmt->variable->is_mutable;
    FshRegister index = fsh_stack_registers(compiler, dtype, index_varies, 1);
    fsh_emit_move(compiler, index, start, false);
    bind(compiler, stmt->variable, index);

    FshExit exit = {.is_loop = true};
    FshExit *outer_exit = open_exit(compiler, &exit, stmt->body);
    bool has_exit = compiler->exit == &exit;
    FshRegister enters = fsh_emit_binary(compiler, FSH_OP_LT, index, bound);
    FshBranch branch =
        fsh_begin_branch(compiler, has_exit ? fsh_emit_varying(compiler, enters) : enters, true);
    int top = compiler->code->body.count;
    compile_block(compiler, stmt->body, caller);
    int broke = has_exit ? leave_unless(compiler, branch, exit.stays) : branch.jump;

    mark(compiler, stmt, caller, false);
    if (!branch.is_varying && stmt->value->is_stable && (!stmt->step || stmt->step->is_stable))
        fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_NEXT,
                                            .target = top,
                                            .out = index.offset,
                                            .a = bound.offset,
                                            .b = step.offset,
                                            .is_wide = dtype == FSH_I64});
    else
        repeat_in_general(compiler, stmt, index, branch, top);
    fsh_aim_here(compiler, broke);
    fsh_end_branch(compiler, branch);
    compiler->exit = outer_exit;
    fsh_leave_scope(compiler, outer);
}

static FshRegister compile_call(FshCompiler *compiler, const FshStmt *stmt)
{
    const FshFunction *function = stmt->function;
    FshExit exit = {
        .result = fsh_stack_registers(compiler, function->result, true, function->has_result)};
    int64_t top = compiler->stack_top;
    const FshBinding *outer = compiler->scope;
    for (int i = 0; i < function->parameters.count; i++) {
        const FshVariable *parameter = function->parameters.items[i];
        const FshExpr *argument = stmt->arguments.items[i];
        bind(compiler, parameter,
             parameter->is_mutable ? fsh_compile_expr(compiler, argument)
                                   : initialise(compiler, parameter, argument));
    }
    for (int i = 0; i < function->buffers.count; i++) {
        FshBinding binding = {.buffer = function->buffers.items[i],
                              .actual = fsh_actual_buffer(compiler, stmt->buffers.items[i])};
        g_assert(binding.buffer->dtype == binding.actual->dtype);
        fsh_push_binding(compiler, binding);
    }
    FshExit *outer_exit = open_exit(compiler, &exit, function->body);
    compile_block(compiler, function->body, compiler->point);
    compiler->exit = outer_exit;
    compiler->stack_top = top;
    fsh_leave_scope(compiler, outer);
    return exit.result;
}

static FshRegister load(FshCompiler *compiler, const FshAccess *access, int width, bool is_vector)
{
    return fsh_emit_load(compiler, fsh_compile_site(compiler, access, width, is_vector));
}

static FshRegister load_or_zeros(FshCompiler *compiler, const FshStmt *stmt)
{
    FshDType dtype = stmt->source.buffer->dtype;
    FshRegister values = fsh_stack_registers(compiler, dtype, true, stmt->count);
    for (int k = 0; k < stmt->count; k++)
        fsh_emit_move(compiler, fsh_nth_register(compiler, values, k),
                      fsh_emit_integer(compiler, dtype, 0), false);
    FshBranch branch = fsh_begin_branch(compiler, compile_decision(compiler, stmt->value), true);
    FshRegister loaded = load(compiler, &stmt->source, stmt->count, true);
    for (int k = 0; k < stmt->count; k++)
        fsh_emit_move(compiler, fsh_nth_register(compiler, values, k),
                      fsh_nth_register(compiler, loaded, k), true);
    fsh_end_branch(compiler, branch);
    g_hash_table_remove_all(compiler->computed);
    return values;
}

static void compile_copy(FshCompiler *compiler, const FshStmt *stmt)
{
    FshRegister values = stmt->value ? load_or_zeros(compiler, stmt)
                                     : load(compiler, &stmt->source, stmt->count, true);
    FshSite *site = fsh_compile_site(compiler, &stmt->target, stmt->count, true);
    g_assert(site->element_bytes == fsh_dtype_bytes(values.dtype));
    values.dtype = site->buffer->dtype;
    site->is_async = stmt->is_async;
    fsh_emit_store(compiler, site, values);
}

static FshRegister compile_lane_in_warp(FshCompiler *compiler)
{
    const FshCode *code = compiler->code;
    FshRegister thread = code->hardware[FSH_TIDZ];
    for (int type = FSH_TIDY; type >= FSH_TIDX; type--) {
        FshRegister size = fsh_emit_integer(compiler, FSH_I32, code->kernel->dims[type]);
        thread = fsh_emit_binary(compiler, FSH_OP_MUL, thread, size);
        thread = fsh_emit_binary(compiler, FSH_OP_ADD, thread, code->hardware[type]);
    }
    return fsh_emit_binary(compiler, FSH_OP_FMOD, thread,
                           fsh_emit_integer(compiler, FSH_I32, FSH_WARP_SIZE));
}

static void compile_load_matrix(FshCompiler *compiler, const FshStmt *stmt)
{
    FshRegister gives_row =
        fsh_emit_binary(compiler, FSH_OP_LT, compile_lane_in_warp(compiler),
                        fsh_emit_integer(compiler, FSH_I32, FSH_MATRIX_SIDE * stmt->count));
    FshBranch branch = fsh_begin_branch(compiler, gives_row, true);
    FshRegister rows = load(compiler, &stmt->source, FSH_MATRIX_SIDE, true);
    fsh_end_branch(compiler, branch);
    g_hash_table_remove_all(compiler->computed);

    FshRegister fragment = fsh_stack_registers(compiler, rows.dtype, true, 2 * stmt->count);
    fsh_emit(compiler, (FshInstruction){
                           .opcode = FSH_DO_DEAL_MATRIX, .out = fragment.offset, .a = rows.offset});
    fsh_emit_store(compiler, fsh_compile_site(compiler, &stmt->target, 2 * stmt->count, false),
                   fragment);
}

static FshRegister load_as_floats(FshCompiler *compiler, const FshAccess *access, int width)
{
    FshRegister halves = load(compiler, access, width, false);
    FshRegister floats = fsh_stack_registers(compiler, FSH_F32, true, width);
    for (int k = 0; k < width; k++)
        fsh_emit_move(compiler, fsh_nth_register(compiler, floats, k),
                      fsh_nth_register(compiler, halves, k), false);
    return floats;
}

static void compile_mma(FshCompiler *compiler, const FshStmt *stmt)
{
    FshRegister sums = load(compiler, &stmt->target, FRAGMENT_C, false);
    FshRegister a = load_as_floats(compiler, &stmt->source, FRAGMENT_A);
    FshRegister b = load_as_floats(compiler, &stmt->second_source, FRAGMENT_B);
    fsh_emit(compiler, (FshInstruction){
                           .opcode = FSH_DO_MMA, .out = sums.offset, .a = a.offset, .b = b.offset});
    fsh_emit_store(compiler, fsh_compile_site(compiler, &stmt->target, FRAGMENT_C, false), sums);
}

/* An atomic addition or a shuffle. */
static FshRegister compile_exchange(FshCompiler *compiler, const FshStmt *stmt)
{
    FshDType dtype = stmt->variable->dtype;
    FshRegister result = fsh_stack_registers(compiler, dtype, true, 1);
    FshRegister value = fsh_emit_varying(
        compiler, fsh_emit_cast(compiler, fsh_compile_expr(compiler, stmt->value), dtype));
    FshInstruction instruction = {.opcode = FSH_DO_SHUFFLE,
                                  .out = result.offset,
                                  .a = value.offset,
                                  .is_wide = fsh_slot_bytes(dtype) == 8};
    if (stmt->kind == FSH_STMT_ATOMIC_ADD) {
        FshSite *site = fsh_compile_site(compiler, &stmt->target, 1, false);
        g_assert(!fsh_dtype_is_real(dtype) && site->width == 1 && site->element_bytes >= 4);
        site->is_write = true;
        site->value = value;
        instruction.opcode = FSH_DO_ATOMIC_ADD;
        instruction.site = site;
        compiler->code->has_atomics = true;
    }
    fsh_emit(compiler, instruction);
    return result;
}

static void compile_declare(FshCompiler *compiler, const FshStmt *stmt)
{
    const FshBuffer *buffer = stmt->target.buffer;
    if (buffer->role == FSH_BUFFER_VIEW)
        return;
    const FshStorageSlot *storage_slot = fsh_find_storage_slot(compiler, buffer);
    fsh_push_binding(compiler, (FshBinding){.buffer = buffer, .actual = buffer});
    if (compiler->checks && buffer->memory == FSH_LOCAL)
        fsh_emit(compiler, (FshInstruction){.opcode = FSH_DO_DECLARE, .out = storage_slot->birth});
}

static void compile_assign(FshCompiler *compiler, const FshStmt *stmt)
{
    const FshBinding *binding = g_hash_table_lookup(compiler->bindings, stmt->variable);
    g_assert(binding && stmt->variable->is_mutable);
    fsh_emit_move(compiler, binding->value, fsh_compile_expr(compiler, stmt->value), true);
}

static void compile_store(FshCompiler *compiler, const FshStmt *stmt)
{
    fsh_compile_store(compiler, &stmt->target, fsh_compile_expr(compiler, stmt->value));
}

static void compile_ordering(FshCompiler *compiler, const FshStmt *stmt)
{
    static const FshOpcode opcodes[] = {
        [FSH_STMT_BARRIER] = FSH_DO_BARRIER,
        [FSH_STMT_FENCE] = FSH_DO_FENCE,
        [FSH_STMT_ASYNC_COMMIT] = FSH_DO_ASYNC_COMMIT,
        [FSH_STMT_ASYNC_WAIT] = FSH_DO_ASYNC_WAIT,
    };
    fsh_emit(compiler, (FshInstruction){.opcode = opcodes[stmt->kind]});
}

static FshRegister compile_let(FshCompiler *compiler, const FshStmt *stmt)
{
    return initialise(compiler, stmt->variable, stmt->value);
}

/* One of the two. A task has neither: it never reaches the simulator. */
static const struct {
    void (*act)(FshCompiler *compiler, const FshStmt *stmt);
    FshRegister (*yield)(FshCompiler *compiler, const FshStmt *stmt);
} actions[] = {
    [FSH_STMT_LET] = {.yield = compile_let},
    [FSH_STMT_ASSIGN] = {.act = compile_assign},
    [FSH_STMT_DECLARE] = {.act = compile_declare},
    [FSH_STMT_STORE] = {.act = compile_store},
    [FSH_STMT_COPY] = {.act = compile_copy},
    [FSH_STMT_FOR] = {.act = compile_for},
    [FSH_STMT_WHILE] = {.act = compile_while},
    [FSH_STMT_IF] = {.act = compile_if},
    [FSH_STMT_BREAK] = {.act = compile_exit},
    [FSH_STMT_RETURN] = {.act = compile_exit},
    [FSH_STMT_CALL] = {.yield = compile_call},
    [FSH_STMT_BARRIER] = {.act = compile_ordering},
    [FSH_STMT_FENCE] = {.act = compile_ordering},
    [FSH_STMT_ATOMIC_ADD] = {.yield = compile_exchange},
    [FSH_STMT_SHUFFLE] = {.yield = compile_exchange},
    [FSH_STMT_ASYNC_COMMIT] = {.act = compile_ordering},
    [FSH_STMT_ASYNC_WAIT] = {.act = compile_ordering},
    [FSH_STMT_LOAD_MATRIX] = {.act = compile_load_matrix},
    [FSH_STMT_MMA] = {.act = compile_mma},
    [FSH_STMT_TASK] = {0},
};
G_STATIC_ASSERT(G_N_ELEMENTS(actions) == FSH_STMT_KIND_COUNT);

static void compile_statement(FshCompiler *compiler, const FshStmt *stmt, const FshPoint *caller)
{
    mark(compiler, stmt, caller, false);
    FshEffects effects = fsh_effects(stmt);
    if (actions[stmt->kind].yield) {
        FshRegister value = actions[stmt->kind].yield(compiler, stmt);
        if (effects.declares)
            bind(compiler, stmt->variable, value);
        return;
    }
    int64_t top = compiler->stack_top;
    actions[stmt->kind].act(compiler, stmt);
    compiler->stack_top = top;
    if (effects.writes_target)
        mark(compiler, stmt, caller, true);
}

static void compile_block(FshCompiler *compiler, FshBlock block, const FshPoint *caller)
{
    const FshBinding *outer = compiler->scope;
    int64_t top = compiler->stack_top;
    FSH_LIST(FshBranch) remainders = {0};
    for (int i = 0; i < block.count; i++) {
        compile_statement(compiler, block.items[i], caller);
        /* The rest of the block is for the lanes that stay. */
        if (compiler->exit && i + 1 < block.count &&
            may_leave((FshBlock){&block.items[i], 1, 1}, true))
            FSH_PUSH(compiler->arena, remainders,
                     fsh_begin_branch(compiler, compiler->exit->stays, true));
    }
    for (int i = remainders.count - 1; i >= 0; i--)
        fsh_end_branch(compiler, remainders.items[i]);
    compiler->stack_top = top;
    fsh_leave_scope(compiler, outer);
}

static void lay_out_launch(FshCompiler *compiler)
{
    FshCode *code = compiler->code;
    const int64_t *dims = code->kernel->dims;
    code->block_count = dims[FSH_BIDX] * dims[FSH_BIDY] * dims[FSH_BIDZ];
    code->thread_count = (int)(dims[FSH_TIDX] * dims[FSH_TIDY] * dims[FSH_TIDZ]);
    code->lane_count =
        code->thread_count == 1 ? 1 : (code->thread_count + FSH_CHUNK - 1) / FSH_CHUNK * FSH_CHUNK;
    code->shared_granule = FSH_WIDEST_GRANULE;
    code->all_lanes = compiler->flags = fsh_lasting_registers(compiler, FSH_BOOL, true, 1).offset;
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        bool is_thread = fsh_is_thread_type(type);
        code->hardware[type] =
            fsh_lasting_registers(compiler, FSH_I32, is_thread && dims[type] > 1, 1);
        code->hardware[type].is_invariant = is_thread;
    }
}

const FshCode *fsh_compile_kernel(FshArena *arena, const FshProgram *program,
                                  const FshKernel *kernel, bool checks, bool is_observed)
{
    g_autoptr(GHashTable) bindings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) computed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) invariants =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    FshCode *code = FSH_NEW(arena, FshCode);
    code->kernel = kernel;
    code->storage_slots = fsh_arena_table(arena, NULL, NULL);
    FshCompiler compiler = {.arena = arena,
                            .program = program,
                            .code = code,
                            .checks = checks,
                            .is_observed = is_observed,
                            .bindings = bindings,
                            .computed = computed,
                            .invariants = invariants};
    lay_out_launch(&compiler);
    FshExit exit = {0};
    open_exit(&compiler, &exit, kernel->body);
    compile_block(&compiler, kernel->body, NULL);
    fsh_emit(&compiler, (FshInstruction){.opcode = FSH_DO_END});
    return code;
}
