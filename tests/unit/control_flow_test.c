/* Generated programs import as the fusion that nvFuser, or g++, made of them. Only one that calls a
 * function which it does not define may stop instead. See scripts/record-control-flow. */
#include "base/file.h"
#include "nvfuser/import.h"
#include "session/callbacks.h"
#include "support.h"
#include "test_paths.h"

static void describe(GString *text, const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    if (!op) {
        g_string_append(text, "in");
        return;
    }
    describe(text, op->operands.items[0].tensor);
    g_string_append_printf(text, " %s %.0f", fsh_operator_info(op->op)->name,
                           fsh_value_cast(op->operands.items[1].scalar->value, FSH_F64).real);
}

/* The answer, as the record has it; or the stop. */
static char *import_answer(const char *program, bool *has_stopped)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) scratch = fsh_session_new();
    const FshImport *import =
        fsh_import(arena, program, NULL, fsh_callbacks_of(scratch), fsh_paste_device(scratch));
    *has_stopped = import->problems.count;
    if (*has_stopped)
        return g_strdup_printf("line %d: %s", import->problems.items[0].position.line,
                               import->problems.items[0].text);
    GString *text = g_string_new(NULL);
    FSH_EACH (output, fsh_session_fusion(scratch)->outputs) {
        describe(text, output);
        g_string_append(text, "; ");
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static const char *const records[] = {SOURCE_FOLDER "/tests/cases/control_flow_python.txt",
                                      SOURCE_FOLDER "/tests/cases/control_flow_cpp.txt"};

START_TEST(an_import_is_what_the_program_builds)
{
    const char *longer = _i == 0 ? g_getenv("FSH_CONTROL_FLOW") : NULL;
    g_autofree char *text = fsh_read_text(longer ? longer : records[_i], NULL);
    ck_assert_ptr_nonnull(text);
    g_auto(GStrv) cases = g_strsplit(text, "=== ", -1);
    int whole = 0;
    int stopped = 0;
    int wrong = 0;
    for (char **answer = cases + 1; *answer; answer++) {
        char *program = strchr(*answer, '\n');
        *program++ = '\0';
        bool has_stopped;
        g_autofree char *got = import_answer(program, &has_stopped);
        bool is_right = has_stopped ? strstr(program, "opaque") || strstr(program, "shake")
                                    : strcmp(got, *answer) == 0;
        ++*(!is_right ? &wrong : has_stopped ? &stopped : &whole);
        if (!is_right)
            g_printerr("case %d is %s and not %s\n", (int)(answer - cases), got, *answer);
    }
    if (longer)
        g_printerr("%d whole, %d stopped, %d wrong\n", whole, stopped, wrong);
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_gt(whole, stopped);
}
END_TEST

void fsh_add_control_flow_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_import_is_what_the_program_builds, 0, G_N_ELEMENTS(records));
}
