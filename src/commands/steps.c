#include "commands/steps.h"

#include "commands/model_words.h"
#include "schedule/inline_text.h"
#include "session/arguments.h"
#include "steps/text.h"
#include "view/inline_stops.h"
#include "view/schedule.h"

static void note_inlining(FshCall *call, const FshTensor *tensor)
{
    int position = (int)call->step->numbers.items[0];
    fsh_resolve_position(tensor, &position, NULL);
    if (position < tensor->compute_at)
        fsh_note(call->reply, "`inline_at` only raises a position; `uninline` lowers it");
    else if (position > tensor->compute_at)
        fsh_note(call->reply, "%s", fsh_inline_limit_text(call->arena, call->fusion, tensor));
}

/* Scripts schedule in silence. At the prompt and in JSON, a step shows what it changed. */
static bool run_step(FshCall *call, GError **error)
{
    FshFusion *fusion = call->fusion;
    FshStepKind kind;
    fsh_find_step_kind(call->command->name, false, &kind);
    if (!call->step)
        call->step = fsh_read_step(call->arena, fusion, kind, call->words, call->count, error);
    bool is_typed = fsh_session_is_interactive(call->session);
    bool is_heard = is_typed || call->reply->wants_json;
    bool spreads = fsh_step_info(kind)->family == FSH_SPANS_TENSORS && kind != FSH_STEP_INLINE_AT &&
                   kind != FSH_STEP_UNINLINE;
    const uint64_t *before = is_heard && spreads ? fsh_schedule_digests(call->arena, fusion) : NULL;
    int segment_count = fusion->segment_count;
    if (!call->step || !fsh_apply_step(fusion, call->step, error))
        return false;

    const FshTensor *tensor = spreads ? NULL : fsh_fusion_find(fusion, call->step->tensor).tensor;
    if (kind == FSH_STEP_INLINE_AT && is_typed)
        note_inlining(call, tensor);
    if (kind == FSH_STEP_SEGMENT && fusion->segment_count == segment_count)
        fsh_note(call->reply, "nothing is left after these, so they end the last kernel, number %d",
                 segment_count);
    if (before)
        fsh_view_rescheduled(call->reply, fusion, before);
    else if (is_heard)
        fsh_view_scheduled_tensor(call->reply, tensor);
    if (spreads && !fusion->outputs.count)
        fsh_note(call->reply, "`%s` follows only what reaches an output, and there is none yet",
                 call->command->name);
    return true;
}

bool fsh_why_inline(FshCall *call, GError **error)
{
    bool shows_all = fsh_take_all_flag(call, 1);
    if (call->count == 1) {
        fsh_view_inline_stops(call->reply, call->fusion, shows_all);
        return true;
    }
    const FshTensor *tensor = fsh_live_tensor_argument(call, 1, error);
    if (tensor)
        fsh_view_why_inline(call->reply, call->fusion, fsh_session_model(call->session), tensor);
    return tensor;
}

static FshCommand commands[FSH_MAKES_TENSORS][FSH_STEP_KIND_COUNT];

/* Filled before any session exists, and never changed. */
__attribute__((constructor)) static void list_commands(void)
{
    int counts[FSH_MAKES_TENSORS] = {0};
    for (int kind = 0; kind < FSH_STEP_KIND_COUNT; kind++) {
        const FshStepInfo *info = fsh_step_info((FshStepKind)kind);
        if (info->family != FSH_MAKES_TENSORS)
            commands[info->family][counts[info->family]++] =
                (FshCommand){.name = info->name,
                             .usage = info->usage,
                             .least_words = info->least_words,
                             .most_words = fsh_most_step_words(info),
                             .run = run_step,
                             .is_journaled = true,
                             .summary = info->summary,
                             .details = info->details,
                             .example = info->example};
    }
}

const FshCommandFamily fsh_transform_commands = {"Scheduling one tensor's loops",
                                                 commands[FSH_SHAPES_LOOPS]};
const FshCommandFamily fsh_propagation_commands = {"Scheduling across tensors",
                                                   commands[FSH_SPANS_TENSORS]};
const FshCommandFamily fsh_storage_commands = {"Scheduling one tensor's storage",
                                               commands[FSH_SHAPES_STORAGE]};
