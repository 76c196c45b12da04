/* Pictures. Each kind draws sections, usually one for each kernel, in pieces that fit the room.
 * slides.h sets the pieces on pages, and formats.h writes those. All lives in the subject's arena.
 */
#pragma once

#include "view/diff/diff.h"
#include "view/picture/scene.h"

typedef struct {
    FshArena *arena;
    const FshFusion *fusion;
    const FshIdModel *model;
    const FshProgram *program; /* for the pictures of kernels; else it may be NULL */
    FshPlanePoint room;        /* for one piece */
    bool shows_repeats;        /* or else one kernel stands for all that are like it */
    bool shows_all;            /* however many pages that takes */
    /* The focus, of which each part may be empty. */
    int kernel;            /* from 1 */
    FshTensorList tensors; /* these alone; or one, with its producers and consumers */
    FshAxisList axes;      /* the tensors that have their groups, which stand out */
} FshSubject;

typedef struct FshKernelView FshKernelView;
typedef FSH_LIST(const FshKernelView *) FshKernelViews;
typedef struct FshDiagram FshDiagram;

typedef struct {
    const FshKernelView *kernel; /* or NULL */
    const char *heading;         /* a label, or NULL */
    FshSceneList pieces;
    const FshDiagram *diagram; /* if the pieces show just that */
} FshSection;

typedef struct {
    const char *fill; /* of a swatch before the label, or NULL */
    const char *label;
} FshLegendKey;

typedef struct {
    const FshSubject *subject;
    const char *title;
    FSH_LIST(FshLegendKey) legend;
    const char *remark; /* on what was folded, or NULL */
    FSH_LIST(FshSection) sections;
    FshMode mode; /* of its groups */
} FshPicture;

FshPicture *fsh_draw_fusion(const FshSubject *subject);
FshPicture *fsh_draw_transforms(const FshSubject *subject);
FshPicture *fsh_draw_groups(const FshSubject *subject, FshMode mode);
/* The same, and beside each table its graph, if that leaves all on one slide. */
FshPicture *fsh_draw_groups_and_graph(const FshSubject *subject, FshMode mode);
FshPicture *fsh_draw_val_graph(const FshSubject *subject, FshMode mode);
FshPicture *fsh_draw_chain(const FshSubject *subject, FshMode mode, FshAxis *a, FshAxis *b);
FshPicture *fsh_draw_loops(const FshSubject *subject);
FshPicture *fsh_draw_shared_memory(const FshSubject *subject);

/* `name` is that of the earlier state. */
FshPicture *fsh_draw_diff(const FshSubject *subject, const FshDiff *diff, const char *name);
