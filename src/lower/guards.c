#include "lower/guards.h"

#include "kernel/runtime.h"
#include "lower/body.h"
#include "lower/values.h"

static void remember_predicate(FshLowering *lowering, FshTensorPlan *plan, FshPredicate predicate)
{
    FSH_EACH (known, plan->predicates)
        if (known.kind == predicate.kind && known.index == predicate.index &&
            known.bound == predicate.bound)
            return;
    predicate.expr = fsh_predicate_expr(lowering, predicate);
    FSH_PUSH(lowering->arena, plan->predicates, predicate);
}

void fsh_record_predicates(FshLowering *lowering, FshTensorPlan *plan, FshPredicateList predicates)
{
    FSH_EACH (predicate, predicates)
        remember_predicate(lowering, plan, predicate);
}

void fsh_guard(FshLowering *lowering, FshTensorPlan *plan, FshPredicateList predicates)
{
    const FshTask *present = lowering->builder->provenance.task;
    FshTask *task = fsh_task_new(lowering, present->kind, plan);
    task->predicates = predicates;
    fsh_record_predicates(lowering, plan, predicates);
    fsh_work_on(lowering, task);
}

static FshPredicateList gather_predicates(FshLowering *lowering, const FshTensorPlan *plan,
                                          const FshStorage *storage, bool is_working)
{
    FshPredicateList predicates = {0};
    /* Every block takes part in the reduction itself. */
    const FshReduction *last_block_of = plan->last_block_of;
    if (last_block_of && last_block_of != plan->reduction)
        FSH_PUSH(lowering->arena, predicates,
                 (FshPredicate){.kind = FSH_PREDICATE_LAST_BLOCK, .index = last_block_of->is_last});
    FSH_EACH (loop, plan->last_trip_loops)
        FSH_PUSH(lowering->arena, predicates,
                 (FshPredicate){.kind = FSH_PREDICATE_LAST_TRIP,
                                .index = loop->index,
                                .bound = loop->extent,
                                .axis = loop->promoted});
    FSH_EACH (predicate, plan->traversal.bounds)
        if (is_working || !predicate.is_on_reduction)
            FSH_PUSH(lowering->arena, predicates, predicate);
    if (storage)
        FSH_PUSH_ALL(lowering->arena, predicates, storage->writers);
    return predicates;
}

FshPredicateList fsh_work_predicates(FshLowering *lowering, const FshTensorPlan *plan,
                                     const FshStorage *storage)
{
    return gather_predicates(lowering, plan, storage, true);
}

void fsh_guard_work(FshLowering *lowering, FshTensorPlan *plan, const FshStorage *storage)
{
    fsh_guard(lowering, plan, fsh_work_predicates(lowering, plan, storage));
}

void fsh_guard_store(FshLowering *lowering, const FshStorage *storage)
{
    /* Registers have a place for every trip, and an identity or a total is always there to store.
     */
    bool is_harmless = storage->buffer->memory == FSH_LOCAL;
    fsh_guard(lowering, storage->plan,
              is_harmless ? (FshPredicateList){0}
                          : gather_predicates(lowering, storage->plan, storage, false));
}

FshPredicateList fsh_one_writer_predicates(FshLowering *lowering, FshTypeSet types)
{
    FshPredicateList predicates = {0};
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++)
        if (types & FSH_TYPE_BIT(type))
            FSH_PUSH(
                lowering->arena, predicates,
                (FshPredicate){.kind = FSH_PREDICATE_ONE_WRITER,
                               .index = fsh_sym_index_hardware(lowering->kernel->sym_pool, type)});
    return predicates;
}

FshStmt *fsh_append_barrier(FshLowering *lowering, FshBlock *block, bool is_grid_wide)
{
    FshKernelBuilder *builder = lowering->builder;
    FshKernelPlan *kernel = lowering->kernel;
    if (!is_grid_wide)
        return fsh_append(builder, block, FSH_STMT_BARRIER);
    if (!kernel->barrier_counter)
        kernel->barrier_counter =
            fsh_buffer_new(builder, "grid_counter", FSH_I32, FSH_GLOBAL, FSH_BUFFER_COUNTER, 1);
    kernel->kernel->is_cooperative = true;
    return fsh_append_grid_barrier(builder, block, kernel->barrier_counter);
}

void fsh_append_barrier_for(FshLowering *lowering, FshBlock *block, FshHazard hazard,
                            const FshRead *read)
{
    fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_COMPUTE, read->producer));
    FshStmt *stmt = fsh_append_barrier(lowering, block, read->crossed & FSH_BLOCK_TYPES);
    FSH_PUSH(lowering->arena, lowering->kernel->barriers,
             (FshBarrier){.stmt = stmt, .hazard = hazard, .read = read});
}

bool fsh_always_synchronises(const FshStmt *stmt)
{
    if (fsh_is_barrier(stmt))
        return true;
    if (stmt->kind != FSH_STMT_CALL)
        return false;
    return FSH_ANY(inner, stmt->function->body, inner->kind == FSH_STMT_BARRIER);
}
