/* Decides whether a read of unset or overwritten memory matters.
 *
 * nvFuser drops guards where it can, so threads past an edge compute on whatever their registers
 * hold, and only the last store is guarded. In such a kernel the bad read is no fault yet: it
 * taints the lane. The statement's store passes the taint to the place that it writes, and a read
 * of that place taints the lane again. The fault is a taint that reaches a result or decides a
 * branch:
 *
 *     if (i < n) T1[0] = T0[i];     lane 7 is past the edge, and leaves T1 unset
 *     T2[0] = T1[0] * 2;            taints lane 7, and then its T2[0]
 *     if (i < n) T3[i] = T2[0];     lane 7 takes no part: no fault. Without the guard, a fault
 *
 * In observed code a taint says which read began it. fault.c runs again with that as the machine's
 * culprit, and this time the read itself raises the alarm, as it would in any other kernel.
 *
 * A lane's taint lasts until a store or a branch takes it, so a kernel must keep what it loads in
 * buffers and not in variables. Places carry their marks in locals.c and races.c. */
#include "sim/taint.h"

#include "sim/machine.h"

enum { ELEMENT_BITS = 5, LANE_BITS = 10, SITE_BITS = 10 };

static uint64_t *taint_of(const FshBlockState *block, FshLaneElement at)
{
    return &block->taints[at.element * block->code->lane_count + at.lane];
}

/* A statement has one time, and sites with consecutive numbers. */
static uint64_t name_read(const FshMachine *machine, const FshSite *site, FshLaneElement at)
{
    uint64_t name = ((uint64_t)machine->cursor.time + 1) << SITE_BITS | site->id % (1 << SITE_BITS);
    return (name << LANE_BITS | (uint64_t)at.lane) << ELEMENT_BITS | (uint64_t)at.element;
}

bool fsh_taint_read(FshBlockState *block, const FshSite *site, FshLaneElement at, FshFaultKind kind,
                    const void *key)
{
    const FshMachine *machine = block->machine;
    uint64_t taint = name_read(machine, site, at);
    if (!block->taints || taint == machine->culprit)
        return fsh_raise_alarm(block, kind, site, at.lane, at.element);
    const void *older = key && machine->taints ? g_hash_table_lookup(machine->taints, key) : NULL;
    uint64_t *held = taint_of(block, at);
    if (!*held) {
        *held = older ? (uintptr_t)older : taint;
        block->taint_count++;
    }
    return true;
}

bool fsh_pass_taint(FshBlockState *block, FshLaneElement at, const void *key)
{
    uint64_t *held = taint_of(block, at);
    if (!*held)
        return false;
    if (block->machine->taints)
        g_hash_table_insert(block->machine->taints, (void *)key, (void *)(uintptr_t)*held);
    *held = 0;
    block->taint_count--;
    return true;
}

bool fsh_demand_untainted(FshBlockState *block, int width)
{
    FSH_EACH_ACTIVE (lane, block->mask) {
        for (int k = 0; k < width; k++) {
            uint64_t taint = *taint_of(block, (FshLaneElement){lane, k});
            if (taint) {
                block->alarm = (FshAlarm){.kind = FSH_FAULT_UNINITIALISED, .culprit = taint};
                return false;
            }
        }
    }
    return true;
}

void fsh_shuffle_taints(FshBlockState *block, const FshMask *mask, int distance)
{
    FSH_EACH_ACTIVE (lane, mask) {
        uint64_t own = block->taints[lane];
        if (lane < (lane ^ distance)) {
            block->taints[lane] = block->taints[lane ^ distance];
            block->taints[lane ^ distance] = own;
        }
    }
}

bool fsh_is_result(const FshBuffer *buffer)
{
    const FshBuffer *root = fsh_root_buffer(buffer);
    return buffer->memory == FSH_GLOBAL &&
           (root->is_whole ||
            (root->role != FSH_BUFFER_SCRATCH && root->role != FSH_BUFFER_INTERMEDIATE));
}
