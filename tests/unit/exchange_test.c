/* Every case comes back the same from Python, from C++ and from an IR dump. */
#include <glib/gstdio.h>

#include "base/file.h"
#include "dump_printer.h"
#include "ir/notation.h"
#include "session/paste.h"
#include "support.h"

/* How an axis derives from the root, which no numbering shows in. */
static void describe_axis(GString *text, const FshTensor *tensor, const FshAxis *axis)
{
    const FshTransform *transform = axis->definition;
    int position = fsh_axis_position(tensor->root, axis);
    if (position >= 0) {
        g_string_append_printf(text, "%d", position);
        return;
    }
    g_string_append_printf(text, "%c%d(", "smr"[transform->kind], transform -> outputs[0] != axis);
    for (int i = 0; i < transform->input_count; i++)
        describe_axis(text, tensor, transform->inputs[i]);
    if (transform->kind != FSH_MERGE)
        g_string_append_printf(
            text, ",%d,%d", transform->factor_is_inner,
            (int)fsh_size(transform->kind == FSH_SPLIT ? transform->factor : transform->left));
    g_string_append_c(text, ')');
}

/* All that `facts` is computed from. A dump does not have the bound sizes. */
static char *describe(const FshFusion *fusion, bool has_sizes)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    GString *text = g_string_new(NULL);
    FshTensorList tensors = fsh_live_tensors(arena, fusion);
    FSH_EACH (tensor, tensors) {
        g_string_append_printf(text, "%s %s %s ca %d %d op %d", tensor->name,
                               fsh_dtype_name(tensor->dtype), fsh_memory_name(tensor->memory),
                               tensor->compute_at, tensor->produce_position,
                               tensor->definition ? (int)tensor->definition->kind : -1);
        const FshAxisList domains[] = {tensor->logical, tensor->allocation, tensor->loop};
        for (int i = 0; i < 3; i++)
            FSH_EACH (axis, domains[i]) {
                bool has_size = has_sizes || axis->extent->is_constant;
                g_string_append_printf(text, " %d:%c%d{%d}", i, "irb"[axis->kind],
                                       i == 2 ? axis->parallel : 0,
                                       has_size ? (int)fsh_size(axis->extent) : -1);
                describe_axis(text, tensor, axis);
            }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

static void assert_same(const char *name, const char *before, const char *after)
{
    size_t line = 0;
    for (size_t i = 0; before[i] && before[i] == after[i]; i++)
        line = before[i] == '\n' ? i + 1 : line;
    ck_assert_msg(strcmp(before, after) == 0, "%s:\n%.*s\nbecame\n%.*s", name,
                  (int)strcspn(before + line, "\n"), before + line,
                  (int)strcspn(after + line, "\n"), after + line);
}

static void check_export(FshSession *session, const char *name, const char *path)
{
    g_autofree char *before = describe(fsh_session_fusion(session), true);
    g_autofree char *statements = g_strdup_printf("export \"%s\"\nimport \"%s\"", path, path);
    fsh_test_text(session, statements);
    g_autofree char *after = describe(fsh_session_fusion(session), true);
    assert_same(name, before, after);
    fsh_test_text(session, "undo");
}

static void check_dump(FshSession *session, const char *name, const char *path)
{
    FshFusion *fusion = fsh_session_fusion(session);
    FSH_EACH (tensor, fusion->tensors)
        tensor->name = fsh_arena_printf(fusion->arena, "T%d", tensor->id);
    g_autofree char *before = describe(fusion, false);
    g_autofree char *dump = fsh_test_dump(fusion);
    ck_assert(fsh_write_file(path, dump, strlen(dump), NULL));
    g_autofree char *statement = g_strdup_printf("import \"%s\"", path);
    g_autoptr(FshSession) other = fsh_test_session(statement);
    g_autofree char *after = describe(fsh_session_fusion(other), false);
    assert_same(name, before, after);

    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTensorList tensors = fsh_live_tensors(arena, fusion);
    FSH_EACH (tensor, tensors)
        for (int i = 0; i < tensor->loop.count; i++)
            ck_assert_int_eq(fsh_test_tensor(other, tensor->name)->loop.items[i]->number,
                             tensor->loop.items[i]->number);
}

START_TEST(cases_come_back)
{
    g_autofree char *scratch = g_dir_make_tmp("fsh-exchange-XXXXXX", NULL);
    g_autofree char *python = g_build_filename(scratch, "repro.py", NULL);
    g_autofree char *cpp = g_build_filename(scratch, "test.cpp", NULL);
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTestCases cases = fsh_test_cases(arena, _i);
    FSH_EACH (path, cases) {
        g_autoptr(FshSession) session = fsh_test_case_session(path);
        check_export(session, path, python);
        check_export(session, path, cpp);
        check_dump(session, path, cpp);
    }
    g_remove(python);
    g_remove(cpp);
    g_remove(scratch);
}
END_TEST

START_TEST(the_comparison_sees_a_schedule)
{
    g_autoptr(FshSession) session =
        fsh_test_session("input T0 f32[4, 4]\nT1 = exp(T0)\noutput T1\n");
    g_autofree char *before = describe(fsh_session_fusion(session), true);
    fsh_test_text(session, "reorder T1 0:1");
    g_autofree char *after = describe(fsh_session_fusion(session), true);
    ck_assert_str_ne(before, after);
}
END_TEST

START_TEST(scripts_are_not_pastes)
{
    ck_assert(!fsh_is_paste("input T0 f32[4]\n# fd.add_output(T0)\nT1 = T0[0]\noutput T1\n"));
    ck_assert(fsh_is_paste("> fd.add_output(T1)\r\n"));
    ck_assert(fsh_is_paste("\xEF\xBB\xBF%kernel_math {\n"));
}
END_TEST

void fsh_add_exchange_tests(TCase *tests)
{
    tcase_add_loop_test(tests, cases_come_back, 0, FSH_TEST_CASE_FOLDERS);
    tcase_add_test(tests, the_comparison_sees_a_schedule);
    tcase_add_test(tests, scripts_are_not_pastes);
}
