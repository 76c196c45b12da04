/* Between steps and statements. */
#pragma once

#include "lang/syntax.h"
#include "steps/table.h"

const char *fsh_step_text(FshArena *arena, const FshStep *step);
/* The statement that runs it: the call of a step that makes tensors, or else the verb alone. */
const FshStatement *fsh_step_statement(FshArena *arena, const FshStep *step);

/* Reads the words after the verb, of which there are as many as the step may have. `fusion` checks
 * the names and gives symbols their values; without one, numbers must be written out. */
const FshStep *fsh_read_step(FshArena *arena, FshFusion *fusion, FshStepKind kind,
                             const FshWord *words, int count, GError **error);
/* The step of any statement that has run, or NULL if it has none. */
const FshStep *fsh_statement_step(FshArena *arena, FshFusion *fusion,
                                  const FshStatement *statement);
