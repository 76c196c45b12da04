/* Looks for the smallest change to a script that maps two axes, by trying changes in forks. */
#pragma once

#include "session/session.h"
#include "view/model.h"

/* `names` are the two axes as T2[1] or iS11; a changed script is asked about the same names. Only
 * Ctrl-C makes it fail. */
bool fsh_find_repair(FshArena *arena, FshSession *session, const FshMappingQuery *query,
                     const char *const *names, const FshSeparation *separation, FshRepair *repair,
                     GError **error);
