/* The pass that plans each kernel's loops, launch shape, frames and reads. Where one of them does
 * not hold, inlining is to blame. */
#include "ir/notation.h"
#include "lower/body.h"
#include "lower/diagnose.h"
#include "lower/nest.h"
#include "lower/passes.h"
#include "lower/reads.h"
#include "lower/resized_loops.h"
#include "lower/traversal_search.h"
#include "schedule/axis_map.h"

static void start_plans(FshLowering *lowering)
{
    FshArena *arena = lowering->arena;
    lowering->plans = FSH_NEW_ARRAY(arena, FshTensorPlan *, lowering->fusion->tensors.count);
    g_assert(lowering->fusion->segment_count > 0);
    for (int i = 0; i < lowering->fusion->segment_count; i++) {
        FSH_PUSH(arena, lowering->kernels, FSH_NEW(arena, FshKernelPlan));
        FSH_LAST(lowering->kernels)->program = lowering->program;
        FSH_LAST(lowering->kernels)->sym_pool =
            fsh_sym_index_pool_new(arena, lowering->fusion->scalars);
    }
    FSH_EACH (tensor, lowering->tensors) {
        lowering->plans[tensor->id] = FSH_NEW(arena, FshTensorPlan);
        fsh_plan(lowering, tensor)->tensor = tensor;
    }
    FSH_EACH (op, lowering->ops) {
        FshNest *nest = FSH_NEW(arena, FshNest);
        nest->plan = fsh_plan(lowering, op->outputs.items[0]);
        FSH_EACH (output, op->outputs) {
            FshTensorPlan *plan = fsh_plan(lowering, output);
            plan->nest = nest;
            plan->kernel = lowering->kernels.items[nest->plan->tensor->segment];
            FSH_PUSH(arena, plan->kernel->plans, plan);
        }
    }
}

static void choose_launch_shape(FshLowering *lowering, int segment)
{
    FshKernelPlan *kernel = lowering->kernel;
    const FshParallelDims *dims = fsh_parallel_dims(lowering->arena, lowering->model, segment);
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        kernel->sizes[type] = dims->types[type].launched;
        if (!fsh_is_literal(kernel->sizes[type], 1))
            kernel->launched |= FSH_TYPE_BIT(type);
    }
    kernel->has_whole_warps = fsh_always_divides(FSH_WARP_SIZE, kernel->sizes[FSH_TIDX]) ||
                              (dims->types[FSH_TIDX].is_warp_padded &&
                               fsh_size(kernel->sizes[FSH_TIDX]) % FSH_WARP_SIZE == 0);
}

static void diagnose_traversal(FshLowering *lowering, const FshTensorPlan *plan)
{
    FshArena *arena = lowering->arena;
    FshAxisList promoted = {0};
    int last_shared = 0;
    for (int i = 0; i < plan->tensor->loop.count; i++) {
        FSH_PUSH(arena, promoted, (FshAxis *)plan->loops[i]->promoted);
        if (fsh_loop_is_shared(plan->loops[i]))
            last_shared = i;
    }
    fsh_add_diagnosis(lowering,
                      (FshDiagnosis){FSH_CAUSE_NOT_COVERED, plan->tensor, .promoted = promoted});
    fsh_mend_by_uninlining(lowering, plan->tensor, last_shared);
}

static void plan_kernel(FshLowering *lowering, int segment)
{
    FshKernelPlan *kernel = lowering->kernel;
    int known = lowering->diagnoses.count;
    if (!fsh_build_nest(lowering))
        return;
    choose_launch_shape(lowering, segment);
    FSH_EACH (plan, kernel->plans) {
        if (fsh_find_traversal(lowering, plan))
            fsh_index_traversal(lowering, plan);
        else
            diagnose_traversal(lowering, plan);
    }
    if (lowering->diagnoses.count > known)
        return;
    FSH_EACH (plan, kernel->plans)
        if (plan->nest->plan == plan)
            fsh_trace_reads(lowering, plan);
}

static bool plan_kernels(FshLowering *lowering, GError **error)
{
    start_plans(lowering);
    for (int i = 0; i < lowering->kernels.count; i++) {
        if (!fsh_keep_going(lowering->progress, error))
            return false;
        int known = lowering->diagnoses.count;
        lowering->kernel = lowering->kernels.items[i];
        plan_kernel(lowering, i);
        if (lowering->diagnoses.count > known)
            fsh_mend_as_last_resort(lowering);
    }
    return true;
}

/* For each node, a bit for each loop that it comes from. Through a reshape it may come from one
 * twice. */
static uint64_t *source_loops(const FshTraversal *traversal)
{
    uint64_t *loops = g_new0(uint64_t, traversal->nodes.count);
    for (int id = traversal->nodes.count - 1; id >= 0; id--) {
        const FshTraversalNode *node = traversal->nodes.items[id];
        if (node->loop_position >= 0)
            loops[id] = fsh_bit(node->loop_position);
        for (int i = 0; node->use && i < 2 && node->use->outputs[i]; i++)
            loops[id] |= loops[node->use->outputs[i]->id];
    }
    return loops;
}

/* How far these loops of the tensor count together. */
static int64_t reach(const FshTensorPlan *plan, uint64_t loops)
{
    int64_t span = 1;
    for (int i = 0; i < plan->tensor->loop.count; i++) {
        const FshLoop *loop = plan->loops[i];
        const FshScalar *extent = loop->index->kind == FSH_SYM_INDEX_HARDWARE
                                      ? plan->kernel->sizes[loop->type]
                                      : loop->extent;
        if (loops & fsh_bit(i))
            span = fsh_saturating_mul(span, MAX(fsh_size(extent), 1));
    }
    return span;
}

/* A value on its way between registers, such as a matmul's product, never has a flat index. */
static int64_t index_span(const FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    bool is_flattened = tensor->memory != FSH_LOCAL || plan->reduced_types ||
                        tensor->definition->kind == FSH_UNIFORM;
    FSH_EACH (read, plan->reads)
        is_flattened |= read->producer && read->producer->tensor->memory == FSH_GLOBAL;
    if (is_flattened)
        return reach(plan, UINT64_MAX);
    int64_t span = 1;
    g_autofree uint64_t *loops = source_loops(&plan->traversal);
    FSH_EACH (node, plan->traversal.nodes)
        span = MAX(span, reach(plan, loops[node->id]));
    return span;
}

/* Half of i32 leaves room for the threads and prefetches that overrun an extent. */
static FshDType choose_index_dtype(FshLowering *lowering)
{
    FSH_EACH (tensor, lowering->tensors) {
        const FshTensorPlan *plan = fsh_plan(lowering, tensor);
        int64_t span = plan->kernel ? index_span(plan) : 0;
        if (tensor->memory == FSH_GLOBAL)
            span = MAX(span, fsh_layout_new(lowering->arena, tensor)->size);
        FSH_EACH (axis, tensor->logical)
            span = MAX(span, fsh_axis_size(axis));
        FSH_EACH (step, plan->traversal.steps)
            if (step->transform->kind == FSH_RESIZE)
                span = MAX(span, fsh_saturating_add(ABS(fsh_size(step->transform->left)),
                                                    fsh_size(step->inputs[0]->extent)));
        if (span > INT32_MAX / 2)
            return FSH_I64;
    }
    return FSH_I32;
}

static void name_loop_indices(FshLowering *lowering, FshLoop *loop, int *count)
{
    if (fsh_loop_iterates(loop) || loop->type == FSH_UNSWITCH) {
        FshKernelBuilder *builder = lowering->builder;
        loop->variable =
            fsh_variable_new(builder, fsh_arena_printf(lowering->arena, "i%d", (*count)++),
                             builder->program->index_dtype);
        *fsh_loop_axis(lowering->program, loop->variable) = loop->promoted;
    }
    FSH_EACH (child, loop->children)
        if (child->loop)
            name_loop_indices(lowering, child->loop, count);
}

static FshKernel *new_kernel(FshLowering *lowering, const FshKernelPlan *plan, const char *name)
{
    FshKernel *kernel = FSH_NEW(lowering->arena, FshKernel);
    kernel->name = fsh_unique_name(lowering->builder, name);
    kernel->fixed_threads = 1;
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        const FshScalar *size = plan->sizes[type];
        kernel->dims[type] = fsh_size(size);
        kernel->dim_formulas[type] = fsh_scalar_text(lowering->arena, size);
        if (fsh_is_thread_type(type))
            kernel->fixed_threads =
                size->is_constant ? fsh_saturating_mul(kernel->fixed_threads, fsh_size(size)) : 0;
    }
    return kernel;
}

/* Lowering leaves out whatever an empty axis makes pointless, so the kernel serves no other size.
 */
static void require_empty_sizes(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans)
        FSH_EACH (axis, plan->tensor->logical)
            if (!axis->extent->is_constant && fsh_size(axis->extent) == 0)
                fsh_require_at_launch(
                    lowering, true,
                    fsh_arena_printf(lowering->arena, "%s = 0",
                                     fsh_scalar_text(lowering->arena, axis->extent)),
                    "it was generated for an empty axis");
}

/* With the size of the block as well, the compiler can drop the predicates of a loop's first trips.
 */
static void require_specialised_sizes(FshLowering *lowering)
{
    FshKernel *kernel = lowering->kernel->kernel;
    kernel->promises_block = lowering->fusion->specialised.count && kernel->fixed_threads;
    FSH_EACH (symbol, lowering->fusion->specialised)
        fsh_require_at_launch(
            lowering, true,
            fsh_arena_printf(lowering->arena, "%s = %" PRId64, symbol->name, fsh_size(symbol)),
            "`specialize` made it a constant");
}

static void require_room_in_block(FshLowering *lowering)
{
    const FshScalar *width = lowering->kernel->sizes[FSH_TIDX];
    FSH_EACH (loop, lowering->kernel->loops)
        if (loop->type == FSH_TIDX && width->is_constant && !loop->extent->is_constant)
            fsh_require_at_launch(lowering, true,
                                  fsh_arena_printf(lowering->arena, "%s is at most %s",
                                                   fsh_scalar_text(lowering->arena, loop->extent),
                                                   fsh_scalar_text(lowering->arena, width)),
                                  "the block has a fixed width");
}

bool fsh_build_loops(FshLowering *lowering, GError **error)
{
    if (!plan_kernels(lowering, error))
        return false;
    if (lowering->diagnoses.count > 0)
        return true;
    FshKernelPlanList all = lowering->kernels;
    lowering->kernels = (FshKernelPlanList){0};
    FSH_EACH (plan, all)
        if (plan->plans.count > 0)
            FSH_PUSH(lowering->arena, lowering->kernels, plan);

    FshProgram *program = lowering->program;
    program->index_dtype = choose_index_dtype(lowering);
    int loop_count = 0;
    FSH_EACH (plan, lowering->kernels) {
        const char *name = fsh_arena_printf(lowering->arena, "fusion_%d", program->kernels.count);
        plan->kernel = new_kernel(lowering, plan, lowering->kernels.count > 1 ? name : "fusion");
        FSH_PUSH(lowering->arena, program->kernels, plan->kernel);
        name_loop_indices(lowering, plan->root, &loop_count);
    }
    fsh_for_each_kernel(lowering, require_empty_sizes);
    fsh_for_each_kernel(lowering, require_specialised_sizes);
    fsh_for_each_kernel(lowering, require_room_in_block);
    fsh_for_each_kernel(lowering, fsh_require_uncut_loops);
    return fsh_for_each_kernel(lowering, fsh_write_body);
}
