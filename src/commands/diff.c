#include "commands/diff.h"

#include "commands/model_words.h"

static FshDiffSide side_of(FshArena *arena, FshSession *session)
{
    g_autoptr(GError) error = NULL;
    FshDiffSide side = {fsh_session_fusion(session), fsh_session_model(session),
                        fsh_session_program(session, NULL, &error), NULL};
    if (!side.program)
        side.failure = fsh_arena_strdup(arena, error->message);
    return side;
}

const FshDiff *fsh_diff_argument(FshCall *call, int index, GError **error)
{
    FshSession *fork = fsh_session_fork_checkpoint(call->session, call->words[index].text, error);
    if (!fork) {
        fsh_locate_error(error, call->words[index].position);
        return NULL;
    }
    fsh_arena_adopt(call->arena, fork, (GDestroyNotify)fsh_session_free);
    FshDiffSide before = side_of(call->arena, fork);
    FshDiffSide after = side_of(call->arena, call->session);
    if (!fsh_keep_going(fsh_session_progress(call->session), error))
        return NULL;
    return fsh_diff_new(call->arena, &before, &after);
}

static bool run_diff(FshCall *call, GError **error)
{
    bool shows_all = fsh_take_all_flag(call, 1);
    if (call->count > 1)
        return fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                           "diff compares one checkpoint with the present; usage: diff %s",
                           call->command->usage);
    const FshDiff *diff = fsh_diff_argument(call, 0, error);
    if (diff)
        fsh_view_diff(call->reply, diff, call->words[0].text, shows_all);
    return diff;
}

static const FshCommand commands[] = {
    {"diff", "CHECKPOINT [all]", run_diff,
     .summary = "show how tensors, groups, buffers and the kernel differ from a checkpoint",
     .details = "Numbering never counts as a difference. A tensor is known by its name, an axis by "
                "how it derives from its tensor's root, and a variable of the kernel by its uses.",
     .example = FSH_MODEL_EXAMPLE "checkpoint outer\ninline_at T2 2\ndiff outer\n"},
    {0},
};

const FshCommandFamily fsh_diff_commands = {"Comparing states", commands};
