/* The user's breakpoints, watchpoints and displays. They belong to the session and not to a pause,
 * so each is kept in words, and is found again in whatever kernel is debugged. */
#pragma once

#include "running/pause.h"
#include "view/debug.h"

typedef struct {
    FshArena *arena;
    FshStopRequestList requests;
    int last_number;
    FSH_LIST(FshDisplay) displays;
    int last_display;
} FshStops;

FshStops *fsh_session_stops(FshSession *session);

/* Where a request is looked for. */
typedef struct {
    FshArena *arena;
    const FshFusion *fusion;
    const FshSourceMap *source_map;
    FshDebugger *debugger; /* or NULL, if no kernel is paused */
} FshStopFinder;

/* Of the paused kernel, or else of the one that `debug` would start. */
bool fsh_stop_finder(FshCall *call, FshStopFinder *finder, GError **error);

/* Fills `breakpoint`, which lives in the finder's arena. A request that was at a line moves with
 * its statement. It remembers what it needs for that in `lasting`, which may be NULL. */
bool fsh_find_stop(const FshStopFinder *finder, FshStopRequest *request, FshArena *lasting,
                   FshBreakpoint *breakpoint, GError **error);

bool fsh_check_expression(const FshStopFinder *finder, FshWord text, GError **error);

/* Those that are enabled. A note in `reply` tells when one has moved, or cannot be placed. */
FshBreakpointList fsh_arm_stops(const FshStopFinder *finder, FshStops *stops, FshReply *reply);

/* NULL if none has that number. */
FshStopRequest *fsh_stop_numbered(const FshStops *stops, int64_t number);
void fsh_delete_stop(FshStops *stops, const FshStopRequest *request);
