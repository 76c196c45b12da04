/* Runs text line by line as it arrives, and gives each statement's outcome to the console. */
#pragma once

#include "session/session.h"

typedef struct FshScript FshScript;

FshScript *fsh_script_new(FshSession *session, const char *file);
void fsh_script_free(FshScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshScript, fsh_script_free)

/* `text` is one or more whole lines, as fsh_clean_text gives them. These stop at `quit`, and at the
 * first error unless the console keeps going; either way they yield the first error. */
bool fsh_script_feed(FshScript *script, const char *text, GError **error);
/* The input has ended, so a statement that is still open runs as it is. */
bool fsh_script_finish(FshScript *script, GError **error);

/* A bracket is open, or the last line ended in a backslash. */
bool fsh_script_is_open(const FshScript *script);
/* Forgets the open statement. */
void fsh_script_cancel(FshScript *script);

/* Imports text of nvFuser's as one statement, and gives the outcome to the console. */
bool fsh_run_paste(FshSession *session, const char *file, const char *text);

/* Runs script text, each statement a step of its own, and answers through the console. Yields the
 * first error, which the console has been given too unless a statement is running the script. */
bool fsh_session_run_script(FshSession *session, const char *file, const char *text,
                            GError **error);

/* Says that the position of the error about to be returned is in `text`, the contents of `file`,
 * and not in the statement. */
void fsh_session_blame(FshSession *session, const char *file, const char *text,
                       const GError *error);
