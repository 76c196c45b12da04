/* Catches races, uninitialised reads and overwritten buffers in shared and global memory.
 *
 * Each element has two stamps: of its last write, and of the reads since. A stamp is a thread, a
 * block and that block's clock, which barriers and fences advance. An access races with a stamp
 * unless that is from
 *
 * - the same thread;
 * - the same block, before its last barrier;
 * - before the horizon: an earlier kernel, or before all the blocks last met;
 * - a block that fenced it and then added to a counter which this one has read since, or which
 *   a block has read that is ordered before this one in the same way (ordering.c).
 *
 * So the verdict does not depend on the order in which the simulator runs the threads:
 *
 *     clock 0   thread 1 writes tile[1]     the write stamp is (thread 1, clock 0)
 *     clock 0   thread 0 reads tile[1]      another thread, and no barrier since: a race
 *     clock 1   the same, after a barrier   0 < 1, so it is ordered, and stamped as a read
 *     clock 1   thread 1 writes it again    a race with that read
 *
 * Elements that are only ever accessed together, as one vector, form a granule and share stamps.
 * One stamp stands for all the readers: a second, unordered one sets a flag for many threads or
 * many blocks, after which no writer is "the same thread". Threads that write one value to one
 * place are excused. A stamp does not say which statement made it; fault.c finds that by a rerun.
 */
#include "sim/races.h"

#include "sim/access.h"
#include "sim/machine.h"
#include "sim/ordering.h"
#include "sim/taint.h"

/* The top bits of an owner say which pairs of bytes in the granule are tainted. */
enum { TAINT_SHIFT = 24, OWNER_BITS = (1 << TAINT_SHIFT) - 1 };
G_STATIC_ASSERT(FSH_WIDEST_GRANULE <= 2 * (32 - TAINT_SHIFT));

/* One site's view of the shadow. */
typedef struct {
    FshBlockState *block;
    const FshSite *site;
    FshShadow shadow;
    int64_t start; /* the buffer's, in bytes */
    int element_bytes;
    int shift; /* from bytes to granules */
    int steps; /* granules in one access */
    uint32_t owner;
    bool starts_filled;
    bool is_contended; /* other cores use the same stamps */
    FshStamp horizon;
    FshStamp settled; /* every stamp below it is ordered before the present */
    FshStamp identity_bits;
} View;

static inline View view_buffer(const FshMachine *machine, const FshBlockState *block,
                               const FshBuffer *buffer)
{
    View view = {.element_bytes = fsh_dtype_bytes(buffer->dtype),
                 .owner = (uint32_t)buffer->id + 1,
                 .horizon = block ? block->horizon : 0,
                 .identity_bits = fsh_clock_unit(machine) - 1};
    if (block && buffer->memory == FSH_SHARED) {
        view.shadow = block->shadow;
        view.start = buffer->offset;
        view.shift = __builtin_ctz(block->code->shared_granule);
    } else {
        const FshGlobal *global = &machine->globals[fsh_root_buffer(buffer)->id];
        view.shadow = global->shadow;
        view.shift = __builtin_ctz(global->granule | FSH_WIDEST_GRANULE);
        view.starts_filled = buffer->role == FSH_BUFFER_INPUT || buffer->role == FSH_BUFFER_COUNTER;
        view.is_contended = machine->pool != NULL;
    }
    return view;
}

static inline View view_site(FshBlockState *block, const FshSite *site)
{
    View view = view_buffer(block->machine, block, site->buffer);
    view.block = block;
    view.site = site;
    view.steps = site->width * view.element_bytes >> view.shift;
    if (site->buffer->memory == FSH_GLOBAL)
        block->touched = block->now;
    view.settled = site->buffer->memory == FSH_SHARED ? block->barrier : view.horizon;
    if (site->buffer->memory == FSH_GLOBAL &&
        !(site->root_storage_slot->is_read && site->root_storage_slot->is_written))
        view.shadow.reads = NULL;
    return view;
}

static inline int64_t granule_at(const View *view, int64_t index)
{
    return (view->start + index * view->element_bytes) >> view->shift;
}

/* Of a vector, the first in the granule that is `step` from its start. */
static inline int element_at(const View *view, int step)
{
    return (step << view->shift) / view->element_bytes;
}

static inline FshStamp lane_stamp(const FshBlockState *block, int lane)
{
    return block->now | (FshStamp)lane << FSH_THREAD_SHIFT;
}

static inline FshStamp peek(const FshStamp *stamp)
{
    return __atomic_load_n(stamp, __ATOMIC_SEQ_CST);
}

static inline bool is_from_this_block(const View *view, FshStamp stamp, FshStamp self)
{
    return ((stamp ^ self) & view->identity_bits) >> FSH_BLOCK_SHIFT == 0 &&
           !(stamp & FSH_MANY_BLOCKS);
}

/* Whether what `stamp` records is sure to be over before the thread `self` goes on, leaving chains
 * of counters aside. */
static inline bool is_directly_ordered(const View *view, FshStamp stamp, FshStamp self)
{
    if (stamp < view->horizon)
        return true;
    if (!is_from_this_block(view, stamp, self))
        return fsh_has_acquired(view->block, stamp, fsh_stamp_thread(self));
    return stamp < view->block->barrier ||
           ((stamp ^ self) & (view->identity_bits | FSH_IN_FLIGHT)) == 0;
}

static inline bool is_ordered(const View *view, FshStamp stamp, FshStamp self)
{
    return is_directly_ordered(view, stamp, self) ||
           (!is_from_this_block(view, stamp, self) && fsh_has_inherited(view->block, stamp));
}

/* One stamp for two accesses that nothing orders. */
static inline FshStamp join(const View *view, FshStamp stamp, FshStamp self)
{
    return is_from_this_block(view, stamp, self) ? self | FSH_MANY_THREADS
                                                 : stamp | FSH_MANY_BLOCKS;
}

static bool raise_race(View view, int lane, int element, FshStamp conflict, bool is_write)
{
    fsh_raise_alarm(view.block, FSH_FAULT_RACE, view.site, lane, element);
    view.block->alarm.conflict = conflict;
    view.block->alarm.conflict_is_write = is_write;
    return false;
}

/* The table of duplicates has a word of lanes for each place and warp. */
static void *duplicate_key(const FshStamp *place, int lane)
{
    return (void *)((uintptr_t)place * FSH_WARP_SIZE + (uintptr_t)lane / FSH_WARP_SIZE);
}

static guint duplicate_lanes(const FshBlockState *block, const FshStamp *place, int lane)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(block->duplicates, duplicate_key(place, lane)));
}

/* The lanes from `first` up to `end`, which are in one warp. */
static void add_duplicates(FshBlockState *block, const FshStamp *place, int first, int end)
{
    guint lanes = (guint)((UINT64_C(1) << (end - first)) - 1) << first % FSH_WARP_SIZE;
    g_hash_table_insert(block->duplicates, duplicate_key(place, first),
                        GUINT_TO_POINTER(duplicate_lanes(block, place, first) | lanes));
}

static inline FshFaultKind judge_contents(const View *view, int64_t at, FshStamp write)
{
    if (!write)
        return view->starts_filled ? FSH_FAULT_NONE : FSH_FAULT_UNINITIALISED;
    bool is_own = !view->shadow.owners || (view->shadow.owners[at] & OWNER_BITS) == view->owner;
    return is_own ? FSH_FAULT_NONE : FSH_FAULT_OVERWRITTEN;
}

static uint32_t taint_bit(const View *view, int64_t index)
{
    int64_t byte = (view->start + index * view->element_bytes) & ((1 << view->shift) - 1);
    return UINT32_C(1) << (TAINT_SHIFT + byte / 2);
}

/* Of a granule that has `kind` of fault, or else some taint. */
static bool read_bad_granule(const View *view, int lane, int64_t index, int step, FshFaultKind kind)
{
    const FshSite *site = view->site;
    for (int k = element_at(view, step); k * view->element_bytes < (step + 1) << view->shift; k++) {
        if (!kind &&
            !(view->shadow.owners[granule_at(view, index) + step] & taint_bit(view, index + k)))
            continue;
        const void *place =
            fsh_element_address(view->block, site->buffer, site->storage_slot, index + k, 0);
        if (!fsh_taint_read(view->block, site, (FshLaneElement){lane, k},
                            kind ? kind : FSH_FAULT_UNINITIALISED, kind ? NULL : place))
            return false;
    }
    return true;
}

static inline void note_read(const View *view, FshStamp *place, FshStamp self)
{
    FshStamp old = peek(place);
    for (;;) {
        FshStamp new = is_directly_ordered(view, old, self) ? self : join(view, old, self);
        if (!view->is_contended) {
            *place = new;
            return;
        }
        if (new == old ||
            __atomic_compare_exchange_n(place, &old, new, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            return;
    }
}

/* The usual reasons for is_ordered(), and cheap. */
static inline bool is_plainly_ordered(const View *view, FshStamp stamp, FshStamp self)
{
    return stamp < view->settled || ((stamp ^ self) & (view->identity_bits | FSH_IN_FLIGHT)) == 0;
}

/* Notes reads of shared memory for as long as nothing needs a closer look, and returns the lane
 * that does. */
static inline int skim_reads(const View *view, const FshMask *mask, const int64_t *index, int steps)
{
    const FshStamp now = view->block->now;
    FSH_EACH_ACTIVE (lane, mask) {
        FshStamp self = now | (FshStamp)lane << FSH_THREAD_SHIFT;
        for (int64_t at = granule_at(view, index[lane]), end = at + steps; at < end; at++) {
            FshStamp write = view->shadow.writes[at];
            if (!write || !is_plainly_ordered(view, write, self) ||
                view->shadow.owners[at] != view->owner)
                return lane;
            FshStamp *read = &view->shadow.reads[at];
            *read = is_plainly_ordered(view, *read, self) ? self : self | FSH_MANY_THREADS;
        }
    }
    return mask->end;
}

typedef FshStamp FourStamps __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint32_t FourOwners __attribute__((vector_size(16), aligned(4), may_alias));

/* The same four granules at a time, where every write is from before the last barrier, as for the
 * tiles of a product. It notes all the reads, which does no harm if they are then noted again. */
FSH_VECTORISED static bool skim_wide_reads(const View *given, const FshMask *given_mask,
                                           const int64_t *index)
{
    const View view = *given;
    const FshMask mask = *given_mask;
    const FshStamp now = view.block->now;
    FourStamps unsettled = {0};
    FourOwners strangers = {0};
    FSH_EACH_ACTIVE (lane, &mask) {
        FshStamp self = now | (FshStamp)lane << FSH_THREAD_SHIFT;
        for (int64_t at = granule_at(&view, index[lane]), end = at + view.steps; at < end;
             at += 4) {
            /* The top bit of a difference says which is less, and is that of a copy in flight. */
            FourStamps writes = *(const FourStamps *)(view.shadow.writes + at) - 1;
            unsettled |= writes | (view.settled - 2 - writes);
            strangers |= *(const FourOwners *)(view.shadow.owners + at) ^ view.owner;
            FourStamps *reads = (FourStamps *)(view.shadow.reads + at);
            FourStamps is_recent = (view.settled - 1 - *reads) >> 63;
            FourStamps is_other = (FourStamps)(((*reads ^ self) & view.identity_bits) != 0);
            *reads = self | (is_recent & is_other) * FSH_MANY_THREADS;
        }
    }
    return !((unsettled[0] | unsettled[1] | unsettled[2] | unsettled[3]) >> 63) &&
           !(strangers[0] | strangers[1] | strangers[2] | strangers[3]);
}

static bool check_read(const View *view, int lane, int64_t index)
{
    FshStamp self = lane_stamp(view->block, lane);
    for (int step = 0; step < view->steps; step++) {
        int64_t at = granule_at(view, index) + step;
        if (view->shadow.reads)
            note_read(view, &view->shadow.reads[at], self);
        FshStamp *place = &view->shadow.writes[at];
        FshStamp write = peek(place);
        if (!is_ordered(view, write, self) &&
            (write & FSH_IN_FLIGHT ||
             !(duplicate_lanes(view->block, place, lane) >> lane % FSH_WARP_SIZE & 1)))
            return raise_race(*view, lane, element_at(view, step), write, true);
        FshFaultKind kind = judge_contents(view, at, write);
        bool is_tainted = write && view->shadow.owners && view->shadow.owners[at] >> TAINT_SHIFT;
        if ((kind || is_tainted) && !read_bad_granule(view, lane, index, step, kind))
            return false;
    }
    return true;
}

bool fsh_check_reads(FshBlockState *block, const FshSite *site)
{
    const FshGlobal *global = &block->machine->globals[site->storage_slot->root->id];
    if (site->buffer->memory == FSH_GLOBAL && global->starts_filled && !global->is_written)
        return true;
    const View view = view_site(block, site);
    FshMask mask = *block->mask;
    const int64_t *index = (const int64_t *)(block->frame + site->index.offset);
    /* Where all lanes read one place, any two stand for them all, unless some wrote it alike or it
     * is tainted. */
    if (!site->index.is_varying) {
        if (!check_read(&view, mask.first, *index) ||
            (mask.count > 1 && !check_read(&view, mask.end - 1, *index)))
            return false;
        if (!block->taint_count && g_hash_table_size(block->duplicates) == 0)
            return true;
    } else if (site->buffer->memory == FSH_SHARED) {
        if (view.steps % 4 == 0 && skim_wide_reads(&view, &mask, index))
            return true;
        mask.first = view.steps == 1 ? skim_reads(&view, &mask, index, 1)
                                     : skim_reads(&view, &mask, index, view.steps);
    }
    FSH_EACH_ACTIVE (lane, &mask) {
        if (!check_read(&view, lane, fsh_site_index(block, site, lane)))
            return false;
    }
    return true;
}

/* The first element in a granule that the write would change, or -1. */
static int first_change(const View *view, int lane, int64_t index, int step)
{
    const FshSite *site = view->site;
    for (int k = element_at(view, step); k * view->element_bytes < (step + 1) << view->shift; k++) {
        uint64_t value = 0;
        fsh_slot_to_memory(&value, fsh_site_slot(view->block, site, lane, k), site->element_bytes);
        if (memcmp(fsh_element_address(view->block, site->buffer, site->storage_slot, index + k, 0),
                   &value, site->element_bytes) != 0)
            return k;
    }
    return -1;
}

/* Threads that all write one value leave the same in any order. Across cores the value in memory
 * cannot be trusted, so that case is left to the run on one core that follows an alarm. */
static bool excuse_duplicate(View view, int lane, int64_t index, int step, FshStamp old)
{
    FshBlockState *block = view.block;
    const FshSite *site = view.site;
    FshStamp self = lane_stamp(block, lane);
    int64_t at = granule_at(&view, index) + step;
    bool is_near = is_from_this_block(&view, old, self);
    if ((view.is_contended && !is_near) || judge_contents(&view, at, old) ||
        ((old & FSH_IN_FLIGHT) && !site->is_async) || first_change(&view, lane, index, step) >= 0)
        return false;

    /* A thread that repeats its own asynchronous copy is still the only writer. */
    if (((old ^ self) & view.identity_bits) == 0)
        return true;
    FshStamp *place = &view.shadow.writes[at];
    add_duplicates(block, place, lane, lane + 1);
    if (is_near)
        add_duplicates(block, place, fsh_stamp_thread(old), fsh_stamp_thread(old) + 1);
    __atomic_fetch_or(place, FSH_MANY_THREADS, __ATOMIC_SEQ_CST);
    if (!is_near)
        *place = join(&view, old, self);
    return true;
}

static bool check_write(const View *view, int lane, int64_t index)
{
    FshStamp self = lane_stamp(view->block, lane);
    for (int step = 0; step < view->steps; step++) {
        int64_t at = granule_at(view, index) + step;
        FshStamp *place = &view->shadow.writes[at];
        FshStamp old;
        if (view->is_contended) {
            old = __atomic_exchange_n(place, self, __ATOMIC_SEQ_CST);
        } else {
            old = *place;
            *place = self | (view->site->is_async ? FSH_IN_FLIGHT : 0);
        }
        if (!is_ordered(view, old, self)) {
            if (excuse_duplicate(*view, lane, index, step, old))
                continue;
            int changed = first_change(view, lane, index, step);
            return raise_race(*view, lane, MAX(changed, element_at(view, step)), old, true);
        }
        FshStamp read = view->shadow.reads ? peek(&view->shadow.reads[at]) : 0;
        if (!is_ordered(view, read, self))
            return raise_race(*view, lane, element_at(view, step), read, false);
        if (view->shadow.owners)
            view->shadow.owners[at] = view->owner;
    }
    return true;
}

/* Likewise stamps writes. It is inlined with constants for the usual cases. */
__attribute__((always_inline)) static inline int skim_writes(View view, const int64_t *index,
                                                             FshMask mask, int steps)
{
    const FshStamp now = view.block->now;
    const FshStamp in_flight = view.site->is_async ? FSH_IN_FLIGHT : 0;
    const FshStamp *reads = view.shadow.reads ? view.shadow.reads : view.shadow.writes;
    FSH_EACH_ACTIVE (lane, &mask) {
        FshStamp self = now | (FshStamp)lane << FSH_THREAD_SHIFT;
        int64_t first = granule_at(&view, index[lane]);
        for (int64_t at = first; at < first + steps; at++) {
            FshStamp old = peek(&view.shadow.writes[at]);
            if (!is_plainly_ordered(&view, old, self) ||
                (view.is_contended &&
                 !__atomic_compare_exchange_n(&view.shadow.writes[at], &old, self, false,
                                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) ||
                !is_plainly_ordered(&view, peek(&reads[at]), self))
                return lane;
        }
        for (int64_t at = first; at < first + steps; at++) {
            if (!view.is_contended)
                view.shadow.writes[at] = self | in_flight;
            if (view.shadow.owners)
                view.shadow.owners[at] = view.owner;
        }
    }
    return mask.end;
}

/* The same in shared memory, for wide accesses to what is untouched since the last barrier. */
FSH_VECTORISED static bool skim_wide_writes(const View *given, const int64_t *index, FshMask *mask)
{
    const View view = *given;
    const FshStamp now = view.block->now | (view.site->is_async ? FSH_IN_FLIGHT : 0);
    FSH_EACH_ACTIVE (lane, mask) {
        int64_t first = granule_at(&view, index[lane]);
        FourStamps unsettled = {0};
        for (int64_t at = first; at < first + view.steps; at += 4) {
            FourStamps writes = *(const FourStamps *)(view.shadow.writes + at);
            unsettled |= writes | (view.settled - 1 - writes) |
                         (view.settled - 1 - *(const FourStamps *)(view.shadow.reads + at));
        }
        if ((unsettled[0] | unsettled[1] | unsettled[2] | unsettled[3]) >> 63) {
            mask->first = lane;
            return false;
        }
        for (int64_t at = first; at < first + view.steps; at += 4) {
            *(FourStamps *)(view.shadow.writes + at) =
                (FourStamps){0} + (now | (FshStamp)lane << FSH_THREAD_SHIFT);
            *(FourOwners *)(view.shadow.owners + at) = (FourOwners){0} + view.owner;
        }
    }
    return true;
}

/* The usual write is to neighbouring places that nothing has touched since the last barrier. */
FSH_VECTORISED static bool stamp_run(const View *view, int64_t start, const FshMask *mask)
{
    FshStamp *writes = view->shadow.writes + start;
    const FshStamp *reads = view->shadow.reads ? view->shadow.reads + start : writes;
    const FshStamp settled = view->settled;
    const FshStamp first = lane_stamp(view->block, mask->first);
    const int64_t count = mask->count;
    int64_t unsettled = 0;
#pragma omp simd reduction(+ : unsettled)
    for (int64_t i = 0; i < count; i++)
        unsettled += (writes[i] >= settled) | (reads[i] >= settled);
    if (unsettled)
        return false;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        writes[i] = first + ((FshStamp)i << FSH_THREAD_SHIFT);
    if (!view->shadow.owners)
        return true;
    uint32_t *owners = view->shadow.owners + start;
    const uint32_t owner = view->owner;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        owners[i] = owner;
    return true;
}

int fsh_stamp_plain_writes(FshBlockState *block, const FshSite *site, bool is_contiguous)
{
    const View view = view_site(block, site);
    const int64_t *index = (const int64_t *)(block->frame + site->index.offset);
    FshMask mask = *block->mask;
    if (view.steps % 4 == 0 && site->buffer->memory == FSH_SHARED &&
        skim_wide_writes(&view, index, &mask))
        return mask.end;
    if (view.steps > 1)
        return skim_writes(view, index, mask, view.steps);
    if (is_contiguous && !view.is_contended && !site->is_async &&
        stamp_run(&view, granule_at(&view, index[block->mask->first]), block->mask))
        return block->mask->end;
    return skim_writes(view, index, mask, 1);
}

/* If the write of `lane` was just excused, so are those of the next lanes that repeat it, as when a
 * whole row sets its sum to 0. Returns the last of them. */
static int excuse_repeats(const View *view, int lane, int64_t index)
{
    FshBlockState *block = view->block;
    const FshSite *site = view->site;
    const FshStamp *place = &view->shadow.writes[granule_at(view, index)];
    if (site->width > 1 || view->steps > 1 || !(peek(place) & FSH_MANY_THREADS))
        return lane;
    int end = lane + 1;
    while (end % FSH_WARP_SIZE && fsh_is_active(block, end) &&
           fsh_site_index(block, site, end) == index &&
           memcmp(fsh_site_slot(block, site, end, 0), fsh_site_slot(block, site, lane, 0),
                  fsh_slot_bytes(site->value.dtype)) == 0)
        end++;
    add_duplicates(block, place, lane, end);
    return end - 1;
}

bool fsh_write_checked(FshBlockState *block, const FshSite *site, int first_unchecked)
{
    const View view = view_site(block, site);
    FSH_EACH_ACTIVE (lane, block->mask) {
        int64_t index = fsh_site_index(block, site, lane);
        if (lane >= first_unchecked && !check_write(&view, lane, index))
            return false;
        for (int k = 0; k < site->width; k++)
            fsh_slot_to_memory(
                fsh_element_address(block, site->buffer, site->storage_slot, index + k, 0),
                fsh_site_slot(block, site, lane, k), site->element_bytes);
        if (lane >= first_unchecked && !site->is_async)
            lane = excuse_repeats(&view, lane, index);
    }
    return true;
}

bool fsh_store_taints(FshBlockState *block, const FshSite *site)
{
    if (fsh_is_result(site->buffer))
        return fsh_demand_untainted(block, site->width);
    const View view = view_site(block, site);
    FSH_EACH_ACTIVE (lane, block->mask) {
        for (int k = 0; k < site->width; k++) {
            int64_t index = fsh_site_index(block, site, lane) + k;
            if (fsh_pass_taint(
                    block, (FshLaneElement){lane, k},
                    fsh_element_address(block, site->buffer, site->storage_slot, index, 0)))
                view.shadow.owners[granule_at(&view, index)] |= taint_bit(&view, index);
        }
    }
    return true;
}

void fsh_land_copy(FshBlockState *block, const FshSite *site, int64_t index, int lane)
{
    int shift = __builtin_ctz(block->code->shared_granule);
    FshStamp *places =
        block->shadow.writes + ((site->buffer->offset + index * site->element_bytes) >> shift);
    for (int step = 0; step < site->width * site->element_bytes >> shift; step++)
        places[step] = lane_stamp(block, lane) | (places[step] & FSH_MANY_THREADS);
}

FshFaultKind fsh_judge_memory(const FshMachine *machine, const FshBlockState *block,
                              const FshBuffer *buffer, int64_t index)
{
    View view = view_buffer(machine, block, buffer);
    int64_t at = granule_at(&view, index);
    FshStamp write = view.shadow.writes ? view.shadow.writes[at] : 0;
    FshFaultKind kind = write & FSH_IN_FLIGHT ? FSH_FAULT_RACE : judge_contents(&view, at, write);
    bool is_tainted =
        write && view.shadow.owners && view.shadow.owners[at] & taint_bit(&view, index);
    return !kind && is_tainted ? FSH_FAULT_UNINITIALISED : kind;
}
