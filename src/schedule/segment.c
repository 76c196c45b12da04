/* What no cut has taken is always the last kernel, so a cut moves the remainder on by one. */
#include "schedule/segment.h"

#include "schedule/state.h"

const FshTensor *fsh_read_by_later_kernel(const FshFusion *fusion, const FshTensor *tensor)
{
    if (fusion->segment_count == 1)
        return NULL;
    FshTensorList consumers = fsh_live_consumers(fusion, tensor);
    return FSH_FIND(consumer, consumers, !fsh_same_kernel(tensor, consumer));
}

static bool check_untaken(const FshFusion *fusion, const FshTensor *tensor, GError **error)
{
    if (tensor->is_input)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is an input, which no kernel computes; name the tensors that the next "
                        "kernel should end with",
                        tensor->name);
    if (tensor->segment < fusion->segment_count - 1)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is already computed by kernel %d; name tensors that come after the "
                        "last cut",
                        tensor->name, tensor->segment + 1);
    return true;
}

static bool check_crossing(const FshTensor *tensor, const FshTensor *consumer, GError **error)
{
    if (tensor->compute_at)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot cut between %s and %s, because %s is inlined at %d; segment before "
                        "inlining",
                        tensor->name, consumer->name, tensor->name, tensor->compute_at);
    if (tensor->memory == FSH_SHARED)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot cut between %s and %s, because %s is in shared memory, which does "
                        "not outlive its kernel; cut after a cache_after(%s)",
                        tensor->name, consumer->name, tensor->name, tensor->name);
    return true;
}

static void take(FshArena *arena, const FshTensor *tensor, bool *is_taken, FshTensorList *taken)
{
    FSH_EACH (sibling, tensor->definition->outputs) {
        if (!is_taken[sibling->id])
            FSH_PUSH(arena, *taken, sibling);
        is_taken[sibling->id] = true;
    }
}

/* These, their siblings and what they are computed from, as far back as the last cut. */
static FshTensorList take_upstream(FshArena *arena, FshTensorList tensors, int last, bool *is_taken)
{
    FshTensorList taken = {0};
    FSH_EACH (tensor, tensors)
        take(arena, tensor, is_taken, &taken);
    for (int i = 0; i < taken.count; i++) {
        const FshOp *op = taken.items[i]->definition;
        FSH_EACH (operand, op->operands)
            if (operand.tensor && operand.tensor->definition && operand.tensor->segment == last)
                take(arena, operand.tensor, is_taken, &taken);
    }
    return taken;
}

bool fsh_segment(FshFusion *fusion, FshTensorList tensors, GError **error)
{
    if (!FSH_ALL(tensor, tensors, check_untaken(fusion, tensor, error)))
        return false;

    g_autoptr(FshArena) arena = fsh_arena_new();
    int last = fusion->segment_count - 1;
    bool *is_taken = FSH_NEW_ARRAY(arena, bool, fusion->tensors.count);
    FshTensorList taken = take_upstream(arena, tensors, last, is_taken);
    FshTensorList crossing = {0};
    FSH_EACH (tensor, taken) {
        FshTensorList consumers = fsh_consumers_in_any_order(fusion, tensor);
        FSH_EACH (consumer, consumers) {
            if (is_taken[consumer->id])
                continue;
            if (!check_crossing(tensor, consumer, error))
                return false;
            FSH_PUSH(arena, crossing, tensor);
        }
    }
    /* Whatever is live and left over leads to an output that is left over. */
    bool leaves_work =
        FSH_ANY(output, fusion->outputs, output->segment == last && !is_taken[output->id]);
    if (!leaves_work)
        return true;

    FSH_EACH (tensor, crossing)
        tensor->memory = FSH_GLOBAL;
    for (int id = 0; id < fusion->tensors.count; id++) {
        /* Each cut passes over all the tensors, which lie far apart. */
        __builtin_prefetch(
            &fusion->tensors.items[MIN(id + 16, fusion->tensors.count - 1)]->segment);
        FshTensor *tensor = fusion->tensors.items[id];
        if (tensor->segment == last && tensor->definition && !is_taken[tensor->id])
            tensor->segment++;
    }
    fusion->segment_count++;
    return true;
}
