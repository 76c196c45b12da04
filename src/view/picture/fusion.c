/* The flow of data, with a card for each tensor or for several. Each kernel is folded no further
 * than it must be to fit. At the last level, a tensor's stage is the most landmarks (reductions,
 * reshapes, outputs and the like) on a path to it, and neighbours of one stage share a card. A path
 * that leaves such a card passes a landmark, and so cannot come back: the cards form no cycle. */
#include "base/union_find.h"
#include "ir/notation.h"
#include "view/picture/diagram.h"
#include "view/picture/kernel_view.h"
#include "view/picture/likeness.h"
#include "view/picture/slides.h"

enum { MOST_UNFOLDED = 32, MOST_IN_RUNS = 40, MOST_DEFINITION = 40, MOST_LINE = 34 };

#define STEP_FILL "#eaeef2"

typedef enum { EACH_TENSOR, RUNS, STAGES } Level;

typedef struct {
    const FshSubject *subject;
    FshArena *arena;
    const int *kernel_numbers;
    const FshKernelView *kernel;
    FshTensorList tensors;
    GHashTable *positions; /* among those, from 1 */
    int *sets;             /* by position: the tensors of one card */
    Level deepest;         /* in any kernel so far */
} Flow;

/* -1 if it is not drawn. */
static int position_of(const Flow *flow, const FshTensor *tensor)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(flow->positions, tensor)) - 1;
}

static bool is_read(const Flow *flow, int position)
{
    return position < flow->kernel->read.count;
}

static FshIntList producers_of(const Flow *flow, int position)
{
    FshIntList producers = {0};
    if (!is_read(flow, position))
        FSH_EACH (operand, flow->tensors.items[position]->definition->operands)
            if (position_of(flow, operand.tensor) >= 0)
                FSH_PUSH(flow->arena, producers, position_of(flow, operand.tensor));
    return producers;
}

static FshIntList consumers_of(const Flow *flow, int position)
{
    FshIntList consumers = {0};
    FSH_EACH (use, flow->tensors.items[position]->uses) {
        int consumer = position_of(flow, fsh_result(use));
        if (consumer >= 0 && !is_read(flow, consumer))
            FSH_PUSH(flow->arena, consumers, consumer);
    }
    return consumers;
}

/* The numbers of the later kernels that read it. */
static FshTextList later_readers(const Flow *flow, const FshTensor *tensor)
{
    FshTextList readers = {0};
    FSH_EACH (use, tensor->uses) {
        int segment = fsh_result(use)->segment;
        if (segment <= tensor->segment || !flow->kernel_numbers[segment])
            continue;
        const char *number = fsh_integer_text(flow->arena, flow->kernel_numbers[segment]);
        if (!FSH_ANY(reader, readers, g_str_equal(reader, number)))
            FSH_PUSH(flow->arena, readers, number);
    }
    return readers;
}

static bool is_kept(const Flow *flow, const FshTensor *tensor)
{
    return tensor->is_output || later_readers(flow, tensor).count > 0;
}

static bool is_landmark(const Flow *flow, int position)
{
    const FshTensor *tensor = flow->tensors.items[position];
    if (is_read(flow, position) || is_kept(flow, tensor) || tensor->has_root)
        return true;
    FshOpKind kind = tensor->definition->kind;
    return kind != FSH_POINTWISE && kind != FSH_BROADCAST && kind != FSH_EXPAND &&
           kind != FSH_SQUEEZE;
}

/* A tensor joins its only consumer if it is no landmark, or a stage of that consumer's reduction.
 */
static void fold_runs(Flow *flow, Level level)
{
    for (int i = flow->tensors.count - 1; i >= flow->kernel->read.count; i--) {
        const FshTensor *tensor = flow->tensors.items[i];
        FshIntList consumers = consumers_of(flow, i);
        if (consumers.count == 1 && !is_kept(flow, tensor) &&
            (level == STAGES || tensor->memory == FSH_LOCAL)) {
            const FshOp *use = flow->tensors.items[consumers.items[0]]->definition;
            bool goes_on = tensor->definition->kind == use->kind && fsh_op_has(use, FSH_REDUCES);
            if (!is_landmark(flow, i) ||
                (level == STAGES && (goes_on || tensor->definition->kind == FSH_PAD)))
                flow->sets[i] = fsh_find_set(flow->sets, consumers.items[0]);
        }
    }
}

static void fold_stages(Flow *flow)
{
    int count = flow->tensors.count;
    int *cards = fsh_arena_copy(flow->arena, flow->sets, sizeof *cards * count);
    int *stages = FSH_NEW_ARRAY(flow->arena, int, count);
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < count; i++) {
            FshIntList producers = producers_of(flow, i);
            FSH_EACH (producer, producers) {
                int from = cards[producer];
                int to = cards[i];
                if (pass == 0 && from != to && !is_read(flow, from))
                    stages[to] = MAX(stages[to], stages[from] + is_landmark(flow, from));
                if (pass == 1 && stages[from] == stages[to] && !is_landmark(flow, from) &&
                    !is_landmark(flow, to)) {
                    int a = fsh_find_set(flow->sets, from);
                    int b = fsh_find_set(flow->sets, to);
                    flow->sets[MIN(a, b)] = MAX(a, b);
                }
            }
        }
}

/* Inputs that go to the same cards share one. */
static const char *card_key(const Flow *flow, const FshTensor *tensor, Level level)
{
    int position = position_of(flow, tensor);
    if (level < STAGES || !is_read(flow, position) || !tensor->is_input)
        return fsh_integer_text(flow->arena, fsh_find_set(flow->sets, position));
    FshIntList consumers = consumers_of(flow, position);
    return fsh_arena_printf(
        flow->arena, "to %s",
        FSH_JOIN(flow->arena, consumer, consumers, " ",
                 fsh_integer_text(flow->arena, fsh_find_set(flow->sets, consumer))));
}

static const char *shape_label(const Flow *flow, const FshTensor *tensor)
{
    FshArena *arena = flow->arena;
    FshAxisList axes = fsh_visible_axes(arena, tensor);
    FshTextList extents =
        FSH_COLLECT(FshTextList, arena, axis, axes,
                    fsh_extent_label(arena, fsh_axis_full_extent(axis), FSH_LONG_EXTENT));
    const char *shape = fsh_arena_printf(arena, "%s[%s]", fsh_dtype_name(tensor->dtype),
                                         fsh_label_list(arena, extents, MOST_DEFINITION));
    if (is_read(flow, position_of(flow, tensor)))
        return tensor->is_input ? shape
                                : fsh_arena_printf(arena, "%s · from kernel %d", shape,
                                                   flow->kernel_numbers[tensor->segment]);
    FshTextList readers = later_readers(flow, tensor);
    if (readers.count > 0)
        return fsh_arena_printf(arena, "%s · to kernel%s %s", shape, readers.count > 1 ? "s" : "",
                                fsh_label_list(arena, readers, MOST_LINE / 2));
    return tensor->is_output || tensor->memory == FSH_LOCAL
               ? shape
               : fsh_arena_printf(arena, "%s · %s", shape, fsh_memory_name(tensor->memory));
}

static const char *fill_of(const Flow *flow, const FshTensor *tensor)
{
    if (tensor->is_input || (tensor->is_output && !is_read(flow, position_of(flow, tensor))))
        return fsh_hue(tensor->is_input ? FSH_CYAN : FSH_GREEN);
    if (is_read(flow, position_of(flow, tensor)) || is_kept(flow, tensor))
        return fsh_hue(FSH_PINK);
    return fsh_tensor_has_reduction(tensor) ? fsh_hue(FSH_YELLOW) : STEP_FILL;
}

static FshScene *draw_card(const Flow *flow, FshTensorList tensors)
{
    FshArena *arena = flow->arena;
    const FshSubject *subject = flow->subject;
    const FshTensor *last = FSH_LAST(tensors);
    FshTextList lines = {0};
    if (is_read(flow, position_of(flow, last))) {
        FSH_PUSH(arena, lines, fsh_names_label(arena, tensors, MOST_LINE));
        if (tensors.count == 1)
            FSH_PUSH(arena, lines, shape_label(flow, last));
    } else if (tensors.count == 1) {
        FSH_PUSH(arena, lines, fsh_definition_label(arena, last, MOST_DEFINITION));
        FSH_PUSH(arena, lines, shape_label(flow, last));
    } else {
        int card = fsh_find_set(flow->sets, position_of(flow, last));
        FshTensorList results =
            FSH_SELECT(arena, tensor, tensors, ({
                           FshIntList consumers = consumers_of(flow, position_of(flow, tensor));
                           tensor == last || FSH_ANY(consumer, consumers,
                                                     fsh_find_set(flow->sets, consumer) != card);
                       }));
        FSH_PUSH(arena, lines,
                 results.count > 1 ? fsh_names_label(arena, results, MOST_LINE)
                                   : fsh_arena_printf(arena, "%s %s", fsh_name_label(arena, last),
                                                      shape_label(flow, last)));
        FSH_PUSH(arena, lines, fsh_operations_label(arena, tensors, MOST_LINE));
    }
    bool is_focused = subject->tensors.count == 1 && subject->tensors.items[0] == last;
    return fsh_card(arena, lines,
                    (FshBoxStyle){is_focused ? FSH_ACCENT_PEN : FSH_RULE_PEN, fill_of(flow, last),
                                  FSH_CELL_INK, .rounding = FSH_CARD.rounding});
}

/* An input's card comes just before the first that reads it, so that they are cut apart seldom. */
static int node_of(const Flow *flow, FshDiagram *diagram, FshTensorList *const *cards, int *nodes,
                   int position)
{
    FshTensorList tensors = *cards[position];
    int *node = &nodes[position_of(flow, FSH_LAST(tensors))];
    if (!*node)
        *node = 1 + fsh_add_node(diagram, draw_card(flow, tensors),
                                 fsh_name_label(flow->arena, FSH_LAST(tensors)));
    return *node - 1;
}

static FshDiagram *draw_cards(const Flow *flow, FshTensorClasses classes)
{
    FshArena *arena = flow->arena;
    int count = flow->tensors.count;
    FshTensorList **cards = FSH_NEW_ARRAY(arena, FshTensorList *, count);
    for (int i = 0; i < classes.count; i++)
        FSH_EACH (tensor, classes.items[i])
            cards[position_of(flow, tensor)] = &classes.items[i];
    FshDiagram *diagram = fsh_diagram_new(arena, false);
    int *nodes = FSH_NEW_ARRAY(arena, int, count);
    g_autoptr(GHashTable) drawn = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = flow->kernel->read.count; i < count; i++) {
        if (FSH_LAST(*cards[i]) != flow->tensors.items[i])
            continue;
        FSH_EACH (tensor, *cards[i]) {
            FshIntList producers = producers_of(flow, position_of(flow, tensor));
            FSH_EACH (producer, producers) {
                if (cards[producer] == cards[i])
                    continue;
                int from = node_of(flow, diagram, cards, nodes, producer);
                int to = node_of(flow, diagram, cards, nodes, i);
                FshPen pen = {FSH_FAINT_INK, flow->tensors.items[producer]->compute_at > 0 ? 2 : 1,
                              false};
                if (g_hash_table_add(drawn, fsh_arena_printf(arena, "%d %d", from, to)))
                    fsh_add_edge(diagram, (FshDiagramEdge){from, to, pen, true});
            }
        }
    }
    for (int i = 0; i < count; i++)
        node_of(flow, diagram, cards, nodes, i);
    return diagram;
}

static FshTensorClasses cards_at(Flow *flow, Level level)
{
    flow->sets = fsh_new_sets(flow->arena, flow->tensors.count);
    if (level >= RUNS)
        fold_runs(flow, level);
    if (level == STAGES)
        fold_stages(flow);
    return FSH_CLASSES_BY(flow->arena, tensor, flow->tensors, card_key(flow, tensor, level));
}

static void add_kernel(FshPicture *picture, Flow *flow, const FshKernelView *kernel, Level level)
{
    FshArena *arena = flow->arena;
    FshPlanePoint room = flow->subject->room;
    flow->kernel = kernel;
    flow->tensors = kernel->tensors;
    flow->positions = fsh_arena_table(arena, NULL, NULL);
    for (int i = 0; i < flow->tensors.count; i++)
        g_hash_table_insert(flow->positions, flow->tensors.items[i], GINT_TO_POINTER(i + 1));
    Level last = fsh_has_named_tensors(flow->subject) ? EACH_TENSOR : STAGES;
    for (level = MIN(level, last);; level++) {
        FshTensorClasses cards = cards_at(flow, level);
        if (level < last && cards.count > MOST_IN_RUNS)
            continue;
        FshDiagram *diagram = draw_cards(flow, cards);
        FshScene *whole = level < last ? fsh_diagram_whole(diagram, room) : NULL;
        if (level < last && !whole)
            continue;
        FshSceneList pieces = whole ? (FshSceneList){0} : fsh_diagram_pieces(diagram, room);
        if (whole)
            FSH_PUSH(arena, pieces, whole);
        fsh_add_section(picture, kernel, NULL, pieces)->diagram = diagram;
        flow->deepest = MAX(flow->deepest, level);
        return;
    }
}

FshPicture *fsh_draw_fusion(const FshSubject *subject)
{
    FshArena *arena = subject->arena;
    FshMode mode = fsh_telling_mode(subject->fusion);
    FshKernelViews kernels =
        fsh_kernel_views(fsh_palette_new(subject, subject->axes.count > 0 ? FSH_MODE_EXACT : mode));
    int kernel_count;
    Flow flow = {subject, arena,
                 .kernel_numbers = fsh_kernel_numbers(arena, subject->fusion, &kernel_count)};
    FshPicture *picture = NULL;
    Level level = fsh_viewed_tensor_count(kernels) > MOST_UNFOLDED ? RUNS : EACH_TENSOR;
    /* Kernels that fit one at a time may fit together only if they are folded further. */
    for (; level <= STAGES && !(picture && fsh_fits_one_slide(picture)); level++) {
        picture = fsh_picture_new(subject, "The flow of data", mode);
        FSH_EACH (kernel, kernels)
            add_kernel(picture, &flow, kernel, level);
        if (kernels.count == 1)
            break;
    }
    fsh_explain(picture, fsh_hue(FSH_CYAN), NULL, "input");
    fsh_explain(picture, fsh_hue(FSH_YELLOW), NULL, "reduction");
    fsh_explain(picture, fsh_hue(FSH_GREEN), NULL, "output");
    if (kernel_count > 1)
        fsh_explain(picture, fsh_hue(FSH_PINK), NULL, "passed between kernels");
    if (mode == FSH_MODE_LOOP)
        fsh_explain(picture, NULL, "━━", "inlined");
    if (flow.deepest > EACH_TENSOR)
        picture->remark =
            "Pointwise steps share a card, which gives their results and their operations.";
    return picture;
}
