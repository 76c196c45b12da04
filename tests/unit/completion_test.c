#include "commands/completion.h"
#include "session/usage.h"
#include "support.h"

static const struct {
    const char *line;
    const char *completions; /* in any order */
} lines[] = {
    {"spl", "split"},
    {"undo; Compute_a", "compute_at"},
    {"split T", "Tile Total"},
    {"split Tile ", "0 1"},
    {"split Tile 0 4 ", "outer"},
    {"split Tile 0 4 outer ", ""},
    {"parallelize Tile 0 tid", "TIDx TIDy TIDz"},
    {"memory Tile ", "local shared global"},
    {"compute_at Tile Total 1 b", "best_effort"},
    {"inline_most Tile To", "Total"},
    {"propagate Tile 1 on", "only="},
    {"propagate Tile only=Tile,To", "Total"},
    {"output Total alias=I", "In"},
    {"input Bias bf", "bf16["},
    {"bind R", "ROWS="},
    {"groups al", "almost_exact"},
    {"groups exact&lo", "loop"},
    {"why pro", "promoted"},
    {"why inline To", "Total"},
    {"why loop To", "Total["},
    {"why loop Tile[0] Tile[", "Tile[0] Tile[1]"},
    {"why loop Tile.ro", "Tile.root[0] Tile.root[1]"},
    {"lower alloca", "allocate"},
    {"set pass.", "pass.syncs pass.predicates"},
    {"set checks o", "on off"},
    {"set arch sm_7", "sm_75"},
    {"set alias Total=Ti", "Tile"},
    {"restore ", "start"},
    {"help rsq", "rsqrt"},
    {"time expect_error \"a b\" memory Tile s", "shared"},
    {"assert not mapped(exact, Tile[0], Tile[", "Tile[0] Tile[1]"},
    {"assert smem", "smem_bytes("},
    {"Y = In*rsq", "rsqrt("},
    {"Y = cat([Ti", "Tile"},
    {"Y = sum(exp(In), [0], kee", "keepdim="},
    {"print Ti", "Tile"},
    {"print 1 + Tile[i", "i0 i1 i2 i3"},
    {"watch Total[0] if blockIdx.", "blockIdx.x blockIdx.y blockIdx.z"},
    {"undo # spl", ""},
    {"nonsense T", ""},
};

START_TEST(a_word_is_completed_in_its_context)
{
    g_autoptr(FshSession) session = fsh_test_session(
        "input In f32[ROWS=4, 8]; Tile = set(In); Total = sum(Tile, [1]); checkpoint start\n"
        "output Total; debug");
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshCompletions found = fsh_complete(arena, session, lines[_i].line);
    g_auto(GStrv) expected = g_strsplit(lines[_i].completions, " ", 0);
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (word, found.words) {
        ck_assert_msg(g_strv_contains((const char *const *)expected, word), "%s: %s",
                      lines[_i].line, word);
        const char *stem = lines[_i].line + found.start;
        ck_assert_int_eq(g_ascii_strncasecmp(word, stem, strlen(stem)), 0);
        g_hash_table_add(distinct, (void *)word);
    }
    ck_assert_msg(g_hash_table_size(distinct) == g_strv_length(expected), "%s", lines[_i].line);
    ck_assert(!found.wants_files);
}
END_TEST

START_TEST(files_are_wanted_where_a_file_goes)
{
    g_autoptr(FshSession) session = fsh_test_session("");
    g_autoptr(FshArena) arena = fsh_arena_new();
    ck_assert(fsh_complete(arena, session, "source \"my fol").wants_files);
    ck_assert(fsh_complete(arena, session, "load X ").wants_files);
    ck_assert(!fsh_complete(arena, session, "load ").wants_files);
}
END_TEST

START_TEST(a_usage_has_options_repeats_and_alternatives)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const char *usage = "up N [fast|slow] | down T... [at T[i, j]]";
    const char *const words[] = {"down", "a", "b", "at"};
    const char *const expected[] = {"up down", "T", "T at", "T at", "T at T[i, j]"};
    for (int count = 0; count <= (int)G_N_ELEMENTS(words); count++) {
        g_autoptr(GString) text = g_string_new(NULL);
        FshExpectationList next = fsh_expect_next(arena, usage, words, count);
        FSH_EACH (item, next)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", item.word);
        ck_assert_str_eq(text->str, expected[count]);
    }
}
END_TEST

void fsh_add_completion_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_word_is_completed_in_its_context, 0, G_N_ELEMENTS(lines));
    tcase_add_test(tests, files_are_wanted_where_a_file_goes);
    tcase_add_test(tests, a_usage_has_options_repeats_and_alternatives);
}
