/* An iteration dimension says where an axis stands in a fusion group's iteration space: it is a
 * plain dimension of that space, or what reshapes make of some. Axes with the same one can share
 * their loops. */
#pragma once

#include "ir/tensor.h"

typedef struct FshIterDim FshIterDim;
typedef FSH_LIST(FshIterDim *) FshIterDimList;

typedef enum {
    FSH_ITER_DIM_PLAIN,
    FSH_ITER_DIM_JOINED, /* what a reshape splits into `parts`; or at a reshape boundary, merges
                            from them */
    FSH_ITER_DIM_OUTER,  /* an input of the merge whose output is at parts[0] */
    FSH_ITER_DIM_INNER,
} FshIterDimKind;

typedef enum {
    FSH_KEPT,
    FSH_REDUCED,
    /* The first stage of a column reduction splits the rows into these two. */
    FSH_STRIPS, /* one partial result each */
    FSH_WALKED, /* the rows of one strip */
} FshRole;

/* How an axis moves with a flat loop index i: it steps by one whenever i / `stride` does, for runs
 * of `span` steps. */
typedef struct {
    int64_t stride;
    int64_t span;
    bool is_whole; /* that is all of the axis */
} FshIterDigit;

struct FshIterDim {
    FshIterDimKind kind;
    const FshAxis *axis; /* the first that stood here */
    int64_t size;        /* at least 1 */
    FshIterDim *parts[2];
    const FshTransform *transform;
    int depth;
    FshIterDim *same;  /* once it is matched with another */
    const void *owner; /* of a dimension */
    FshRole role;

    /* Scratch space of the walks. */
    int mark;
    int halves;
    FshIterDigit digit;
};

typedef struct {
    FshArena *arena;
    FshIterDimList trail; /* what has been matched since the last commit */
    int mark;
} FshIterSpace;

FshIterDim *fsh_new_dimension(FshIterSpace *iter_space, const FshAxis *axis, const void *owner);

/* The output of `merge`, with a new dimension for each input. */
FshIterDim *fsh_new_reshape_boundary(FshIterSpace *iter_space, const FshTransform *merge,
                                     const void *owner);

/* The iteration dimensions of a transform's inputs, from those of its outputs. */
void fsh_undo_transform(FshIterSpace *iter_space, const FshTransform *transform,
                        FshIterDim *const *outputs, FshIterDim **inputs);
/* The reverse, for a repeat of that transform; NULL where it is none. */
void fsh_redo_transform(const FshTransform *transform, FshIterDim *const *inputs,
                        FshIterDim **outputs);

FshIterDim *fsh_resolve_iter_dim(FshIterDim *iter_dim); /* NULL stays NULL */

/* Makes `pattern` the same as `target`. Only dimensions of `owner`, which may be NULL, give way. */
bool fsh_match_iter_dims(FshIterSpace *iter_space, FshIterDim *pattern, FshIterDim *target,
                         const void *owner);
/* Keeps, or takes back, the matches since the last call. Yields `keeps`. */
bool fsh_settle_iter_dims(FshIterSpace *iter_space, bool keeps);

/* The dimensions under `list`, outer to inner, each where its innermost part lies; NULL entries are
 * skipped. With `wholly`, only those of which no part is missing. */
FshIterDimList fsh_dimensions_of(FshIterSpace *iter_space, FshIterDimList list, bool wholly);

/* The last fsh_dimensions_of passed through it. */
static inline bool fsh_was_walked(const FshIterSpace *iter_space, const FshIterDim *iter_dim)
{
    return iter_dim->mark == iter_space->mark;
}

/* Under `list` lies all of each of `dimensions`, of which there are some, and nothing else. */
bool fsh_covers_exactly(FshIterSpace *iter_space, FshIterDimList list, FshIterDimList dimensions);
int64_t fsh_space_size(FshIterDimList dimensions);

/* Digits refer to the flat index over `order`, until the next walk. */
void fsh_number_dimensions(FshIterSpace *iter_space, FshIterDimList order);
FshIterDigit fsh_iter_digit_of(FshIterSpace *iter_space, FshIterDim *iter_dim);
/* The digit of outer * size(inner) + inner. */
FshIterDigit fsh_join_digits(FshIterDigit outer, FshIterDigit inner);
