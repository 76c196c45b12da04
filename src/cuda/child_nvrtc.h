/* In the child: finds NVRTC, and compiles with it. */
#pragma once

#include "cuda/child.h"

bool fsh_child_compile(FshChild *child);

/* One for each kind of request. */
bool fsh_child_open_compiler(FshChild *child);
