/* What the reader and the parsers agree on: names, quotes and positions. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *at;
    FshPosition position; /* columns count characters, not bytes */
} FshCursor;

void fsh_advance_to(FshCursor *cursor, const char *target);
void fsh_skip_space(FshCursor *cursor);

/* The end of the name that starts at `at`, or `at` if none does. */
const char *fsh_name_end(const char *at);

/* A quote opens only where a word or a value can start, so that it's may name a file. */
bool fsh_opens_quote(const char *start, const char *at);
/* The closing quote, or the end of the line if there is none. */
const char *fsh_quote_end(const char *opening);

/* One word that reads back as `text`: quoted if it has to be. The caller frees it. */
char *fsh_quote_word(const char *text);

/* A text block is lines that are taken as they are. A fence of three or more double quotes opens it
 * at the end of a command, and the same fence alone on a line closes it. This is the length of the
 * fence that is all the rest of the line at `at`, or 0. */
int fsh_fence_length(const char *at);
/* `text` between fences that none of its lines closes. The caller frees it. */
char *fsh_fenced_text(const char *text);

/* 1 for an opening bracket, -1 for a closing one, else 0. */
int fsh_bracket_step(char c);
