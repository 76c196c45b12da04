#include "auto/schedulers/transpose.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/vector.h"
#include "schedule/state.h"

enum {
    TILE_ROWS = 8,    /* that a block's threads cover at once */
    VECTOR_LANES = 8, /* 16-byte vectors to a tile's row, which then spans all the banks */
    LEAST_SIDE = 8,   /* below it, a plain access wastes little */
    AMPLE_SIDE = 128, /* past it, the ragged edge wastes little */
};

typedef struct {
    FshIterDimList order; /* the batch, then `cross`, then `along` */
    FshIterDimList along; /* innermost in the output */
    FshIterDimList cross; /* innermost in the crossed operands */
    FshTransferList crossed;
} Tiling;

static FshIterDimList without_ones(FshAutoPlan *plan, FshIterDimList order)
{
    return FSH_SELECT(plan->arena, dimension, order, dimension->size > 1);
}

/* Takes the next dimension of `order` into its suffix `side`, if that is short and it is free. */
static void widen(FshIterDimList order, FshIterDimList *side, FshIterDimList other)
{
    if (side->count == order.count || fsh_space_size(*side) >= AMPLE_SIDE)
        return;
    FshIterDim **next = order.items + order.count - side->count - 1;
    if (!FSH_HAS(other, *next))
        *side = (FshIterDimList){next, side->count + 1, 0};
}

static FshIterDimList tile_order(FshAutoPlan *plan, const FshFusionGroup *group,
                                 FshIterDimList middle, FshIterDimList inner)
{
    return fsh_order_ending_in(plan, fsh_order_ending_in(plan, group->dimensions, middle), inner);
}

static Tiling find_tiling(FshAutoPlan *plan, const FshFusionGroup *group)
{
    Tiling tiling = {0};
    FshIterDimList own = without_ones(plan, group->dimensions);
    FshIterDimList other = {0};
    FSH_EACH (transfer, group->transfers) {
        if (own.count < 2 || !fsh_is_full(plan, group, transfer))
            continue;
        FshIterDimList order = without_ones(plan, fsh_memory_order(plan, group, transfer));
        g_assert(order.count == own.count);
        if (FSH_LAST(order) == FSH_LAST(own) || (other.count && FSH_LAST(order) != FSH_LAST(other)))
            continue;
        other = other.count ? other : order;
        FSH_PUSH(plan->arena, tiling.crossed, transfer);
    }
    for (int i = 0; i < other.count; i++) {
        widen(own, &tiling.along, tiling.cross);
        widen(other, &tiling.cross, tiling.along);
    }
    tiling.order = tile_order(plan, group, tiling.cross, tiling.along);
    return tiling;
}

bool fsh_accepts_transpose(FshAutoPlan *plan, const FshFusionGroup *group)
{
    if (!fsh_is_pointwise(group) || plan->fallback > FSH_CUT_AT_RESHAPES ||
        fsh_is_wanted(plan, "pointwise"))
        return false;
    Tiling tiling = find_tiling(plan, group);
    int64_t side = MIN(fsh_space_size(tiling.along), fsh_space_size(tiling.cross));
    return tiling.crossed.count && (side >= LEAST_SIDE || fsh_is_wanted(plan, "transpose"));
}

/* Elements in a 16-byte vector, if all the crossed operands are loads that allow it on both sides
 * of the tile; else 1. Sets each transfer's run for its own side. */
static int64_t choose_width(FshAutoPlan *plan, const FshFusionGroup *group, const Tiling *tiling)
{
    g_assert(tiling->crossed.count > 0);
    FshFusionGroup crossed = {.transfers = tiling->crossed};
    fsh_choose_vector(plan, group, tiling->order, tiling->along.count);
    fsh_choose_vector(plan, &crossed, tile_order(plan, group, tiling->along, tiling->cross),
                      tiling->cross.count);
    int bytes = fsh_dtype_bytes(tiling->crossed.items[0]->tensor->dtype);
    int64_t width = FSH_VECTOR_BYTES / bytes;
    FSH_EACH (transfer, tiling->crossed)
        if (transfer->is_store || transfer->run % width ||
            fsh_dtype_bytes(transfer->tensor->dtype) != bytes)
            return 1;
    return fsh_space_size(tiling->along) % width ? 1 : width;
}

/* Shapes loops [blocks, rows, row] so that neighbouring threads are neighbours in `row`. The rows
 * of a vectorized tile go to the threads in groups, which the swizzle then tells apart. */
static void write_side(FshScript *script, FshAxis *row, FshAxis *rows, int64_t width,
                       bool groups_rows)
{
    FshAxis *blocks = row->tensor->loop.items[0];
    FshAxis *lanes = fsh_write_split(script, &row, width);
    FshAxis *inner = fsh_write_split(script, &rows, groups_rows ? width : TILE_ROWS);
    FshLoopChoice nest[] = {{blocks, FSH_BIDX},
                            {rows, groups_rows ? FSH_TIDY : FSH_SERIAL},
                            {inner, groups_rows ? FSH_SERIAL : FSH_TIDY},
                            {row, FSH_TIDX},
                            {lanes, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
}

static void write_tile(FshScript *script, const FshReference *reference, const Tiling *tiling,
                       int64_t side)
{
    FshIterDimList order = tiling->order;
    int along_at = order.count - tiling->along.count;
    int cross_at = along_at - tiling->cross.count;
    FshAxis *along = fsh_merge_dimensions(script, reference, order, along_at, order.count);
    FshAxis *cross = fsh_merge_dimensions(script, reference, order, cross_at, along_at);
    FshAxis *blocks = fsh_merge_dimensions(script, reference, order, 0, cross_at);
    fsh_because(script, "a block takes a tile of %" PRId64 " by %" PRId64, side, side);
    FshAxis *row = fsh_write_split(script, &along, side);
    FshAxis *rows = fsh_write_split(script, &cross, side);
    blocks = fsh_write_merge_pair(script, fsh_write_merge_pair(script, blocks, cross), along);
    FshLoopChoice nest[] = {{blocks, FSH_SERIAL}, {rows, FSH_SERIAL}, {row, FSH_SERIAL}};
    fsh_write_nest(script, nest, G_N_ELEMENTS(nest));
}

static void write_layout(FshScript *script, const FshTensor *tile, int64_t width)
{
    fsh_write_choice(script, FSH_STEP_MEMORY, tile, FSH_SHARED);
    fsh_write_choice(script, FSH_STEP_SET_ALLOCATION, tile, FSH_AS_LOOP);
    fsh_because(script, "a column of the tile then lies in different banks");
    if (width > 1)
        fsh_write(script, (FshStep){FSH_STEP_SWIZZLE, tile->name, .numbers = FSH_NUMBERS(1, 3)});
    else
        fsh_write_choice(script, FSH_STEP_PAD_SHARED, tile, FSH_PAD_AS_NEEDED);
}

static void write_crossed_side(FshAutoPlan *plan, const FshTransfer *transfer, FshTensor *tile,
                               int64_t width)
{
    FshScript *script = plan->script;
    FshTensor *copy = transfer->copy;
    fsh_because(script, "%s runs the other way", transfer->tensor->name);
    write_side(script, copy->loop.items[1], copy->loop.items[2], width, width > 1);
    if (!transfer->is_store) {
        fsh_write_spread(script, FSH_STEP_PROPAGATE, copy, (FshTensorList){&tile, 1, 1});
        fsh_write_spread(script, FSH_STEP_PARALLELIZE_LIKE, copy, (FshTensorList){&tile, 1, 1});
    }
    if (script->error)
        return;
    if (!transfer->is_store) {
        fsh_because(script, "these loads are all issued before the tile is written");
        fsh_write_parallelize(script, copy->loop.items[width > 1 ? 2 : 1], FSH_UNROLL);
    }
    FshTransfer into_tile = *transfer;
    into_tile.copy = tile;
    fsh_vectorize_transfer(plan, transfer, width);
    fsh_vectorize_transfer(plan, &into_tile, width);
}

void fsh_schedule_transpose(FshAutoPlan *plan, FshFusionGroup *group)
{
    FshScript *script = plan->script;
    Tiling tiling = find_tiling(plan, group);
    int64_t width = choose_width(plan, group, &tiling);
    FshReferenceList references = fsh_find_references(plan, group);
    FshTensorList tiles = {0};
    FshTensorList far_side = {0};
    FSH_EACH (transfer, tiling.crossed) {
        FshTensor *tile = fsh_write_cache(
            script, transfer->is_store ? FSH_STEP_CACHE_BEFORE : FSH_STEP_CACHE_AFTER,
            transfer->copy, (FshOpList){0}, "tile");
        FSH_PUSH(plan->arena, tiles, tile);
        FSH_PUSH(plan->arena, group->added, tile);
        FSH_PUSH(plan->arena, far_side, transfer->copy);
        if (!transfer->is_store)
            FSH_PUSH(plan->arena, far_side, tile);
    }
    if (script->error)
        return;

    FshTensor *reference = references.items[0].tensor;
    FshTensorList tensors = fsh_group_tensors(plan, group);
    fsh_specialise_sizes(plan, references.items, fsh_inner_dimensions(tiling.order));
    write_tile(script, references.items, &tiling, width > 1 ? VECTOR_LANES * width : FSH_WARP_SIZE);
    fsh_write_spread(script, FSH_STEP_PROPAGATE, reference, tensors);
    if (script->error)
        return;
    const bool *is_far = fsh_mark_tensors(plan->arena, plan->fusion, far_side);
    /* A slice or pad of a crossed operand is itself the load, so what reads its tile leads. */
    while (is_far[reference->id])
        reference = fsh_dataflow(plan->fusion)->consumers[reference->id].items[0];
    FshTensorList near_side = fsh_group_tensors_except(plan, group, far_side);
    write_side(script, reference->loop.items[2], reference->loop.items[1], width, false);
    fsh_write_spread(script, FSH_STEP_PROPAGATE, reference, near_side);
    fsh_write_spread(script, FSH_STEP_PARALLELIZE_LIKE, reference, near_side);

    for (int i = 0; i < tiles.count && !script->error; i++) {
        write_crossed_side(plan, tiling.crossed.items[i], tiles.items[i], width);
        write_layout(script, tiles.items[i], width);
    }
    FSH_EACH (transfer, group->transfers)
        if (!is_far[transfer->copy->id])
            fsh_vectorize_transfer(plan, transfer, width);
}
