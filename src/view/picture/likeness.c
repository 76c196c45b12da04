#include "view/picture/likeness.h"

static void describe_cell(GString *text, const FshPalette *palette, const FshAxis *axis)
{
    const FshAxis *promotion = fsh_real_promotion(palette->subject->model, axis);
    g_string_append_printf(text, " %d %d %d %d %d", axis->kind, axis->parallel,
                           fsh_axis_full_extent(axis)->id,
                           fsh_is_lone(palette, axis) ? -1 : fsh_look_of(palette, axis)->number,
                           promotion && palette->mode == FSH_MODE_LOOP);
}

static void describe_transform(GString *text, const FshTransform *transform, FshAxisList axes)
{
    g_string_append_printf(text, " %d %d", transform->kind, transform->factor_is_inner);
    const FshScalar *parameters[] = {transform->factor, transform->left, transform->right};
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++)
        g_string_append_printf(text, ",%d", parameters[i] ? parameters[i]->id : -1);
    for (int i = 0; i < transform->input_count; i++)
        g_string_append_printf(text, ":%d", fsh_axis_position(axes, transform->inputs[i]));
}

const char *fsh_likeness(const FshPalette *palette, const FshTensor *tensor, FshFolding folding)
{
    FshArena *arena = palette->subject->arena;
    if (folding == FSH_FOLD_NONE)
        return tensor->name;
    g_autoptr(GString) text = g_string_new(NULL);
    if (folding == FSH_FOLD_SAME_CELLS)
        g_string_printf(text, "%d %d", tensor->memory, tensor->compute_at);
    FshAxisList axes = fsh_tensor_axes(arena, tensor);
    FSH_EACH (axis, axes) {
        g_string_append_printf(text, "|%d", fsh_is_focused(palette, axis));
        if (folding == FSH_FOLD_SAME_CELLS)
            describe_cell(text, palette, axis);
        if (axis->definition)
            describe_transform(text, axis->definition, axes);
    }
    const FshAxisList domains[] = {tensor->logical, tensor->loop, tensor->allocation};
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        FSH_EACH (axis, domains[i])
            g_string_append_printf(text, ";%zu %d", i, fsh_axis_position(axes, axis));
    return fsh_arena_strdup(arena, text->str);
}

FshTensorClasses fsh_classes_by(FshArena *arena, FshTensorList tensors, FshTextList keys)
{
    FshTensorClasses classes = {0};
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < tensors.count; i++) {
        int number = GPOINTER_TO_INT(g_hash_table_lookup(numbers, keys.items[i]));
        if (number == 0) {
            FSH_PUSH(arena, classes, (FshTensorList){0});
            number = classes.count;
            g_hash_table_insert(numbers, (void *)keys.items[i], GINT_TO_POINTER(number));
        }
        FSH_PUSH(arena, classes.items[number - 1], tensors.items[i]);
    }
    return classes;
}
