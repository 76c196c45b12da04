/* Writing whole files and reading text. Commands go through session/user_files.h. */
#pragma once

#include "base/error.h"

/* Writes a draft beside a regular file and renames it, so that a failure leaves the old file whole.
 * Links and permissions stay. Unless `backup` is NULL, the old file moves to NAME.orig, NAME.2.orig
 * or the next such name that is free, and `*backup` gets that real path for the caller to free. */
bool fsh_replace_file(const char *path, const void *bytes, size_t size, char **backup,
                      GError **error);
/* Replaces a file with no backup, or writes to a device or a pipe. */
bool fsh_write_file(const char *path, const void *bytes, size_t size, GError **error);

/* Valid UTF-8 with "\n" ending its lines and no byte-order mark. The caller frees it. `name` is for
 * the error. */
char *fsh_clean_text(const char *name, const char *bytes, size_t size, GError **error);
char *fsh_read_text(const char *path, GError **error);
