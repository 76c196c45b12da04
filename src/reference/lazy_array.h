/* A tensor's estimates: stored, seen through strides, or computed when they are read. Computing
 * them late is what keeps a matmul's products, and most of a chain, out of memory. */
#pragma once

#include "reference/reference.h"

enum { FSH_RUN_LENGTH = 128 };

/* Up to FSH_RUN_LENGTH elements along one axis, from `at` on. */
typedef struct {
    int64_t at[FSH_MAX_RANK];
    int axis;
    int count;
} FshRun;

/* The estimates of a run, as vector units want them. */
typedef struct {
    union {
        int64_t integer[FSH_RUN_LENGTH];
        double real[FSH_RUN_LENGTH];
    };
    double radius[FSH_RUN_LENGTH];
} FshEstimates;

static inline FshEstimate fsh_estimate_at(const FshEstimates *run, int index)
{
    return (FshEstimate){.integer = run->integer[index], run->radius[index]};
}

static inline void fsh_set_estimate(FshEstimates *run, int index, FshEstimate estimate)
{
    run->integer[index] = estimate.integer;
    run->radius[index] = estimate.radius;
}

void fsh_fill_estimates(FshEstimates *run, int count, FshEstimate estimate);

typedef struct FshLazyArray FshLazyArray;
typedef void (*FshRunReader)(const FshLazyArray *lazy, const FshRun *run, FshEstimates *results);

struct FshLazyArray {
    int rank;
    int64_t shape[FSH_MAX_RANK];
    /* 0 along an axis where nothing changes, so that any coordinate there is valid. */
    int64_t strides[FSH_MAX_RANK];

    /* Stored in one of these, which `owner`, if it is set, or else this lazy array keeps alive. */
    FshEstimate *elements;
    const FshArray *array;
    FshEstimate (*fetch)(const FshLazyArray *owner, int64_t offset);
    int64_t offset;
    FshLazyArray *owner;

    /* Or computed, `depth` calls deep. */
    FshRunReader compute;
    const FshOp *op;
    GPtrArray *operands;
    bool has_fast_math;
    int depth;
    int cost; /* of computing one element, in additions */

    /* What `fetch` or `compute` needs besides, and an arena that goes with the lazy array. */
    void *state;
    FshArena *arena;
};

/* Terms are counted references. This one has row-major strides and no contents yet. */
FshLazyArray *fsh_lazy_new(int rank, const int64_t *shape);
/* The same with the shape of a tensor. */
FshLazyArray *fsh_lazy_like(const FshTensor *tensor);
FshLazyArray *fsh_lazy_ref(FshLazyArray *lazy);
void fsh_lazy_unref(FshLazyArray *lazy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshLazyArray, fsh_lazy_unref)

/* Gives the lazy array room for its elements. `name` is the tensor's. */
bool fsh_lazy_allocate(FshLazyArray *lazy, const char *name, GError **error);
/* A stored lazy array with the same estimates. With `is_dense` its strides are row-major. */
FshLazyArray *fsh_lazy_store(const FshReferenceJob *job, FshLazyArray *lazy, bool is_dense,
                             const char *name, GError **error);

/* Its shape, with 1 wherever nothing changes. Returns the number of such elements. */
int64_t fsh_lazy_varying_shape(const FshLazyArray *lazy, int64_t *shape);
int64_t fsh_lazy_offset(const FshLazyArray *lazy, const int64_t *at);

static inline FshLazyArray *fsh_lazy_operand(const FshLazyArray *lazy, int index)
{
    return lazy->operands->pdata[index];
}

void fsh_lazy_read(const FshLazyArray *lazy, const FshRun *run, FshEstimates *results);
FshEstimate fsh_lazy_element(const FshLazyArray *lazy, const int64_t *at);

/* Cuts a shape into runs, in row-major order if `axis` is its last. */
typedef struct {
    int rank;
    int64_t shape[FSH_MAX_RANK]; /* counting runs along `axis` */
    int axis;
    int64_t extent; /* of `axis` */
    int64_t count;
} FshRuns;

/* An `axis` of -1 picks the innermost that is long enough to pay. */
void fsh_runs_init(FshRuns *runs, int rank, const int64_t *shape, int axis);
/* The longest runs that still go in row-major order. */
void fsh_runs_in_order(FshRuns *runs, int rank, const int64_t *shape);
void fsh_runs_get(const FshRuns *runs, int64_t index, FshRun *run);

/* Calls `work` for each index below `count`, on several threads if `cost`, the number of elements
 * that one call reads, makes that worth while. Fails only if it is interrupted. */
bool fsh_share_work(const FshReferenceJob *job, int64_t count, double cost,
                    void (*work)(const void *data, int64_t index), const void *data,
                    GError **error);
