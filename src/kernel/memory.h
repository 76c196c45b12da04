/* A program's global buffers on the host, laid out as the kernels address them. */
#pragma once

#include "base/array.h"
#include "kernel/provenance.h"

typedef struct FshGlobalMemory FshGlobalMemory;

double fsh_global_memory_bytes(const FshProgram *program);

/* Zeroed. Fails if the memory is not there. */
FshGlobalMemory *fsh_global_memory_new(const FshProgram *program, GError **error);
/* The same, but only what is touched takes memory. */
FshGlobalMemory *fsh_global_memory_reserve(const FshProgram *program, GError **error);
void fsh_global_memory_free(FshGlobalMemory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshGlobalMemory, fsh_global_memory_free)

/* Follows `storage`. Aligned to 16 bytes. */
void *fsh_global_bytes(const FshGlobalMemory *memory, const FshBuffer *buffer);

/* Between the tensor's logical shape and the buffer's layout. The dtypes are equal. The array may
 * be shared with the memory, so it is not to be changed, and is read only after the last kernel. */
void fsh_global_write(FshGlobalMemory *memory, const FshBuffer *buffer, const FshArray *array);
FshArray *fsh_global_read(const FshGlobalMemory *memory, const FshBuffer *buffer, GError **error);
