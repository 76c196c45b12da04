/* The numbers of axes and the values of scalars that are no sizes are left out, since a kernel does
 * not depend on them. */
#include "session/stamp.h"

#include "ir/layout.h"
#include "ir/op_text.h"

typedef struct {
    FshArena *arena;
    uint64_t digest;
    int *places; /* by axis id: the order in which they were met, from 1 */
    int axis_count;
} Stamper;

static void put(Stamper *stamper, int64_t number)
{
    uint64_t mixed = (stamper->digest ^ (uint64_t)number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    stamper->digest = mixed ^ mixed >> 29;
}

static void put_text(Stamper *stamper, const char *text)
{
    do
        put(stamper, (unsigned char)*text);
    while (*text++);
}

static void put_axis(Stamper *stamper, const FshAxis *axis)
{
    int *place = &stamper->places[axis->id];
    put(stamper, *place);
    if (*place)
        return;
    *place = ++stamper->axis_count;
    put(stamper, axis->kind);
    put(stamper, fsh_size(axis->extent));
    put(stamper, fsh_axis_size(axis));
    put_text(stamper, fsh_parallel_type_name(axis->parallel));
    put(stamper, axis->is_warp_padded ? axis->warp_padded_size : -1);
}

static void put_axes(Stamper *stamper, FshAxis *const *axes, int count)
{
    put(stamper, count);
    for (int i = 0; i < count; i++)
        put_axis(stamper, axes[i]);
}

static void put_domains(Stamper *stamper, const FshTensor *tensor)
{
    put_axes(stamper, tensor->root.items, tensor->root.count);
    FshTransformList transforms = fsh_tensor_transforms(stamper->arena, tensor);
    FSH_EACH (transform, transforms) {
        put_axes(stamper, transform->inputs, transform->input_count);
        put_axes(stamper, transform->outputs, transform->output_count);
        if (transform->kind == FSH_RESIZE)
            put(stamper, fsh_size(transform->left));
    }
    put_axes(stamper, tensor->logical.items, tensor->logical.count);
    put_axes(stamper, tensor->allocation.items, tensor->allocation.count);
    put_axes(stamper, tensor->loop.items, tensor->loop.count);
    put_axes(stamper, tensor->swizzle, tensor->swizzle[0] ? 2 : 0);
}

static void put_tensor(Stamper *stamper, const FshTensor *tensor)
{
    const int numbers[] = {tensor->memory,           tensor->is_output, tensor->segment,
                           tensor->compute_at,       tensor->stages,    tensor->padding,
                           tensor->uses_tensor_cores};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        put(stamper, numbers[i]);
    put_text(stamper, tensor->name);
    put_text(stamper, fsh_dtype_name(tensor->dtype));
    put_text(stamper, tensor->aliased_input ? tensor->aliased_input->name : "");
    put_domains(stamper, tensor);
    if (tensor->definition) {
        put_text(stamper, fsh_op_text(stamper->arena, tensor->definition));
        if (tensor->definition->copy_kind || tensor->definition->cache_op)
            put(stamper, tensor->definition->copy_kind << 8 | tensor->definition->cache_op);
        return;
    }
    const FshLayout *layout = fsh_layout_new(stamper->arena, tensor);
    put(stamper, layout->offset);
    for (int i = 0; i < layout->axes.count; i++)
        put(stamper, layout->allocation_strides[i]);
}

const char *fsh_fusion_stamp(FshArena *arena, const FshFusion *fusion, const char *version)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    Stamper stamper = {scratch, .places = FSH_NEW_ARRAY(scratch, int, fusion->factory.axis_count)};
    put_text(&stamper, version ? version : "");
    FshTensorList tensors = fsh_live_tensors(scratch, fusion);
    FSH_EACH (tensor, tensors)
        put_tensor(&stamper, tensor);
    return fsh_arena_printf(arena, "%016" PRIx64, stamper.digest);
}
