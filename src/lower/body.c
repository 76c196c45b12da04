#include "lower/body.h"

#include "ir/op_text.h"
#include "lower/values.h"

FshBlock *fsh_open_loop(FshLowering *lowering, FshBlock *block, const FshLoop *loop)
{
    if (!loop->variable)
        return block;
    const FshExpr *stop = fsh_loop_iterates(loop) ? fsh_extent_expr(lowering, loop->extent)
                                                  : fsh_index(lowering->builder, 1);
    FshStmt *stmt = fsh_append_for(lowering->builder, block, loop->variable, stop);
    FshStmtProvenance *provenance = fsh_stmt_provenance(lowering->program, stmt);
    provenance->loop = loop;
    provenance->origin = loop->promoted->definition ? loop->promoted->definition->origin : NULL;
    return &stmt->body;
}

FshBlock *fsh_open_loops(FshLowering *lowering, FshBlock *block, FshLoopList loops)
{
    FSH_EACH (loop, loops)
        block = fsh_open_loop(lowering, block, loop);
    return block;
}

FshTask *fsh_task_new(FshLowering *lowering, FshTaskKind kind, FshTensorPlan *plan)
{
    FshTask *task = FSH_NEW(lowering->arena, FshTask);
    task->kind = kind;
    task->plan = plan;
    return task;
}

void fsh_append_task(FshLowering *lowering, FshBlock *block, const char *description)
{
    fsh_append(lowering->builder, block, FSH_STMT_TASK)->comment = description;
}

void fsh_add_task(FshLowering *lowering, FshTensorPlan *plan, FshTaskKind kind, FshBlock *block,
                  FshLoopList loops, const char *verb)
{
    fsh_work_on(lowering, fsh_task_new(lowering, kind, plan));
    fsh_append_task(lowering, fsh_open_loops(lowering, block, loops),
                    fsh_arena_printf(lowering->arena, "%s: %s", plan->tensor->name, verb));
}

static void write_children(FshLowering *lowering, FshBlock *block, const FshLoop *loop)
{
    FSH_EACH (child, loop->children) {
        FSH_PUSH_ALL(lowering->builder->arena, *block, child->before);
        if (child->loop) {
            fsh_work_on(lowering, NULL);
            write_children(lowering, fsh_open_loop(lowering, block, child->loop), child->loop);
        } else {
            FshTensorPlan *plan = child->plan;
            bool reduces = fsh_tensor_has_reduction(plan->tensor) ||
                           plan->tensor->definition->kind == FSH_SCAN;
            fsh_work_on(
                lowering,
                fsh_task_new(lowering, reduces ? FSH_TASK_ACCUMULATE : FSH_TASK_COMPUTE, plan));
            if (!plan->text)
                plan->text = fsh_op_text(lowering->arena, plan->tensor->definition);
            fsh_append_task(lowering, block, plan->text);
        }
        FSH_PUSH_ALL(lowering->builder->arena, *block, child->after);
    }
}

void fsh_write_body(FshLowering *lowering)
{
    FshKernel *kernel = lowering->kernel->kernel;
    kernel->body = (FshBlock){0};
    write_children(lowering, &kernel->body, lowering->kernel->root);
}
