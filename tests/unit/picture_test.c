/* What pictures say, read back from their DOT text, and that Graphviz takes them. */
#include <glib/gstdio.h>
#include <stdlib.h>

#include "support.h"
#include "test_paths.h"
#include "view/picture/picture.h"

#define SOFTMAX "source '" SOURCE_FOLDER "/examples/softmax.fsh'\n"
#define LAYER_NORM_BACKWARD                                                                        \
    "source '" SOURCE_FOLDER "/examples/workloads/layer_norm_backward.fsh'\n"

static FshArena *arena;

static void open_arena(void)
{
    arena = fsh_arena_new();
}

static void close_arena(void)
{
    fsh_arena_free(arena);
}

/* The contents of the file that `render KIND FILE.ENDING REST` writes. */
static const char *render(FshSession *session, const char *kind, const char *ending,
                          const char *rest)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(fsh_arena_printf(arena, "fsh-XXXXXX.%s", ending), &path, NULL), NULL);
    fsh_test_text(session, fsh_arena_printf(arena, "render %s '%s' %s", kind, path, rest));
    char *contents = NULL;
    ck_assert(g_file_get_contents(path, &contents, NULL, NULL));
    g_unlink(path);
    return fsh_arena_adopt(arena, contents, g_free);
}

typedef struct {
    int axis;
    int number; /* of its group, or 0 */
    const char *fill;
} Cell;
typedef FSH_LIST(Cell) Cells;

static Cells cells_of(const char *dot)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "ID=\"axis(\\d+)_[^>]*BGCOLOR=\"([^\"]+)\"[^>]*><FONT[^>]*>(?:<B>G(\\d+))?", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    Cells cells = {0};
    for (g_regex_match(pattern, dot, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        FSH_PUSH(arena, cells,
                 (Cell){atoi(parts[1]), parts[3] ? atoi(parts[3]) : 0,
                        fsh_arena_strdup(arena, parts[2])});
    }
    return cells;
}

static const Cell *cell_of(Cells cells, const FshAxis *axis)
{
    for (int i = 0; i < cells.count; i++)
        if (cells.items[i].axis == axis->id)
            return &cells.items[i];
    return NULL;
}

/* Every axis of `axes` has a cell, and two share a number just if they are mapped. */
static bool tells_the_truth(Cells cells, FshAxisList axes, const FshValGraph *graph)
{
    FSH_EACH (a, axes)
        FSH_EACH (b, axes) {
            const Cell *first = cell_of(cells, a);
            const Cell *second = cell_of(cells, b);
            if (!first || !second)
                return false;
            bool is_one = a == b || (first->number > 0 && first->number == second->number);
            if (is_one != fsh_mapped(graph, a, b) ||
                (is_one && !g_str_equal(first->fill, second->fill)))
                return false;
        }
    return true;
}

static void check_case(const char *path)
{
    g_autoptr(FshSession) session = fsh_test_session(fsh_arena_printf(arena, "source '%s'", path));
    const FshIdModel *model = fsh_session_model(session);
    FshTensorList tensors = fsh_id_model_tensors(model);
    const char *names = "";
    FshAxisList loops = {0};
    FshAxisList all = {0};
    FshMode telling = FSH_MODE_EXACT;
    FSH_EACH (tensor, tensors) {
        names = fsh_arena_printf(arena, "%s %s", names, tensor->name);
        FSH_EACH (axis, tensor->loop)
            FSH_PUSH(arena, loops, axis);
        FshAxisList own = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, own)
            FSH_PUSH(arena, all, axis);
        telling = tensor->compute_at > 0 ? FSH_MODE_LOOP : telling;
    }
    for (FshMode mode = 0; mode <= FSH_MODE_LOOP; mode++)
        ck_assert_msg(tells_the_truth(cells_of(render(session, fsh_mode_name(mode), "dot", names)),
                                      loops, fsh_id_model_graph(model, mode)),
                      "%s: %s", path, fsh_mode_name(mode));
    ck_assert_msg(tells_the_truth(cells_of(render(session, "transforms", "dot", names)), all,
                                  fsh_id_model_graph(model, telling)),
                  "%s: transforms", path);
}

START_TEST(every_axis_is_drawn_with_the_number_of_its_group)
{
    const char *folder = SOURCE_FOLDER "/tests/cases/named";
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    int count = 0;
    for (const char *file; files && (file = g_dir_read_name(files));)
        if (g_str_has_suffix(file, ".fsh")) {
            check_case(fsh_arena_printf(arena, "%s/%s", folder, file));
            count++;
        }
    ck_assert_int_gt(count, 40);

    g_autoptr(FshSession) session = fsh_test_session(SOFTMAX);
    FshAxisList pair = {0};
    FSH_PUSH(arena, pair, fsh_test_tensor(session, "T2")->loop.items[1]);
    FSH_PUSH(arena, pair, fsh_test_tensor(session, "T4")->loop.items[1]);
    ck_assert(!tells_the_truth(cells_of(render(session, "exact", "dot", "")), pair,
                               fsh_id_model_graph(fsh_session_model(session), FSH_MODE_LOOP)));
}
END_TEST

START_TEST(a_group_looks_the_same_in_every_picture_and_under_any_focus)
{
    g_autoptr(FshSession) session = fsh_test_session(SOFTMAX);
    const FshTensor *tensor = fsh_test_tensor(session, "T2_2");
    const Cell *first =
        cell_of(cells_of(render(session, "loop", "dot", "")), tensor->loop.items[1]);
    const char *const others[][2] = {
        {"loop", "T2_2"}, {"loop", "T2[1]"}, {"transforms", "T2_2"}, {"loops", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        const Cell *cell = cell_of(cells_of(render(session, others[i][0], "dot", others[i][1])),
                                   tensor->loop.items[1]);
        ck_assert(cell && cell->number == first->number && g_str_equal(cell->fill, first->fill));
    }
    Cells focused = cells_of(render(session, "loop", "dot", "T2[1]"));
    ck_assert_str_eq(cell_of(focused, tensor->loop.items[0])->fill, "#fefefe");
    ck_assert(!cell_of(focused, fsh_test_tensor(session, "T4")->loop.items[0]));
}
END_TEST

static void collect_text(GMarkupParseContext *context, const char *text, gsize size, void *words,
                         GError **error G_GNUC_UNUSED)
{
    if (*text != '\n' && !g_str_equal(g_markup_parse_context_get_element(context), "title"))
        g_string_append_len(words, text, (gssize)size);
}

/* The text that an SVG shows, run together. The test fails unless it is well-formed. */
static const char *words_of(const char *svg)
{
    g_autoptr(GString) words = g_string_new(NULL);
    const GMarkupParser parser = {.text = collect_text};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, words, NULL);
    ck_assert(g_markup_parse_context_parse(context, svg, -1, NULL));
    ck_assert(g_markup_parse_context_end_parse(context, NULL));
    g_string_replace(words, "\u00a0", " ", 0);
    return fsh_arena_strdup(arena, words->str);
}

#define TILE                                                                                       \
    "input X f32[32, 32]; S = set(X); Y = permute(S, [1, 0]); output Y; memory S shared\n"         \
    "parallelize S 1 TIDx; parallelize Y 1 TIDx\n"
#define PROMOTED                                                                                   \
    "input X f32[5]; input W f32[3, 5]; B = broadcast(X, [true, false]); Y = B + W; output Y\n"    \
    "merge Y 0; propagate Y; inline_most\n"

#define LONG_NAME                                                                                  \
    "a_name_that_pushes_the_rest_of_its_kernel_line_past_the_width_of_the_picture_and_so_into_a_"  \
    "new_row"

static const struct {
    const char *script;
    const char *kind;
    const char *rest;
    const char *words;
} sayings[] = {
    {SOFTMAX, "fusion", "", "T3 = sum(T2, [1])f32[M]"},
    {SOFTMAX, "exact", "", "split by 128"},
    {SOFTMAX, "loops", "", "T3 = sum(T2, [1]) ⇄ TIDx"},
    {SOFTMAX, "loops", "", "registers T2 f32[8]"},
    {SOFTMAX, "why", "loop T2[0] T4[0]", "T2 is inlined into T4 line 14 of "},
    {SOFTMAX, "why", "exact T0[1] T4[1]", "rests on T0.logical[1] being mapped to T4.logical[1]"},
    {SOFTMAX, "why", "loop T2[1] T4[1]", "are not in one loop group"},
    {PROMOTED, "loop", "", "{5}→15"},
    {PROMOTED, "transforms", "B", "{15}Y"},
    {TILE, "loops", "", "barrier 1: S is written before it is read"},
    {TILE "pad_shared S 1", "smem", "", "S4224 bytes, padded"},
    {PROMOTED, "smem", "", "No kernel uses any."},
    {TILE "checkpoint a; pad_shared S 1", "diff", "a", "shared f32[1056]"},
    {TILE "checkpoint a", "diff", "a", "Nothing has changed."},
    {"input X f32[4]; Y = -X; output Y; checkpoint a; " LONG_NAME " = X + 12345; output " LONG_NAME,
     "diff", "a", "12345.0f;"},
    {TILE "checkpoint '<b>&amp;\"\\N]*/'", "diff", "'<b>&amp;\"\\N]*/'", "“<b>&amp;\"\\N]*/”"},
    {"input X f32[]; Y = -X; output Y", "transforms", "", "Y = neg(X)"},
    {"input X f32[]; Y = -X; output Y", "loop", "", "Y = neg(X)"},
    {"input X f32[4, 6] strides=[1, 4]; Y = -X; output Y", "transforms", "X", "alloc"},
    {LAYER_NORM_BACKWARD, "fusion", "", "kernel 2"},
    {LAYER_NORM_BACKWARD, "transforms", "", "One tensor stands for all with the same transforms"},
};

START_TEST(each_kind_says_what_it_should)
{
    g_autoptr(FshSession) session = fsh_test_session(sayings[_i].script);
    fsh_assert_contains(words_of(render(session, sayings[_i].kind, "svg", sayings[_i].rest)),
                        sayings[_i].words);
}
END_TEST

START_TEST(a_diff_counts_a_failure_to_lower_as_a_change)
{
    g_autoptr(FshSession) session = fsh_test_session(TILE "checkpoint a; set drop.barrier 9");
    const char *words = words_of(render(session, "diff", "svg", "a"));
    fsh_assert_contains(words, "Now it does not lower");
    ck_assert_ptr_null(strstr(words, "Nothing has changed"));
}
END_TEST

START_TEST(each_format_is_what_its_ending_says)
{
    g_autoptr(FshSession) session = fsh_test_session(PROMOTED);
    ck_assert(g_str_has_prefix(render(session, "transforms", "png", ""), "\x89PNG"));
    ck_assert(g_str_has_prefix(render(session, "loop", "PDF", ""), "%PDF"));
    ck_assert(g_str_has_prefix(render(session, "loop", "dot", ""), "digraph"));
    fsh_assert_contains(fsh_test_error(session, "render loop a.jpg"), "end it in .png");
    ck_assert(!fsh_render_picture("digraph { a [label=<<B>open>] }", FSH_SVG, NULL));
}
END_TEST

/* Shrunk to 1920 by 1080, type of 12 points stays at 10 pixels or more. */
START_TEST(a_layer_norm_backward_fits_a_slide)
{
    const char *const kinds[] = {"exact", "loop", "fusion", "transforms", "loops", "smem"};
    g_autoptr(FshSession) session = fsh_test_session(LAYER_NORM_BACKWARD);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *svg = strstr(render(session, kinds[i], "svg", ""), "<svg");
        int width = atoi(strstr(svg, "width=\"") + strlen("width=\""));
        int height = atoi(strstr(svg, "height=\"") + strlen("height=\""));
        ck_assert_msg(width * 10 <= 1920 * 12 && height * 10 <= 1080 * 12, "%s is %d by %d points",
                      kinds[i], width, height);
    }
}
END_TEST

START_TEST(a_large_fusion_is_folded_or_refused_with_the_way_to_narrow_it)
{
    g_autoptr(GString) script = g_string_new("input T0 f32[8, 64]\n");
    for (int i = 1; i <= 300; i++)
        g_string_append_printf(script, "T%d = T%d - sum(T%d, [1], keepdim=true)\n", i, i - 1,
                               i - 1);
    g_autoptr(FshSession) session =
        fsh_test_session(g_string_append(script, "output T300; inline_most")->str);
    fsh_assert_contains(words_of(render(session, "transforms", "svg", "")), "also");
    const char *const kinds[] = {"fusion", "loops"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *statement = fsh_arena_printf(arena, "render %s large.svg", kinds[i]);
        fsh_assert_contains(fsh_test_error(session, statement), "name the tensors to draw");
        fsh_assert_contains(words_of(render(session, kinds[i], "svg", "T150")), "T150 = T149 - ");
    }
}
END_TEST

void fsh_add_picture_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_arena, close_arena);
    tcase_add_test(tests, every_axis_is_drawn_with_the_number_of_its_group);
    tcase_add_test(tests, a_group_looks_the_same_in_every_picture_and_under_any_focus);
    tcase_add_loop_test(tests, each_kind_says_what_it_should, 0, G_N_ELEMENTS(sayings));
    tcase_add_test(tests, a_diff_counts_a_failure_to_lower_as_a_change);
    tcase_add_test(tests, each_format_is_what_its_ending_says);
    tcase_add_test(tests, a_layer_norm_backward_fits_a_slide);
    tcase_add_test(tests, a_large_fusion_is_folded_or_refused_with_the_way_to_narrow_it);
}
