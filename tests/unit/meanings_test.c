/* An import has the dtype, shape and values of the definition that nvFuser prints, for each
 * operation and dtype that nvFuser accepts. scripts/record-meanings wrote the answers down. */
#include <glib/gstdio.h>
#include <math.h>

#include "base/file.h"
#include "nvfuser/spelling.h"
#include "nvfuser/syntax/lexeme.h"
#include "reference/reference.h"
#include "session/script.h"
#include "support.h"
#include "test_paths.h"

enum { SHARES = 8, EXPORTED_SHARE = 5 };
enum { FIRST, SECOND, CALL, DTYPE, SHAPE, VALUES };

static bool may_stop(GStrv fields)
{
    g_autofree char *name = g_strndup(fields[CALL], strcspn(fields[CALL], "("));
    return fsh_is_among(name, "erfinv erfcinv lgamma gcd nextafter") ||
           (strcmp(name, "iota") == 0 && strcmp(fields[DTYPE], "Bool") == 0);
}

static GStrv read_lines(void)
{
    g_autofree char *text = fsh_read_text(SOURCE_FOLDER "/tests/cases/meanings.tsv", NULL);
    ck_assert_ptr_nonnull(text);
    return g_strsplit(g_strchomp(text), "\n", -1);
}

static FshArray *input_values(GStrv lines, const FshTensor *input)
{
    const char *kind = input->dtype == FSH_BOOL          ? "bool"
                       : fsh_dtype_is_real(input->dtype) ? "real"
                                                         : "integer";
    g_autofree char *start = g_strdup_printf("input\t%s\t%s\t", kind, input->name);
    while (!g_str_has_prefix(*lines, start))
        lines++;
    FshArray *array = fsh_array_new(input->dtype, 2, (int64_t[]){2, 4}, NULL);
    char *at = *lines + strlen(start);
    for (int i = 0; i < array->count; i++) {
        FshValue value = {FSH_F64, .real = g_ascii_strtod(at, &at)};
        fsh_array_set(array, i, fsh_value_cast(value, input->dtype));
    }
    return array;
}

static FshArray *first_output(FshSession *session, GStrv lines)
{
    FshFusion *fusion = fsh_session_fusion(session);
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)fsh_array_free);
    g_autofree const FshArray **inputs = g_new0(const FshArray *, fusion->tensors.count);
    FSH_EACH (input, fusion->inputs) {
        FshArray *array = input_values(lines, input.tensor);
        g_ptr_array_add(owned, array);
        inputs[input.tensor->id] = array;
    }
    FshReferenceJob job = {.fusion = fusion, .inputs = inputs, .threads = 1};
    g_autoptr(FshReference) reference = fsh_reference_new(&job, fusion->outputs, NULL);
    ck_assert_ptr_nonnull(reference);
    return fsh_reference_array(reference, fusion->outputs.items[0], NULL);
}

/* The answers have five digits, and the reference does not round a half at every step. */
static bool is_near(FshValue got, const char *text, bool has_half)
{
    if (strcmp(text, "?") == 0)
        return true;
    if (!fsh_dtype_is_real(got.dtype))
        return got.integer == g_ascii_strtoll(text, NULL, 10);
    double wanted = g_ascii_strtod(text, NULL);
    if (!isfinite(wanted))
        return isnan(wanted) ? isnan(got.real) : got.real == wanted;
    return fabs(got.real - wanted) <= (has_half ? 1e-2 : 1e-4) * fmax(fabs(wanted), 1e-2);
}

/* What differs from the line's answer, or NULL. */
static char *difference(FshSession *session, GStrv lines, GStrv fields)
{
    g_autoptr(FshArray) got = first_output(session, lines);
    if (strcmp(fsh_spell_dtype(got->dtype), fields[DTYPE]) != 0)
        return g_strdup_printf("the dtype is %s", fsh_spell_dtype(got->dtype));
    g_autoptr(GString) shape = g_string_new(NULL);
    for (int dim = 0; dim < got->rank; dim++)
        g_string_append_printf(shape, "%s%d", dim ? "x" : "", (int)got->shape[dim]);
    if (strcmp(shape->str, fields[SHAPE]) != 0)
        return g_strdup_printf("the shape is %s", shape->str);
    bool has_half = fsh_is_among(fields[FIRST], "Half BFloat16") ||
                    fsh_is_among(fields[SECOND], "Half BFloat16");
    g_auto(GStrv) values = g_strsplit(fields[VALUES], " ", -1);
    for (int i = 0; i < got->count; i++)
        if (!is_near(fsh_array_get(got, i), values[i], has_half))
            return g_strdup_printf("element %d is %g", i,
                                   fsh_value_cast(fsh_array_get(got, i), FSH_F64).real);
    return NULL;
}

static bool import_call(FshSession *session, GStrv fields)
{
    g_autofree char *paste =
        g_strdup_printf("DTYPE = DataType.%2$s\n"
                        "with FusionDefinition() as fd:\n"
                        "    A = fd.define_tensor([2, 4], contiguity=True, dtype=DataType.%1$s)\n"
                        "    B = fd.define_tensor([2, 4], contiguity=True, dtype=DTYPE)\n"
                        "    C = fd.define_tensor([2, 4], contiguity=True, dtype=DTYPE)\n"
                        "    R = fd.ops.%3$s\n"
                        "    fd.add_output(R)\n",
                        fields[FIRST], fields[SECOND], fields[CALL]);
    return fsh_run_paste(session, "paste", paste);
}

static int operation_count(FshSession *session)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_live_ops(arena, fsh_session_fusion(session)).count;
}

/* The first export may add guards, but the second adds nothing. */
static char *difference_after_export(FshSession *session, GStrv lines, GStrv fields,
                                     const char *path)
{
    g_autofree char *statements = g_strdup_printf("export \"%s\"\nimport \"%s\"", path, path);
    fsh_test_text(session, statements);
    int count = operation_count(session);
    g_remove(path);
    fsh_test_text(session, statements);
    g_remove(path);
    return operation_count(session) == count ? difference(session, lines, fields)
                                             : g_strdup("a second export adds operations");
}

START_TEST(an_import_means_what_nvfuser_does)
{
    g_auto(GStrv) lines = read_lines();
    g_autofree char *scratch = g_dir_make_tmp("fsh-meanings-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(scratch, _i % 2 ? "test.cpp" : "repro.py", NULL);
    g_autoptr(GString) faults = g_string_new(NULL);
    int count = (int)g_strv_length(lines);
    ck_assert_int_gt(count, 3000);
    for (int i = _i; i < count; i += SHARES) {
        g_auto(GStrv) fields = g_strsplit(lines[i], "\t", -1);
        if (g_strv_length(fields) <= VALUES)
            continue;
        g_autoptr(FshSession) session = fsh_session_new();
        bool is_loaded = import_call(session, fields);
        g_autofree char *fault = is_loaded          ? difference(session, lines, fields)
                                 : may_stop(fields) ? NULL
                                                    : g_strdup("it stops");
        bool is_exported = is_loaded && !fault && i % EXPORTED_SHARE == 0;
        if (is_exported)
            fault = difference_after_export(session, lines, fields, path);
        if (fault)
            g_string_append_printf(faults, "\n%s: %s%s", lines[i], fault,
                                   is_exported ? ", after export" : "");
    }
    g_remove(scratch);
    ck_assert_msg(faults->len == 0, "%.3000s", faults->str);
}
END_TEST

START_TEST(the_comparison_sees_another_meaning)
{
    static const char *const wrong[][2] = {
        {"Float\tFloat\tneg(A)\tDouble\t2x4\t? ? ? ? ? ? ? ?", "the dtype is Float"},
        {"Float\tFloat\tneg(A)\tFloat\t8\t? ? ? ? ? ? ? ?", "the shape is 2x4"},
        {"Float\tFloat\tneg(A)\tFloat\t2x4\t2.5 0.501 ? ? ? ? ? ?", "element 1 is 0.5"},
        {"Float\tFloat\tsign(A)\tFloat\t2x4\t-1 -1 0 1 1 1 1 nan", "element 7 is 0"},
        {"Int\tInt\tdiv(A, B)\tInt\t2x4\t-4 ? ? ? ? ? ? ?", "element 0 is -3"},
    };
    g_auto(GStrv) lines = read_lines();
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_auto(GStrv) fields = g_strsplit(wrong[i][0], "\t", -1);
        g_autoptr(FshSession) session = fsh_session_new();
        ck_assert(import_call(session, fields));
        g_autofree char *fault = difference(session, lines, fields);
        ck_assert_pstr_eq(fault, wrong[i][1]);
    }
}
END_TEST

void fsh_add_meanings_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_import_means_what_nvfuser_does, 0, SHARES);
    tcase_add_test(tests, the_comparison_sees_another_meaning);
}
