/* A panel for each tensor: its domains as rows, and the transforms between them. */
#include "view/picture/derivation.h"
#include "view/picture/likeness.h"

enum { MOST_UNFOLDED = 6, MOST_DETAILED = 12, MOST_DETAILED_AXES = 100 };
enum { MOST_PANELS = 36, MOST_AXES = 1200 };
enum { MOST_NAMES = 1, MOST_DEFINITION = 40, MOST_NAME = 14 };
enum { MARGIN = 8, LINE_HEIGHT = 16, TITLE_HEIGHT = 30, ARROW_HEIGHT = 16 };

typedef struct {
    const FshTensor *tensor;
    const char *title;
    const char *others; /* that it stands for, or NULL */
    const FshDerivation *loops;
    const FshDerivation *allocation; /* or NULL, if that is one of the other domains */
    bool has_promotions;
} Panel;

/* Equal domains share the row of the later one. */
static FshDomainRows loop_rows(FshArena *arena, const FshTensor *tensor)
{
    FshDomainRows rows = {0};
    if (!fsh_same_axes(tensor->root, tensor->logical))
        FSH_PUSH(arena, rows, (FshDomainRow){"root", tensor->root, 0});
    if (!fsh_same_axes(tensor->logical, tensor->loop))
        FSH_PUSH(arena, rows, (FshDomainRow){"logical", tensor->logical, 0});
    FSH_PUSH(arena, rows, (FshDomainRow){"loop", tensor->loop, tensor->compute_at});
    return rows;
}

static Panel lay_out_panel(const FshPalette *palette, FshTensorList alike)
{
    FshArena *arena = palette->subject->arena;
    const FshTensor *tensor = alike.items[0];
    Panel panel = {tensor, .loops = fsh_lay_out_derivation(palette, loop_rows(arena, tensor))};
    const char *layout = "";
    if (tensor->has_allocation && fsh_same_axes(tensor->allocation, tensor->loop)) {
        layout = ", allocated as its loops";
    } else if (!fsh_same_axes(tensor->allocation, tensor->logical)) {
        FshDomainRows rows = {0};
        FSH_PUSH(arena, rows, (FshDomainRow){"logical", tensor->logical, 0});
        FSH_PUSH(arena, rows, (FshDomainRow){"alloc", tensor->allocation, 0});
        panel.allocation = fsh_lay_out_derivation(palette, rows);
    }
    const char *place = fsh_arena_printf(arena, "%s%s", fsh_memory_name(tensor->memory), layout);
    panel.title =
        fsh_arena_printf(arena, "%s  %s", fsh_definition_label(arena, tensor, MOST_DEFINITION),
                         fsh_faint(arena, place));
    FshTensorList others = {alike.items + 1, alike.count - 1, 0};
    if (others.count > 0)
        panel.others = fsh_arena_printf(arena, "%s %s", fsh_faint(arena, "also"),
                                        fsh_class_names(arena, others, MOST_NAMES));
    FSH_EACH (axis, tensor->loop)
        panel.has_promotions |= fsh_real_promotion(palette->subject->model, axis) != NULL;
    return panel;
}

static int loops_height(const Panel *panel)
{
    return fsh_derivation_size(panel->loops).y +
           (panel->has_promotions ? ARROW_HEIGHT + 2 * LINE_HEIGHT : 0);
}

static FshRectangle panel_size(const Panel *panel)
{
    int width = fsh_derivation_size(panel->loops).x;
    int height = TITLE_HEIGHT + loops_height(panel) + MARGIN;
    width = MAX(width, fsh_label_width(panel->title) +
                           (panel->others ? MARGIN + fsh_label_width(panel->others) : 0));
    if (panel->allocation) {
        width = MAX(width, fsh_derivation_size(panel->allocation).x);
        height += LINE_HEIGHT + fsh_derivation_size(panel->allocation).y;
    }
    return (FshRectangle){.width = width + 2 * MARGIN, .height = height};
}

static void draw_promotions(FshCanvas *canvas, const FshIdModel *model, const Panel *panel,
                            FshPlanePoint corner)
{
    FshArena *arena = canvas->arena;
    for (int i = 0; i < panel->tensor->loop.count; i++) {
        const FshAxis *promotion = fsh_real_promotion(model, panel->tensor->loop.items[i]);
        if (!promotion)
            continue;
        FshPlanePoint foot = fsh_derivation_foot(panel->loops, i);
        FshPlanePoint from = {corner.x + foot.x, corner.y + foot.y};
        FshPlanePoint to = {from.x, from.y + ARROW_HEIGHT};
        fsh_place_curve(canvas, from, to, true, "penwidth=1.5 color=\"" FSH_ACCENT "\"");
        const char *owner = promotion->tensor ? promotion->tensor->name : "(replayed)";
        const char *lines[] = {fsh_axis_label(arena, promotion),
                               fsh_label_text(arena, owner, MOST_NAME)};
        for (int line = 0; line < 2; line++)
            fsh_place_text(canvas, (FshRectangle){to.x, to.y + line * LINE_HEIGHT, 0, LINE_HEIGHT},
                           "CENTER", fsh_accented(arena, lines[line]));
    }
}

static void draw_panel(FshCanvas *canvas, const FshIdModel *model, const Panel *panel,
                       FshRectangle box)
{
    fsh_place_box(canvas, box,
                  "style=\"rounded,filled\" color=\"" FSH_RULE "\" fillcolor=\"" FSH_PANEL "\"");
    FshRectangle line = {box.x + MARGIN, box.y + MARGIN, box.width - 2 * MARGIN, LINE_HEIGHT};
    fsh_place_text(canvas, line, "LEFT", panel->title);
    if (panel->others)
        fsh_place_text(canvas, line, "RIGHT", panel->others);
    FshPlanePoint corner = {box.x + MARGIN, box.y + TITLE_HEIGHT};
    fsh_draw_derivation(canvas, panel->loops, corner);
    draw_promotions(canvas, model, panel, corner);
    corner.y += loops_height(panel) + LINE_HEIGHT;
    if (panel->allocation)
        fsh_draw_derivation(canvas, panel->allocation, corner);
}

/* Where a class's tensors differ, the one that is inlined furthest tells most. */
static void choose_representatives(FshTensorClasses classes)
{
    FSH_EACH (alike, classes)
        for (int i = 1; i < alike.count; i++)
            if (alike.items[i]->compute_at > alike.items[0]->compute_at) {
                FshTensor *first = alike.items[0];
                alike.items[0] = alike.items[i];
                alike.items[i] = first;
            }
}

static int count_axes(FshArena *arena, FshTensorClasses classes)
{
    return FSH_SUM(int, alike, classes, fsh_tensor_axes(arena, alike.items[0]).count);
}

static FshFolding choose_folding(const FshPalette *palette, FshTensorList tensors)
{
    if (palette->subject->tensors.count > 0 || tensors.count <= MOST_UNFOLDED)
        return FSH_FOLD_NONE;
    FshTensorClasses classes = fsh_classes_alike(palette, tensors, FSH_FOLD_SAME_CELLS);
    return classes.count <= MOST_DETAILED &&
                   count_axes(palette->subject->arena, classes) <= MOST_DETAILED_AXES
               ? FSH_FOLD_SAME_CELLS
               : FSH_FOLD_SAME_TRANSFORMS;
}

const char *fsh_draw_transforms(const FshSubject *subject, GError **error)
{
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, fsh_telling_mode(subject->fusion));
    FshTensorList tensors = fsh_subject_tensors(subject, palette->graph);
    FshFolding folding = choose_folding(palette, tensors);
    FshTensorClasses classes = fsh_classes_alike(palette, tensors, folding);
    choose_representatives(classes);
    if (!fsh_check_picture_size(classes.count, MOST_PANELS, "kinds of tensor", FSH_LAST(tensors),
                                error) ||
        !fsh_check_picture_size(count_axes(arena, classes), MOST_AXES, "axes", FSH_LAST(tensors),
                                error))
        return NULL;

    Panel *panels = FSH_NEW_ARRAY(arena, Panel, classes.count);
    FshRectangle *boxes = FSH_NEW_ARRAY(arena, FshRectangle, classes.count);
    bool has_promotions = false;
    for (int i = 0; i < classes.count; i++) {
        panels[i] = lay_out_panel(palette, classes.items[i]);
        boxes[i] = panel_size(&panels[i]);
        has_promotions |= panels[i].has_promotions;
    }
    fsh_arrange_panels(boxes, classes.count);

    FshHeading heading = {"Transforms", .attributes = FSH_PLANE};
    fsh_explain_cells(&heading, palette, tensors);
    if (has_promotions)
        fsh_explain(arena, &heading, FSH_ACCENT, "↓", "promoted to");
    if (folding == FSH_FOLD_SAME_TRANSFORMS)
        heading.remark = "One tensor stands for all with the same transforms. Name tensors to see "
                         "their own extents, groups and inlining.";
    FshCanvas *canvas = fsh_canvas_new(arena, &heading);
    for (int i = 0; i < classes.count; i++)
        draw_panel(canvas, subject->model, &panels[i], boxes[i]);
    return fsh_canvas_finish(canvas);
}
