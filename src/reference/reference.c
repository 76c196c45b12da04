/* Walks the operations that the wanted tensors need, and compares results with them. */
#include "reference/reference.h"

#include <math.h>

#include "base/reals.h"
#include "reference/judge.h"
#include "reference/on_demand.h"
#include "reference/reduction.h"
#include "reference/rounding.h"

/* A computed lazy array this deep is stored, so that no recursion follows the fusion's length. */
enum { DEEPEST_LAZY_ARRAY = 12 };
/* Writing an element to fresh memory and reading it back costs as much as this many additions. */
enum { COST_OF_STORING = 24 };

struct FshReference {
    FshArena *arena;
    FshReferenceJob job;
    int tensor_count;
    FshLazyArray **arrays; /* by tensor id */
    double *roundings;     /* likewise, as in FshJudgement */
    FshComparisonList judgements;
};

typedef struct {
    const FshReferenceJob *job;
    FshReference *reference;
    FshReductionStages *reductions; /* by op id */
    int *reads_left;                /* by tensor id */
    bool *is_wanted;
    bool *differs_by_thread;
} Evaluation;

void fsh_reference_free(FshReference *reference)
{
    if (!reference)
        return;
    for (int i = 0; i < reference->tensor_count; i++)
        fsh_lazy_unref(reference->arrays[i]);
    fsh_arena_free(reference->arena);
}

static const FshOp *reading_op(const Evaluation *evaluation, const FshOp *op)
{
    return fsh_op_has(op, FSH_REDUCES) ? evaluation->reductions[op->id].first_stage : op;
}

static bool is_needed(const Evaluation *evaluation, const FshTensor *tensor)
{
    return evaluation->is_wanted[tensor->id] || evaluation->reads_left[tensor->id] > 0;
}

/* The needed ops, last first. */
static FshOpList plan(FshArena *arena, Evaluation *evaluation)
{
    FshOpList live = fsh_stated_ops(arena, evaluation->job->fusion);
    FshOpList needed = {0};
    for (int i = live.count - 1; i >= 0; i--) {
        FshOp *op = live.items[i];
        bool has_needed_output = FSH_ANY(output, op->outputs, is_needed(evaluation, output));
        if (!has_needed_output)
            continue;
        FSH_PUSH(arena, needed, op);
        if (fsh_op_has(op, FSH_REDUCES))
            evaluation->reductions[op->id] = fsh_plan_reduction(arena, evaluation->job, op);
        const FshOp *reader = reading_op(evaluation, op);
        FSH_EACH (operand, reader->operands)
            if (operand.tensor)
                evaluation->reads_left[operand.tensor->id]++;
    }
    return needed;
}

static FshLazyArray *scalar_array(const FshScalar *scalar)
{
    FshLazyArray *lazy = fsh_lazy_new(0, NULL);
    lazy->elements = g_new(FshEstimate, 1);
    *lazy->elements = fsh_exact_estimate(scalar->value);
    /* A kernel may work out a scalar expression itself, with its own math functions. */
    if (fsh_dtype_is_real(scalar->value.dtype) && isfinite(scalar->value.real) &&
        scalar->kind == FSH_SCALAR_OPERATION && scalar->op != FSH_OP_CAST)
        lazy->elements->radius = 8 * fsh_precision(scalar->value.dtype)->unit *
                                 MIN(scalar->operation_count, 16) * fabs(scalar->value.real);
    return lazy;
}

static GPtrArray *take_operands(Evaluation *evaluation, const FshOp *op)
{
    FshLazyArray **arrays = evaluation->reference->arrays;
    GPtrArray *operands = g_ptr_array_new_with_free_func((GDestroyNotify)fsh_lazy_unref);
    FSH_EACH (operand, op->operands) {
        if (!operand.tensor) {
            g_ptr_array_add(operands, scalar_array(operand.scalar));
            continue;
        }
        int id = operand.tensor->id;
        evaluation->reads_left[id]--;
        g_ptr_array_add(operands, is_needed(evaluation, operand.tensor)
                                      ? fsh_lazy_ref(arrays[id])
                                      : g_steal_pointer(&arrays[id]));
    }
    return operands;
}

static bool is_sum(const FshOp *op)
{
    return op->kind == FSH_WELFORD || (op->kind == FSH_REDUCTION && op->op == FSH_OP_ADD);
}

static void count_roundings(Evaluation *evaluation, const FshOp *op)
{
    double *roundings = evaluation->reference->roundings;
    double most = 0;
    FSH_EACH (operand, reading_op(evaluation, op)->operands)
        most = MAX(most, operand.tensor ? roundings[operand.tensor->id] : 0);
    if (op->kind == FSH_SCAN && op->op == FSH_OP_ADD)
        most += (double)fsh_axis_size(fsh_result(op)->root.items[op->dim]) / 2;
    FSH_EACH (output, op->outputs)
        roundings[output->id] =
            most + (is_sum(op) ? evaluation->reductions[op->id].weights.per_square : 1);
}

/* The lanes of a warp join their moments in different orders, and each keeps its own. So does each
 * keep what it computes from them, until a broadcast gives the lanes different elements. */
static void trace_copies(Evaluation *evaluation, const FshOp *op)
{
    FSH_EACH (output, op->outputs) {
        bool differs = op->kind == FSH_WELFORD;
        FSH_EACH (operand, op->operands)
            differs |= operand.tensor && evaluation->differs_by_thread[operand.tensor->id] &&
                       fsh_element_count(operand.tensor) == fsh_element_count(output);
        evaluation->differs_by_thread[output->id] = differs;
    }
}

typedef struct {
    const Evaluation *evaluation;
    const FshOp *op;
    const GPtrArray *operands;
    int output;
} Reassessment;

static FshEstimate reassess(void *data, const int64_t *at)
{
    const Reassessment *asked = data;
    FshEstimate results[3];
    fsh_reassess_reduction(asked->evaluation->job, &asked->evaluation->reductions[asked->op->id],
                           asked->operands, at, results);
    return results[asked->output];
}

/* Judges what the kernels had for one output of `op`, and puts that in the place of its lazy array.
 */
static bool observe(Evaluation *evaluation, const FshOp *op, const GPtrArray *operands, int number,
                    GError **error)
{
    const FshReferenceJob *job = evaluation->job;
    FshReference *reference = evaluation->reference;
    const FshTensor *output = op->outputs.items[number];
    const FshArray *got = job->observed[output->id];
    g_autoptr(FshLazyArray) expected = g_steal_pointer(&reference->arrays[output->id]);
    FshLazyArray *anchored = reference->arrays[output->id] = fsh_lazy_new(got->rank, got->shape);
    if (!fsh_lazy_allocate(anchored, output->name, error))
        return false;
    FshJudgement judgement = {output,
                              expected,
                              got,
                              reference->roundings[output->id],
                              .differs_by_thread = evaluation->differs_by_thread[output->id],
                              .anchored = anchored,
                              .job = job};
    Reassessment reassessment = {evaluation, op, operands, number};
    if (fsh_is_real_sum(op) && fsh_dtype_is_real(output->dtype)) {
        const FshLazyArray *operand = operands->pdata[0];
        judgement.reassess = reassess;
        judgement.data = &reassessment;
        judgement.reassessing_cost =
            (double)fsh_shape_count(operand->rank, operand->shape) / (double)MAX(got->count, 1);
    }
    FSH_PUSH(reference->arena, reference->judgements, fsh_judge(&judgement));
    fsh_tensor_shape(output, anchored->shape);
    return fsh_keep_going(job->progress, error);
}

/* A stage of `online` is no part of the definition, so any value may be right. */
static FshLazyArray *unknown_array(const FshTensor *tensor)
{
    FshLazyArray *lazy = fsh_lazy_like(tensor);
    memset(lazy->strides, 0, sizeof lazy->strides);
    lazy->elements = g_memdup2(&(FshEstimate){.real = NAN, INFINITY}, sizeof(FshEstimate));
    return lazy;
}

static bool compute(Evaluation *evaluation, const FshOp *op, GPtrArray *operands, GError **error)
{
    const FshReferenceJob *job = evaluation->job;
    FshLazyArray **arrays = evaluation->reference->arrays;
    if (op->kind == FSH_ONLINE) {
        FSH_EACH (output, op->outputs)
            arrays[output->id] = unknown_array(output);
        return true;
    }
    if (fsh_op_has(op, FSH_REDUCES)) {
        FshLazyArray *results[3] = {0};
        bool is_done =
            fsh_evaluate_reduction(job, &evaluation->reductions[op->id], operands, results, error);
        for (int i = 0; i < op->outputs.count; i++)
            arrays[op->outputs.items[i]->id] = results[i];
        return is_done;
    }

    const FshTensor *output = op->outputs.items[0];
    g_autoptr(FshLazyArray) lazy = fsh_evaluate_op(job, op, operands, error);
    if (!lazy)
        return false;
    /* Of the wanted tensors, only the outputs are read whole. */
    int64_t rereads = evaluation->reads_left[output->id] + output->is_output - 1;
    bool stays_lazy = rereads * lazy->cost <= COST_OF_STORING && lazy->depth < DEEPEST_LAZY_ARRAY;
    arrays[output->id] =
        stays_lazy ? g_steal_pointer(&lazy) : fsh_lazy_store(job, lazy, false, output->name, error);
    return arrays[output->id] != NULL;
}

static bool evaluate(Evaluation *evaluation, const FshOp *op, GError **error)
{
    const FshArray *const *observed = evaluation->job->observed;
    g_autoptr(GPtrArray) operands = take_operands(evaluation, reading_op(evaluation, op));
    count_roundings(evaluation, op);
    trace_copies(evaluation, op);
    if (!compute(evaluation, op, operands, error))
        return false;
    for (int i = 0; observed && i < op->outputs.count; i++)
        if (observed[op->outputs.items[i]->id] && !observe(evaluation, op, operands, i, error))
            return false;
    return true;
}

FshReference *fsh_reference_new(const FshReferenceJob *job, FshTensorList wanted, GError **error)
{
    const FshFusion *fusion = job->fusion;
    FshArena *arena = fsh_arena_new();
    g_autoptr(FshReference) reference = FSH_NEW(arena, FshReference);
    *reference =
        (FshReference){.arena = arena,
                       .job = *job,
                       .tensor_count = fusion->tensors.count,
                       .arrays = FSH_NEW_ARRAY(arena, FshLazyArray *, fusion->tensors.count),
                       .roundings = FSH_NEW_ARRAY(arena, double, fusion->tensors.count)};
    if (job->extent != FSH_WHOLE_TENSORS)
        reference->job.threads = 1;
    Evaluation evaluation = {&reference->job,
                             reference,
                             FSH_NEW_ARRAY(arena, FshReductionStages, fusion->ops.count),
                             FSH_NEW_ARRAY(arena, int, fusion->tensors.count),
                             FSH_NEW_ARRAY(arena, bool, fusion->tensors.count),
                             FSH_NEW_ARRAY(arena, bool, fusion->tensors.count)};
    FSH_EACH (tensor, wanted)
        evaluation.is_wanted[tensor->id] = true;
    FSH_EACH (input, fusion->inputs) {
        if (!input.tensor)
            continue;
        int id = input.tensor->id;
        reference->arrays[id] =
            job->inputs[id] ? fsh_lazy_like(input.tensor) : fsh_drawn_on_demand(job->draws[id]);
        reference->arrays[id]->array = job->inputs[id];
    }
    FshOpList ops = plan(arena, &evaluation);
    for (int i = ops.count - 1; i >= 0; i--)
        if (!evaluate(&evaluation, ops.items[i], error))
            return NULL;
    return g_steal_pointer(&reference);
}

static const FshLazyArray *kept_array(const FshReference *reference, const FshTensor *tensor)
{
    g_assert(reference->arrays[tensor->id]);
    return reference->arrays[tensor->id];
}

FshEstimate fsh_reference_element(const FshReference *reference, const FshTensor *tensor,
                                  const int64_t *coordinates)
{
    return fsh_lazy_element(kept_array(reference, tensor), coordinates);
}

FshArray *fsh_reference_array(const FshReference *reference, const FshTensor *tensor,
                              GError **error)
{
    const FshLazyArray *lazy = kept_array(reference, tensor);
    FshArray *array = fsh_array_new(tensor->dtype, lazy->rank, lazy->shape, error);
    FshRuns runs;
    fsh_runs_in_order(&runs, lazy->rank, lazy->shape);
    for (int64_t index = 0, at = 0; array && index < runs.count; index++) {
        FshRun run;
        FshEstimates elements;
        fsh_runs_get(&runs, index, &run);
        fsh_lazy_read(lazy, &run, &elements);
        if (fsh_dtype_is_real(array->dtype))
            fsh_store_reals(array->dtype, elements.real, run.count,
                            (char *)array->data + at * fsh_dtype_bytes(array->dtype));
        else
            for (int i = 0; i < run.count; i++)
                fsh_array_set(array, at + i, (FshValue){array->dtype, {elements.integer[i]}});
        at += run.count;
    }
    return array;
}

FshSample fsh_reference_sample(const FshReference *reference, const FshTensor *tensor)
{
    return fsh_sample_lazy(kept_array(reference, tensor), tensor->dtype);
}

static FshComparison compare(const FshReference *reference, const FshTensor *tensor,
                             const FshArray *got, bool ignores_radii)
{
    const FshLazyArray *lazy = kept_array(reference, tensor);
    g_assert(got->count == fsh_shape_count(lazy->rank, lazy->shape));
    return fsh_judge(&(FshJudgement){.tensor = tensor,
                                     .expected = lazy,
                                     .got = got,
                                     .roundings = reference->roundings[tensor->id],
                                     .ignores_radii = ignores_radii,
                                     .job = &reference->job});
}

FshComparison fsh_reference_compare(const FshReference *reference, const FshTensor *tensor,
                                    const FshArray *got)
{
    return compare(reference, tensor, got, false);
}

typedef struct {
    const FshReference *reference;
    FshTensor *tensor;
    const int64_t *elements;
    FshReference *rehearsed; /* made when an element first needs it */
} SecondOpinion;

static FshEstimate ask_again(void *data, const int64_t *at)
{
    SecondOpinion *opinion = data;
    FshReferenceJob job = opinion->reference->job;
    job.extent = FSH_REHEARSED_ELEMENTS;
    if (!opinion->rehearsed)
        opinion->rehearsed = fsh_reference_new(&job, (FshTensorList){&opinion->tensor, 1, 1}, NULL);
    const FshLazyArray *lazy =
        kept_array(opinion->rehearsed ? opinion->rehearsed : opinion->reference, opinion->tensor);
    int64_t coordinates[FSH_MAX_RANK];
    if (opinion->elements)
        fsh_shape_unravel(lazy->rank, lazy->shape, opinion->elements[at[0]], coordinates);
    return fsh_lazy_element(lazy, opinion->elements ? coordinates : at);
}

static FshLazyArray *gathered(const FshReference *reference, const FshLazyArray *lazy,
                              const int64_t *elements, int64_t count)
{
    FshLazyArray *listed = fsh_lazy_new(1, &count);
    listed->elements = g_new0(FshEstimate, count + 1);
    for (int64_t i = 0; i < count && fsh_keep_going(reference->job.progress, NULL); i++) {
        int64_t at[FSH_MAX_RANK];
        fsh_shape_unravel(lazy->rank, lazy->shape, elements[i], at);
        listed->elements[i] = fsh_lazy_element(lazy, at);
    }
    return listed;
}

FshComparison fsh_reference_compare_alone(const FshReference *reference, const FshTensor *tensor,
                                          const FshArray *got, const int64_t *elements)
{
    const FshLazyArray *lazy = kept_array(reference, tensor);
    g_autoptr(FshLazyArray) listed =
        elements ? gathered(reference, lazy, elements, got->count) : NULL;
    SecondOpinion opinion = {reference, (FshTensor *)tensor, elements, NULL};
    FshComparison comparison =
        fsh_judge(&(FshJudgement){.tensor = tensor,
                                  .expected = listed ? listed : lazy,
                                  .got = got,
                                  .roundings = reference->roundings[tensor->id],
                                  .reassess = ask_again,
                                  .data = &opinion,
                                  .job = &reference->job});
    fsh_reference_free(opinion.rehearsed);
    if (elements && got->count > 0) {
        comparison.rank = lazy->rank;
        fsh_shape_unravel(lazy->rank, lazy->shape, elements[comparison.coordinates[0]],
                          comparison.coordinates);
    }
    return comparison;
}

FshComparison fsh_reference_compare_loosely(const FshReference *reference, const FshTensor *tensor,
                                            const FshArray *got)
{
    return compare(reference, tensor, got, true);
}

FshComparisonList fsh_reference_judgements(const FshReference *reference)
{
    return reference->judgements;
}

static bool rounds(const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    if (!op || !fsh_dtype_is_real(tensor->dtype))
        return false;
    if (fsh_op_has(op, FSH_REDUCES))
        return !tensor->has_root;
    if (op->kind != FSH_POINTWISE || op->op == FSH_OP_SET)
        return op->kind == FSH_SCAN;
    const FshTensor *operand = op->operands.items[0].tensor;
    return op->op != FSH_OP_CAST || !operand || !fsh_cast_is_exact(operand->dtype, tensor->dtype);
}

FshTensorList fsh_tensors_to_observe(FshArena *arena, const FshFusion *fusion)
{
    /* Small tensors cost nothing, whatever they come from. */
    int64_t most = 1 << 16;
    FshTensorList live = fsh_live_tensors(arena, fusion);
    FSH_EACH (tensor, live)
        if (tensor->is_input || tensor->is_output ||
            (fsh_op_has(tensor->definition, FSH_REDUCES) && !tensor->has_root))
            most = MAX(most, fsh_element_count(tensor));
    return FSH_SELECT(arena, tensor, live,
                      !tensor->is_output && rounds(tensor) && fsh_element_count(tensor) <= most);
}
