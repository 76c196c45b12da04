/* A script's line as the language reads it, and the edits that shrinking makes to its tokens. */
#pragma once

#include "ir/fusion.h"
#include "steps/text.h"

typedef enum {
    FSH_LINE_INPUT,
    FSH_LINE_DEFINITION, /* caches and rfactor too */
    FSH_LINE_OUTPUT,
    FSH_LINE_BIND,
    FSH_LINE_OTHER, /* `set`, `load` and the like, whose numbers are not sizes */
    FSH_LINE_SCHEDULE,
} FshLineKind;

/* A name, or a whole number that is not negative, and the bytes that it takes. */
typedef struct {
    int start;
    int end;
    const char *text;
    int64_t value;
} FshLineToken;
typedef FSH_LIST(FshLineToken) FshLineTokenList;

typedef struct {
    const char *text;
    FshLineKind kind;
    const FshStep *step; /* or NULL */
    FshWordList words;
    FshTextList results;    /* the names that an input or a definition gives */
    FshLineTokenList names; /* the others, without the verb */
    FshLineTokenList numbers;
} FshLine;

FshLine fsh_read_line(FshArena *arena, const char *text);
bool fsh_line_has_verb(const FshLine *line, const char *verb);
FshTextList fsh_lines_without(FshArena *arena, FshTextList lines, int first, int end);

/* `text` with `replacement` in the place of one token. */
const char *fsh_replace_token(FshArena *arena, const char *text, FshLineToken token,
                              const char *replacement);
/* The line's own text if none of the names that it uses is a key of `renames`. */
const char *fsh_line_renamed(FshArena *arena, const FshLine *line, GHashTable *renames);

/* Edits the input lines so that they declare the symbol or scalar `name` with `value`. */
void fsh_redeclare(FshArena *arena, FshTextList lines, const char *name, const char *value);
/* The same for the symbols that `input` declares, which is about to go. */
void fsh_hand_on_symbols(FshArena *arena, const FshLine *input, FshTextList lines);
/* The same for every symbol and scalar of `fusion`, with its present value. */
void fsh_declare_as_bound(FshArena *arena, const FshFusion *fusion, FshTextList lines);
