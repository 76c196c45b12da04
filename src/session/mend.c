/* A pass reports only what it can see, and a mend can bring up the next fault: a tensor that is
 * inlined less may now be read by other threads. So the plan is made on a fork, which is lowered
 * and mended in turn until it lowers. A refusal and `mend` show that one plan. */
#include "session/mend.h"

#include "session/dispatch.h"
#include "session/state.h"
#include "steps/text.h"
#include "view/lowering/causes.h"

/* Each search of the model costs as much as the fusion is large. */
enum { MOST_CAUSES_IN_DEPTH = 20 };

typedef struct {
    FshMendPlan *plan;
    const FshFusion *fusion; /* the session's; mends make no tensors, so the fork's ids are its */
    /* By tensor id, the mend that a later one of its kind replaces. */
    FshStep **uninlined;
    FshStep **moved;
} Planner;

static const FshOrigin *copy_origin(const Planner *planner, const FshOrigin *origin)
{
    if (!origin)
        return NULL;
    FshArena *arena = planner->plan->arena;
    FshOrigin copy = {.line = origin->line, .needs_file = &planner->fusion->cites_files};
    copy.file = origin->file ? fsh_arena_strdup(arena, origin->file) : NULL;
    copy.text = fsh_arena_strdup(arena, origin->text);
    return fsh_arena_copy(arena, &copy, sizeof copy);
}

static void record(Planner *planner, const FshIdModel *model, const FshDiagnosis *diagnosis)
{
    FshArena *arena = planner->plan->arena;
    FshStepList mends = {FSH_NEW_ARRAY(arena, FshStep, diagnosis->mends.count), 0, 0};
    FSH_EACH (mend, diagnosis->mends) {
        int id = fsh_fusion_find(planner->fusion, mend.tensor).tensor->id;
        FshStep **earlier = mend.kind == FSH_STEP_UNINLINE ? &planner->uninlined[id]
                            : mend.kind == FSH_STEP_MEMORY ? &planner->moved[id]
                                                           : NULL;
        if (earlier && *earlier) {
            **earlier = *fsh_step_copy(arena, &mend);
            continue;
        }
        mends.items[mends.count] = *fsh_step_copy(arena, &mend);
        if (earlier)
            *earlier = &mends.items[mends.count];
        mends.count++;
    }
    if (planner->plan->diagnoses.count >= MOST_CAUSES_IN_DEPTH)
        model = NULL;
    if (mends.count > 0 || planner->plan->diagnoses.count == 0)
        FSH_PUSH(arena, planner->plan->diagnoses,
                 (FshWordedDiagnosis){diagnosis->kind, fsh_cause_text(arena, model, diagnosis),
                                      copy_origin(planner, diagnosis->origin), mends});
}

/* The steps that the fork needs next: none if it lowers, or if that is an obstacle. */
static FshStepList next_mends(Planner *planner, FshSession *fork)
{
    FshMendPlan *plan = planner->plan;
    const FshIdModel *model = fsh_session_model(fork);
    g_autoptr(FshLowering) lowering =
        fsh_lowering_new(fsh_session_fusion(fork), model, &fsh_session_settings(fork)->lowering,
                         fsh_session_progress(fork));
    FshStepList steps = {0};
    if (fsh_lower_until(lowering, fsh_pass_count(), &plan->obstacle))
        return steps;
    fsh_session_fusion(fork)->cites_files = planner->fusion->cites_files;
    FshDiagnosisList diagnoses = fsh_lowering_diagnoses(lowering);
    FSH_EACH (diagnosis, diagnoses) {
        g_clear_error(&plan->obstacle);
        if (diagnosis.mends.count > 0 || plan->diagnoses.count == 0)
            record(planner, model, &diagnosis);
        if (diagnosis.mends.count == 0)
            fsh_fail(&plan->obstacle, FSH_ERROR_LOWERING, "%s",
                     fsh_cause_text(plan->arena, model, &diagnosis));
        FSH_EACH (mend, diagnosis.mends)
            FSH_PUSH(plan->arena, steps, *fsh_step_copy(plan->arena, &mend));
    }
    return steps;
}

FshMendPlan *fsh_plan_mends(FshSession *session)
{
    FshArena *arena = fsh_arena_new();
    FshMendPlan *plan = FSH_NEW(arena, FshMendPlan);
    plan->arena = arena;
    const FshFusion *fusion = fsh_session_fusion(session);
    Planner planner = {plan, fusion, FSH_NEW_ARRAY(arena, FshStep *, fusion->tensors.count),
                       FSH_NEW_ARRAY(arena, FshStep *, fusion->tensors.count)};
    g_autoptr(FshSession) fork =
        fsh_session_fork(session, fsh_journal_length(session), &plan->obstacle);
    GHashTable *rounds = fsh_arena_table(arena, g_str_hash, g_str_equal);
    while (!plan->obstacle) {
        FshStepList steps = next_mends(&planner, fork);
        if (steps.count == 0)
            break;
        FshTextList statements =
            FSH_COLLECT(FshTextList, arena, step, steps, fsh_step_text(arena, &step));
        const char *round = fsh_join(arena, statements, "; ");
        if (!g_hash_table_add(rounds, (char *)round))
            fsh_fail(&plan->obstacle, FSH_ERROR_INTERNAL,
                     "`%s` did not help, which is a bug in fsh", round);
        /* A later cause cites these by their text, since they have no line yet. */
        for (int i = 0; i < statements.count && !plan->obstacle; i++)
            fsh_session_apply(fork, &steps.items[i], &(FshOrigin){0}, &plan->obstacle);
    }
    return plan;
}

void fsh_mend_plan_free(FshMendPlan *plan)
{
    if (!plan)
        return;
    g_clear_error(&plan->obstacle);
    fsh_arena_free(plan->arena);
}

bool fsh_refuse_schedule(const FshMendPlan *plan, GError **error)
{
    const GError *obstacle = plan->obstacle;
    if (obstacle && (plan->diagnoses.count == 0 || obstacle->code == FSH_ERROR_INTERRUPTED))
        return fsh_fail(error, (FshErrorCode)obstacle->code, "%s", obstacle->message);
    g_assert(plan->diagnoses.count > 0);
    /* A mend that cannot be run, or that leads to a faulty kernel, is no fault of the schedule. */
    bool is_ours =
        obstacle && obstacle->code != FSH_ERROR_LOWERING && obstacle->code != FSH_ERROR_LIMIT;
    return fsh_fail(
        error, is_ours ? FSH_ERROR_INTERNAL : FSH_ERROR_LOWERING, "%s",
        fsh_refusal_text(plan->arena, plan->diagnoses, obstacle ? obstacle->message : NULL));
}

bool fsh_run_mends(FshSession *session, const FshMendPlan *plan, GError **error)
{
    FSH_EACH (diagnosis, plan->diagnoses)
        if (!FSH_ALL(mend, diagnosis.mends, fsh_session_apply(session, &mend, NULL, error)))
            return false;
    return true;
}

bool fsh_should_mend(FshSession *session, const FshMendPlan *plan)
{
    return plan && !plan->obstacle && !fsh_session_settings(session)->is_strict;
}

bool fsh_mend_beforehand(FshSession *session, const FshMendPlan *plan, GError **error)
{
    FshFrame *present = session->frame;
    FshFrame frame = {.file = present ? present->file : "<trial>",
                      .line = present ? present->line : 0};
    int length = fsh_journal_length(session);
    fsh_begin_frame(session, &frame);
    if (!fsh_end_frame(session, "mend", fsh_run_mends(session, plan, error), error))
        return false;
    if (present)
        present->before = session->journal.history;
    session->mends_made += fsh_journal_length(session) - length;
    return true;
}

bool fsh_mend_if_needed(FshSession *session, GError **error)
{
    if (fsh_session_settings(session)->is_strict ||
        fsh_session_lowering(session, fsh_pass_count(), NULL))
        return true;
    g_autoptr(FshMendPlan) plan = fsh_plan_mends(session);
    return !fsh_should_mend(session, plan) || fsh_mend_beforehand(session, plan, error);
}
