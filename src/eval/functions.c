#include "eval/functions.h"

#include "base/word.h"
#include "eval/builtins.h"

static FshTensor *call_operator(FshBuilder *builder, const FshArgument *arguments,
                                FshInvocation *call)
{
    FshOperand operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = (FshOperand){arguments[i].tensor, arguments[i].scalar};
    call->results[0] = fsh_build_pointwise(builder, call->function->op, operands);
    return NULL;
}

static bool is_callable(FshOperator op)
{
    return op != FSH_OP_CAST && (int)op < FSH_FIRST_KERNEL_OPERATOR;
}

/* Only where the name does not say it all. */
static const char *const operator_summaries[FSH_OPERATOR_COUNT] = {
    [FSH_OP_SET] = "a copy",
    [FSH_OP_RSQRT] = "1 / sqrt(T)",
    [FSH_OP_GELU] = "T times the normal distribution's integral up to T",
    [FSH_OP_SILU] = "T * sigmoid(T)",
    [FSH_OP_ROUND] = "to the nearest whole number, and halves to the even one",
    [FSH_OP_DIV] = "A / B, true division: integers become f32",
    [FSH_OP_FLOOR_DIV] = "A // B, rounded down",
    [FSH_OP_CEIL_DIV] = "A / B rounded up, for positive integers",
    [FSH_OP_FMOD] = "the remainder that has A's sign",
    [FSH_OP_REMAINDER] = "A % B, the remainder that has B's sign",
    [FSH_OP_FMIN] = "the smaller; a NaN loses here, and wins in minimum()",
    [FSH_OP_FMAX] = "the larger; a NaN loses here, and wins in maximum()",
    [FSH_OP_SHIFT_RIGHT] = "bit by bit, keeping the sign",
    [FSH_OP_WHERE] = "A where C holds, else B",
    [FSH_OP_CLAMP] = "T, but at least LO and at most HI",
};

static const char *const typing_summaries[] = {
    [FSH_TYPING_ARITHMETIC] = "element by element; f16 and bf16 become f32",
    [FSH_TYPING_REAL] = "element by element, in f32 or f64",
    [FSH_TYPING_TEST] = "a bool for each element",
    [FSH_TYPING_LOGICAL] = "element by element; anything but zero is true",
    [FSH_TYPING_BITWISE] = "bit by bit, on integers or bools",
};

static FshBuiltin operator_function(FshOperator op)
{
    static const char *const kinds[] = {"unary", "binary", "ternary"};
    static const char *const names[][3] = {{"T"}, {"A", "B"}, {"T", "LO", "HI"}, {"C", "A", "B"}};
    const FshOperatorInfo *info = fsh_operator_info(op);
    FshBuiltin function = {
        .name = info->name,
        .kind = kinds[info->arity - 1],
        .build = call_operator,
        .summary = operator_summaries[op] ? operator_summaries[op] : typing_summaries[info->typing],
        .op = op,
        .takes_scalars = true,
    };
    for (int i = 0; i < info->arity; i++)
        function.parameters[i].name = names[info->arity - (info->typing != FSH_TYPING_CHOICE)][i];
    return function;
}

/* Most names differ in their first letter, which is cheaper to see than the whole word. */
static bool is_named(const char *name, const char *word)
{
    return (*word == '_' || (*word | ('a' - 'A')) == *name) && fsh_same_word(name, word);
}

bool fsh_find_builtin(const char *name, FshBuiltin *function)
{
    for (const FshBuiltin *row = fsh_builtins; row->name; row++) {
        if (is_named(row->name, name)) {
            *function = *row;
            return true;
        }
    }
    for (FshOperator op = 0; op < FSH_OPERATOR_COUNT; op++) {
        if (is_named(fsh_operator_info(op)->name, name) && is_callable(op)) {
            *function = operator_function(op);
            return true;
        }
    }
    return false;
}

const char *fsh_builtin_signature(FshArena *arena, const FshBuiltin *function)
{
    g_autoptr(GString) text = g_string_new("");
    if (function->results)
        g_string_append_printf(text, "%s = ", function->results);
    g_string_append_printf(text, "%s(", function->name);
    for (int i = 0; i < FSH_MOST_PARAMETERS && function->parameters[i].name; i++) {
        const FshParameter *parameter = &function->parameters[i];
        const char *comma = i ? ", " : "";
        if (!parameter->fallback)
            g_string_append_printf(text, "%s%s", comma, parameter->name);
        else if (*parameter->fallback)
            g_string_append_printf(text, "%s%s=%s", comma, parameter->name, parameter->fallback);
        else
            g_string_append_printf(text, "[%s%s]", comma, parameter->name);
    }
    return fsh_arena_printf(arena, "%s)", text->str);
}

static const char *operator_example(FshArena *arena, FshOperator op)
{
    static const char *const arguments[][2] = {
        {"X", "I"}, {"X, W", "I, 3"}, {"X, -0.5, 0.5"}, {"X > 0, X, W"}};
    const FshOperatorInfo *info = fsh_operator_info(op);
    return fsh_arena_printf(arena, "%s(%s)", info->name,
                            arguments[info->arity - (info->typing != FSH_TYPING_CHOICE)]
                                     [info->typing == FSH_TYPING_BITWISE]);
}

/* The example, between the inputs that it mentions and an `output` unless it has one. */
static const char *example_script(FshArena *arena, const FshBuiltin *function)
{
    const char *example = function->example;
    const char *results = function->results ? function->results : "Y";
    g_autoptr(GString) script = g_string_new("");
    if (strchr(example, 'X'))
        g_string_append(script, "input X f32[4, 8]\n");
    if (strchr(example, 'W'))
        g_string_append(script, "input W f32[8]\n");
    if (strchr(example, 'I'))
        g_string_append(script, "I = reshape(iota(8), [4, 2]) % 3\n");
    g_string_append_printf(script, "%s = %s", results, example);
    if (!strstr(example, "output"))
        g_string_append_printf(script, "\noutput %s", results);
    return fsh_arena_printf(arena, "%s\nshow", script->str);
}

static FshFunctionHelp help_for(FshArena *arena, const FshBuiltin *function)
{
    return (FshFunctionHelp){function->name, fsh_builtin_signature(arena, function), function->kind,
                             function->summary, example_script(arena, function)};
}

FshFunctionHelpList fsh_list_functions(FshArena *arena)
{
    FshFunctionHelpList list = {0};
    const FshBuiltin *row = fsh_builtins;
    for (int arity = 1; arity <= 3; arity++) {
        for (FshOperator op = 0; op < FSH_OPERATOR_COUNT; op++) {
            if (!is_callable(op) || fsh_operator_info(op)->arity != arity)
                continue;
            FshBuiltin function = operator_function(op);
            function.example = operator_example(arena, op);
            FSH_PUSH(arena, list, help_for(arena, &function));
        }
        for (; list.count && strcmp(row->kind, FSH_LAST(list).kind) == 0; row++)
            FSH_PUSH(arena, list, help_for(arena, row));
    }
    for (; row->name; row++)
        FSH_PUSH(arena, list, help_for(arena, row));
    return list;
}
