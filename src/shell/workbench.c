/* A workbench's two questions, put to a session. */
#include "shell/workbench.h"

static bool run(void *session, const char *statement, GError **error)
{
    return fsh_session_run(session, statement, NULL, NULL, error);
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

FshWorkbench fsh_workbench_on(FshSession *scratch)
{
    return (FshWorkbench){run, fusion, scratch};
}
