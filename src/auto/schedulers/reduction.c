#include "auto/schedulers/reduction.h"

#include "auto/analysis/groups.h"
#include "auto/schedulers/vector.h"

enum {
    MOST_THREADS = 512,
    UNROLL = 4,
    LEAST_COLUMN_THREADS = 8, /* with 16-byte vectors, one 128-byte line */
    LEAST_SHARED_ROWS = 1024, /* of a column, for several blocks to take it */
    MOST_FINISHED_AT_ONCE = 48,
    BLOCKS_PER_SM = 2, /* all resident, in case the grid has to synchronise */
};

bool fsh_accepts_reduction(G_GNUC_UNUSED FshAutoPlan *plan, const FshFusionGroup *group)
{
    return !group->is_persistent &&
           fsh_has_role(group, FSH_REDUCED) != fsh_has_role(group, FSH_WALKED);
}

FshRowSpace fsh_row_space(FshAutoPlan *plan, const FshFusionGroup *group, FshRole role,
                          bool is_inner)
{
    FshRowSpace space = {0};
    for (int takes_inner = 0; takes_inner < 2; takes_inner++) {
        space.outer_count = space.order.count;
        FSH_EACH (dimension, group->dimensions)
            if ((dimension->role == role) == (is_inner == takes_inner))
                FSH_PUSH(plan->arena, space.order, dimension);
    }
    int inner_count = space.order.count - space.outer_count;
    space.vector = fsh_choose_vector(plan, group, space.order, inner_count);
    if (is_inner && inner_count == 1 && !fsh_has_role(group, FSH_WALKED) &&
        (group->scheduler == NULL || group->scheduler->launch == FSH_LAUNCHES_ALONE ||
         plan->kernels.items[group->segment->kernel].groups.count == 1))
        fsh_try_peeling(plan, group, space.order, &space.vector);
    space.vector_rank = fsh_vector_rank(space.vector, space.order, inner_count);
    space.outer_size = fsh_space_size((FshIterDimList){space.order.items, space.outer_count, 0});
    FshIterDimList inner = {space.order.items + space.outer_count, inner_count, 0};
    space.vectors = fsh_ceil_div(fsh_space_size(inner), space.vector.width);
    return space;
}

FshAxis *fsh_write_inner_loops(FshScript *script, const FshReference *reference,
                               const FshRowSpace *space, FshAxis **lanes)
{
    int first = space->order.count - space->vector_rank;
    FshAxis *inner =
        fsh_merge_dimensions(script, reference, space->order, first, space->order.count);
    FshAxis *rest =
        fsh_merge_dimensions(script, reference, space->order, space->outer_count, first);
    *lanes = fsh_write_vector_split(script, &inner, space->vector);
    return fsh_write_merge_pair(script, rest, inner);
}

typedef struct {
    int64_t threads_x;
    int64_t threads_y;
    int64_t unroll;
    int64_t parts; /* blocks that share a row or a column */
} Shape;

static int64_t load_bytes(const FshRowSpace *space)
{
    return space->vector.width * MAX(1, space->vector.load_bytes);
}

static int64_t loads_in_flight(const FshRowSpace *space)
{
    return MAX(UNROLL, FSH_VECTOR_BYTES / MAX(2, load_bytes(space)) * 2);
}

static Shape choose_row_shape(const FshAutoPlan *plan, const FshRowSpace *space, bool may_share)
{
    int64_t rows = space->outer_size;
    int sms = plan->arch->sm_count;
    int64_t most = rows >= 8 * (int64_t)sms ? MOST_THREADS / 2 : MOST_THREADS;
    int64_t wanted = fsh_round_up_to_power_of_two(fsh_ceil_div(space->vectors, UNROLL));
    /* With one narrow load each, even full SMs would have too little in flight. */
    int64_t loads = CLAMP(FSH_VECTOR_BYTES / load_bytes(space), 1, UNROLL);
    int64_t least =
        MIN(FSH_WARP_SIZE, fsh_round_up_to_power_of_two(fsh_ceil_div(space->vectors, loads)));
    Shape shape = {.threads_x = CLAMP(wanted, least, most), .parts = 1};
    shape.threads_y =
        MIN(MAX(1, FSH_BLOCK_THREADS / shape.threads_x), fsh_round_up_to_power_of_two(rows));
    shape.unroll = MIN(loads_in_flight(space), fsh_ceil_div(space->vectors, shape.threads_x));
    if (rows <= sms / 2 && may_share)
        shape.parts = CLAMP(space->vectors / (2 * shape.threads_x * shape.unroll), 1,
                            (int64_t)BLOCKS_PER_SM * sms / rows);
    return shape;
}

static void write_row_loops(FshScript *script, const FshReference *reference,
                            const FshRowSpace *space, Shape shape)
{
    FshAxis *lanes = NULL;
    FshAxis *serial = fsh_write_inner_loops(script, reference, space, &lanes);
    FshAxis *blocks = fsh_merge_dimensions(script, reference, space->order, 0, space->outer_count);
    fsh_because(script, "%" PRId64 " threads share a row of %" PRId64 " loads", shape.threads_x,
                space->vectors);
    FshAxis *threads_x = fsh_write_split(script, &serial, shape.threads_x);
    fsh_because(script, "%" PRId64 " loads in flight for each operand", shape.unroll);
    FshAxis *unrolled = fsh_write_split(script, &serial, shape.unroll);
    FshAxis *once = unrolled ? fsh_write_unswitch_split(script, &serial) : NULL;
    fsh_because(script, "too few rows for the SMs, so %" PRId64 " blocks share each", shape.parts);
    FshAxis *parts = fsh_write_outer_split(script, &serial, shape.parts);
    fsh_because(script, "rows are short, so a block takes %" PRId64, shape.threads_y);
    FshAxis *threads_y = fsh_write_split(script, &blocks, shape.threads_y);
    FshAxis *rounds = fsh_write_grid_limit(script, &blocks);
    FshLoopChoice nest[] = {
        {blocks, FSH_BIDX},   {rounds, FSH_SERIAL},   {threads_y, threads_x ? FSH_TIDY : FSH_TIDX},
        {parts, FSH_BIDY},    {threads_x, FSH_TIDX},  {serial, FSH_SERIAL},
        {once, FSH_UNSWITCH}, {unrolled, FSH_SERIAL}, {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
}

static Shape choose_column_shape(const FshAutoPlan *plan, const FshRowSpace *space, bool may_share)
{
    int64_t rows = space->outer_size;
    int64_t busy_blocks = (int64_t)BLOCKS_PER_SM * plan->arch->sm_count;
    int64_t most_y = fsh_round_up_to_power_of_two(fsh_ceil_div(rows, 2 * (int64_t)UNROLL));
    Shape shape = {.threads_x = FSH_BLOCK_THREADS, .threads_y = 1, .parts = 1};
    /* Narrower blocks make more of them, and deeper ones put more threads on the same columns. */
    while (shape.threads_x > LEAST_COLUMN_THREADS && shape.threads_y < most_y &&
           space->vectors / shape.threads_x <
               (shape.threads_x > FSH_WARP_SIZE ? 4 * busy_blocks : plan->arch->sm_count)) {
        shape.threads_x /= 2;
        shape.threads_y *= 2;
    }
    shape.threads_x = MIN(shape.threads_x, fsh_round_up_to_power_of_two(space->vectors));
    int64_t blocks = fsh_ceil_div(space->vectors, shape.threads_x);
    while (shape.threads_y < most_y && shape.threads_x * shape.threads_y < MOST_THREADS &&
           blocks * shape.threads_x * shape.threads_y < busy_blocks * MOST_THREADS)
        shape.threads_y *= 2;
    shape.unroll = MIN(loads_in_flight(space), fsh_ceil_div(rows, shape.threads_y));
    if (may_share && blocks < plan->arch->sm_count && rows >= LEAST_SHARED_ROWS)
        shape.parts = CLAMP(rows / (shape.threads_y * shape.unroll), 1, busy_blocks / blocks);
    return shape;
}

static void write_column_loops(FshScript *script, const FshReference *reference,
                               const FshRowSpace *space, Shape shape)
{
    FshAxis *lanes = NULL;
    FshAxis *blocks = fsh_write_inner_loops(script, reference, space, &lanes);
    FshAxis *serial = fsh_merge_dimensions(script, reference, space->order, 0, space->outer_count);
    fsh_because(script, "%" PRId64 " threads side by side on the kept axes", shape.threads_x);
    FshAxis *threads_x = fsh_write_split(script, &blocks, shape.threads_x);
    fsh_because(script, "%" PRId64 " threads share the %" PRId64 " rows of a column",
                shape.threads_y, space->outer_size);
    FshAxis *threads_y = fsh_write_split(script, &serial, shape.threads_y);
    fsh_because(script, "%" PRId64 " loads in flight for each operand", shape.unroll);
    FshAxis *unrolled = fsh_write_split(script, &serial, shape.unroll);
    FshAxis *once = unrolled ? fsh_write_unswitch_split(script, &serial) : NULL;
    fsh_because(script, "too few columns for the SMs, so %" PRId64 " blocks share each",
                shape.parts);
    FshAxis *parts = fsh_write_outer_split(script, &serial, shape.parts);
    FshAxis *rounds = fsh_write_grid_limit(script, &blocks);
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},   {rounds, FSH_SERIAL},   {threads_x, FSH_TIDX},
                            {parts, FSH_BIDY},    {threads_y, FSH_TIDY},  {serial, FSH_SERIAL},
                            {once, FSH_UNSWITCH}, {unrolled, FSH_SERIAL}, {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
}

/* It has to make do with the blocks and threads of the first stage. The partial results come from
 * L2, so their latency is what counts. */
static void write_finishing_loops(FshScript *script, const FshReference *reference,
                                  const FshRowSpace *space, const FshFusionGroup *first)
{
    FshAxis *columns = fsh_merge_dimensions(script, reference, space->order, space->outer_count,
                                            space->order.count);
    FshAxis *serial = fsh_merge_dimensions(script, reference, space->order, 0, space->outer_count);
    int64_t share = columns ? fsh_ceil_div(fsh_size(columns->extent), space->outer_size) : 1;
    fsh_because(script, "the blocks wait for each other, and then share out the columns");
    FshAxis *threads_x =
        fsh_write_split(script, &columns,
                        MIN(fsh_ceil_div(share, FSH_WARP_SIZE) * FSH_WARP_SIZE, first->threads[0]));
    FshAxis *blocks = fsh_write_outer_split(script, &columns, space->outer_size);
    FshAxis *threads_y = fsh_write_split(script, &serial, first->threads[1]);
    int64_t rows = fsh_ceil_div(space->outer_size, first->threads[1]);
    fsh_because(script, "many loads in flight");
    FshAxis *unrolled = fsh_write_split(
        script, &serial, fsh_ceil_div(rows, fsh_ceil_div(rows, MOST_FINISHED_AT_ONCE)));
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},    {columns, FSH_SERIAL}, {threads_x, FSH_TIDX},
                            {threads_y, FSH_TIDY}, {serial, FSH_SERIAL},  {unrolled, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
}

void fsh_schedule_reduction(FshAutoPlan *plan, FshFusionGroup *group)
{
    FshRole role = fsh_has_role(group, FSH_WALKED) ? FSH_WALKED : FSH_REDUCED;
    bool is_inner = role == FSH_REDUCED && fsh_reduces_innermost(group);
    FshRowSpace space = fsh_row_space(plan, group, role, is_inner);
    /* The last of the blocks that share a sum finishes it alone. */
    bool may_share = plan->fallback <= FSH_CUT_AT_RESHAPES && role == FSH_REDUCED &&
                     !FSH_ANY(other, plan->kernels.items[group->segment->kernel].groups,
                              fsh_reductions_meet(other));
    Shape shape = (is_inner ? choose_row_shape : choose_column_shape)(plan, &space, may_share);
    FshReferenceList references = fsh_find_references(plan, group);
    FSH_EACH (reference, references) {
        fsh_specialise_sizes(plan, &reference, fsh_inner_dimensions(space.order));
        if (group->finishes)
            write_finishing_loops(plan->script, &reference, &space, group->finishes);
        else
            (is_inner ? write_row_loops : write_column_loops)(plan->script, &reference, &space,
                                                              shape);
    }
    fsh_spread_schedule(plan, group, references);
    fsh_finish_transfers(plan, group, group->finishes ? (FshVector){.width = 1} : space.vector,
                         shape.unroll > 1 || group->finishes);
    fsh_factor_reductions(plan, group);
}
