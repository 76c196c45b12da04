/* The state that the passes share. Private to this folder. */
#pragma once

#include "kernel/algebra.h"
#include "kernel/effects.h"
#include "kernel/walk.h"
#include "lower/diagnosis.h"
#include "lower/plan.h"

struct FshLowering {
    FshArena *arena;
    const FshFusion *fusion;
    const FshIdModel *model;
    FshLowerOptions options;
    const FshProgress *progress;
    int passes_run;
    FSH_LIST(const char *) notes;

    FshDiagnosisList diagnoses;
    int mend_count;               /* in all of them */
    GHashTable *mended_positions; /* tensor to the position that a mend gives it */
    GHashTable *mended_axes;      /* those that a mend gives a type */
    GHashTable *binding_axes;     /* loop group to what fsh_binding_axis found */

    FshOpList ops;
    FshTensorList tensors;
    bool is_partial; /* those are of some segments only */
    const FshLayout *const *layouts;
    FshTensorPlan **plans; /* by tensor id */
    FshKernelPlanList kernels;

    FshKernelBuilder *builder;
    FshProgram *program;   /* the builder's */
    FshKernelPlan *kernel; /* the one that a pass is working on */
    GHashTable *arguments; /* symbol to variable */
    GHashTable *extents;   /* scalar to index expression */
    GHashTable *specialised;
    GHashTable *multiples;  /* scalar to what the launch requires it to be a multiple of */
    GHashTable *conditions; /* of the requirements so far */
};

void fsh_lowering_note(FshLowering *lowering, const char *format, ...) G_GNUC_PRINTF(2, 3);
void fsh_require_at_launch(FshLowering *lowering, bool holds, const char *condition,
                           const char *reason);

static inline FshTensorPlan *fsh_plan(const FshLowering *lowering, const FshTensor *tensor)
{
    return lowering->plans[tensor->id];
}

/* Runs `pass` with lowering->kernel set to each kernel in turn. */
bool fsh_for_each_kernel(FshLowering *lowering, void (*pass)(FshLowering *lowering));
/* Marks the statements made from now on. */
void fsh_work_on(FshLowering *lowering, const FshTask *task);
