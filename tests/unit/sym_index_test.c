/* A symbolic index must mean what its splits and merges do to the index, however it is simplified.
 */
#include "lower/sym_index.h"
#include "support.h"

enum { LOOPS = 3, MOST_AXES = 16, POINTS = 32, TRIALS = 2000 };

typedef struct {
    const FshSymIndex *sym_index;
    int64_t extent;
    int64_t values[POINTS]; /* by plain arithmetic */
} Axis;

typedef struct {
    FshSymIndexPool *sym_pool;
    FshScalarPool *scalars;
    GRand *random;
    Axis loops[LOOPS];
    Axis axes[MOST_AXES];
    int count;
} Nest;

static int below(Nest *nest, int64_t limit)
{
    return g_rand_int_range(nest->random, 0, (int)limit);
}

static Nest new_nest(FshArena *arena, int trial)
{
    static const int64_t extents[] = {2, 3, 4, 6, 8, 10, 12, 32, 45};
    Nest nest = {.scalars = fsh_scalar_pool_new(arena), .count = LOOPS};
    nest.sym_pool = fsh_sym_index_pool_new(arena, nest.scalars);
    nest.random =
        fsh_arena_adopt(arena, g_rand_new_with_seed((guint)trial), (GDestroyNotify)g_rand_free);
    for (int i = 0; i < LOOPS; i++) {
        Axis loop = {.sym_index = fsh_sym_index_opaque(nest.sym_pool, NULL),
                     .extent = extents[below(&nest, G_N_ELEMENTS(extents))]};
        loop.values[0] = loop.extent - 1;
        for (int point = 1; point < POINTS; point++)
            loop.values[point] = below(&nest, loop.extent);
        nest.loops[i] = nest.axes[i] = loop;
    }
    return nest;
}

static void merge(Nest *nest, int position)
{
    Axis *outer = &nest->axes[position];
    Axis inner = outer[1];
    outer->sym_index = fsh_sym_index_join(nest->sym_pool, outer->sym_index, inner.sym_index,
                                          fsh_integer(nest->scalars, inner.extent));
    outer->extent *= inner.extent;
    for (int point = 0; point < POINTS; point++)
        outer->values[point] = outer->values[point] * inner.extent + inner.values[point];
    nest->count--;
    memmove(outer + 1, outer + 2, sizeof(Axis) * (size_t)(nest->count - position - 1));
}

static void split(Nest *nest, int position, int64_t factor)
{
    Axis *halves = &nest->axes[position];
    Axis whole = *halves;
    memmove(halves + 1, halves, sizeof(Axis) * (size_t)(nest->count++ - position));
    halves[0].extent = (whole.extent + factor - 1) / factor;
    halves[1].extent = factor;
    fsh_sym_index_divide(nest->sym_pool, whole.sym_index, NULL, fsh_integer(nest->scalars, factor),
                         &halves[0].sym_index, &halves[1].sym_index);
    for (int point = 0; point < POINTS; point++) {
        halves[0].values[point] = whole.values[point] / factor;
        halves[1].values[point] = whole.values[point] % factor;
    }
}

static int64_t value_of(const Nest *nest, const FshSymIndex *sym_index, int point)
{
    for (int i = 0; i < LOOPS; i++)
        if (sym_index == nest->loops[i].sym_index)
            return nest->loops[i].values[point];
    if (sym_index->kind == FSH_SYM_INDEX_ZERO)
        return 0;
    int64_t a = value_of(nest, sym_index->a, point);
    int64_t size = fsh_size(sym_index->size);
    if (sym_index->kind == FSH_SYM_INDEX_COMPOSE)
        return a * size + value_of(nest, sym_index->b, point);
    return sym_index->kind == FSH_SYM_INDEX_QUOTIENT ? a / size : a % size;
}

static bool values_agree(const Nest *nest)
{
    for (int i = 0; i < nest->count; i++)
        for (int point = 0; point < POINTS; point++)
            if (value_of(nest, nest->axes[i].sym_index, point) != nest->axes[i].values[point])
                return false;
    return true;
}

static void split_or_merge(Nest *nest)
{
    int position = below(nest, nest->count);
    if (position == nest->count - 1 || below(nest, 3) == 0) {
        split(nest, position, 1 + below(nest, 8));
        return;
    }
    if (below(nest, 4) == 0) {
        Axis outer = nest->axes[position];
        nest->axes[position] = nest->axes[position + 1];
        nest->axes[position + 1] = outer;
    }
    merge(nest, position);
}

START_TEST(a_sym_index_has_the_value_of_its_splits_and_merges)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        Nest nest = new_nest(arena, trial);
        for (int step = 0; step < MOST_AXES - LOOPS; step++)
            split_or_merge(&nest);
        ck_assert_msg(values_agree(&nest), "trial %d", trial);
        nest.axes[0].values[0]++;
        ck_assert(!values_agree(&nest));
    }
}
END_TEST

static void flatten(Nest *nest)
{
    while (nest->count > 1)
        merge(nest, below(nest, nest->count - 1));
}

static void reshape_at_random(Nest *nest)
{
    flatten(nest);
    for (int attempt = 0; attempt < MOST_AXES - 1; attempt++) {
        int position = below(nest, nest->count);
        int64_t factor = 2 + below(nest, 15);
        if (nest->axes[position].extent % factor == 0 && nest->axes[position].extent > factor)
            split(nest, position, factor);
    }
}

START_TEST(reshaping_there_and_back_gives_the_same_terms)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        Nest nest = new_nest(arena, trial);
        reshape_at_random(&nest);
        flatten(&nest);
        for (int i = LOOPS - 1; i > 0; i--)
            split(&nest, 0, nest.loops[i].extent);
        for (int i = 0; i < LOOPS; i++)
            ck_assert_msg(nest.axes[i].sym_index == nest.loops[i].sym_index, "trial %d, loop %d",
                          trial, i);
    }
}
END_TEST

void fsh_add_sym_index_tests(TCase *tests)
{
    tcase_add_test(tests, a_sym_index_has_the_value_of_its_splits_and_merges);
    tcase_add_test(tests, reshaping_there_and_back_gives_the_same_terms);
}
