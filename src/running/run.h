/* Runs a session's kernels and holds them against the reference. */
#pragma once

#include "session/session.h"

typedef enum { FSH_ON_SIMULATOR, FSH_ON_GPU, FSH_ON_EITHER } FshBackEnd;

/* The words after `run`, by back end. NULL-terminated. */
extern const char *const fsh_back_end_names[];

/* `host` lends its GPU, so that forks of it share one; it may be `session`. Without a `reply` the
 * run is silent, and a mismatch is not traced to its first wrong intermediate. */
bool fsh_run(FshSession *session, FshSession *host, FshBackEnd back_end, FshReply *reply,
             GError **error);

bool fsh_has_last_run(FshSession *session);
/* A tensor's values in the last run, for the caller to free. Those that the kernel did not leave in
 * global memory are the reference's, which sets `is_from_reference`. */
FshArray *fsh_last_run_values(FshSession *session, const FshTensor *tensor, bool *is_from_reference,
                              GError **error);
