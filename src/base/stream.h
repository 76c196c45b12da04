/* Writing in place: to devices, pipes and open descriptors, which must never be replaced. */
#pragma once

#include "base/progress.h"

/* Whether the path names one of those. /dev/stdout does even when it leads to a regular file. */
bool fsh_is_stream(const char *path);
bool fsh_is_standard_output(const char *path);

/* A named pipe waits for its reader, or for Ctrl-C. `progress` may be NULL. */
bool fsh_write_stream(const char *path, const void *bytes, size_t size, const FshProgress *progress,
                      GError **error);

/* On failure errno has the cause. A closed pipe and `ulimit -f` are failures, not signals. */
bool fsh_write_all(int descriptor, const void *bytes, size_t size, const FshProgress *progress);
