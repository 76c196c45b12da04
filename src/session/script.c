#include "session/script.h"

#include "base/file.h"
#include "lang/reader.h"
#include "session/dispatch.h"
#include "session/paste.h"
#include "session/state.h"
#include "view/outcome.h"

struct FshScript {
    FshSession *session;
    char *file;
    FshReader *reader;
    GPtrArray *lines; /* the latest, back to the start of the open statement */
    int line_count;
};

FshScript *fsh_script_new(FshSession *session, const char *file)
{
    FshScript *script = g_new0(FshScript, 1);
    script->session = session;
    script->file = g_utf8_make_valid(file, -1);
    script->reader = fsh_reader_new();
    script->lines = g_ptr_array_new_with_free_func(g_free);
    return script;
}

void fsh_script_free(FshScript *script)
{
    g_ptr_array_unref(script->lines);
    fsh_reader_free(script->reader);
    g_free(script->file);
    g_free(script);
}

static void blame_line(FshSession *session, const char *file, const char *line)
{
    g_free(session->blamed_file);
    g_free(session->blamed_line);
    session->blamed_file = g_strdup(file);
    session->blamed_line = g_utf8_make_valid(line, strchrnul(line, '\n') - line);
}

void fsh_session_blame(FshSession *session, const char *file, const char *text, const GError *error)
{
    int line = error ? fsh_error_position(error).line : 0;
    for (int i = 1; i < line && *text; i++) {
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    if (line > 0)
        blame_line(session, file, text);
}

static void blame_script(FshScript *script, const GError *error)
{
    int back = script->line_count - fsh_error_position(error).line;
    int count = (int)script->lines->len;
    blame_line(script->session, script->file,
               back >= 0 && back < count ? script->lines->pdata[count - 1 - back] : "");
}

static void show(FshSession *session, FshReply *reply, const GError *error)
{
    const FshConsole *console = &session->console;
    if (!console->write)
        return;
    FshFailure failure = {error, session->blamed_file, session->blamed_line};
    const char *remarks = fsh_remarks_text(reply, error ? &failure : NULL);
    console->write(console->data, fsh_answer_text(reply, error ? &failure : NULL), remarks);
}

static FshReply *new_reply(const FshConsole *console)
{
    FshReply *reply = fsh_reply_new();
    reply->wants_json = console->wants_json;
    reply->wants_colour = console->wants_colour;
    reply->width = console->width;
    return reply;
}

bool fsh_run_paste(FshSession *session, const char *file, const char *text)
{
    g_autoptr(FshReply) reply = new_reply(&session->console);
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_utf8_make_valid(file, -1);
    FshFrame frame = {.file = name, .line = 1};
    fsh_reply_set(reply, "command", json_string("import"));
    fsh_begin_frame(session, &frame);
    g_autoptr(GError) stop = NULL;
    bool has_run =
        fsh_import_paste(session, (FshPasteRequest){name, .text = text}, reply, &stop, &error);
    has_run =
        fsh_end_frame(session, fsh_arena_printf(reply->arena, "import %s", name), has_run, &error);
    if (!has_run && !session->blamed_file) {
        fsh_locate_error(&error, (FshPosition){1, 1});
        fsh_session_blame(session, name, text, error);
    }
    show(session, reply, error ? error : stop);
    return has_run && !stop;
}

static bool run_and_show(FshScript *script, FshStatementText text, GError **error)
{
    FshSession *session = script->session;
    g_autoptr(FshReply) reply = new_reply(&session->console);

    GError *cause = NULL;
    g_clear_pointer(&session->blamed_file, g_free);
    FshOrigin origin = {.file = script->file, .line = text.position.line, .text = text.text};
    const FshStatement *statement =
        fsh_parse_statement(reply->arena, text.text, text.position, &cause);
    if (!statement || !fsh_run_statement(session, statement, &origin, reply, &cause)) {
        if (!session->blamed_file)
            blame_script(script, cause);
        else if (!session->frame && *script->file != '<')
            fsh_note(reply, "reached from %s:%d", script->file, origin.line);
    }
    /* The statement that runs this script fails in its turn, and is the one to show the error. */
    if (!cause || !session->frame || !reply->wants_json)
        show(session, reply, session->frame ? NULL : cause);
    g_ptr_array_set_size(session->old_fusions, 0);
    if (cause && error && !*error)
        g_propagate_error(error, cause);
    else if (cause)
        g_error_free(cause);
    return !cause;
}

static bool goes_on(const FshScript *script, bool has_held)
{
    const FshSession *session = script->session;
    return !session->has_quit && (has_held || (session->console.keeps_going && !session->frame &&
                                               fsh_keep_going(session->progress, NULL)));
}

static bool run_all(FshScript *script, FshStatementTextList statements, GError **error)
{
    bool has_held = true;
    for (int i = 0; i < statements.count && goes_on(script, has_held); i++)
        has_held &= run_and_show(script, statements.items[i], error);
    if (!fsh_script_is_open(script))
        g_ptr_array_set_size(script->lines, 0);
    return has_held;
}

/* As if it had been typed. Comments and empty lines get no prompt. */
static void echo(const FshScript *script, const char *line)
{
    const FshConsole *console = &script->session->console;
    if (!console->wants_echo || console->wants_json || console->is_interactive)
        return;
    bool is_comment = strchr("#", line[strspn(line, " \t")]);
    const char *prompt = fsh_script_is_open(script) ? "...> " : is_comment ? "" : "fsh> ";
    const char *style = !console->wants_colour ? "" : is_comment ? "\033[3m" : "\033[1m";
    g_autofree char *text = g_strconcat(style, prompt, line, *style ? "\033[0m\n" : "\n", NULL);
    console->write(console->data, text, "");
}

bool fsh_script_feed(FshScript *script, const char *text, GError **error)
{
    bool has_held = true;
    do {
        const char *end = strchrnul(text, '\n');
        char *line = g_strndup(text, (size_t)(end - text));
        g_ptr_array_add(script->lines, line);
        echo(script, line);
        g_autoptr(FshArena) arena = fsh_arena_new();
        has_held &= run_all(
            script, fsh_reader_feed(script->reader, arena, line, ++script->line_count), error);
        text = end + (*end != '\0');
    } while (*text && goes_on(script, has_held));
    if (!goes_on(script, has_held))
        fsh_script_cancel(script);
    return has_held;
}

bool fsh_script_finish(FshScript *script, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    return run_all(script, fsh_reader_finish(script->reader, arena), error);
}

bool fsh_script_is_open(const FshScript *script)
{
    return fsh_reader_is_open(script->reader);
}

void fsh_script_cancel(FshScript *script)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    fsh_reader_finish(script->reader, arena);
    g_ptr_array_set_size(script->lines, 0);
}

bool fsh_session_run_script(FshSession *session, const char *file, const char *text, GError **error)
{
    g_autofree char *clean = fsh_clean_text(file, text, strlen(text), error);
    if (!clean)
        return false;
    g_autoptr(FshScript) script = fsh_script_new(session, file);
    bool has_held = fsh_script_feed(script, clean, error);
    return fsh_script_finish(script, error) && has_held;
}
