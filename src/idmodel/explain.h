/* The model's decisions in one sentence each, for errors that follow from them. The sentences have
 * no full stop, and live in `arena`. */
#pragma once

#include "idmodel/separation.h"

/* Why fsh_promotion gives NULL for `axis`. */
const char *fsh_no_promotion_text(FshArena *arena, const FshIdModel *model, const FshAxis *axis);

/* Why two axes are not mapped in `mode`. In the loop graph it goes on to why inlining stopped. */
const char *fsh_not_mapped_text(FshArena *arena, const FshIdModel *model, FshMode mode,
                                const FshAxis *a, const FshAxis *b);

const char *fsh_separation_kind_name(FshSeparationKind kind); /* "not_inlined" */

/* One sentence without a full stop. */
const char *fsh_separation_text(FshArena *arena, const FshIdModel *model,
                                const FshSeparation *separation);
