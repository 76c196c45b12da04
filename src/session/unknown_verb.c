#include "session/unknown_verb.h"

#include "eval/functions.h"
#include "lang/text.h"
#include "session/arguments.h"
#include "session/dispatch.h"

/* What people bring from shells, gdb and nvFuser, which no near spelling would find. */
static const struct {
    const char *words;
    const char *advice;
} habits[] = {
    {"exit", "did you mean quit?"},
    {"? man", "did you mean help?"},
    {"start", "did you mean debug?"},
    {"backtrace frame up down", "did you mean where?"},
    {"info", "`break` alone lists the breakpoints, and `print` alone the variables"},
    {"advance", "did you mean until?"},
    {"set_memory_type", "did you mean memory?"},
    {"transform_like", "did you mean propagate?"},
    {"parallelize_all_like", "did you mean parallelize_like?"},
    {"set_allocation_domain", "did you mean set_allocation?"},
    {"add_output", "did you mean output?"},
    {"print_math print_transforms", "did you mean show?"},
    {"print_kernel", "did you mean code?"},
};

static const char *advice_for(const char *verb)
{
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++) {
        g_auto(GStrv) words = g_strsplit(habits[i].words, " ", 0);
        if (fsh_find_word(verb, (const char *const *)words, (int)g_strv_length(words)) >= 0)
            return habits[i].advice;
    }
    return NULL;
}

bool fsh_refuse_verb(const FshCall *call, GError **error)
{
    const char *verb = call->statement->words.items[0].text;
    const char *name_end = fsh_name_end(verb);
    g_autofree char *name = g_strndup(verb, (size_t)(name_end - verb));
    FshOperand named = fsh_fusion_find(call->fusion, name);
    g_autofree char *method =
        *name_end == '.' ? g_strndup(name_end + 1, strcspn(name_end + 1, "(")) : NULL;
    const FshCommand *meant = method             ? fsh_find_command(method)
                              : *name_end == '(' ? fsh_find_command(name)
                                                 : NULL;
    if (meant)
        return fsh_fail(error, FSH_ERROR_SYNTAX,
                        "a command is a verb and words, without brackets: %s %s", meant->name,
                        meant->usage);
    if (named.tensor && call->count == 0 && !*name_end)
        return fsh_fail(error, FSH_ERROR_SYNTAX, "%s is a tensor, not a command; try `show %s`",
                        name, name);
    if (call->count > 0 && g_regex_match_simple("^[-+*/]?=", call->words[0].text, 0, 0))
        return fsh_fail(error, FSH_ERROR_SYNTAX,
                        "a definition is NAME = EXPR or A, B = EXPR, with new names of ASCII "
                        "letters, digits and _");
    if (*name_end == '(' || named.tensor || named.scalar)
        return fsh_fail(error, FSH_ERROR_SYNTAX,
                        "an expression needs a new name for its result: NAME = %.60s",
                        call->statement->text);
    FshFunctionHelpList functions = fsh_list_functions(call->arena);
    FSH_EACH (function, functions)
        if (fsh_same_word(verb, function.name))
            return fsh_fail(error, FSH_ERROR_SYNTAX, "%s is a function, not a command: NAME = %s",
                            function.name, function.signature);
    FshSuggestion suggestion = {.word = verb};
    const char *advice = advice_for(verb);
    if (!advice)
        fsh_suggest_commands(&suggestion);
    return fsh_fail_unknown(error, "command", &suggestion, advice ? advice : "`help` lists them");
}
