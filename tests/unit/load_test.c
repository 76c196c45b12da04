/* What `load` makes of each kind of file in each kind of input. */
#include <glib/gstdio.h>
#include <math.h>

#include "running/inputs.h"
#include "session/script.h"
#include "support.h"

#define PAIR(code, Type, ...) code, (const Type[2]){__VA_ARGS__}, 2 * sizeof(Type)

static const struct {
    const char *code;
    const void *elements;
    size_t size;
    const char *dtype;
    const char *word;
    const char *refusal;
    double second; /* what the second element becomes */
} loads[] = {
    {PAIR("f4", float, 1, 1.5F), "i32", "",
     .refusal = "holds 1.5 at [1], which does not fit X's i32"},
    {PAIR("f4", float, 1, -0.5F), "i64", "", .refusal = "holds -0.5 at [1]"},
    {PAIR("f4", float, 1, NAN), "i32", "", .refusal = "at [1], which does not fit"},
    {PAIR("f4", float, 1, INFINITY), "i64", "", .refusal = "at [1], which does not fit"},
    {PAIR("f8", double, 1, 0x1p31), "i32", "", .refusal = "at [1], which does not fit"},
    {PAIR("f8", double, 1, -0x1p31), "i32", "", .second = -0x1p31},
    {PAIR("f8", double, 1, 0x1p63), "i64", "", .refusal = "at [1], which does not fit"},
    {PAIR("f8", double, 1, -0x1p63), "i64", "", .second = -0x1p63},
    {PAIR("i8", int64_t, 1, INT64_C(1) << 32), "i32", "", .refusal = "holds 4294967296 at [1]"},
    {PAIR("u8", uint64_t, 1, UINT64_MAX), "i64", "", .refusal = "18446744073709551615 at [1]"},
    {PAIR("i4", int32_t, 1, 2), "bool", "",
     .refusal = "holds 2 at [1], which does not fit X's bool"},
    {PAIR("f4", float, 1, 0.5F), "bool", "", .refusal = "holds 0.5 at [1]"},
    {PAIR("f4", float, 1, NAN), "bool", "", .refusal = "at [1], which does not fit"},
    {PAIR("f4", float, 0, 1), "bool", "", .second = 1},
    {PAIR("f4", float, 1, 150000), "f16", "", .refusal = "at [1], which does not fit X's f16"},
    {PAIR("i4", int32_t, 1, 65520), "f16", "", .refusal = "holds 65520 at [1]"},
    {PAIR("i4", int32_t, 1, 65519), "f16", "", .second = 65504},
    {PAIR("f4", float, 1, 3.4e38F), "bf16", "", .refusal = "does not fit X's bf16"},
    {PAIR("f8", double, 1, 1e39), "f32", "", .refusal = "does not fit X's f32"},
    {PAIR("f8", double, NAN, -INFINITY), "f16", "", .second = -INFINITY},
    {PAIR("f8", double, 1, 1e-30), "f16", "", .second = 0},
    {PAIR("f8", double, 1, 0.1), "f32", "", .second = 0.1F},
    {PAIR("u2", uint16_t, 0, 0x3fc0), "bf16", "",
     .refusal = "uint16, which may be the bits of bf16"},
    {PAIR("i2", int16_t, 0, 0x3e00), "f16", "", .refusal = "add `bits` or `numbers`"},
    {PAIR("u2", uint16_t, 0, 0x3fc0), "bf16", "bits", .second = 1.5},
    {PAIR("u2", uint16_t, 0, 0x3fc0), "bf16", "numbers", .second = 0x3fc0},
    {PAIR("i2", uint16_t, 0, 0xbe00), "f16", "bits", .second = -1.5},
    {PAIR("u2", uint16_t, 0, 65535), "f16", "numbers", .refusal = "holds 65535 at [1]"},
    {PAIR("u2", uint16_t, 0, 0x3fc0), "f32", "", .second = 0x3fc0},
    {PAIR("u2", uint16_t, 0, 0x3fc0), "f32", "bits", .refusal = "the input is f32"},
    {PAIR("f2", uint16_t, 0, 0x3e00), "bf16", "bits", .refusal = "holds NumPy's 'f2'"},
    {PAIR("V2", uint16_t, 0, 0xbfc0), "bf16", "", .second = -1.5},
    {PAIR("V2", uint16_t, 0, 0x3e00), "f16", "bits", .second = 1.5},
    {PAIR("V2", uint16_t, 0, 0x3e00), "f16", "", .refusal = "raw bytes"},
    {PAIR("V2", uint16_t, 0, 0x3fc0), "bf16", "numbers", .refusal = "raw bytes"},
    {PAIR("V2", uint16_t, 0, 0x3fc0), "f32", "", .refusal = "raw bytes"},
};

static char *write_pair(const char *code, const void *elements, size_t size)
{
    g_autofree char *header =
        g_strdup_printf("{'descr': '=%s', 'fortran_order': False, 'shape': (2,), }", code);
    g_autoptr(GString) file = g_string_new("\x93NUMPY");
    g_string_append_len(file, (char[]){1, 0, (char)strlen(header), 0}, 4);
    g_string_append_len(g_string_append(file, header), elements, (gssize)size);
    char *path = NULL;
    g_close(g_file_open_tmp("fsh-XXXXXX.npy", &path, NULL), NULL);
    ck_assert(g_file_set_contents_full(path, file->str, (gssize)file->len, 0, 0600, NULL));
    return path;
}

START_TEST(a_value_is_rounded_or_refused)
{
    g_autofree char *path = write_pair(loads[_i].code, loads[_i].elements, loads[_i].size);
    g_autofree char *script = g_strdup_printf("input X %s[2]; output X; load X '%s' %s",
                                              loads[_i].dtype, path, loads[_i].word);
    g_autoptr(FshSession) session = fsh_session_new();
    g_autoptr(GError) error = NULL;
    bool has_loaded = fsh_session_run_script(session, "test.fsh", script, &error);
    g_unlink(path);
    ck_assert_msg(has_loaded == !loads[_i].refusal, "%s", error ? error->message : "it loaded");
    if (!has_loaded) {
        fsh_assert_contains(error->message, loads[_i].refusal);
        return;
    }
    FshReferenceJob job = fsh_input_set_job(fsh_session_inputs(session, NULL));
    const FshArray *array = job.inputs[fsh_test_tensor(session, "X")->id];
    ck_assert(fsh_value_cast(fsh_array_get(array, 1), FSH_F64).real == loads[_i].second);
}
END_TEST

void fsh_add_load_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_value_is_rounded_or_refused, 0, G_N_ELEMENTS(loads));
}
