/* Eight lanes go at a time. Their vectors are four words each, so two transposed squares turn them
 * into four rows of eight lanes. A word of halves then parts into two rows. */
#include "sim/vectors.h"

enum { GROUP = 8, WORDS = 4 };

typedef uint32_t Vector __attribute__((vector_size(16), aligned(2), may_alias));

/* Idle lanes may have any index, so they get a vector of their own. */
static inline char *vector_of(char *memory, const int64_t *index, const int32_t *flags, int lane,
                              int64_t element_bytes, Vector *idle)
{
    return flags[lane] ? memory + index[lane] * element_bytes : (char *)idle;
}

FSH_VECTORISED static void load_vectors(const FshBlockState *block, const FshSite *site,
                                        const char *memory)
{
    const FshMask mask = *block->mask;
    const int64_t *index = (const int64_t *)(block->frame + site->index.offset);
    const int64_t bytes = site->element_bytes;
    const int64_t row = site->value_bytes;
    char *first_row = fsh_site_slot(block, site, 0, 0);
    Vector idle = {0};
    for (int lane = mask.first & -GROUP; lane < mask.end; lane += GROUP) {
        FshEightSlots words[WORDS];
#pragma GCC unroll 4
        for (int i = 0; i < WORDS; i++)
            words[i] = __builtin_shufflevector(
                *(Vector *)vector_of((char *)memory, index, mask.flags, lane + i, bytes, &idle),
                *(Vector *)vector_of((char *)memory, index, mask.flags, lane + i + 4, bytes, &idle),
                0, 1, 2, 3, 4, 5, 6, 7);
        fsh_transpose_squares(words);
        char *slots = first_row + lane * sizeof(uint32_t);
#pragma GCC unroll 4
        for (int i = 0; i < WORDS; i++) {
            if (bytes == 4) {
                *(FshEightSlots *)(slots + i * row) = words[i];
            } else {
                *(FshEightSlots *)(slots + row * 2 * i) = words[i] & 0xffff;
                *(FshEightSlots *)(slots + row * (2 * i + 1)) = words[i] >> 16;
            }
        }
    }
}

void fsh_load_vectors(const FshBlockState *block, const FshSite *site, const char *memory)
{
    load_vectors(block, site, memory);
}

FSH_VECTORISED static void store_vectors(const FshBlockState *block, const FshSite *site,
                                         char *memory)
{
    const FshMask mask = *block->mask;
    const int64_t *index = (const int64_t *)(block->frame + site->index.offset);
    const int64_t bytes = site->element_bytes;
    const int64_t row = site->value_bytes;
    const char *first_row = fsh_site_slot(block, site, 0, 0);
    Vector idle;
    for (int lane = mask.first & -GROUP; lane < mask.end; lane += GROUP) {
        const char *slots = first_row + lane * sizeof(uint32_t);
        FshEightSlots words[WORDS];
#pragma GCC unroll 4
        for (int i = 0; i < WORDS; i++) {
            if (bytes == 4)
                words[i] = *(const FshEightSlots *)(slots + i * row);
            else
                words[i] = (*(const FshEightSlots *)(slots + row * 2 * i) & 0xffff) |
                           *(const FshEightSlots *)(slots + row * (2 * i + 1)) << 16;
        }
        fsh_transpose_squares(words);
        /* In the order of the lanes, so that of those with one address the last stays. */
#pragma GCC unroll 4
        for (int i = 0; i < WORDS; i++)
            *(Vector *)vector_of(memory, index, mask.flags, lane + i, bytes, &idle) =
                __builtin_shufflevector(words[i], words[i], 0, 1, 2, 3);
#pragma GCC unroll 4
        for (int i = 0; i < WORDS; i++)
            *(Vector *)vector_of(memory, index, mask.flags, lane + i + 4, bytes, &idle) =
                __builtin_shufflevector(words[i], words[i], 4, 5, 6, 7);
    }
}

void fsh_store_vectors(const FshBlockState *block, const FshSite *site, char *memory)
{
    store_vectors(block, site, memory);
}
