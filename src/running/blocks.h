/* Runs chosen blocks of the full launch alone, and judges the elements that they write. */
#pragma once

#include "session/session.h"
#include "view/comparison.h"

bool fsh_run_blocks(FshSession *session, const FshProgram *program, FshBlockChoiceList choices,
                    FshReply *reply, GError **error);
