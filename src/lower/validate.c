/* The pass that refuses what no loop nest could mean. */
#include "base/limits.h"
#include "idmodel/anomalies.h"
#include "ir/notation.h"
#include "lower/lowering.h"

static bool check_types_bound_once(FshLowering *lowering, const FshTensor *tensor, GError **error)
{
    const FshAxis *bound[FSH_PARALLEL_TYPE_COUNT] = {0};
    for (int i = 0; i < tensor->loop.count; i++) {
        const FshAxis *axis = tensor->loop.items[i];
        FshParallelType type = fsh_spread_parallel_type(lowering->model, axis);
        if (!fsh_is_hardware_type(type) || axis->kind == FSH_AXIS_BROADCAST)
            continue;
        if (bound[type]) {
            bool was_spread = axis->parallel != type || bound[type]->parallel != type;
            return fsh_fail(error, FSH_ERROR_LOWERING,
                            "%s binds %s twice, on %s and %s%s, so only its diagonal would be "
                            "computed; give one of them another type, or merge the two",
                            tensor->name, fsh_parallel_type_name(type),
                            fsh_axis_reference(lowering->arena, bound[type]),
                            fsh_axis_reference(lowering->arena, axis),
                            was_spread ? " (through a loop that it shares)" : "");
        }
        bound[type] = axis;
    }
    return true;
}

static bool check_siblings(FshLowering *lowering, const FshOp *op, GError **error)
{
    const FshValGraph *loops = fsh_id_model_graph(lowering->model, FSH_MODE_LOOP);
    const FshTensor *first = op->outputs.items[0];
    FSH_EACH (sibling, op->outputs) {
        bool is_alike = sibling->loop.count == first->loop.count;
        for (int i = 0; is_alike && i < first->loop.count; i++)
            is_alike = fsh_mapped(loops, first->loop.items[i], sibling->loop.items[i]);
        if (!is_alike)
            return fsh_fail(error, FSH_ERROR_LOWERING,
                            "%s and %s come from one Welford op and need the same loops, but have "
                            "[%s] and [%s]; `propagate %s` gives both one schedule",
                            first->name, sibling->name, fsh_axes_text(lowering->arena, first->loop),
                            fsh_axes_text(lowering->arena, sibling->loop), first->name);
    }
    return true;
}

/* Propagating from a producer can put the loops back before the transforms that rfactor fixed. */
static bool check_rfactor_loops(FshLowering *lowering, const FshTensor *tensor, GError **error)
{
    if (!fsh_tensor_has_reduction(tensor))
        return true;
    FSH_EACH (axis, tensor->loop)
        if (axis->is_rfactor && fsh_axis_position(tensor->logical, axis) < 0 &&
            fsh_axis_position(fsh_defining_axes(lowering->arena, tensor), axis) >= 0)
            return fsh_fail(
                error, FSH_ERROR_LOWERING,
                "the loop of %s lies before the transforms that rfactor fixed, so it runs "
                "over both what %s keeps and what it reduces; undo the `propagate` that put it "
                "there, and use `propagate %s`",
                fsh_axis_reference(lowering->arena, axis), tensor->name, tensor->name);
    return true;
}

static bool check_bulk_copy(FshLowering *lowering, const FshTensor *tensor, GError **error)
{
    const FshOp *op = tensor->definition;
    const FshTensor *source = op->operands.count ? op->operands.items[0].tensor : NULL;
    bool is_copy_to_shared = op->kind == FSH_POINTWISE && op->op == FSH_OP_SET && source &&
                             source->memory == FSH_GLOBAL && tensor->memory == FSH_SHARED;
    FSH_EACH (axis, tensor->loop)
        if (axis->parallel == FSH_BULK && !is_copy_to_shared)
            return fsh_fail(error, FSH_ERROR_LOWERING,
                            "%s is bulk, but %s is no copy from global to shared memory; mark an "
                            "axis of `N = cache_after(INPUT)` after `memory N shared`",
                            fsh_axis_reference(lowering->arena, axis), tensor->name);
    return true;
}

static bool check_history(const FshTensor *tensor, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    int count = fsh_transforms_between(arena, tensor->root, tensor->allocation).count;
    if (!tensor->is_input)
        count = MAX(count, fsh_transforms_between(arena, tensor->root, tensor->loop).count);
    return count <= FSH_MAX_HISTORY ||
           fsh_fail(error, FSH_ERROR_LIMIT,
                    "%s has %d splits and merges, and lowering indexes through at most %d; "
                    "`propagate` adds those of every reshape that it passes, so cut a long chain "
                    "of them with `segment` first, or use `auto`",
                    tensor->name, count, FSH_MAX_HISTORY);
}

static bool check_kernel_order(const FshOp *op, GError **error)
{
    const FshTensor *consumer = op->outputs.items[0];
    FSH_EACH (operand, op->operands) {
        const FshTensor *producer = operand.tensor;
        if (!producer || producer->is_input || producer->segment == consumer->segment)
            continue;
        if (producer->segment > consumer->segment)
            return fsh_fail(error, FSH_ERROR_LOWERING,
                            "%s needs %s, which a later kernel computes; undo the `segment` that "
                            "took %s, and cut after %s",
                            consumer->name, producer->name, consumer->name, producer->name);
        if (producer->memory != FSH_GLOBAL)
            return fsh_fail(error, FSH_ERROR_LOWERING,
                            "%s reads %s in a later kernel, and %s memory does not last that long; "
                            "use `memory %s global`",
                            consumer->name, producer->name, fsh_memory_name(producer->memory),
                            producer->name);
    }
    return true;
}

/* An input that is read two ways, or the broadcasts of siblings or of another kernel, can map axes
 * that have nothing to do with each other in one kernel's loops. */
static bool maps_too_much(const FshLowering *lowering)
{
    const FshValGraph *exact = fsh_id_model_graph(lowering->whole_model, FSH_MODE_EXACT);
    const FshValGraph *loops = fsh_id_model_graph(lowering->whole_model, FSH_MODE_LOOP);
    FSH_EACH (tensor, lowering->tensors) {
        bool has_siblings = tensor->definition && tensor->definition->outputs.count > 1;
        if (fsh_self_mapping(exact, tensor).tensor ||
            (has_siblings && fsh_loop_self_mapping(loops, tensor).tensor))
            return true;
    }
    return lowering->fusion->segment_count > 1;
}

bool fsh_validate_schedule(FshLowering *lowering, GError **error)
{
    if (lowering->fusion->outputs.count == 0)
        return fsh_fail(error, FSH_ERROR_LOWERING,
                        "the fusion has no output, so there is nothing to compute; name one with "
                        "`output T`");
    FSH_EACH (tensor, lowering->tensors)
        if (!check_history(tensor, error))
            return false;
    if (maps_too_much(lowering)) {
        lowering->kernel_model = fsh_id_model_within_kernels(lowering->fusion, NULL);
        lowering->model = lowering->scheduled_model = lowering->kernel_model;
    }
    if (!fsh_check_parallel_types(lowering->model, error))
        return false;
    FSH_EACH (op, lowering->ops) {
        if (!check_siblings(lowering, op, error) || !check_kernel_order(op, error))
            return false;
        FSH_EACH (tensor, op->outputs)
            if (!check_types_bound_once(lowering, tensor, error) ||
                !check_rfactor_loops(lowering, tensor, error) ||
                !check_bulk_copy(lowering, tensor, error))
                return false;
    }
    return true;
}
