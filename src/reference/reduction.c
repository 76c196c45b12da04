#include "reference/reduction.h"

#include <math.h>

#include "base/allocate.h"
#include "ir/route.h"
#include "reference/accumulator.h"
#include "reference/matmul.h"
#include "reference/on_demand.h"

static bool is_copy(const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    return op && op->kind == FSH_POINTWISE && op->op == FSH_OP_SET && !tensor->has_root &&
           op->operands.items[0].tensor;
}

/* The rfactor stage that feeds `op`, or NULL. A stage that rfactor has divided again has no root of
 * its own, and counts unless it has a probe or rounds to a half. */
static const FshOp *earlier_stage(const FshReferenceJob *job, const FshOp *op)
{
    const FshTensor *operand = op->operands.items[0].tensor;
    while (is_copy(operand))
        operand = operand->definition->operands.items[0].tensor;
    const FshOp *stage = operand->definition;
    if (!stage || stage->kind != op->kind || stage->outputs.count != op->operands.count ||
        (op->kind != FSH_WELFORD && stage->op != op->op))
        return NULL;
    if (operand->has_root)
        return stage;
    bool stands_alone =
        (job->observed && job->observed[operand->id]) || fsh_dtype_is_narrow(operand->dtype);
    return !stands_alone && earlier_stage(job, stage) ? stage : NULL;
}

/* The positions in the stage's root of the axes that `kept` picks from its visible ones, or NULL if
 * one of them was made by its transforms. */
static int *kept_in_stage(FshArena *arena, const FshTensor *stage, const int *kept, int count)
{
    FshAxisList visible = fsh_visible_axes(arena, stage);
    int *positions = FSH_NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++) {
        positions[i] = fsh_axis_position(stage->root, visible.items[kept[i]]);
        if (positions[i] < 0)
            return NULL;
    }
    return positions;
}

FshReductionStages fsh_plan_reduction(FshArena *arena, const FshReferenceJob *job, const FshOp *op)
{
    const FshTensor *result = op->outputs.items[0];
    FshReductionStages reduction = {.op = op, .first_stage = op};
    FSH_PUSH(arena, reduction.stages, op->outputs.items[0]);
    int count = fsh_visible_axes(arena, result).count;
    int *all = FSH_NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++)
        all[i] = i;
    reduction.kept = kept_in_stage(arena, result, all, count);

    while (reduction.kept) {
        const FshOp *stage = earlier_stage(job, reduction.first_stage);
        int *kept =
            stage ? kept_in_stage(arena, stage->outputs.items[0], reduction.kept, count) : NULL;
        if (!kept)
            break;
        reduction.first_stage = stage;
        reduction.kept = kept;
        FSH_PUSH(arena, reduction.stages, stage->outputs.items[0]);
    }
    reduction.weights = fsh_sum_weights(reduction.stages);
    return reduction;
}

typedef struct {
    const FshReductionStages *reduction;
    const FshProgress *progress;
    const GPtrArray *operands;
    FshLazyArray **results;
    int rank; /* of the results */
    const FshTensor *stage;
    FshRoute route; /* of an rfactor stage, from root to logical */
    int64_t reduced_shape[FSH_MAX_RANK];
    int64_t reduced_count;
    FshRuns runs; /* over the reduced axes */
    bool only_unjudged;
    FshRuns neighbours; /* over the results, where those are reduced side by side */
} Work;

typedef struct {
    FshAccumulator accumulator;
    FshMoments moments;
} Totals;

static Totals no_totals(const FshReductionStages *reduction)
{
    return (Totals){
        .accumulator = {reduction->op->op, fsh_result(reduction->op)->dtype, reduction->weights}};
}

static void add_elements(const Work *work, FshEstimates *elements, int count, Totals *totals)
{
    if (work->reduction->op->kind == FSH_REDUCTION)
        fsh_accumulate(&totals->accumulator, elements, count);
    else
        fsh_add_samples(&totals->moments, elements, count);
}

static void add_run(const Work *work, const FshRun *run, Totals *totals)
{
    FshEstimates elements[3];
    g_assert(work->operands->len == 1 || work->operands->len == 3);
    for (guint i = 0; i < work->operands->len; i++)
        fsh_lazy_read(work->operands->pdata[i], run, &elements[i]);
    if (work->operands->len == 1)
        add_elements(work, &elements[0], run->count, totals);
    else
        for (int i = 0; i < run->count; i++)
            fsh_add_moments(&totals->moments, fsh_estimate_at(&elements[0], i),
                            fsh_estimate_at(&elements[1], i), elements[2].integer[i]);
}

static void add_through_transforms(const Work *work, const int64_t *visible, Totals *totals)
{
    FshAxisList axes = work->stage->logical;
    int64_t logical[FSH_MAX_RANK];
    g_autofree int64_t *indices = g_new0(int64_t, work->route.axis_count);
    for (int64_t index = 0; index < work->reduced_count; index++) {
        fsh_shape_unravel(axes.count, work->reduced_shape, index, logical);
        for (int i = 0, next = 0; i < axes.count; i++)
            indices[work->route.ends[i]] =
                axes.items[i]->kind == FSH_AXIS_REDUCTION ? logical[i] : visible[next++];
        if (!fsh_route_back(&work->route, indices))
            continue;
        FshRun run = {.count = 1};
        for (int i = 0; i < work->stage->root.count; i++)
            run.at[i] = indices[i];
        add_run(work, &run, totals);
    }
}

static void get_reduced_run(const Work *work, int64_t index, const int64_t *visible, FshRun *run)
{
    fsh_runs_get(&work->runs, index, run);
    for (int axis = 0; axis < work->rank; axis++)
        run->at[work->reduction->kept[axis]] = visible[axis];
}

static void add_runs(const Work *work, const int64_t *visible, Totals *totals)
{
    for (int64_t i = 0; i < work->runs.count && fsh_keep_going(work->progress, NULL); i++) {
        FshRun run;
        get_reduced_run(work, i, visible, &run);
        add_run(work, &run, totals);
    }
}

static void finish(const FshReductionStages *reduction, const Totals *totals,
                   const FshRehearsal *rehearsal, FshEstimate *values)
{
    if (reduction->op->kind == FSH_REDUCTION)
        values[0] = fsh_accumulated(&totals->accumulator, rehearsal);
    else
        fsh_finish_moments(&totals->moments, fsh_result(reduction->op)->dtype, reduction->weights,
                           rehearsal, values);
}

static Totals totals_at(const Work *work, const int64_t *visible)
{
    Totals totals = no_totals(work->reduction);
    if (work->reduction->kept)
        add_runs(work, visible, &totals);
    else
        add_through_transforms(work, visible, &totals);
    return totals;
}

static void store_result(const Work *work, const Totals *totals, int64_t index)
{
    FshEstimate values[3] = {0};
    finish(work->reduction, totals, NULL, values);
    for (int i = 0; i < MIN(work->reduction->op->outputs.count, 3); i++)
        work->results[i]->elements[index] = values[i];
}

static void reduce_element(const void *data, int64_t index)
{
    const Work *work = data;
    const FshLazyArray *result = work->results[0];
    if (work->only_unjudged && !isinf(result->elements[index].radius))
        return;
    int64_t visible[FSH_MAX_RANK];
    fsh_shape_unravel(result->rank, result->shape, index, visible);
    Totals totals = totals_at(work, visible);
    store_result(work, &totals, index);
}

/* A sum down the columns would miss the cache at each element. So a run of neighbouring results
 * reads a square of the operand along its rows, and then gives each result its column. */
static void reduce_neighbours(const void *data, int64_t index)
{
    const Work *work = data;
    FshRun results;
    fsh_runs_get(&work->neighbours, index, &results);
    g_autofree struct {
        FshEstimates elements;
        Totals totals;
    } *columns = g_malloc_n(results.count, sizeof *columns);
    for (int column = 0; column < results.count; column++)
        columns[column].totals = no_totals(work->reduction);
    for (int64_t i = 0; i < work->runs.count && fsh_keep_going(work->progress, NULL); i++) {
        FshRun down;
        get_reduced_run(work, i, results.at, &down);
        FshRun across = down;
        across.axis = work->reduction->kept[results.axis];
        across.count = results.count;
        for (int row = 0; row < down.count; row++, across.at[down.axis]++) {
            FshEstimates elements;
            fsh_lazy_read(work->operands->pdata[0], &across, &elements);
            for (int column = 0; column < across.count; column++)
                fsh_set_estimate(&columns[column].elements, row,
                                 fsh_estimate_at(&elements, column));
        }
        for (int column = 0; column < across.count; column++)
            add_elements(work, &columns[column].elements, down.count, &columns[column].totals);
    }
    const FshLazyArray *result = work->results[0];
    for (int column = 0; column < results.count; column++)
        store_result(work, &columns[column].totals,
                     fsh_lazy_offset(result, results.at) + column * result->strides[results.axis]);
}

/* Whether reduce_neighbours() pays. */
static bool find_neighbours(Work *work)
{
    enum { FEWEST = 16 };
    if (!work->reduction->kept || work->operands->len != 1 || work->rank == 0)
        return false;
    fsh_runs_init(&work->neighbours, work->rank, work->results[0]->shape, -1);
    return work->neighbours.extent >= FEWEST &&
           (work->reduction->kept[work->neighbours.axis] > work->runs.axis ||
            work->runs.extent < FEWEST);
}

static void find_reduced_axes(FshArena *arena, Work *work)
{
    const int *kept = work->reduction->kept;
    FshAxisList axes = kept ? work->stage->root : work->stage->logical;
    for (int i = 0; i < axes.count; i++)
        work->reduced_shape[i] =
            kept || axes.items[i]->kind == FSH_AXIS_REDUCTION ? fsh_axis_size(axes.items[i]) : 1;
    for (int i = 0; kept && i < work->rank; i++)
        work->reduced_shape[kept[i]] = 1;
    work->reduced_count = fsh_shape_count(axes.count, work->reduced_shape);
    if (kept)
        fsh_runs_init(&work->runs, axes.count, work->reduced_shape, -1);
    else
        work->route = fsh_route_between(arena, work->stage->root, axes);
}

static Work begin_work(FshArena *arena, const FshReferenceJob *job,
                       const FshReductionStages *reduction, const GPtrArray *operands)
{
    Work work = {.reduction = reduction,
                 .progress = job->progress,
                 .operands = operands,
                 .rank = fsh_visible_axes(arena, reduction->op->outputs.items[0]).count,
                 .stage = reduction->first_stage->outputs.items[0]};
    find_reduced_axes(arena, &work);
    return work;
}

void fsh_reassess_reduction(const FshReferenceJob *job, const FshReductionStages *reduction,
                            const GPtrArray *operands, const int64_t *at, FshEstimate *results)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Work work = begin_work(arena, job, reduction, operands);
    FshRehearsal rehearsal = fsh_rehearse(arena, reduction->stages, operands, at);
    Totals totals = totals_at(&work, at);
    finish(reduction, &totals, &rehearsal, results);
}

bool fsh_is_real_sum(const FshOp *op)
{
    return fsh_dtype_is_real(fsh_result(op)->dtype) &&
           (op->kind == FSH_WELFORD || (op->kind == FSH_REDUCTION && op->op == FSH_OP_ADD));
}

/* Fills in all but `result` if the reduction is a matmul. */
static bool find_matmul(const Work *work, FshMatmul *matmul)
{
    const FshOp *op = work->reduction->op;
    const FshLazyArray *product = work->operands->pdata[0];
    FshDType dtype = op->outputs.items[0]->dtype;
    if (op->kind != FSH_REDUCTION || op->op != FSH_OP_ADD || !fsh_dtype_is_real(dtype) ||
        !work->reduction->kept || !product->compute || product->op->kind != FSH_POINTWISE ||
        product->op->op != FSH_OP_MUL || product->op->outputs.items[0]->dtype != dtype)
        return false;
    if (work->reduced_count < 2 || work->reduced_count != work->runs.extent)
        return false;

    *matmul = (FshMatmul){.a = fsh_lazy_operand(product, 0),
                          .b = fsh_lazy_operand(product, 1),
                          .m = -1,
                          .n = -1,
                          .k = work->runs.axis,
                          .dtype = dtype,
                          .weights = work->reduction->weights};
    for (int i = 0; i < work->rank; i++) {
        int axis = work->reduction->kept[i];
        if (matmul->a->strides[axis] && !matmul->b->strides[axis])
            matmul->m = axis;
        if (matmul->b->strides[axis] && !matmul->a->strides[axis])
            matmul->n = axis;
    }
    return matmul->m >= 0 && matmul->n >= 0;
}

/* `elements` as FshMatmul wants its result. */
static const FshLazyArray *under_product_axes(FshArena *arena, const Work *work,
                                              const FshLazyArray *result, FshEstimate *elements)
{
    const FshLazyArray *product = work->operands->pdata[0];
    FshLazyArray *seen = FSH_NEW(arena, FshLazyArray);
    *seen = (FshLazyArray){.rank = product->rank, .elements = elements};
    memcpy(seen->shape, product->shape, sizeof seen->shape);
    for (int i = 0; i < result->rank; i++)
        seen->strides[work->reduction->kept[i]] = result->strides[i];
    return seen;
}

typedef struct {
    Work work;
    int output;
    bool rehearses;
    FshMatmul matmul;
    GHashTable *tiles; /* of the matmul that are done; NULL if it is none */
} Demand;

static void read_on_demand(const FshLazyArray *lazy, const FshRun *run, FshEstimates *results)
{
    const Demand *demand = lazy->state;
    const FshReductionStages *reduction = demand->work.reduction;
    g_assert(run->count == 1);
    if (demand->tiles) {
        int64_t at[FSH_MAX_RANK] = {0};
        for (int i = 0; i < lazy->rank; i++)
            at[reduction->kept[i]] = run->at[i];
        fsh_set_estimate(results, 0, fsh_matmul_element(&demand->matmul, at, demand->tiles));
        if (!isinf(results->radius[0]))
            return;
    }
    FshRehearsal rehearsal;
    if (demand->rehearses) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        rehearsal = fsh_rehearse(arena, reduction->stages, lazy->operands, run->at);
    }
    FshEstimate values[3] = {0};
    Totals totals = totals_at(&demand->work, run->at);
    finish(reduction, &totals, demand->rehearses ? &rehearsal : NULL, values);
    fsh_set_estimate(results, 0, values[demand->output]);
}

static void reduce_on_demand(const FshReferenceJob *job, const FshReductionStages *reduction,
                             GPtrArray *operands, int output, int depth, FshLazyArray *result)
{
    g_autoptr(FshLazyArray) source = fsh_lazy_new(result->rank, result->shape);
    source->compute = read_on_demand;
    source->operands = g_ptr_array_ref(operands);
    source->depth = depth;
    source->arena = fsh_arena_new();
    Demand demand = {begin_work(source->arena, job, reduction, operands), output,
                     .rehearses =
                         job->extent == FSH_REHEARSED_ELEMENTS && fsh_is_real_sum(reduction->op)};
    if (!demand.rehearses && find_matmul(&demand.work, &demand.matmul)) {
        double count = (double)fsh_shape_count(result->rank, result->shape);
        FshEstimate *elements =
            count > 0 ? fsh_reserve(source->arena, count * sizeof *elements, "", NULL) : NULL;
        demand.matmul.result = under_product_axes(source->arena, &demand.work, result, elements);
        demand.tiles = elements ? fsh_arena_table(source->arena, NULL, NULL) : NULL;
    }
    source->state = fsh_arena_copy(source->arena, &demand, sizeof demand);
    fsh_fill_on_demand(result, source);
}

bool fsh_evaluate_reduction(const FshReferenceJob *job, const FshReductionStages *reduction,
                            GPtrArray *operands, FshLazyArray **results, GError **error)
{
    FshTensorList outputs = reduction->op->outputs;
    for (int i = 0; i < outputs.count; i++)
        results[i] = fsh_lazy_like(outputs.items[i]);
    int depth = 1;
    for (guint i = 0; i < operands->len; i++)
        depth = MAX(depth, ((FshLazyArray *)operands->pdata[i])->depth + 1);
    if (fsh_waits_for_demand(job, depth)) {
        for (int i = 0; i < outputs.count; i++)
            reduce_on_demand(job, reduction, operands, i, depth, results[i]);
        return true;
    }
    for (int i = 0; i < outputs.count; i++)
        if (!fsh_lazy_allocate(results[i], outputs.items[i]->name, error))
            return false;

    g_autoptr(FshArena) arena = fsh_arena_new();
    Work work = begin_work(arena, job, reduction, operands);
    work.results = results;
    FshMatmul matmul;
    work.only_unjudged = find_matmul(&work, &matmul);
    if (work.only_unjudged) {
        matmul.result = under_product_axes(arena, &work, results[0], results[0]->elements);
        if (!fsh_evaluate_matmul(job, &matmul, error))
            return false;
    }
    if (!work.only_unjudged && find_neighbours(&work))
        return fsh_share_work(job, work.neighbours.count,
                              (double)work.reduced_count * FSH_RUN_LENGTH, reduce_neighbours, &work,
                              error);
    return fsh_share_work(job, fsh_shape_count(results[0]->rank, results[0]->shape),
                          work.only_unjudged ? 1 : (double)work.reduced_count, reduce_element,
                          &work, error);
}
