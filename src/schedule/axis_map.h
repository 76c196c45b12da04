/* A table keyed by axis whose cost follows its own size, not the fusion's. It starts as {arena}. */
#pragma once

#include "ir/tensor.h"

typedef struct {
    FshAxis *key;
    void *value; /* NULL once removed */
} FshAxisEntry;

typedef struct {
    FshArena *arena;
    FSH_LIST(FshAxisEntry) entries; /* in order of first insertion */
    int *slots;                     /* positions in `entries`, plus one; NULL while those are few */
    unsigned slot_count;
} FshAxisMap;

void *fsh_axis_map_get(const FshAxisMap *map, const FshAxis *key); /* or NULL */
/* A NULL value removes the key. */
void fsh_axis_map_put(FshAxisMap *map, FshAxis *key, void *value);

/* A set maps each member to itself. */
static inline void fsh_axis_map_add(FshAxisMap *set, FshAxis *axis)
{
    fsh_axis_map_put(set, axis, axis);
}

/* What each of `axes` maps to, in a map from axes to axes. */
FshAxisList fsh_axis_images(FshArena *arena, const FshAxisMap *images, FshAxisList axes);

/* `axes` and everything that they descend from. */
FshAxisMap fsh_axis_ancestors(FshArena *arena, FshAxisList axes);

/* Whether the loops come from the root alone, by way of the logical and allocation domains. */
bool fsh_loops_descend(FshArena *arena, const FshTensor *tensor);
/* For each of `to`, a bit for each position in `from` that it is or descends from. */
uint64_t *fsh_axis_ancestry(FshArena *arena, FshAxisList from, FshAxisList to, bool passes_resizes);

/* For each loop axis, a bit for each logical axis that it iterates over. */
uint64_t *fsh_logical_sources(FshArena *arena, const FshTensor *tensor);

/* Every transform behind `axes`, in topological order. */
static inline FshTransformList fsh_axis_history(FshArena *arena, FshAxisList axes)
{
    return fsh_transforms_between(arena, (FshAxisList){0}, axes);
}

static inline uint64_t fsh_bit(int position)
{
    return UINT64_C(1) << position;
}
