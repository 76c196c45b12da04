#include "commands/completion.h"

#include "commands/settings.h"
#include "eval/functions.h"
#include "inspect/condition.h"
#include "lang/text.h"
#include "session/dispatch.h"
#include "session/help.h"
#include "session/state.h"
#include "session/usage.h"

typedef struct {
    FshArena *arena;
    FshSession *session;
    FshFusion *fusion;
    const char *line;
    FshTextList starts; /* of the words of the last statement; the last is being typed */
    FshTextList words;
    int verb; /* the index of the verb of the innermost statement */
    FshCompletions result;
} Completer;

static void complete_statement(Completer *completer, int verb);

static const char *stem(const Completer *completer)
{
    return completer->line + completer->result.start;
}

static void offer_name(Completer *completer, const char *name)
{
    if (g_str_has_prefix(name, stem(completer)))
        FSH_PUSH(completer->arena, completer->result.words,
                 fsh_arena_strdup(completer->arena, name));
}

/* The language's own words match in any letter case. */
static void offer(Completer *completer, const char *word)
{
    if (g_ascii_strncasecmp(word, stem(completer), strlen(stem(completer))) == 0)
        FSH_PUSH(completer->arena, completer->result.words, word);
}

/* Completes only what follows the last of `separators` in the word. */
static void narrow(Completer *completer, const char *separators)
{
    for (const char *at = stem(completer); *at; at++)
        if (strchr(separators, *at))
            completer->result.start = (int)(at + 1 - completer->line);
}

static void offer_tensors_with(Completer *completer, const char *suffix)
{
    FSH_EACH (tensor, completer->fusion->tensors)
        if (tensor->name && g_str_has_prefix(tensor->name, stem(completer)))
            offer_name(completer, fsh_arena_printf(completer->arena, "%s%s", tensor->name, suffix));
}

static void offer_tensors(Completer *completer)
{
    narrow(completer, "=");
    offer_tensors_with(completer, "");
}

static void offer_symbols_with(Completer *completer, const char *suffix)
{
    FSH_EACH (symbol, completer->fusion->symbols)
        if (symbol->name)
            offer_name(completer, fsh_arena_printf(completer->arena, "%s%s", symbol->name, suffix));
}

static void offer_bindings(Completer *completer)
{
    offer_symbols_with(completer, "=");
}

/* The tensor whose name `text` starts with, or NULL. */
static const FshTensor *leading_tensor(const Completer *completer, const char *text)
{
    g_autofree char *name = g_strndup(text, (size_t)(fsh_name_end(text) - text));
    return fsh_fusion_find(completer->fusion, name).tensor;
}

static void offer_axis_names(Completer *completer)
{
    const char *name_end = fsh_name_end(stem(completer));
    const FshTensor *tensor = *name_end ? leading_tensor(completer, stem(completer)) : NULL;
    if (!tensor) {
        offer_tensors_with(completer, "[");
        return;
    }
    const struct {
        const char *name;
        int count;
    } domains[] = {{"", tensor->loop.count},
                   {".logical", tensor->logical.count},
                   {".root", tensor->root.count},
                   {".alloc", tensor->allocation.count}};
    for (size_t d = 0; d < G_N_ELEMENTS(domains); d++)
        for (int i = 0; i < domains[d].count; i++)
            offer_name(completer, fsh_arena_printf(completer->arena, "%.*s%s[%d]",
                                                   (int)(name_end - stem(completer)),
                                                   stem(completer), domains[d].name, i));
}

/* After a tensor, as in `split T 1`, an axis is a position in it. */
static void offer_axes(Completer *completer)
{
    int first = completer->verb + 1;
    const char *word = first < completer->words.count - 1 ? completer->words.items[first] : "";
    const FshTensor *tensor = strchr(word, '[') ? NULL : leading_tensor(completer, word);
    if (!tensor) {
        offer_axis_names(completer);
        return;
    }
    FshAxisList axes = strstr(word, ".alloc") ? tensor->allocation : tensor->loop;
    for (int i = 0; i < axes.count; i++)
        offer_name(completer, fsh_integer_text(completer->arena, i));
}

static void offer_modes(Completer *completer)
{
    narrow(completer, "&");
    for (int i = 0; i < FSH_MODE_COUNT; i++)
        offer(completer, fsh_mode_name((FshMode)i));
}

static void offer_parallel_types(Completer *completer)
{
    for (int i = 0; i < FSH_PARALLEL_TYPE_COUNT; i++)
        offer(completer, fsh_parallel_type_name((FshParallelType)i));
}

static void offer_dtypes_with(Completer *completer, const char *suffix)
{
    for (int i = 0; i < FSH_DTYPE_COUNT; i++)
        if (!fsh_dtype_is_unsigned((FshDType)i))
            offer(completer,
                  fsh_arena_printf(completer->arena, "%s%s", fsh_dtype_name((FshDType)i), suffix));
}

static void offer_dtypes(Completer *completer)
{
    offer_dtypes_with(completer, "[");
}

static void offer_passes(Completer *completer)
{
    for (int i = 0; i < fsh_pass_count(); i++)
        offer(completer, fsh_pass(i)->name);
}

static void offer_archs(Completer *completer)
{
    const int most_capability = 199;
    for (int capability = 0; capability <= most_capability; capability++) {
        const char *name = fsh_arena_printf(completer->arena, "sm_%d", capability);
        if (fsh_find_arch(name, NULL))
            offer(completer, name);
    }
}

static void offer_files(Completer *completer)
{
    completer->result.wants_files = true;
}

static void offer_checkpoints(Completer *completer)
{
    g_autoptr(GList) names = g_hash_table_get_keys(completer->session->checkpoints);
    for (const GList *name = names; name; name = name->next)
        offer_name(completer, name->data);
}

static void offer_commands(Completer *completer)
{
    for (int i = 0; fsh_command_family(i); i++)
        for (const FshCommand *command = fsh_command_family(i)->commands; command->name; command++)
            offer(completer, command->name);
}

static void offer_functions_with(Completer *completer, const char *suffix)
{
    FshFunctionHelpList functions = fsh_list_functions(completer->arena);
    FSH_EACH (function, functions)
        offer(completer, fsh_arena_printf(completer->arena, "%s%s", function.name, suffix));
}

static void offer_help_words(Completer *completer)
{
    offer_commands(completer);
    offer_functions_with(completer, "");
    offer(completer, "commands");
    offer(completer, "functions");
    for (const FshTopic *topic = fsh_topics; topic->name; topic++)
        offer(completer, topic->name);
}

static void offer_settings(Completer *completer)
{
    for (const FshSetting *setting = fsh_settings; setting->name; setting++)
        offer(completer, setting->name);
}

static void complete_usage(Completer *completer, const char *usage, int first);

static void offer_setting_values(Completer *completer)
{
    int last = completer->words.count - 1;
    for (const FshSetting *setting = fsh_settings; setting->name; setting++)
        if (fsh_same_word(setting->name, completer->words.items[last - 1]))
            complete_usage(completer, setting->usage, last);
}

static void start_expression(Completer *completer, const char *separators)
{
    completer->result.is_in_expression = true;
    narrow(completer, " (,=+-*/%<>&|~^@");
    narrow(completer, separators);
    offer_symbols_with(completer, "");
}

/* The keywords in the signature of the call whose bracket is open. */
static void offer_keywords(Completer *completer)
{
    const char *at = stem(completer);
    for (int depth = 0; at > completer->line && depth <= 0;)
        depth += fsh_bracket_step(*--at);
    const char *name = at;
    while (name > completer->line && (g_ascii_isalnum(name[-1]) || name[-1] == '_'))
        name--;
    g_autofree char *called = g_strndup(name, (size_t)(at - name));
    FshFunctionHelpList functions = fsh_list_functions(completer->arena);
    FSH_EACH (function, functions) {
        if (*at != '(' || !fsh_same_word(function.name, called))
            continue;
        g_auto(GStrv) parts = g_strsplit_set(function.signature, "(, ", 0);
        for (char **part = parts; *part; part++)
            if (g_ascii_islower(**part) && strchr(*part, '='))
                offer(completer,
                      fsh_arena_printf(completer->arena, "%.*s=", (int)strcspn(*part, "="), *part));
    }
}

static void offer_expressions(Completer *completer)
{
    start_expression(completer, "[");
    offer_tensors_with(completer, "");
    if (!*stem(completer))
        return;
    offer_functions_with(completer, "(");
    offer_keywords(completer);
    offer_dtypes_with(completer, "");
    offer(completer, "true");
    offer(completer, "false");
}

/* NULL unless a kernel is paused. */
static const FshProgram *paused_program(const Completer *completer)
{
    return fsh_session_mode(completer->session)
               ? fsh_session_program(completer->session, NULL, NULL)
               : NULL;
}

static void offer_kernel_values(Completer *completer)
{
    start_expression(completer, "[");
    offer_tensors_with(completer, "");
    const FshProgram *program = paused_program(completer);
    if (!program)
        return;
    FSH_EACH (variable, program->variables)
        offer_name(completer, variable->name);
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++)
        offer_name(completer, fsh_parallel_type_label(type));
}

static void offer_device_functions(Completer *completer)
{
    const FshProgram *program = paused_program(completer);
    if (program)
        FSH_EACH (function, program->functions)
            offer_name(completer, function->name);
}

static void offer_conditions(Completer *completer)
{
    /* A breakpoint's condition is on the kernel's values, not on the model. */
    if (!fsh_same_word(completer->words.items[completer->verb], "assert")) {
        offer_kernel_values(completer);
        return;
    }
    start_expression(completer, "");
    for (int i = 0; fsh_condition_function(i); i++)
        offer(completer, fsh_arena_printf(completer->arena, "%s(", fsh_condition_function(i)));
    if (strpbrk(stem(completer), ".["))
        offer_axis_names(completer);
    offer_tensors_with(completer, "");
    offer_modes(completer);
}

/* By how a word of a usage starts: FILE serves FILE.npy, and AXIS serves AXIS2. */
static const struct {
    const char *placeholder;
    void (*offer)(Completer *completer);
} sources[] = {
    {"T", offer_tensors},
    {"P", offer_tensors},
    {"C", offer_tensors},
    {"AXIS", offer_axes},
    {"A", offer_axis_names},
    {"B", offer_axis_names},
    {"MODE", offer_modes},
    {"TYPE", offer_parallel_types},
    {"DTYPE", offer_dtypes},
    {"PASS", offer_passes},
    {"FILE", offer_files},
    {"NAME=VALUE", offer_bindings},
    {"NAME=FIRST", offer_bindings},
    {"TENSORS", offer_tensors},
    {"INPUT", offer_tensors},
    {"TYPES", offer_parallel_types},
    {"ARCH", offer_archs},
    {"CHECKPOINT", offer_checkpoints},
    {"WORD", offer_help_words},
    {"SETTING", offer_settings},
    {"VALUE", offer_setting_values},
    {"EXPR", offer_kernel_values},
    {"FUNCTION", offer_device_functions},
    {"CONDITION", offer_conditions},
};

static void complete_word(Completer *completer, const char *pattern)
{
    const char *equals = strchr(pattern, '=');
    if (fsh_is_literal_word(pattern)) {
        const char *key = equals ? fsh_arena_span(completer->arena, pattern, equals + 1) : pattern;
        if (!equals || !g_str_has_prefix(stem(completer), key)) {
            offer(completer, key);
            return;
        }
        pattern = equals + 1;
        narrow(completer, "=,[ ");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (g_str_has_prefix(pattern, sources[i].placeholder) &&
            !g_ascii_isupper(pattern[strlen(sources[i].placeholder)]))
            sources[i].offer(completer);
}

static void complete_usage(Completer *completer, const char *usage, int first)
{
    FshExpectationList expected =
        fsh_expect_next(completer->arena, usage, completer->words.items + first,
                        completer->words.count - 1 - first);
    FSH_EACH (next, expected) {
        if (g_str_equal(next.word, "STATEMENT"))
            complete_statement(completer, first + next.index);
        else
            complete_word(completer, next.word);
    }
}

static void complete_statement(Completer *completer, int verb)
{
    const char *text = completer->starts.items[verb];
    bool is_definition = text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_, ")] == '=';
    const FshCommand *command = fsh_find_command(completer->words.items[verb]);
    completer->verb = verb;
    if (verb >= FSH_MAX_NESTING)
        return;
    if (command && verb < completer->words.count - 1)
        complete_usage(completer, command->usage, verb + 1);
    else if (is_definition)
        offer_expressions(completer);
    else if (verb == completer->words.count - 1)
        offer_commands(completer);
}

/* Unlike the parser, this accepts open brackets and quotes. False inside a comment. */
static bool split_words(Completer *completer)
{
    const char *start = completer->line;
    int depth = 0;
    for (const char *at = start;; at++) {
        if (fsh_opens_quote(completer->line, at))
            at = fsh_quote_end(at);
        depth = MAX(0, depth + fsh_bracket_step(*at));
        if (*at == '#')
            return false;
        if (*at && (depth > 0 || !strchr(" \t\n;", *at)))
            continue;
        if (at > start || !*at) {
            FSH_PUSH(completer->arena, completer->starts, start);
            FSH_PUSH(completer->arena, completer->words,
                     fsh_arena_span(completer->arena, start, at));
        }
        if (!*at)
            return true;
        if (*at == ';' || *at == '\n')
            completer->starts.count = completer->words.count = 0;
        start = at + 1;
    }
}

FshCompletions fsh_complete(FshArena *arena, FshSession *session, const char *line)
{
    Completer completer = {
        .arena = arena, .session = session, .fusion = fsh_session_fusion(session), .line = line};
    if (split_words(&completer)) {
        completer.result.start = (int)(FSH_LAST(completer.starts) - line);
        complete_statement(&completer, 0);
    }
    return completer.result;
}
