/* The architecture that holds until `set arch` names one. */
#pragma once

#include "session/session.h"

/* From here on the default is that of the machine's GPU, if it has one. Otherwise it is
 * fsh_default_arch. The driver is asked once, when the session or a fork first needs the answer. */
void fsh_follow_gpu(FshSession *session);

/* `arch` itself if it came from `set arch`, or else the default. `arch` may be NULL. */
const FshArch *fsh_settled_arch(FshSession *session, const FshArch *arch);

/* The `set arch` that gives a script, on any machine, the architecture that the session has taken
 * from the GPU. NULL if the journal says all. */
const char *fsh_arch_statement(FshArena *arena, FshSession *session);
