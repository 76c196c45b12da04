/* The segments of a log repeat tensors' names, so `T12` of group 1 is called `T12_g1`. */
#pragma once

#include <stdbool.h>

/* Whether `name`, which may be NULL, is `printed` with or without a group. */
bool fsh_is_named_after(const char *name, const char *printed);
