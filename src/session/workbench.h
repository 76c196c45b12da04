/* Lends a scratch session to import and export, which know nothing of sessions. */
#pragma once

#include "import/import.h"
#include "session/session.h"

/* The GPU of its `set arch`. */
FshPasteDevice fsh_paste_device(FshSession *session);
FshWorkbench fsh_workbench_on(FshSession *scratch);

bool fsh_run_drafted(FshSession *session, FshDraftStatement statement, const FshOrigin *origin,
                     GError **error);
