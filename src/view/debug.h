/* What the debugger shows. */
#pragma once

#include "sim/recall.h"
#include "view/moment.h"

/* Why it stopped, and the line that it is at. The thread is named unless it is `previous`'s. */
void fsh_view_stop(FshReply *reply, const FshSourceMap *source_map, const FshDebugger *debugger,
                   const FshStop *stop, const FshMoment *previous);
/* The thread, its calls, its loops and the script line. */
void fsh_view_where(FshReply *reply, const FshSourceMap *source_map, const FshDebugger *debugger);
/* From `first` up to and with `last`; `present` is marked. */
void fsh_view_lines(FshReply *reply, const FshSourceMap *source_map, int first, int last,
                    int present);

void fsh_view_breakpoint(FshReply *reply, const FshSourceMap *source_map,
                         const FshBreakpoint *breakpoint);
void fsh_view_breakpoints(FshReply *reply, const FshDebugger *debugger);

/* Values laid out like an array. Unless `is_whole`, text shows only a corner of a large one. */
typedef struct {
    const char *name;
    FshTile tile;
    const FshRecalled *cells;
    bool is_whole;
    const char *absence; /* what an unknown cell is: "not written yet" */
} FshGrid;
