/* Reads a tensor's domains. */
#include "ir/tensor.h"

#include "base/saturating.h"

FshAxisList fsh_visible_axes(FshArena *arena, const FshTensor *tensor)
{
    FshAxisList visible = {FSH_NEW_ARRAY(arena, FshAxis *, tensor->logical.count), 0,
                           tensor->logical.count};
    FSH_EACH (axis, tensor->logical)
        if (axis->kind != FSH_AXIS_REDUCTION)
            visible.items[visible.count++] = axis;
    return visible;
}

int fsh_tensor_shape(const FshTensor *tensor, int64_t *shape)
{
    int rank = 0;
    FSH_EACH (axis, tensor->logical)
        if (axis->kind != FSH_AXIS_REDUCTION)
            shape[rank++] = fsh_axis_size(axis);
    return rank;
}

FshTransformList fsh_tensor_transforms(FshArena *arena, const FshTensor *tensor)
{
    FshAxisList ends = tensor->loop;
    /* Propagation can leave the loops upstream of the logical domain. */
    if (tensor->has_allocation || tensor->has_root) {
        ends = FSH_COPY_LIST(arena, ends);
        FSH_PUSH_ALL(arena, ends, tensor->allocation);
        FSH_PUSH_ALL(arena, ends, tensor->logical);
    }
    return fsh_transforms_between(arena, tensor->root, ends);
}

static void list_added(FshArena *arena, FshAxisList *axes, FshAxis *const *candidates, int count)
{
    for (int i = 0; i < count; i++)
        if (fsh_is_added(candidates[i]) && !FSH_HAS(*axes, candidates[i]))
            FSH_PUSH(arena, *axes, candidates[i]);
}

FshAxisList fsh_tensor_axes(FshArena *arena, const FshTensor *tensor)
{
    FshTransformList transforms = fsh_tensor_transforms(arena, tensor);
    int most = tensor->root.count + 2 * transforms.count;
    FshAxisList axes = {FSH_NEW_ARRAY(arena, FshAxis *, most), 0, most};
    FSH_EACH (axis, tensor->root)
        axes.items[axes.count++] = axis;
    FSH_EACH (transform, transforms)
        list_added(arena, &axes, transform->inputs, transform->input_count);
    list_added(arena, &axes, tensor->loop.items, tensor->loop.count);
    list_added(arena, &axes, tensor->allocation.items, tensor->allocation.count);
    FSH_EACH (transform, transforms)
        for (int i = 0; i < transform->output_count; i++)
            FSH_PUSH(arena, axes, transform->outputs[i]);
    return axes;
}

FshAxisList fsh_defining_axes(FshArena *arena, const FshTensor *tensor)
{
    FshAxisList axes = FSH_COPY_LIST(arena, tensor->root);
    FshTransformList transforms = fsh_transforms_between(arena, tensor->root, tensor->logical);
    FSH_EACH (transform, transforms)
        for (int i = 0; i < transform->output_count; i++)
            FSH_PUSH(arena, axes, transform->outputs[i]);
    return axes;
}

bool fsh_tensor_has_reduction(const FshTensor *tensor)
{
    return FSH_ANY(axis, tensor->logical, axis->kind == FSH_AXIS_REDUCTION);
}

bool fsh_has_hand_made_loops(const FshTensor *tensor)
{
    return FSH_ANY(axis, tensor->loop, axis->is_hand_made);
}

bool fsh_are_siblings(const FshTensor *a, const FshTensor *b)
{
    return a && b && (a == b || (a->definition && a->definition == b->definition));
}

const char *const fsh_memory_names[] = {"local", "shared", "global", NULL};

const char *fsh_memory_name(FshMemory memory)
{
    return fsh_memory_names[memory];
}

FshTextList fsh_tensor_names(FshArena *arena, FshTensorList tensors)
{
    return FSH_COLLECT(FshTextList, arena, tensor, tensors, tensor->name);
}

int64_t fsh_element_count(const FshTensor *tensor)
{
    int64_t elements = 1;
    FSH_EACH (axis, tensor->logical)
        if (axis->kind == FSH_AXIS_ITERATION)
            elements = fsh_saturating_mul(elements, fsh_size(axis->extent));
    return elements;
}
