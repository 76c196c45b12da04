/* What pictures say, read back from their SVG, and that they can be read. */
#include <cgraph.h>
#include <glib/gstdio.h>

#include "random_script.h"
#include "slide_checker.h"
#include "support.h"
#include "test_paths.h"

#define SOFTMAX "source '" SOURCE_FOLDER "/examples/softmax.fsh'\n"
#define REAL_SIZE(name) "source '" SOURCE_FOLDER "/tests/cases/real_size/" name ".fsh'\n"
#define ROPE REAL_SIZE("rope_by_hand")
#define PLAIN "#fefefe"

static FshArena *arena;

static void open_arena(void)
{
    arena = fsh_arena_new();
}

static void close_arena(void)
{
    fsh_arena_free(arena);
}

/* The contents of the files that `render KIND FILE.ENDING REST` writes. */
static FshTextList render_files(FshSession *session, const char *kind, const char *ending,
                                const char *rest)
{
    g_autofree char *folder = g_dir_make_tmp("fsh-XXXXXX", NULL);
    json_t *answer = fsh_test_json(
        session, fsh_arena_printf(arena, "render %s '%s/a.%s' %s", kind, folder, ending, rest));
    json_t *files = json_object_get(answer, "files");
    FshTextList texts = {0};
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_string_value(json_array_get(files, i));
        char *contents = NULL;
        ck_assert(g_file_get_contents(path, &contents, NULL, NULL));
        FSH_PUSH(arena, texts, fsh_arena_adopt(arena, contents, g_free));
        g_unlink(path);
    }
    ck_assert(texts.count > 0 && g_rmdir(folder) == 0);
    return texts;
}

/* All the pages as one. The test fails if one of them has a flaw. */
static FshSeenSlide see(FshSession *session, const char *kind, const char *rest)
{
    FshTextList pages = render_files(session, kind, "svg", rest);
    FshSeenSlide all = {0};
    for (int i = 0; i < pages.count; i++) {
        FshSeenSlide page = fsh_see_slide(arena, pages.items[i]);
        const char *flaw =
            fsh_slide_flaw(arena, &page, g_str_equal(kind, "graph") || g_str_equal(kind, "fusion"));
        ck_assert_msg(!flaw, "%s %.60s, page %d: %s", kind, rest, i + 1, flaw);
        FSH_PUSH_ALL(arena, all.boxes, page.boxes);
        FSH_PUSH_ALL(arena, all.labels, page.labels);
    }
    return all;
}

static const char *words_of(FshSession *session, const char *kind, const char *rest)
{
    FshSeenShapes labels = see(session, kind, rest).labels;
    return FSH_JOIN(arena, label, labels, "|", label.text);
}

static const FshSeenShape *cell_of(FshSeenShapes cells, const FshAxis *axis)
{
    for (int i = 0; i < cells.count; i++)
        if (cells.items[i].axis == axis->id)
            return &cells.items[i];
    return NULL;
}

/* Two axes have cells of one group just if they are mapped. An axis has a cell, or shares that of
 * an axis of its own tensor that it is mapped to. */
static bool tells_the_truth(FshSeenShapes cells, FshAxisList axes, const FshValGraph *graph)
{
    FSH_EACH (a, axes) {
        const FshSeenShape *first = cell_of(cells, a);
        if (!first && !FSH_ANY(b, a->tensor->loop, cell_of(cells, b) && fsh_mapped(graph, a, b)))
            return false;
        FSH_EACH (b, axes)
            if (first && cell_of(cells, b) &&
                g_str_equal(first->group, cell_of(cells, b)->group) != fsh_mapped(graph, a, b))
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
        ck_assert_msg(tells_the_truth(see(session, fsh_mode_name(mode), names).boxes, loops,
                                      fsh_id_model_graph(model, mode)),
                      "%s: %s", path, fsh_mode_name(mode));
    ck_assert_msg(tells_the_truth(see(session, "transforms", names).boxes, all,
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
    ck_assert(!tells_the_truth(see(session, "exact", "").boxes, pair,
                               fsh_id_model_graph(fsh_session_model(session), FSH_MODE_LOOP)));
}
END_TEST

START_TEST(a_group_looks_the_same_in_every_picture_and_under_any_focus)
{
    g_autoptr(FshSession) session = fsh_test_session(SOFTMAX);
    const FshTensor *tensor = fsh_test_tensor(session, "T2_2");
    const FshSeenShape *first = cell_of(see(session, "loop", "").boxes, tensor->loop.items[1]);
    const char *const others[][2] = {{"loop", "T2_2"},
                                     {"loop", "T2[1]"},
                                     {"transforms", "T2_2"},
                                     {"loops", ""},
                                     {"graph", "loop"}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        const FshSeenShape *cell =
            cell_of(see(session, others[i][0], others[i][1]).boxes, tensor->loop.items[1]);
        ck_assert(cell && g_str_equal(cell->group, first->group) &&
                  g_str_equal(cell->fill, first->fill));
    }
    FshSeenShapes focused = see(session, "loop", "T2[1]").boxes;
    ck_assert_str_eq(cell_of(focused, tensor->loop.items[0])->fill, PLAIN);
    ck_assert(!cell_of(focused, fsh_test_tensor(session, "T4")->loop.items[0]));
}
END_TEST

#define TILE                                                                                       \
    "input X f32[32, 32]; S = set(X); Y = permute(S, [1, 0]); output Y; memory S shared\n"         \
    "parallelize S 1 TIDx; parallelize Y 1 TIDx\n"
#define PROMOTED                                                                                   \
    "input X f32[5]; input W f32[3, 5]; B = broadcast(X, [true, false]); Y = B + W; output Y\n"    \
    "merge Y 0; propagate Y; inline_most\n"

#define LONG_NAME                                                                                  \
    "a_name_that_pushes_the_rest_of_its_kernel_line_past_the_width_of_the_picture_and_so_into_a_"  \
    "new_row"

#define HALVES                                                                                     \
    "input X f32[4, 8]; A = slice(X, [0, 0], [4, 4]); B = slice(X, [0, 4], [4, 8])\n"              \
    "Y = cat([B, A], 1) + X; output Y\n"
#define REPLAYED                                                                                   \
    "input X f32[4]; input W f32[3, 4]; B = broadcast(X, [true, false]); Y = B + W; output Y\n"    \
    "merge Y 0; split Y 0 2; propagate Y; inline_at B 1\n"
#define FOREIGN                                                                                    \
    "input T0 f32[8]; T1 = sum(T0, [0]); T2 = set(T1); output T2; parallelize T1 0 TIDx\n"         \
    "kernel grid=[1] block=8 shared=32 arguments=[T0, T2] \"\"\"\n"                                \
    "__global__ void total(Tensor<float, 1, 1> T0, Tensor<float, 0, 0> T2) {\n"                    \
    "  alignas(16) extern __shared__ char array[];\n"                                              \
    "  void* shared_mem = array;\n"                                                                \
    "  Array<float, 1, 1> T1;\n"                                                                   \
    "  T1[0] = 0.0f;\n"                                                                            \
    "  bool b0;\n"                                                                                 \
    "  b0 = threadIdx.x == 0;\n"                                                                   \
    "\n"                                                                                           \
    "  blockReduce<true, false, false, true>(T1[0], T0[threadIdx.x], [](float &a, float b) { "     \
    "a = a + b; }, static_cast<float*>(shared_mem), true, true, 0.0f, DefaultBlockDim());\n"       \
    "  if (b0) { T2[0] = T1[0]; }\n"                                                               \
    "}\n\"\"\"\nset lowering nvfuser\n"
#define TWO_KERNELS "input X f32[8, 4]; S = sum(X, [1]); Y = exp(S); output Y; segment S\n"

static const struct {
    const char *script;
    const char *kind;
    const char *rest;
    const char *words;
} sayings[] = {
    {SOFTMAX, "fusion", "", "T3 = sum(T2, [1])|f32[M]"},
    {SOFTMAX, "exact", "", "split by 128"},
    {SOFTMAX, "graph", "", "TIDx{128}"},
    {SOFTMAX, "loops", "", "T3 = sum(T2, [1]) ⇄ TIDx"},
    {SOFTMAX, "loops", "", "registers T2 f32[8]"},
    {SOFTMAX, "loops", "title='Rows & <b>'", "Rows & <b>|"},
    {SOFTMAX, "why", "loop T2[0] T4[0]", "T2 is inlined into T4|line 14 of "},
    {SOFTMAX, "why", "exact T0[1] T4[1]", "rests on T0.logical[1] being mapped to T4.logical[1]"},
    {SOFTMAX, "why", "loop T2[1] T4[1]", "are not in one loop group"},
    {PROMOTED, "loop", "", "{5}→15"},
    {PROMOTED, "transforms", "B", "15|Y"},
    {PROMOTED, "graph", "", "promoted to"},
    {PROMOTED, "graph", "", "merge with 1"},
    {REPLAYED, "graph", "", "replayed iS"},
    {REPLAYED, "graph", "loop", "promoted to Y[0]"},
    {HALVES, "graph", "", "on a cycle"},
    {TILE, "loops", "", "barrier 1: S is written before it is read"},
    {TILE, "exact", "", "[1]"},
    {TILE "pad_shared S 1", "smem", "", "S 4224 bytes, lines"},
    {PROMOTED, "smem", "", "No kernel uses any."},
    {TILE "checkpoint a; pad_shared S 1", "diff", "a", "shared f32[1056]"},
    {TILE "checkpoint a; pad_shared S 1", "diff", "a", "4096 bytes|4224 bytes|barriers|1|1"},
    {TILE "checkpoint a", "diff", "a", "Nothing has changed."},
    {TILE "checkpoint a; set drop.barrier 9", "diff", "a", "Now it does not lower"},
    {"input X f32[4]; Y = -X; output Y; checkpoint a; " LONG_NAME " = X + 12345; output " LONG_NAME,
     "diff", "a", "12345.0f;"},
    {TILE "checkpoint '<b>&amp;\"\\N]*/'", "diff", "'<b>&amp;\"\\N]*/'", "“<b>&amp;\"\\N]*/”"},
    {"input X f32[]; Y = -X; output Y", "transforms", "", "Y = neg(X)"},
    {"input X f32[]; Y = -X; output Y", "loop", "", "Y = neg(X)"},
    {"input X f32[4, 6] strides=[1, 4]; Y = -X; output Y", "transforms", "X", "alloc"},
    {FOREIGN, "loops", "", "T1 sum ⇄ blockReduce"},
    {FOREIGN, "smem", "", "shared_mem 32 bytes, line 9"},
    {TWO_KERNELS, "fusion", "", "f32[8] · to kernel 2"},
    {TWO_KERNELS, "fusion", "kernel=2", "f32[8] · from kernel 1"},
    {ROPE, "exact", "", "T37, T38, T39, T40|slice, neg"},
    {ROPE, "transforms", "", "One tensor stands for all with the same transforms"},
};

START_TEST(each_kind_says_what_it_should)
{
    g_autoptr(FshSession) session = fsh_test_session(sayings[_i].script);
    fsh_assert_contains(words_of(session, sayings[_i].kind, sayings[_i].rest), sayings[_i].words);
}
END_TEST

START_TEST(a_focus_draws_its_neighbourhood_only)
{
    g_autoptr(FshSession) session = fsh_test_session(SOFTMAX);
    const char *words = words_of(session, "fusion", "T3");
    ck_assert(strstr(words, "T2 = ") && strstr(words, "T4_1 = ") && !strstr(words, "T4 = "));
    words = words_of(session, "transforms", "T1 T4");
    ck_assert(strstr(words, "T1 = ") && strstr(words, "T4 = ") && !strstr(words, "T2 = "));
    g_autoptr(FshSession) rope = fsh_test_session(ROPE);
    words = words_of(rope, "graph", "T36[2]");
    ck_assert(strstr(words, "resize by 0 and -64") && !strstr(words, "merge"));
}
END_TEST

START_TEST(a_name_in_a_picture_means_the_same_group_in_text)
{
    g_autoptr(FshSession) session = fsh_test_session(ROPE);
    for (FshMode mode = 0; mode <= FSH_MODE_LOOP; mode++) {
        const char *name = fsh_mode_name(mode);
        FshSeenShapes boxes = see(session, "graph", name).boxes;
        FSH_EACH (box, boxes)
            if (box.group)
                fsh_assert_contains(fsh_test_text(session, fsh_arena_printf(arena, "groups %s %s",
                                                                            name, box.group)),
                                    fsh_arena_printf(arena, "\n%s idg{", box.group));
    }
}
END_TEST

START_TEST(the_halves_of_rope_differ_and_each_group_keeps_its_column)
{
    g_autoptr(FshSession) session = fsh_test_session(ROPE);
    FshSeenShapes boxes = see(session, "exact", "").boxes;
    const FshSeenShape *low = cell_of(boxes, fsh_test_tensor(session, "T36")->loop.items[2]);
    const FshSeenShape *high = cell_of(boxes, fsh_test_tensor(session, "T37")->loop.items[2]);
    ck_assert(!g_str_equal(low->fill, high->fill) && !g_str_equal(low->fill, PLAIN) &&
              !g_str_equal(high->fill, PLAIN));

    boxes = see(session, "loop", "").boxes;
    FSH_EACH (a, boxes)
        FSH_EACH (b, boxes)
            ck_assert(!a.group || g_strcmp0(a.group, b.group) != 0 || a.x == b.x);
}
END_TEST

START_TEST(each_format_is_what_its_ending_says)
{
    g_autoptr(FshSession) session = fsh_test_session(PROMOTED);
    const char *png = render_files(session, "transforms", "png", "").items[0];
    ck_assert_mem_eq(png, "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x07\x80\0\0\x04\x38", 24);
    ck_assert(g_str_has_prefix(render_files(session, "loop", "PDF", "").items[0], "%PDF"));
    fsh_assert_contains(fsh_test_error(session, "render loop a.jpg"), "end it in .png");
}
END_TEST

START_TEST(the_report_has_both_lowerings_and_cites_the_lines_of_its_script)
{
    g_autoptr(FshSession) session = fsh_test_session(FOREIGN);
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("fsh-XXXXXX.html", &path, NULL), NULL);
    fsh_test_text(session, fsh_arena_printf(arena, "report '%s'", path));
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents(path, &page, NULL, NULL));
    g_unlink(path);
    fsh_assert_contains(strstr(page, "<h2>fsh's kernel"), "__launch_bounds__");
    fsh_assert_contains(strstr(page, "<h2>nvFuser's kernel"), "blockReduce&lt;true");
    fsh_assert_contains(page,
                        "<li value=\"1\">parallelize T1 0 TIDx</li>\n<li value=\"2\">kernel ");
}
END_TEST

static int count_nodes(const char *dot)
{
    agreseterrors();
    Agraph_t *graph = agmemread(dot);
    ck_assert(graph && agerrors() == 0);
    int count = agnnodes(graph);
    agclose(graph);
    return count;
}

START_TEST(graphviz_reads_the_dot_and_a_flow_is_a_real_graph)
{
    g_autoptr(FshSession) session = fsh_test_session(PROMOTED);
    const char *title = "title='<b>&\"\\N]'";
    ck_assert_int_eq(count_nodes(render_files(session, "fusion", "dot", title).items[0]), 4);
    ck_assert_int_gt(count_nodes(render_files(session, "transforms", "dot", title).items[0]), 20);
}
END_TEST

static void see_every_kind(FshSession *session, bool lowers)
{
    for (FshMode mode = 0; mode <= FSH_MODE_LOOP; mode++) {
        see(session, fsh_mode_name(mode), "");
        see(session, "graph", fsh_mode_name(mode));
    }
    const char *const kinds[] = {"fusion", "transforms", "loops", "smem"};
    for (int i = 0; i < (lowers ? 4 : 2); i++)
        see(session, kinds[i], "");
    see(session, "diff", "start");
}

/* FSH_PICTURE_SEEDS asks for a longer run. */
START_TEST(the_slides_of_random_fusions_have_no_flaw)
{
    const char *seeds = g_getenv("FSH_PICTURE_SEEDS");
    for (int64_t seed = _i; seed < (seeds ? g_ascii_strtoll(seeds, NULL, 10) : 40); seed += 4) {
        g_autofree char *script =
            fsh_random_script(seed, _i == 0 ? FSH_RANDOM_DEFINITION : FSH_RANDOM_SCHEDULED);
        g_autoptr(FshSession) session = fsh_test_session(
            fsh_arena_printf(arena, "checkpoint start\n%s\n%s", script, _i == 0 ? "auto" : ""));
        see_every_kind(session, fsh_session_program(session, NULL, NULL));
        FshTensorList tensors = fsh_id_model_tensors(fsh_session_model(session));
        const FshTensor *first = tensors.items[0];
        if (first->loop.count > 0 && FSH_LAST(tensors)->loop.count > 0)
            see(session, "why",
                fsh_arena_printf(arena, "permissive %s[0] %s[0]", first->name,
                                 FSH_LAST(tensors)->name));
    }
}
END_TEST

static const char *layers(int count)
{
    const char *script = "input X0 bf16[64, 256]\n";
    for (int i = 1; i <= count; i++)
        script = fsh_arena_printf(arena,
                                  "%sinput W%d bf16[256, 256]\nA%d = tanh(linear(X%d, W%d))\n"
                                  "X%d = cast(A%d / sum(A%d, [1], keepdim=true), bf16)\n",
                                  script, i, i, i - 1, i, i, i, i);
    return fsh_arena_printf(arena, "%soutput X%d\n", script, count);
}

START_TEST(real_fusions_are_drawn_whole_and_without_hints)
{
    const char *const scripts[] = {ROPE "checkpoint start; mend",
                                   REAL_SIZE("two_norms_backward") "checkpoint start; auto",
                                   REAL_SIZE("cross_entropy_backward") "checkpoint start; auto",
                                   fsh_arena_printf(arena, "%scheckpoint start; auto", layers(10))};
    g_autoptr(FshSession) session = fsh_test_session(scripts[_i]);
    see_every_kind(session, true);
    ck_assert(!strstr(words_of(session, "loop", ""), "Name tensors"));
}
END_TEST

START_TEST(kernels_that_are_alike_are_drawn_once)
{
    g_autoptr(FshSession) session = fsh_test_session(
        fsh_arena_printf(arena, "%ssegment X1; segment X2; segment X3; segment X4", layers(5)));
    fsh_assert_contains(words_of(session, "fusion", ""), "Kernel 1, like 2, 3, 4, 5");
    fsh_assert_contains(words_of(session, "fusion", "kernel=4"), "X4");
    fsh_test_text(session, "split A3 0 4");
    fsh_assert_contains(words_of(session, "transforms", ""), "Kernel 1, like 2, 4, 5");
}
END_TEST

START_TEST(a_large_fusion_becomes_an_overview_and_pages_that_lose_nothing)
{
    g_autoptr(GString) script = g_string_new("input T0 f32[8, 64]\n");
    for (int i = 1; i <= 100; i++)
        g_string_append_printf(script, "S%d = sum(T%d, [1]); T%d = T%d - unsqueeze(S%d, 1)\n", i,
                               i - 1, i, i - 1, i);
    g_autoptr(FshSession) session =
        fsh_test_session(g_string_append(script, "output T100; inline_most")->str);
    FshTextList pages = render_files(session, "fusion", "svg", "");
    ck_assert_int_gt(pages.count, 2);
    fsh_assert_contains(pages.items[0], fsh_arena_printf(arena, "pages 2–%d", pages.count));
    fsh_assert_contains(pages.items[1], fsh_arena_printf(arena, "2 / %d", pages.count));
    const char *words = words_of(session, "fusion", "");
    for (int i = 1; i <= 100; i++)
        fsh_assert_contains(words, fsh_arena_printf(arena, "S%d = sum", i));
    see(session, "loops", "");
    see(session, "why", "exact T0[0] T100[0]");
    ck_assert_int_eq(render_files(session, "fusion", "pdf", "").count, 1);
}
END_TEST

START_TEST(what_is_wider_than_a_slide_is_cut_and_keeps_every_label)
{
    g_autoptr(GString) script = g_string_new("input X f32[N=65536]; Y = -X; output Y\n");
    for (int i = 0; i < 24; i++)
        g_string_append(script, "split Y 0 2\n");
    g_autoptr(FshSession) session = fsh_test_session(script->str);
    const char *const kinds[] = {"transforms", "exact"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *words = words_of(session, kinds[i], "");
        FSH_EACH (axis, fsh_test_tensor(session, "Y")->loop)
            fsh_assert_contains(words, fsh_arena_printf(arena, "iS%d{", axis->number));
    }
}
END_TEST

#define CELL(x, fill, group)                                                                       \
    "<rect x='" x "' y='0' width='50' height='20' fill='" fill "' data-group='" group "'/>"
#define LABEL(x, size) "<text x='" x "' y='40' font-size='" size "'>a <tspan>label</tspan></text>"

static const char *const forgeries[][2] = {
    {CELL("0", "#77aadd", "G1") CELL("60", "#77aadd", "G2"), "G1 is #77aadd, and G2 is #77aadd"},
    {CELL("0", "#77aadd", "G1") CELL("60", "#ee8866", "G1"), "and G1 is #ee8866"},
    {LABEL("0", "14") LABEL("50", "14"), "overlaps"},
    {LABEL("1870", "14"), "leaves the page"},
    {LABEL("0", "13"), "too small"},
    {CELL("20", "none", "G1") "<path d='M0,10C0,10 99,10 99,10' stroke='red'/>", "behind a box"},
};

START_TEST(the_checker_finds_each_flaw)
{
    FshSeenSlide slide =
        fsh_see_slide(arena, fsh_arena_printf(arena, "<svg width='1920' height='1080'>%s</svg>",
                                              forgeries[_i][0]));
    fsh_assert_contains(fsh_slide_flaw(arena, &slide, true), forgeries[_i][1]);
}
END_TEST

void fsh_add_picture_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_arena, close_arena);
    tcase_add_test(tests, every_axis_is_drawn_with_the_number_of_its_group);
    tcase_add_test(tests, a_group_looks_the_same_in_every_picture_and_under_any_focus);
    tcase_add_loop_test(tests, each_kind_says_what_it_should, 0, G_N_ELEMENTS(sayings));
    tcase_add_test(tests, a_focus_draws_its_neighbourhood_only);
    tcase_add_test(tests, a_name_in_a_picture_means_the_same_group_in_text);
    tcase_add_test(tests, the_halves_of_rope_differ_and_each_group_keeps_its_column);
    tcase_add_test(tests, the_report_has_both_lowerings_and_cites_the_lines_of_its_script);
    tcase_add_test(tests, each_format_is_what_its_ending_says);
    tcase_add_test(tests, graphviz_reads_the_dot_and_a_flow_is_a_real_graph);
    tcase_add_loop_test(tests, the_slides_of_random_fusions_have_no_flaw, 0, 4);
    tcase_add_loop_test(tests, real_fusions_are_drawn_whole_and_without_hints, 0, 4);
    tcase_add_test(tests, kernels_that_are_alike_are_drawn_once);
    tcase_add_test(tests, a_large_fusion_becomes_an_overview_and_pages_that_lose_nothing);
    tcase_add_test(tests, what_is_wider_than_a_slide_is_cut_and_keeps_every_label);
    tcase_add_loop_test(tests, the_checker_finds_each_flaw, 0, G_N_ELEMENTS(forgeries));
}
