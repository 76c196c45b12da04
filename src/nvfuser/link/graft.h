/* Gives the user's own fusion the segments and schedule that nvFuser chose for it. */
#pragma once

#include "nvfuser/draft/draft.h"
#include "nvfuser/kernel_statement.h"

typedef struct {
    FshDraft *draft;       /* on a session with the definition, where the steps go */
    const FshFusion *user; /* the same definition, which the steps leave alone */
    /* What nvFuser's log holds. Its tensors end up with the names that they have in the session. */
    FshFusion *logged;
    GHashTable *known; /* nvFuser's name of a tensor -> the user's FshTensor that it was made for */
    const FshImport *log; /* that made it, with ATen's segments left unscheduled */
} FshGraftRequest;

typedef struct {
    FshKernelStatementList kernels; /* in the session's terms */
    FshRenamingList names;          /* of all the log's tensors */
    FshTextList rewritten; /* the user's tensors that nvFuser computes another way, or not */
} FshGraft;

/* NULL, with a problem in the draft, if nvFuser has rewritten what passes to or from ATen. */
const FshGraft *fsh_graft(FshGraftRequest request);
