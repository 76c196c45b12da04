/* Cuts lines of text into statements: comments, `;`, open brackets, `\` and text blocks. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Comments are gone, but line ends and indentation stay, so that positions can be counted. */
typedef struct {
    const char *text;
    FshPosition position;
} FshStatementText;
typedef FSH_LIST(FshStatementText) FshStatementTextList;

typedef struct FshReader FshReader;

FshReader *fsh_reader_new(void);
void fsh_reader_free(FshReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshReader, fsh_reader_free)

/* The statements that line number `number` completes. `line` is UTF-8 without its line end. */
FshStatementTextList fsh_reader_feed(FshReader *reader, FshArena *arena, const char *line,
                                     int number);
/* Ends the input, and yields the statement that was still open, if any. */
FshStatementTextList fsh_reader_finish(FshReader *reader, FshArena *arena);
bool fsh_reader_is_open(const FshReader *reader);
