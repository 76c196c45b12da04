/* Schedules any fusion, by writing ordinary statements. */
#pragma once

#include "auto/schedulers/table.h"

typedef struct {
    const FshArch *arch;
    const FshScheduler *wanted; /* or NULL */
    FshFallbackLevel fallback;
} FshAutoOptions;

/* The script's fusion has outputs and no schedule. After a failure it is half scheduled. */
bool fsh_auto_schedule(FshScript *script, const FshAutoOptions *options, GError **error);
