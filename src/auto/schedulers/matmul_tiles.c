#include "auto/schedulers/matmul_tiles.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/vector.h"

enum {
    LEAST_SIDE = 16,
    LONGEST_SIDE = 256,
    WARP_SIDE =
        64, /* 128 sums a thread: any less, and shared memory cannot feed the tensor cores */
    LEAST_WARPS = 4,
    /* Without tensor cores a warp is 4 rows of 8 threads, so that its lanes share most reads. */
    THREADS_DOWN = 16,
    THREADS_ACROSS = 8,
    THREAD_SIDE_BYTES = 32,

    LINE_BYTES = 128,
    LEAST_STAGES = 3,
    MOST_STAGES = 6,
    BYTES_IN_FLIGHT = 64 << 10, /* for each SM, to hide the latency of global memory */
    TALLEST_BAND = 16,

    /* Roughly what one SM does in a cycle. */
    MMA_PRODUCTS_PER_CYCLE = 1280,
    PLAIN_PRODUCTS_PER_CYCLE = 128,
    L2_BYTES_PER_CYCLE = 32,

    AMPLE_SIDE = 64,
    LEAST_ALIGNED_SIDE = 512, /* of the other operand: each element is then loaded several times */
    LEAST_SPLIT_DEPTH = 1024,
    LEAST_SPLIT = 4,
    SPLIT_MULTIPLE = 128, /* which any tile's depth divides */
};

static FshIterDimList dimensions_read(FshAutoPlan *plan, const FshTransfer *transfer)
{
    FshIterDimList own = fsh_laid_out_iter_dims(plan, transfer);
    if (transfer->is_direct) {
        FshAxisList axes = fsh_result(transfer->consumers.items[0])->logical;
        own = fsh_order_ending_in(
            plan, fsh_real_iter_dims(plan, axes, fsh_iter_dims_of(plan, axes)), own);
    }
    return fsh_dimensions_of(&plan->iter_space, own, false);
}

static const FshIterDim *innermost(FshIterDimList dimensions)
{
    int count = dimensions.count;
    while (count > 1 && dimensions.items[count - 1]->size == 1)
        count--;
    return count ? dimensions.items[count - 1] : NULL;
}

static void sort_dimensions(FshAutoPlan *plan, const FshFusionGroup *group, FshMatmulPlan *matmul)
{
    FshTransferList loads = FSH_SELECT(plan->arena, transfer, group->transfers, transfer->is_tiled);
    g_assert(loads.count == 2);
    FshIterDimList own[] = {dimensions_read(plan, loads.items[0]),
                            dimensions_read(plan, loads.items[1])};
    FSH_EACH (dimension, group->dimensions) {
        bool in_first = FSH_HAS(own[0], dimension);
        FshProductPart part = dimension->role == FSH_REDUCED           ? FSH_DEPTH
                              : in_first == FSH_HAS(own[1], dimension) ? FSH_BATCH
                              : in_first                               ? FSH_ROWS
                                                                       : FSH_COLUMNS;
        FSH_PUSH(plan->arena, matmul->dimensions[part], dimension);
    }
    FshIterDimList first = matmul->dimensions[FSH_ROWS];
    bool is_swapped = FSH_HAS(first, innermost(group->dimensions));
    matmul->dimensions[FSH_ROWS] = matmul->dimensions[is_swapped];
    matmul->dimensions[FSH_COLUMNS] = is_swapped ? first : matmul->dimensions[FSH_COLUMNS];
    for (int side = 0; side < 2; side++)
        matmul->factors[side] =
            (FshFactor){.load = loads.items[side != is_swapped],
                        .runs_along_depth = FSH_HAS(matmul->dimensions[FSH_DEPTH],
                                                    innermost(own[side != is_swapped]))};
    for (FshProductPart part = FSH_ROWS; part < FSH_PART_COUNT; part++)
        matmul->sizes[part] = fsh_space_size(matmul->dimensions[part]);
}

static FshVector vector_along(FshAutoPlan *plan, const FshFusionGroup *group,
                              FshTransferList transfers, FshIterDimList inner)
{
    return fsh_choose_vector(plan, &(FshFusionGroup){.transfers = transfers},
                             fsh_order_ending_in(plan, group->dimensions, inner), inner.count);
}

static int element_bytes(const FshFactor *factor)
{
    return fsh_dtype_bytes(factor->load->tensor->dtype);
}

/* An SM runs its blocks one after another, and each loads its tiles and multiplies them. */
static double cycles_per_depth(const FshAutoPlan *plan, const FshMatmulPlan *matmul)
{
    double cycles = (double)(matmul->tile[FSH_ROWS] * matmul->tile[FSH_COLUMNS]) /
                    (matmul->uses_tensor_cores ? MMA_PRODUCTS_PER_CYCLE : PLAIN_PRODUCTS_PER_CYCLE);
    for (int side = 0; side < 2; side++)
        cycles += (double)(matmul->tile[side] * element_bytes(&matmul->factors[side])) /
                  L2_BYTES_PER_CYCLE;
    return cycles * (double)fsh_ceil_div(matmul->blocks, plan->arch->sm_count);
}

static void set_sides(FshMatmulPlan *matmul, int64_t rows, int64_t columns)
{
    matmul->tile[FSH_ROWS] = rows;
    matmul->tile[FSH_COLUMNS] = columns;
    int64_t tiles =
        fsh_saturating_mul(fsh_tile_count(matmul, FSH_ROWS), fsh_tile_count(matmul, FSH_COLUMNS));
    matmul->blocks = fsh_saturating_mul(tiles, matmul->sizes[FSH_BATCH]);
}

static bool fits_in_registers(const FshMatmulPlan *matmul, int64_t rows, int64_t columns,
                              int sum_bytes)
{
    if (!matmul->uses_tensor_cores) {
        int64_t most = MIN(THREAD_SIDE_BYTES / sum_bytes, THREADS_ACROSS);
        return rows <= most * THREADS_DOWN && columns <= most * THREADS_ACROSS;
    }
    /* Narrow copies take more addresses, and so more registers. */
    bool is_wide = MIN(matmul->factors[0].width, matmul->factors[1].width) >= 4;
    return rows * columns <= LONGEST_SIDE * LONGEST_SIDE / (is_wide ? 2 : 8);
}

static void choose_sides(const FshAutoPlan *plan, FshMatmulPlan *matmul, int sum_bytes)
{
    FshMatmulPlan trial = *matmul;
    for (int64_t rows = LEAST_SIDE; rows <= LONGEST_SIDE; rows *= 2) {
        for (int64_t columns = LEAST_SIDE; columns <= LONGEST_SIDE; columns *= 2) {
            set_sides(&trial, rows, columns);
            if (fits_in_registers(&trial, rows, columns, sum_bytes) &&
                (!matmul->blocks ||
                 cycles_per_depth(plan, &trial) < cycles_per_depth(plan, matmul)))
                *matmul = trial;
        }
    }
}

static void choose_workers(FshMatmulPlan *matmul)
{
    int64_t *workers = matmul->workers;
    workers[0] = matmul->uses_tensor_cores ? 1 : THREADS_DOWN;
    workers[1] = matmul->uses_tensor_cores ? 1 : THREADS_ACROSS;
    while (matmul->uses_tensor_cores) {
        int side = matmul->tile[1] / workers[1] >= matmul->tile[0] / workers[0];
        int64_t longest = matmul->tile[side] / workers[side];
        if (longest == LEAST_SIDE ||
            (longest <= WARP_SIDE && workers[0] * workers[1] >= LEAST_WARPS))
            return;
        workers[side] *= 2;
    }
}

/* With the padding of its rows. */
static int64_t stage_bytes(const FshMatmulPlan *matmul)
{
    int64_t bytes = 0;
    for (int side = 0; side < 2; side++) {
        const FshFactor *factor = &matmul->factors[side];
        int64_t rows = matmul->tile[factor->runs_along_depth ? side : FSH_DEPTH];
        int64_t row = matmul->tile[side] * matmul->tile[FSH_DEPTH] / rows;
        bytes += rows * (row * element_bytes(factor) + FSH_VECTOR_BYTES);
    }
    return bytes;
}

/* Two blocks on an SM fill each other's waits, unless one takes all the registers. */
static int64_t shared_budget(const FshAutoPlan *plan, const FshMatmulPlan *matmul)
{
    const FshArch *arch = plan->arch;
    int64_t area = matmul->tile[FSH_ROWS] * matmul->tile[FSH_COLUMNS];
    if (matmul->blocks <= arch->sm_count || area > (int64_t)LEAST_WARPS * WARP_SIDE * WARP_SIDE)
        return arch->shared_bytes_per_block;
    return arch->shared_bytes_per_block - arch->shared_bytes_per_sm / 2;
}

static void choose_pipeline(const FshAutoPlan *plan, FshMatmulPlan *matmul)
{
    int64_t *depth = &matmul->tile[FSH_DEPTH];
    int64_t budget = shared_budget(plan, matmul);
    int bytes = MAX(element_bytes(&matmul->factors[0]), element_bytes(&matmul->factors[1]));
    int64_t least_stages = matmul->uses_tensor_cores ? LEAST_STAGES : 2;
    /* A small tile does little between two barriers, unless it is deep. */
    bool is_small = matmul->tile[FSH_ROWS] + matmul->tile[FSH_COLUMNS] <= AMPLE_SIDE;
    *depth = matmul->uses_tensor_cores ? (is_small ? 2 : 1) * LINE_BYTES / bytes
                                       : LINE_BYTES / MAX(bytes, 4);
    /* No padding keeps both the reads and the single writes of half a line in different banks. */
    bool may_be_short = matmul->uses_tensor_cores || matmul->sizes[FSH_DEPTH] % 2 == 0;
    while (*depth > FSH_MMA_DEPTH && ((may_be_short && *depth >= 2 * matmul->sizes[FSH_DEPTH]) ||
                                      least_stages * stage_bytes(matmul) > budget))
        *depth /= 2;

    int64_t wanted = matmul->uses_tensor_cores || matmul->blocks <= plan->arch->sm_count
                         ? 1 + fsh_ceil_div(BYTES_IN_FLIGHT, stage_bytes(matmul))
                         : least_stages;
    matmul->stages = MIN(CLAMP(wanted, least_stages, MOST_STAGES), budget / stage_bytes(matmul));
    matmul->stages = CLAMP(fsh_tile_count(matmul, FSH_DEPTH), 1, MAX(matmul->stages, 1));
    matmul->spare_bytes = budget - (matmul->stages > 1 ? 0 : stage_bytes(matmul));
}

/* The blocks that run together should cover a square, whose operands then stay in L2. A band that
 * did not divide the tiles would leave whole blocks with nothing to do. */
static int64_t choose_band(const FshAutoPlan *plan, const FshMatmulPlan *matmul)
{
    int64_t rows = fsh_tile_count(matmul, FSH_ROWS);
    if (matmul->dimensions[FSH_BATCH].count || matmul->blocks <= plan->arch->sm_count ||
        fsh_tile_count(matmul, FSH_COLUMNS) < TALLEST_BAND)
        return 1;
    int64_t band = MIN(rows, TALLEST_BAND);
    while (band > 1 && rows % band)
        band--;
    return band;
}

FshMatmulPlan fsh_plan_matmul(FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshMatmulPlan matmul = {0};
    sort_dimensions(plan, group, &matmul);
    vector_along(plan, group, group->transfers, matmul.dimensions[FSH_COLUMNS]);
    for (int side = 0; side < 2; side++) {
        FshFactor *factor = &matmul.factors[side];
        FshIterDimList inner = matmul.dimensions[factor->runs_along_depth ? FSH_DEPTH : side];
        factor->width =
            vector_along(plan, group, (FshTransferList){&factor->load, 1, 1}, inner).width;
        if (fsh_has_padded_rows(plan, factor->load))
            factor->width = factor->load->run = FSH_VECTOR_BYTES / element_bytes(factor);
    }
    FshDType dtype = matmul.factors[0].load->tensor->dtype;
    FshDType sum_dtype = fsh_result(group->product->sum)->dtype;
    matmul.uses_tensor_cores = plan->arch->has_tensor_cores && fsh_dtype_is_narrow(dtype) &&
                               sum_dtype == FSH_F32 &&
                               dtype == matmul.factors[1].load->tensor->dtype;
    choose_sides(plan, &matmul, fsh_dtype_bytes(sum_dtype));
    choose_workers(&matmul);
    choose_pipeline(plan, &matmul);
    matmul.band = choose_band(plan, &matmul);
    return matmul;
}

/* The results lie part by part, so that each kernel moves whole rows of them. */
static void split_depth(FshAutoPlan *plan, FshOp *sum, FshAxis *depth, int64_t parts)
{
    FshScript *script = plan->script;
    const FshTensor *result = fsh_result(sum);
    int position = fsh_loop_position(depth);
    int64_t share = fsh_ceil_div(fsh_size(depth->extent), parts * SPLIT_MULTIPLE) * SPLIT_MULTIPLE;
    fsh_because(script, "too few tiles to keep %d SMs busy, so blocks share out the depth",
                plan->arch->sm_count);
    FshAxis *inner = fsh_write_split(script, &depth, share);
    if (!inner)
        return;
    fsh_write_rfactor(script, sum, (FshAxisList){&inner, 1, 1});
    if (position)
        fsh_write(script,
                  (FshStep){FSH_STEP_REORDER, fsh_result(sum)->name,
                            .numbers = FSH_NUMBERS(position, 0), .domain = FSH_ALLOCATION_DOMAIN});
    fsh_constrain(plan, sum, FSH_PARTIAL_PRODUCT);
    fsh_constrain(plan, result->definition, FSH_SETTLED);
}

bool fsh_split_products(FshAutoPlan *plan)
{
    bool has_split = false;
    FSH_EACH (group, plan->groups) {
        FshOp *sum = group->product ? group->product->sum : NULL;
        if (!sum || fsh_constraints(plan, sum) & (FSH_PARTIAL_PRODUCT | FSH_ATTENDS))
            continue;
        FshMatmulPlan matmul = {0};
        sort_dimensions(plan, group, &matmul);
        set_sides(&matmul, AMPLE_SIDE, AMPLE_SIDE);
        int64_t parts =
            MIN(plan->arch->sm_count / matmul.blocks, matmul.sizes[FSH_DEPTH] / LEAST_SPLIT_DEPTH);
        if (parts < LEAST_SPLIT || matmul.dimensions[FSH_DEPTH].count > 1)
            continue;
        FshAxis *depth = NULL;
        FSH_EACH (axis, fsh_result(sum)->loop)
            depth = axis->kind == FSH_AXIS_REDUCTION ? axis : depth;
        g_assert(depth);
        split_depth(plan, sum, depth, parts);
        has_split = true;
    }
    return has_split;
}

/* cp.async cannot start on an odd half, and ldmatrix needs aligned rows. One pass that copies such
 * an operand costs less than loading it element by element for every tile. */
bool fsh_align_operands(FshAutoPlan *plan)
{
    bool has_copied = false;
    FSH_EACH (group, plan->groups) {
        if (!group->product || plan->fallback != FSH_NO_FALLBACK)
            continue;
        FshMatmulPlan matmul = fsh_plan_matmul(plan, group);
        for (int side = 0; side < 2 && matmul.uses_tensor_cores; side++) {
            const FshFactor *factor = &matmul.factors[side];
            const FshTransfer *load = factor->load;
            FshIterDimList row = matmul.dimensions[factor->runs_along_depth ? FSH_DEPTH : side];
            if (factor->width > 1 || !load->tensor->is_input || load->is_direct || row.count != 1 ||
                fsh_resolve_iter_dim(FSH_LAST(load->iter_dims)) != row.items[0] ||
                row.items[0]->size < AMPLE_SIDE || matmul.sizes[!side] < LEAST_ALIGNED_SIDE)
                continue;
            fsh_because(plan->script, "its rows are not aligned for cp.async");
            const FshTensor *copy = fsh_write_cache(plan->script, FSH_STEP_CACHE_AFTER,
                                                    load->tensor, load->consumers, "aligned");
            if (copy)
                fsh_constrain(plan, copy->definition, FSH_PADS_ROWS);
            has_copied = true;
        }
    }
    return has_copied;
}
