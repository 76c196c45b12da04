/* The pass that gives each tensor its buffers, and a place in the nest for them. */
#include "lower/allocate.h"

#include "lower/body.h"
#include "lower/diagnose.h"
#include "lower/dims.h"
#include "lower/global_storage.h"
#include "lower/guards.h"
#include "lower/nest.h"
#include "lower/passes.h"
#include "lower/values.h"
#include "schedule/state.h"

/* As far in as the tensor is inlined, but outside any unrolled loop. */
static int allocation_position(FshLowering *lowering, const FshTensorPlan *plan)
{
    int position = 0;
    FshLoopList around = fsh_loops_between(lowering->arena, plan->kernel->root, plan->nest);
    FSH_EACH (loop, around) {
        if (position == plan->tensor->compute_at || loop->type == FSH_UNROLL)
            break;
        position += plan->loops[position] == loop;
    }
    return position;
}

static bool is_computed_inside(const FshTensorPlan *plan, const FshLoop *loop)
{
    return plan && plan->kernel == loop->kernel && fsh_encloses(loop, plan->nest);
}

static void diagnose_circular_buffer(FshLowering *lowering, FshTensorPlan *plan,
                                     FshDiagnosis diagnosis)
{
    plan->circular_loop = NULL;
    diagnosis.origin = fsh_step_origins(lowering->fusion, plan->tensor)->circular_buffer;
    fsh_add_diagnosis(lowering, diagnosis);
    fsh_add_mend(lowering, (FshStep){FSH_STEP_CIRCULAR_BUFFER, .tensor = plan->tensor->name,
                                     .choice = FSH_SWITCHED_OFF});
}

static void choose_circular_loop(FshLowering *lowering, FshStorage *storage)
{
    FshTensorPlan *plan = storage->plan;
    const FshTensor *tensor = plan->tensor;
    for (int i = 0; i < storage->position; i++)
        if (fsh_loop_iterates(plan->loops[i]) && plan->traversal.slots[i])
            plan->circular_loop = plan->loops[i];
    if (!plan->circular_loop) {
        FshCauseKind kind =
            tensor->compute_at ? FSH_CAUSE_CIRCULAR_ONE_TRIP : FSH_CAUSE_CIRCULAR_NOT_INLINED;
        diagnose_circular_buffer(lowering, plan, (FshDiagnosis){kind, .tensor = tensor});
        return;
    }
    FSH_EACH (read, plan->reads) {
        if (!is_computed_inside(read->producer, plan->circular_loop))
            continue;
        const FshAxis *axis = tensor->loop.items[fsh_nest_position(plan, plan->circular_loop)];
        diagnose_circular_buffer(lowering, plan,
                                 (FshDiagnosis){FSH_CAUSE_CIRCULAR_SOURCE_INSIDE,
                                                read->producer->tensor, tensor, .axes = {axis}});
        return;
    }
}

static FshLoop *choose_scope(const FshStorage *storage)
{
    const FshTensorPlan *plan = storage->plan;
    FshLoop *scope = storage->position ? plan->loops[storage->position - 1] : plan->kernel->root;
    if (plan->circular_loop)
        scope = plan->circular_loop->nest.parent;
    FSH_EACH (read, plan->readers)
        scope = fsh_common_loop(scope, read->consumer->nest);
    return scope;
}

void fsh_set_padding(FshLowering *lowering, FshStorage *storage, int padding)
{
    storage->padding = padding;
    storage->stage_size = fsh_set_strides(lowering, storage);
    int stages = MAX(storage->plan->tensor->stages, 1);
    storage->buffer->size = MAX(fsh_saturating_mul(fsh_size(storage->stage_size), stages), 1);
}

static void check_swizzle(FshLowering *lowering, const FshStorage *storage)
{
    const FshTensor *tensor = storage->plan->tensor;
    for (int i = 0; i < 2 && tensor->swizzle[i]; i++) {
        int position = fsh_axis_position(tensor->loop, tensor->swizzle[i]);
        bool is_kept = false;
        bool is_usable = false;
        FSH_EACH (dim, storage->dims) {
            int64_t size = fsh_size(dim.extent);
            bool wraps = dim.extent->is_constant && (size & (size - 1)) == 0;
            is_kept |= position >= 0 && dim.loop_position == position;
            is_usable |= position >= 0 && dim.loop_position == position && (i == 0 || wraps);
        }
        if (is_usable ||
            (position >= 0 && storage->plan->loops[position]->index->kind == FSH_SYM_INDEX_ZERO))
            continue;
        fsh_add_diagnosis(
            lowering,
            (FshDiagnosis){is_kept ? FSH_CAUSE_SWIZZLE_EXTENT : FSH_CAUSE_SWIZZLE_NOT_KEPT, tensor,
                           .axes = {tensor->swizzle[i]},
                           .origin = fsh_step_origins(lowering->fusion, tensor)->swizzle});
        fsh_add_mend(lowering, (FshStep){FSH_STEP_SWIZZLE, .tensor = tensor->name,
                                         .choice = FSH_SWITCHED_OFF});
        return;
    }
}

static void allocate_working_copy(FshLowering *lowering, FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    FshMemory memory = plan->working_memory;
    FshStorage *storage = plan->working = FSH_NEW(lowering->arena, FshStorage);
    storage->plan = plan;
    storage->position = allocation_position(lowering, plan);
    fsh_choose_dims(lowering, storage, memory);
    if (tensor->stages)
        choose_circular_loop(lowering, storage);
    if (memory == FSH_SHARED)
        check_swizzle(lowering, storage);
    storage->scope = choose_scope(storage);
    storage->writers = fsh_one_writer_predicates(lowering, fsh_idle_types(plan, memory));

    storage->elements = MAX(tensor->stages, 1);
    for (int i = 0; i < storage->dims.count; i++) {
        FshDim *dim = &storage->dims.items[i];
        if (memory == FSH_LOCAL)
            dim->extent = fsh_specialise(lowering, dim->extent, tensor, dim->axis);
        storage->elements = fsh_saturating_mul(storage->elements, fsh_size(dim->extent));
    }
    const char *name =
        plan->global ? fsh_arena_printf(lowering->arena, "%s_copy", tensor->name) : tensor->name;
    storage->buffer =
        fsh_buffer_new(lowering->builder, name, tensor->dtype, memory, FSH_BUFFER_INTERMEDIATE, 1);
    fsh_hold_tensor(lowering->arena, lowering->program, storage->buffer, tensor, NULL);
    fsh_set_padding(lowering, storage, memory == FSH_SHARED ? MAX(tensor->padding, 0) : 0);
    if (memory == FSH_SHARED)
        FSH_PUSH(lowering->arena, plan->kernel->kernel->shared, storage->buffer);
    if (memory == FSH_LOCAL) {
        storage->buffer->is_scalar = storage->dims.count == 0 && !tensor->stages;
        fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_COMPUTE, plan));
        fsh_append_declare(lowering->builder,
                           &fsh_child_towards(storage->scope, plan->nest)->before, storage->buffer);
    }
}

bool fsh_allocate_storage(FshLowering *lowering, GError **error G_GNUC_UNUSED)
{
    FSH_EACH (tensor, lowering->tensors) {
        FshTensorPlan *plan = fsh_plan(lowering, tensor);
        lowering->kernel = plan->kernel;
        if (tensor->memory == FSH_GLOBAL)
            plan->working = plan->global = fsh_global_storage(lowering, plan);
        if (plan->has_working_copy)
            allocate_working_copy(lowering, plan);
        FSH_EACH (read, plan->readers)
            plan->working->buffer->is_volatile |= (read->crossed & FSH_BLOCK_TYPES) != 0;
    }
    FSH_EACH (output, lowering->fusion->outputs)
        if (output->aliased_input)
            fsh_write_in_place(lowering, fsh_plan(lowering, output));
    return fsh_for_each_kernel(lowering, fsh_write_body);
}

int64_t fsh_allocated_elements(const FshLowering *lowering, const FshTensor *tensor)
{
    const FshTensorPlan *plan = fsh_plan_of(lowering, tensor);
    return plan && tensor->memory != FSH_GLOBAL ? plan->working->elements : -1;
}
