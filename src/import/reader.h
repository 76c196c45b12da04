/* Reads Python and C++ by folding constants. A call that builds or schedules the fusion becomes a
 * statement; anything else is unknown, and matters only if the fusion comes to need it.
 *
 * A paste is read twice, since the sizes come after the definition. The first reading, a survey,
 * writes nothing and finds the arguments that the fusion is run with. */
#pragma once

#include <string.h>

#include "base/limits.h"
#include "import/draft.h"
#include "import/tree.h"
#include "lang/syntax.h"

typedef struct FshTerm FshTerm;
typedef struct FshScope FshScope;
typedef FSH_LIST(FshTerm *) FshTermList;

typedef enum {
    FSH_TERM_UNKNOWN,
    FSH_TERM_WORD, /* a name that the paste does not define, such as DataType.Float */
    FSH_TERM_NONE,
    FSH_TERM_NUMBER,
    FSH_TERM_STRING,
    FSH_TERM_LIST,
    FSH_TERM_FUNCTION,
    FSH_TERM_CLASS,
    FSH_TERM_TENSOR, /* of the fusion; `text` is its name */
    FSH_TERM_SCALAR, /* of the fusion; `text` is an expression and `number` its value */
    FSH_TERM_SYMBOL, /* a C++ scalar that is no input, and may become an extent */
    FSH_TERM_AXIS,   /* `axis` of the tensor `text` */
    FSH_TERM_ARRAY,  /* a PyTorch tensor, of which only the layout is known */
    FSH_TERM_OBJECT, /* of the C++ class `text`, with the arguments that it has been given */
} FshTermKind;

typedef struct {
    int rank;
    int64_t sizes[FSH_MAX_RANK];
    int64_t strides[FSH_MAX_RANK];
    FshDType dtype;
} FshArrayLayout;

typedef struct {
    FshTermList values;
    FshTextList keywords; /* one for each value; "" for a positional one */
} FshArguments;

struct FshTerm {
    FshTermKind kind;
    const char *text;
    const char *qualifier; /* of a word: what it is a member of, or "" */
    FshValue number;
    FshTermList items;
    FshArguments arguments;
    const FshTree *tree;
    FshScope *scope;
    FshAxis *axis; /* a stand-in with the real one's id, or one that the paste derived from such */
    const FshArrayLayout *layout;
    const struct FshTorchTensor *array; /* of an ARRAY */
    int declaration; /* counts the declared inputs from 1, the same in both readings */
    bool lacks_name; /* one of several results, until it is assigned on its own */
    bool is_typed;   /* a number that was given its dtype */
    /* Why it is unknown: the call `text` at `position` with a tensor, or what that call was given.
     */
    bool is_unsupported;
    bool is_reported;
    bool is_derived; /* by supported calls, from an unsupported one */
    FshPosition position;
    FshTerm *cause;
    const char *reason; /* why it became unknown at `position`, or NULL */
};

struct FshScope {
    GHashTable *terms;
    FshScope *outer;
};

typedef struct {
    FshIntList inputs;        /* declarations, in the order in which they became inputs */
    FshTermList runs;         /* lists that were passed to something that runs a fusion */
    FshTermList lists;        /* other lists that hold an array */
    FshTermList arrays;       /* those that were given a name */
    FshTermList chosen;       /* the arguments, by declaration; NULL where there is none */
    GHashTable *ending_loops; /* those that came to their end when they last ran */
    bool has_output;
} FshSurvey;

typedef enum { FSH_FLOW_ON, FSH_FLOW_BREAK, FSH_FLOW_CONTINUE, FSH_FLOW_RETURN } FshFlow;

typedef struct {
    FshArena *arena;
    FshDraft *draft;
    FshPasteKind dialect;
    FshSurvey *survey;
    bool is_surveying;
    FshScope *scope;
    FshScope *attributes; /* of `self` */
    FshTermList functions;
    FshTextList targets; /* names for the results of the call being read */
    const char *stem;    /* for results that have none */
    const char *prefix;  /* of every name while a composite is being written out; else NULL */
    const char *suite;   /* of the C++ test being read, or NULL */
    FshScope *decorated; /* the parameters that decorators give the next function, or NULL */
    const FshStatement *symbols; /* the `fsh: symbols` comment for the next input, or NULL */
    FshTerm *returned;
    GHashTable *axes;  /* stand-ins by id */
    GHashTable *lines; /* line -> whether it did anything */
    int declaration_count;
    int symbol_count;
    int effect_count;
    int depth;
    int64_t fuel;
    int64_t full_fuel;
    const FshTree *endless_loop; /* the innermost that took most of the fuel, once it is gone */
    bool has_begun;              /* the fusion has a tensor */
    bool has_finished;           /* a second fusion has begun */
} FshReader;

typedef struct {
    FshReader *reader;
    const char *name;
    const char *qualifier;
    const char *type; /* the template argument, or "" */
    FshTerm *self;    /* or NULL */
    FshArguments arguments;
} FshPasteCall;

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

/* term.c */
FshTerm *fsh_term(FshReader *reader, FshTermKind kind, const char *text);
FshTerm *fsh_term_number(FshReader *reader, FshValue value);
FshTerm *fsh_term_integer(FshReader *reader, int64_t value);
FshTerm *fsh_term_boolean(FshReader *reader, bool value);
FshTerm *fsh_term_dtype(FshReader *reader, FshDType dtype);
FshTerm *fsh_term_list(FshReader *reader, FshTermList items);
FshTerm *fsh_term_integers(FshReader *reader, const int64_t *values, int count);
FshTerm *fsh_term_none(FshReader *reader);
/* A value that the reader cannot follow from here on. The reason is a clause, such as "`flip` is
 * not followed", and is shown if the fusion comes to need the value. */
FshTerm *fsh_term_unknown(FshReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The term if it is unknown, or else the first unknown that it holds at any depth; or NULL. */
FshTerm *fsh_term_find_unknown(FshReader *reader, FshTerm *term);
/* For a value that reaches the fusion. If it holds an unknown, stops the import and is false. */
bool fsh_reader_needs(FshReader *reader, FshTerm *term);
/* An unknown whose cause has been reported. */
FshTerm *fsh_term_failure(FshReader *reader);
/* These take NULL too. A scalar of the fusion counts by its value. */
bool fsh_term_as_integer(const FshTerm *term, int64_t *value);
int fsh_term_as_integers(const FshTerm *term, int64_t *values); /* up to FSH_MAX_RANK; or -1 */
bool fsh_term_is_true(const FshTerm *term);
/* As an fsh expression; or NULL after reporting why there is none. */
const char *fsh_term_text(FshReader *reader, FshTerm *term);
const FshTensor *fsh_term_tensor(FshReader *reader, const FshTerm *term); /* or NULL */
/* The argument at `position`, or with one of the space-separated `keywords`; or NULL. */
FshTerm *fsh_argument(const FshArguments *arguments, int position, const char *keywords);
FshTerm *fsh_call_argument(const FshPasteCall *call, int position, const char *keywords);
/* Whether there are at most `count` positional arguments, and no keyword but these. */
bool fsh_arguments_fit(const FshArguments *arguments, int count, const char *keywords);
void fsh_add_argument(FshReader *reader, FshArguments *arguments, const char *keyword,
                      FshTerm *value);
bool fsh_reader_spends(FshReader *reader, int64_t fuel);

/* evaluate.c, execute.c, loop.c and fold.c */
FshTerm *fsh_reader_evaluate(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_execute(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_loop(FshReader *reader, const FshTree *tree);
void fsh_reader_pass_over(FshReader *reader, const FshTree *tree, const char *reason);
void fsh_reader_assign(FshReader *reader, const FshTree *target, FshTerm *value);
FshTerm *fsh_reader_invoke(FshReader *reader, const FshTerm *function, FshArguments arguments);
FshTerm *fsh_scope_find(const FshScope *scope, const char *name); /* or NULL */
void fsh_scope_bind(FshScope *scope, const char *name, FshTerm *value);
FshScope *fsh_scope_new(FshReader *reader, FshScope *outer);
/* `b` is NULL for a unary sign. */
FshTerm *fsh_fold(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b);

/* Each of these yields NULL for a call that is not one of its own. */
FshTerm *fsh_call_builtin(FshPasteCall *call);
FshTerm *fsh_call_list(FshPasteCall *call);
FshTerm *fsh_call_torch(FshPasteCall *call);
FshTerm *fsh_call_declaration(FshPasteCall *call);
FshTerm *fsh_call_tensor(FshPasteCall *call);
FshTerm *fsh_call_operation(FshPasteCall *call);
FshTerm *fsh_call_composite(FshPasteCall *call);
FshTerm *fsh_call_harness(FshPasteCall *call);
FshTerm *fsh_call_scheduling(FshPasteCall *call);
FshTerm *fsh_call_query(FshPasteCall *call);
FshTerm *fsh_call_domain(FshPasteCall *call);
/* call.c tries them all. */
FshTerm *fsh_reader_call(FshPasteCall *call);

typedef struct {
    const char *names;
    FshTerm *(*read)(FshPasteCall *call);
} FshCallRow;
FshTerm *fsh_call_by_name(FshPasteCall *call, const FshCallRow *rows, size_t count); /* or NULL */

/* call_harness.c. Follows the functions that a call is given, if no fusion has begun. */
void fsh_reader_run_definitions(FshPasteCall *call);

/* call_declaration.c. Counts an input, and finds the argument that it is run with, or NULL. */
FshTerm *fsh_reader_declare(FshReader *reader, FshTerm **given);
/* Leaves `dtype` as it is if none is given. False after a problem. */
bool fsh_term_as_dtype(FshReader *reader, FshTerm *term, FshDType *dtype);

/* call_operation.c. Defines `count` results by an expression; a list of them if more than one. */
FshTerm *fsh_reader_define(FshReader *reader, int count, const char *expression, FshDraftRun *run);
const char *fsh_reader_result_name(FshReader *reader, int index);
/* Whether the fusion's calls are only being passed over. Then they all yield `fsh_term_failure`. */
static inline bool fsh_reader_is_idle(const FshReader *reader)
{
    return reader->is_surveying || reader->has_finished;
}

/* call_query.c */
FshTerm *fsh_term_size(FshReader *reader, const FshTerm *term, int64_t dim);
FshTerm *fsh_term_shape(FshReader *reader, const FshTerm *term);

/* call_domain.c */
FshTerm *fsh_term_domain(FshReader *reader, const char *tensor, FshAxisList axes);
int fsh_term_axis_position(const FshTerm *axis, FshAxisList axes); /* or -1 */
/* Makes a negative position count from the end. False if it is out of range. */
bool fsh_wrap_position(int64_t *position, int count);
/* `{{old, new}, ...}` or `{new, ...}` as the new position of each axis, or -1. False if neither. */
bool fsh_read_reordering(const FshTerm *term, int rank, int *places);

/* code.c */
void fsh_read_code(FshDraft *draft, const FshPaste *paste, const char *choice);
