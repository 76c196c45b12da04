/* What is copied from the present line prints what that line computes. */
#include <stdio.h>

#include "model_samples.h"
#include "session/script.h"
#include "support.h"

enum { STEPS = 60 };

static bool runs(FshSession *session, const char *statement)
{
    return fsh_session_run_script(session, "test.fsh", statement, NULL);
}

static json_t *printed(FshSession *session, const char *expression)
{
    g_autofree char *statement = g_strconcat("print ", expression, NULL);
    return json_object_get(fsh_test_json(session, statement), "value");
}

/* The line that the thread is about to run, or NULL. */
static const char *present_line(FshSession *session)
{
    if (!runs(session, "print"))
        return NULL;
    const json_t *listing = fsh_test_json(session, "list");
    size_t i;
    json_t *line;
    json_array_foreach (json_object_get(listing, "lines"), i, line)
        if (json_equal(json_object_get(line, "line"), json_object_get(listing, "line")))
            return json_string_value(json_object_get(line, "code"));
    return NULL;
}

/* The right side of a store, before it runs, is its left side afterwards. To `watch`, a plain
 * number is a coordinate. */
static int follow_stores(FshSession *session, int seed)
{
    g_autoptr(GRegex) store =
        g_regex_new("^ *(\\w+\\[(?![0-9]+\\])[^;]*\\]) = ([^;]*);", 0, 0, NULL);
    int count = 0;
    for (int i = 0; i < STEPS; i++) {
        const char *line = present_line(session);
        g_autoptr(GMatchInfo) info = NULL;
        if (line && g_regex_match(store, line, 0, &info)) {
            g_auto(GStrv) sides = g_match_info_fetch_all(info);
            json_t *right = printed(session, sides[2]);
            g_autofree char *watch = g_strconcat("watch ", sides[1], NULL);
            ck_assert_msg(!json_is_null(right), "seed %d: %s", seed, line);
            g_autofree char *name = g_strndup(sides[1], strcspn(sides[1], "["));
            if (fsh_fusion_find(fsh_session_fusion(session), name).tensor && runs(session, watch)) {
                ck_assert_msg(strstr(fsh_test_text(session, "continue"), "just after line"),
                              "seed %d: %s", seed, line);
                json_t *left = printed(session, sides[1]);
                ck_assert_msg(json_equal(left, right), "seed %d: %s", seed, line);
                fsh_test_text(session, "delete");
                count++;
            }
        }
        if (!line || !runs(session, "step"))
            break;
    }
    return count;
}

START_TEST(a_line_stores_what_its_right_side_prints)
{
    int stores = 0;
    for (int seed = 1; seed < fsh_model_seed_count(); seed += 2) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        if (!runs(session, "set strict off; debug"))
            continue;
        runs(session, "thread 1");
        stores += follow_stores(session, seed);
    }
    printf("quotations: %d stores\n", stores);
    ck_assert_int_gt(stores, 100);
}
END_TEST

void fsh_add_quotation_tests(TCase *tests)
{
    tcase_add_test(tests, a_line_stores_what_its_right_side_prints);
}
