/* What could finish the word at the end of a half-typed line. */
#pragma once

#include "session/session.h"

typedef struct {
    int start; /* the offset in the line of the text that each of `words` would replace */
    FshTextList words;
    bool wants_files;
    bool is_in_expression; /* so no space should follow */
} FshCompletions;

FshCompletions fsh_complete(FshArena *arena, FshSession *session, const char *line);
