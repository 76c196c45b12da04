/* What differs between two states of a session. Numbers play no part: a tensor is known by its
 * name, an axis by how it derives from its tensor's root, and a kernel's variable by its uses.
 * Every pair is (before, after). */
#pragma once

#include "idmodel/id_model.h"
#include "kernel/kernel.h"
#include "view/reply.h"

typedef struct {
    const FshFusion *fusion;
    const FshIdModel *model;
    const FshProgram *program; /* or NULL, and then */
    const char *failure;       /* why it does not lower */
} FshDiffSide;

typedef struct {
    const FshScalar *symbols[2];
} FshBindingChange;

typedef enum {
    FSH_CHANGED_DEFINITION = 1 << 0, /* its operation, operands, dtype or symbolic shape */
    FSH_CHANGED_LOOPS = 1 << 1,
    FSH_CHANGED_PARALLEL = 1 << 2,
    FSH_CHANGED_INLINING = 1 << 3,
    FSH_CHANGED_PROMOTION = 1 << 4, /* the loops are the same, but one runs to another extent */
    FSH_CHANGED_MEMORY = 1 << 5,    /* also its stages, padding or swizzle, and its kernel */
    FSH_CHANGED_ALLOCATION = 1 << 6,
} FshTensorAspect;

typedef struct {
    const FshTensor *tensors[2]; /* one is NULL if it came or went */
    unsigned aspects;
} FshTensorChange;

/* Only the axes that both states have count. */
typedef struct {
    FshMode mode;
    bool is_joined;   /* groups became one; otherwise one came apart */
    FshAxisList axes; /* of the later state: one from each of the parts */
} FshGroupChange;

typedef struct {
    const FshBuffer *buffers[2]; /* one is NULL if it came or went */
} FshBufferChange;

typedef struct {
    int numbers[2]; /* from 1; 0 on the side that lacks the line */
    const char *text;
} FshDiffLine;

typedef struct {
    FshDiffSide sides[2];
    FSH_LIST(FshBindingChange) bindings;
    FSH_LIST(FshTensorChange) tensors;
    FSH_LIST(FshGroupChange) groups;
    /* These three stay empty unless both sides lower. */
    FSH_LIST(FshBufferChange) buffers;
    FSH_LIST(FshDiffLine) lines; /* of both kernels, the common ones once */
    int changed_lines;
} FshDiff;

/* It lives in `arena`, and points into both sides. */
const FshDiff *fsh_diff_new(FshArena *arena, const FshDiffSide *before, const FshDiffSide *after);

/* Its half that compares buffers and kernel lines. */
void fsh_diff_programs(FshArena *arena, FshDiff *diff);

/* Kernels, traffic, shared memory and barriers. A side that does not lower has no text. Traffic
 * counts each global buffer once for each kernel that reads it, and once for each that writes it.
 */
typedef struct {
    const char *name;
    const char *key; /* in JSON */
    const char *unit;
    int64_t values[2];
    const char *texts[2];
} FshDiffTotal;
typedef FSH_LIST(FshDiffTotal) FshDiffTotals;
FshDiffTotals fsh_diff_totals(FshArena *arena, const FshDiff *diff);

/* Whether the two states are the same, down to their launches and whether they lower. */
bool fsh_diff_is_empty(FshArena *arena, const FshDiff *diff);
/* "loops, inlining". */
const char *fsh_aspects_text(FshArena *arena, unsigned aspects);
/* "shared f32[64] at byte 256". */
const char *fsh_diff_buffer_text(FshArena *arena, const FshBuffer *buffer);

/* `name` is that of the earlier state. */
void fsh_view_diff(FshReply *reply, const FshDiff *diff, const char *name, bool shows_all);
