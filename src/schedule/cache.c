/* Inserts a copy before or after a tensor, and gives it that tensor's schedule. */
#include "schedule/cache.h"

#include "schedule/replay.h"
#include "schedule/rewire.h"
#include "schedule/segment.h"
#include "schedule/state.h"

static bool check_not_inlined(const FshTensor *tensor, const FshTensor *cached, GError **error)
{
    if (!fsh_shared_position(tensor))
        return true;
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "cannot cache %s, because %s is already inlined at %d; add caches before "
                    "inlining",
                    cached->name, tensor == cached ? "it" : tensor->name,
                    fsh_shared_position(tensor));
}

/* Defines `copy`, which has no domains of its own yet, as a copy of `source`. */
static void define_copy(FshFusion *fusion, FshTensor *source, FshTensor *copy)
{
    FshAxisList axes = {0};
    FSH_EACH (axis, source->logical)
        if (axis->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(fusion->arena, axes, fsh_axis_clone(&fusion->factory, copy, axis));
    fsh_reset_domains(fusion, copy, axes);

    FshOperand operand = {.tensor = source};
    fsh_op_add(fusion, &(FshOp){.kind = FSH_POINTWISE,
                                .op = FSH_OP_SET,
                                .operands = {&operand, 1, 1},
                                .outputs = {&copy, 1, 1}});

    /* The copy has no transforms to contradict, and the source's are within the limits. */
    int position = source->loop.count;
    if (!fsh_replay(fusion, source, copy, FSH_TO_CONSUMER, &position, NULL))
        g_assert_not_reached();
    fsh_replay_allocation(fusion, source, copy);
}

static FshTensor *new_copy(FshFusion *fusion, FshTensor *source, int segment)
{
    FshTensor *copy = fsh_tensor_new(fusion, source->dtype);
    copy->segment = segment;
    define_copy(fusion, source, copy);
    return copy;
}

/* As in nvFuser, unless the user lists the consumer. */
static bool check_plain_use(const FshTensor *tensor, const FshTensor *consumer, GError **error)
{
    const FshOp *op = consumer->definition;
    bool is_table = fsh_op_has(op, FSH_LOOKS_UP) && op->operands.items[0].tensor == tensor;
    if (fsh_op_has(op, FSH_RESIZES) || is_table)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot cache %s for %s, which %s it, so other threads would need its "
                        "registers; cache %s instead, or list the consumers that you mean, as in N "
                        "= cache_after(%s, [%s]), and put N in shared memory",
                        tensor->name, consumer->name, is_table ? "indexes" : "slices or pads",
                        consumer->name, tensor->name, consumer->name);
    return true;
}

static bool check_uses(const FshTensor *tensor, FshTensorList consumers, bool are_listed,
                       GError **error)
{
    if (!consumers.count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "nothing reads %s, so a cache after it would go unused%s", tensor->name,
                        tensor->is_output ? "; cache_before stages an output" : "");
    FSH_EACH (consumer, consumers) {
        if ((!are_listed && !check_plain_use(tensor, consumer, error)) ||
            (tensor->is_input && !check_not_inlined(consumer, tensor, error)))
            return false;
        if (consumer->segment != consumers.items[0]->segment)
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "%s and %s read %s in different kernels, and a cache serves one; say "
                            "which, as in cache_after(%s, [%s])",
                            consumers.items[0]->name, consumer->name, tensor->name, tensor->name,
                            consumer->name);
    }
    return true;
}

/* Before the outputs are declared every use counts. Once there are cuts, dead uses would all seem
 * to be in the last kernel. */
static FshTensorList all_consumers(FshArena *arena, const FshFusion *fusion,
                                   const FshTensor *tensor)
{
    FshTensorList consumers =
        FSH_COLLECT(FshTensorList, arena, use, tensor->uses, use->outputs.items[0]);
    if (fusion->segment_count == 1 && check_uses(tensor, consumers, false, NULL))
        return consumers;
    FshTensorList live = fsh_live_consumers(fusion, tensor);
    return live.count ? FSH_COPY_LIST(arena, live) : consumers;
}

FshTensor *fsh_cache_after(FshFusion *fusion, FshTensor *tensor, FshTensorList consumers,
                           GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    bool are_listed = consumers.count;
    if (!are_listed)
        consumers = all_consumers(arena, fusion, tensor);
    if (!fsh_check_readers(tensor, consumers, error) ||
        !check_uses(tensor, consumers, are_listed, error) ||
        !check_not_inlined(tensor, tensor, error))
        return NULL;
    FshTensor *cache = new_copy(fusion, tensor, consumers.items[0]->segment);
    fsh_redirect_uses(fusion, tensor, cache, consumers);
    fsh_note_inserted_op(fusion);
    return cache;
}

static bool check_cache_before(const FshTensor *tensor, GError **error)
{
    if (!tensor->definition)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is an input, so nothing comes before it; use cache_after(%s)",
                        tensor->name, tensor->name);
    if (tensor->swizzle[0])
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot cache %s, because it is already swizzled; swizzle last",
                        tensor->name);
    return !FSH_ANY(operand, tensor->definition->operands,
                    operand.tensor && !check_not_inlined(operand.tensor, tensor, error)) &&
           check_not_inlined(tensor, tensor, error);
}

FshTensor *fsh_cache_before(FshFusion *fusion, FshTensor *tensor, FshTensorList consumers,
                            GError **error)
{
    if (!check_cache_before(tensor, error) || !fsh_check_readers(tensor, consumers, error))
        return NULL;
    FSH_EACH (consumer, consumers)
        if (!fsh_same_kernel(tensor, consumer))
            return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                                 "%s is in a later kernel than %s, so it has to read %s itself; "
                                 "leave it out of the list",
                                 consumer->name, tensor->name, tensor->name);
    FshTensor *cache = fsh_tensor_new(fusion, tensor->dtype);
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisList axes = fsh_tensor_axes(arena, tensor);
    FshAxisMap logical = fsh_axis_ancestors(arena, tensor->logical);
    FSH_EACH (axis, axes)
        axis->tensor = cache;
    FSH_EACH (entry, logical.entries)
        entry.key->tensor = cache;
    cache->root = tensor->root;
    cache->logical = tensor->logical;
    cache->allocation = tensor->allocation;
    cache->loop = tensor->loop;
    cache->has_root = tensor->has_root;
    cache->has_allocation = tensor->has_allocation;
    fsh_hand_over_definition(tensor, cache);
    fsh_redirect_uses(fusion, tensor, cache, consumers);
    define_copy(fusion, cache, tensor);
    fsh_note_inserted_op(fusion);
    return cache;
}

FshTensor *fsh_cache_fork(FshFusion *fusion, FshTensor *tensor, GError **error)
{
    if (!tensor->is_output || tensor->is_input)
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "%s is not a computed output, and cache_fork parts an output from its "
                             "other uses; use cache_after(%s)",
                             tensor->name, tensor->name);
    if (!tensor->uses.count)
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "nothing reads the output %s, so there is nothing to fork; use "
                             "cache_before(%s)",
                             tensor->name, tensor->name);
    if (!check_not_inlined(tensor, tensor, error))
        return NULL;

    FshTensor *output = new_copy(fusion, tensor, tensor->segment);
    output->memory = FSH_GLOBAL;
    output->is_output = true;
    output->aliased_input = g_steal_pointer(&tensor->aliased_input);
    for (int i = 0; i < fusion->outputs.count; i++)
        if (fusion->outputs.items[i] == tensor)
            fusion->outputs.items[i] = output;
    tensor->is_output = false;
    tensor->memory = fsh_read_by_later_kernel(fusion, tensor) ? FSH_GLOBAL : FSH_LOCAL;
    return output;
}
