/* A place says where an axis stands in the iteration space of a kernel: it is a dimension of that
 * space, or what reshapes make of some. Two axes with one place can share their loops. */
#pragma once

#include "ir/tensor.h"

typedef struct FshPlace FshPlace;
typedef FSH_LIST(FshPlace *) FshPlaceList;

typedef enum {
    FSH_PLACE_DIMENSION,
    FSH_PLACE_JOINED, /* what a reshape splits into `parts`; or at a seam, merges from them */
    FSH_PLACE_OUTER,  /* an input of the merge whose output is at parts[0] */
    FSH_PLACE_INNER,
} FshPlaceKind;

typedef enum {
    FSH_KEPT,
    FSH_REDUCED,
    /* The first stage of a column reduction splits the rows into these two. */
    FSH_STRIPS, /* one partial result each */
    FSH_WALKED, /* the rows of one strip */
} FshRole;

/* As the innermost loops of an order run over `span` values of index / `stride`, the axis counts up
 * by one and nothing else about it changes. */
typedef struct {
    int64_t stride;
    int64_t span;
    bool is_whole; /* that is all of the axis */
} FshDigit;

struct FshPlace {
    FshPlaceKind kind;
    const FshAxis *axis; /* the first that stood here */
    int64_t size;        /* at least 1 */
    FshPlace *parts[2];
    const FshTransform *transform;
    int depth;
    FshPlace *same;    /* once it is matched with another */
    const void *owner; /* of a dimension */
    FshRole role;

    /* Scratch space of the walks. */
    int mark;
    int halves;
    FshDigit digit;
};

typedef struct {
    FshArena *arena;
    FshPlaceList trail; /* what has been matched since the last commit */
    int mark;
} FshPlaces;

FshPlace *fsh_new_dimension(FshPlaces *places, const FshAxis *axis, const void *owner);

/* The output of `merge`, with a new dimension for each input. */
FshPlace *fsh_new_seam(FshPlaces *places, const FshTransform *merge, const void *owner);

/* The places of a transform's inputs, from those of its outputs. */
void fsh_undo_transform(FshPlaces *places, const FshTransform *transform, FshPlace *const *outputs,
                        FshPlace **inputs);
/* The reverse, for a repeat of that transform; NULL where it is none. */
void fsh_redo_transform(const FshTransform *transform, FshPlace *const *inputs, FshPlace **outputs);

FshPlace *fsh_resolve_place(FshPlace *place); /* NULL stays NULL */

/* Makes `pattern` the same as `target`. Only dimensions of `owner`, which may be NULL, give way. */
bool fsh_match_places(FshPlaces *places, FshPlace *pattern, FshPlace *target, const void *owner);
/* Keeps, or takes back, the matches since the last call. Yields `keeps`. */
bool fsh_settle_places(FshPlaces *places, bool keeps);

/* The dimensions under `list`, outer to inner, each where its innermost part lies; NULL entries are
 * skipped. With `wholly`, only those of which no part is missing. */
FshPlaceList fsh_dimensions_of(FshPlaces *places, FshPlaceList list, bool wholly);

/* The last fsh_dimensions_of passed through it. */
static inline bool fsh_was_walked(const FshPlaces *places, const FshPlace *place)
{
    return place->mark == places->mark;
}

bool fsh_has_place(FshPlaceList list, const FshPlace *place);
/* Under `list` lies all of each of `dimensions`, of which there are some, and nothing else. */
bool fsh_covers_exactly(FshPlaces *places, FshPlaceList list, FshPlaceList dimensions);
int64_t fsh_space_size(FshPlaceList dimensions);

/* Digits refer to the flat index over `order`, until the next walk. */
void fsh_number_dimensions(FshPlaces *places, FshPlaceList order);
FshDigit fsh_digit_of(FshPlaces *places, FshPlace *place);
/* The digit of outer * size(inner) + inner. */
FshDigit fsh_join_digits(FshDigit outer, FshDigit inner);
