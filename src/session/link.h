/* The link to the installed nvFuser. A session and all its forks share one worker. */
#pragma once

#include "nvfuser/kernel_statement.h"
#include "nvfuser/link/worker.h"
#include "nvfuser/writer/program.h"
#include "session/session.h"

/* One segment with its schedule, or the definition if that is FSH_FOR_NVFUSER_TO_SCHEDULE. */
const FshWorkerProgram *fsh_link_program(FshSession *session, FshArena *arena, int segment,
                                         GError **error);
/* Whether nvFuser sees the machine's GPU: there is one, and it is of the session's architecture. */
bool fsh_link_has_gpu(FshSession *session);
/* An exception is an answer, and no error. `reply`, which may be NULL, is told who answered. */
const FshWorkerAnswer *fsh_link_ask(FshSession *session, FshArena *arena, const json_t *request,
                                    GByteArray *data, FshReply *reply, GError **error);

/* The session's name for each tensor of the export, by nvFuser's. */
FshRenamingList fsh_link_names(FshSession *session, FshArena *arena, const FshWorkerAnswer *answer);
/* Makes an error of an exception or a crash, and explains it in `reply`, unless that is NULL. */
bool fsh_link_check(FshSession *session, const FshWorkerAnswer *answer, FshRenamingList names,
                    FshReply *reply, GError **error);
/* The kernels of an answer, with bare shapes and literals for arguments. */
bool fsh_link_kernels(FshSession *session, FshArena *arena, const FshWorkerAnswer *answer,
                      FshKernelStatementList *kernels, GError **error);

/* Whether nvFuser leaves a segment of several to ATen. */
bool fsh_is_left_to_aten(FshArena *arena, const FshFusion *fusion, int segment);

/* nvFuser's kernels for the present schedule, in the session's terms. `reply` may be NULL. */
bool fsh_ask_nvfuser(FshSession *session, FshArena *arena, FshKernelStatementList *kernels,
                     FshReply *reply, GError **error);
