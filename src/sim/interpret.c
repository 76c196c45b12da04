#include "sim/interpret.h"

#include "sim/access.h"
#include "sim/locals.h"
#include "sim/machine.h"
#include "sim/ordering.h"
#include "sim/strands.h"
#include "sim/taint.h"
#include "sim/warp.h"

enum { TURNS_BETWEEN_POLLS = 256 };

/* `to` may be `from`. */
FSH_VECTORISED static void narrow(FshMask *to, const FshMask *from, int32_t *flags,
                                  const int32_t *condition, int32_t wanted)
{
    const int32_t *active = from->flags;
    int floor = fsh_chunk_floor(from->first);
    int ceiling = fsh_chunk_ceiling(from->end);
    int count = 0;
    int first = INT32_MAX;
    int end = 0;
#pragma omp simd reduction(+ : count) reduction(min : first) reduction(max : end)
    for (int lane = floor; lane < ceiling; lane++) {
        int32_t flag = active[lane] & ((condition[lane] != 0) == wanted);
        int as_first = lane | (INT32_MAX & (flag - 1));
        int as_end = (lane + 1) & -flag;
        flags[lane] = flag;
        count += flag;
        first = MIN(first, as_first);
        end = MAX(end, as_end);
    }
    *to = (FshMask){flags, count ? first : 0, end, count};
}

/* Whether any lane is left. */
static bool change_mask(FshBlockState *block, const FshInstruction *instruction)
{
    const int32_t *condition = (const int32_t *)(block->frame + instruction->a);
    FshMask *mask = block->mask;
    if (instruction->opcode == FSH_DO_KEEP_IF)
        narrow(mask, mask, mask->flags, condition, 1);
    else
        narrow(++block->mask, mask, (int32_t *)(block->frame + instruction->out), condition,
               instruction->opcode == FSH_DO_PUSH_IF);
    return block->mask->count > 0;
}

static int64_t read_integer(const char *slot, bool is_wide)
{
    return is_wide ? *(const int64_t *)slot : *(const int32_t *)slot;
}

/* Whether the loop goes round again. */
static bool step_loop(FshBlockState *block, const FshInstruction *instruction)
{
    char *frame = block->frame;
    bool is_wide = instruction->is_wide;
    int64_t index = fsh_saturating_add(read_integer(frame + instruction->out, is_wide),
                                       read_integer(frame + instruction->b, is_wide));
    int64_t bound = read_integer(frame + instruction->a, is_wide);
    if (index >= bound)
        return false;
    if (is_wide)
        *(int64_t *)(frame + instruction->out) = index;
    else
        *(int32_t *)(frame + instruction->out) = (int32_t)index;
    return true;
}

static void fork_arms(FshBlockState *block, const FshInstruction *instruction)
{
    const int32_t *condition = (const int32_t *)(block->frame + instruction->a);
    const FshMask *outer = block->mask++;
    narrow(block->mask, outer, (int32_t *)(block->frame + instruction->out), condition, 1);
    narrow(block->masks + instruction->c, outer, (int32_t *)(block->frame + instruction->b),
           condition, 0);
    fsh_begin_strands(block, instruction);
}

/* The instructions that order threads or pass values between them. They may change `next`. */
static bool cooperate(FshBlockState *block, const FshInstruction *instruction)
{
    bool is_meeting =
        instruction->opcode == FSH_DO_BARRIER || instruction->opcode == FSH_DO_SHUFFLE;
    if (block->strand_count > 0 && is_meeting && instruction->point->stmt->meets_by_count)
        return fsh_suspend_strand(block);
    switch (instruction->opcode) {
    case FSH_DO_FORK:
        fork_arms(block, instruction);
        return true;
    case FSH_DO_JOIN:
        return fsh_end_strand(block, instruction);
    case FSH_DO_DEMAND:
        return !block->machine->checks || !block->taint_count || fsh_demand_untainted(block, 1);
    case FSH_DO_BARRIER:
        fsh_pass_barrier(block);
        return !block->machine->checks || fsh_check_whole_block(block, instruction->point);
    case FSH_DO_FENCE:
        fsh_pass_fence(block);
        return true;
    case FSH_DO_ATOMIC_ADD:
        return fsh_perform_atomic(block, instruction);
    case FSH_DO_ASYNC_COMMIT:
        fsh_commit_copies(block);
        return true;
    case FSH_DO_ASYNC_WAIT:
        fsh_await_copies(block, instruction->point->stmt->count);
        return true;
    default:
        if (!fsh_perform_warp_step(block, instruction))
            return false;
        if (block->taint_count)
            fsh_shuffle_taints(block, block->mask, instruction->point->stmt->count);
        return true;
    }
}

static FshBlockStatus suspend(FshBlockState *block, const FshInstruction *instruction,
                              FshBlockStatus status)
{
    block->next = (int)(instruction - block->code->body.items) + (status != FSH_BLOCK_DONE);
    block->point = status == FSH_BLOCK_DONE ? NULL : instruction->point;
    return status;
}

FshBlockStatus fsh_block_run(FshBlockState *block)
{
    const FshInstruction *code = block->code->body.items;
    char *frame = block->frame;
    for (const FshInstruction *next = code + block->next;;) {
        const FshInstruction *at = next++;
        bool jumps = false;
        switch (at->opcode) {
        case FSH_DO_COMPUTE:
            at->loop(frame + at->out, frame + at->a, frame + at->b, frame + at->c,
                     fsh_chunk_floor(block->mask->first), fsh_chunk_ceiling(block->mask->end));
            continue;
        case FSH_DO_LOAD:
            if (!fsh_perform_load(block, at->site))
                return FSH_BLOCK_ALARMED;
            continue;
        case FSH_DO_STORE:
            if (!fsh_perform_store(block, at->site))
                return FSH_BLOCK_ALARMED;
            continue;
        case FSH_DO_DECLARE:
            fsh_declare_local(block, at->out);
            continue;
        case FSH_DO_PUSH_IF:
        case FSH_DO_PUSH_UNLESS:
        case FSH_DO_KEEP_IF:
            jumps = !change_mask(block, at);
            break;
        case FSH_DO_POP:
            block->mask--;
            continue;
        case FSH_DO_JUMP:
            jumps = true;
            break;
        case FSH_DO_JUMP_IF:
        case FSH_DO_JUMP_UNLESS:
            jumps = (*(const int32_t *)(frame + at->a) != 0) == (at->opcode == FSH_DO_JUMP_IF);
            break;
        case FSH_DO_NEXT:
            jumps = step_loop(block, at);
            break;
        case FSH_DO_POLL:
            if (!block->code->has_waits) {
                if (!fsh_poll_earlier_blocks(block, at->site))
                    return block->alarm.kind ? FSH_BLOCK_ALARMED : FSH_BLOCK_STOPPED;
                continue;
            }
            /* Just after its own atomic a block looks at once, as it may on a GPU, so that a wait
             * which ends too soon shows. The last block has nobody to run ahead of. */
            if (!block->has_added || block->number + 1 == block->code->block_count)
                return suspend(block, at, FSH_BLOCK_WAITING);
            if (!fsh_perform_poll(block, at->site))
                return FSH_BLOCK_ALARMED;
            continue;
        case FSH_DO_MARK:
            return suspend(block, at, FSH_BLOCK_PAUSED);
        case FSH_DO_END:
            return suspend(block, at, FSH_BLOCK_DONE);
        default:
            block->next = (int)(next - code);
            if (!cooperate(block, at))
                return block->alarm.kind ? FSH_BLOCK_ALARMED : FSH_BLOCK_STOPPED;
            next = code + block->next;
            continue;
        }
        if (!jumps)
            continue;
        next = code + at->target;
        block->repeats += next <= at;
        if (++block->polls % TURNS_BETWEEN_POLLS == 0 && !fsh_machine_poll(block))
            return FSH_BLOCK_STOPPED;
    }
}
