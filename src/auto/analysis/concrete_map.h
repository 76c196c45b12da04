/* nvFuser's older ComputeAtMap, as far as the domain map needs it. Unlike the IdModel it compares
 * each producer with its consumer and nothing further, and the two can differ. It works on densely
 * numbered copies of the axes, so its cost follows the ops that it is given. */
#pragma once

#include "base/marks.h"
#include "ir/pairwise.h"
#include "valgraph/graph.h"

typedef struct {
    FshAxis axis; /* it comes first, so that an axis in the graphs leads here */
    FshAxis *original;
    bool is_read; /* a consumer has an axis that stands for it */
    /* The rest count in the copy that names a group: of the related graph, then of the exact. */
    FshAxis *concrete;
    FshAxisList resolvers;
    bool is_reshaped;
} FshAxisCopy;

typedef struct {
    FshArena *arena;
    bool sees_schedule;
    GHashTable *copies; /* by original; also holds the tensors, as a set */
    int axis_count;
    int transform_count;
    FshValGraph *exact;
    FshValGraph *related; /* also across broadcasts, and the merges that forward them */
    FshTensorList inputs; /* what the ops read and do not define */
    FshMarks marks;       /* by exact group, for any one walk */
    FshMarks dropped;
} FshConcreteMap;

FshConcreteMap *fsh_concrete_map_new(FshArena *arena, FshOpList ops, FshTensorList outputs,
                                     bool sees_schedule);

FshAxis *fsh_axis_copy(FshConcreteMap *map, FshAxis *original);

/* The most resolved axis that is related to a copy. */
FshAxis *fsh_concrete_axis(FshConcreteMap *map, const FshAxis *copy);

/* One copy from each exact group that `copies` derive from, which it leaves in `map->marks`. */
FshAxisList fsh_exact_history(FshConcreteMap *map, FshAxisList copies);
bool fsh_is_source(const FshConcreteMap *map, const FshAxis *copy);
