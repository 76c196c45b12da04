/* One mode's ValGraph: a node for each group, and between them the transforms that make one from
 * another. What says nothing about the groups is folded: groups of extent 1 go, and lone axes that
 * are made in the same way from the same nodes become one node. A large graph draws one of each set
 * of parts that are alike. */
#include "base/union_find.h"
#include "idmodel/anomalies.h"
#include "idmodel/promotion.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "view/picture/diagram.h"
#include "view/picture/kernel_view.h"
#include "view/picture/slides.h"

enum { MOST_UNFOLDED = 40, MOST_LINE = 26, MOST_LISTED = 6, MOST_NAME = 30 };

typedef struct {
    int number;          /* among the kernel's */
    FshAxisList members; /* of one group, or lone axes that are alike */
    FshTextList likes;   /* the first nodes of the parts that are like the one that this begins */
    bool is_wanted;      /* in focus, and in no part that another stands for */
    int index;           /* in the diagram, or -1 */
} Node;

typedef struct {
    const char *name;
    Node *ends[2][2]; /* its inputs and its outputs; NULL for one that is folded away */
    bool is_in_cycle;
} Joint;

typedef struct {
    FshArena *arena;
    const FshPalette *palette;
    const int *cycles; /* by group: from 1, or 0 */
    FshMembers *members;
    GHashTable *by_group;  /* to its Node, or to NULL if it is folded away */
    GHashTable *by_making; /* of lone axes, and of joints */
    FSH_LIST(Node *) nodes;
    FSH_LIST(Joint) joints;
    FshDiagram *diagram;
    /* In any kernel so far. */
    bool has_units;
    bool has_cycles;
    bool has_promotions;
    bool has_replays;
} Graph;

static void *key_of(const Graph *graph, const FshAxis *axis)
{
    return GINT_TO_POINTER(fsh_group_of(graph->palette->graph, axis));
}

static bool is_known(const Graph *graph, const FshAxis *axis)
{
    return g_hash_table_contains(graph->by_group, key_of(graph, axis));
}

/* The kernel's own members, and those that promotion made. */
static FshAxisList members_of(const Graph *graph, const FshAxis *axis)
{
    const FshValGraph *groups = graph->palette->graph;
    FshAxisList all = fsh_group_members(graph->arena, groups, fsh_group_of(groups, axis));
    FshAxisList own = fsh_members_with(graph->palette, graph->members, axis);
    FshAxisList members = FSH_SELECT(graph->arena, member, own, member->tensor);
    FSH_EACH (member, all)
        if (!member->tensor)
            FSH_PUSH(graph->arena, members, member);
    return members;
}

/* A broadcast that has been split has a larger extent, but still only one element. */
static bool is_unit(const FshPalette *palette, FshAxisList members)
{
    const FshAxis *widest = fsh_widest_member(palette, members);
    return fsh_size(widest->extent) == 1 ||
           (widest->kind == FSH_AXIS_BROADCAST &&
            FSH_ALL(member, members, member->kind == FSH_AXIS_BROADCAST));
}

/* `making` tells how the axis came about, for folding. NULL if its group is folded away. */
static Node *node_of(Graph *graph, FshAxis *axis, const char *making)
{
    const FshPalette *palette = graph->palette;
    if (is_known(graph, axis))
        return g_hash_table_lookup(graph->by_group, key_of(graph, axis));
    FshAxisList members = members_of(graph, axis);
    bool is_focused = fsh_is_focused(palette, axis);
    char *key = fsh_is_lone(palette, axis) && !is_focused && axis->tensor
                    ? fsh_arena_printf(graph->arena, "%s %d %d %d", making, axis->kind,
                                       axis->parallel, axis->extent->id)
                    : NULL;
    Node *node = key ? g_hash_table_lookup(graph->by_making, key) : NULL;
    if (node) {
        FSH_PUSH(graph->arena, node->members, axis);
    } else if (!is_unit(palette, members) || is_focused) {
        node = FSH_NEW(graph->arena, Node);
        *node = (Node){graph->nodes.count, members,
                       .is_wanted = is_focused || palette->subject->axes.count == 0, -1};
        FSH_PUSH(graph->arena, graph->nodes, node);
        if (key)
            g_hash_table_insert(graph->by_making, key, node);
    }
    graph->has_units |= !node;
    g_hash_table_insert(graph->by_group, key_of(graph, axis), node);
    return node;
}

static int cycle_of(const Graph *graph, const FshAxis *axis)
{
    return graph->cycles[fsh_group_of(graph->palette->graph, axis)];
}

static void add_transform(Graph *graph, const FshTransform *transform)
{
    FshArena *arena = graph->arena;
    Joint joint = {.name = fsh_label_text(arena, fsh_transform_name(arena, transform), MOST_NAME)};
    Node **inputs = joint.ends[0];
    Node **outputs = joint.ends[1];
    for (int i = 0; i < transform->input_count; i++)
        inputs[i] = node_of(graph, transform->inputs[i], "");
    char *key =
        fsh_arena_printf(arena, "%s %p %p", joint.name, (void *)inputs[0], (void *)inputs[1]);
    bool stays = true;
    for (int i = 0; i < transform->output_count; i++) {
        const FshAxis *output = transform->outputs[i];
        outputs[i] =
            node_of(graph, transform->outputs[i], fsh_arena_printf(arena, "%s %d", key, i));
        for (int k = 0; k < transform->input_count; k++) {
            stays &= !inputs[k] || !outputs[i] || inputs[k] == outputs[i];
            joint.is_in_cycle |= cycle_of(graph, output) && inputs[k] != outputs[i] &&
                                 cycle_of(graph, output) == cycle_of(graph, transform->inputs[k]);
        }
    }
    /* A transform within one group, as all inlined merges are, would only be a knot. */
    key = fsh_arena_printf(arena, "%s > %p %p", key, (void *)outputs[0], (void *)outputs[1]);
    if (stays || !g_hash_table_add(graph->by_making, key))
        return;
    if (transform->kind == FSH_MERGE && (!inputs[0] || !inputs[1]))
        joint.name = "merge with 1";
    FSH_PUSH(arena, graph->joints, joint);
}

/* Promotion's transforms belong to no tensor, so they are found from their inputs. */
static void add_replays(Graph *graph, FshTransformList replays)
{
    FSH_EACH (replay, replays)
        if (is_known(graph, replay->inputs[0]) &&
            is_known(graph, replay->inputs[replay->input_count - 1]))
            add_transform(graph, replay);
}

static void add_members(const Graph *graph, FshAxisList members, FshTextList *lines)
{
    FshArena *arena = graph->arena;
    FshTextList names = {0};
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    FSH_EACH (member, members) {
        if (!member->tensor)
            continue;
        if (members.count <= MOST_LISTED)
            FSH_PUSH(arena, names,
                     fsh_label_text(arena, fsh_axis_reference(arena, member), MOST_LINE));
        else if (g_hash_table_add(owners, member->tensor))
            FSH_PUSH(arena, names, fsh_unstyled(arena, fsh_name_label(arena, member->tensor)));
    }
    /* A few are given in full, over two lines. */
    if (members.count <= MOST_LISTED &&
        fsh_label_columns(fsh_join(arena, names, ", ")) > MOST_LINE && names.count > 1) {
        int first = 1;
        while (fsh_label_columns(fsh_join(arena, (FshTextList){names.items, first + 1, 0}, ", ")) <=
               MOST_LINE)
            first++;
        FSH_PUSH(arena, *lines, fsh_join(arena, (FshTextList){names.items, first, 0}, ", "));
        names = (FshTextList){names.items + first, names.count - first, 0};
    }
    if (names.count > 0)
        FSH_PUSH(arena, *lines, fsh_label_list(arena, names, MOST_LINE));
}

static void add_remarks(Graph *graph, FshAxisList members, FshTextList *lines)
{
    FshArena *arena = graph->arena;
    const FshPalette *palette = graph->palette;
    FshTextList replayed = {0};
    FSH_EACH (member, members)
        if (!member->tensor)
            FSH_PUSH(arena, replayed, fsh_axis_reference(arena, member));
    graph->has_replays |= replayed.count > 0;
    if (replayed.count > 0)
        FSH_PUSH(arena, *lines,
                 fsh_styled(arena, FSH_ACCENTED,
                            fsh_arena_printf(arena, "replayed %s",
                                             fsh_label_list(arena, replayed, MOST_LINE / 2))));
    if (palette->mode != FSH_MODE_LOOP ||
        !FSH_ANY(member, members,
                 member->tensor && fsh_axis_position(member->tensor->loop, member) >= 0 &&
                     fsh_real_promotion(palette->subject->model, member)))
        return;
    const char *to = fsh_axis_reference(arena, fsh_widest_member(palette, members));
    FSH_PUSH(arena, *lines,
             fsh_styled(
                 arena, FSH_ACCENTED,
                 fsh_arena_printf(arena, "promoted to %s", fsh_label_text(arena, to, MOST_LINE))));
}

static int index_of(Graph *graph, Node *node)
{
    if (node->index >= 0)
        return node->index;
    FshArena *arena = graph->arena;
    const FshPalette *palette = graph->palette;
    const FshAxis *axis = node->members.items[0];
    bool is_lone = fsh_is_lone(palette, axis);
    const char *head =
        fsh_named_label(palette, axis, fsh_members_label(palette, node->members, FSH_LONG_EXTENT));
    if (is_lone && node->members.count > 1)
        head = fsh_arena_printf(arena, "%s (%d lone axes)", head, node->members.count);
    FshTextList lines = {0};
    FSH_PUSH(arena, lines, head);
    add_members(graph, node->members, &lines);
    add_remarks(graph, node->members, &lines);
    if (node->likes.count > 0)
        FSH_PUSH(arena, lines,
                 fsh_styled(arena, FSH_FAINT,
                            fsh_arena_printf(arena, "likewise %s",
                                             fsh_label_list(arena, node->likes, MOST_LINE))));

    double width = 0;
    FSH_EACH (line, lines)
        width = MAX(width, fsh_cell_width(line));
    FshBoxStyle style = fsh_cell_style(palette, axis);
    style.pen.is_dashed = FSH_ALL(member, node->members, !member->tensor);
    FshScene *body = fsh_scene_new(arena);
    fsh_put_cell(body, (FshRectangle){0, 0, width, FSH_CELL_HEIGHT}, head, style);
    fsh_put_box(body,
                (FshRectangle){0, FSH_CELL_HEIGHT, width, (lines.count - 1) * FSH_LINE_HEIGHT + 2},
                (FshBoxStyle){style.pen, .fill = FSH_PANEL});
    for (int i = 1; i < lines.count; i++)
        fsh_put_label(
            body,
            (FshPlanePoint){FSH_CELL_MARGIN, FSH_CELL_HEIGHT + 1 + (i - 0.5) * FSH_LINE_HEIGHT},
            lines.items[i], NULL);
    return node->index = fsh_add_node(
               graph->diagram, body,
               is_lone ? fsh_label_text(arena, fsh_axis_reference(arena, axis), MOST_LINE) : head);
}

static bool is_wanted(const Joint *joint)
{
    for (int end = 0; end < 4; end++) {
        const Node *node = joint->ends[end / 2][end % 2];
        if (node && node->is_wanted)
            return true;
    }
    return false;
}

static void draw_joint(Graph *graph, const Joint *joint)
{
    FshArena *arena = graph->arena;
    FshPen pen = joint->is_in_cycle ? FSH_ACCENT_PEN : FSH_THIN_PEN;
    graph->has_cycles |= joint->is_in_cycle;
    const char *label =
        fsh_styled(arena, joint->is_in_cycle ? FSH_ACCENTED : FSH_FAINT, joint->name);
    FshScene *body = fsh_scene_new(arena);
    fsh_put_cell(body, (FshRectangle){0, 0, fsh_cell_width(label), FSH_LINE_HEIGHT}, label,
                 (FshBoxStyle){0});
    int inputs[2];
    for (int i = 0; i < 2; i++)
        inputs[i] = joint->ends[0][i] ? index_of(graph, joint->ends[0][i]) : -1;
    int index = fsh_add_node(graph->diagram, body, label);
    for (int i = 0; i < 2; i++) {
        if (inputs[i] >= 0)
            fsh_add_edge(graph->diagram, (FshDiagramEdge){inputs[i], index, pen, false});
        if (joint->ends[1][i])
            fsh_add_edge(graph->diagram,
                         (FshDiagramEdge){index, index_of(graph, joint->ends[1][i]), pen, true});
    }
}

/* In the loop graph a promotion lies within its group. In the others it leads to another. */
static void draw_promotions(Graph *graph, FshTensorList tensors)
{
    const FshPen pen = {FSH_ACCENT, 1.5, true};
    FSH_EACH (tensor, tensors)
        FSH_EACH (axis, tensor->loop) {
            const FshAxis *promotion = fsh_real_promotion(graph->palette->subject->model, axis);
            const Node *from = g_hash_table_lookup(graph->by_group, key_of(graph, axis));
            const Node *to =
                promotion ? g_hash_table_lookup(graph->by_group, key_of(graph, promotion)) : NULL;
            if (!from || !to || from == to || from->index < 0 || to->index < 0 ||
                !g_hash_table_add(graph->by_making, fsh_arena_printf(graph->arena, "%d → %d",
                                                                     from->index, to->index)))
                continue;
            fsh_add_edge(graph->diagram, (FshDiagramEdge){from->index, to->index, pen, true});
            graph->has_promotions = true;
        }
}

/* Of the connected parts that differ only in their members, the first stands for all. */
static void fold_parts(Graph *graph)
{
    FshArena *arena = graph->arena;
    int *sets = fsh_new_sets(arena, graph->nodes.count);
    FshTextList *descriptions = FSH_NEW_ARRAY(arena, FshTextList, graph->nodes.count);
    for (int pass = 0; pass < 2; pass++)
        FSH_EACH (joint, graph->joints) {
            int part = fsh_find_set(
                sets, (joint.ends[0][0] ? joint.ends[0][0] : joint.ends[0][1])->number);
            for (int end = 0; end < 4; end++) {
                const Node *node = joint.ends[end / 2][end % 2];
                int other = node ? fsh_find_set(sets, node->number) : part;
                sets[MAX(part, other)] = MIN(part, other);
                part = MIN(part, other);
                if (pass == 1)
                    FSH_PUSH(arena, descriptions[part],
                             node
                                 ? fsh_members_label(graph->palette, node->members, FSH_LONG_EXTENT)
                                 : joint.name);
            }
            if (pass == 1)
                FSH_PUSH(arena, descriptions[part], joint.name);
        }
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (node, graph->nodes) {
        const Node *head = graph->nodes.items[fsh_find_set(sets, node->number)];
        FshTextList description = descriptions[node->number];
        node->is_wanted = head->is_wanted;
        if (head != node || description.count == 0)
            continue;
        char *key = (char *)fsh_join(arena, description, "|");
        Node *first = g_hash_table_lookup(firsts, key);
        node->is_wanted = !first;
        if (first)
            FSH_PUSH(arena, first->likes,
                     fsh_arena_printf(arena, "G%d",
                                      fsh_look_of(graph->palette, node->members.items[0])->number));
        else
            g_hash_table_insert(firsts, key, node);
    }
}

static void draw_kernel(Graph *graph, const FshKernelView *kernel, FshTransformList replays)
{
    FshArena *arena = graph->arena;
    bool skips_read = kernel->computed.count > 0 && !fsh_has_named_tensors(graph->palette->subject);
    graph->members = fsh_members_among(
        graph->palette,
        skips_read && graph->palette->mode == FSH_MODE_LOOP ? kernel->computed : kernel->tensors);
    graph->by_group = fsh_arena_table(arena, NULL, NULL);
    graph->by_making = fsh_arena_table(arena, g_str_hash, g_str_equal);
    graph->nodes.count = graph->joints.count = 0;
    graph->diagram = fsh_diagram_new(arena, true);
    /* The transforms of what a kernel only reads play no part in it. */
    FshTensorList tensors = skips_read ? kernel->computed : kernel->tensors;
    FSH_EACH (tensor, tensors) {
        FSH_EACH (axis, tensor->root)
            node_of(graph, axis, "");
        FshTransformList transforms = fsh_tensor_transforms(arena, tensor);
        FSH_EACH (transform, transforms)
            add_transform(graph, transform);
    }
    add_replays(graph, replays);
    if (graph->nodes.count > MOST_UNFOLDED && graph->palette->subject->axes.count == 0 &&
        skips_read)
        fold_parts(graph);
    FSH_EACH (joint, graph->joints)
        if (is_wanted(&joint))
            draw_joint(graph, &joint);
    FSH_EACH (node, graph->nodes)
        if (node->is_wanted)
            index_of(graph, node);
    draw_promotions(graph, tensors);
}

static const int *number_cycles(const FshPalette *palette)
{
    FshArena *arena = palette->subject->arena;
    int *numbers = FSH_NEW_ARRAY(arena, int, fsh_id_model_axis_count(palette->subject->model));
    FshCycleList cycles = fsh_graph_cycles(arena, palette->graph);
    for (int i = 0; i < cycles.count; i++)
        FSH_EACH (group, cycles.items[i])
            numbers[group] = i + 1;
    return numbers;
}

FSH_DEFINE_ORDER(oldest_first, FshTransform *, transform, transform->id)

/* Those of promotion's transforms that no tensor has too, each after those that it builds on. */
static FshTransformList replays_of(const FshPalette *palette)
{
    FshArena *arena = palette->subject->arena;
    FshTransformList all = fsh_graph_transforms(arena, palette->graph);
    FshTransformList replays = FSH_SELECT(arena, transform, all, !transform->outputs[0]->tensor);
    if (replays.count > 0)
        qsort(replays.items, replays.count, sizeof(FshTransform *), oldest_first);
    return replays;
}

FshPicture *fsh_draw_val_graph(const FshSubject *subject, FshMode mode)
{
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, mode);
    FshPicture *picture = fsh_picture_new(
        subject,
        fsh_arena_printf(arena, "The %s graph: how the groups derive from each other",
                         fsh_mode_name(mode)),
        mode);
    Graph graph = {arena, palette, .cycles = number_cycles(palette)};
    FshTransformList replays = replays_of(palette);
    FshKernelViews kernels = fsh_kernel_views(palette);
    FSH_EACH (kernel, kernels) {
        draw_kernel(&graph, kernel, replays);
        fsh_add_section(picture, kernel, NULL, fsh_diagram_pieces(graph.diagram, subject->room))
            ->diagram = graph.diagram;
    }
    fsh_explain_groups(picture, palette);
    if (graph.has_promotions)
        fsh_explain(picture, NULL, fsh_styled(arena, FSH_ACCENTED, "╌╌▸"), "promoted to");
    if (graph.has_cycles)
        fsh_explain(picture, NULL, fsh_styled(arena, FSH_ACCENTED, "━━▸"), "on a cycle");
    if (graph.has_replays)
        fsh_explain(picture, NULL, fsh_styled(arena, FSH_ACCENTED, "replayed"),
                    "made by promotion");
    if (graph.has_units)
        picture->remark = "Groups of extent 1, or of broadcasts alone, are folded away.";
    return picture;
}
