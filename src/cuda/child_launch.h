/* In the child: launches kernels and times them. Everything goes on the default stream, and the
 * host waits only at the end, so that it stays ahead of the device. */
#pragma once

#include "cuda/child.h"

bool fsh_child_prepare(FshChild *child);
bool fsh_child_execute(FshChild *child);
