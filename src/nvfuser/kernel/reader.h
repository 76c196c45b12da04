/* Reads the CUDA that nvFuser printed into the kernel IR. Nothing is compiled or run natively. */
#pragma once

#include "kernel/build.h"

typedef enum {
    FSH_NV_SCALAR, /* a number. A CpuScalarTensor takes this or the next */
    FSH_NV_TENSOR, /* an input or an output, in a buffer of the caller's */
    FSH_NV_WORK,   /* one of the log's "Intermediate global buffers", which the reader makes */
} FshNvArgumentKind;

typedef struct {
    FshNvArgumentKind kind;
    FshValue value;
    /* Global. An output that is an input in place has that input as its `storage`. */
    FshBuffer *buffer;
    int rank;
    const int64_t *shape; /* the kernel's `logical_size` */
    /* The kernel's `alloc_stride`, in the order of allocation. With none, `shape` is contiguous. */
    int stride_count;
    const int64_t *strides;
    bool is_zeroed; /* a work buffer of semaphores */
} FshNvArgument;
typedef FSH_LIST(FshNvArgument) FshNvArgumentList;

/* One of nvFuser's kernels, with its launch. */
typedef struct {
    const char *text;                      /* positions count from its first line */
    int64_t dims[FSH_PARALLEL_TYPE_COUNT]; /* from FSH_BIDX to FSH_TIDZ; less than 1 means 1 */
    int64_t shared_bytes;
    FshDType index_dtype;
    /* As the log lists them: one for each parameter but the words of the random generator. */
    FshNvArgumentList arguments;
    int64_t seed; /* of that generator */
    /* The tensor that the text calls "T3", or NULL. The function may be NULL too. */
    const FshTensor *(*find_tensor)(const char *name, void *data);
    void *data;
} FshNvKernel;

/* Adds the kernel to the builder's program. Variables and buffers have the text's names, so it
 * cannot be printed. Each call of a runtime function has an FshFunction of its own, which uses the
 * caller's variables and buffers, and whose statements have the call's position. After an error,
 * which has a position in the text, the program is of no use. */
FshKernel *fsh_read_nv_kernel(FshKernelBuilder *builder, const FshNvKernel *source, GError **error);
