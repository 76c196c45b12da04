/* Runs a block whose threads meet at different statements.
 *
 * A block has one program counter, and runs an `if` arm by arm under masks. That cannot work where
 * both arms have barriers that meet by count, as after nvFuser unswitches a loop:
 *
 *     if (whole tile) { load; barrier; use; } else { guarded load; barrier; guarded use; }
 *
 * There each arm becomes a strand, with a program counter of its own. A strand runs until it ends
 * or must wait; once all wait, they pass together, or the barrier is divergent. The last arm to end
 * takes the lanes of both past the `if`. The strands share the frame: their lanes are disjoint, and
 * the compiler gives each arm its own temporaries and masks. */
#include "sim/strands.h"

#include "sim/machine.h"
#include "sim/ordering.h"
#include "sim/taint.h"

static const FshInstruction *waits_at(const FshBlockState *block, const FshStrand *strand)
{
    return &block->code->body.items[strand->next - 1];
}

/* The strand in which `lane` waits at such an instruction, or NULL. */
static const FshStrand *find_strand(const FshBlockState *block, int lane, FshOpcode opcode)
{
    for (const FshStrand *strand = block->strands; strand < block->strands + block->strand_count;
         strand++)
        if (waits_at(block, strand)->opcode == opcode && fsh_mask_holds(strand->mask, lane))
            return strand;
    return NULL;
}

static bool raise_divergence(FshBlockState *block, const FshStrand *strand, int lane, int absent)
{
    block->mask = strand->mask;
    block->alarm = (FshAlarm){.kind = FSH_FAULT_DIVERGENCE,
                              .point = waits_at(block, strand)->point,
                              .lane = lane,
                              .absent_block = block->number,
                              .absent_lane = absent < block->code->thread_count ? absent : -1};
    return false;
}

static bool shuffle(FshBlockState *block, const FshStrand *strand)
{
    const FshInstruction *own = waits_at(block, strand);
    int distance = own->point->stmt->count;
    size_t bytes = own->is_wide ? 8 : 4;
    FSH_EACH_ACTIVE (lane, strand->mask) {
        int partner = lane ^ distance;
        const FshStrand *other = find_strand(block, partner, FSH_DO_SHUFFLE);
        const FshInstruction *theirs = other ? waits_at(block, other) : NULL;
        if (!theirs || theirs->is_wide != own->is_wide || theirs->point->stmt->count != distance)
            return raise_divergence(block, strand, lane, partner);
        memcpy(block->frame + own->out + bytes * lane, block->frame + theirs->a + bytes * partner,
               bytes);
    }
    if (block->taint_count)
        fsh_shuffle_taints(block, strand->mask, distance);
    return true;
}

/* Every strand waits. Shuffles go first, since their warps may be on their way to the barrier. */
static bool release(FshBlockState *block)
{
    FshStrand *end = block->strands + block->strand_count;
    bool has_shuffled = false;
    for (FshStrand *strand = block->strands; strand < end; strand++) {
        if (waits_at(block, strand)->opcode != FSH_DO_SHUFFLE)
            continue;
        if (!shuffle(block, strand))
            return false;
        strand->is_ready = has_shuffled = true;
    }
    if (has_shuffled)
        return true;
    for (int lane = 0; block->machine->checks && lane < block->code->thread_count; lane++)
        if (!find_strand(block, lane, FSH_DO_BARRIER))
            return raise_divergence(block, block->strands, block->strands->mask->first, lane);
    fsh_pass_barrier(block);
    for (FshStrand *strand = block->strands; strand < end; strand++)
        strand->is_ready = true;
    return true;
}

static bool resume_another(FshBlockState *block)
{
    for (;;) {
        for (int i = 0; i < block->strand_count; i++) {
            if (block->strands[i].is_ready) {
                block->next = block->strands[i].next;
                block->mask = block->strands[i].mask;
                block->strands[i] = block->strands[--block->strand_count];
                return true;
            }
        }
        if (!release(block))
            return false;
    }
}

void fsh_begin_strands(FshBlockState *block, const FshInstruction *instruction)
{
    FshMask *second = block->masks + instruction->c;
    if (block->mask->count == 0) {
        block->next = instruction->target;
        block->mask = second;
    } else if (second->count > 0) {
        block->strands[block->strand_count++] = (FshStrand){instruction->target, second, true};
    }
}

bool fsh_end_strand(FshBlockState *block, const FshInstruction *instruction)
{
    FshMask *outer = block->masks + instruction->a;
    block->mask->count = 0;
    if (outer[1].count > 0 || block->masks[instruction->c].count > 0)
        return resume_another(block);
    block->next = instruction->target;
    block->mask = outer;
    return true;
}

bool fsh_suspend_strand(FshBlockState *block)
{
    block->strands[block->strand_count++] = (FshStrand){block->next, block->mask, false};
    return resume_another(block);
}
