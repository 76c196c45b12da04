/* The names that a kernel's variables, buffers and functions cannot have. */
#pragma once

#include "kernel/printer.h"

/* Whether C++, CUDA, the headers that nvcc includes or the printer's helpers have a use for it.
 * That covers every name that begins with an underscore, so only a prefix mends those; any other
 * is mended by a trailing underscore. */
bool fsh_is_reserved_name(const char *name);

bool fsh_is_library_name(const char *name);
