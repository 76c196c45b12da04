/* Statements and expressions as parsed, before any name is looked up. */
#pragma once

#include "base/arena.h"
#include "base/dtype.h"
#include "base/error.h"

typedef struct FshNode FshNode;
typedef FSH_LIST(const FshNode *) FshNodeList;

typedef enum {
    FSH_NODE_NUMBER, /* `value` is i64, f64 or, for true and false, bool */
    FSH_NODE_NAME,
    FSH_NODE_LIST,
    FSH_NODE_CALL,      /* `name`(`children`) */
    FSH_NODE_OPERATOR,  /* `name` is "+", "<=", "not", ...; one child or two */
    FSH_NODE_KEYWORD,   /* `name` = its child, among arguments or subscripts */
    FSH_NODE_ATTRIBUTE, /* its child . `name` */
    FSH_NODE_SUBSCRIPT, /* the first child [the others] */
    FSH_NODE_RANGE,     /* start : stop, among subscripts; a child that was left out is NULL */
} FshNodeKind;

struct FshNode {
    FshNodeKind kind;
    FshPosition position;
    const char *name;
    FshValue value;
    FshNodeList children;
};

/* Words end at white space outside brackets and quotes. Quotes are removed from `text`. */
typedef struct {
    const char *text;
    FshPosition position;
    bool was_quoted;
    const char *rest; /* the statement as typed, from this word on */
} FshWord;
typedef FSH_LIST(FshWord) FshWordList;

typedef struct {
    const char *text; /* without comments */
    FshPosition position;
    /* A definition has targets and an expression; a command has words, its verb first. */
    FshWordList targets;
    const FshNode *expression;
    FshWordList words;
    /* The lines between a command's closing """ and the next, or NULL. `text` lacks them. */
    const char *block;
} FshStatement;

/* `text` begins at `position` in its file. */
const FshNode *fsh_parse_expression(FshArena *arena, const char *text, FshPosition position,
                                    GError **error);
const FshStatement *fsh_parse_statement(FshArena *arena, const char *text, FshPosition position,
                                        GError **error);
/* The statement that begins at word `first` of a command, as in `time run`. A command shares the
 * words of `outer`, so that nesting does not parse them again. */
const FshStatement *fsh_inner_statement(FshArena *arena, const FshStatement *outer, int first,
                                        GError **error);
