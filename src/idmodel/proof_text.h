/* Links in words. */
#pragma once

#include "valgraph/proof.h"

const char *fsh_link_kind_name(FshLinkKind kind); /* "pairwise" */

/* "split by 4", "merge", "resize by -1 and 0". */
const char *fsh_transform_name(FshArena *arena, const FshTransform *transform);

/* A clause, without the script line: "paired by T3 = T2 + T1". */
const char *fsh_link_text(FshArena *arena, const FshLink *link);

/* The statement responsible, or NULL. */
const FshOrigin *fsh_link_origin(const FshLink *link);

/* Pieces of sentences. */
const char *fsh_axis_mention(FshArena *arena, const FshAxis *axis); /* T2[1] iS11{3} */
const char *fsh_with_article(FshArena *arena, const char *noun);
