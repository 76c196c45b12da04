/* The sentence for each cause of a refusal. */
#pragma once

#include "view/lowering/diagnosis.h"

/* With a model, it goes on to the reasons behind the cause, which takes a search of its graphs. */
const char *fsh_cause_text(FshArena *arena, const FshIdModel *model, const FshDiagnosis *diagnosis);
