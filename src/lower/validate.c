/* The pass that refuses what no loop nest could mean. */
#include "base/limits.h"
#include "ir/layout.h"
#include "ir/notation.h"
#include "lower/copy_kinds.h"
#include "lower/diagnose.h"
#include "schedule/state.h"

/* The type that came first stays. */
static void check_one_type_for_each_loop(FshLowering *lowering, const FshTensor *tensor)
{
    FshAxisList axes = fsh_tensor_axes(lowering->arena, tensor);
    FSH_EACH (axis, axes) {
        const FshAxis *first =
            axis->parallel == FSH_SERIAL ? axis : fsh_binding_axis(lowering, axis);
        if (first->parallel == axis->parallel)
            continue;
        fsh_add_diagnosis(lowering,
                          (FshDiagnosis){FSH_CAUSE_TWO_TYPES, tensor, .axes = {first, axis},
                                         .origin = axis->parallelized_by});
        fsh_mend_by_type(lowering, axis, FSH_SERIAL);
    }
}

static void diagnose_type_twice(FshLowering *lowering, const FshAxis *a, const FshAxis *b,
                                FshParallelType type)
{
    const FshAxis *last = fsh_binding_axis(lowering, b);
    const FshAxis *other = fsh_binding_axis(lowering, a);
    if (fsh_is_later_step(lowering->fusion, other->parallelized_by, last->parallelized_by))
        last = other;
    fsh_add_diagnosis(lowering,
                      (FshDiagnosis){FSH_CAUSE_TYPE_TWICE, a->tensor, .axes = {a, b, last},
                                     .type = type, .origin = last->parallelized_by});
    if (!g_hash_table_contains(lowering->mended_axes, last))
        fsh_mend_by_serial_loop(lowering, last);
}

static void check_types_bound_once(FshLowering *lowering, const FshTensor *tensor)
{
    const FshAxis *bound[FSH_PARALLEL_TYPE_COUNT] = {0};
    FSH_EACH (axis, tensor->loop) {
        FshParallelType type = fsh_spread_parallel_type(lowering->model, axis);
        if (!fsh_is_hardware_type(type) || axis->kind == FSH_AXIS_BROADCAST)
            continue;
        if (bound[type])
            diagnose_type_twice(lowering, bound[type], axis, type);
        else
            bound[type] = axis;
    }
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

static void check_bulk_copy(FshLowering *lowering, const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    const FshTensor *source = op->operands.count ? op->operands.items[0].tensor : NULL;
    bool is_load =
        op->kind == FSH_POINTWISE && op->op == FSH_OP_SET && source && source->memory == FSH_GLOBAL;
    FSH_EACH (axis, tensor->loop) {
        if (axis->parallel != FSH_BULK || (is_load && tensor->memory == FSH_SHARED))
            continue;
        fsh_add_diagnosis(lowering,
                          (FshDiagnosis){FSH_CAUSE_BULK_IS_NO_COPY, tensor, .axes = {axis},
                                         .origin = axis->parallelized_by});
        if (is_load && tensor->memory == FSH_LOCAL) {
            fsh_add_mend(lowering, (FshMend){FSH_MEND_MEMORY, tensor, .value = FSH_SHARED});
            return;
        }
        fsh_mend_by_type(lowering, axis, FSH_SERIAL);
    }
}

static void check_global_storage(FshLowering *lowering, const FshTensor *tensor)
{
    if (tensor->memory != FSH_GLOBAL)
        return;
    FshStorageOrigins origins = *fsh_storage_origins(lowering->fusion, tensor);
    if (!fsh_allocation_descends(lowering->arena, tensor)) {
        fsh_add_diagnosis(lowering, (FshDiagnosis){FSH_CAUSE_ALLOCATION_BEFORE_RESHAPE, tensor,
                                                   .origin = origins.allocation});
        fsh_add_mend(lowering, (FshMend){FSH_MEND_ALLOCATE_AS_LOGICAL, .tensor = tensor});
    }
    if (tensor->stages) {
        fsh_add_diagnosis(lowering, (FshDiagnosis){FSH_CAUSE_CIRCULAR_IN_GLOBAL, tensor,
                                                   .origin = origins.circular_buffer});
        fsh_add_mend(lowering, (FshMend){FSH_MEND_DROP_CIRCULAR_BUFFER, .tensor = tensor});
    }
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

static bool check_kernel_order(FshLowering *lowering, const FshOp *op, GError **error)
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
        if (producer->memory == FSH_GLOBAL)
            continue;
        fsh_add_diagnosis(lowering, (FshDiagnosis){FSH_CAUSE_CROSS_KERNEL, producer, consumer,
                                                   .origin = op->origin});
        fsh_add_mend(lowering, (FshMend){FSH_MEND_MEMORY, producer, .value = FSH_GLOBAL});
    }
    return true;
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
    if (!fsh_check_parallel_types(lowering->model, NULL)) {
        FSH_EACH (tensor, lowering->tensors)
            check_one_type_for_each_loop(lowering, tensor);
        return true;
    }
    FSH_EACH (op, lowering->ops) {
        if (!fsh_check_copy_kind(lowering, op, error) || !check_siblings(lowering, op, error) ||
            !check_kernel_order(lowering, op, error))
            return false;
        FSH_EACH (tensor, op->outputs) {
            if (!check_rfactor_loops(lowering, tensor, error))
                return false;
            check_types_bound_once(lowering, tensor);
            check_bulk_copy(lowering, tensor);
            check_global_storage(lowering, tensor);
        }
    }
    return true;
}
