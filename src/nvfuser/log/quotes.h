/* Finds the session's tensors that an error message quotes. Segments repeat names and numbers, so
 * the `T6` of the message may be `T6_g1` here, and its axis 17 may be 1017. */
#pragma once

#include "ir/fusion.h"
#include "nvfuser/dump/mention.h"

/* `printed` begins with a tensor as nvFuser prints it. NULL if no one tensor fits best. */
const FshTensor *fsh_find_quoted(const FshFusion *fusion, const char *printed);

typedef struct {
    const FshMention *quoted;
    const FshTensor *tensor;
} FshResolvedQuote;
typedef FSH_LIST(FshResolvedQuote) FshResolvedQuoteList;

/* Each tensor of `text` once. Empty unless the text has no dump or kernel, and the fusion has all
 * its tensors with the same loops. */
FshResolvedQuoteList fsh_resolve_quotes(FshArena *arena, const FshFusion *fusion, const char *text);
