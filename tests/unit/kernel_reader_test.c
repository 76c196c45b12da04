/* The kernel reader gives C's meanings, and refuses what it does not know at its place. */
#include "cuda_support.h"
#include "nvfuser/kernel/signature.h"

// clang-format off
/* X[2] keeps each from being folded while it is read. */
static const char *const expressions[][2] = {
    {"-7 / (int)X[2]", "-3"}, {"-7 % (int)X[2]", "-1"}, {"1 + 2 * 3 << 1 | 1", "15"}, {"7 / X[2]", "3.5"},
    {"-1 < threadIdx.x", "0"}, {"-1 < (nvfuser_index_t)threadIdx.x", "1"}, {"-1 < 1ULL", "0"}, {"-1LL < 1U", "1"},
    {"(1 << 30) * (int)X[4]", "0"}, {"(1LL << 30) * (int)X[4] > 0", "1"}, {"300 & -128", "256"}, {"~(X[2] > 0)", "-2"},
    {"(16777216.f + X[1]) - 16777216", "0"}, {"(16777216. + X[1]) - 16777216", "1"}, {"!X[0] && X[2] || X[-1]", "1"},
    {"X[2] > 1 ? 1 : X[-1]", "1"}, {"(float(1) + 2) * sizeof(double)", "24"}, {"static_cast<bool>(X[2]) + 1", "2"},
    {"X.logical_size[0LL] + X.alloc_stride[0]", "32769"}, {"*(volatile float*)&X[5]", "5"}, {"*(3 + X.data + 2 - 1)", "4"},
    {"ceilDiv(7, (int)X[2])", "4"}, {"alignBufferSize(130, 128)", "256"}, {"isnan(max(X[2], NAN))", "1"},
    {"fmax(X[2], NAN)", "2"}, {"min(3U, (int)X[2])", "2"}, {"relu(-X[2])", "0"}, {"abs(-(int)X[2])", "2"},
    {"reciprocal(X[4])", "0.25"}, {"sigmoid(X[0])", "0.5"}, {"silu(X[1])", "0.73106"}, {"expf(X[1])", "2.7183"},
    {"erf(X[1])", "0.8427"}, {"erff(X[1])", "0.8427"}, {"rsqrtf(X[4])", "0.5"}, {"sqrt((int)X[2])", "1.4142"},
    {"nearbyintf(X[5] / 2)", "2"}, {"floorf(-X[1] / 2)", "-1"}, {"pow((int)X[2], 5)", "32"}, {"fmodf(-X[7], 4.f)", "-3"},
    {"remainder(-X[7], 4.f)", "1"}, {"atan2f(X[1], X[1])", "0.7854"}, {"clamp(X[9], 1.0, 5.0)", "5"},
    {"frac(X[5] / 4)", "0.25"}, {"lerp(X[2], X[6], 0.75)", "5"}, {"threshold(X[2], 2.0, 9.0)", "9"},
    {"signbit(-X[0])", "1"}, {"isfinite(1 / X[0])", "0"}, {"isneginf(-1 / X[0])", "1"}, {"isposinf(-1 / X[0])", "0"},
    {"__bfloat2float(__float2bfloat(X[257]))", "256"}, {"__half2float(__float2half(X[2051]))", "2052"},
    {"__to_int32(X[7] / 2)", "3"}, {"__to_index(X[7] / 2)", "3"}, {"__half2bool(__double2half(X[2]))", "1"},
    {"__half2float(__float2half(X[2]) | __float2half(0.f))", "2"}, {"__half2float(__float2half(X[5]) | __half(6))", "7"},
    {"__bfloat2float(__bfloat(5) | __bfloat(6))", "7"}, {"index_utils::maskedSize<true, false, true>(gridDim)", "1"},
};

static const FshCudaSample statements[] = {
    {{1}, {3}, 0, 0, CUDA(int n = 0; while (true) { if (n > t) break; n += 2; } Y[t] = n;), "2 2 4"},
    {{1}, {3}, 0, 0, CUDA(Y[t] = 1; if (t == 1) { return; } Y[t] = 2;), "2 1 2"},
    {{1}, {2}, 0, 0, CUDA(int n; n = 1; for (int i = 8; i > t; i /= 2) n++; Y[t] = n;), "5 4"},
    {{1}, {1}, 0, 0, CUDA(int n = 0; for (int i = 0; i < 9; ++i) { i += 2; ++n; } Y[0] = n;), "3"},
    {{1}, {1}, 0, 0, CUDA(int n = 0; for (int i = -1; i < 2U; ++i) ++n; Y[0] = n;), "0"},
    {{1}, {1}, 0, 0, CUDA(int n = 0; for (int i = 1; i < 9; i += i) ++n; Y[0] = n;), "4"},
    {{1}, {1}, 0, 0, CUDA(int n = 1; { int n = 2; Y[0] = n; } Y[1] = n;), "2 1"},
    {{1}, {1}, 0, 0, CUDA(Y[0] = 1; const float old = Y[0]; Y[0] = 2; Y[1] = old;), "2 1"},
    {{1}, {1}, 0, 0, CUDA(int i = 1; float* p; p = X.data + i; i = 5; Y[0] = p[1] + i;), "7"},
    {{1}, {1}, 0, 0, CUDA(int i = 1; if (t == 0) i = 2; if (t == 0) *&i = 3; Y[0] = i;), "3"},
    {{1}, {1}, 0, 0, CUDA(Tensor<float, 1, 1> s; s.data = X.data; s.logical_size = X.logical_size;
        Array<nvfuser_index_t, 1, 1> a; a = s.logical_size; Y[0] = s[3] + a[0LL];), "32771"},
    {{1}, {2}, 0, 0, CUDA(Array<float, 2, 2> T;
        (t == 0) ? loadGlobalToLocal<float, 2, false, CacheOp::AllLevels>(&T[0], &X[4]) : T.set(float(1.5));
        loadLocalToGlobal<float, 2, false>(&Y[2 * t], &T[0]);), "4 5 1.5 1.5"},
    {{1}, {1}, 0, 0, CUDA(loadGlobalToGlobal<float, 2, false, false>(&Y[0], &X[6]); arraySet<float, 2>(&Y[2], (float)3);),
     "6 7 3 3"},
    {{1}, {1}, 0, 0, CUDA(Array<float, 2, 2> T; Array<__bfloat, 2, 2> H; loadGeneric<float, 2>(&T[0], &X[256]);
        *reinterpret_cast<Array<__bfloat, 2, 2>*>(&H[0]) = __float2bfloat(*reinterpret_cast<Array<float, 2, 2>*>(&T[0]));
        auto I = *reinterpret_cast<Array<int, 2, 1>*>(&T); I[0] = 3; Y[0] = __bfloat2float(H[1]) + I[0] + T[0];), "515"},
    {{1}, {2}, 4, 0, CUDA(float* T = reinterpret_cast<float*>(array);
        auto I = *reinterpret_cast<Array<int, 1, 1>*>(&T); I[0] = t; __syncthreads(); Y[t] = I[0];), "0 1"},
    {{1}, {2}, 32, 0, CUDA(float* T = reinterpret_cast<float*>(array + 16); uint32_t at; at = toSmem(T) + 8 * t;
        asm volatile("{\n" "  .reg .pred p0; \n" "  setp.ne.b32 p0, %3, 0;\n"
                     "  cp.async.ca.shared.global [%0], [%1], %2, p0;\n" "}\n"
                     : :"r"((uint32_t)(at)), "l"((X.data + 4)), "n"(8LL), "r"((uint32_t)(t == 1)));
        asm volatile("cp.async.commit_group;\n"); asm volatile("cp.async.wait_group %0;\n"::"n"(0LL));
        Y[2 * t] = T[2 * t]; Y[2 * t + 1] = T[2 * t + 1];), "4 5 0 0"},
};

static const struct {
    const char *body;
    int column;
    const char *message;
} refusals[] = {
    {"Y[0] = lgammaf(X[0]);", 8, "does not know `lgammaf`"},
    {"  mbarrier::waitParity(0, 0);", 3, "does not know `mbarrier::waitParity`"},
    {"TensorMap m;", 1, "does not know `TensorMap`"},
    {"asm volatile(\"wgmma.fence.sync.aligned;\\n\");", 1, "does not know `wgmma.fence.sync.aligned`"},
    {"for (;;) continue;", 10, "does not know `continue`"},
    {"tree<true, true>();", 1, "does not know `tree`"},
    {"\n#define X Y\n", 1, "does not know `#define`"},
    {"Y[0] = 1 Y[1] = 2;", 10, "expected `;`, not `Y`"},
    {"Tensor<float, 1> s; { int i = t; s.data = X.data + i; }", 52, "cannot make this assignment"},
    {"auto a = {1, 2}; auto c = {a, a};", 32, "expected a number, not a tuple"},
    {"break;", 1, "in no loop"},
    {"int i; int i;", 12, "`i` is declared twice"},
    {"Y.data[0.5] = 1;", 11, "expected an integer"},
    {"Y[0] = X.logical_size[1];", 24, "no entry 1 among the 1"},
    {"Array<float, t> T;", 15, "must be known at the launch"},
    {"Array<float, 99999999999> T;", 25, "length must be from 0 to"},
    {"Y[0] = *(int*)&X[0];", 19, "X holds `float`, and cannot be read as `int`"},
    {"Y[0] = expf(1, 2);", 8, "`expf` takes 1 argument, but this call has 2"},
    {"Y[0] = expf(X);", 8, "`expf` has a wrong argument: expected a number, not a tensor"},
    {"grid_broadcast::broadcast<1, 0, 0, 1, 0, 0, 1>(Y[0], X[0], &W[0], S, true);", 1,
     "`grid_broadcast::broadcast` takes 6 arguments, but this call has 5"},
    {"loadGeneric<float>(&Y[0], &X[0]);", 1, "`loadGeneric` takes 2 template arguments"},
    {"loadGeneric<int, 2>(&Y[0], &X[0]);", 1, "`loadGeneric` has a wrong argument: expected `int`, not `float`"},
    {"loadGeneric<float, 16>(&Y[0], &X[0]);", 1, "no one access moves 16 of `float`"},
    {CUDA(blockReduce<1, 0, 0, 1>(1.f, X[0], ADD, SCRATCH, true, 0.f, DIMS);), 1,
     "`blockReduce` has a wrong argument: expected a place to write to"},
    {CUDA(blockReduce<1, 0, 0, 1>(Y[0], X[0], [](float a) {}, SCRATCH, true, 0.f, DIMS);), 1, "takes 1 argument"},
    {"auto f = [](auto h) { h(h); }; f(f);", 0, "nests more than 200 deep"},
};
// clang-format on

START_TEST(an_expression_means_what_it_does_in_cuda)
{
    g_autofree char *body = g_strdup_printf("Y[0] = %s;", expressions[_i][0]);
    fsh_assert_cuda_sample((FshCudaSample){.body = body, .values = expressions[_i][1]});
}
END_TEST

START_TEST(a_statement_means_what_it_does_in_cuda)
{
    fsh_assert_cuda_sample(statements[_i]);
}
END_TEST

START_TEST(a_refusal_has_its_place_and_names_the_thing)
{
    g_autoptr(FshCudaOutcome) outcome =
        fsh_run_cuda_sample((FshCudaSample){.body = refusals[_i].body}, 1);
    ck_assert_ptr_nonnull(outcome->error);
    fsh_assert_contains(outcome->error->message, refusals[_i].message);
    FshPosition position = fsh_error_position(outcome->error);
    ck_assert_int_eq(position.line, 3 + (refusals[_i].body[0] == '\n'));
    ck_assert(!refusals[_i].column || position.column == refusals[_i].column);
}
END_TEST

START_TEST(an_absurd_kernel_is_refused_as_past_a_limit)
{
    static const char *const parts[][3] = {
        {"Y[0] = ", "(", ""},
        {"", "{", ""},
        {"Y[0] = X[0]", " + X[0]", ";"},
        {"Y[0] = ", "t ? 1 : ", "0;"},
        {"", "Array<float, ", ""},
        {"", "Y[0] = 0.000000000000000000000000000000000000000000000000000;", ""},
    };
    g_autoptr(GString) body = g_string_new(parts[_i][0]);
    for (int i = 0; i < 100000; i++)
        g_string_append(body, parts[_i][1]);
    g_string_append(body, parts[_i][2]);
    g_autoptr(FshCudaOutcome) outcome = fsh_run_cuda_sample((FshCudaSample){.body = body->str}, 1);
    ck_assert_int_eq(outcome->error->code, FSH_ERROR_LIMIT);
}
END_TEST

START_TEST(the_signature_leaves_out_the_random_words)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshNvSignature signature;
    ck_assert(fsh_read_nv_signature(
        arena,
        "__global__ void __launch_bounds__(128) k(Tensor<__half, 2, 3> T0,  "
        "CpuScalarTensor<double> "
        "T1, int64_t* ptr0, int64_t i1, int64_t* ptr2, int64_t i3, Tensor<nvfuser_index_t, 1, 1> "
        "T9) {\n  // Allocate global tensor T9\n}",
        FSH_I64, &signature, NULL));
    ck_assert(signature.draws_random_numbers);
    const char *text = signature.name;
    FSH_EACH (parameter, signature.parameters)
        text = fsh_arena_printf(arena, "%s, %s %s %d %d %d", text, parameter.name,
                                fsh_dtype_name(parameter.dtype), parameter.rank,
                                parameter.stride_count, parameter.is_work);
    ck_assert_str_eq(text, "k, T0 f16 2 3 0, T1 f64 -1 0 0, T9 i64 1 1 1");
}
END_TEST

void fsh_add_kernel_reader_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_expression_means_what_it_does_in_cuda, 0,
                        G_N_ELEMENTS(expressions));
    tcase_add_loop_test(tests, a_statement_means_what_it_does_in_cuda, 0, G_N_ELEMENTS(statements));
    tcase_add_loop_test(tests, a_refusal_has_its_place_and_names_the_thing, 0,
                        G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, an_absurd_kernel_is_refused_as_past_a_limit, 0, 6);
    tcase_add_test(tests, the_signature_leaves_out_the_random_words);
}
