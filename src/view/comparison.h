/* Verdicts on values that no second run can explain: a result from a file, and chosen blocks. */
#pragma once

#include "kernel/kernel.h"
#include "reference/comparison.h"
#include "view/reply.h"

/* Both fail unless every element is close. */

/* `drawn` names the inputs whose values fsh chose. */
bool fsh_view_result_from_file(FshReply *reply, const char *path, const FshComparison *comparison,
                               FshTextList drawn, GError **error);

typedef struct {
    const FshKernel *kernel;
    int number;               /* from 1 */
    FSH_LIST(int64_t) blocks; /* ascending */
} FshBlockChoice;
typedef FSH_LIST(FshBlockChoice) FshBlockChoiceList;

typedef struct {
    const FshProgram *program;
    FshBlockChoiceList choices;
    bool was_checked;
    bool was_compared;
    FshComparisonList tensors; /* each over the elements that the blocks wrote */
    FshTextList not_compared;  /* other buffers that they wrote */
} FshBlocksSummary;

bool fsh_view_blocks(FshReply *reply, const FshBlocksSummary *summary, GError **error);
