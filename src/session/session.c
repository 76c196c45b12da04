#include "session/session.h"

#include "session/arguments.h"
#include "session/default_arch.h"
#include "session/dispatch.h"
#include "session/mend.h"
#include "session/nvfuser_kernels.h"
#include "session/state.h"
#include "view/lowering/causes.h"

FshSession *fsh_session_new(void)
{
    FshSession *session = g_new0(FshSession, 1);
    session->root = session;
    fsh_journal_init(&session->journal);
    session->checkpoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    session->overrides = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    session->progress = &session->own_progress;
    session->old_fusions = g_ptr_array_new_with_free_func((GDestroyNotify)fsh_fusion_free);
    session->slots = g_array_new(false, false, sizeof(FshSlotValue));
    return session;
}

static FshSlotValue *slot_at(const FshSession *session, int index)
{
    return &g_array_index(session->slots, FshSlotValue, index);
}

static void empty_slot(FshSession *session, int index)
{
    FshSlotValue held = *slot_at(session, index);
    g_array_remove_index(session->slots, (guint)index);
    if (held.slot->destroy)
        held.slot->destroy(held.value);
}

/* The newest first, since it may point into an older one. */
static void empty_slots(FshSession *session, FshLifetime lifetime)
{
    for (int i = (int)session->slots->len - 1; i >= 0; i--)
        if (slot_at(session, i)->slot->lifetime == lifetime)
            empty_slot(session, i);
}

bool fsh_holds_results(const FshSession *session)
{
    for (int i = 0; i < (int)session->slots->len; i++)
        if (slot_at(session, i)->slot->lifetime == FSH_UNTIL_CHANGE)
            return true;
    return false;
}

void fsh_drop_analyses(FshSession *session)
{
    empty_slots(session, FSH_UNTIL_CHANGE);
    g_clear_pointer(&session->lowering, fsh_lowering_free);
    g_clear_pointer(&session->refusal, fsh_mend_plan_free);
    g_clear_pointer(&session->model, fsh_id_model_free);
    session->notes_given = 0;
    session->is_changing = false;
}

void fsh_drop_fusion(FshSession *session)
{
    fsh_drop_analyses(session);
    empty_slots(session, FSH_UNTIL_REPLAY);
    if (session->fusion)
        g_ptr_array_add(session->old_fusions, g_steal_pointer(&session->fusion));
}

void fsh_session_move(FshSession *session, FshHistory history)
{
    if (history.head != session->journal.history.head)
        fsh_drop_fusion(session);
    fsh_journal_move(&session->journal, history);
}

void fsh_session_free(FshSession *session)
{
    if (!session)
        return;
    fsh_drop_fusion(session);
    empty_slots(session, FSH_UNTIL_SESSION_ENDS);
    g_array_unref(session->slots);
    g_ptr_array_unref(session->old_fusions);
    g_hash_table_unref(session->overrides);
    g_hash_table_unref(session->checkpoints);
    fsh_journal_clear(&session->journal);
    g_free(session->blamed_file);
    g_free(session->blamed_line);
    g_free(session);
}

FshConsole *fsh_session_console(FshSession *session)
{
    return &session->console;
}

bool fsh_session_is_interactive(const FshSession *session)
{
    const FshFrame *frame = session->frame;
    return session->console.is_interactive && (!frame || (!frame->outer && !frame->is_replay));
}

void fsh_session_add_override(FshSession *session, const char *name, FshValue value)
{
    FshOverride override = {.value = value};
    g_hash_table_insert(session->overrides, g_strdup(name), g_memdup2(&override, sizeof override));
}

bool fsh_session_override(const FshSession *session, const char *name, FshValue *value)
{
    FshOverride *override = g_hash_table_lookup(session->overrides, name);
    if (!override)
        return false;
    FshArena *arena = session->journal.arena;
    if (session->frame && !session->frame->is_replay)
        FSH_PUSH(arena, session->frame->overridden, fsh_arena_strdup(arena, name));
    override->was_used = true;
    *value = override->value;
    return true;
}

FshFusion *fsh_session_fusion(FshSession *session)
{
    if (!session->fusion) {
        session->fusion = fsh_fusion_new();
        session->settings = (FshSettings){.checks = true, .validate = true, .is_strict = true};
        fsh_replay_journal(session);
    }
    return session->fusion;
}

FshSettings *fsh_session_settings(FshSession *session)
{
    fsh_session_fusion(session);
    /* Only now, since asking the driver takes time. */
    session->settings.lowering.arch = fsh_settled_arch(session, session->settings.lowering.arch);
    return &session->settings;
}

FshProgress *fsh_session_progress(FshSession *session)
{
    return session->progress;
}

const FshIdModel *fsh_session_model(FshSession *session)
{
    const FshFusion *fusion = fsh_session_fusion(session);
    if (session->is_changing)
        fsh_drop_analyses(session);
    if (!session->model)
        session->model = fsh_id_model_new(fusion);
    return session->model;
}

/* Words the refusal of session->lowering. */
static void refuse(FshSession *session, GError **error)
{
    g_clear_error(error);
    /* Mends are found on a fork, which would lack what the running statement has done. */
    if (session->frame && session->frame->is_entry) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        const FshDiagnosis *first = fsh_lowering_diagnoses(session->lowering).items;
        fsh_fail(error, FSH_ERROR_LOWERING, "%s", fsh_cause_text(arena, session->model, first));
        return;
    }
    g_clear_pointer(&session->refusal, fsh_mend_plan_free);
    session->refusal = fsh_plan_mends(session);
    fsh_refuse_schedule(session->refusal, error);
}

FshLowering *fsh_session_lowering(FshSession *session, int pass_count, GError **error)
{
    const FshIdModel *model = fsh_session_model(session);
    if (!session->lowering)
        session->lowering = fsh_lowering_new(
            session->fusion, model, &fsh_session_settings(session)->lowering, session->progress);
    if (fsh_lower_until(session->lowering, pass_count, error))
        return session->lowering;
    if (error && fsh_lowering_diagnoses(session->lowering).count > 0)
        refuse(session, error);
    g_clear_pointer(&session->lowering, fsh_lowering_free);
    return NULL;
}

void fsh_session_give_notes(FshSession *session, FshReply *reply)
{
    const char *const *notes = fsh_lowering_notes(session->lowering);
    for (int i = 0; notes[i]; i++) {
        if (i == session->notes_given) {
            fsh_note(reply, "%s", notes[i]);
            session->notes_given++;
        }
    }
}

const FshProgram *fsh_own_program(FshSession *session, FshReply *reply, GError **error)
{
    const FshLowering *lowering = fsh_session_lowering(session, fsh_pass_count(), error);
    if (!lowering)
        return NULL;
    if (reply)
        fsh_session_give_notes(session, reply);
    return fsh_lowering_program(lowering);
}

const FshProgram *fsh_session_program(FshSession *session, FshReply *reply, GError **error)
{
    return fsh_session_settings(session)->uses_nvfuser ? fsh_nvfuser_program(session, reply, error)
                                                       : fsh_own_program(session, reply, error);
}

const FshProgram *fsh_launchable_program(FshSession *session, FshReply *reply, GError **error)
{
    const FshProgram *program = fsh_session_program(session, reply, error);
    const FshArch *arch = fsh_session_settings(session)->lowering.arch;
    return program && fsh_check_launch(program, arch, error) ? program : NULL;
}

static int find_slot(const FshSession *session, const FshSlot *slot)
{
    for (int i = 0; i < (int)session->slots->len; i++)
        if (slot_at(session, i)->slot == slot)
            return i;
    return -1;
}

void *fsh_session_get(FshSession *session, const FshSlot *slot)
{
    if (slot->lifetime == FSH_UNTIL_REPLAY)
        fsh_session_fusion(session);
    int index = find_slot(session, slot);
    return index < 0 ? NULL : slot_at(session, index)->value;
}

void fsh_session_put(FshSession *session, const FshSlot *slot, void *value)
{
    int index = find_slot(session, slot);
    if (index >= 0 && slot_at(session, index)->value == value)
        return;
    if (index >= 0)
        empty_slot(session, index);
    FshSlotValue held = {.slot = slot, .value = value};
    if (value)
        g_array_append_val(session->slots, held);
}

void fsh_session_enter_mode(FshSession *session, const FshSlot *slot, const char *mode)
{
    int index = find_slot(session, slot);
    g_assert(index >= 0);
    slot_at(session, index)->mode = mode;
}

const FshSlotValue *fsh_session_mode(const FshSession *session)
{
    for (int i = (int)session->slots->len - 1; i >= 0; i--)
        if (slot_at(session, i)->mode)
            return slot_at(session, i);
    return NULL;
}

const void *fsh_session_kept(const FshSession *session)
{
    return session->frame->kept;
}

void fsh_session_keep(FshSession *session, void *value, GDestroyNotify destroy)
{
    session->frame->kept = fsh_arena_adopt(session->journal.arena, value, destroy);
}

int fsh_journal_length(const FshSession *session)
{
    return (int)session->journal.entries->len;
}

const FshStep *fsh_journal_step(const FshSession *session, int index)
{
    return ((const FshEntry *)session->journal.entries->pdata[index])->step;
}

const FshOrigin *fsh_journal_entry(const FshSession *session, int index)
{
    g_assert(index >= 0 && index < fsh_journal_length(session));
    return session->journal.entries->pdata[index];
}

static FshSession *fork_at(const FshSession *session, const FshEntry *head, GError **error)
{
    if (!fsh_keep_going(session->progress, error))
        return NULL;
    FshSession *fork = fsh_session_new();
    g_hash_table_unref(fork->overrides);
    fork->overrides = g_hash_table_ref(session->overrides);
    fork->progress = session->progress;
    fork->root = session->root;
    fsh_journal_move(&fork->journal, (FshHistory){.head = head});
    return fork;
}

FshSession *fsh_session_fork(const FshSession *session, int count, GError **error)
{
    const FshOrigin *last = count > 0 ? fsh_journal_entry(session, count - 1) : NULL;
    return fork_at(session, (const FshEntry *)last, error);
}

bool fsh_find_checkpoint(const FshSession *session, const char *name, const FshEntry **head,
                         GError **error)
{
    if (g_hash_table_lookup_extended(session->checkpoints, name, NULL, (void **)head))
        return true;
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(session->checkpoints, NULL);
    FshSuggestion suggestion = {.word = name};
    for (int i = 0; names[i]; i++)
        fsh_suggest(&suggestion, names[i]);
    return fsh_fail_unknown(error, "checkpoint", &suggestion, "`checkpoint NAME` makes one");
}

FshSession *fsh_session_fork_checkpoint(const FshSession *session, const char *name, GError **error)
{
    const FshEntry *head;
    return fsh_find_checkpoint(session, name, &head, error) ? fork_at(session, head, error) : NULL;
}
