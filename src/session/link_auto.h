/* `auto nvfuser`: the installed nvFuser schedules the definition. */
#pragma once

#include "session/command.h"

/* The file of each statement that it writes. */
#define FSH_NVFUSER_FILE "auto nvfuser"

/* Whether the schedule is the one that it wrote, with no step after it. */
bool fsh_is_scheduled_by_nvfuser(const FshSession *session);

/* The call's first word is `nvfuser`. */
bool fsh_auto_nvfuser(FshCall *call, GError **error);
