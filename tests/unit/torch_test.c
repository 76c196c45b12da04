/* Imported inputs against PyTorch's answers, which `scripts/check-torch --record` wrote down. */
#include <inttypes.h>
#include <math.h>

#include "ir/layout.h"
#include "running/inputs.h"
#include "support.h"
#include "test_paths.h"

/* As the record has it: "f32 [2, 1] [3, _] 0". */
static char *layout_text(const FshTensor *input, const FshArray *array)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshLayout *layout = fsh_layout_new(arena, input);
    g_autofree char *shape = fsh_shape_text(array->rank, array->shape);
    FshTextList strides = {0};
    for (int dim = 0; dim < array->rank; dim++)
        FSH_PUSH(arena, strides,
                 array->count && array->shape[dim] > 1
                     ? fsh_integer_text(arena, layout->strides[dim])
                     : "_");
    return g_strdup_printf("%s %s [%s] %" PRId64, fsh_dtype_name(input->dtype), shape,
                           fsh_join(arena, strides, ", "), layout->offset);
}

static void check_values(const char *chain, const FshArray *array, const char *recorded)
{
    double tolerance = fsh_dtype_is_narrow(array->dtype) ? 0x1p-7 : 0x1p-21;
    char *rest = (char *)recorded;
    for (int64_t i = 0; i < array->count; i++) {
        double wanted = g_ascii_strtod(rest, &rest);
        double got = fsh_value_cast(fsh_array_get(array, i), FSH_F64).real;
        ck_assert_msg(got == wanted || (isnan(got) && isnan(wanted)) ||
                          fabs(got - wanted) <= tolerance * (1 + fabs(wanted)),
                      "%s: element %" PRId64 " is %g, not %g", chain, i, got, wanted);
    }
}

static void check_record(const char *path, char **fields)
{
    g_autofree char *paste = g_strdup_printf("x = %s\nwith FusionDefinition() as fd:\n"
                                             "    T = fd.from_pytorch(x)\n"
                                             "    fd.add_output(fd.ops.set(T))\nfd.execute([x])\n",
                                             fields[0]);
    ck_assert(g_file_set_contents_full(path, paste, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autofree char *script = g_strdup_printf("import \"%s\"", path);
    g_autoptr(FshSession) session = fsh_test_session(script);
    const FshTensor *input = fsh_test_tensor(session, "T");
    const FshInputSet *set = fsh_session_inputs(session, NULL);
    ck_assert_msg(set, "%s has no values", fields[0]);
    const FshArray *const *arrays = fsh_input_set_job(set).inputs;
    g_autofree char *layout = layout_text(input, arrays[input->id]);
    ck_assert_msg(strcmp(layout, fields[1]) == 0, "%s is %s, not %s", fields[0], layout, fields[1]);
    check_values(fields[0], arrays[input->id], fields[2]);
}

START_TEST(an_input_is_the_tensor_that_pytorch_makes)
{
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(SOURCE_FOLDER "/tests/scripts/inputs/torch_answers.txt", &text,
                                  NULL, NULL));
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "paste.py", NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    ck_assert_uint_gt(g_strv_length(lines), 100);
    for (int i = 0; *lines[i]; i++) {
        g_auto(GStrv) fields = g_strsplit(lines[i], "\t", 3);
        check_record(path, fields);
        ck_assert_int_eq(remove(path), 0);
    }
    ck_assert_int_eq(remove(folder), 0);
}
END_TEST

void fsh_add_torch_tests(TCase *tests)
{
    tcase_add_test(tests, an_input_is_the_tensor_that_pytorch_makes);
}
