#include "auto/schedulers/normalization.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/reduction.h"
#include "auto/schedulers/vector.h"
#include "schedule/unmappable.h"

enum {
    MOST_THREADS = 512,
    MOST_KEPT_BYTES = 256, /* for each thread: half of its registers in the largest block */
    MOST_BATCH = 64,
    BYTES_IN_FLIGHT = 64,
    SCRATCH_BYTES = 16 << 10, /* of shared memory, left for the reductions themselves */
    LEAST_COLUMN_THREADS = 8,
    MOST_STAGES = 4,
    LONGEST_LONE_ROW = 1 << 16, /* for a block to take when other SMs would idle */
};

typedef struct {
    FshRowSpace space;
    bool is_inner;
    int64_t batch;   /* vectors that each thread keeps; 0 if the rows do not fit */
    int64_t threads; /* along a row */
    int64_t across;  /* threads on different rows, or columns */
    bool is_shared;
} Shape;

/* What a thread keeps for each element: the buffers, and the sums of a column reduction. */
static int64_t kept_bytes(const FshAutoPlan *plan, const FshFusionGroup *group)
{
    int64_t bytes = group->persistent_bytes;
    FSH_EACH (op, group->ops)
        if (fsh_constraints(plan, op) & FSH_COLUMN_STAGE)
            FSH_EACH (result, op->outputs)
                bytes += MAX(4, fsh_dtype_bytes(result->dtype));
    return bytes;
}

/* Shuffles need whole warps, or a power of two of lanes. */
static int64_t whole_warps(int64_t threads)
{
    return threads < FSH_WARP_SIZE ? fsh_round_up_to_power_of_two(threads)
                                   : fsh_ceil_div(threads, FSH_WARP_SIZE) * FSH_WARP_SIZE;
}

/* The batch that idles the fewest threads and comes nearest to `ideal`, or 0 if none fits. */
static int64_t choose_batch(int64_t vectors, int64_t vector_bytes, int64_t ideal)
{
    int64_t best = 0;
    double least_cost = 0;
    for (int64_t batch = 1; batch <= MOST_BATCH && batch * vector_bytes <= MOST_KEPT_BYTES;
         batch++) {
        int64_t threads = whole_warps(fsh_ceil_div(vectors, batch));
        if (threads > MOST_THREADS || (batch > 1 && threads < FSH_WARP_SIZE))
            continue;
        double cost = (double)(threads * batch) / (double)vectors +
                      0.1 * (double)MAX(batch, ideal) / (double)MIN(batch, ideal);
        if (!best || cost < least_cost) {
            best = batch;
            least_cost = cost;
        }
    }
    return best;
}

static void fit_rows(FshAutoPlan *plan, const FshFusionGroup *group, Shape *shape)
{
    const FshRowSpace *space = &shape->space;
    int64_t width = space->vector.width;
    bool walks = fsh_has_role(group, FSH_WALKED);
    int64_t loaded = MAX(1, space->vector.load_bytes);
    int64_t bytes = width * MAX(kept_bytes(plan, group), loaded);
    int64_t ideal =
        CLAMP(MIN(BYTES_IN_FLIGHT / (width * loaded), MOST_KEPT_BYTES / 2 / bytes), 1, 8);
    shape->batch = choose_batch(space->vectors, bytes, ideal);

    int64_t room = plan->arch->shared_bytes_per_block - SCRATCH_BYTES;
    int64_t batch = fsh_ceil_div(space->vectors, MOST_THREADS);
    int64_t longest = group->total_bytes ? room / group->total_bytes : LONGEST_LONE_ROW;
    if (!shape->batch && !walks && batch <= longest / (MOST_THREADS * width)) {
        shape->batch = batch;
        shape->is_shared = true;
    }
    shape->threads = fsh_ceil_div(space->vectors, MAX(1, shape->batch));
    int64_t block = walks ? MOST_THREADS : FSH_BLOCK_THREADS;
    int64_t rows = walks ? fsh_with_role(plan, group->dimensions, FSH_WALKED).items[0]->size
                         : space->outer_size;
    shape->across = CLAMP(block / whole_warps(shape->threads), 1, rows);
}

static void fit_columns(const FshFusionGroup *group, Shape *shape)
{
    FshRowSpace *space = &shape->space;
    int64_t rows = space->outer_size;
    int64_t element = MAX(group->persistent_bytes, MAX(1, space->vector.load_bytes));
    int64_t deepest = MOST_THREADS / LEAST_COLUMN_THREADS;
    while (space->vector.width > 1 &&
           fsh_ceil_div(rows, deepest) > MOST_KEPT_BYTES / (element * space->vector.width)) {
        space->vector.width /= 2;
        space->vectors *= 2;
        space->vector.reason = "with wider accesses, whole columns would not fit in registers";
    }
    int64_t most_batch = MIN(MOST_BATCH, MOST_KEPT_BYTES / (element * space->vector.width));
    int64_t batch = MAX(fsh_ceil_div(rows, deepest), MIN(rows, MIN(4, most_batch)));
    shape->batch = batch <= most_batch ? batch : 0;
    shape->threads = fsh_ceil_div(rows, batch);
    int64_t widest = fsh_round_up_to_power_of_two(space->vectors);
    shape->across = LEAST_COLUMN_THREADS;
    while (2 * shape->across * shape->threads <= 2 * (int64_t)FSH_BLOCK_THREADS)
        shape->across *= 2;
    shape->across = MIN(shape->across, widest);
}

static Shape choose_shape(FshAutoPlan *plan, const FshFusionGroup *group)
{
    Shape shape = {.is_inner = fsh_has_role(group, FSH_WALKED) || fsh_reduces_innermost(group)};
    shape.space = fsh_row_space(plan, group, FSH_REDUCED, shape.is_inner);
    if (shape.is_inner)
        fit_rows(plan, group, &shape);
    else
        fit_columns(group, &shape);
    return shape;
}

bool fsh_accepts_normalization(FshAutoPlan *plan, const FshFusionGroup *group)
{
    bool has_both = fsh_has_role(group, FSH_REDUCED) && fsh_has_role(group, FSH_WALKED);
    return (group->is_persistent || has_both) && plan->fallback <= FSH_CUT_AT_RESHAPES &&
           !fsh_is_wanted(plan, "reduction") && choose_shape(plan, group).batch;
}

/* The batch is a constant, so that it can live in registers whatever the row's length. */
static FshAxis *write_batch(FshScript *script, FshAxis **threads, const Shape *shape)
{
    fsh_because(script, "each of %" PRId64 " threads keeps %" PRId64 " loads of a %s in %s",
                shape->threads, shape->batch, shape->is_inner ? "row" : "column",
                shape->is_shared ? "shared memory" : "registers");
    return fsh_write_outer_split(script, threads, shape->batch);
}

static void write_row_loops(FshAutoPlan *plan, const FshFusionGroup *group,
                            const FshReference *reference, const Shape *shape)
{
    FshScript *script = plan->script;
    const FshRowSpace *space = &shape->space;
    FshAxis *lanes = NULL;
    FshAxis *threads = fsh_write_inner_loops(script, reference, space, &lanes);
    FshAxis *batch = write_batch(script, &threads, shape);
    int64_t padded = whole_warps(shape->threads);
    if (!batch && threads && padded > 1 && padded < FSH_WARP_SIZE &&
        (padded > shape->threads || !threads->extent->is_constant)) {
        fsh_because(script, "a fixed power of two of lanes reduces by shuffles");
        batch = threads;
        threads = fsh_write_split(script, &batch, padded);
    }

    FshIterDimList walked = fsh_with_role(plan, group->dimensions, FSH_WALKED);
    FshIterDimList outer = walked.count
                               ? fsh_with_role(plan, group->dimensions, FSH_STRIPS)
                               : (FshIterDimList){space->order.items, space->outer_count, 0};
    FshAxis *blocks = fsh_merge_dimensions(script, reference, outer, 0, outer.count);
    FshAxis *serial = fsh_merge_dimensions(script, reference, walked, 0, walked.count);
    fsh_because(script, "a block takes %" PRId64 " rows at a time", shape->across);
    FshAxis *across = fsh_write_split(script, serial ? &serial : &blocks, shape->across);
    if (!serial)
        serial = fsh_write_grid_limit(script, &blocks);
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},  {across, FSH_TIDY},  {serial, FSH_SERIAL},
                            {threads, FSH_TIDX}, {batch, FSH_SERIAL}, {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
    if (threads && padded >= FSH_WARP_SIZE &&
        (shape->threads % FSH_WARP_SIZE || !threads->extent->is_constant)) {
        fsh_because(script, "a fixed number of whole warps, which reduce by shuffles");
        fsh_write(script, (FshStep){FSH_STEP_PAD_TO_WARP, reference->tensor->name,
                                    .numbers = FSH_NUMBERS(fsh_loop_position(threads), padded)});
    }
}

static void write_column_loops(FshScript *script, const FshReference *reference, const Shape *shape)
{
    const FshRowSpace *space = &shape->space;
    FshAxis *lanes = NULL;
    FshAxis *blocks = fsh_write_inner_loops(script, reference, space, &lanes);
    FshAxis *threads = fsh_merge_dimensions(script, reference, space->order, 0, space->outer_count);
    FshAxis *batch = write_batch(script, &threads, shape);
    fsh_because(script, "%" PRId64 " threads side by side on the kept axes", shape->across);
    FshAxis *across = fsh_write_split(script, &blocks, shape->across);
    FshAxis *rounds = fsh_write_grid_limit(script, &blocks);
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},  {rounds, FSH_SERIAL}, {across, FSH_TIDX},
                            {threads, FSH_TIDY}, {batch, FSH_SERIAL},  {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
}

/* A vectorized load cannot also be the buffer, which is laid out for scalar accesses. */
static void copy_kept_loads(FshAutoPlan *plan, FshFusionGroup *group)
{
    FSH_EACH (load, group->transfers) {
        FshTensor *buffer = load->is_kept ? fsh_write_cache(plan->script, FSH_STEP_CACHE_AFTER,
                                                            load->copy, (FshOpList){0}, "kept")
                                          : NULL;
        if (buffer)
            FSH_PUSH(plan->arena, group->added, buffer);
    }
}

static bool is_buffer(const FshAutoPlan *plan, const FshTensor *tensor)
{
    FSH_EACH (axis, tensor->logical)
        if (axis->kind == FSH_AXIS_ITERATION && fsh_unmappable(plan->fusion, axis))
            return tensor->memory == FSH_LOCAL;
    return false;
}

static void move_buffers_to_shared(FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshScript *script = plan->script;
    FshTensorList tensors = fsh_group_tensors(plan, group);
    FSH_EACH (tensor, tensors) {
        int threads = -1;
        FSH_EACH (axis, tensor->loop)
            if (axis->parallel == FSH_TIDX && axis->kind == FSH_AXIS_ITERATION)
                threads = fsh_loop_position(axis);
        if (threads < 0 || !is_buffer(plan, tensor))
            continue;
        fsh_because(script, "the row is too long for registers");
        fsh_write_choice(script, FSH_STEP_MEMORY, tensor, FSH_SHARED);
        fsh_write_choice(script, FSH_STEP_SET_ALLOCATION, tensor, FSH_AS_LOOP);
        fsh_because(script, "neighbouring threads use neighbouring banks");
        fsh_write(script,
                  (FshStep){FSH_STEP_REORDER, tensor->name, .numbers = FSH_NUMBERS(threads, -1),
                            .domain = FSH_ALLOCATION_DOMAIN});
    }
}

/* Such as the mean of each row, which a backward pass is given. */
static bool is_one_for_each_row(FshAutoPlan *plan, const FshTransfer *load, FshIterDimList walked)
{
    FshIterDimList own =
        fsh_dimensions_of(&plan->iter_space, fsh_laid_out_iter_dims(plan, load), false);
    return FSH_HAS(own, walked.items[0]) && !fsh_with_role(plan, own, FSH_REDUCED).count &&
           fsh_dtype_bytes(load->tensor->dtype) >= FSH_LEAST_ASYNC_BYTES;
}

/* A block that walks a strip has its SM to itself, and nothing else would hide the latency of its
 * loads. Yields the copies that fetch rows ahead into shared memory, and sets their stages. */
static FshTransferList load_ahead(FshAutoPlan *plan, FshFusionGroup *group, const Shape *shape,
                                  int64_t *stages)
{
    FshIterDimList walked = fsh_with_role(plan, group->dimensions, FSH_WALKED);
    FshTransferList loads = {0};
    int64_t bytes = 0;
    FSH_EACH (load, group->transfers) {
        if (!walked.count || load->is_store || load->is_direct)
            continue;
        int64_t width = FSH_VECTOR_BYTES / fsh_dtype_bytes(load->tensor->dtype);
        bool is_wide = fsh_is_full(plan, group, load) && load->run % width == 0 &&
                       width == shape->space.vector.width;
        if (is_wide || is_one_for_each_row(plan, load, walked))
            FSH_PUSH(plan->arena, loads, fsh_arena_copy(plan->arena, load, sizeof *load));
        bytes += is_wide ? FSH_VECTOR_BYTES * shape->batch * shape->threads * shape->across : 0;
    }
    if (!bytes || !plan->arch->has_async_copy)
        return (FshTransferList){0};
    *stages = MIN(MIN(MOST_STAGES, fsh_space_size(walked) / shape->across),
                  (plan->arch->shared_bytes_per_block - SCRATCH_BYTES) / bytes);
    loads.count = *stages > 1 ? loads.count : 0;
    FSH_EACH (load, loads) {
        load->copy = fsh_write_cache(plan->script, FSH_STEP_CACHE_BEFORE, load->copy,
                                     (FshOpList){0}, "ahead");
        FSH_PUSH(plan->arena, group->added, load->copy);
    }
    return loads;
}

void fsh_schedule_normalization(FshAutoPlan *plan, FshFusionGroup *group)
{
    Shape shape = choose_shape(plan, group);
    FshReferenceList references = fsh_find_references(plan, group);
    if (shape.is_shared)
        copy_kept_loads(plan, group);
    int64_t stages = 0;
    FshTransferList ahead = load_ahead(plan, group, &shape, &stages);
    if (plan->script->error)
        return;
    FSH_EACH (reference, references) {
        if (shape.is_inner)
            write_row_loops(plan, group, &reference, &shape);
        else
            write_column_loops(plan->script, &reference, &shape);
    }
    fsh_spread_schedule(plan, group, references);
    fsh_finish_transfers(plan, group, shape.space.vector, shape.batch > 1 && !shape.is_shared);
    if (shape.is_shared)
        move_buffers_to_shared(plan, group);
    FSH_EACH (load, ahead) {
        fsh_vectorize_transfer(plan, load, shape.space.vector.width);
        fsh_write_choice(plan->script, FSH_STEP_MEMORY, load->copy, FSH_SHARED);
        fsh_because(plan->script, "the next rows arrive while these are reduced");
        fsh_write(plan->script, (FshStep){FSH_STEP_CIRCULAR_BUFFER, load->copy->name,
                                          .numbers = FSH_NUMBERS(stages)});
    }
    fsh_factor_reductions(plan, group);
}
