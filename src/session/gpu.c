/* Keeps one FshGpu for each session. */
#include "session/gpu.h"

#include "session/state.h"

static const FshSlot gpu_slot = {FSH_UNTIL_SESSION_ENDS, (GDestroyNotify)fsh_gpu_free};

FshGpu *fsh_session_gpu(FshSession *session)
{
    FshSession *root = session->root;
    if (!fsh_session_get(root, &gpu_slot))
        fsh_session_put(root, &gpu_slot, fsh_gpu_new(&root->own_progress));
    return fsh_session_get(root, &gpu_slot);
}
