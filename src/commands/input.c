#include "commands/input.h"

#include "commands/input_options.h"
#include "eval/arguments.h"
#include "eval/definition.h"
#include "ir/input.h"
#include "session/arguments.h"
#include "view/definition.h"

static const FshScalar *new_symbol(FshCall *call, const FshWord *name, FshDType dtype,
                                   const FshNode *binding, GError **error)
{
    FshFusion *fusion = call->fusion;
    FshValue value = {0};
    if (!fsh_check_new_name(fusion, name, error) ||
        (binding && !fsh_evaluate_scalar(fusion, binding, &value, error)))
        return NULL;
    if (!fsh_session_override(call->session, name->text, &value) && !binding) {
        fsh_set_error(error, name->position, FSH_ERROR_DEFINITION,
                      "%s has no size yet; give it one where it first appears, as in %s=128",
                      name->text, name->text);
        return NULL;
    }
    if (!fsh_convert_binding(call, name, dtype, &value, error))
        return NULL;
    const FshScalar *symbol = fsh_symbol(fusion->scalars, name->text, value);
    FSH_PUSH(fusion->arena, fusion->symbols, symbol);
    return fsh_fusion_name(fusion, name->text, fsh_scalar_operand(symbol), error) ? symbol : NULL;
}

/* `M=128` for a symbol that exists already may only repeat its size. */
static const FshScalar *repeat_symbol(FshCall *call, const FshNode *node, const FshScalar *symbol,
                                      GError **error)
{
    FshValue value;
    if (!fsh_evaluate_scalar(call->fusion, node->children.items[0], &value, error))
        return NULL;
    if (fsh_session_override(call->session, node->name, &value) ||
        (value.dtype == FSH_I64 && value.integer == fsh_size(symbol)))
        return symbol;
    fsh_set_error(error, node->position, FSH_ERROR_DEFINITION,
                  "%s is bound already (%s); write just %s here, and use `bind` to change it",
                  node->name, fsh_bound_text(call->arena, symbol), node->name);
    return NULL;
}

static const FshScalar *read_size(FshCall *call, const FshNode *node, GError **error)
{
    bool binds = node->kind == FSH_NODE_KEYWORD;
    if (binds || node->kind == FSH_NODE_NAME) {
        FshOperand known = fsh_fusion_find(call->fusion, node->name);
        const FshScalar *symbol = known.scalar;
        if (binds && symbol && symbol->kind == FSH_SCALAR_SYMBOL && symbol->value.dtype == FSH_I64)
            return repeat_symbol(call, node, symbol, error);
        if (binds || (!symbol && !known.tensor))
            return new_symbol(call, &(FshWord){.text = node->name, .position = node->position},
                              FSH_I64, binds ? node->children.items[0] : NULL, error);
    }
    FshEvaluator evaluator = {{.fusion = call->fusion, .scratch = call->arena}, true};
    FshArgument size = {0};
    if (fsh_evaluate_argument(&evaluator, node, FSH_TAKES_SIZE, "a size", &size))
        return size.scalar;
    fsh_pass_on_error(&evaluator.builder, node->position, error);
    return NULL;
}

static bool read_dtype(const FshWord *word, FshDType *dtype, GError **error)
{
    return fsh_dtype_parse(word->text, dtype) ||
           fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                       "unknown dtype '%.40s'; use f32, f64, f16, bf16, i32, i64 or bool",
                       word->text);
}

static bool add_tensor_input(FshCall *call, FshWordList clauses, GError **error)
{
    const FshWord *type = &clauses.items[0];
    const FshNode *node = fsh_parse_expression(call->arena, type->text, type->position, error);
    if (!node)
        return false;
    if (node->kind != FSH_NODE_SUBSCRIPT || node->children.items[0]->kind != FSH_NODE_NAME)
        return fsh_fail_at(error, type->position, FSH_ERROR_USAGE,
                           "expected a type such as f32[M=128, 64], or f32=1.5 for a scalar");
    FshDType dtype;
    if (!read_dtype(&(FshWord){.text = node->children.items[0]->name, .position = type->position},
                    &dtype, error))
        return false;

    FshScalarList shape = {0};
    for (int i = 1; i < node->children.count; i++) {
        FSH_PUSH(call->arena, shape, read_size(call, node->children.items[i], error));
        if (!FSH_LAST(shape))
            return false;
    }
    FshInputOptions options = {0};
    FshWordList rest = {clauses.items + 1, clauses.count - 1, 0};
    if (!fsh_read_input_options(call, rest, dtype, shape.count, &options, error))
        return false;

    FshBuilder builder = {.fusion = call->fusion, .scratch = call->arena};
    FshTensor *input = fsh_add_input(&builder, dtype, shape, &options);
    if (!input)
        return fsh_pass_on_error(&builder, type->position, error);
    return fsh_fusion_name(call->fusion, call->words[0].text, fsh_tensor_operand(input), error);
}

static bool add_scalar_input(FshCall *call, const FshWord *type, const FshWord *value,
                             GError **error)
{
    FshDType dtype;
    if (!read_dtype(type, &dtype, error))
        return false;
    const FshNode *node = fsh_parse_expression(call->arena, value->text, value->position, error);
    const FshScalar *symbol = node ? new_symbol(call, &call->words[0], dtype, node, error) : NULL;
    if (symbol)
        FSH_PUSH(call->fusion->arena, call->fusion->inputs, fsh_scalar_operand(symbol));
    return symbol != NULL;
}

bool fsh_run_input(FshCall *call, GError **error)
{
    FshWordList clauses = fsh_read_clauses(call, 1);
    if (!fsh_check_new_name(call->fusion, &call->words[0], error))
        return false;
    if (!clauses.count)
        return fsh_refuse_word(call, &call->words[1], error);
    FshWord type;
    FshWord value;
    bool is_scalar = fsh_split_clause(call->arena, &clauses.items[0], &type, &value);
    if (is_scalar && clauses.count > 1)
        return fsh_refuse_word(call, &clauses.items[1], error);
    if (is_scalar ? !add_scalar_input(call, &type, &value, error)
                  : !add_tensor_input(call, clauses, error))
        return false;
    if (fsh_session_is_interactive(call->session))
        fsh_view_defined(call->reply, call->words[0].text, FSH_LAST(call->fusion->inputs));
    return true;
}
