/* From the symptom in one of nvFuser's kernels to its cause. */
#pragma once

#include "session/session.h"
#include "sim/origin.h"
#include "view/cause.h"

typedef struct {
    const FshFault *fault;      /* or else the outputs are wrong, */
    const FshWrongValue *wrong; /* and this is the first wrong value, if one was found */
    const FshTensor *culprit;   /* the first that is wrong for its operands */
} FshSymptom;

/* Lowers and runs the same schedule with fsh, and compares the two. The result is in `arena`. */
const FshBlame *fsh_find_blame(FshArena *arena, FshSession *session, const FshProgram *program,
                               FshSymptom symptom);
