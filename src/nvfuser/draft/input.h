/* Writes the `input` statement for a tensor as nvFuser declares it and as it is run. */
#pragma once

#include "ir/input_options.h"
#include "nvfuser/draft/draft.h"
#include "nvfuser/torch/shape.h"

typedef struct {
    int64_t size;
    const char *symbol; /* or NULL for a literal */
    bool is_guessed;
    FshContiguity contiguity; /* never open */
} FshDeclaredAxis;

typedef struct {
    FshDType dtype;
    int rank;
    FshDeclaredAxis axes[FSH_MAX_RANK];
    int order[FSH_MAX_RANK]; /* the axes as they lie in memory, outermost first */
    bool is_cpu;
    const FshTorchShape *run; /* NULL if the paste does not give one */
    const char *values;       /* what follows `values=`, or NULL */
} FshDeclaredInput;

/* Both settle the sizes of the axes that are guessed, or whose symbol is bound already. */
const char *fsh_input_statement(FshDraft *draft, const char *name, FshDeclaredInput *input);
bool fsh_declare_input(FshDraft *draft, const char *name, FshDeclaredInput *input);
