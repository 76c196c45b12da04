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

/* These and what they are computed from, as far back as the last cut. */
static const bool *mark_needed(FshArena *arena, const FshFusion *fusion, FshTensorList tensors)
{
    bool *needed = fsh_mark_tensors(arena, fusion, tensors);
    for (FshTensorList pending = FSH_COPY_LIST(arena, tensors); pending.count;) {
        const FshOp *op = pending.items[--pending.count]->definition;
        FSH_EACH (operand, op->operands) {
            FshTensor *producer = operand.tensor;
            if (producer && producer->definition &&
                producer->segment == fusion->segment_count - 1 && !needed[producer->id]) {
                needed[producer->id] = true;
                FSH_PUSH(arena, pending, producer);
            }
        }
    }
    return needed;
}

static bool is_taken(const bool *needed, const FshTensor *tensor)
{
    return FSH_ANY(sibling, tensor->definition->outputs, needed[sibling->id]);
}

bool fsh_segment(FshFusion *fusion, FshTensorList tensors, GError **error)
{
    if (!FSH_ALL(tensor, tensors, check_untaken(fusion, tensor, error)))
        return false;

    g_autoptr(FshArena) arena = fsh_arena_new();
    const bool *needed = mark_needed(arena, fusion, tensors);
    int last = fusion->segment_count - 1;
    FshTensorList crossing = {0};
    bool leaves_work = false;
    FSH_EACH (tensor, fusion->tensors) {
        if (!tensor->definition || tensor->segment < last)
            continue;
        if (!is_taken(needed, tensor)) {
            leaves_work = leaves_work || fsh_is_live(fusion, tensor);
            continue;
        }
        FshTensorList consumers = fsh_live_consumers(fusion, tensor);
        FSH_EACH (consumer, consumers) {
            if (is_taken(needed, consumer))
                continue;
            if (!check_crossing(tensor, consumer, error))
                return false;
            FSH_PUSH(arena, crossing, tensor);
        }
    }
    if (!leaves_work)
        return true;

    FSH_EACH (tensor, crossing)
        tensor->memory = FSH_GLOBAL;
    FSH_EACH (tensor, fusion->tensors)
        if (tensor->definition && tensor->segment == last && !is_taken(needed, tensor))
            tensor->segment++;
    fusion->segment_count++;
    return true;
}
