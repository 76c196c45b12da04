#include "session/default_arch.h"

#include "session/gpu.h"
#include "session/state.h"

typedef struct {
    FshArch arch; /* a copy, so that its address tells it from a row that `set arch` chose */
    bool is_settled;
} Default;

static const FshSlot default_slot = {FSH_UNTIL_SESSION_ENDS, g_free};

void fsh_follow_gpu(FshSession *session)
{
    Default unasked = {.arch = *fsh_default_arch()};
    fsh_session_put(session, &default_slot, g_memdup2(&unasked, sizeof unasked));
}

const FshArch *fsh_settled_arch(FshSession *session, const FshArch *arch)
{
    Default *found = fsh_session_get(session->root, &default_slot);
    if (!found)
        return arch ? arch : fsh_default_arch();
    if (arch && arch != &found->arch)
        return arch;
    if (found->is_settled)
        return &found->arch;
    FshDevice device;
    g_autoptr(GError) error = NULL;
    if (fsh_gpu_identify(fsh_session_gpu(session), &device, &error)) {
        found->arch = *fsh_nearest_arch(device.capability, device.shared_bytes_per_block);
        /* A smaller part of that architecture could not hold a cooperative grid made for the usual
         * one. */
        found->arch.sm_count = MIN(found->arch.sm_count, device.sm_count);
    }
    /* After Ctrl-C the statement fails anyway, and the next one asks again. */
    found->is_settled = !error || error->code != FSH_ERROR_INTERRUPTED;
    return &found->arch;
}

const char *fsh_arch_statement(FshArena *arena, FshSession *session)
{
    const Default *found = fsh_session_get(session->root, &default_slot);
    if (!found || found->arch.capability == fsh_default_arch()->capability ||
        fsh_session_settings(session)->lowering.arch != &found->arch)
        return NULL;
    return fsh_arena_printf(arena, "set arch %s", found->arch.name);
}
