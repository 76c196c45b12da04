#include "sim/warp.h"

#include "sim/vectors.h"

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

/* fsh_matrix_source() for a whole warp. */
FSH_VECTORISED static void deal_matrices(char *frame, const FshInstruction *instruction, int warp,
                                         int64_t stride)
{
    const FshStmt *stmt = instruction->point->stmt;
    for (int64_t matrix = 0; matrix < stmt->count; matrix++) {
        const uint32_t *columns = (const uint32_t *)(frame + instruction->a) + warp + 8 * matrix;
        uint32_t *even = (uint32_t *)(frame + instruction->out) + warp + 2 * matrix * stride;
        if (stmt->is_transposed) {
#pragma GCC unroll 4
            for (int64_t g = 0; g < 8; g += 2) {
                FshEightSlots first = *(const FshEightSlots *)(columns + g * stride);
                FshEightSlots second = *(const FshEightSlots *)(columns + (g + 1) * stride);
                *(FshEightSlots *)(even + 4 * g) =
                    __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14);
                *(FshEightSlots *)(even + stride + 4 * g) =
                    __builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15);
            }
            continue;
        }
        for (int64_t half = 0; half < 2; half++) {
            FshEightSlots rows[4];
#pragma GCC unroll 4
            for (int64_t t = 0; t < 4; t++) {
                FshEightSlots column = *(const FshEightSlots *)(columns + (2 * t + half) * stride);
                rows[t] = __builtin_shufflevector(column, column, 0, 2, 4, 6, 1, 3, 5, 7);
            }
            fsh_transpose_squares(rows);
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                ((FshEightSlots *)(even + half * stride))[i] = rows[i];
        }
    }
}

typedef float EightFloats __attribute__((vector_size(32), aligned(4), may_alias));

/* Lane 4g + t holds rows g and g + 8 of the first factor and of the sums, and column g of the
 * second factor. Of the factors it has depths 2t, 2t + 1, 2t + 8 and 2t + 9, and of the sums
 * columns 2t and 2t + 1. A row of products is one vector, with its even columns first. */
FSH_VECTORISED static void multiply_tiles(char *frame, const FshInstruction *instruction, int warp,
                                          int64_t stride)
{
    const float *a = (const float *)(frame + instruction->a) + warp;
    const uint32_t *b_fragment = (const uint32_t *)(frame + instruction->b) + warp;
    float *sums = (float *)(frame + instruction->out) + warp;
    EightFloats b[16]; /* by depth */
#pragma GCC unroll 4
    for (int64_t k = 0; k < 4; k++) {
        FshEightSlots rows[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            rows[i] = ((const FshEightSlots *)(b_fragment + k * stride))[i];
        fsh_transpose_squares(rows);
#pragma GCC unroll 4
        for (int t = 0; t < 4; t++)
            b[k / 2 * 8 + 2 * t + k % 2] = (EightFloats)rows[t];
    }
    for (int64_t half = 0; half < 2; half++) {
        EightFloats products[8] = {0};
#pragma GCC unroll 16
        for (int64_t depth = 0; depth < 16; depth++) {
            const float *column =
                a + (depth / 8 * 4 + half * 2 + depth % 2) * stride + depth % 8 / 2;
#pragma GCC unroll 8
            for (int64_t g = 0; g < 8; g++)
                products[g] += column[4 * g] * b[depth];
        }
        EightFloats *even = (EightFloats *)(sums + half * 2 * stride);
        EightFloats *odd = (EightFloats *)(sums + (half * 2 + 1) * stride);
#pragma GCC unroll 4
        for (int g = 0; g < 8; g += 2) {
            even[g / 2] +=
                __builtin_shufflevector(products[g], products[g + 1], 0, 1, 2, 3, 8, 9, 10, 11);
            odd[g / 2] +=
                __builtin_shufflevector(products[g], products[g + 1], 4, 5, 6, 7, 12, 13, 14, 15);
        }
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
