/* Lets a shell command of the user's judge the candidates of `shrink`. */
#pragma once

#include "session/session.h"

typedef struct FshUserCommand FshUserCommand;

/* `{}` in `text` stands for a file whose name ends as `path` does. It goes with the arena. */
FshUserCommand *fsh_user_command_new(FshArena *arena, const char *text, const char *path,
                                     GError **error);
/* Where each candidate is to be written. Nothing is there. */
const char *fsh_candidate_path(const FshUserCommand *command);

/* Runs it, and then removes the candidate. Its failure is an FSH_ERROR_ASSERTION, and `*kind`,
 * which the caller frees, is then the same for failures that are alike. */
bool fsh_run_user_command(FshUserCommand *command, const FshProgress *progress, char **kind,
                          GError **error);
