#include "auto/schedulers/normalization.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/reduction.h"
#include "auto/schedulers/rotation.h"
#include "auto/schedulers/vector.h"
#include "schedule/unmappable.h"

enum {
    MOST_THREADS = 512,
    MOST_KEPT_BYTES = 256, /* for each thread: half of its registers in the largest block */
    MOST_BATCH = 64,
    BYTES_IN_FLIGHT = 64,
    SCRATCH_BYTES = 16 << 10, /* of shared memory, left for the reductions themselves */
    LEAST_COLUMN_THREADS = 8,
    LEAST_SHARING_ROWS = 4,
    MOST_STAGES = 4,
    LONGEST_BATCH = 16,   /* of narrow loads */
    LEAST_ROW_LANES = 4,  /* with 16-byte vectors, two sectors; else twice as many lanes */
    SPARED_FRACTION = 32, /* of a long row, that a smaller block or batch must save */
    LONG_ROW_SCRATCH_BYTES = 1 << 10,
    LONGEST_LONE_ROW = 1 << 16, /* for a block to take when other SMs would idle */
};

typedef struct {
    FshRowSpace space;
    bool is_inner;
    int64_t batch;   /* vectors that each thread keeps; 0 if the rows do not fit */
    int64_t threads; /* along a row */
    int64_t across;  /* threads on different rows, or columns */
    /* A long row takes several rounds of a batch. */
    int64_t rounds;
    bool stages_loads; /* in shared memory, instead of reading them again in each pass */
    int sharing_count; /* the last outer dimensions, along which a block's rows share operands */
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

/* The batch that idles the fewest threads and comes nearest to `ideal`, or 0 if none fits. A row
 * has at least `least` threads, and rather twice as many, whose accesses fill more of a sector. */
static int64_t choose_batch(int64_t vectors, int64_t vector_bytes, int64_t ideal, int64_t least)
{
    int64_t best = 0;
    double least_cost = 0;
    for (int64_t batch = 1; batch <= MOST_BATCH && batch * vector_bytes <= MOST_KEPT_BYTES;
         batch++) {
        int64_t threads = whole_warps(fsh_ceil_div(vectors, batch));
        if (threads > MOST_THREADS || (batch > 1 && threads < least))
            continue;
        double cost = (double)(threads * batch) / (double)vectors +
                      0.1 * (double)MAX(batch, ideal) / (double)MIN(batch, ideal) +
                      (threads < 2 * least && least < FSH_WARP_SIZE ? 0.05 : 0);
        if (!best || cost < least_cost) {
            best = batch;
            least_cost = cost;
        }
    }
    return best;
}

static void narrow_vector(FshRowSpace *space, const char *reason)
{
    space->vector.width /= 2;
    space->vectors *= 2;
    space->vector.reason = reason;
}

static void fit_rows(FshAutoPlan *plan, const FshFusionGroup *group, Shape *shape)
{
    FshRowSpace *space = &shape->space;
    while (space->vector.width > 1 && !space->vector.is_peeled &&
           2 * space->vectors <= MOST_THREADS &&
           space->vector.width * kept_bytes(plan, group) > MOST_KEPT_BYTES)
        narrow_vector(space, "with wider accesses, a thread's share would not fit in registers");
    int64_t width = space->vector.width;
    bool walks = fsh_has_role(group, FSH_WALKED);
    int64_t pieces = fsh_rotated_pieces(group);
    int64_t vectors = space->vectors / pieces;
    int64_t loaded = width * pieces * MAX(1, space->vector.load_bytes);
    int64_t bytes = MAX(width * pieces * kept_bytes(plan, group), loaded);
    int64_t ideal = CLAMP(MIN(BYTES_IN_FLIGHT / loaded, MOST_KEPT_BYTES / (walks ? 1 : 2) / bytes),
                          1, LONGEST_BATCH);
    /* Several short rows share a warp, as long as the GPU has enough of them. */
    int64_t least =
        LEAST_ROW_LANES * (loaded < FSH_VECTOR_BYTES && vectors > LONGEST_BATCH ? 2 : 1);
    if (walks || space->outer_size < (int64_t)plan->arch->sm_count * FSH_BLOCK_THREADS)
        least = FSH_WARP_SIZE;
    shape->batch = choose_batch(vectors, bytes, ideal, least);
    shape->threads = whole_warps(fsh_ceil_div(vectors, MAX(1, shape->batch)));
    int64_t block = walks ? MOST_THREADS : FSH_BLOCK_THREADS;
    int64_t rows = walks ? fsh_with_role(plan, group->dimensions, FSH_WALKED).items[0]->size
                         : space->outer_size;
    shape->across = CLAMP(block / shape->threads, 1, rows);
}

static int staged_bytes(const FshFusionGroup *group)
{
    int bytes = 0;
    const FshTensor *last = NULL;
    FSH_EACH (load, group->transfers) {
        bytes += load->is_kept && load->memory != last ? fsh_dtype_bytes(load->tensor->dtype) : 0;
        last = load->is_kept ? load->memory : last;
    }
    return bytes;
}

/* The threads and the batch are those that pad the row least, since shared memory decides how many
 * blocks an SM holds. */
static void fit_long_rows(const FshAutoPlan *plan, const FshFusionGroup *group, Shape *shape)
{
    const FshRowSpace *space = &shape->space;
    int64_t width = space->vector.width;
    int64_t longest = width > 2 ? 5 : 10;
    shape->across = 1;
    int64_t length = INT64_MAX;
    for (int64_t threads = MOST_THREADS; threads >= MOST_THREADS * 3 / 4;
         threads -= FSH_WARP_SIZE) {
        for (int64_t batch = longest; batch > longest / 2; batch--) {
            int64_t rounds = fsh_ceil_div(space->vectors, threads * batch);
            int64_t padded = fsh_saturating_mul(rounds, threads * batch * width);
            if (shape->batch && padded >= length - length / SPARED_FRACTION)
                continue;
            length = padded;
            shape->threads = threads;
            shape->batch = batch;
            shape->rounds = rounds;
        }
    }
    int64_t room = (plan->arch->shared_bytes_per_block - LONG_ROW_SCRATCH_BYTES) / length;
    shape->stages_loads = group->total_bytes + staged_bytes(group) <= room;
    if (group->total_bytes > room ||
        (length > LONGEST_LONE_ROW && space->outer_size <= plan->arch->sm_count / 2))
        shape->batch = 0;
}

static void fit_columns(const FshFusionGroup *group, Shape *shape)
{
    FshRowSpace *space = &shape->space;
    int64_t rows = space->outer_size;
    int64_t element = MAX(group->persistent_bytes, MAX(1, space->vector.load_bytes));
    int64_t deepest = MOST_THREADS / LEAST_COLUMN_THREADS;
    while (space->vector.width > 1 &&
           fsh_ceil_div(rows, deepest) > MOST_KEPT_BYTES / (element * space->vector.width))
        narrow_vector(space, "with wider accesses, whole columns would not fit in registers");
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
    if (shape.is_inner && group->has_long_rows)
        fit_long_rows(plan, group, &shape);
    else if (shape.is_inner)
        fit_rows(plan, group, &shape);
    else
        fit_columns(group, &shape);
    return shape;
}

bool fsh_fits_in_registers(FshAutoPlan *plan, const FshFusionGroup *group)
{
    return !group->has_long_rows && choose_shape(plan, group).batch;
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
    fsh_because(script, "each of %" PRId64 " threads keeps %" PRId64 " loads of a %s in registers",
                shape->threads, shape->batch, shape->is_inner ? "row" : "column");
    return fsh_write_outer_split(script, threads, shape->batch);
}

typedef struct {
    FshAxis *threads;
    FshAxis *rounds;
    FshAxis *once;
    FshAxis *batch;
} RowLoops;

/* Where the threads do not divide the row, they go innermost, so that only the last loads of a row
 * need a predicate. */
static RowLoops share_out_row(FshScript *script, FshAxis *vectors, const Shape *shape)
{
    RowLoops loops = {.threads = vectors};
    if (!vectors)
        return loops;
    if (!shape->rounds && shape->threads * shape->batch == fsh_size(vectors->extent)) {
        loops.batch = write_batch(script, &loops.threads, shape);
        return loops;
    }
    loops.rounds = vectors;
    fsh_because(script, "%" PRId64 " threads share a row", shape->threads);
    loops.threads = fsh_write_split(script, &loops.rounds, shape->threads);
    fsh_because(script, "each %s %" PRId64 " loads", shape->rounds ? "round takes" : "keeps",
                shape->batch);
    loops.batch = fsh_write_split(script, &loops.rounds, shape->batch);
    if (shape->rounds)
        loops.once = fsh_write_unswitch_split(script, &loops.rounds);
    return loops;
}

static void write_row_loops(FshAutoPlan *plan, const FshFusionGroup *group,
                            const FshReference *reference, const Shape *shape)
{
    FshScript *script = plan->script;
    const FshRowSpace *space = &shape->space;
    FshAxis *lanes = NULL;
    FshAxis *vectors = fsh_write_inner_loops(script, reference, space, &lanes);
    FshAxis *pieces = fsh_write_pieces(script, group, &vectors);
    RowLoops row = share_out_row(script, vectors, shape);

    FshIterDimList walked = fsh_with_role(plan, group->dimensions, FSH_WALKED);
    FshIterDimList outer = walked.count
                               ? fsh_with_role(plan, group->dimensions, FSH_STRIPS)
                               : (FshIterDimList){space->order.items, space->outer_count, 0};
    int apart = outer.count - shape->sharing_count;
    FshAxis *blocks = fsh_merge_dimensions(script, reference, outer, 0, apart);
    FshAxis *sharing = fsh_merge_dimensions(script, reference, outer, apart, outer.count);
    FshAxis *serial = fsh_merge_dimensions(script, reference, walked, 0, walked.count);
    FshAxis **rows = sharing ? &sharing : serial ? &serial : &blocks;
    fsh_because(script, "a block takes %" PRId64 " rows at a time", shape->across);
    FshAxis *across = fsh_write_split(script, rows, shape->across);
    if (!serial)
        serial = fsh_write_grid_limit(script, &blocks);
    bool may_overrun = across && rows == &blocks &&
                       !(blocks->extent->is_constant && space->outer_size % shape->across == 0);
    FshAxis *whole = may_overrun ? fsh_write_unswitch_split(script, &blocks) : NULL;

    FshLoopChoice nest[] = {
        {blocks, FSH_BIDX},       {sharing, FSH_BIDY},      {whole, FSH_UNSWITCH},
        {across, FSH_TIDY},       {serial, FSH_SERIAL},     {row.threads, FSH_TIDX},
        {row.rounds, FSH_SERIAL}, {row.once, FSH_UNSWITCH}, {pieces, FSH_SERIAL},
        {row.batch, FSH_SERIAL},  {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
    if (row.threads && shape->threads >= FSH_WARP_SIZE && !row.threads->extent->is_constant) {
        fsh_because(script, "a fixed number of whole warps, which reduce by shuffles");
        fsh_write(script, (FshStep){FSH_STEP_PAD_TO_WARP, reference->tensor->name,
                                    .numbers = FSH_NUMBERS(fsh_loop_position(row.threads),
                                                           shape->threads)});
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

/* Short rows may have operands that change along some outer dimensions only, as RoPE's tables are
 * the same for all heads. A block then takes rows that have them in common, and loads them once. */
static void share_operands(FshAutoPlan *plan, FshFusionGroup *group, Shape *shape)
{
    FshRowSpace *space = &shape->space;
    if (!shape->is_inner || shape->across < LEAST_SHARING_ROWS || group->boundary ||
        space->vector.is_peeled || fsh_has_role(group, FSH_WALKED) ||
        plan->fallback != FSH_NO_FALLBACK ||
        plan->kernels.items[group->segment->kernel].groups.count > 1)
        return;
    FshTransferList operands = {0};
    FshIterDimList varying = {0};
    FSH_EACH (load, group->transfers) {
        FshIterDimList own =
            fsh_dimensions_of(&plan->iter_space, fsh_laid_out_iter_dims(plan, load), false);
        if (load->is_store || load->is_direct || fsh_is_full(plan, group, load) ||
            !fsh_with_role(plan, own, FSH_REDUCED).count)
            continue;
        /* Threads that each read two vectors of a staged row would meet in its banks. */
        if (space->vector.width * fsh_dtype_bytes(load->tensor->dtype) <= FSH_VECTOR_BYTES)
            FSH_PUSH(plan->arena, operands, load);
        FSH_PUSH_ALL(plan->arena, varying, own);
    }
    FshIterDimList outer = {space->order.items, space->outer_count, 0};
    FshIterDimList sharing =
        FSH_SELECT(plan->arena, dimension, outer, !FSH_HAS(varying, dimension));
    int64_t rows = fsh_space_size(sharing);
    int64_t across = MIN(shape->across & -shape->across, rows & -rows);
    if (sharing.count == outer.count || across < LEAST_SHARING_ROWS ||
        rows / across > FSH_MOST_MINOR_BLOCKS)
        return;
    outer = fsh_order_ending_in(plan, outer, sharing);
    memcpy(space->order.items, outer.items, (size_t)outer.count * sizeof(FshIterDim *));
    shape->across = across;
    shape->sharing_count = sharing.count;
    shape->stages_loads = true;
    FSH_EACH (load, operands)
        load->is_kept = true;
}

/* Gives the loads that are kept one copy of each row to read, and yields those copies. */
static FshTransferList stage_loads(FshAutoPlan *plan, FshFusionGroup *group, const char *reason)
{
    FshTransferList stages = {0};
    FSH_EACH (load, group->transfers) {
        if (!load->is_kept || load->memory->memory != FSH_GLOBAL || plan->script->error)
            continue;
        FshTransferList passes = FSH_SELECT(plan->arena, other, group->transfers,
                                            other->is_kept && other->memory == load->memory);
        FshTransfer *stage = fsh_arena_copy(plan->arena, load, sizeof *load);
        fsh_because(plan->script, "%s", reason);
        stage->copy = fsh_write_cache(
            plan->script, FSH_STEP_CACHE_AFTER, load->memory,
            FSH_COLLECT(FshOpList, plan->arena, pass, passes, pass->copy->definition), "row");
        if (!stage->copy)
            break;
        fsh_write_choice(plan->script, FSH_STEP_MEMORY, stage->copy, FSH_SHARED);
        FSH_EACH (pass, passes)
            pass->memory = stage->copy;
        FSH_PUSH(plan->arena, group->added, stage->copy);
        FSH_PUSH(plan->arena, stages, stage);
    }
    return stages;
}

static void finish_stages(FshAutoPlan *plan, FshFusionGroup group, FshTransferList stages,
                          FshVector vector)
{
    group.transfers = stages;
    fsh_finish_transfers(plan, &group, vector, true);
    FSH_EACH (stage, stages) {
        int64_t width = MIN(vector.width, stage->run & -stage->run);
        if (!plan->arch->has_async_copy ||
            width * fsh_dtype_bytes(stage->tensor->dtype) < FSH_LEAST_ASYNC_BYTES)
            continue;
        fsh_because(plan->script, "the whole row is in flight at once");
        fsh_write_choice(plan->script, FSH_STEP_COPY_KIND, stage->copy, FSH_COPY_CP_ASYNC);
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
    share_operands(plan, group, &shape);
    FshReferenceList references = fsh_find_references(plan, group);
    FshTransferList staged = {0};
    if (shape.stages_loads)
        staged = stage_loads(plan, group,
                             shape.rounds ? "the row waits in shared memory, in its own dtype"
                                          : "the rows of a block share one load of it");
    group->threads[0] = shape.threads;
    group->threads[1] = shape.across;
    int64_t stages = 0;
    FshTransferList ahead = load_ahead(plan, group, &shape, &stages);
    if (plan->script->error)
        return;
    FSH_EACH (reference, references) {
        /* A column's length gives the block's size, which bounds the registers of a thread. */
        fsh_specialise_sizes(plan, &reference,
                             shape.is_inner ? fsh_inner_dimensions(shape.space.order)
                                            : shape.space.order);
        if (shape.is_inner)
            write_row_loops(plan, group, &reference, &shape);
        else
            write_column_loops(plan->script, &reference, &shape);
    }
    fsh_spread_schedule(plan, group, references);
    fsh_finish_transfers(plan, group, shape.space.vector, shape.batch > 1 || group->period);
    finish_stages(plan, *group, staged, shape.space.vector);
    for (int i = 0; shape.sharing_count && i < staged.count; i++)
        fsh_keep_outside(plan, staged.items[i]->copy, 0, "it arrives while the rows are reduced");
    if (shape.rounds)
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
