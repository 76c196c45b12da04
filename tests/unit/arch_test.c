/* Each launch limit, just inside and just outside. */
#include "kernel/arch.h"
#include "support.h"

static const struct {
    const char *arch;
    int64_t dims[6]; /* BIDx to TIDz */
    int64_t shared_bytes;
    int64_t local_bytes;
    bool is_cooperative;
    const char *refusal;
} launches[] = {
    {"sm_90", {INT32_MAX, 65535, 65535, 16, 1, 64}, 232448, 524288, false, NULL},
    {"sm_90", {1, 65536, 1, 1, 1, 1}, 0, 0, false, "BIDy would be 65536"},
    {"sm_90", {1, 1, 1, 1, 1, 65}, 0, 0, false, "TIDz would be 65"},
    {"sm_90", {1, 1, 1, 33, 32, 1}, 0, 0, false, "1056 threads"},
    {"sm_90", {1, 1, 1, 1, 1, 1}, 232449, 0, false, "sm_90 has 232448"},
    {"SM75", {1, 1, 1, 1, 1, 1}, 65537, 0, false, "sm_75 has 65536"},
    {"120", {1, 1, 1, 1, 1, 1}, 0, 524289, false, "local memory"},
    {"sm_88", {1, 1, 1, 1, 1, 1}, 101376, 0, false, NULL},
    {"sm_88", {1, 1, 1, 1, 1, 1}, 101377, 0, false, "sm_88 has 101376"},
    {"sm_121", {1, 1, 1, 1, 1, 1}, 101377, 0, false, "sm_121 has 101376"},
    {"sm_121", {1153, 1, 1, 32, 1, 1}, 0, 0, true, "only 1152 such blocks"},
    {"sm_80", {216, 1, 1, 1024, 1, 1}, 0, 0, true, NULL},
    {"sm_80", {217, 1, 1, 1024, 1, 1}, 0, 0, true, "only 216 such blocks"},
    {"sm_80", {109, 1, 1, 32, 1, 1}, 83000, 0, true, "only 108 such blocks"},
};

START_TEST(a_launch_is_held_to_the_limits)
{
    FshKernel kernel = {.shared_bytes = launches[_i].shared_bytes,
                        .local_bytes = launches[_i].local_bytes,
                        .is_cooperative = launches[_i].is_cooperative};
    memcpy(&kernel.dims[FSH_BIDX], launches[_i].dims, sizeof launches[_i].dims);
    FshProgram program = {.kernels = {(FshKernel *[]){&kernel}, 1, 1}};
    g_autoptr(GError) error = NULL;
    bool fits = fsh_check_launch(&program, fsh_find_arch(launches[_i].arch, NULL), &error);
    ck_assert(fits == !launches[_i].refusal);
    if (!fits)
        fsh_assert_contains(error->message, launches[_i].refusal);
}
END_TEST

START_TEST(an_unknown_architecture_lists_the_known_ones)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(fsh_find_arch("sm_70", &error));
    fsh_assert_contains(error->message, "sm_75, sm_80");
}
END_TEST

static const char *const small_archs[] = {"sm_75", "sm_86", "sm_88", "sm_89", "sm_120", "sm_121"};

START_TEST(the_products_of_auto_fit_a_small_shared_memory)
{
    static const char *const dtypes[] = {"f16", "bf16", "f32", "f64"};
    static const int sizes[][3] = {
        {4096, 4096, 4096}, {1024, 1024, 1024}, {128, 128, 65536}, {8191, 777, 333}};
    for (size_t d = 0; d < G_N_ELEMENTS(dtypes); d++) {
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
            const int *size = sizes[s];
            g_autofree char *script = g_strdup_printf(
                "set arch %s; input A %s[%d, %d]; input B %s[%d, %d]; C = matmul(A, B); output C",
                small_archs[_i], dtypes[d], size[0], size[2], dtypes[d], size[2], size[1]);
            g_autoptr(FshSession) session = fsh_test_session(script);
            ck_assert_msg(!strstr(fsh_test_text(session, "auto"), "fell back"), "%s", script);
            const FshProgram *program = fsh_launchable_program(session, NULL, NULL);
            ck_assert_msg(program && FSH_LAST(program->kernels)->shared_bytes > 0, "%s", script);
        }
    }
}
END_TEST

void fsh_add_arch_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_launch_is_held_to_the_limits, 0, G_N_ELEMENTS(launches));
    tcase_add_loop_test(tests, the_products_of_auto_fit_a_small_shared_memory, 0,
                        G_N_ELEMENTS(small_archs));
    tcase_add_test(tests, an_unknown_architecture_lists_the_known_ones);
}
