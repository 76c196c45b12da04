/* The corners of the model that the cases do not reach, and its depth and size. */
#include <sys/resource.h>

#include "base/alignment.h"
#include "idmodel/anomalies.h"
#include "idmodel/extents.h"
#include "idmodel/parallel_dims.h"
#include "ir/notation.h"
#include "support.h"

static FshAxis *loop_of(FshSession *session, const char *tensor, int position)
{
    return fsh_test_tensor(session, tensor)->loop.items[position];
}

static const char *unified(FshArena *arena, FshSession *session, const char *tensor, int position)
{
    const FshScalar *extent = loop_of(session, tensor, position)->extent;
    return fsh_scalar_text(arena, fsh_unified_extent(fsh_session_model(session), extent));
}

START_TEST(extents_are_unified_to_a_constant_or_the_first_symbol)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) session = fsh_test_session(
        "input A f32[M=8, N=6, P=6]\ninput B f32[K=8, 6, Q=6]\nC = A + B\nD = -B\noutput C D\n"
        "merge D 0\nsplit D 0 4");
    ck_assert_str_eq(unified(arena, session, "D", 0), "ceilDiv(M * 6, 4)");
    ck_assert_str_eq(unified(arena, session, "A", 1), "6");
    ck_assert_str_eq(unified(arena, session, "D", 2), "P");
}
END_TEST

START_TEST(a_dimension_is_exact_only_if_no_binding_can_tell_its_axes_apart)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) session = fsh_test_session(
        "input A f32[M=8, N=4]\ninput B f32[K=32]\nC = -A\nD = exp(A)\nE = -B\noutput C D E\n"
        "merge C 0 1\nmerge D 1 0\nparallelize C 0 TIDx\nparallelize D 0 TIDx");
    const FshParallelDim *dim =
        &fsh_parallel_dims(arena, fsh_session_model(session), 0)->types[FSH_TIDX];
    ck_assert(dim->is_exact);

    fsh_test_text(session, "parallelize E 0 TIDx");
    dim = &fsh_parallel_dims(arena, fsh_session_model(session), 0)->types[FSH_TIDX];
    ck_assert(!dim->is_exact);
    ck_assert_int_eq(dim->inexact_axes.count, 2);
    fsh_test_text(session, "bind K=50");
    dim = &fsh_parallel_dims(arena, fsh_session_model(session), 0)->types[FSH_TIDX];
    ck_assert_int_eq(fsh_size(dim->size), 50);
}
END_TEST

/* In one kernel the merged broadcast would make the two loops of F and G one. */
START_TEST(a_kernel_does_not_inherit_the_merges_of_another)
{
    const char *script = "input A f32[4]\ninput B f32[4, 5]\nC = broadcast(A, [false, true])\n"
                         "D = C + B\nF = exp(D)\nG = -F\noutput G\n%s\n"
                         "merge C 0\nmerge D 0\ninline_at C 1\ninline_at F 2";
    const char *cuts[] = {"", "segment D"};
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        g_autofree char *text = g_strdup_printf(script, cuts[is_cut]);
        g_autoptr(FshSession) session = fsh_test_session(text);
        const FshValGraph *loop = fsh_id_model_graph(fsh_session_model(session), FSH_MODE_LOOP);
        FshSelfMapping mapping = fsh_loop_self_mapping(loop, fsh_test_tensor(session, "G"));
        ck_assert_int_eq(!mapping.tensor, is_cut);
        ck_assert(fsh_mapped(loop, loop_of(session, "F", 1), loop_of(session, "G", 1)));
    }
}
END_TEST

START_TEST(uninlining_parts_the_loops_again)
{
    g_autoptr(FshSession) session =
        fsh_test_session("input A f32[4, 5]\nB = -A\nC = -B\noutput C\ninline_most\nuninline B 1");
    const FshValGraph *loop = fsh_id_model_graph(fsh_session_model(session), FSH_MODE_LOOP);
    ck_assert(fsh_mapped(loop, loop_of(session, "B", 0), loop_of(session, "C", 0)));
    ck_assert(!fsh_mapped(loop, loop_of(session, "B", 1), loop_of(session, "C", 1)));
}
END_TEST

/* Each rung reshapes the last and adds a broadcast row, so splits nest as deep as the script. */
static char *ladder(int rungs)
{
    static const int shapes[][2] = {{4, 15}, {12, 5}, {20, 3}, {6, 10}};
    GString *script = g_string_new("input X0 f32[6, 10]\ninput P0 f32[N=1]\n");
    for (int i = 0; i < rungs; i++) {
        const int *shape = shapes[i % G_N_ELEMENTS(shapes)];
        g_string_append_printf(script,
                               "input V%d f32[%d]\nB%d = broadcast(V%d, [false, true])\n"
                               "X%d = reshape(X%d, [%d, %d]) + B%d\nP%d = pad(P%d, [1, 0])\n",
                               i, shape[0], i, i, i + 1, i, shape[0], shape[1], i, i + 1, i);
    }
    g_string_append_printf(script, "Y = set(X%d)\nZ = set(P%d)\noutput Y Z\n", rungs, rungs);
    g_string_append_printf(script,
                           "parallelize Z 0 BIDx\nmerge X%d 0\nmerge B%d 0\ninline_at B%d 1\n",
                           rungs, rungs - 1, rungs - 1);
    return g_string_free(script, false);
}

START_TEST(nothing_recurses_as_deep_as_the_fusion)
{
    enum { RUNGS = 3000, SMALL_STACK_BYTES = 256 << 10 };
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    struct rlimit small = {SMALL_STACK_BYTES, limit.rlim_max};
    g_autofree char *script = ladder(RUNGS);
    g_autoptr(FshSession) session = fsh_test_session(script);

    ck_assert_int_eq(setrlimit(RLIMIT_STACK, &small), 0);
    fsh_test_text(session, "assert promoted(B2999[0]) == 60");
    fsh_assert_contains(fsh_test_text(session, "dims"), "grid (3001, 1, 1)");
    fsh_assert_contains(fsh_test_text(session, "why exact Y[0] X0[0]"), "by way of a merge");
    fsh_assert_contains(fsh_test_text(session, "references"), "Y  not valid");
    setrlimit(RLIMIT_STACK, &limit);
}
END_TEST

static void check_alignment(const char *const *before, const char *const *after, int count,
                            int least_matches)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const int *partners = fsh_align(arena, before, count, after, count);
    int matches = 0;
    int last = -1;
    bool is_sound = true;
    for (int i = 0; i < count; i++) {
        if (partners[i] < 0)
            continue;
        is_sound &= partners[i] > last && strcmp(before[partners[i]], after[i]) == 0;
        last = partners[i];
        matches++;
    }
    ck_assert(is_sound);
    ck_assert_int_ge(matches, least_matches);
}

START_TEST(long_listings_line_up_around_their_changes)
{
    enum { COUNT = 20000 };
    check_alignment((const char *[]){"a", "}", "b", "}"}, (const char *[]){"b", "}", "c", "}"}, 4,
                    2);

    g_autoptr(FshArena) arena = fsh_arena_new();
    const char **before = FSH_NEW_ARRAY(arena, const char *, COUNT);
    const char **after = FSH_NEW_ARRAY(arena, const char *, COUNT);
    for (int i = 0; i < COUNT; i++)
        before[i] = i % 2 ? "}" : fsh_arena_printf(arena, "line %d", i);
    for (int i = 0; i < COUNT; i++)
        after[i] = i % 100 == 0 ? "changed" : before[(i + 2) % COUNT];
    check_alignment(before, after, COUNT, COUNT - COUNT / 100 - 2);
}
END_TEST

void fsh_add_id_model_tests(TCase *tests)
{
    tcase_add_test(tests, extents_are_unified_to_a_constant_or_the_first_symbol);
    tcase_add_test(tests, a_dimension_is_exact_only_if_no_binding_can_tell_its_axes_apart);
    tcase_add_test(tests, a_kernel_does_not_inherit_the_merges_of_another);
    tcase_add_test(tests, uninlining_parts_the_loops_again);
    tcase_add_test(tests, nothing_recurses_as_deep_as_the_fusion);
    tcase_add_test(tests, long_listings_line_up_around_their_changes);
}
