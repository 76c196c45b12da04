#include "auto/segmentation/segments.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "ir/fold.h"

enum {
    ELEMENTS_PER_BLOCK = 2048,
    MOST_LONE_ELEMENTS = 1 << 15, /* for a block to take while other SMs idle */
    SPARED_PERCENT = 5,           /* of a tensor's bytes, that may be read twice */
};

static int64_t count_rows(const FshSegment *segment, int rank)
{
    return fsh_space_size((FshIterDimList){segment->groups.items[0]->rows.items, rank, rank});
}

static int64_t whole_bytes(const FshTensor *tensor)
{
    return fsh_saturating_mul(fsh_element_count(tensor), fsh_dtype_bytes(tensor->dtype));
}

static bool fits(const FshAutoPlan *plan, const FshSegment *segment, int rank, int64_t more_bytes)
{
    int64_t rows = count_rows(segment, rank);
    return !FSH_ANY(group, segment->groups,
                    rows < plan->arch->sm_count &&
                        fsh_space_size(group->dimensions) / rows > MOST_LONE_ELEMENTS) &&
           fsh_saturating_add(segment->shared_bytes, more_bytes) / rows <= FSH_MOST_SEGMENT_BYTES;
}

int64_t fsh_rows_per_block(const FshSegment *segment)
{
    int64_t rows = count_rows(segment, segment->row_rank);
    int64_t row_size = fsh_space_size(segment->groups.items[0]->dimensions) / rows;
    int64_t count = 1;
    while (2 * count <= MIN(rows, ELEMENTS_PER_BLOCK / MAX(row_size, 1)) &&
           2 * count * (segment->shared_bytes / rows) <= FSH_MOST_SEGMENT_BYTES)
        count *= 2;
    return count;
}

/* The logical position at which a load sees this dimension unchanged, or -1. */
static int row_axis(FshAutoPlan *plan, const FshTransfer *load, const FshIterDim *row)
{
    FshAxisList visible = fsh_visible_axes(plan->arena, load->tensor);
    for (int dim = 0; dim < visible.count; dim++) {
        int at = fsh_axis_position(load->tensor->logical, visible.items[dim]);
        const FshOp *reader = fsh_resizer(load);
        bool is_moved =
            reader && (reader->kind == FSH_FOLD
                           ? fsh_agreed_course(reader, load->tensor, dim).kind != FSH_COURSE_EXACT
                           : fsh_result(reader)->logical.items[dim]->definition != NULL);
        if (fsh_resolve_iter_dim(load->iter_dims.items[at]) == row &&
            visible.items[dim]->kind == FSH_AXIS_ITERATION && !is_moved)
            return at;
    }
    return -1;
}

/* How many of the segment's rows all its loads of `tensor` agree on; `axes` gets their positions.
 */
static int shared_rows(FshAutoPlan *plan, const FshSegment *segment, const FshTensor *tensor,
                       int *axes)
{
    int rank = segment->row_rank;
    bool is_first = true;
    FSH_EACH (group, segment->groups) {
        FSH_EACH (load, group->transfers) {
            if (load->tensor != tensor)
                continue;
            for (int i = 0; i < rank; i++) {
                int at = row_axis(plan, load, group->rows.items[i]);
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
static bool is_crossed_with_itself(FshAutoPlan *plan, const FshSegment *segment,
                                   const FshTensor *tensor)
{
    FSH_EACH (group, segment->groups) {
        int count = 0;
        bool is_stretched = false;
        FSH_EACH (load, group->transfers) {
            bool counts = load->tensor == tensor && !load->is_direct;
            count += counts;
            is_stretched |= counts && !fsh_is_full(plan, group, load);
        }
        if (count > 1 && is_stretched)
            return true;
    }
    return false;
}

static bool join_segment(FshAutoPlan *plan, FshFusionGroup *group, FshSegment *segment)
{
    int rank = segment->row_rank;
    int64_t bytes = 0;
    FshIterDimList rows = {FSH_NEW_ARRAY(plan->arena, FshIterDim *, rank), rank, rank};
    FSH_EACH (store, group->transfers) {
        int axes[FSH_MAX_RANK];
        int agreed = store->is_store ? shared_rows(plan, segment, store->tensor, axes) : -1;
        if (agreed < 0)
            continue;
        /* A value that several threads would write at once has no place in shared memory. */
        if (!fsh_is_full(plan, group, store) ||
            is_crossed_with_itself(plan, segment, store->tensor))
            return false;
        bytes = fsh_saturating_add(bytes, whole_bytes(store->tensor));
        rank = MIN(rank, agreed);
        for (int i = 0; i < rank; i++) {
            FshIterDim *row = fsh_resolve_iter_dim(store->iter_dims.items[axes[i]]);
            if (row->kind != FSH_ITER_DIM_PLAIN || (rows.items[i] && rows.items[i] != row))
                rank = i;
            rows.items[i] = row;
        }
    }
    if (!fits(plan, segment, rank, bytes))
        return false;
    segment->row_rank = rank;
    segment->shared_bytes += bytes;
    group->rows = rows;
    group->segment = segment;
    FSH_PUSH(plan->arena, segment->groups, group);
    return true;
}

static bool is_plain(const FshFusionGroup *group)
{
    return fsh_is_pointwise(group) && !group->scanned;
}

/* The segment that holds all the group's readers, if that could take it in. */
static FshSegment *readers_segment(const FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshSegment *segment = group->successors.count ? group->successors.items[0]->segment : NULL;
    FSH_EACH (successor, group->successors)
        if (successor->segment != segment || !is_plain(successor))
            return NULL;
    if (FSH_ANY(op, group->ops, op->copy_kind == FSH_COPY_SEGMENT_SET || fsh_forced_cut(plan, op)))
        return NULL;
    bool has_room = segment && segment->groups.count < FSH_MOST_GROUPS;
    return has_room && is_plain(group) && plan->fallback <= FSH_CUT_AT_RESHAPES ? segment : NULL;
}

/* The consumers of `tensor` in the segment, if between them they load it more than once over. */
static FshOpList overlapping_readers(FshAutoPlan *plan, const FshSegment *segment,
                                     const FshTensor *tensor)
{
    FshOpList readers = {0};
    int64_t bytes = 0;
    FSH_EACH (group, segment->groups) {
        FSH_EACH (load, group->transfers) {
            if (load->tensor != tensor)
                continue;
            bytes = fsh_saturating_add(bytes, fsh_transfer_bytes(load));
            FSH_PUSH_ALL(plan->arena, readers, load->consumers);
        }
    }
    int64_t whole = whole_bytes(tensor);
    bool overlaps = readers.count > 1 && bytes - whole > whole / 100 * SPARED_PERCENT;
    return overlaps ? readers : (FshOpList){0};
}

/* Such a tensor gets a copy, which the next round finds cut off and puts in shared memory. */
static bool stage_overlap(FshAutoPlan *plan, FshSegment *segment, const FshTensor *tensor)
{
    const FshOp *source = tensor->definition;
    if (source && fsh_fusion_group_of(plan, source)->segment == segment)
        return false;
    FshOpList readers = overlapping_readers(plan, segment, tensor);
    if (FSH_ANY(op, readers, fsh_constraints(plan, op) & FSH_SETTLED))
        return false;
    int axes[FSH_MAX_RANK];
    int rank = readers.count ? shared_rows(plan, segment, tensor, axes) : 0;
    if (!rank || !fits(plan, segment, rank, whole_bytes(tensor)) ||
        segment->groups.count >= FSH_MOST_GROUPS)
        return false;
    segment->row_rank = rank;
    segment->shared_bytes += whole_bytes(tensor);
    fsh_because(plan->script, "its slices overlap, so load it once");
    fsh_write_cache(plan->script, FSH_STEP_CACHE_AFTER, tensor, readers, "once");
    FSH_EACH (op, readers)
        fsh_constrain(plan, op, FSH_SETTLED);
    return true;
}

static bool stage_overlaps(FshAutoPlan *plan)
{
    bool has_staged = false;
    FSH_EACH (group, plan->groups) {
        const FshTensor *tried = NULL;
        FSH_EACH (load, group->transfers) {
            if (!load->is_direct || load->tensor == tried || !is_plain(group))
                continue;
            tried = load->tensor;
            has_staged |= stage_overlap(plan, group->segment, tried);
        }
    }
    return has_staged;
}

bool fsh_join_segments(FshAutoPlan *plan)
{
    FSH_EACH (group, plan->groups) {
        FshSegment *segment = readers_segment(plan, group);
        if (segment && join_segment(plan, group, segment))
            continue;
        group->rows = group->dimensions;
        group->segment = FSH_NEW(plan->arena, FshSegment);
        group->segment->row_rank = group->rows.count;
        FSH_PUSH(plan->arena, group->segment->groups, group);
    }
    return plan->fallback <= FSH_CUT_AT_RESHAPES && stage_overlaps(plan);
}
