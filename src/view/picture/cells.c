#include "view/picture/cells.h"

#include "idmodel/parallel_types.h"
#include "view/model_words.h"
#include "view/picture/slides.h"

typedef struct {
    FshGroup group;
    int weight;          /* how many cells it would have in tables */
    bool is_unit;        /* all its members have extent 1 */
    FshIntList segments; /* in whose pictures it appears, perhaps repeated */
} Claim;

static int most_important_first(const void *first, const void *second)
{
    const Claim *a = first;
    const Claim *b = second;
    return a->is_unit != b->is_unit ? a->is_unit - b->is_unit
           : a->weight != b->weight ? b->weight - a->weight
                                    : a->group - b->group;
}

static Claim claim_of(FshArena *scratch, const FshPalette *palette, FshGroup group)
{
    Claim claim = {group, .is_unit = true};
    FshAxisList members = fsh_group_members(scratch, palette->graph, group);
    FSH_EACH (member, members) {
        const FshTensor *tensor = member->tensor;
        claim.is_unit &= fsh_size(member->extent) == 1;
        if (!tensor)
            continue;
        claim.weight += 2 * (fsh_axis_position(tensor->loop, member) >= 0);
        claim.weight +=
            palette->mode != FSH_MODE_LOOP && fsh_axis_position(tensor->logical, member) >= 0;
        FSH_PUSH(scratch, claim.segments, tensor->segment);
        if (palette->mode != FSH_MODE_LOOP)
            FSH_EACH (use, tensor->uses)
                FSH_PUSH(scratch, claim.segments, fsh_result(use)->segment);
    }
    return claim;
}

/* The first look that none of its kernels has given away. */
static int take_look(const Claim *claim, unsigned *taken_by_segment)
{
    unsigned taken = 0;
    FSH_EACH (segment, claim->segments)
        taken |= taken_by_segment[segment];
    int look = g_bit_nth_lsf(~taken, -1);
    if (look >= FSH_LOOK_COUNT)
        return FSH_NO_LOOK;
    FSH_EACH (segment, claim->segments)
        taken_by_segment[segment] |= 1U << (unsigned)look;
    return look;
}

const FshPalette *fsh_palette_new(const FshSubject *subject, FshMode mode)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshPalette *palette = FSH_NEW(subject->arena, FshPalette);
    *palette = (FshPalette){
        subject, mode, fsh_id_model_graph(subject->model, mode),
        FSH_NEW_ARRAY(subject->arena, FshGroupLook, fsh_id_model_axis_count(subject->model))};
    FSH_LIST(Claim) claims = {0};
    FshIntList groups = fsh_graph_groups(scratch, palette->graph);
    FSH_EACH (group, groups) {
        bool is_lone = fsh_group_size(palette->graph, group) == 1;
        palette->looks[group] =
            (FshGroupLook){is_lone ? fsh_group_first(palette->graph, group)->number
                                   : fsh_group_number(palette->graph, group),
                           G_MAXINT, FSH_NO_LOOK};
        if (!is_lone)
            FSH_PUSH(scratch, claims, claim_of(scratch, palette, group));
    }
    if (claims.count > 0)
        qsort(claims.items, claims.count, sizeof *claims.items, most_important_first);
    unsigned *taken = FSH_NEW_ARRAY(scratch, unsigned, subject->fusion->segment_count + 1);
    for (int i = 0; i < claims.count; i++) {
        FshGroupLook *look = &palette->looks[claims.items[i].group];
        look->look = take_look(&claims.items[i], taken);
        look->rank = look->look * claims.count + i; /* so each kernel's first come first */
    }
    if (subject->axes.count == 0)
        return palette;
    FSH_EACH (group, groups) {
        int *look = &palette->looks[group].look;
        *look = fsh_is_focused(palette, fsh_group_first(palette->graph, group)) ? MAX(*look, 0)
                                                                                : FSH_NO_LOOK;
    }
    return palette;
}

FshMode fsh_telling_mode(const FshFusion *fusion)
{
    return FSH_ANY(tensor, fusion->tensors, tensor->compute_at > 0) ? FSH_MODE_LOOP
                                                                    : FSH_MODE_EXACT;
}

const FshGroupLook *fsh_look_of(const FshPalette *palette, const FshAxis *axis)
{
    return &palette->looks[fsh_group_of(palette->graph, axis)];
}

bool fsh_is_lone(const FshPalette *palette, const FshAxis *axis)
{
    return fsh_group_size(palette->graph, fsh_group_of(palette->graph, axis)) == 1;
}

bool fsh_is_focused(const FshPalette *palette, const FshAxis *axis)
{
    return FSH_ANY(focused, palette->subject->axes, fsh_mapped(palette->graph, axis, focused));
}

const FshAxis *fsh_real_promotion(const FshIdModel *model, const FshAxis *axis)
{
    const FshAxis *promotion = fsh_promotion(model, axis);
    const FshValGraph *exact = fsh_id_model_graph(model, FSH_MODE_EXACT);
    return promotion && !fsh_mapped(exact, axis, promotion) ? promotion : NULL;
}

FshBoxStyle fsh_cell_style(const FshPalette *palette, const FshAxis *axis)
{
    return (FshBoxStyle){fsh_is_focused(palette, axis) ? FSH_ACCENT_PEN : FSH_RULE_PEN,
                         FSH_PLAIN_CELL, FSH_CELL_INK, .group = fsh_look_of(palette, axis),
                         .axis = axis};
}

const char *fsh_named_label(const FshPalette *palette, const FshAxis *axis, const char *label)
{
    FshArena *arena = palette->subject->arena;
    if (fsh_is_lone(palette, axis))
        return label;
    const char *name = fsh_arena_printf(arena, "G%d", fsh_look_of(palette, axis)->number);
    return fsh_arena_printf(arena, "%s %s", fsh_styled(arena, FSH_BOLD, name), label);
}

const char *fsh_cell_label(const FshPalette *palette, const FshAxis *axis)
{
    return fsh_named_label(palette, axis, fsh_axis_label(palette->subject->arena, axis));
}

FshMembers *fsh_members_among(const FshPalette *palette, FshTensorList tensors)
{
    FshArena *arena = palette->subject->arena;
    GHashTable *members = fsh_arena_table(arena, NULL, NULL);
    FSH_EACH (tensor, tensors) {
        FshAxisList axes = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, axes) {
            void *key = GINT_TO_POINTER(fsh_group_of(palette->graph, axis));
            if (!g_hash_table_contains(members, key))
                g_hash_table_insert(members, key, FSH_NEW(arena, FshAxisList));
            FshAxisList *list = g_hash_table_lookup(members, key);
            FSH_PUSH(arena, *list, axis);
        }
    }
    return members;
}

FshAxisList fsh_members_with(const FshPalette *palette, FshMembers *members, const FshAxis *axis)
{
    FshGroup group = fsh_group_of(palette->graph, axis);
    const FshAxisList *list = g_hash_table_lookup(members, GINT_TO_POINTER(group));
    return list ? *list : fsh_group_members(palette->subject->arena, palette->graph, group);
}

const FshAxis *fsh_widest_member(const FshPalette *palette, FshAxisList members)
{
    const FshAxis *widest = members.items[0];
    if (palette->mode == FSH_MODE_LOOP && fsh_promotion(palette->subject->model, widest))
        return fsh_promotion(palette->subject->model, widest);
    FSH_EACH (member, members)
        if (fsh_size(member->extent) > fsh_size(widest->extent))
            widest = member;
    return widest;
}

/* Threads and blocks count if any member has them; the other types if all have. Those of an earlier
 * kernel, whose results the last only reads, do not count. */
const char *fsh_members_label(const FshPalette *palette, FshAxisList members, int most_extent)
{
    FshArena *arena = palette->subject->arena;
    int counts[FSH_PARALLEL_TYPE_COUNT] = {0};
    int owned = 0;
    int segment = 0;
    FSH_EACH (member, members)
        if (member->tensor && !member->tensor->is_input)
            segment = MAX(segment, member->tensor->segment);
    FSH_EACH (member, members)
        if (member->tensor && (member->tensor->is_input || member->tensor->segment == segment)) {
            counts[fsh_spread_parallel_type(palette->subject->model, member)]++;
            owned++;
        }
    FshTextList types = {0};
    for (FshParallelType type = FSH_BIDX; type <= FSH_BULK; type++)
        if (counts[type] > 0 &&
            (fsh_is_hardware_type(type) || palette->mode == FSH_MODE_LOOP || counts[type] == owned))
            FSH_PUSH(arena, types, fsh_parallel_type_name(type));
    return fsh_arena_printf(
        arena, "%s{%s}", fsh_join(arena, types, "/"),
        fsh_extent_label(arena, fsh_widest_member(palette, members)->extent, most_extent));
}

void fsh_explain_groups(FshPicture *picture, const FshPalette *palette)
{
    FshArena *arena = palette->subject->arena;
    fsh_explain(picture, fsh_hue(FSH_BLUE), NULL,
                fsh_arena_printf(arena, "one look, one %s group", fsh_mode_name(palette->mode)));
    fsh_explain(picture, FSH_PLAIN_CELL, NULL,
                palette->subject->axes.count > 0 ? "out of focus"
                                                 : "a lesser group, or an axis alone");
}

void fsh_explain_axes(FshPicture *picture, FshTensorList tensors)
{
    FshArena *arena = picture->subject->arena;
    if (FSH_ANY(tensor, tensors, tensor->compute_at > 0))
        fsh_explain(picture, NULL, "▐", "inlined up to here");
    if (FSH_ANY(
            tensor, tensors,
            FSH_ANY(axis, tensor->loop, fsh_is_long_extent(arena, axis->extent, FSH_LONG_EXTENT))))
        fsh_explain(picture, NULL, fsh_styled(arena, FSH_ITALIC, "32"),
                    "a long extent, by its value");
}

bool fsh_same_axes(FshAxisList a, FshAxisList b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, sizeof *a.items * a.count) == 0);
}
