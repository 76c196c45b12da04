/* The tables in which alike transforms with mapped ends meet. */
#pragma once

#include "idmodel/graph.h"

/* Signature tables. A graph that does not propagate has one, keyed by both ends of a transform. */
FshOutline fsh_outline_of(const FshTransform *transform);
void fsh_signature_insert(FshValGraph *graph, FshTransformGroup group, FshSide table);
void fsh_signature_remove(FshValGraph *graph, FshTransformGroup group, FshSide table);

/* The other groups with the hash of `group`, one by one. It starts from FSH_NONE and ends with it.
 */
FshTransformGroup fsh_next_lookalike(const FshValGraph *graph, FshTransformGroup group,
                                     FshTransformGroup previous, FshSide table);

/* Alike, and mapped position by position at the end, or the ends, that key this table. */
bool fsh_signatures_match(const FshValGraph *graph, const FshOutline *a, const FshOutline *b,
                          FshSide side);
