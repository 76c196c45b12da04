/* The parts of C++'s grammar that its statements, declarations and expressions share. */
#pragma once

#include "nvfuser/syntax/tree.h"

/* The statements of a function or a class, with their braces. */
FshTree *fsh_tree_cpp_body(FshTreeParser *parser);
/* Goes past the bracket that closes the present one. */
bool fsh_tree_skip_brackets(FshTreeParser *parser);

const FshTree *fsh_tree_cpp(FshTreeParser *parser);
