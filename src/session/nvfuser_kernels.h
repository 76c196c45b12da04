/* The session's kernels of nvFuser's. They hold while the fusion, its schedule and its sizes are
 * those that they were made for; after that the installed nvFuser is asked for new ones. */
#pragma once

#include "nvfuser/kernel_statement.h"
#include "session/session.h"

/* Those that `kernel` statements gave, stale or not. The items may be changed. */
FshKernelStatementList fsh_session_kernels(FshSession *session);
/* Whether there are some, and they are not stale. */
bool fsh_kernels_hold(FshSession *session);

/* For the running `kernel` statement, whose kernel must last as long as the journal. One without a
 * stamp gets the present fusion's. Kernels with another stamp make way, and so does one on the same
 * tensors. */
void fsh_add_kernel(FshSession *session, FshKernelStatement *kernel);
/* The kernel that an entry of the journal gave, or NULL. */
const FshKernelStatement *fsh_entry_kernel(FshArena *arena, const FshOrigin *entry);

/* An import has read `file`; and whether the present fusion came from such a file. */
void fsh_remember_paste(FshSession *session, const char *file);
bool fsh_is_pasted(FshSession *session);

/* Fails for nvFuser's kernels, whose text is never given to a compiler. */
bool fsh_check_compilable(const FshProgram *program, GError **error);

/* nvFuser's kernels, and fsh's for the segments that have none. It lasts until the next change. */
const FshProgram *fsh_nvfuser_program(FshSession *session, FshReply *reply, GError **error);
