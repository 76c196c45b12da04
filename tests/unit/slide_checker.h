/* Reads a slide back from its SVG, and finds what would make it hard to read, or untrue. */
#pragma once

#include "base/phrase.h"

typedef struct {
    double x;
    double y;
    double width;
    double height;
    const char *text;  /* of a label */
    const char *fill;  /* of a box, as are the rest */
    const char *group; /* or NULL */
    int axis;          /* or -1 */
} FshSeenShape;
typedef FSH_LIST(FshSeenShape) FshSeenShapes;

typedef struct {
    FshSeenShapes boxes;
    FshSeenShapes labels;
    FshSeenShapes track; /* points along the curves */
} FshSeenSlide;

/* The test fails unless it is well-formed. */
FshSeenSlide fsh_see_slide(FshArena *arena, const char *svg);

/* The first flaw, or NULL. In a graph, an edge behind a box is one. */
const char *fsh_slide_flaw(FshArena *arena, const FshSeenSlide *slide, bool is_graph);
