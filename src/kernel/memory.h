/* A program's global buffers on the host, laid out as the kernels address them. */
#pragma once

#include "base/array.h"
#include "kernel/kernel.h"

typedef struct FshGlobalMemory FshGlobalMemory;

double fsh_global_memory_bytes(const FshProgram *program);

/* Zeroed. Fails if the memory is not there. */
FshGlobalMemory *fsh_global_memory_new(const FshProgram *program, GError **error);
void fsh_global_memory_free(FshGlobalMemory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshGlobalMemory, fsh_global_memory_free)

/* The bytes from a device's aligned allocation to a global buffer's first element: what an input's
 * storage offset does to its alignment. Follows `storage`. The host's copy has no such lead. */
int64_t fsh_global_lead(const FshBuffer *buffer);

/* Follows `storage`. Aligned to 16 bytes. */
void *fsh_global_bytes(const FshGlobalMemory *memory, const FshBuffer *buffer);

/* Between the tensor's logical shape and the buffer's layout. The dtypes are equal. */
void fsh_global_write(FshGlobalMemory *memory, const FshBuffer *buffer, const FshArray *array);
FshArray *fsh_global_read(const FshGlobalMemory *memory, const FshBuffer *buffer, GError **error);
