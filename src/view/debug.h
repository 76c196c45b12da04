/* What the debugger shows. */
#pragma once

#include "lang/syntax.h"
#include "sim/recall.h"
#include "view/moment.h"

/* The thread, its calls, its loops and the script line. */
void fsh_view_where(FshReply *reply, const FshSourceMap *source_map, const FshDebugger *debugger);
/* From `first` up to and with `last`; `present` is marked. */
void fsh_view_lines(FshReply *reply, const FshSourceMap *source_map, int first, int last,
                    int present);

typedef enum { FSH_BREAK, FSH_WATCH_WRITES, FSH_WATCH_READS, FSH_WATCH_ACCESSES } FshStopKind;
const char *fsh_stop_kind_name(FshStopKind kind); /* "read watchpoint" */

/* The statement that a breakpoint at a line was last at. */
typedef struct {
    int line;
    FshStmtKind kind;
    const char *text;
    const char *tensor; /* that it helps to compute, or "" */
} FshLineAnchor;

/* A breakpoint or watchpoint as the user set it. It points into no fusion and no program. */
typedef struct {
    int number; /* 0 until it has been found once */
    FshStopKind kind;
    FshWord place;
    FshWord condition; /* its text may be NULL */
    bool is_enabled;
    bool is_temporary;
    FshHitCounts counts;
    FshLineAnchor anchor;
    FshTile tile;         /* the coordinates that a watchpoint first had */
    const char *obstacle; /* why the kernel has no place for it, or NULL */
} FshStopRequest;
typedef FSH_LIST(FshStopRequest *) FshStopRequestList;

/* Why it stopped, and the line that it is at. The thread is named unless it is `previous`'s. */
void fsh_view_stop(FshReply *reply, const FshSourceMap *source_map, const FshDebugger *debugger,
                   const FshStop *stop, const FshMoment *previous, FshStopRequestList requests);

/* `stmt` may be NULL. */
void fsh_view_breakpoint(FshReply *reply, const FshSourceMap *source_map,
                         const FshStopRequest *request, const FshStmt *stmt);
void fsh_view_breakpoints(FshReply *reply, FshStopRequestList requests);

typedef enum { FSH_DECIMAL, FSH_HEXADECIMAL } FshRadix;

/* What `print` is asked for, or `display`, which gives it a number. */
typedef struct {
    int number;
    const char *text;
    FshPosition position;
    bool wants_all;
    FshRadix radix;
} FshDisplay;

/* Values laid out like an array. Unless `is_whole`, text shows only a corner of a large one. */
typedef struct {
    const char *name;
    FshTile tile;
    const FshRecalled *cells;
    bool is_whole;
    FshRadix radix;
    const char *absence; /* what an unknown cell is: "not written yet" */
} FshGrid;
