/* Runs a definition: evaluates it, and names what it made. */
#include "eval/definition.h"

#include "base/limits.h"
#include "eval/arguments.h"
#include "eval/expression.h"
#include "lang/text.h"

/* Whatever reads a scalar recurses through it. */
enum { MOST_SCALAR_OPERATIONS = 5 * FSH_MAX_NESTING };

static bool is_placeholder(const FshWord *word)
{
    return strcmp(word->text, "_") == 0;
}

/* Some words, such as `true` and `inf`, are the parser's own. */
static bool reads_as_name(const FshWord *word)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshNode *node = fsh_parse_expression(arena, word->text, word->position, NULL);
    return node && node->kind == FSH_NODE_NAME;
}

bool fsh_check_new_name(const FshFusion *fusion, const FshWord *word, GError **error)
{
    if (!*word->text || *fsh_name_end(word->text) || !reads_as_name(word))
        return fsh_fail_at(error, word->position, FSH_ERROR_SYNTAX,
                           "'%.40s' cannot be a name; use letters, digits and _, as in T0, and no "
                           "word of the language",
                           word->text);
    return fsh_check_name_is_free(fusion, word->text, error) ||
           fsh_locate_error(error, word->position);
}

void fsh_name_implicit_tensors(FshFusion *fusion, const char *stem, int first)
{
    int number = 0;
    for (int id = first; id < fusion->tensors.count; id++) {
        FshTensor *tensor = fusion->tensors.items[id];
        while (!tensor->name) {
            g_autofree char *name = g_strdup_printf("%s_%d", stem, ++number);
            fsh_fusion_name(fusion, name, fsh_tensor_operand(tensor), NULL);
        }
    }
}

static bool evaluate_results(FshEvaluator *evaluator, const FshNode *node, FshWordList targets,
                             FshInvocation *call)
{
    if (node->kind == FSH_NODE_CALL) {
        fsh_evaluate_call(evaluator, node, call);
    } else {
        call->results[0] = fsh_evaluate(evaluator, node);
        call->result_count = 1;
    }
    if (evaluator->builder.error)
        return false;
    if (call->result_count != targets.count)
        return fsh_reject(evaluator, node, "this yields %s, so it needs %s, not %d%s",
                          fsh_count_text(evaluator->builder.scratch, call->result_count, "value"),
                          fsh_count_text(evaluator->builder.scratch, call->result_count, "name"),
                          targets.count,
                          call->result_count > targets.count ? "; _ stands for one to ignore" : "");
    const FshScalar *scalar = call->results[0].scalar;
    if (scalar && scalar->overflows)
        return fsh_reject(evaluator, node, "this value overflows 64 bits");
    if (scalar && scalar->operation_count > MOST_SCALAR_OPERATIONS)
        return fsh_reject(evaluator, node, "a scalar can take at most %d operations, written out",
                          MOST_SCALAR_OPERATIONS);
    return true;
}

bool fsh_define(FshFusion *fusion, const FshStatement *statement, FshArena *scratch, GError **error)
{
    FshWordList targets = statement->targets;
    const char *stem = NULL;
    for (int i = targets.count - 1; i >= 0; i--) {
        if (is_placeholder(&targets.items[i]))
            continue;
        if (!fsh_check_new_name(fusion, &targets.items[i], error))
            return false;
        stem = targets.items[i].text;
    }

    int first = fusion->tensors.count;
    FshEvaluator evaluator = {.builder = {.fusion = fusion, .scratch = scratch}};
    FshInvocation results = {0};
    if (!evaluate_results(&evaluator, statement->expression, targets, &results)) {
        g_propagate_error(error, evaluator.builder.error);
        return false;
    }
    for (int i = 0; i < targets.count; i++) {
        const FshWord *target = &targets.items[i];
        if (!is_placeholder(target) &&
            !fsh_fusion_name(fusion, target->text, results.results[i], error))
            return fsh_locate_error(error, target->position);
    }
    fsh_name_implicit_tensors(fusion, stem ? stem : "", first);
    return true;
}

bool fsh_evaluate_scalar(FshFusion *fusion, const FshNode *node, FshValue *value, GError **error)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshEvaluator evaluator = {.builder = {.fusion = fusion, .scratch = scratch},
                              .defines_nothing = true};
    FshArgument argument = {0};
    if (fsh_evaluate_argument(&evaluator, node, FSH_TAKES_SCALAR, "this", &argument) &&
        (!argument.scalar->overflows ||
         fsh_reject(&evaluator, node, "this value overflows 64 bits"))) {
        *value = argument.scalar->value;
        return true;
    }
    g_propagate_error(error, evaluator.builder.error);
    return false;
}

bool fsh_read_integer(FshFusion *fusion, const FshWord *word, const char *usage, int64_t *value,
                      GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_ascii_string_to_signed(word->text, 10, INT64_MIN, INT64_MAX, value, &cause))
        return true;
    if (cause->code == G_NUMBER_PARSER_ERROR_OUT_OF_BOUNDS)
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE, "%.40s overflows 64 bits",
                           word->text);
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshNode *node = fsh_parse_expression(arena, word->text, word->position, NULL);
    FshValue result;
    if (!node || !fusion || !fsh_evaluate_scalar(fusion, node, &result, NULL) ||
        fsh_dtype_is_real(result.dtype) || result.dtype == FSH_BOOL)
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "expected a whole number, not '%.40s'; usage: %s", word->text, usage);
    *value = result.integer;
    return true;
}
