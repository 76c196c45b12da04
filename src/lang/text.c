#include "lang/text.h"

#include <string.h>

void fsh_advance_to(FshCursor *cursor, const char *target)
{
    for (; cursor->at < target; cursor->at++) {
        bool continues_character = (*cursor->at & 0xc0) == 0x80;
        if (*cursor->at == '\n')
            cursor->position = (FshPosition){cursor->position.line + 1, 1};
        else if (!continues_character)
            cursor->position.column++;
    }
}

void fsh_skip_space(FshCursor *cursor)
{
    while (g_ascii_isspace(*cursor->at))
        fsh_advance_to(cursor, cursor->at + 1);
}

const char *fsh_name_end(const char *at)
{
    if (g_ascii_isdigit(*at))
        return at;
    while (g_ascii_isalnum(*at) || *at == '_')
        at++;
    return at;
}

bool fsh_opens_quote(const char *start, const char *at)
{
    return (*at == '"' || *at == '\'') &&
           (at == start || g_ascii_isspace(at[-1]) || strchr("=([,", at[-1]));
}

const char *fsh_quote_end(const char *opening)
{
    const char *at = opening + 1;
    for (; *at && *at != '\n' && *at != *opening; at++)
        if (*opening == '"' && *at == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
    return at;
}

char *fsh_quote_word(const char *text)
{
    if (*text && !strpbrk(text, " \t#;\"'\\()[]=~"))
        return g_strdup(text);
    GString *word = g_string_new("\"");
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(word, '\\');
        g_string_append_c(word, *at);
    }
    return g_string_free(g_string_append_c(word, '"'), false);
}

enum { LEAST_FENCE = 3 };

int fsh_fence_length(const char *at)
{
    at += strspn(at, " \t");
    size_t length = strspn(at, "\"");
    char next = at[length + strspn(at + length, " \t\r")];
    return length >= LEAST_FENCE && (next == '\0' || next == '\n') ? (int)length : 0;
}

char *fsh_fenced_text(const char *text)
{
    int length = LEAST_FENCE;
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n')
        length = MAX(length, fsh_fence_length(line) + 1);
    g_autofree char *fence = g_strnfill((gsize)length, '"');
    bool is_ended = !*text || g_str_has_suffix(text, "\n");
    return g_strconcat(fence, "\n", text, is_ended ? "" : "\n", fence, NULL);
}

int fsh_bracket_step(char c)
{
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}
