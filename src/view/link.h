/* What the installed nvFuser has answered. */
#pragma once

#include "nvfuser/link/graft.h"
#include "nvfuser/link/worker.h"
#include "view/reply.h"

/* Says who answered: the version, the device and nvFuser's own options. Once for each reply. */
void fsh_view_link(FshReply *reply, const FshWorkerAnswer *answer, const char *device,
                   bool is_stand_in);
void fsh_view_lacking_padding(FshReply *reply);

/* Its first line says where nvFuser threw, or how it crashed, and nothing that sizes change. */
const char *fsh_exception_text(FshArena *arena, const FshWorkerAnswer *answer,
                               FshRenamingList names);

/* The answer of `auto nvfuser`. `steps` were made by `graft` from `log`. */
void fsh_view_graft(FshReply *reply, const FshImport *log, const FshGraft *graft,
                    FshDraftStatementList steps);
