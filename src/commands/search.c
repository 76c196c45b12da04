/* The commands that look for a failure, or make a case fit for that. */
#include "commands/compare.h"
#include "commands/shrink.h"
#include "search/sweep.h"
#include "search/symbolize.h"
#include "search/trial.h"
#include "session/arguments.h"
#include "session/user_files.h"

static bool range_argument(FshCall *call, int index, FshRange *range, GError **error)
{
    const FshWord *word = &call->words[index];
    g_auto(GStrv) sides = g_strsplit(word->text, "=", 2);
    g_auto(GStrv) ends = g_strsplit(g_strv_length(sides) == 2 ? sides[1] : "", "..", 2);
    if (g_strv_length(ends) != 2 ||
        !g_ascii_string_to_signed(ends[0], 10, 0, INT64_MAX, &range->first, NULL) ||
        !g_ascii_string_to_signed(ends[1], 10, range->first, INT64_MAX, &range->last, NULL))
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "expected a symbol and a rising range of sizes, such as N=1..300");
    range->name = fsh_arena_strdup(call->arena, sides[0]);
    const FshScalar *symbol = fsh_fusion_find(call->fusion, range->name).scalar;
    if (symbol && symbol->kind == FSH_SCALAR_SYMBOL)
        return true;
    FshSuggestion suggestion = {.word = range->name};
    fsh_suggest_symbols(&suggestion, call->fusion);
    fsh_fail_unknown(error, "symbol", &suggestion,
                     "name a size as in `input X f32[N=64]`, or let `symbolize` name them all");
    return fsh_locate_error(error, word->position);
}

static bool sweep(FshCall *call, GError **error)
{
    FshRangeList ranges = {0};
    do {
        FshRange range;
        if (!range_argument(call, ranges.count, &range, error))
            return false;
        FSH_PUSH(call->arena, ranges, range);
    } while (ranges.count < call->count && strchr(call->words[ranges.count].text, '='));

    const char *statement = ranges.count < call->count ? call->words[ranges.count].rest : "run";
    FshSweepOutcome outcome;
    int backups = fsh_backup_notes(call->session).count;
    bool has_passed = fsh_sweep(call->session, call->arena, ranges, statement, &outcome, error);
    fsh_note_backups(call->session, backups, call->reply);
    fsh_view_sweep(call->reply, &outcome);
    return has_passed;
}

static bool symbolize(FshCall *call, GError **error)
{
    FshSymbolizeOutcome outcome;
    if (!fsh_symbolize(call->session, call->arena, &outcome, error))
        return false;
    fsh_view_symbolize(call->reply, &outcome);
    return true;
}

static const FshCommand commands[] = {
    {"sweep", "NAME=FIRST..LAST... [STATEMENT]", sweep,
     .summary = "run at each size and name the smallest that fails",
     .details = "The statement is `run` unless one is given. Sizes that `bind`, lowering or the "
                "launch refuses are counted apart. A loaded input is random at other sizes. After "
                "`auto nvfuser`, nvFuser schedules each size anew.",
     .example = "input X f32[N=64]\nY = X + 1\noutput Y\nsplit Y 0 8\nsweep N=1..20 run sim"},
    {"shrink", "FILE [STATEMENT|command=COMMAND]", fsh_run_shrink, .least_words = 1,
     .most_words = FSH_ANY_COUNT,
     .summary = "write the smallest script in which a statement fails the same way",
     .details =
         "It drops operations, scheduling steps and options, and lowers sizes, while the "
         "statement (`run` unless one is given) gives the same kind of error. The session "
         "stays as it is. FILE is a .fsh script, or a .py or .cpp as `export` writes them. After "
         "`auto nvfuser`, nvFuser schedules each candidate anew. With command=\"python {}\", a "
         "shell command judges each candidate instead: it must fail with the same exit status and "
         "the same kind of error. Ctrl-C writes the best so far.",
     .example = "input X f32[30]\nA = exp(X)\nY = A + 1\noutput Y\nsplit Y 0 8\n"
                "set pass.predicates off\nshrink small.fsh run sim"},
    {"symbolize", "", symbolize,
     .summary = "turn literal sizes into symbols, for `bind`, `sweep` and `shrink`",
     .details = "Sizes that must agree get one symbol. A size that a reshape or a slice divides is "
                "written in terms of its parts, so that any values of the symbols are consistent. "
                "The schedule stays, and one `undo` takes it back.",
     .example = "input X f32[8, 4096]\nY = sum(reshape(X, [8, 32, 128]), [2])\noutput "
                "Y\nsymbolize\nbind N1=2 N2=3 N3=4\nshow"},
    {"compare", "T FILE [bits|numbers]", fsh_run_compare,
     .summary = "hold a result from elsewhere against the reference",
     .details = "FILE is a .npy with the tensor's logical shape, read as `load` reads one. First "
                "`load` the inputs that it was computed from. It names the first element that "
                "rounding cannot explain.",
     .example = "input X f32[4]\nY = X * 2\noutput Y\nrun sim\nstore Y y.npy\ncompare Y y.npy"},
    {0},
};

const FshCommandFamily fsh_search_commands = {"Searching for a failure", commands};
