/* The options that follow the type in `input`. */
#pragma once

#include "ir/input_options.h"
#include "session/command.h"

/* What `options` points to lives in the call's arena. */
bool fsh_read_input_options(FshCall *call, FshWordList clauses, FshDType dtype, int rank,
                            FshInputOptions *options, GError **error);
