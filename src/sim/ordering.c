#include "sim/ordering.h"

#include "sim/access.h"
#include "sim/races.h"
#include "sim/worker_pool.h"

/* What a block had acquired when it added to a counter, the latest first. */
typedef struct History History;
struct History {
    const void *counter;
    int64_t serial;
    const History *earlier;
};

/* An atomic addition, as the threads that add to or poll its counter later see it. */
typedef struct Release Release;
struct Release {
    const void *counter;
    int64_t block;
    int64_t serial; /* among the run's atomics */
    int thread;
    FshStamp fence;
    FshStamp barrier;
    Release *earlier; /* of the same block and counter */
    const History *history;
};

typedef struct {
    const void *counter;
    int64_t serial; /* it saw the additions up to this one */
    int thread;
    FshStamp when;
    bool is_in_history;
} Acquisition;

typedef struct {
    const FshSite *site;
    int64_t index;
    int64_t group;
    int lane;
} Copy;

static guint hash_release(gconstpointer item)
{
    const Release *release = item;
    return g_direct_hash(release->counter) * 31 + (guint)release->block;
}

static gboolean is_same_release(gconstpointer a, gconstpointer b)
{
    const Release *first = a;
    const Release *second = b;
    return first->counter == second->counter && first->block == second->block;
}

static FshStamp tick(FshBlockState *block)
{
    block->now += fsh_clock_unit(block->machine);
    return fsh_stamp_clock(block->machine, block->now);
}

void fsh_begin_ordering(FshBlockState *block)
{
    FshStamp horizon = block->machine->cursor.horizon;
    block->now = horizon | (FshStamp)block->number << FSH_BLOCK_SHIFT;
    block->barrier = block->fence = block->horizon = horizon;
    block->touched = 0;
    block->has_added = false;
    block->idle_polls = 0;
    block->history = NULL;
    g_clear_pointer(&block->inherited, g_hash_table_unref);
    g_clear_pointer(&block->acquisitions, g_array_unref);
    if (block->duplicates)
        g_hash_table_remove_all(block->duplicates);
    g_clear_pointer(&block->copies, g_array_unref);
}

void fsh_resume_ordering(FshBlockState *block)
{
    FshStamp horizon = block->machine->cursor.horizon;
    block->now = MAX(block->now, horizon | (FshStamp)block->number << FSH_BLOCK_SHIFT);
}

/* Drops those that the horizon or the last one covers. */
static void settle_acquisitions(FshBlockState *block, FshStamp horizon)
{
    Acquisition *all = (Acquisition *)block->acquisitions->data;
    guint count = block->acquisitions->len;
    if (count == 0 || (all[count - 1].when < block->barrier && all[0].when >= horizon))
        return;
    guint kept = 0;
    for (guint i = 0; i < count; i++)
        if (all[i].when >= horizon && (i + 1 == count || all[i].counter != all[count - 1].counter))
            all[kept++] = all[i];
    g_array_set_size(block->acquisitions, kept);
    g_clear_pointer(&block->inherited, g_hash_table_unref);
}

void fsh_pass_barrier(FshBlockState *block)
{
    /* One thread waited for the other blocks, and only now does the rest learn of it. */
    block->horizon = block->machine->cursor.horizon;
    if (block->acquisitions)
        settle_acquisitions(block, block->horizon);
    block->barrier = tick(block);
    block->idle_polls = 0;
    if (block->duplicates && g_hash_table_size(block->duplicates) > 0)
        g_hash_table_remove_all(block->duplicates);
}

void fsh_pass_fence(FshBlockState *block)
{
    block->fence = tick(block);
}

/* A run that went back in time leaves releases from its future, which `serial` passes over. */
static Release *find_release(FshMachine *machine, const void *counter, int64_t block,
                             int64_t serial)
{
    if (machine->pool)
        g_rw_lock_reader_lock(&machine->releases_lock);
    Release *release =
        machine->releases
            ? g_hash_table_lookup(machine->releases, &(Release){.counter = counter, block})
            : NULL;
    if (machine->pool)
        g_rw_lock_reader_unlock(&machine->releases_lock);
    while (release && release->serial > serial)
        release = release->earlier;
    return release;
}

static void acquire(FshBlockState *block, const void *counter, int lane)
{
    if (!block->acquisitions)
        block->acquisitions = g_array_new(false, false, sizeof(Acquisition));
    Acquisition acquisition = {counter, block->machine->cursor.atomics, lane,
                               fsh_stamp_clock(block->machine, block->now), false};
    g_array_append_val(block->acquisitions, acquisition);
}

static void extend_history(FshBlockState *block, int lane)
{
    for (guint i = block->acquisitions ? block->acquisitions->len : 0; i-- > 0;) {
        Acquisition *acquisition = &g_array_index(block->acquisitions, Acquisition, i);
        if (acquisition->is_in_history && acquisition->when < block->barrier)
            return;
        if (acquisition->is_in_history ||
            (acquisition->thread != lane && acquisition->when >= block->barrier))
            continue;
        History made = {acquisition->counter, acquisition->serial, block->history};
        block->history = fsh_arena_copy(block->machine->arena, &made, sizeof made);
        acquisition->is_in_history = true;
    }
}

static void release(FshBlockState *block, const void *counter, int lane)
{
    FshMachine *machine = block->machine;
    extend_history(block, lane);
    Release *made = FSH_NEW(machine->arena, Release);
    Release *earlier = find_release(machine, counter, block->number, machine->cursor.atomics++);
    *made = (Release){counter,        block->number, machine->cursor.atomics, lane, block->fence,
                      block->barrier, earlier,       block->history};
    g_rw_lock_writer_lock(&machine->releases_lock);
    if (!machine->releases)
        machine->releases = g_hash_table_new(hash_release, is_same_release);
    g_hash_table_add(machine->releases, made);
    if (made->serial > machine->all_releases.count)
        FSH_PUSH(machine->arena, machine->all_releases, made);
    machine->all_releases.items[made->serial - 1] = made;
    g_rw_lock_writer_unlock(&machine->releases_lock);
}

static void *counter_of(const FshBlockState *block, const FshSite *site, int lane)
{
    return fsh_element_address(block, site->buffer, site->storage_slot,
                               fsh_site_index(block, site, lane), 0);
}

/* Blocks add in the order of their numbers on any number of cores, so the same one is last. */
bool fsh_perform_atomic(FshBlockState *block, const FshInstruction *instruction)
{
    FshMachine *machine = block->machine;
    const FshSite *site = instruction->site;
    bool is_contiguous;
    if (!fsh_check_bounds(block, site, &is_contiguous) ||
        (machine->pool && !fsh_pool_await_turn(machine->pool, block->number)))
        return false;
    FSH_EACH_ACTIVE (lane, block->mask) {
        void *counter = counter_of(block, site, lane);
        const void *amount = fsh_site_slot(block, site, lane, 0);
        memcpy(block->frame + instruction->out + lane * site->element_bytes, counter,
               site->element_bytes);
        if (instruction->is_wide)
            *(uint64_t *)counter += *(const uint64_t *)amount;
        else
            *(uint32_t *)counter += *(const uint32_t *)amount;
        if (machine->checks) {
            release(block, counter, lane);
            acquire(block, counter, lane);
        }
    }
    block->has_added = true;
    return true;
}

bool fsh_perform_poll(FshBlockState *block, const FshSite *site)
{
    block->has_added = false;
    if (!fsh_load_unordered(block, site))
        return false;
    FSH_EACH_ACTIVE (lane, block->mask)
        if (block->machine->checks)
            acquire(block, counter_of(block, site, lane), lane);
    return true;
}

bool fsh_poll_earlier_blocks(FshBlockState *block, const FshSite *site)
{
    FshWorkerPool *pool = block->machine->pool;
    if ((pool && !fsh_pool_await_turn(pool, block->number)) || !fsh_perform_poll(block, site))
        return false;
    if (++block->idle_polls < FSH_MOST_IDLE_POLLS)
        return true;
    block->alarm =
        (FshAlarm){.kind = FSH_FAULT_DEADLOCK, .point = site->point, .lane = block->mask->first};
    return false;
}

const void *fsh_counter_arrived_at(const FshBlockState *block, const FshSite *site)
{
    const void *counter = counter_of(block, site, block->mask->first);
    const Release *last =
        find_release(block->machine, counter, block->number, block->machine->cursor.atomics);
    return last && block->touched < MIN(last->fence, last->barrier) ? counter : NULL;
}

/* Whether the addition was made after what `stamp` records, of the same block, and fences it. */
static bool publishes(const Release *release, FshStamp stamp)
{
    if (!release || stamp >= release->fence)
        return false;
    return stamp < release->barrier ||
           (fsh_stamp_thread(stamp) == release->thread && !(stamp & FSH_MANY_THREADS));
}

bool fsh_has_acquired(const FshBlockState *block, FshStamp stamp, int lane)
{
    FshMachine *machine = block->machine;
    if (!block->acquisitions)
        return false;
    int64_t other = fsh_stamp_block(machine, stamp);
    for (guint i = block->acquisitions->len; i-- > 0;) {
        const Acquisition *acquisition = &g_array_index(block->acquisitions, Acquisition, i);
        if (acquisition->thread != lane && acquisition->when >= block->barrier)
            continue;
        if (publishes(find_release(machine, acquisition->counter, other, acquisition->serial),
                      stamp))
            return true;
    }
    return false;
}

static void note_serial(GHashTable *serials, const void *counter, int64_t serial)
{
    if (serial > (intptr_t)g_hash_table_lookup(serials, counter))
        g_hash_table_insert(serials, (void *)counter, (void *)(intptr_t)serial);
}

/* By block, its last addition that is ordered before this block's last barrier. An addition passes
 * on only earlier ones, so one walk backwards through them all finds every chain. */
static GHashTable *find_inheritance(const FshBlockState *block)
{
    FshMachine *machine = block->machine;
    g_autoptr(GHashTable) serials = g_hash_table_new(NULL, NULL); /* how far each counter is seen */
    g_autoptr(GHashTable) walked = g_hash_table_new(NULL, NULL);
    GHashTable *inherited = g_hash_table_new(NULL, NULL);
    int64_t last = 0;
    for (guint i = 0; i < block->acquisitions->len; i++) {
        const Acquisition *acquisition = &g_array_index(block->acquisitions, Acquisition, i);
        if (acquisition->when < block->barrier) {
            note_serial(serials, acquisition->counter, acquisition->serial);
            last = acquisition->serial;
        }
    }
    g_rw_lock_reader_lock(&machine->releases_lock);
    for (; last > 0; last--) {
        const Release *release = machine->all_releases.items[last - 1];
        if (release->serial > (intptr_t)g_hash_table_lookup(serials, release->counter))
            continue;
        if (!g_hash_table_contains(inherited, (void *)(intptr_t)release->block))
            g_hash_table_insert(inherited, (void *)(intptr_t)release->block, (void *)release);
        for (const History *known = release->history;
             known && g_hash_table_add(walked, (void *)known); known = known->earlier)
            note_serial(serials, known->counter, known->serial);
    }
    g_rw_lock_reader_unlock(&machine->releases_lock);
    return inherited;
}

bool fsh_has_inherited(FshBlockState *block, FshStamp stamp)
{
    if (!block->acquisitions)
        return false;
    if (!block->inherited)
        block->inherited = find_inheritance(block);
    intptr_t other = (intptr_t)fsh_stamp_block(block->machine, stamp);
    return publishes(g_hash_table_lookup(block->inherited, (void *)other), stamp);
}

void fsh_issue_copies(FshBlockState *block, const FshSite *site)
{
    if (!block->copies) {
        block->copies = g_array_new(false, false, sizeof(Copy));
        memset(block->committed, 0, block->code->lane_count * sizeof *block->committed);
    }
    guint count = block->copies->len;
    g_array_set_size(block->copies, count + block->mask->count);
    FSH_EACH_ACTIVE (lane, block->mask)
        g_array_index(block->copies, Copy, count++) =
            (Copy){site, fsh_site_index(block, site, lane), block->committed[lane], lane};
}

void fsh_commit_copies(FshBlockState *block)
{
    if (!block->copies)
        return;
    FSH_EACH_ACTIVE (lane, block->mask)
        block->committed[lane]++;
}

void fsh_await_copies(FshBlockState *block, int pending_groups)
{
    if (!block->copies)
        return;
    guint kept = 0;
    for (guint i = 0; i < block->copies->len; i++) {
        Copy copy = g_array_index(block->copies, Copy, i);
        if (fsh_is_active(block, copy.lane) &&
            copy.group < block->committed[copy.lane] - pending_groups)
            fsh_land_copy(block, copy.site, copy.index, copy.lane);
        else
            g_array_index(block->copies, Copy, kept++) = copy;
    }
    g_array_set_size(block->copies, kept);
}
