/* Drawing at given places, for the pictures that fsh lays out itself. Lengths are in points, and y
 * runs down. Boxes and text are painted in the order given, and lines over them. */
#pragma once

#include "view/picture/canvas.h"

/* The attributes of such a picture. */
#define FSH_PLANE "layout=nop2 outputorder=nodesfirst"

typedef struct {
    int x;
    int y;
} FshPlanePoint;

typedef struct {
    int x;
    int y;
    int width;
    int height;
} FshRectangle;

/* `attributes` are a node's, or an edge's, in DOT. */
void fsh_place_box(FshCanvas *canvas, FshRectangle box, const char *attributes);
void fsh_place_line(FshCanvas *canvas, FshPlanePoint from, FshPlanePoint to,
                    const char *attributes);
/* It leaves and arrives going down. */
void fsh_place_curve(FshCanvas *canvas, FshPlanePoint from, FshPlanePoint to, bool has_arrow,
                     const char *attributes);

/* What is drawn between the two is the cells of a table of one row. */
void fsh_begin_cells(FshCanvas *canvas, FshPlanePoint centre);
void fsh_end_cells(FshCanvas *canvas);
/* `align` is LEFT, CENTER or RIGHT. */
void fsh_place_text(FshCanvas *canvas, FshRectangle box, const char *align, const char *markup);

/* Sets the panels in the rows that best fill a slide, and stretches them so that they line up. */
void fsh_arrange_panels(FshRectangle *panels, int count);
