/* The whole simulated device: compiled kernels, global memory and its shadow, and the blocks.
 *
 * A kernel runs in rounds. In a round each block has one turn, which lasts until the block ends or
 * must wait for others. Between rounds the waiting blocks read what they wait on. */
#pragma once

#include "sim/block.h"
#include "sim/workload.h"

/* Sees a load after it happens and a store before. Code that is not observed hides some locals. */
typedef struct {
    void (*see)(void *data, const FshBlockState *block, const FshSite *site);
    void *data;
} FshObserver;

/* A loop may give up waiting by itself, so it gets this many tries in which nothing changes. */
enum { FSH_MOST_IDLE_POLLS = 256 };

/* A global buffer that owns its memory. */
typedef struct {
    char *bytes;
    bool is_used;
    bool is_written;
    bool is_reread; /* some kernel both reads and writes it */
    bool is_reused;
    bool starts_filled;
    int granule; /* bytes that every access covers whole, and that share a stamp */
    int64_t granule_count;
    FshShadow shadow;
    void *original; /* of an input that is written */
} FshGlobal;

typedef struct FshWorkerPool FshWorkerPool;
typedef struct FshSnapshot FshSnapshot;

typedef enum {
    FSH_MACHINE_PAUSED,
    FSH_MACHINE_FINISHED,
    FSH_MACHINE_ALARMED, /* `block` holds the alarm */
    FSH_MACHINE_FAILED,  /* with an error */
} FshMachineStatus;

/* What says where a run is, between turns. */
typedef struct {
    int kernel;
    int64_t turn; /* the block that runs, or is next */
    bool is_first_round;
    /* Every stamp below it is from an earlier kernel, or from before all blocks last met. */
    FshStamp horizon;
    int64_t atomics; /* so far, when there are checks */
    uint64_t waits;  /* a digest of where the blocks wait, and of what they read there */
    int idle_rounds; /* in a row, that left the digest as it was */
    FshStamp latest;
    int64_t time; /* pauses so far */
} FshRunCursor;

struct FshMachine {
    FshArena *arena;
    const FshProgram *program;
    FshGlobalMemory *memory;
    FshSimOptions options;
    const FshExcerpt *excerpt; /* or NULL. Its blocks are numbered from 0 here */
    bool checks;               /* options.checks, unless a diagnosis is looking past a fault */
    FshObserver observer;
    const FshCode **codes;
    FshGlobal *globals; /* by buffer id */
    int clock_shift;

    FshRunCursor cursor;
    GPtrArray *blocks;    /* one for each block if they wait for each other, else for each core */
    FshBlockState *block; /* on one core, the one whose turn it is, or NULL between turns */
    GHashTable *releases; /* the last of each block on each counter */
    FSH_LIST(const void *) all_releases;
    GRWLock releases_lock;
    GHashTable *taints;  /* in observed code, the taint of each place that has had one */
    uint64_t culprit;    /* the read whose taint is known to matter, or 0 */
    FshWorkerPool *pool; /* while several cores run */
    int64_t reported_at;
    FshWorkload *workloads; /* by kernel, once a run has lasted long enough to report */

    bool is_observed;
    FshSnapshot *snapshot;
    int64_t clean_time;    /* when a block last began with no other block under way */
    int64_t snapshot_time; /* the clean time at which to take the next snapshot */
};

/* The machine starts at the beginning of the first kernel. */
FshMachine *fsh_machine_new(const FshProgram *program, FshGlobalMemory *memory,
                            const FshSimOptions *options, bool is_observed, GError **error);
/* The same for the blocks of `excerpt`, which may be NULL. */
FshMachine *fsh_machine_for_excerpt(const FshProgram *program, FshGlobalMemory *memory,
                                    const FshSimOptions *options, const FshExcerpt *excerpt,
                                    bool is_observed, GError **error);
void fsh_machine_free(FshMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshMachine, fsh_machine_free)
/* Puts global memory back too. */
void fsh_machine_restart(FshMachine *machine);
/* Runs observed code, on one core, up to the next pause. Ctrl-C leaves it where it was. */
FshMachineStatus fsh_machine_advance(FshMachine *machine, GError **error);
FshMachineStatus fsh_machine_run_until(FshMachine *machine, int64_t time, GError **error);
/* Makes sure of the blocks that the present kernel needs on this many cores. */
bool fsh_machine_provide_blocks(FshMachine *machine, int cores, GError **error);
/* The state in which block `number` takes its turn on a core. */
FshBlockState *fsh_machine_begin_turn(FshMachine *machine, int64_t number, int core);
/* False, with `block` alarmed, if blocks wait for what will never come. */
bool fsh_machine_end_round(FshMachine *machine);
/* Reports progress, and says whether to go on. */
bool fsh_machine_poll(FshBlockState *block);

/* The memory that a run changes on behalf of one buffer: its bytes first, then its shadow. */
typedef struct {
    void *start;
    size_t bytes;
} FshByteRange;
enum { FSH_RANGES_OF_A_GLOBAL = 4 };
int fsh_global_ranges(const FshMachine *machine, const FshBuffer *buffer, FshByteRange *ranges);

static inline const FshCode *fsh_machine_code(const FshMachine *machine)
{
    return machine->codes[machine->cursor.kernel];
}

static inline FshStamp fsh_clock_unit(const FshMachine *machine)
{
    return UINT64_C(1) << machine->clock_shift;
}

static inline FshStamp fsh_stamp_clock(const FshMachine *machine, FshStamp stamp)
{
    return stamp & ~(fsh_clock_unit(machine) - 1);
}

static inline int64_t fsh_stamp_block(const FshMachine *machine, FshStamp stamp)
{
    return (int64_t)((stamp & (fsh_clock_unit(machine) - 1)) >> FSH_BLOCK_SHIFT);
}
