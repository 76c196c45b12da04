/* What is drawn, apart from any format: boxes, labels and curves, painted in order. Lengths are in
 * pixels, and y runs down. */
#pragma once

#include "view/picture/label.h"

/* The report's dark theme replaces these, so nothing else may have the same values. */
#define FSH_INK "#1f2328"
#define FSH_FAINT_INK "#59636e"
#define FSH_RULE "#afb8c1"
#define FSH_PANEL "#f6f8fa"
#define FSH_ACCENT "#c4320a"
/* Text on a filled cell is dark in either theme. */
#define FSH_CELL_INK "#101010"
#define FSH_PLAIN_CELL "#fefefe"
#define FSH_PICTURE_FONT "DejaVu Sans Mono"

enum { FSH_CELL_HEIGHT = 20, FSH_CELL_MARGIN = 5 };

/* A look is a hue, solid or in pale stripes. The solid ones come first, numbered as their hues. */
enum { FSH_BLUE, FSH_ORANGE, FSH_YELLOW, FSH_GREEN, FSH_PINK, FSH_CYAN, FSH_HUE_COUNT = 8 };
enum { FSH_NO_LOOK = -1, FSH_LOOK_COUNT = 2 * FSH_HUE_COUNT, FSH_STRIPE_WIDTH = 7 };
#define FSH_STRIPE_OPACITY 0.6
const char *fsh_hue(int look);

static inline bool fsh_is_striped(int look)
{
    return look >= FSH_HUE_COUNT;
}

typedef struct {
    int number;
    int rank; /* the lower, the more important */
    int look; /* the one that it would like, or FSH_NO_LOOK */
} FshGroupLook;

typedef struct {
    double x;
    double y;
} FshPlanePoint;
typedef FSH_LIST(FshPlanePoint) FshPlanePoints;

typedef struct {
    double x;
    double y;
    double width;
    double height;
} FshRectangle;

typedef struct {
    const char *colour; /* or NULL for no line */
    double width;
    bool is_dashed;
} FshPen;
#define FSH_THIN_PEN ((FshPen){FSH_FAINT_INK, 1.2, false})
#define FSH_RULE_PEN ((FshPen){FSH_RULE, 1, false})
#define FSH_ACCENT_PEN ((FshPen){FSH_ACCENT, 2, false})

/* All of it is optional. */
typedef struct {
    FshPen pen;
    const char *fill;
    const char *ink; /* of the text on it, where the theme's would not do */
    double rounding;
    const FshGroupLook *group; /* whose look replaces the fill, if it has one */
    const FshAxis *axis;       /* that it stands for */
} FshBoxStyle;
#define FSH_CARD ((FshBoxStyle){FSH_RULE_PEN, FSH_PANEL, .rounding = 6})

typedef enum { FSH_SHAPE_BOX, FSH_SHAPE_LABEL, FSH_SHAPE_CURVE, FSH_SHAPE_TIP } FshShapeKind;

typedef struct {
    FshShapeKind kind;
    FshRectangle box; /* of a box; of a label too, whose type is as high as that */
    FshBoxStyle style;
    int look; /* of a box, as its page has settled it */
    const char *label;
    FshPlanePoints points; /* a curve's start, then three for each cubic piece; a tip's corners */
} FshShape;

typedef struct {
    FshArena *arena;
    FSH_LIST(FshShape) shapes;
    FshPlanePoint size;  /* grows to hold them */
    const char *caption; /* a label that says what part of a picture it is, or NULL */
} FshScene;
typedef FSH_LIST(FshScene *) FshSceneList;

FshScene *fsh_scene_new(FshArena *arena);
void fsh_put_box(FshScene *scene, FshRectangle box, FshBoxStyle style);
/* From `start`, the middle of its left edge. `ink` may be NULL. */
void fsh_put_label(FshScene *scene, FshPlanePoint start, const char *label, const char *ink);
void fsh_put_centred(FshScene *scene, FshPlanePoint centre, const char *label);
/* A box with its label, which in a tall one is at the top. */
void fsh_put_cell(FshScene *scene, FshRectangle box, const char *label, FshBoxStyle style);
double fsh_cell_width(const char *label);
/* A box just large enough for its lines. */
FshScene *fsh_card(FshArena *arena, FshTextList lines, FshBoxStyle style);
/* Marks where inlining ends. */
enum { FSH_BAR_WIDTH = 4 };
void fsh_put_bar(FshScene *scene, FshPlanePoint corner);

void fsh_put_curve(FshScene *scene, FshPlanePoints points, FshPen pen);
void fsh_put_tip(FshScene *scene, FshPlanePoint base, FshPlanePoint tip, const char *colour);
void fsh_put_straight(FshScene *scene, FshPlanePoint from, FshPlanePoint to, FshPen pen);
/* It leaves and arrives going down. */
void fsh_put_descent(FshScene *scene, FshPlanePoint from, FshPlanePoint to, FshPen pen,
                     bool has_tip);

void fsh_put_scene(FshScene *scene, const FshScene *part, FshPlanePoint corner, double scale);
/* Overlapping windows on it, of which none is larger than `room`. Each label is whole in one. */
FshSceneList fsh_cut_scene(FshScene *scene, FshPlanePoint room);

/* The colour of a run of a label. */
const char *fsh_run_ink(const FshShape *label, FshTextStyle style);
double fsh_baseline(const FshShape *label);
