/* Matches the words typed so far against a command's usage, to learn what may come next. */
#pragma once

#include "base/arena.h"

/* One word of a usage, such as "T" or "outer", and the typed words that led to it. */
typedef struct {
    const char *word;
    int index; /* of the typed word that it would take; less than their count for a STATEMENT */
} FshExpectation;
typedef FSH_LIST(FshExpectation) FshExpectationList;

/* A usage has words, [optional parts], repeats..., word|word and whole | alternatives. */
FshExpectationList fsh_expect_next(FshArena *arena, const char *usage, const char *const *words,
                                   int count);

void fsh_count_usage(FshArena *arena, const char *usage, int *least, int *most);

/* It stands for itself, as "outer" does and "FILE.npy" does not. */
bool fsh_is_literal_word(const char *word);
