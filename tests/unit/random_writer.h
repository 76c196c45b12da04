/* What the two halves of the random script generator share. */
#pragma once

#include <stdio.h>

#include "session/session.h"

typedef struct {
    FshSession *session;
    FshArena *arena;
    GRand *random;
    GString *script;
    FILE *attempts; /* or NULL */
    int name_count;
} FshWriter;

/* From 0 to below `count`. */
int fsh_random_below(FshWriter *writer, int count);
bool fsh_random_chance(FshWriter *writer, int percent);
/* The numbers below `count`, shuffled. */
int *fsh_random_order(FshWriter *writer, int count);

/* Formats, and then replaces each {a|b|c} by one of its choices. */
const char *fsh_random_text(FshWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Tries such a text as a statement, and keeps it if it is accepted. A refusal may rebuild the
 * fusion, so keep names across this call, never pointers. */
bool fsh_random_try(FshWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

const char *fsh_random_name(FshWriter *writer);
const FshTensor *fsh_random_tensor(FshWriter *writer, const char *name);

void fsh_random_definition(FshWriter *writer);
void fsh_random_schedule(FshWriter *writer);
