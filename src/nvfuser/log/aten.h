/* nvFuser leaves some segments to PyTorch, so the log has no schedule for them. They get the one
 * that `auto` gives each by itself, or else real sizes would not run. */
#pragma once

#include "nvfuser/draft/draft.h"

/* `auto`'s steps, in the three parts that a fusion of several segments takes in turn. */
typedef struct {
    FshStepList before_cuts;
    FshStepList cuts;
    FshStepList after_cuts;
    FshTextList inputs;
    FshTextList tensors; /* all the others, with those that the steps make */
    bool is_given_up;
} FshAtenSchedule;

/* `definitions` are among the draft's. No steps, if `auto` finds none. */
FshAtenSchedule fsh_schedule_alone(FshDraft *draft, FshDraftStatementList definitions,
                                   FshTextList outputs);
/* Runs one of the parts, keeping each step to the segment. After a refusal the rest is left out. */
void fsh_apply_alone(FshDraft *draft, FshAtenSchedule *schedule, FshStepList steps);
