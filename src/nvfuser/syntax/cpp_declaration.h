/* C++'s types, variables and functions. */
#pragma once

#include "nvfuser/syntax/cpp.h"

/* A name with its scopes and template arguments. */
FshTree *fsh_tree_cpp_name(FshTreeParser *parser, bool is_type);

/* Gives `name` the template arguments that follow it, if any do. */
void fsh_tree_cpp_types(FshTreeParser *parser, FshTree *name, bool is_type);

/* Such a name with its qualifiers, stars and ampersands. */
FshTree *fsh_tree_cpp_type(FshTreeParser *parser);

/* The call of `type` with the arguments that follow in round brackets or in braces. */
FshTree *fsh_tree_cpp_construction(FshTreeParser *parser, const FshTree *type);

/* A type and the name, or the names in square brackets, that it is `declared` for. */
FshTree *fsh_tree_cpp_variable(FshTreeParser *parser);

/* Variables with their values, up to the semicolon. */
FshTree *fsh_tree_cpp_declaration(FshTreeParser *parser);

/* A function, a test or a constructor. */
FshTree *fsh_tree_cpp_definition(FshTreeParser *parser);
FshTree *fsh_tree_cpp_lambda(FshTreeParser *parser);

/* A call whose first argument may be a statement, which then reads as a lambda. */
FshTree *fsh_tree_cpp_macro(FshTreeParser *parser, const FshTree *name);
