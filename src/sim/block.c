/* Makes and starts the state of a block. */
#include "sim/block.h"

#include "base/allocate.h"
#include "sim/excerpt.h"
#include "sim/machine.h"
#include "sim/ordering.h"
#include "sim/taint.h"

enum { FRAME_ALIGNMENT = 64 };

static const char WHAT[] = "a simulated block, with its threads' local memory,";

static int64_t granule_count(const FshCode *code)
{
    return (code->kernel->shared_bytes + code->shared_granule - 1) / code->shared_granule;
}

static int64_t frame_bytes(const FshCode *code)
{
    return code->lasting_bytes + code->stack_bytes + FRAME_ALIGNMENT;
}

double fsh_block_bytes(const FshCode *code, bool checks)
{
    double tags = (double)code->row_count * (code->lane_count > 1 ? code->lane_count + 1 : 1);
    double shadow = (double)granule_count(code) * (2 * sizeof(FshStamp) + sizeof(uint32_t));
    return (double)frame_bytes(code) + (double)code->kernel->shared_bytes +
           (checks ? tags * sizeof(uint64_t) + shadow : 0);
}

static void fill_invariants(FshBlockState *block)
{
    const FshCode *code = block->code;
    char *frame = block->frame;
    int32_t *flags = (int32_t *)(frame + code->all_lanes);
    block->masks[0] = (FshMask){flags, 0, code->thread_count, code->thread_count};
    for (int lane = 0; lane < code->thread_count; lane++) {
        flags[lane] = 1;
        for (FshParallelType type = FSH_TIDX; type <= FSH_TIDZ; type++)
            *(int32_t *)fsh_slot(block, code->hardware[type], lane) =
                (int32_t)fsh_hardware_index(code->kernel, type, lane);
    }
    FSH_EACH (constant, code->constants)
        fsh_slot_store(constant.value, frame + constant.offset);
    FSH_EACH (step, code->prologue)
        step.loop(frame + step.out, frame + step.a, frame + step.b, frame + step.c, 0,
                  code->lane_count);
}

static bool allocate_checkers(FshBlockState *block, GError **error)
{
    const FshCode *code = block->code;
    block->shadow = (FshShadow){g_new(FshStamp, granule_count(code) + 1),
                                g_new(FshStamp, granule_count(code) + 1),
                                g_new(uint32_t, granule_count(code) + 1)};
    block->duplicates = g_hash_table_new(NULL, NULL);
    block->committed = g_new(int64_t, code->lane_count);
    if (code->kernel->computes_on_unset)
        block->taints = g_new0(uint64_t, (size_t)FSH_WIDEST_ACCESS * code->lane_count);
    block->row_tags = fsh_allocate(code->row_count, sizeof(uint64_t), WHAT, error);
    if (!block->row_tags)
        return false;
    block->lane_tags = fsh_allocate(code->lane_count > 1 ? code->row_count : 0,
                                    code->lane_count * sizeof(uint64_t), WHAT, error);
    return block->lane_tags;
}

FshBlockState *fsh_block_new(FshMachine *machine, const FshCode *code, GError **error)
{
    FshBlockState *block = g_new0(FshBlockState, 1);
    block->machine = machine;
    block->code = code;
    block->masks = g_new0(FshMask, code->mask_depth + 1);
    block->strands = g_new(FshStrand, code->fork_count + 1);
    block->shared = g_malloc(code->kernel->shared_bytes + 1);
    block->frame_memory = fsh_allocate(frame_bytes(code), 1, WHAT, error);
    if (!block->frame_memory || (machine->options.checks && !allocate_checkers(block, error))) {
        fsh_block_free(block);
        return NULL;
    }
    char *origin = (char *)block->frame_memory + code->lasting_bytes;
    block->frame = origin + -(uintptr_t)origin % FRAME_ALIGNMENT;
    fill_invariants(block);
    return block;
}

void fsh_block_free(FshBlockState *block)
{
    g_free(block->frame_memory);
    g_free(block->masks);
    g_free(block->strands);
    g_free(block->taints);
    g_clear_pointer(&block->inherited, g_hash_table_unref);
    g_free(block->shared);
    g_free(block->shadow.writes);
    g_free(block->shadow.reads);
    g_free(block->shadow.owners);
    g_clear_pointer(&block->acquisitions, g_array_unref);
    g_clear_pointer(&block->duplicates, g_hash_table_unref);
    g_clear_pointer(&block->copies, g_array_unref);
    g_free(block->committed);
    g_free(block->row_tags);
    g_free(block->lane_tags);
    g_free(block);
}

void fsh_block_begin(FshBlockState *block, int64_t number)
{
    const FshCode *code = block->code;
    block->number = number;
    block->next = 0;
    block->point = NULL;
    block->repeats = 0;
    block->mask = block->masks;
    block->strand_count = 0;
    block->alarm = (FshAlarm){0};
    if (block->taint_count)
        memset(block->taints, 0, sizeof *block->taints * FSH_WIDEST_ACCESS * code->lane_count);
    block->taint_count = 0;
    const FshExcerpt *excerpt = block->machine->excerpt;
    for (FshParallelType type = FSH_BIDX; type <= FSH_BIDZ; type++)
        *(int32_t *)fsh_slot(block, code->hardware[type], 0) = (int32_t)fsh_hardware_index(
            code->kernel, type, excerpt ? excerpt->blocks.items[number] : number);
    fsh_begin_ordering(block);

    if (block->machine->options.checks) {
        memset(block->shadow.writes, 0, granule_count(code) * sizeof(FshStamp));
        memset(block->shadow.reads, 0, granule_count(code) * sizeof(FshStamp));
        block->local_start = ++block->local_time;
        return;
    }
    /* Nothing stops a read of uninitialised memory, so it must not see the last block's. */
    memset(block->shared, 0, code->kernel->shared_bytes);
    FSH_EACH (storage_slot, code->local_roots)
        memset(block->frame + storage_slot->rows, 0, storage_slot->size * storage_slot->row_bytes);
}

bool fsh_raise_alarm(FshBlockState *block, FshFaultKind kind, const FshSite *site, int lane,
                     int element)
{
    block->alarm = (FshAlarm){
        .kind = kind, .point = site->point, .site = site, .lane = lane, .element = element};
    return false;
}
