/* The `auto` command: replaces the schedule by one that a scheduler writes, and checks it. */
#include "auto/auto.h"
#include "session/arguments.h"
#include "session/dispatch.h"
#include "session/link_auto.h"
#include "session/mend.h"
#include "session/state.h"
#include "session/unschedule.h"
#include "steps/text.h"
#include "view/auto.h"

enum { MOST_LOCAL_BYTES = 16 << 10 };
/* At one fallback level. Each is another attempt. */
enum { MOST_CUTS = 3, MOST_LAST_CUTS = 24 };

typedef struct {
    FshSession *session;
    int line;
} Runner;

static bool apply_step(void *data, const FshStep *step, GError **error)
{
    Runner *runner = data;
    FshOrigin origin = {.file = FSH_AUTO_FILE, .line = ++runner->line};
    if (fsh_session_apply(runner->session, step, &origin, error))
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_prefix_error(error, "`%.60s`: ", fsh_step_text(arena, step));
    return false;
}

/* A scheduler does not foresee every tangle of broadcasts, so its last steps may be mends. */
static bool write_mends(Runner *runner, FshScript *script, GError **error)
{
    if (fsh_own_program(runner->session, NULL, NULL))
        return true;
    g_autoptr(FshMendPlan) plan = fsh_plan_mends(runner->session);
    FshArena *arena = script->arena;
    FshWordedDiagnosis first =
        plan->diagnoses.count ? plan->diagnoses.items[0] : (FshWordedDiagnosis){0};
    if (first.mends.count && first.mends.items[0].tensor) {
        script->offender = fsh_arena_strdup(arena, first.mends.items[0].tensor);
        script->offence = fsh_arena_strdup(arena, first.cause);
    }
    if (plan->obstacle)
        return true;
    FSH_EACH (diagnosis, plan->diagnoses) {
        FSH_PUSH(
            arena, script->lines,
            (FshScriptLine){.reason = fsh_arena_printf(arena, "otherwise, %s", diagnosis.cause)});
        FSH_EACH (mend, diagnosis.mends) {
            FSH_PUSH(arena, script->lines, (FshScriptLine){.step = fsh_step_copy(arena, &mend)});
            if (!apply_step(runner, &mend, error))
                return false;
        }
    }
    return true;
}

/* Starts again from `definition`. */
static bool write_schedule(FshCall *call, FshHistory definition, const FshAutoOptions *options,
                           FshScript *script, GError **error)
{
    fsh_session_move(call->session, definition);
    Runner runner = {.session = call->session};
    *script = (FshScript){.arena = call->arena,
                          .fusion = fsh_session_fusion(call->session),
                          .apply = apply_step,
                          .data = &runner};
    bool is_written =
        fsh_auto_schedule(script, options, error) && write_mends(&runner, script, error);
    script->data = NULL;
    return is_written;
}

/* Mends rescue loops that do not fit together, at a price that more kernels do not have. */
static bool check_cost(FshSession *session, const FshScript *script, GError **error)
{
    FSH_EACH (kernel, fsh_own_program(session, NULL, NULL)->kernels) {
        if (kernel->is_cooperative && !script->waits_for_blocks)
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "its blocks would have to wait for each other");
        if (kernel->local_bytes > MOST_LOCAL_BYTES)
            return fsh_fail(error, FSH_ERROR_SCHEDULE, "a thread's registers would not hold %s",
                            kernel->largest_local);
    }
    return true;
}

static bool can_launch(FshSession *session, const FshArch *arch, GError **error)
{
    const FshProgram *program = fsh_own_program(session, NULL, error);
    return program && fsh_check_launch(program, arch, error);
}

/* Cuts at one offender after another until the schedule lowers well and can be launched. `first`
 * gets the reason why the boldest did not. */
static bool try_level(FshCall *call, FshHistory definition, FshAutoOptions options,
                      FshScript *script, GError **first)
{
    bool is_last = options.fallback == FSH_NO_VECTORS;
    for (;;) {
        g_autoptr(GError) cause = NULL;
        bool runs = write_schedule(call, definition, &options, script, &cause) &&
                    can_launch(call->session, options.arch, &cause);
        if (runs && check_cost(call->session, script, &cause))
            return true;
        FshCut cut = {
            FSH_CUT_OFFENDER, .tensor = fsh_cut_at_offender(script),
            fsh_arena_strdup(call->arena, script->offence ? script->offence : cause->message)};
        if (!*first)
            *first = g_steal_pointer(&cause);
        if (!cut.tensor || options.cuts.count == (is_last ? MOST_LAST_CUTS : MOST_CUTS) ||
            !fsh_keep_going(fsh_session_progress(call->session), NULL))
            return runs && is_last;
        FSH_PUSH(call->arena, options.cuts, cut);
    }
}

/* Takes the boldest schedule that works, or else the boldest. */
static bool choose_schedule(FshCall *call, FshAutoOptions options, FshScript *script,
                            GError **error)
{
    FshHistory definition = call->session->journal.history;
    g_autoptr(GError) first = NULL;
    for (options.fallback = FSH_NO_FALLBACK; options.fallback <= FSH_NO_VECTORS;
         options.fallback++) {
        if (try_level(call, definition, options, script, &first)) {
            if (first)
                fsh_note(call->reply, "auto fell back on %s, because of this: %s",
                         options.fallback ? "a plainer schedule" : "more kernels", first->message);
            return true;
        }
        if (!fsh_keep_going(fsh_session_progress(call->session), error))
            return false;
    }
    options.fallback = FSH_NO_FALLBACK;
    fsh_note(call->reply, "no schedule that auto tried can run: %s", first->message);
    return write_schedule(call, definition, &options, script, error);
}

static bool read_scheduler(FshCall *call, const FshScheduler **wanted, GError **error)
{
    if (!call->count)
        return true;
    FshTextList names = {0};
    for (int i = 0; fsh_scheduler(i); i++)
        FSH_PUSH(call->arena, names, fsh_scheduler(i)->name);
    FSH_PUSH(call->arena, names, NULL);
    int index = fsh_choice_argument(call, 0, names.items, error);
    *wanted = index < 0 ? NULL : fsh_scheduler(index);
    return *wanted;
}

static bool check_wanted(const FshCall *call, const FshScript *script, const FshScheduler *wanted,
                         GError **error)
{
    if (!wanted || FSH_ANY(kernel, script->kernels, kernel.scheduler == wanted->name))
        return true;
    if (script->has_vector_product && g_str_equal(wanted->name, "matmul")) {
        fsh_note(call->reply, "a product with a vector reads each element once and needs no tiles, "
                              "so the reduction scheduler takes it");
        return true;
    }
    return fsh_fail_at(error, call->words[0].position, FSH_ERROR_SCHEDULE,
                       "the %s scheduler takes no part of this fusion: it needs %s; plain `auto` "
                       "would begin with the %s scheduler",
                       wanted->name, wanted->needs, script->kernels.items[0].scheduler);
}

static bool run_auto(FshCall *call, GError **error)
{
    if (call->count && fsh_same_word(call->words[0].text, "nvfuser"))
        return fsh_auto_nvfuser(call, error);
    if (call->count > 1)
        return fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                           "only `auto nvfuser` takes another word");
    FshAutoOptions options = {.arch = fsh_session_settings(call->session)->lowering.arch};
    if (!read_scheduler(call, &options.wanted, error))
        return false;
    if (!call->fusion->outputs.count)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "the fusion has no output, so there is nothing to schedule; name one with "
                        "`output T`");
    int dropped = 0;
    FshScript script = {0};
    if (!fsh_drop_schedule(call->session, &dropped, error) ||
        !choose_schedule(call, options, &script, error) ||
        !check_wanted(call, &script, options.wanted, error))
        return false;
    if (dropped)
        fsh_note(call->reply, "this replaces the earlier schedule of %s; `undo` brings it back",
                 fsh_count_text(call->arena, dropped, "statement"));
    fsh_view_auto(call->reply, &script);
    return true;
}

static const FshCommand commands[] = {
    {"auto",
     "[pointwise|reduction|normalization|transpose|resize|matmul|attention|nvfuser] "
     "[partial|rewritten]",
     run_auto,
     .summary = "schedule the fusion, in several kernels if need be, and show the statements",
     .details =
         "The choices follow from the bound sizes, the strides and `set arch`. The result "
         "is ordinary statements, which `history` and `save` list and one `undo` takes "
         "back. An earlier schedule is replaced. With a scheduler's name, auto prefers it: "
         "`pointwise` uses no tiles for a transpose, `reduction` cuts a normalization into "
         "passes and uses no tiles for a matrix product, and `matmul` uses them however "
         "small the product. `auto nvfuser` has the installed nvFuser choose instead, and "
         "runs its kernels from then on. If it throws, `partial` keeps what it had scheduled. "
         "`rewritten` also replaces the definition by nvFuser's own form of it.",
     .example = "input X f32[M=64, 256]\nY = softmax(X, 1)\noutput Y\nauto\nrun sim\n"},
    {0},
};

const FshCommandFamily fsh_auto_commands = {"Scheduling automatically", commands};
