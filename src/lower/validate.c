/* The pass that refuses what no loop nest could mean. */
#include "base/limits.h"
#include "idmodel/parallel_types.h"
#include "lower/copy_kinds.h"
#include "lower/diagnose.h"
#include "lower/passes.h"
#include "schedule/state.h"

/* The type that came first stays. */
static void check_one_type_for_each_loop(FshLowering *lowering, const FshTensor *tensor)
{
    if (!lowering->diagnoses.count && fsh_check_parallel_types(lowering->model, NULL))
        return;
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
    if (tensor->is_input)
        return;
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

static const FshOrigin *loops_origin(const FshLowering *lowering, const FshTensor *tensor)
{
    return fsh_step_origins(lowering->fusion, tensor)->loops;
}

static bool have_same_loops(const FshLowering *lowering, const FshTensor *a, const FshTensor *b)
{
    const FshValGraph *loops = fsh_id_model_graph(lowering->model, FSH_MODE_LOOP);
    bool is_alike = a->loop.count == b->loop.count;
    for (int i = 0; is_alike && i < a->loop.count; i++)
        is_alike = fsh_mapped(loops, a->loop.items[i], b->loop.items[i]);
    return is_alike;
}

/* The sibling that was scheduled last has the loops that the user wants. */
static void check_siblings(FshLowering *lowering, const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    if (!op || op->outputs.count == 1 || tensor != op->outputs.items[0])
        return;
    const FshTensor *last = tensor;
    const FshTensor *unlike = NULL;
    FSH_EACH (sibling, op->outputs)
        if (fsh_is_later_step(lowering->fusion, loops_origin(lowering, sibling),
                              loops_origin(lowering, last)))
            last = sibling;
    FSH_EACH (sibling, op->outputs)
        if (!unlike && !have_same_loops(lowering, last, sibling))
            unlike = sibling;
    if (!unlike)
        return;
    fsh_add_diagnosis(lowering, (FshDiagnosis){FSH_CAUSE_SIBLINGS_DIFFER, last, unlike,
                                               .origin = loops_origin(lowering, last)});
    FSH_EACH (sibling, op->outputs)
        if (sibling != last)
            fsh_mend_by_freeing_loops(lowering, sibling);
    fsh_add_mend(lowering,
                 (FshStep){FSH_STEP_PROPAGATE, last->name,
                           .names = fsh_tensor_names(lowering->arena, last->definition->outputs)});
}

/* Propagating from a producer can put the loops back before the transforms that rfactor fixed. */
static void check_rfactor_loops(FshLowering *lowering, const FshTensor *tensor)
{
    if (!fsh_tensor_has_reduction(tensor))
        return;
    FSH_EACH (axis, tensor->loop) {
        if (!axis->is_rfactor || fsh_axis_position(tensor->logical, axis) >= 0 ||
            fsh_axis_position(fsh_defining_axes(lowering->arena, tensor), axis) < 0)
            continue;
        fsh_add_diagnosis(lowering,
                          (FshDiagnosis){FSH_CAUSE_LOOP_BEFORE_RFACTOR, tensor, .axes = {axis},
                                         .origin = loops_origin(lowering, tensor)});
        fsh_mend_by_logical_loops(lowering, tensor);
        return;
    }
}

static void check_bulk_copy(FshLowering *lowering, const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    if (!op)
        return;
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
            fsh_add_mend(lowering, (FshStep){FSH_STEP_MEMORY, tensor->name, .choice = FSH_SHARED});
            return;
        }
        fsh_mend_by_type(lowering, axis, FSH_SERIAL);
    }
}

static void check_global_storage(FshLowering *lowering, const FshTensor *tensor)
{
    if (tensor->memory != FSH_GLOBAL)
        return;
    FshStepOrigins origins = *fsh_step_origins(lowering->fusion, tensor);
    if (!fsh_allocation_descends(lowering->arena, tensor)) {
        fsh_add_diagnosis(lowering, (FshDiagnosis){FSH_CAUSE_ALLOCATION_BEFORE_RESHAPE, tensor,
                                                   .origin = origins.allocation});
        fsh_add_mend(lowering, (FshStep){FSH_STEP_SET_ALLOCATION, .tensor = tensor->name,
                                         .choice = FSH_AS_LOGICAL});
    }
    if (tensor->stages) {
        fsh_add_diagnosis(lowering, (FshDiagnosis){FSH_CAUSE_CIRCULAR_IN_GLOBAL, tensor,
                                                   .origin = origins.circular_buffer});
        fsh_add_mend(lowering, (FshStep){FSH_STEP_CIRCULAR_BUFFER, .tensor = tensor->name,
                                         .choice = FSH_SWITCHED_OFF});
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
        fsh_add_mend(lowering, (FshStep){FSH_STEP_MEMORY, producer->name, .choice = FSH_GLOBAL});
    }
    return true;
}

static void (*const checks[])(FshLowering *lowering, const FshTensor *tensor) = {
    check_rfactor_loops,    check_siblings,  check_one_type_for_each_loop,
    check_types_bound_once, check_bulk_copy, check_global_storage,
};

bool fsh_validate_schedule(FshLowering *lowering, GError **error)
{
    if (lowering->fusion->outputs.count == 0)
        return fsh_fail(error, FSH_ERROR_LOWERING,
                        "the fusion has no output, so there is nothing to compute; name one with "
                        "`output T`");
    if (!FSH_ALL(tensor, lowering->tensors, check_history(tensor, error)))
        return false;
    FSH_EACH (op, lowering->ops)
        if (!fsh_check_copy_kind(lowering, op, error) || !check_kernel_order(lowering, op, error))
            return false;
    /* The mends of one check may replace the loops that those of the next would name. */
    for (size_t i = 0; i < G_N_ELEMENTS(checks) && lowering->diagnoses.count == 0; i++)
        FSH_EACH (tensor, lowering->tensors)
            checks[i](lowering, tensor);
    return true;
}
