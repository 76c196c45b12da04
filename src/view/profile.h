/* A run's memory traffic, by tensor and by line. */
#pragma once

#include "sim/profile.h"
#include "view/moment.h"

/* With `only`, the tables have that tensor alone. The totals are always the whole run's. */
void fsh_view_profile(FshReply *reply, const FshSourceMap *source_map, const FshProfile *profile,
                      const FshTensor *only);
