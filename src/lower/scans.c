/* Decides how each scan runs, and writes its tasks.
 *
 * Splits cut the scanned axis into digits. From the most significant on, they must be serial loops,
 * then threads, then serial loops again, and any of the three may be missing:
 *
 *     [ceilDiv(N, 512), TIDx 128, 4]        chunks, threads, items
 *
 * The carry is the total of all earlier chunks. In each chunk a thread gathers its items, with the
 * identity where they are out of bounds, and the block scans the threads' totals. Starting from the
 * carry and the total of the threads before it, each thread then runs over its items once more and
 * stores them. Without threads, a chunk is one element and the carry is the result.
 *
 * Every other loop inside the outermost chunk loop has a carry for each of its trips. */
#include "lower/scans.h"

#include "lower/address.h"
#include "lower/block_scan.h"
#include "lower/body.h"
#include "lower/combine.h"
#include "lower/diagnose.h"
#include "lower/guards.h"
#include "lower/nest.h"
#include "lower/values.h"

static bool is_unit(const FshTraversalNode *node)
{
    return fsh_is_literal(node->extent, 1);
}

/* Lists the loops that `node` is split into, most significant first. False if anything but a split
 * lies on the way. */
static bool list_digits(FshArena *arena, const FshTensorPlan *plan, const FshTraversalNode *node,
                        FshLoopList *digits)
{
    g_assert(node);
    const FshTraversalStep *step = node->use;
    if (is_unit(node))
        return true;
    if (node->loop_position >= 0) {
        FSH_PUSH(arena, *digits, plan->loops[node->loop_position]);
        return true;
    }
    if (!step || step->transform->kind == FSH_RESIZE)
        return false;
    if (step->splits)
        return list_digits(arena, plan, step->outputs[0], digits) &&
               list_digits(arena, plan, step->outputs[1], digits);
    return is_unit(step->inputs[step->inputs[0] == node]) &&
           list_digits(arena, plan, step->outputs[0], digits);
}

static void diagnose(FshLowering *lowering, const FshTensorPlan *plan, FshCauseKind kind,
                     const FshLoop *loop, const FshTensor *reader)
{
    const FshTensor *tensor = plan->tensor;
    const FshAxis *axis = loop ? tensor->loop.items[fsh_nest_position(plan, loop)]
                               : tensor->root.items[tensor->definition->dim];
    fsh_add_diagnosis(lowering, (FshDiagnosis){kind, tensor, reader, .axes = {axis},
                                               .type = loop ? loop->type : FSH_SERIAL});
    if (kind == FSH_CAUSE_SCAN_SPREAD)
        fsh_mend_by_serial_loop(lowering, axis);
    else if (kind == FSH_CAUSE_UNFINISHED_SCAN)
        fsh_mend_by_uninlining(lowering, tensor, fsh_nest_position(plan, loop));
    else
        fsh_mend_by_logical_loops(lowering, tensor);
}

/* Sorts the digits into chunks, threads and items. */
static bool sort_digits(FshLowering *lowering, FshScan *scan, FshLoopList digits,
                        FshLoopList *chunks)
{
    const FshLoop *outer = NULL;
    FSH_EACH (digit, digits) {
        if (fsh_is_hardware_type(digit->type)) {
            if (FSH_TYPE_BIT(digit->type) & FSH_BLOCK_TYPES || scan->item_loops.count) {
                diagnose(lowering, scan->plan, FSH_CAUSE_SCAN_SPREAD, digit, NULL);
                return false;
            }
            FSH_PUSH(lowering->arena, scan->thread_loops, digit);
        } else if (fsh_loop_iterates(digit)) {
            if (outer && outer->nest.depth > digit->nest.depth) {
                diagnose(lowering, scan->plan, FSH_CAUSE_SCAN_OUT_OF_ORDER, NULL, NULL);
                return false;
            }
            outer = digit;
            FshLoopList *part = scan->thread_loops.count ? &scan->item_loops : chunks;
            FSH_PUSH(lowering->arena, *part, digit);
        }
    }
    return true;
}

/* The loops that iterate from `nest` in to the scan, but for those of its axis. */
static FshLoopList other_loops(FshArena *arena, const FshScan *scan, const FshNest *nest,
                               FshLoopList digits)
{
    FshLoopList loops = fsh_loops_between(arena, nest->parent, scan->plan->nest);
    return FSH_SELECT(arena, loop, loops, fsh_loop_iterates(loop) && !FSH_HAS(digits, loop));
}

static void plan_scan(FshLowering *lowering, FshTensorPlan *plan)
{
    FshScan *scan = plan->scan = FSH_NEW(lowering->arena, FshScan);
    scan->plan = plan;
    int dim = plan->tensor->definition->dim;
    FshLoopList digits = {0};
    FshLoopList chunks = {0};
    if (plan->tensor->logical.items[dim]->kind != FSH_AXIS_BROADCAST &&
        !list_digits(lowering->arena, plan,
                     FSH_FIND(node, plan->traversal.nodes, node->logical_position == dim),
                     &digits)) {
        diagnose(lowering, plan, FSH_CAUSE_SCAN_OUT_OF_ORDER, NULL, NULL);
        return;
    }
    if (!sort_digits(lowering, scan, digits, &chunks))
        return;
    scan->item_nest = scan->item_loops.count ? &scan->item_loops.items[0]->nest : plan->nest;
    scan->chunk_nest = chunks.count ? &chunks.items[0]->nest : scan->item_nest;
    scan->carry_loops = other_loops(lowering->arena, scan, scan->chunk_nest, digits);
    scan->inner_loops = other_loops(lowering->arena, scan, scan->item_nest, digits);

    const FshLoop *items = scan->item_nest->loop;
    const FshRead *early =
        items ? FSH_FIND(read, plan->readers, fsh_encloses(items, read->consumer->nest)) : NULL;
    if (early)
        diagnose(lowering, plan, FSH_CAUSE_UNFINISHED_SCAN, items, early->consumer->tensor);
}

void fsh_plan_scans(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans)
        if (plan->tensor->definition->kind == FSH_SCAN)
            plan_scan(lowering, plan);
}

static FshBuffer *declare(FshLowering *lowering, const FshScan *scan, const char *suffix,
                          FshNest *nest, FshLoopList loops)
{
    const FshTensor *tensor = scan->plan->tensor;
    int64_t size = 1;
    FSH_EACH (loop, loops)
        size = fsh_saturating_mul(
            size, fsh_size(fsh_specialise(lowering, loop->extent, tensor, loop->members.items[0])));
    FshBuffer *buffer = fsh_buffer_new(
        lowering->builder, fsh_arena_printf(lowering->arena, "%s_%s", tensor->name, suffix),
        fsh_accumulator_dtype(lowering, tensor), FSH_LOCAL, FSH_BUFFER_SCRATCH, MAX(size, 1));
    fsh_append_declare(lowering->builder, &nest->before, buffer);
    return buffer;
}

static FshLoopList loops_of_items(FshArena *arena, const FshScan *scan)
{
    FshLoopList loops = FSH_COPY_LIST(arena, scan->inner_loops);
    FSH_PUSH_ALL(arena, loops, scan->item_loops);
    return loops;
}

void fsh_declare_scans(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans) {
        FshScan *scan = plan->scan;
        if (!scan)
            continue;
        fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_INITIALISE, plan));
        scan->carries = declare(lowering, scan, "carry", scan->chunk_nest, scan->carry_loops);
        if (scan->thread_loops.count)
            scan->items = declare(lowering, scan, "items", scan->item_nest,
                                  loops_of_items(lowering->arena, scan));
    }
}

void fsh_expand_scans(FshLowering *lowering)
{
    FSH_EACH (plan, lowering->kernel->plans) {
        const FshScan *scan = plan->scan;
        if (scan)
            fsh_add_task(lowering, plan, FSH_TASK_INITIALISE, &scan->chunk_nest->before,
                         scan->carry_loops, "start the running total");
        if (scan && scan->items)
            fsh_add_task(lowering, plan, FSH_TASK_FINISH, &scan->item_nest->after,
                         scan->inner_loops, "scan across the threads, and store");
    }
}

static FshPartial element_of(FshLowering *lowering, FshBuffer *buffer, FshLoopList loops)
{
    FshAccess access = {buffer, fsh_flat_loops(lowering, loops).index, {0}};
    return (FshPartial){{fsh_load(lowering->builder, access)}};
}

static void store(FshLowering *lowering, FshBlock *block, FshTensorPlan *plan, FshPartial total)
{
    FshStorage *storages[] = {plan->working, plan->global != plan->working ? plan->global : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(storages) && storages[i]; i++) {
        fsh_guard_work(lowering, plan, storages[i]);
        fsh_append_assign(lowering->builder, block,
                          fsh_load(lowering->builder, fsh_written_access(lowering, storages[i])),
                          total.parts[0]);
    }
}

static void take_element(FshLowering *lowering, FshBlock *block, const FshScan *scan)
{
    FshTensorPlan *plan = scan->plan;
    const FshOp *op = plan->tensor->definition;
    FshPartial element = {
        {fsh_load(lowering->builder, fsh_read_access(lowering, plan->reads.items[0]))}};
    if (scan->items) {
        FshPartial item = element_of(lowering, scan->items, loops_of_items(lowering->arena, scan));
        if (fsh_work_predicates(lowering, plan, NULL).count > 0)
            fsh_append_assign_parts(lowering, block, item, fsh_identity(lowering, op));
        fsh_guard_work(lowering, plan, NULL);
        fsh_append_assign_parts(lowering, block, item, element);
        return;
    }
    FshPartial carry = element_of(lowering, scan->carries, scan->carry_loops);
    fsh_guard_work(lowering, plan, NULL);
    fsh_append_combine(lowering, block, op, carry, element);
    store(lowering, block, plan, carry);
}

static void finish_chunk(FshLowering *lowering, FshBlock *block, const FshScan *scan)
{
    const FshOp *op = scan->plan->tensor->definition;
    FshPartial item = element_of(lowering, scan->items, loops_of_items(lowering->arena, scan));
    FshPartial carry = element_of(lowering, scan->carries, scan->carry_loops);
    FshPartial total = fsh_let_parts(lowering, block, op, fsh_identity(lowering, op));
    fsh_append_combine(lowering, fsh_open_loops(lowering, block, scan->item_loops), op, total,
                       item);
    FshPartial running = fsh_let_parts(lowering, block, op, carry);
    fsh_append_block_scan(lowering, block, op, scan->thread_loops, total, running);
    fsh_append_combine(lowering, block, op, carry, total);

    FshBlock *body = fsh_open_loops(lowering, block, scan->item_loops);
    fsh_append_combine(lowering, body, op, running, item);
    store(lowering, body, scan->plan, running);
}

void fsh_lower_scan_task(FshLowering *lowering, FshBlock *block, const FshTask *task)
{
    const FshScan *scan = task->plan->scan;
    const FshOp *op = scan->plan->tensor->definition;
    if (task->kind == FSH_TASK_INITIALISE)
        fsh_append_assign_parts(
            lowering, block, element_of(lowering, scan->carries, scan->carry_loops),
            op->operands.count > 1
                ? (FshPartial){{fsh_scalar_expr(lowering, op->operands.items[1].scalar)}}
                : fsh_identity(lowering, op));
    else if (task->kind == FSH_TASK_ACCUMULATE)
        take_element(lowering, block, scan);
    else
        finish_chunk(lowering, block, scan);
}
