/* What the shrinker's edits share. */
#pragma once

#include "search/shrink.h"

typedef struct {
    FshShrinker *shrinker;
    FshArena *arena;   /* holds `lines` */
    FshTextList lines; /* the smallest script so far */
    int successes;
} FshSearch;

/* These adopt the edited script if it still fails. */
bool fsh_try_script(FshSearch *search, FshTextList lines);
bool fsh_try_line(FshSearch *search, int index, const char *line);
/* Makes `set drop.barrier N` and `set drop.predicate N` name the first guard that will do. */
void fsh_lower_dropped_guards(FshSearch *search);
