/* Maps axes and transforms, and whatever follows from that. */
#pragma once

#include "valgraph/graph.h"

/* Adds a transform with its outputs, and compares it with the other uses of its inputs. */
void fsh_graph_add_replay(FshValGraph *graph, FshTransform *transform);

/* Maps the two axes of `link`, and whatever follows from that. */
void fsh_graph_map(FshValGraph *graph, FshLink link);

/* The same for the ids of two axes that are not yet mapped, in a graph that gives no proofs. */
void fsh_graph_join(FshValGraph *graph, int a, int b);

/* Signature tables. A graph that does not propagate has one, keyed by both ends of a transform. */
FshOutline fsh_outline_of(const FshTransform *transform);
void fsh_signature_insert(FshValGraph *graph, FshTransformGroup group, FshSide table);

/* Alike, and mapped position by position at the end, or the ends, that key this table. */
bool fsh_signatures_match(const FshValGraph *graph, const FshOutline *a, const FshOutline *b,
                          FshSide side);
