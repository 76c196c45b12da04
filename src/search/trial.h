/* Trying statements out in a session that is thrown away, and telling failures apart. */
#pragma once

#include "session/session.h"

/* An empty session that tries things out for `host`. Unlike a fork, it ignores -D. */
FshSession *fsh_trial_new(FshSession *host);
/* Whether a trial of another definition or other sizes should begin with `auto nvfuser`. */
bool fsh_asks_nvfuser_again(FshSession *session);
/* Tells of the backups that trials have made, past the first `known`. */
void fsh_note_backups(FshSession *session, int known, FshReply *reply);

/* Runs `statement` in `trial`. A `run` uses the GPU of `host`, and does not look for a cause. */
bool fsh_try_statement(FshSession *trial, FshSession *host, const char *statement, GError **error);

/* Runs each line in turn, and marks in `was_refused` those that fail. False on Ctrl-C, or if so
 * many fail that taking them back would cost more than the trial is worth. */
bool fsh_try_lines(FshSession *trial, const char *const *lines, int count, bool *was_refused);

/* Two failures are of one kind if these are equal: a few words of the message, without its names
 * and numbers. The caller frees it. */
char *fsh_failure_kind(const GError *error);

/* Whether fsh declined to run a kernel, which is not to say that the kernel is wrong. */
bool fsh_is_refusal(const GError *error);
/* Whether the statement itself was at fault, or what it needs is missing. */
bool fsh_is_misuse(const GError *error);
