#include "view/colours.h"

#include "view/picture/cells.h"

enum { WHOLE, PRINTED_NUMBER, GROUP_NUMBER, TENSOR, DOMAIN, POSITION, PART_COUNT };

typedef struct {
    FshReply *reply;
    const FshPalette *palette;
    GHashTable *axes; /* by number */
} Painter;

static const FshAxis *axis_in_domain(const FshTensor *tensor, const char *domain, int position)
{
    FshAxisList axes = g_str_equal(domain, "logical") ? tensor->logical
                       : g_str_equal(domain, "root")  ? tensor->root
                       : g_str_equal(domain, "alloc") ? tensor->allocation
                                                      : tensor->loop;
    return position < axes.count ? axes.items[position] : NULL;
}

static const FshAxis *axis_named(const Painter *painter, char **parts)
{
    if (g_strv_length(parts) < PART_COUNT) {
        const char *number = parts[*parts[PRINTED_NUMBER] ? PRINTED_NUMBER : GROUP_NUMBER];
        return g_hash_table_lookup(painter->axes, GINT_TO_POINTER(atoi(number)));
    }
    const FshTensor *tensor =
        fsh_fusion_find(painter->palette->subject->fusion, parts[TENSOR]).tensor;
    return tensor ? axis_in_domain(tensor, parts[DOMAIN], atoi(parts[POSITION])) : NULL;
}

static gboolean paint(const GMatchInfo *match, GString *text, void *data)
{
    const Painter *painter = data;
    const FshPalette *palette = painter->palette;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const FshAxis *axis = axis_named(painter, parts);
    int look = axis ? fsh_look_of(palette, axis)->look : FSH_NO_LOOK;
    g_string_append(text, look != FSH_NO_LOOK && !fsh_is_striped(look)
                              ? fsh_coloured(painter->reply, look, parts[WHOLE])
                              : parts[WHOLE]);
    return false;
}

void fsh_colour_axes(FshReply *reply, const FshFusion *fusion, const FshIdModel *model,
                     FshMode mode)
{
    FshSubject subject = {.arena = reply->arena, .fusion = fusion, .model = model};
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    FshTensorList tensors = fsh_id_model_tensors(model);
    FSH_EACH (tensor, tensors) {
        FshAxisList axes = fsh_tensor_axes(reply->arena, tensor);
        FSH_EACH (axis, axes)
            g_hash_table_insert(by_number, GINT_TO_POINTER(axis->number), axis);
    }
    g_autoptr(GRegex) names = g_regex_new("\\b(?:[irb][A-Za-z.]+(\\d{1,9})\\{[^{}\\n]*\\}"
                                          "|(?:G\\d+ )?idg\\{(\\d{1,9})[ +\\d]*\\}"
                                          "|(\\w+)(?:\\.(logical|root|alloc))?\\[(\\d{1,2})\\])",
                                          G_REGEX_RAW, 0, NULL);
    Painter painter = {reply, fsh_palette_new(&subject, mode), by_number};
    g_autofree char *text =
        g_regex_replace_eval(names, reply->text->str, -1, 0, 0, paint, &painter, NULL);
    g_string_assign(reply->text, text);
}
