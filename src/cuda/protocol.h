/* What fsh and its child process say to each other. Each request gets one answer, and each is
 * followed by `payload_bytes` of payload. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FSH_CHILD_NAME "fsh-cuda"
/* The child has its end of the line under this number. Its argument is its parent's process id. */
enum { FSH_CHILD_SOCKET = 3 };

typedef enum {
    FSH_ASK_COMPILER, /* loads the NVRTC that best suits capability `number` and the driver */
    /* Source for capability `number`. The answer is `number` bytes of PTX, its NUL included, then
     * the cubin if there is one; on failure, NVRTC's log. */
    FSH_ASK_COMPILE,
    FSH_ASK_IDENTITY, /* loads the driver; answers with an FshDevice */
    FSH_ASK_DEVICE,   /* the same, and makes a context on the device */
    FSH_ASK_LOAD,     /* what COMPILE answered, in place of the last module */
    FSH_ASK_ALLOCATE, /* `number` bytes; answers with the address as its `number` */
    FSH_ASK_FREE,
    FSH_ASK_UPLOAD,
    FSH_ASK_DOWNLOAD, /* `number` bytes */
    /* An FshJobStep, then a kernel's name. Answers with an FshKernelFacts, and the function as its
     * `number`. */
    FSH_ASK_PREPARE,
    /* Does the steps `number` times and waits. Answers with a float for each time that they reach a
     * STOP: the milliseconds since the START. */
    FSH_ASK_EXECUTE,
    FSH_ASK_COUNT
} FshRequestKind;

typedef struct {
    uint64_t kind;
    uint64_t number;
    uint64_t address;
    uint64_t payload_bytes;
    uint64_t driver_version; /* that must load what is compiled, or 0 if none must */
} FshRequest;

typedef enum {
    FSH_ANSWER_DONE,
    FSH_ANSWER_FAILED,
    FSH_ANSWER_NO_MEMORY, /* failed, because the device's memory is full */
    FSH_ANSWER_SPOILED,   /* failed, and the child is of no further use */
    FSH_ANSWER_FAULTED,   /* likewise, because of what a kernel did */
} FshOutcome;

typedef struct {
    uint64_t outcome;
    uint64_t number;
    uint64_t payload_bytes;
    char message[512];
} FshAnswer;

typedef enum {
    FSH_JOB_FILL, /* `bytes` from `target` on, with the byte `source` */
    FSH_JOB_COPY,
    FSH_JOB_LAUNCH, /* the function `target`, with `bytes` of shared memory */
    FSH_JOB_LAUNCH_COOPERATIVE,
    FSH_JOB_START,
    FSH_JOB_STOP,
} FshJobStepKind;

/* Each of its arguments follows it, in 8 bytes. */
typedef struct {
    uint32_t kind;
    uint32_t argument_count;
    uint64_t target;
    uint64_t source;
    uint64_t bytes;
    uint32_t grid[3];
    uint32_t block[3];
} FshJobStep;
