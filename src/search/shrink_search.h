/* What the shrinker's edits share. */
#pragma once

#include "search/shrink.h"

typedef struct {
    FshShrinker *shrinker;
    FshArena *arena;   /* holds `lines` */
    FshTextList lines; /* the smallest script so far */
    int successes;
    GHashTable *parsed; /* each line's FshLine, by its text */
    GHashTable *passed; /* digests of the scripts that do not fail */
} FshSearch;

FshSearch fsh_search_begin(FshArena *arena, FshShrinker *shrinker, FshTextList lines);
/* The line as read, which is not to be changed. */
const FshLine *fsh_line_of(FshSearch *search, const char *text);

static inline bool fsh_search_goes_on(const FshSearch *search)
{
    return fsh_keep_going(search->shrinker->progress, NULL);
}

/* These adopt the edited script if it still fails. */
bool fsh_try_script(FshSearch *search, FshTextList lines);
bool fsh_try_line(FshSearch *search, int index, const char *line);
/* Makes `set drop.barrier N` and `set drop.predicate N` name the first guard that will do. */
void fsh_lower_dropped_guards(FshSearch *search);
