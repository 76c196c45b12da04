#include "lower/lanes.h"

#include "ir/notation.h"
#include "lower/frame.h"

enum { MOST_LANES = 16 };

typedef enum {
    UNIFORM,  /* the same in all lanes */
    COUNTING, /* a multiple of the width, plus the lane */
    MIXED,
} Variation;

bool fsh_prove_multiple(FshLaneProof *proof, const FshScalar *size)
{
    if (fsh_always_divides(proof->width, size))
        return true;
    if (size->is_constant) {
        proof->misfit = size;
        return false;
    }
    FSH_PUSH(proof->arena, proof->multiples, size);
    return true;
}

static Variation variation_of(FshLaneProof *proof, const FshTerm *term, GHashTable *known);

static Variation derive_variation(FshLaneProof *proof, const FshTerm *term, GHashTable *known)
{
    if (term->kind == FSH_TERM_OPAQUE) {
        bool is_uniform =
            term->a ? variation_of(proof, term->a, known) == UNIFORM : term->expr->is_stable;
        return is_uniform ? UNIFORM : MIXED;
    }
    Variation a = variation_of(proof, term->a, known);
    Variation b = term->b ? variation_of(proof, term->b, known) : UNIFORM;
    if (a == UNIFORM && b == UNIFORM)
        return UNIFORM;
    bool counts = term->kind == FSH_TERM_COMPOSE ? a == UNIFORM && b == COUNTING
                                                 : a == COUNTING && term->kind != FSH_TERM_SWIZZLE;
    if (!counts || !fsh_prove_multiple(proof, term->size))
        return MIXED;
    return term->kind == FSH_TERM_QUOTIENT ? UNIFORM : COUNTING;
}

static Variation variation_of(FshLaneProof *proof, const FshTerm *term, GHashTable *known)
{
    if (term == proof->lane)
        return COUNTING;
    if (term->kind < FSH_TERM_OPAQUE)
        return UNIFORM;
    if (!g_hash_table_contains(known, term))
        g_hash_table_insert(known, (void *)term,
                            GINT_TO_POINTER(derive_variation(proof, term, known)));
    return GPOINTER_TO_INT(g_hash_table_lookup(known, term));
}

static Variation variation(FshLaneProof *proof, const FshTerm *term)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    return variation_of(proof, term, known);
}

bool fsh_prove_contiguous(FshLaneProof *proof, FshAddress address)
{
    int counting = 0;
    FSH_EACH (part, address.parts) {
        Variation how = variation(proof, part.index);
        if (how == MIXED || (how == COUNTING && !fsh_is_literal(part.stride, 1)))
            return false;
        counting += how == COUNTING;
    }
    if (counting != 1)
        return false;
    FSH_EACH (part, address.parts)
        if (part.index->kind != FSH_TERM_ZERO && variation(proof, part.index) == UNIFORM &&
            !fsh_prove_multiple(proof, part.stride))
            return false;
    return fsh_prove_multiple(proof, address.offset);
}

const FshScalar *fsh_lane_stride(FshArena *arena, const FshTerm *lane, FshAddress address)
{
    FshLaneProof proof = {arena, lane, 1, {0}, NULL};
    FSH_EACH (part, address.parts)
        if (variation(&proof, part.index) == COUNTING)
            return part.stride;
    return NULL;
}

bool fsh_prove_unanimous(FshLaneProof *proof, FshTestList tests)
{
    FSH_EACH (test, tests) {
        Variation how = test.kind == FSH_TEST_LAST_BLOCK ? UNIFORM : variation(proof, test.index);
        if (how == UNIFORM || (how == COUNTING && test.kind == FSH_TEST_PAD_START))
            continue;
        if (how == MIXED || test.kind > FSH_TEST_PAD_END || !fsh_prove_multiple(proof, test.bound))
            return false;
    }
    return true;
}

bool fsh_proof_holds_now(const FshLaneProof *proof)
{
    FSH_EACH (size, proof->multiples)
        if (fsh_size(size) % proof->width != 0)
            return false;
    return true;
}

static int required_divisor(const FshLowering *lowering, const FshScalar *size)
{
    return MAX(1, GPOINTER_TO_INT(g_hash_table_lookup(lowering->multiples, size)));
}

void fsh_require_proof(FshLowering *lowering, const FshLaneProof *proof, const char *reason)
{
    FshArena *arena = lowering->arena;
    FSH_EACH (size, proof->multiples) {
        if (proof->width > required_divisor(lowering, size))
            g_hash_table_insert(lowering->multiples, (void *)size, GINT_TO_POINTER(proof->width));
        fsh_require_at_launch(lowering, fsh_size(size) % proof->width == 0,
                              fsh_arena_printf(arena, "%s is a multiple of %d",
                                               fsh_scalar_text(arena, size), proof->width),
                              reason);
    }
}

FshTest fsh_test_for_whole_vector(FshLowering *lowering, FshTest test, const FshLoop *loop)
{
    if (!fsh_loop_iterates(loop) || !loop->extent->is_constant ||
        fsh_size(loop->extent) > MOST_LANES || fsh_size(loop->extent) == 0)
        return test;
    FshLaneProof proof = {lowering->arena, loop->index, (int)fsh_size(loop->extent), {0}, NULL};
    if (!fsh_prove_unanimous(&proof, (FshTestList){&test, 1, 1}))
        return test;
    FSH_EACH (size, proof.multiples)
        if (required_divisor(lowering, size) % proof.width != 0)
            return test;
    const FshTerm *zero = fsh_term_zero(lowering->kernel->terms);
    test.index = fsh_term_replace(lowering->kernel->terms, test.index, 1, &loop->index, &zero);
    return test;
}
