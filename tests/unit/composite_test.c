/* The operations that an import writes out in others, against PyTorch's values in float64. Each is
 * compared as one number: the sum of its elements, the Nth weighted by cos(N). */
#include <math.h>

#include "session/script.h"
#include "support.h"

static const char paste_start[] =
    "auto x = reshape(sin(iota(12, 0, 1, DataType::Double)), {2, 3, 2});\n"
    "auto dy = reshape(cos(iota(12, 0, 2, DataType::Double)), {2, 3, 2});\n"
    "auto w = iota(2, 1, 1, DataType::Double), c = iota(3, 1, 1, DataType::Double);\n"
    "auto all = {true, true, true}, no = nullptr;\n"
    "auto layer = layer_norm(x, {2}, w, w, 0.5);\n"
    "auto layer_gradients = layer_norm_backward(dy, x, {2}, layer.mean, layer.invstd, w, w, all);\n"
    "auto rms = rms_norm(x, {2}, w, 0.5);\n"
    "auto rms_gradients = rms_norm_backward(dy, x, {2}, rms.invstd, w, all);\n"
    "auto batch = batch_norm(x, c, c, no, no, true, 0.1, 0.5);\n"
    "auto batch_gradients =\n"
    "    batch_norm_backward(x, dy, c, no, no, batch.mean, batch.invstd, true, 0.5, all);\n"
    "auto instance = instance_norm(x, c, c, no, no, true, 0.1, 0.5);\n"
    "auto instance_gradients = instance_norm_backward(\n"
    "    x, dy, c, no, no, instance.mean, instance.invstd, true, 0.5, all);\n"
    "auto attention = sdpfa_fwd(x, dy, x, 0.0, true, no);\n"
    "auto attention_gradients =\n"
    "    sdpfa_bwd(dy, x, dy, x, attention.output, attention.logsumexp, 0.0, true, no, no, no);\n";

static const struct {
    const char *expression;
    double value;
} cases[] = {
    {"arange(fusion.oneVal(), 8, 3)", 0.2481814},
    {"eye(2, 3, DataType::Float)", 0.3463564},
    {"triu(x, -1)", -0.6323246},
    {"sum_to(x, {3, 1})", 3.900336},
    {"chunk(x, 2, 1)[1]", -0.05853603},
    {"repeat(x, {1, 2, 3})", -0.161317},
    {"logical_right_shift(iota(4, -2), 61)", 10.78212},
    {"cumsum(x, 1)", -1.978762},
    {"cumprod(c, -1)", -0.4162764},
    {"cummax(x, 1)", -2.455235},
    {"cummin(x, 1)", 0.8818351},
    {"softplus(x, 2.0, 1.0)", -0.1348319},
    {"tanh_gelu(x)", 0.07022924},
    {"tanh_gelu_backward(dy, x)", -0.05519224},
    {"gelu_backward(dy, x)", -0.05505894},
    {"tanh_backward(dy, tanh(x))", 0.1383019},
    {"dropout(x, 1.0, 2.0).output", 0.6376544},
    {"dropout_backward(dy, gt(x, 0), 2.0)", -2.525207},
    {"lstm(x, dy, x, dy, x).hidden", 0.02683523},
    {"standard_deviation(x, {1}, true, false)", 0.09803338},
    {"log_softmax(x, 1)", 0.8770017},
    {"softmax_backward(dy, softmax(x, 1), 1)", -0.0318892},
    {"log_softmax_backward(dy, log_softmax(x, 1), 1)", 0.107559},
    {"layer.output", 0.558852},
    {"layer_gradients.grad_input", -3.485009},
    {"layer_gradients.grad_weight", -1.773167},
    {"rms.output", 0.6409023},
    {"rms_gradients.grad_input", -3.119234}, /* by a layer norm's formula */
    {"rms_gradients.grad_weight", -0.9497099},
    {"batch.output", -5.718184},
    {"batch_gradients.grad_input", -5.684276},
    {"batch_gradients.grad_weight", -2.166088},
    {"batch_norm(x, c, c, c, c, false, 0.1, 0.5).output", 4.409356},
    {"instance.output", -5.681865},
    {"instance_gradients.grad_input", -5.437001},
    {"attention.output", -0.4946492},
    {"attention_gradients.grad_query", 0.1857982},
    {"attention_gradients.grad_key", 0.9725657},
    {"attention_gradients.grad_value", 0.9243409},
    {"frac(x * 3)", -0.4137843},
    {"lerp(x, dy, 0.25)", 0.2535946},
    {"threshold(x, 0.5, 2.0)", -1.86356},
    {"leaky_relu(x, 0.5)", 0.1156127},
    {"addcmul(x, dy, x, 3.0)", 0.3254385},
    {"signbit(-x)", -0.1685651},
};

START_TEST(a_composite_gives_its_values)
{
    g_autofree char *paste =
        g_strdup_printf("%sauto flat = castOp(DataType::Double, flatten(%s));\n"
                        "auto weights = cos(iota(size(flat, 0), 0, 1, DataType::Double));\n"
                        "auto total = sum(flat * weights, {0});\n"
                        "fusion.addOutput(total);\n",
                        paste_start, cases[_i].expression);
    g_autoptr(FshSession) session = fsh_session_new();
    ck_assert_msg(fsh_run_paste(session, "paste", paste), "%s", cases[_i].expression);
    g_autoptr(FshArray) total = fsh_test_evaluate(session, "total");
    double value = fsh_array_get(total, 0).real;
    ck_assert_msg(fabs(value - cases[_i].value) < 1e-5, "%s gave %.7g", cases[_i].expression,
                  value);
}
END_TEST

void fsh_add_composite_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_composite_gives_its_values, 0, G_N_ELEMENTS(cases));
}
