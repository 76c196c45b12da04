/* Lists, sets and maps, whichever language's they are. */
#pragma once

#include "nvfuser/source/scope.h"

/* Of a set's or a map's equal keys one stays. Unknown if two may or may not be equal. */
FshTerm *fsh_container_new(FshReader *reader, FshContainer container, FshTermList items);
/* The list that a loop over `term` goes through; or an unknown. It uses an iterator up. */
FshTerm *fsh_container_iterate(FshReader *reader, FshTerm *term);
/* Python's `zip` and its kin read their lists only as they go. Their items are worked out at once,
 * and hold for as long as those lists stay as they were. */
void fsh_container_watch(FshReader *reader, FshTerm *iterator, FshTerm *list);
/* Whether one of them has changed at `place`, or with -1 anywhere. */
bool fsh_container_is_stale(FshReader *reader, const FshTerm *iterator, int place);
/* Where `key` is among the items, or among a map's keys. */
FshTruth fsh_container_find(FshReader *reader, const FshTerm *list, const FshTerm *key, int *index);
/* By index or key; `adds` a key that a map lacks. No value if that cannot be followed. */
FshLvalue fsh_container_item(FshReader *reader, FshTerm *list, FshTerm *key, bool adds);
/* `first` of a pair, or a field of one of nvFuser's results. No value if there is none. */
FshLvalue fsh_container_field(FshReader *reader, FshTerm *list, const char *name);

/* These change it in place, or make it unknown if they cannot. */
void fsh_container_splice(FshReader *reader, FshTerm *list, int64_t start, int64_t removed,
                          FshTermList added);
/* At the end, or by key. A map's present entry stays unless `replaces`. */
void fsh_container_add(FshReader *reader, FshTerm *list, FshTerm *item, bool replaces);
void fsh_container_remove(FshReader *reader, FshTerm *list, FshLvalue item);
/* A stable sort of `items` by `keys`, with `before` as the order if there is one. */
bool fsh_sort_terms(FshReader *reader, FshTermList items, FshTermList keys, FshTerm *before);
