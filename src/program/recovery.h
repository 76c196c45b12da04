/* Keeps the prompt's journal in a file, so that the work outlives a crash or a closed terminal. */
#pragma once

#include "session/session.h"

typedef struct FshRecovery FshRecovery;

/* Keeps its files in `folder`. */
FshRecovery *fsh_recovery_new(FshSession *session, const char *folder);
/* After an orderly end the file becomes last.fsh; otherwise the next start finds it. */
void fsh_recovery_free(FshRecovery *recovery, bool is_orderly);

/* Writes the file if it is out of date. Of several failures in a row, only the first is an error.
 */
bool fsh_recovery_update(FshRecovery *recovery, GError **error);

/* The scripts that an fsh left behind without quitting. Each is found once. NULL-terminated. */
char **fsh_claim_lost_work(const char *folder);
