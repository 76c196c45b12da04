/* Checks what can be known when the statement is typed; lowering checks the rest. */
#include "schedule/storage.h"

#include "ir/notation.h"
#include "schedule/segment.h"
#include "schedule/state.h"
#include "schedule/transform.h"

bool fsh_set_memory(const FshFusion *fusion, FshTensor *tensor, FshMemory memory, GError **error)
{
    const char *name = fsh_memory_name(memory);
    if (memory != FSH_GLOBAL && (tensor->is_input || tensor->is_output))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is an %s, so it stays in global memory; make a copy with N = %s(%s), "
                        "then `memory N %s`",
                        tensor->name, tensor->is_input ? "input" : "output",
                        tensor->is_input ? "cache_after" : "cache_before", tensor->name, name);
    const FshTensor *reader = fsh_read_by_later_kernel(fusion, tensor);
    if (memory != FSH_GLOBAL && reader)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s reads %s in a later kernel, so it stays in global memory; make a copy "
                        "with N = cache_after(%s, [%s]), then `memory N %s`",
                        reader->name, tensor->name, tensor->name, reader->name, name);
    tensor->memory = memory;
    if (memory != FSH_SHARED) {
        tensor->padding = 0;
        tensor->swizzle[0] = tensor->swizzle[1] = NULL;
    }
    return true;
}

bool fsh_circular_buffer(const FshFusion *fusion, FshTensor *tensor, int stages, GError **error)
{
    const FshOp *op = tensor->definition;
    if (stages < 2 || stages > FSH_MAX_STAGES)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "a circular buffer has 2 to %d stages, not %d; 2 is a double buffer",
                        FSH_MAX_STAGES, stages);
    if (tensor->is_output || !op || op->kind != FSH_POINTWISE || op->op != FSH_OP_SET)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "only a copy into local or shared memory can be loaded ahead, and %s is "
                        "not one; use a tensor made by cache_after",
                        tensor->name);
    tensor->stages = stages;
    fsh_step_origins(fusion, tensor)->circular_buffer = fsh_present_step(fusion);
    return true;
}

static bool check_shared(const FshTensor *tensor, const char *action, GError **error)
{
    return tensor->memory == FSH_SHARED ||
           fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "only a shared buffer can be %s, and %s is %s; `memory %s shared` first",
                    action, tensor->name, fsh_memory_name(tensor->memory), tensor->name);
}

bool fsh_pad_shared(FshTensor *tensor, int padding, GError **error)
{
    if (!check_shared(tensor, "padded", error))
        return false;
    if (padding > FSH_MAX_PADDING)
        return fsh_fail(error, FSH_ERROR_LIMIT,
                        "cannot add %d elements to each row; the limit is %d, and a few are enough "
                        "to spread rows over the banks",
                        padding, FSH_MAX_PADDING);
    tensor->padding = padding;
    return true;
}

bool fsh_swizzle(const FshFusion *fusion, FshTensor *tensor, int x, int y, GError **error)
{
    if (!check_shared(tensor, "swizzled", error) ||
        !fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &x, error) ||
        !fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &y, error))
        return false;
    FshAxis *row = tensor->loop.items[x];
    FshAxis *column = tensor->loop.items[y];
    if (x == y || row->kind != FSH_AXIS_ITERATION || column->kind != FSH_AXIS_ITERATION)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "a swizzle takes two different iteration axes; reductions and broadcasts "
                        "have no place in the buffer of %s",
                        tensor->name);
    if (!column->extent->is_constant ||
        __builtin_popcountll((uint64_t)fsh_size(column->extent)) != 1) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        return fsh_fail(
            error, FSH_ERROR_SCHEDULE,
            "XOR stays inside %s[%d] only if its extent is a constant power of two, and "
            "it is %s; split it by a power of two first",
            tensor->name, y, fsh_scalar_text(arena, column->extent));
    }
    tensor->swizzle[0] = row;
    tensor->swizzle[1] = column;
    fsh_step_origins(fusion, tensor)->swizzle = fsh_present_step(fusion);
    return true;
}

bool fsh_use_tensor_cores(const FshFusion *fusion, FshTensor *tensor, GError **error)
{
    const FshOp *op = tensor->definition;
    if (!op || op->kind != FSH_REDUCTION || op->op != FSH_OP_ADD)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "tensor cores compute a sum of products, and %s is not a sum; name the "
                        "tensor of the matmul that has the reduction axis",
                        tensor->name);
    tensor->uses_tensor_cores = true;
    fsh_step_origins(fusion, tensor)->tensor_cores = fsh_present_step(fusion);
    return true;
}

bool fsh_specialise_loop(FshFusion *fusion, const FshTensor *tensor, int position, GError **error)
{
    if (!fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &position, error))
        return false;
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FshScalarList pending = {0};
    FSH_PUSH(arena, pending, fsh_axis_full_extent(tensor->loop.items[position]));
    while (pending.count) {
        const FshScalar *part = pending.items[--pending.count];
        if (!part || part->is_constant || !g_hash_table_add(seen, (void *)part))
            continue;
        if (part->kind == FSH_SCALAR_SYMBOL && !FSH_HAS(fusion->specialised, part))
            FSH_PUSH(fusion->arena, fusion->specialised, part);
        for (size_t i = 0; i < G_N_ELEMENTS(part->operands); i++)
            FSH_PUSH(arena, pending, part->operands[i]);
    }
    return true;
}
