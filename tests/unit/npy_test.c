/* .npy files as NumPy writes them, and as accidents leave them. */
#include "base/npy.h"
#include "support.h"

#define BYTES(text) text, sizeof(text) - 1

static GString *npy_file(int version, const char *dictionary, const char *data, size_t size)
{
    GString *file = g_string_new("\x93NUMPY");
    g_string_append_len(file, (char[]){(char)version, 0, (char)strlen(dictionary), 0, 0, 0},
                        version == 1 ? 4 : 6);
    return g_string_append_len(g_string_append(file, dictionary), data, (gssize)size);
}

static const struct {
    int version;
    const char *dictionary;
    const char *data;
    size_t size;
    const char *expected;
} good_files[] = {
    {1, "{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), }   \n", BYTES("\1\4\2\5\3\xfa"),
     "i32[2, 3] 1 2 3 4 5 -6"},
    {2, "{'descr': '>f4', 'fortran_order': False, 'shape': (2,), }\n",
     BYTES("\x3f\xc0\0\0\xc0\0\0\0"), "f32[2] 1.5 -2"},
    {3, "{\"shape\": (), \"fortran_order\": False, \"descr\": \"<f2\"}", BYTES("\0\x3e"),
     "f16[] 1.5"},
    {1, "{'descr': '>f8', 'fortran_order': False, 'shape': (1L,), }", BYTES("\x40\x04\0\0\0\0\0\0"),
     "f64[1] 2.5"},
    {1, "{'descr': '<u4', 'fortran_order': False, 'shape': (1,), }", BYTES("\xff\xff\xff\xff"),
     "i64[1] 4294967295"},
    {1, "{'descr': '>i2', 'fortran_order': False, 'shape': (1,), }", BYTES("\xff\xfe"),
     "i32[1] -2"},
    {1, "{'descr': '|b1', 'fortran_order': False, 'shape': (2,), }", BYTES("\0\1"), "bool[2] 0 1"},
    {1, "{'descr': '<i8', 'fortran_order': True, 'shape': (0, 5), }", BYTES(""), "i64[0, 5]"},
};

static char *array_text(const FshArray *array)
{
    g_autofree char *shape = fsh_shape_text(array->rank, array->shape);
    GString *text = g_string_append(g_string_new(fsh_dtype_name(array->dtype)), shape);
    for (int64_t i = 0; i < array->count; i++)
        g_string_append_printf(text, " %.12g",
                               fsh_value_cast(fsh_array_get(array, i), FSH_F64).real);
    return g_string_free(text, false);
}

START_TEST(every_form_is_read_and_written_back)
{
    g_autoptr(GString) file = npy_file(good_files[_i].version, good_files[_i].dictionary,
                                       good_files[_i].data, good_files[_i].size);
    g_autoptr(FshArray) array = fsh_npy_parse(file->str, file->len, NULL);
    ck_assert_ptr_nonnull(array);
    g_autofree char *text = array_text(array);
    ck_assert_str_eq(text, good_files[_i].expected);

    g_autoptr(GBytes) bytes = fsh_npy_bytes(array, NULL);
    g_autoptr(FshArray) again =
        fsh_npy_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
    g_autofree char *text_again = array_text(again);
    ck_assert_str_eq(text_again, text);
}
END_TEST

START_TEST(a_cut_file_is_refused_and_a_changed_one_does_no_harm)
{
    g_autoptr(GString) file = npy_file(good_files[_i].version, good_files[_i].dictionary,
                                       good_files[_i].data, good_files[_i].size);
    for (size_t at = 0; at < file->len; at++) {
        g_autofree char *cut = g_memdup2(file->str, at);
        ck_assert_ptr_null(fsh_npy_parse(cut, at, NULL));
        for (const char *other = "9(,' \xff"; *other; other++) {
            g_autofree char *changed = g_memdup2(file->str, file->len);
            changed[at] = *other;
            fsh_array_free(fsh_npy_parse(changed, file->len, NULL));
        }
    }
}
END_TEST

static const char *const bad_files[][2] = {
    {"{'descr': '<c8', 'fortran_order': False, 'shape': (), }", "'<c8' is not a bool"},
    {"{'descr': '|O', 'fortran_order': False, 'shape': (), }", "astype"},
    {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (), }", "records"},
    {"{'descr': '<u8', 'fortran_order': False, 'shape': (), }", "too large for i64"},
    {"{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }", "holds 2 elements"},
    {"{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, 4294967296)}", "cut short"},
    {"{'descr': '<f4', 'fortran_order': False, 'shape': (-1,), }", "damaged"},
    {"{'descr': '<f4', 'shape': (1,), }", "damaged"},
};

START_TEST(a_refusal_names_the_cause)
{
    g_autoptr(GString) file =
        npy_file(1, bad_files[_i][0], BYTES("\xff\xff\xff\xff\xff\xff\xff\xff"));
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(fsh_npy_parse(file->str, file->len, &error));
    fsh_assert_contains(error->message, bad_files[_i][1]);
}
END_TEST

void fsh_add_npy_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_form_is_read_and_written_back, 0, G_N_ELEMENTS(good_files));
    tcase_add_loop_test(tests, a_cut_file_is_refused_and_a_changed_one_does_no_harm, 0,
                        G_N_ELEMENTS(good_files));
    tcase_add_loop_test(tests, a_refusal_names_the_cause, 0, G_N_ELEMENTS(bad_files));
}
