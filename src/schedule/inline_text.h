/* Puts a recorded inline limit into words, for `why inline` and for errors. */
#pragma once

#include "schedule/inlining.h"

/* One sentence without a full stop: "T1 is not inlined past 1, because ...". */
const char *fsh_inline_limit_text(FshArena *arena, const FshFusion *fusion,
                                  const FshTensor *tensor);

/* The rule alone, as the clause after "because". */
const char *fsh_inline_rule_text(FshArena *arena, const FshInlineLimit *limit);

/* What would let the tensor go further, or NULL if nothing would. */
const char *fsh_inline_remedy_text(FshArena *arena, const FshFusion *fusion,
                                   const FshInlineLimit *limit);
