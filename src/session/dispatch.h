/* Finds the command for a statement, runs it, and journals it or takes it back. */
#pragma once

#include "base/word.h"
#include "session/command.h"

/* In the order of `help`; NULL past the last. */
const FshCommandFamily *fsh_command_family(int index);
const FshCommand *fsh_find_command(const char *verb); /* or NULL */
void fsh_suggest_commands(FshSuggestion *suggestion);

/* Runs a statement from line `origin->line` of `origin->file`. If it fails, nothing has changed. */
bool fsh_run_statement(FshSession *session, const FshStatement *statement, const FshOrigin *origin,
                       FshReply *reply, GError **error);
/* Runs a statement in the place of the running one, as `time` does. */
bool fsh_dispatch(FshSession *session, const FshStatement *statement, FshReply *reply,
                  GError **error);

/* Runs the whole journal on the session's new, empty fusion. */
void fsh_replay_journal(FshSession *session);

/* Runs one statement as part of the present one, as `auto` and `import` do. It is journaled on its
 * own, but `undo` or a failure takes back all the parts together. `origin` gives it a file and a
 * line other than the present statement's. `origin` and `reply` may be NULL. The error has no
 * position. */
bool fsh_session_run(FshSession *session, const char *text, const FshOrigin *origin,
                     FshReply *reply, GError **error);

/* The same for a scheduling step. */
bool fsh_session_apply(FshSession *session, const FshStep *step, const FshOrigin *origin,
                       GError **error);

/* Runs an entry of the journal of the session that `fork` came from, with what the entry kept. */
bool fsh_session_repeat(FshSession *fork, const FshOrigin *entry, GError **error);
