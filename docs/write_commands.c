/* Prints commands.md from the tables that `help` reads. `make docs` runs it. */
#include <stdio.h>
#include <string.h>

#include "commands/settings.h"
#include "eval/definition.h"
#include "eval/functions.h"
#include "session/dispatch.h"
#include "session/help.h"

/* Outside `code`, Markdown must not read the text as markup. */
static void print_escaped(const char *text, size_t length)
{
    bool is_code = false;
    for (size_t i = 0; i < length; i++) {
        is_code ^= text[i] == '`';
        if (!is_code && strchr("\\*<|#", text[i]))
            putchar('\\');
        putchar(text[i]);
    }
}

/* Indented lines are laid out by hand, so they go between fences. */
static void print_details(const char *details)
{
    g_auto(GStrv) lines = g_strsplit(details, "\n", 0);
    bool is_fenced = false;
    for (char **line = lines; *line; line++) {
        if (is_fenced != (**line == ' '))
            puts(is_fenced ? "```\n" : "```");
        is_fenced = **line == ' ';
        if (is_fenced) {
            puts(*line);
        } else if (**line) {
            print_escaped(*line, strlen(*line));
            puts("\n");
        }
    }
    if (is_fenced)
        puts("```\n");
}

static void print_page(FshArena *arena, const char *usage, FshTopic page)
{
    printf("### %s\n\n", page.name);
    if (usage)
        printf("`%s`\n\n", usage);
    print_details(fsh_as_sentence(arena, page.summary));
    if (page.details)
        print_details(page.details);
    if (page.example)
        printf("```\n%s\n```\n\n", g_strchomp(fsh_arena_strdup(arena, page.example)));
}

static void print_row(const char *code, const char *text)
{
    fputs("| `", stdout);
    for (; *code; code++)
        printf("%s%c", *code == '|' ? "\\" : "", *code);
    fputs("` | ", stdout);
    print_escaped(text, strlen(text));
    puts(" |");
}

static void print_contents(void)
{
    puts("| family | commands |\n| --- | --- |");
    for (int i = 0; fsh_command_family(i); i++) {
        printf("| %s |", fsh_command_family(i)->title);
        for (const FshCommand *command = fsh_command_family(i)->commands; command->name; command++)
            printf(" [`%s`](#%s)", command->name, command->name);
        puts(" |");
    }
    puts("\nAfter them come the [functions](#functions), the [values of `set`](#values-of-set) and "
         "some\n[topics](#topics).\n");
}

static void print_family(FshArena *arena, const FshCommandFamily *family)
{
    printf("## %s\n\n", family->title);
    for (const FshCommand *command = family->commands; command->name; command++) {
        const char *usage = fsh_command_usage(arena, command);
        if (command->short_name)
            usage = fsh_arena_printf(arena, "%s`, or `%s", usage, command->short_name);
        print_page(arena, usage,
                   (FshTopic){command->name, command->summary, command->details, command->example});
    }
}

int main(void)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    puts("# Commands\n\nThis is what `help` says, and the tests run every example. `make docs` "
         "writes "
         "this page from the\ncommand table, so change the table and not the page.\n");
    print_contents();
    for (int i = 0; fsh_command_family(i); i++)
        print_family(arena, fsh_command_family(i));

    puts("## Functions\n\n`help NAME` gives an example of each.\n\n| function | result |\n| --- | "
         "--- |");
    FshFunctionHelpList functions = fsh_list_functions(arena);
    FSH_EACH (function, functions)
        print_row(function.signature, function.summary);

    puts("\n## Values of set\n\n| statement | meaning |\n| --- | --- |");
    for (const FshSetting *setting = fsh_settings; setting->name; setting++)
        print_row(fsh_arena_printf(arena, "set %s %s", setting->name, setting->usage),
                  setting->summary);

    puts("\n## Topics\n");
    for (const FshTopic *topic = fsh_topics; topic->name; topic++)
        print_page(arena, NULL, *topic);
    return fflush(stdout) != 0;
}
