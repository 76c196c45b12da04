/* Running a random script to a verdict. */
#pragma once

#include "session/session.h"

/* If lowering refuses the session and `mend` can help, appends to `script` the statements that it
 * added. Fails if they are not those that the refusal listed, or if a new session that runs
 * `script` does not lower under `set strict on`. */
bool fsh_mend_script(FshSession *session, GString *script, GError **error);
/* The last of those checks. */
bool fsh_check_lowers_strictly(const char *script, GError **error);

/* These hold the kernels of `lowered` against the answers of `asked`. The two are one session,
 * except to show that a check can fail. They fail with FSH_ERROR_ASSERTION. */
/* `dims` answers, with the shape that each kernel is launched with. */
bool fsh_check_dims(FshSession *lowered, FshSession *asked, GError **error);
/* Two axes share a line of `loops` exactly when `why loop` says so, and the line has their promoted
 * extent. */
bool fsh_check_loops(FshSession *lowered, FshSession *asked, GError **error);

/* Both of them if the session lowers, and then `run`, the statement. */
bool fsh_check_and_run(FshSession *session, const char *run, GError **error);

/* Words for what the script and its kernels use, each once. The session has run. */
GPtrArray *fsh_script_features(FshSession *session, const char *script);
