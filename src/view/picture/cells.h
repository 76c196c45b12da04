/* Axes as cells of a table, filled and numbered by their group. */
#pragma once

#include "view/picture/canvas.h"

/* Groups of two or more axes are numbered from 1 by their oldest axis, over the whole fusion, so a
 * group keeps its number and fill in every picture of one mode, whatever the focus. */
typedef struct {
    const FshSubject *subject;
    FshMode mode;
    const FshValGraph *graph;
    int *numbers; /* by group; 0 for an axis that is alone */
    int *fills;   /* likewise by group */
} FshPalette;

const FshPalette *fsh_palette_new(const FshSubject *subject, FshMode mode);
int fsh_palette_number(const FshPalette *palette, const FshAxis *axis);
/* The loop mode, or the exact one while nothing is inlined and every loop group is one axis. */
FshMode fsh_telling_mode(const FshFusion *fusion);
const char *fsh_group_fill(const FshPalette *palette, const FshAxis *axis);
bool fsh_is_in_focus(const FshPalette *palette, const FshAxis *axis);

/* iS11{8}, or iTIDx12{128}. A long extent is shown by its value, in italics. */
const char *fsh_axis_label(FshArena *arena, const FshAxis *axis);
const char *fsh_extent_label(FshArena *arena, const FshScalar *extent);

/* The promotion of a loop axis, if that makes its loop something other than its own extent. */
const FshAxis *fsh_real_promotion(const FshIdModel *model, const FshAxis *axis);

/* Adds the keys to groups, lone axes and inline bars, as far as `tensors` need them. */
void fsh_explain_cells(FshHeading *heading, const FshPalette *palette, FshTensorList tensors);

/* All of it is optional. */
typedef struct {
    const char *markup; /* by default the axis's label */
    int rows;
    int width;
    bool stands_out;
} FshCell;

/* A <TD> in the colour of `axis`, with its group's number and the port "aID". */
void fsh_draw_cell(FshCanvas *canvas, const FshPalette *palette, const FshAxis *axis, FshCell cell);
int fsh_cell_width(const FshPalette *palette, const FshAxis *axis);
/* A <TD> for the gap between two axes: a bar where inlining ends. */
void fsh_draw_gap(FshCanvas *canvas, bool is_bar);

bool fsh_same_axes(FshAxisList a, FshAxisList b);
