#include "ir/layout.h"

#include "base/saturating.h"

static bool takes_memory(const FshAxis *axis)
{
    return axis->kind == FSH_AXIS_ITERATION;
}

bool fsh_allocation_descends(FshArena *arena, const FshTensor *tensor)
{
    if (!tensor->has_root || !tensor->has_allocation)
        return true;
    FshAxisList path = FSH_COPY_LIST(arena, tensor->allocation);
    FshTransformList transforms =
        fsh_transforms_between(arena, tensor->logical, tensor->allocation);
    FSH_EACH (transform, transforms)
        for (int i = 0; i < transform->input_count; i++)
            FSH_PUSH(arena, path, transform->inputs[i]);
    FSH_EACH (axis, path)
        if (!axis->definition && fsh_axis_position(tensor->logical, axis) < 0)
            return false;
    return true;
}

const FshLayout *fsh_layout_new(FshArena *arena, const FshTensor *tensor)
{
    FshLayout *layout = FSH_NEW(arena, FshLayout);
    layout->tensor = tensor;
    layout->axes = fsh_allocation_descends(arena, tensor) ? tensor->allocation : tensor->logical;
    layout->visible = fsh_visible_axes(arena, tensor);
    FshAxisList stored = {0};
    FSH_EACH (axis, layout->axes)
        if (takes_memory(axis))
            FSH_PUSH(arena, stored, axis);
    layout->route = fsh_route_between(arena, layout->visible, stored);
    layout->allocation_strides = FSH_NEW_ARRAY(arena, int64_t, layout->axes.count);

    int64_t span = 1;
    for (int i = layout->axes.count - 1; i >= 0; i--) {
        const FshAxis *axis = layout->axes.items[i];
        if (!takes_memory(axis))
            continue;
        int64_t stride = MAX(span, tensor->gap_strides ? tensor->gap_strides[i] : 0);
        layout->allocation_strides[i] = stride;
        span = fsh_saturating_mul(stride, fsh_size(axis->extent));
        if (span == 0)
            break;
    }
    layout->size = span;

    if (layout->route.steps.count == 0) {
        layout->strides = FSH_NEW_ARRAY(arena, int64_t, layout->visible.count);
        for (int i = 0; i < layout->visible.count; i++) {
            int position = fsh_axis_position(layout->axes, layout->visible.items[i]);
            layout->strides[i] = position < 0 ? 0 : layout->allocation_strides[position];
        }
    }
    return layout;
}

int64_t fsh_layout_offset(const FshLayout *layout, const int64_t *coordinates)
{
    int64_t *indices = g_newa0(int64_t, layout->route.axis_count + 1);
    for (int i = 0; i < layout->visible.count; i++)
        if (takes_memory(layout->visible.items[i]))
            indices[i] = coordinates[i];
    FSH_EACH (step, layout->route.steps) {
        int64_t first = indices[step.inputs[0]];
        if (step.transform->kind == FSH_MERGE) {
            indices[step.outputs[0]] =
                first * fsh_size(step.transform->inputs[1]->extent) + indices[step.inputs[1]];
        } else {
            int64_t inner_size = fsh_size(step.transform->outputs[1]->extent);
            indices[step.outputs[0]] = first / inner_size;
            indices[step.outputs[1]] = first % inner_size;
        }
    }
    int64_t offset = 0;
    for (int i = 0, stored = 0; i < layout->axes.count; i++)
        if (takes_memory(layout->axes.items[i]))
            offset += layout->allocation_strides[i] * indices[layout->route.ends[stored++]];
    return offset;
}
