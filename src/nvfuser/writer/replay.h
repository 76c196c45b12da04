/* Writes the body of an export. */
#pragma once

#include "nvfuser/writer/writer.h"

FshWriter fsh_writer_new(FshArena *arena, FshPasteKind format, const FshFusion *fusion,
                         FshSessionCallbacks callbacks);

/* Takes a new writer. The schedule is written as calls, or else as comments. Yields whether all of
 * the journal ran; the writer's `obstacle` says whether the calls say all of it. */
bool fsh_write_journal(FshWriter *writer, FshDraftStatementList journal, bool calls_schedule);
