/* The seeded fusions on which the model's properties are tried. */
#pragma once

#include "session/session.h"

enum { FSH_USUAL_MODEL_SEEDS = 80 };

/* FSH_MODEL_SEEDS=N makes the runs longer. */
int fsh_model_seed_count(void);

/* Seed 0 has what random fusions seldom do. Odd seeds are random scripts, and the other even ones
 * are full of cycles: slices and cats of one tensor, transposes, and reshapes there and back. */
FshSession *fsh_model_session(int seed);

/* Every axis of the model, those that promotion made included. */
FshAxisList fsh_model_axes(FshArena *arena, const FshIdModel *model);
