/* A scene as SVG. Its text stays text, and a cell names its axis and its group. */
#include "ir/notation.h"
#include "view/picture/formats.h"

static void put_number(GString *svg, const char *before, double number, const char *after)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.1f", number);
    if (g_str_has_suffix(digits, ".0"))
        digits[strlen(digits) - 2] = '\0';
    g_string_append(g_string_append(g_string_append(svg, before), digits), after);
}

static void put_escaped(GString *svg, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(svg, escaped);
}

static void put_pen(GString *svg, FshPen pen)
{
    if (!pen.colour)
        return;
    g_string_append_printf(svg, " stroke=\"%s\"%s", pen.colour,
                           pen.is_dashed ? " stroke-dasharray=\"5 4\"" : "");
    put_number(svg, " stroke-width=\"", pen.width, "\"");
}

static void put_pattern(GString *svg, int look, int id)
{
    int size = 2 * FSH_STRIPE_WIDTH;
    g_string_append_printf(svg,
                           "<pattern id=\"look%d-%d\" width=\"%d\" height=\"%d\" "
                           "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
                           "<path d=\"M0 0h%dv%dH0z\" fill=\"" FSH_PLAIN_CELL "\"/>"
                           "<path d=\"M0 0h%dv%dH0z\" fill=\"%s\" opacity=\"" G_STRINGIFY(
                               FSH_STRIPE_OPACITY) "\"/></pattern>\n",
                           look, id, size, size, size, size, FSH_STRIPE_WIDTH, size, fsh_hue(look));
}

static void put_rectangle(GString *svg, FshArena *arena, const FshShape *shape, int id)
{
    FshBoxStyle style = shape->style;
    put_number(svg, "<rect x=\"", shape->box.x, "\"");
    put_number(svg, " y=\"", shape->box.y, "\"");
    put_number(svg, " width=\"", shape->box.width, "\"");
    put_number(svg, " height=\"", shape->box.height, "\"");
    if (style.rounding > 0)
        put_number(svg, " rx=\"", style.rounding, "\"");
    const char *fill = shape->look != FSH_NO_LOOK ? fsh_hue(shape->look) : style.fill;
    if (fsh_is_striped(shape->look))
        fill = fsh_arena_printf(arena, "url(#look%d-%d)", shape->look, id);
    g_string_append_printf(svg, " fill=\"%s\"", fill ? fill : "none");
    put_pen(svg, style.pen);
    if (style.group)
        g_string_append_printf(svg, " data-group=\"G%d\"", style.group->number);
    if (!style.axis) {
        g_string_append(svg, "/>\n");
        return;
    }
    g_string_append_printf(svg, " data-axis=\"%d\"><title>", style.axis->id);
    put_escaped(svg, fsh_arena_printf(arena, "%s %s", fsh_axis_reference(arena, style.axis),
                                      fsh_axis_text(arena, style.axis)));
    g_string_append(svg, "</title></rect>\n");
}

static void put_text_element(GString *svg, FshArena *arena, const FshShape *shape)
{
    put_number(svg, "<text x=\"", shape->box.x, "\"");
    put_number(svg, " y=\"", fsh_baseline(shape), "\"");
    put_number(svg, " font-size=\"", shape->box.height, "\"");
    g_string_append_printf(svg, " fill=\"%s\">", fsh_run_ink(shape, FSH_UPRIGHT));
    FshTextRuns runs = fsh_label_runs(arena, shape->label);
    FSH_EACH (run, runs) {
        if (run.style == FSH_BOLD)
            g_string_append(svg, "<tspan font-weight=\"bold\">");
        else if (run.style == FSH_ITALIC)
            g_string_append(svg, "<tspan font-style=\"italic\">");
        else if (run.style != FSH_UPRIGHT)
            g_string_append_printf(svg, "<tspan fill=\"%s\">", fsh_run_ink(shape, run.style));
        put_escaped(svg, run.text);
        g_string_append(svg, run.style == FSH_UPRIGHT ? "" : "</tspan>");
    }
    g_string_append(svg, "</text>\n");
}

static void put_path(GString *svg, const FshShape *shape)
{
    bool is_curve = shape->kind == FSH_SHAPE_CURVE;
    g_string_append(svg, is_curve ? "<path d=\"M" : "<polygon points=\"");
    for (int i = 0; i < shape->points.count; i++) {
        put_number(svg,
                   i == 0               ? ""
                   : is_curve && i == 1 ? "C"
                                        : " ",
                   shape->points.items[i].x, ",");
        put_number(svg, "", shape->points.items[i].y, "");
    }
    g_string_append_printf(svg, "\" fill=\"%s\"", is_curve ? "none" : shape->style.fill);
    put_pen(svg, shape->style.pen);
    g_string_append(svg, "/>\n");
}

void fsh_append_svg(GString *svg, const FshScene *scene, int id)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    int width = (int)(scene->size.x + 0.99);
    int height = (int)(scene->size.y + 0.99);
    g_string_append_printf(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
        "viewBox=\"0 0 %d %d\" xml:space=\"preserve\" font-family=\"" FSH_PICTURE_FONT
        ",Menlo,Consolas,monospace\">\n<rect width=\"%d\" height=\"%d\" "
        "fill=\"white\"/>\n",
        width, height, width, height, width, height);
    for (int look = FSH_HUE_COUNT; look < FSH_LOOK_COUNT; look++)
        if (FSH_ANY(shape, scene->shapes, shape.kind == FSH_SHAPE_BOX && shape.look == look))
            put_pattern(svg, look, id);
    FSH_EACH (shape, scene->shapes)
        switch (shape.kind) {
        case FSH_SHAPE_BOX:
            put_rectangle(svg, scratch, &shape, id);
            break;
        case FSH_SHAPE_LABEL:
            put_text_element(svg, scratch, &shape);
            break;
        case FSH_SHAPE_CURVE:
        case FSH_SHAPE_TIP:
            put_path(svg, &shape);
        }
    g_string_append(svg, "</svg>\n");
}
