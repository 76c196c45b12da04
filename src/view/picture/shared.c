/* Shared memory as offset against time, with a box for each buffer. */
#include "kernel/print.h"
#include "lower/plan.h"
#include "view/picture/plane.h"

enum { MOST_BUFFERS = 60, PLOT_WIDTH = 420, PLOT_HEIGHT = 200 };
enum { LEFT_MARGIN = 70, RIGHT_MARGIN = 30, TOP_MARGIN = 54, BOTTOM_MARGIN = 34, LINE_HEIGHT = 16 };
/* The least room between two marks, so that the smallest buffer still holds its label. */
enum { LEAST_WIDTH = 190, LEAST_HEIGHT = 40, CHARACTER_WIDTH = 8 };

/* Proportional, except that no two marks are closer than a least distance. */
typedef struct {
    FSH_LIST(int64_t) marks;
    int *places;
} Scale;

typedef struct {
    FshCanvas *canvas;
    const FshKernelPlan *kernel;
    const FshProgram *program;
    Scale time;
    Scale offset;
    FshPlanePoint origin; /* of the axes */
} Plot;

FSH_DEFINE_ORDER(compare_marks, int64_t, mark, mark)

static void spread_marks(FshArena *arena, Scale *scale, int length, int least)
{
    int64_t *marks = scale->marks.items;
    qsort(marks, scale->marks.count, sizeof *marks, compare_marks);
    int64_t range = MAX(FSH_LAST(scale->marks) - marks[0], 1);
    scale->places = FSH_NEW_ARRAY(arena, int, scale->marks.count);
    int count = 1;
    for (int i = 1; i < scale->marks.count; i++) {
        if (marks[i] == marks[count - 1])
            continue;
        marks[count] = marks[i];
        int64_t step = (marks[count] - marks[count - 1]) * length / range;
        scale->places[count] = scale->places[count - 1] + (int)MAX(step, least);
        count++;
    }
    scale->marks.count = count;
}

static int place_of(const Scale *scale, int64_t mark)
{
    const int64_t *found =
        bsearch(&mark, scale->marks.items, scale->marks.count, sizeof mark, compare_marks);
    return scale->places[found - scale->marks.items];
}

static int length_of(const Scale *scale)
{
    return scale->places[scale->marks.count - 1];
}

static void measure(Plot *plot)
{
    FshArena *arena = plot->canvas->arena;
    FSH_PUSH(arena, plot->offset.marks, 0);
    for (int i = 0; i < plot->kernel->kernel->shared.count; i++) {
        const FshPlacedBuffer *place = &plot->kernel->shared_places[i];
        FSH_PUSH(arena, plot->time.marks, place->first);
        FSH_PUSH(arena, plot->time.marks, place->last);
        FSH_PUSH(arena, plot->offset.marks, place->offset);
        FSH_PUSH(arena, plot->offset.marks, place->offset + place->bytes);
    }
    spread_marks(arena, &plot->time, PLOT_WIDTH, LEAST_WIDTH);
    spread_marks(arena, &plot->offset, PLOT_HEIGHT, LEAST_HEIGHT);
}

static const char *title_of(const Plot *plot)
{
    FshArena *arena = plot->canvas->arena;
    FshPlacement placement = plot->kernel->shared_placement;
    return fsh_arena_printf(arena, "<B>%s</B>: %" PRId64 " bytes; at most %" PRId64 " live at once",
                            plot->kernel->kernel->name, placement.total_bytes,
                            placement.lower_bound);
}

static FshRectangle panel_size(const Plot *plot)
{
    int width = LEFT_MARGIN + MAX(length_of(&plot->time), LEAST_WIDTH);
    return (FshRectangle){.width = MAX(width, fsh_label_width(title_of(plot))) + RIGHT_MARGIN,
                          .height = TOP_MARGIN + length_of(&plot->offset) + BOTTOM_MARGIN};
}

static void draw_frame(const Plot *plot, FshRectangle panel)
{
    enum { TICK = 5, INSET = 10 };
    FshCanvas *canvas = plot->canvas;
    FshArena *arena = canvas->arena;
    FshPlanePoint origin = plot->origin;
    fsh_place_box(canvas, panel,
                  "style=\"rounded,filled\" color=\"" FSH_RULE "\" fillcolor=\"" FSH_PANEL "\"");
    fsh_place_text(
        canvas,
        (FshRectangle){panel.x + INSET, panel.y + INSET, panel.width - 2 * INSET, LINE_HEIGHT},
        "LEFT", title_of(plot));
    FshRectangle label = {panel.x, 0, LEFT_MARGIN - 2 * TICK, 0};
    for (int i = 0; i < plot->offset.marks.count; i++) {
        label.y = origin.y - plot->offset.places[i];
        fsh_place_line(canvas, (FshPlanePoint){origin.x - TICK, label.y},
                       (FshPlanePoint){origin.x, label.y}, "");
        fsh_place_text(canvas, label, "RIGHT",
                       fsh_integer_text(arena, plot->offset.marks.items[i]));
    }
    FshPlanePoint top = {origin.x, label.y};
    label.y -= LINE_HEIGHT;
    fsh_place_text(canvas, label, "RIGHT", fsh_faint(arena, "byte"));
    int width = MAX(length_of(&plot->time), LEAST_WIDTH);
    fsh_place_line(canvas, origin, top, "");
    fsh_place_line(canvas, origin, (FshPlanePoint){origin.x + width, origin.y}, "");
    fsh_place_text(canvas, (FshRectangle){origin.x, origin.y, width, BOTTOM_MARGIN - TICK}, "RIGHT",
                   fsh_faint(arena, "time →"));
}

static const char *buffer_details(const Plot *plot, const FshLowering *lowering, int index)
{
    FshArena *arena = plot->canvas->arena;
    const FshSharedLife *life = &plot->kernel->shared_lives[index];
    const char *text =
        fsh_arena_printf(arena, "%" PRId64 " bytes", plot->kernel->shared_places[index].bytes);
    const FshTensor *tensor = fsh_buffer_tensor(plot->program, life->buffer);
    if (tensor && tensor->stages > 1)
        text = fsh_arena_printf(arena, "%s, %d stages", text, tensor->stages);
    if (tensor && fsh_plan_of(lowering, tensor)->working->padding > 0)
        text = fsh_arena_printf(arena, "%s, padded", text);
    int first = life->first_use->position.line;
    int last = life->last_use->position.line;
    return first == last ? fsh_arena_printf(arena, "%s, line %d", text, first)
                         : fsh_arena_printf(arena, "%s, lines %d–%d", text, first, last);
}

static void draw_buffer(const Plot *plot, const FshLowering *lowering, int index, bool is_in_focus)
{
    FshArena *arena = plot->canvas->arena;
    const FshPlacedBuffer *place = &plot->kernel->shared_places[index];
    int left = place_of(&plot->time, place->first);
    int right = place_of(&plot->time, place->last);
    int low = place_of(&plot->offset, place->offset);
    int high = place_of(&plot->offset, place->offset + place->bytes);
    if (left == right || low == high)
        return;
    FshRectangle box = {plot->origin.x + left + 1, plot->origin.y - high + 1, right - left - 2,
                        high - low - 2};
    fsh_place_box(plot->canvas, box,
                  fsh_arena_printf(arena, "style=filled color=\"" FSH_RULE "\" fillcolor=\"%s\"",
                                   is_in_focus ? fsh_fill(index) : FSH_PLAIN_CELL));
    const char *name = fsh_label_text(arena, plot->kernel->kernel->shared.items[index]->name,
                                      box.width / CHARACTER_WIDTH);
    const char *lines[] = {fsh_arena_printf(arena, "<B>%s</B>", name),
                           fsh_arena_printf(arena,
                                            "<FONT " FSH_PROSE " POINT-SIZE=\"11\">%s</FONT>",
                                            buffer_details(plot, lowering, index))};
    box.y -= LINE_HEIGHT / 2;
    for (int i = 0; i < 2; i++, box.y += LINE_HEIGHT)
        fsh_place_text(
            plot->canvas, box, "CENTER",
            fsh_arena_printf(arena, "<FONT COLOR=\"" FSH_CELL_INK "\">%s</FONT>", lines[i]));
}

static bool is_in_focus(const FshSubject *subject, const FshTensor *held)
{
    if (FSH_HAS(subject->tensors, held))
        return true;
    return FSH_ANY(axis, subject->axes, axis->tensor && axis->tensor == held) ||
           subject->tensors.count + subject->axes.count == 0;
}

const char *fsh_draw_shared_memory(const FshSubject *subject, const FshLowering *lowering,
                                   GError **error)
{
    FshKernelPlanList kernels = fsh_kernel_plans(lowering);
    int count = FSH_SUM(int, kernel, kernels, kernel->kernel->shared.count);
    if (count > MOST_BUFFERS)
        return fsh_fail_null(error, FSH_ERROR_LIMIT,
                             "this picture would have %d buffers, and more than %d cannot be read; "
                             "`smem` lists them",
                             count, MOST_BUFFERS);
    FshArena *arena = subject->arena;
    FshHeading heading = {"Shared memory", .remark = "No kernel uses any.",
                          .attributes = FSH_PLANE};
    if (count > 0)
        heading.remark =
            "A buffer lives from the barrier before its first use to the one after its "
            "last. Small boxes are enlarged.";
    FshCanvas *canvas = fsh_canvas_new(arena, &heading);
    fsh_print_program(arena, fsh_lowering_program(lowering)); /* for the lines of uses */
    FSH_LIST(Plot) plots = {0};
    FshRectangle *panels = FSH_NEW_ARRAY(arena, FshRectangle, kernels.count);
    FSH_EACH (kernel, kernels) {
        if (kernel->kernel->shared.count == 0)
            continue;
        Plot plot = {.canvas = canvas, .kernel = kernel, .program = fsh_lowering_program(lowering)};
        measure(&plot);
        panels[plots.count] = panel_size(&plot);
        FSH_PUSH(arena, plots, plot);
    }
    fsh_arrange_panels(panels, plots.count);
    for (int i = 0; i < plots.count; i++) {
        Plot *plot = &plots.items[i];
        plot->origin = (FshPlanePoint){panels[i].x + LEFT_MARGIN,
                                       panels[i].y + panels[i].height - BOTTOM_MARGIN};
        draw_frame(plot, panels[i]);
        FshBufferList buffers = plot->kernel->kernel->shared;
        for (int b = 0; b < buffers.count; b++)
            draw_buffer(plot, lowering, b,
                        is_in_focus(subject, fsh_buffer_tensor(plot->program, buffers.items[b])));
    }
    return fsh_canvas_finish(canvas);
}
