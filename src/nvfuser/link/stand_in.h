/* The GPUs that the stand-in device can be. */
#pragma once

#include "kernel/arch.h"

/* The name of the usual part of that architecture, as "H100", or NULL if its figures are unknown.
 */
const char *fsh_stand_in_name(const FshArch *arch);
/* The value of FSH_DEVICE for it. */
const char *fsh_stand_in_figures(FshArena *arena, const FshArch *arch, GError **error);
