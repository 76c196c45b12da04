/* The values that a paste's expressions fold to. */
#pragma once

#include "base/limits.h"
#include "nvfuser/syntax/tree.h"

typedef struct FshReader FshReader;
typedef struct FshTerm FshTerm;
typedef struct FshScope FshScope;
typedef struct FshCallSite FshCallSite;
typedef struct FshPastedFusion FshPastedFusion;
typedef FSH_LIST(FshTerm *) FshTermList;

typedef enum {
    FSH_TERM_UNKNOWN,
    FSH_TERM_WORD, /* a name that the paste does not define, such as DataType.Float */
    FSH_TERM_NONE,
    FSH_TERM_NUMBER,
    FSH_TERM_STRING,
    FSH_TERM_LIST,
    FSH_TERM_RECORD,  /* an instance of the class `owner`: an item for each of its `fields` */
    FSH_TERM_BOX,     /* a variable, whose value is its one item */
    FSH_TERM_POINTER, /* or an iterator: to item `number` of `owner` */
    FSH_TERM_FUNCTION,
    FSH_TERM_CLASS,     /* or a namespace; its items are its bases */
    FSH_TERM_TYPE,      /* another name for the C++ type `tree` */
    FSH_TERM_TENSOR,    /* of the fusion; `text` is its name */
    FSH_TERM_SCALAR,    /* of the fusion; `text` is an expression and `number` its value */
    FSH_TERM_SYMBOL,    /* a C++ scalar that is no input, and may become an extent */
    FSH_TERM_AXIS,      /* `axis` of the tensor `text` */
    FSH_TERM_OPERATION, /* the one whose first output is the tensor `text` */
    FSH_TERM_ARRAY,     /* a PyTorch tensor */
    FSH_TERM_OBJECT,    /* of nvFuser's class `text`, with the arguments that it has been given */
} FshTermKind;

typedef enum {
    FSH_SEQUENCE, /* C++'s, or one from a library, which may be a list or a tuple */
    FSH_PYTHON_LIST,
    FSH_TUPLE,
    FSH_SET,
    FSH_MAP,      /* its items are pairs */
    FSH_ITERATOR, /* Python's, which gives its items once */
} FshContainer;

typedef struct {
    FshTermList values;
    FshTextList keywords; /* one for each value; "" for a positional one */
    FshCallSite *site;    /* NULL unless the paste spells the call out */
} FshArguments;

struct FshTerm {
    FshTermKind kind;
    const char *text;
    const char *qualifier; /* of a word: what it is a member of, or "" */
    FshValue number;
    FshTermList items;
    FshTextList fields;
    FshTermList defaults;   /* of a Python function, one or NULL for each parameter */
    FshArguments arguments; /* of an object; or those that a function is bound to */
    FshTermList watched;    /* of an iterator: each list that it reads, and then a copy as it was */
    FshContainer container;
    const FshTree *tree; /* of a function or a class; or a list's C++ type */
    FshScope *scope;
    FshTerm *owner; /* of a method, its class */
    FshTerm *self;  /* what a C++ method is called on; what answers for a record's missing base */
    FshTerm *overload;       /* the C++ function that had this one's name before */
    FshPastedFusion *fusion; /* the one that can be reached through this, or NULL */
    FshAxis *axis; /* a proxy with the real one's id, or one that the paste derived from such */
    const struct FshTorchTensor *array;
    int declaration;  /* counts the declared inputs from 1, the same in both readings */
    int birth;        /* on the reader's clock; see doubt.h */
    bool lacks_name;  /* one of several results, until it is assigned on its own */
    bool is_typed;    /* a number that was given its dtype */
    bool is_unsigned; /* a C++ integer */
    bool is_optional; /* a number in a C++ optional, which is true even if it is 0 */
    bool is_holder;   /* an unknown object that the paste gave a part of the fusion */
    bool is_by_value; /* a C++ Fusion itself, not a pointer to it */
    bool is_visited;  /* by a walk that is under way */
    FshPosition position;
    /* Of an unknown, and the first of a word too. */
    const char *library; /* the name that it all began with, as in `torch.foo().bar`; or NULL */
    const char *reason;  /* why it is unknown since `position`; NULL after a stop */
    FshTermList sources; /* the values that it may be, or hold */
};

typedef enum { FSH_NO, FSH_YES, FSH_MAYBE } FshTruth;

static inline FshTerm *fsh_term_item(const FshTerm *list, int index)
{
    return list && index < list->items.count ? list->items.items[index] : NULL;
}

static inline bool fsh_term_is(const FshTerm *term, FshTermKind kind)
{
    return term && term->kind == kind;
}

static inline bool fsh_term_is_given(const FshTerm *term)
{
    return term && term->kind != FSH_TERM_NONE && strcmp(term->text, "Null") != 0;
}

FshTerm *fsh_term(FshReader *reader, FshTermKind kind, const char *text);
FshTerm *fsh_term_number(FshReader *reader, FshValue value);
FshTerm *fsh_term_real(FshReader *reader, double value);
FshTerm *fsh_term_integer(FshReader *reader, int64_t value);
FshTerm *fsh_term_boolean(FshReader *reader, bool value);
FshTerm *fsh_term_word(FshReader *reader, const char *qualifier, const char *name);
FshTerm *fsh_term_dtype(FshReader *reader, FshDType dtype);
FshTerm *fsh_term_list(FshReader *reader, FshTermList items);
FshTerm *fsh_term_container(FshReader *reader, FshContainer container, FshTermList items);
FshTerm *fsh_term_pair(FshReader *reader, FshTerm *first, FshTerm *second);
FshTerm *fsh_term_integers(FshReader *reader, const int64_t *values, int count);
FshTerm *fsh_term_pointer(FshReader *reader, FshTerm *owner, int64_t index);
FshTerm *fsh_term_none(FshReader *reader);

/* A value that the reader cannot follow from here on. The reason is a clause, such as "`flip` is
 * not followed", and is shown if the fusion comes to need the value. */
FshTerm *fsh_term_unknown(FshReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* One that may be any of `sources`, or hold them. If one of those is unknown, it gives the reason.
 */
FshTerm *fsh_term_unknown_from(FshReader *reader, FshTermList sources, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define FSH_TERMS(...)                                                                             \
    ((FshTermList){.items = (FshTerm *[]){__VA_ARGS__},                                            \
                   .count = G_N_ELEMENTS(((FshTerm *[]){__VA_ARGS__}))})
/* What the fusion's calls yield after a stop, or while the reader is idle. */
FshTerm *fsh_term_failure(FshReader *reader);
/* An unknown, or a word that is no constant of a library. */
bool fsh_term_is_open(const FshTerm *term);
/* The term if it is unknown, or else the first unknown that it holds at any depth; or NULL. */
FshTerm *fsh_term_find_unknown(FshReader *reader, FshTerm *term);
/* For a value that reaches the fusion. If it holds an open term, stops the import and is false. */
bool fsh_reader_needs(FshReader *reader, FshTerm *term);
/* The fusion that a term leads to, at any depth; or NULL. */
FshPastedFusion *fsh_term_fusion(FshReader *reader, const FshTerm *term);

/* These take NULL too. A scalar of the fusion counts by its value. */
bool fsh_term_as_integer(const FshTerm *term, int64_t *value);
int fsh_term_as_integers(const FshTerm *term, int64_t *values); /* up to FSH_MAX_RANK; or -1 */
bool fsh_term_is_true(const FshTerm *term);
/* An argument that is left out is false. */
bool fsh_term_flag(FshReader *reader, FshTerm *term, bool *flag);
/* As an fsh expression; or NULL after a stop that says why there is none. */
const char *fsh_term_text(FshReader *reader, FshTerm *term);
const FshTensor *fsh_term_tensor(FshReader *reader, const FshTerm *term); /* or NULL */

/* The argument at `position`, or with one of the space-separated `keywords`; or NULL. */
FshTerm *fsh_argument(const FshArguments *arguments, int position, const char *keywords);
/* Whether there are at most `count` positional arguments, and no keyword but these. */
bool fsh_arguments_fit(const FshArguments *arguments, int count, const char *keywords);
void fsh_add_argument(FshReader *reader, FshArguments *arguments, const char *keyword,
                      FshTerm *value);
FshArguments fsh_positional(FshReader *reader, FshTermList values);
