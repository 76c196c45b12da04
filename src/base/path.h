/* Which file a path means. The caller frees what these return. */
#pragma once

#include <stdbool.h>

/* Absolute, with every link followed, whether or not the file exists yet. The link of an open
 * descriptor, such as /dev/stdout, ends at /proc/PID/fd/N. */
char *fsh_real_path(const char *path);
/* The folder that holds what fsh_real_path gives. */
char *fsh_real_folder(const char *path);
/* A real path, made relative if it lies under the working folder. */
char *fsh_short_path(const char *real);

/* Whether the path, as fsh_real_path gave it, names an open descriptor. */
bool fsh_is_descriptor_path(const char *real);
/* False if either is missing. */
bool fsh_is_same_file(const char *a, const char *b);
