/* What `code`, `ptx` and `bench` show. */
#pragma once

#include "cuda/timing.h"
#include "view/reply.h"

/* The listing, then a comment with each launch at the present sizes. Line numbers are the
 * listing's. */
const char *fsh_code_text(FshArena *arena, const FshProgram *program);
/* Sets "kernels": each one's name, launch shape and arguments. */
void fsh_set_launches(FshReply *reply, const FshProgram *program);

/* "grid (128, 1, 1), block (128, 1, 1), 512 bytes of shared memory" */
const char *fsh_launch_text(FshArena *arena, const FshKernel *kernel);
/* The same, with the name. */
json_t *fsh_launch_json(const FshProgram *program, const FshKernel *kernel);

/* Sets "lowering". */
void fsh_set_lowering(FshReply *reply, const FshProgram *program);
/* "nvFuser's kernel", "fsh's 3 kernels", "nvFuser's 2 kernels and 1 of fsh's" */
const char *fsh_whose_kernels_text(FshArena *arena, const FshProgram *program);
/* Which segments fsh computes among nvFuser's kernels, if any. */
void fsh_note_own_segments(FshReply *reply, const FshProgram *program);

void fsh_show_timing(FshReply *reply, const FshProgram *program, const FshTiming *timing);
