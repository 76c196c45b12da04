/* Catches reads of local memory that is uninitialised, or that another buffer has taken over.
 *
 * A tag says which buffer last wrote a place, and when. Lanes nearly always write a row together,
 * so a row has one tag, and one for each lane only while they differ. */
#include "sim/locals.h"

#include "sim/taint.h"

/* A tainted place has an owner that no buffer is. */
enum { TIME_SHIFT = 24, OWNER_BITS = (1 << TIME_SHIFT) - 1, TAINTED = 1 << (TIME_SHIFT - 1) };
#define MIXED UINT64_MAX

void fsh_declare_local(FshBlockState *block, int64_t birth)
{
    *(uint64_t *)(block->frame + birth) = ++block->local_time;
}

/* The least tag that a write to this buffer can have left during its present life. */
static inline uint64_t first_tag(const FshBlockState *block, const FshBuffer *buffer,
                                 const FshStorageSlot *storage_slot)
{
    uint64_t birth = *(const uint64_t *)(block->frame + storage_slot->birth);
    return MAX(birth, block->local_start) << TIME_SHIFT | (uint64_t)(buffer->id + 1);
}

static inline bool is_live(uint64_t tag, uint64_t first)
{
    return ((tag ^ first) & OWNER_BITS) == 0 && tag >= first;
}

static uint64_t *lane_tags(const FshBlockState *block, int64_t row)
{
    return block->lane_tags + row * block->code->lane_count;
}

/* Where that lane's tag is once it differs from the others'. */
static uint64_t *own_tag(const FshBlockState *block, int64_t row, int lane)
{
    return block->code->lane_count > 1 ? &lane_tags(block, row)[lane] : &block->row_tags[row];
}

static uint64_t tag_of(const FshBlockState *block, int64_t row, int lane)
{
    return block->row_tags[row] == MIXED ? lane_tags(block, row)[lane] : block->row_tags[row];
}

FshFaultKind fsh_judge_local(const FshBlockState *block, const FshBuffer *buffer,
                             const FshStorageSlot *storage_slot, int64_t index, int lane)
{
    uint64_t tag = tag_of(block, storage_slot->first_row + index, lane);
    uint64_t first = first_tag(block, buffer, storage_slot);
    if (is_live(tag, first))
        return FSH_FAULT_NONE;
    return tag >> TIME_SHIFT < first >> TIME_SHIFT || is_live(tag ^ TAINTED, first)
               ? FSH_FAULT_UNINITIALISED
               : FSH_FAULT_OVERWRITTEN;
}

FSH_VECTORISED static bool are_all_live(const uint64_t *tags, const FshMask *mask, uint64_t first)
{
    const int32_t *flags = mask->flags;
    int ceiling = fsh_chunk_ceiling(mask->end);
    uint64_t wrong = 0;
#pragma omp simd reduction(| : wrong)
    for (int lane = fsh_chunk_floor(mask->first); lane < ceiling; lane++)
        wrong |= (tags[lane] - first) & (UINT64_C(1) << 63 | OWNER_BITS) &
                 (uint64_t)(-(int64_t)flags[lane]);
    return !wrong;
}

static bool check_each_lane(FshBlockState *block, const FshSite *site, int element)
{
    uint64_t first = first_tag(block, site->buffer, site->storage_slot);
    FSH_EACH_ACTIVE (lane, block->mask) {
        int64_t index = fsh_site_index(block, site, lane) + element;
        int64_t row = site->storage_slot->first_row + index;
        uint64_t tag = tag_of(block, row, lane);
        if (!is_live(tag, first) &&
            !fsh_taint_read(block, site, (FshLaneElement){lane, element},
                            fsh_judge_local(block, site->buffer, site->storage_slot, index, lane),
                            is_live(tag ^ TAINTED, first) ? own_tag(block, row, lane) : NULL))
            return false;
    }
    return true;
}

bool fsh_check_local_read(FshBlockState *block, const FshSite *site)
{
    uint64_t first = first_tag(block, site->buffer, site->storage_slot);
    for (int k = 0; k < site->width; k++) {
        if (!site->index.is_varying) {
            int64_t row = site->storage_slot->first_row + fsh_site_index(block, site, 0) + k;
            uint64_t tag = block->row_tags[row];
            if (tag == MIXED ? are_all_live(lane_tags(block, row), block->mask, first)
                             : is_live(tag, first))
                continue;
        }
        if (!check_each_lane(block, site, k))
            return false;
    }
    return true;
}

static uint64_t *split_row(FshBlockState *block, int64_t row)
{
    uint64_t *tags = lane_tags(block, row);
    if (block->row_tags[row] != MIXED)
        fsh_splat_loop(FSH_I64)(tags, &block->row_tags[row], NULL, NULL, 0,
                                block->code->lane_count);
    block->row_tags[row] = MIXED;
    return tags;
}

FSH_VECTORISED static void tag_lanes(uint64_t *tags, const FshMask *mask, uint64_t tag)
{
    const int32_t *flags = mask->flags;
    FSH_EACH_LANE (lane, fsh_chunk_floor(mask->first), mask->end)
        tags[lane] = flags[lane] ? tag : tags[lane];
}

static void store_taints(FshBlockState *block, const FshSite *site)
{
    for (int k = 0; k < site->width; k++) {
        FSH_EACH_ACTIVE (lane, block->mask) {
            int64_t row = site->storage_slot->first_row + fsh_site_index(block, site, lane) + k;
            uint64_t *tag = own_tag(block, row, lane);
            if (!fsh_pass_taint(block, (FshLaneElement){lane, k}, tag))
                continue;
            if (block->code->lane_count > 1)
                split_row(block, row);
            *tag |= TAINTED;
        }
    }
}

void fsh_note_local_write(FshBlockState *block, const FshSite *site)
{
    uint64_t tag = block->local_time << TIME_SHIFT | (uint64_t)(site->buffer->id + 1);
    for (int k = 0; k < site->width; k++) {
        int64_t row = site->storage_slot->first_row + k;
        if (site->index.is_varying) {
            FSH_EACH_ACTIVE (lane, block->mask)
                split_row(block, row + fsh_site_index(block, site, lane))[lane] = tag;
            continue;
        }
        row += fsh_site_index(block, site, 0);
        if (block->mask->count == block->code->thread_count)
            block->row_tags[row] = tag;
        else if (!is_live(block->row_tags[row], first_tag(block, site->buffer, site->storage_slot)))
            tag_lanes(split_row(block, row), block->mask, tag);
    }
    if (block->taint_count)
        store_taints(block, site);
}
