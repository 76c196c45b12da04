#include "lower/explain.h"

#include "lower/plan.h"

static void add_steps(FshArena *arena, FshTransformList *transforms, const FshTraversal *traversal,
                      bool is_from_loops)
{
    for (int i = 0; i < traversal->steps.count; i++) {
        int at = is_from_loops ? traversal->steps.count - 1 - i : i;
        FSH_PUSH(arena, *transforms, (FshTransform *)traversal->steps.items[at]->transform);
    }
}

FshTransformList fsh_index_transforms(FshArena *arena, const FshProgram *program,
                                      const FshStmt *stmt, const FshAccess *access)
{
    FshTransformList transforms = {0};
    const FshTensor *tensor = fsh_buffer_tensor(program, access->buffer);
    if (!fsh_task_of(program, stmt) || !tensor)
        return transforms;
    const FshTensorPlan *worker = fsh_task_of(program, stmt)->plan;
    add_steps(arena, &transforms, &worker->traversal, true);
    FshTransformList to_root =
        fsh_transforms_between(arena, worker->tensor->root, worker->tensor->logical);
    for (int i = to_root.count - 1; i >= 0 && tensor != worker->tensor; i--)
        FSH_PUSH(arena, transforms, to_root.items[i]);

    if (fsh_buffer_layout(program, access->buffer)) {
        FSH_EACH (step, fsh_buffer_layout(program, access->buffer)->route.steps)
            FSH_PUSH(arena, transforms, (FshTransform *)step.transform);
        return transforms;
    }
    const FshRead *read =
        FSH_FIND(each, worker->reads, each->producer && each->producer->tensor == tensor);
    if (read)
        add_steps(arena, &transforms, &read->producer->traversal, false);
    return transforms;
}
