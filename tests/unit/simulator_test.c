/* The simulator's arithmetic, its control flow, its tensor cores and its profile. */
#include <math.h>

#include "kernel_support.h"
#include "sim/lanes.h"
#include "sim/profile.h"

enum { LANES = 4096 };

static double units_apart(float got, double exact)
{
    float nearest = (float)exact;
    if (got == nearest || (isnan(got) && isnan(exact)))
        return 0;
    return fabs(got - exact) / (nextafterf(fabsf(nearest), INFINITY) - fabsf(nearest));
}

START_TEST(vectorised_functions_are_within_one_unit)
{
    static const FshOperator operators[] = {FSH_OP_EXP, FSH_OP_TANH, FSH_OP_ERF};
    static double (*const exact[])(double) = {exp, tanh, erf};
    float in[LANES];
    float out[LANES];
    double worst = 0;
    for (uint32_t start = 0; start < 1U << 20; start += 8191) {
        for (uint32_t lane = 0; lane < LANES; lane++)
            memcpy(&in[lane], &(uint32_t){start + (lane << 20)}, sizeof *in);
        fsh_operator_loops(operators[_i], FSH_F32).varying(out, in, in, in, 0, LANES);
        for (int lane = 0; lane < LANES; lane++) {
            double units = units_apart(out[lane], exact[_i](in[lane]));
            worst = units <= worst ? worst : isnan(units) ? INFINITY : units;
        }
    }
    ck_assert_double_le(worst, 1);
}
END_TEST

START_TEST(integer_division_through_doubles_is_exact)
{
    static const int32_t edges[] = {0, 1, -1, 2, 3, 7, -7, 49, 1000, 46341, INT32_MAX, INT32_MIN};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    FshOperator op = _i ? FSH_OP_FMOD : FSH_OP_DIV;
    int wrong = 0;
    for (size_t edge = 0; edge < G_N_ELEMENTS(edges); edge++) {
        int32_t a[LANES], b[LANES], by_lane[LANES], by_uniform[LANES];
        for (uint32_t lane = 0; lane < LANES; lane++) {
            uint32_t near_multiple =
                (g_rand_int(random) >> lane % 32) * (uint32_t)edges[edge] + lane % 3 - 1;
            a[lane] = lane < G_N_ELEMENTS(edges) ? edges[lane] : (int32_t)near_multiple;
            b[lane] = edges[edge];
        }
        fsh_operator_loops(op, FSH_I32).varying(by_lane, a, b, b, 0, LANES);
        fsh_uniform_divisor_loop(op)(by_uniform, a, b, b, 0, LANES);
        for (int lane = 0; lane < LANES; lane++) {
            FshValue operands[] = {{FSH_I32, {a[lane]}}, {FSH_I32, {b[lane]}}};
            int64_t expected = fsh_operator_apply(op, operands, FSH_I32).integer;
            wrong += by_lane[lane] != expected || by_uniform[lane] != expected;
        }
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

/* Every pair of dtypes, on each half, on ties between halves and on their neighbours. */
START_TEST(conversions_agree_with_the_scalar_cast)
{
    FshDType from = (FshDType)(_i / FSH_DTYPE_COUNT);
    FshDType to = (FshDType)(_i % FSH_DTYPE_COUNT);
    int wrong = 0;
    for (uint32_t bits = 0; bits < 1 << 16; bits += 7) {
        double half = fsh_narrow_to_float((uint16_t)bits, FSH_F16);
        double tie = (half + fsh_narrow_to_float((uint16_t)(bits + 1), FSH_F16)) / 2;
        double samples[] = {half, tie, nextafterf((float)tie, 0),
                            fsh_narrow_to_float((uint16_t)bits, FSH_BF16) * (1 + 0x1p-8)};
        for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
            FshValue value = fsh_value_cast((FshValue){.dtype = FSH_F64, .real = samples[i]}, from);
            uint64_t slots[2] = {0};
            fsh_slot_store(value, &slots[0]);
            for (FshDType at = from; at != to; slots[0] = slots[1])
                fsh_conversion_loops(at, to, &at).uniform(&slots[1], slots, slots, slots, 0, 1);
            FshValue got = fsh_slot_load(to, slots);
            FshValue expected = fsh_value_cast(value, to);
            wrong += got.integer != expected.integer &&
                     !(fsh_dtype_is_real(to) && isnan(got.real) && isnan(expected.real));
        }
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(threads_leave_a_loop_one_by_one)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 37);
    FshKernelBuilder *builder = s->builder;
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_SCRATCH, FSH_I32, 37);
    const FshExpr *sum = fsh_let_mutable(builder, s->at, "sum", fsh_sketch_index(s, "0"));
    FshVariable *i = fsh_variable_new(builder, "i", FSH_I32);
    FshStmt *loop = fsh_append_for(builder, s->at, i, fsh_sketch_index(s, _i ? "30" : "t"));
    loop->start = fsh_sketch_index(s, _i ? "t" : "0");
    fsh_append_assign(builder, &loop->body, sum,
                      fsh_binary(builder, FSH_OP_ADD, sum, fsh_read(builder, i)));
    fsh_sketch_store(s, out, "t", sum);
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_NONE);
    for (int t = 0; t < 37; t++) {
        int below = t * (t - 1) / 2;
        ck_assert_int_eq((int)fsh_sketch_result(s, out, t), _i ? MAX(435 - below, 0) : below);
    }
}
END_TEST

/* A is 16 by 16 and B 16 by 8, both row-major in one tile whose elements are their indices. */
START_TEST(ldmatrix_and_mma_multiply_two_tiles)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 32);
    FshBuffer *source = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_INPUT, FSH_F16, 512);
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_SCRATCH, FSH_F32, 128);
    FshBuffer *tile = fsh_sketch_buffer(s, FSH_SHARED, FSH_BUFFER_SCRATCH, FSH_F16, 512);
    FshBuffer *halves = fsh_sketch_buffer(s, FSH_LOCAL, FSH_BUFFER_SCRATCH, FSH_F16, 12);
    FshBuffer *sums = fsh_sketch_buffer(s, FSH_LOCAL, FSH_BUFFER_SCRATCH, FSH_F32, 4);
    static const char *const parts[] = {"t * 8", "256 + t * 8"};
    for (int i = 0; i < 2; i++)
        fsh_sketch_copy(s, fsh_sketch_access(s, tile, parts[i]),
                        fsh_sketch_access(s, source, parts[i]), 8);
    fsh_sketch_add(s, FSH_STMT_BARRIER);
    FshAccess a = fsh_sketch_access(s, halves, "0");
    FshAccess b = fsh_sketch_access(s, halves, "8");
    fsh_sketch_copy(s, a, fsh_sketch_access(s, tile, "t % 16 * 16 + t / 16 * 8"), 4)->kind =
        FSH_STMT_LOAD_MATRIX;
    FshStmt *load_b = fsh_sketch_copy(s, b, fsh_sketch_access(s, tile, parts[1]), 2);
    load_b->kind = FSH_STMT_LOAD_MATRIX;
    load_b->is_transposed = true;
    for (int k = 0; k < 4; k++)
        fsh_sketch_store(s, sums, (char[]){(char)('0' + k), 0}, fsh_sketch_index(s, "1"));
    FshStmt *mma = fsh_sketch_copy(s, fsh_sketch_access(s, sums, "0"), a, 0);
    mma->kind = FSH_STMT_MMA;
    mma->second_source = b;
    fsh_sketch_copy(s, fsh_sketch_access(s, out, "t * 2"), fsh_sketch_access(s, sums, "0"), 2);
    fsh_sketch_copy(s, fsh_sketch_access(s, out, "64 + t * 2"), fsh_sketch_access(s, sums, "2"), 2);

    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_NONE);
    for (int at = 0; at < 128; at++) {
        int expected = 1;
        for (int depth = 0; depth < 16; depth++)
            expected += (at / 8 * 16 + depth) * (256 + depth * 8 + at % 8);
        ck_assert_int_eq((int)fsh_sketch_result(s, out, at), expected);
    }
}
END_TEST

/* One warp's load. Sectors follow "Coalesced Access to Global Memory" in the CUDA best practices
 * guide, and banks follow "Shared Memory" in the programming guide. */
static const struct {
    FshMemory memory;
    FshDType dtype;
    int width;
    const char *index;
    int transfers;
    int least;
} requests[] = {
    {FSH_GLOBAL, FSH_F32, 1, "t", 4, 4},       /* coalesced */
    {FSH_GLOBAL, FSH_F32, 1, "31 - t", 4, 4},  /* the order within a warp does not matter */
    {FSH_GLOBAL, FSH_F32, 1, "t + 1", 5, 4},   /* misaligned by one */
    {FSH_GLOBAL, FSH_F32, 1, "t * 2", 8, 4},   /* stride 2 wastes half */
    {FSH_GLOBAL, FSH_F32, 1, "t * 32", 32, 4}, /* a sector each */
    {FSH_GLOBAL, FSH_F32, 1, "7", 1, 1},       /* one word for all */
    {FSH_GLOBAL, FSH_F16, 1, "t", 2, 2},
    {FSH_GLOBAL, FSH_F32, 4, "t * 4", 16, 16},
    {FSH_SHARED, FSH_F32, 1, "t", 1, 1},
    {FSH_SHARED, FSH_F32, 1, "t * 2", 2, 1},             /* stride 2 is a two-way conflict */
    {FSH_SHARED, FSH_F32, 1, "t * 3", 1, 1},             /* an odd stride has none */
    {FSH_SHARED, FSH_F32, 1, "t * 32", 32, 1},           /* a column of a 32 by 32 tile */
    {FSH_SHARED, FSH_F32, 1, "t * 33", 1, 1},            /* the same, padded */
    {FSH_SHARED, FSH_F32, 1, "(t * 13 + 5) % 32", 1, 1}, /* a permutation has none */
    {FSH_SHARED, FSH_F32, 1, "t / 8 * 5", 1, 1},         /* a word is broadcast */
    {FSH_SHARED, FSH_F32, 1, "t / 16 * 32", 2, 1},       /* two words of one bank */
    {FSH_SHARED, FSH_F16, 1, "t", 1, 1},                 /* two halves share a word */
    {FSH_SHARED, FSH_F64, 1, "t", 2, 2},                 /* half a warp at a time */
    {FSH_SHARED, FSH_F64, 1, "t * 2", 4, 2},
    {FSH_SHARED, FSH_F32, 4, "t * 4", 4, 4}, /* a quarter at a time */
    {FSH_SHARED, FSH_F32, 4, "t * 32", 32, 4},
};

START_TEST(sectors_and_bank_conflicts_follow_the_documented_rules)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(3, 32);
    FshDType dtype = requests[_i].dtype;
    FshBuffer *buffer = fsh_sketch_buffer(s, requests[_i].memory, FSH_BUFFER_SCRATCH, dtype, 2048);
    FshBuffer *own = fsh_sketch_buffer(s, FSH_LOCAL, FSH_BUFFER_SCRATCH, dtype, 4);
    fsh_sketch_copy(s, fsh_sketch_access(s, own, "0"),
                    fsh_sketch_access(s, buffer, requests[_i].index), requests[_i].width);
    const FshProfile *profile =
        fsh_profile(s->arena, s->builder->program, fsh_sketch_memory(s), &(FshSimOptions){0}, NULL);
    ck_assert_int_eq(profile->lines.count, 1);
    FshTraffic traffic = profile->lines.items[0].traffic;
    ck_assert_int_eq(traffic.requests, 3);
    ck_assert_int_eq(traffic.bytes, 3 * 32 * requests[_i].width * fsh_dtype_bytes(dtype));
    ck_assert_int_eq(traffic.transfers, 3 * requests[_i].transfers);
    ck_assert_int_eq(traffic.least_transfers, 3 * requests[_i].least);
}
END_TEST

static void interrupt(void *progress, double fraction)
{
    ck_assert(fraction >= 0 && fraction <= 1);
    ((FshProgress *)progress)->interrupted = true;
}

START_TEST(an_endless_run_reports_progress_and_can_be_stopped)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(4, 32);
    fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_SCRATCH, FSH_F32, 1 << 16);
    fsh_append_for(s->builder, s->at, fsh_variable_new(s->builder, "i", FSH_I32),
                   fsh_sketch_index(s, "1"))
        ->step = fsh_sketch_index(s, "0");
    FshProgress progress = {.report = interrupt, .data = &progress};
    g_autoptr(GError) error = NULL;
    ck_assert(!fsh_sim_run(s->builder->program, fsh_sketch_memory(s),
                           &(FshSimOptions){true, 1 + _i, &progress}, &s->fault, &error));
    ck_assert_int_eq(error->code, FSH_ERROR_INTERRUPTED);
}
END_TEST

START_TEST(local_memory_that_is_not_there_is_refused)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 1024);
    fsh_sketch_buffer(s, FSH_LOCAL, FSH_BUFFER_SCRATCH, FSH_F64, _i ? INT64_MAX : INT64_C(1) << 40);
    g_autoptr(GError) error = NULL;
    ck_assert(!fsh_sim_run(s->builder->program, fsh_sketch_memory(s),
                           &(FshSimOptions){.checks = true}, &s->fault, &error));
    ck_assert_int_eq(error->code, FSH_ERROR_LIMIT);
}
END_TEST

void fsh_add_simulator_tests(TCase *tests)
{
    tcase_add_loop_test(tests, vectorised_functions_are_within_one_unit, 0, 3);
    tcase_add_loop_test(tests, integer_division_through_doubles_is_exact, 0, 2);
    tcase_add_loop_test(tests, conversions_agree_with_the_scalar_cast, 0,
                        FSH_DTYPE_COUNT * FSH_DTYPE_COUNT);
    tcase_add_loop_test(tests, threads_leave_a_loop_one_by_one, 0, 2);
    tcase_add_test(tests, ldmatrix_and_mma_multiply_two_tiles);
    tcase_add_loop_test(tests, sectors_and_bank_conflicts_follow_the_documented_rules, 0,
                        G_N_ELEMENTS(requests));
    tcase_add_loop_test(tests, an_endless_run_reports_progress_and_can_be_stopped, 0, 2);
    tcase_add_loop_test(tests, local_memory_that_is_not_there_is_refused, 0, 2);
}
