/* Evaluates definitions (`NAME = EXPR`) and scalar expressions. */
#pragma once

#include "ir/fusion.h"
#include "lang/syntax.h"

/* Evaluates a definition, and names what it made. A failure may leave the work half done. */
bool fsh_define(FshFusion *fusion, const FshStatement *statement, FshArena *scratch,
                GError **error);
/* Whether the user may give `word` as a new name. */
bool fsh_check_new_name(const FshFusion *fusion, const FshWord *word, GError **error);
/* Names the tensors from number `first` on that have no name: STEM_1, STEM_2, ... */
void fsh_name_implicit_tensors(FshFusion *fusion, const char *stem, int first);

/* The value, under the present bindings, of an expression of numbers, symbols, named scalars and
 * size(T, DIM). It defines nothing, so commands that are not journaled may use it. */
bool fsh_evaluate_scalar(FshFusion *fusion, const FshNode *node, FshValue *value, GError **error);

/* A whole number or, if there is a fusion, such an expression. `usage` ends the error. */
bool fsh_read_integer(FshFusion *fusion, const FshWord *word, const char *usage, int64_t *value,
                      GError **error);

typedef struct {
    const char *name;      /* "sum" */
    const char *signature; /* "sum(T, DIMS, keepdim=false)" */
    const char *kind;      /* "reduction"; functions of one kind are listed together */
    const char *summary;
    const char *example; /* a whole script, which the tests run */
} FshFunctionHelp;
typedef FSH_LIST(FshFunctionHelp) FshFunctionHelpList;
