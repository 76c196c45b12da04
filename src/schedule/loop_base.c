/* Starts a tensor's loop domain over. */
#include "schedule/loop_base.h"

#include "ir/notation.h"
#include "schedule/transform.h"

static bool take(FshAxisList *axes, const FshAxis *axis)
{
    int position = fsh_axis_position(*axes, axis);
    if (position >= 0)
        axes->items[position] = axes->items[--axes->count];
    return position >= 0;
}

/* Whether a reshape's own transforms, or none, use up `axes` to make the logical domain. */
static bool covers(FshArena *arena, const FshTensor *tensor, FshAxisList axes)
{
    FshAxisList left = FSH_COPY_LIST(arena, axes);
    FshTransformList transforms = fsh_transforms_between(arena, axes, tensor->logical);
    FSH_EACH (transform, transforms) {
        for (int i = 0; i < transform->input_count; i++)
            if (tensor->definition->kind != FSH_RESHAPE || !take(&left, transform->inputs[i]))
                return false;
        for (int i = 0; i < transform->output_count; i++)
            FSH_PUSH(arena, left, transform->outputs[i]);
    }
    return FSH_ALL(axis, tensor->logical, take(&left, axis)) && left.count == 0;
}

bool fsh_set_loop_base(FshFusion *fusion, FshTensor *tensor, FshAxisList axes, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    if (covers(arena, tensor, axes))
        return fsh_set_loops(fusion, tensor, axes, error);
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "[%s] cannot be the loops of %s; they must be its logical axes [%s] or, for a "
                    "reshape, axes from which just those are made",
                    fsh_axes_text(arena, axes), tensor->name,
                    fsh_axes_text(arena, tensor->logical));
}
