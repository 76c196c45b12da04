/* A scheduling step as data. A statement is a scheduling statement exactly if it has a step.
 *
 * `split T1 0 32 outer` is {FSH_STEP_SPLIT, "T1", .numbers = {0, 32}, .choice = FSH_SPLIT_OUTER}.
 * A step knows tensors by name, so it outlives the fusion that it was made for. */
#pragma once

#include "schedule/transform.h"

/* Each has a row in table.c, which says what its fields mean. */
typedef enum {
    FSH_STEP_SPLIT,
    FSH_STEP_MERGE,
    FSH_STEP_REORDER,
    FSH_STEP_RESIZE,
    FSH_STEP_SET_LOOP,
    FSH_STEP_ADD_LOOP,
    FSH_STEP_REPEAT_TRANSFORM,
    FSH_STEP_UNDO_TRANSFORM,
    FSH_STEP_PARALLELIZE,
    FSH_STEP_PAD_TO_WARP,
    FSH_STEP_PROPAGATE,
    FSH_STEP_LOOPS_LIKE,
    FSH_STEP_PROPAGATE_RESIZE,
    FSH_STEP_CANCEL_RESHAPES,
    FSH_STEP_PARALLELIZE_LIKE,
    FSH_STEP_COMPUTE_AT,
    FSH_STEP_COMPUTE_WITH,
    FSH_STEP_INLINE_AT,
    FSH_STEP_INLINE_ALL_AT,
    FSH_STEP_INLINE_MOST,
    FSH_STEP_UNINLINE,
    FSH_STEP_SEGMENT,
    FSH_STEP_MEMORY,
    FSH_STEP_SET_ALLOCATION,
    FSH_STEP_CIRCULAR_BUFFER,
    FSH_STEP_COPY_KIND,
    FSH_STEP_PAD_SHARED,
    FSH_STEP_SWIZZLE,
    FSH_STEP_TENSOR_CORES,
    FSH_STEP_CACHE_AFTER,
    FSH_STEP_CACHE_BEFORE,
    FSH_STEP_CACHE_FORK,
    FSH_STEP_RECOMPUTE,
    FSH_STEP_RFACTOR,
    FSH_STEP_FOLD,
    FSH_STEP_ONLINE,
    FSH_STEP_SPECIALIZE,
    FSH_STEP_PEEL,
} FshStepKind;
enum { FSH_STEP_KIND_COUNT = FSH_STEP_PEEL + 1 };

/* Values of `choice`. Other steps have a FshParallelType, FshMemory, FshCopyKind or
 * FshComputeAtMode there. */
enum { FSH_SPLIT_OUTER = 1 };
enum { FSH_AS_LOOP, FSH_AS_LOGICAL, FSH_AS_ROOT }; /* set_allocation, set_loop */
enum { FSH_BEST_EFFORT = 1, FSH_FORCED };          /* compute_with, inline_at, inline_all_at */
enum { FSH_PROPAGATE_MOST_INLINED = 1 };
enum { FSH_SWITCHED_OFF = 1 }; /* circular_buffer, swizzle, tensor_cores, peel */
enum { FSH_PAD_AS_NEEDED = 1 };
enum { FSH_ADDS_BROADCAST = 1 };
enum { FSH_FROM_PRESENT_LOOPS = 1 }; /* loops_like */
enum { FSH_KEEPS_INNERMOST = 1 };    /* cancel_reshapes */

typedef FSH_LIST(int64_t) FshNumberList;

typedef struct {
    FshStepKind kind;
    const char *tensor;    /* NULL for inline_most and segment */
    FshNumberList numbers; /* axes, positions and sizes, in the order that they are written */
    int choice;
    /* More tensors: those that it is limited to, the consumers, or all of a Welford's outputs. For
     * set_loop, repeat_transform and undo_transform, axes. */
    FshTextList names;
    FshScheduledDomain domain;
    bool selects_none;   /* only=[], where no `names` would mean all */
    int hint;            /* a FshCacheOp */
    unsigned types;      /* a bit for each parallel type to copy; 0 for all */
    FshTextList results; /* of a step that makes tensors */
} FshStep;
typedef FSH_LIST(FshStep) FshStepList;

/* It lasts to the end of the enclosing block. */
#define FSH_NUMBERS(...)                                                                           \
    ((FshNumberList){(int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), \
                     0})

/* With all that it points to. */
FshStep *fsh_step_copy(FshArena *arena, const FshStep *step);

/* Without the second axis if that is the next one. */
FshStep fsh_merge_step(FshArena *arena, const char *tensor, int outer, int inner);
