/* A buffer that lies in memory as an array does is one, so that an input which no kernel changes is
 * the reference's own array, and a result is read without a copy. */
#include "kernel/memory.h"

#include "base/allocate.h"
#include "kernel/walk.h"

typedef struct {
    void *bytes;     /* NULL for a buffer that is not global, or reuses another */
    FshArray *array; /* that owns them, or NULL */
    bool is_reused;
    bool is_written;
} Storage;

struct FshGlobalMemory {
    FshArena *arena;
    const FshProgram *program;
    Storage *storages; /* by buffer id */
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

static void note_access(FshAccess access, bool is_write, void *storages)
{
    ((Storage *)storages)[fsh_root_buffer(access.buffer)->id].is_written |= is_write;
}

static void note_accesses(FshStmt *stmt, void *storages)
{
    fsh_visit_accesses(stmt, note_access, storages);
}

static FshGlobalMemory *without_bytes(const FshProgram *program)
{
    FshArena *arena = fsh_arena_new();
    FshGlobalMemory *memory = FSH_NEW(arena, FshGlobalMemory);
    *memory =
        (FshGlobalMemory){arena, program, FSH_NEW_ARRAY(arena, Storage, program->buffers.count)};
    FSH_EACH (buffer, program->buffers)
        if (buffer->storage && fsh_has_own_elements(buffer))
            memory->storages[fsh_root_buffer(buffer)->id].is_reused = true;
    FSH_EACH (kernel, program->kernels)
        fsh_visit_stmts(kernel->body, note_accesses, memory->storages);
    FSH_EACH (function, program->functions)
        fsh_visit_stmts(function->body, note_accesses, memory->storages);
    return memory;
}

/* Its own memory holds its elements in row-major order, and nothing else. */
static bool lies_as_an_array(const FshGlobalMemory *memory, const FshBuffer *buffer)
{
    if (!buffer->is_whole || !buffer->strides || buffer->storage ||
        memory->storages[buffer->id].is_reused)
        return false;
    int64_t count = 1;
    for (int axis = buffer->rank - 1; axis >= 0; count *= buffer->shape[axis--])
        if (buffer->shape[axis] != 1 && buffer->strides[axis] != count)
            return false;
    return count == buffer->size && count > 0;
}

static void hold(FshGlobalMemory *memory, const FshBuffer *buffer, FshArray *array)
{
    Storage *storage = &memory->storages[buffer->id];
    storage->array = fsh_arena_adopt(memory->arena, array, (GDestroyNotify)fsh_array_free);
    storage->bytes = array ? array->data : NULL;
}

FshGlobalMemory *fsh_global_memory_new(const FshProgram *program, GError **error)
{
    if (!fsh_check_memory(fsh_global_memory_bytes(program), "the kernel", error))
        return NULL;
    g_autofree double *sizes = buffer_sizes(program);
    g_autoptr(FshGlobalMemory) memory = without_bytes(program);
    FSH_EACH (buffer, program->buffers) {
        if (sizes[buffer->id] == 0)
            continue;
        Storage *storage = &memory->storages[buffer->id];
        /* An input may never need its pages. */
        bool is_input = buffer->role == FSH_BUFFER_INPUT;
        if (!is_input && lies_as_an_array(memory, buffer))
            hold(memory, buffer, fsh_array_new(buffer->dtype, buffer->rank, buffer->shape, error));
        else
            storage->bytes =
                fsh_arena_adopt(memory->arena,
                                (is_input ? fsh_allocate : fsh_allocate_dense)(
                                    (int64_t)sizes[buffer->id], 1, buffer->name, error),
                                g_free);
        if (!storage->bytes)
            return NULL;
    }
    return g_steal_pointer(&memory);
}

FshGlobalMemory *fsh_global_memory_reserve(const FshProgram *program, GError **error)
{
    g_autofree double *sizes = buffer_sizes(program);
    g_autoptr(FshGlobalMemory) memory = without_bytes(program);
    FSH_EACH (buffer, program->buffers) {
        void **bytes = &memory->storages[buffer->id].bytes;
        if (sizes[buffer->id] > 0 &&
            !(*bytes = fsh_reserve(memory->arena, sizes[buffer->id], buffer->name, error)))
            return NULL;
    }
    return g_steal_pointer(&memory);
}

void fsh_global_memory_free(FshGlobalMemory *memory)
{
    if (memory)
        fsh_arena_free(memory->arena);
}

void *fsh_global_bytes(const FshGlobalMemory *memory, const FshBuffer *buffer)
{
    return memory->storages[fsh_root_buffer(buffer)->id].bytes;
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
    if (!memory->storages[buffer->id].is_written && lies_as_an_array(memory, buffer)) {
        hold(memory, buffer, fsh_array_ref(array));
    } else if (array->count > 0) {
        fsh_prefer_huge_pages(fsh_global_bytes(memory, buffer), (size_t)fsh_buffer_bytes(buffer));
        transfer(memory, buffer, array, true);
    }
}

FshArray *fsh_global_read(const FshGlobalMemory *memory, const FshBuffer *buffer, GError **error)
{
    if (memory->storages[buffer->id].array)
        return fsh_array_ref(memory->storages[buffer->id].array);
    FshArray *array = fsh_array_new(buffer->dtype, buffer->rank, buffer->shape, error);
    if (array && array->count > 0)
        transfer(memory, buffer, array, false);
    return array;
}
