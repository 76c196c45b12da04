/* One tokenizer for Python, C++ and IR dumps. It never fails: prose is just more lexemes. */
#pragma once

#include "nvfuser/paste.h"

typedef enum {
    FSH_LEXEME_END,
    FSH_LEXEME_NAME,
    FSH_LEXEME_NUMBER,
    FSH_LEXEME_STRING,
    FSH_LEXEME_FORMAT, /* Python's f"..." */
    FSH_LEXEME_SIGN,
    FSH_LEXEME_DIRECTIVE, /* the rest of a comment that begins "fsh:", as `export` writes them */
} FshLexemeKind;

typedef struct {
    FshLexemeKind kind;
    const char *text;
    FshValue value;
    FshPosition position;
    int indent;          /* of its line, if it is the first there; else -1 */
    const void *mention; /* in a dump, the tensor or axis that it stands for */
} FshLexeme;
typedef FSH_LIST(FshLexeme) FshLexemeList;

/* The last one is FSH_LEXEME_END. */
FshLexemeList fsh_read_lexemes(FshArena *arena, const FshPaste *paste);

/* Asked at each word. If a longer piece that begins there is to be one name, it sets the `text` and
 * `mention` of `lexeme`, and yields what follows the piece; else NULL. */
typedef const char *FshWholeReader(FshArena *arena, const char *at, FshLexeme *lexeme);
FshLexemeList fsh_read_lexemes_with(FshArena *arena, const FshPaste *paste, FshWholeReader *reader);

/* A name or a sign with this text. */
bool fsh_lexeme_is(const FshLexeme *lexeme, const char *text);
/* `=`, `+=` or the like. */
bool fsh_lexeme_assigns(const FshLexeme *lexeme);

/* Whether `word` is one of the space-separated `words`. */
bool fsh_is_among(const char *word, const char *words);
