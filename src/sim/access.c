#include "sim/access.h"

#include "sim/excerpt.h"
#include "sim/locals.h"
#include "sim/machine.h"
#include "sim/ordering.h"
#include "sim/races.h"
#include "sim/vectors.h"

char *fsh_element_address(const FshBlockState *block, const FshBuffer *buffer,
                          const FshStorageSlot *storage_slot, int64_t index, int lane)
{
    if (buffer->memory == FSH_LOCAL)
        return block->frame + storage_slot->rows + index * storage_slot->row_bytes +
               lane * fsh_slot_bytes(buffer->dtype);
    char *start = buffer->memory == FSH_SHARED
                      ? block->shared + buffer->offset
                      : block->machine->globals[storage_slot->root->id].bytes;
    return index ? start + index * fsh_dtype_bytes(buffer->dtype) : start;
}

/* Bytes past a multiple of the site's alignment at which its buffer may start. */
static uint64_t start_offset(const FshSite *site)
{
    if (site->buffer->memory == FSH_SHARED)
        return (uint64_t)site->buffer->offset;
    return site->buffer->memory == FSH_LOCAL
               ? MAX(site->storage_slot->root->alignment, site->element_bytes)
               : fsh_root_buffer(site->buffer)->lead;
}

static inline FshFaultKind judge_index(const FshSite *site, int64_t index)
{
    if (index < 0 || index > site->storage_slot->size - site->width)
        return FSH_FAULT_OUT_OF_BOUNDS;
    if (site->width > 1 &&
        (start_offset(site) + (uint64_t)index * site->element_bytes) % site->alignment)
        return FSH_FAULT_MISALIGNED;
    return FSH_FAULT_NONE;
}

/* The top bit of the result says that some index is past `last`, and its low bits are those of all
 * the indices. `*strays` is 0 if each index is its lane plus `start`. */
FSH_VECTORISED static uint64_t scan_indices(const uint64_t *index, const FshMask *mask,
                                            uint64_t last, uint64_t start, uint64_t *strays)
{
    const int32_t *flags = mask->flags;
    int ceiling = fsh_chunk_ceiling(mask->end);
    uint64_t bits = 0;
    uint64_t differences = 0;
#pragma omp simd reduction(| : bits, differences)
    for (int lane = fsh_chunk_floor(mask->first); lane < ceiling; lane++) {
        uint64_t active = (uint64_t)(-(int64_t)flags[lane]);
        bits |= (index[lane] | ((last - index[lane]) & UINT64_C(1) << 63)) & active;
        differences |= (index[lane] - start - (uint64_t)(int64_t)lane) & active;
    }
    *strays = differences;
    return bits;
}

bool fsh_check_bounds(FshBlockState *block, const FshSite *site, bool *is_contiguous)
{
    const FshMask *mask = block->mask;
    const int64_t *index = (const int64_t *)(block->frame + site->index.offset);
    *is_contiguous = false;
    if (!site->index.is_varying) {
        FshFaultKind kind = judge_index(site, *index);
        return !kind || fsh_raise_alarm(block, kind, site, mask->first, 0);
    }

    uint64_t strays;
    int64_t last = site->storage_slot->size - site->width;
    uint64_t bits = scan_indices((const uint64_t *)index, mask, (uint64_t)last,
                                 (uint64_t)index[mask->first] - mask->first, &strays);
    *is_contiguous = !strays && mask->count == mask->end - mask->first && site->width == 1;
    bool is_aligned = (start_offset(site) | bits * site->element_bytes) % site->alignment == 0;
    if (last >= 0 && bits >> 63 == 0 && is_aligned)
        return true;
    FSH_EACH_ACTIVE (lane, mask) {
        FshFaultKind kind = judge_index(site, index[lane]);
        if (kind)
            return fsh_raise_alarm(block, kind, site, lane, 0);
    }
    return true;
}

static inline void memory_to_slot(void *slot, const void *element, int bytes)
{
    if (bytes == 4)
        memcpy(slot, element, 4);
    else if (bytes == 2)
        *(uint32_t *)slot = *(const uint16_t *)element;
    else if (bytes == 8)
        memcpy(slot, element, 8);
    else
        *(uint32_t *)slot = *(const uint8_t *)element;
}

/* Inlined for each size and direction, so that the loop holds one plain move. */
__attribute__((always_inline)) static inline void
move_scattered(const FshBlockState *block, const FshSite *site, int bytes, bool is_write)
{
    char *memory = fsh_element_address(block, site->buffer, site->storage_slot, 0, 0);
    const int64_t *index = (const int64_t *)(block->frame + site->index.offset);
    const FshMask mask = site->index.is_varying ? *block->mask : (FshMask){&(int32_t){1}, 0, 1, 1};
    for (int k = 0; k < site->width; k++, memory += bytes) {
        char *slots = fsh_site_slot(block, site, 0, k);
        FSH_EACH_ACTIVE (lane, &mask) {
            if (is_write)
                fsh_slot_to_memory(memory + index[lane] * bytes, slots + lane * MAX(bytes, 4),
                                   bytes);
            else
                memory_to_slot(slots + lane * MAX(bytes, 4), memory + index[lane] * bytes, bytes);
        }
    }
}

__attribute__((always_inline)) static inline void
move_memory(const FshBlockState *block, const FshSite *site, bool is_contiguous, bool is_write)
{
    if (is_contiguous && site->element_bytes >= 4) {
        int first = block->mask->first;
        char *memory = fsh_element_address(block, site->buffer, site->storage_slot,
                                           fsh_site_index(block, site, first), 0);
        char *slots = fsh_site_slot(block, site, first, 0);
        memcpy(is_write ? memory : slots, is_write ? slots : memory,
               (size_t)block->mask->count * site->element_bytes);
    } else if (fsh_is_whole_vector(site)) {
        char *memory = fsh_element_address(block, site->buffer, site->storage_slot, 0, 0);
        if (is_write)
            fsh_store_vectors(block, site, memory);
        else
            fsh_load_vectors(block, site, memory);
    } else if (site->element_bytes == 4) {
        move_scattered(block, site, 4, is_write);
    } else if (site->element_bytes == 2) {
        move_scattered(block, site, 2, is_write);
    } else if (site->element_bytes == 8) {
        move_scattered(block, site, 8, is_write);
    } else {
        move_scattered(block, site, 1, is_write);
    }
}

/* Each lane has an index of its own. */
static void move_local_lanes(const FshBlockState *block, const FshSite *site)
{
    int bytes = fsh_slot_bytes(site->buffer->dtype);
    FSH_EACH_ACTIVE (lane, block->mask) {
        for (int k = 0; k < site->width; k++) {
            char *element = fsh_element_address(block, site->buffer, site->storage_slot,
                                                fsh_site_index(block, site, lane) + k, lane);
            char *slot = fsh_site_slot(block, site, lane, k);
            memmove(site->is_write ? element : slot, site->is_write ? slot : element, bytes);
        }
    }
}

static void move_local(const FshBlockState *block, const FshSite *site)
{
    if (site->index.is_varying) {
        move_local_lanes(block, site);
        return;
    }
    const FshMask *mask = block->mask;
    int bytes = fsh_slot_bytes(site->buffer->dtype);
    char *row = fsh_element_address(block, site->buffer, site->storage_slot,
                                    fsh_site_index(block, site, 0), mask->first);
    char *slots = fsh_site_slot(block, site, mask->first, 0);
    if (mask->count == block->code->lane_count) {
        memmove(site->is_write ? row : slots, site->is_write ? slots : row,
                (size_t)((site->width - 1) * site->value_bytes + (int64_t)mask->count * bytes));
        return;
    }
    for (int k = 0; k < site->width; k++, row += site->value_bytes, slots += site->value_bytes) {
        char *to = site->is_write ? row : slots;
        const char *from = site->is_write ? slots : row;
        if (mask->count == 1 && bytes == 4)
            memmove(to, from, 4);
        else if (!site->is_write || mask->count == mask->end - mask->first)
            memmove(to, from, (size_t)(mask->end - mask->first) * bytes);
        else
            fsh_operator_loops(FSH_OP_WHERE, site->buffer->dtype)
                .varying(to - mask->first * bytes, mask->flags, from - mask->first * bytes,
                         to - mask->first * bytes, fsh_chunk_floor(mask->first),
                         fsh_chunk_ceiling(mask->end));
    }
}

static inline void show(const FshBlockState *block, const FshSite *site)
{
    const FshObserver *observer = &block->machine->observer;
    if (observer->see)
        observer->see(observer->data, block, site);
}

bool fsh_load_unordered(FshBlockState *block, const FshSite *site)
{
    bool is_contiguous;
    if (!fsh_check_bounds(block, site, &is_contiguous))
        return false;
    if (block->machine->excerpt && site->buffer->memory == FSH_GLOBAL)
        fsh_supply_loads(block, site);
    if (site->buffer->memory == FSH_LOCAL)
        move_local(block, site);
    else
        move_memory(block, site, is_contiguous, false);
    return true;
}

bool fsh_perform_load(FshBlockState *block, const FshSite *site)
{
    bool is_loaded = site->is_in_place || fsh_load_unordered(block, site);
    if (site->is_quiet)
        block->alarm.kind = FSH_FAULT_NONE;
    if (site->is_quiet || !is_loaded)
        return site->is_quiet;
    show(block, site);
    if (!block->machine->checks)
        return true;
    return site->buffer->memory == FSH_LOCAL ? fsh_check_local_read(block, site)
                                             : fsh_check_reads(block, site);
}

bool fsh_perform_store(FshBlockState *block, const FshSite *site)
{
    bool checks = block->machine->checks;
    if (!site->is_in_place) {
        bool is_contiguous;
        if (!fsh_check_bounds(block, site, &is_contiguous))
            return false;
        show(block, site);
        if (block->machine->excerpt && site->buffer->memory == FSH_GLOBAL)
            fsh_note_stores(block, site);
        if (site->buffer->memory != FSH_LOCAL) {
            if (checks && site->is_async)
                fsh_issue_copies(block, site);
            int lane =
                checks ? fsh_stamp_plain_writes(block, site, is_contiguous) : block->mask->end;
            if (lane == block->mask->end)
                move_memory(block, site, is_contiguous, true);
            else if (!fsh_write_checked(block, site, lane))
                return false;
            return !checks || !block->taint_count || fsh_store_taints(block, site);
        }
        move_local(block, site);
    }
    if (checks)
        fsh_note_local_write(block, site);
    return true;
}
