/* The steps that `auto` chooses. Each runs as it is written, so the next can see its effect.
 * After the first failure nothing more is run, and what would yield a pointer yields NULL. */
#pragma once

#include "auto/cut.h"
#include "steps/step.h"

typedef struct {
    const FshStep *step; /* or NULL for a remark that stands alone */
    const char *reason;  /* or NULL */
} FshScriptLine;

typedef struct {
    const char *scheduler;
    FSH_LIST(const char *) results; /* the names of the tensors that it writes */
    FshCutList cuts;                /* why it could not go on into the next */
} FshKernelSummary;

typedef struct {
    FshArena *arena; /* holds the lines and the summaries, which outlive the fusion */
    FshFusion *fusion;
    bool (*apply)(void *data, const FshStep *step, GError **error);
    void *data;

    FSH_LIST(FshScriptLine) lines;
    FSH_LIST(FshKernelSummary) kernels;
    bool waits_for_blocks;   /* some kernel does so on purpose */
    bool has_vector_product; /* which has no tiles, even for `auto matmul` */
    /* For the name of each tensor, the one after which to cut its group if that tensor fails. */
    GHashTable *cuts_for;
    const char *offender; /* the tensor that `error` or the first mend is about, or NULL */
    const char *offence;  /* what that mend is for */
    const char *next_reason;
    GError *error;
} FshScript;

void fsh_write(FshScript *script, FshStep step);
/* A step of a tensor and one choice. */
void fsh_write_choice(FshScript *script, FshStepKind kind, const FshTensor *tensor, int choice);
/* Gives the next statement its reason. A reason that no statement takes is dropped. */
void fsh_because(FshScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);
void fsh_remark(FshScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `kind` is a cache or a recomputation. Yields the new tensor. */
FshTensor *fsh_write_cache(FshScript *script, FshStepKind kind, const FshTensor *tensor,
                           FshOpList consumers, const char *suffix);
void fsh_write_fold(FshScript *script, const FshTensor *tensor, FshTensorList sources);
FshOp *fsh_write_online(FshScript *script, const FshTensor *sum);
/* Factors the results of `op` on these loop axes of the first. */
void fsh_write_rfactor(FshScript *script, const FshOp *op, FshAxisList axes);

/* Merges the axes, outer first. NULL entries are skipped, and none at all yields NULL. */
FshAxis *fsh_write_merge(FshScript *script, FshAxisList axes);
FshAxis *fsh_write_merge_pair(FshScript *script, FshAxis *outer, FshAxis *inner);
/* Splits `factor` off `*axis`, which becomes the rest, and yields the part of that extent. Nothing
 * is split off NULL, or by a factor of 1. */
FshAxis *fsh_write_split(FshScript *script, FshAxis **axis, int64_t factor);
FshAxis *fsh_write_outer_split(FshScript *script, FshAxis **axis, int64_t factor);
/* A loop of one trip, to be unswitched. */
FshAxis *fsh_write_unswitch_split(FshScript *script, FshAxis **axis);

typedef struct {
    FshAxis *axis; /* NULL is skipped */
    FshParallelType type;
} FshLoopChoice;

/* Puts these loops of one tensor first, in this order, and gives them their types. */
void fsh_write_nest(FshScript *script, const FshLoopChoice *loops, int count);
void fsh_write_parallelize(FshScript *script, const FshAxis *axis, FshParallelType type);

static inline int fsh_loop_position(const FshAxis *axis)
{
    return fsh_axis_position(axis->tensor->loop, axis);
}
