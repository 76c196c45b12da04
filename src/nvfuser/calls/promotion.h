/* The dtypes in which nvFuser's element-wise operations work and answer. */
#pragma once

#include "nvfuser/source/reader.h"

/* Writes out the casts that give `expression` nvFuser's dtypes where fsh's own rules would give
 * others: around the operands in `terms`, which it replaces, and around the result. `name` is the
 * operation's in the paste. A raw one is unaryOp or binaryOp, which promote no operand. */
const char *fsh_promote_as_nvfuser(FshReader *reader, const char *name, bool is_raw,
                                   FshTerm **terms, int count, const char *expression);

/* "cast(TEXT, DTYPE)" */
const char *fsh_cast_text(FshReader *reader, const char *text, FshDType dtype);
