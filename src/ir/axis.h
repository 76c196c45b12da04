/* Axes (nvFuser's IterDomains) and the transforms between them. */
#pragma once

#include "base/error.h"
#include "ir/scalar.h"

typedef struct FshAxis FshAxis;
typedef struct FshTransform FshTransform;
typedef struct FshTensor FshTensor;
typedef FSH_LIST(FshAxis *) FshAxisList;
typedef FSH_LIST(FshTransform *) FshTransformList;

typedef enum { FSH_AXIS_ITERATION, FSH_AXIS_REDUCTION, FSH_AXIS_BROADCAST } FshAxisKind;

typedef enum {
    FSH_SERIAL,
    FSH_BIDX,
    FSH_BIDY,
    FSH_BIDZ,
    FSH_TIDX,
    FSH_TIDY,
    FSH_TIDZ,
    FSH_VECTORIZE,
    FSH_UNROLL,
    FSH_UNSWITCH,
    FSH_BULK,
    FSH_GROUP,
} FshParallelType;
enum { FSH_PARALLEL_TYPE_COUNT = FSH_GROUP + 1, FSH_WARP_SIZE = 32 };

/* It fits a cache line. */
struct FshAxis {
    int id;     /* dense, for tables */
    int number; /* as printed: the id, unless an imported dump numbered it */
    FshAxisKind kind : 8;
    FshParallelType parallel : 8; /* as the script left it, before it spreads through loop groups */
    bool is_rfactor;
    bool is_warp_padded;
    /* It was added to the loops, or comes from such an axis or from a transform that was undone. No
     * replay of one tensor on another can tell what it stands for, but the exact graph can. */
    bool is_hand_made;
    const FshScalar *extent;
    const FshScalar *expanded; /* or NULL */
    int64_t warp_padded_size;  /* or 0 for the next multiple of the warp */
    FshTransform *definition;  /* or NULL */
    FshTensor *tensor;         /* NULL for an axis that loop promotion made */
    const FshOrigin *parallelized_by;
};

typedef enum { FSH_SPLIT, FSH_MERGE, FSH_RESIZE } FshTransformKind;

struct FshTransform {
    int id;
    FshTransformKind kind;
    uint8_t input_count;
    uint8_t output_count;
    bool factor_is_inner;
    FshAxis *inputs[2];  /* a merge's are outer, inner */
    FshAxis *outputs[2]; /* a split's are outer, inner */
    const FshScalar *factor;
    const FshScalar *left; /* a resize's output index is its input index plus `left` */
    const FshScalar *right;
    /* If this one undoes a transform: that one, from this one's outputs to its inputs. Graphs hold
     * it and dumps print it, while indices follow this one away from the root. Else NULL. */
    FshTransform *undone;
    const FshOrigin *origin;
};

/* Where new axes and transforms live and get their ids. A fusion has one. An analysis that needs
 * axes of its own copies it and swaps the arena, which leaves the fusion as it was. */
typedef struct {
    FshArena *arena;
    FshScalarPool *scalars;
    int axis_count;
    int transform_count;
    int next_number;
    const FshOrigin *origin; /* the statement being run */
} FshAxisFactory;

FshAxis *fsh_axis_new(FshAxisFactory *factory, FshTensor *tensor, FshAxisKind kind,
                      const FshScalar *extent);
/* The same fields, without the rfactor flag and the definition. */
FshAxis *fsh_axis_clone(FshAxisFactory *factory, FshTensor *tensor, const FshAxis *axis);

/* These check nothing. The outputs belong to the first input's tensor. */
FshTransform *fsh_axis_split(FshAxisFactory *factory, FshAxis *axis, const FshScalar *factor,
                             bool factor_is_inner);
FshTransform *fsh_axis_merge(FshAxisFactory *factory, FshAxis *outer, FshAxis *inner);
FshTransform *fsh_axis_resize(FshAxisFactory *factory, FshAxis *axis, const FshScalar *left,
                              const FshScalar *right);
/* A transform like `model`, on other inputs. */
FshTransform *fsh_transform_repeat(FshAxisFactory *factory, const FshTransform *model,
                                   FshAxis *const *inputs);

/* Takes `results` for the outputs of a transform like `model`, and makes its inputs from them. */
FshTransform *fsh_transform_undo(FshAxisFactory *factory, const FshTransform *model,
                                 FshAxis *const *results);

static inline FshTransform *fsh_as_printed(const FshTransform *transform)
{
    return transform->undone ? transform->undone : (FshTransform *)transform;
}

/* A loop over something that its tensor does not have. */
static inline bool fsh_is_added(const FshAxis *axis)
{
    return axis->is_hand_made && !axis->definition;
}

/* One kind, with the same parameters. */
bool fsh_transforms_alike(const FshTransform *a, const FshTransform *b);

/* The transforms that lead to `to`, in topological order, going back no further than `from`. */
FshTransformList fsh_transforms_between(FshArena *arena, FshAxisList from, FshAxisList to);

/* The position of `axis`, or -1. */
int fsh_axis_position(FshAxisList axes, const FshAxis *axis);
FshAxisList fsh_axes_by_number(FshArena *arena, FshAxisList axes);

/* The expanded extent if there is one, else the extent. */
const FshScalar *fsh_axis_full_extent(const FshAxis *axis);

/* Its full extent under the present bindings. */
static inline int64_t fsh_axis_size(const FshAxis *axis)
{
    return fsh_size(fsh_axis_full_extent(axis));
}

const char *fsh_parallel_type_name(FshParallelType type);  /* "TIDx", "unroll" */
const char *fsh_parallel_type_label(FshParallelType type); /* in an axis: "threadIdx.x", "UR" */
bool fsh_parallel_type_parse(const char *word, FshParallelType *type);

static inline bool fsh_is_block_type(FshParallelType type)
{
    return type >= FSH_BIDX && type <= FSH_BIDZ;
}

static inline bool fsh_is_thread_type(FshParallelType type)
{
    return type >= FSH_TIDX && type <= FSH_TIDZ;
}

static inline bool fsh_is_hardware_type(FshParallelType type)
{
    return fsh_is_block_type(type) || fsh_is_thread_type(type);
}
