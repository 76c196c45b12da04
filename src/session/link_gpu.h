/* `run cuda` for nvFuser's kernels: nvFuser itself launches them, on the machine's GPU. */
#pragma once

#include "base/array.h"
#include "session/session.h"

/* `inputs` and `outputs` are by tensor id, and the caller frees the outputs, after a failure too.
 * `device` gets the GPU's name. It fails unless the kernels that ran are the session's. */
bool fsh_run_in_nvfuser(FshSession *session, const FshArray *const *inputs, FshArray **outputs,
                        const char **device, FshArena *arena, GError **error);
