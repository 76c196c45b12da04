#include "lower/guards.h"

#include "kernel/runtime.h"
#include "lower/body.h"
#include "lower/values.h"

static void remember_test(FshLowering *lowering, FshTensorPlan *plan, FshTest test)
{
    FSH_EACH (known, plan->tests)
        if (known.kind == test.kind && known.index == test.index && known.bound == test.bound)
            return;
    test.expr = fsh_test_expr(lowering, test);
    FSH_PUSH(lowering->arena, plan->tests, test);
}

void fsh_record_tests(FshLowering *lowering, FshTensorPlan *plan, FshTestList tests)
{
    FSH_EACH (test, tests)
        remember_test(lowering, plan, test);
}

void fsh_guard(FshLowering *lowering, FshTensorPlan *plan, FshTestList tests)
{
    const FshTask *present = lowering->builder->provenance.task;
    FshTask *task = fsh_task_new(lowering, present->kind, plan);
    task->tests = tests;
    fsh_record_tests(lowering, plan, tests);
    fsh_work_on(lowering, task);
}

static FshTestList gather_tests(FshLowering *lowering, const FshTensorPlan *plan,
                                const FshStorage *storage, bool is_working)
{
    FshTestList tests = {0};
    /* Every block takes part in the reduction itself. */
    const FshReduction *last_block_of = plan->last_block_of;
    if (last_block_of && last_block_of != plan->reduction)
        FSH_PUSH(lowering->arena, tests,
                 (FshTest){.kind = FSH_TEST_LAST_BLOCK, .index = last_block_of->is_last});
    FSH_EACH (loop, plan->last_trip_loops)
        FSH_PUSH(lowering->arena, tests,
                 (FshTest){.kind = FSH_TEST_LAST_TRIP,
                           .index = loop->index,
                           .bound = loop->extent,
                           .axis = loop->promoted});
    FSH_EACH (test, plan->frame.bounds)
        if (is_working || !test.is_on_reduction)
            FSH_PUSH(lowering->arena, tests, test);
    if (storage)
        FSH_EACH (test, storage->writers)
            FSH_PUSH(lowering->arena, tests, test);
    return tests;
}

FshTestList fsh_work_tests(FshLowering *lowering, const FshTensorPlan *plan,
                           const FshStorage *storage)
{
    return gather_tests(lowering, plan, storage, true);
}

void fsh_guard_work(FshLowering *lowering, FshTensorPlan *plan, const FshStorage *storage)
{
    fsh_guard(lowering, plan, fsh_work_tests(lowering, plan, storage));
}

void fsh_guard_store(FshLowering *lowering, const FshStorage *storage)
{
    /* Registers have a place for every trip, and an identity or a total is always there to store.
     */
    bool is_harmless = storage->buffer->memory == FSH_LOCAL;
    fsh_guard(lowering, storage->plan,
              is_harmless ? (FshTestList){0}
                          : gather_tests(lowering, storage->plan, storage, false));
}

FshTestList fsh_one_writer_tests(FshLowering *lowering, FshTypeSet types)
{
    FshTestList tests = {0};
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++)
        if (types & FSH_TYPE_BIT(type))
            FSH_PUSH(lowering->arena, tests,
                     (FshTest){.kind = FSH_TEST_ONE_WRITER,
                               .index = fsh_term_hardware(lowering->kernel->terms, type)});
    return tests;
}

FshStmt *fsh_append_barrier(FshLowering *lowering, FshBlock *block, bool is_grid_wide)
{
    FshBuilder *builder = lowering->builder;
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
    FSH_EACH (inner, stmt->function->body)
        if (inner->kind == FSH_STMT_BARRIER)
            return true;
    return false;
}
