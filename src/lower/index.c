/* The pass that replaces each task by statements on buffers. */
#include "lower/compute.h"
#include "lower/passes.h"
#include "lower/reductions.h"
#include "lower/scans.h"
#include "lower/tensor_cores.h"
#include "lower/vectorize.h"

static FshBlock lower_block(FshLowering *lowering, FshBlock tasks)
{
    FshBlock block = {0};
    FSH_EACH (stmt, tasks) {
        if (stmt->kind == FSH_STMT_TASK) {
            const FshTask *task = fsh_task_of(lowering->program, stmt);
            fsh_work_on(lowering, task);
            if (task->kind == FSH_TASK_COMPUTE)
                fsh_lower_compute_task(lowering, &block, task->plan);
            else if (task->plan->scan)
                fsh_lower_scan_task(lowering, &block, task);
            else
                fsh_lower_reduction_task(lowering, &block, task);
        } else if (!fsh_lower_mma(lowering, &block, stmt) &&
                   !fsh_vectorize(lowering, &block, stmt)) {
            stmt->body = lower_block(lowering, stmt->body);
            FSH_PUSH(lowering->arena, block, stmt);
        }
    }
    return block;
}

void fsh_lower_indices(FshLowering *lowering)
{
    FshKernel *kernel = lowering->kernel->kernel;
    kernel->body = lower_block(lowering, kernel->body);
}
