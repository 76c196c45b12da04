/* Pointwise regions that are cut apart only within a row, as by a slice or a cat along the inner
 * axes, still make one kernel: a block takes whole rows and passes them through shared memory. */
#include "auto/recipe.h"

#include "base/saturating.h"

enum {
    ELEMENTS_PER_BLOCK = 2048,
    MOST_LONE_ELEMENTS = 1 << 15, /* for a block to take while other SMs idle */
    SPARED_PERCENT = 5,           /* of a tensor's bytes, that may be read twice */
};

static int64_t count_rows(const FshBundle *bundle, int rank)
{
    return fsh_space_size((FshPlaceList){bundle->regions.items[0]->rows.items, rank, rank});
}

static int64_t whole_bytes(const FshTensor *tensor)
{
    int64_t bytes = fsh_dtype_bytes(tensor->dtype);
    FSH_EACH (axis, tensor->logical)
        if (axis->kind == FSH_AXIS_ITERATION)
            bytes *= fsh_size(axis->extent);
    return bytes;
}

static bool fits(const FshAutoPlan *plan, const FshBundle *bundle, int rank, int64_t more_bytes)
{
    int64_t rows = count_rows(bundle, rank);
    FSH_EACH (region, bundle->regions)
        if (rows < plan->arch->sm_count &&
            fsh_space_size(region->dimensions) / rows > MOST_LONE_ELEMENTS)
            return false;
    return fsh_saturating_add(bundle->shared_bytes, more_bytes) / rows <= FSH_MOST_BUNDLE_BYTES;
}

int64_t fsh_rows_per_block(const FshBundle *bundle)
{
    int64_t rows = count_rows(bundle, bundle->row_rank);
    int64_t row_size = fsh_space_size(bundle->regions.items[0]->dimensions) / rows;
    int64_t count = 1;
    while (2 * count <= MIN(rows, ELEMENTS_PER_BLOCK / MAX(row_size, 1)) &&
           2 * count * (bundle->shared_bytes / rows) <= FSH_MOST_BUNDLE_BYTES)
        count *= 2;
    return count;
}

/* The logical position at which a load sees this dimension unchanged, or -1. */
static int row_axis(FshAutoPlan *plan, const FshTransfer *load, const FshPlace *row)
{
    FshAxisList visible = fsh_visible_axes(plan->arena, load->tensor);
    for (int dim = 0; dim < visible.count; dim++) {
        int at = fsh_axis_position(load->tensor->logical, visible.items[dim]);
        const FshAxis *seen =
            fsh_resizer(load) ? fsh_result(fsh_resizer(load))->logical.items[dim] : NULL;
        if (fsh_resolve_place(load->places.items[at]) == row &&
            visible.items[dim]->kind == FSH_AXIS_ITERATION && !(seen && seen->definition))
            return at;
    }
    return -1;
}

/* How many of the bundle's rows all its loads of `tensor` agree on; `axes` gets their positions. */
static int shared_rows(FshAutoPlan *plan, const FshBundle *bundle, const FshTensor *tensor,
                       int *axes)
{
    int rank = bundle->row_rank;
    bool is_first = true;
    FSH_EACH (region, bundle->regions) {
        FSH_EACH (load, region->transfers) {
            if (load->tensor != tensor)
                continue;
            for (int i = 0; i < rank; i++) {
                int at = row_axis(plan, load, region->rows.items[i]);
                if (at < 0 || (!is_first && axes[i] != at))
                    rank = i;
                axes[i] = at;
            }
            is_first = false;
        }
    }
    return is_first ? -1 : rank;
}

/* As in an outer product of a tensor with itself. Within one kernel that maps two of the reader's
 * dimensions to each other, and no loops could be shared. */
static bool is_crossed_with_itself(FshAutoPlan *plan, const FshBundle *bundle,
                                   const FshTensor *tensor)
{
    FSH_EACH (region, bundle->regions) {
        int count = 0;
        bool is_stretched = false;
        FSH_EACH (load, region->transfers) {
            bool counts = load->tensor == tensor && !load->is_direct;
            count += counts;
            is_stretched |= counts && !fsh_is_full(plan, region, load);
        }
        if (count > 1 && is_stretched)
            return true;
    }
    return false;
}

static bool join_bundle(FshAutoPlan *plan, FshRegion *region, FshBundle *bundle)
{
    int rank = bundle->row_rank;
    int64_t bytes = 0;
    FshPlaceList rows = {FSH_NEW_ARRAY(plan->arena, FshPlace *, rank), rank, rank};
    FSH_EACH (store, region->transfers) {
        int axes[FSH_MAX_RANK];
        int agreed = store->is_store ? shared_rows(plan, bundle, store->tensor, axes) : -1;
        if (agreed < 0)
            continue;
        /* A value that several threads would write at once has no place in shared memory. */
        if (!fsh_is_full(plan, region, store) ||
            is_crossed_with_itself(plan, bundle, store->tensor))
            return false;
        bytes = fsh_saturating_add(bytes, whole_bytes(store->tensor));
        rank = MIN(rank, agreed);
        for (int i = 0; i < rank; i++) {
            FshPlace *row = fsh_resolve_place(store->places.items[axes[i]]);
            if (row->kind != FSH_PLACE_DIMENSION || (rows.items[i] && rows.items[i] != row))
                rank = i;
            rows.items[i] = row;
        }
    }
    if (!fits(plan, bundle, rank, bytes))
        return false;
    bundle->row_rank = rank;
    bundle->shared_bytes += bytes;
    region->rows = rows;
    region->bundle = bundle;
    FSH_PUSH(plan->arena, bundle->regions, region);
    return true;
}

/* The bundle that holds all the region's readers, if that could take it in. */
static FshBundle *readers_bundle(const FshAutoPlan *plan, const FshRegion *region)
{
    FshBundle *bundle = region->successors.count ? region->successors.items[0]->bundle : NULL;
    FSH_EACH (successor, region->successors)
        if (successor->bundle != bundle || !fsh_is_pointwise(successor))
            return NULL;
    FSH_EACH (op, region->ops)
        if (op->copy_kind == FSH_COPY_SEGMENT_SET)
            return NULL;
    bool has_room = bundle && bundle->regions.count < FSH_MOST_REGIONS;
    return has_room && fsh_is_pointwise(region) && plan->caution <= FSH_BOLD ? bundle : NULL;
}

/* The consumers of `tensor` in the bundle, if between them they load it more than once over. */
static FshOpList overlapping_readers(FshAutoPlan *plan, const FshBundle *bundle,
                                     const FshTensor *tensor)
{
    FshOpList readers = {0};
    int64_t bytes = 0;
    FSH_EACH (region, bundle->regions) {
        FSH_EACH (load, region->transfers) {
            if (load->tensor != tensor)
                continue;
            bytes = fsh_saturating_add(bytes, fsh_transfer_bytes(load));
            FSH_EACH (op, load->consumers)
                FSH_PUSH(plan->arena, readers, op);
        }
    }
    int64_t whole = whole_bytes(tensor);
    bool overlaps = readers.count > 1 && bytes - whole > whole / 100 * SPARED_PERCENT;
    return overlaps ? readers : (FshOpList){0};
}

/* Such a tensor gets a copy, which the next round finds cut off and puts in shared memory. */
static bool stage_overlap(FshAutoPlan *plan, FshBundle *bundle, const FshTensor *tensor)
{
    const FshOp *source = tensor->definition;
    if (source && fsh_region_of(plan, source)->bundle == bundle)
        return false;
    FshOpList readers = overlapping_readers(plan, bundle, tensor);
    FSH_EACH (op, readers)
        if (fsh_lessons(plan, op) & FSH_SETTLED)
            return false;
    int axes[FSH_MAX_RANK];
    int rank = readers.count ? shared_rows(plan, bundle, tensor, axes) : 0;
    if (!rank || !fits(plan, bundle, rank, whole_bytes(tensor)) ||
        bundle->regions.count >= FSH_MOST_REGIONS)
        return false;
    bundle->row_rank = rank;
    bundle->shared_bytes += whole_bytes(tensor);
    fsh_because(plan->script, "its slices overlap, so load it once");
    fsh_write_cache(plan->script, FSH_STEP_CACHE_AFTER, tensor, readers, "once");
    FSH_EACH (op, readers)
        fsh_learn(plan, op, FSH_SETTLED);
    return true;
}

static bool stage_overlaps(FshAutoPlan *plan)
{
    bool has_staged = false;
    FSH_EACH (region, plan->regions) {
        const FshTensor *tried = NULL;
        FSH_EACH (load, region->transfers) {
            if (!load->is_direct || load->tensor == tried || !fsh_is_pointwise(region))
                continue;
            tried = load->tensor;
            has_staged |= stage_overlap(plan, region->bundle, tried);
        }
    }
    return has_staged;
}

bool fsh_bundle_regions(FshAutoPlan *plan)
{
    FSH_EACH (region, plan->regions) {
        FshBundle *bundle = readers_bundle(plan, region);
        if (bundle && join_bundle(plan, region, bundle))
            continue;
        region->rows = region->dimensions;
        region->bundle = FSH_NEW(plan->arena, FshBundle);
        region->bundle->row_rank = region->rows.count;
        FSH_PUSH(plan->arena, region->bundle->regions, region);
    }
    return plan->caution <= FSH_BOLD && stage_overlaps(plan);
}
