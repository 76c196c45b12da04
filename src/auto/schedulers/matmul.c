/* The matmul scheduler. A block takes a tile of the results and walks the depth, while copies bring
 * the operands' next tiles into shared memory. The ops after the sum run on its registers. */
#include "auto/schedulers/matmul.h"

#include "auto/analysis/survey.h"
#include "auto/schedulers/matmul_tiles.h"
#include "auto/schedulers/vector.h"

enum {
    SECTOR_LANES = 4, /* the threads that hold one row of an mma */
    SECTOR_BYTES = 32,
    PIECES_IN_BANKS = 8, /* of 16 bytes */
    DEPTH_STEP = 4,      /* that a thread multiplies out at once, without tensor cores */
};

typedef FSH_LIST(FshLoopChoice) Nest;

typedef struct {
    FshAutoPlan *plan;
    FshScript *script;
    FshFusionGroup *group;
    FshMatmulPlan matmul;
    FshTensor *sum;
    FshAxis *inner[FSH_BATCH]; /* the sum's loops within a tile */
    FshTensor *fragments[2];
    FshTransferList staged; /* the stores that pass through shared memory */
} Writer;

bool fsh_accepts_matmul(G_GNUC_UNUSED FshAutoPlan *plan, const FshFusionGroup *group)
{
    return group->product;
}

static void add_loop(Writer *writer, Nest *nest, FshAxis *axis, FshParallelType type)
{
    if (axis)
        FSH_PUSH(writer->plan->arena, *nest, (FshLoopChoice){axis, type});
}

/* Puts `loops` after the tensor's first `position`, which stay as they are. */
static void write_inner_nest(Writer *writer, const FshTensor *tensor, int position,
                             const FshLoopChoice *loops, int count)
{
    Nest nest = {0};
    for (int i = 0; i < position; i++)
        add_loop(writer, &nest, tensor->loop.items[i], tensor->loop.items[i]->parallel);
    for (int i = 0; i < count; i++)
        add_loop(writer, &nest, loops[i].axis, loops[i].type);
    fsh_write_nest(writer->script, nest.items, nest.count);
}

static FshTensor *add_cache(Writer *writer, FshStepKind kind, const FshTensor *tensor,
                            const char *suffix)
{
    FshTensor *cache = fsh_write_cache(writer->script, kind, tensor, (FshOpList){0}, suffix);
    FSH_PUSH(writer->plan->arena, writer->group->added, cache);
    return cache;
}

static int64_t vector_width(const FshTransfer *transfer)
{
    return MIN(transfer->run & -transfer->run,
               FSH_VECTOR_BYTES / fsh_dtype_bytes(transfer->tensor->dtype));
}

/* The lanes that hold a row of an mma would fill only part of a sector with narrow results. */
static void stage_stores(Writer *writer)
{
    const FshMatmulPlan *matmul = &writer->matmul;
    int64_t room = matmul->spare_bytes;
    FSH_EACH (store, writer->group->transfers) {
        int bytes = fsh_dtype_bytes(store->tensor->dtype);
        FshIterDimList own = fsh_dimensions_of(&writer->plan->iter_space,
                                               fsh_laid_out_iter_dims(writer->plan, store), true);
        int64_t size =
            matmul->tile[FSH_ROWS] * (matmul->tile[FSH_COLUMNS] * bytes + FSH_VECTOR_BYTES);
        if (!store->is_store || SECTOR_LANES * FSH_MMA_PAIR * bytes >= SECTOR_BYTES ||
            vector_width(store) == FSH_MMA_PAIR || size > room ||
            matmul->tile[FSH_COLUMNS] * bytes < SECTOR_BYTES ||
            own.count + matmul->dimensions[FSH_DEPTH].count < writer->group->dimensions.count)
            continue;
        room -= size;
        fsh_because(writer->script, "whole rows of %s leave through shared memory",
                    store->tensor->name);
        add_cache(writer, FSH_STEP_CACHE_BEFORE, store->copy, "tile");
        FSH_PUSH(writer->plan->arena, writer->staged, store);
    }
}

/* Blocks are started along BIDx first. */
void fsh_write_grid(FshScript *script, const FshTensor *tensor, FshAxis *const *grid, int rank,
                    const FshLoopChoice *inner, int count)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Nest nest = {0};
    FSH_EACH (axis, tensor->loop)
        if (axis->kind == FSH_AXIS_BROADCAST)
            FSH_PUSH(arena, nest, (FshLoopChoice){axis, FSH_SERIAL});
    FshAxisList given = {(FshAxis **)grid, rank, 0};
    FshAxisList axes = FSH_SELECT(arena, axis, given, axis);
    int first = axes.count - 1;
    for (int i = 0; i < axes.count; i++)
        if (fsh_size(axes.items[i]->extent) > FSH_MOST_MINOR_BLOCKS &&
            fsh_size(axes.items[i]->extent) > fsh_size(axes.items[first]->extent))
            first = i;
    FshParallelType type = FSH_BIDX + axes.count - 1;
    for (int i = 0; i < axes.count; i++)
        FSH_PUSH(arena, nest, (FshLoopChoice){axes.items[i], i == first ? FSH_BIDX : type--});
    for (int i = 0; i < count; i++)
        FSH_PUSH(arena, nest, inner[i]);
    fsh_write_nest(script, nest.items, nest.count);
}

static void write_block_tile(Writer *writer, const FshReference *reference)
{
    FshScript *script = writer->script;
    const FshMatmulPlan *matmul = &writer->matmul;
    FshAxis *outer[FSH_PART_COUNT];
    for (FshProductPart part = FSH_ROWS; matmul->walked && part <= FSH_DEPTH; part++)
        fsh_specialise_sizes(writer->plan, reference, matmul->dimensions[part]);
    for (FshProductPart part = FSH_ROWS; part < FSH_PART_COUNT; part++)
        outer[part] = fsh_merge_dimensions(script, reference, matmul->dimensions[part], 0,
                                           matmul->dimensions[part].count);
    if (!matmul->walked)
        fsh_because(script,
                    "tiles of %" PRId64 " by %" PRId64
                    " best trade reuse against idle SMs: a grid of %" PRId64 " on %d",
                    matmul->tile[FSH_ROWS], matmul->tile[FSH_COLUMNS], matmul->blocks,
                    writer->plan->arch->sm_count);
    for (FshProductPart part = FSH_ROWS; part <= FSH_DEPTH; part++) {
        if (part == FSH_DEPTH)
            fsh_because(script, "%" PRId64 " of the depth between two barriers",
                        matmul->tile[part]);
        writer->inner[part] = fsh_write_split(script, &outer[part], matmul->tile[part]);
    }
    fsh_because(script, "blocks start down %" PRId64 " tiles, so that they share operands in L2",
                matmul->band);
    FshAxis *band = fsh_write_split(script, &outer[FSH_ROWS], matmul->band);
    if (script->error)
        return;

    bool walks_columns = matmul->walked == FSH_COLUMNS;
    FshAxis *grid[] = {outer[FSH_BATCH], outer[FSH_ROWS],
                       matmul->walked ? NULL : outer[FSH_COLUMNS], band};
    FshLoopChoice inner[] = {{walks_columns ? outer[FSH_COLUMNS] : NULL, FSH_SERIAL},
                             {outer[FSH_DEPTH], FSH_SERIAL},
                             {matmul->walked == FSH_DEPTH ? outer[FSH_COLUMNS] : NULL, FSH_SERIAL},
                             {writer->inner[FSH_ROWS], FSH_SERIAL},
                             {writer->inner[FSH_COLUMNS], FSH_SERIAL},
                             {writer->inner[FSH_DEPTH], FSH_SERIAL}};
    fsh_write_grid(script, writer->sum, grid, G_N_ELEMENTS(grid), inner, G_N_ELEMENTS(inner));
}

/* A tensor's two loops within a block's tile, in the order of the sum's. Yields the position at
 * which the tile begins. */
static int find_tile_loops(const FshTensor *tensor, FshAxis **loops)
{
    int position = tensor->loop.count;
    for (int found = 2; found > 0;)
        if (tensor->loop.items[--position]->kind == FSH_AXIS_ITERATION)
            loops[--found] = tensor->loop.items[position];
    return position;
}

/* What cp.async cannot move waits for each load, unless the loop is unrolled. */
static FshParallelType loop_type(const Writer *writer, const FshTensor *copy, int64_t width)
{
    bool is_async = copy->memory == FSH_SHARED && writer->plan->arch->has_async_copy &&
                    writer->matmul.stages > 1 &&
                    width * fsh_dtype_bytes(copy->dtype) >= FSH_LEAST_ASYNC_BYTES;
    return is_async ? FSH_SERIAL : FSH_UNROLL;
}

/* Several short rows are served at once. With their padding, neighbouring ones would share banks,
 * and those as many rows apart as a row has 16-byte pieces do not. */
static FshAxis *interleave_rows(FshScript *script, FshAxis *rows, int64_t pieces)
{
    if (pieces < 2 || pieces >= PIECES_IN_BANKS)
        return rows;
    fsh_because(script, "short rows that move together are %" PRId64 " apart, in different banks",
                pieces);
    FshAxis *near = fsh_write_split(script, &rows, pieces);
    FshAxis *far = fsh_write_split(script, &rows, PIECES_IN_BANKS / pieces);
    return fsh_write_merge_pair(script, fsh_write_merge_pair(script, rows, near), far);
}

/* Neighbouring threads take neighbouring vectors of `row`, and then the next `rows`. */
static void share_among_warps(Writer *writer, FshAxis *rows, FshAxis *row, int position,
                              int64_t width)
{
    FshScript *script = writer->script;
    const FshTensor *tensor = row->tensor;
    const int64_t *warps = writer->matmul.workers;
    int64_t threads = warps[0] * warps[1] * FSH_WARP_SIZE;
    int64_t vectors = fsh_size(row->extent) / width;
    int64_t pieces = fsh_size(row->extent) * fsh_dtype_bytes(tensor->dtype) / FSH_VECTOR_BYTES;
    FshAxis *lanes = width > 1 ? fsh_write_split(script, &row, width) : NULL;
    rows = interleave_rows(script, rows, pieces);
    FshAxis *spread = vectors > threads ? fsh_write_split(script, &row, threads) : NULL;
    if (!spread) {
        spread = fsh_write_split(script, &rows, threads / vectors);
        spread = fsh_write_merge_pair(script, spread, g_steal_pointer(&row));
    }
    FshAxis *down = fsh_write_outer_split(script, &spread, warps[0]);
    FshAxis *across = fsh_write_outer_split(script, &spread, warps[1]);
    FshLoopChoice nest[] = {{down, FSH_TIDZ},   {across, FSH_TIDY},
                            {spread, FSH_TIDX}, {rows, loop_type(writer, tensor, width)},
                            {row, FSH_SERIAL},  {lanes, FSH_VECTORIZE}};
    write_inner_nest(writer, tensor, position, nest, G_N_ELEMENTS(nest));
}

static void share_among_threads(Writer *writer, FshAxis *rows, FshAxis *row, int position,
                                int64_t width)
{
    FshScript *script = writer->script;
    const FshTensor *tensor = row->tensor;
    FshAxis *lanes = width > 1 ? fsh_write_split(script, &row, width) : NULL;
    const int64_t *threads = writer->matmul.workers;
    FshAxis *across = fsh_write_split(script, &row, threads[1]);
    /* Shared memory serves a line at a time, and pieces of several rows could meet in a bank. */
    int64_t beside = CLAMP(PIECES_IN_BANKS * FSH_VECTOR_BYTES /
                               (threads[1] * width * fsh_dtype_bytes(tensor->dtype)),
                           1, MIN(fsh_size(row->extent), FSH_WARP_SIZE / threads[1]));
    FshAxis *along = fsh_write_split(script, &row, beside);
    FshAxis *down = fsh_write_split(script, &rows, threads[0] / beside);
    down = fsh_write_merge_pair(script, down, along);
    FshLoopChoice nest[] = {{down, FSH_TIDY},
                            {across, FSH_TIDX},
                            {rows, loop_type(writer, tensor, width)},
                            {row, FSH_SERIAL},
                            {lanes, FSH_VECTORIZE}};
    write_inner_nest(writer, tensor, position, nest, G_N_ELEMENTS(nest));
}

/* Every thread must get a vector. */
static void write_copy_loops(Writer *writer, const FshTransfer *transfer, FshAxis *rows,
                             FshAxis *row, int position)
{
    const FshMatmulPlan *matmul = &writer->matmul;
    int64_t most = matmul->uses_tensor_cores
                       ? fsh_size(rows->extent) * fsh_size(row->extent) /
                             (matmul->workers[0] * matmul->workers[1] * FSH_WARP_SIZE)
                       : fsh_size(row->extent) / matmul->workers[1];
    int64_t width = MIN(vector_width(transfer), most);
    int64_t bytes = width * fsh_dtype_bytes(transfer->tensor->dtype);
    const char *limit = width < vector_width(transfer) ? ": the tile holds no more for each"
                                                       : ": the sizes and strides allow no more";
    fsh_because(writer->script, "all threads copy %s, %" PRId64 " bytes each%s",
                transfer->tensor->name, bytes, bytes < FSH_VECTOR_BYTES ? limit : "");
    (matmul->uses_tensor_cores ? share_among_warps : share_among_threads)(writer, rows, row,
                                                                          position, width);
}

/* The copy that made the operand has only to put its rows further apart. */
static void write_aligned_rows(Writer *writer, const FshTransfer *load)
{
    fsh_because(writer->script, "each row starts on a 16-byte boundary");
    fsh_write(writer->script, (FshStep){FSH_STEP_SPLIT, load->memory->name,
                                        FSH_NUMBERS(load->memory->allocation.count - 1, load->run),
                                        .domain = FSH_ALLOCATION_DOMAIN});
    fsh_because(writer->script, "and only its last few elements move one at a time");
    fsh_write_choice(writer->script, FSH_STEP_PEEL, load->copy, 0);
}

static void write_operand_tile(Writer *writer, const FshFactor *factor)
{
    FshScript *script = writer->script;
    const FshTensor *tile = factor->load->copy;
    if (script->error || tile == factor->load->memory)
        return;
    FshAxis *loops[2];
    int position = find_tile_loops(tile, loops);
    if (writer->matmul.walked && factor == writer->matmul.factors)
        fsh_keep_outside(writer->plan, tile, position - 1, "loaded once for all the keys");
    FshAxis *rows = loops[!factor->runs_along_depth];
    FshAxis *row = loops[factor->runs_along_depth];
    fsh_write_choice(script, FSH_STEP_MEMORY, tile, FSH_SHARED);
    fsh_because(script, "it lies as %s does%s", factor->load->tensor->name,
                writer->matmul.uses_tensor_cores ? "; ldmatrix can transpose" : "");
    write_inner_nest(writer, tile, position,
                     (FshLoopChoice[]){{rows, FSH_SERIAL}, {row, FSH_SERIAL}}, 2);
    fsh_write_choice(script, FSH_STEP_SET_ALLOCATION, tile, FSH_AS_LOOP);
    if (!writer->matmul.uses_tensor_cores) {
        fsh_because(script, "a column of the tile then lies in different banks");
        fsh_write_choice(script, FSH_STEP_PAD_SHARED, tile, FSH_PAD_AS_NEEDED);
    }
    write_copy_loops(writer, factor->load, rows, row, position);
    if (fsh_has_padded_rows(writer->plan, factor->load))
        write_aligned_rows(writer, factor->load);
}

static void write_result_tile(Writer *writer, const FshTransfer *store)
{
    FshScript *script = writer->script;
    const FshTensor *tile = store->copy->definition->operands.items[0].tensor;
    if (script->error)
        return;
    fsh_write_choice(script, FSH_STEP_MEMORY, tile, FSH_SHARED);
    fsh_write_choice(script, FSH_STEP_SET_ALLOCATION, tile, FSH_AS_LOOP);
    fsh_because(script, "the rows that a warp writes at once then lie in different banks");
    fsh_write(script,
              (FshStep){FSH_STEP_PAD_SHARED, tile->name,
                        .numbers = FSH_NUMBERS(FSH_VECTOR_BYTES / fsh_dtype_bytes(tile->dtype))});
    FshAxis *loops[2];
    int position = find_tile_loops(store->copy, loops);
    write_copy_loops(writer, store, loops[0], loops[1], position);
}

/* Yields how many adjacent columns a thread holds. */
static int64_t write_warp_tile(Writer *writer)
{
    FshScript *script = writer->script;
    const FshMatmulPlan *matmul = &writer->matmul;
    FshAxis *rows = writer->inner[FSH_ROWS];
    FshAxis *columns = writer->inner[FSH_COLUMNS];
    FshAxis *steps = writer->inner[FSH_DEPTH];
    int position = fsh_loop_position(rows);
    fsh_because(script, "one mma.sync is %d rows by %d columns by %d deep", FSH_MMA_ROWS,
                FSH_MMA_COLUMNS, FSH_MMA_DEPTH);
    FshAxis *depth = fsh_write_split(script, &steps, FSH_MMA_DEPTH);
    FshAxis *row_pair = fsh_write_split(script, &rows, FSH_MMA_ROWS);
    FshAxis *lanes = fsh_write_split(script, &columns, FSH_MMA_COLUMNS);
    fsh_because(script, "a thread holds two rows of two adjacent columns of it");
    FshAxis *lane_rows = fsh_write_split(script, &row_pair, FSH_MMA_ROWS / FSH_MMA_PAIR);
    FshAxis *column_pair = fsh_write_split(script, &lanes, FSH_MMA_PAIR);
    lanes = fsh_write_merge_pair(script, lane_rows, lanes);
    FshAxis *warps[2];
    for (int side = 0; side < 2; side++) {
        fsh_because(script, "each warp takes %" PRId64 " %s",
                    matmul->tile[side] / matmul->workers[side], side ? "columns" : "rows");
        warps[side] = fsh_write_outer_split(script, side ? &columns : &rows, matmul->workers[side]);
    }
    FshLoopChoice nest[] = {
        {warps[0], FSH_TIDZ},   {warps[1], FSH_TIDY},      {lanes, FSH_TIDX},
        {steps, FSH_SERIAL},    {rows, FSH_SERIAL},        {columns, FSH_SERIAL},
        {row_pair, FSH_SERIAL}, {column_pair, FSH_SERIAL}, {depth, FSH_SERIAL}};
    write_inner_nest(writer, writer->sum, position, nest, G_N_ELEMENTS(nest));
    return FSH_MMA_PAIR;
}

/* Of the vectors in which a thread reads an operand's tile. */
static int64_t fragment_width(const FshMatmulPlan *matmul, int side)
{
    const FshFactor *factor = &matmul->factors[side];
    int64_t most =
        factor->runs_along_depth ? DEPTH_STEP : matmul->tile[side] / matmul->workers[side];
    return MIN(MIN(factor->width, most), DEPTH_STEP);
}

/* The same without tensor cores. Threads interleave, so that they read different banks. */
static int64_t write_thread_tile(Writer *writer)
{
    FshScript *script = writer->script;
    const FshMatmulPlan *matmul = &writer->matmul;
    int position = fsh_loop_position(writer->inner[FSH_ROWS]);
    FshAxis *strips[2];
    FshAxis *lanes[2];
    FshAxis *threads[2];
    for (int side = 0; side < 2; side++) {
        strips[side] = writer->inner[side];
        bool is_crossed = matmul->factors[side].runs_along_depth;
        lanes[side] =
            fsh_write_split(script, &strips[side], is_crossed ? 1 : fragment_width(matmul, side));
        fsh_because(script, "each thread keeps %" PRId64 " of the tile's %s in registers",
                    matmul->tile[side] / matmul->workers[side], side ? "columns" : "rows");
        threads[side] = fsh_write_split(script, &strips[side], matmul->workers[side]);
    }
    FshAxis *steps = writer->inner[FSH_DEPTH];
    FshAxis *depth = fsh_write_split(script, &steps, DEPTH_STEP);
    FshLoopChoice nest[] = {{threads[0], FSH_TIDY},  {threads[1], FSH_TIDX},
                            {steps, FSH_UNSWITCH},   {depth, FSH_SERIAL},
                            {strips[0], FSH_SERIAL}, {lanes[0], FSH_SERIAL},
                            {strips[1], FSH_SERIAL}, {lanes[1], FSH_SERIAL}};
    write_inner_nest(writer, writer->sum, position, nest, G_N_ELEMENTS(nest));
    return lanes[1] ? fsh_size(lanes[1]->extent) : 1;
}

/* Its loops are those of the sum, but for the other side's. With the strips first they match no
 * further, so it is loaded whole and then used for every product of the step. */
static void write_fragment(Writer *writer, int side)
{
    const FshTensor *fragment = writer->fragments[side];
    FshAxisList loops = {0};
    int position = 0;
    for (int i = 0; i < fragment->loop.count; i++) {
        FshAxis *axis = fragment->loop.items[i];
        if (position && axis->kind == FSH_AXIS_ITERATION)
            FSH_PUSH(writer->plan->arena, loops, axis);
        position = axis->parallel == FSH_UNSWITCH ? i + 1 : position;
    }
    if (writer->script->error || loops.count < 2)
        return;
    FshAxis *depth = loops.items[0];
    FshAxis *lanes = loops.count > 2 ? loops.items[2] : NULL;
    int64_t width = fragment_width(&writer->matmul, side);
    fsh_because(writer->script, "read once for all the products of a step");
    if (!lanes && width > 1)
        lanes = width < DEPTH_STEP ? fsh_write_split(writer->script, &depth, width)
                                   : g_steal_pointer(&depth);
    FshLoopChoice nest[] = {
        {loops.items[1], FSH_SERIAL}, {depth, FSH_SERIAL}, {lanes, FSH_VECTORIZE}};
    write_inner_nest(writer, fragment, position, nest, G_N_ELEMENTS(nest));
}

static bool is_staged(const Writer *writer, const FshTransfer *transfer)
{
    return FSH_HAS(writer->staged, transfer);
}

/* All but the copies that the threads share out in their own way. */
static void spread_inner_loops(Writer *writer)
{
    FshAutoPlan *plan = writer->plan;
    FshTensorList copies = {0};
    FSH_EACH (transfer, writer->group->transfers)
        if (transfer->is_tiled || is_staged(writer, transfer))
            FSH_PUSH(plan->arena, copies, transfer->copy);
    FshTensorList rest = fsh_group_tensors_except(plan, writer->group, copies);
    fsh_write_spread(writer->script, FSH_STEP_PROPAGATE, writer->sum, rest);
    fsh_write_spread(writer->script, FSH_STEP_PARALLELIZE_LIKE, writer->sum, rest);
}

/* Each op after the sum is inlined into this loop of some result. */
static void unswitch_results(Writer *writer, const FshTensor *result)
{
    for (int i = 1; i < result->loop.count; i++) {
        FshAxis *axis = result->loop.items[i];
        if (result->loop.items[i - 1]->parallel != FSH_TIDX || axis->parallel != FSH_SERIAL ||
            !axis->extent->is_constant || axis->kind != FSH_AXIS_ITERATION)
            continue;
        fsh_because(writer->script, "only threads at an edge test each result");
        fsh_write_parallelize(writer->script, axis, FSH_UNSWITCH);
    }
}

static void finish_epilogue(Writer *writer, int64_t width)
{
    FSH_EACH (transfer, writer->group->transfers) {
        if (transfer->is_tiled || transfer->is_in_registers)
            continue;
        FshTransfer in_registers = *transfer;
        if (is_staged(writer, transfer))
            in_registers.copy = transfer->copy->definition->operands.items[0].tensor;
        fsh_vectorize_transfer(writer->plan, &in_registers, width);
        if (transfer->is_store)
            unswitch_results(writer, in_registers.copy);
    }
}

static void write_pipeline(Writer *writer)
{
    const FshMatmulPlan *matmul = &writer->matmul;
    int first = matmul->walked ? FSH_COLUMNS : FSH_ROWS;
    for (int side = first; side < 2 && matmul->stages > 1; side++) {
        if (side == first)
            fsh_because(writer->script, "the next tiles arrive while one is multiplied");
        fsh_write(writer->script,
                  (FshStep){FSH_STEP_CIRCULAR_BUFFER, matmul->factors[side].load->copy->name,
                            .numbers = FSH_NUMBERS(matmul->stages)});
    }
    if (matmul->uses_tensor_cores)
        fsh_write_choice(writer->script, FSH_STEP_TENSOR_CORES, writer->sum, 0);
}

void fsh_schedule_matmul(FshAutoPlan *plan, FshFusionGroup *group)
{
    fsh_write_matmul(plan, group, fsh_plan_matmul(plan, group));
}

void fsh_write_matmul(FshAutoPlan *plan, FshFusionGroup *group, FshMatmulPlan chosen)
{
    Writer writer = {.plan = plan,
                     .script = plan->script,
                     .group = group,
                     .matmul = chosen,
                     .sum = fsh_result(group->product->sum)};
    const FshMatmulPlan *matmul = &writer.matmul;
    FshReferenceList references = fsh_find_references(plan, group);
    if (matmul->uses_tensor_cores)
        stage_stores(&writer);
    for (int side = 0; side < 2 && !matmul->uses_tensor_cores; side++)
        writer.fragments[side] =
            add_cache(&writer, FSH_STEP_CACHE_AFTER, matmul->factors[side].load->copy, "reg");
    if (plan->script->error)
        return;
    write_block_tile(&writer, references.items);
    fsh_spread_schedule(plan, group, references);
    for (int side = 0; side < 2; side++)
        write_operand_tile(&writer, &matmul->factors[side]);
    FSH_EACH (store, writer.staged)
        write_result_tile(&writer, store);
    FSH_EACH (store, group->transfers)
        if (store->is_store && store->memory->memory == FSH_SHARED)
            fsh_write_choice(plan->script, FSH_STEP_SET_ALLOCATION, store->memory, FSH_AS_LOOP);
    if (plan->script->error)
        return;
    int64_t width = (matmul->uses_tensor_cores ? write_warp_tile : write_thread_tile)(&writer);
    spread_inner_loops(&writer);
    for (int side = 0; side < 2 && !matmul->uses_tensor_cores; side++)
        write_fragment(&writer, side);
    finish_epilogue(&writer, width);
    write_pipeline(&writer);
}
