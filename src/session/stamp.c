/* The numbers of axes and the values of scalars that are no sizes are left out, since a kernel does
 * not depend on them. */
#include "session/stamp.h"

#include "ir/layout.h"
#include "ir/op_text.h"

enum { STAMP_DIGITS = 12 };

static void put_axes(GString *text, GHashTable *places, FshAxisList axes)
{
    FSH_EACH (axis, axes) {
        if (!g_hash_table_contains(places, axis))
            g_hash_table_insert(places, axis, GUINT_TO_POINTER(g_hash_table_size(places)));
        g_string_append_printf(text, "%u %c%" PRId64 " %" PRId64 " %s %d %" PRId64 ",",
                               GPOINTER_TO_UINT(g_hash_table_lookup(places, axis)),
                               "irb"[axis->kind], fsh_size(axis->extent), fsh_axis_size(axis),
                               fsh_parallel_type_name(axis->parallel), axis -> is_warp_padded,
                               axis -> warp_padded_size);
    }
    g_string_append_c(text, ';');
}

static void put_domains(FshArena *arena, GString *text, const FshTensor *tensor)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    put_axes(text, places, tensor->root);
    FshTransformList transforms = fsh_tensor_transforms(arena, tensor);
    FSH_EACH (transform, transforms) {
        put_axes(text, places, (FshAxisList){transform->inputs, transform->input_count, 0});
        put_axes(text, places, (FshAxisList){transform->outputs, transform->output_count, 0});
        if (transform->kind == FSH_RESIZE)
            g_string_append_printf(text, "%" PRId64, fsh_size(transform->left));
    }
    put_axes(text, places, tensor->logical);
    put_axes(text, places, tensor->allocation);
    put_axes(text, places, tensor->loop);
    for (int i = 0; i < 2 && tensor->swizzle[i]; i++)
        put_axes(text, places, (FshAxisList){(FshAxis **)&tensor->swizzle[i], 1, 0});
}

static void put_tensor(GString *text, const FshTensor *tensor)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_string_printf(text, "%s %s %s %d %d %d %d %d %d %s\n", tensor->name,
                    fsh_dtype_name(tensor->dtype), fsh_memory_name(tensor->memory),
                    tensor->is_output, tensor->segment, tensor->compute_at, tensor->stages,
                    tensor->padding, tensor->uses_tensor_cores,
                    tensor->aliased_input ? tensor->aliased_input->name : "");
    put_domains(arena, text, tensor);
    if (tensor->definition) {
        g_string_append(text, fsh_op_text(arena, tensor->definition));
        return;
    }
    const FshLayout *layout = fsh_layout_new(arena, tensor);
    g_string_append_printf(text, "%" PRId64, layout->offset);
    for (int i = 0; i < layout->axes.count; i++)
        g_string_append_printf(text, " %" PRId64, layout->allocation_strides[i]);
}

const char *fsh_fusion_stamp(FshArena *arena, const FshFusion *fusion, const char *version)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) text = g_string_new(NULL);
    if (version)
        g_checksum_update(sum, (const guchar *)version, -1);
    FshTensorList tensors = fsh_live_tensors(scratch, fusion);
    FSH_EACH (tensor, tensors) {
        put_tensor(text, tensor);
        g_checksum_update(sum, (const guchar *)text->str, (gssize)text->len + 1);
    }
    return fsh_arena_printf(arena, "%.*s", STAMP_DIGITS, g_checksum_get_string(sum));
}
