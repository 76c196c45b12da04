#include "lang/reader.h"

#include "lang/text.h"

/* Text copied from a web page has these where it shows spaces. */
#define NO_BREAK_SPACE "\u00A0"

struct FshReader {
    GString *text; /* of the open statement */
    FshPosition position;
    int depth;
    int fence; /* the length of the one that opened a text block, or 0 */
};

FshReader *fsh_reader_new(void)
{
    FshReader *reader = g_new0(FshReader, 1);
    reader->text = g_string_new(NULL);
    return reader;
}

void fsh_reader_free(FshReader *reader)
{
    g_string_free(reader->text, true);
    g_free(reader);
}

bool fsh_reader_is_open(const FshReader *reader)
{
    return reader->text->len > 0;
}

static void end_statement(FshReader *reader, FshArena *arena, FshStatementTextList *statements)
{
    if (fsh_reader_is_open(reader)) {
        const char *text = g_strchomp(fsh_arena_strdup(arena, reader->text->str));
        FSH_PUSH(arena, *statements, (FshStatementText){text, reader->position});
    }
    g_string_truncate(reader->text, 0);
    reader->depth = reader->fence = 0;
}

static bool continues_line(const char *at)
{
    if (*at != '\\')
        return false;
    at += 1 + strspn(at + 1, " \t");
    return *at == '\0' || *at == '#';
}

/* Takes one character, or a whole quotation, into the open statement. Returns what follows. */
static const char *take(FshReader *reader, const char *line, FshCursor cursor)
{
    const char *at = cursor.at;
    bool is_no_break = *at == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1];
    if (is_no_break || g_ascii_isspace(*at)) {
        if (fsh_reader_is_open(reader))
            g_string_append_c(reader->text, ' ');
        return g_utf8_next_char(at);
    }
    if (!fsh_reader_is_open(reader))
        reader->position = cursor.position;
    const char *end = at + 1;
    if (fsh_opens_quote(line, at)) {
        end = fsh_quote_end(at);
        end += *end != '\0';
    }
    reader->depth = MAX(0, reader->depth + fsh_bracket_step(*at));
    for (; at < end; at++)
        g_string_append_c(reader->text, *at);
    return end;
}

static bool opens_block(const FshReader *reader, const char *line, const char *at)
{
    return *at == '"' && reader->depth == 0 && fsh_reader_is_open(reader) &&
           fsh_opens_quote(line, at) && fsh_fence_length(at);
}

FshStatementTextList fsh_reader_feed(FshReader *reader, FshArena *arena, const char *line,
                                     int number)
{
    FshStatementTextList statements = {0};
    if (reader->fence) {
        g_string_append(g_string_append_c(reader->text, '\n'), line);
        if (fsh_fence_length(line) == reader->fence)
            end_statement(reader, arena, &statements);
        return statements;
    }
    FshCursor cursor = {line, {number, 1}};
    while (*cursor.at && *cursor.at != '#' && !continues_line(cursor.at)) {
        if (opens_block(reader, line, cursor.at)) {
            reader->fence = fsh_fence_length(cursor.at);
            g_string_append(reader->text, cursor.at);
            return statements;
        }
        if (*cursor.at == ';' && reader->depth == 0) {
            end_statement(reader, arena, &statements);
            fsh_advance_to(&cursor, cursor.at + 1);
        } else {
            fsh_advance_to(&cursor, take(reader, line, cursor));
        }
    }
    if (reader->depth == 0 && *cursor.at != '\\')
        end_statement(reader, arena, &statements);
    else if (fsh_reader_is_open(reader))
        g_string_append_c(reader->text, '\n');
    return statements;
}

FshStatementTextList fsh_reader_finish(FshReader *reader, FshArena *arena)
{
    FshStatementTextList statements = {0};
    end_statement(reader, arena, &statements);
    return statements;
}
