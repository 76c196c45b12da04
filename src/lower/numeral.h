/* An index as digits in a mixed radix. However reshapes cut an index by constants and regroup the
 * pieces, the same digits give the same pointer. */
#pragma once

#include "base/arena.h"

typedef struct FshNumeral FshNumeral;
typedef struct FshTerm FshTerm;

/* (whole / stride) % span. A span of 0 has no limit, and only the last digit can have it. */
typedef struct {
    const FshNumeral *whole;
    int64_t stride;
    int64_t span;
    bool is_highest; /* whole / stride is below the span already */
} FshNumeralDigit;
typedef FSH_LIST(FshNumeralDigit) FshNumeralDigits; /* the lowest first */

struct FshNumeral {
    FshNumeralDigits digits;
    const FshTerm *unknown; /* that it stands for, if it is its own only digit */
    bool divides;           /* it takes a quotient or a remainder to write */
};

typedef struct FshNumerals FshNumerals;

FshNumerals *fsh_numerals_new(FshArena *arena);

/* For a term that is not taken apart. It is equal to no other. */
const FshNumeral *fsh_numeral_unknown(FshNumerals *numerals, const FshTerm *term);

/* outer * size + inner, where `inner` is below `size`. Sizes are positive. */
const FshNumeral *fsh_numeral_join(FshNumerals *numerals, const FshNumeral *outer,
                                   const FshNumeral *inner, int64_t size);
const FshNumeral *fsh_numeral_quotient(FshNumerals *numerals, const FshNumeral *whole,
                                       int64_t size);
const FshNumeral *fsh_numeral_remainder(FshNumerals *numerals, const FshNumeral *whole,
                                        int64_t size);
