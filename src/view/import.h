/* What an import brought in, assumed and skipped. */
#pragma once

#include "nvfuser/log/quotes.h"
#include "view/reply.h"

void fsh_show_import(FshReply *reply, const FshImport *import, const char *file,
                     const FshFusion *fusion);
/* Which of the session's tensors and axes an error message quotes. */
void fsh_show_quotes(FshReply *reply, FshResolvedQuoteList quotes);
/* Where a partial import ended, and why. */
void fsh_show_import_stop(FshReply *reply, const FshImport *import, const char *file);

/* The first problem, for an error at its position, and then the others, each with its own. */
const char *fsh_import_problems_text(FshArena *arena, const FshImport *import, const char *file);
