/* A value that crosses a cut is stored once and loaded by each reader. Where fewer bytes would do
 * to compute it again, as for a half that was widened to f32, each reader does that instead. */
#pragma once

#include "auto/analysis/plan.h"

/* Computes a value again where storing it would move more bytes. */
bool fsh_repeat_values(FshAutoPlan *plan);
