/* One row defines a command for dispatch, help, completion and the manual. */
#pragma once

#include "lang/syntax.h"
#include "session/session.h"

typedef struct FshCommand FshCommand;

typedef struct {
    FshSession *session;
    FshFusion *fusion;
    const FshCommand *command;
    const FshStatement *statement;
    const FshWord *words; /* after the verb */
    int count;
    const FshStep *step; /* of a scheduling statement, once it is known */
    FshReply *reply;
    FshArena *arena; /* the reply's */
} FshCall;

enum { FSH_ANY_COUNT = 1 << 30 };

struct FshCommand {
    const char *name;
    /* "T AXIS FACTOR [outer]". Completion reads it: lower-case words stand for themselves, and T,
     * P, C, AXIS, MODE, TYPE, PASS, FILE and STATEMENT for what they name. */
    const char *usage;
    bool (*run)(FshCall *call, GError **error);
    /* Only for a command that takes other words than its usage counts. */
    int least_words;
    int most_words;
    const char *short_name; /* or NULL */
    /* It changes the session, so it is journaled and drops the analyses. If it fails, the journal
     * is replayed, so it need not take back what it did. But it reads all its words first: after a
     * FSH_ERROR_SYNTAX or FSH_ERROR_USAGE the session is taken to be as it was. A command that
     * changes the session only through fsh_session_run is not journaled itself. */
    bool is_journaled;
    bool takes_block; /* a text block may follow its words */
    bool shows_axes;  /* in colour on a terminal: by the mode that is its first word, if one is */
    bool repeats;     /* on an empty line at the prompt */
    const char *summary;
    const char *details; /* or NULL */
    const char *example; /* a whole script, which the tests run; it may say "# needs: nvrtc" */
};

/* A file's commands; the last row has no name. Every family is listed in families.def. */
typedef struct {
    const char *title;
    const FshCommand *commands;
} FshCommandFamily;

#define FSH_FAMILY(name) extern const FshCommandFamily fsh_##name##_commands;
#include "session/families.def"
#undef FSH_FAMILY
