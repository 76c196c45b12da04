/* Commands read and write the user's files through here, so that no write costs the user a file
 * that the session has read, or edits to one that it has written. Forks share the record. */
#pragma once

#include "session/session.h"

typedef struct FshKnownFile FshKnownFile;

/* fsh_read_text, which also remembers the file. */
char *fsh_read_user_text(FshSession *session, const char *path, GError **error);
/* NULL unless it is a regular file. The result lasts as long as the session. */
const FshKnownFile *fsh_remember_read(FshSession *session, const char *path);

/* Writes a device or a pipe in place, and replaces a file. If that would lose the user's work, the
 * old file stays beside the new one, and a note says so. */
bool fsh_write_user_file(FshSession *session, const char *path, const void *bytes, size_t size,
                         FshReply *reply, GError **error);
/* All such notes so far, for a command whose trials have no reply of their own. */
FshTextList fsh_backup_notes(FshSession *session);

/* The real path that has the file now: its backup's, once a command has written over it. */
const char *fsh_known_path(const FshKnownFile *file);
/* Whether another program has changed or removed it since it was read. */
bool fsh_has_file_changed(const FshKnownFile *file);
