#include "steps/step.h"

static FshTextList copy_names(FshArena *arena, FshTextList names)
{
    return FSH_COLLECT(FshTextList, arena, name, names, fsh_arena_strdup(arena, name));
}

FshStep *fsh_step_copy(FshArena *arena, const FshStep *step)
{
    FshStep *copy = fsh_arena_copy(arena, step, sizeof *step);
    copy->tensor = step->tensor ? fsh_arena_strdup(arena, step->tensor) : NULL;
    copy->numbers = FSH_COPY_LIST(arena, step->numbers);
    copy->names = copy_names(arena, step->names);
    copy->results = copy_names(arena, step->results);
    return copy;
}

FshStep fsh_merge_step(FshArena *arena, const char *tensor, int outer, int inner)
{
    FshStep step = {FSH_STEP_MERGE, .tensor = tensor};
    FSH_PUSH(arena, step.numbers, outer);
    if (inner != outer + 1)
        FSH_PUSH(arena, step.numbers, inner);
    return step;
}
