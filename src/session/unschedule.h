/* Tells a journal's schedule from its definition, so that `auto` can replace the one. */
#pragma once

#include "session/session.h"

/* Rewrites the session's journal without its scheduling statements, as part of the running
 * statement. `dropped` gets their number. */
bool fsh_drop_schedule(FshSession *session, int *dropped, GError **error);

/* After `bind` or `set arch`: notes it if a schedule that `auto` chose no longer holds. */
void fsh_check_auto_assumptions(FshSession *session, FshReply *reply);
