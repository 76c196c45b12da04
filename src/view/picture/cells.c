/* Gives groups their numbers and fills, and draws axes with them. */
#include "view/picture/cells.h"

#include "idmodel/promotion.h"
#include "ir/notation.h"

enum { MOST_EXTENT = 16, MOST_TOOLTIP = 200, CELL_MARGINS = 6 };

/* The fills come round in turn, but skip those that a member's tensor already shows. */
static int choose_fill(FshAxisList members, int number, unsigned *fills_by_tensor)
{
    unsigned taken = 0;
    FSH_EACH (member, members)
        taken |= member->tensor ? fills_by_tensor[member->tensor->id] : 0;
    int fill = (number - 1) % FSH_FILL_COUNT;
    for (int tries = 0; tries < FSH_FILL_COUNT && taken & 1U << fill; tries++)
        fill = (fill + 1) % FSH_FILL_COUNT;
    FSH_EACH (member, members)
        if (member->tensor)
            fills_by_tensor[member->tensor->id] |= 1U << fill;
    return fill;
}

const FshPalette *fsh_palette_new(const FshSubject *subject, FshMode mode)
{
    FshArena *arena = subject->arena;
    int axis_count = fsh_id_model_axis_count(subject->model);
    FshPalette *palette = FSH_NEW(arena, FshPalette);
    *palette =
        (FshPalette){subject, mode, fsh_id_model_graph(subject->model, mode),
                     FSH_NEW_ARRAY(arena, int, axis_count), FSH_NEW_ARRAY(arena, int, axis_count)};
    unsigned *fills_by_tensor = FSH_NEW_ARRAY(arena, unsigned, subject->fusion->tensors.count);
    int count = 0;
    FshIntList groups = fsh_graph_groups(arena, palette->graph);
    FSH_EACH (group, groups) {
        if (fsh_group_size(palette->graph, group) == 1)
            continue;
        palette->numbers[group] = ++count;
        palette->fills[group] =
            choose_fill(fsh_group_members(arena, palette->graph, group), count, fills_by_tensor);
    }
    return palette;
}

FshMode fsh_telling_mode(const FshFusion *fusion)
{
    FSH_EACH (tensor, fusion->tensors)
        if (tensor->compute_at > 0)
            return FSH_MODE_LOOP;
    return FSH_MODE_EXACT;
}

const char *fsh_group_fill(const FshPalette *palette, const FshAxis *axis)
{
    FshGroup group = fsh_group_of(palette->graph, axis);
    return palette->numbers[group] > 0 && fsh_is_in_focus(palette, axis)
               ? fsh_fill(palette->fills[group])
               : FSH_PLAIN_CELL;
}

int fsh_palette_number(const FshPalette *palette, const FshAxis *axis)
{
    return palette->numbers[fsh_group_of(palette->graph, axis)];
}

bool fsh_is_in_focus(const FshPalette *palette, const FshAxis *axis)
{
    return FSH_ANY(focused, palette->subject->axes, fsh_mapped(palette->graph, axis, focused)) ||
           palette->subject->axes.count == 0;
}

static bool is_long(FshArena *arena, const FshScalar *extent)
{
    return !extent->is_constant && strlen(fsh_scalar_text(arena, extent)) > MOST_EXTENT;
}

const char *fsh_extent_label(FshArena *arena, const FshScalar *extent)
{
    if (is_long(arena, extent))
        return fsh_arena_printf(arena, "<I>%" PRId64 "</I>", fsh_size(extent));
    return fsh_label_text(arena, fsh_scalar_text(arena, extent), MOST_TOOLTIP);
}

const char *fsh_axis_label(FshArena *arena, const FshAxis *axis)
{
    const char *type = fsh_is_hardware_type(axis->parallel)
                           ? fsh_parallel_type_name(axis->parallel)
                           : fsh_parallel_type_label(axis->parallel);
    return fsh_arena_printf(arena, "%c%s%d{%s%s%s}", "irb"[axis->kind], type, axis -> number,
                            fsh_extent_label(arena, axis->extent), axis -> expanded ? " ex " : "",
                            axis->expanded ? fsh_extent_label(arena, axis->expanded) : "");
}

const FshAxis *fsh_real_promotion(const FshIdModel *model, const FshAxis *axis)
{
    const FshAxis *promotion = fsh_promotion(model, axis);
    const FshValGraph *exact = fsh_id_model_graph(model, FSH_MODE_EXACT);
    return promotion && !fsh_mapped(exact, axis, promotion) ? promotion : NULL;
}

void fsh_explain_cells(FshHeading *heading, const FshPalette *palette, FshTensorList tensors)
{
    FshArena *arena = palette->subject->arena;
    bool has_bars = false;
    bool has_values = false;
    FSH_EACH (tensor, tensors) {
        has_bars |= tensor->compute_at > 0;
        FSH_EACH (axis, tensor->loop)
            has_values |= is_long(arena, axis->extent);
    }
    fsh_explain(arena, heading, fsh_fill(0), FSH_SWATCH,
                fsh_arena_printf(arena, "G1, G2…: %s groups", fsh_mode_name(palette->mode)));
    fsh_explain(arena, heading, FSH_FAINT_INK, "□",
                palette->subject->axes.count > 0 ? "out of focus" : "an axis alone");
    if (has_bars)
        fsh_explain(arena, heading, FSH_INK, "▐", "inlined up to here");
    if (has_values)
        fsh_explain(arena, heading, FSH_INK, "{<I>32</I>}", "a long extent, by its value");
}

static const char *numbered(const FshPalette *palette, const FshAxis *axis, const char *markup)
{
    FshArena *arena = palette->subject->arena;
    int number = fsh_palette_number(palette, axis);
    markup = markup ? markup : fsh_axis_label(arena, axis);
    /* Graphviz sets text of one style lower than text of two, so every cell gets two. */
    return number > 0 ? fsh_arena_printf(arena, "<B>G%d </B>%s", number, markup)
                      : fsh_arena_printf(arena, "%s<B> </B>", markup);
}

int fsh_cell_width(const FshPalette *palette, const FshAxis *axis)
{
    return fsh_label_width(numbered(palette, axis, NULL)) + CELL_MARGINS;
}

void fsh_draw_cell(FshCanvas *canvas, const FshPalette *palette, const FshAxis *axis, FshCell cell)
{
    FshArena *arena = canvas->arena;
    cell.stands_out |= fsh_is_in_focus(palette, axis) && palette->subject->axes.count > 0;
    const char *tooltip = fsh_arena_printf(arena, "%s %s", fsh_axis_reference(arena, axis),
                                           fsh_axis_text(arena, axis));
    /* Without a TARGET, Graphviz would leave the ID, which the report reads, out of the SVG. */
    fsh_draw(canvas,
             "<TD PORT=\"a%d\" ID=\"axis%d_%d\" TARGET=\"_self\" TITLE=\"%s\" BORDER=\"%d\" "
             "CELLPADDING=\"%d\" COLOR=\"%s\" BGCOLOR=\"%s\" ROWSPAN=\"%d\" WIDTH=\"%d\" "
             "ALIGN=\"LEFT\"><FONT COLOR=\"" FSH_CELL_INK "\">%s</FONT></TD>",
             axis->id, axis->id, canvas->serial++, fsh_label_text(arena, tooltip, MOST_TOOLTIP),
             cell.stands_out ? 2 : 1, cell.stands_out ? 1 : 2,
             cell.stands_out ? FSH_ACCENT : FSH_RULE, fsh_group_fill(palette, axis),
             MAX(cell.rows, 1), cell.width, numbered(palette, axis, cell.markup));
}

void fsh_draw_gap(FshCanvas *canvas, bool is_bar)
{
    fsh_draw(canvas, "<TD WIDTH=\"4\" HEIGHT=\"20\" FIXEDSIZE=\"TRUE\" CELLPADDING=\"0\"%s></TD>",
             is_bar ? " BGCOLOR=\"" FSH_INK "\"" : "");
}

bool fsh_same_axes(FshAxisList a, FshAxisList b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, sizeof *a.items * a.count) == 0);
}
