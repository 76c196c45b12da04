/* Memory whose size the user chose. Where it is not there, that is an error and not an abort. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

/* Whether the process could still fill this many bytes. `what` begins the message: "T0". */
bool fsh_check_memory(double bytes, const char *what, GError **error);

/* Zeroed, aligned to 16 bytes, and freed with g_free. A negative count is one that overflowed. */
void *fsh_allocate(int64_t count, int64_t item_bytes, const char *what, GError **error);
/* The same, for memory that will all be written soon. */
void *fsh_allocate_dense(int64_t count, int64_t item_bytes, const char *what, GError **error);

/* Zeroed addresses, of which only the pages that are touched take memory. They go with the arena.
 */
void *fsh_reserve(FshArena *arena, double bytes, const char *what, GError **error);
/* Zeroes a part of those, and gives its pages back. */
void fsh_discard(void *memory, size_t bytes);

/* Advice only, for memory that will all be used. */
void fsh_prefer_huge_pages(void *memory, size_t bytes);
