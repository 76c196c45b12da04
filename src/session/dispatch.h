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
