#include "sim/warp.h"

static bool check_together(FshBlockState *block, const FshPoint *point, int first, int end)
{
    int present = -1;
    int absent = -1;
    for (int lane = end - 1; lane >= first; lane--)
        *(fsh_is_active(block, lane) ? &present : &absent) = lane;
    if (present < 0 || absent < 0)
        return true;
    block->alarm = (FshAlarm){.kind = FSH_FAULT_DIVERGENCE,
                              .point = point,
                              .lane = present,
                              .absent_block = block->number,
                              .absent_lane = absent < block->code->thread_count ? absent : -1};
    return false;
}

bool fsh_check_whole_block(FshBlockState *block, const FshPoint *point)
{
    int count = block->code->thread_count;
    return block->mask->count == count || check_together(block, point, 0, count);
}

static void shuffle(char *frame, const FshInstruction *instruction, int warp)
{
    int partner = instruction->point->stmt->count % FSH_WARP_SIZE;
    size_t bytes = instruction->is_wide ? 8 : 4;
    char *out = frame + instruction->out + bytes * warp;
    const char *in = frame + instruction->a + bytes * warp;
    if (instruction->is_wide) {
        for (int lane = 0; lane < FSH_WARP_SIZE; lane++)
            ((uint64_t *)out)[lane] = ((const uint64_t *)in)[lane ^ partner];
        return;
    }
#pragma GCC unroll 32
    for (int lane = 0; lane < FSH_WARP_SIZE; lane++)
        ((uint32_t *)out)[lane] = ((const uint32_t *)in)[lane ^ partner];
}

/* Lane 8m + r holds row r of matrix m. Lane 4g + t gets columns 2t and 2t + 1 of each row g. */
FshLaneElement fsh_matrix_source(const FshStmt *stmt, FshLaneElement dealt)
{
    int group = dealt.lane % FSH_WARP_SIZE / 4;
    int across = dealt.lane % 4 * 2 + dealt.element % 2;
    int first_row = (dealt.lane & -FSH_WARP_SIZE) + dealt.element / 2 * 8;
    return stmt->is_transposed ? (FshLaneElement){first_row + across, group}
                               : (FshLaneElement){first_row + group, across};
}

FshLaneElement fsh_first_factor(FshLaneElement sum, bool of_second)
{
    int column = sum.lane % 4 * 2 + sum.element % 2;
    return of_second ? (FshLaneElement){(sum.lane & -FSH_WARP_SIZE) + 4 * column, 0}
                     : (FshLaneElement){sum.lane & -4, sum.element & 2};
}

static void deal_matrices(char *frame, const FshInstruction *instruction, int warp, int stride)
{
    const FshStmt *stmt = instruction->point->stmt;
    const uint32_t *rows = (const uint32_t *)(frame + instruction->a) + warp;
    uint32_t *fragment = (uint32_t *)(frame + instruction->out) + warp;
    for (int k = 0; k < 2 * stmt->count; k++) {
        for (int lane = 0; lane < FSH_WARP_SIZE; lane++) {
            FshLaneElement source = fsh_matrix_source(stmt, (FshLaneElement){lane, k});
            fragment[k * stride + lane] = rows[source.element * stride + source.lane];
        }
    }
}

FSH_VECTORISED static void multiply_tiles(char *frame, const FshInstruction *instruction, int warp,
                                          int stride)
{
    const float *a_fragment = (const float *)(frame + instruction->a) + warp;
    const float *b_fragment = (const float *)(frame + instruction->b) + warp;
    float *sums = (float *)(frame + instruction->out) + warp;
    float a[16][16]; /* [depth][row] */
    float b[16][8];  /* [depth][column] */
    for (int lane = 0; lane < FSH_WARP_SIZE; lane++) {
        int group = lane / 4;
        int pair = lane % 4 * 2;
        for (int k = 0; k < 8; k++)
            a[pair + k % 2 + k / 4 * 8][group + k / 2 % 2 * 8] = a_fragment[k * stride + lane];
        for (int k = 0; k < 4; k++)
            b[pair + k % 2 + k / 2 * 8][group] = b_fragment[k * stride + lane];
    }
    for (int column = 0; column < 8; column++) {
        float product[16] = {0};
        for (int depth = 0; depth < 16; depth++) {
#pragma omp simd
            for (int row = 0; row < 16; row++)
                product[row] += a[depth][row] * b[depth][column];
        }
        for (int row = 0; row < 16; row++)
            sums[(row / 8 * 2 + column % 2) * stride + row % 8 * 4 + column / 2] += product[row];
    }
}

bool fsh_perform_warp_step(FshBlockState *block, const FshInstruction *instruction)
{
    const FshMask *mask = block->mask;
    bool are_whole = mask->count == mask->end - mask->first && mask->first % FSH_WARP_SIZE == 0 &&
                     mask->end % FSH_WARP_SIZE == 0;
    int stride = block->code->lane_count;
    for (int warp = mask->first & -FSH_WARP_SIZE; warp < mask->end; warp += FSH_WARP_SIZE) {
        if (!are_whole && !check_together(block, instruction->point, warp, warp + FSH_WARP_SIZE))
            return false;
        if (!fsh_is_active(block, warp))
            continue;
        if (instruction->opcode == FSH_DO_SHUFFLE)
            shuffle(block->frame, instruction, warp);
        else if (instruction->opcode == FSH_DO_DEAL_MATRIX)
            deal_matrices(block->frame, instruction, warp, stride);
        else
            multiply_tiles(block->frame, instruction, warp, stride);
    }
    return true;
}
