/* Pictures as DOT, for users' own Graphviz. A pixel becomes a point. */
#include "view/picture/diagram.h"
#include "view/picture/formats.h"
#include "view/picture/slides.h"

typedef struct {
    FshArena *arena;
    GString *text;
    int serial; /* of the next node */
} Writer;

static const char *number(const Writer *writer, double value)
{
    return fsh_real_text(writer->arena, "%.2f", value);
}

/* For an HTML-like label, in which Graphviz reads `]` as markup, and expands `\N` and its kin. */
static const char *markup(const Writer *writer, const FshShape *label)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FshTextRuns runs = fsh_label_runs(writer->arena, label->label);
    FSH_EACH (run, runs) {
        const char *tag = run.style == FSH_BOLD ? "B" : run.style == FSH_ITALIC ? "I" : NULL;
        g_string_append_printf(text, "<FONT COLOR=\"%s\">", fsh_run_ink(label, run.style));
        if (tag)
            g_string_append_printf(text, "<%s>", tag);
        for (const char *at = run.text; *at; at++)
            if (strchr("&<>\"']\\", *at))
                g_string_append_printf(text, *at == '\\' ? "&#%d;&#92;" : "&#%d;", *at);
            else
                g_string_append_c(text, *at);
        if (tag)
            g_string_append_printf(text, "</%s>", tag);
        g_string_append(text, "</FONT>");
    }
    return text->len > 0 ? fsh_arena_strdup(writer->arena, text->str) : " ";
}

static const char *pen_attributes(const Writer *writer, FshPen pen, const char *style)
{
    return fsh_arena_printf(writer->arena, "color=\"%s\" penwidth=%s style=\"%s,%s\"",
                            pen.colour ? pen.colour : "transparent", number(writer, pen.width),
                            pen.is_dashed ? "dashed" : "solid", style);
}

/* Graphviz has no slanting stripes, so a gradient stands for them. */
static const char *box_attributes(const Writer *writer, const FshShape *box)
{
    const char *fill = box->look != FSH_NO_LOOK ? fsh_hue(box->look) : box->style.fill;
    return fsh_arena_printf(writer->arena, "shape=box fillcolor=\"%s%s\" %s",
                            fill ? fill : "transparent", fsh_is_striped(box->look) ? ":white" : "",
                            pen_attributes(writer, box->style.pen,
                                           box->style.rounding > 0 ? "filled,rounded" : "filled"));
}

static void begin_graph(Writer *writer, const char *attributes)
{
    g_string_append_printf(writer->text,
                           "digraph fsh {\ngraph [fontname=\"" FSH_PICTURE_FONT "\" %s]\n"
                           "node [fontname=\"" FSH_PICTURE_FONT "\" shape=plain]\n",
                           attributes);
}

static void put_diagram(Writer *writer, const FshDiagram *diagram)
{
    FSH_EACH (node, diagram->nodes) {
        const FshShape *first = &node.body->shapes.items[0];
        g_string_append_printf(writer->text, "n%d [%s label=<", writer->serial++,
                               first->kind == FSH_SHAPE_BOX ? box_attributes(writer, first) : "");
        FSH_EACH (shape, node.body->shapes)
            if (shape.kind == FSH_SHAPE_LABEL)
                g_string_append_printf(writer->text, "%s<BR/>", markup(writer, &shape));
        g_string_append(writer->text, ">]\n");
    }
    int first = writer->serial - diagram->nodes.count;
    FSH_EACH (edge, diagram->edges)
        g_string_append_printf(writer->text, "n%d -> n%d [%s%s]\n", first + edge.from,
                               first + edge.to, pen_attributes(writer, edge.pen, "solid"),
                               edge.has_tip ? "" : " arrowhead=none");
}

static const char *label_attribute(const Writer *writer, const char *label)
{
    return fsh_arena_printf(writer->arena, "label=<%s>",
                            markup(writer, &(FshShape){.label = label ? label : ""}));
}

static void put_graphs(Writer *writer, const FshPicture *picture, const char *title)
{
    const char *text =
        fsh_label_text(writer->arena, title ? title : picture->title, FSH_SLIDE_WIDTH);
    begin_graph(writer,
                fsh_arena_printf(writer->arena, "labelloc=t %s", label_attribute(writer, text)));
    FSH_EACH (section, picture->sections) {
        g_string_append_printf(writer->text, "subgraph cluster_%d {\n%s\n", writer->serial++,
                               label_attribute(writer, section.heading));
        put_diagram(writer, section.diagram);
        g_string_append(writer->text, "}\n");
    }
    g_string_append(writer->text, "}\n");
}

static const char *position(const Writer *writer, FshPlanePoint point)
{
    return fsh_arena_printf(writer->arena, "%s,%s", number(writer, point.x),
                            number(writer, -point.y));
}

/* An edge needs a node, so each has an unseen one of its own. */
static void put_placed_edge(Writer *writer, const FshShape *shape)
{
    const FshPlanePoint *at = shape->points.items;
    const char *route = FSH_JOIN(writer->arena, point, shape->points, " ", position(writer, point));
    FshPen pen = shape->style.pen;
    if (shape->kind == FSH_SHAPE_TIP) {
        const char *base =
            position(writer, (FshPlanePoint){(at[1].x + at[2].x) / 2, (at[1].y + at[2].y) / 2});
        route = fsh_arena_printf(writer->arena, "e,%s %s %s %s %s", position(writer, at[0]), base,
                                 base, base, base);
        pen = (FshPen){shape->style.fill, 1, false};
    }
    int node = writer->serial++;
    g_string_append_printf(
        writer->text, "n%d [pos=\"%s\" shape=point style=invis] n%d -> n%d [pos=\"%s\" %s]\n", node,
        position(writer, at[0]), node, node, route, pen_attributes(writer, pen, "solid"));
}

static void put_placed_node(Writer *writer, const FshShape *shape)
{
    FshRectangle box = shape->box;
    g_string_append_printf(
        writer->text, "n%d [pos=\"%s\" ", writer->serial++,
        position(writer, (FshPlanePoint){box.x + box.width / 2, box.y + box.height / 2}));
    if (shape->kind == FSH_SHAPE_LABEL)
        g_string_append_printf(writer->text, "fontsize=%s label=<%s>]\n",
                               number(writer, box.height), markup(writer, shape));
    else
        g_string_append_printf(writer->text, "fixedsize=true width=%s height=%s label=\"\" %s]\n",
                               number(writer, box.width / FSH_POINTS_AN_INCH),
                               number(writer, box.height / FSH_POINTS_AN_INCH),
                               box_attributes(writer, shape));
}

GBytes *fsh_dot_of(const FshPicture *picture, const char *title, FshSceneList slides)
{
    Writer writer = {picture->subject->arena, g_string_new(NULL), 0};
    if (fsh_is_all_graphs(picture)) {
        put_graphs(&writer, picture, title);
        return g_string_free_to_bytes(writer.text);
    }
    FSH_EACH (slide, slides) {
        begin_graph(&writer, "layout=nop2 outputorder=nodesfirst pad=0.3");
        FSH_EACH (shape, slide->shapes)
            (shape.points.count > 0 ? put_placed_edge : put_placed_node)(&writer, &shape);
        g_string_append(writer.text, "}\n");
    }
    return g_string_free_to_bytes(writer.text);
}
