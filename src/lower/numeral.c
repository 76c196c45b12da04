#include "lower/numeral.h"

#include "base/saturating.h"

struct FshNumerals {
    FshArena *arena;
    GHashTable *interned;
};

static guint hash_numeral(gconstpointer key)
{
    guint hash = 0;
    FSH_EACH (digit, ((const FshNumeral *)key)->digits)
        hash = hash * 1000003 + g_direct_hash(digit.whole) + (guint)digit.stride * 31 +
               (guint)digit.span;
    return hash;
}

static gboolean equal_numerals(gconstpointer first, gconstpointer second)
{
    FshNumeralDigits ours = ((const FshNumeral *)first)->digits;
    FshNumeralDigits theirs = ((const FshNumeral *)second)->digits;
    bool is_equal = ours.count == theirs.count;
    for (int i = 0; is_equal && i < ours.count; i++) {
        FshNumeralDigit a = ours.items[i];
        FshNumeralDigit b = theirs.items[i];
        is_equal = a.whole == b.whole && a.stride == b.stride && a.span == b.span &&
                   a.is_highest == b.is_highest;
    }
    return is_equal;
}

FshNumerals *fsh_numerals_new(FshArena *arena)
{
    FshNumerals *numerals = FSH_NEW(arena, FshNumerals);
    *numerals = (FshNumerals){arena, fsh_arena_table(arena, hash_numeral, equal_numerals)};
    return numerals;
}

const FshNumeral *fsh_numeral_unknown(FshNumerals *numerals, const FshTerm *term)
{
    FshNumeral *unknown = FSH_NEW(numerals->arena, FshNumeral);
    FSH_PUSH(numerals->arena, unknown->digits, (FshNumeralDigit){unknown, 1, 0, true});
    unknown->unknown = term;
    g_hash_table_add(numerals->interned, unknown);
    return unknown;
}

typedef struct {
    FshNumeralDigits low;
    FshNumeralDigits high;
    int64_t rest; /* of the divisor: `high` has yet to be divided by it */
} Cut;

/* Goes as far as the divisor and the spans have factors in common. */
static Cut cut(FshArena *arena, FshNumeralDigits digits, int64_t divisor)
{
    Cut result = {.rest = divisor};
    FSH_EACH (digit, digits) {
        int64_t taken = result.high.count > 0 ? 1 : fsh_common_divisor(digit.span, result.rest);
        result.rest /= taken;
        if (taken == digit.span) {
            FSH_PUSH(arena, result.low, digit);
            continue;
        }
        if (taken > 1)
            FSH_PUSH(arena, result.low, (FshNumeralDigit){digit.whole, digit.stride, taken, false});
        digit.stride = fsh_saturating_mul(digit.stride, taken);
        digit.span /= taken;
        FSH_PUSH(arena, result.high, digit);
    }
    return result;
}

static bool continues(FshNumeralDigit low, FshNumeralDigit high)
{
    return high.whole == low.whole && high.stride == fsh_saturating_mul(low.stride, low.span);
}

/* The digits of its whole that `digit` stands for, unless its ends fall between theirs. */
static bool expand(FshArena *arena, FshNumeralDigit digit, FshNumeralDigits *parts)
{
    if (digit.whole->unknown)
        return false;
    Cut below = cut(arena, digit.whole->digits, digit.stride);
    *parts = below.high;
    if (below.rest > 1 || digit.span == 0)
        return below.rest == 1;
    Cut above = cut(arena, below.high, digit.span);
    *parts = above.low;
    if (above.rest > 1 || !digit.is_highest || above.high.count == 0)
        return above.rest == 1;
    /* What is left over is 0. A whole digit among it is kept, so that its loop can be found. */
    FSH_LAST(*parts).is_highest = above.high.items[0].is_highest;
    return above.high.count == 1 && continues(FSH_LAST(*parts), above.high.items[0]);
}

static void append_all(FshArena *arena, FshNumeralDigits *digits, FshNumeralDigits more);

static void append(FshArena *arena, FshNumeralDigits *digits, FshNumeralDigit digit)
{
    if (digits->count > 0 && continues(FSH_LAST(*digits), digit)) {
        FshNumeralDigit low = digits->items[--digits->count];
        digit.stride = low.stride;
        digit.span = fsh_saturating_mul(low.span, digit.span);
    }
    FshNumeralDigits parts;
    if (expand(arena, digit, &parts))
        append_all(arena, digits, parts);
    else
        FSH_PUSH(arena, *digits, digit);
}

static void append_all(FshArena *arena, FshNumeralDigits *digits, FshNumeralDigits more)
{
    FSH_EACH (digit, more)
        append(arena, digits, digit);
}

static const FshNumeral *numeral_of(FshNumerals *numerals, FshNumeralDigits raw)
{
    FshNumeral wanted = {0};
    append_all(numerals->arena, &wanted.digits, raw);
    while (wanted.digits.count > 0 && FSH_LAST(wanted.digits).is_highest &&
           FSH_LAST(wanted.digits).span > 0) {
        FshNumeralDigit last = wanted.digits.items[--wanted.digits.count];
        last.span = 0;
        append(numerals->arena, &wanted.digits, last);
    }
    FshNumeral *numeral = g_hash_table_lookup(numerals->interned, &wanted);
    if (!numeral) {
        FSH_EACH (digit, wanted.digits)
            wanted.divides |= digit.whole->divides || digit.stride > 1 || !digit.is_highest;
        numeral = fsh_arena_copy(numerals->arena, &wanted, sizeof wanted);
        g_hash_table_add(numerals->interned, numeral);
    }
    return numeral;
}

/* The digits that the divisor does not part evenly become the whole of two new ones. */
static Cut divide(FshNumerals *numerals, const FshNumeral *whole, int64_t divisor)
{
    Cut halves = cut(numerals->arena, whole->digits, divisor);
    if (halves.rest > 1) {
        const FshNumeral *uneven = numeral_of(numerals, halves.high);
        FSH_PUSH(numerals->arena, halves.low, (FshNumeralDigit){uneven, 1, halves.rest, false});
        halves.high = (FshNumeralDigits){0};
        FSH_PUSH(numerals->arena, halves.high, (FshNumeralDigit){uneven, halves.rest, 0, true});
    }
    return halves;
}

const FshNumeral *fsh_numeral_quotient(FshNumerals *numerals, const FshNumeral *whole, int64_t size)
{
    return numeral_of(numerals, divide(numerals, whole, size).high);
}

const FshNumeral *fsh_numeral_remainder(FshNumerals *numerals, const FshNumeral *whole,
                                        int64_t size)
{
    return numeral_of(numerals, divide(numerals, whole, size).low);
}

const FshNumeral *fsh_numeral_join(FshNumerals *numerals, const FshNumeral *outer,
                                   const FshNumeral *inner, int64_t size)
{
    FshNumeralDigits digits = {0};
    if (size > 1)
        FSH_PUSH(numerals->arena, digits, (FshNumeralDigit){inner, 1, size, true});
    FSH_EACH (digit, outer->digits)
        FSH_PUSH(numerals->arena, digits, digit);
    return numeral_of(numerals, digits);
}
