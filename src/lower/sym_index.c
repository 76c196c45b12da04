#include "lower/sym_index.h"

struct FshSymIndexPool {
    FshArena *arena;
    FshScalarPool *scalars;
    GHashTable
        *interned; /* each symbolic index that was asked for, to the one that stands for it */
    FshMixedRadixPool *radix_pool;
    FshSymIndex zero;
};

static guint hash_sym_index(gconstpointer key)
{
    const FshSymIndex *sym_index = key;
    const void *fields[] = {sym_index->loop, sym_index->a, sym_index->b, sym_index->size};
    guint hash = (guint)sym_index->kind * 16 + (guint)sym_index->hardware;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        hash = hash * 1000003 + g_direct_hash(fields[i]);
    return hash;
}

static gboolean equal_terms(gconstpointer first, gconstpointer second)
{
    const FshSymIndex *x = first;
    const FshSymIndex *y = second;
    return x->kind == y->kind && x->hardware == y->hardware && x->loop == y->loop && x->a == y->a &&
           x->b == y->b && x->size == y->size;
}

FshSymIndexPool *fsh_sym_index_pool_new(FshArena *arena, FshScalarPool *scalars)
{
    FshSymIndexPool *sym_pool = FSH_NEW(arena, FshSymIndexPool);
    sym_pool->arena = arena;
    sym_pool->scalars = scalars;
    sym_pool->interned = fsh_arena_table(arena, hash_sym_index, equal_terms);
    sym_pool->radix_pool = fsh_radix_pool_new(arena);
    sym_pool->zero.mixed_radix = fsh_mixed_radix_unknown(sym_pool->radix_pool, &sym_pool->zero);
    return sym_pool;
}

static FshSymIndex *new_sym_index(FshSymIndexPool *sym_pool, FshSymIndex model)
{
    FshSymIndex *sym_index = fsh_arena_copy(sym_pool->arena, &model, sizeof model);
    int64_t size = sym_index->size && sym_index->size->is_constant ? fsh_size(sym_index->size) : 0;
    if (size <= 0 || sym_index->kind == FSH_SYM_INDEX_SHIFT) {
        sym_index->mixed_radix = fsh_mixed_radix_unknown(sym_pool->radix_pool, sym_index);
    } else if (sym_index->kind == FSH_SYM_INDEX_COMPOSE) {
        sym_index->mixed_radix = fsh_mixed_radix_join(
            sym_pool->radix_pool, sym_index->a->mixed_radix, sym_index->b->mixed_radix, size);
        sym_index->divides = sym_index->a->divides || sym_index->b->divides;
    } else {
        sym_index->mixed_radix = (sym_index->kind == FSH_SYM_INDEX_QUOTIENT
                                      ? fsh_mixed_radix_quotient
                                      : fsh_mixed_radix_remainder)(sym_pool->radix_pool,
                                                                   sym_index->a->mixed_radix, size);
        sym_index->divides = true;
    }
    return sym_index;
}

/* For a mixed-radix form that does not divide. */
static const FshSymIndex *spell(FshSymIndexPool *sym_pool, const FshMixedRadix *mixed_radix)
{
    if (mixed_radix->unknown)
        return mixed_radix->unknown;
    const FshSymIndex *sum = &sym_pool->zero;
    for (int i = mixed_radix->digits.count - 1; i >= 0; i--) {
        FshMixedRadixDigit digit = mixed_radix->digits.items[i];
        sum = fsh_sym_index_join(sym_pool, sum, spell(sym_pool, digit.whole),
                                 fsh_integer(sym_pool->scalars, digit.span));
    }
    return sum;
}

/* A symbolic index stays as the transforms made it, unless all its divisions cancel. */
static const FshSymIndex *intern(FshSymIndexPool *sym_pool, FshSymIndex wanted)
{
    const FshSymIndex *found = g_hash_table_lookup(sym_pool->interned, &wanted);
    if (!found) {
        FshSymIndex *sym_index = new_sym_index(sym_pool, wanted);
        found = sym_index->divides && !sym_index->mixed_radix->divides
                    ? spell(sym_pool, sym_index->mixed_radix)
                    : sym_index;
        g_hash_table_insert(sym_pool->interned, sym_index, (void *)found);
    }
    return found;
}

const FshSymIndex *fsh_sym_index_zero(FshSymIndexPool *sym_pool)
{
    return &sym_pool->zero;
}

const FshSymIndex *fsh_sym_index_loop(FshSymIndexPool *sym_pool, const FshLoop *loop)
{
    return intern(sym_pool, (FshSymIndex){.kind = FSH_SYM_INDEX_LOOP, .loop = loop});
}

const FshSymIndex *fsh_sym_index_hardware(FshSymIndexPool *sym_pool, FshParallelType type)
{
    return intern(sym_pool, (FshSymIndex){.kind = FSH_SYM_INDEX_HARDWARE, .hardware = type});
}

FshSymIndex *fsh_sym_index_opaque(FshSymIndexPool *sym_pool, const FshExpr *expr)
{
    return new_sym_index(sym_pool, (FshSymIndex){.kind = FSH_SYM_INDEX_OPAQUE, .expr = expr});
}

static bool is_negative_of(const FshScalar *scalar, const FshScalar *other)
{
    return scalar->kind == FSH_SCALAR_OPERATION && scalar->op == FSH_OP_NEG &&
           scalar->operands[0] == other;
}

const FshSymIndex *fsh_sym_index_shift(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                       const FshScalar *amount)
{
    const FshScalar *before = sym_index->kind == FSH_SYM_INDEX_SHIFT ? sym_index->size : NULL;
    if (before && (is_negative_of(before, amount) || is_negative_of(amount, before)))
        return sym_index->a;
    if (before && before->is_constant && amount->is_constant) {
        amount = fsh_integer(sym_pool->scalars, fsh_size(before) + fsh_size(amount));
        sym_index = sym_index->a;
    }
    if (fsh_is_literal(amount, 0))
        return sym_index;
    return intern(sym_pool,
                  (FshSymIndex){.kind = FSH_SYM_INDEX_SHIFT, .a = sym_index, .size = amount});
}

const FshSymIndex *fsh_sym_index_unshift(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                         const FshScalar *amount)
{
    bool is_negated = amount->kind == FSH_SCALAR_OPERATION && amount->op == FSH_OP_NEG;
    return fsh_sym_index_shift(
        sym_pool, sym_index,
        is_negated ? amount->operands[0]
                   : fsh_scalar_apply(sym_pool->scalars, FSH_OP_NEG, &amount, FSH_I64));
}

const FshSymIndex *fsh_sym_index_swizzle(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                         const FshSymIndex *by)
{
    return intern(sym_pool, (FshSymIndex){.kind = FSH_SYM_INDEX_SWIZZLE, .a = sym_index, .b = by});
}

const FshSymIndex *fsh_sym_index_join(FshSymIndexPool *sym_pool, const FshSymIndex *outer,
                                      const FshSymIndex *inner, const FshScalar *inner_size)
{
    if (outer->kind == FSH_SYM_INDEX_ZERO)
        return inner;
    if (fsh_is_literal(inner_size, 1) && inner->kind == FSH_SYM_INDEX_ZERO)
        return outer;
    if (outer->kind == FSH_SYM_INDEX_QUOTIENT && inner->kind == FSH_SYM_INDEX_REMAINDER &&
        outer->a == inner->a && outer->size == inner_size && inner->size == inner_size)
        return outer->a;
    return intern(
        sym_pool,
        (FshSymIndex){.kind = FSH_SYM_INDEX_COMPOSE, .a = outer, .b = inner, .size = inner_size});
}

/* Such a shift moves only the quotient, so a thread can swap the halves of a row that it holds. */
static bool is_shifted_by_multiple(const FshSymIndex *whole, const FshScalar *size)
{
    return whole->kind == FSH_SYM_INDEX_SHIFT && whole->size->is_constant && size->is_constant &&
           fsh_size(size) > 0 && fsh_size(whole->size) % fsh_size(size) == 0;
}

void fsh_sym_index_divide(FshSymIndexPool *sym_pool, const FshSymIndex *whole,
                          const FshScalar *outer_size, const FshScalar *inner_size,
                          const FshSymIndex **outer, const FshSymIndex **inner)
{
    *outer = *inner = &sym_pool->zero;
    if (whole->kind == FSH_SYM_INDEX_ZERO)
        return;
    if (whole->kind == FSH_SYM_INDEX_COMPOSE && whole->size == inner_size) {
        *outer = whole->a;
        *inner = whole->b;
    } else if (fsh_is_literal(inner_size, 1)) {
        *outer = whole;
    } else if (outer_size && fsh_is_literal(outer_size, 1)) {
        *inner = whole;
    } else if (is_shifted_by_multiple(whole, inner_size)) {
        fsh_sym_index_divide(sym_pool, whole->a, NULL, inner_size, outer, inner);
        *outer = fsh_sym_index_shift(
            sym_pool, *outer,
            fsh_integer(sym_pool->scalars, fsh_size(whole->size) / fsh_size(inner_size)));
    } else {
        *outer =
            intern(sym_pool,
                   (FshSymIndex){.kind = FSH_SYM_INDEX_QUOTIENT, .a = whole, .size = inner_size});
        *inner =
            intern(sym_pool,
                   (FshSymIndex){.kind = FSH_SYM_INDEX_REMAINDER, .a = whole, .size = inner_size});
    }
}

static const FshSymIndex *rebuild(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                  const FshSymIndex *a, const FshSymIndex *b)
{
    if (sym_index->kind == FSH_SYM_INDEX_SHIFT)
        return fsh_sym_index_shift(sym_pool, a, sym_index->size);
    if (sym_index->kind == FSH_SYM_INDEX_COMPOSE)
        return fsh_sym_index_join(sym_pool, a, b, sym_index->size);
    if (sym_index->kind == FSH_SYM_INDEX_SWIZZLE)
        return fsh_sym_index_swizzle(sym_pool, a, b);
    const FshSymIndex *halves[2];
    fsh_sym_index_divide(sym_pool, a, NULL, sym_index->size, &halves[0], &halves[1]);
    return halves[sym_index->kind == FSH_SYM_INDEX_REMAINDER];
}

static const FshSymIndex *replace(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                  GHashTable *results)
{
    const FshSymIndex *result = g_hash_table_lookup(results, sym_index);
    if (result || !sym_index || sym_index->kind <= FSH_SYM_INDEX_OPAQUE)
        return result ? result : sym_index;
    const FshSymIndex *a = replace(sym_pool, sym_index->a, results);
    result = rebuild(sym_pool, sym_index, a, replace(sym_pool, sym_index->b, results));
    g_hash_table_insert(results, (void *)sym_index, (void *)result);
    return result;
}

const FshSymIndex *fsh_sym_index_replace(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                         int count, const FshSymIndex *const *from,
                                         const FshSymIndex *const *to)
{
    g_autoptr(GHashTable) results = g_hash_table_new(NULL, NULL);
    for (int i = count - 1; i >= 0; i--)
        g_hash_table_insert(results, (void *)from[i], (void *)to[i]);
    return replace(sym_pool, sym_index, results);
}

static bool uses(const FshSymIndex *sym_index, const FshSymIndex *part, GHashTable *seen)
{
    return sym_index && g_hash_table_add(seen, (void *)sym_index) &&
           (sym_index == part || uses(sym_index->a, part, seen) || uses(sym_index->b, part, seen));
}

bool fsh_sym_index_uses(const FshSymIndex *sym_index, const FshSymIndex *part)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return uses(sym_index, part, seen);
}
