/* The pass that surrounds each reduction with the tasks that start and finish it. */
#include "lower/reductions.h"

#include "lower/address.h"
#include "lower/body.h"
#include "lower/combine.h"
#include "lower/guards.h"
#include "lower/nest.h"
#include "lower/passes.h"
#include "lower/scans.h"
#include "lower/values.h"

/* Elements or values that a thread holds at once, for an online stage or a group. */
enum { MOST_HELD = 128 };

static FshAxisKind kind_along(const FshTensorPlan *plan, const FshLoop *loop)
{
    if (!fsh_loop_iterates(loop) || !fsh_loop_is_in_traversal(plan, loop))
        return FSH_AXIS_BROADCAST;
    return plan->tensor->loop.items[fsh_nest_position(plan, loop)]->kind;
}

static FshLoopList kept_loops_inside(FshArena *arena, const FshTensorPlan *plan,
                                     const FshLoop *outer)
{
    FshLoopList kept = {0};
    FshLoopList loops = fsh_loops_between(arena, outer, plan->nest);
    FSH_EACH (loop, loops)
        if (kind_along(plan, loop) == FSH_AXIS_ITERATION)
            FSH_PUSH(arena, kept, loop);
    return kept;
}

static bool reduces_blocks(const FshTensorPlan *plan)
{
    return plan->reduced_types & FSH_BLOCK_TYPES;
}

/* Its trips are combined across threads together, behind one set of barriers. */
static bool is_grouped(const FshTensorPlan *plan, const FshLoop *loop)
{
    return loop->type == FSH_GROUP && plan->reduced_types && !fsh_loop_is_shared(loop) &&
           kind_along(plan, loop) == FSH_AXIS_ITERATION;
}

/* The outermost of the loops that the tensor reduces along or groups; failing that, its own place.
 */
static FshNest *serial_nest_of(const FshTensorPlan *plan)
{
    FshNest *nest = plan->nest;
    for (FshLoop *loop = plan->nest->parent; loop; loop = loop->nest.parent)
        if (kind_along(plan, loop) == FSH_AXIS_REDUCTION || is_grouped(plan, loop))
            nest = &loop->nest;
    return nest;
}

/* The last block to arrive can finish alone if nothing that follows needs the other blocks. */
static void leave_to_last_block(FshLowering *lowering, FshReduction *reduction)
{
    const FshLoop *scope = reduction->grid_scope;
    while (scope->nest.parent && !scope->variable)
        scope = scope->nest.parent;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FshTensorPlanList following = {0};
    FSH_PUSH(lowering->arena, following, reduction->plan);
    for (int i = 0; i < following.count; i++) {
        FshTensorPlan *plan = following.items[i];
        if (plan->last_block_of || plan->tensor->definition->kind == FSH_SCAN ||
            (plan->bound_types & reduction->plan->reduced_types & FSH_BLOCK_TYPES))
            return;
        if (i > 0 &&
            (reduces_blocks(plan) || !fsh_encloses(scope, &serial_nest_of(plan)->parent->nest)))
            return;
        FSH_EACH (output, plan->tensor->definition->outputs)
            FSH_EACH (read, fsh_plan(lowering, output)->readers)
                if (g_hash_table_add(seen, read->consumer))
                    FSH_PUSH(lowering->arena, following, read->consumer);
    }
    reduction->is_last = fsh_sym_index_opaque(lowering->kernel->sym_pool, NULL);
    FSH_EACH (plan, following)
        FSH_EACH (output, plan->tensor->definition->outputs)
            fsh_plan(lowering, output)->last_block_of = reduction;
}

static void plan_grid_stage(FshLowering *lowering, FshReduction *reduction)
{
    FshTensorPlan *plan = reduction->plan;
    reduction->grid_scope = lowering->kernel->root;
    FSH_EACH (output, plan->tensor->definition->outputs) {
        FSH_EACH (read, fsh_plan(lowering, output)->readers) {
            FshLoop *common = fsh_common_loop(plan->nest->parent, read->consumer->nest);
            if (common->nest.depth > reduction->grid_scope->nest.depth)
                reduction->grid_scope = common;
        }
    }
    reduction->grid_loops = kept_loops_inside(lowering->arena, plan, reduction->grid_scope);
    leave_to_last_block(lowering, reduction);
}

void fsh_plan_reductions(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans) {
        if (plan->nest->plan != plan || !fsh_tensor_has_reduction(plan->tensor))
            continue;
        FshReduction *reduction = FSH_NEW(lowering->arena, FshReduction);
        reduction->plan = plan;
        reduction->serial_nest = serial_nest_of(plan);
        if (reduction->serial_nest->loop)
            reduction->inner_loops =
                kept_loops_inside(lowering->arena, plan, reduction->serial_nest->parent);
        FSH_EACH (output, plan->tensor->definition->outputs)
            fsh_plan(lowering, output)->reduction = reduction;
        if (reduces_blocks(plan))
            plan_grid_stage(lowering, reduction);
    }
}

static bool can_accumulate_in_place(const FshLowering *lowering, const FshReduction *reduction)
{
    const FshTensor *first = reduction->plan->tensor;
    if (reduction->plan->reduced_types || first->uses_tensor_cores ||
        first->definition->kind == FSH_ONLINE)
        return false;
    FSH_EACH (output, first->definition->outputs) {
        const FshTensorPlan *plan = fsh_plan(lowering, output);
        /* One register is better than memory, but a whole array of them may not fit. */
        bool is_worthwhile = plan->working_memory == FSH_LOCAL || reduction->inner_loops.count > 0;
        if (!is_worthwhile || plan->working_memory != reduction->plan->working_memory ||
            (plan->global && plan->global != plan->working) ||
            fsh_accumulator_dtype(lowering, output) != output->dtype)
            return false;
    }
    return true;
}

static void declare_accumulators(FshLowering *lowering, FshReduction *reduction)
{
    const FshTensor *first = reduction->plan->tensor;
    int64_t size = 1;
    FSH_EACH (loop, reduction->inner_loops)
        size *= fsh_size(fsh_specialise(lowering, loop->extent, first, loop->members.items[0]));
    for (int i = 0; i < first->definition->outputs.count; i++) {
        const FshTensor *output = first->definition->outputs.items[i];
        reduction->arrays[i] = fsh_buffer_new(
            lowering->builder, fsh_arena_printf(lowering->arena, "%s_acc", output->name),
            fsh_accumulator_dtype(lowering, output), FSH_LOCAL, FSH_BUFFER_SCRATCH, MAX(size, 1));
        fsh_append_declare(lowering->builder, &reduction->serial_nest->before,
                           reduction->arrays[i]);
    }
}

/* 0 unless they are all constants, and few. */
static int count_trips(FshLoopList loops)
{
    int64_t trips = 1;
    FSH_EACH (loop, loops)
        trips = loop->extent->is_constant ? fsh_saturating_mul(trips, fsh_size(loop->extent)) : 0;
    return trips <= MOST_HELD ? (int)trips : 0;
}

static bool declare_run(FshLowering *lowering, FshReduction *reduction)
{
    const FshTensorPlan *plan = reduction->plan;
    const FshOp *op = plan->tensor->definition;
    if (op->kind != FSH_ONLINE || op->operands.count > 1 || !reduction->serial_nest->loop)
        return false;
    FshLoopList loops =
        fsh_loops_between(lowering->arena, reduction->serial_nest->parent, plan->nest);
    reduction->run_loops =
        FSH_SELECT(lowering->arena, loop, loops, kind_along(plan, loop) == FSH_AXIS_REDUCTION);
    int size = count_trips(reduction->run_loops) * count_trips(reduction->inner_loops);
    if (size == 0 || size > MOST_HELD)
        return false;
    reduction->run = fsh_buffer_new(lowering->builder,
                                    fsh_arena_printf(lowering->arena, "%s_run", plan->tensor->name),
                                    plan->tensor->dtype, FSH_LOCAL, FSH_BUFFER_SCRATCH, size);
    fsh_append_declare(lowering->builder, &reduction->serial_nest->before, reduction->run);
    return true;
}

/* Of the kept loops around a reduction's last steps, those that are not grouped. */
static FshLoopList lone_loops(FshArena *arena, const FshReduction *reduction, FshLoopList loops)
{
    FshLoopList grouped = FSH_SELECT(arena, loop, loops, is_grouped(reduction->plan, loop));
    return count_trips(grouped) ? FSH_SELECT(arena, loop, loops, !FSH_HAS(grouped, loop)) : loops;
}

static const char *combining(FshLowering *lowering, FshTypeSet types)
{
    if (!types)
        return "store the result";
    return fsh_arena_printf(lowering->arena, "combine along %s",
                            fsh_types_text(lowering->arena, types));
}

static void expand(FshLowering *lowering, FshReduction *reduction)
{
    FshTensorPlan *plan = reduction->plan;
    FshNest *nest = reduction->serial_nest;
    fsh_add_task(lowering, plan, FSH_TASK_INITIALISE, &nest->before, reduction->inner_loops,
                 "start from the identity");
    if (!reduction->is_in_place)
        fsh_add_task(lowering, plan, FSH_TASK_FINISH, &nest->after,
                     lone_loops(lowering->arena, reduction, reduction->inner_loops),
                     combining(lowering, plan->reduced_types & FSH_THREAD_TYPES));
    if (!reduction->grid_scope)
        return;
    FshBlock *after = &fsh_child_towards(reduction->grid_scope, plan->nest)->after;
    fsh_add_task(lowering, plan, FSH_TASK_MEET, after, (FshLoopList){0},
                 reduction->is_last ? "count the blocks that are done" : "wait for all blocks");
    fsh_add_task(lowering, plan, FSH_TASK_FINISH_GRID, after, (FshLoopList){0},
                 combining(lowering, plan->reduced_types & FSH_BLOCK_TYPES));
}

static void choose_accumulators(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans) {
        FshReduction *reduction = plan->reduction;
        if (!reduction || reduction->plan != plan)
            continue;
        reduction->is_in_place = can_accumulate_in_place(lowering, reduction);
        fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_INITIALISE, plan));
        if (!declare_run(lowering, reduction) && !reduction->is_in_place &&
            reduction->inner_loops.count > 0)
            declare_accumulators(lowering, reduction);
    }
}

static void expand_all(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans)
        if (plan->reduction && plan->reduction->plan == plan)
            expand(lowering, plan->reduction);
    fsh_expand_scans(lowering);
    fsh_write_body(lowering);
}

bool fsh_expand_reductions(FshLowering *lowering, GError **error G_GNUC_UNUSED)
{
    /* Accumulators may specialise the kernel, which the loops written afterwards must see. */
    fsh_for_each_kernel(lowering, choose_accumulators);
    fsh_for_each_kernel(lowering, fsh_declare_scans);
    return fsh_for_each_kernel(lowering, expand_all);
}

/* The statements of a reduction's tasks. */

static const FshOp *op_of(const FshReduction *reduction)
{
    return reduction->plan->tensor->definition;
}

static FshTensorPlan *output_plan(FshLowering *lowering, const FshReduction *reduction, int index)
{
    return fsh_plan(lowering, op_of(reduction)->outputs.items[index]);
}

static FshPartial accumulators(FshLowering *lowering, const FshReduction *reduction)
{
    FshPartial places = {0};
    for (int i = 0; i < op_of(reduction)->outputs.count; i++) {
        if (reduction->is_in_place) {
            FshStorage *storage = output_plan(lowering, reduction, i)->working;
            places.parts[i] = fsh_load(lowering->builder, fsh_written_access(lowering, storage));
        } else if (reduction->arrays[i]) {
            const FshExpr *index = fsh_flat_loops(lowering, reduction->inner_loops).index;
            places.parts[i] =
                fsh_load(lowering->builder, (FshAccess){reduction->arrays[i], index, {0}});
        } else {
            places.parts[i] = reduction->scalars[i];
        }
    }
    return places;
}

static void declare_scalars(FshLowering *lowering, FshBlock *block, FshReduction *reduction,
                            FshPartial values)
{
    FshPartial variables = fsh_let_parts(lowering, block, op_of(reduction), values);
    memcpy(reduction->scalars, variables.parts, sizeof reduction->scalars);
}

/* With no serial loop, a thread's part is its one element. */
static bool takes_one_element(const FshReduction *reduction)
{
    return !reduction->is_in_place && !reduction->serial_nest->loop;
}

static bool is_unguarded(FshLowering *lowering, const FshReduction *reduction)
{
    return fsh_work_predicates(lowering, reduction->plan, NULL).count == 0;
}

static const FshExpr *run_element(FshLowering *lowering, const FshReduction *reduction)
{
    FshFlatIndex at = fsh_flat_extend(lowering, fsh_flat_loops(lowering, reduction->inner_loops),
                                      fsh_flat_loops(lowering, reduction->run_loops));
    return fsh_load(lowering->builder, (FshAccess){reduction->run, at.index, {0}});
}

static FshPartial total_of_run(FshLowering *lowering, FshBlock *block,
                               const FshReduction *reduction)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshOp *op = op_of(reduction);
    FshPartial total = fsh_let_parts(lowering, block, op, fsh_identity(lowering, op));
    const FshExpr *element = run_element(lowering, reduction);
    fsh_append_assign(builder, fsh_open_loops(lowering, block, reduction->run_loops),
                      total.parts[0], fsh_binary(builder, FSH_OP_MAXIMUM, total.parts[0], element));
    fsh_append_assign(builder, fsh_open_loops(lowering, block, reduction->run_loops),
                      total.parts[1],
                      fsh_binary(builder, FSH_OP_ADD, total.parts[1],
                                 fsh_shifted_exp(lowering, element, total.parts[0])));
    return total;
}

static void initialise(FshLowering *lowering, FshBlock *block, FshReduction *reduction)
{
    FshPartial identity = fsh_identity(lowering, op_of(reduction));
    if (reduction->run) {
        if (!is_unguarded(lowering, reduction))
            fsh_append_assign(lowering->builder,
                              fsh_open_loops(lowering, block, reduction->run_loops),
                              run_element(lowering, reduction), identity.parts[0]);
        return;
    }
    if (!reduction->is_in_place && !reduction->arrays[0]) {
        if (!takes_one_element(reduction) || !is_unguarded(lowering, reduction))
            declare_scalars(lowering, block, reduction, identity);
        return;
    }
    FshPartial places = accumulators(lowering, reduction);
    for (int i = 0; i < op_of(reduction)->outputs.count; i++) {
        if (reduction->is_in_place)
            fsh_guard_store(lowering, output_plan(lowering, reduction, i)->working);
        fsh_append_assign(lowering->builder, block, places.parts[i], identity.parts[i]);
    }
}

static void accumulate(FshLowering *lowering, FshBlock *block, FshReduction *reduction)
{
    FshTensorPlan *plan = reduction->plan;
    bool is_online = op_of(reduction)->kind == FSH_ONLINE;
    FshPartial more = {{NULL, fsh_number(lowering->builder, is_online, FSH_F32),
                        fsh_number(lowering->builder, 1, FSH_I64)}};
    for (int i = 0; i < MIN(plan->reads.count, 3); i++)
        more.parts[i] =
            fsh_load(lowering->builder, fsh_read_access(lowering, plan->reads.items[i]));
    fsh_guard_work(lowering, plan, reduction->is_in_place ? plan->working : NULL);
    if (reduction->run)
        fsh_append_assign(lowering->builder, block, run_element(lowering, reduction),
                          more.parts[0]);
    else if (!takes_one_element(reduction))
        fsh_append_combine(lowering, block, op_of(reduction), accumulators(lowering, reduction),
                           more);
    else if (is_unguarded(lowering, reduction))
        declare_scalars(lowering, block, reduction, more);
    else
        fsh_append_assign_parts(lowering, block, accumulators(lowering, reduction), more);
}

/* The definition subtracts an infinite maximum from itself, which makes its sum NaN, unless it
 * has put 0 in the place of -inf. */
static FshPartial as_defined(FshKernelBuilder *builder, const FshOp *op, FshPartial totals)
{
    const FshTensor *stated = op->stands_for[0];
    if (!stated || FSH_ANY(axis, stated->logical, fsh_axis_size(axis) == 0))
        return totals;
    const FshExpr *peak = totals.parts[0];
    if (op->op == FSH_OP_WHERE)
        peak = fsh_binary(builder, FSH_OP_MAXIMUM, peak, fsh_number(builder, 0, peak->dtype));
    totals.parts[1] = fsh_binary(builder, FSH_OP_ADD, totals.parts[1],
                                 fsh_binary(builder, FSH_OP_SUB, peak, peak));
    return totals;
}

static void store_results(FshLowering *lowering, FshBlock *block, FshReduction *reduction,
                          FshPartial totals)
{
    totals = as_defined(lowering->builder, op_of(reduction), totals);
    for (int i = 0; i < op_of(reduction)->outputs.count; i++) {
        FshTensorPlan *plan = output_plan(lowering, reduction, i);
        FshStorage *storages[] = {plan->readers.count ? plan->working : NULL, plan->global};
        for (int k = 0; k < 2; k++) {
            if (!storages[k] || (k == 1 && storages[0] == storages[1]))
                continue;
            fsh_guard_store(lowering, storages[k]);
            fsh_append_assign(
                lowering->builder, block,
                fsh_load(lowering->builder, fsh_written_access(lowering, storages[k])),
                totals.parts[i]);
        }
    }
}

/* One group of blocks meets once for each trip of the loops around the grid stage. */
static FshFlatIndex meeting(FshLowering *lowering, const FshReduction *reduction)
{
    FshLoopList loops = {0};
    if (reduction->grid_scope->nest.parent) {
        loops = fsh_loops_between(lowering->arena, lowering->kernel->root,
                                  &reduction->grid_scope->nest);
        FSH_PUSH(lowering->arena, loops, reduction->grid_scope);
    }
    return fsh_flat_extend(
        lowering, fsh_flat_hardware(lowering, FSH_BLOCK_TYPES & ~reduction->plan->reduced_types),
        fsh_flat_loops(lowering, loops));
}

/* The partial results that block `source` of the group leaves for this thread. */
static FshPartial partials_of(FshLowering *lowering, FshReduction *reduction, FshFlatIndex source)
{
    FshFlatIndex at = fsh_flat_extend(lowering, meeting(lowering, reduction), source);
    at = fsh_flat_extend(lowering, at, fsh_flat_loops(lowering, reduction->grid_loops));
    at = fsh_flat_extend(
        lowering, at,
        fsh_flat_hardware(lowering, FSH_THREAD_TYPES & ~reduction->plan->reduced_types));
    FshPartial loads = {0};
    for (int i = 0; i < op_of(reduction)->outputs.count; i++) {
        const FshTensor *output = op_of(reduction)->outputs.items[i];
        if (!reduction->partials[i]) {
            reduction->partials[i] = fsh_buffer_new(
                lowering->builder, fsh_arena_printf(lowering->arena, "%s_partials", output->name),
                fsh_accumulator_dtype(lowering, output), FSH_GLOBAL, FSH_BUFFER_SCRATCH, at.size);
            reduction->partials[i]->is_volatile = true;
        }
        loads.parts[i] =
            fsh_load(lowering->builder, (FshAccess){reduction->partials[i], at.index, {0}});
    }
    return loads;
}

/* The variables of a group: one set for each trip of its loops, or just one if it has none. */
typedef struct {
    FshLoopList loops;
    FshPartialList totals;
} Group;

static Group group_within(FshLowering *lowering, const FshReduction *reduction, FshLoopList loops)
{
    FshLoopList lone = lone_loops(lowering->arena, reduction, loops);
    return (Group){FSH_SELECT(lowering->arena, loop, loops, !FSH_HAS(lone, loop)), {0}};
}

/* Makes the statements of `block` from `first` on those of one trip of the group's loops. */
static void fix_trip(FshLowering *lowering, const Group *group, int trip, FshBlock *block,
                     int first)
{
    if (first == block->count)
        return;
    FshBlock stmts = {block->items + first, block->count - first, 0};
    for (int i = group->loops.count - 1; i >= 0; i--) {
        const FshLoop *loop = group->loops.items[i];
        int extent = (int)fsh_size(loop->extent);
        fsh_substitute_in_block(lowering->builder, stmts, loop->variable,
                                fsh_index(lowering->builder, trip % extent));
        trip /= extent;
    }
}

/* Runs `finish_one` on the group's totals, inside its loops. */
static void hand_on(FshLowering *lowering, FshBlock *block, FshReduction *reduction,
                    const Group *group,
                    void (*finish_one)(FshLowering *, FshBlock *, FshReduction *, FshPartial))
{
    FshPartial totals = group->totals.items[0];
    for (int i = 0; group->loops.count && i < op_of(reduction)->outputs.count; i++) {
        FshKernelBuilder *builder = lowering->builder;
        FshBuffer *array = fsh_buffer_new(
            builder, fsh_arena_printf(lowering->arena, "%s_group", totals.parts[i]->variable->name),
            totals.parts[i]->dtype, FSH_LOCAL, FSH_BUFFER_SCRATCH, group->totals.count);
        fsh_append_declare(builder, block, array);
        for (int trip = 0; trip < group->totals.count; trip++)
            fsh_append_assign(builder, block,
                              fsh_load(builder, (FshAccess){array, fsh_index(builder, trip), {0}}),
                              group->totals.items[trip].parts[i]);
        totals.parts[i] = fsh_load(
            builder, (FshAccess){array, fsh_flat_loops(lowering, group->loops).index, {0}});
    }
    finish_one(lowering, fsh_open_loops(lowering, block, group->loops), reduction, totals);
}

static void store_partials(FshLowering *lowering, FshBlock *block, FshReduction *reduction,
                           FshPartial totals)
{
    FshTensorPlan *plan = reduction->plan;
    FshFlatIndex source = fsh_flat_hardware(lowering, plan->reduced_types & FSH_BLOCK_TYPES);
    fsh_guard(lowering, plan,
              fsh_one_writer_predicates(lowering, plan->reduced_types & FSH_THREAD_TYPES));
    fsh_append_assign_parts(lowering, block, partials_of(lowering, reduction, source), totals);
}

static void finish(FshLowering *lowering, FshBlock *block, FshReduction *reduction)
{
    FshTypeSet threads = reduction->plan->reduced_types & FSH_THREAD_TYPES;
    Group group = group_within(lowering, reduction, reduction->inner_loops);
    for (int trip = 0; trip < count_trips(group.loops); trip++) {
        int first = block->count;
        FshPartial totals = reduction->run ? total_of_run(lowering, block, reduction)
                                           : accumulators(lowering, reduction);
        if ((threads || group.loops.count) && reduction->arrays[0])
            totals = fsh_let_parts(lowering, block, op_of(reduction), totals);
        fix_trip(lowering, &group, trip, block, first);
        FSH_PUSH(lowering->arena, group.totals, totals);
    }
    fsh_append_block_reduction(lowering, block, op_of(reduction), threads, group.totals);
    hand_on(lowering, block, reduction, &group,
            reduction->grid_scope ? store_partials : store_results);
}

static void meet(FshLowering *lowering, FshBlock *block, const FshReduction *reduction)
{
    if (!reduction->is_last) {
        fsh_append_barrier(lowering, block, true);
        return;
    }
    FshFlatIndex group = meeting(lowering, reduction);
    reduction->is_last->expr = fsh_append_arrival(
        lowering, block, reduction->plan->reduced_types & FSH_BLOCK_TYPES, group.index, group.size);
}

/* The threads that reduced together share out the blocks, and then reduce once more. */
static void finish_grid(FshLowering *lowering, FshBlock *block, FshReduction *reduction)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshOp *op = op_of(reduction);
    FshTypeSet types = reduction->plan->reduced_types;
    if (reduction->is_last)
        block = &fsh_append_if(builder, block, reduction->is_last->expr)->body;
    block = fsh_open_loops(lowering, block,
                           lone_loops(lowering->arena, reduction, reduction->grid_loops));
    Group group = group_within(lowering, reduction, reduction->grid_loops);
    for (int trip = 0; trip < count_trips(group.loops); trip++)
        FSH_PUSH(lowering->arena, group.totals,
                 fsh_let_parts(lowering, block, op, fsh_identity(lowering, op)));

    FshFlatIndex source = fsh_flat_hardware(lowering, types & FSH_BLOCK_TYPES);
    FshFlatIndex helper = fsh_flat_hardware(lowering, types & FSH_THREAD_TYPES);
    FshStmt *loop = fsh_append_for(
        builder, block, fsh_variable_new(builder, "block", builder->program->index_dtype),
        source.count);
    loop->start = helper.index;
    loop->step = helper.count;
    source.index = fsh_read_index(builder, loop->variable, INT64_MAX);
    for (int trip = 0; trip < group.totals.count; trip++) {
        int first = loop->body.count;
        fsh_append_combine(lowering, &loop->body, op, group.totals.items[trip],
                           partials_of(lowering, reduction, source));
        fix_trip(lowering, &group, trip, &loop->body, first);
    }
    fsh_append_block_reduction(lowering, block, op, types & FSH_THREAD_TYPES, group.totals);
    hand_on(lowering, block, reduction, &group, store_results);
}

void fsh_lower_reduction_task(FshLowering *lowering, FshBlock *block, const FshTask *task)
{
    FshReduction *reduction = task->plan->reduction;
    if (task->kind == FSH_TASK_INITIALISE)
        initialise(lowering, block, reduction);
    else if (task->kind == FSH_TASK_ACCUMULATE)
        accumulate(lowering, block, reduction);
    else if (task->kind == FSH_TASK_FINISH)
        finish(lowering, block, reduction);
    else if (task->kind == FSH_TASK_MEET)
        meet(lowering, block, reduction);
    else
        finish_grid(lowering, block, reduction);
}
