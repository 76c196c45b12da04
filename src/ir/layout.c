#include "ir/layout.h"

#include "base/saturating.h"
#include "ir/input_options.h"

static bool takes_memory(const FshAxis *axis)
{
    return axis->kind == FSH_AXIS_ITERATION;
}

bool fsh_allocation_descends(FshArena *arena, const FshTensor *tensor)
{
    if (!tensor->has_allocation)
        return true;
    FshAxisList path = FSH_COPY_LIST(arena, tensor->allocation);
    FshTransformList transforms =
        fsh_transforms_between(arena, tensor->logical, tensor->allocation);
    FSH_EACH (transform, transforms)
        for (int i = 0; i < transform->input_count; i++)
            FSH_PUSH(arena, path, transform->inputs[i]);
    return !FSH_ANY(transform, transforms, transform->kind == FSH_RESIZE) &&
           !FSH_ANY(axis, path, !axis->definition && fsh_axis_position(tensor->logical, axis) < 0);
}

static bool has_strides(const FshTensor *tensor)
{
    return tensor->options && tensor->options->strides.count > 0;
}

static FshAxisList laid_out_axes(FshArena *arena, const FshTensor *tensor)
{
    if (has_strides(tensor))
        FSH_EACH (axis, tensor->allocation)
            if (fsh_axis_position(tensor->logical, axis) < 0)
                return tensor->options->axes;
    return fsh_allocation_descends(arena, tensor) ? tensor->allocation : tensor->logical;
}

static void set_strides(FshLayout *layout, bool is_empty)
{
    const FshTensor *tensor = layout->tensor;
    int64_t span = 1;
    layout->size = 1;
    for (int i = layout->axes.count - 1; i >= 0; i--) {
        const FshAxis *axis = layout->axes.items[i];
        if (!takes_memory(axis))
            continue;
        int64_t size = fsh_size(axis->extent);
        FshContiguity declared = fsh_declared_contiguity(tensor, axis);
        /* A stride that no address uses is no gap, as in PyTorch. */
        bool is_moot = size == 1 || is_empty;
        int64_t stride = span;
        if (has_strides(tensor) && !is_moot)
            stride =
                fsh_size(tensor->options->strides.items[fsh_axis_position(tensor->logical, axis)]);
        layout->allocation_strides[i] = stride;
        layout->has_gap[i] = stride != span || declared == FSH_CONTIGUITY_FALSE;
        if (stride != span && declared == FSH_CONTIGUITY_TRUE)
            layout->misdeclared = axis;
        span = fsh_saturating_mul(stride, size);
        layout->size = fsh_saturating_add(layout->size, fsh_saturating_mul(stride, size - 1));
    }
    if (is_empty)
        layout->size = 0;
}

const FshLayout *fsh_layout_new(FshArena *arena, const FshTensor *tensor)
{
    FshLayout *layout = FSH_NEW(arena, FshLayout);
    layout->tensor = tensor;
    layout->offset = tensor->options ? tensor->options->offset : 0;
    layout->axes = laid_out_axes(arena, tensor);
    layout->visible = fsh_visible_axes(arena, tensor);
    FshAxisList stored = {0};
    bool is_empty = false;
    FSH_EACH (axis, layout->axes)
        if (takes_memory(axis)) {
            FSH_PUSH(arena, stored, axis);
            is_empty |= fsh_size(axis->extent) == 0;
        }
    layout->route = fsh_route_between(arena, layout->visible, stored);
    layout->allocation_strides = FSH_NEW_ARRAY(arena, int64_t, layout->axes.count);
    layout->has_gap = FSH_NEW_ARRAY(arena, bool, layout->axes.count);
    set_strides(layout, is_empty);

    if (layout->route.steps.count == 0) {
        layout->strides = FSH_NEW_ARRAY(arena, int64_t, layout->visible.count);
        for (int i = 0; i < layout->visible.count; i++) {
            int position = fsh_axis_position(layout->axes, layout->visible.items[i]);
            layout->strides[i] = position < 0 ? 0 : layout->allocation_strides[position];
        }
    }
    return layout;
}

bool fsh_counts_as_contiguous(const FshLayout *layout, int position)
{
    return !layout->has_gap[position] ||
           fsh_declared_contiguity(layout->tensor, layout->axes.items[position]) ==
               FSH_CONTIGUITY_TRUE;
}

static int64_t last_index(const FshAxis *axis)
{
    return takes_memory(axis) ? fsh_size(axis->extent) - 1 : 0;
}

bool fsh_layout_may_overlap(const FshLayout *layout)
{
    const int64_t *strides = layout->allocation_strides;
    for (int i = 0; i < layout->axes.count && layout->size > 0; i++) {
        int64_t reach = 0;
        for (int j = 0; j < layout->axes.count; j++)
            if (j != i && strides[j] <= strides[i])
                reach = fsh_saturating_add(
                    reach, fsh_saturating_mul(strides[j], last_index(layout->axes.items[j])));
        if (last_index(layout->axes.items[i]) > 0 && strides[i] <= reach)
            return true;
    }
    return false;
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
