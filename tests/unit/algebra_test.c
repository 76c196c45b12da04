/* Index arithmetic must mean the same after it is simplified, and stay within the bounds it claims.
 */
#include "kernel/algebra.h"
#include "kernel/print.h"
#include "kernel/print_expr.h"
#include "support.h"

enum { VARIABLES = 4, POINTS = 24, EXPRESSIONS = 3000 };

static const int64_t most[VARIABLES] = {3, 7, 31, 100};

typedef struct {
    const FshExpr *expr;
    int64_t values[POINTS]; /* by plain arithmetic */
} Sample;

typedef struct {
    FshKernelBuilder *builder;
    GRand *random;
    Sample leaves[VARIABLES];
    int point;
} Maker;

static Maker new_maker(FshArena *arena)
{
    Maker maker = {.builder = fsh_kernel_builder_new(arena)};
    maker.random = fsh_arena_adopt(arena, g_rand_new_with_seed(1), (GDestroyNotify)g_rand_free);
    maker.builder->program->index_dtype = FSH_I64;
    for (int i = 0; i < VARIABLES; i++) {
        FshVariable *variable =
            fsh_variable_new(maker.builder, (char[]){(char)('a' + i), 0}, FSH_I64);
        maker.leaves[i].expr = fsh_read_index(maker.builder, variable, most[i]);
        maker.leaves[i].values[1] = most[i];
        for (int point = 2; point < POINTS; point++)
            maker.leaves[i].values[point] = g_rand_int_range(maker.random, 0, (int)most[i] + 1);
    }
    return maker;
}

static Sample random_constant(Maker *maker)
{
    static const int64_t constants[] = {1, 2, 3, 4, 7, 8, 32, 128};
    int64_t value = constants[g_rand_int_range(maker->random, 0, G_N_ELEMENTS(constants))];
    Sample sample = {.expr = fsh_index(maker->builder, value)};
    for (int point = 0; point < POINTS; point++)
        sample.values[point] = value;
    return sample;
}

static int64_t apply(FshOperator op, int64_t a, int64_t b)
{
    switch (op) {
    case FSH_OP_ADD:
        return a + b;
    case FSH_OP_SUB:
        return a - b;
    case FSH_OP_MUL:
        return a * b;
    case FSH_OP_DIV:
        return a / b;
    case FSH_OP_FMOD:
        return a % b;
    case FSH_OP_MINIMUM:
        return MIN(a, b);
    case FSH_OP_MAXIMUM:
        return MAX(a, b);
    default:
        return a < b;
    }
}

static Sample combine(Maker *maker, FshOperator op, Sample a, Sample b)
{
    Sample sample = {.expr = fsh_index_binary(maker->builder, op, a.expr, b.expr)};
    for (int point = 0; point < POINTS; point++)
        sample.values[point] = apply(op, a.values[point], b.values[point]);
    return sample;
}

static Sample random_sample(Maker *maker, int depth)
{
    static const FshOperator ops[] = {FSH_OP_ADD,     FSH_OP_ADD,    FSH_OP_ADD, FSH_OP_SUB,
                                      FSH_OP_MUL,     FSH_OP_MUL,    FSH_OP_DIV, FSH_OP_FMOD,
                                      FSH_OP_MINIMUM, FSH_OP_MAXIMUM};
    int choice = g_rand_int_range(maker->random, 0, VARIABLES + 1);
    if (depth == 0)
        return choice < VARIABLES ? maker->leaves[choice] : random_constant(maker);
    FshOperator op = ops[g_rand_int_range(maker->random, 0, G_N_ELEMENTS(ops))];
    bool by_constant = op == FSH_OP_DIV || op == FSH_OP_FMOD || (op == FSH_OP_MUL && choice > 0);
    Sample a = random_sample(maker, depth - 1);
    Sample b = by_constant
                   ? random_constant(maker)
                   : random_sample(maker, g_rand_int_range(maker->random, 0, MIN(depth, 3)));
    return combine(maker, op, a, b);
}

static FshValue read_leaf(const FshExpr *leaf, void *data)
{
    const Maker *maker = data;
    return (FshValue){FSH_I64, {maker->leaves[leaf->variable->name[0] - 'a'].values[maker->point]}};
}

static void check_sample(Maker *maker, Sample sample)
{
    for (maker->point = 0; maker->point < POINTS; maker->point++) {
        int64_t value = fsh_expr_evaluate(sample.expr, read_leaf, maker).integer;
        if (value != sample.values[maker->point] || value < sample.expr->least ||
            value > sample.expr->most)
            ck_abort_msg("at point %d: %s", maker->point,
                         fsh_expr_text(maker->builder->arena, sample.expr));
    }
}

START_TEST(simplified_indices_keep_their_values_and_bounds)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Maker maker = new_maker(arena);
    for (int i = 0; i < EXPRESSIONS; i++) {
        Sample a = random_sample(&maker, 1 + i % 4);
        check_sample(&maker, a);
        check_sample(&maker, combine(&maker, FSH_OP_LT, a, random_sample(&maker, i % 3)));
    }
}
END_TEST

START_TEST(a_merge_undoes_a_split_only_where_the_bounds_allow)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Maker maker = new_maker(arena);
    FshKernelBuilder *builder = maker.builder;
    const FshExpr *outer = maker.leaves[3].expr;
    const FshExpr *inner = maker.leaves[1].expr;
    const FshExpr *eight = fsh_index(builder, 8);
    const FshExpr *whole = fsh_flatten(builder, outer, eight, inner);
    ck_assert_ptr_eq(fsh_div(builder, whole, eight), outer);
    ck_assert_ptr_eq(fsh_mod(builder, whole, eight), inner);
    ck_assert_ptr_eq(fsh_add(builder, inner, fsh_mul(builder, eight, outer)), whole);

    const FshExpr *overrun = fsh_flatten(builder, outer, eight, maker.leaves[2].expr);
    ck_assert_ptr_ne(fsh_div(builder, overrun, eight), outer);
}
END_TEST

void fsh_add_algebra_tests(TCase *tests)
{
    tcase_add_test(tests, simplified_indices_keep_their_values_and_bounds);
    tcase_add_test(tests, a_merge_undoes_a_split_only_where_the_bounds_allow);
}
