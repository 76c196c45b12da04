/* Decides whether two indices that went through different reshapes are the same index. Lowering
 * asks this of every read and its write, so "equal" must never be wrong. "Not equal" may be, and
 * then the value has to pass through shared or global memory.
 *
 * An index is a list of digits, the lowest first, and a digit is (whole / stride) % span. Three
 * rules keep the list in one form, so that equal indices are interned as one pointer:
 *
 * - Dividing by n cuts the list where the spans so far multiply to n, splitting a digit if need be.
 *   Where n shares no such factor, the rest of the list becomes the whole of two new digits.
 * - Neighbours that continue each other, of one whole and with stride2 = stride1 * span1, fuse.
 * - A digit of a whole that has digits of its own is replaced by those, if its ends fall on theirs.
 *
 * Take an index i over 24 elements, viewed as [4, 6] and then as [2, 12]:
 *
 *     i % 6, i / 6            the digits (i, stride 1, span 6) and (i, stride 6, no limit)
 *     (i / 6) * 6 + i % 6     joining lists both; they continue each other, so this is i again
 *     that / 12               one digit (i, stride 12, no limit): the same pointer as i / 12
 *
 * The rules hold while each digit is below its span, which the predicates ensure. */
#include "lower/mixed_radix.h"

#include "base/saturating.h"

struct FshMixedRadixPool {
    FshArena *arena;
    GHashTable *interned;
};

static guint hash_form(gconstpointer key)
{
    guint hash = 0;
    FSH_EACH (digit, ((const FshMixedRadix *)key)->digits)
        hash = hash * 1000003 + g_direct_hash(digit.whole) + (guint)digit.stride * 31 +
               (guint)digit.span;
    return hash;
}

static gboolean equal_forms(gconstpointer first, gconstpointer second)
{
    FshMixedRadixDigits ours = ((const FshMixedRadix *)first)->digits;
    FshMixedRadixDigits theirs = ((const FshMixedRadix *)second)->digits;
    bool is_equal = ours.count == theirs.count;
    for (int i = 0; is_equal && i < ours.count; i++) {
        FshMixedRadixDigit a = ours.items[i];
        FshMixedRadixDigit b = theirs.items[i];
        is_equal = a.whole == b.whole && a.stride == b.stride && a.span == b.span &&
                   a.is_highest == b.is_highest;
    }
    return is_equal;
}

FshMixedRadixPool *fsh_radix_pool_new(FshArena *arena)
{
    FshMixedRadixPool *radix_pool = FSH_NEW(arena, FshMixedRadixPool);
    *radix_pool = (FshMixedRadixPool){arena, fsh_arena_table(arena, hash_form, equal_forms)};
    return radix_pool;
}

const FshMixedRadix *fsh_mixed_radix_unknown(FshMixedRadixPool *radix_pool,
                                             const FshSymIndex *sym_index)
{
    FshMixedRadix *unknown = FSH_NEW(radix_pool->arena, FshMixedRadix);
    FSH_PUSH(radix_pool->arena, unknown->digits, (FshMixedRadixDigit){unknown, 1, 0, true});
    unknown->unknown = sym_index;
    g_hash_table_add(radix_pool->interned, unknown);
    return unknown;
}

typedef struct {
    FshMixedRadixDigits low;
    FshMixedRadixDigits high;
    int64_t rest; /* of the divisor: `high` has yet to be divided by it */
} Cut;

/* Goes as far as the divisor and the spans have factors in common. */
static Cut cut(FshArena *arena, FshMixedRadixDigits digits, int64_t divisor)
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
            FSH_PUSH(arena, result.low,
                     (FshMixedRadixDigit){digit.whole, digit.stride, taken, false});
        digit.stride = fsh_saturating_mul(digit.stride, taken);
        digit.span /= taken;
        FSH_PUSH(arena, result.high, digit);
    }
    return result;
}

static bool continues(FshMixedRadixDigit low, FshMixedRadixDigit high)
{
    return high.whole == low.whole && high.stride == fsh_saturating_mul(low.stride, low.span);
}

/* The digits of its whole that `digit` stands for, unless its ends fall between theirs. */
static bool expand(FshArena *arena, FshMixedRadixDigit digit, FshMixedRadixDigits *parts)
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
    /* The digits above a highest one are 0. They may go only if they are the upper part of the last
     * digit: any other stands for a loop, whose index a reader has to find here. */
    FSH_LAST(*parts).is_highest = above.high.items[0].is_highest;
    return above.high.count == 1 && continues(FSH_LAST(*parts), above.high.items[0]);
}

static void append_all(FshArena *arena, FshMixedRadixDigits *digits, FshMixedRadixDigits more);

static void append(FshArena *arena, FshMixedRadixDigits *digits, FshMixedRadixDigit digit)
{
    if (digits->count > 0 && continues(FSH_LAST(*digits), digit)) {
        FshMixedRadixDigit low = digits->items[--digits->count];
        digit.stride = low.stride;
        digit.span = fsh_saturating_mul(low.span, digit.span);
    }
    FshMixedRadixDigits parts;
    if (expand(arena, digit, &parts))
        append_all(arena, digits, parts);
    else
        FSH_PUSH(arena, *digits, digit);
}

static void append_all(FshArena *arena, FshMixedRadixDigits *digits, FshMixedRadixDigits more)
{
    FSH_EACH (digit, more)
        append(arena, digits, digit);
}

static const FshMixedRadix *form_of(FshMixedRadixPool *radix_pool, FshMixedRadixDigits raw)
{
    FshMixedRadix wanted = {0};
    append_all(radix_pool->arena, &wanted.digits, raw);
    while (wanted.digits.count > 0 && FSH_LAST(wanted.digits).is_highest &&
           FSH_LAST(wanted.digits).span > 0) {
        FshMixedRadixDigit last = wanted.digits.items[--wanted.digits.count];
        last.span = 0;
        append(radix_pool->arena, &wanted.digits, last);
    }
    FshMixedRadix *mixed_radix = g_hash_table_lookup(radix_pool->interned, &wanted);
    if (!mixed_radix) {
        FSH_EACH (digit, wanted.digits)
            wanted.divides |= digit.whole->divides || digit.stride > 1 || !digit.is_highest;
        mixed_radix = fsh_arena_copy(radix_pool->arena, &wanted, sizeof wanted);
        g_hash_table_add(radix_pool->interned, mixed_radix);
    }
    return mixed_radix;
}

/* The digits that the divisor does not part evenly become the whole of two new ones. */
static Cut divide(FshMixedRadixPool *radix_pool, const FshMixedRadix *whole, int64_t divisor)
{
    Cut halves = cut(radix_pool->arena, whole->digits, divisor);
    if (halves.rest > 1) {
        const FshMixedRadix *uneven = form_of(radix_pool, halves.high);
        FSH_PUSH(radix_pool->arena, halves.low,
                 (FshMixedRadixDigit){uneven, 1, halves.rest, false});
        halves.high = (FshMixedRadixDigits){0};
        FSH_PUSH(radix_pool->arena, halves.high,
                 (FshMixedRadixDigit){uneven, halves.rest, 0, true});
    }
    return halves;
}

const FshMixedRadix *fsh_mixed_radix_quotient(FshMixedRadixPool *radix_pool,
                                              const FshMixedRadix *whole, int64_t size)
{
    return form_of(radix_pool, divide(radix_pool, whole, size).high);
}

const FshMixedRadix *fsh_mixed_radix_remainder(FshMixedRadixPool *radix_pool,
                                               const FshMixedRadix *whole, int64_t size)
{
    return form_of(radix_pool, divide(radix_pool, whole, size).low);
}

const FshMixedRadix *fsh_mixed_radix_join(FshMixedRadixPool *radix_pool, const FshMixedRadix *outer,
                                          const FshMixedRadix *inner, int64_t size)
{
    FshMixedRadixDigits digits = {0};
    if (size > 1)
        FSH_PUSH(radix_pool->arena, digits, (FshMixedRadixDigit){inner, 1, size, true});
    FSH_PUSH_ALL(radix_pool->arena, digits, outer->digits);
    return form_of(radix_pool, digits);
}
