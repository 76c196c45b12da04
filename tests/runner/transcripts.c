/* Replays the transcripts in README.md and docs/, so that the manual shows what fsh really says.
 *
 *   transcript-tests [--update] [PART]...   only the pages whose names contain one of the parts
 *
 * A page is one session at the prompt, on a terminal 100 columns wide, in a scratch folder that has
 * examples/. In a ```console block:
 *   fsh> STATEMENT    is typed, as it is after "fsh (debug)> " and "...> ", and the lines up to the
 *                     next prompt must be its output
 *   ...               in that output stands for any text, and alone on a line for any lines
 *   $ COMMAND         is not run, but starts a new session, with the .fsh files that it names
 * A ```fsh block that comes just before a ```console block starts a new session too, as its script.
 * With --update, output that does not match is replaced in the page.
 */
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cases.h"
#include "session/script.h"
#include "test_paths.h"

enum { TERMINAL_WIDTH = 100 };

typedef struct {
    const char *name;
    bool updates;
    char **lines;
    int next;
    GString *rewritten;
    GString *output;
    FshSession *session;
    FshScript *prompt;
    const char *last_typed;
    int statements;
    int failures;
} Page;

static void collect(void *data, const char *answer, const char *remarks)
{
    Page *page = data;
    g_string_append(page->output, answer);
    g_string_append(page->output, remarks);
}

static void end_session(Page *page)
{
    g_clear_pointer(&page->prompt, fsh_script_free);
    g_clear_pointer(&page->session, fsh_session_free);
}

static void start_session(Page *page)
{
    end_session(page);
    page->session = fsh_session_new();
    page->prompt = fsh_script_new(page->session, "<prompt>");
    *fsh_session_console(page->session) =
        (FshConsole){.width = TERMINAL_WIDTH, .write = collect, .data = page};
}

static void run_script(Page *page, const char *file, const char *text)
{
    g_autoptr(GError) error = NULL;
    if (text && fsh_session_run_script(page->session, file, text, &error))
        return;
    printf("FAIL %s:%d: %s: %s\n", page->name, page->next, file,
           error ? error->message : "cannot be read");
    page->failures++;
}

static const char *take_line(Page *page)
{
    const char *line = page->lines[page->next++];
    g_string_append_printf(page->rewritten, "%s%s", line, page->lines[page->next] ? "\n" : "");
    return line;
}

static bool is_fence(const char *line)
{
    return !line || g_str_has_prefix(line, "```");
}

/* What is typed on this line, or NULL if it has no prompt. */
static const char *after_prompt(const char *line)
{
    if (!g_regex_match_simple("^(fsh( \\(\\w+\\))?|\\.\\.\\.)>( |$)", line, 0, 0))
        return NULL;
    const char *typed = strchr(line, '>') + 1;
    return typed + (*typed == ' ');
}

/* Up to the next prompt, command or fence. */
static char *take_output(Page *page)
{
    GString *text = g_string_new("");
    for (const char *line; !is_fence(line = page->lines[page->next]) && !after_prompt(line) &&
                           !g_str_has_prefix(line, "$ ");
         page->next++)
        g_string_append_printf(text, "%s\n", line);
    return g_string_free(text, false);
}

static bool matches(const char *expected, const char *output)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    g_autofree char *escaped = g_regex_escape_string(expected, -1);
    g_string_printf(pattern, "\\A\n%s\\s*\\z", g_strchomp(escaped));
    g_string_replace(pattern, "\n\\.\\.\\.\n", "\n(?:.*\n)*?", 0);
    g_string_replace(pattern, "\n\\.\\.\\.\\s*\\z", "\n", 0);
    g_string_replace(pattern, "\\.\\.\\.", ".*", 0);
    g_autofree char *text = g_strconcat("\n", output, NULL);
    return g_regex_match_simple(pattern->str, text, 0, 0);
}

static void type_statement(Page *page, const char *typed)
{
    int line = page->next;
    if (!*typed && page->last_typed && !fsh_script_is_open(page->prompt))
        typed = page->last_typed;
    page->last_typed = typed;
    page->statements++;
    g_string_truncate(page->output, 0);
    fsh_session_console(page->session)->is_interactive = true;
    fsh_script_feed(page->prompt, typed, NULL);

    g_autofree char *expected = take_output(page);
    bool holds = matches(expected, page->output->str);
    g_string_append(page->rewritten, holds ? expected : page->output->str);
    if (holds)
        return;
    printf("%s %s:%d: %s\n", page->updates ? "UPDATED" : "FAIL", page->name, line, typed);
    if (!page->updates)
        printf("--- the page has\n%s--- fsh says\n%s", expected, page->output->str);
    page->failures += !page->updates;
}

static void run_command_line(Page *page, const char *line)
{
    start_session(page);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    for (char **word = words; *word; word++) {
        if (g_str_has_suffix(*word, ".fsh") && g_str_has_prefix(*word, "examples/")) {
            g_autofree char *text = fsh_read_text(*word, NULL);
            run_script(page, *word, text);
        }
    }
}

static void replay_console(Page *page)
{
    while (!is_fence(page->lines[page->next])) {
        const char *line = take_line(page);
        if (after_prompt(line))
            type_statement(page, after_prompt(line));
        else if (g_str_has_prefix(line, "$ "))
            run_command_line(page, line);
    }
}

static char *take_block(Page *page)
{
    GString *text = g_string_new("");
    while (!is_fence(page->lines[page->next]))
        g_string_append_printf(text, "%s\n", take_line(page));
    return g_string_free(text, false);
}

static void replay(Page *page)
{
    g_autofree char *script = NULL;
    start_session(page);
    while (page->lines[page->next]) {
        const char *opening = take_line(page);
        if (!is_fence(opening))
            continue;
        g_autofree char *earlier = g_steal_pointer(&script);
        if (strcmp(opening, "```console") != 0) {
            g_autofree char *text = take_block(page);
            script = strcmp(opening, "```fsh") == 0 ? g_steal_pointer(&text) : NULL;
        } else {
            if (earlier) {
                start_session(page);
                run_script(page, "script.fsh", earlier);
            }
            replay_console(page);
        }
        if (page->lines[page->next])
            take_line(page);
    }
    end_session(page);
}

/* Returns the number of failures. */
static int check_page(const char *name, bool updates, int *statements)
{
    g_autofree char *path = g_build_filename(SOURCE_FOLDER, name, NULL);
    g_autofree char *text = fsh_read_text(path, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autoptr(GString) rewritten = g_string_new("");
    g_autoptr(GString) output = g_string_new("");
    Page page = {name, updates, lines, .rewritten = rewritten, .output = output};
    replay(&page);
    *statements += page.statements;
    if (updates && text && strcmp(text, rewritten->str) != 0)
        page.failures += !g_file_set_contents(path, rewritten->str, -1, NULL);
    return page.failures;
}

static void remove_scratch(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *file; files && (file = g_dir_read_name(files));)
        g_unlink(file);
    g_rmdir(folder);
}

int main(int argc, char **argv)
{
    bool updates = argc > 1 && strcmp(argv[1], "--update") == 0;
    char **parts = argv + 1 + updates;
    g_autofree char *scratch = g_dir_make_tmp("fsh-test-XXXXXX", NULL);
    g_autoptr(GDir) docs = g_dir_open(SOURCE_FOLDER "/docs", 0, NULL);
    if (!scratch || !docs || chdir(scratch) != 0 ||
        symlink(SOURCE_FOLDER "/examples", "examples") != 0) {
        perror("cannot set up a scratch folder");
        return 1;
    }

    int statements = 0;
    int failures =
        is_chosen("README.md", parts) ? check_page("README.md", updates, &statements) : 0;
    for (const char *file; (file = g_dir_read_name(docs));) {
        g_autofree char *name = g_build_filename("docs", file, NULL);
        if (g_str_has_suffix(name, ".md") && is_chosen(name, parts))
            failures += check_page(name, updates, &statements);
    }
    remove_scratch(scratch);
    printf("Transcripts: %d statements, %d failed\n", statements, failures);
    return failures > 0 || statements == 0;
}
