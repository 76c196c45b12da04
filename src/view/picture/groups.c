/* One mode's groups twice over: on the left each tensor's axes, and on the right the ValGraph. */
#include "idmodel/promotion.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "view/picture/likeness.h"

enum { MOST_UNFOLDED = 24, MOST_ROWS = 80, MOST_DETAILED = 10, MOST_GROUPS = 120 };
enum { MOST_DEFINITION = 28, MOST_NAME = 30, MOST_MEMBERS = 6, MEMBERS_A_LINE = 2 };
enum { MOST_COLUMNS = 6, MOST_ROWS_ABOVE = 14 };

typedef struct {
    FshCanvas *canvas;
    const FshPalette *palette;
    FshTensorClasses rows;
    bool is_folded;
    int logical_columns; /* 0 if no tensor is transformed, or only loops matter */
    int loop_columns;
    FshAxisList groups;          /* a member of each */
    FshTransformList transforms; /* likewise */
    /* The graph leaves out lone axes and the lists of members, and joins like transforms of one
     * group. The table leaves out the logical axes. */
    bool is_brief;
} Sheet;

static void add_groups(Sheet *sheet, GHashTable *seen, FshAxis *const *axes, int count)
{
    for (int i = 0; i < count; i++)
        if (g_hash_table_add(seen, GINT_TO_POINTER(fsh_group_of(sheet->palette->graph, axes[i]))))
            FSH_PUSH(sheet->palette->subject->arena, sheet->groups, axes[i]);
}

/* A transform among axes that are all alone says nothing of the groups, unless it was asked for. */
static bool is_of_interest(const FshPalette *palette, FshAxis *const *axes, int count)
{
    for (int i = 0; i < count; i++)
        if (fsh_is_in_focus(palette, axes[i]) &&
            (fsh_palette_number(palette, axes[i]) > 0 || palette->subject->tensors.count > 0))
            return true;
    return false;
}

static void collect(Sheet *sheet)
{
    const FshPalette *palette = sheet->palette;
    FshArena *arena = palette->subject->arena;
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) transform_groups = g_hash_table_new(NULL, NULL);
    bool is_transformed = false;
    FSH_EACH (row, sheet->rows) {
        const FshTensor *tensor = row.items[0];
        is_transformed |= !fsh_same_axes(tensor->logical, tensor->loop);
        sheet->logical_columns = MAX(sheet->logical_columns, tensor->logical.count);
        sheet->loop_columns = MAX(sheet->loop_columns, tensor->loop.count);
        FshAxisList axes = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, axes)
            if (fsh_palette_number(palette, axis) > 0 && fsh_is_in_focus(palette, axis))
                add_groups(sheet, groups, &axis, 1);

        FshTransformList transforms = fsh_tensor_transforms(arena, tensor);
        FSH_EACH (transform, transforms) {
            int group = fsh_transform_group_of(palette->graph, transform);
            if ((!is_of_interest(palette, transform->inputs, transform->input_count) &&
                 !is_of_interest(palette, transform->outputs, transform->output_count)) ||
                !g_hash_table_add(transform_groups, GINT_TO_POINTER(group)))
                continue;
            FSH_PUSH(arena, sheet->transforms, transform);
            add_groups(sheet, groups, transform->inputs, transform->input_count);
            add_groups(sheet, groups, transform->outputs, transform->output_count);
        }
    }
    sheet->is_brief = sheet->groups.count > MOST_DETAILED && palette->subject->tensors.count == 0;
    if (!is_transformed || palette->mode == FSH_MODE_LOOP ||
        (sheet->is_brief && sheet->logical_columns + sheet->loop_columns > MOST_COLUMNS))
        sheet->logical_columns = 0;
}

static void draw_loop_cell(const Sheet *sheet, const FshAxis *axis)
{
    FshArena *arena = sheet->canvas->arena;
    const FshPalette *palette = sheet->palette;
    const FshAxis *promotion =
        palette->mode == FSH_MODE_LOOP ? fsh_real_promotion(palette->subject->model, axis) : NULL;
    const char *label = fsh_axis_label(arena, axis);
    if (promotion)
        label = fsh_arena_printf(arena, "%s<B>→%s</B>", label,
                                 fsh_extent_label(arena, promotion->extent));
    fsh_draw_cell(sheet->canvas, palette, axis, (FshCell){.markup = label});
}

static void draw_row(const Sheet *sheet, FshTensorList alike)
{
    FshCanvas *canvas = sheet->canvas;
    const FshTensor *tensor = alike.items[0];
    fsh_draw(canvas, "<TR><TD ALIGN=\"LEFT\">%s </TD>",
             sheet->is_folded ? fsh_class_names(canvas->arena, alike,
                                                strlen(tensor->name) > MOST_DEFINITION / 2 ? 1 : 2)
                              : fsh_definition_label(canvas->arena, tensor, MOST_DEFINITION));
    for (int i = 0; i < sheet->logical_columns; i++)
        if (i < tensor->logical.count)
            fsh_draw_cell(canvas, sheet->palette, tensor->logical.items[i], (FshCell){0});
        else
            fsh_draw(canvas, "<TD></TD>");
    fsh_draw(canvas, "<TD WIDTH=\"12\"></TD>");
    for (int i = 0; i < sheet->loop_columns; i++) {
        if (i < tensor->loop.count)
            draw_loop_cell(sheet, tensor->loop.items[i]);
        else
            fsh_draw(canvas, "<TD></TD>");
        fsh_draw_gap(canvas, i + 1 == tensor->compute_at);
    }
    fsh_draw(canvas, "</TR>\n");
}

static void draw_table(const Sheet *sheet)
{
    FshCanvas *canvas = sheet->canvas;
    fsh_draw(canvas, "tensors [label=<" FSH_TABLE "<TR><TD></TD>");
    if (sheet->logical_columns > 0)
        fsh_draw(canvas, "<TD ALIGN=\"LEFT\" COLSPAN=\"%d\">%s</TD>", sheet->logical_columns,
                 fsh_faint(canvas->arena, "logical axes"));
    fsh_draw(canvas, "<TD></TD><TD ALIGN=\"LEFT\" COLSPAN=\"%d\">%s</TD></TR>\n",
             MAX(2 * sheet->loop_columns, 1),
             fsh_faint(canvas->arena, "loop axes, outermost first"));
    FSH_EACH (row, sheet->rows)
        draw_row(sheet, row);
    fsh_draw(canvas, "</TABLE>>]\n");
}

static const char *members_label(FshArena *arena, FshAxisList members)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int shown = members.count > MOST_MEMBERS ? MOST_MEMBERS - 1 : members.count;
    for (int i = 0; i < MIN(members.count, MOST_MEMBERS); i++) {
        g_string_append(text, i % MEMBERS_A_LINE ? "  " : i > 0 ? "<BR ALIGN=\"LEFT\"/>" : "");
        if (i < shown)
            g_string_append(text, fsh_label_text(arena, fsh_axis_reference(arena, members.items[i]),
                                                 MOST_NAME));
        else
            g_string_append_printf(text, "+%d", members.count - shown);
    }
    return fsh_arena_printf(arena, "<FONT POINT-SIZE=\"11\">%s<BR ALIGN=\"LEFT\"/></FONT>",
                            text->str);
}

/* The member whose extent is the group's: its promotion, or one that is not a broadcast. */
static const FshAxis *widest_member(const FshPalette *palette, FshAxisList members)
{
    const FshAxis *widest = members.items[0];
    if (palette->mode == FSH_MODE_LOOP && fsh_promotion(palette->subject->model, widest))
        return fsh_promotion(palette->subject->model, widest);
    FSH_EACH (member, members)
        if (fsh_size(member->extent) > fsh_size(widest->extent))
            widest = member;
    return widest;
}

static bool is_drawn(const Sheet *sheet, const FshAxis *axis)
{
    return !sheet->is_brief || fsh_palette_number(sheet->palette, axis) > 0;
}

static bool is_promoted(const FshPalette *palette, FshAxisList members)
{
    return FSH_ANY(member, members,
                   palette->mode == FSH_MODE_LOOP &&
                       fsh_real_promotion(palette->subject->model, member));
}

static void draw_group(const Sheet *sheet, const FshAxis *axis)
{
    FshCanvas *canvas = sheet->canvas;
    FshArena *arena = canvas->arena;
    FshGroup group = fsh_group_of(sheet->palette->graph, axis);
    FshAxisList members = fsh_group_members(arena, sheet->palette->graph, group);
    const FshAxis *widest = widest_member(sheet->palette, members);
    fsh_draw(canvas, "group%d [label=<%s<TR>", group,
             sheet->is_brief ? "<TABLE BORDER=\"0\" CELLSPACING=\"0\">" : FSH_CARD);
    fsh_draw_cell(canvas, sheet->palette, axis,
                  (FshCell){.markup = fsh_extent_label(arena, widest->extent)});
    if (!sheet->is_brief)
        fsh_draw(canvas, "</TR><TR><TD ALIGN=\"LEFT\">%s</TD>", members_label(arena, members));
    if (!sheet->is_brief && is_promoted(sheet->palette, members))
        fsh_draw(canvas, "</TR><TR><TD ALIGN=\"LEFT\">%s</TD>",
                 fsh_accented(arena, fsh_arena_printf(
                                         arena, "→ %s",
                                         fsh_label_text(arena, fsh_axis_reference(arena, widest),
                                                        MOST_NAME))));
    fsh_draw(canvas, "</TR></TABLE>>]\n");
}

static void draw_once(const Sheet *sheet, GHashTable *drawn, char *statement)
{
    if (g_hash_table_add(drawn, statement))
        fsh_draw(sheet->canvas, "%s\n", statement);
}

static void draw_transform_group(const Sheet *sheet, GHashTable *drawn,
                                 const FshTransform *transform)
{
    FshArena *arena = sheet->canvas->arena;
    const FshValGraph *graph = sheet->palette->graph;
    const FshAxis *first = transform->inputs[0];
    const FshAxis *last = transform->inputs[transform->input_count - 1];
    if ((!is_drawn(sheet, first) && !is_drawn(sheet, last)) ||
        (!is_drawn(sheet, transform->outputs[0]) &&
         !is_drawn(sheet, transform->outputs[transform->output_count - 1])))
        return;
    const char *name = fsh_label_text(arena, fsh_transform_name(arena, transform), MOST_NAME);
    const char *node = sheet->is_brief
                           ? fsh_arena_printf(arena, "\"%s of %d %d\"", name,
                                              fsh_group_of(graph, first), fsh_group_of(graph, last))
                           : fsh_arena_printf(arena, "transform%d", transform->id);
    draw_once(sheet, drawn,
              fsh_arena_printf(arena, "%s [margin=\"0.04,0.01\" label=<%s>]", node,
                               fsh_faint(arena, name)));
    for (int i = 0; i < transform->input_count; i++)
        if (is_drawn(sheet, transform->inputs[i]))
            draw_once(sheet, drawn,
                      fsh_arena_printf(arena, "group%d -> %s [arrowhead=none headport=w]",
                                       fsh_group_of(graph, transform->inputs[i]), node));
    for (int i = 0; i < transform->output_count; i++)
        if (is_drawn(sheet, transform->outputs[i]))
            draw_once(sheet, drawn,
                      fsh_arena_printf(arena, "%s -> group%d [tailport=e]", node,
                                       fsh_group_of(graph, transform->outputs[i])));
}

/* The graph goes under a short table, and beside a tall one. */
static bool is_tall(const Sheet *sheet)
{
    return sheet->rows.count > MOST_ROWS_ABOVE;
}

static void draw_graph(const Sheet *sheet)
{
    if (sheet->groups.count == 0)
        return;
    /* Graphviz packs named subgraphs in no set order, and nameless ones as they come. */
    fsh_draw(sheet->canvas, "{ subgraph cluster_graph {\npencolor=transparent label=<%s>\n",
             fsh_faint(sheet->canvas->arena, "how the groups derive from each other"));
    FSH_EACH (axis, sheet->groups)
        if (is_drawn(sheet, axis))
            draw_group(sheet, axis);
    g_autoptr(GHashTable) drawn = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (transform, sheet->transforms)
        draw_transform_group(sheet, drawn, transform);
    fsh_draw(sheet->canvas, "} }\n");
    FSH_EACH (axis, sheet->groups)
        if (is_tall(sheet) && is_drawn(sheet, axis) && !axis->definition)
            fsh_draw(sheet->canvas, "tensors -> group%d [style=invis]\n",
                     fsh_group_of(sheet->palette->graph, axis));
}

static FshHeading heading_of(const Sheet *sheet, FshTensorList tensors)
{
    static const char *const meanings[FSH_MODE_COUNT] = {
        [FSH_MODE_EXACT] = "one extent, one index",
        [FSH_MODE_ALMOST_EXACT] = "exact, trivial transforms aside, or equal parts",
        [FSH_MODE_BROADCAST] = "exact, or a broadcast and what it stands for",
        [FSH_MODE_PERMISSIVE] = "broadcast, even through merges",
        [FSH_MODE_LOOP] = "axes that share one loop",
    };
    const FshPalette *palette = sheet->palette;
    FshArena *arena = palette->subject->arena;
    FshHeading heading = {fsh_arena_printf(arena, "The %s groups: %s", fsh_mode_name(palette->mode),
                                           meanings[palette->mode]),
                          .attributes =
                              fsh_arena_printf(arena, "rankdir=LR ranksep=0.25 nodesep=0.08 %s",
                                               is_tall(sheet) ? "" : "pack=16 packmode=array_it2")};
    fsh_explain_cells(&heading, palette, tensors);
    bool has_promotions = FSH_ANY(tensor, tensors, is_promoted(palette, tensor->loop));
    if (has_promotions)
        fsh_explain(arena, &heading, FSH_INK, "<B>→</B>", "promoted to");
    if (sheet->is_brief || sheet->is_folded)
        heading.remark = "This is a summary. Name tensors to see all their axes and groups.";
    return heading;
}

const char *fsh_draw_groups(const FshSubject *subject, FshMode mode, GError **error)
{
    Sheet sheet = {.palette = fsh_palette_new(subject, mode)};
    FshTensorList tensors = fsh_subject_tensors(subject, sheet.palette->graph);
    sheet.is_folded = tensors.count > MOST_UNFOLDED && subject->tensors.count == 0;
    sheet.rows = fsh_classes_alike(sheet.palette, tensors,
                                   sheet.is_folded ? FSH_FOLD_SAME_CELLS : FSH_FOLD_NONE);
    collect(&sheet);
    int group_count = FSH_SUM(int, axis, sheet.groups, is_drawn(&sheet, axis));
    if (!fsh_check_picture_size(sheet.rows.count, MOST_ROWS, "kinds of tensor", FSH_LAST(tensors),
                                error) ||
        !fsh_check_picture_size(group_count, MOST_GROUPS, "groups", FSH_LAST(tensors), error))
        return NULL;

    FshHeading heading = heading_of(&sheet, tensors);
    sheet.canvas = fsh_canvas_new(subject->arena, &heading);
    draw_table(&sheet);
    draw_graph(&sheet);
    return fsh_canvas_finish(sheet.canvas);
}
