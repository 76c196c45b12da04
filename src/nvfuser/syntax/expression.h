/* Expressions, by precedence climbing. The three dialects differ in few enough places to share it.
 */
#pragma once

#include "nvfuser/syntax/tree.h"

FshTree *fsh_tree_expression(FshTreeParser *parser);

/* Python's `a, b` without brackets; the second stops before `in` or `if`. */
FshTree *fsh_tree_tuple(FshTreeParser *parser);
FshTree *fsh_tree_targets(FshTreeParser *parser);

/* An expression without comparisons, which is what stands between the brackets of a template. */
FshTree *fsh_tree_sum(FshTreeParser *parser);

/* Python's, up to `closer`. */
FshTree *fsh_tree_parameters(FshTreeParser *parser, const char *closer);

/* Adds the items up to `closer` to `tree`. The opening bracket has been taken. */
FshTree *fsh_tree_items(FshTreeParser *parser, FshTree *tree, const char *closer);

/* `target = value` or `target += value`, if the parser is at such a sign; else `target`. */
FshTree *fsh_tree_assignment(FshTreeParser *parser, FshTree *target);
