/* One log, in the states in which people have theirs. */
#include "nvfuser/log/cuda_text.h"
#include "session/callbacks.h"
#include "session/script.h"
#include "support.h"
#include "test_paths.h"

static const char second_schedule[] = "Inputs:\n  T3_g_float[iS18";
static const char first_kernel[] = "======= Codegen output for kernel: nvfuser_reduction";
static const char second_kernel[] = "======= Codegen output for kernel: nvfuser_pointwise";
static const char launches[] = "Launch Parameters: BlockDim.x = -1, BlockDim.y";

static GString *whole_log(void)
{
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(SOURCE_FOLDER "/tests/scripts/import/log_three_segments.txt",
                                  &text, NULL, NULL));
    return g_string_new(text);
}

static const FshImport *import_text(FshArena *arena, const char *text, const char *choice)
{
    g_autoptr(FshSession) scratch = fsh_session_new();
    return fsh_import(arena, text, choice, fsh_callbacks_of(scratch), fsh_paste_device(scratch));
}

static const char *statements_of(FshArena *arena, const FshImport *import)
{
    return FSH_JOIN(arena, statement, import->statements, "\n", statement.text);
}

static const char *notes_of(FshArena *arena, const FshImport *import)
{
    return FSH_JOIN(arena, note, import->notes, "\n", note.text);
}

static const char *problem_of(const FshImport *import)
{
    return import->problems.count ? import->problems.items[0].text : "";
}

static const char *without_blanks(FshArena *arena, const char *text)
{
    g_autoptr(GString) kept = g_string_new(text);
    g_string_replace(kept, " ", "", 0);
    g_string_replace(kept, "\n", "", 0);
    return fsh_arena_strdup(arena, kept->str);
}

static void assert_same_as_whole(const char *text)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GString) whole = whole_log();
    const FshImport *import = import_text(arena, text, NULL);
    ck_assert_str_eq(problem_of(import), "");
    ck_assert_int_eq(import->kernels.count, 2);
    ck_assert(
        !strcmp(without_blanks(arena, statements_of(arena, import)),
                without_blanks(arena, statements_of(arena, import_text(arena, whole->str, NULL)))));
}

static gssize place_of(const GString *log, const char *piece)
{
    fsh_assert_contains(log->str, piece);
    return strstr(log->str, piece) - log->str;
}

/* Takes out the text from `first` up to the next `end`. The caller frees it. */
static char *take_out(GString *log, const char *first, const char *end)
{
    gssize start = place_of(log, first);
    const char *stop = *end ? strstr(log->str + start + 1, end) : log->str + log->len;
    char *taken = g_strndup(log->str + start, (gsize)(stop - log->str - start));
    g_string_erase(log, start, (gssize)strlen(taken));
    return taken;
}

START_TEST(a_saved_log_reads_as_a_clean_one)
{
    static const struct {
        const char *before, *line_break, *after;
    } forms[] = {
        {"\xEF\xBB\xBF", "\r\n", ""},
        {"It fails:\n```text\n", "\n", "```\nAny idea?\n"},
        {"[rank0]: ", "\n[rank0]: ", ""},
        {"E   ", "\nE   ", ""},
        {"> ", "\n> ", ""},
        {"", "  \n\n", ""},
        {"\033[0m2026-01-02T03:04:05.6Z ", "\n2026-01-02T03:04:07.89Z ", ""},
        {"[rank0]: ", "\n[rank1]: Inputs:\n[rank0]: ", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GString) log = whole_log();
        g_string_replace(log, "\n", forms[i].line_break, 0);
        g_string_append(g_string_prepend(log, forms[i].before), forms[i].after);
        assert_same_as_whole(log->str);
    }
}
END_TEST

enum { SEGMENTS = 1, SCHEDULES = 2, KERNELS = 4, LAUNCHES = 8, ARGUMENTS = 16, ALL_DUMPS = 31 };

static GString *log_with(int dumps)
{
    GString *log = whole_log();
    if (!(dumps & SEGMENTS))
        g_free(take_out(log, "Segmented_Fusion Dump", "===== Reduction"));
    if (!(dumps & SCHEDULES)) {
        g_free(
            take_out(log, "Inputs:\n  T0_g_float[iS0{i0}, iS1{i1}]\n  d3\nOutputs", first_kernel));
        g_free(take_out(log, second_schedule, second_kernel));
    }
    if (!(dumps & KERNELS)) {
        g_free(take_out(log, first_kernel, "\n\n"));
        g_free(take_out(log, second_kernel, "\n\n"));
    }
    if (!(dumps & LAUNCHES)) {
        g_free(take_out(log, launches, "Arguments"));
        g_free(take_out(log, "Launch Parameters: BlockDim.x = 3", "Arguments"));
    }
    for (int i = 0; i < 2 && !(dumps & ARGUMENTS); i++) {
        g_free(take_out(log, "Arguments for", "Intermediate"));
        g_string_replace(log, "Intermediate global buffers:\n", "", 1);
    }
    return log;
}

START_TEST(any_dumps_load_and_the_missing_are_named)
{
    int dumps = _i;
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GString) log = log_with(dumps);
    const FshImport *import = import_text(arena, log->str, NULL);
    if (!(dumps & (SEGMENTS | SCHEDULES | KERNELS))) {
        fsh_assert_contains(problem_of(import), "NVFUSER_DUMP=" FSH_LOG_DUMPS);
        return;
    }
    ck_assert_str_eq(problem_of(import), "");
    ck_assert_int_eq(import->segments.count, dumps & SEGMENTS ? 3 : 2);
    ck_assert_int_eq(import->kernels.count, dumps & KERNELS ? 2 : 0);
    const char *notes = notes_of(arena, import);
    const char *lacks = strstr(notes, "the log lacks");
    ck_assert_int_eq(!lacks, dumps == ALL_DUMPS);
    static const char *const names[] = {"segmented_fusion", "fusion_ir", "cuda_kernel",
                                        "launch_param", "kernel_args"};
    for (int i = 0; lacks && i < (int)G_N_ELEMENTS(names); i++)
        ck_assert_int_eq(strstr(lacks, names[i]) < strchr(lacks, ';'), !(dumps >> i & 1));

    const char *statements = statements_of(arena, import);
    if (dumps & ARGUMENTS && dumps & (SCHEDULES | (dumps & KERNELS ? SEGMENTS : 0))) {
        fsh_assert_contains(statements, "f32[i0=5, i1=6] strides=[8, 1]");
        fsh_assert_contains(statements, "output T5 alias=T1");
    }
    g_autoptr(FshSession) session = fsh_test_session(statements);
    if (dumps & KERNELS && dumps & LAUNCHES && dumps & ARGUMENTS)
        fsh_test_text(session, "run sim");
    if (dumps & (SEGMENTS | SCHEDULES))
        fsh_assert_contains(fsh_test_text(session, "set lowering fsh; run sim"), "matches");
}
END_TEST

START_TEST(a_log_that_is_cut_short_says_so)
{
    g_autoptr(GString) whole = whole_log();
    size_t complete = (size_t)(g_strrstr(whole->str, "buffers:") - whole->str);
    for (size_t length = 1; length < complete; length += 29) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        const FshImport *import =
            import_text(arena, fsh_arena_span(arena, whole->str, whole->str + length), NULL);
        ck_assert_msg(import->problems.count || strstr(notes_of(arena, import), "the log lacks"),
                      "nothing is said of the first %zu bytes", length);
    }
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_string_truncate(whole, (gsize)place_of(whole, "    T5[i0] = T6"));
    const FshImport *import = import_text(arena, whole->str, NULL);
    ck_assert_str_eq(problem_of(import), "the log is cut off in this kernel");
    fsh_assert_contains(statements_of(arena, import), "inline_at T6_g0 2");
}
END_TEST

START_TEST(a_log_loads_up_to_its_exception)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GString) log = whole_log();
    g_string_truncate(log, (gsize)place_of(log, second_kernel));
    g_string_append(log,
                    "def repro(fd):\n    T0 = fd.define_tensor(shape=[2])\n    fd.add_output(T0)\n"
                    "Traceback (most recent call last):\n  File \"<string>\", line 1, in <module>\n"
                    "RuntimeError: it broke at\nT9_l_float[iS1{4}] = -T6_l_float[iS0{4}];\n"
                    "frame #0: somewhere\n");
    const FshImport *import = import_text(arena, log->str, NULL);
    ck_assert_str_eq(problem_of(import), "");
    ck_assert_str_eq(import->exception.text,
                     "RuntimeError: it broke at\nT9_l_float[iS1{4}] = -T6_l_float[iS0{4}];");
    fsh_assert_contains(statements_of(arena, import), "inline_at T6_g0 2");
    ck_assert_ptr_null(strstr(statements_of(arena, import), "T9"));
    ck_assert_ptr_null(strstr(notes_of(arena, import), "lacks"));
    ck_assert_int_eq(import_text(arena, log->str, "repro")->kind, FSH_PASTE_PYTHON);
}
END_TEST

START_TEST(the_fusion_that_threw_is_taken_with_the_sizes_of_its_repro)
{
    g_autoptr(GString) log = whole_log();
    g_autoptr(GString) second = log_with(SEGMENTS);
    g_string_append(log, second->str);
    g_string_append(log, "with FusionDefinition() as fd:\n"
                         "    T0 = fd.define_tensor(shape=[-1, -1], contiguity=[False, True])\n"
                         "    fd.add_output(fd.ops.neg(T0))\n"
                         "fd.execute([torch.randn(33, 44)])\nRuntimeError: it broke\n");
    g_autoptr(FshSession) session = fsh_test_session("");
    ck_assert(fsh_run_paste(session, "log", log->str));
    fsh_assert_contains(fsh_test_text(session, "history"), "T0 f32[i0=33, i1=44]");
}
END_TEST

START_TEST(a_dump_inside_another_is_untangled)
{
    static const char *const places[] = {
        "T2_l_float[iblockIdx.x3{i0}, iS4{i1}] ca_pos( 2 ) produce_pos( 2 )\n   =",
        "logical domain: (iblockIdx.x3{i0}",
        "iblockIdx.x12{i0}, iS13{i1})\n  loop",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(GString) log = whole_log();
        g_autofree char *dump = take_out(log, second_schedule, "\n======= Codegen");
        g_string_insert(log, place_of(log, places[i]), dump);
        assert_same_as_whole(log->str);
    }
}
END_TEST

START_TEST(dumps_that_take_turns_are_refused)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GString) log = whole_log();
    g_autofree char *start = take_out(log, second_schedule, "TransformPrinter");
    g_string_insert(log,
                    place_of(log, "T3_g_float[iblockIdx.x5{i0}, rS6{i1}] ca_pos( 1 ) "
                                  "produce_pos( 2 )\n   ="),
                    start);
    const FshImport *import = import_text(arena, log->str, NULL);
    fsh_assert_contains(problem_of(import), "NVFUSER_DISABLE=parallel_compile");
    ck_assert_int_eq(import->statements.count, 0);
}
END_TEST

START_TEST(a_launch_must_fit_its_dumps)
{
    static const char *const changes[][3] = {
        {"[5], dtype: float, device: cuda:0, pointer: 16384",
         "[7], dtype: float, device: cuda:0, pointer: 16384", "size 7"},
        {"[5, 6], dtype: float, device: cuda:0, pointer: 12288",
         "[30], dtype: float, device: cuda:0, pointer: 12288", "T7 has 2 axes"},
        {"  0.25\n", "", "2 inputs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        g_autoptr(GString) log = whole_log();
        g_string_replace(log, changes[i][0], changes[i][1], 0);
        fsh_assert_contains(problem_of(import_text(arena, log->str, NULL)), changes[i][2]);
    }
}
END_TEST

START_TEST(a_kernel_runs_without_a_schedule_that_fsh_lacks)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GString) log = whole_log();
    g_string_replace(log, "ithreadIdx.x13", "iMMA13", 0);
    const FshImport *import = import_text(arena, log->str, NULL);
    fsh_assert_contains(notes_of(arena, import), "group 0 is left out: the parallel type MMA");
    ck_assert_ptr_null(strstr(statements_of(arena, import), "split T5"));
    g_autoptr(FshSession) session = fsh_test_session(statements_of(arena, import));
    fsh_assert_contains(fsh_test_text(session, "run sim"), "no schedule for nvfuser_pointwise");
}
END_TEST

START_TEST(the_source_gives_what_no_launch_does)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GString) log = log_with(SEGMENTS);
    g_autoptr(FshSession) source = fsh_test_session("input X f32[3, 9]; input s f64=1.5");
    g_autoptr(FshSession) scratch = fsh_session_new();
    FshSessionCallbacks callbacks = fsh_callbacks_of(scratch);
    callbacks.source = fsh_session_fusion(source);
    const FshImport *import =
        fsh_import(arena, log->str, NULL, callbacks, fsh_paste_device(scratch));
    fsh_assert_contains(statements_of(arena, import), "T0 f32[i0=3, i1=9]");
    fsh_assert_contains(statements_of(arena, import), "d3 f64=1.5");
}
END_TEST

START_TEST(each_fusion_of_a_log_can_be_chosen)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GString) log = whole_log();
    g_autoptr(GString) second = whole_log();
    g_string_replace(second, "0.25", "0.75", 0);
    g_string_replace(second, "_f0_", "_f1_", 0);
    g_string_append(log, second->str);
    const FshImport *first = import_text(arena, log->str, NULL);
    fsh_assert_contains(notes_of(arena, first), "took fusion 1 of 2");
    fsh_assert_contains(statements_of(arena, first), "d3 f64=0.25");
    fsh_assert_contains(statements_of(arena, import_text(arena, log->str, "fusion2")),
                        "d3 f64=0.75");
}
END_TEST

START_TEST(an_absurd_extent_is_refused)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autofree char *opening = g_strnfill(100000, '(');
    g_autofree char *closing = g_strnfill(100000, ')');
    const char *text = fsh_arena_printf(
        arena, "%%kernel {\nT1_g_float[iS1{%s4%s}]\n   = -T0_g_float[iS0{%s4%s}];\n}\n", opening,
        closing, opening, closing);
    fsh_assert_contains(problem_of(import_text(arena, text, NULL)), "extent of axis");
}
END_TEST

START_TEST(a_kernel_tells_what_its_pads_fill_in)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GHashTable *fills = fsh_pad_fills(
        arena,
        "void f(Tensor<float, 1, 1> T0, int64_t i0, double d1) { f2 = (float)(d1); T1[0]\n = b1 ? "
        "T0[i2] : (float) -1.75e+00;\n"
        "(i3 < 5)\n ? load<float>(&T2[0], &T0[i1])\n : T2.set(float(NEG_INFINITY));\n"
        "T3[i1] = b1 ? T0[0] : __float2half(2.50e+00f); T4[0] = b1 ? T0[0] : 7LL;\n"
        "T5[0] = b1 ? T0[0] : T1[3]; T6[0] = b1 ? T0[0] : (float) d4;\n"
        "T7[0] = b1 ? T0[0] : __float2half(f2); T8[0] = b1 ? T0[0] : (float) (d1 * 2.0); }",
        (FshTextList){(const char *[]){"i7", "d9"}, 2, 0});
    ck_assert_str_eq(g_hash_table_lookup(fills, "T7"), "d9");
    ck_assert_str_eq(g_hash_table_lookup(fills, "T1"), "-1.75");
    ck_assert_str_eq(g_hash_table_lookup(fills, "T2"), "-inf");
    ck_assert_str_eq(g_hash_table_lookup(fills, "T3"), "2.5");
    ck_assert_str_eq(g_hash_table_lookup(fills, "T4"), "7");
    ck_assert_int_eq(g_hash_table_size(fills), 5);
}
END_TEST

void fsh_add_log_tests(TCase *tests)
{
    tcase_add_test(tests, a_saved_log_reads_as_a_clean_one);
    tcase_add_loop_test(tests, any_dumps_load_and_the_missing_are_named, 0, ALL_DUMPS + 1);
    tcase_add_test(tests, a_log_that_is_cut_short_says_so);
    tcase_add_test(tests, a_log_loads_up_to_its_exception);
    tcase_add_test(tests, the_fusion_that_threw_is_taken_with_the_sizes_of_its_repro);
    tcase_add_test(tests, a_dump_inside_another_is_untangled);
    tcase_add_test(tests, dumps_that_take_turns_are_refused);
    tcase_add_test(tests, a_launch_must_fit_its_dumps);
    tcase_add_test(tests, a_kernel_runs_without_a_schedule_that_fsh_lacks);
    tcase_add_test(tests, the_source_gives_what_no_launch_does);
    tcase_add_test(tests, each_fusion_of_a_log_can_be_chosen);
    tcase_add_test(tests, an_absurd_extent_is_refused);
    tcase_add_test(tests, a_kernel_tells_what_its_pads_fill_in);
}
