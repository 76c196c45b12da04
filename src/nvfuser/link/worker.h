/* The Python process in which nvFuser runs. It is started on first use and kept warm. A crash, a
 * hang or Ctrl-C ends it, and the next request starts another. worker.py is its other end. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/progress.h"

typedef struct FshWorker FshWorker;

/* `progress` must outlive the result. */
FshWorker *fsh_worker_new(FshProgress *progress);
void fsh_worker_free(FshWorker *worker);

/* nvFuser and PyTorch read these once, so a change takes a new process. */
typedef struct {
    const char *version; /* that is wanted, or NULL for any */
    const char *figures; /* of the stand-in device, or NULL for the machine's GPU */
} FshWorkerSetup;

typedef struct {
    const char *version;
    const char *log;
    const json_t *names; /* nvFuser's name of a tensor -> its variable in the export */
    double seconds;      /* that nvFuser took */
    bool is_reused;
    /* At most one of these two is set. */
    const char *exception; /* its Python type */
    const char *signal;    /* that nvFuser crashed with */
    const char *text;      /* the exception's, or the last words before the crash */
} FshWorkerAnswer;

/* The answer lives in `arena`. A request that has been made before is not sent again, unless it
 * has `data`: the bytes of inputs and outputs, which the worker reads and overwrites. */
const FshWorkerAnswer *fsh_worker_ask(FshWorker *worker, FshArena *arena, FshWorkerSetup setup,
                                      const json_t *request, GByteArray *data, GError **error);
