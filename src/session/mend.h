/* Finds the steps that make a schedule lower, and appends them to the journal. */
#pragma once

#include "session/session.h"
#include "view/lowering/diagnosis.h"

typedef struct FshMendPlan {
    FshArena *arena;
    FshWordedDiagnosisList diagnoses;
    GError *obstacle; /* why it does not lower even after them, or NULL */
} FshMendPlan;

/* Leaves the session as it is. */
FshMendPlan *fsh_plan_mends(FshSession *session);
void fsh_mend_plan_free(FshMendPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshMendPlan, fsh_mend_plan_free)

/* Sets the error that says why the planned schedule does not lower. Yields false. */
bool fsh_refuse_schedule(const FshMendPlan *plan, GError **error);

/* Runs the mends as parts of the present statement. */
bool fsh_run_mends(FshSession *session, const FshMendPlan *plan, GError **error);

/* Whether `set strict off` asks for these mends, and they make the schedule lower. */
bool fsh_should_mend(FshSession *session, const FshMendPlan *plan);
/* Runs the mends as a step of their own before the present statement, whose failure then leaves
 * them in the journal: what it says is about the mended kernel. */
bool fsh_mend_beforehand(FshSession *session, const FshMendPlan *plan, GError **error);
/* Both, for a kernel that is about to run without going through a command. */
bool fsh_mend_if_needed(FshSession *session, GError **error);
