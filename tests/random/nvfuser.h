/* The random run with the installed nvFuser as its subject. */
#pragma once

#include <stdbool.h>

/* Prints a count of each outcome, and writes scripts that show each to `folder`. nvFuser's
 * faults are findings. The result is a failure only if fsh crashed, or could not read or follow
 * nvFuser. */
int fsh_run_campaign(int first, int count, bool is_automatic, const char *folder);
