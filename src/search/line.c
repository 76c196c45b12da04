#include "search/line.h"

#include "base/word.h"
#include "ir/notation.h"
#include "lang/token.h"

static FshLineKind kind_of(const FshStatement *statement)
{
    static const char *const verbs[] = {
        [FSH_LINE_INPUT] = "input", "", [FSH_LINE_OUTPUT] = "output", [FSH_LINE_BIND] = "bind"};
    FshStepKind step;
    if (statement->expression)
        return FSH_LINE_DEFINITION;
    const char *verb = statement->words.items[0].text;
    int kind = fsh_find_word(verb, verbs, G_N_ELEMENTS(verbs));
    return kind >= 0                                ? (FshLineKind)kind
           : fsh_find_step_kind(verb, false, &step) ? FSH_LINE_SCHEDULE
                                                    : FSH_LINE_OTHER;
}

FshLine fsh_read_line(FshArena *arena, const char *text)
{
    FshLine line = {.text = text, .kind = FSH_LINE_OTHER};
    const FshStatement *statement = fsh_parse_statement(arena, text, (FshPosition){1, 1}, NULL);
    if (!statement)
        return line;
    line.kind = kind_of(statement);
    line.step = fsh_statement_step(arena, NULL, statement);
    line.words = statement->words;
    FSH_EACH (target, statement->targets)
        FSH_PUSH(arena, line.results, target.text);
    if (line.kind == FSH_LINE_INPUT && line.words.count > 1)
        FSH_PUSH(arena, line.results, line.words.items[1].text);

    int unused = MAX(line.results.count + (line.kind == FSH_LINE_INPUT), 1);
    FshCursor cursor = {text, {1, 1}};
    for (FshToken token; fsh_read_token(arena, &cursor, &token, NULL) && token.kind;) {
        int end = (int)(cursor.at - text);
        FshLineToken found = {end - (int)strlen(token.text), end, token.text, token.value.integer};
        if (token.kind == FSH_TOKEN_NAME && unused-- <= 0)
            FSH_PUSH(arena, line.names, found);
        else if (token.kind == FSH_TOKEN_NUMBER && token.value.dtype == FSH_I64 &&
                 text[MAX(found.start - 1, 0)] != '-')
            FSH_PUSH(arena, line.numbers, found);
    }
    return line;
}

bool fsh_line_has_verb(const FshLine *line, const char *verb)
{
    return line->words.count > 0 && fsh_same_word(line->words.items[0].text, verb);
}

FshTextList fsh_lines_without(FshArena *arena, FshTextList lines, int first, int end)
{
    FshTextList rest = {0};
    for (int i = 0; i < lines.count; i++)
        if (i < first || i >= end)
            FSH_PUSH(arena, rest, lines.items[i]);
    return rest;
}

const char *fsh_replace_token(FshArena *arena, const char *text, FshLineToken token,
                              const char *replacement)
{
    return fsh_arena_printf(arena, "%.*s%s%s", token.start, text, replacement, text + token.end);
}

const char *fsh_line_renamed(FshArena *arena, const FshLine *line, GHashTable *renames)
{
    const char *text = line->text;
    for (int i = line->names.count - 1; i >= 0; i--) {
        const char *replacement = g_hash_table_lookup(renames, line->names.items[i].text);
        if (replacement)
            text = fsh_replace_token(arena, text, line->names.items[i], replacement);
    }
    return text;
}

/* Where the value after the first mention of `name` starts or would start, or NULL. */
static const char *after_name(const FshLine *line, const char *name)
{
    if (!strchr(line->text, '['))
        return g_str_equal(line->results.items[0], name) ? strchrnul(line->text, '=') : NULL;
    FSH_EACH (token, line->names)
        if (g_str_equal(token.text, name))
            return line->text + token.end + strspn(line->text + token.end, " \t");
    return NULL;
}

void fsh_redeclare(FshArena *arena, FshTextList lines, const char *name, const char *value)
{
    bool is_first = true;
    for (int i = 0; i < lines.count; i++) {
        if (!strstr(lines.items[i], name))
            continue;
        FshLine line = fsh_read_line(arena, lines.items[i]);
        const char *place =
            line.kind == FSH_LINE_INPUT && line.results.count ? after_name(&line, name) : NULL;
        if (place && (is_first || *place == '='))
            lines.items[i] = fsh_arena_printf(arena, "%.*s=%s%s", (int)(place - line.text),
                                              line.text, value, place + strcspn(place, ",]"));
        is_first &= !place;
    }
}

void fsh_hand_on_symbols(FshArena *arena, const FshLine *input, FshTextList lines)
{
    const char *shape_end = strchr(input->text, ']');
    FSH_EACH (name, input->names) {
        const char *sign = input->text + name.end + strspn(input->text + name.end, " \t");
        if (*sign == '=' && shape_end && sign < shape_end)
            fsh_redeclare(arena, lines, name.text,
                          fsh_arena_span(arena, sign + 1, sign + strcspn(sign, ",]")));
    }
}

void fsh_declare_as_bound(FshArena *arena, const FshFusion *fusion, FshTextList lines)
{
    FSH_EACH (symbol, fusion->symbols)
        fsh_redeclare(arena, lines, symbol->name, fsh_value_text(arena, symbol->value));
}
