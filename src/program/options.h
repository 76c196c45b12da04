/* The command line. */
#pragma once

#include "session/session.h"

typedef struct {
    FSH_LIST(const char *) scripts;
    FSH_LIST(const char *) statements;
    bool wants_prompt;
    bool wants_help;
    bool wants_version;
} FshOptions;

extern const char fsh_usage[];

/* -D, --json and --keep-going go straight to the session. */
bool fsh_parse_options(FshArena *arena, int argc, char **argv, FshSession *session,
                       FshOptions *options, GError **error);
