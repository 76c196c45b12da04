#include "view/picture/graphviz.h"

#include <gvc.h>

/* Graphviz leaks a little for each graph, from stacks too deep for a suppression to name it. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WATCH_LEAKS(is_on) ((is_on) ? __lsan_enable() : __lsan_disable())
#else
#define WATCH_LEAKS(is_on) ((void)0)
#endif

enum { BORDER = 3 };

static int ignore_message(char *message G_GNUC_UNUSED)
{
    return 0;
}

static void set(void *object, const char *name, const char *value)
{
    agsafeset(object, (char *)name, (char *)value, (char *)"");
}

static const char *inches(FshArena *arena, double points)
{
    return fsh_real_text(arena, "%.3f", points / FSH_POINTS_AN_INCH);
}

typedef struct {
    Agraph_t *graph;
    Agnode_t **nodes; /* as in the diagram */
    Agedge_t **edges;
} Graph;

static Graph build_graph(FshArena *scratch, const FshDiagram *diagram, bool runs_right)
{
    Graph built = {agopen((char *)"fsh", Agdirected, NULL),
                   FSH_NEW_ARRAY(scratch, Agnode_t *, diagram->nodes.count),
                   FSH_NEW_ARRAY(scratch, Agedge_t *, diagram->edges.count)};
    set(built.graph, "rankdir", runs_right ? "LR" : "TB");
    set(built.graph, "ranksep", runs_right ? "0.36" : "0.32");
    set(built.graph, "nodesep", runs_right ? "0.14" : "0.2");
    for (int i = 0; i < diagram->nodes.count; i++) {
        FshDiagramNode node = diagram->nodes.items[i];
        Agnode_t *made = built.nodes[i] =
            agnode(built.graph, (char *)fsh_integer_text(scratch, i), 1);
        set(made, "shape", "box");
        set(made, "label", "");
        set(made, "fixedsize", "true");
        set(made, "width", inches(scratch, node.body->size.x));
        set(made, "height", inches(scratch, node.body->size.y));
    }
    for (int i = 0; i < diagram->edges.count; i++) {
        FshDiagramEdge edge = diagram->edges.items[i];
        Agedge_t *made = built.edges[i] =
            agedge(built.graph, built.nodes[edge.from], built.nodes[edge.to], NULL, 1);
        set(made, "arrowhead", edge.has_tip ? "normal" : "none");
        set(made, "arrowsize", "0.7");
    }
    return built;
}

static FshPlanePoint point_of(boxf bounds, pointf point)
{
    return (FshPlanePoint){point.x - bounds.LL.x + BORDER, bounds.UR.y - point.y + BORDER};
}

/* NULL if an edge has no route. */
static FshScene *read_layout(const FshDiagram *diagram, const Graph *built)
{
    FshScene *scene = fsh_scene_new(diagram->arena);
    boxf bounds = GD_bb(built->graph);
    for (int i = 0; i < diagram->edges.count; i++) {
        const splines *route = ED_spl(built->edges[i]);
        if (!route || route->size < 1)
            return NULL;
        const bezier *curve = &route->list[0];
        FshPlanePoints points = FSH_TABULATE(FshPlanePoints, diagram->arena, k, (int)curve->size,
                                             point_of(bounds, curve->list[k]));
        FshPen pen = diagram->edges.items[i].pen;
        fsh_put_curve(scene, points, pen);
        if (curve->eflag && points.count > 0)
            fsh_put_tip(scene, FSH_LAST(points), point_of(bounds, curve->ep), pen.colour);
    }
    for (int i = 0; i < diagram->nodes.count; i++) {
        const FshScene *body = diagram->nodes.items[i].body;
        FshPlanePoint centre = point_of(bounds, ND_coord(built->nodes[i]));
        fsh_put_scene(scene, body,
                      (FshPlanePoint){centre.x - body->size.x / 2, centre.y - body->size.y / 2}, 1);
    }
    scene->size = (FshPlanePoint){scene->size.x + BORDER, scene->size.y + BORDER};
    return scene;
}

static FshScene *lay_out(const FshDiagram *diagram, bool runs_right)
{
    /* Graphviz keeps its state in globals, which sessions on other threads share. */
    static GMutex graphviz;
    static GVC_t *context;
    g_autoptr(FshArena) scratch = fsh_arena_new();
    g_mutex_lock(&graphviz);
    WATCH_LEAKS(false);
    agusererrf handler = agseterrf(ignore_message);
    if (!context)
        context = gvContext();
    Graph built = build_graph(scratch, diagram, runs_right);
    FshScene *scene =
        gvLayout(context, built.graph, "dot") == 0 ? read_layout(diagram, &built) : NULL;
    gvFreeLayout(context, built.graph);
    agclose(built.graph);
    agseterrf(handler);
    WATCH_LEAKS(true);
    g_mutex_unlock(&graphviz);
    return scene;
}

FshScene *fsh_place_nodes(const FshDiagram *diagram, bool runs_right)
{
    if (diagram->nodes.count > 1 || diagram->edges.count > 0)
        return lay_out(diagram, runs_right);
    FshScene *scene = fsh_scene_new(diagram->arena);
    FSH_EACH (node, diagram->nodes)
        fsh_put_scene(scene, node.body, (FshPlanePoint){BORDER, BORDER}, 1);
    return scene;
}

bool fsh_check_graphviz(GError **error)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    return lay_out(fsh_diagram_new(scratch, false), false) ||
           fsh_fail(error, FSH_ERROR_FILE,
                    "Graphviz has no `dot` layout here; install its plug-ins (libgvc6 on Debian)");
}
