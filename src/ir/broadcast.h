/* Adds, removes and expands broadcast axes. */
#pragma once

#include "ir/builder.h"

/* Removes the flagged axes, which must be broadcasts. */
FshTensor *fsh_remove_axes(FshBuilder *builder, FshTensor *tensor, const bool *flags);
