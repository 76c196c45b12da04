/* How long work reports how far it is, and learns that the user wants it stopped. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

typedef struct {
    atomic_bool interrupted; /* set from the signal handler */
    void (*report)(void *data, double fraction);
    /* Before a report: how large the job is, as in "4 blocks of 128 threads". It may be NULL. */
    void (*describe)(void *data, const char *size);
    void *data;
    atomic_bool has_work_to_keep; /* so Ctrl-C should stop it, even where it would end fsh */
} FshProgress;

/* False, with an error, once interrupted. `progress` may be NULL. */
static inline bool fsh_keep_going(const FshProgress *progress, GError **error)
{
    if (progress && atomic_load_explicit(&progress->interrupted, memory_order_relaxed))
        return fsh_fail(error, FSH_ERROR_INTERRUPTED, "interrupted");
    return true;
}
