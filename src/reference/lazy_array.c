/* Reading lazy arrays a run at a time, and storing them. */
#include "reference/lazy_array.h"

#include "base/allocate.h"
#include "base/reals.h"
#include "reference/on_demand.h"

enum { SHORT_RUN = 16, ELEMENTS_IN_A_BATCH = 1 << 16 };

static void lay_out(FshLazyArray *lazy, const int64_t *stored_shape)
{
    int64_t stride = 1;
    for (int i = lazy->rank - 1; i >= 0; i--) {
        lazy->strides[i] = stored_shape[i] == 1 ? 0 : stride;
        /* A lazy array that overflows can be computed, but never stored. */
        if (__builtin_mul_overflow(stride, MAX(stored_shape[i], 1), &stride))
            stride = 1;
    }
}

FshLazyArray *fsh_lazy_new(int rank, const int64_t *shape)
{
    FshLazyArray *lazy = g_rc_box_new0(FshLazyArray);
    lazy->rank = rank;
    for (int i = 0; i < rank; i++)
        lazy->shape[i] = shape[i];
    lay_out(lazy, shape);
    return lazy;
}

FshLazyArray *fsh_lazy_like(const FshTensor *tensor)
{
    int64_t shape[FSH_MAX_RANK] = {0};
    int rank = fsh_tensor_shape(tensor, shape);
    return fsh_lazy_new(rank, shape);
}

FshLazyArray *fsh_lazy_ref(FshLazyArray *lazy)
{
    return g_rc_box_acquire(lazy);
}

static void clear_array(void *data)
{
    FshLazyArray *lazy = data;
    if (!lazy->owner)
        g_free(lazy->elements);
    fsh_lazy_unref(lazy->owner);
    g_clear_pointer(&lazy->operands, g_ptr_array_unref);
    g_clear_pointer(&lazy->arena, fsh_arena_free);
}

void fsh_lazy_unref(FshLazyArray *lazy)
{
    if (lazy)
        g_rc_box_release_full(lazy, clear_array);
}

int64_t fsh_lazy_varying_shape(const FshLazyArray *lazy, int64_t *shape)
{
    for (int i = 0; i < lazy->rank; i++)
        shape[i] = lazy->strides[i] ? lazy->shape[i] : MIN(lazy->shape[i], 1);
    return fsh_shape_count(lazy->rank, shape);
}

int64_t fsh_lazy_offset(const FshLazyArray *lazy, const int64_t *at)
{
    int64_t offset = lazy->offset;
    for (int i = 0; i < lazy->rank; i++)
        offset += at[i] * lazy->strides[i];
    return offset;
}

FSH_VECTORISED static void fill_estimates(FshEstimates *run, int count, FshEstimate estimate)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        run->integer[i] = estimate.integer;
        run->radius[i] = estimate.radius;
    }
}

void fsh_fill_estimates(FshEstimates *run, int count, FshEstimate estimate)
{
    fill_estimates(run, count, estimate);
}

static FshEstimate stored_element(const FshLazyArray *lazy, int64_t offset)
{
    if (lazy->elements)
        return lazy->elements[offset];
    if (lazy->fetch)
        return lazy->fetch(lazy->owner ? lazy->owner : lazy, offset);
    return fsh_exact_estimate(fsh_array_get(lazy->array, offset));
}

void fsh_lazy_read(const FshLazyArray *lazy, const FshRun *run, FshEstimates *results)
{
    int64_t stride = lazy->strides[run->axis];
    if (stride == 0 || run->count == 1) {
        fsh_fill_estimates(results, run->count, fsh_lazy_element(lazy, run->at));
        return;
    }
    if (lazy->compute) {
        lazy->compute(lazy, run, results);
        return;
    }
    int64_t at = fsh_lazy_offset(lazy, run->at);
    const FshArray *array = lazy->array;
    if (lazy->elements) {
        for (int i = 0; i < run->count; i++)
            fsh_set_estimate(results, i, lazy->elements[at + i * stride]);
    } else if (array && fsh_dtype_is_real(array->dtype)) {
        fsh_load_reals(array->dtype, (const char *)array->data + at * fsh_dtype_bytes(array->dtype),
                       stride, run->count, results->real);
        memset(results->radius, 0, sizeof(double) * (size_t)run->count);
    } else {
        for (int i = 0; i < run->count; i++)
            fsh_set_estimate(results, i, stored_element(lazy, at + i * stride));
    }
}

static FshEstimate computed_element(const FshLazyArray *lazy, const int64_t *at)
{
    FshRun run;
    run.axis = 0;
    run.count = 1;
    run.at[0] = 0;
    for (int i = 0; i < lazy->rank; i++)
        run.at[i] = at[i];
    FshEstimates results;
    lazy->compute(lazy, &run, &results);
    return fsh_estimate_at(&results, 0);
}

FshEstimate fsh_lazy_element(const FshLazyArray *lazy, const int64_t *at)
{
    return lazy->compute ? computed_element(lazy, at)
                         : stored_element(lazy, fsh_lazy_offset(lazy, at));
}

void fsh_runs_init(FshRuns *runs, int rank, const int64_t *shape, int axis)
{
    *runs = (FshRuns){.rank = MAX(rank, 1), .shape = {1}, .axis = MAX(axis, 0)};
    for (int i = 0; i < rank; i++) {
        runs->shape[i] = shape[i];
        if (axis < 0 && shape[i] >= MIN(shape[runs->axis], SHORT_RUN))
            runs->axis = i;
    }
    runs->extent = runs->shape[runs->axis];
    runs->shape[runs->axis] = runs->extent / FSH_RUN_LENGTH + (runs->extent % FSH_RUN_LENGTH != 0);
    runs->count = fsh_shape_count(runs->rank, runs->shape);
}

void fsh_runs_in_order(FshRuns *runs, int rank, const int64_t *shape)
{
    int last = rank - 1;
    while (last > 0 && shape[last] == 1)
        last--;
    fsh_runs_init(runs, rank, shape, last);
}

void fsh_runs_get(const FshRuns *runs, int64_t index, FshRun *run)
{
    fsh_shape_unravel(runs->rank, runs->shape, index, run->at);
    run->axis = runs->axis;
    run->at[run->axis] *= FSH_RUN_LENGTH;
    run->count = (int)MIN(runs->extent - run->at[run->axis], FSH_RUN_LENGTH);
}

typedef struct {
    const FshProgress *progress;
    void (*work)(const void *data, int64_t index);
    const void *data;
    int64_t count;
    int64_t batch;
    _Atomic int64_t next;
} SharedWork;

static void *take_batches(void *data)
{
    SharedWork *shared = data;
    while (fsh_keep_going(shared->progress, NULL)) {
        int64_t first = atomic_fetch_add(&shared->next, shared->batch);
        if (first >= shared->count)
            break;
        for (int64_t i = first; i < MIN(first + shared->batch, shared->count); i++)
            shared->work(shared->data, i);
    }
    return NULL;
}

bool fsh_share_work(const FshReferenceJob *job, int64_t count, double cost,
                    void (*work)(const void *data, int64_t index), const void *data, GError **error)
{
    int64_t batch = 1 + (int64_t)(ELEMENTS_IN_A_BATCH / MAX(cost, 1));
    SharedWork shared = {job->progress, work, data, count, batch, 0};
    int64_t thread_count = count / batch / 2;
    if (thread_count > 1)
        thread_count = MIN(thread_count, job->threads ? job->threads : (int)g_get_num_processors());

    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (int i = 1; i < thread_count; i++) {
        GThread *thread = g_thread_try_new("reference", take_batches, &shared, NULL);
        if (thread)
            g_ptr_array_add(threads, thread);
    }
    take_batches(&shared);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    return fsh_keep_going(job->progress, error);
}

bool fsh_lazy_allocate(FshLazyArray *lazy, const char *name, GError **error)
{
    int64_t shape[FSH_MAX_RANK];
    g_autofree char *what = g_strconcat("the reference value of ", name, NULL);
    lazy->elements =
        fsh_allocate_dense(fsh_lazy_varying_shape(lazy, shape), sizeof(FshEstimate), what, error);
    return lazy->elements != NULL;
}

typedef struct {
    const FshLazyArray *from;
    FshLazyArray *to;
    FshRuns runs;
} Copy;

static void copy_run(const void *data, int64_t index)
{
    const Copy *copy = data;
    FshRun run;
    FshEstimates elements;
    fsh_runs_get(&copy->runs, index, &run);
    fsh_lazy_read(copy->from, &run, &elements);
    FshEstimate *target = copy->to->elements + fsh_lazy_offset(copy->to, run.at);
    for (int i = 0; i < run.count; i++)
        target[i * copy->to->strides[run.axis]] = fsh_estimate_at(&elements, i);
}

FshLazyArray *fsh_lazy_store(const FshReferenceJob *job, FshLazyArray *lazy, bool is_dense,
                             const char *name, GError **error)
{
    if (!lazy->compute && !is_dense)
        return fsh_lazy_ref(lazy);
    g_autoptr(FshLazyArray) stored = fsh_lazy_new(lazy->rank, lazy->shape);
    if (!lazy->compute && memcmp(stored->strides, lazy->strides, sizeof lazy->strides) == 0)
        return fsh_lazy_ref(lazy);

    int64_t shape[FSH_MAX_RANK] = {0};
    fsh_lazy_varying_shape(is_dense ? stored : lazy, shape);
    lay_out(stored, shape);
    if (fsh_waits_for_demand(job, lazy->depth)) {
        fsh_fill_on_demand(stored, lazy);
        return g_steal_pointer(&stored);
    }
    Copy copy = {.from = lazy, .to = stored};
    fsh_runs_init(&copy.runs, lazy->rank, shape, -1);
    double cost = (double)MIN(copy.runs.extent, FSH_RUN_LENGTH) * (lazy->cost + 1);
    if (!fsh_lazy_allocate(stored, name, error) ||
        !fsh_share_work(job, copy.runs.count, cost, copy_run, &copy, error))
        return NULL;
    return g_steal_pointer(&stored);
}
