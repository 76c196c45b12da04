#include "cases.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "eval/definition.h"
#include "eval/functions.h"
#include "session/dispatch.h"
#include "session/help.h"

char **find_directives(const char *text, const char *key)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_autofree char *mark = g_strdup_printf("# %s:", key);
    for (const char *at = text; (at = strstr(at, mark));) {
        at += strlen(mark);
        g_autofree char *value = g_strndup(at, strcspn(at, "\n"));
        g_strv_builder_add(values, g_strstrip(value));
    }
    return g_strv_builder_end(values);
}

static bool checks_itself(const char *text)
{
    return g_regex_match_simple("^(assert|expect_error) |# expect:", text, G_REGEX_MULTILINE, 0);
}

static void add_files(FshArena *arena, const char *root, const char *folder, bool only_checking,
                      ScriptCaseList *cases)
{
    g_autofree char *path = g_build_filename(root, folder, NULL);
    g_autoptr(GDir) files = g_dir_open(path, 0, NULL);
    for (const char *file; files && (file = g_dir_read_name(files));) {
        const char *name = fsh_arena_printf(arena, "%s/%s", folder, file);
        if (!g_str_has_suffix(file, ".fsh")) {
            add_files(arena, root, name, only_checking, cases);
            continue;
        }
        g_autofree char *file_path = g_build_filename(path, file, NULL);
        const char *text = fsh_arena_adopt(arena, fsh_read_text(file_path, NULL), g_free);
        if (!only_checking || !text || checks_itself(text))
            FSH_PUSH(arena, *cases, (ScriptCase){name, text, fsh_arena_strdup(arena, path)});
    }
}

static void add_example(FshArena *arena, const char *kind, const char *name, const char *text,
                        ScriptCaseList *cases)
{
    FSH_PUSH(arena, *cases,
             (ScriptCase){fsh_arena_printf(arena, "help/%s/%s", kind, name), text, NULL});
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const ScriptCase *)a)->name, ((const ScriptCase *)b)->name);
}

ScriptCaseList find_cases(FshArena *arena, const char *root)
{
    ScriptCaseList cases = {0};
    add_files(arena, root, "tests/scripts", false, &cases);
    add_files(arena, root, "examples", true, &cases);
    for (int i = 0; fsh_command_family(i); i++)
        for (const FshCommand *command = fsh_command_family(i)->commands; command->name; command++)
            add_example(arena, "commands", command->name, command->example, &cases);
    FshFunctionHelpList functions = fsh_list_functions(arena);
    FSH_EACH (function, functions)
        add_example(arena, "functions", function.name, function.example, &cases);
    for (const FshTopic *topic = fsh_topics; topic->name; topic++)
        add_example(arena, "topics", topic->name, topic->example, &cases);
    if (cases.items)
        qsort(cases.items, (size_t)cases.count, sizeof *cases.items, compare_names);
    return cases;
}

bool is_chosen(const char *name, char **parts)
{
    for (char **part = parts; *part; part++)
        if (strstr(name, *part))
            return true;
    return !*parts;
}
