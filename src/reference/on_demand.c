#include "reference/on_demand.h"

/* Fetching recurses along the fusion, so a longer chain is evaluated whole here and there. */
enum { DEEPEST_DEMAND = 256 };

bool fsh_waits_for_demand(const FshReferenceJob *job, int depth)
{
    return job->extent != FSH_WHOLE_TENSORS && depth < DEEPEST_DEMAND;
}

typedef struct {
    int64_t offset; /* first, as the key */
    FshEstimate estimate;
} Known;

static FshEstimate fetch_cached(const FshLazyArray *cache, int64_t offset)
{
    Known *known = g_hash_table_lookup(cache->state, &offset);
    if (known)
        return known->estimate;
    int64_t at[FSH_MAX_RANK];
    for (int i = 0; i < cache->rank; i++)
        at[i] = cache->strides[i] ? offset / cache->strides[i] % cache->shape[i] : 0;
    known = FSH_NEW(cache->arena, Known);
    *known = (Known){offset, fsh_lazy_element(fsh_lazy_operand(cache, 0), at)};
    g_hash_table_add(cache->state, known);
    return known->estimate;
}

void fsh_fill_on_demand(FshLazyArray *cache, FshLazyArray *source)
{
    cache->fetch = fetch_cached;
    cache->arena = fsh_arena_new();
    cache->state = fsh_arena_table(cache->arena, g_int64_hash, g_int64_equal);
    cache->operands = g_ptr_array_new_with_free_func((GDestroyNotify)fsh_lazy_unref);
    g_ptr_array_add(cache->operands, fsh_lazy_ref(source));
    cache->depth = source->depth;
}

static FshEstimate fetch_drawn(const FshLazyArray *lazy, int64_t offset)
{
    return fsh_exact_estimate(fsh_drawn_element(lazy->state, offset));
}

FshLazyArray *fsh_drawn_on_demand(const FshInputDraw *draw)
{
    FshLazyArray *lazy = fsh_lazy_like(draw->input);
    lazy->fetch = fetch_drawn;
    lazy->state = (void *)draw;
    return lazy;
}
