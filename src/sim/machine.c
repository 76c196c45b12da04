/* Sets up the simulated device, and takes it from turn to turn and round to round. */
#include "sim/machine.h"

#include "base/allocate.h"
#include "sim/excerpt.h"
#include "sim/interpret.h"
#include "sim/ordering.h"
#include "sim/snapshot.h"
#include "sim/taint.h"
#include "sim/worker_pool.h"

enum { MICROSECONDS_BETWEEN_REPORTS = 100000 };

static const char WHAT[] = "checking the run (`set checks off` does without)";

static void survey_globals(FshMachine *machine, const FshCode *code)
{
    FSH_EACH (site, code->sites) {
        if (site->buffer->memory != FSH_GLOBAL)
            continue;
        const FshBuffer *root = site->storage_slot->root;
        FshGlobal *global = &machine->globals[root->id];
        global->granule = fsh_granule_for(site, global->is_used ? global->granule
                                                                : FSH_WIDEST_GRANULE | root->lead);
        global->granule_count = (fsh_buffer_bytes(root) - 1) / global->granule + 1;
        global->is_used = true;
        global->is_written |= site->is_write;
        global->is_reread |=
            site->root_storage_slot->is_read && site->root_storage_slot->is_written;
        /* The owner of a place also says whether it is tainted. */
        global->is_reused |=
            site->buffer != root || (code->kernel->computes_on_unset && !fsh_is_result(root));
    }
}

int fsh_global_ranges(const FshMachine *machine, const FshBuffer *buffer, FshByteRange *ranges)
{
    const FshGlobal *global = &machine->globals[buffer->id];
    if (!global->is_written)
        return 0;
    int count = 0;
    size_t granules = (size_t)global->granule_count;
    ranges[count++] = (FshByteRange){global->bytes, fsh_buffer_bytes(buffer)};
    if (global->shadow.writes)
        ranges[count++] = (FshByteRange){global->shadow.writes, granules * sizeof(FshStamp)};
    if (global->shadow.reads)
        ranges[count++] = (FshByteRange){global->shadow.reads, granules * sizeof(FshStamp)};
    if (global->shadow.owners)
        ranges[count++] = (FshByteRange){global->shadow.owners, granules * sizeof(uint32_t)};
    return count;
}

/* An excerpt's kernel finds the work of the earlier kernels done. */
static bool starts_filled(const FshMachine *machine, const FshBuffer *buffer)
{
    return buffer->role == FSH_BUFFER_INPUT || buffer->role == FSH_BUFFER_COUNTER ||
           (machine->excerpt && !machine->globals[buffer->id].is_written);
}

/* For each granule of a buffer. */
static int shadow_bytes(const FshMachine *machine, const FshBuffer *buffer)
{
    const FshGlobal *global = &machine->globals[buffer->id];
    bool never_changes = starts_filled(machine, buffer) && !global->is_written;
    if (!machine->checks || !global->is_used || never_changes)
        return 0;
    return (int)(sizeof(FshStamp) * (1 + global->is_reread) + sizeof(uint32_t) * global->is_reused);
}

static bool provide_global(FshMachine *machine, const FshBuffer *buffer, GError **error)
{
    FshGlobal *global = &machine->globals[buffer->id];
    global->bytes = fsh_global_bytes(machine->memory, buffer);
    global->starts_filled = starts_filled(machine, buffer);
    if (buffer->role == FSH_BUFFER_INPUT && global->is_written && !machine->excerpt) {
        global->original = fsh_allocate(fsh_buffer_bytes(buffer), 1, buffer->name, error);
        if (!global->original)
            return false;
        memcpy(global->original, global->bytes, fsh_buffer_bytes(buffer));
    }
    int bytes = shadow_bytes(machine, buffer);
    if (bytes == 0)
        return true;
    int64_t count = global->granule_count;
    FshStamp *stamps = machine->excerpt
                           ? fsh_reserve(machine->arena, (double)count * bytes, WHAT, error)
                           : fsh_arena_adopt(machine->arena,
                                             fsh_allocate_dense(count, bytes, WHAT, error), g_free);
    if (!stamps)
        return false;
    global->shadow.writes = stamps;
    if (global->is_reread)
        global->shadow.reads = stamps += count;
    if (global->is_reused)
        global->shadow.owners = (uint32_t *)(stamps + count);
    return true;
}

/* Untouched pages count as free, so the parts must be held against the memory together. */
static bool check_total_memory(const FshMachine *machine, GError **error)
{
    double blocks = 0;
    for (int i = 0; i < machine->program->kernels.count; i++) {
        const FshCode *code = machine->codes[i];
        blocks = MAX(blocks, fsh_block_bytes(code, machine->checks) *
                                 (code->has_waits ? (double)code->block_count : 1));
    }
    double total = blocks;
    FSH_EACH (buffer, machine->program->buffers) {
        const FshGlobal *global = &machine->globals[buffer->id];
        total += (double)global->granule_count * shadow_bytes(machine, buffer);
        if (global->is_written)
            total += (double)fsh_buffer_bytes(buffer);
    }
    return fsh_check_memory(machine->excerpt ? blocks : total, "the simulator", error);
}

static void begin_kernel(FshMachine *machine, int kernel)
{
    machine->cursor.kernel = kernel;
    machine->cursor.turn = 0;
    machine->cursor.is_first_round = true;
    if (kernel == machine->program->kernels.count)
        return;
    FSH_EACH (buffer, machine->codes[kernel]->kernel->globals) {
        if (buffer->role == FSH_BUFFER_COUNTER)
            memset(fsh_global_bytes(machine->memory, buffer), 0, fsh_buffer_bytes(buffer));
    }
}

static void rewind_cursor(FshMachine *machine)
{
    machine->cursor = (FshRunCursor){.horizon = fsh_clock_unit(machine)};
    machine->block = NULL;
    begin_kernel(machine, 0);
}

FshMachine *fsh_machine_new(const FshProgram *program, FshGlobalMemory *memory,
                            const FshSimOptions *options, bool is_observed, GError **error)
{
    return fsh_machine_for_excerpt(program, memory, options, NULL, is_observed, error);
}

FshMachine *fsh_machine_for_excerpt(const FshProgram *program, FshGlobalMemory *memory,
                                    const FshSimOptions *options, const FshExcerpt *excerpt,
                                    bool is_observed, GError **error)
{
    g_autoptr(FshMachine) machine = g_new0(FshMachine, 1);
    FshArena *arena = fsh_arena_new();
    *machine = (FshMachine){
        .arena = arena,
        .program = program,
        .memory = memory,
        .options = *options,
        .excerpt = excerpt,
        .checks = options->checks,
        .codes = FSH_NEW_ARRAY(arena, const FshCode *, program->kernels.count),
        .globals = FSH_NEW_ARRAY(arena, FshGlobal, program->buffers.count),
        .clock_shift = FSH_BLOCK_SHIFT,
        .blocks = g_ptr_array_new_with_free_func((GDestroyNotify)fsh_block_free),
        .taints = is_observed ? fsh_arena_table(arena, NULL, NULL) : NULL,
        .is_observed = is_observed,
        .reported_at = g_get_monotonic_time(),
    };
    g_rw_lock_init(&machine->releases_lock);
    for (int i = 0; i < program->kernels.count; i++) {
        const FshCode *code = fsh_compile_kernel(arena, program, program->kernels.items[i],
                                                 options->checks, is_observed);
        if (excerpt && (code->has_waits || code->has_atomics))
            return fsh_fail_null(error, FSH_ERROR_USAGE,
                                 "the blocks of %s pass values to each other, so none can run "
                                 "alone; `bind` smaller sizes and run them all",
                                 code->kernel->name);
        if (excerpt)
            ((FshCode *)code)->block_count = excerpt->blocks.count;
        if (code->block_count > UINT32_MAX)
            return fsh_fail_null(error, FSH_ERROR_LIMIT,
                                 "the simulator runs at most %" G_GUINT32_FORMAT
                                 " blocks in a kernel; use smaller sizes",
                                 UINT32_MAX);
        machine->codes[i] = code;
        survey_globals(machine, code);
        while (code->block_count > (int64_t)fsh_clock_unit(machine) >> FSH_BLOCK_SHIFT)
            machine->clock_shift++;
    }
    if (!check_total_memory(machine, error))
        return NULL;
    FSH_EACH (buffer, program->buffers) {
        if (machine->globals[buffer->id].is_used && !provide_global(machine, buffer, error))
            return NULL;
    }
    rewind_cursor(machine);
    return g_steal_pointer(&machine);
}

void fsh_machine_free(FshMachine *machine)
{
    for (int id = 0; id < machine->program->buffers.count; id++)
        g_free(machine->globals[id].original);
    g_ptr_array_unref(machine->blocks);
    g_free(machine->snapshot);
    g_clear_pointer(&machine->releases, g_hash_table_unref);
    g_rw_lock_clear(&machine->releases_lock);
    fsh_arena_free(machine->arena);
    g_free(machine);
}

void fsh_machine_restart(FshMachine *machine)
{
    FSH_EACH (buffer, machine->program->buffers) {
        FshByteRange ranges[FSH_RANGES_OF_A_GLOBAL];
        int count = fsh_global_ranges(machine, buffer, ranges);
        for (int i = 0; i < count; i++) {
            if (machine->excerpt)
                fsh_discard(ranges[i].start, ranges[i].bytes);
            else
                memset(ranges[i].start, 0, ranges[i].bytes);
        }
        const FshGlobal *global = &machine->globals[buffer->id];
        if (global->original)
            memcpy(global->bytes, global->original, fsh_buffer_bytes(buffer));
    }
    if (machine->excerpt)
        g_hash_table_remove_all(machine->excerpt->written);
    rewind_cursor(machine);
}

static FshBlockState *block_at(const FshMachine *machine, int64_t position)
{
    return g_ptr_array_index(machine->blocks, position);
}

bool fsh_machine_provide_blocks(FshMachine *machine, int cores, GError **error)
{
    const FshCode *code = fsh_machine_code(machine);
    if (machine->blocks->len > 0 && block_at(machine, 0)->code != code)
        g_ptr_array_set_size(machine->blocks, 0);
    while (machine->blocks->len < (code->has_waits ? code->block_count : cores)) {
        FshBlockState *block = fsh_block_new(machine, code, error);
        if (!block)
            return false;
        g_ptr_array_add(machine->blocks, block);
    }
    return true;
}

FshBlockState *fsh_machine_begin_turn(FshMachine *machine, int64_t number, int core)
{
    FshBlockState *block = block_at(machine, fsh_machine_code(machine)->has_waits ? number : core);
    if (machine->cursor.is_first_round)
        fsh_block_begin(block, number);
    else
        fsh_resume_ordering(block);
    return block;
}

/* If a block has ended, it is the one that the others wait for. */
static void raise_deadlock(FshMachine *machine, FshBlockState *waiting)
{
    waiting->alarm = (FshAlarm){
        .kind = FSH_FAULT_DEADLOCK, .point = waiting->point, .lane = waiting->mask->first};
    for (int64_t number = waiting->code->block_count; number-- > 0;) {
        if (!block_at(machine, number)->point) {
            waiting->alarm.kind = FSH_FAULT_DIVERGENCE;
            waiting->alarm.absent_block = number;
        }
    }
    machine->block = waiting;
}

bool fsh_machine_end_round(FshMachine *machine)
{
    FshRunCursor *cursor = &machine->cursor;
    const FshCode *code = fsh_machine_code(machine);
    FshBlockState *waiting = NULL;
    const void *counter = NULL;
    bool have_all_met = true;
    uint64_t waits = 0;
    for (int64_t number = code->has_waits ? code->block_count : 0; number-- > 0;) {
        FshBlockState *block = block_at(machine, number);
        have_all_met &= block->point != NULL;
        if (!block->point)
            continue;
        const FshSite *site = code->body.items[block->next - 1].site;
        if (!fsh_perform_poll(block, site)) {
            machine->block = block;
            return false;
        }
        const void *arrived_at = fsh_counter_arrived_at(block, site);
        have_all_met &= arrived_at && (!waiting || arrived_at == counter);
        counter = arrived_at;
        waiting = block;
        waits = (waits * 1000003 + (uint64_t)block->next) * 1000003 +
                *(const uint32_t *)fsh_site_slot(block, site, block->mask->first, 0);
    }
    cursor->idle_rounds = waiting && waits == cursor->waits ? cursor->idle_rounds + 1 : 0;
    cursor->waits = waits;
    if (waiting && cursor->idle_rounds == FSH_MOST_IDLE_POLLS) {
        raise_deadlock(machine, waiting);
        return false;
    }
    if (!waiting || have_all_met)
        cursor->horizon = fsh_stamp_clock(machine, cursor->latest) + fsh_clock_unit(machine);
    cursor->turn = 0;
    cursor->is_first_round = false;
    if (!waiting)
        begin_kernel(machine, cursor->kernel + 1);
    return true;
}

FshMachineStatus fsh_machine_advance(FshMachine *machine, GError **error)
{
    FshRunCursor *cursor = &machine->cursor;
    if (!fsh_keep_going(machine->options.progress, error))
        return FSH_MACHINE_FAILED;
    while (cursor->kernel < machine->program->kernels.count) {
        if (!machine->block) {
            if (!fsh_machine_provide_blocks(machine, 1, error))
                return FSH_MACHINE_FAILED;
            fsh_machine_note_turn(machine);
            machine->block = fsh_machine_begin_turn(machine, cursor->turn, 0);
        }
        FshBlockStatus status = fsh_block_run(machine->block);
        if (status == FSH_BLOCK_PAUSED) {
            machine->block->paused_at = ++cursor->time;
            return FSH_MACHINE_PAUSED;
        }
        if (status == FSH_BLOCK_ALARMED)
            return FSH_MACHINE_ALARMED;
        fsh_machine_poll(machine->block);
        cursor->latest = MAX(cursor->latest, machine->block->now);
        machine->block = NULL;
        if (++cursor->turn == fsh_machine_code(machine)->block_count &&
            !fsh_machine_end_round(machine))
            return FSH_MACHINE_ALARMED;
    }
    return FSH_MACHINE_FINISHED;
}

FshMachineStatus fsh_machine_run_until(FshMachine *machine, int64_t time, GError **error)
{
    FshMachineStatus status = FSH_MACHINE_PAUSED;
    while (status == FSH_MACHINE_PAUSED && machine->cursor.time < time)
        status = fsh_machine_advance(machine, error);
    return status;
}

static double kernel_statements(const FshMachine *machine, int kernel)
{
    const FshCode *code = machine->codes[kernel];
    return machine->workloads[kernel].statements * (double)code->block_count * code->thread_count;
}

static void describe_run(FshMachine *machine)
{
    FshArena *arena = machine->arena;
    int count = machine->program->kernels.count;
    machine->workloads = FSH_NEW_ARRAY(arena, FshWorkload, count);
    int64_t threads = 0;
    double statements = 0;
    for (int i = 0; i < count; i++) {
        machine->workloads[i] = fsh_thread_workload(machine->program->kernels.items[i]);
        threads += machine->codes[i]->block_count * machine->codes[i]->thread_count;
        statements += kernel_statements(machine, i);
    }
    const FshProgress *progress = machine->options.progress;
    if (progress->describe)
        progress->describe(progress->data,
                           fsh_arena_printf(arena, "about %s statements in %s",
                                            fsh_real_text(arena, "%.2g", statements),
                                            fsh_count_text(arena, threads, "thread")));
}

static void report_progress(FshMachine *machine, const FshBlockState *block)
{
    int64_t now = g_get_monotonic_time();
    if (now - machine->reported_at < MICROSECONDS_BETWEEN_REPORTS)
        return;
    machine->reported_at = now;
    if (!machine->workloads)
        describe_run(machine);
    int present = machine->cursor.kernel;
    double share = MIN((double)block->repeats / (machine->workloads[present].repeats + 1), 1);
    if (!block->code->has_waits)
        share = ((double)block->number + share) / (double)block->code->block_count;
    double done = 0;
    double all = 0;
    for (int i = 0; i < machine->program->kernels.count; i++) {
        all += kernel_statements(machine, i);
        done += kernel_statements(machine, i) * (i < present ? 1 : i == present ? share : 0);
    }
    const FshProgress *progress = machine->options.progress;
    progress->report(progress->data, done / MAX(all, 1));
}

bool fsh_machine_poll(FshBlockState *block)
{
    FshMachine *machine = block->machine;
    const FshProgress *progress = machine->options.progress;
    if (progress && progress->report && (!machine->pool || fsh_pool_is_leader(machine->pool)))
        report_progress(machine, block);
    /* Observed code is stopped at its next pause, from where it can go on. */
    if (machine->is_observed)
        return true;
    return fsh_keep_going(progress, NULL) &&
           !(machine->pool && fsh_pool_is_stopping(machine->pool));
}
