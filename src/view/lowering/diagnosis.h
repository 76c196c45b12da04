/* The words for why lowering refuses, and for the statements that mend it. */
#pragma once

#include "lower/diagnosis.h"
#include "view/reply.h"

/* A diagnosis that outlives the lowering and the model which it came from. */
typedef struct {
    FshCauseKind kind;
    const char *cause;       /* one sentence without a full stop */
    const FshOrigin *origin; /* or NULL */
    FshStepList mends;
} FshWordedDiagnosis;
typedef FSH_LIST(FshWordedDiagnosis) FshWordedDiagnosisList;

/* The message of a refusal. `obstacle` is what is still wrong after all the mends, or NULL. */
const char *fsh_refusal_text(FshArena *arena, FshWordedDiagnosisList diagnoses,
                             const char *obstacle);
/* Sets "diagnoses" and "mends" in the JSON. */
void fsh_view_diagnoses(FshReply *reply, FshWordedDiagnosisList diagnoses);
/* The answer of `mend`, which is a script as it stands. */
void fsh_view_mended(FshReply *reply, FshWordedDiagnosisList diagnoses);
/* The same as notes, beside the answer of a command that had to mend first. */
void fsh_note_mended(FshReply *reply, FshWordedDiagnosisList diagnoses);
