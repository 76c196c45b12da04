/* The pass that puts each statement's predicates around it. Neighbours with the same predicates
 * share one. */
#include "lower/lanes.h"
#include "lower/passes.h"
#include "lower/values.h"

static const FshExpr *condition_of(FshLowering *lowering, const FshStmt *stmt)
{
    if (!fsh_task_of(lowering->program, stmt))
        return NULL;
    FshPredicateList predicates = {0};
    FSH_EACH (predicate, fsh_task_of(lowering->program, stmt)->predicates)
        FSH_PUSH(
            lowering->arena, predicates,
            fsh_predicate_for_whole_vector(
                lowering, predicate, fsh_task_of(lowering->program, stmt)->plan->nest->parent));
    return fsh_predicates_expr(lowering, predicates);
}

/* An mma.sync reads whole tiles, so what lies past the tensor's edge must add nothing. */
static void fill_with_zeros(FshLowering *lowering, FshBlock *block, const FshStmt *store)
{
    FshKernelBuilder *builder = lowering->builder;
    FshAccess target = {store->target.buffer, store->target.index, {0}};
    const FshExpr *zero = fsh_number(builder, 0, target.buffer->dtype);
    if (store->kind != FSH_STMT_COPY) {
        fsh_append_assign(builder, block, fsh_load(builder, target), zero);
        return;
    }
    /* One vector, as the copy is: single elements would conflict in the banks. */
    FshBuffer *zeros = fsh_buffer_new(builder, "zeros", target.buffer->dtype, FSH_LOCAL,
                                      FSH_BUFFER_SCRATCH, store->count);
    zeros->alignment = store->count * fsh_dtype_bytes(zeros->dtype);
    fsh_append_declare(builder, block, zeros);
    FshVariable *lane = fsh_variable_new(builder, "lane", builder->program->index_dtype);
    FshAccess element = {zeros, fsh_read_index(builder, lane, store->count - 1), {0}};
    fsh_append_assign(builder,
                      &fsh_append_for(builder, block, lane, fsh_index(builder, store->count))->body,
                      fsh_load(builder, element), zero);
    FshStmt *copy = fsh_append_copy_of(builder, block, store);
    copy->target = target;
    copy->source = (FshAccess){zeros, fsh_index(builder, 0), {0}};
}

static bool needs_own_guard(const FshTensorPlan *plan)
{
    return plan->circular_loop || plan->feeds_tensor_cores;
}

/* A declaration moves in front of the open guard, since what it declares is used beyond it. */
static FshBlock guard_block(FshLowering *lowering, FshBlock unguarded)
{
    FshBlock block = {0};
    FshStmt *guard = NULL;
    FSH_EACH (stmt, unguarded) {
        const FshExpr *condition = condition_of(lowering, stmt);
        if (guard && stmt->kind == FSH_STMT_DECLARE) {
            FSH_LAST(block) = stmt;
            FSH_PUSH(lowering->arena, block, guard);
        } else if (!condition) {
            stmt->body = guard_block(lowering, stmt->body);
            stmt->otherwise = guard_block(lowering, stmt->otherwise);
            FSH_PUSH(lowering->arena, block, stmt);
            guard = NULL;
        } else {
            /* A barrier or a prefetch may have to come between two statements. */
            const FshTensorPlan *plan = fsh_task_of(lowering->program, stmt)->plan;
            bool stands_alone =
                needs_own_guard(plan) ||
                (guard && needs_own_guard(fsh_task_of(lowering->program, guard)->plan));
            FSH_EACH (read, plan->reads)
                stands_alone |= read->crossed != 0;
            if (!guard || guard->value != condition ||
                (stands_alone &&
                 fsh_task_of(lowering->program, guard) != fsh_task_of(lowering->program, stmt))) {
                fsh_work_on(lowering, fsh_task_of(lowering->program, stmt));
                guard = fsh_append_if(lowering->builder, &block, condition);
            }
            FSH_PUSH(lowering->arena, guard->body, stmt);
            if (plan->feeds_tensor_cores && stmt->target.buffer == plan->working->buffer)
                fill_with_zeros(lowering, &guard->otherwise, stmt);
        }
    }
    return block;
}

void fsh_insert_predicates(FshLowering *lowering)
{
    FshKernel *kernel = lowering->kernel->kernel;
    kernel->body = guard_block(lowering, kernel->body);
}
