/* Each of nvFuser's runtime functions gives the values worked out here, in exactly the scratch and
 * work buffers that nvFuser would give it. */
#include "cuda_support.h"

// clang-format off
#define MAXIMUM [](float &a, float b) { a = fmax(a, b); }
#define TRIPLE float mean = 0; float m2 = 0; int n = 0;
#define TRIPLE_SCRATCH(threads) SCRATCH, SCRATCH + threads, reinterpret_cast<int*>(SCRATCH + 2 * threads)
#define PUT_TRIPLE { Y[0] = mean; Y[1] = m2; Y[2] = n; }
#define PAIRS Array<float, 2, 2> in; Array<float, 2, 2> out; out.set(0); loadGeneric<float, 2>(&in[0], &X[2 * g]);
#define PAIR(array) *(float(*)[2])(&array[0])
#define ALONG_X fused_reduction::ParallelReduce<0, 3, 3, 0, 3, 3, true, true> R;

static const FshCudaSample samples[] = {
    {{1}, {5, 2}, 40, 0, CUDA(float s = 100;
        blockReduce<true, false, false, true>(s, X[t], ADD, SCRATCH, true, true, 0.f, DIMS);
        if (threadIdx.x < 2) Y[threadIdx.y * 2 + threadIdx.x] = s;), "110 100 135 100"},
    {{1}, {2, 3}, 24, 0, CUDA(float s = NEG_INFINITY;
        blockReduce<false, true, false, true>(s, X[t], MAXIMUM, SCRATCH, true, t == 1, float(NEG_INFINITY), DIMS);
        if (t < 2) Y[t] = s;), "-inf 5"},
    {{1}, {2, 2, 2}, 32, 0, CUDA(float s = 0;
        blockReduce<true, false, true, true>(s, X[t], ADD, SCRATCH, true, true, 0.f, DIMS);
        if (t == 0 || t == 2) Y[t / 2] = s;), "10 18"},
    {{1}, {5}, 20, 0, CUDA(Y[0] = 0; __syncthreads();
        blockReduce<true, false, false, true>(Y[0], X[t], ADD, SCRATCH, t < 3, 0.f, DIMS);), "3"},
    {{1}, {64, 2}, 16, 0, CUDA(float s = 0;
        warp::warpReduceTIDX<false, true>(s, X[t], ADD, SCRATCH, true, 0.f, DIMS);
        if (threadIdx.x % 32 == 0) Y[t / 32] = s;), "2016 1520 6112 3568"},
    {{1}, {32}, 0, 0, CUDA(float s = 1;
        warp::warpReduceTIDX<true, true>(s, X[t], ADD, SCRATCH, t != 5, 0.f, DIMS);
        if (t == 31) Y[0] = s;), "492"},
    {{1}, {16, 4}, 8, 0, CUDA(float s = 0;
        warp::warpReduceTIDXY<16, 4, true>(s, X[t], ADD, SCRATCH, true, 0.f, DIMS);
        if (t == 0) Y[0] = s;), "2016"},
    {{1}, {3, 2}, 8, 0, CUDA(float s = -1;
        broadcast::blockBroadcast<true, false, false, true>(s, X[t], SCRATCH, t != 5, DIMS);
        Y[t] = s;), "0 0 0 3 3 -1"},
    {{1}, {2, 3}, 48, 0, CUDA(PAIRS
        blockIterGroupedYdimReduce<true, 2>(PAIR(out), PAIR(in), ADD, SCRATCH, true, true, 0.f, DIMS);
        if (t < 2) loadLocalToGlobal<float, 2, false>(&Y[2 * t], &out[0]);), "12 15 18 21"},
    {{1}, {3}, 0, 0, CUDA(PAIRS
        scan::blockScan<3, 1, 1, 0, 1, 1, float, 2, DefaultBlockDim>(PAIR(out), PAIR(in), 0.f,
            [](const float& a, const float& b) { return a + b; }, DIMS);
        loadLocalToGlobal<float, 2, false>(&Y[2 * t], &out[0]);), "0 1 3 6 10 15"},

    {{3, 2}, {2}, 8, 6, CUDA(float s = 0;
        reduction::gridReduce<true, false, false, true, false, false, false, true>(
            s, X[g], ADD, &W[0], &S[0], SCRATCH, true, true, 0.f, 0, 1, DIMS);
        if (blockIdx.x == 2 && t == 0) Y[blockIdx.y] = s;), "15 51"},
    {{3}, {2}, 8, 12, CUDA(for (int e = 0; e < 2; ++e) { float s = 0;
        reduction::gridReduce<true, false, false, false, false, false, false, true>(
            s, X[g] + e, ADD, &W[0], &S[0], SCRATCH, true, true, 0.f, e, 2, DIMS);
        if (b == 2) Y[2 * e + t] = s; }), "6 9 9 12"},
    {{3, 2}, {2}, 8, 6, CUDA(for (int e = 0; e < 2; ++e) { float s = 0;
        reduction::gridReduce<true, false, false, true, false, false, true, true>(
            s, X[g] * (e + 1), ADD, &W[0], &S[0], SCRATCH, true, true, 0.f, 0, 1, DIMS);
        if (blockIdx.x == 2 && t == 0) Y[2 * e + blockIdx.y] = s; }), "15 51 30 102"},
    {{1, 2}, {2, 2}, 32, 8, CUDA(PAIRS
        reduction::iterGroupedGridReduce<false, true, false, false, true, false, false, true, 2>(
            PAIR(out), PAIR(in), ADD, &W[0], &S[0], SCRATCH, true, true, 0.f, DIMS);
        if (b == 1 && t < 2) loadLocalToGlobal<float, 2, false>(&Y[2 * t], &out[0]);), "24 28 32 36"},
    {{3}, {2}, 0, 1, CUDA(
        grid_broadcast::broadcast<true, false, false, true, false, false, true>(Y[g], X[g], &W[0], S, true, DIMS);),
     "4 4 4 4 4 4"},
    {{4}, {1}, 0, 1, CUDA(float s = 0;
        grid_sync::blockSerializeWait<true, false, false>(&S[0]);
        reduction::serialReductionStep<1>(&s, &X[b], 0.f, &W[0], ADD, b == 0, b == 3, true, true);
        grid_sync::blockSerializeRelease<true, false, false>(&S[0]);
        if (b == 3) Y[0] = s;), "6"},
    {{2, 2}, {32}, 8, 0, CUDA(float s = -1;
        cluster::clusterReduce<2, 1, true>(s, X[g], 0.f, toSmem(SCRATCH), SCRATCH, ADD);
        if (t == 9) Y[b] = s;), "2016 2016 6112 6112"},
    {{2}, {32}, 8, 0, CUDA(float s = -1;
        if (Hopper::electSync(4294967295U)) mbarrier::init(toSmem(SCRATCH), 1U);
        cluster::clusterSync();
        cluster::clusterReduce<2, 1, false>(s, X[g], 0.f, toSmem(SCRATCH), SCRATCH, ADD);
        if (t == 9) Y[b] = s;), "-1 2016"},

    {{1}, {1}, 0, 0, CUDA(TRIPLE
        welfordCombine (mean, m2, n, 9.f, 9.f, 0);
        welfordCombine (mean, m2, n, 0.5f, 0.5f, 2);
        welfordCombine (mean, m2, n, 2.5f, 0.5f, 2); PUT_TRIPLE), "1.5 5 4"},
    {{1}, {1}, 0, 0, CUDA(TRIPLE
        for (int i = 0; i < 4; ++i) welfordVectorized<float>(mean, m2, n, X[i], 1.f / (i + 1), i + 1);
        welfordVectorized<float, false>(mean, m2, n, 99.f, 0.2f, 5, false); PUT_TRIPLE), "1.5 5 5"},
    {{1}, {5}, 60, 0, CUDA(TRIPLE
        blockWelford<true, false, false, true>(mean, m2, n, X[t], 0.f, 1, TRIPLE_SCRATCH(5), t < 4, true, 0.f, DIMS);
        if (t == 0) PUT_TRIPLE), "1.5 5 4"},
    {{5}, {2}, 24, 5, CUDA(TRIPLE
        welford::gridWelford<true, false, false, false, true, true, false, true>(mean, m2, n, X[b], 0.f, 1,
            &W[0], &V[0], &C[0], S, TRIPLE_SCRATCH(2), b < 4, true, 0.f, 0, 1, DIMS);
        if (g == 8) PUT_TRIPLE), "1.5 5 4"},

    {{3}, {2}, 8, 6, CUDA(ALONG_X for (int e = 0; e < 3; ++e) { float s = 0;
        R.reduce<true>(RefTuple<float>(s), ConstRefTuple<float>(X[g] * (e + 1)), VolatilePtrTuple<float>(&W[0]), &S[0],
                       PtrTuple<float>(SCRATCH), true, true, LocalTuple<float>(0), DIMS, ADD);
        if (g == 1) Y[e] = s; }), "15 30 45"},
    {{2, 2}, {2, 2}, 16, 8, CUDA(fused_reduction::ParallelReduce<1, 0, 3, 2, 1, 3, true, true> R; float s = 0;
        R.reduce<true>(RefTuple<float>(s), ConstRefTuple<float>(X[g]), VolatilePtrTuple<float>(&W[0]), &S[0],
                       PtrTuple<float>(SCRATCH), true, true, LocalTuple<float>(0), DIMS, ADD);
        if (b < 2) Y[g] = s;), "8 0 12 0 16 0 20 0"},
    {{2}, {2}, 24, 2, CUDA(ALONG_X TRIPLE
        R.reduce<true>(RefTuple<float, float, int>(mean, m2, n), ConstRefTuple<float, float, int>(X[g], (float)0, 1),
                       VolatilePtrTuple<float, float, int>(&W[0], &V[0], &C[0]), &S[0],
                       PtrTuple<float, float, int>(TRIPLE_SCRATCH(2)), true, true,
                       LocalTuple<float, float, int>(0.0, 0.0, 0), DIMS, welfordCombine<float, int>);
        if (g == 1) PUT_TRIPLE), "1.5 5 4"},
    {{2}, {2}, 8, 2, CUDA(ALONG_X PAIRS
        R.reduceGroup<true>(RefTuple<float, float>(out[0], out[1]), ConstRefTuple<float, float>(in[0], in[1]),
                            VolatilePtrTuple<float, float>(&W[0], &V[0]), LocalTuple<float, float>(0, 0), DIMS, &S[0],
                            shared_mem, LocalTuple<int, int>(true, g < 3), LocalTuple<int, int>(true, true), ADD, MAXIMUM);
        if (g == 1) loadGeneric<float, 2>(&Y[0], &out[0]);), "12 5"},
    {{2}, {2}, 24, 2, CUDA(ALONG_X TRIPLE
        R.welfordGroup<true, 1, float, int>(RefTuple<float>(mean), RefTuple<float>(m2), RefTuple<int>(n),
            ConstRefTuple<float>(X[g]), ConstRefTuple<float>(0.f), ConstRefTuple<int>(1),
            LocalTuple<float>(0), LocalTuple<float>(0), LocalTuple<int>(0), DIMS,
            VolatilePtrTuple<float>(&W[0]), VolatilePtrTuple<float>(&V[0]), VolatilePtrTuple<int>(&C[0]), &S[0],
            PtrTuple<float, float, int>(TRIPLE_SCRATCH(2)), LocalTuple<int>(true), LocalTuple<int>(true));
        if (g == 1) PUT_TRIPLE), "1.5 5 4"},
    {{1, 2}, {8, 16}, 1040, 64, CUDA(fused_reduction::ParallelReduce<1, 0, 3, 1, 0, 3, true, true> R;
        Array<float, 4> means; Array<float, 4> m2s; Array<int, 4> ns; Array<float, 4> in; Array<float, 4> zeros;
        for (int k = 0; k < 4; ++k) { in[k] = g / 8 + k + threadIdx.x; zeros[k] = 0; }
        R.welfordGroupOuter<true, 4, float, 8, 16>(means.array, m2s.array, ns.array, in.array, zeros.array, 1, DIMS,
                                                   &W[0], &V[0], &C[0], SCRATCH, &S[0]);
        if (g == 41) { Y[0] = means[3]; Y[1] = m2s[3]; Y[2] = ns[3]; }), "19.5 2728 32"},

    /* The known answer that comes with Philox's own paper, for the digits of pi. */
    {{1}, {1}, 0, 0, CUDA(Array<uint32_t, 4, 1> w; Y[4] = 0;
        w = philox(0x299f31d0a4093822ULL, 0x0370734413198a2eULL, 0x05a308d3243f6a88ULL | 1ULL << 63);
        Y[0] = w[0] == 0xd16cfe09; Y[1] = w[1] == 0x94fdcceb; Y[2] = w[2] == 0x5001e420; Y[3] = w[3] == 0x24126ea1;),
     "1 1 1 1 0"},
    {{1}, {1}, 0, 0, CUDA(Array<uint32_t, 4> w = {1U << 31, 1U << 30, 0xFFFFFFFFU, 0U};
        Y[0] = rng_uniformf(w, 1); Y[1] = rng_uniformf(w, 2); Y[2] = rng_uniform(w, 0);
        Y[3] = rng_uniform_rangef(w, 0, 2.f, 6.f); Y[4] = __half2float(rng_uniform_half(w, 0));
        Y[5] = rng_normal_standardf(w, 0); Y[6] = rng_normal_generalf(w, 0, 1.f, 2.f);),
     "0.25 0 0.25 4 0.5 1.1774 3.3548"},
};
// clang-format on

START_TEST(it_gives_the_right_values)
{
    fsh_assert_cuda_sample(samples[_i]);
}
END_TEST

START_TEST(one_element_less_of_scratch_or_work_is_out_of_bounds_at_the_call)
{
    FshCudaSample sample = samples[_i / 2];
    int *size = _i % 2 ? &sample.work_size : &sample.shared_bytes;
    if (*size == 0)
        return;
    --*size;
    g_autoptr(FshCudaOutcome) outcome = fsh_run_cuda_sample(sample, 1);
    const FshTouch *touch = &outcome->fault.touch;
    ck_assert_int_eq(outcome->fault.kind, FSH_FAULT_OUT_OF_BOUNDS);
    ck_assert_int_eq(touch->buffer->memory, _i % 2 ? FSH_GLOBAL : FSH_SHARED);
    ck_assert_int_eq(touch->moment.call->kind, FSH_STMT_CALL);
    ck_assert_int_eq(touch->moment.stmt->position.line, 3);
    const char *at = sample.body + touch->moment.stmt->position.column - 1;
    ck_assert(g_str_has_prefix(at, touch->moment.call->function->name) ||
              g_str_has_prefix(at, "R."));
}
END_TEST

void fsh_add_runtime_function_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_gives_the_right_values, 0, G_N_ELEMENTS(samples));
    tcase_add_loop_test(tests, one_element_less_of_scratch_or_work_is_out_of_bounds_at_the_call, 0,
                        2 * G_N_ELEMENTS(samples));
}
