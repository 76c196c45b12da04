/* Commands read and write the user's files through here, so that no write costs the user a file
 * that the session has read, or edits to one that it has written. Forks share the record. */
#pragma once

#include "shell/session.h"

/* fsh_read_text, which also remembers the file. */
char *fsh_read_user_text(FshSession *session, const char *path, GError **error);
/* `kept` is what a journal's entry keeps of the file, or NULL. */
void fsh_remember_read(FshSession *session, const char *path, const void *kept);

/* Writes a device or a pipe in place, and replaces a file. If that would lose the user's work, the
 * old file stays beside the new one, and a note says so. */
bool fsh_write_user_file(FshSession *session, const char *path, const void *bytes, size_t size,
                         FshReply *reply, GError **error);

/* The real path that now has the file that `kept` came from, or NULL if it came from none. */
const char *fsh_source_path(FshSession *session, const void *kept);
/* Whether another program has changed or removed that file. */
bool fsh_source_has_changed(FshSession *session, const void *kept);
