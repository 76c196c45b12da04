/* Every "no" from `why` is right, and so is its reason. */
#include <stdio.h>

#include "closure_checker.h"
#include "idmodel/anomalies.h"
#include "idmodel/explain.h"
#include "ir/notation.h"
#include "model_samples.h"
#include "separation_checker.h"
#include "support.h"

enum { KINDS = FSH_APART_NO_PATH + 1, QUESTIONS = 60 };

START_TEST(no_graph_misses_a_link)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    int refused = 0;
    for (int seed = 0; seed < fsh_model_seed_count(); seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        const FshIdModel *model = fsh_session_model(session);
        for (int mode = 0; mode < FSH_MODE_COUNT; mode++) {
            const char *missed =
                fsh_check_closure(arena, model, mode, fsh_id_model_graph(model, mode));
            ck_assert_msg(!missed, "seed %d: the %s graph misses a %s", seed, fsh_mode_name(mode),
                          missed);
            refused += fsh_check_closure(arena, model, mode,
                                         fsh_id_model_graph(model, FSH_MODE_EXACT)) != NULL;
        }
    }
    /* The exact graph misses what the others add. */
    ck_assert_int_gt(refused, fsh_model_seed_count());
}
END_TEST

/* Half of the time one that the permissive graph maps, and else often a close relative. */
static FshAxis *second_axis(FshArena *arena, const FshIdModel *model, FshAxisList axes, int first,
                            GRand *random)
{
    const FshValGraph *graph = fsh_id_model_graph(model, FSH_MODE_PERMISSIVE);
    const FshAxis *axis = axes.items[first];
    if (g_rand_boolean(random))
        axes = fsh_group_members(arena, graph, fsh_group_of(graph, axis));
    else if (axis->tensor && g_rand_int_range(random, 0, 4) == 0)
        axes = fsh_tensor_axes(arena, axis->tensor);
    return axes.items[g_rand_int_range(random, 0, axes.count)];
}

typedef struct {
    int kinds[KINDS];
    int answers;
    int forgeries;
    int caught;
} Tally;

/* The same reason, told of another member of the group: the fault that the checker is for. */
static void forge(FshArena *arena, const FshIdModel *model, FshMode mode, FshSeparation forged,
                  Tally *tally)
{
    const FshValGraph *graph = fsh_id_model_graph(model, mode);
    if (forged.is_upstream || forged.kind < FSH_APART_PARAMETERS || forged.kind > FSH_APART_TWINS ||
        !forged.transforms[0] || mode == FSH_MODE_LOOP)
        return;
    FshAxisList members = fsh_group_members(arena, graph, fsh_group_of(graph, forged.axes[0]));
    FshAxis *stranger =
        members.items[members.items[0] == forged.partners[0] ? members.count - 1 : 0];
    if (stranger->definition == forged.transforms[0])
        return;
    forged.asked[0] = forged.subjects[0] = forged.axes[0] = forged.partners[0] = stranger;
    tally->forgeries++;
    tally->caught += fsh_check_separation(model, mode, stranger, forged.asked[1], &forged) != NULL;
}

static void check_pair(int seed, const FshIdModel *model, FshAxis *a, FshAxis *b, Tally *tally)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++) {
        if (fsh_mapped(fsh_id_model_graph(model, mode), a, b))
            continue;
        FshSeparation separation = fsh_separation(arena, model, mode, a, b);
        const char *text = fsh_separation_text(arena, model, &separation);
        const char *fault = fsh_check_separation(model, mode, a, b, &separation);
        if (fault)
            ck_abort_msg("seed %d, why %s %s %s: %s: %s", seed, fsh_mode_name(mode),
                         fsh_axis_reference(arena, a), fsh_axis_reference(arena, b), fault, text);
        tally->kinds[separation.kind]++;
        tally->answers++;
        forge(arena, model, mode, separation, tally);
    }
}

START_TEST(every_reason_is_true_of_the_axes_asked_about)
{
    Tally tally = {0};
    int cyclic = 0;
    for (int seed = 0; seed < fsh_model_seed_count(); seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        g_autoptr(FshArena) arena = fsh_arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
        const FshIdModel *model = fsh_session_model(session);
        FshAxisList axes = fsh_model_axes(arena, model);
        cyclic += fsh_graph_cycles(arena, fsh_id_model_graph(model, FSH_MODE_EXACT)).count > 0;
        for (int i = 0; seed == 0 && i < axes.count; i++)
            for (int k = 0; k < i; k++)
                check_pair(seed, model, axes.items[i], axes.items[k], &tally);
        for (int i = 0; axes.count > 0 && i < QUESTIONS; i++) {
            int first = g_rand_int_range(random, 0, axes.count);
            check_pair(seed, model, axes.items[first],
                       second_axis(arena, model, axes, first, random), &tally);
        }
    }
    printf("reasons: %d answers in %d fusions, %d of them cyclic; %d forgeries refused; kinds:",
           tally.answers, fsh_model_seed_count(), cyclic, tally.caught);
    for (int kind = 0; kind < KINDS; kind++) {
        printf(" %d %s", tally.kinds[kind], fsh_separation_kind_name(kind));
        ck_assert_msg(tally.kinds[kind] > 0 || kind == FSH_APART_UNUSED, "no reason was %s",
                      fsh_separation_kind_name(kind));
    }
    printf("\n");
    ck_assert_int_gt(cyclic, fsh_model_seed_count() / 5);
    ck_assert_int_gt(tally.forgeries, 100);
    ck_assert_int_eq(tally.caught, tally.forgeries);
}
END_TEST

static FshAxis *first_loop(FshSession *session, const char *name)
{
    return fsh_test_tensor(session, name)->loop.items[0];
}

START_TEST(the_checker_refuses_false_reasons)
{
    g_autoptr(FshSession) session =
        fsh_test_session("input Q f32[128]\nLo = slice(Q, [0], [64])\nHi = slice(Q, [64], [128])\n"
                         "R = cat([Hi, Lo], 0)\nY = R + Q\nZ = neg(Y)\noutput Z\n");
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshIdModel *model = fsh_session_model(session);
    FshAxis *lo = first_loop(session, "Lo");
    FshAxis *hi = first_loop(session, "Hi");
    FshSeparation right = fsh_separation(arena, model, FSH_MODE_EXACT, lo, hi);
    ck_assert_ptr_null(fsh_check_separation(model, FSH_MODE_EXACT, lo, hi, &right));
    ck_assert_ptr_nonnull(fsh_check_separation(model, FSH_MODE_EXACT, hi, lo, &right));
    for (int kind = 0; kind < KINDS; kind++) {
        FshSeparation wrong = right;
        wrong.kind = kind;
        /* That no way carries both is true as well, if idle. */
        if (wrong.kind != right.kind && wrong.kind != FSH_APART_NO_PATH)
            ck_assert_msg(fsh_check_separation(model, FSH_MODE_EXACT, lo, hi, &wrong), "%s passed",
                          fsh_separation_kind_name(wrong.kind));
    }

    /* By groups, a slice is made from the cat that consumes it. */
    const FshTransform *pad = first_loop(session, "R_1")->definition;
    FshSeparation circular = {
        FSH_APART_ONE_SIDED,     {lo, hi}, {lo, hi}, {hi, lo}, {hi, lo}, .transforms = {NULL, pad},
        .source = pad->inputs[0]};
    fsh_assert_contains(fsh_check_separation(model, FSH_MODE_EXACT, lo, hi, &circular), "is false");

    FshAxis *r = first_loop(session, "R");
    FshAxis *z = first_loop(session, "Z");
    FshSeparation gaps = fsh_separation(arena, model, FSH_MODE_LOOP, r, z);
    ck_assert_ptr_null(fsh_check_separation(model, FSH_MODE_LOOP, r, z, &gaps));
    gaps.gaps.count--;
    fsh_assert_contains(fsh_check_separation(model, FSH_MODE_LOOP, r, z, &gaps), "is false");
    gaps.kind = FSH_APART_NO_PATH;
    fsh_assert_contains(fsh_check_separation(model, FSH_MODE_LOOP, r, z, &gaps), "is false");
}
END_TEST

void fsh_add_separation_tests(TCase *tests)
{
    tcase_add_test(tests, no_graph_misses_a_link);
    tcase_add_test(tests, every_reason_is_true_of_the_axes_asked_about);
    tcase_add_test(tests, the_checker_refuses_false_reasons);
}
