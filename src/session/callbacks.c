/* A scratch session's questions, put to a session. */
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

static FshStepList schedule_alone(void *session, FshArena *arena, FshDraftStatementList statements,
                                  FshTextList *tensors)
{
    FshStepList steps = {0};
    g_autoptr(FshSession) alone = fsh_session_fork(session, 0, NULL);
    if (!alone || !FSH_ALL(statement, statements, fsh_run_drafted(alone, statement, NULL, NULL)))
        return steps;
    int first = fsh_journal_length(alone);
    if (!fsh_session_run(alone, "auto", NULL, NULL, NULL))
        return steps;
    for (int i = first; i < fsh_journal_length(alone); i++)
        if (fsh_journal_step(alone, i))
            FSH_PUSH(arena, steps, *fsh_step_copy(arena, fsh_journal_step(alone, i)));
    FshTensorList live = fsh_live_tensors(arena, fsh_session_fusion(alone));
    FSH_EACH (tensor, live)
        if (!tensor->is_input)
            FSH_PUSH(arena, *tensors, fsh_arena_strdup(arena, tensor->name));
    return steps;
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
    return (FshSessionCallbacks){run, fusion, scratch, .schedule_alone = schedule_alone};
}
