/* Follows a paste's expressions and statements. */
#pragma once

#include "import/doubt.h"

FshTerm *fsh_reader_evaluate(FshReader *reader, const FshTree *tree);
/* The same, with the place that the value is kept in. */
FshLvalue fsh_reader_locate(FshReader *reader, const FshTree *tree);
/* The children from `first` on, with their stars spread. */
FshArguments fsh_reader_arguments(FshReader *reader, const FshTree *tree, int first);
FshLvalue fsh_reader_member(FshReader *reader, FshLvalue owner, const FshTree *tree);
FshLvalue fsh_reader_subscript(FshReader *reader, const FshTree *tree, bool is_target);
/* `del a[...]` if there is no `value`, and else `a[...] = value`. */
void fsh_reader_replace(FshReader *reader, const FshTree *tree, FshTerm *value);

void fsh_reader_assign(FshReader *reader, const FshTree *target, FshTerm *value);
FshLvalue fsh_reader_update(FshReader *reader, const FshTree *tree);
/* A C++ variable or parameter, or a structured binding, that begins with `source`. */
void fsh_reader_bind(FshReader *reader, const FshTree *target, FshLvalue source);
FshTerm *fsh_reader_declaration(FshReader *reader, const FshTree *tree);
void fsh_reader_delete(FshReader *reader, const FshTree *target);

FshFlow fsh_reader_execute(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_loop(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_choose(FshReader *reader, const FshTree *tree); /* an `if` */
FshFlow fsh_reader_switch(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_match(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_try(FshReader *reader, const FshTree *tree);

/* Calls a function or a class of the paste, or what a word names. */
FshTerm *fsh_reader_invoke(FshReader *reader, const FshTerm *function, FshArguments arguments);
