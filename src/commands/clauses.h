/* Reads the KEY=VALUE words of input, output and bind. */
#pragma once

#include "ir/ops.h"
#include "session/command.h"

/* The words from `first` on, with `KEY = VALUE` and `f32 [4]` closed up and commas dropped. */
FshWordList fsh_read_clauses(const FshCall *call, int first);

/* Parts KEY=VALUE. False if the clause is not of that form. */
bool fsh_split_clause(FshArena *arena, const FshWord *clause, FshWord *key, FshWord *value);

/* Hands the builder's error over, at `position` unless it has one. Yields false. */
bool fsh_pass_on_error(FshBuilder *builder, FshPosition position, GError **error);

/* Converts a binding to its symbol's dtype, unless that would change an integer's value. */
bool fsh_convert_binding(const FshCall *call, const FshWord *name, FshDType dtype, FshValue *value,
                         GError **error);
