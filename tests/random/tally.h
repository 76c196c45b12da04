/* Counts by text, in a table that owns its keys. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the new count. */
int fsh_tally(GHashTable *counts, const char *key);
void fsh_print_tally(GHashTable *counts, bool is_table);
