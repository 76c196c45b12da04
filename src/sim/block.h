/* One block of threads as it runs: its registers, shared memory and what the checkers remember. */
#pragma once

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
    uint64_t culprit; /* if a tainted value was used, its taint, and then nothing else is set */
} FshAlarm;

/* Lanes that have a program counter of their own, while others run. */
typedef struct {
    int next;
    FshMask *mask;
    bool is_ready; /* else it waits at the instruction before */
} FshStrand;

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
    FshStrand *strands;
    int strand_count;
    char *shared;
    int64_t polls;
    int64_t repeats; /* of loops, which tell how far it is */
    FshAlarm alarm;

    FshShadow shadow; /* of shared memory */
    FshStamp now;     /* this block and its clock */
    FshStamp barrier; /* the clock just after the last barrier */
    FshStamp fence;
    FshStamp horizon; /* the machine's, as of the block's last barrier */
    FshStamp touched; /* the clock at its last access to global memory */
    bool has_added;   /* to a counter in this turn, and has not polled since */
    int idle_polls;   /* since its last barrier, where it waits only for earlier blocks */
    GArray *acquisitions;
    const void *history;    /* the acquisitions that its additions to counters have passed on */
    GHashTable *inherited;  /* what it knows of other blocks at second hand; made when needed */
    GHashTable *duplicates; /* who wrote a place that others wrote with the same value */
    GArray *copies;         /* asynchronous ones in flight */
    int64_t *committed;     /* groups of them, by lane */

    uint64_t local_time;
    uint64_t local_start;
    uint64_t *row_tags;
    uint64_t *lane_tags;

    uint64_t *taints; /* by element and lane; NULL unless the kernel computes on unset values */
    int taint_count;
} FshBlockState;

typedef enum {
    FSH_BLOCK_PAUSED,
    FSH_BLOCK_WAITING, /* to poll for other blocks */
    FSH_BLOCK_DONE,
    FSH_BLOCK_ALARMED,
    FSH_BLOCK_STOPPED, /* by Ctrl-C, or by another block's alarm */
} FshBlockStatus;

double fsh_block_bytes(const FshCode *code, bool checks);
FshBlockState *fsh_block_new(FshMachine *machine, const FshCode *code, GError **error);
void fsh_block_free(FshBlockState *block);
void fsh_block_begin(FshBlockState *block, int64_t number);
/* Yields false. */
bool fsh_raise_alarm(FshBlockState *block, FshFaultKind kind, const FshSite *site, int lane,
                     int element);

typedef struct {
    int lane;
    int element;
} FshLaneElement;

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
