/* Evaluates the conditions of `assert`. */
#pragma once

#include "lang/syntax.h"
#include "session/session.h"

/* Appends to `evidence` the values that it looked up: "allocated(T2) is 128". */
bool fsh_test_condition(FshSession *session, const FshNode *node, bool *holds, GString *evidence,
                        GError **error);

/* "extent", "mapped", ...; NULL past the last. */
const char *fsh_condition_function(int index);
