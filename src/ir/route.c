#include "ir/route.h"

static int number_of(GHashTable *numbers, const FshAxis *axis)
{
    if (!g_hash_table_contains(numbers, axis))
        g_hash_table_insert(numbers, (void *)axis, GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, axis));
}

FshRoute fsh_route_between(FshArena *arena, FshAxisList from, FshAxisList to)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    FSH_EACH (axis, from)
        number_of(numbers, axis);
    FshRoute route = {0};
    FshTransformList transforms = fsh_transforms_between(arena, from, to);
    FSH_EACH (transform, transforms) {
        FshRouteStep step = {.transform = transform};
        for (int i = 0; i < transform->input_count; i++)
            step.inputs[i] = number_of(numbers, transform->inputs[i]);
        for (int i = 0; i < transform->output_count; i++)
            step.outputs[i] = number_of(numbers, transform->outputs[i]);
        FSH_PUSH(arena, route.steps, step);
    }
    int *ends = FSH_NEW_ARRAY(arena, int, to.count);
    for (int i = 0; i < to.count; i++)
        ends[i] = number_of(numbers, to.items[i]);
    route.ends = ends;
    route.axis_count = (int)g_hash_table_size(numbers);
    return route;
}

bool fsh_route_is_whole(const FshRoute *route, int from_count)
{
    int reached = from_count;
    FSH_EACH (step, route->steps) {
        if (step.transform->kind == FSH_RESIZE)
            return false;
        reached += step.transform->output_count;
    }
    return reached == route->axis_count;
}

bool fsh_route_back(const FshRoute *route, int64_t *indices)
{
    for (int i = route->steps.count - 1; i >= 0; i--) {
        const FshRouteStep *step = &route->steps.items[i];
        const FshTransform *transform = step->transform;
        int64_t first = indices[step->outputs[0]];
        if (transform->kind == FSH_MERGE) {
            indices[step->inputs[0]] = first / fsh_axis_size(transform->inputs[1]);
            indices[step->inputs[1]] = first % fsh_axis_size(transform->inputs[1]);
            continue;
        }
        indices[step->inputs[0]] =
            first * fsh_axis_size(transform->outputs[1]) + indices[step->outputs[1]];
        if (indices[step->inputs[0]] >= fsh_axis_size(transform->inputs[0]))
            return false;
    }
    return true;
}
