/* The commands that spread a schedule over the fusion and inline it, and `why inline`. */
#include "schedule/inlining.h"
#include "schedule/parallel.h"
#include "schedule/propagate.h"
#include "schedule/segment.h"
#include "shell/commands/schedule_words.h"
#include "shell/commands/why.h"
#include "view/schedule.h"

static bool run_propagate(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    FshSelection selection = {.flag = "most_inlined", .position = -1};
    if (!tensor || !fsh_selection_arguments(call, 1, &selection, error) ||
        !fsh_resolve_position(tensor, &selection.position, error))
        return false;
    const uint64_t *before = fsh_before_scheduling(call);
    FshTreeOptions tree = {.position = FSH_WHOLE_TENSOR, .selected = selection.selected};
    return fsh_propagate(call->fusion, tensor,
                         selection.has_flag ? FSH_MOST_INLINED : selection.position, tree, error) &&
           fsh_answer_changes(call, before);
}

static bool run_parallelize_like(FshCall *call, GError **error)
{
    const FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    FshSelection selection = {.takes_types = true, .position = -1};
    if (!tensor || !fsh_selection_arguments(call, 1, &selection, error))
        return false;
    const uint64_t *before = fsh_before_scheduling(call);
    FshLikeness likeness = {selection.position, selection.selected, selection.types};
    return fsh_parallelize_like(call->fusion, tensor, likeness, error) &&
           fsh_answer_changes(call, before);
}

static bool run_compute_at(FshCall *call, GError **error)
{
    static const char *const modes[] = {"standard", "best_effort", "most_inlined", NULL};
    FshTensor *producer = fsh_tensor_argument(call, 0, error);
    FshTensor *consumer = producer ? fsh_live_tensor_argument(call, 1, error) : NULL;
    int position = 0;
    if (!consumer || !fsh_small_argument(call, 2, &position, error))
        return false;
    int mode = call->count > 3 ? fsh_choice_argument(call, 3, modes, error) : 0;
    const uint64_t *before = fsh_before_scheduling(call);
    return mode >= 0 &&
           fsh_compute_at(call->fusion, producer, consumer, position, (FshComputeAtMode)mode,
                          error) &&
           fsh_answer_changes(call, before);
}

static bool run_inline_at(FshCall *call, GError **error)
{
    static const char *const flags[] = {"best_effort", NULL};
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    int position = 0;
    if (!tensor || !fsh_small_argument(call, 1, &position, error) ||
        (call->count > 2 && fsh_choice_argument(call, 2, flags, error) < 0) ||
        !fsh_resolve_position(tensor, &position, error) ||
        !fsh_inline_at(call->fusion, tensor, position, call->count > 2, error))
        return false;
    bool is_typed = fsh_session_is_interactive(call->session);
    if (is_typed && position < tensor->compute_at)
        fsh_note(call->reply, "`inline_at` only raises a position; `uninline` lowers it");
    else if (is_typed && position > tensor->compute_at)
        fsh_note(call->reply, "%s", fsh_inline_limit_text(call->arena, call->fusion, tensor));
    return fsh_answer_tensor(call, tensor);
}

static bool run_uninline(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    int position = 0;
    return tensor && (call->count < 2 || fsh_small_argument(call, 1, &position, error)) &&
           fsh_uninline(call->fusion, tensor, position, error) && fsh_answer_tensor(call, tensor);
}

static bool run_inline_all_at(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    FshSelection selection = {.flag = "best_effort"};
    if (!tensor || !fsh_small_argument(call, 1, &selection.position, error) ||
        !fsh_selection_arguments(call, 1, &selection, error))
        return false;
    const uint64_t *before = fsh_before_scheduling(call);
    return fsh_inline_all_at(call->fusion, tensor, selection.position, selection.has_flag,
                             selection.selected, error) &&
           fsh_answer_changes(call, before);
}

static bool run_inline_most(FshCall *call, GError **error)
{
    FshTensorList tensors = {0};
    if (!fsh_tensor_arguments(call, 0, &tensors, error))
        return false;
    const uint64_t *before = fsh_before_scheduling(call);
    fsh_inline_most(call->fusion, tensors);
    return fsh_answer_changes(call, before);
}

static bool run_segment(FshCall *call, GError **error)
{
    FshTensorList tensors = {0};
    int count = call->fusion->segment_count;
    if (!fsh_tensor_arguments(call, 0, &tensors, error))
        return false;
    const uint64_t *before = fsh_before_scheduling(call);
    if (!fsh_segment(call->fusion, tensors, error))
        return false;
    if (call->fusion->segment_count == count)
        fsh_note(call->reply, "nothing is left after these, so they end the last kernel, number %d",
                 count);
    return fsh_answer_changes(call, before);
}

bool fsh_why_inline(FshCall *call, GError **error)
{
    if (call->count != 2)
        return fsh_fail(error, FSH_ERROR_USAGE, "name one tensor; usage: why inline T");
    const FshTensor *tensor = fsh_live_tensor_argument(call, 1, error);
    if (tensor)
        fsh_view_why_inline(call->reply, call->fusion, fsh_session_model(call->session), tensor);
    return tensor;
}

static const FshCommand commands[] = {
    {.name = "propagate",
     .usage = "T [POS] [most_inlined] [only=TENSORS]",
     .least_words = 1,
     .most_words = 4,
     .run = run_propagate,
     .is_journaled = true,
     .summary = "replay T's splits, merges and order on the other tensors",
     .details = "With POS, only T's first POS loops are replayed. A loop that is lost at a "
                "reduction or a broadcast is not scheduled beyond it, unless `most_inlined` is "
                "given. only=[A, B] goes to those tensors alone. Parallel types are not copied: "
                "see parallelize_like.",
     .example =
         FSH_SCHEDULE_EXAMPLE "split T2 1 32\npropagate T2\nassert mapped(exact, T1[2], T2[2])\n"},
    {.name = "parallelize_like",
     .usage = "T [POS] [only=TENSORS] [types=TYPES]",
     .least_words = 1,
     .most_words = 4,
     .run = run_parallelize_like,
     .is_journaled = true,
     .summary = "give every loop that matches one of T's its parallel type",
     .details = "Serial is copied too, and so erases earlier choices. POS takes only T's first "
                "loops, only=[A, B] changes only those tensors, and types=[TIDx, BIDx] copies only "
                "those types.",
     .example = FSH_SCHEDULE_EXAMPLE "parallelize T2 1 TIDx\nparallelize_like T2\nshow T1\n"},
    {.name = "compute_at",
     .usage = "P C POS [standard|best_effort|most_inlined]",
     .least_words = 3,
     .most_words = 4,
     .run = run_compute_at,
     .is_journaled = true,
     .summary = "compute P inside the first POS loops of C, replaying C's transforms on it",
     .details = "The tensors between the two move with P. Where a tensor cannot go as far as POS, "
                "standard fails and best_effort stops; most_inlined ignores POS and takes each as "
                "far as it goes.",
     .example =
         FSH_SCHEDULE_EXAMPLE "split T2 1 32\ncompute_at T1 T2 2\nassert inlined(T1) == 2\n"},
    {.name = "inline_at",
     .usage = "T POS [best_effort]",
     .least_words = 2,
     .most_words = 3,
     .run = run_inline_at,
     .is_journaled = true,
     .summary = "compute T inside its first POS loops, shared with its consumers",
     .details = "Inlining transforms nothing, so the loops must match already. It never "
                "lowers a position, as `uninline` does; -1 is after the last loop. `why inline T` "
                "says what stops it.",
     .example = FSH_SCHEDULE_EXAMPLE "inline_at T1 1\nassert inlined(T1) == 1\n"},
    {.name = "inline_all_at",
     .usage = "T POS [best_effort] [only=TENSORS]",
     .least_words = 2,
     .most_words = 4,
     .run = run_inline_all_at,
     .is_journaled = true,
     .summary = "inline every tensor at the position that matches POS in T",
     .details = "only=[A, B] inlines only those.",
     .example = FSH_SCHEDULE_EXAMPLE "inline_all_at T2 1\nassert inlined(T1) == 1\n"},
    {.name = "inline_most",
     .usage = "[T...]",
     .most_words = FSH_ANY_COUNT,
     .run = run_inline_most,
     .is_journaled = true,
     .summary = "inline every tensor, or those named, as far as it can go",
     .example = FSH_SCHEDULE_EXAMPLE "inline_most\nassert inlined(T1) == 2\n"},
    {.name = "uninline",
     .usage = "T [POS]",
     .least_words = 1,
     .most_words = 2,
     .run = run_uninline,
     .is_journaled = true,
     .summary = "take T's inlining back to POS, or altogether",
     .details = "A loop that T no longer shares no longer takes its parallel type from other "
                "tensors. nvFuser has no such step, so `export` writes the schedule that results.",
     .example = FSH_SCHEDULE_EXAMPLE "inline_most\nuninline T1 1\nassert inlined(T1) == 1\n"},
    {.name = "segment",
     .usage = "T...",
     .least_words = 1,
     .most_words = FSH_ANY_COUNT,
     .run = run_segment,
     .is_journaled = true,
     .summary = "end a kernel: what these tensors need, and no earlier kernel has, is the next one",
     .details = "What is left is the last kernel. A tensor that a later kernel reads becomes "
                "global and cannot be inlined. Propagation and inlining stop at a cut, so each "
                "kernel is scheduled on its own.",
     .example = FSH_SCHEDULE_EXAMPLE "segment T1\ninline_most\nassert inlined(T1) == 0\n"},
    {0},
};

const FshCommandFamily fsh_propagation_commands = {"Scheduling across tensors", commands};
