/* Lists and numbers as they stand in a sentence. The strings live in `arena`. */
#pragma once

#include "base/arena.h"

typedef FSH_LIST(const char *) FshTextList;

const char *fsh_join(FshArena *arena, FshTextList texts, const char *separator);
/* Joins what the last argument makes of each `item`. */
#define FSH_JOIN(arena, item, list, separator, ...)                                                \
    fsh_join(arena, FSH_COLLECT(FshTextList, arena, item, list, __VA_ARGS__), separator)
/* "[a, b, c]" */
const char *fsh_bracketed(FshArena *arena, FshTextList texts);
/* "a, b and c" */
const char *fsh_enumerate(FshArena *arena, FshTextList texts);
/* The same for the first few of `total` things: "a, b and 5 more". */
const char *fsh_enumerate_some(FshArena *arena, FshTextList first, int total);

const char *fsh_integer_text(FshArena *arena, int64_t value);
/* `format` is one conversion, such as "%.2f". The point is a point in every locale. */
const char *fsh_real_text(FshArena *arena, const char *format, double value);
/* "1 block", "4 blocks" */
const char *fsh_count_text(FshArena *arena, int64_t count, const char *noun);
