/* The child process, in which NVRTC and the driver run. It uses the C library alone, which keeps it
 * small and quick to start. */
#pragma once

#include "cuda/protocol.h"

typedef struct FshDriver FshDriver;
typedef struct FshNvrtc FshNvrtc;

typedef struct {
    FshDriver *driver; /* each NULL until it is loaded */
    FshNvrtc *nvrtc;

    FshRequest request;
    char *payload; /* with a NUL after it */
    FshAnswer answer;
    char *answer_payload;
} FshChild;

/* Records the first failure of this request. Yields false. */
bool fsh_child_fail(FshChild *child, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Zeroed. A child that is out of memory ends, which its parent reports. */
void *fsh_child_allocate(size_t bytes) __attribute__((returns_nonnull));
void *fsh_child_answer_payload(FshChild *child, size_t bytes) __attribute__((returns_nonnull));

typedef struct {
    const char *name;
    size_t offset; /* of its pointer in `table` */
} FshSymbol;
/* `symbols` ends with a NULL name. */
bool fsh_child_look_up(FshChild *child, void *library, const FshSymbol *symbols, void *table);
