/* Checks that a graph has missed nothing. If every link that a rule allows lies within one group,
 * no chain of links leaves a group, and so every "no" is right. The rules are the proof checker's.
 */
#pragma once

#include "idmodel/id_model.h"

/* A link of `mode` that would join two groups of `graph`, or NULL. Where nvFuser's result depends
 * on the order of its work, only what holds in any order is demanded. */
const char *fsh_check_closure(FshArena *arena, const FshIdModel *model, FshMode mode,
                              const FshValGraph *graph);

/* Whether a root, logical or loop domain has an axis in each of the two groups. */
bool fsh_share_a_domain(const FshIdModel *model, const FshValGraph *graph, const FshAxis *a,
                        const FshAxis *b);

/* Whether its loops are made from the whole logical domain, and it has no allocation domain. */
bool fsh_has_plain_loops(const FshTensor *tensor);
/* Whether inlining its tensor at `position` must share the axis. */
bool fsh_is_surely_inlined(const FshAxis *axis, int position);
