#include "reference/scan.h"

#include "reference/accumulator.h"
#include "reference/on_demand.h"

/* A sum is bounded as if one thread added it up, the order that rounds the most. */
typedef struct {
    FshAccumulator total;
    FshRehearsal rehearsal;
} Prefix;

static void extend(Prefix *prefix, FshEstimate element)
{
    FshEstimates one;
    fsh_set_estimate(&one, 0, element);
    fsh_accumulate(&prefix->total, &one, 1);
    double count = (double)prefix->total.count;
    prefix->total.weights = (FshSumWeights){(count + 1) / 2, (count + 2) / 3};
    if (!fsh_dtype_is_real(prefix->total.dtype))
        return;
    double sum = prefix->rehearsal.value + element.real;
    prefix->rehearsal.value = prefix->total.dtype == FSH_F64 ? sum : (float)sum;
    prefix->rehearsal.squares += prefix->total.count > 1 ? sum * sum : 0;
}

/* Goes along the line through `at` up to `end`, and yields the last total. Each total also goes to
 * `result`, unless that is NULL. */
static FshEstimate scan_line(const FshLazyArray *scan, const int64_t *at, int64_t end,
                             const FshLazyArray *result)
{
    const FshOp *op = scan->op;
    Prefix prefix = {.total = {op->op, fsh_result(op)->dtype}};
    if (op->operands.count > 1)
        extend(&prefix, fsh_lazy_element(fsh_lazy_operand(scan, 1), at));
    FshRun run = {.axis = op->dim};
    memcpy(run.at, at, sizeof *at * (size_t)scan->rank);
    for (run.at[op->dim] = 0; run.at[op->dim] < end; run.at[op->dim] += run.count) {
        FshEstimates elements;
        run.count = (int)MIN(FSH_RUN_LENGTH, end - run.at[op->dim]);
        fsh_lazy_read(fsh_lazy_operand(scan, 0), &run, &elements);
        int64_t offset = result ? fsh_lazy_offset(result, run.at) : 0;
        for (int i = 0; i < run.count; i++) {
            extend(&prefix, fsh_estimate_at(&elements, i));
            if (result)
                result->elements[offset + i * result->strides[op->dim]] =
                    fsh_accumulated(&prefix.total, &prefix.rehearsal);
        }
    }
    return fsh_accumulated(&prefix.total, &prefix.rehearsal);
}

static void read_on_demand(const FshLazyArray *scan, const FshRun *run, FshEstimates *results)
{
    g_assert(run->count == 1);
    fsh_set_estimate(results, 0, scan_line(scan, run->at, run->at[scan->op->dim] + 1, NULL));
}

typedef struct {
    const FshLazyArray *scan;
    const FshLazyArray *result;
    int64_t lines[FSH_MAX_RANK]; /* the shape, with 1 along the scan */
} Work;

static void store_line(const void *data, int64_t index)
{
    const Work *work = data;
    int64_t at[FSH_MAX_RANK];
    fsh_shape_unravel(work->scan->rank, work->lines, index, at);
    scan_line(work->scan, at, work->scan->shape[work->scan->op->dim], work->result);
}

FshLazyArray *fsh_evaluate_scan(const FshReferenceJob *job, const FshOp *op, GPtrArray *operands,
                                GError **error)
{
    g_autoptr(FshLazyArray) result = fsh_lazy_like(fsh_result(op));
    g_autoptr(FshLazyArray) scan = fsh_lazy_like(fsh_result(op));
    scan->compute = read_on_demand;
    scan->op = op;
    scan->operands = g_ptr_array_ref(operands);
    scan->depth = fsh_lazy_operand(scan, 0)->depth + 1;
    if (fsh_waits_for_demand(job, scan->depth)) {
        fsh_fill_on_demand(result, scan);
        return g_steal_pointer(&result);
    }
    Work work = {scan, result, {0}};
    memcpy(work.lines, scan->shape, sizeof work.lines);
    work.lines[op->dim] = MIN(1, scan->shape[op->dim]);
    bool is_done = fsh_lazy_allocate(result, fsh_result(op)->name, error) &&
                   fsh_share_work(job, fsh_shape_count(scan->rank, work.lines),
                                  (double)scan->shape[op->dim], store_line, &work, error);
    return is_done ? g_steal_pointer(&result) : NULL;
}
