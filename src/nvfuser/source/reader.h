/* Reads Python and C++ by folding constants. A call that builds or schedules the fusion becomes a
 * statement. What cannot be followed is unknown, and stops the import if it may touch the fusion.
 *
 * A paste is read twice, since the sizes come after the definition. The first reading, a survey,
 * writes nothing and finds the arguments that the fusion is run with. */
#pragma once

#include "lang/syntax.h"
#include "nvfuser/calls/call.h"
#include "nvfuser/source/evaluate.h"
#include "nvfuser/source/fold.h"

typedef struct {
    FshIntList inputs;        /* declarations, in the order in which they became inputs */
    FshTermList runs;         /* lists that were passed to something that runs a fusion */
    FshTermList failing_runs; /* those that the paste expects an error from */
    FshTermList lists;        /* other lists that hold an array */
    FshTermList arrays;       /* those that were given a name */
    FshTermList chosen;       /* the arguments, by declaration; NULL where there is none */
    GHashTable *ending_loops; /* those that came to their end when they last ran */
    FshTerm *unknown_run;     /* the arguments of a run, if they are not even known to be a list */
    bool has_output;
} FshSurvey;

struct FshReader {
    FshArena *arena;
    FshDraft *draft;
    FshPasteKind dialect;
    FshSurvey *survey;
    bool is_surveying;

    /* The paste's own state. */
    FshScope *scope;
    FshScope *words;     /* the names that it uses and does not define */
    GHashTable *statics; /* a declaration of a static variable -> its FshLvalue */
    FshTermList functions;
    FshLvalue returned;
    FshTerm *yielded;          /* the list of the comprehension being read */
    const FshTree *discarded;  /* the expression that is a statement by itself */
    const char *suite;         /* of the C++ test being read, or NULL */
    FshScope *test_parameters; /* by suite */
    int try_depth;
    struct random_data *rand; /* the state of C's generator; NULL if it is not known */
    bool is_checking;         /* within an assertion or a `print` */

    FshDoubt doubt;
    int clock;
    int oldest_loss; /* the birth of the oldest thing that has become unknown in this round */

    FshPastedFusion *followed; /* the one on the scratch session */
    FshPastedFusion *guard;    /* C++'s current one, or NULL */
    FshRemark deferred;        /* a stop after the run, which holds if the fusion changes again */
    FshTermList loop_domains;  /* lists that C++ references keep up to date */
    FshTerm *definer;          /* a Python object whose `definition` has yet to be called */
    bool has_begun;            /* the fusion has a tensor */
    bool has_run;
    bool is_elsewhere; /* the call being read is about another fusion */
    bool has_finished; /* either of those, or the chosen test has yet to be entered */

    /* Naming. */
    FshTextList targets;         /* for the results of the call being read */
    const char *stem;            /* for results that have none */
    const char *prefix;          /* of every name while a composite is written out; else NULL */
    const FshStatement *symbols; /* the `fsh: symbols` comment for the next input, or NULL */
    int declaration_count;
    int symbol_count;

    GHashTable *axes;  /* proxies by id */
    GHashTable *lines; /* line -> whether it did anything */
    int effect_count;

    /* The guards against endless loops and deep nesting. */
    int depth;
    int64_t fuel;
    int64_t full_fuel;
    const FshTree *endless_loop; /* the innermost that took most of the fuel, once it is gone */
};

/* Whether the fusion's calls are only being passed over. Then they all yield `fsh_term_failure`. */
static inline bool fsh_reader_is_idle(const FshReader *reader)
{
    return reader->is_surveying || reader->has_finished;
}

static inline bool fsh_reader_is_cpp(const FshReader *reader)
{
    return reader->dialect == FSH_PASTE_CPP;
}

bool fsh_reader_spends(FshReader *reader, int64_t fuel);
/* Brackets every level of recursion, with `reader->depth--` if it is true. */
bool fsh_reader_descends(FshReader *reader);
/* Grows whenever the fusion does, in the survey too. */
int fsh_reader_progress(const FshReader *reader);
/* Stops at code that may touch the fusion, unless an earlier stop may be the cause. After the run,
 * the stop waits for the fusion to change again. Yields `fsh_term_failure`. */
FshTerm *fsh_reader_stop(FshReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* What the paste's language would raise an error for. Yields an unknown. */
FshTerm *fsh_reader_raise(FshReader *reader, const char *reason);
