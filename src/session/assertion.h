/* From the text of one of nvFuser's exceptions to the questions that explain it. */
#pragma once

#include "nvfuser/kernel_statement.h"
#include "session/session.h"

/* If `text` holds an assertion that fsh knows, adds what it means to the reply, with the session's
 * answers about the tensors that it quotes. `names` gives the session's names for nvFuser's, where
 * they differ. The session does not change. */
void fsh_explain_assertion(FshSession *session, const char *text, FshRenamingList names,
                           FshReply *reply);
