#pragma once

#include "cuda/child.h"

/* One for each kind of request. */
bool fsh_child_open_compiler(FshChild *child);
