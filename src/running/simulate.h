/* The simulator as a session uses it. */
#pragma once

#include "kernel/memory.h"
#include "session/session.h"

/* Runs the session's program on `memory`, which holds the inputs, under the session's settings. A
 * fault becomes an FSH_ERROR_FAULT whose message begins with fsh_fault_name() and a colon, and
 * leaves the kernel paused there. With `seeks_cause`, one in nvFuser's kernels is traced further.
 */
bool fsh_simulate(FshSession *session, const FshProgram *program, FshGlobalMemory *memory,
                  bool seeks_cause, GError **error);

/* After the outputs of fsh_simulate() differed from the reference: runs again, adds the first
 * wrong intermediate to the message of `*error`, and leaves the kernel paused there. `observed` and
 * `culprit` are from the verdict. */
void fsh_explain_mismatch(FshSession *session, const FshProgram *program,
                          const FshArray *const *observed, const FshTensor *culprit,
                          FshReply *reply, GError **error);
