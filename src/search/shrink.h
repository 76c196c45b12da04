/* Makes a failing script as small as it can be while it still fails. */
#pragma once

#include "base/progress.h"
#include "search/line.h"

typedef struct {
    /* Whether these lines still show the failure. It runs them with fsh_try_lines, so the lines
     * that an edit has made invalid fall away instead of spoiling the attempt. */
    bool (*still_fails)(FshTextList lines, bool *was_refused, void *data);
    void *data;
    const FshProgress *progress;
    int trials;
} FshShrinker;

/* The result lives in `arena`. Once interrupted, it returns the smallest script so far. */
FshTextList fsh_shrink(FshArena *arena, FshShrinker *shrinker, FshTextList lines);
