/* The commands that frame a fusion's definition: input, output, bind, assume and show. */
#include "eval/definition.h"
#include "commands/input.h"
#include "eval/evaluator.h"
#include "running/assumptions.h"
#include "session/arguments.h"
#include "session/unschedule.h"
#include "view/definition.h"

/* An output needs a buffer of its own. A second name of the input passes to the copy. */
static FshTensor *copy_input(FshCall *call, FshBuilder *builder, FshTensor *input, const char *word)
{
    FshFusion *fusion = call->fusion;
    FshTensor *copy = fsh_build_unary(builder, FSH_OP_SET, input);
    if (!copy)
        return NULL;
    if (strcmp(word, input->name) != 0 && g_hash_table_remove(fusion->names, word))
        fsh_fusion_name(fusion, word, fsh_tensor_operand(copy), NULL);
    fsh_name_implicit_tensors(fusion, input->name, copy->id);
    fsh_note(call->reply, "%s is an input, so the output is a copy of it, %s", input->name,
             copy->name);
    return copy;
}

static bool add_output(FshCall *call, const FshWord *word, FshTensor *alias, GError **error)
{
    if (fsh_fusion_find(call->fusion, word->text).scalar)
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "%s is a scalar; make a tensor of it with full([], %s, DTYPE)",
                           word->text, word->text);
    FshTensor *tensor = fsh_find_tensor(call->fusion, word->text, word->position, error);
    if (!tensor)
        return false;
    FshBuilder builder = {.fusion = call->fusion, .scratch = call->arena};
    if (tensor->is_input)
        tensor = copy_input(call, &builder, tensor, word->text);
    return fsh_build_output(&builder, tensor, alias) ||
           fsh_pass_on_error(&builder, word->position, error);
}

static bool run_output(FshCall *call, GError **error)
{
    FshWordList clauses = fsh_read_clauses(call, 0);
    FshTensor *alias = NULL;
    FshWord key;
    FshWord name;
    if (!clauses.count)
        return fsh_refuse_word(call, &call->words[0], error);
    if (fsh_split_clause(call->arena, &FSH_LAST(clauses), &key, &name)) {
        if (!fsh_same_word(key.text, "alias"))
            return fsh_refuse_word(call, &FSH_LAST(clauses), error);
        if (--clauses.count != 1)
            return fsh_fail_at(error, key.position, FSH_ERROR_USAGE,
                               "alias= goes with one output: output T alias=%s", name.text);
        alias = fsh_find_tensor(call->fusion, name.text, name.position, error);
        if (!alias)
            return false;
    }
    return FSH_ALL(clause, clauses, add_output(call, &clause, alias, error));
}

static const FshScalar *find_symbol(const FshCall *call, const FshWord *name, GError **error)
{
    FshOperand named = fsh_fusion_find(call->fusion, name->text);
    if (named.scalar && named.scalar->kind == FSH_SCALAR_SYMBOL)
        return named.scalar;
    FshSuggestion suggestion = {.word = name->text};
    fsh_suggest_symbols(&suggestion, call->fusion);
    if (named.tensor || named.scalar)
        fsh_set_error(error, name->position, FSH_ERROR_USAGE, "%s is %s", name->text,
                      named.tensor ? "a tensor; `load` gives an input its values"
                                   : "worked out from other values; bind those");
    else
        fsh_fail_unknown(error, "symbol", &suggestion,
                         "a size can be bound only if an input names it, as in f32[M=128]");
    fsh_locate_error(error, name->position);
    return NULL;
}

/* -D outranks a script, but not what is typed after it, at the prompt or with -c. The origin
 * decides, since a replay must decide the same. */
static bool is_in_script(const FshFusion *fusion)
{
    const char *file = fusion->factory.origin->file;
    return file && (*file != '<' || strcmp(file, "<stdin>") == 0);
}

static bool run_bind(FshCall *call, GError **error)
{
    FshFusion *fusion = call->fusion;
    FshWordList clauses = fsh_read_clauses(call, 0);
    FshScalarList symbols = {0};
    FshValue *values = FSH_NEW_ARRAY(call->arena, FshValue, clauses.count);
    FSH_EACH (clause, clauses) {
        FshWord name;
        FshWord text;
        if (!fsh_split_clause(call->arena, &clause, &name, &text))
            return fsh_refuse_word(call, &clause, error);
        const FshScalar *symbol = find_symbol(call, &name, error);
        const FshNode *node =
            symbol ? fsh_parse_expression(call->arena, text.text, text.position, error) : NULL;
        FshValue *value = &values[symbols.count];
        if (!node || !fsh_evaluate_scalar(fusion, node, value, error))
            return false;
        if (is_in_script(fusion))
            fsh_session_override(call->session, symbol->name, value);
        if (!fsh_convert_binding(call, &name, symbol->value.dtype, value, error))
            return false;
        FSH_PUSH(call->arena, symbols, symbol);
    }
    for (int i = 0; i < symbols.count; i++) {
        /* A size that changes is an argument again, so the schedule serves any that it did. */
        if (symbols.items[i]->value.integer != values[i].integer)
            fusion->specialised =
                FSH_SELECT(fusion->arena, size, fusion->specialised, size != symbols.items[i]);
        fsh_rebind(fusion->scalars, symbols.items[i], values[i]);
        fsh_end_assumption(call->session, fsh_scalar_operand(symbols.items[i]));
    }
    if (!fsh_check_bindings(fusion, error))
        return false;
    fsh_check_auto_assumptions(call->session, call->reply);
    return true;
}

static bool run_assume(FshCall *call, GError **error)
{
    FshOperand *operands = FSH_NEW_ARRAY(call->arena, FshOperand, call->count);
    for (int i = 0; i < call->count; i++) {
        const FshWord *word = &call->words[i];
        if (word->was_quoted)
            continue;
        operands[i] = fsh_fusion_find(call->fusion, word->text);
        if (operands[i].tensor
                ? !operands[i].tensor->is_input
                : !operands[i].scalar || operands[i].scalar->kind != FSH_SCALAR_SYMBOL)
            return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                               "%s is no symbol and no input; put any other assumption in quotes",
                               word->text);
    }
    for (int i = 0; i < call->count; i++) {
        FshValue given;
        if (call->words[i].was_quoted)
            fsh_assume_phrase(call->session, call->words[i].text);
        else if (operands[i].tensor ||
                 !fsh_session_override(call->session, operands[i].scalar->name, &given))
            fsh_assume_value(call->session, operands[i]);
    }
    return true;
}

static bool run_show(FshCall *call, GError **error)
{
    const char **names = FSH_NEW_ARRAY(call->arena, const char *, call->count);
    FshOperand *values = FSH_NEW_ARRAY(call->arena, FshOperand, call->count);
    bool wants_all = false;
    for (int i = 0; i < call->count; i++) {
        names[i] = call->words[i].text;
        values[i] = fsh_fusion_find(call->fusion, names[i]);
        if (values[i].tensor || values[i].scalar)
            continue;
        wants_all = call->count == 1 && fsh_same_word(names[i], "all");
        if (wants_all)
            break;
        values[i].tensor = fsh_tensor_argument(call, i, error);
        if (!values[i].tensor)
            return false;
        names[i] = values[i].tensor->name;
    }
    if (call->count == 0 || wants_all)
        fsh_view_fusion(call->reply, call->fusion, wants_all);
    else
        fsh_view_values(call->reply, names, values, call->count);
    return true;
}

static const FshCommand commands[] = {
    {"input", "NAME DTYPE[SIZES] [strides=[STRIDES]] [OPTION...]", fsh_run_input, .least_words = 2,
     .most_words = FSH_ANY_COUNT, .is_journaled = true,
     .summary = "add an input tensor, or with DTYPE=VALUE a run-time scalar",
     .details = "A size is a number, a symbol, or SYMBOL=NUMBER where a symbol first appears. A "
                "literal 1 is a broadcast axis. The dtypes are f32, f64, f16, bf16, i32, i64 and "
                "bool. Strides may leave gaps or overlap, and `bind` changes only those that name "
                "a symbol; a stride of 0 is an expanded broadcast. The other options are "
                "contiguity=FLAGS and stride_order=ORDER, as nvFuser declares them; offset=N, the "
                "storage offset in elements; cpu, for a tensor with no axes; and values= with a "
                "number, a list, uniform(LOW, HIGH), randint(LOW, HIGH), iota(START, STEP) or eye.",
     .example = "input X f32[M=128, 1, 64]\ninput W bf16[M, 8] strides=[1, M]\n"
                "input V f32[M, 8] contiguity=[false, true] offset=1 values=uniform(0, 1)\n"
                "input eps f32=1e-5\nshow\nshow V"},
    {"output", "T... [alias=INPUT]", run_output, .is_journaled = true,
     .summary = "make tensors outputs of the fusion",
     .details = "Only what reaches an output is scheduled and computed. With alias=, one output is "
                "written in place of an input of the same dtype and shape.",
     .example = "input X f32[8]\nY = X + 1\nZ = X * 2\noutput Y\noutput Z alias=X\nshow"},
    {"bind", "NAME=VALUE...", run_bind, .is_journaled = true,
     .summary = "give symbols other sizes, or run-time scalars other values",
     .details = "The schedule stays as it is. Sizes that contradict a definition are refused, with "
                "the statement that needs otherwise; symbols that must agree are bound in one "
                "statement. In a script, -D NAME=VALUE on the command line wins.",
     .example = "input X f32[M=4, N=8]\nY = sum(X, [1])\noutput Y\nbind M=100 N=7\nshow Y"},
    {"assume", "NAME...", run_assume, .is_journaled = true,
     .summary = "mark what was chosen and not given, for `run` to list with its verdict",
     .details = "`import` writes these. A name stands for a symbol's value or an input's random "
                "values, until `bind` or `load` gives it others. A phrase in quotes stands for "
                "anything else.",
     .example = "input X f32[M=7]\nY = -X\noutput Y\nassume M \"f32 for the dtype of X\"\nrun sim"},
    {"show", "[T...|all]", run_show, .shows_axes = true,
     .summary = "the fusion, or tensors with their domains and transforms",
     .details =
         "T2_s_float[iS6{2}, rthreadIdx.x7{32}] ca_pos( 1 ) is tensor T2, in shared memory (l "
         "is local, g global), with two loops, the first of them inlined. An axis is its kind "
         "(i iteration, r reduction, b broadcast), its parallel type (S serial, V vectorized), "
         "its number and its extent. `show all` leaves nothing out of a long fusion.",
     .example = "input X f32[M=4, 8]\nY = sum(X, [1])\noutput Y\nsplit Y 1 4\nshow\nshow Y"},
    {0},
};

const FshCommandFamily fsh_definition_commands = {"Defining", commands};
