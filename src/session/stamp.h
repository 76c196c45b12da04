/* A short text that changes with whatever a kernel depends on: the definition, the schedule, the
 * sizes and the strides. Saved scripts hold it, so what goes into it must not change. */
#pragma once

#include "ir/fusion.h"

/* `version` is the one of nvFuser's that the user has asked for, or NULL. */
const char *fsh_fusion_stamp(FshArena *arena, const FshFusion *fusion, const char *version);
