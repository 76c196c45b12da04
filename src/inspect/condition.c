#include "inspect/condition.h"

#include "eval/definition.h"
#include "idmodel/promotion.h"
#include "ir/notation.h"
#include "session/arguments.h"

typedef struct {
    FshSession *session;
    FshFusion *fusion;
    FshArena *arena;
    GString *evidence;
    GError **error;
} Judge;

typedef struct {
    FshValue value;
    const FshAxis *axis; /* whose extent the value is, if the term stands for an axis */
} Term;

static bool evaluate(Judge *judge, const FshNode *node, Term *term);

static Term integer_term(int64_t value)
{
    return (Term){.value = {FSH_I64, .integer = value}};
}

static Term truth_term(bool value)
{
    return (Term){.value = {FSH_BOOL, .integer = value}};
}

static void G_GNUC_PRINTF(2, 3) record(Judge *judge, const char *format, ...)
{
    if (judge->evidence->len)
        g_string_append(judge->evidence, "; ");
    FSH_FORMATTED(text, format);
    g_string_append(judge->evidence, text);
}

static const char *term_text(Judge *judge, Term term)
{
    return fsh_value_text(judge->arena, term.value);
}

static const char *axis_name(Judge *judge, const FshAxis *axis)
{
    return fsh_axis_reference(judge->arena, axis);
}

static const FshAxis *live_axis(Judge *judge, const FshNode *node)
{
    const FshAxis *axis = fsh_find_axis(judge->fusion, node, judge->error);
    return axis && fsh_check_live(judge->fusion, axis->tensor, node->position, judge->error) ? axis
                                                                                             : NULL;
}

static const FshTensor *named_tensor(Judge *judge, const FshNode *node)
{
    if (node->kind == FSH_NODE_NAME)
        return fsh_find_tensor(judge->fusion, node->name, node->position, judge->error);
    fsh_set_error(judge->error, node->position, FSH_ERROR_USAGE, "expected the name of a tensor");
    return NULL;
}

static bool evaluate_mapped(Judge *judge, const FshNode *const *arguments, Term *term)
{
    FshMode mode;
    const char *word = arguments[0]->kind == FSH_NODE_NAME ? arguments[0]->name : "";
    if (!fsh_find_mode(word, arguments[0]->position, &mode, judge->error))
        return false;
    const FshAxis *a = live_axis(judge, arguments[1]);
    const FshAxis *b = a ? live_axis(judge, arguments[2]) : NULL;
    if (!b)
        return false;
    bool is_mapped = fsh_mapped(fsh_id_model_graph(fsh_session_model(judge->session), mode), a, b);
    record(judge, "%s and %s are %smapped (see `why %s %s %s`)", fsh_axis_text(judge->arena, a),
           fsh_axis_text(judge->arena, b), is_mapped ? "" : "not ", fsh_mode_name(mode),
           axis_name(judge, a), axis_name(judge, b));
    *term = truth_term(is_mapped);
    return true;
}

static bool evaluate_extent(Judge *judge, const FshNode *const *arguments, Term *term)
{
    const FshAxis *axis = fsh_find_axis(judge->fusion, arguments[0], judge->error);
    if (!axis)
        return false;
    *term = integer_term(fsh_size(axis->extent));
    record(judge, "extent(%s) is %s", axis_name(judge, axis), term_text(judge, *term));
    return true;
}

static bool evaluate_promoted(Judge *judge, const FshNode *const *arguments, Term *term)
{
    const FshAxis *axis = live_axis(judge, arguments[0]);
    if (!axis)
        return false;
    const FshAxis *promotion = fsh_promotion(fsh_session_model(judge->session), axis);
    if (!promotion)
        return fsh_fail_at(judge->error, arguments[0]->position, FSH_ERROR_USAGE,
                           "%s has no promotion; see `why promoted %s`", axis_name(judge, axis),
                           axis_name(judge, axis));
    *term = integer_term(fsh_size(promotion->extent));
    term->axis = promotion;
    record(judge, "promoted(%s) is %s, of extent %s", axis_name(judge, axis),
           fsh_axis_text(judge->arena, promotion), term_text(judge, *term));
    return true;
}

static bool evaluate_inlined(Judge *judge, const FshNode *const *arguments, Term *term)
{
    const FshTensor *tensor = named_tensor(judge, arguments[0]);
    if (!tensor)
        return false;
    *term = integer_term(tensor->compute_at);
    record(judge, "inlined(%s) is %d", tensor->name, tensor->compute_at);
    return true;
}

static bool evaluate_allocated(Judge *judge, const FshNode *const *arguments, Term *term)
{
    const FshTensor *tensor = named_tensor(judge, arguments[0]);
    if (!tensor || !fsh_check_live(judge->fusion, tensor, arguments[0]->position, judge->error))
        return false;
    const FshLowering *lowering =
        fsh_session_lowering(judge->session, fsh_passes_through("allocate"), judge->error);
    if (!lowering)
        return false;
    *term = integer_term(fsh_allocated_elements(lowering, tensor));
    if (term->value.integer < 0)
        return fsh_fail_at(judge->error, arguments[0]->position, FSH_ERROR_USAGE,
                           "%s is in global memory; allocated() counts local and shared buffers",
                           tensor->name);
    record(judge, "allocated(%s) is %s", tensor->name, term_text(judge, *term));
    return true;
}

static bool evaluate_smem_bytes(Judge *judge, const FshNode *const *arguments G_GNUC_UNUSED,
                                Term *term)
{
    const FshProgram *program = fsh_session_program(judge->session, NULL, judge->error);
    if (!program)
        return false;
    int64_t bytes = 0;
    FSH_EACH (kernel, program->kernels)
        bytes = MAX(bytes, kernel->shared_bytes);
    *term = integer_term(bytes);
    record(judge, "smem_bytes() is %s", term_text(judge, *term));
    return true;
}

static const struct {
    const char *name;
    const char *parameters;
    int arity;
    bool (*evaluate)(Judge *judge, const FshNode *const *arguments, Term *term);
} functions[] = {
    {"mapped", "MODE, A, B", 3, evaluate_mapped}, {"extent", "AXIS", 1, evaluate_extent},
    {"promoted", "AXIS", 1, evaluate_promoted},   {"inlined", "T", 1, evaluate_inlined},
    {"allocated", "T", 1, evaluate_allocated},    {"smem_bytes", "", 0, evaluate_smem_bytes},
};

const char *fsh_condition_function(int index)
{
    return index < (int)G_N_ELEMENTS(functions) ? functions[index].name : NULL;
}

/* The node again, with each operand replaced by its value, for the evaluator of scalars. */
static bool evaluate_with(Judge *judge, const FshNode *node, const Term *operands, Term *term)
{
    FshNode folded = *node;
    folded.children = (FshNodeList){0};
    for (int i = 0; i < node->children.count; i++) {
        FshNode *number = FSH_NEW(judge->arena, FshNode);
        *number = (FshNode){.kind = FSH_NODE_NUMBER,
                            .position = node->children.items[i]->position,
                            .value = operands[i].value};
        FSH_PUSH(judge->arena, folded.children, number);
    }
    *term = (Term){0};
    return fsh_evaluate_scalar(judge->fusion, &folded, &term->value, judge->error);
}

static bool evaluate_call(Judge *judge, const FshNode *node, Term *term)
{
    FshSuggestion suggestion = {.word = node->name};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        fsh_suggest(&suggestion, functions[i].name);
        if (!fsh_same_word(node->name, functions[i].name))
            continue;
        if (node->children.count == functions[i].arity)
            return functions[i].evaluate(judge, node->children.items, term);
        return fsh_fail_at(judge->error, node->position, FSH_ERROR_USAGE, "expected %s(%s)",
                           functions[i].name, functions[i].parameters);
    }
    *term = (Term){0};
    if (!fsh_evaluate_scalar(judge->fusion, node, &term->value,
                             suggestion.best ? NULL : judge->error)) {
        if (suggestion.best)
            fsh_fail_unknown(judge->error, "function", &suggestion, "");
        return fsh_locate_error(judge->error, node->position);
    }
    record(judge, "%s(...) is %s", node->name, term_text(judge, *term));
    return true;
}

static bool evaluate_truth(Judge *judge, const FshNode *node, bool *holds)
{
    Term term;
    if (!evaluate(judge, node, &term))
        return false;
    *holds = fsh_value_cast(term.value, FSH_BOOL).integer;
    return true;
}

static bool evaluate_operator(Judge *judge, const FshNode *node, Term *term)
{
    const FshNode *const *children = node->children.items;
    bool is_and = g_str_equal(node->name, "and");
    bool is_not = g_str_equal(node->name, "not");
    if (is_and || is_not || g_str_equal(node->name, "or")) {
        bool holds;
        if (!evaluate_truth(judge, children[0], &holds) ||
            (!is_not && holds == is_and && !evaluate_truth(judge, children[1], &holds)))
            return false;
        *term = truth_term(holds != is_not);
        return true;
    }
    Term operands[2] = {0};
    for (int i = 0; i < node->children.count; i++)
        if (!evaluate(judge, children[i], &operands[i]))
            return false;
    bool is_equal = g_str_equal(node->name, "==");
    if (!operands[0].axis || !operands[1].axis || (!is_equal && !g_str_equal(node->name, "!=")) ||
        (children[0]->kind == FSH_NODE_CALL) == (children[1]->kind == FSH_NODE_CALL))
        return evaluate_with(judge, node, operands, term);
    const FshValGraph *exact =
        fsh_id_model_graph(fsh_session_model(judge->session), FSH_MODE_EXACT);
    *term = truth_term(fsh_mapped(exact, operands[0].axis, operands[1].axis) == is_equal);
    return true;
}

static bool evaluate(Judge *judge, const FshNode *node, Term *term)
{
    if (node->kind == FSH_NODE_CALL)
        return evaluate_call(judge, node, term);
    if (node->kind == FSH_NODE_OPERATOR)
        return evaluate_operator(judge, node, term);
    if (node->kind == FSH_NODE_SUBSCRIPT ||
        (node->kind == FSH_NODE_NAME && !fsh_fusion_find(judge->fusion, node->name).scalar &&
         fsh_find_axis(judge->fusion, node, NULL))) {
        const FshAxis *axis = live_axis(judge, node);
        if (!axis)
            return false;
        *term = integer_term(fsh_size(axis->extent));
        term->axis = axis;
        record(judge, "%s is %s", axis_name(judge, axis), fsh_axis_text(judge->arena, axis));
        return true;
    }
    *term = (Term){0};
    if (!fsh_evaluate_scalar(judge->fusion, node, &term->value, judge->error))
        return false;
    if (node->kind == FSH_NODE_NAME)
        record(judge, "%s is %s", node->name, term_text(judge, *term));
    return true;
}

bool fsh_test_condition(FshSession *session, const FshNode *node, bool *holds, GString *evidence,
                        GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Judge judge = {session, fsh_session_fusion(session), arena, evidence, error};
    return evaluate_truth(&judge, node, holds);
}
