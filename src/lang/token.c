#include "lang/token.h"

#include <errno.h>
#include <math.h>

/* Longer ones first. C's spellings are for the conditions of breakpoints. */
static const struct {
    const char *spelling;
    const char *meaning;
} symbols[] = {
    {"(", "("},   {")", ")"},   {"[", "["},   {"]", "]"},    {",", ","},   {"**", "**"},
    {"//", "//"}, {"<<", "<<"}, {">>", ">>"}, {"<=", "<="},  {">=", ">="}, {"==", "=="},
    {"!=", "!="}, {"||", "or"}, {"!", "not"}, {"&&", "and"}, {"+", "+"},   {"-", "-"},
    {"*", "*"},   {"/", "/"},   {"%", "%"},   {"@", "@"},    {"<", "<"},   {">", ">"},
    {"&", "&"},   {"|", "|"},   {"^", "^"},   {"~", "~"},    {"=", "="},   {".", "."},
    {":", ":"},
};

static const struct {
    const char *name;
    FshValue value;
} constants[] = {
    {"true", {FSH_BOOL, .integer = 1}},
    {"false", {FSH_BOOL, .integer = 0}},
    {"inf", {FSH_F64, .real = INFINITY}},
    {"nan", {FSH_F64, .real = NAN}},
};

static void classify_name(FshToken *token)
{
    const char *name = token->text;
    bool is_operator =
        g_str_equal(name, "and") || g_str_equal(name, "or") || g_str_equal(name, "not");
    token->kind = is_operator ? FSH_TOKEN_SYMBOL : FSH_TOKEN_NAME;
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        if (g_ascii_tolower(*name) == *constants[i].name &&
            g_ascii_strcasecmp(name, constants[i].name) == 0) {
            token->kind = FSH_TOKEN_NUMBER;
            token->value = constants[i].value;
        }
}

/* Takes in trailing letters too, so that 12ab is one bad number. */
static const char *number_end(const char *start)
{
    bool is_hexadecimal = g_ascii_tolower(start[1]) == 'x';
    const char *at = start + 1;
    while (g_ascii_isalnum(*at) || *at == '_' || *at == '.' ||
           ((*at == '-' || *at == '+') && !is_hexadecimal && g_ascii_tolower(at[-1]) == 'e'))
        at++;
    return at;
}

static bool convert_number(FshArena *arena, FshToken *token, GError **error)
{
    char *digits = fsh_arena_alloc(arena, strlen(token->text) + 1);
    char *end = digits;
    for (const char *at = token->text; *at; at++)
        if (*at != '_')
            *end++ = *at;
    bool is_hexadecimal = g_ascii_strncasecmp(digits, "0x", 2) == 0;
    bool is_real = !is_hexadecimal && strpbrk(digits, ".eE");
    errno = 0;
    if (is_real)
        token->value = FSH_REAL(g_ascii_strtod(digits, &end));
    else
        token->value =
            (FshValue){FSH_I64, .integer = g_ascii_strtoll(digits, &end, is_hexadecimal ? 16 : 10)};
    if (*end)
        return fsh_fail_at(error, token->position, FSH_ERROR_SYNTAX, "%.40s is not a number",
                           token->text);
    if (is_real ? isinf(token->value.real) : errno == ERANGE)
        return fsh_fail_at(error, token->position, FSH_ERROR_SYNTAX, "%.40s overflows 64 bits",
                           token->text);
    return true;
}

static bool read_symbol(FshCursor *cursor, FshToken *token, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (*cursor->at == *symbols[i].spelling &&
            g_str_has_prefix(cursor->at, symbols[i].spelling)) {
            token->kind = FSH_TOKEN_SYMBOL;
            token->text = symbols[i].meaning;
            fsh_advance_to(cursor, cursor->at + strlen(symbols[i].spelling));
            return true;
        }
    if (*cursor->at == '"' || *cursor->at == '\'')
        return fsh_fail_at(error, token->position, FSH_ERROR_SYNTAX,
                           "an expression holds no strings; write names and numbers bare");
    if (g_ascii_isgraph(*cursor->at))
        return fsh_fail_at(error, token->position, FSH_ERROR_SYNTAX, "unexpected '%c'",
                           *cursor->at);
    return fsh_fail_at(error, token->position, FSH_ERROR_SYNTAX,
                       "unexpected character U+%04X; names and operators are ASCII",
                       g_utf8_get_char_validated(cursor->at, -1));
}

bool fsh_read_token(FshArena *arena, FshCursor *cursor, FshToken *token, GError **error)
{
    fsh_skip_space(cursor);
    const char *start = cursor->at;
    *token = (FshToken){.kind = FSH_TOKEN_END, .text = "", .position = cursor->position};
    if (!*start)
        return true;
    bool is_number = g_ascii_isdigit(start[*start == '.']);
    const char *end = is_number ? number_end(start) : fsh_name_end(start);
    if (end == start)
        return read_symbol(cursor, token, error);
    token->text = fsh_arena_span(arena, start, end);
    fsh_advance_to(cursor, end);
    if (!is_number) {
        classify_name(token);
        return true;
    }
    token->kind = FSH_TOKEN_NUMBER;
    return convert_number(arena, token, error);
}
