/* The list of nvFuser's kernels that a session has been given. */
#pragma once

#include "nvfuser/kernel_statement.h"
#include "view/reply.h"

void fsh_view_kernels(FshReply *reply, FshKernelStatementList kernels, bool do_hold);
