#include "nvfuser/log/passing.h"

FshPassingList fsh_passed_tensors(FshArena *arena, const FshLogSegment *segment, bool are_outputs)
{
    FshPassingList passed = {0};
    if (!fsh_has_all_arguments(segment->launch))
        return passed;
    FshPrintedArgumentList arguments =
        are_outputs ? segment->launch->outputs : segment->launch->inputs;
    FshDumpTensorList tensors = are_outputs ? segment->written : segment->read;
    if (FSH_SUM(int, argument, arguments, argument.shape != NULL) != tensors.count)
        return passed;
    for (int i = 0; i < arguments.count; i++)
        if (arguments.items[i].shape)
            FSH_PUSH(arena, passed, (FshPassing){tensors.items[passed.count], &arguments.items[i]});
    return passed;
}

FshTextList fsh_passed_scalars(FshArena *arena, const FshLogSegment *segment)
{
    FshTextList names = fsh_segment_scalars(arena, segment);
    return fsh_has_all_arguments(segment->launch) &&
                   FSH_SUM(int, argument, segment->launch->inputs, !argument.shape) == names.count
               ? names
               : (FshTextList){0};
}
