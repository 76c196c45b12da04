/* Schedules any fusion, by writing ordinary statements. */
#pragma once

#include "auto/schedulers/table.h"

typedef struct {
    const FshArch *arch;
    const FshScheduler *wanted; /* or NULL */
    FshFallbackLevel fallback;
    FshCutList cuts; /* at the offenders of earlier attempts */
} FshAutoOptions;

/* The script's fusion has outputs and no schedule. After a failure it is half scheduled. */
bool fsh_auto_schedule(FshScript *script, const FshAutoOptions *options, GError **error);
/* Where to cut the group of the script's offender; NULL if it has none, or that is one op. */
const char *fsh_cut_at_offender(const FshScript *script);
