/* Calls of what the paste does not define. The parts of the reader each know some. */
#pragma once

#include "import/draft.h"
#include "import/scope.h"

struct FshCallSite {
    const FshTree *callee;
    FshLvalue receiver;
    FSH_LIST(FshLvalue) lvalues; /* one for each argument */
    FshLvalue result;            /* set by a call that yields a reference */
    FshTerm *unknown_spread;     /* with this, even the number of arguments is unknown */
    bool is_discarded;           /* its result is */
};

typedef struct {
    FshReader *reader;
    const char *name;
    const char *qualifier;
    const char *type; /* the template argument, or "" */
    FshTerm *self;    /* or NULL */
    FshArguments arguments;
} FshPasteCall;

/* Tries every part, and then takes it for a call that is not followed. */
FshTerm *fsh_reader_call(FshPasteCall *call);

FshTerm *fsh_call_argument(const FshPasteCall *call, int position, const char *keywords);
/* Where a positional argument is kept; without a holder if it is a temporary. */
FshLvalue fsh_argument_lvalue(const FshArguments *arguments, int position);
FshTerm *fsh_call_yields(FshPasteCall *call, FshLvalue result);

typedef struct {
    const char *names;
    FshTerm *(*read)(FshPasteCall *call);
} FshCallRow;
FshTerm *fsh_call_by_name(FshPasteCall *call, const FshCallRow *rows, size_t count); /* or NULL */

/* A row that is only for calls with so many positional arguments, and no other keywords. */
typedef struct {
    const char *names;
    int least;
    int most;
    const char *keywords;
    FshTerm *(*read)(FshPasteCall *call);
} FshSignatureRow;
FshTerm *fsh_call_by_signature(FshPasteCall *call, const FshSignatureRow *rows, size_t count);

/* The parts, each in the file of its name. They yield NULL for a call that is not their own. */
FshTerm *fsh_call_harness(FshPasteCall *call);
FshTerm *fsh_call_list(FshPasteCall *call);
FshTerm *fsh_call_algorithm(FshPasteCall *call);
FshTerm *fsh_call_builtin(FshPasteCall *call);
FshTerm *fsh_call_device(FshPasteCall *call);
FshTerm *fsh_call_fusion(FshPasteCall *call);
FshTerm *fsh_call_declaration(FshPasteCall *call);
FshTerm *fsh_call_tensor(FshPasteCall *call);
FshTerm *fsh_call_query(FshPasteCall *call);
FshTerm *fsh_call_domain(FshPasteCall *call);
FshTerm *fsh_call_scheduling(FshPasteCall *call);
FshTerm *fsh_call_torch(FshPasteCall *call);
FshTerm *fsh_call_operation(FshPasteCall *call);
FshTerm *fsh_call_composite(FshPasteCall *call);
/* Never NULL. */
FshTerm *fsh_call_unknown(FshPasteCall *call);

/* Whether it names a function of the language's own that changes nothing. */
bool fsh_is_builtin(const FshPasteCall *call);
/* Whether a call of this name schedules; or, for the second, changes a fusion in any way. */
bool fsh_is_step(const char *name);
bool fsh_is_change(const char *name);
/* Whether it is such a step on the fusion, and no namesake. */
bool fsh_call_schedules(const FshPasteCall *call);

/* Counts an input, and finds the argument that it is run with, or NULL. */
FshTerm *fsh_reader_declare(FshReader *reader, FshTerm **given);
/* Leaves `dtype` as it is if none is given. False after a stop. */
bool fsh_term_as_dtype(FshReader *reader, FshTerm *term, FshDType *dtype);

/* Defines `count` results by an expression; a list of them if more than one. */
/* Names the `count` results of `expression`, or else of `step`. */
FshTerm *fsh_reader_define(FshReader *reader, int count, const char *expression, FshStep *step);
const char *fsh_reader_result_name(FshReader *reader, int index);

FshTerm *fsh_term_size(FshReader *reader, const FshTerm *term, int64_t dim);
FshTerm *fsh_term_shape(FshReader *reader, const FshTerm *term);

FshTerm *fsh_term_domain(FshReader *reader, const char *tensor, FshAxisList axes);
int fsh_term_axis_position(const FshTerm *axis, FshAxisList axes); /* or -1 */
/* Makes a negative position count from the end. False if it is out of range. */
bool fsh_wrap_position(int64_t *position, int count);
/* `{{old, new}, ...}` or `{new, ...}` as the new position of each axis, or -1. False if neither. */
bool fsh_read_reordering(const FshTerm *term, int rank, int *places);
