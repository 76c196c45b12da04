#include "session/nvfuser_kernels.h"

#include "base/word.h"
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

void fsh_add_kernel(FshSession *session, FshKernelStatement *kernel)
{
    KernelSet *set = kernel_set(session);
    if (!kernel->stamp) {
        kernel->stamp = fsh_arena_strdup(session->journal.arena, present_stamp(session));
        set->stamped_at++; /* this statement leaves the fusion as it is */
    }
    if (set->kernels.count > 0 && !g_str_equal(FSH_LAST(set->kernels).stamp, kernel->stamp))
        set->kernels.count = 0;
    FSH_PUSH(set->arena, set->kernels, *kernel);
}

const FshKernelStatement *fsh_entry_kernel(FshArena *arena, const FshOrigin *entry)
{
    const void *kept = ((const FshEntry *)entry)->kept;
    const char *end = entry->text + strcspn(entry->text, " ");
    return kept && fsh_same_word(fsh_arena_span(arena, entry->text, end), "kernel") ? kept : NULL;
}

/* Kernels for the present fusion and schedule, in `arena`. */
static bool ask_nvfuser(FshSession *session, FshArena *arena G_GNUC_UNUSED,
                        FshKernelStatementList *kernels G_GNUC_UNUSED,
                        FshReply *reply G_GNUC_UNUSED, GError **error)
{
    return fsh_fail(error, FSH_ERROR_USAGE, "%s; `set lowering fsh` runs fsh's own",
                    fsh_session_kernels(session).count
                        ? "nvFuser's kernels were made for another fusion, schedule or size"
                        : "there are no kernels of nvFuser's");
}

const FshProgram *fsh_nvfuser_program(FshSession *session, FshReply *reply, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshKernelStatementList kernels = fsh_session_kernels(session);
    if (!fsh_kernels_hold(session) && !ask_nvfuser(session, arena, &kernels, reply, error))
        return NULL;
    return fsh_fail_null(error, FSH_ERROR_USAGE, "this fsh cannot read nvFuser's kernels");
}
