#include "commands/diff.h"

#include "commands/model_words.h"
#include "session/dispatch.h"
#include "session/link_auto.h"
#include "session/state.h"

/* That a state does not lower is a difference. That nvFuser could not be asked is an error. */
static bool look_at(FshArena *arena, FshSession *session, FshDiffSide *side, GError **error)
{
    g_autoptr(GError) cause = NULL;
    *side = (FshDiffSide){fsh_session_fusion(session), fsh_session_model(session),
                          fsh_session_program(session, NULL, &cause), NULL};
    if (cause && cause->code == FSH_ERROR_FILE) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (cause)
        side->failure = fsh_arena_strdup(arena, cause->message);
    return fsh_keep_going(fsh_session_progress(session), error);
}

static bool has_schedule(const FshSession *session)
{
    for (int i = 0; i < fsh_journal_length(session); i++)
        if (fsh_journal_step(session, i))
            return true;
    return false;
}

/* What makes the state that `word` names from the present one. None if it names no such state. */
static FshTextList statements_for(FshCall *call, const char *word)
{
    FshTextList texts = {0};
    bool is_version = g_ascii_isdigit(*word) && strchr(word, '.') &&
                      !word[strspn(word, "0123456789.abcdefghijklmnopqrstuvwxyz")];
    if (fsh_same_word(word, "fsh")) {
        FSH_PUSH(call->arena, texts, "set lowering fsh");
        FSH_PUSH(call->arena, texts, "auto");
    } else if (fsh_same_word(word, "nvfuser")) {
        FSH_PUSH(call->arena, texts, "auto nvfuser");
    } else if (is_version) {
        bool is_by_hand =
            has_schedule(call->session) && !fsh_is_scheduled_by_nvfuser(call->session);
        FSH_PUSH(call->arena, texts, fsh_arena_printf(call->arena, "set nvfuser %s", word));
        FSH_PUSH(call->arena, texts, is_by_hand ? "set lowering nvfuser" : "auto nvfuser");
    }
    return texts;
}

/* The state that word `index` names, as a session that lasts as long as the call. */
static FshSession *state_argument(FshCall *call, int index, GError **error)
{
    const char *word = call->words[index].text;
    FshSession *session = call->session;
    const FshEntry *head;
    FshTextList texts = fsh_find_checkpoint(session, word, &head, NULL)
                            ? (FshTextList){0}
                            : statements_for(call, word);
    FshSession *fork = texts.count ? fsh_session_fork(session, fsh_journal_length(session), error)
                                   : fsh_session_fork_checkpoint(session, word, error);
    fsh_arena_adopt(call->arena, fork, (GDestroyNotify)fsh_session_free);
    if (fork && FSH_ALL(text, texts, fsh_session_run(fork, text, NULL, NULL, error)))
        return fork;
    fsh_locate_error(error, call->words[index].position);
    return NULL;
}

static const FshDiff *compare(FshCall *call, FshSession *earlier, FshSession *later, GError **error)
{
    FshDiffSide before;
    FshDiffSide after;
    if (!earlier || !later || !look_at(call->arena, earlier, &before, error) ||
        !look_at(call->arena, later, &after, error))
        return NULL;
    return fsh_diff_new(call->arena, &before, &after);
}

const FshDiff *fsh_diff_argument(FshCall *call, int index, GError **error)
{
    return compare(call, state_argument(call, index, error), call->session, error);
}

static bool run_diff(FshCall *call, GError **error)
{
    bool shows_all = fsh_take_all_flag(call, 1);
    if (call->count > 2)
        return fsh_fail_at(error, call->words[2].position, FSH_ERROR_USAGE,
                           "diff compares two states; usage: diff %s", call->command->usage);
    FshSession *earlier = state_argument(call, 0, error);
    FshSession *later = earlier && call->count > 1 ? state_argument(call, 1, error) : call->session;
    const FshDiff *diff = compare(call, earlier, later, error);
    if (diff)
        fsh_view_diff(call->reply, diff, call->words[0].text, shows_all);
    return diff;
}

static const FshCommand commands[] = {
    {"diff", "CHECKPOINT [CHECKPOINT] [all]", run_diff,
     .summary = "show how tensors, groups, buffers and the kernel differ from a checkpoint",
     .details =
         "With one checkpoint, the other state is the present one. In place of a checkpoint, "
         "`fsh` means the schedule that `auto` would choose, `nvfuser` that of `auto nvfuser`, "
         "and a version such as 0.2.34 what that nvFuser makes of the present fusion. "
         "Numbering never counts as a difference. A tensor is known by its name, an axis by "
         "how it derives from its tensor's root, and a variable of the kernel by its uses.",
     .example = FSH_MODEL_EXAMPLE "checkpoint outer\ninline_at T2 2\ndiff outer\n"},
    {0},
};

const FshCommandFamily fsh_diff_commands = {"Comparing states", commands};
