/* What an import has to choose becomes an `assume` statement, which `run` lists with its verdict.
 */
#pragma once

#include "nvfuser/draft/draft.h"

/* The phrase follows "assumed": "128 for the size of TIDx". It is a note as well. */
void fsh_draft_assume(FshDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The paste gives this input values that are not followed. */
void fsh_draft_assume_values(FshDraft *draft, const char *input);

/* Declares a scalar input to which the paste gives no value, and yields the one that it gets. */
bool fsh_draft_assumed_scalar(FshDraft *draft, const char *name, FshDType dtype, FshValue *value);

/* Ends an import with the statement for these phrases and for the guessed `symbols`. */
void fsh_draft_write_assumptions(FshDraft *draft, FshTextList symbols);
