/* In the child: compiles with NVRTC. */
#pragma once

#include "cuda/child.h"

bool fsh_child_compile(FshChild *child);
