#include "kernel/provenance.h"

#include "base/limits.h"
#include "ir/notation.h"

enum { DEVICE_ALIGNMENT = 256 };

static const char *declaration_text(FshArena *arena, const FshLayout *layout)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FSH_EACH (axis, layout->visible)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                               fsh_scalar_text(arena, fsh_axis_full_extent(axis)));
    g_string_append_c(text, ']');
    if (layout->offset)
        g_string_append_printf(text, ", at a storage offset of %" PRId64, layout->offset);
    return fsh_arena_printf(arena, "%s[%s", fsh_dtype_name(layout->tensor->dtype), text->str);
}

void fsh_hold_tensor(FshArena *arena, FshProgram *program, FshBuffer *buffer,
                     const FshTensor *tensor, const FshLayout *layout)
{
    int64_t shape[FSH_MAX_RANK];
    program->provenance->buffers.items[buffer->id] = (FshBufferProvenance){tensor, layout};
    buffer->rank = fsh_tensor_shape(tensor, shape);
    buffer->shape = fsh_arena_copy(arena, shape, (size_t)buffer->rank * sizeof *shape);
    if (!layout)
        return;
    buffer->is_whole = true;
    buffer->strides = layout->strides;
    buffer->lead = (int)(layout->offset * fsh_dtype_bytes(buffer->dtype) % DEVICE_ALIGNMENT);
    buffer->meaning = declaration_text(arena, layout);
}

FshKernelProvenance fsh_kernel_provenance(const FshProgram *program, const FshKernel *kernel)
{
    FSH_EACH (known, program->provenance->kernels)
        if (known.kernel == kernel)
            return known;
    return (FshKernelProvenance){kernel, .segment = -1};
}

int64_t fsh_element_index(const FshProgram *program, const FshBuffer *buffer,
                          const int64_t *coordinates)
{
    if (!buffer->strides && buffer->rank > 0)
        return fsh_layout_offset(fsh_buffer_layout(program, buffer), coordinates);
    int64_t index = 0;
    for (int axis = 0; axis < buffer->rank; axis++)
        index += coordinates[axis] * buffer->strides[axis];
    return index;
}
