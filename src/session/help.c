#include "session/help.h"

#include "eval/functions.h"
#include "session/arguments.h"
#include "session/dispatch.h"
#include "view/table.h"

enum { PAGE_WIDTH = 100 };

const FshTopic fsh_topics[] = {
    {"syntax", "how lines are written",
     "A line is a definition (NAME = EXPR, or A, B = EXPR) or a command (a verb, then words). # "
     "starts a comment and ; separates statements. A line goes on while a bracket is open, or "
     "after \\. Quote a path that has spaces. Verbs, functions, dtypes, modes and parallel types "
     "ignore letter case and underscores; your own names are exact and cannot be redefined. "
     "Expressions "
     "have Python's syntax and precedence. A statement that fails changes nothing.",
     "input T0 f32[M=8, 64]  # M is symbolic\nT1 = exp(T0 - 1); T2 = sum(T1,\n    [1])\noutput "
     "T2\n"},
    {"axes", "how to name an axis",
     "T2[1] or T2.loop[1] counts the tensor's loops; T2.logical[0], T2.root[0] and T2.alloc[0] "
     "count its other domains. -1 is the last. An axis also answers to its printed name, iS11, of "
     "which only the number matters. In iS11{3}, i is iteration (r reduction, b broadcast), S is "
     "serial and 3 is the extent. A group, G11 or idg{11 16}, stands for its first member, and in "
     "a question T2_l_float stands for T2.",
     "input T0 f32[12]\nT1 = exp(T0)\nsplit T1 0 4\n"
     "assert extent(T1.logical[0]) == 12 and extent(T1[-1]) == 4\n"},
    {"modes", "the five ways in which axes are mapped",
     "  exact         the same extent and the same index\n"
     "  almost_exact  exact, and a split by 1 or a merge with an extent of 1 changes nothing\n"
     "  broadcast     exact, and a broadcast is mapped to the axis that it stands in for\n"
     "  permissive    broadcast, and a merge with a new broadcast changes nothing\n"
     "  loop          inlined into one loop of the kernel",
     "input T0 f32[8, 1]\ninput T1 f32[8, 4]\nT2 = T0 + T1\noutput T2\n"
     "assert mapped(broadcast, T0[1], T2[1]) and not mapped(exact, T0[1], T2[1])\n"},
    {0},
};

/* Prose keeps to a page, however wide the terminal is and where there is none. */
static void say_prose(FshReply *reply, const char *text)
{
    int width = reply->width;
    reply->width = width > 0 ? MIN(width, PAGE_WIDTH) : PAGE_WIDTH;
    fsh_say_wrapped(reply, text);
    reply->width = width;
}

const char *fsh_as_sentence(FshArena *arena, const char *summary)
{
    /* nvFuser and its kin keep their spelling. */
    bool is_plain = !g_ascii_isupper(summary[strspn(summary, G_CSET_a_2_z)]);
    return fsh_arena_printf(arena, "%c%s%s", is_plain ? g_ascii_toupper(*summary) : *summary,
                            summary + 1, g_str_has_suffix(summary, ".") ? "" : ".");
}

static json_t *page_json(const char *kind, const char *usage, FshTopic page)
{
    return json_pack("{ss ss ss ss ss? ss?}", "kind", kind, "name", page.name, "usage", usage,
                     "summary", page.summary, "details", page.details, "example", page.example);
}

static void show_page(FshReply *reply, const char *kind, const char *usage, FshTopic page)
{
    json_array_append_new(json_object_get(reply->json, "help"), page_json(kind, usage, page));
    fsh_say(reply, "%s%s", reply->text->len ? "\n" : "", usage);
    say_prose(reply, fsh_as_sentence(reply->arena, page.summary));
    if (page.details)
        say_prose(reply, fsh_arena_printf(reply->arena, "\n%s", page.details));
    if (!page.example)
        return;
    fsh_say(reply, "\nExample:");
    g_auto(GStrv) lines = g_strsplit(page.example, "\n", 0);
    for (char **line = lines; *line; line++)
        if (**line && !g_str_has_prefix(*line, "# needs:"))
            fsh_say(reply, "  %s", *line);
}

const char *fsh_command_usage(FshArena *arena, const FshCommand *command)
{
    return g_strchomp(fsh_arena_printf(arena, "%s %s", command->name, command->usage));
}

static FshTopic command_page(const FshCommand *command)
{
    return (FshTopic){command->name, command->summary, command->details, command->example};
}

static FshTopic function_page(FshFunctionHelp function)
{
    return (FshTopic){function.name, function.summary, NULL, function.example};
}

static FshTopic pass_page(const char *name)
{
    const FshPass *pass = fsh_pass(fsh_passes_through(name) - 1);
    return (FshTopic){pass->name, pass->summary, "A pass of lowering; `passes` lists them all.",
                      NULL};
}

static void list_functions(FshReply *reply)
{
    FshFunctionHelpList functions = fsh_list_functions(reply->arena);
    FshTable *table = fsh_table_new(reply, "kind", "functions", NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < functions.count; i++) {
        FshFunctionHelp function = functions.items[i];
        json_array_append_new(json_object_get(reply->json, "help"),
                              page_json("function", function.signature, function_page(function)));
        g_string_append_printf(names, "%s ", function.name);
        if (i + 1 == functions.count || !g_str_equal(functions.items[i + 1].kind, function.kind)) {
            fsh_table_row(table, function.kind, names->str);
            g_string_truncate(names, 0);
        }
    }
    fsh_table_print(table);
}

/* With `is_brief`, a row for each family; else one for each command. */
static void list_commands(FshReply *reply, bool is_brief)
{
    FshTable *table = fsh_table_new(reply, "", "", NULL);
    for (int i = 0; fsh_command_family(i); i++) {
        const FshCommandFamily *family = fsh_command_family(i);
        g_autoptr(GString) names = g_string_new(NULL);
        for (const FshCommand *command = family->commands; command->name; command++) {
            json_array_append_new(json_object_get(reply->json, "help"),
                                  page_json("command", fsh_command_usage(reply->arena, command),
                                            command_page(command)));
            g_string_append_printf(names, "%s ", command->name);
            if (!is_brief)
                fsh_table_row(table, command->name, command->summary);
        }
        if (is_brief)
            fsh_table_row(table, family->title, names->str);
        else if (fsh_command_family(i + 1))
            fsh_table_row(table, "", "");
    }
    fsh_table_print(table);
}

void fsh_help_overview(FshReply *reply)
{
    fsh_reply_set(reply, "help", json_array());
    fsh_say(reply, "Define a fusion, schedule it, ask about it, run it:\n"
                   "  input T0 f32[1000]; T1 = exp(T0); output T1; split T1 0 128; loops; run\n");
    list_commands(reply, true);
    say_prose(reply, "\n`help WORD` explains a command or a function, with an example. See also "
                     "`help commands`, `help functions`, `help syntax`, `help axes` and `help "
                     "modes`.");
}

static bool mentions(const char *text, const char *word)
{
    g_auto(GStrv) words = g_regex_split_simple("[^\\w.]|\\.(?!\\w)", text ? text : "", 0, 0);
    return *word && fsh_find_word(word, (const char *const *)words, (int)g_strv_length(words)) >= 0;
}

static void offer_page(FshReply *reply, FshTable *table, const char *word, const char *kind,
                       const char *usage, FshTopic page)
{
    if (!mentions(usage, word) && !mentions(page.details, word))
        return;
    json_array_append_new(json_object_get(reply->json, "help"), page_json(kind, usage, page));
    fsh_table_row(table, fsh_arena_printf(reply->arena, "  help %s", page.name), page.summary);
}

/* For a word without a page of its own, such as a mode, a parallel type or a setting. */
static bool list_mentions(FshReply *reply, const char *word)
{
    FshTable *table = fsh_table_new(reply, "", "", NULL);
    for (const FshTopic *topic = fsh_topics; topic->name; topic++)
        offer_page(reply, table, word, "topic", topic->name, *topic);
    for (int i = 0; fsh_command_family(i); i++)
        for (const FshCommand *command = fsh_command_family(i)->commands; command->name; command++)
            offer_page(reply, table, word, "command", fsh_command_usage(reply->arena, command),
                       command_page(command));
    if (json_array_size(json_object_get(reply->json, "help")) == 0)
        return false;
    fsh_say(reply, "These pages speak of %s:", word);
    fsh_table_print(table);
    return true;
}

bool fsh_help_on(FshReply *reply, const char *word, GError **error)
{
    json_t *pages = json_array();
    fsh_reply_set(reply, "help", pages);
    if (fsh_same_word(word, "commands"))
        list_commands(reply, false);
    if (fsh_same_word(word, "functions"))
        list_functions(reply);
    const FshCommand *command = fsh_find_command(word);
    if (command) {
        const char *usage = fsh_command_usage(reply->arena, command);
        if (command->short_name)
            usage = fsh_arena_printf(reply->arena, "%s    (short: %s)", usage, command->short_name);
        show_page(reply, "command", usage, command_page(command));
    }
    FshSuggestion suggestion = {.word = word};
    FshFunctionHelpList functions = fsh_list_functions(reply->arena);
    FSH_EACH (function, functions) {
        fsh_suggest(&suggestion, function.name);
        if (fsh_same_word(word, function.name))
            show_page(reply, "function", function.signature, function_page(function));
    }
    for (const FshTopic *topic = fsh_topics; topic->name; topic++) {
        fsh_suggest(&suggestion, topic->name);
        if (fsh_same_word(word, topic->name))
            show_page(reply, "topic", topic->name, *topic);
    }
    if (fsh_passes_through(word))
        show_page(reply, "pass", fsh_arena_printf(reply->arena, "lower %s", word), pass_page(word));
    if (json_array_size(pages) > 0 || list_mentions(reply, word))
        return true;
    fsh_suggest_commands(&suggestion);
    return fsh_fail_unknown(error, "help topic", &suggestion, "`help` lists what there is");
}
