/* Every kernel of nvFuser's goes, and every step, except one that makes a tensor which a later
 * definition names, and one that orders an input or an output in memory. */
#include "session/unschedule.h"

#include "lang/text.h"
#include "session/dispatch.h"
#include "session/state.h"

/* Through the journal, from its end. */
typedef struct {
    FshSession *session;
    const FshEntry *entry;
    GHashTable *named; /* by the later statements that stay */
    bool has_passed_rename;
} Walk;

static bool has_verb(const FshStatement *statement, const char *verb)
{
    return statement && !statement->expression &&
           fsh_same_word(statement->words.items[0].text, verb);
}

/* A later `rename` may have freed the name, or given it to another tensor. NULL if interrupted. */
static const FshTensor *tensor_meant(const Walk *walk, const char *name)
{
    const FshFusion *fusion = fsh_session_fusion(walk->session);
    if (!walk->has_passed_rename)
        return fsh_fusion_find(fusion, name).tensor;
    g_autoptr(FshSession) then = fsh_session_fork(walk->session, walk->entry->length, NULL);
    return then ? fusion->tensors.items[fsh_fusion_find(fsh_session_fusion(then), name).tensor->id]
                : NULL;
}

/* The order of an input's or an output's axes in memory is part of what the kernel must do. */
static bool orders_global_memory(const Walk *walk, const FshStep *step)
{
    if (step->kind != FSH_STEP_REORDER || step->domain != FSH_ALLOCATION_DOMAIN)
        return false;
    const FshTensor *tensor = tensor_meant(walk, step->tensor);
    if (!tensor || !(tensor->is_input || tensor->is_output))
        return false;
    return !FSH_ANY(axis, tensor->allocation, fsh_axis_position(tensor->logical, axis) < 0);
}

static bool goes(const Walk *walk, const FshStep *step)
{
    return !FSH_ANY(result, step->results, g_hash_table_contains(walk->named, result)) &&
           !orders_global_memory(walk, step);
}

static void add_names(GHashTable *named, const char *text)
{
    while (*text) {
        const char *end = fsh_name_end(text);
        if (end > text)
            g_hash_table_add(named, g_strndup(text, (gsize)(end - text)));
        text = MAX(end, text + 1);
    }
}

bool fsh_drop_schedule(FshSession *session, int *dropped, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Walk walk = {.session = session, .named = named};
    FSH_LIST(const FshOrigin *) kept = {0}; /* the latest first */
    int repeated = 0;
    FshHistory history = session->journal.history;
    *dropped = 0;
    for (const FshEntry *entry = history.head; entry; entry = entry->previous) {
        const char *text = entry->origin.text;
        const FshStatement *statement =
            entry->step ? NULL : fsh_parse_statement(arena, text, (FshPosition){1, 1}, NULL);
        if (has_verb(statement, "renumber")) /* it counts the axes of any schedule before it */
            continue;
        walk.entry = entry;
        walk.has_passed_rename |= has_verb(statement, "rename");
        if (has_verb(statement, "kernel") || (entry->step && goes(&walk, entry->step))) {
            *dropped += entry->step != NULL;
            history.head = entry->previous;
            repeated = kept.count;
        } else {
            FSH_PUSH(arena, kept, &entry->origin);
            add_names(named, text);
        }
    }
    fsh_session_move(session, history);
    for (int i = repeated - 1; i >= 0; i--) {
        if (!fsh_session_repeat(session, kept.items[i], error)) {
            g_prefix_error(error,
                           "the present schedule cannot be replaced, because `%s` depends on it; "
                           "`undo` back to the definition first: ",
                           kept.items[i]->text);
            return false;
        }
    }
    return true;
}

void fsh_check_auto_assumptions(FshSession *session, FshReply *reply)
{
    if (session->frame->is_replay || session->frame->is_part || !session->console.write)
        return;
    const FshEntry *entry = session->journal.history.head;
    while (entry && !g_str_equal(entry->origin.file, FSH_AUTO_FILE))
        entry = entry->previous;
    g_autoptr(GError) error = NULL;
    if (entry && !session->settings.uses_nvfuser &&
        !fsh_launchable_program(session, NULL, &error) && error->code != FSH_ERROR_INTERRUPTED)
        fsh_note(reply,
                 "this breaks an assumption of the schedule that `auto` chose: %s. Type `auto` "
                 "again for one that fits",
                 error->message);
}
