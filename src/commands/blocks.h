#pragma once

#include "session/command.h"

/* Whether a `run` has `blocks=` or `kernel=`. */
bool fsh_chooses_blocks(const FshCall *call);
bool fsh_run_chosen_blocks(FshCall *call, GError **error);
