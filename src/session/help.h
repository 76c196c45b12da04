/* Help, made from the tables of commands and functions. */
#pragma once

#include "session/command.h"

void fsh_help_overview(FshReply *reply);
/* A command, a function or a topic; for another word, the pages that have it. */
bool fsh_help_on(FshReply *reply, const char *word, GError **error);

const char *fsh_command_usage(FshArena *arena, const FshCommand *command); /* with the verb */
/* With a capital and a full stop. */
const char *fsh_as_sentence(FshArena *arena, const char *summary);

typedef struct {
    const char *name;
    const char *summary;
    const char *details;
    const char *example; /* a whole script, which the tests run */
} FshTopic;

extern const FshTopic fsh_topics[]; /* the last row has no name */
