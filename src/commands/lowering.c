/* The commands that question lowering, and step through it. */
#include "commands/lowering.h"

#include "commands/model_words.h"
#include "session/arguments.h"
#include "session/mend.h"
#include "view/lowering/lowering.h"

enum { USUAL_TABLE_ROWS = 16, MOST_TABLE_ROWS = 100000 };

/* How many passes `lower next` has stepped through. */
static const FshSlot position_slot = {FSH_UNTIL_CHANGE, g_free};

static int stepped_position(FshSession *session)
{
    const int *position = fsh_session_get(session, &position_slot);
    return position ? *position : 0;
}

static void say_whose_lowering(FshCall *call)
{
    static const char note[] = "this is fsh's own lowering of the schedule; `code` shows nvFuser's";
    if (fsh_session_settings(call->session)->uses_nvfuser &&
        !g_ptr_array_find_with_equal_func(call->reply->notes, note, g_str_equal, NULL))
        fsh_note(call->reply, note);
}

const FshLowering *fsh_lowered_through(FshCall *call, int count, GError **error)
{
    say_whose_lowering(call);
    const FshLowering *lowering = fsh_session_lowering(call->session, count, error);
    if (lowering)
        fsh_session_give_notes(call->session, call->reply);
    return lowering;
}

static bool loops(FshCall *call, GError **error)
{
    static const char *const all[] = {"all", NULL};
    if (call->count > 0 && fsh_choice_argument(call, 0, all, error) < 0)
        return false;
    const FshLowering *lowering = fsh_lowered_through(call, fsh_passes_through("loops"), error);
    if (lowering)
        fsh_view_loops(call->reply, lowering, call->count > 0);
    return lowering;
}

static bool alloc(FshCall *call, GError **error)
{
    bool whole = call->count > 0 && fsh_take_all_flag(call, 0);
    const FshTensor *tensor = call->count > 0 ? fsh_live_tensor_argument(call, 0, error) : NULL;
    if (call->count > 0 && !tensor)
        return false;
    const FshLowering *lowering = fsh_lowered_through(call, fsh_passes_through("smem"), error);
    if (lowering && tensor)
        fsh_view_allocation(call->reply, lowering, tensor);
    else if (lowering)
        fsh_view_allocations(call->reply, lowering, whole);
    return lowering;
}

static bool smem(FshCall *call, GError **error)
{
    const FshLowering *lowering = fsh_lowered_through(call, fsh_pass_count(), error);
    if (lowering)
        fsh_view_shared_memory(call->reply, lowering,
                               fsh_session_settings(call->session)->lowering.arch);
    return lowering;
}

static bool show_index(FshCall *call, GError **error)
{
    static const char *const table[] = {"table", NULL};
    const FshTensor *tensor = fsh_live_tensor_argument(call, 0, error);
    int64_t rows = call->count > 1 ? USUAL_TABLE_ROWS : 0;
    if (!tensor || (call->count > 1 && fsh_choice_argument(call, 1, table, error) < 0) ||
        (call->count > 2 && !fsh_integer_argument(call, 2, &rows, error)))
        return false;
    if (call->count > 2 && (rows < 1 || rows > MOST_TABLE_ROWS))
        return fsh_fail_at(error, call->words[2].position, FSH_ERROR_USAGE,
                           "a table has 1 to %d rows", MOST_TABLE_ROWS);
    const FshLowering *lowering = fsh_lowered_through(call, fsh_pass_count(), error);
    if (lowering)
        fsh_view_index(call->reply, lowering, tensor, (int)rows);
    return lowering;
}

bool fsh_why_sync(FshCall *call, GError **error)
{
    const FshTensor *tensor = call->count > 1 ? fsh_live_tensor_argument(call, 1, error) : NULL;
    if (call->count > 1 && !tensor)
        return false;
    const FshLowering *lowering = fsh_lowered_through(call, fsh_pass_count(), error);
    if (lowering)
        fsh_view_why_sync(call->reply, lowering, tensor);
    return lowering;
}

bool fsh_why_predicate(FshCall *call, GError **error)
{
    const FshTensor *tensor = fsh_live_tensor_argument(call, 1, error);
    const FshLowering *lowering =
        tensor ? fsh_lowered_through(call, fsh_pass_count(), error) : NULL;
    if (lowering)
        fsh_view_why_predicate(call->reply, lowering, tensor);
    return lowering;
}

static bool passes(FshCall *call, GError **error G_GNUC_UNUSED)
{
    fsh_view_passes(call->reply, stepped_position(call->session));
    return true;
}

/* Passes change the kernel in place, so each step lowers afresh. */
static bool step_to(FshCall *call, int position, GError **error)
{
    FshSession *session = call->session;
    say_whose_lowering(call);
    if (!fsh_session_lowering(session, position, error))
        return false;
    g_autoptr(FshLowering) lowering =
        fsh_lowering_new(call->fusion, fsh_session_model(session),
                         &fsh_session_settings(session)->lowering, fsh_session_progress(session));
    if (!fsh_lower_until(lowering, position - 1, error))
        return false;
    const FshListing *before = fsh_print_program(call->arena, fsh_lowering_program(lowering));
    guint earlier_notes = g_strv_length((char **)fsh_lowering_notes(lowering));
    if (!fsh_lower_until(lowering, position, error))
        return false;
    fsh_view_pass(call->reply, position, before,
                  fsh_print_program(call->arena, fsh_lowering_program(lowering)));
    for (const char *const *note = fsh_lowering_notes(lowering) + earlier_notes; *note; note++)
        fsh_note(call->reply, "%s", *note);
    fsh_session_put(session, &position_slot, g_memdup2(&position, sizeof position));
    return true;
}

static bool lower(FshCall *call, GError **error)
{
    if (call->count == 0) {
        const FshProgram *program = fsh_launchable_program(call->session, call->reply, error);
        if (!program)
            return false;
        fsh_view_lowered(call->reply, program);
        return true;
    }
    int count = fsh_pass_count();
    const char **choices = FSH_NEW_ARRAY(call->arena, const char *, count + 3);
    for (int i = 0; i < count; i++)
        choices[i] = fsh_pass(i)->name;
    choices[count] = "next";
    choices[count + 1] = "back";
    int choice = fsh_choice_argument(call, 0, choices, error);
    if (choice < 0)
        return false;
    int position = choice + 1;
    if (choice >= count)
        position = stepped_position(call->session) + (choice == count ? 1 : -1);
    return step_to(call, CLAMP(position, 0, count), error);
}

static bool mend(FshCall *call, GError **error)
{
    g_autoptr(FshMendPlan) plan = fsh_plan_mends(call->session);
    if (plan->obstacle) {
        fsh_view_diagnoses(call->reply, plan->diagnoses);
        return fsh_refuse_schedule(plan, error);
    }
    if (!fsh_run_mends(call->session, plan, error))
        return false;
    fsh_view_mended(call->reply, plan->diagnoses);
    return true;
}

#define TRANSPOSE                                                                                  \
    "input X f32[50, 32]\nTile = set(X)\nY = transpose(Tile, 0, 1)\noutput Y\n"                    \
    "split Tile 0 32\nsplit Y 1 32\nreorder Y 1:0\nmemory Tile shared\ninline_at Tile 1\n"         \
    "parallelize Tile 2 TIDx\nparallelize Y 2 TIDx\n"

static const FshCommand commands[] = {
    {"loops", "[all]", loops, .shows_axes = true,
     .summary = "show the loop nest, with the axes that share each loop",
     .example = TRANSPOSE "loops"},
    {"alloc", "[T|all]", alloc, .shows_axes = true,
     .summary = "show a buffer's axes, kept or excluded and why, its size, place and reuse",
     .details = "Without a tensor it lists the buffers.", .example = TRANSPOSE "alloc\nalloc Tile"},
    {"smem", "", smem,
     .summary = "show the shared-memory plan: live ranges, interference, offsets and total",
     .details =
         "A buffer is live from the barrier before its first use to the one after its "
         "last; the numbers count statements. The lower bound is the most bytes live at once.",
     .example = TRANSPOSE "pad_shared Tile auto\nsmem"},
    {"index", "T [table [ROWS]]", show_index,
     .summary = "derive a tensor's indices and predicates from its loops",
     .details = "`table` adds the values at the first and the last iterations.",
     .example = TRANSPOSE "index Y table 8"},
    {"passes", "", passes, .summary = "list the passes of lowering", .example = "passes"},
    {"lower", "[PASS|next|back]", lower, .repeats = true,
     .summary = "lower fully, or up to one pass and show what it changed",
     .details = "On its own it also checks that the kernels can be launched at the bound sizes. "
                "After a pass, + marks new lines and - those that have gone.",
     .example = TRANSPOSE "lower syncs\nlower back\nlower next\nlower"},
    {"mend", "", mend,
     .summary = "add the statements that make a refused schedule lower, and show them",
     .details = "They are those that the refusal lists, and ordinary statements: `history` and "
                "`save` have them, and one `undo` takes them back. They make the schedule right, "
                "not fast. If they would not be enough, nothing is added.",
     .example =
         TRANSPOSE "memory Tile local\nexpect_error \"memory Tile shared\" lower\nmend\nlower"},
    {0},
};

const FshCommandFamily fsh_lowering_commands = {"Lowering", commands};
