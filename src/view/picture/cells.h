/* Axes as cells, named and filled by their group. */
#pragma once

#include "view/picture/picture.h"

/* The look that each group would like. Within a kernel no two like the same, and the choice depends
 * on the mode alone, so a group looks the same in every picture unless a page has to settle it. */
typedef struct {
    const FshSubject *subject;
    FshMode mode;
    const FshValGraph *graph;
    FshGroupLook *looks; /* by group */
} FshPalette;

const FshPalette *fsh_palette_new(const FshSubject *subject, FshMode mode);
/* The loop mode, or the exact one while nothing is inlined and every loop group is one axis. */
FshMode fsh_telling_mode(const FshFusion *fusion);

const FshGroupLook *fsh_look_of(const FshPalette *palette, const FshAxis *axis);
bool fsh_is_lone(const FshPalette *palette, const FshAxis *axis);
bool fsh_is_focused(const FshPalette *palette, const FshAxis *axis);

/* The promotion of a loop axis, if that makes its loop something other than its own extent. */
const FshAxis *fsh_real_promotion(const FshIdModel *model, const FshAxis *axis);

FshBoxStyle fsh_cell_style(const FshPalette *palette, const FshAxis *axis);
/* `label` after the name of the group of `axis`, unless that is lone. */
const char *fsh_named_label(const FshPalette *palette, const FshAxis *axis, const char *label);
const char *fsh_cell_label(const FshPalette *palette, const FshAxis *axis); /* G3 iS11{8} */

/* For each group of the tensors' axes, a list of those axes. */
typedef GHashTable FshMembers;
FshMembers *fsh_members_among(const FshPalette *palette, FshTensorList tensors);
FshAxisList fsh_members_with(const FshPalette *palette, FshMembers *members, const FshAxis *axis);
/* The member whose extent is the group's: its promotion, or the longest. */
const FshAxis *fsh_widest_member(const FshPalette *palette, FshAxisList members);
/* "TIDx{128}": the parallel type and the extent that some members of one group have together. */
const char *fsh_members_label(const FshPalette *palette, FshAxisList members, int most_extent);

/* Adds the keys to groups and lone axes. */
void fsh_explain_groups(FshPicture *picture, const FshPalette *palette);
/* Adds those to inline bars and long extents, as far as `tensors` need them. */
void fsh_explain_axes(FshPicture *picture, FshTensorList tensors);

bool fsh_same_axes(FshAxisList a, FshAxisList b);
