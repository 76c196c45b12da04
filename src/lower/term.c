#include "lower/term.h"

struct FshTerms {
    FshArena *arena;
    FshScalarPool *scalars;
    GHashTable *interned; /* each term that was asked for, to the one that stands for it */
    FshNumerals *numerals;
    FshTerm zero;
};

static guint hash_term(gconstpointer key)
{
    const FshTerm *term = key;
    const void *fields[] = {term->loop, term->a, term->b, term->size};
    guint hash = (guint)term->kind * 16 + (guint)term->hardware;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        hash = hash * 1000003 + g_direct_hash(fields[i]);
    return hash;
}

static gboolean equal_terms(gconstpointer first, gconstpointer second)
{
    const FshTerm *x = first;
    const FshTerm *y = second;
    return x->kind == y->kind && x->hardware == y->hardware && x->loop == y->loop && x->a == y->a &&
           x->b == y->b && x->size == y->size;
}

FshTerms *fsh_terms_new(FshArena *arena, FshScalarPool *scalars)
{
    FshTerms *terms = FSH_NEW(arena, FshTerms);
    terms->arena = arena;
    terms->scalars = scalars;
    terms->interned = fsh_arena_table(arena, hash_term, equal_terms);
    terms->numerals = fsh_numerals_new(arena);
    terms->zero.numeral = fsh_numeral_unknown(terms->numerals, &terms->zero);
    return terms;
}

static FshTerm *new_term(FshTerms *terms, FshTerm model)
{
    FshTerm *term = fsh_arena_copy(terms->arena, &model, sizeof model);
    int64_t size = term->size && term->size->is_constant ? fsh_size(term->size) : 0;
    if (size <= 0 || term->kind == FSH_TERM_SHIFT) {
        term->numeral = fsh_numeral_unknown(terms->numerals, term);
    } else if (term->kind == FSH_TERM_COMPOSE) {
        term->numeral = fsh_numeral_join(terms->numerals, term->a->numeral, term->b->numeral, size);
        term->divides = term->a->divides || term->b->divides;
    } else {
        term->numeral = (term->kind == FSH_TERM_QUOTIENT
                             ? fsh_numeral_quotient
                             : fsh_numeral_remainder)(terms->numerals, term->a->numeral, size);
        term->divides = true;
    }
    return term;
}

/* For a numeral that does not divide. */
static const FshTerm *spell(FshTerms *terms, const FshNumeral *numeral)
{
    if (numeral->unknown)
        return numeral->unknown;
    const FshTerm *sum = &terms->zero;
    for (int i = numeral->digits.count - 1; i >= 0; i--) {
        FshNumeralDigit digit = numeral->digits.items[i];
        sum = fsh_term_join(terms, sum, spell(terms, digit.whole),
                            fsh_integer(terms->scalars, digit.span));
    }
    return sum;
}

/* A term stays as the transforms made it, unless all its divisions cancel. */
static const FshTerm *intern(FshTerms *terms, FshTerm wanted)
{
    const FshTerm *found = g_hash_table_lookup(terms->interned, &wanted);
    if (!found) {
        FshTerm *term = new_term(terms, wanted);
        found = term->divides && !term->numeral->divides ? spell(terms, term->numeral) : term;
        g_hash_table_insert(terms->interned, term, (void *)found);
    }
    return found;
}

const FshTerm *fsh_term_zero(FshTerms *terms)
{
    return &terms->zero;
}

const FshTerm *fsh_term_loop(FshTerms *terms, const FshLoop *loop)
{
    return intern(terms, (FshTerm){.kind = FSH_TERM_LOOP, .loop = loop});
}

const FshTerm *fsh_term_hardware(FshTerms *terms, FshParallelType type)
{
    return intern(terms, (FshTerm){.kind = FSH_TERM_HARDWARE, .hardware = type});
}

FshTerm *fsh_term_opaque(FshTerms *terms, const FshExpr *expr)
{
    return new_term(terms, (FshTerm){.kind = FSH_TERM_OPAQUE, .expr = expr});
}

const FshTerm *fsh_term_shift(FshTerms *terms, const FshTerm *term, const FshScalar *amount)
{
    if (fsh_is_literal(amount, 0))
        return term;
    return intern(terms, (FshTerm){.kind = FSH_TERM_SHIFT, .a = term, .size = amount});
}

const FshTerm *fsh_term_swizzle(FshTerms *terms, const FshTerm *term, const FshTerm *by)
{
    return intern(terms, (FshTerm){.kind = FSH_TERM_SWIZZLE, .a = term, .b = by});
}

const FshTerm *fsh_term_join(FshTerms *terms, const FshTerm *outer, const FshTerm *inner,
                             const FshScalar *inner_size)
{
    if (outer->kind == FSH_TERM_ZERO)
        return inner;
    if (fsh_is_literal(inner_size, 1) && inner->kind == FSH_TERM_ZERO)
        return outer;
    if (outer->kind == FSH_TERM_QUOTIENT && inner->kind == FSH_TERM_REMAINDER &&
        outer->a == inner->a && outer->size == inner_size && inner->size == inner_size)
        return outer->a;
    return intern(terms,
                  (FshTerm){.kind = FSH_TERM_COMPOSE, .a = outer, .b = inner, .size = inner_size});
}

void fsh_term_divide(FshTerms *terms, const FshTerm *whole, const FshScalar *outer_size,
                     const FshScalar *inner_size, const FshTerm **outer, const FshTerm **inner)
{
    *outer = *inner = &terms->zero;
    if (whole->kind == FSH_TERM_ZERO)
        return;
    if (whole->kind == FSH_TERM_COMPOSE && whole->size == inner_size) {
        *outer = whole->a;
        *inner = whole->b;
    } else if (fsh_is_literal(inner_size, 1)) {
        *outer = whole;
    } else if (outer_size && fsh_is_literal(outer_size, 1)) {
        *inner = whole;
    } else {
        *outer =
            intern(terms, (FshTerm){.kind = FSH_TERM_QUOTIENT, .a = whole, .size = inner_size});
        *inner =
            intern(terms, (FshTerm){.kind = FSH_TERM_REMAINDER, .a = whole, .size = inner_size});
    }
}

static const FshTerm *rebuild(FshTerms *terms, const FshTerm *term, const FshTerm *a,
                              const FshTerm *b)
{
    if (term->kind == FSH_TERM_SHIFT)
        return fsh_term_shift(terms, a, term->size);
    if (term->kind == FSH_TERM_COMPOSE)
        return fsh_term_join(terms, a, b, term->size);
    if (term->kind == FSH_TERM_SWIZZLE)
        return fsh_term_swizzle(terms, a, b);
    const FshTerm *halves[2];
    fsh_term_divide(terms, a, NULL, term->size, &halves[0], &halves[1]);
    return halves[term->kind == FSH_TERM_REMAINDER];
}

static const FshTerm *replace(FshTerms *terms, const FshTerm *term, GHashTable *results)
{
    const FshTerm *result = g_hash_table_lookup(results, term);
    if (result || !term || term->kind <= FSH_TERM_OPAQUE)
        return result ? result : term;
    const FshTerm *a = replace(terms, term->a, results);
    result = rebuild(terms, term, a, replace(terms, term->b, results));
    g_hash_table_insert(results, (void *)term, (void *)result);
    return result;
}

const FshTerm *fsh_term_replace(FshTerms *terms, const FshTerm *term, int count,
                                const FshTerm *const *from, const FshTerm *const *to)
{
    g_autoptr(GHashTable) results = g_hash_table_new(NULL, NULL);
    for (int i = count - 1; i >= 0; i--)
        g_hash_table_insert(results, (void *)from[i], (void *)to[i]);
    return replace(terms, term, results);
}

static bool uses(const FshTerm *term, const FshTerm *part, GHashTable *seen)
{
    return term && g_hash_table_add(seen, (void *)term) &&
           (term == part || uses(term->a, part, seen) || uses(term->b, part, seen));
}

bool fsh_term_uses(const FshTerm *term, const FshTerm *part)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return uses(term, part, seen);
}
