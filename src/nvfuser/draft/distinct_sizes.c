/* The fusion was built with sizes that fit, and its constraints say which must stay equal. Each set
 * of equals in turn tries the primes that no other has, then their multiples, and takes the first
 * with which every constraint still holds.
 *
 * For matmul(A[i0, i1], B[i2, i3]) with vectors of 4 along i3, the sets are {i0}, {i1, i2} and
 * {i3}, and they get 7, 11 and 4 * 13. */
#include "nvfuser/draft/distinct_sizes.h"

#include "base/saturating.h"
#include "ir/constraint.h"

enum { MOST_ELEMENTS = 1 << 22, MOST_WORK = 1 << 24, LONGEST_EXTENT = 64, WIDEST_VECTOR = 64 };

/* 3 and 5 are common factors of splits, so they come only when a tensor would grow too large. */
static const int primes[] = {7,  11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47,
                             53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 5,  3};

typedef struct {
    const FshFusion *fusion;
    FshScalarList symbols;
    GHashTable *positions; /* a symbol -> 1 + its position */
    int *leaders;          /* by position: the first of its equals */
    int64_t *widths;       /* by leader: what its size must be a multiple of */
    bool is_taken[G_N_ELEMENTS(primes)];
    int64_t most_elements;
    int64_t work;
} Search;

static int leader_of(const Search *search, const FshScalar *scalar)
{
    int at = GPOINTER_TO_INT(g_hash_table_lookup(search->positions, scalar)) - 1;
    while (at >= 0 && search->leaders[at] != at)
        at = search->leaders[at] = search->leaders[search->leaders[at]];
    return at;
}

/* Two extents of one form are equal if their symbols are. */
static void equate(Search *search, const FshScalar *a, const FshScalar *b)
{
    int first = leader_of(search, a);
    int second = leader_of(search, b);
    if (first >= 0 && second >= 0 && fsh_size(a) == fsh_size(b))
        search->leaders[MAX(first, second)] = MIN(first, second);
    if (a->kind == FSH_SCALAR_OPERATION && b->kind == a->kind && a->op == b->op &&
        a->operation_count <= LONGEST_EXTENT)
        for (int i = 0; i < fsh_operator_info(a->op)->arity; i++)
            equate(search, a->operands[i], b->operands[i]);
}

static void require_width(Search *search, const FshScalar *extent, int64_t width)
{
    int leader = leader_of(search, extent);
    if (leader >= 0)
        search->widths[leader] = MAX(search->widths[leader], width);
    if (extent->kind != FSH_SCALAR_OPERATION || extent->operation_count > LONGEST_EXTENT)
        return;
    /* The inner factor of a product is enough. */
    for (int i = extent->op == FSH_OP_MUL; i < fsh_operator_info(extent->op)->arity; i++)
        require_width(search, extent->operands[i], width);
}

static void find_vectors(Search *search, const FshTensor *tensor)
{
    FSH_EACH (loop, tensor->loop) {
        int64_t width = fsh_size(loop->extent);
        if (loop->parallel != FSH_VECTORIZE || !loop->extent->is_constant || width > WIDEST_VECTOR)
            continue;
        const FshAxis *axis = loop;
        while (axis->definition) {
            const FshTransform *transform = axis->definition;
            axis = transform->inputs[transform->input_count - 1];
            axis = axis->kind == FSH_AXIS_BROADCAST ? transform->inputs[0] : axis;
        }
        require_width(search, axis->extent, width);
    }
}

static int64_t largest_tensor(const FshFusion *fusion)
{
    int64_t largest = 0;
    FSH_EACH (tensor, fusion->tensors) {
        int64_t count = 1;
        FSH_EACH (axis, tensor->logical)
            count = fsh_saturating_mul(count, fsh_axis_size(axis));
        largest = MAX(largest, count);
    }
    return largest;
}

static void bind_equals(Search *search, int leader, int64_t size)
{
    FSH_EACH (symbol, search->symbols)
        if (leader_of(search, symbol) == leader) {
            fsh_rebind(search->fusion->scalars, symbol, (FshValue){symbol->value.dtype, {size}});
            search->work += search->fusion->tensors.count + search->symbols.count;
        }
}

static bool try_primes(Search *search, int leader, int64_t factor)
{
    for (size_t i = 0; i < G_N_ELEMENTS(primes) && search->work < MOST_WORK; i++) {
        if (search->is_taken[i])
            continue;
        bind_equals(search, leader, fsh_saturating_mul(primes[i], factor));
        search->work += search->fusion->constraints.count;
        if (fsh_check_bindings(search->fusion, NULL) &&
            largest_tensor(search->fusion) <= search->most_elements)
            return search->is_taken[i] = true;
    }
    return false;
}

static void choose_size(Search *search, int leader)
{
    int64_t present = fsh_size(search->symbols.items[leader]);
    int64_t width = MAX(search->widths[leader], 1);
    int64_t factor = width;
    for (; factor <= MIN(present, WIDEST_VECTOR) || factor == width; factor *= 2)
        if (try_primes(search, leader, factor))
            return;
    if (present % width != 0 || present < 1 || !try_primes(search, leader, present))
        bind_equals(search, leader, present);
}

const int64_t *fsh_distinct_sizes(FshArena *arena, const FshFusion *fusion, FshScalarList symbols)
{
    Search search = {fusion,
                     symbols,
                     fsh_arena_table(arena, NULL, NULL),
                     FSH_NEW_ARRAY(arena, int, symbols.count),
                     FSH_NEW_ARRAY(arena, int64_t, symbols.count),
                     .most_elements = MAX(largest_tensor(fusion), MOST_ELEMENTS)};
    FshValue *before = FSH_NEW_ARRAY(arena, FshValue, symbols.count);
    for (int i = 0; i < symbols.count; i++) {
        g_hash_table_insert(search.positions, (void *)symbols.items[i], GINT_TO_POINTER(i + 1));
        search.leaders[i] = i;
        before[i] = symbols.items[i]->value;
    }
    FSH_EACH (constraint, fusion->constraints)
        if (constraint->relation == FSH_EQUALS)
            equate(&search, constraint->left, constraint->right);
    FSH_EACH (tensor, fusion->tensors) {
        find_vectors(&search, tensor);
        FSH_EACH (axis, tensor->root)
            for (size_t i = 0; i < G_N_ELEMENTS(primes) && leader_of(&search, axis->extent) < 0;
                 i++)
                search.is_taken[i] |= axis->extent->kind != FSH_SCALAR_OPERATION &&
                                      fsh_size(axis->extent) == primes[i];
    }
    for (int i = 0; i < symbols.count && search.work < MOST_WORK; i++)
        if (search.leaders[i] == i)
            choose_size(&search, i);

    int64_t *sizes = FSH_NEW_ARRAY(arena, int64_t, symbols.count);
    for (int i = 0; i < symbols.count; i++) {
        sizes[i] = fsh_size(symbols.items[i]);
        if (sizes[i] != before[i].integer)
            fsh_rebind(fusion->scalars, symbols.items[i], before[i]);
    }
    return sizes;
}
