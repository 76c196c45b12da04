#include "view/model_words.h"

#include "ir/notation.h"

enum { MOST_NUMBERS_SHOWN = 7 };

FshAxisList fsh_sorted_members(FshArena *arena, const FshValGraph *graph, FshGroup group)
{
    return fsh_axes_by_number(arena, fsh_group_members(arena, graph, group));
}

int fsh_group_number(const FshValGraph *graph, FshGroup group)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshAxisList members = fsh_group_members(scratch, graph, group);
    int least = G_MAXINT;
    FSH_EACH (member, members)
        least = MIN(least, member->number);
    return least;
}

const char *fsh_group_name(FshArena *arena, const FshValGraph *graph, FshGroup group)
{
    return fsh_arena_printf(arena, "G%d", fsh_group_number(graph, group));
}

const char *fsh_group_text(FshReply *reply, const FshValGraph *graph, FshGroup group, bool whole)
{
    FshAxisList members = fsh_sorted_members(reply->arena, graph, group);
    if (members.count == 0)
        return "idg{}";
    int shown =
        whole || members.count <= MOST_NUMBERS_SHOWN ? members.count : MOST_NUMBERS_SHOWN / 2;

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s idg{", fsh_group_name(reply->arena, graph, group));
    for (int i = 0; i < shown; i++)
        g_string_append_printf(text, i ? " %d" : "%d", members.items[i]->number);
    if (shown < members.count)
        g_string_append_printf(text, " +%d", members.count - shown);
    g_string_append_c(text, '}');
    return fsh_arena_strdup(reply->arena, text->str);
}

json_t *fsh_named_axis_json(FshArena *arena, const FshAxis *axis)
{
    if (!axis)
        return json_null();
    return json_pack("{si ss ss? ss sI}", "id", axis->number, "name",
                     fsh_axis_reference(arena, axis), "tensor",
                     axis->tensor ? axis->tensor->name : NULL, "text", fsh_axis_text(arena, axis),
                     "extent", (json_int_t)fsh_size(axis->extent));
}

json_t *fsh_named_axes_json(FshArena *arena, FshAxisList axes)
{
    return FSH_JSON_ARRAY(axis, axes, fsh_named_axis_json(arena, axis));
}

json_t *fsh_statement_json(const FshOrigin *origin)
{
    if (!origin)
        return json_null();
    return json_pack("{ss ss? si}", "text", origin->text, "file", origin->file, "line",
                     origin->line);
}

json_t *fsh_axis_numbers_json(FshAxisList axes)
{
    return FSH_JSON_ARRAY(axis, axes, json_integer(axis->number));
}

json_t *fsh_transform_json(const FshTransform *transform)
{
    static const char *const kinds[] = {"split", "merge", "resize"};
    FshAxisList inputs = {(FshAxis **)transform->inputs, transform->input_count, 0};
    FshAxisList outputs = {(FshAxis **)transform->outputs, transform->output_count, 0};
    json_t *fields =
        json_pack("{ss so so}", "op", kinds[transform->kind], "in", fsh_axis_numbers_json(inputs),
                  "out", fsh_axis_numbers_json(outputs));
    if (transform->kind == FSH_SPLIT) {
        json_object_set_new(fields, "factor", json_integer(fsh_size(transform->factor)));
        json_object_set_new(fields, "inner", json_boolean(transform->factor_is_inner));
    } else if (transform->kind == FSH_RESIZE) {
        json_object_set_new(fields, "left", json_integer(fsh_size(transform->left)));
        json_object_set_new(fields, "right", json_integer(fsh_size(transform->right)));
    }
    return fields;
}
