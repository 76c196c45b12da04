/* Keeps definitions, operands and uses in step while the graph is edited. */
#include "schedule/rewire.h"

void fsh_reset_domains(FshFusion *fusion, FshTensor *tensor, FshAxisList logical)
{
    tensor->root = FSH_COPY_LIST(fusion->arena, logical);
    tensor->logical = FSH_COPY_LIST(fusion->arena, logical);
    tensor->allocation = FSH_COPY_LIST(fusion->arena, logical);
    tensor->loop = FSH_COPY_LIST(fusion->arena, logical);
    tensor->has_root = false;
    tensor->has_allocation = false;
}

void fsh_hand_over_definition(FshTensor *tensor, FshTensor *heir)
{
    FshOp *op = g_steal_pointer(&tensor->definition);
    for (int i = 0; i < op->outputs.count; i++)
        if (op->outputs.items[i] == tensor)
            op->outputs.items[i] = heir;
    heir->definition = op;
    heir->segment = tensor->segment;
    heir->uses_tensor_cores = tensor->uses_tensor_cores;
    tensor->uses_tensor_cores = false;
}

static bool reads(const FshOp *op, const FshTensor *tensor)
{
    return FSH_ANY(operand, op->operands, operand.tensor == tensor);
}

bool fsh_check_readers(const FshTensor *tensor, FshTensorList consumers, GError **error)
{
    FSH_EACH (consumer, consumers)
        if (!consumer->definition || !reads(consumer->definition, tensor))
            return fsh_fail(
                error, FSH_ERROR_SCHEDULE,
                "%s does not read %s; list only tensors that are computed directly from it",
                consumer->name, tensor->name);
    return true;
}

static void replace_operand(FshOp *op, const FshTensor *tensor, FshTensor *replacement)
{
    for (int i = 0; i < op->operands.count; i++)
        if (op->operands.items[i].tensor == tensor)
            op->operands.items[i].tensor = replacement;
}

void fsh_redirect_uses(FshFusion *fusion, FshTensor *tensor, FshTensor *replacement,
                       FshTensorList consumers)
{
    FSH_EACH (consumer, consumers)
        replace_operand(consumer->definition, tensor, replacement);
    int kept = 0;
    FSH_EACH (use, tensor->uses) {
        if (reads(use, tensor))
            tensor->uses.items[kept++] = use;
        else
            FSH_PUSH(fusion->arena, replacement->uses, use);
    }
    tensor->uses.count = kept;
}

bool fsh_check_unscheduled(const FshTensor *operand, const FshTensor *tensor, const char *verb,
                           GError **error)
{
    return !operand->compute_at ||
           fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "cannot %s %s, because %s is already inlined at %d; do this before inlining",
                    verb, tensor->name, operand->name, operand->compute_at);
}

bool fsh_check_replaceable(const FshFusion *fusion, const FshTensor *tensor, const char *verb,
                           GError **error)
{
    if (tensor->is_output || !tensor->uses.count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot %s %s, because %s; use cache_before(%s) in its place", verb,
                        tensor->name, tensor->is_output ? "it is an output" : "nothing reads it",
                        tensor->name);
    if (fusion->segment_count > 1)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot %s %s, because the fusion is already cut into kernels; do this "
                        "before `segment`",
                        verb, tensor->name);
    return fsh_check_unscheduled(tensor, tensor, verb, error);
}

FshTensor *fsh_new_stand_in(FshFusion *fusion, FshTensor *tensor)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTensor *stand_in = fsh_tensor_new(fusion, tensor->dtype);
    FshAxisList axes = FSH_COLLECT(FshAxisList, arena, axis, tensor->logical,
                                   fsh_axis_clone(&fusion->factory, stand_in, axis));
    fsh_reset_domains(fusion, stand_in, axes);
    fsh_redirect_uses(fusion, tensor, stand_in,
                      FSH_COLLECT(FshTensorList, arena, use, tensor->uses, fsh_result(use)));
    return stand_in;
}
