#include "nvfuser/kernel/storage.h"

#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/operand.h"

/* Arrays become registers, so nvFuser gets away with declaring less than its vectors need. */
enum { WIDEST_VECTOR = 32, MOST_SHARED_BUFFERS = 2000, LARGEST_OFFSET = 1 << 30 };

static const char UNNAMED[] = "array";

FshVariable *fsh_nv_variable(FshNvTranslator *reader, const char *name, FshDType dtype)
{
    FshVariable *variable = fsh_variable_new(reader->builder, "v_", dtype);
    variable->name = fsh_arena_strdup(reader->builder->arena, name);
    return variable;
}

static void give_name(FshNvTranslator *reader, FshBuffer *buffer, const char *name)
{
    const FshNvKernel *source = reader->source;
    FshKernelBuilder *builder = reader->builder;
    buffer->name = fsh_arena_strdup(builder->arena, name);
    const FshTensor *tensor = buffer->role == FSH_BUFFER_INTERMEDIATE && source->find_tensor
                                  ? source->find_tensor(name, source->data)
                                  : NULL;
    if (tensor)
        fsh_hold_tensor(builder->arena, builder->program, buffer, tensor, NULL);
}

static FshBuffer *new_buffer(FshNvTranslator *reader, const char *name, FshDType dtype,
                             FshMemory memory, FshBufferRole role, int64_t size)
{
    FshBuffer *buffer = fsh_buffer_new(reader->builder, "v_", dtype, memory, role, size);
    give_name(reader, buffer, name);
    if (memory == FSH_LOCAL)
        fsh_append_declare(reader->builder, reader->block, buffer);
    return buffer;
}

static FshBuffer *new_shared(FshNvTranslator *reader, const char *name, FshDType dtype,
                             FshBufferRole role, int64_t offset)
{
    FshBuffer *buffer = new_buffer(reader, name, dtype, FSH_SHARED, role, 0);
    buffer->offset = offset;
    FSH_PUSH(reader->builder->arena, reader->kernel->shared, buffer);
    if (reader->kernel->shared.count > MOST_SHARED_BUFFERS)
        fsh_nv_fail(reader, reader->at - 1, "a kernel may have at most %d shared buffers",
                    MOST_SHARED_BUFFERS);
    return buffer;
}

FshNvOperand fsh_nv_scalar_local(FshNvTranslator *reader, const char *name, FshDType dtype)
{
    FshBuffer *buffer = new_buffer(reader, name, dtype, FSH_LOCAL, FSH_BUFFER_SCRATCH, 1);
    buffer->is_scalar = true;
    return fsh_nv_dereference(reader, fsh_nv_pointer_to(reader, buffer));
}

/* It lies after the dynamic shared memory. */
static FshBuffer *new_static_shared(FshNvTranslator *reader, const char *name, FshNvType type)
{
    FshKernel *kernel = reader->kernel;
    int64_t offset = (kernel->shared_bytes + WIDEST_VECTOR - 1) / WIDEST_VECTOR * WIDEST_VECTOR;
    FshBuffer *buffer = new_shared(reader, name, type.dtype, FSH_BUFFER_SCRATCH, offset);
    buffer->size = type.length;
    kernel->shared_bytes = offset + fsh_buffer_bytes(buffer);
    return buffer;
}

static FshBuffer *new_local(FshNvTranslator *reader, const char *name, FshNvType type)
{
    FshBufferRole role = reader->frame.is_runtime ? FSH_BUFFER_SCRATCH : FSH_BUFFER_INTERMEDIATE;
    FshBuffer *buffer = new_buffer(reader, name, type.dtype, FSH_LOCAL, role, type.length);
    buffer->alignment = WIDEST_VECTOR;
    reader->local_bytes += fsh_buffer_bytes(buffer);
    if (reader->local_bytes > reader->kernel->local_bytes) {
        reader->kernel->local_bytes = reader->local_bytes;
        reader->kernel->largest_local = fsh_arena_printf(
            reader->builder->arena, "the arrays of nvFuser's kernel up to %s", name);
    }
    return buffer;
}

FshNvOperand fsh_nv_array(FshNvTranslator *reader, const char *name, FshNvType type)
{
    FshNvOperand array = fsh_nv_pointer_to(
        reader, (type.is_shared ? new_static_shared : new_local)(reader, name, type));
    array.kind = FSH_NV_IS_ARRAY;
    array.length = type.length;
    return array;
}

FshBuffer *fsh_nv_work_buffer(FshNvTranslator *reader, const char *name, FshDType dtype,
                              int64_t size, bool is_zeroed)
{
    FshBuffer *buffer = new_buffer(reader, name, dtype, FSH_GLOBAL,
                                   is_zeroed ? FSH_BUFFER_COUNTER : FSH_BUFFER_INTERMEDIATE, size);
    if (!is_zeroed && !fsh_buffer_tensor(reader->builder->program, buffer))
        buffer->role = FSH_BUFFER_SCRATCH;
    buffer->is_volatile = is_zeroed;
    FSH_PUSH(reader->builder->arena, reader->kernel->globals, buffer);
    return buffer;
}

FshNvOperand fsh_nv_alias(FshNvTranslator *reader, const char *name, FshNvOperand operand)
{
    if (operand.kind == FSH_NV_IS_TENSOR) {
        operand.items = FSH_COPY_LIST(reader->arena, operand.items);
        FshNvOperand *data = &operand.items.items[FSH_NV_DATA];
        *data = fsh_nv_alias(reader, name, *data);
        return operand;
    }
    FshBuffer *old = operand.buffer;
    if (!old || !fsh_is_constant(operand.expr, 0) || old->role == FSH_BUFFER_COUNTER)
        return operand;
    operand.buffer =
        old->memory == FSH_SHARED
            ? new_shared(reader, name, old->dtype, FSH_BUFFER_INTERMEDIATE, old->offset)
            : new_buffer(reader, name, old->dtype, old->memory, FSH_BUFFER_INTERMEDIATE, old->size);
    operand.buffer->size = old->size;
    operand.buffer->storage = (FshBuffer *)fsh_root_buffer(old);
    return operand;
}

FshDType fsh_nv_element_dtype(const FshNvTranslator *reader, const FshBuffer *buffer)
{
    return FSH_HAS(reader->wide_indices, buffer) ? reader->source->index_dtype : buffer->dtype;
}

FshNvOperand fsh_nv_bytes_at(FshNvTranslator *reader, FshAccess access, FshNvType type)
{
    const FshBuffer *buffer = access.buffer;
    if (buffer->memory != FSH_SHARED) {
        fsh_nv_fail(reader, reader->at - 1, "%s holds `%s`, and cannot be read as `%s`",
                    buffer->name, fsh_dtypes[buffer->dtype].dump_name, type.name);
        return (FshNvOperand){0};
    }
    int64_t index = fsh_nv_constant(reader, fsh_nv_value(access.index), "a place in shared memory");
    int64_t offset = fsh_saturating_add(buffer->offset,
                                        fsh_saturating_mul(index, fsh_dtype_bytes(buffer->dtype)));
    return (FshNvOperand){.kind = FSH_NV_IS_BYTES,
                          .expr = fsh_nv_integer(reader, offset).expr,
                          .is_scratch = buffer->role == FSH_BUFFER_SCRATCH};
}

FshNvOperand fsh_nv_elements_at(FshNvTranslator *reader, FshNvOperand bytes, FshDType dtype)
{
    int64_t offset = fsh_nv_constant(reader, fsh_nv_value(bytes.expr), "a place in shared memory");
    if (offset < 0 || offset > LARGEST_OFFSET || offset % fsh_dtype_bytes(dtype))
        fsh_nv_fail(reader, reader->at - 1,
                    "no `%s` can begin at byte %" PRId64 " of shared memory",
                    fsh_dtypes[dtype].dump_name, offset);
    if (reader->error)
        return (FshNvOperand){0};
    if (!bytes.is_scratch)
        return fsh_nv_pointer_to(
            reader, new_shared(reader, UNNAMED, dtype, FSH_BUFFER_INTERMEDIATE, offset));
    FshBuffer *buffer =
        FSH_FIND(old, reader->kernel->shared,
                 old->role == FSH_BUFFER_SCRATCH && old->offset == offset && old->dtype == dtype);
    return fsh_nv_pointer_to(
        reader,
        buffer ? buffer : new_shared(reader, "shared_mem", dtype, FSH_BUFFER_SCRATCH, offset));
}

void fsh_nv_name_shared(FshNvTranslator *reader, const char *name, FshNvOperand pointer)
{
    if (pointer.kind == FSH_NV_IS_POINTER && strcmp(pointer.buffer->name, UNNAMED) == 0)
        give_name(reader, pointer.buffer, name);
}

/* The text gives no lengths. The scratch ends where the tensors begin. Those lie as on a stack, so
 * each ends at the next, up to the first offset that is used twice. From there on it is not known
 * which were neighbours, and an overrun shows only if it destroys a value. */
void fsh_nv_measure_shared(FshNvTranslator *reader)
{
    FshBufferList shared = reader->kernel->shared;
    FshBufferList tensors = FSH_SELECT(reader->arena, buffer, shared,
                                       buffer->role != FSH_BUFFER_SCRATCH && !buffer->storage);
    int64_t reused = INT64_MAX;
    FSH_EACH (tensor, tensors)
        if (FSH_ANY(other, tensors, other != tensor && other->offset == tensor->offset))
            reused = MIN(reused, tensor->offset);
    FSH_EACH (buffer, shared) {
        bool is_scratch = fsh_root_buffer(buffer)->role == FSH_BUFFER_SCRATCH;
        int64_t end = reader->source->shared_bytes;
        FSH_EACH (tensor, tensors)
            if (is_scratch || (tensor->offset > buffer->offset && buffer->offset < reused))
                end = MIN(end, tensor->offset);
        if (buffer->size == 0)
            buffer->size = MAX(end - buffer->offset, 0) / fsh_dtype_bytes(buffer->dtype);
    }
}
