/* Unified extents: exactly mapped axes are equally long, so one expression serves for them all. */
#pragma once

#include "idmodel/model.h"

/* `extent` with every part that exact mapping ties to a constant, a symbol or a simpler expression
 * replaced by that one representative, and constants folded. */
const FshScalar *fsh_unified_extent(const FshIdModel *model, const FshScalar *extent);

void fsh_unify_extents(FshIdModel *model);
