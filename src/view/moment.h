/* Threads, elements and CUDA lines, in the words that all the simulator's reports use. */
#pragma once

#include "kernel/print.h"
#include "sim/sim.h"
#include "view/reply.h"

/* The strings live in `arena`. */
typedef struct {
    FshArena *arena;
    const FshProgram *program;
    const FshListing *listing;
} FshSourceMap;

/* "(3, 5)" for FSH_TIDX or FSH_BIDX, without the dimensions that the launch does not use. */
const char *fsh_position_text(FshArena *arena, const FshKernel *kernel, FshParallelType x,
                              int64_t number);
json_t *fsh_position_json(const FshKernel *kernel, FshParallelType x, int64_t number);
/* "thread (3, 5) of block (0, 1)" */
const char *fsh_thread_text(const FshSourceMap *source_map, const FshMoment *moment);

const char *fsh_element_text(FshArena *arena, const char *name, int rank,
                             const int64_t *coordinates);
/* "T2[3, 5]", or "T2.buffer[101]" where the coordinates are not known. */
const char *fsh_touched_text(FshArena *arena, const FshTouch *touch);
/* As many digits as its dtype holds. */
const char *fsh_number_text(FshArena *arena, FshValue value);
json_t *fsh_number_json(FshValue value);
json_t *fsh_integers_json(int count, const int64_t *integers);

/* Without its indentation, and on one line. */
const char *fsh_line_text(const FshSourceMap *source_map, const FshStmt *stmt);
/* The script's statement that it comes from, or NULL. */
const FshOrigin *fsh_moment_origin(const FshMoment *moment);
/* "from script line 3: Y = -X", or "from auto: ..." */
const char *fsh_provenance_text(FshArena *arena, const FshOrigin *origin);
json_t *fsh_script_line_json(const FshOrigin *origin); /* null where `auto` wrote it */

/* The moment's CUDA line, the call that led to it and its script line, each indented on a line. */
void fsh_append_source(const FshSourceMap *source_map, GString *text, const FshMoment *moment);

json_t *fsh_moment_json(const FshSourceMap *source_map, const FshMoment *moment);
json_t *fsh_touch_json(const FshSourceMap *source_map, const FshTouch *touch);
