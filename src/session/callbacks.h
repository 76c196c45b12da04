/* Lends a scratch session to import and export, which know nothing of sessions. */
#pragma once

#include "nvfuser/import.h"
#include "session/session.h"

/* The GPU of its `set arch`. */
FshPasteDevice fsh_paste_device(FshSession *session);
FshSessionCallbacks fsh_callbacks_of(FshSession *scratch);

bool fsh_run_drafted(FshSession *session, FshDraftStatement statement, const FshOrigin *origin,
                     GError **error);
