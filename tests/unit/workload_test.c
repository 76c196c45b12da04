/* What `auto` makes of examples/workloads, with fewer rows than a real model has. */
#include "base/file.h"
#include "support.h"
#include "test_paths.h"

typedef struct {
    const char *name;
    const char *sizes;
    size_t kernels;
    bool multiplies;
} Workload;

static const Workload workloads[] = {
    {"bias_gelu", "TOKENS=9", 1, false},
    {"column_sum", "TOKENS=1030", 1, false},
    {"layer_norm", "TOKENS=37", 1, false},
    {"layer_norm_backward", "TOKENS=75", 1, false},
    {"linear_epilogue", "TOKENS=70 INNER=200 OUTER=136", 1, true},
    {"matmul", "M=70 K=200 N=136", 1, true},
    {"rms_norm", "TOKENS=9", 1, false},
    {"rms_norm_backward", "TOKENS=35", 1, false},
    {"rotary_embedding", "TOKENS=5", 1, false},
    {"softmax", "ROWS=37", 1, false},
    {"swiglu", "TOKENS=5", 1, false},
    {"transpose", "ROWS=200 COLUMNS=136", 1, false},
};

static FshSession *schedule(const Workload *workload)
{
    g_autofree char *path =
        g_strdup_printf(SOURCE_FOLDER "/examples/workloads/%s.fsh", workload->name);
    g_autofree char *script = fsh_read_text(path, NULL);
    ck_assert_ptr_nonnull(script);
    g_autofree char *smaller = g_strdup_printf("%s\nbind %s\nauto", script, workload->sizes);
    return fsh_test_session(smaller);
}

static json_int_t count_of(const json_t *object, const char *key)
{
    const json_t *count = json_object_get(object, key);
    ck_assert_msg(json_is_integer(count), "no %s", key);
    return json_integer_value(count);
}

/* The largest tensors of a workload are moved once, 16 bytes at a time. */
static void check_traffic(const json_t *profile)
{
    size_t i;
    const json_t *tensor;
    json_int_t largest = 0;
    json_array_foreach (json_object_get(profile, "tensors"), i, tensor)
        largest = MAX(largest, json_integer_value(json_object_get(tensor, "least_bytes")));
    ck_assert_int_gt(largest, 0);
    json_array_foreach (json_object_get(profile, "tensors"), i, tensor) {
        if (json_integer_value(json_object_get(tensor, "least_bytes")) < largest)
            continue;
        ck_assert_int_eq(count_of(tensor, "bytes"), largest);
        size_t k;
        const json_t *line;
        json_array_foreach (json_object_get(profile, "lines"), k, line)
            if (json_equal(json_object_get(line, "buffer"), json_object_get(tensor, "buffer")))
                ck_assert_int_eq(count_of(line, "width"), 16);
    }
}

START_TEST(a_workload_runs_right_in_few_kernels_without_waste)
{
    const Workload *workload = &workloads[_i];
    g_autoptr(FshSession) session = schedule(workload);
    fsh_assert_contains(fsh_test_text(session, "run sim"), "matches the reference");
    const json_t *profile = fsh_test_json(session, "profile");
    ck_assert_uint_eq(json_array_size(json_object_get(profile, "kernels")), workload->kernels);
    ck_assert_int_eq(count_of(profile, "bank_conflicts"), 0);
    if (workload->multiplies)
        fsh_assert_contains(fsh_test_text(session, "code"), "mma.sync");
    else
        check_traffic(profile);
}
END_TEST

void fsh_add_workload_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_workload_runs_right_in_few_kernels_without_waste, 0,
                        G_N_ELEMENTS(workloads));
}
