/* Calls of what the paste does not define. The parts of the reader each know some. */
#pragma once

#include "nvfuser/draft/draft.h"
#include "nvfuser/source/scope.h"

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
