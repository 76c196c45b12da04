/* A graph whose nodes are small scenes. */
#pragma once

#include "view/picture/picture.h"

enum { FSH_POINTS_AN_INCH = 72 };

typedef struct {
    const FshScene *body;
    const char *name; /* a label that stands for it in another piece */
} FshDiagramNode;

typedef struct {
    int from;
    int to;
    FshPen pen;
    bool has_tip;
} FshDiagramEdge;

/* Pieces take the nodes in order, so neighbours should be near in it. */
struct FshDiagram {
    FshArena *arena;
    FSH_LIST(FshDiagramNode) nodes;
    FSH_LIST(FshDiagramEdge) edges;
    bool runs_right; /* or down, where either would do */
};

FshDiagram *fsh_diagram_new(FshArena *arena, bool runs_right);
int fsh_add_node(FshDiagram *diagram, const FshScene *body, const char *name);
void fsh_add_edge(FshDiagram *diagram, FshDiagramEdge edge);

/* NULL unless all of it fits the room. */
FshScene *fsh_diagram_whole(const FshDiagram *diagram, FshPlanePoint room);
/* A piece for each connected part, or several if it is too large. An edge that is cut ends in the
 * name of the node that it leads to. */
FshSceneList fsh_diagram_pieces(const FshDiagram *diagram, FshPlanePoint room);
