/* One block of threads as it runs: its registers, shared memory and what the checkers remember. */
#pragma once

#include <string.h>

#include "sim/code.h"
#include "sim/sim.h"

typedef struct FshMachine FshMachine;

/* The active lanes. They all lie in [first, end). */
typedef struct {
    int32_t *flags;
    int first;
    int end;
    int count;
} FshMask;

/* Who last touched a place in shared or global memory, and when. From the low bits up: two flags,
 * the thread, the block and the block's clock, which barriers, fences and atomics advance. */
typedef uint64_t FshStamp;
enum {
    FSH_MANY_THREADS = 1,
    FSH_MANY_BLOCKS = 2,
    FSH_THREAD_SHIFT = 2,
    FSH_BLOCK_SHIFT = 12,
};
#define FSH_IN_FLIGHT (UINT64_C(1) << 63) /* an asynchronous copy that was not waited for */

typedef struct {
    FshStamp *writes;
    FshStamp *reads;  /* NULL where no kernel both reads and writes */
    uint32_t *owners; /* 1 + the id of the buffer that last wrote; NULL where only one can */
} FshShadow;

/* A checker's suspicion. A second run turns it into an FshFault. */
typedef struct {
    FshFaultKind kind;
    const FshPoint *point;
    const FshSite *site; /* or NULL */
    int lane;
    int element; /* of a vector */
    FshStamp conflict;
    bool conflict_is_write;
    /* Of a divergence. The lane is -1 if the block has no such thread. */
    int64_t absent_block;
    int absent_lane;
} FshAlarm;

typedef struct {
    FshMachine *machine;
    const FshCode *code;
    int64_t number;
    int next;              /* instruction */
    const FshPoint *point; /* where it last paused or waited */
    int64_t paused_at;
    char *frame;
    void *frame_memory;
    FshMask *masks;
    FshMask *mask;
    char *shared;
    int64_t polls;
    double fraction;
    FshAlarm alarm;

    FshShadow shadow; /* of shared memory */
    FshStamp now;     /* this block and its clock */
    FshStamp barrier; /* the clock just after the last barrier */
    FshStamp fence;
    FshStamp horizon; /* the machine's, as of the block's last barrier */
    FshStamp touched; /* the clock at its last access to global memory */
    bool has_added;   /* to a counter in this turn, and has not polled since */
    GArray *acquisitions;
    GHashTable *duplicates; /* who wrote a place that others wrote with the same value */
    GArray *copies;         /* asynchronous ones in flight */
    int64_t *committed;     /* groups of them, by lane */

    uint64_t local_time;
    uint64_t local_start;
    uint64_t *row_tags;
    uint64_t *lane_tags;
} FshBlockState;

typedef enum {
    FSH_BLOCK_PAUSED,
    FSH_BLOCK_WAITING, /* to poll for other blocks */
    FSH_BLOCK_DONE,
    FSH_BLOCK_ALARMED,
    FSH_BLOCK_STOPPED, /* by Ctrl-C, or by another block's alarm */
} FshBlockStatus;

/* block.c */
double fsh_block_bytes(const FshCode *code, bool checks);
FshBlockState *fsh_block_new(FshMachine *machine, const FshCode *code, GError **error);
void fsh_block_free(FshBlockState *block);
void fsh_block_begin(FshBlockState *block, int64_t number);
/* Yields false. */
bool fsh_raise_alarm(FshBlockState *block, FshFaultKind kind, const FshSite *site, int lane,
                     int element);

/* interpret.c */
FshBlockStatus fsh_block_run(FshBlockState *block);

/* access.c. These and the ones below yield false after an alarm. */
bool fsh_check_bounds(FshBlockState *block, const FshSite *site, bool *is_contiguous);
bool fsh_perform_load(FshBlockState *block, const FshSite *site);
bool fsh_perform_store(FshBlockState *block, const FshSite *site);
/* The same load, which no checker of races sees. */
bool fsh_load_unordered(FshBlockState *block, const FshSite *site);
/* Where a buffer's element is now. A local's is in the form of a slot. */
char *fsh_element_address(const FshBlockState *block, const FshBuffer *buffer, const FshHome *home,
                          int64_t index, int lane);

/* locals.c */
void fsh_declare_local(FshBlockState *block, int64_t birth);
bool fsh_check_local_read(FshBlockState *block, const FshSite *site);
void fsh_note_local_write(FshBlockState *block, const FshSite *site);
FshFaultKind fsh_judge_local(const FshBlockState *block, const FshBuffer *buffer,
                             const FshHome *home, int64_t index, int lane);

/* races.c */
bool fsh_check_reads(FshBlockState *block, const FshSite *site);
/* Stamps the writes that are plainly safe, and returns the first lane whose write is not. */
int fsh_stamp_plain_writes(FshBlockState *block, const FshSite *site, bool is_contiguous);
/* Then writes lane by lane, since a lane's value may excuse its conflict with the last. */
bool fsh_write_checked(FshBlockState *block, const FshSite *site, int first_unchecked);
void fsh_land_copy(FshBlockState *block, const FshSite *site, int64_t index, int lane);
FshFaultKind fsh_judge_memory(const FshMachine *machine, const FshBlockState *block,
                              const FshBuffer *buffer, int64_t index);

/* ordering.c */
void fsh_begin_ordering(FshBlockState *block);
/* A later turn of a block that waited. */
void fsh_resume_ordering(FshBlockState *block);
void fsh_pass_barrier(FshBlockState *block);
void fsh_pass_fence(FshBlockState *block);
bool fsh_perform_atomic(FshBlockState *block, const FshInstruction *instruction);
bool fsh_perform_poll(FshBlockState *block, const FshSite *site);
/* The counter that `site` polls, if the block's last addition to it covers all that it did. */
const void *fsh_counter_arrived_at(const FshBlockState *block, const FshSite *site);
bool fsh_has_acquired(const FshBlockState *block, FshStamp stamp, int lane);
void fsh_issue_copy(FshBlockState *block, const FshSite *site, int64_t index, int lane);
void fsh_commit_copies(FshBlockState *block);
void fsh_await_copies(FshBlockState *block, int pending_groups);

/* warp.c */
bool fsh_check_whole_block(FshBlockState *block, const FshPoint *point);
bool fsh_perform_warp_step(FshBlockState *block, const FshInstruction *instruction);
typedef struct {
    int lane;
    int element;
} FshLaneElement;
/* Where an element of what ldmatrix gives to a lane was loaded. */
FshLaneElement fsh_matrix_source(const FshStmt *stmt, FshLaneElement dealt);
/* The element of an mma's first or second operand that is in the first product of a sum. */
FshLaneElement fsh_first_factor(FshLaneElement sum, bool of_second);

#define FSH_EACH_ACTIVE(lane, mask)                                                                \
    for (int lane = (mask)->first, lane##_end = (mask)->end; lane < lane##_end; lane++)            \
        if ((mask)->flags[lane])

static inline int fsh_chunk_floor(int lane)
{
    return lane & -FSH_CHUNK;
}

static inline int fsh_chunk_ceiling(int lane)
{
    return fsh_chunk_floor(lane + FSH_CHUNK - 1);
}

static inline bool fsh_mask_holds(const FshMask *mask, int lane)
{
    return lane >= mask->first && lane < mask->end && mask->flags[lane];
}

static inline bool fsh_is_active(const FshBlockState *block, int lane)
{
    return fsh_mask_holds(block->mask, lane);
}

static inline char *fsh_slot(const FshBlockState *block, FshRegister value, int lane)
{
    return block->frame + value.offset +
           (value.is_varying ? lane * fsh_slot_bytes(value.dtype) : 0);
}

static inline int64_t fsh_site_index(const FshBlockState *block, const FshSite *site, int lane)
{
    return (
        (const int64_t *)(block->frame + site->index.offset))[site->index.is_varying ? lane : 0];
}

static inline char *fsh_site_slot(const FshBlockState *block, const FshSite *site, int lane,
                                  int element)
{
    return fsh_slot(block, site->value, lane) + element * site->value_bytes;
}

static inline int fsh_stamp_thread(FshStamp stamp)
{
    return (int)((stamp & ((1 << FSH_BLOCK_SHIFT) - 1)) >> FSH_THREAD_SHIFT);
}

/* Moves one element from its slot to shared or global memory. */
static inline void fsh_slot_to_memory(void *element, const void *slot, int bytes)
{
    if (bytes == 4)
        memcpy(element, slot, 4);
    else if (bytes == 2)
        *(uint16_t *)element = (uint16_t)(*(const uint32_t *)slot);
    else if (bytes == 8)
        memcpy(element, slot, 8);
    else
        *(uint8_t *)element = (uint8_t)(*(const uint32_t *)slot);
}
