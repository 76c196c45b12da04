/* nvFuser's text, from a file or pasted at the prompt. */
#pragma once

#include "session/session.h"

/* Whether `text` holds an nvFuser Python repro, IR dump or C++ test. */
bool fsh_is_paste(const char *text);

typedef struct {
    const char *file; /* what origins and errors call the text */
    const char *text;
    const char *choice; /* one of several fusions, or NULL for the first */
    bool is_partial;    /* what comes before a stop is loaded, and the stop is a note */
} FshPasteRequest;

/* Defines and schedules what the text does, through fsh_session_run: call it from inside a
 * statement. With `stop`, an empty session gets what comes before a stop, and that is set. */
bool fsh_import_paste(FshSession *session, FshPasteRequest request, FshReply *reply, GError **stop,
                      GError **error);
