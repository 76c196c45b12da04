/* Writes a fusion and its schedule for today's nvFuser, in Python or C++. */
#pragma once

#include "nvfuser/draft/draft.h"

typedef struct {
    const char *text;
    FshRemarkList notes; /* what the format cannot say */
} FshExport;

/* `journal` is the statements that made `fusion`. They run again on the scratch session, since a
 * later step rewires what an earlier one defined. */
const FshExport *fsh_export(FshArena *arena, FshPasteKind format, const FshFusion *fusion,
                            FshDraftStatementList journal, FshSessionCallbacks callbacks,
                            GError **error);
