/* A paste's endless loop is stopped while its fusion is small, and a long one is read whole. */
#include "nvfuser/import.h"
#include "session/callbacks.h"
#include "support.h"

enum { LOOP_LINE = 5 };

static const FshImport *import_with(FshArena *arena, const char *loop)
{
    g_autofree char *text = g_strdup_printf("TEST_F(Suite, Loop) {\n"
                                            "  auto tv0 = makeSymbolicTensor(2);\n"
                                            "  fusion.addInput(tv0);\n"
                                            "  auto t = neg(tv0);\n"
                                            "  %s\n"
                                            "  fusion.addOutput(t);\n"
                                            "  ke.run({at::randn({5, 7})});\n"
                                            "}\n",
                                            loop);
    g_autoptr(FshSession) scratch = fsh_session_new();
    return fsh_import(arena, text, NULL, fsh_callbacks_of(scratch), fsh_paste_device(scratch));
}

#define GROW "t = neg(t); fusion.addOutput(t);"
#define PROPAGATE "TransformPropagator p(t); MaxLogicalDomainInfoSpanningTree(t).traverse(&p);"

static const char *const endless_loops[] = {
    "for (int i = 0; i < 20; i <<= 2) { " GROW " tv0->computeAt(t, 1); }",
    "while (true) { " GROW " scheduler_utils::getReductionTvs(&fusion); }",
    "while (t->nDims() > 0) { " GROW " scheduler_utils::parallelizeAllLike(t); }",
    "while (true) { t->split(0, 2); t->merge(0); " PROPAGATE " }",
    "while (true) {\n for (int i = 0; i < 3; i++) { " GROW " fusion.inputs(); } }",
    "while (true) { fusion.addOutput(add(makeSymbolicTensor(1), makeConcreteTensor({3}))); }",
    "while (true) {\n for (int i = 0; i < 100; i++) { " GROW " tv0->computeAt(t, 1); } }",
};

START_TEST(an_endless_loop_is_stopped_early_and_named)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshImport *import = import_with(arena, endless_loops[_i]);
    ck_assert_int_eq(import->problems.count, 1);
    fsh_assert_contains(import->problems.items[0].text, "without end");
    ck_assert_int_eq(import->problems.items[0].position.line, LOOP_LINE);
    ck_assert_int_lt(import->statements.count, 5000); /* fuel alone allows tens of thousands */
}
END_TEST

static const char *const long_loops[] = {
    "for (int i = 0; i < 3000; i++) t = neg(t);",
    "for (auto i : c10::irange(1500)) { t = neg(t); t->reorder({{0, 1}}); }",
    "for (int i = 0; i < 1000; i++) { " GROW " scheduler_utils::parallelizeAllLike(t); }",
    "int i = 0; while (true) { t = neg(t); i++; if (i == 3000) break; }",
    "for (auto i : c10::irange(1000)) t = neg(t);\n fusion.addOutput(t);\n"
    "auto all = fusion.allTvs();\n for (int i = 0; i < all.size(); i++) "
    "{ all[i]->merge(0); all[i]->inlineAt(0); }",
};

START_TEST(a_long_loop_that_ends_is_read_whole)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshImport *import = import_with(arena, long_loops[_i]);
    ck_assert_int_eq(import->problems.count, 0);
    ck_assert_int_gt(import->statements.count, 3000);
    ck_assert_str_eq(import->statements.items[0].text,
                     "input tv0 f32[i0=5, i1=7] contiguity=false");
}
END_TEST

void fsh_add_paste_loop_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_endless_loop_is_stopped_early_and_named, 0,
                        G_N_ELEMENTS(endless_loops));
    tcase_add_loop_test(tests, a_long_loop_that_ends_is_read_whole, 0, G_N_ELEMENTS(long_loops));
}
