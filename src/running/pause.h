/* The session's paused kernel. Any change to the fusion or the settings ends it. */
#pragma once

#include "session/command.h"
#include "sim/debugger.h"
#include "view/moment.h"

typedef struct {
    FshSourceMap source_map;
    FshDebugger *debugger; /* NULL until a command needs it */
    FshMoment start;
    json_t *findings; /* what a run that paused it has for the JSON answer */
    int next_listed;  /* the line that a bare `list` goes on from, or 0 */
} FshPause;

FshSimOptions fsh_session_sim_options(FshSession *session);
FshSourceMap fsh_source_map(FshArena *arena, const FshProgram *program);

/* Costs little: the kernel is not run up to `start` until someone looks. */
FshPause *fsh_pause_at(FshSession *session, const FshProgram *program, const FshMoment *start);

bool fsh_is_paused(FshSession *session);
/* With its debugger in place. Fails if nothing is paused. */
FshPause *fsh_session_pause(FshSession *session, GError **error);
void fsh_end_pause(FshSession *session);
/* Adds "fault" or "first_wrong" to the answer of the run that has just failed. */
void fsh_add_findings(FshSession *session, FshReply *reply);

/* Fails unless the kernels write the tensor. */
bool fsh_check_stored(const FshProgram *program, const FshTensor *tensor, FshPosition position,
                      GError **error);
/* A line of the CUDA source. */
bool fsh_read_line_number(const FshListing *listing, const FshWord *word, int *line,
                          GError **error);

/* What the examples of the debugger's commands begin with. */
#define FSH_KERNEL_EXAMPLE                                                                         \
    "input X f32[4, 32]\nE = exp(X)\nY = E + 1\noutput Y\nparallelize Y 0 BIDx\n"                  \
    "parallelize Y 1 TIDx\nparallelize_like Y\ninline_most\n"
#define FSH_PAUSED_EXAMPLE FSH_KERNEL_EXAMPLE "debug\n"
