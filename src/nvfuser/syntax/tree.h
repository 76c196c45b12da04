/* One syntax tree for Python, C++ and the expressions of IR dumps. */
#pragma once

#include "nvfuser/syntax/lexeme.h"

typedef struct FshTree FshTree;
typedef FSH_LIST(const FshTree *) FshTreeList;

/* Each comment lists the children. */
typedef enum {
    FSH_TREE_NUMBER,
    FSH_TREE_STRING,
    FSH_TREE_NAME,
    FSH_TREE_LIST,          /* the items; `name` is the bracket, or ":" for an entry of a dict */
    FSH_TREE_CALL,          /* what is called, the arguments */
    FSH_TREE_KEYWORD,       /* the value of the argument `name` */
    FSH_TREE_SPREAD,        /* what follows the one or two stars of `name` */
    FSH_TREE_MEMBER,        /* what has the member `name`, by ".", "->" or "::" */
    FSH_TREE_INDEX,         /* what is indexed, the subscripts */
    FSH_TREE_RANGE,         /* start, stop and step, each perhaps the name None */
    FSH_TREE_OPERATOR,      /* one operand or two */
    FSH_TREE_CHOICE,        /* condition, then, else: an `if` or a conditional expression */
    FSH_TREE_COMPREHENSION, /* a loop that yields its items; `name` is the bracket */
    FSH_TREE_FUNCTION,      /* a list of parameters, the body, and a C++ lambda's captures */
    FSH_TREE_ASSIGN,        /* target, value */
    FSH_TREE_UPDATE,        /* target, operand of the sign `name`; `x++` has no operand */
    /* The rest are only statements. */
    FSH_TREE_BLOCK,
    FSH_TREE_SCOPE,      /* a block whose declarations end with it */
    FSH_TREE_NAMESPACE,  /* the body */
    FSH_TREE_DECLARE,    /* target, and the value or the call of its constructor */
    FSH_TREE_INITIALIZE, /* a constructor's `field(...)`, as a call */
    FSH_TREE_DEFINE,     /* the name of a function, the function */
    FSH_TREE_ALIAS,      /* the type that `name` stands for, or the namespace that is used */
    FSH_TREE_DELETE,     /* the target */
    FSH_TREE_OUTER,      /* the names that are global or nonlocal, as `name` says */
    FSH_TREE_FOR_EACH,   /* target, list, body, and Python's else */
    FSH_TREE_WHILE,      /* condition, body, step, and Python's else; `name` may be "do" */
    FSH_TREE_YIELD,      /* an item of a comprehension */
    FSH_TREE_SWITCH,     /* the value, a scope with cases among its statements */
    FSH_TREE_MATCH,      /* the value, the cases */
    FSH_TREE_CASE,      /* C++: the value, unless it is the default. Python: pattern, guard, body */
    FSH_TREE_TRY,       /* body, handlers, else, finally */
    FSH_TREE_CLASS,     /* a list of bases, the body */
    FSH_TREE_DECORATED, /* the decorator, the definition */
    FSH_TREE_RETURN,    /* the value */
    FSH_TREE_BREAK,
    FSH_TREE_CONTINUE,
    FSH_TREE_RAISE,
    FSH_TREE_DIRECTIVE,
    FSH_TREE_PROSE,
    FSH_TREE_UNREAD, /* code beyond this grammar */
} FshTreeKind;

struct FshTree {
    FshTreeKind kind;
    const char *name;
    const char *type; /* in C++, a name's first template argument or a test's suite; or NULL */
    const FshLexeme *lexeme;
    const FshLexeme *end; /* of a statement or a function: the lexeme after it */
    FshTreeList children;
    FshTreeList types;       /* C++: a name's template arguments, or a template's parameters */
    const FshTree *declared; /* C++: the type of a variable, a parameter or a result; or NULL */
    int depth;
    bool touches_fusion; /* it has a word that builds or schedules one */
    bool is_braced;      /* a call, as in `T{a, b}` */
    bool is_macro;       /* a function */
    /* Of a C++ type; the first also of a capture. */
    bool is_reference;
    bool is_pointer;
    bool is_const;
    bool is_static;
    bool is_plain_array; /* `T x[n]` */
};

/* A function that fails returns NULL, and leaves the parser anywhere. */
typedef struct {
    FshArena *arena;
    FshPasteKind dialect;
    const FshLexeme *at;
    int brackets; /* open ones, inside which Python's lines go on */
    int nesting;
    int bodies;   /* open ones, of functions and classes, in which there is no prose */
    int64_t fuel; /* trying again after prose must not cost more than a few readings in all */
} FshTreeParser;

FshTreeParser fsh_tree_parser(FshArena *arena, FshPasteKind dialect, FshLexemeList lexemes);

/* NULL if a child is, or if the tree gets too deep. */
FshTree *fsh_tree_new(FshTreeParser *parser, FshTreeKind kind, const FshLexeme *lexeme, int count,
                      ...);
FshTree *fsh_tree_add(FshTreeParser *parser, FshTree *tree, const FshTree *child);
FshTree *fsh_tree_name(FshTreeParser *parser, const FshLexeme *lexeme, const char *name);
FshTree *fsh_tree_block(FshTreeParser *parser); /* an empty one */
/* Records that `tree`, which may be NULL, ends at the parser's place. */
FshTree *fsh_tree_close(FshTreeParser *parser, FshTree *tree);
/* The lexemes from `first` up to the parser's place, as prose or as unread code. */
FshTree *fsh_tree_unread(FshTreeParser *parser, const FshLexeme *first);

static inline const FshTree *fsh_child(const FshTree *tree, int index)
{
    return tree->children.items[index];
}

/* Whether the next lexeme of this statement is `text`; the second also takes it. */
bool fsh_tree_sees(const FshTreeParser *parser, const char *text);
bool fsh_tree_takes(FshTreeParser *parser, const char *text);
/* Brackets every level of recursion. False if there is no stack or fuel left for it. */
bool fsh_tree_enter(FshTreeParser *parser);
FshTree *fsh_tree_leave(FshTreeParser *parser, FshTree *tree);
