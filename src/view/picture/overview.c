#include "view/picture/overview.h"

#include "view/picture/diagram.h"
#include "view/picture/kernel_view.h"
#include "view/picture/slides.h"

enum { MOST_LINE = 46, MOST_PARTS = 12, MOST_LOOPS = 8, MOST_KERNELS_JOINED = 12, INSET = 8 };

static bool leaves_kernel(const FshTensor *tensor)
{
    return tensor->is_output ||
           FSH_ANY(use, tensor->uses, fsh_result(use)->segment != tensor->segment);
}

/* The tensor whose loops say most about the kernel: the one that covers most, reductions first. */
static const FshTensor *main_tensor(const FshKernelView *kernel)
{
    const FshTensor *best = NULL;
    double most = 0;
    FSH_EACH (tensor, kernel->computed) {
        double weight = 1 + 0.1 * tensor->compute_at;
        FSH_EACH (axis, tensor->loop)
            weight *= axis->kind == FSH_AXIS_BROADCAST ? 1 : (double)fsh_size(axis->extent);
        if (weight > most) {
            best = tensor;
            most = weight;
        }
    }
    return best;
}

static FshScene *loops_of(const FshPalette *palette, const FshKernelView *kernel)
{
    FshArena *arena = palette->subject->arena;
    FshScene *scene = fsh_scene_new(arena);
    const FshTensor *tensor = main_tensor(kernel);
    FshPlanePoint at = {0};
    for (int i = 0; tensor && i < MIN(tensor->loop.count, MOST_LOOPS); i++) {
        FshAxisList axis = {&tensor->loop.items[i], 1, 1};
        const char *label = fsh_named_label(palette, axis.items[0],
                                            fsh_members_label(palette, axis, FSH_SHORT_EXTENT));
        double width = fsh_cell_width(label);
        if (at.x + width > MOST_LINE * fsh_label_width(" "))
            at = (FshPlanePoint){0, at.y + FSH_CELL_HEIGHT + 2};
        fsh_put_cell(scene, (FshRectangle){at.x, at.y, width, FSH_CELL_HEIGHT}, label,
                     fsh_cell_style(palette, axis.items[0]));
        at.x += width + 2;
    }
    return scene;
}

static void add_line(FshArena *arena, FshTextList *lines, const char *name, const char *label)
{
    if (*label)
        FSH_PUSH(arena, *lines,
                 fsh_arena_printf(arena, "%s %s", fsh_styled(arena, FSH_FAINT, name), label));
}

static void add_pages(FshArena *arena, FshTextList *lines, FshPlacedParts parts, int length)
{
    bool is_cut = FSH_LAST(parts).page == 0;
    while (parts.count > 0 && FSH_LAST(parts).page == 0)
        parts.count--;
    if (parts.count == 0) {
        FSH_PUSH(arena, *lines, fsh_styled(arena, FSH_ACCENTED, "not drawn"));
        return;
    }
    int first = parts.items[0].page + length;
    int last = FSH_LAST(parts).page + length;
    const char *pages = first == last ? fsh_arena_printf(arena, "page %d", first)
                                      : fsh_arena_printf(arena, "pages %d–%d", first, last);
    FSH_PUSH(
        arena, *lines,
        fsh_styled(arena, FSH_ACCENTED,
                   is_cut ? fsh_arena_printf(arena, "%s; the rest is not drawn", pages) : pages));
    if (first == last || last - first >= MOST_PARTS)
        return;
    for (int i = 0; i < parts.count; i++)
        if (parts.items[i].caption && (i == 0 || parts.items[i].page > parts.items[i - 1].page))
            add_line(arena, lines,
                     fsh_arena_printf(arena, "%3d from", parts.items[i].page + length),
                     parts.items[i].caption);
}

static FshScene *card_of(const FshPalette *palette, const FshKernelView *kernel,
                         FshPlacedParts parts, int length)
{
    FshArena *arena = palette->subject->arena;
    FshTensorList written = FSH_SELECT(arena, tensor, kernel->computed, leaves_kernel(tensor));
    FshTextList lines = {0};
    FSH_PUSH(arena, lines, kernel->name ? kernel->name : fsh_styled(arena, FSH_BOLD, "One kernel"));
    add_line(arena, &lines, fsh_count_text(arena, kernel->computed.count, "step"),
             fsh_operations_label(arena, kernel->computed, MOST_LINE - INSET));
    add_line(arena, &lines, "reads", fsh_names_label(arena, kernel->read, MOST_LINE - INSET));
    add_line(arena, &lines, "writes", fsh_names_label(arena, written, MOST_LINE - INSET));
    add_pages(arena, &lines, parts, length);

    FshScene *text = fsh_card(arena, lines, (FshBoxStyle){0});
    FshScene *loops = loops_of(palette, kernel);
    FshScene *card = fsh_scene_new(arena);
    fsh_put_box(card,
                (FshRectangle){0, 0, MAX(text->size.x, loops->size.x + 2 * INSET),
                               text->size.y + loops->size.y + INSET},
                FSH_CARD);
    fsh_put_scene(card, text, (FshPlanePoint){0}, 1);
    fsh_put_scene(card, loops, (FshPlanePoint){INSET, text->size.y}, 1);
    return card;
}

/* `nodes` has, by segment, 1 + the node that stands for it. */
static void join_kernels(FshDiagram *diagram, const FshSubject *subject, const int *nodes)
{
    FshOpList ops = fsh_id_model_ops(subject->model);
    FSH_EACH (op, ops)
        FSH_EACH (operand, op->operands) {
            const FshTensor *source = operand.tensor;
            int segment = fsh_result(op)->segment;
            if (!source || source->is_input || source->segment == segment)
                continue;
            int from = nodes[source->segment] - 1;
            int to = nodes[segment] - 1;
            if (from >= 0 && to >= 0 &&
                !FSH_ANY(edge, diagram->edges, edge.from == from && edge.to == to))
                fsh_add_edge(diagram, (FshDiagramEdge){from, to, FSH_THIN_PEN, true});
        }
}

FshPicture *fsh_draw_overview(const FshPicture *picture, FshPlacedParts parts, int length)
{
    const FshSubject *subject = picture->subject;
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, picture->mode);
    FshPicture *overview = fsh_picture_new(subject, picture->title, picture->mode);
    FshDiagram *diagram = fsh_diagram_new(arena, true);
    int *nodes = FSH_NEW_ARRAY(arena, int, subject->fusion->segment_count + 1);
    for (int first = 0, end = 1; end <= parts.count; end++) {
        const FshKernelView *kernel = parts.items[first].kernel;
        if (end < parts.count && parts.items[end].kernel == kernel)
            continue;
        FshPlacedParts own = {parts.items + first, end - first, 0};
        int node = fsh_add_node(diagram, card_of(palette, kernel, own, length), kernel->name);
        FSH_EACH (segment, kernel->segments)
            nodes[segment] = node + 1;
        first = end;
    }
    if (diagram->nodes.count <= MOST_KERNELS_JOINED)
        join_kernels(diagram, subject, nodes);
    FshScene *whole = diagram->edges.count > 0 ? fsh_diagram_whole(diagram, subject->room) : NULL;
    FshSceneList pieces = {0};
    if (whole)
        FSH_PUSH(arena, pieces, whole);
    else
        pieces = FSH_COLLECT(FshSceneList, arena, node, diagram->nodes, (FshScene *)node.body);
    fsh_add_section(overview, NULL, NULL, pieces);
    fsh_explain(overview, fsh_hue(FSH_BLUE), NULL, "the loops of a kernel's largest tensor");
    if (whole)
        fsh_explain(overview, NULL, "→", "data passed through global memory");
    overview->remark = "Overview.";
    return overview;
}
