/* On kernels in nvFuser's style, each checker is silent on a right one and fires after one edit. */
#include "cuda_support.h"

typedef struct {
    FshCudaSample sample;
    const char *right; /* the first of these in the body becomes `wrong` */
    const char *wrong;
    /* The kind; the buffer, index and line of the access; and the other party's buffer and line. */
    const char *fault;
} Twin;

// clang-format off
#define SHARED(name, offset) float* name = reinterpret_cast<float*>(array + offset);
#define SYNC(x, y, persistent, semaphore) grid_sync::sync<x, y, false, persistent, true>( \
    S[semaphore], index_utils::maskedSize<x, y, false>(gridDim), DIMS);
#define UNSET_PAST(n) Array<float, 1, 1> T1; if (g < n) T1[0] = X[g];

static const Twin twins[] = {
    /* Aliases */
    {{{1}, {1}, 0, 0, CUDA(Array<float, 2, 1> T3; T3.set(1.f); auto& T5 = T3;)
                      CUDA(T5[0] = T3[0] + 1;)
                      CUDA(Y[0] = T3[1] + T5[0];), "3"},
     "T5[0] =", "T5[0] = T3[0]; T5[1] =", "live buffer overwritten T3[1] 5 T5 4"},
    {{{1}, {2}, 8, 0, CUDA(SHARED(T1, 0) auto& T2 = T1; T1[t] = t;)
                      CUDA(T2[t] = T1[t] + 1;)
                      CUDA(Y[t] = T2[t];), "1 2"},
     "= T2[t]", "= T1[t]", "live buffer overwritten T1[0] 5 T2 4"},
    {{{1}, {2}, 0, 2, CUDA(auto& T2 = W; W[t] = t;) CUDA(T2[t] = W[t] + 1;) CUDA(Y[t] = T2[t];), "1 2"},
     "= T2[t]", "= W[t]", "live buffer overwritten W[0] 5 T2 4"},

    /* The lengths of shared buffers */
    {{{1}, {2}, 16, 0, CUDA(SHARED(T1, 0) SHARED(T2, 8) T1[t] = 1; T2[t] = 2; Y[t] = T1[t] + T2[t];), "3 3"},
     "T1[t] = 1", "T1[t + 1] = 1", "out of bounds T1[2] 3"},
    {{{1}, {4}, 20, 0, CUDA(SHARED(T1, 16) float s = 0;)
                       CUDA(blockReduce<true, false, false, true>(s, X[t], ADD, SCRATCH, true, 0.f, DIMS);)
                       CUDA(if (t == 0) { T1[0] = s; Y[0] = T1[0]; }), "6"},
     "+ 16", "+ 12", "out of bounds shared_mem[3] 4"},
    {{{1}, {4}, 16, 0, CUDA(SHARED(T1, 0) SHARED(T2, 0) SHARED(T3, 8) T1[t] = t; Y[t] = T1[t];), "0 1 2 3"},
     "T1[t] = t", "T1[t + 1] = t", "out of bounds T1[4] 3"},

    /* Unset values matter only where they are used */
    {{{1}, {4}, 0, 0, CUDA(UNSET_PAST(3) Array<float, 1, 1> T2;)
                      CUDA(T2[0] = T1[0] * 2;)
                      CUDA(Y[g] = g < 3 ? T2[0] : 9;), "0 2 4 9"},
     "g < 3 ?", "g < 4 ?", "uninitialised read T1[0] 4"},
    {{{1}, {4}, 16, 0, CUDA(UNSET_PAST(3) SHARED(T2, 0))
                       CUDA(T2[t] = T1[0]; __syncthreads();)
                       CUDA(if (t > 0) Y[t - 1] = T2[3 - t];), "2 1 0"},
     "[3 - t]", "[4 - t]", "uninitialised read T1[0] 4"},
    {{{1}, {1}, 16, 0, CUDA(Array<float, 4, 4> T1; Array<float, 4, 4> T3; SHARED(T2, 0) T1[1] = 7;)
                       CUDA(loadGeneric<float, 4>(&T2[0], &T1[0]);)
                       CUDA(loadGeneric<float, 4>(&T3[0], &T2[0]); Y[0] = T3[1];), "7"},
     "= T3[1]", "= T3[2]", "uninitialised read T1[2] 4"},
    {{{1}, {32}, 0, 0, CUDA(UNSET_PAST(3) float s = 0;)
                       CUDA(warp::warpReduceTIDX<true, true>(s, T1[0], ADD, SCRATCH, t < 3, 0.f, DIMS);)
                       CUDA(if (t == 0) Y[0] = s;), "3"},
     "t < 3", "t < 3 || t == 31", "uninitialised read T1[0] 4"},
    {{{2}, {2}, 8, 4, CUDA(UNSET_PAST(3) float s = 0;)
                      CUDA(reduction::gridReduce<true, false, false, false, false, false, false, true>(
                               s, T1[0], ADD, &W[0], &S[0], SCRATCH, true, true, 0.f, 0, 1, DIMS);)
                      CUDA(if (g == 2) Y[0] = s;), "2"},
     "g == 2", "g == 3", "uninitialised read T1[0] 4"},
    {{{1}, {4}, 0, 0, CUDA(UNSET_PAST(3) Y[g] = 0;) CUDA(if (g < 3 && T1[0] > 1) Y[g] = 1;), "0 0 1 0"},
     "g < 3 &&", "", "uninitialised read T1[0] 4"},

    /* Barriers and shuffles that meet by count */
    {{{1}, {4}, 16, 0, CUDA(SHARED(T1, 0) for (int i = 0; i < 2; ++i) {)
                       CUDA(if (t < 1 + i) { T1[t] = t + i; __barrier_sync(0); Y[t] = T1[3 - t]; __barrier_sync(0); })
                       CUDA(else if (t == 3) { T1[t] = 9; __barrier_sync(0); Y[t] = T1[0]; __barrier_sync(0); })
                       CUDA(else { T1[t] = -t; __barrier_sync(0); Y[t] = T1[3 - t]; __barrier_sync(0); } }), "9 -2 2 1"},
     "T1[0]; __barrier_sync(0);", "T1[0];", "divergent barrier 4"},
    {{{1}, {2}, 0, 0, CUDA(if (t) __barrier_sync(0); else __barrier_sync(0); Y[t] = t;), "0 1"},
     "__barrier_sync(0); else __barrier_sync(0)", "__syncthreads(); else __syncthreads()", "divergent barrier 3"},
    {{{1}, {2}, 8, 0, CUDA(SHARED(T1, 0) if (t == 0) { T1[0] = 5; __barrier_sync(0); Y[0] = 1; })
                      CUDA(else { __barrier_sync(0); Y[1] = T1[0]; }), "1 5"},
     "T1[0] = 5; __barrier_sync(0);", "__barrier_sync(0); T1[0] = 5;", "race T1[0] 4 T1 3"},
    {{{1}, {64}, 8, 0, CUDA(float s = 0;)
                       CUDA(if (t < 40) warp::warpReduceTIDX<false, false>(s, X[t], ADD, SCRATCH, true, 0.f, DIMS);)
                       CUDA(else warp::warpReduceTIDX<false, false>(s, 1.f, ADD, SCRATCH, true, 0.f, DIMS);)
                       CUDA(if (t == 0) Y[0] = s;), "804"},
     "else", "else if (t < 63)", "divergent barrier 5"},
    {{{2}, {2}, 0, 4, CUDA(W[g] = g;)
                      CUDA(if (t) grid_sync::sync<true, false, false, true, false>(S[0], 2, DIMS);)
                      CUDA(else grid_sync::sync<true, false, false, true, false>(S[0], 2, DIMS);)
                      CUDA(Y[g] = W[3 - g];), "3 2 1 0"},
     "if (t) grid", "if (b) return; if (t) grid", "divergent barrier 5"},

    /* Blocks that wait in groups */
    {{{2, 2}, {1}, 0, 4, CUDA(W[b] = b; SYNC(true, false, true, blockIdx.y)) CUDA(Y[b] = W[b ^ 1];), "1 0 3 2"},
     "b ^ 1", "b & 1", "race W[0] 4 W 3"},
    {{{2, 2}, {1}, 0, 4, CUDA(W[b] = b; SYNC(true, false, true, blockIdx.y))
                         CUDA(SYNC(false, true, true, 2 + blockIdx.x))
                         CUDA(Y[b] = W[3 - b];), "3 2 1 0"},
     "grid_sync", "if (b < 2) grid_sync", "race W[3] 5 W 3"},
    {{{3}, {1}, 0, 3, CUDA(W[b] = b; SYNC(true, false, false, 0)) CUDA(if (b == 2) Y[0] = W[1];), "1"},
     "if (b == 2) Y[0] = W[1]", "if (b == 1) Y[0] = W[2]", "race W[2] 4 W 3"},
    {{{3}, {1}, 0, 3, CUDA(Y[b] = b;) CUDA(SYNC(true, false, false, 0)), "0 1 2"},
     "grid_sync", "if (b) grid_sync", "deadlock 4"},

    /* Threads that store one value */
    {{{1}, {40}, 0, 0, CUDA(if (t != 7) Y[0] = 0;) CUDA(float old = t == 7 ? 0 : Y[0]; __syncthreads(); if (t == 9) Y[0] = old + 1;), "1"},
     "t == 7 ?", "t == 8 ?", "race Y[0] 4 Y 3"},
    {{{1}, {40}, 0, 0, CUDA(Y[0] = t / 40;), "0"}, "40", "20", "race Y[0] 3 Y 3"},

    /* Copies */
    {{{1}, {1}, 16, 0, CUDA(SHARED(T1, 0) asm("cp.async.cg.shared.global [%0], [%1], %2;" :: "r"(toSmem(T1)), "l"(X.data), "n"(16));)
                       CUDA(asm volatile("cp.async.wait_all;\n"); Y[0] = T1[2];), "2"},
     "wait_all", "commit_group", "race T1[2] 4 T1 3"},
    {{{1}, {1}, 0, 0, CUDA(loadGeneric<float, 2>(&Y[0], &X[2]);), "2 3"}, "X[2]", "X[3]", "misaligned access X[3] 3"},
    {{{1}, {1}, 0, 0, CUDA(Y[0] = 1;), "1"}, "Y", "return; Y", "output never written Y[0]"},
};
// clang-format on

static void add_touch(GString *text, const FshTouch *touch, bool has_index)
{
    if (touch->buffer)
        g_string_append_printf(text, " %s", touch->buffer->name);
    if (touch->buffer && has_index)
        g_string_append_printf(text, "[%" PRId64 "]", touch->index);
    if (touch->moment.stmt)
        g_string_append_printf(text, " %d", touch->moment.stmt->position.line);
}

START_TEST(the_right_kernel_passes)
{
    fsh_assert_cuda_sample(twins[_i].sample);
}
END_TEST

START_TEST(its_twin_faults_on_any_number_of_cores)
{
    const Twin *twin = &twins[_i / 2];
    g_autoptr(GString) body = g_string_new(twin->sample.body);
    ck_assert_int_eq(g_string_replace(body, twin->right, twin->wrong, 1), 1);
    FshCudaSample sample = twin->sample;
    sample.body = body->str;
    g_autoptr(FshCudaOutcome) outcome = fsh_run_cuda_sample(sample, _i % 2 ? 3 : 1);
    g_autoptr(GString) text = g_string_new(fsh_fault_name(outcome->fault.kind));
    add_touch(text, &outcome->fault.touch, true);
    if (outcome->fault.has_other)
        add_touch(text, &outcome->fault.other, false);
    ck_assert_str_eq(text->str, twin->fault);
}
END_TEST

void fsh_add_kernel_fault_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_right_kernel_passes, 0, G_N_ELEMENTS(twins));
    tcase_add_loop_test(tests, its_twin_faults_on_any_number_of_cores, 0, 2 * G_N_ELEMENTS(twins));
}
