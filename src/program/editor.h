/* Line editing through Readline: reading a line, and completion. */
#pragma once

#include "session/session.h"

/* From here on Ctrl-C interrupts the session's statement instead of ending fsh. */
void fsh_editor_catch_signals(FshSession *session);

/* Readline keeps its state in globals, so there is one editor. It needs the signals caught. */
void fsh_editor_start(FshSession *session);
void fsh_editor_stop(void);

typedef enum { FSH_READ_LINE, FSH_READ_CANCELLED, FSH_READ_ENDED } FshReadResult;

/* Appends the line, or all the lines of a bracketed paste, and a line end. */
FshReadResult fsh_editor_read(const char *prompt, GString *text);
/* Appends the lines that arrive without a pause: the rest of a paste that the terminal did not
 * bracket. */
void fsh_editor_read_burst(GString *text);
bool fsh_editor_has_input(void);
