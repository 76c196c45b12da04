/* The `input` command: a type, its sizes and symbols, and its options. */
#pragma once

#include "commands/clauses.h"

bool fsh_run_input(FshCall *call, GError **error);
