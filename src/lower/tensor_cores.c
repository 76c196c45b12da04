/* The pass that checks each `tensor_cores` request against the schedule. */
#include "lower/tensor_cores.h"

#include "lower/diagnose.h"
#include "lower/nest.h"
#include "lower/passes.h"
#include "schedule/state.h"

enum { MMA_DEPTH = 16, COLUMN_PAIRS = 4, MOST_FRAGMENT_TRIPS = 64 };

const FshSymIndex *fsh_lane_part(FshLowering *lowering, int side)
{
    FshSymIndexPool *sym_pool = lowering->kernel->sym_pool;
    const FshSymIndex *parts[2];
    fsh_sym_index_divide(sym_pool, fsh_sym_index_hardware(sym_pool, FSH_TIDX), NULL,
                         fsh_integer(lowering->fusion->scalars, COLUMN_PAIRS), &parts[0],
                         &parts[1]);
    return parts[side];
}

static bool is_private_step(const FshMma *mma, const FshTensorPlan *plan)
{
    return plan->kernel && plan->nest->parent == mma->depth && plan->readers.count == 1 &&
           plan->tensor->memory == FSH_LOCAL;
}

/* Follows casts, copies and views back to a shared tile, counting the ops on the way. */
static FshRead *find_tile(const FshMma *mma, FshRead *read, int *ops)
{
    while (read->producer && is_private_step(mma, read->producer)) {
        const FshOp *op = read->producer->tensor->definition;
        bool keeps_value = fsh_op_has(op, FSH_REARRANGES) ||
                           (op->kind == FSH_POINTWISE && op->op == FSH_OP_SET) ||
                           (op->kind == FSH_POINTWISE && op->op == FSH_OP_CAST &&
                            read->producer->tensor->dtype == FSH_F32);
        if (!keeps_value)
            return NULL;
        ++*ops;
        read = read->producer->reads.items[0];
    }
    const FshTensor *tile = read->producer ? read->producer->tensor : NULL;
    return tile && tile->memory == FSH_SHARED && fsh_dtype_is_narrow(tile->dtype) ? read : NULL;
}

static bool has_loop_shape(FshLowering *lowering, FshMma *mma)
{
    const FshTensor *tensor = mma->sum->tensor;
    int rank = tensor->loop.count;
    if (rank < 4 || mma->sum->reduced_types ||
        !fsh_is_literal(lowering->kernel->sizes[FSH_TIDX], FSH_WARP_SIZE))
        return false;
    for (int i = 0; i < 3; i++) {
        const FshLoop *loop = mma->sum->loops[rank - 3 + i];
        if (!fsh_loop_iterates(loop) || !fsh_is_literal(loop->extent, i < 2 ? 2 : MMA_DEPTH) ||
            tensor->loop.items[rank - 3 + i]->kind !=
                (i < 2 ? FSH_AXIS_ITERATION : FSH_AXIS_REDUCTION) ||
            (i < 2 && loop->children.count != 1))
            return false;
    }
    mma->pairs[0] = mma->sum->loops[rank - 3];
    mma->pairs[1] = mma->sum->loops[rank - 2];
    mma->depth = mma->sum->loops[rank - 1];
    return mma->depth->nest.parent == mma->pairs[1] && mma->pairs[1]->nest.parent == mma->pairs[0];
}

/* Whether the operand depends on the lane and the pairs only as that side of an mma does. */
static bool lies_along(FshLowering *lowering, const FshMma *mma, const FshRead *tile, int side)
{
    FshSymIndexPool *sym_pool = lowering->kernel->sym_pool;
    const FshSymIndex *lane_part = fsh_lane_part(lowering, side);
    const FshSymIndex *zero = fsh_sym_index_zero(sym_pool);
    FSH_EACH (coordinate, tile->coordinates) {
        const FshSymIndex *rest = fsh_sym_index_replace(sym_pool, coordinate, 1, &lane_part, &zero);
        if (fsh_sym_index_uses(rest, fsh_sym_index_hardware(sym_pool, FSH_TIDX)) ||
            fsh_sym_index_uses(rest, mma->pairs[!side]->index))
            return false;
    }
    return true;
}

static bool find_tiles(FshLowering *lowering, FshMma *mma)
{
    const FshOp *sum = mma->sum->tensor->definition;
    if (sum->kind != FSH_REDUCTION || sum->op != FSH_OP_ADD || mma->sum->tensor->dtype != FSH_F32)
        return false;
    const FshTensorPlan *product = mma->sum->reads.items[0]->producer;
    if (!is_private_step(mma, product) || product->tensor->definition->kind != FSH_POINTWISE ||
        product->tensor->definition->op != FSH_OP_MUL)
        return false;
    int ops = 2;
    FshRead *first = find_tile(mma, product->reads.items[0], &ops);
    FshRead *second = find_tile(mma, product->reads.items[1], &ops);
    if (!first || !second || ops != mma->depth->children.count ||
        first->producer->tensor->dtype != second->producer->tensor->dtype)
        return false;
    bool is_swapped = !lies_along(lowering, mma, first, 0);
    mma->tiles[is_swapped] = first;
    mma->tiles[!is_swapped] = second;
    return lies_along(lowering, mma, mma->tiles[0], 0) &&
           lies_along(lowering, mma, mma->tiles[1], 1);
}

/* Only an overrun past the tensor's edge can be filled with zeros: one within a tile would land on
 * another element. A tile's own loops come from the axes left of its position by splits. */
static bool is_edge_predicate(const FshTensorPlan *plan, FshPredicate predicate, int shared_loops)
{
    if (predicate.kind != FSH_PREDICATE_UNEVEN_SPLIT)
        return predicate.kind == FSH_PREDICATE_SPARE_THREADS;
    for (int i = 0; i < shared_loops; i++)
        if (fsh_sym_index_uses(predicate.index, plan->loops[i]->index))
            return true;
    /* A single tile has no loop around it. */
    return fsh_axis_position(plan->tensor->logical, predicate.axis) >= 0 ||
           fsh_axis_position(plan->tensor->allocation, predicate.split->outputs[1]) >= 0;
}

/* Blocks may be spare: they multiply zeros and store nothing. */
static bool fills_its_threads(const FshTensorPlan *plan)
{
    for (int i = 0; i < plan->tensor->loop.count; i++) {
        const FshLoop *loop = plan->loops[i];
        if (loop->index->kind == FSH_SYM_INDEX_HARDWARE && fsh_is_thread_type(loop->type) &&
            loop->extent != plan->kernel->sizes[loop->type])
            return false;
    }
    return !fsh_idle_types(plan, FSH_SHARED) && plan->traversal.first_copies.count == 0 &&
           !plan->last_block_of;
}

static bool is_filled_by_a_tile(const FshMma *mma, FshPredicate predicate)
{
    for (int side = 0; side < 2; side++)
        FSH_EACH (edge, mma->tiles[side]->producer->traversal.bounds)
            if (edge.split && edge.bound == predicate.bound &&
                edge.split->factor == predicate.split->factor)
                return true;
    return false;
}

static bool has_whole_tiles(const FshMma *mma)
{
    for (int side = 0; side < 2; side++) {
        const FshTensorPlan *tile = mma->tiles[side]->producer;
        if (!fills_its_threads(tile) || tile->reduction)
            return false;
        FSH_EACH (predicate, tile->traversal.bounds)
            if (!is_edge_predicate(tile, predicate, tile->tensor->compute_at))
                return false;
    }
    FSH_EACH (predicate, mma->sum->traversal.bounds)
        if (predicate.kind != FSH_PREDICATE_SPARE_THREADS &&
            (predicate.kind != FSH_PREDICATE_UNEVEN_SPLIT || !is_filled_by_a_tile(mma, predicate)))
            return false;
    return fills_its_threads(mma->sum);
}

static void find_loops_around(FshLowering *lowering, FshMma *mma)
{
    FshReduction *reduction = mma->sum->reduction;
    FshLoop *outermost = mma->pairs[0];
    int64_t trips = 1;
    for (FshLoop *loop = outermost->nest.parent; loop->children.count == 1 && loop->nest.parent;
         loop = loop->nest.parent) {
        int position = fsh_nest_position(mma->sum, loop);
        if (position < 0 || mma->sum->tensor->loop.items[position]->kind != FSH_AXIS_ITERATION ||
            !fsh_encloses(reduction->serial_nest->loop, &loop->nest) ||
            !loop->extent->is_constant ||
            (trips *= fsh_loop_iterates(loop) ? fsh_size(loop->extent) : 1) > MOST_FRAGMENT_TRIPS)
            break;
        outermost = loop;
    }
    FshLoopList between =
        fsh_loops_between(lowering->arena, outermost->nest.parent, &mma->pairs[0]->nest);
    FSH_EACH (loop, between)
        if (fsh_loop_iterates(loop))
            FSH_PUSH(lowering->arena, mma->around, loop);
    (mma->around.count ? mma->around.items[0] : mma->pairs[0])->mma = mma;
}

void fsh_diagnose_tensor_cores(FshLowering *lowering, const FshTensor *sum, FshDiagnosis diagnosis)
{
    diagnosis.origin = fsh_step_origins(lowering->fusion, sum)->tensor_cores;
    fsh_add_diagnosis(lowering, diagnosis);
    fsh_add_mend(lowering,
                 (FshStep){FSH_STEP_TENSOR_CORES, .tensor = sum->name, .choice = FSH_SWITCHED_OFF});
}

static bool check_mma(FshLowering *lowering, FshMma *mma)
{
    FshDiagnosis diagnosis = {.tensor = mma->sum->tensor};
    if (!lowering->options.arch->has_tensor_cores)
        diagnosis.kind = FSH_CAUSE_MMA_ARCH;
    else if (!has_loop_shape(lowering, mma))
        diagnosis.kind = FSH_CAUSE_MMA_LOOPS;
    else if (!find_tiles(lowering, mma))
        diagnosis.kind = FSH_CAUSE_MMA_OPERANDS;
    else if (!has_whole_tiles(mma))
        diagnosis.kind = FSH_CAUSE_MMA_PARTIAL_TILES;
    else
        return true;
    fsh_diagnose_tensor_cores(lowering, diagnosis.tensor, diagnosis);
    return false;
}

bool fsh_match_tensor_cores(FshLowering *lowering, GError **error G_GNUC_UNUSED)
{
    FSH_EACH (tensor, lowering->tensors) {
        if (!tensor->uses_tensor_cores)
            continue;
        FshMma *mma = FSH_NEW(lowering->arena, FshMma);
        mma->sum = fsh_plan(lowering, tensor);
        lowering->kernel = mma->sum->kernel;
        if (!check_mma(lowering, mma))
            continue;
        /* A thread's four results are accumulated together, even if no other loop reduces. */
        FshReduction *reduction = mma->sum->reduction;
        if (reduction->serial_nest == &mma->depth->nest) {
            reduction->serial_nest = &mma->pairs[0]->nest;
            FSH_PUSH(lowering->arena, reduction->inner_loops, mma->pairs[0]);
            FSH_PUSH(lowering->arena, reduction->inner_loops, mma->pairs[1]);
        }
        find_loops_around(lowering, mma);
        lowering->kernel->uses_tensor_cores = true;
        for (int side = 0; side < 2; side++)
            mma->tiles[side]->producer->feeds_tensor_cores = true;
    }
    return true;
}
