#include "sim/ordering.h"

#include "sim/access.h"
#include "sim/races.h"
#include "sim/worker_pool.h"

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
};

typedef struct {
    const void *counter;
    int64_t serial; /* it saw the additions up to this one */
    int thread;
    FshStamp when;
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

void fsh_pass_barrier(FshBlockState *block)
{
    block->barrier = tick(block);
    /* One thread waited for the other blocks, and only now does the rest learn of it. */
    FshStamp horizon = block->machine->cursor.horizon;
    guint old = 0;
    while (block->acquisitions && old < block->acquisitions->len &&
           g_array_index(block->acquisitions, Acquisition, old).when < horizon)
        old++;
    if (old > 0)
        g_array_remove_range(block->acquisitions, 0, old);
    block->horizon = horizon;
    if (block->duplicates && g_hash_table_size(block->duplicates) > 0)
        g_hash_table_remove_all(block->duplicates);
}

void fsh_pass_fence(FshBlockState *block)
{
    block->fence = tick(block);
}

/* A run that went back in time leaves releases from its future, which `serial` passes over. */
static Release *find_release(const FshMachine *machine, const void *counter, int64_t block,
                             int64_t serial)
{
    Release *release =
        machine->releases
            ? g_hash_table_lookup(machine->releases, &(Release){.counter = counter, block})
            : NULL;
    while (release && release->serial > serial)
        release = release->earlier;
    return release;
}

static void acquire(FshBlockState *block, const void *counter, int lane)
{
    if (!block->acquisitions)
        block->acquisitions = g_array_new(false, false, sizeof(Acquisition));
    Acquisition acquisition = {counter, block->machine->cursor.atomics, lane,
                               fsh_stamp_clock(block->machine, block->now)};
    g_array_append_val(block->acquisitions, acquisition);
}

static void release(FshBlockState *block, const void *counter, int lane)
{
    FshMachine *machine = block->machine;
    if (!machine->releases)
        machine->releases = g_hash_table_new(hash_release, is_same_release);
    Release *made = FSH_NEW(machine->arena, Release);
    Release *earlier = find_release(machine, counter, block->number, machine->cursor.atomics++);
    *made = (Release){counter,        block->number, machine->cursor.atomics, lane, block->fence,
                      block->barrier, earlier};
    g_hash_table_add(machine->releases, made);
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
    uint32_t *before = (uint32_t *)(block->frame + instruction->out);
    FSH_EACH_ACTIVE (lane, block->mask) {
        uint32_t *counter = counter_of(block, site, lane);
        before[lane] = *counter;
        *counter += *(const uint32_t *)fsh_site_slot(block, site, lane, 0);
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

const void *fsh_counter_arrived_at(const FshBlockState *block, const FshSite *site)
{
    const void *counter = counter_of(block, site, block->mask->first);
    const Release *last =
        find_release(block->machine, counter, block->number, block->machine->cursor.atomics);
    return last && block->touched < MIN(last->fence, last->barrier) ? counter : NULL;
}

bool fsh_has_acquired(const FshBlockState *block, FshStamp stamp, int lane)
{
    const FshMachine *machine = block->machine;
    if (!block->acquisitions)
        return false;
    int64_t other = fsh_stamp_block(machine, stamp);
    for (guint i = block->acquisitions->len; i-- > 0;) {
        const Acquisition *acquisition = &g_array_index(block->acquisitions, Acquisition, i);
        if (acquisition->thread != lane && acquisition->when >= block->barrier)
            continue;
        const Release *seen =
            find_release(machine, acquisition->counter, other, acquisition->serial);
        if (!seen || stamp >= seen->fence)
            continue;
        bool is_own = fsh_stamp_thread(stamp) == seen->thread && !(stamp & FSH_MANY_THREADS);
        if (is_own || stamp < seen->barrier)
            return true;
    }
    return false;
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
