/* How small a fault the verdict sees. Each seed gives a long sum, a deep network of halves or
 * attention, whose right kernels must match. Then faults are planted in it. One that moves the
 * output by more than 100 times the right kernels' own error, or by a twentieth of its size, must
 * not match.
 *
 * The inputs are slices of larger tensors, so a dropped predicate reads wrong values and does not
 * fault. FSH_SENSITIVITY_SEEDS asks for more seeds. */
#include <math.h>

#include "running/inputs.h"
#include "running/run.h"
#include "session/gpu.h"
#include "support.h"

enum { USUAL_SEEDS = 12, FAULTS_A_SEED = 6 };

#define PICK(random, ...)                                                                          \
    ((const char *const[]){__VA_ARGS__})[g_rand_int_range(                                         \
        random, 0, G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))]

static void write_sum(GString *script, GRand *random, int most)
{
    int rows = g_rand_boolean(random) ? 1 : 3;
    int length = (int)(most / pow(64, g_rand_double(random) * g_rand_double(random))) | 1;
    g_string_append_printf(script, "input X0 %s[%d, %d]\nX = slice(X0, [0, 0], [%d, %d])\n",
                           PICK(random, "f32", "f32", "f32", "bf16", "f64"), rows,
                           length / rows + (1 << 17), rows, length / rows);
    g_string_append_printf(script, "Y = %s\noutput Y\n",
                           PICK(random, "sum(X, [1])", "sum(abs(X), [1])", "sum(X * X, [1])",
                                "sum(X * sin(X * 50), [1])", "sum(X + 0.01, [1])"));
    int factor = g_rand_int_range(random, 2, 9);
    switch (g_rand_int_range(random, 0, 5)) {
    case 0:
        g_string_append_printf(script, "split Y 1 %d; propagate Y; inline_most\n", factor);
        break;
    case 1:
        g_string_append(script, "split Y 1 256; parallelize Y 0 BIDx; parallelize Y 2 TIDx\n"
                                "propagate Y; parallelize_like Y; inline_most\n");
        break;
    case 2:
        g_string_append_printf(script,
                               "split Y 1 128; split Y 1 %d; parallelize Y 1 BIDx\n"
                               "parallelize Y 3 TIDx; propagate Y; parallelize_like Y\n"
                               "Part = rfactor(Y, [2]); inline_most\n",
                               8 * factor);
        break;
    default:
        g_string_append(script, "auto\n");
    }
}

static void write_variance(GString *script, GRand *random, int most)
{
    int length = (int)(most / pow(64, g_rand_double(random))) | 1;
    g_string_append_printf(script,
                           "input X0 f32[2, %d]\nX = slice(X0, [0, 0], [2, %d])\n"
                           "A, M, N = welford(X + %s, [1])\nY = %s\noutput Y\nauto\n",
                           length / 2 + (1 << 17), length / 2, PICK(random, "0", "3"),
                           PICK(random, "A + 0", "M + 0", "M / N - A"));
}

static void write_network(GString *script, GRand *random, int widest)
{
    const char *dtype = PICK(random, "bf16", "f16");
    const char *activation = PICK(random, "tanh", "gelu", "relu");
    const char *scale = PICK(random, "1", "0.125");
    int width = g_rand_int_range(random, widest / 2, widest) | 1;
    int layers = g_rand_int_range(random, 3, 11);
    g_string_append_printf(script, "input X %s[64, %d]\nA0 = slice(X, [0, 0], [5, %d])\n", dtype,
                           widest + 128, width);
    for (int i = 0; i < layers; i++)
        g_string_append_printf(script,
                               "input W%d %s[%d, %d]\n"
                               "L%d = linear(A%d, slice(W%d, [0, 0], [%d, %d]))\n"
                               "A%d = cast(%s(L%d * %s), %s)\n",
                               i, dtype, widest + 128, widest + 128, i, i, i, width, width, i + 1,
                               activation, i, scale, dtype);
    g_string_append_printf(script, "Y = set(A%d)\noutput Y\nauto\n", layers);
}

static void write_attention(GString *script, GRand *random, int widest)
{
    const char *dtype = PICK(random, "bf16", "f16");
    int width = g_rand_int_range(random, widest / 2, widest) | 1;
    g_string_append_printf(script, "input X0 %s[256, 384]\nX = slice(X0, [0, 0], [%d, %d])\n",
                           dtype, g_rand_int_range(random, 17, widest / 2), width);
    for (const char *name = "QKV"; *name; name++)
        g_string_append_printf(script,
                               "input W%c %s[384, 384]\n"
                               "%c = linear(X, slice(W%c, [0, 0], [%d, %d]))\n",
                               *name, dtype, *name, *name, width, width);
    g_string_append_printf(script,
                           "P = cast(softmax(matmul(Q, transpose(K, 0, 1)) * %s, 1), %s)\n"
                           "Y = matmul(P, V)\noutput Y\nauto\n",
                           PICK(random, "0.03125", "0.0005"), dtype);
}

/* The two kinds of fault that leave values to go wrong: a dropped predicate, and an alias. */
static char *random_fault(GRand *random, const FshProgram *program, int predicates)
{
    FshBufferList buffers = program->buffers;
    for (int tries = g_rand_int_range(random, 0, 3) ? 0 : 200; tries > 0; tries--) {
        const FshBuffer *a = buffers.items[g_rand_int_range(random, 0, buffers.count)];
        const FshBuffer *b = buffers.items[g_rand_int_range(random, 0, buffers.count)];
        if (a != b && a->role == FSH_BUFFER_INTERMEDIATE && b->role == a->role && a->rank >= 0 &&
            b->rank >= 0 && a->memory == FSH_GLOBAL && b->memory == a->memory &&
            a->dtype == b->dtype)
            return g_strdup_printf("set alias %s=%s", fsh_buffer_tensor(program, a)->name,
                                   fsh_buffer_tensor(program, b)->name);
    }
    return g_strdup_printf("set drop.predicate %d", g_rand_int_range(random, 1, predicates + 1));
}

static int predicate_count(FshSession *session)
{
    const char *code = fsh_test_text(session, "code");
    int count = 1;
    for (; (code = strstr(code, "// predicate ")); code++)
        count = MAX(count, (int)strtol(code + strlen("// predicate "), NULL, 10));
    return count;
}

static FshArray *output_of(FshSession *session)
{
    bool is_from_reference;
    return fsh_last_run_values(session, fsh_test_tensor(session, "Y"), &is_from_reference, NULL);
}

/* Without `b`, the largest magnitude in `a`. */
static double distance(const FshArray *a, const FshArray *b)
{
    double most = 0;
    for (int64_t i = 0; i < a->count; i++)
        most = fmax(most,
                    fsh_real_distance(fsh_array_get(a, i).real, b ? fsh_array_get(b, i).real : 0));
    return most;
}

/* Its distance from the reference, and no less than half a unit in the last place. */
static double own_error(FshSession *session, const FshArray *right)
{
    g_autoptr(FshArray) expected = fsh_reference_array(fsh_session_reference(session, NULL),
                                                       fsh_test_tensor(session, "Y"), NULL);
    static const int digits[FSH_DTYPE_COUNT] = {
        [FSH_BF16] = 8, [FSH_F16] = 11, [FSH_F32] = 24, [FSH_F64] = 53};
    return fmax(distance(right, expected), ldexp(distance(right, NULL), -digits[right->dtype] - 1));
}

typedef struct {
    int planted;
    int moving; /* the output */
    int large;
    int mismatches; /* among the moving */
} Tally;

static void try_seed(int seed, FshBackEnd back_end, bool is_full_size, Tally *tally)
{
    static void (*const writers[])(GString *, GRand *, int) = {write_sum, write_network, write_sum,
                                                               write_attention, write_variance};
    int kind = seed % (int)G_N_ELEMENTS(writers);
    bool is_product = writers[kind] == write_network || writers[kind] == write_attention;
    int size = is_product ? 64 << 2 * is_full_size : 1 << (is_full_size ? 22 : 17);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script, "set seed %d\nset checks off\n", seed);
    writers[kind](script, random, size);

    g_autoptr(FshSession) session = fsh_test_session(script->str);
    g_autoptr(GError) error = NULL;
    if (!fsh_run(session, session, back_end, NULL, &error))
        ck_abort_msg("seed %d: %.500s\n%.2000s", seed, error->message, script->str);
    g_autoptr(FshArray) right = output_of(session);
    double threshold = fmin(100 * own_error(session, right), distance(right, NULL) / 20);
    int predicates = predicate_count(session);

    for (int i = 0; i < MIN(FAULTS_A_SEED, predicates + 1); i++) {
        g_autofree char *fault =
            random_fault(random, fsh_session_program(session, NULL, NULL), predicates);
        g_autoptr(FshSession) faulty = fsh_session_fork(session, fsh_journal_length(session), NULL);
        fsh_test_text(faulty, fault);
        g_clear_error(&error);
        bool matches = fsh_run(faulty, session, back_end, NULL, &error);
        g_autoptr(FshArray) got = output_of(faulty);
        double moved = got ? distance(got, right) : 0;
        tally->planted += got != NULL;
        tally->moving += moved > 0;
        tally->large += moved > threshold;
        tally->mismatches += moved > 0 && !matches && error->code == FSH_ERROR_MISMATCH;
        if (moved > threshold && matches)
            ck_abort_msg("seed %d: `%s` moves Y by %g and matches\n%.2000s", seed, fault, moved,
                         script->str);
    }
}

START_TEST(a_fault_that_moves_the_output_never_matches)
{
    FshBackEnd back_end = _i ? FSH_ON_GPU : FSH_ON_SIMULATOR;
    const char *asked = g_getenv("FSH_SENSITIVITY_SEEDS");
    int seeds = asked ? (int)strtol(asked, NULL, 10) : USUAL_SEEDS / (1 + _i);
    Tally tally = {0};
    for (int seed = 0; seed < seeds; seed++)
        try_seed(seed, back_end, asked || (seed == 0 && back_end == FSH_ON_SIMULATOR), &tally);
    printf("sensitivity on %s: %d right kernels match; of %d faults that ran, %d move the output, "
           "%d of them far; %d are mismatches\n",
           fsh_back_end_names[back_end], seeds, tally.planted, tally.moving, tally.large,
           tally.mismatches);
    fflush(stdout);
    ck_assert_int_ge(tally.large, seeds / 3);
}
END_TEST

void fsh_add_sensitivity_tests(TCase *tests)
{
    g_autoptr(FshGpu) gpu = fsh_gpu_new(NULL);
    tcase_add_loop_test(tests, a_fault_that_moves_the_output_never_matches, 0,
                        fsh_gpu_is_usable(gpu) ? 2 : 1);
}
