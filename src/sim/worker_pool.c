#include "sim/worker_pool.h"

#include "base/allocate.h"
#include "sim/interpret.h"

/* Below this many elements of global memory, starting threads costs more than it saves. */
enum { LEAST_SHARED_WORK = 1 << 15, BATCHES_FOR_EACH_CORE = 64 };

typedef struct {
    FshWorkerPool *pool;
    int core;
    GThread *thread;
    _Atomic int64_t number; /* of the block that it runs; it has finished its earlier ones */
    FshStamp latest;
    FshBlockState *alarmed;
} Worker;

struct FshWorkerPool {
    FshMachine *machine;
    GThread *leader;
    Worker *workers;
    int count;
    int64_t batch;
    _Atomic int64_t next;
    atomic_bool is_stopping;
};

bool fsh_pool_is_stopping(const FshWorkerPool *pool)
{
    return atomic_load_explicit(&pool->is_stopping, memory_order_relaxed);
}

bool fsh_pool_is_leader(const FshWorkerPool *pool)
{
    return g_thread_self() == pool->leader;
}

bool fsh_pool_await_turn(FshWorkerPool *pool, int64_t number)
{
    for (int core = 0; core < pool->count; core++) {
        while (pool->workers[core].number < number) {
            if (fsh_pool_is_stopping(pool))
                return false;
            g_thread_yield();
        }
    }
    return !pool->is_stopping;
}

static bool take_turn(Worker *worker, int64_t number)
{
    worker->number = number;
    FshBlockState *block = fsh_machine_begin_turn(worker->pool->machine, number, worker->core);
    FshBlockStatus status = fsh_block_run(block);
    worker->latest = MAX(worker->latest, block->now);
    if (status == FSH_BLOCK_ALARMED)
        worker->alarmed = block;
    return status != FSH_BLOCK_ALARMED && status != FSH_BLOCK_STOPPED && fsh_machine_poll(block);
}

static gpointer work(gpointer data)
{
    Worker *worker = data;
    FshWorkerPool *pool = worker->pool;
    int64_t count = fsh_machine_code(pool->machine)->block_count;
    while (!fsh_pool_is_stopping(pool)) {
        int64_t first = atomic_fetch_add(&pool->next, pool->batch);
        if (first >= count)
            break;
        for (int64_t number = first; number < MIN(first + pool->batch, count); number++) {
            if (!take_turn(worker, number)) {
                pool->is_stopping = true;
                break;
            }
        }
    }
    worker->number = INT64_MAX;
    return NULL;
}

static int useful_cores(const FshMachine *machine)
{
    const FshCode *code = fsh_machine_code(machine);
    if (machine->excerpt)
        return 1;
    double elements = 0;
    FSH_EACH (buffer, code->kernel->globals) {
        /* Unchecked, a race between blocks would give different values from run to run. */
        if (!machine->checks && machine->globals[fsh_root_buffer(buffer)->id].is_reread)
            return 1;
        elements += (double)buffer->size;
    }
    int cores = machine->options.threads ? machine->options.threads : (int)g_get_num_processors();
    cores = (int)MIN(cores, code->block_count);
    while (cores > 1 && !code->has_waits &&
           !fsh_check_memory(cores * fsh_block_bytes(code, machine->checks), "", NULL))
        cores /= 2;
    return elements < LEAST_SHARED_WORK ? 1 : cores;
}

/* False if the worker pool stopped early. */
static bool run_round(FshMachine *machine, int cores)
{
    const FshCode *code = fsh_machine_code(machine);
    g_assert(cores > 0);
    g_autofree Worker *workers = g_new0(Worker, cores);
    FshWorkerPool pool = {
        .machine = machine, .leader = g_thread_self(), .workers = workers, .count = cores};
    pool.batch = code->has_atomics ? 1 : code->block_count / cores / BATCHES_FOR_EACH_CORE + 1;
    machine->pool = cores > 1 ? &pool : NULL;
    for (int core = 0; core < cores; core++) {
        workers[core].pool = &pool;
        workers[core].core = core;
    }
    for (int core = 1; core < cores; core++) {
        workers[core].thread = g_thread_try_new("simulator", work, &workers[core], NULL);
        if (!workers[core].thread)
            workers[core].number = INT64_MAX;
    }
    work(&workers[0]);
    for (int core = 0; core < cores; core++) {
        if (workers[core].thread)
            g_thread_join(workers[core].thread);
        machine->cursor.latest = MAX(machine->cursor.latest, workers[core].latest);
        if (workers[core].alarmed)
            machine->block = workers[core].alarmed;
    }
    machine->pool = NULL;
    return !pool.is_stopping;
}

FshMachineStatus fsh_machine_run(FshMachine *machine, GError **error)
{
    int cores = 1;
    while (machine->cursor.kernel < machine->program->kernels.count) {
        if (machine->cursor.is_first_round)
            cores = useful_cores(machine);
        if (!fsh_machine_provide_blocks(machine, cores, error))
            return FSH_MACHINE_FAILED;
        if (run_round(machine, cores) && fsh_machine_end_round(machine))
            continue;
        if (machine->block)
            return FSH_MACHINE_ALARMED;
        (void)fsh_fail(error, FSH_ERROR_INTERRUPTED, "interrupted");
        return FSH_MACHINE_FAILED;
    }
    return FSH_MACHINE_FINISHED;
}
