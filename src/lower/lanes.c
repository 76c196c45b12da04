#include "lower/lanes.h"

#include "ir/notation.h"
#include "lower/traversal.h"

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

static Variation variation_of(FshLaneProof *proof, const FshSymIndex *sym_index, GHashTable *known);

static Variation derive_variation(FshLaneProof *proof, const FshSymIndex *sym_index,
                                  GHashTable *known)
{
    if (sym_index->kind == FSH_SYM_INDEX_OPAQUE) {
        bool is_uniform = sym_index->a ? variation_of(proof, sym_index->a, known) == UNIFORM
                                       : sym_index->expr->is_stable;
        return is_uniform ? UNIFORM : MIXED;
    }
    Variation a = variation_of(proof, sym_index->a, known);
    Variation b = sym_index->b ? variation_of(proof, sym_index->b, known) : UNIFORM;
    if (a == UNIFORM && b == UNIFORM)
        return UNIFORM;
    bool counts = sym_index->kind == FSH_SYM_INDEX_COMPOSE
                      ? a == UNIFORM && b == COUNTING
                      : a == COUNTING && sym_index->kind != FSH_SYM_INDEX_SWIZZLE;
    if (!counts || !fsh_prove_multiple(proof, sym_index->size))
        return MIXED;
    return sym_index->kind == FSH_SYM_INDEX_QUOTIENT ? UNIFORM : COUNTING;
}

static Variation variation_of(FshLaneProof *proof, const FshSymIndex *sym_index, GHashTable *known)
{
    if (sym_index == proof->lane)
        return COUNTING;
    if (sym_index->kind < FSH_SYM_INDEX_OPAQUE)
        return UNIFORM;
    if (!g_hash_table_contains(known, sym_index))
        g_hash_table_insert(known, (void *)sym_index,
                            GINT_TO_POINTER(derive_variation(proof, sym_index, known)));
    return GPOINTER_TO_INT(g_hash_table_lookup(known, sym_index));
}

static Variation variation(FshLaneProof *proof, const FshSymIndex *sym_index)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    return variation_of(proof, sym_index, known);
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
    return !FSH_ANY(part, address.parts,
                    part.index->kind != FSH_SYM_INDEX_ZERO &&
                        variation(proof, part.index) == UNIFORM &&
                        !fsh_prove_multiple(proof, part.stride)) &&
           fsh_prove_multiple(proof, address.offset);
}

const FshScalar *fsh_lane_stride(FshArena *arena, const FshSymIndex *lane, FshAddress address)
{
    FshLaneProof proof = {arena, lane, 1, {0}, NULL};
    FSH_EACH (part, address.parts)
        if (variation(&proof, part.index) == COUNTING)
            return part.stride;
    return NULL;
}

bool fsh_prove_unanimous(FshLaneProof *proof, FshPredicateList predicates)
{
    FSH_EACH (predicate, predicates) {
        Variation how = predicate.kind == FSH_PREDICATE_LAST_BLOCK
                            ? UNIFORM
                            : variation(proof, predicate.index);
        if (how == UNIFORM || (how == COUNTING && predicate.kind == FSH_PREDICATE_PAD_START))
            continue;
        if (how == MIXED || predicate.kind > FSH_PREDICATE_PAD_END ||
            !fsh_prove_multiple(proof, predicate.bound))
            return false;
    }
    return true;
}

bool fsh_proof_holds_now(const FshLaneProof *proof)
{
    return FSH_ALL(size, proof->multiples, fsh_size(size) % proof->width == 0);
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

FshPredicate fsh_predicate_for_whole_vector(FshLowering *lowering, FshPredicate predicate,
                                            const FshLoop *loop)
{
    if (!fsh_loop_iterates(loop) || !loop->extent->is_constant ||
        fsh_size(loop->extent) > MOST_LANES || fsh_size(loop->extent) == 0)
        return predicate;
    FshLaneProof proof = {lowering->arena, loop->index, (int)fsh_size(loop->extent), {0}, NULL};
    if (!fsh_prove_unanimous(&proof, (FshPredicateList){&predicate, 1, 1}))
        return predicate;
    FSH_EACH (size, proof.multiples)
        if (required_divisor(lowering, size) % proof.width != 0)
            return predicate;
    const FshSymIndex *zero = fsh_sym_index_zero(lowering->kernel->sym_pool);
    predicate.index =
        fsh_sym_index_replace(lowering->kernel->sym_pool, predicate.index, 1, &loop->index, &zero);
    return predicate;
}
