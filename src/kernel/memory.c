/* Host copies of a program's global buffers. */
#include "kernel/memory.h"

#include "base/allocate.h"

struct FshGlobalMemory {
    const FshProgram *program;
    int count;
    void **bytes; /* by buffer id; NULL for one that is not global, or reuses another */
};

/* By buffer id, with room for whatever reuses it. In doubles, which do not overflow. */
static double *buffer_sizes(const FshProgram *program)
{
    double *sizes = g_new0(double, program->buffers.count);
    FSH_EACH (buffer, program->buffers) {
        double *size = &sizes[fsh_root_buffer(buffer)->id];
        if (buffer->memory == FSH_GLOBAL && fsh_has_own_elements(buffer))
            *size = MAX(*size, (double)MAX(buffer->size, 1) * fsh_dtype_bytes(buffer->dtype));
    }
    return sizes;
}

double fsh_global_memory_bytes(const FshProgram *program)
{
    g_autofree double *sizes = buffer_sizes(program);
    double total = 0;
    for (int i = 0; i < program->buffers.count; i++)
        total += sizes[i];
    return total;
}

FshGlobalMemory *fsh_global_memory_new(const FshProgram *program, GError **error)
{
    if (!fsh_check_memory(fsh_global_memory_bytes(program), "the kernel", error))
        return NULL;
    g_autofree double *sizes = buffer_sizes(program);
    g_autoptr(FshGlobalMemory) memory = g_new(FshGlobalMemory, 1);
    *memory =
        (FshGlobalMemory){program, program->buffers.count, g_new0(void *, program->buffers.count)};
    FSH_EACH (buffer, program->buffers) {
        if (sizes[buffer->id] == 0)
            continue;
        memory->bytes[buffer->id] =
            fsh_allocate_dense((int64_t)sizes[buffer->id], 1, buffer->name, error);
        if (!memory->bytes[buffer->id])
            return NULL;
    }
    return g_steal_pointer(&memory);
}

void fsh_global_memory_free(FshGlobalMemory *memory)
{
    if (!memory)
        return;
    for (int i = 0; i < memory->count; i++)
        g_free(memory->bytes[i]);
    g_free((void *)memory->bytes);
    g_free(memory);
}

void *fsh_global_bytes(const FshGlobalMemory *memory, const FshBuffer *buffer)
{
    return memory->bytes[fsh_root_buffer(buffer)->id];
}

/* Copies one way or the other, in the longest stretches that both sides hold side by side. */
static void transfer(const FshGlobalMemory *memory, const FshBuffer *buffer, const FshArray *array,
                     bool is_write)
{
    char *bytes = fsh_global_bytes(memory, buffer);
    int outer_rank = array->rank;
    int64_t stretch = 1;
    while (buffer->strides && outer_rank > 0 &&
           (buffer->strides[outer_rank - 1] == stretch || array->shape[outer_rank - 1] == 1))
        stretch *= array->shape[--outer_rank];

    int64_t width = fsh_dtype_bytes(array->dtype);
    int64_t at[FSH_MAX_RANK] = {0};
    for (int64_t done = 0; done < array->count; done += stretch) {
        char *laid_out = bytes + fsh_element_index(memory->program, buffer, at) * width;
        char *dense = (char *)array->data + done * width;
        memcpy(is_write ? laid_out : dense, is_write ? dense : laid_out, (size_t)(stretch * width));
        for (int i = outer_rank - 1; i >= 0 && ++at[i] == array->shape[i]; i--)
            at[i] = 0;
    }
}

void fsh_global_write(FshGlobalMemory *memory, const FshBuffer *buffer, const FshArray *array)
{
    g_assert(buffer->dtype == array->dtype);
    if (array->count > 0)
        transfer(memory, buffer, array, true);
}

FshArray *fsh_global_read(const FshGlobalMemory *memory, const FshBuffer *buffer, GError **error)
{
    FshArray *array = fsh_array_new(buffer->dtype, buffer->rank, buffer->shape, error);
    if (array && array->count > 0)
        transfer(memory, buffer, array, false);
    return array;
}
