/* The journal as a script, for `save`, `shrink` and recovery. The caller frees each script. */
#pragma once

#include "session/session.h"

/* For the file `path`, with the values of -D written in. What it cannot keep becomes a note. */
char *fsh_saved_script(FshSession *session, const char *path, FshReply *reply);
/* The same with the checkpoints, for a prompt in any folder that has run the start-up file. */
char *fsh_recovery_script(FshSession *session);

/* Where a script that is written to `path` will lie. The caller frees it. */
char *fsh_script_folder(const char *path);
/* The text of a journal's entry, with a kernel's text block. A `load` names its file so that a
 * script in `folder` finds it, or, if that is NULL, a script anywhere. */
const char *fsh_relocated_statement(FshArena *arena, const FshOrigin *entry, const char *folder);
