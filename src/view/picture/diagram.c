/* Divides a graph until its parts fit. Only a layout tells whether they do, and layouts grow faster
 * than their graphs, so none is tried on more than MOST_NODES. */
#include "view/picture/diagram.h"

#include "base/union_find.h"
#include "view/picture/graphviz.h"

enum { MOST_NODES = 150, FIRST_GUESS = 24, MOST_STUB = 24 };

FshDiagram *fsh_diagram_new(FshArena *arena, bool runs_right)
{
    FshDiagram *diagram = FSH_NEW(arena, FshDiagram);
    *diagram = (FshDiagram){arena, .runs_right = runs_right};
    return diagram;
}

int fsh_add_node(FshDiagram *diagram, const FshScene *body, const char *name)
{
    FSH_PUSH(diagram->arena, diagram->nodes, (FshDiagramNode){body, name});
    return diagram->nodes.count - 1;
}

void fsh_add_edge(FshDiagram *diagram, FshDiagramEdge edge)
{
    FSH_PUSH(diagram->arena, diagram->edges, edge);
}

static double scale_of(const FshScene *scene, FshPlanePoint room)
{
    return scene ? MIN(room.x / scene->size.x, room.y / scene->size.y) : 0;
}

FshScene *fsh_diagram_whole(const FshDiagram *diagram, FshPlanePoint room)
{
    const double ample = 1.4;
    double area = FSH_SUM(double, node, diagram->nodes, node.body->size.x *node.body->size.y);
    if (diagram->nodes.count > MOST_NODES || area > room.x * room.y / 2)
        return NULL;
    FshScene *best = fsh_place_nodes(diagram, diagram->runs_right);
    if (scale_of(best, room) < ample) {
        FshScene *turned = fsh_place_nodes(diagram, !diagram->runs_right);
        best = scale_of(turned, room) > scale_of(best, room) ? turned : best;
    }
    return scale_of(best, room) >= 1 ? best : NULL;
}

static int add_stub(FshDiagram *part, const char *label)
{
    FshTextList lines = {&label, 1, 1};
    FshBoxStyle style = {{FSH_FAINT_INK, 1, true}, .rounding = FSH_CARD.rounding};
    return fsh_add_node(part, fsh_card(part->arena, lines, style), label);
}

/* The nodes from `first` up to `end`. A stub stands for each outside node that leads in, and one
 * for all the outside nodes that a node leads to. */
static FshDiagram *part_of(const FshDiagram *diagram, int first, int end)
{
    FshArena *arena = diagram->arena;
    FshDiagram *part = fsh_diagram_new(arena, diagram->runs_right);
    for (int i = first; i < end; i++)
        FSH_PUSH(arena, part->nodes, diagram->nodes.items[i]);
    g_autoptr(GHashTable) stubs = g_hash_table_new(NULL, NULL);
    FshTextList *targets = FSH_NEW_ARRAY(arena, FshTextList, end - first);
    FSH_EACH (edge, diagram->edges) {
        bool starts_inside = edge.from >= first && edge.from < end;
        void *key = GINT_TO_POINTER(edge.from);
        if (edge.to < first || edge.to >= end) {
            if (starts_inside)
                FSH_PUSH(arena, targets[edge.from - first], diagram->nodes.items[edge.to].name);
            continue;
        }
        if (!starts_inside && !g_hash_table_contains(stubs, key))
            g_hash_table_insert(
                stubs, key, GINT_TO_POINTER(add_stub(part, diagram->nodes.items[edge.from].name)));
        edge.from =
            starts_inside ? edge.from - first : GPOINTER_TO_INT(g_hash_table_lookup(stubs, key));
        edge.to -= first;
        fsh_add_edge(part, edge);
    }
    for (int i = 0; i < end - first; i++)
        if (targets[i].count > 0)
            fsh_add_edge(part, (FshDiagramEdge){
                                   i, add_stub(part, fsh_label_list(arena, targets[i], MOST_STUB)),
                                   FSH_THIN_PEN, true});
    return part;
}

/* Each part's length is guessed from how the last layout filled the room. */
static void add_parts(FshSceneList *pieces, const FshDiagram *diagram, FshPlanePoint room)
{
    int count = FIRST_GUESS;
    for (int first = 0; first < diagram->nodes.count;) {
        count = CLAMP(count, 1, MIN(diagram->nodes.count - first, MOST_NODES / 2));
        FshScene *scene = fsh_place_nodes(part_of(diagram, first, first + count), false);
        double scale = scale_of(scene, room);
        int next = (int)(count * MIN(scale, 2) * 0.97);
        if (scale < 1 && count > 1) {
            count = CLAMP(next, count / 2, count - 1);
            continue;
        }
        g_assert(scene);
        scene->caption = diagram->nodes.items[first].name;
        FSH_PUSH(diagram->arena, *pieces, scene);
        first += count;
        count = MAX(count, next);
    }
}

FshSceneList fsh_diagram_pieces(const FshDiagram *diagram, FshPlanePoint room)
{
    FshArena *arena = diagram->arena;
    int count = diagram->nodes.count;
    int *sets = fsh_new_sets(arena, count);
    FSH_EACH (edge, diagram->edges)
        sets[fsh_find_set(sets, edge.from)] = fsh_find_set(sets, edge.to);
    FshDiagram **by_root = FSH_NEW_ARRAY(arena, FshDiagram *, count);
    FSH_LIST(FshDiagram *) components = {0};
    int *places = FSH_NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++) {
        FshDiagram **component = &by_root[fsh_find_set(sets, i)];
        if (!*component)
            FSH_PUSH(arena, components, *component = fsh_diagram_new(arena, diagram->runs_right));
        places[i] =
            fsh_add_node(*component, diagram->nodes.items[i].body, diagram->nodes.items[i].name);
    }
    FSH_EACH (edge, diagram->edges)
        fsh_add_edge(by_root[fsh_find_set(sets, edge.from)],
                     (FshDiagramEdge){places[edge.from], places[edge.to], edge.pen, edge.has_tip});

    FshSceneList pieces = {0};
    FSH_EACH (component, components) {
        FshScene *whole = fsh_diagram_whole(component, room);
        if (!whole) {
            add_parts(&pieces, component, room);
            continue;
        }
        whole->caption = component->nodes.items[0].name;
        FSH_PUSH(arena, pieces, whole);
    }
    return pieces;
}
