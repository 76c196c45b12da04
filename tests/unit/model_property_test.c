/* What must hold of the model on any fusion, tried on seeded random ones. */
#include <inttypes.h>
#include <stdio.h>

#include "idmodel/extents.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "model_samples.h"
#include "proof_checker.h"
#include "session/script.h"
#include "support.h"

enum { LINK_KINDS = FSH_LINK_KIND_COUNT, BINDINGS = 6, QUESTIONS = 12 };

static const FshValGraph *graph_of(FshSession *session, FshMode mode)
{
    return fsh_id_model_graph(fsh_session_model(session), mode);
}

static void check_every_pair(FshSession *session, int seed, FshMode mode, int64_t *counts)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshValGraph *graph = graph_of(session, mode);
    FshProver *prover = fsh_prover_new(arena, graph);
    FshIntList groups = fsh_graph_groups(arena, graph);
    FSH_EACH (group, groups) {
        FshAxisList members = fsh_group_members(arena, graph, group);
        for (int i = 0; i < members.count; i++) {
            for (int k = 0; k < i; k++) {
                FshProof proof = fsh_prove_in_full(prover, members.items[i], members.items[k]);
                const char *fault =
                    fsh_check_proof(proof, mode, graph_of(session, FSH_MODE_PERMISSIVE));
                if (fault)
                    ck_abort_msg("seed %d, why %s iS%d iS%d: %s", seed, fsh_mode_name(mode),
                                 members.items[i]->number, members.items[k]->number, fault);
                FSH_EACH (link, proof.items[0].chain)
                    counts[link.kind]++;
                counts[LINK_KINDS]++;
            }
        }
    }
}

START_TEST(every_pair_in_a_group_has_a_chain_that_checks)
{
    int64_t counts[LINK_KINDS + 1] = {0};
    for (int seed = 0; seed < fsh_model_seed_count(); seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        for (int mode = 0; mode < FSH_MODE_COUNT; mode++)
            check_every_pair(session, seed, mode, counts);
    }
    printf("proofs: %" PRId64 " pairs in %d fusions; links:", counts[LINK_KINDS],
           fsh_model_seed_count());
    for (int kind = 0; kind < LINK_KINDS; kind++) {
        printf(" %" PRId64 " %s", counts[kind], fsh_link_kind_name(kind));
        ck_assert_msg(counts[kind] > 0 || kind == FSH_LINK_COPY, "no link was %s",
                      fsh_link_kind_name(kind));
    }
    printf("\n");
}
END_TEST

/* A forged link leads from a member to an axis of another group. */
static int forge_links(FshSession *session, FshMode mode)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshValGraph *graph = graph_of(session, mode);
    FshProver *prover = fsh_prover_new(arena, graph);
    FshIntList groups = fsh_graph_groups(arena, graph);
    int forgeries = 0;
    for (int i = 1; i < groups.count; i++) {
        FshAxis *stranger = fsh_group_first(graph, groups.items[i - 1]);
        FshAxisList members = fsh_group_members(arena, graph, groups.items[i]);
        for (int k = 1; k < members.count; k++, forgeries++) {
            FshProof proof = fsh_prove_in_full(prover, members.items[0], members.items[k]);
            proof.items[0].to = FSH_LAST(proof.items[0].chain).to = stranger;
            ck_assert_ptr_nonnull(
                fsh_check_proof(proof, mode, graph_of(session, FSH_MODE_PERMISSIVE)));
        }
    }
    return forgeries;
}

START_TEST(the_checker_refuses_forged_proofs)
{
    int forgeries = 0;
    for (int seed = 0; seed < FSH_USUAL_MODEL_SEEDS / 4; seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        for (int mode = 0; mode < FSH_MODE_COUNT; mode++)
            forgeries += forge_links(session, mode);
    }
    ck_assert_int_gt(forgeries, 500);

    g_autoptr(FshSession) session = fsh_model_session(0);
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshValGraph *graph = graph_of(session, FSH_MODE_PERMISSIVE);
    FshProof proof = fsh_prove_in_full(fsh_prover_new(arena, graph),
                                       fsh_test_tensor(session, "Row")->loop.items[0],
                                       fsh_test_tensor(session, "Sum")->loop.items[0]);
    ck_assert_ptr_null(fsh_check_proof(proof, FSH_MODE_PERMISSIVE, graph));
    fsh_assert_contains(fsh_check_proof(proof, FSH_MODE_EXACT, graph), "in this mode");
    proof.items[0].chain.items[0].time = 0;
    fsh_assert_contains(fsh_check_proof(proof, FSH_MODE_PERMISSIVE, graph), "lacks a premise");
    proof.items[0].chain.count = 0;
    fsh_assert_contains(fsh_check_proof(proof, FSH_MODE_PERMISSIVE, graph), "stops short");
}
END_TEST

START_TEST(the_checker_refuses_a_split_that_leaves_a_remainder)
{
    g_autoptr(FshSession) session =
        fsh_test_session("input C f32[6, 5]\nD = reshape(C, [30])\ninput E f32[N=6]\noutput D\n"
                         "split C 0 3 outer\nsplit D 0 3 outer\nsplit E 0 3 outer\n");
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshProof proof = fsh_prove_in_full(
        fsh_prover_new(arena, graph_of(session, FSH_MODE_ALMOST_EXACT)),
        fsh_test_tensor(session, "D")->loop.items[0], fsh_test_tensor(session, "C")->loop.items[0]);
    ck_assert_ptr_null(fsh_check_proof(proof, FSH_MODE_ALMOST_EXACT, NULL));
    FshLink *link = &proof.items[0].chain.items[0];
    link->time = 0;
    fsh_assert_contains(fsh_check_proof(proof, FSH_MODE_ALMOST_EXACT, NULL), "lacks a premise");
    link->to = fsh_test_tensor(session, "E")->loop.items[0];
    link->transforms[1] = link->to->definition;
    fsh_assert_contains(fsh_check_proof(proof, FSH_MODE_ALMOST_EXACT, NULL), "does not follow");
}
END_TEST

/* An axis whose extent differs from that of its group's first member, or NULL. */
static const FshAxis *find_unequal_extent(FshSession *session, FshMode mode)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshValGraph *graph = graph_of(session, mode);
    FshIntList groups = fsh_graph_groups(arena, graph);
    FSH_EACH (group, groups) {
        FshAxisList members = fsh_group_members(arena, graph, group);
        FSH_EACH (axis, members) {
            const FshScalar *unified = fsh_unified_extent(fsh_session_model(session), axis->extent);
            if (fsh_size(axis->extent) != fsh_size(members.items[0]->extent) ||
                fsh_size(unified) != fsh_size(axis->extent))
                return axis;
        }
    }
    return NULL;
}

/* Every symbol of one size at once, which definitions often need, or else one alone. */
static bool rebind(FshSession *session, GRand *random)
{
    FshScalarList symbols = fsh_session_fusion(session)->symbols;
    if (symbols.count == 0)
        return false;
    const FshScalar *chosen = symbols.items[g_rand_int_range(random, 0, symbols.count)];
    bool is_alone = g_rand_boolean(random);
    int size = g_rand_int_range(random, 1, 40);
    g_autoptr(GString) statement = g_string_new("bind");
    FSH_EACH (symbol, symbols)
        if (symbol->value.dtype == FSH_I64 &&
            (is_alone ? symbol == chosen : fsh_size(symbol) == fsh_size(chosen)))
            g_string_append_printf(statement, " %s=%d", symbol->name, size);
    return fsh_session_run_script(session, "test.fsh", statement->str, NULL);
}

START_TEST(exactly_mapped_axes_have_equal_extents_under_any_binding)
{
    int bindings = 0;
    for (int seed = 0; seed < fsh_model_seed_count(); seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
        for (int round = 0; round <= BINDINGS; round++) {
            if (round > 0 && !rebind(session, random))
                continue;
            bindings += round > 0;
            ck_assert_msg(!find_unequal_extent(session, FSH_MODE_EXACT) &&
                              !find_unequal_extent(session, FSH_MODE_ALMOST_EXACT),
                          "seed %d, round %d", seed, round);
        }
    }
    printf("extents: %d new bindings of %d fusions\n", bindings, fsh_model_seed_count());
    ck_assert_int_gt(bindings, fsh_model_seed_count());

    g_autoptr(FshSession) session = fsh_model_session(0);
    ck_assert_ptr_nonnull(find_unequal_extent(session, FSH_MODE_BROADCAST));
}
END_TEST

static bool refines(FshSession *session, FshMode finer, FshMode coarser)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshValGraph *graph = graph_of(session, finer);
    FshIntList groups = fsh_graph_groups(arena, graph);
    FSH_EACH (group, groups) {
        FshAxisList members = fsh_group_members(arena, graph, group);
        FSH_EACH (axis, members)
            if (axis->tensor && !fsh_mapped(graph_of(session, coarser), axis, members.items[0]))
                return false;
    }
    return true;
}

START_TEST(the_modes_nest)
{
    for (int seed = 0; seed < fsh_model_seed_count(); seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        ck_assert_msg(refines(session, FSH_MODE_EXACT, FSH_MODE_ALMOST_EXACT) &&
                          refines(session, FSH_MODE_EXACT, FSH_MODE_BROADCAST) &&
                          refines(session, FSH_MODE_BROADCAST, FSH_MODE_PERMISSIVE) &&
                          refines(session, FSH_MODE_LOOP, FSH_MODE_PERMISSIVE),
                      "seed %d", seed);
    }
    g_autoptr(FshSession) session = fsh_model_session(0);
    ck_assert(!refines(session, FSH_MODE_PERMISSIVE, FSH_MODE_BROADCAST));
}
END_TEST

static const FshAxis *random_axis(FshArena *arena, FshSession *session, GRand *random)
{
    const FshValGraph *graph = graph_of(session, FSH_MODE_PERMISSIVE);
    FshIntList groups = fsh_graph_groups(arena, graph);
    /* The last few groups, so that two picks are often related. */
    int group = groups.items[g_rand_int_range(random, MAX(groups.count - 3, 0), groups.count)];
    FshAxisList members = fsh_group_members(arena, graph, group);
    return members.items[g_rand_int_range(random, 0, members.count)];
}

/* Where the change only adds statements, it can be typed as it stands. */
static bool apply_change(FshSession *session, const json_t *change)
{
    size_t i;
    json_t *edit;
    json_array_foreach (json_object_get(change, "edits"), i, edit)
        if (!json_is_null(json_object_get(edit, "remove")) ||
            !json_is_null(json_object_get(edit, "after")))
            return false;
    json_array_foreach (json_object_get(change, "edits"), i, edit)
        fsh_test_text(session, json_string_value(json_object_get(edit, "add")));
    return json_is_object(change);
}

START_TEST(any_question_has_an_answer_and_a_suggested_change_works)
{
    int changes = 0;
    for (int seed = 0; seed < fsh_model_seed_count(); seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        g_autoptr(FshArena) arena = fsh_arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
        for (int i = 0; i < QUESTIONS && fsh_session_fusion(session)->factory.axis_count > 0; i++) {
            const char *a = fsh_axis_reference(arena, random_axis(arena, session, random));
            const char *b = fsh_axis_reference(arena, random_axis(arena, session, random));
            const char *mode = fsh_mode_name(MIN(i % (FSH_MODE_COUNT + 1), FSH_MODE_LOOP));
            const char *question = fsh_arena_printf(arena, "why %s %s %s", mode, a, b);
            const char *text = fsh_test_text(session, question);
            const json_t *answer = fsh_test_json(session, question);
            bool is_mapped = json_is_true(json_object_get(answer, "mapped"));
            fsh_assert_contains(text, is_mapped ? "yes: " : "\nbecause ");
            fsh_assert_contains(
                fsh_test_text(session, fsh_arena_printf(arena, "why promoted %s", a)), "promot");
            if (!is_mapped && apply_change(session, json_object_get(answer, "change"))) {
                fsh_assert_contains(fsh_test_text(session, question), "yes: ");
                changes++;
            }
        }
    }
    printf("changes: %d suggestions applied\n", changes);
    ck_assert_int_gt(changes, 5);
}
END_TEST

void fsh_add_model_property_tests(TCase *tests)
{
    tcase_add_test(tests, every_pair_in_a_group_has_a_chain_that_checks);
    tcase_add_test(tests, the_checker_refuses_forged_proofs);
    tcase_add_test(tests, the_checker_refuses_a_split_that_leaves_a_remainder);
    tcase_add_test(tests, exactly_mapped_axes_have_equal_extents_under_any_binding);
    tcase_add_test(tests, the_modes_nest);
    tcase_add_test(tests, any_question_has_an_answer_and_a_suggested_change_works);
}
