/* Comparing the session with a checkpoint, for `diff` and for its picture. */
#pragma once

#include "session/command.h"
#include "view/diff/diff.h"

/* Against the checkpoint that word `index` names. It lasts as long as the call. */
const FshDiff *fsh_diff_argument(FshCall *call, int index, GError **error);
