/* Lends a scratch session to import and export, which know nothing of sessions. */
#pragma once

#include "import/import.h"
#include "shell/session.h"

/* The GPU of its `set arch`. */
FshPasteDevice fsh_paste_device(FshSession *session);
FshWorkbench fsh_workbench_on(FshSession *scratch);
