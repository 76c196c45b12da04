/* The simulator, paused. A block's threads run together, a statement at a time, and blocks run one
 * after another. The debugger follows one thread of whichever block is running. */
#pragma once

#include "sim/viewpoint.h"

/* A box of a tensor's elements: from `starts` up to `stops`. */
typedef struct {
    const FshTensor *tensor;
    int rank;
    int64_t starts[FSH_MAX_RANK];
    int64_t stops[FSH_MAX_RANK];
} FshTile;

/* The user's expression. It yields false, perhaps with an error, where it has no value. */
typedef struct {
    bool (*evaluate)(const void *data, const FshViewpoint *viewpoint, FshValue *value,
                     GError **error);
    const void *data;
} FshFormula;

/* Of motions forwards. */
typedef struct {
    int64_t hits;
    int64_t ignored; /* of those that are to come */
} FshHitCounts;

typedef struct {
    int number;
    /* It stops before `stmt`, or before what computes `tensor`, or after an access to `watched`, or
     * once `changing` has a new value in the thread followed. */
    const FshStmt *stmt;
    const FshTensor *tensor;
    FshTile watched;
    bool watches_reads;
    bool watches_writes;
    FshFormula changing;
    FshFormula condition; /* or zeros */
    FshHitCounts *counts;
} FshBreakpoint;
typedef FSH_LIST(FshBreakpoint) FshBreakpointList;

typedef enum {
    FSH_STEP,
    FSH_NEXT,
    FSH_FINISH,
    FSH_UNTIL,
    FSH_CONTINUE,
    FSH_REVERSE_STEP, /* this and the rest go backwards */
    FSH_REVERSE_NEXT,
    FSH_REVERSE_CONTINUE,
} FshMotion;

typedef struct {
    FshMotion motion;
    FshBreakpointList breakpoints;
    /* FSH_UNTIL goes to this place, or without one to a later line. It also ends where the thread
     * leaves its function, or its block ends. */
    const FshBreakpoint *goal;
} FshItinerary;

typedef enum {
    FSH_STOP_ARRIVED,
    FSH_STOP_BREAKPOINT,
    FSH_STOP_WATCHPOINT,
    FSH_STOP_FAULT,
    FSH_STOP_FINISHED,
    FSH_STOP_BEGINNING, /* there is nothing earlier */
} FshStopReason;

typedef struct {
    FshStopReason reason;
    int64_t time;
    int thread;
    int breakpoint; /* its number */
    FshTouch touch; /* of a watchpoint; only its value, if an expression is watched */
    bool had_value;
    FshValue old_value;
} FshStop;

typedef struct {
    FshGlobalMemory *memory;
    FshMachine *machine;
    int64_t time;   /* where the user is. The machine may be elsewhere after Ctrl-C or a fault */
    bool is_astray; /* and then this is set */
    int thread;
    int64_t block;  /* followed across grid barriers */
    FshFault fault; /* of the last FSH_STOP_FAULT */
} FshDebugger;

/* Before the first statement. It takes `memory` over, even if it fails. */
FshDebugger *fsh_debugger_new(const FshProgram *program, FshGlobalMemory *memory,
                              const FshSimOptions *options, GError **error);
void fsh_debugger_free(FshDebugger *debugger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshDebugger, fsh_debugger_free)

/* Only says where the user is; a time of 0 is the end. */
void fsh_debugger_aim(FshDebugger *debugger, const FshMoment *moment);
/* Brings the machine there. It must have succeeded before anything below is called. */
bool fsh_debugger_settle(FshDebugger *debugger, GError **error);

FshViewpoint fsh_debugger_viewpoint(const FshDebugger *debugger);

bool fsh_debugger_move(FshDebugger *debugger, const FshItinerary *itinerary, FshStop *stop,
                       GError **error);
/* To the first statement of a block, forwards or backwards. */
bool fsh_debugger_enter_block(FshDebugger *debugger, const FshKernel *kernel, int64_t number,
                              FshStop *stop, GError **error);

/* Whether a debugger ever pauses before this statement. */
bool fsh_is_stop(const FshStmt *stmt);

/* All the elements along an expanded axis are one, which the kernel knows as the first. */
void fsh_tile_unexpand(FshTile *tile);

static inline bool fsh_tile_holds(const FshTile *tile, const int64_t *coordinates)
{
    for (int axis = 0; axis < tile->rank; axis++) {
        if (coordinates[axis] < tile->starts[axis] || coordinates[axis] >= tile->stops[axis])
            return false;
    }
    return true;
}
