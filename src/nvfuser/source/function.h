/* The paste's own functions: what they capture, and how they are called. */
#pragma once

#include "nvfuser/source/evaluate.h"

FshTerm *fsh_function_new(FshReader *reader, const FshTree *tree);
/* Gives a function its name, after any decorators. Yields the function. */
FshTerm *fsh_function_define(FshReader *reader, const FshTree *tree);
/* A method as it is called on `self`. */
FshTerm *fsh_function_on(FshReader *reader, const FshTerm *method, FshTerm *self);
/* The one of a C++ function's overloads that takes the arguments best; or NULL. */
const FshTerm *fsh_function_overload(FshReader *reader, const FshTerm *function,
                                     const FshArguments *arguments);

/* Calls a function or a class of the paste, or what a word names. */
FshTerm *fsh_reader_invoke(FshReader *reader, const FshTerm *function, FshArguments arguments);
