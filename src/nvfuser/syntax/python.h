/* Python's statements. Indentation is read loosely, since pastes lose and gain some. */
#pragma once

#include "nvfuser/syntax/tree.h"

/* These never fail: what they cannot read becomes FSH_TREE_PROSE or FSH_TREE_UNREAD. */
const FshTree *fsh_tree_python(FshTreeParser *parser);
