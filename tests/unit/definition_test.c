/* The tensors that each definition makes, and their axes. */
#include "ir/layout.h"
#include "ir/notation.h"
#include "ir/op_text.h"
#include "session/script.h"
#include "support.h"

static const char inputs[] = "input X f32[4, 6]; input V f32[6]; input H f16[4, 6]\n"
                             "input I i32[4, 6]; input P bool[4, 6]; input B f32[4, 1, 6]\n"
                             "input E f32[4, 5] strides=[1, 0]; input S f32[M=4, N=6]\n"
                             "input Z f32[4, 0]; input D f64[]; input eps f32=0.5";

/* i, r or b and the extent; *N marks an expansion and ' the rfactor flag. */
static void describe_axes(GString *text, FshArena *arena, FshAxisList axes)
{
    g_string_append_c(text, '[');
    for (int i = 0; i < axes.count; i++) {
        const FshAxis *axis = axes.items[i];
        g_string_append_printf(
            text, "%s%c%s", i ? " " : "", fsh_axis_text(arena, axis)[0],
            axis->kind == FSH_AXIS_BROADCAST ? "" : fsh_scalar_text(arena, axis->extent));
        if (axis->expanded)
            g_string_append_printf(text, "*%s", fsh_scalar_text(arena, axis->expanded));
        g_string_append(text, axis->is_rfactor ? "'" : "");
    }
    g_string_append_c(text, ']');
}

/* The new tensors in order: the dtype unless it is f32, any root, then the logical domain. */
static const struct {
    const char *definition;
    const char *tensors;
} shapes[] = {
    {"Y = V + X", "[b i6] [i4 i6]"},
    {"Y = H * V", "[i4 i6] [b i6] [i4 i6]"},
    {"Y = -H", "[i4 i6] [i4 i6]"},
    {"Y = set(H)", "f16[i4 i6]"},
    {"Y = where(P, H, 0)", "f16[i4 i6]"},
    {"Y = H + cast(H, bf16)", "bf16[i4 i6] [i4 i6] [i4 i6] [i4 i6]"},
    {"Y = I + 1", "i32[i4 i6]"},
    {"Y = I / 2", "[i4 i6] [i4 i6]"},
    {"Y = I * 0.5", "f64[i4 i6] f64[i4 i6]"},
    {"Y = trunc_div(I, 2)", "i32[i4 i6]"},
    {"Y = X * D", "[] [b b] [i4 i6]"},
    {"Y = X < eps", "bool[i4 i6]"},
    {"Y = ~P | P", "bool[i4 i6] bool[i4 i6]"},
    {"Y = S + X", "[i4 i6]"},
    {"Y = S * S", "[iM iN]"},
    {"Y = E + E", "[i4 b*5]"},
    {"Y = broadcast(V, [false])", "[i6]"},
    {"Y = unsqueeze(V, -1)", "[i6 b]"},
    {"Y = squeeze(B, [-2])", "[i4 i6]"},
    {"Y = squeeze(E, 1, expanded=true)", "[i4]"},
    {"Y = expand(V, [M, -1])", "[b i6] [b*M i6]"},
    {"Y = expand(S, [4, -1])", "[i4 iN]"},
    {"Y = broadcast_in_dim(V, [6, 3, 1], [0])", "[i6 b b] [i6 b*3 b]"},
    {"Y = sum(B, [1, 2], keepdim=true)", "[i4 i6] [i4 r6] [i4 b] [i4 b b]"},
    {"Y = sum(B, [1])", "[i4 i6]"},
    {"Y = sum(E, [1])", "[i4] [i4]"},
    {"Y = max(E, [1])", "[i4]"},
    {"Y = sum(P, [0])", "i64[i4 i6] i64[r4 i6]"},
    {"Y = sum(H, [0])", "f16[r4 i6]"},
    {"Y = sum(Z, [1], keepdim=true)", "[i4 b]"},
    {"Y = sum(D, [])", "f64[]"},
    {"Y = sum(sum(X, [0]), [0])", "[r4 i6] [r6]"},
    {"Y = mean(H, [1])", "[i4 i6] [i4 r6] [i4] f16[i4]"},
    {"a, m, n = welford(E, [1])", "[i4 r5] [i4 r5] i64[i4 r5]"},
    {"a, m, n = welford(B, [1])", "[i4 i6] i64[i4 i6] [i4 i6]"},
    {"v, m = var_mean(X, [1])", "[i4 r6] [i4 r6] i64[i4 r6] [i4]"},
    {"Y = permute(B, [2, 0, -2])", "[i4 b i6]->[i6 i4 b]"},
    {"Y = reshape(X, [2, 12])", "[i4' i6']->[i2' i12']"},
    {"Y = reshape(X, [4, 3, -1])", "[i4 i6']->[i4 i3' i2']"},
    {"Y = reshape(B, [8, 1, 3])", "[i4 i6] [i4' i6']->[i8' i3'] [i8 b i3]"},
    {"Y = reshape(B, [4, 1, 6])", ""},
    {"Y = reshape(E, [20])", "[i4' i5']->[i20']"},
    {"Y = reshape(S, [-1])", "[iM' iN']->[iM * N']"},
    {"Y = reshape(S, [M, 2, N // 2])", "[iM iN']->[iM i2' iceilDiv(N, 2)']"},
    {"Y = reshape(Z, [0, 7])", "[i0 i7]"},
    {"Y = reshape(D, [1, 1])", "f64[b b]"},
    {"Y = flatten(B, 1)", "[i4 i1' i6']->[i4 i6']"},
    {"Y = slice(X, [2, 0], [3, 99])", "[i4' i6]->[b' i6]"},
    {"Y = slice(X, [0, 0], [4, 6])", "[i4 i6]"},
    {"Y = slice(S, [0, 1], [M, -1])", "[iM iN']->[iM iN - 1 - 1']"},
    {"Y = pad(B, [0, -6, 1, 1])", "[i4 b' i6']->[i4 i3' i0']"},
    {"Y = cat([X, Z], 1)", "[i4 i6] [i4 i0']->[i4 i6'] [i4 i6]"},
    {"Y = cat([S, S], 0)", "[iM' iN]->[iM + M' iN] [iM' iN]->[iM + M' iN] [iM + M iN]"},
    {"Y = cat([V], 0)", "[i6]"},
    {"Y = full([1, N], 2, bf16)", "bf16[b iN]"},
    {"Y = iota(size(S, 0), 0, 1, i32)", "i32[iM]"},
    {"Y = index_select(X, iota(3), 1)", "i64[i3] i64[b i3] [i4 i3]"},
    {"Y = matmul(X, transpose(X, 0, 1))",
     "[i4 i6]->[i6 i4] [i4 i6 b] [b i6 i4] [i4 i6 i4] [i4 r6 i4]"},
    {"Y = linear(H, H)", "[i4 i6] [i4 i6] [i4 b i6] [b i4 i6] [i4 i4 i6] [i4 i4 r6] f16[i4 i4]"},
};

START_TEST(a_definition_makes_the_tensors_that_nvfuser_makes)
{
    g_autoptr(FshSession) session = fsh_test_session(inputs);
    int first = fsh_session_fusion(session)->tensors.count;
    fsh_test_text(session, shapes[_i].definition);
    FshFusion *fusion = fsh_session_fusion(session);
    g_autoptr(GString) text = g_string_new("");
    for (int id = first; id < fusion->tensors.count; id++) {
        const FshTensor *tensor = fusion->tensors.items[id];
        g_string_append_printf(text, "%s%s", id > first ? " " : "",
                               tensor->dtype == FSH_F32 ? "" : fsh_dtype_name(tensor->dtype));
        if (tensor->has_root) {
            describe_axes(text, fusion->arena, tensor->root);
            g_string_append(text, "->");
        }
        describe_axes(text, fusion->arena, tensor->logical);
    }
    ck_assert_msg(strcmp(text->str, shapes[_i].tensors) == 0, "%s made %s", shapes[_i].definition,
                  text->str);
}
END_TEST

/* Each of these is one operation, and is written as it was typed. */
static const char *const spellings[] = {
    "Y = X * 0.5",
    "Y = X + (eps * eps)",
    "Y = trunc_div(I, 2)",
    "Y = cast(X, bf16)",
    "Y = where(P, X, 0.0)",
    "Y = broadcast(V, [true, false])",
    "Y = squeeze(B, [1])",
    "Y = expand(B, [4, M, 6])",
    "Y = max(X, [0, 1])",
    "a, m, n = welford(X, [1])",
    "Y = permute(B, [2, 0, 1])",
    "Y = reshape(X, [3, 8])",
    "Y = slice(X, [0, 2], [4, 5])",
    "Y = pad(X, [1, -2, 0, 0], value=1.5)",
    "Y = full([M, 2], 7, i32)",
    "Y = iota(N, 2, 3, i64)",
    "Y = take_along_axis(X, I, 0)",
};

START_TEST(an_operation_reads_as_its_definition)
{
    g_autoptr(FshSession) session = fsh_test_session(inputs);
    fsh_test_text(session, spellings[_i]);
    FshFusion *fusion = fsh_session_fusion(session);
    ck_assert_str_eq(fsh_op_text(fusion->arena, FSH_LAST(fusion->ops)), spellings[_i]);
}
END_TEST

static const struct {
    const char *input;
    const char *allocation;
    int64_t gaps[3];
} layouts[] = {
    {"f32[2, 3, 4] strides=[12, 4, 1]", "[i2 i3 i4]", {0}},
    {"f32[2, 3, 4] strides=[1, 8, 2]", "[i3 i4 i2]", {0}},
    {"f32[2, 3, 4] strides=[30, 10, 2]", "[i2 i3 i4]", {0, 10, 2}},
    {"f32[2, 3, 4] strides=[1, 0, 2]", "[i4 b*3 i2]", {0}},
    {"f32[2, 1, 4] strides=[5, 99, 1]", "[i2 b i4]", {5, 0, 0}},
    {"f32[2, 3, 4] strides=[1, 1, 1]", "[i2 i3 i4]", {1, 1, 0}},
};

START_TEST(strides_give_the_allocation_order_and_its_gaps)
{
    g_autofree char *script = g_strconcat("input X ", layouts[_i].input, NULL);
    g_autoptr(FshSession) session = fsh_test_session(script);
    const FshTensor *input = fsh_test_tensor(session, "X");
    g_autoptr(GString) text = g_string_new("");
    describe_axes(text, fsh_session_fusion(session)->arena, input->allocation);
    ck_assert_str_eq(text->str, layouts[_i].allocation);
    const FshLayout *layout = fsh_layout_new(fsh_session_fusion(session)->arena, input);
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(layout->has_gap[i] ? layout->allocation_strides[i] : 0,
                         layouts[_i].gaps[i]);
}
END_TEST

START_TEST(an_override_outranks_a_script_but_not_the_prompt)
{
    g_autoptr(FshSession) session = fsh_session_new();
    fsh_session_add_override(session, "M", (FshValue){.dtype = FSH_I64, .integer = 7});
    fsh_session_add_override(session, "N", (FshValue){.dtype = FSH_I64, .integer = 9});
    ck_assert(fsh_session_run_script(
        session, "a.fsh", "input X f32[M=2, N]; input Y f32[M=2]; bind M=3; assert M == 7", NULL));
    ck_assert(fsh_session_run_script(session, "<prompt>",
                                     "bind M=5; bind N=1; undo; assert M == 5 and N == 9", NULL));
}
END_TEST

START_TEST(show_has_everything_in_json)
{
    g_autoptr(FshSession) session = fsh_test_session(
        "input X f32[M=4, 6]; input s f32=inf; Y = X * s; U = -X; output Y alias=X; split Y 1 2");
    json_t *json = fsh_test_json(session, "show");
    const char *value = NULL;
    const char *split = NULL;
    const char *alias = NULL;
    const char *unused = NULL;
    ck_assert_int_eq(json_unpack(json, "{s[{}{ss}] s[{}{s[s] ss}] s[{ss}]}", "scalars", "value",
                                 &value, "tensors", "transforms", &split, "alias", &alias, "unused",
                                 "definition", &unused),
                     0);
    ck_assert_str_eq(value, "inf");
    ck_assert_str_eq(split, "Split: iS3{6} by factor 2 -> iS6{3}, iS7{2}");
    ck_assert_str_eq(alias, "X");
    ck_assert_str_eq(unused, "U = neg(X)");
}
END_TEST

START_TEST(show_skips_the_middle_of_a_long_fusion_unless_asked)
{
    g_autoptr(GString) script = g_string_new("input T0 f32[4]\n");
    for (int i = 0; i < 100; i++)
        g_string_append_printf(script, "T%d = -T%d\n", i + 1, i);
    g_autoptr(FshSession) session = fsh_test_session(script->str);
    fsh_assert_contains(fsh_test_text(session, "output T100; show"), "... 60 more");
    fsh_assert_contains(fsh_test_text(session, "show all"), "neg(T50)");
}
END_TEST

void fsh_add_definition_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_definition_makes_the_tensors_that_nvfuser_makes, 0,
                        G_N_ELEMENTS(shapes));
    tcase_add_loop_test(tests, an_operation_reads_as_its_definition, 0, G_N_ELEMENTS(spellings));
    tcase_add_loop_test(tests, strides_give_the_allocation_order_and_its_gaps, 0,
                        G_N_ELEMENTS(layouts));
    tcase_add_test(tests, an_override_outranks_a_script_but_not_the_prompt);
    tcase_add_test(tests, show_has_everything_in_json);
    tcase_add_test(tests, show_skips_the_middle_of_a_long_fusion_unless_asked);
}
