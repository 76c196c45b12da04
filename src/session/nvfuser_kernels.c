#include "session/nvfuser_kernels.h"

#include "base/word.h"
#include "nvfuser/program/program.h"
#include "session/link.h"
#include "session/stamp.h"
#include "session/state.h"

typedef struct {
    FshArena *arena;
    FshKernelStatementList kernels;
    /* The fusion's stamp at that change_count, so that a log's kernels work it out only once. */
    const char *stamp;
    int64_t stamped_at;
} KernelSet;

static void free_set(void *set)
{
    fsh_arena_free(((KernelSet *)set)->arena);
}

static const FshSlot set_slot = {FSH_UNTIL_REPLAY, free_set};

static KernelSet *kernel_set(FshSession *session)
{
    KernelSet *set = fsh_session_get(session, &set_slot);
    if (!set) {
        FshArena *arena = fsh_arena_new();
        set = FSH_NEW(arena, KernelSet);
        set->arena = arena;
        fsh_session_put(session, &set_slot, set);
    }
    return set;
}

static const char *present_stamp(FshSession *session)
{
    KernelSet *set = kernel_set(session);
    if (!set->stamp || set->stamped_at != session->change_count)
        set->stamp =
            fsh_fusion_stamp(set->arena, session->fusion, session->settings.nvfuser_version);
    set->stamped_at = session->change_count;
    return set->stamp;
}

FshKernelStatementList fsh_session_kernels(FshSession *session)
{
    return kernel_set(session)->kernels;
}

bool fsh_kernels_hold(FshSession *session)
{
    FshKernelStatementList kernels = fsh_session_kernels(session);
    return kernels.count > 0 &&
           FSH_ALL(kernel, kernels, g_str_equal(kernel.stamp, present_stamp(session)));
}

static bool take_same_tensors(const FshKernelStatement *a, const FshKernelStatement *b)
{
    bool are_same = a->arguments.count == b->arguments.count &&
                    FSH_ANY(passed, a->arguments, passed.kind == FSH_PASS_NAMED);
    for (int i = 0; are_same && i < a->arguments.count; i++)
        are_same = g_strcmp0(a->arguments.items[i].name, b->arguments.items[i].name) == 0;
    return are_same;
}

void fsh_add_kernel(FshSession *session, FshKernelStatement *kernel)
{
    KernelSet *set = kernel_set(session);
    if (!kernel->stamp) {
        kernel->stamp = fsh_arena_strdup(session->journal.arena, present_stamp(session));
        set->stamped_at++; /* this statement leaves the fusion as it is */
    }
    if (set->kernels.count > 0 && !g_str_equal(FSH_LAST(set->kernels).stamp, kernel->stamp))
        set->kernels.count = 0;
    for (int i = 0; i < set->kernels.count; i++) {
        if (take_same_tensors(&set->kernels.items[i], kernel)) {
            set->kernels.items[i] = *kernel;
            return;
        }
    }
    FSH_PUSH(set->arena, set->kernels, *kernel);
}

const FshKernelStatement *fsh_entry_kernel(FshArena *arena, const FshOrigin *entry)
{
    const void *kept = ((const FshEntry *)entry)->kept;
    const char *end = entry->text + strcspn(entry->text, " ");
    return kept && fsh_same_word(fsh_arena_span(arena, entry->text, end), "kernel") ? kept : NULL;
}

static bool ask_nvfuser(FshSession *session, FshArena *arena, FshKernelStatementList *kernels,
                        FshReply *reply, GError **error)
{
    bool are_stale = kernels->count > 0;
    *kernels = (FshKernelStatementList){0};
    if (fsh_ask_nvfuser(session, arena, kernels, reply, error)) {
        if (are_stale)
            fsh_note(reply, "the session's kernels were made for another fusion, schedule or size, "
                            "so these are new ones from the installed nvFuser");
        return true;
    }
    if (are_stale && error && (*error)->code == FSH_ERROR_FILE)
        g_prefix_error(error, "the session's kernels were made for another fusion, schedule or "
                              "size (`undo` goes back, and `set lowering fsh` runs fsh's own), "
                              "and for new ones: ");
    return false;
}

static bool check_nothing_planted(const FshLowerOptions *options, GError **error)
{
    return !(options->omit_barriers || options->omit_predicates || options->dropped_barrier ||
             options->dropped_predicate || options->aliases.count) ||
           fsh_fail(error, FSH_ERROR_USAGE,
                    "`set` plants faults only in fsh's lowering; take the fault back, or `set "
                    "lowering fsh`. To plant one in nvFuser's kernel, `save` and edit its text");
}

typedef struct {
    FshReply *remarks; /* on where it came from, for each answer about it. Its arena holds it */
    const FshProgram *program;
} HeldProgram;

static void free_program(void *held)
{
    fsh_reply_free(((HeldProgram *)held)->remarks);
}

static const FshSlot program_slot = {FSH_UNTIL_CHANGE, free_program};

static void pass_on(const FshReply *remarks, FshReply *reply)
{
    if (!reply)
        return;
    g_string_append(reply->text, remarks->text->str);
    json_object_update(reply->json, remarks->json);
    for (guint i = 0; i < remarks->notes->len; i++)
        if (!g_ptr_array_find_with_equal_func(reply->notes, remarks->notes->pdata[i], g_str_equal,
                                              NULL))
            fsh_note(reply, "%s", (const char *)remarks->notes->pdata[i]);
}

const FshProgram *fsh_nvfuser_program(FshSession *session, FshReply *reply, GError **error)
{
    const FshSettings *settings = fsh_session_settings(session);
    FshNvProgramJob job = {
        session->fusion,   fsh_session_model(session),   settings->lowering.arch,
        session->progress, fsh_session_kernels(session), (int64_t)settings->seed};
    HeldProgram *held = fsh_session_get(session, &program_slot);
    if (held) {
        pass_on(held->remarks, reply);
        return held->program;
    }
    g_autoptr(FshReply) remarks = fsh_reply_new();
    FshArena *arena = remarks->arena;
    remarks->width = reply ? reply->width : 0;
    bool has_kernels =
        check_nothing_planted(&settings->lowering, error) &&
        (fsh_kernels_hold(session) || ask_nvfuser(session, arena, &job.kernels, remarks, error));
    pass_on(remarks, reply);
    const FshProgram *program = has_kernels ? fsh_nv_program(arena, &job, error) : NULL;
    if (!program)
        return NULL;
    held = FSH_NEW(arena, HeldProgram);
    *held = (HeldProgram){g_steal_pointer(&remarks), program};
    fsh_session_put(session, &program_slot, held);
    return program;
}

bool fsh_check_compilable(const FshProgram *program, GError **error)
{
    return !fsh_is_nvfusers(program) ||
           fsh_fail(error, FSH_ERROR_USAGE,
                    "fsh never compiles the text of nvFuser's kernels; `run sim` and `profile` "
                    "simulate them, and after `set lowering fsh` this works on fsh's own");
}

static const FshSlot pastes_slot = {FSH_UNTIL_SESSION_ENDS, (GDestroyNotify)g_hash_table_unref};

void fsh_remember_paste(FshSession *session, const char *file)
{
    if (!fsh_session_get(session, &pastes_slot))
        fsh_session_put(session, &pastes_slot,
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    g_hash_table_add(fsh_session_get(session, &pastes_slot), g_strdup(file));
}

bool fsh_is_pasted(FshSession *session)
{
    GHashTable *files = fsh_session_get(session, &pastes_slot);
    const FshTensorList outputs = fsh_session_fusion(session)->outputs;
    return files && FSH_ANY(output, outputs,
                            output->origin && g_hash_table_contains(files, output->origin->file));
}
