/* The pass that makes `cp_async` copies asynchronous. A thread issues all the copies of the loops
 * that the tensor has to itself, and then waits for them, so the barrier that follows publishes
 * bytes that have arrived. A circular buffer has its waits already. */
#include "lower/copy_kinds.h"

#include "ir/copy_kind.h"
#include "lower/passes.h"

enum { SMALLEST_ASYNC_BYTES = 4 };

static bool check_async_ends(const FshLowering *lowering, const FshOp *op, GError **error)
{
    const FshTensor *source = op->operands.items[0].tensor;
    const FshTensor *copy = op->outputs.items[0];
    if (source->memory != FSH_GLOBAL || copy->memory != FSH_SHARED)
        return fsh_fail(error, FSH_ERROR_LOWERING,
                        "%s is a cp_async, which copies from global to shared memory, but it "
                        "copies from %s to %s; move it with `memory`, or use `copy_kind %s set`",
                        copy->name, fsh_memory_name(source->memory), fsh_memory_name(copy->memory),
                        copy->name);
    return lowering->options.arch->has_async_copy ||
           fsh_fail(error, FSH_ERROR_LOWERING,
                    "%s is a cp_async, which %s lacks; use `set arch sm_80` or a later one, or "
                    "`copy_kind %s set`",
                    copy->name, lowering->options.arch->name, copy->name);
}

bool fsh_check_copy_kind(FshLowering *lowering, const FshOp *op, GError **error)
{
    const char *name = op->outputs.items[0]->name;
    if (op->cache_op != FSH_CACHE_DEFAULT)
        fsh_lowering_note(lowering, "the cache hint %s of %s is for nvFuser; fsh's CUDA omits it",
                          fsh_cache_op_names[op->cache_op], name);
    switch (op->copy_kind) {
    case FSH_COPY_PLAIN:
    case FSH_COPY_SEGMENT_SET:
        return true;
    case FSH_COPY_CP_ASYNC:
        return check_async_ends(lowering, op, error);
    case FSH_COPY_CP_ASYNC_BULK:
    case FSH_COPY_TENSOR_TILE:
    case FSH_COPY_LD_MATRIX:
    case FSH_COPY_ST_MATRIX:
    case FSH_COPY_LD_TMEM:
    case FSH_COPY_ST_TMEM:
        break;
    }
    return fsh_fail(error, FSH_ERROR_LOWERING,
                    "%s is a copy of the kind %s, which fsh cannot lower; `copy_kind %s set` makes "
                    "it a plain one, and `export` keeps it for nvFuser",
                    name, fsh_copy_kind_names[op->copy_kind], name);
}

bool fsh_make_async(const FshProgram *program, FshStmt *stmt)
{
    bool is_scalar_copy = stmt->kind == FSH_STMT_STORE && stmt->value->kind == FSH_EXPR_LOAD;
    if (!is_scalar_copy && stmt->kind != FSH_STMT_COPY)
        return false;
    FshAccess source = is_scalar_copy ? stmt->value->access : stmt->source;
    int count = is_scalar_copy ? 1 : stmt->count;
    if (source.buffer->memory != FSH_GLOBAL || source.buffer->is_volatile ||
        stmt->target.buffer->memory != FSH_SHARED || fsh_task_of(program, stmt)->plan->global ||
        count * fsh_dtype_bytes(source.buffer->dtype) < SMALLEST_ASYNC_BYTES)
        return false;
    stmt->kind = FSH_STMT_COPY;
    stmt->source = source;
    stmt->count = count;
    stmt->value = NULL;
    stmt->is_async = true;
    return true;
}

static bool asks_for_async(const FshTask *task)
{
    return task && task->plan->tensor->definition->copy_kind == FSH_COPY_CP_ASYNC;
}

static bool needs_wait(const FshStmt *stmt, const void *program)
{
    return stmt->is_async && !fsh_task_of(program, stmt)->plan->circular_loop;
}

static bool is_other_work(const FshStmt *stmt, const void *program)
{
    const FshTask *task = fsh_task_of(program, stmt);
    return task && (!asks_for_async(task) || task->plan->circular_loop);
}

typedef struct {
    const FshProgram *program;
    const FshTensor *refused;
} Issuer;

static void issue(FshStmt *stmt, void *data)
{
    Issuer *issuer = data;
    const FshTask *task = fsh_task_of(issuer->program, stmt);
    if (!asks_for_async(task) || !fsh_effects(stmt).writes_target || stmt->is_async)
        return;
    bool is_end_of_row = task->plan->tensor->is_peeled && stmt->kind == FSH_STMT_STORE;
    if (!is_end_of_row && (task->plan->circular_loop || !fsh_make_async(issuer->program, stmt)))
        issuer->refused = task->plan->tensor;
}

static FshBlock with_waits(FshLowering *lowering, FshBlock plain)
{
    FshBlock block = {0};
    FSH_EACH (stmt, plain) {
        FSH_PUSH(lowering->arena, block, stmt);
        if (!fsh_stmt_contains(stmt, needs_wait, lowering->program))
            continue;
        if (fsh_stmt_contains(stmt, is_other_work, lowering->program)) {
            stmt->body = with_waits(lowering, stmt->body);
            stmt->otherwise = with_waits(lowering, stmt->otherwise);
        } else {
            fsh_append(lowering->builder, &block, FSH_STMT_ASYNC_COMMIT);
            fsh_append(lowering->builder, &block, FSH_STMT_ASYNC_WAIT);
        }
    }
    return block;
}

bool fsh_issue_async_copies(FshLowering *lowering, GError **error)
{
    Issuer issuer = {lowering->program, NULL};
    FSH_EACH (plan, lowering->kernels) {
        bool has_async = FSH_ANY(tensor, plan->plans,
                                 tensor->tensor->definition &&
                                     tensor->tensor->definition->copy_kind == FSH_COPY_CP_ASYNC);
        if (!has_async)
            continue;
        fsh_visit_stmts(plan->kernel->body, issue, &issuer);
        plan->kernel->body = with_waits(lowering, plan->kernel->body);
    }
    const FshTensor *refused = issuer.refused;
    return !refused ||
           fsh_fail(error, FSH_ERROR_LOWERING,
                    "%s is a cp_async, which moves 4, 8 or 16 bytes at a time, and only those that "
                    "no other block is writing; vectorize it, or use `copy_kind %s set`",
                    refused->name, refused->name);
}
