/* The pass that checks each `tensor_cores` request against the schedule. */
#include "lower/tensor_cores.h"

#include "lower/body.h"
#include "lower/diagnose.h"
#include "lower/lanes.h"
#include "lower/nest.h"
#include "lower/passes.h"
#include "lower/values.h"
#include "schedule/state.h"

enum { MMA_DEPTH = 16, COLUMN_PAIRS = 4, MOST_FRAGMENT_TRIPS = 64 };

/* The part of threadIdx.x that picks a row (0) or a column pair (1). */
static const FshSymIndex *lane_part(FshLowering *lowering, int side)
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
    const FshSymIndex *part_of_lane = lane_part(lowering, side);
    const FshSymIndex *zero = fsh_sym_index_zero(sym_pool);
    FSH_EACH (coordinate, tile->coordinates) {
        const FshSymIndex *rest =
            fsh_sym_index_replace(sym_pool, coordinate, 1, &part_of_lane, &zero);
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

static bool uses_threads(const FshTensorPlan *plan, const FshSymIndex *index)
{
    for (FshParallelType type = FSH_TIDX; type <= FSH_TIDZ; type++)
        if (fsh_sym_index_uses(index, fsh_sym_index_hardware(plan->kernel->sym_pool, type)))
            return true;
    return false;
}

/* Blocks may be spare: they multiply zeros and store nothing. Several may load the same tile. */
static bool fills_its_threads(const FshTensorPlan *plan)
{
    for (int i = 0; i < plan->tensor->loop.count; i++) {
        const FshLoop *loop = plan->loops[i];
        if (loop->index->kind == FSH_SYM_INDEX_HARDWARE && fsh_is_thread_type(loop->type) &&
            loop->extent != plan->kernel->sizes[loop->type])
            return false;
    }
    return !fsh_idle_types(plan, FSH_SHARED) &&
           !FSH_ANY(copy, plan->traversal.first_copies, uses_threads(plan, copy.index)) &&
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
        if (!fills_its_threads(tile) || tile->reduction || tile->scan)
            return false;
        FSH_EACH (predicate, tile->traversal.bounds)
            if (!is_edge_predicate(tile, predicate, tile->tensor->compute_at))
                return false;
    }
    return !FSH_ANY(predicate, mma->sum->traversal.bounds,
                    predicate.kind != FSH_PREDICATE_SPARE_THREADS &&
                        (predicate.kind != FSH_PREDICATE_UNEVEN_SPLIT ||
                         !is_filled_by_a_tile(mma, predicate))) &&
           fills_its_threads(mma->sum);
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

/* Refuses the use of tensor cores for `sum`. */
static void diagnose_tensor_cores(FshLowering *lowering, const FshTensor *sum,
                                  FshDiagnosis diagnosis)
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
    diagnose_tensor_cores(lowering, diagnosis.tensor, diagnosis);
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

/* The statements of a tensor-core nest: ldmatrix for each fragment, then mma.sync for each pair. */

/* ldmatrix moves 8 x 8 matrices; the rows' operand has four of them and the columns' two. */
enum { MATRIX_SIDE = 8 };
static const int matrix_counts[] = {4, 2};

typedef struct {
    FshLowering *lowering;
    const FshMma *mma;
    int side;
    bool is_transposed;
    FshLoopList loops;      /* those of mma->around that it varies along */
    const FshLoop *doubled; /* one ldmatrix serves two of its trips, or NULL */
    FshAccess registers;
} Fragment;

/* The element in row or column `line` of the 8, at depth `depth`. `half` is the half of the rows,
 * or the trip of the columns' doubled loop. */
static FshAddress element_at(const Fragment *fragment, const FshSymIndex *line,
                             const FshSymIndex *half, const FshSymIndex *depth)
{
    FshLowering *lowering = fragment->lowering;
    FshSymIndexPool *sym_pool = lowering->kernel->sym_pool;
    const FshMma *mma = fragment->mma;
    const FshSymIndex *from[] = {lane_part(lowering, fragment->side),
                                 mma->pairs[fragment->side]->index, mma->depth->index,
                                 fragment->doubled ? fragment->doubled->index : NULL};
    const FshSymIndex *to[] = {line, half, depth, half};
    int count = fragment->doubled ? 4 : 3;
    if (fragment->side == 1)
        fsh_sym_index_divide(sym_pool, line, NULL, mma->pairs[1]->extent, &to[0], &to[1]);

    FshRead *read = fsh_arena_copy(lowering->arena, mma->tiles[fragment->side], sizeof(FshRead));
    int rank = read->producer->tensor->loop.count;
    read->slots =
        fsh_arena_copy(lowering->arena, read->slots, sizeof(FshSymIndex *) * (size_t)rank);
    for (int i = 0; i < rank; i++)
        if (read->slots[i])
            read->slots[i] = fsh_sym_index_replace(sym_pool, read->slots[i], count, from, to);
    read->coordinates = FSH_COPY_LIST(lowering->arena, read->coordinates);
    for (int i = 0; i < read->coordinates.count; i++)
        read->coordinates.items[i] =
            fsh_sym_index_replace(sym_pool, read->coordinates.items[i], count, from, to);
    return fsh_read_address(lowering, read);
}

static const FshSymIndex *sym_index_of(const Fragment *fragment, const FshExpr *expr)
{
    return fsh_sym_index_opaque(fragment->lowering->kernel->sym_pool, expr);
}

/* ldmatrix needs 8 adjacent elements along the depth or, transposing, along the lines. */
static bool choose_direction(Fragment *fragment)
{
    FshLowering *lowering = fragment->lowering;
    const FshExpr *any = fsh_index(lowering->builder, 0);
    const FshSymIndex *line = sym_index_of(fragment, any);
    const FshSymIndex *depth = sym_index_of(fragment, any);
    FshAddress address = element_at(fragment, line, sym_index_of(fragment, any), depth);
    for (int is_transposed = false; is_transposed <= true; is_transposed++) {
        FshLaneProof proof = {
            lowering->arena, is_transposed ? line : depth, MATRIX_SIDE, {0}, NULL};
        fragment->is_transposed = is_transposed;
        if (fsh_prove_contiguous(&proof, address) && proof.multiples.count == 0)
            return true;
    }
    diagnose_tensor_cores(lowering, fragment->mma->sum->tensor,
                          (FshDiagnosis){FSH_CAUSE_MMA_ROWS, address.storage->plan->tensor,
                                         .other = fragment->mma->sum->tensor});
    return false;
}

/* Lane l gives the address of row l % 8 of matrix l / 8. `along` moves along that row. */
static FshAccess row_of_lane(const Fragment *fragment, const FshExpr *along)
{
    FshLowering *lowering = fragment->lowering;
    FshKernelBuilder *builder = lowering->builder;
    const FshExpr *eight = fsh_index(builder, MATRIX_SIDE);
    const FshExpr *two = fsh_index(builder, 2);
    const FshExpr *lane =
        fsh_sym_index_expr(lowering, fsh_sym_index_hardware(lowering->kernel->sym_pool, FSH_TIDX));
    const FshExpr *row = fsh_mod(builder, lane, eight);
    const FshExpr *matrix = fsh_div(builder, lane, eight);
    const FshExpr *bits[] = {fsh_mod(builder, matrix, two), fsh_div(builder, matrix, two)};
    const FshExpr *half = bits[fragment->side];
    if (fragment->doubled) {
        int64_t last = fsh_size(fragment->doubled->extent) - 2;
        half = fsh_add(builder, fsh_read_index(builder, fragment->doubled->variable, last), half);
    }
    const FshExpr *depth =
        fsh_flatten(builder, bits[!fragment->side], eight, fragment->is_transposed ? row : along);
    return fsh_access_at(lowering,
                         element_at(fragment,
                                    sym_index_of(fragment, fragment->is_transposed ? along : row),
                                    sym_index_of(fragment, half), sym_index_of(fragment, depth)));
}

static void load_fragments(Fragment *fragment, FshBlock *block)
{
    FshLowering *lowering = fragment->lowering;
    FshKernelBuilder *builder = lowering->builder;
    FshRead *tile = fragment->mma->tiles[fragment->side];
    FSH_EACH (loop, fragment->mma->around) {
        bool varies =
            FSH_ANY(coordinate, tile->coordinates, fsh_sym_index_uses(coordinate, loop->index));
        if (varies)
            FSH_PUSH(lowering->arena, fragment->loops, loop);
    }
    int matrices = matrix_counts[fragment->side];
    FshFlatIndex trip = fsh_flat_loops(lowering, fragment->loops);
    FshBuffer *shared = tile->producer->working->buffer;
    FshBuffer *registers =
        fsh_buffer_new(builder, fsh_arena_printf(lowering->arena, "%s_fragments", shared->name),
                       shared->dtype, FSH_LOCAL, FSH_BUFFER_SCRATCH, trip.size * 2 * matrices);
    registers->alignment = shared->alignment = MATRIX_SIDE * fsh_dtype_bytes(shared->dtype);
    fragment->registers = (FshAccess){
        registers, fsh_mul(builder, trip.index, fsh_index(builder, 2 * (int64_t)matrices)), {0}};

    fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_COMPUTE, tile->consumer));
    fsh_append_declare(builder, block, registers);
    FshLoopList loops = fragment->loops;
    if (fragment->side == 1 && loops.count && fsh_size(FSH_LAST(loops)->extent) % 2 == 0)
        fragment->doubled = loops.items[--loops.count];
    block = fsh_open_loops(lowering, block, loops);
    if (fragment->doubled) {
        fsh_open_loop(lowering, block, fragment->doubled);
        FSH_LAST(*block)->step = fsh_index(builder, 2);
        block = &FSH_LAST(*block)->body;
    }
    FshStmt *load = fsh_append(builder, block, FSH_STMT_LOAD_MATRIX);
    load->count = fragment->doubled ? 2 * matrices : matrices;
    load->is_transposed = fragment->is_transposed;
    load->target = fragment->registers;
    load->variable = fsh_variable_new(builder, "element", builder->program->index_dtype);
    load->source = row_of_lane(fragment, fsh_index(builder, 0));
    load->source.coordinates =
        row_of_lane(fragment, fsh_read_index(builder, load->variable, MATRIX_SIDE - 1)).coordinates;
    fsh_read_access(lowering, tile);
}

bool fsh_lower_mma(FshLowering *lowering, FshBlock *block, const FshStmt *stmt)
{
    const FshMma *mma =
        fsh_loop_of(lowering->program, stmt) && !fsh_task_of(lowering->program, stmt)
            ? fsh_loop_of(lowering->program, stmt)->mma
            : NULL;
    if (!mma)
        return false;
    Fragment fragments[] = {{.lowering = lowering, .mma = mma, .side = 0},
                            {.lowering = lowering, .mma = mma, .side = 1}};
    if (!choose_direction(&fragments[0]) || !choose_direction(&fragments[1]))
        return false;
    load_fragments(&fragments[0], block);
    load_fragments(&fragments[1], block);

    FshKernelBuilder *builder = lowering->builder;
    const FshReduction *reduction = mma->sum->reduction;
    const FshExpr *first = fsh_flat_loops(lowering, reduction->inner_loops).index;
    for (int side = 0; side < 2; side++)
        first = fsh_substitute(builder, first, mma->pairs[side]->variable, fsh_index(builder, 0));
    fsh_work_on(lowering, fsh_task_new(lowering, FSH_TASK_ACCUMULATE, mma->sum));
    FshStmt *multiply =
        fsh_append(builder, fsh_open_loops(lowering, block, mma->around), FSH_STMT_MMA);
    multiply->target = (FshAccess){reduction->arrays[0], first, {0}};
    multiply->source = fragments[0].registers;
    multiply->second_source = fragments[1].registers;
    return true;
}
