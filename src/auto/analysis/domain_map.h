/* nvFuser's pointwise DomainMap: which tensors cover every input and output, so that a schedule
 * propagated from them reaches everything. */
#pragma once

#include "ir/fusion.h"

typedef struct FshDomainMap FshDomainMap;

typedef struct {
    FshTensor
        *missed_tensor; /* the input or other output not covered; NULL for a valid reference */
    bool misses_input;
    FshAxis *missed_axis; /* a logical axis of that tensor */
    FshAxis *needed_axis; /* what that axis is resolved to, or made from, and the candidate lacks */
} FshReferenceVerdict;

/* For `ops` alone, in topological order, as if they were a fusion with these outputs. Its inputs
 * are what they read and do not define. Schedules are ignored. The cost follows `ops`; the map
 * lives in `arena`. */
FshDomainMap *fsh_domain_map_new(FshArena *arena, FshOpList ops, FshTensorList outputs);
FshDomainMap *fsh_fusion_domain_map(FshArena *arena, const FshFusion *fusion);
/* What nvFuser answers once there is a schedule: an input's axis that has been merged with a new
 * broadcast stands for the merge, which no logical domain has. */
FshDomainMap *fsh_scheduled_domain_map(FshArena *arena, const FshFusion *fusion);

/* `candidate` is any tensor that the ops read or define, or an output. */
FshReferenceVerdict fsh_check_reference(FshDomainMap *map, const FshTensor *candidate);

/* The valid output with the most axes that are neither broadcasts nor reductions, the first on
 * ties; or NULL. */
FshTensor *fsh_best_reference(FshDomainMap *map);

/* Why a candidate is not valid, as a clause: "it lacks T1.logical[0] (iS2{K}) of input T1". */
const char *fsh_reference_verdict_text(FshArena *arena, const FshReferenceVerdict *verdict);
