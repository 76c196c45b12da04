#include "reference/reduction.h"

#include <math.h>

#include "ir/route.h"
#include "reference/accumulator.h"
#include "reference/matmul.h"

static bool is_copy(const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    return op && op->kind == FSH_POINTWISE && op->op == FSH_OP_SET && !tensor->has_root &&
           op->operands.items[0].tensor;
}

/* The rfactor stage that feeds `op`, or NULL. */
static const FshOp *earlier_stage(const FshOp *op)
{
    const FshTensor *operand = op->operands.items[0].tensor;
    while (is_copy(operand))
        operand = operand->definition->operands.items[0].tensor;
    const FshOp *stage = operand->definition;
    if (!stage || !operand->has_root)
        return NULL;
    if (stage->kind != op->kind || stage->outputs.count != op->operands.count)
        return NULL;
    return op->kind == FSH_WELFORD || stage->op == op->op ? stage : NULL;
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

FshReductionStages fsh_plan_reduction(FshArena *arena, const FshOp *op)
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
        const FshOp *stage = earlier_stage(reduction.first_stage);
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
} Work;

typedef struct {
    FshAccumulator accumulator;
    FshMoments moments;
} Totals;

static void add_run(const Work *work, const FshRun *run, Totals *totals)
{
    FshEstimate elements[3][FSH_RUN_LENGTH];
    g_assert(work->operands->len == 1 || work->operands->len == 3);
    for (guint i = 0; i < work->operands->len; i++)
        fsh_lazy_read(work->operands->pdata[i], run, elements[i]);
    if (work->reduction->op->kind == FSH_REDUCTION)
        fsh_accumulate(&totals->accumulator, elements[0], run->count);
    else if (work->operands->len == 1)
        fsh_add_samples(&totals->moments, elements[0], run->count);
    else
        for (int i = 0; i < run->count; i++)
            fsh_add_moments(&totals->moments, elements[0][i], elements[1][i],
                            elements[2][i].integer);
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

static void add_runs(const Work *work, const int64_t *visible, Totals *totals)
{
    for (int64_t i = 0; i < work->runs.count && fsh_keep_going(work->progress, NULL); i++) {
        FshRun run;
        fsh_runs_get(&work->runs, i, &run);
        for (int axis = 0; axis < work->rank; axis++)
            run.at[work->reduction->kept[axis]] = visible[axis];
        add_run(work, &run, totals);
    }
}

static void reduce(const Work *work, const int64_t *visible, const FshRehearsal *rehearsal,
                   FshEstimate *values)
{
    const FshReductionStages *reduction = work->reduction;
    FshDType dtype = reduction->op->outputs.items[0]->dtype;
    Totals totals = {.accumulator = {reduction->op->op, dtype, reduction->weights}};
    if (reduction->kept)
        add_runs(work, visible, &totals);
    else
        add_through_transforms(work, visible, &totals);

    if (reduction->op->kind == FSH_REDUCTION)
        values[0] = fsh_accumulated(&totals.accumulator, rehearsal);
    else
        fsh_finish_moments(&totals.moments, dtype, reduction->weights, rehearsal, values);
}

static void reduce_element(const void *data, int64_t index)
{
    const Work *work = data;
    const FshLazyArray *result = work->results[0];
    if (work->only_unjudged && !isinf(result->elements[index].radius))
        return;
    int64_t visible[FSH_MAX_RANK];
    fsh_shape_unravel(result->rank, result->shape, index, visible);
    FshEstimate values[3] = {0};
    reduce(work, visible, NULL, values);
    for (int i = 0; i < MIN(work->reduction->op->outputs.count, 3); i++)
        work->results[i]->elements[index] = values[i];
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
    reduce(&work, at, &rehearsal, results);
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
    for (int i = 0; i < work->results[0]->rank; i++) {
        int axis = work->reduction->kept[i];
        if (matmul->a->strides[axis] && !matmul->b->strides[axis])
            matmul->m = axis;
        if (matmul->b->strides[axis] && !matmul->a->strides[axis])
            matmul->n = axis;
    }
    return matmul->m >= 0 && matmul->n >= 0;
}

static bool multiply(const FshReferenceJob *job, const Work *work, FshMatmul matmul, GError **error)
{
    const FshLazyArray *product = work->operands->pdata[0];
    FshLazyArray result = {.rank = product->rank, .elements = work->results[0]->elements};
    for (int i = 0; i < product->rank; i++)
        result.shape[i] = product->shape[i];
    for (int i = 0; i < work->results[0]->rank; i++)
        result.strides[work->reduction->kept[i]] = work->results[0]->strides[i];
    matmul.result = &result;
    return fsh_evaluate_matmul(job, &matmul, error);
}

bool fsh_evaluate_reduction(const FshReferenceJob *job, const FshReductionStages *reduction,
                            const GPtrArray *operands, FshLazyArray **results, GError **error)
{
    FshTensorList outputs = reduction->op->outputs;
    for (int i = 0; i < outputs.count; i++)
        results[i] = fsh_lazy_like(outputs.items[i]);
    for (int i = 0; i < outputs.count; i++)
        if (!fsh_lazy_allocate(results[i], outputs.items[i]->name, error))
            return false;

    g_autoptr(FshArena) arena = fsh_arena_new();
    Work work = begin_work(arena, job, reduction, operands);
    work.results = results;
    FshMatmul matmul;
    work.only_unjudged = find_matmul(&work, &matmul);
    if (work.only_unjudged && !multiply(job, &work, matmul, error))
        return false;
    return fsh_share_work(job, fsh_shape_count(results[0]->rank, results[0]->shape),
                          work.only_unjudged ? 1 : (double)work.reduced_count, reduce_element,
                          &work, error);
}
