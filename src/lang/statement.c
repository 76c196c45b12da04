/* Parses a statement: a definition into its targets and expression, a command into its words. */
#include "lang/syntax.h"
#include "lang/token.h"

static bool is_at_equals_sign(const char *at)
{
    return at[0] == '=' && at[1] != '=';
}

/* What follows the `=` of NAME, NAME... =, or NULL if the text does not start so. */
static const char *skip_targets(const char *at)
{
    for (;; at++) {
        at += strspn(at, " \t\n");
        const char *end = fsh_name_end(at);
        if (end == at)
            return NULL;
        at = end + strspn(end, " \t\n");
        if (*at != ',')
            return is_at_equals_sign(at) ? at + 1 : NULL;
    }
}

static bool parse_definition(FshArena *arena, FshCursor cursor, const char *expression,
                             FshStatement *statement, GError **error)
{
    while (cursor.at < expression) {
        fsh_skip_space(&cursor);
        const char *rest = cursor.at;
        FshToken name;
        if (!fsh_read_token(arena, &cursor, &name, error))
            return false;
        if (name.kind != FSH_TOKEN_NAME)
            return fsh_fail_at(error, name.position, FSH_ERROR_SYNTAX,
                               "%s is a word of the language; choose another name", name.text);
        FSH_PUSH(arena, statement->targets, (FshWord){name.text, name.position, false, rest});
        fsh_skip_space(&cursor);
        fsh_advance_to(&cursor, cursor.at + 1);
    }
    statement->expression = fsh_parse_expression(arena, cursor.at, cursor.position, error);
    return statement->expression;
}

/* Appends what the quotes hold, and moves past them. */
static bool read_quotation(FshCursor *cursor, GString *text, GError **error)
{
    const char *opening = cursor->at;
    const char *end = fsh_quote_end(opening);
    if (*end != *opening)
        return fsh_fail_at(error, cursor->position, FSH_ERROR_SYNTAX,
                           "this quote is not closed on its line");
    for (const char *at = opening + 1; at < end; at++) {
        if (*opening == '"' && *at == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        g_string_append_c(text, *at);
    }
    fsh_advance_to(cursor, end + 1);
    return true;
}

/* `M = 3` is the one word M=3. */
static bool space_joins(const GString *text, const char *next)
{
    const char *name_end = fsh_name_end(text->str);
    if (name_end == text->str || !*next)
        return false;
    return *name_end ? g_str_equal(name_end, "=") : is_at_equals_sign(next);
}

static bool read_word(FshCursor *cursor, GString *text, FshWord *word, GError **error)
{
    FshPosition opening = {0, 0};
    int depth = 0;
    while (*cursor->at) {
        if (depth == 0 && g_ascii_isspace(*cursor->at)) {
            fsh_skip_space(cursor);
            if (word->was_quoted || !space_joins(text, cursor->at))
                break;
        } else if (fsh_opens_quote(word->rest, cursor->at)) {
            word->was_quoted = true;
            if (!read_quotation(cursor, text, error))
                return false;
        } else if (g_ascii_iscntrl(*cursor->at) && !g_ascii_isspace(*cursor->at)) {
            return fsh_fail_at(error, cursor->position, FSH_ERROR_SYNTAX,
                               "unexpected control character U+%04X; does the text hold a "
                               "terminal's colour codes?",
                               *cursor->at);
        } else {
            if (depth == 0)
                opening = cursor->position;
            depth = MAX(0, depth + fsh_bracket_step(*cursor->at));
            g_string_append_c(text, *cursor->at);
            fsh_advance_to(cursor, cursor->at + 1);
        }
    }
    return depth == 0 ||
           fsh_fail_at(error, opening, FSH_ERROR_SYNTAX, "this bracket is not closed");
}

/* Moves the block that opens at the cursor out of the statement's text. */
static bool cut_block(FshArena *arena, FshCursor cursor, FshStatement *statement, GError **error)
{
    int fence = fsh_fence_length(cursor.at);
    const char *first = strchr(cursor.at, '\n');
    const char *last = first;
    while (last && fsh_fence_length(last + 1) != fence)
        last = strchr(last + 1, '\n');
    if (!last || strchr(last + 1, '\n'))
        return fsh_fail_at(error, cursor.position, FSH_ERROR_SYNTAX,
                           "this text block must end its statement with a line that is only %.*s",
                           fence, cursor.at);
    statement->block = fsh_arena_span(arena, first + 1, last + 1);
    *(char *)cursor.at = '\0';
    g_strchomp((char *)statement->words.items[0].rest);
    return true;
}

static bool parse_command(FshArena *arena, FshCursor cursor, FshStatement *statement,
                          GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (*cursor.at) {
        if (statement->words.count > 0 && *cursor.at == '"' && fsh_fence_length(cursor.at))
            return cut_block(arena, cursor, statement, error);
        FshWord word = {.position = cursor.position, .rest = cursor.at};
        if (!read_word(&cursor, g_string_truncate(text, 0), &word, error))
            return false;
        word.text = g_str_has_prefix(word.rest, "~/")
                        ? fsh_arena_printf(arena, "%s%s", g_get_home_dir(), text->str + 1)
                        : fsh_arena_strdup(arena, text->str);
        FSH_PUSH(arena, statement->words, word);
    }
    return statement->words.count > 0 ||
           fsh_fail_at(error, cursor.position, FSH_ERROR_SYNTAX, "expected a statement");
}

/* Each line end, with the white space around it, becomes one space. */
static const char *on_one_line(FshArena *arena, const char *text)
{
    if (!strchr(text, '\n'))
        return text;
    char *line = fsh_arena_strdup(arena, text);
    char *end = line;
    while (*text) {
        size_t space = strspn(text, " \t\n");
        if (memchr(text, '\n', space))
            *end++ = ' ';
        else
            end = mempcpy(end, text, space = MAX(space, 1));
        text += space;
    }
    *end = '\0';
    return line;
}

const FshStatement *fsh_parse_statement(FshArena *arena, const char *text, FshPosition position,
                                        GError **error)
{
    FshCursor cursor = {g_strchomp(fsh_arena_strdup(arena, text)), position};
    fsh_skip_space(&cursor);
    FshStatement *statement = FSH_NEW(arena, FshStatement);
    statement->position = cursor.position;
    const char *expression = skip_targets(cursor.at);
    bool is_parsed = expression ? parse_definition(arena, cursor, expression, statement, error)
                                : parse_command(arena, cursor, statement, error);
    statement->text = on_one_line(arena, cursor.at);
    return is_parsed ? statement : NULL;
}

const FshStatement *fsh_inner_statement(FshArena *arena, const FshStatement *outer, int first,
                                        GError **error)
{
    FshWord *verb = &outer->words.items[first];
    if (skip_targets(verb->rest))
        return fsh_parse_statement(arena, verb->rest, verb->position, error);
    FshStatement *statement = FSH_NEW(arena, FshStatement);
    statement->text = on_one_line(arena, verb->rest);
    statement->position = verb->position;
    statement->words = (FshWordList){verb, outer->words.count - first, 0};
    statement->block = outer->block;
    return statement;
}
