/* Writes the loop tree out as statements. */
#pragma once

#include "lower/lowering.h"

/* Writes the body of lowering->kernel anew, with a task for each op. */
void fsh_write_body(FshLowering *lowering);

/* Appends the loop and returns its body, or returns `block` if the loop needs no `for`. */
FshBlock *fsh_open_loop(FshLowering *lowering, FshBlock *block, const FshLoop *loop);
FshBlock *fsh_open_loops(FshLowering *lowering, FshBlock *block, FshLoopList loops);

FshTask *fsh_task_new(FshLowering *lowering, FshTaskKind kind, FshTensorPlan *plan);
/* Appends the task that is being worked on. */
void fsh_append_task(FshLowering *lowering, FshBlock *block, const char *description);
/* Works on a new task, and appends it inside `loops`. */
void fsh_add_task(FshLowering *lowering, FshTensorPlan *plan, FshTaskKind kind, FshBlock *block,
                  FshLoopList loops, const char *verb);
