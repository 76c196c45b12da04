/* An index as digits in a mixed radix. However reshapes cut an index by constants and regroup the
 * pieces, the same digits give the same pointer. */
#pragma once

#include "base/arena.h"

typedef struct FshMixedRadix FshMixedRadix;
typedef struct FshSymIndex FshSymIndex;

/* (whole / stride) % span. A span of 0 has no limit, and only the last digit can have it. */
typedef struct {
    const FshMixedRadix *whole;
    int64_t stride;
    int64_t span;
    bool is_highest; /* whole / stride is below the span already */
} FshMixedRadixDigit;
typedef FSH_LIST(FshMixedRadixDigit) FshMixedRadixDigits; /* the lowest first */

struct FshMixedRadix {
    FshMixedRadixDigits digits;
    const FshSymIndex *unknown; /* that it stands for, if it is its own only digit */
    bool divides;               /* it takes a quotient or a remainder to write */
};

typedef struct FshMixedRadixPool FshMixedRadixPool;

FshMixedRadixPool *fsh_radix_pool_new(FshArena *arena);

/* For a symbolic index that is not taken apart. It is equal to no other. */
const FshMixedRadix *fsh_mixed_radix_unknown(FshMixedRadixPool *radix_pool,
                                             const FshSymIndex *sym_index);

/* outer * size + inner, where `inner` is below `size`. Sizes are positive. */
const FshMixedRadix *fsh_mixed_radix_join(FshMixedRadixPool *radix_pool, const FshMixedRadix *outer,
                                          const FshMixedRadix *inner, int64_t size);
const FshMixedRadix *fsh_mixed_radix_quotient(FshMixedRadixPool *radix_pool,
                                              const FshMixedRadix *whole, int64_t size);
const FshMixedRadix *fsh_mixed_radix_remainder(FshMixedRadixPool *radix_pool,
                                               const FshMixedRadix *whole, int64_t size);
