/* Lowering turns a scheduled fusion into kernels, one pass at a time. It runs the schedule as it is
 * written, or refuses it: see diagnosis.h. */
#pragma once

#include "base/progress.h"
#include "idmodel/id_model.h"
#include "kernel/arch.h"
#include "kernel/build.h"

typedef struct {
    const FshTensor *tensor;
    const FshTensor *storage;
} FshForcedAlias;

typedef struct {
    const FshArch *arch;
    bool fast_math;

    /* The rest plant faults on purpose. */
    bool omit_barriers;
    bool omit_predicates;
    int dropped_barrier; /* a guard number, or 0 */
    int dropped_predicate;
    FSH_LIST(FshForcedAlias) aliases;
} FshLowerOptions;

typedef struct FshLowering FshLowering;

typedef struct {
    const char *name;
    bool (*run)(FshLowering *lowering, GError **error); /* or else: */
    void (*run_on_kernel)(FshLowering *lowering);
    const char *summary;
    const char *explained_by; /* the commands that give its reasons, or NULL */
} FshPass;

int fsh_pass_count(void);
const FshPass *fsh_pass(int index);

/* No pass has run yet. The fusion and the model must outlive the lowering. */
FshLowering *fsh_lowering_new(const FshFusion *fusion, const FshIdModel *model,
                              const FshLowerOptions *options, const FshProgress *progress);
void fsh_lowering_free(FshLowering *lowering);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshLowering, fsh_lowering_free)

/* Before the first pass: lowers only the segments that are flagged, and takes what they read from
 * the others for inputs. `layouts`, by tensor id, may lay global tensors out otherwise than the
 * schedule does; it may be NULL, as may each. The builder can take further kernels at the end. */
FshKernelBuilder *fsh_lower_only(FshLowering *lowering, const bool *segments,
                                 const FshLayout *const *layouts);

/* Runs passes until `count` have run. After a failure the lowering can only be asked for its
 * diagnoses, which say more than the error does, and freed. */
bool fsh_lower_until(FshLowering *lowering, int count, GError **error);

const FshProgram *fsh_lowering_program(const FshLowering *lowering);

/* Where the passes so far went past nvFuser. NULL-terminated. */
const char *const *fsh_lowering_notes(const FshLowering *lowering);

/* Elements in one copy of a local or shared tensor, stages included, before padding and reuse; -1
 * for a global tensor. The "allocate" pass must have run. */
int64_t fsh_allocated_elements(const FshLowering *lowering, const FshTensor *tensor);
int fsh_passes_through(const char *name); /* the count that includes this pass, or 0 */
