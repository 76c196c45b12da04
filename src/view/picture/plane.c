#include "view/picture/plane.h"

enum { POINTS_AN_INCH = 72, ARROW_LENGTH = 6, PANEL_GAP = 10 };

static const char *inches(FshArena *arena, int points)
{
    return fsh_real_text(arena, "%.3f", (double)points / POINTS_AN_INCH);
}

static FshPlanePoint centre_of(FshRectangle box)
{
    return (FshPlanePoint){box.x + box.width / 2, box.y + box.height / 2};
}

static void begin_node(FshCanvas *canvas, FshPlanePoint centre)
{
    fsh_draw(canvas, "n%d [pos=\"%d,%d\" ", canvas->serial++, centre.x, -centre.y);
}

void fsh_place_box(FshCanvas *canvas, FshRectangle box, const char *attributes)
{
    begin_node(canvas, centre_of(box));
    fsh_draw(canvas, "shape=box fixedsize=true width=%s height=%s label=\"\" %s]\n",
             inches(canvas->arena, box.width), inches(canvas->arena, box.height), attributes);
}

/* An edge needs nodes, so each has an unseen one of its own. */
static void begin_edge(FshCanvas *canvas, FshPlanePoint start, const char *attributes)
{
    int node = canvas->serial;
    begin_node(canvas, start);
    fsh_draw(canvas, "shape=point style=invis] n%d -> n%d [%s ", node, node, attributes);
}

void fsh_place_line(FshCanvas *canvas, FshPlanePoint from, FshPlanePoint to, const char *attributes)
{
    begin_edge(canvas, from, attributes);
    fsh_draw(canvas, "pos=\"%d,%d %d,%d %d,%d %d,%d\"]\n", from.x, -from.y, from.x, -from.y, to.x,
             -to.y, to.x, -to.y);
}

void fsh_place_curve(FshCanvas *canvas, FshPlanePoint from, FshPlanePoint to, bool has_arrow,
                     const char *attributes)
{
    begin_edge(canvas, from, attributes);
    fsh_draw(canvas, "pos=\"");
    if (has_arrow) {
        fsh_draw(canvas, "e,%d,%d ", to.x, -to.y);
        to.y -= ARROW_LENGTH;
    }
    int middle = (from.y + to.y) / 2;
    fsh_draw(canvas, "%d,%d %d,%d %d,%d %d,%d\"]\n", from.x, -from.y, from.x, -middle, to.x,
             -middle, to.x, -to.y);
}

void fsh_begin_cells(FshCanvas *canvas, FshPlanePoint centre)
{
    begin_node(canvas, centre);
    fsh_draw(canvas, "label=<<TABLE BORDER=\"0\" CELLSPACING=\"0\" CELLPADDING=\"0\"><TR>");
}

void fsh_end_cells(FshCanvas *canvas)
{
    fsh_draw(canvas, "</TR></TABLE>>]\n");
}

void fsh_place_text(FshCanvas *canvas, FshRectangle box, const char *align, const char *markup)
{
    fsh_begin_cells(canvas, centre_of(box));
    fsh_draw(canvas, "<TD WIDTH=\"%d\" ALIGN=\"%s\">%s</TD>", box.width, align, markup);
    fsh_end_cells(canvas);
}

/* Starts a new row wherever one would pass `width`. Returns the size of the whole. */
static FshPlanePoint fill_rows(FshRectangle *panels, int count, int width)
{
    FshPlanePoint next = {0};
    FshPlanePoint size = {0};
    for (FshRectangle *panel = panels; panel < panels + count; panel++) {
        if (next.x > 0 && next.x + panel->width > width)
            next = (FshPlanePoint){0, size.y + PANEL_GAP};
        panel->x = next.x;
        panel->y = next.y;
        next.x += panel->width + PANEL_GAP;
        size.x = MAX(size.x, panel->x + panel->width);
        size.y = MAX(size.y, panel->y + panel->height);
    }
    return size;
}

static void stretch_row(FshRectangle *row, int count, int width)
{
    int spare = width - (row[count - 1].x + row[count - 1].width);
    int height = 0;
    for (int i = 0; i < count; i++)
        height = MAX(height, row[i].height);
    for (int i = 0; i < count; i++) {
        row[i].x += spare * i / count;
        row[i].width += spare * (i + 1) / count - spare * i / count;
        row[i].height = height;
    }
}

void fsh_arrange_panels(FshRectangle *panels, int count)
{
    /* Under the heading, a slide is about twice as wide as it is high. */
    enum { SLIDE_RATIO = 2, WIDTH_STEP = 20, MOST_WIDTH = 8000 };
    int best_width = 0;
    int least_span = G_MAXINT;
    for (int width = 0; width <= MOST_WIDTH; width += WIDTH_STEP) {
        FshPlanePoint size = fill_rows(panels, count, width);
        /* The longer side sets the scale; the shorter one breaks near ties. */
        int span = 4 * MAX(size.x, SLIDE_RATIO * size.y) + size.x + SLIDE_RATIO * size.y;
        if (span < least_span) {
            least_span = span;
            best_width = width;
        }
    }
    FshPlanePoint size = fill_rows(panels, count, best_width);
    for (int first = 0, end = 1; end <= count; end++)
        if (end == count || panels[end].x == 0) {
            stretch_row(panels + first, end - first, size.x);
            first = end;
        }
}
