/* Proves that `width` consecutive trips of a loop touch one aligned run of memory, or agree on a
 * test. The proof may need some sizes to be multiples of the width. */
#pragma once

#include "lower/address.h"

typedef struct {
    FshArena *arena;
    const FshSymIndex *lane; /* the loop's index */
    int width;
    FshScalarList multiples; /* symbolic sizes that the proof needs; constant ones are checked */
    const FshScalar *misfit; /* the constant that spoiled it, if one did */
} FshLaneProof;

bool fsh_prove_multiple(FshLaneProof *proof, const FshScalar *size);
bool fsh_prove_contiguous(FshLaneProof *proof, FshAddress address);
/* How far apart the elements of two neighbouring trips are, or NULL if they are one or irregular.
 */
const FshScalar *fsh_lane_stride(FshArena *arena, const FshSymIndex *lane, FshAddress address);
bool fsh_prove_unanimous(FshLaneProof *proof, FshPredicateList predicates);

/* Whether the bound sizes meet what the proof needs. */
bool fsh_proof_holds_now(const FshLaneProof *proof);
/* Makes that a condition of the launch. */
void fsh_require_proof(FshLowering *lowering, const FshLaneProof *proof, const char *reason);

/* Where the launch already requires what makes all trips of `loop` agree on `predicate`, the test
 * of the first trip; else `predicate`. */
FshPredicate fsh_predicate_for_whole_vector(FshLowering *lowering, FshPredicate predicate,
                                            const FshLoop *loop);
