/* Counts sectors and bank conflicts warp by warp as the fast code runs. */
#include "sim/profile.h"

#include "base/allocate.h"
#include "sim/worker_pool.h"

typedef struct {
    FshTraffic traffic;
    uint64_t *touched; /* a bit for each element of a global buffer */
} Tally;

/* The distinct addresses of some lanes of one warp. */
typedef struct {
    int64_t addresses[FSH_WARP_SIZE];
    int count;
} Request;

static void add_address(Request *request, int64_t address)
{
    int at = request->count;
    while (at > 0 && request->addresses[at - 1] > address)
        at--;
    if (at > 0 && request->addresses[at - 1] == address)
        return;
    for (int i = request->count++; i > at; i--)
        request->addresses[i] = request->addresses[i - 1];
    request->addresses[at] = address;
}

static Request gather_request(const FshBlockState *block, const FshSite *site, int first, int count)
{
    Request request;
    request.count = 0;
    int64_t start = site->buffer->memory == FSH_SHARED ? site->buffer->offset
                                                       : fsh_root_buffer(site->buffer)->lead;
    for (int lane = first; lane < first + count; lane++) {
        if (fsh_is_active(block, lane))
            add_address(&request, start + fsh_site_index(block, site, lane) * site->element_bytes);
    }
    return request;
}

/* An aligned access of at most 16 bytes lies in one sector. */
static void count_sectors(const Request *request, int access_bytes, FshTraffic *traffic)
{
    for (int i = 0; i < request->count; i++)
        traffic->transfers += i == 0 || request->addresses[i] / FSH_SECTOR_BYTES !=
                                            request->addresses[i - 1] / FSH_SECTOR_BYTES;
    traffic->least_transfers +=
        (request->count * access_bytes + FSH_SECTOR_BYTES - 1) / FSH_SECTOR_BYTES;
}

/* Threads that want the same word share it. A wide access takes neighbouring banks, so its first
 * word tells whether it conflicts. */
static void count_passes(const Request *request, FshTraffic *traffic)
{
    int words[FSH_BANK_COUNT] = {0};
    int most = 0;
    for (int i = 0; i < request->count; i++) {
        int64_t word = request->addresses[i] / FSH_BANK_BYTES;
        if (i > 0 && word == request->addresses[i - 1] / FSH_BANK_BYTES)
            continue;
        int count = ++words[word % FSH_BANK_COUNT];
        most = MAX(most, count);
    }
    traffic->transfers += most;
    traffic->least_transfers += most > 0;
}

static void count_warp(const FshBlockState *block, const FshSite *site, int warp,
                       FshTraffic *traffic)
{
    int access_bytes = site->width * site->element_bytes;
    bool is_global = site->buffer->memory == FSH_GLOBAL;
    /* A pass moves 128 bytes, so wide shared accesses are served by half or quarter warps. */
    int part = is_global ? FSH_WARP_SIZE
                         : MIN(FSH_WARP_SIZE, FSH_BANK_COUNT * FSH_BANK_BYTES / access_bytes);
    bool is_active = false;
    for (int first = warp; first < warp + FSH_WARP_SIZE; first += part) {
        Request request = gather_request(block, site, first, part);
        is_active = is_active || request.count > 0;
        if (is_global)
            count_sectors(&request, access_bytes, traffic);
        else
            count_passes(&request, traffic);
    }
    traffic->requests += is_active;
}

static void mark_touched(const FshBlockState *block, const FshSite *site, uint64_t *touched)
{
    uint64_t run = (UINT64_C(1) << site->width) - 1;
    FSH_EACH_ACTIVE (lane, block->mask) {
        int64_t index = fsh_site_index(block, site, lane);
        uint64_t bits = run << index % 64;
        if (~__atomic_load_n(&touched[index / 64], __ATOMIC_RELAXED) & bits)
            __atomic_fetch_or(&touched[index / 64], bits, __ATOMIC_RELAXED);
    }
}

static void add_traffic(FshTraffic *sum, const FshTraffic *part)
{
    __atomic_fetch_add(&sum->bytes, part->bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->requests, part->requests, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->transfers, part->transfers, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->least_transfers, part->least_transfers, __ATOMIC_RELAXED);
}

static void see_access(void *data, const FshBlockState *block, const FshSite *site)
{
    if (site->buffer->memory == FSH_LOCAL)
        return;
    Tally *tally = &((Tally **)data)[block->machine->cursor.kernel][site->id];
    const FshMask *mask = block->mask;
    FshTraffic traffic = {.bytes = (int64_t)mask->count * site->width * site->element_bytes};
    for (int warp = mask->first & -FSH_WARP_SIZE; warp < mask->end; warp += FSH_WARP_SIZE)
        count_warp(block, site, warp, &traffic);
    add_traffic(&tally->traffic, &traffic);
    if (tally->touched)
        mark_touched(block, site, tally->touched);
}

static int64_t word_count(const FshBuffer *buffer)
{
    return buffer->size / 64 + 1;
}

static uint64_t *new_bits(FshArena *scratch, const FshBuffer *buffer, GError **error)
{
    uint64_t *bits = fsh_allocate(word_count(buffer), sizeof *bits, "the profile", error);
    return bits ? fsh_arena_adopt(scratch, bits, g_free) : NULL;
}

/* Adds `part` to `*whole`, and returns the bytes that are new to it. It takes `part` over. */
static int64_t merge_bits(uint64_t **whole, uint64_t *part, const FshBuffer *buffer)
{
    int64_t added = 0;
    for (int64_t i = 0; part && i < word_count(buffer); i++) {
        added += __builtin_popcountll(*whole ? part[i] & ~(*whole)[i] : part[i]);
        if (*whole)
            (*whole)[i] |= part[i];
    }
    if (!*whole)
        *whole = part;
    return added * fsh_dtype_bytes(buffer->dtype);
}

static gboolean is_same_line(gconstpointer first, gconstpointer second)
{
    const FshSite *a = first;
    const FshSite *b = second;
    return a->point->stmt == b->point->stmt && a->buffer == b->buffer && a->is_write == b->is_write;
}

static guint hash_line(gconstpointer site)
{
    return g_direct_hash(((const FshSite *)site)->point->stmt);
}

/* Folds the tallies of the sites that share a line into the first of them. */
static void merge_lines(const FshCode *code, Tally *tallies)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_line, is_same_line);
    FSH_EACH (site, code->sites) {
        const FshSite *first = g_hash_table_lookup(firsts, site);
        Tally *tally = &tallies[site->id];
        if (!first) {
            g_hash_table_add(firsts, (void *)site);
            tally->traffic.distinct_bytes =
                merge_bits(&(uint64_t *){NULL}, tally->touched, site->buffer);
            continue;
        }
        Tally *sum = &tallies[first->id];
        add_traffic(&sum->traffic, &tally->traffic);
        sum->traffic.distinct_bytes += merge_bits(&sum->touched, tally->touched, site->buffer);
        *tally = (Tally){0};
    }
}

typedef struct {
    int position; /* 1 + its row in the profile */
    uint64_t *touched[2];
} BufferSum;

static void add_line(FshArena *arena, FshProfile *profile, BufferSum *sum, FshLineProfile line,
                     uint64_t *touched)
{
    const FshBuffer *buffer = line.buffer;
    FSH_PUSH(arena, profile->lines, line);
    if (!sum->position) {
        FSH_PUSH(arena, profile->buffers, (FshBufferProfile){.buffer = buffer});
        sum->position = profile->buffers.count;
    }
    FshBufferProfile *row = &profile->buffers.items[sum->position - 1];
    FshTraffic *traffic = line.is_write ? &row->writes : &row->reads;
    int64_t fresh = merge_bits(&sum->touched[line.is_write], touched, buffer);
    add_traffic(traffic, &line.traffic);
    traffic->distinct_bytes += fresh;
    if (buffer->role == (line.is_write ? FSH_BUFFER_OUTPUT : FSH_BUFFER_INPUT)) {
        row->least_bytes += fresh;
        profile->least_global_bytes += fresh;
    }
    if (buffer->memory == FSH_SHARED)
        profile->bank_conflicts += line.traffic.transfers - line.traffic.least_transfers;
    else
        *(line.is_write ? &profile->global_bytes_written : &profile->global_bytes_read) +=
            line.traffic.bytes;
}

static const FshProfile *summarise(FshArena *arena, const FshMachine *machine, Tally **tallies)
{
    FshProfile *profile = FSH_NEW(arena, FshProfile);
    BufferSum *sums = FSH_NEW_ARRAY(machine->arena, BufferSum, machine->program->buffers.count);
    for (int i = 0; i < machine->program->kernels.count; i++) {
        const FshCode *code = machine->codes[i];
        merge_lines(code, tallies[i]);
        FSH_EACH (site, code->sites) {
            const Tally *tally = &tallies[i][site->id];
            FshLineProfile line = {code->kernel,
                                   site->point->stmt,
                                   site->buffer,
                                   site->is_write,
                                   site->width * site->element_bytes,
                                   tally->traffic};
            if (tally->traffic.requests > 0)
                add_line(arena, profile, &sums[site->buffer->id], line, tally->touched);
        }
    }
    return profile;
}

const FshProfile *fsh_profile(FshArena *arena, const FshProgram *program, FshGlobalMemory *memory,
                              const FshSimOptions *options, GError **error)
{
    FshSimOptions unchecked = *options;
    unchecked.checks = false;
    g_autoptr(FshMachine) machine = fsh_machine_new(program, memory, &unchecked, false, error);
    if (!machine)
        return NULL;
    Tally **tallies = FSH_NEW_ARRAY(machine->arena, Tally *, program->kernels.count);
    for (int i = 0; i < program->kernels.count; i++) {
        tallies[i] = FSH_NEW_ARRAY(machine->arena, Tally, machine->codes[i]->sites.count);
        FSH_EACH (site, machine->codes[i]->sites) {
            if (site->buffer->memory != FSH_GLOBAL)
                continue;
            tallies[i][site->id].touched = new_bits(machine->arena, site->buffer, error);
            if (!tallies[i][site->id].touched)
                return NULL;
        }
    }
    machine->observer = (FshObserver){see_access, tallies};
    FshMachineStatus status = fsh_machine_run(machine, error);
    if (status == FSH_MACHINE_ALARMED)
        return fsh_fail_null(error, FSH_ERROR_FAULT,
                             "the kernel faults, so it has no profile; `run sim` says where");
    return status == FSH_MACHINE_FINISHED ? summarise(arena, machine, tallies) : NULL;
}
