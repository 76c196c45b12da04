#include "auto/schedulers/pointwise.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/rotation.h"
#include "auto/schedulers/vector.h"
#include "auto/segmentation/segments.h"

enum {
    BYTES_IN_FLIGHT = 32, /* for each thread; with full SMs, enough to hide the memory's latency */
    MOST_UNROLL = 8,
    ROWS_THAT_SHARE = 4,
    LEAST_ROW_VECTORS = 4, /* for threads to take different rows, each with whole sectors */
    LEAST_BLOCKS_PER_SM = 8,
    MOST_IDLE_FRACTION = 8, /* one thread in this many may idle at the end of a row */
};

bool fsh_accepts_pointwise(G_GNUC_UNUSED FshAutoPlan *plan, const FshFusionGroup *group)
{
    return fsh_is_pointwise(group);
}

static int64_t choose_unroll(const FshAutoPlan *plan, FshVector vector, int64_t size, int64_t least)
{
    int64_t bytes = MAX(1, vector.load_bytes) * vector.width;
    int64_t unroll = fsh_round_up_to_power_of_two(fsh_ceil_div(BYTES_IN_FLIGHT, bytes));
    unroll = CLAMP(vector.load_bytes ? unroll : 1, least, MOST_UNROLL);
    int64_t blocks = size / (vector.width * FSH_BLOCK_THREADS);
    while (unroll > 1 && blocks / unroll < (int64_t)LEAST_BLOCKS_PER_SM * plan->arch->sm_count)
        unroll /= 2;
    return unroll;
}

/* A load that does not change along the outer dimensions, such as a bias. */
static const FshTransfer *find_row_operand(FshAutoPlan *plan, const FshFusionGroup *group,
                                           int outer)
{
    FSH_EACH (load, group->transfers) {
        FshIterDimList real = fsh_real_iter_dims(plan, load->tensor->logical, load->iter_dims);
        FshIterDimList own = fsh_dimensions_of(&plan->iter_space, real, false);
        if (!load->is_store && load->run > 1 && !FSH_HAS(own, group->dimensions.items[outer - 1]))
            return load;
    }
    return NULL;
}

static bool fills_blocks(int64_t vectors)
{
    int64_t idle = (FSH_BLOCK_THREADS - vectors % FSH_BLOCK_THREADS) % FSH_BLOCK_THREADS;
    return idle <= vectors / MOST_IDLE_FRACTION;
}

static FshAxis *write_threads(FshScript *script, FshAxis **axis)
{
    fsh_because(script, "%d threads a block, on neighbouring addresses", FSH_BLOCK_THREADS);
    return fsh_write_split(script, axis, FSH_BLOCK_THREADS);
}

/* Splits a thread's rows off the dimension along which the operand does not change. */
static FshAxis *write_rows(FshScript *script, const FshReference *reference, FshIterDimList outer,
                           int64_t count, FshAxis **rows)
{
    int first = outer.count - (FSH_LAST(outer)->size % count == 0 ? 1 : outer.count);
    const char *reason = g_steal_pointer(&script->next_reason);
    FshAxis *far = fsh_merge_dimensions(script, reference, outer, 0, first);
    FshAxis *near = fsh_merge_dimensions(script, reference, outer, first, outer.count);
    script->next_reason = reason;
    FshAxis *unrolled = fsh_write_split(script, &near, count);
    *rows = fsh_write_merge_pair(script, far, near);
    return unrolled;
}

void fsh_schedule_pointwise(FshAutoPlan *plan, FshFusionGroup *group)
{
    FshScript *script = plan->script;
    FshIterDimList order = group->dimensions;
    int inner_count = group->period ? 1 : order.count;
    FshVector vector = fsh_choose_vector(plan, group, order, inner_count);
    int outer = order.count - fsh_vector_rank(vector, order, inner_count);
    const FshTransfer *shared = outer ? find_row_operand(plan, group, outer) : NULL;
    FshReferenceList references = fsh_find_references(plan, group);
    if (!references.count || !order.count)
        return;
    if (outer || FSH_ANY(transfer, group->transfers,
                         transfer->elements > 1 && !fsh_is_full(plan, group, transfer)))
        fsh_specialise_sizes(plan, references.items, fsh_inner_dimensions(order));

    FshAxis *blocks = fsh_merge_dimensions(script, references.items, order, outer, order.count);
    FshAxis *lanes = fsh_write_vector_split(script, &blocks, vector);
    FshAxis *pieces = fsh_write_pieces(script, group, &blocks);
    int64_t count = fsh_rotated_pieces(group);
    bool is_2d = shared && blocks && fsh_size(blocks->extent) >= LEAST_ROW_VECTORS;
    int64_t unroll =
        choose_unroll(plan, vector, fsh_space_size(order), is_2d ? ROWS_THAT_SHARE : 1);
    unroll = MAX(1, unroll / count);

    FshAxis *rows = NULL;
    if (is_2d)
        fsh_because(script, "%" PRId64 " rows a thread, which share one load of %s", unroll,
                    shared->tensor->name);
    FshAxis *unrolled =
        outer ? write_rows(script, references.items, (FshIterDimList){order.items, outer, 0},
                           is_2d ? unroll : 1, &rows)
              : NULL;
    if (!is_2d || !fills_blocks(fsh_size(blocks->extent)))
        blocks = fsh_write_merge_pair(script, g_steal_pointer(&rows), blocks);
    FshAxis *threads = write_threads(script, &blocks);
    if (!is_2d) {
        fsh_because(script, "%" PRId64 " loads in flight for each operand", unroll);
        unrolled = fsh_write_split(script, &blocks, unroll);
    }
    blocks = fsh_write_merge_pair(script, rows, blocks);
    FshAxis *rounds = fsh_write_grid_limit(script, &blocks);
    FshAxis *once = unrolled || pieces ? fsh_write_unswitch_split(script, &blocks) : NULL;
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},   {threads, FSH_TIDX},    {rounds, FSH_SERIAL},
                            {once, FSH_UNSWITCH}, {unrolled, FSH_SERIAL}, {pieces, FSH_SERIAL},
                            {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
    fsh_spread_schedule(plan, group, references);
    fsh_finish_transfers(plan, group, vector, unrolled || pieces);
}

bool fsh_accepts_resize(G_GNUC_UNUSED FshAutoPlan *plan, const FshFusionGroup *group)
{
    return group->segment->groups.count > 1;
}

/* A thread that moves its vector in two pieces would skip every other bank. With all the first
 * pieces ahead of all the second, neighbouring threads use neighbouring banks again. */
static void separate_pieces(FshScript *script, const FshTensor *buffer)
{
    int vector = -1;
    int threads = -1;
    FSH_EACH (axis, buffer->loop) {
        vector = axis->parallel == FSH_VECTORIZE ? fsh_loop_position(axis) : vector;
        threads = axis->parallel == FSH_TIDX ? fsh_loop_position(axis) : threads;
    }
    if (threads < 0 || vector != threads + 3)
        return;
    fsh_write_choice(script, FSH_STEP_SET_ALLOCATION, buffer, FSH_AS_LOOP);
    fsh_because(script, "neighbouring threads use neighbouring banks");
    fsh_write(script, (FshStep){FSH_STEP_REORDER, buffer->name,
                                .numbers = FSH_NUMBERS(vector - 1, threads, threads, vector - 1),
                                .domain = FSH_ALLOCATION_DOMAIN});
}

void fsh_schedule_resize(FshAutoPlan *plan, FshFusionGroup *group)
{
    FshScript *script = plan->script;
    int row_rank = group->segment->row_rank;
    FshIterDimList rows = {group->rows.items, row_rank, row_rank};
    FshIterDimList order = FSH_COPY_LIST(plan->arena, rows);
    FSH_EACH (dimension, group->dimensions)
        if (!FSH_HAS(rows, dimension))
            FSH_PUSH(plan->arena, order, dimension);
    FshVector vector = fsh_choose_vector(plan, group, order, order.count - row_rank);
    int outer = order.count - fsh_vector_rank(vector, order, order.count - row_rank);
    FshReferenceList references = fsh_find_references(plan, group);
    if (!references.count)
        return;

    FshAxis *inner = fsh_merge_dimensions(script, references.items, order, outer, order.count);
    FshAxis *middle = fsh_merge_dimensions(script, references.items, order, row_rank, outer);
    FshAxis *blocks = fsh_merge_dimensions(script, references.items, order, 0, row_rank);
    FshAxis *lanes = fsh_write_vector_split(script, &inner, vector);
    int64_t count = fsh_rows_per_block(group->segment);
    fsh_because(script, "a block takes %" PRId64 " whole rows", count);
    FshAxis *serial = fsh_write_split(script, &blocks, count);
    serial = fsh_write_merge_pair(script, fsh_write_merge_pair(script, serial, middle), inner);
    FshAxis *threads = write_threads(script, &serial);
    FshAxis *rounds = fsh_write_grid_limit(script, &blocks);
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},
                            {rounds, FSH_SERIAL},
                            {threads, FSH_TIDX},
                            {serial, FSH_SERIAL},
                            {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
    fsh_spread_schedule(plan, group, references);
    fsh_finish_transfers(plan, group, vector, serial && fsh_size(serial->extent) <= MOST_UNROLL);
    FSH_EACH (transfer, group->transfers)
        if (transfer->is_store && transfer->memory->memory == FSH_SHARED)
            separate_pieces(script, transfer->memory);
}
