/* A scratch session's two questions, put to a session. */
#include "session/callbacks.h"

#include "session/dispatch.h"

bool fsh_run_drafted(FshSession *session, FshDraftStatement statement, const FshOrigin *origin,
                     GError **error)
{
    return statement.step ? fsh_session_apply(session, statement.step, origin, error)
                          : fsh_session_run(session, statement.text, origin, NULL, error);
}

static bool run(void *session, FshDraftStatement statement, GError **error)
{
    return fsh_run_drafted(session, statement, NULL, error);
}

static const FshFusion *fusion(void *session)
{
    return fsh_session_fusion(session);
}

FshPasteDevice fsh_paste_device(FshSession *session)
{
    const FshArch *arch = fsh_session_settings(session)->lowering.arch;
    return (FshPasteDevice){arch->name,
                            arch->capability,
                            arch->sm_count,
                            arch->threads_per_sm,
                            arch->shared_bytes_per_block,
                            arch->shared_bytes_per_sm};
}

FshSessionCallbacks fsh_callbacks_of(FshSession *scratch)
{
    return (FshSessionCallbacks){run, fusion, scratch};
}
