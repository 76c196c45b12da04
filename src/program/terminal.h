/* Standard output and standard error: colour, width, the pager, progress and failed writes. */
#pragma once

#include "session/session.h"

/* The statement that is running. Its pace is measured from its first report. */
typedef struct {
    gint64 started;
    gint64 next_report;
    gint64 first_report;
    double first_fraction;
    char size[128];
} FshJobClock;

typedef struct {
    FshSession *session;
    bool is_terminal; /* standard output is */
    int height;
    int write_error; /* the errno of a failed write, or 0 */
    GMutex progress_lock;
    FshJobClock job;
    bool shows_progress;
} FshTerminal;

/* Makes the session answer here. */
void fsh_terminal_attach(FshTerminal *terminal, FshSession *session);
/* Before each statement at the prompt: reads the window's size and restarts the progress clock. */
void fsh_terminal_refresh(FshTerminal *terminal);
void fsh_terminal_write(void *data, const char *answer, const char *remarks);
