/* A scheduling call, whatever its spelling: `tv.split(0, 4)` and `fd.sched.split(tv, 0, 4)` are one
 * step, whose first argument is the tensor. */
#pragma once

#include "nvfuser/source/reader.h"

typedef struct {
    FshReader *reader;
    FshDraft *draft;
    const char *name;
    FshArguments arguments;
    FshTerm *tensor;
    bool is_unclear; /* an argument is not a constant */
} FshPasteStep;

/* `read` yields NULL if it cannot make the arguments out. The last row has no names. */
typedef struct {
    const char *names;
    int most; /* positional arguments, the tensor included */
    const char *keywords;
    FshTerm *(*read)(FshPasteStep *step);
} FshStepRow;

extern const FshStepRow fsh_tensor_steps[];
extern const FshStepRow fsh_propagating_steps[];

FshTerm *fsh_step_argument(FshPasteStep *step, int position,
                           const char *keywords); /* NULL for None too */
int64_t fsh_step_integer(FshPasteStep *step, int position, const char *keywords, int64_t fallback);
/* Applies `made` to the tensor and yields that, unless an argument was unclear. */
FshTerm *fsh_step_emit(FshPasteStep *step, FshStep made);
/* The tensors of a list, or none for NULL. */
FshTextList fsh_step_tensors(FshPasteStep *step, const FshTerm *list);
