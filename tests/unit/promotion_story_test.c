/* What `why promoted` says is true, and agrees with itself. */
#include <inttypes.h>
#include <stdio.h>

#include "idmodel/promotion.h"
#include "ir/notation.h"
#include "model_samples.h"
#include "proof_checker.h"
#include "support.h"

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    FshAxisList axes;
    const FshAxis *axis;
} Question;

/* The groups of the first match, from 1, or NULL. */
static char **match(FshArena *arena, const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    if (!g_regex_match(regex, text, 0, &info))
        return NULL;
    return fsh_arena_adopt(arena, g_match_info_fetch_all(info), (GDestroyNotify)g_strfreev);
}

static FshAxis *numbered(const Question *question, const char *digits)
{
    FSH_EACH (axis, question->axes)
        if (axis->number == g_ascii_strtoll(digits, NULL, 10))
            return axis;
    return NULL;
}

static bool is_mapped(const Question *question, FshMode mode, const FshAxis *a, const FshAxis *b)
{
    return fsh_mapped(fsh_kernel_graph(question->model, mode), a, b);
}

/* Whether the tensor has an axis with the promoted extent in a loop that `axis` is or comes from.
 */
static bool hosts(const Question *question, const char *tensor, const FshAxis *axis)
{
    const FshAxis *promotion = fsh_promotion(question->model, axis);
    FSH_EACH (host, question->axes)
        if (promotion && host->tensor && g_str_equal(host->tensor->name, tensor) &&
            is_mapped(question, FSH_MODE_LOOP, host, axis) &&
            is_mapped(question, FSH_MODE_EXACT, host, promotion))
            return true;
    const FshTransform *step = axis->definition;
    return step && (hosts(question, tensor, step->inputs[0]) ||
                    hosts(question, tensor, step->inputs[step->input_count - 1]));
}

static const char *check_opening(const Question *question, const char *line)
{
    const FshAxis *promotion = fsh_promotion(question->model, question->axis);
    if (!promotion)
        return g_str_has_prefix(line, "no promotion:") ? NULL : "there is no promotion";
    char **parts =
        match(question->arena, "^[^.;]*, so it runs over (.*=\\s?|\\(now )?([0-9]+)\\)?\\.$", line);
    if (!parts || g_ascii_strtoll(parts[2], NULL, 10) != fsh_size(promotion->extent))
        return "it does not open with one sentence that gives the extent";
    if (is_mapped(question, FSH_MODE_EXACT, question->axis, promotion) !=
        (strstr(line, "keeps its own extent") != NULL))
        return "it mistakes whether the axis keeps its extent";
    parts = match(question->arena, "inside (\\w+)'s loop", line);
    return !parts || hosts(question, parts[1], question->axis) ? NULL
                                                               : "that tensor has no such loop";
}

static const char *check_stretching(const Question *question, const char *line)
{
    char **parts =
        match(question->arena,
              "the broadcast [^{]*?([0-9]+)\\{.*? is stretched to [^{]*?([0-9]+)\\{", line);
    if (!parts)
        return NULL;
    FshAxis *consumer = numbered(question, parts[2]);
    FshLink link = {numbered(question, parts[1]), consumer, FSH_LINK_RESOLUTION,
                    .op = consumer->tensor->definition};
    return link.op && fsh_link_is_allowed(&link, FSH_MODE_BROADCAST, NULL)
               ? NULL
               : "no operation stretches the one to the other";
}

/* What is false in the answer, or NULL. */
static const char *check_story(const Question *question, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    const char *fault = check_opening(question, lines[0]);
    const char *needed = "";
    for (int i = 1; !fault && lines[i]; i++) {
        char **need = strstr(lines[i], "must cover")
                          ? match(question->arena, "must cover (.*); ", lines[i])
                          : NULL;
        char **win = strstr(lines[i], " covers ")
                         ? match(question->arena, " covers (.*): (chosen|would do)", lines[i])
                         : NULL;
        needed = need ? need[1] : needed;
        if (win && !g_str_equal(win[1], needed))
            return "a candidate must cover one axis and wins by covering another";
        fault = strstr(lines[i], "stretched") ? check_stretching(question, lines[i]) : NULL;
    }
    return fault;
}

static bool holds_all(const json_t *list, const json_t *wanted)
{
    size_t found = 0;
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        bool is_there = false;
        for (size_t k = 0; k < json_array_size(list); k++)
            is_there |= json_equal(json_array_get(list, k), json_array_get(wanted, i));
        found += is_there;
    }
    return found == json_array_size(wanted);
}

static void check_json(const json_t *answer)
{
    size_t i;
    size_t k;
    json_t *choice;
    json_t *candidate;
    json_array_foreach (json_object_get(answer, "choices"), i, choice)
        json_array_foreach (json_object_get(choice, "candidates"), k, candidate)
            ck_assert(
                json_is_null(json_object_get(candidate, "lacks")) ==
                holds_all(json_object_get(candidate, "covers"), json_object_get(choice, "needed")));
}

START_TEST(every_story_is_true)
{
    int stories = 0;
    int widened = 0;
    int second_passes = 0;
    for (int seed = 0; seed < fsh_model_seed_count(); seed++) {
        g_autoptr(FshSession) session = fsh_model_session(seed);
        g_autoptr(FshArena) arena = fsh_arena_new();
        Question question = {arena, .model = fsh_session_model(session)};
        question.axes = fsh_model_axes(arena, question.model);
        FSH_EACH (axis, question.axes) {
            question.axis = axis;
            const char *statement = fsh_arena_printf(arena, "why promoted iS%d all", axis->number);
            const char *text = fsh_test_text(session, statement);
            const char *fault = check_story(&question, text);
            if (fault)
                ck_abort_msg("seed %d, %s: %s:\n%.2000s", seed, statement, fault, text);
            check_json(fsh_test_json(session, statement));
            stories++;
            widened += strstr(text, "'s loop over") != NULL;
            second_passes += strstr(text, "step 5") != NULL;
        }
    }
    printf("promotions: %d stories, %d of a widened loop, %d with a second pass\n", stories,
           widened, second_passes);
    ck_assert_int_gt(widened, 50);
    ck_assert_int_gt(second_passes, 0);
}
END_TEST

START_TEST(the_checker_refuses_false_stories)
{
    static const struct {
        const char *right;
        const char *wrong;
        const char *fault;
    } forgeries[] = {
        {"runs over 4", "runs over 1", "gives the extent"},
        {"inside Y's", "inside W's", "no such loop"},
        {"stretched to Y[0] iS9", "stretched to Z[0] iS11", "no operation stretches"},
        {"covers Y[0] iS9{4}", "covers Y[1] iS10{8}", "wins by covering another"},
    };
    g_autoptr(FshSession) session = fsh_test_session(
        "input X f32[4, 8]\ninput W f32[8]\nV = neg(X)\nWb = broadcast(W, [true, false])\n"
        "Xs = set(X)\nY = Xs * Wb\nZ = Y + V\noutput Z\ninline_most\n");
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshIdModel *model = fsh_session_model(session);
    Question question = {arena, model, fsh_model_axes(arena, model),
                         fsh_test_tensor(session, "Wb")->loop.items[0]};
    const char *text = fsh_test_text(session, "why promoted Wb[0]");
    ck_assert_ptr_null(check_story(&question, text));
    for (size_t i = 0; i < G_N_ELEMENTS(forgeries); i++) {
        g_autoptr(GString) forged = g_string_new(text);
        ck_assert_int_eq(g_string_replace(forged, forgeries[i].right, forgeries[i].wrong, 1), 1);
        fsh_assert_contains(check_story(&question, forged->str), forgeries[i].fault);
    }
}
END_TEST

void fsh_add_promotion_story_tests(TCase *tests)
{
    tcase_add_test(tests, every_story_is_true);
    tcase_add_test(tests, the_checker_refuses_false_stories);
}
