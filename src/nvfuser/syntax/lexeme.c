/* Cuts a paste into lexemes. */
#include "nvfuser/syntax/lexeme.h"

#include "base/limits.h"

enum { TAB_COLUMNS = 8, WRAPPING_BLANKS = 24 };

typedef struct {
    FshArena *arena;
    const FshPaste *paste;
    const char *at;
    const char *line_start;
    int line;
    bool is_line_new;
    int extra_indent;  /* of the lines that are joined to this one */
    FshIntList groups; /* the open `#if`s, each a Group */
    bool is_in_macro;
    FshWholeReader *read_whole; /* or NULL */
    FshLexemeList lexemes;
} Lexer;

/* Which branch of an `#if` is read: the one that is being read, or all, as those of an `if`. */
typedef enum { DECIDED, UNDECIDED } Group;

static void advance_to(Lexer *lexer, const char *end)
{
    for (const char *at = lexer->at; at < end && (at = memchr(at, '\n', (size_t)(end - at)));) {
        lexer->line++;
        lexer->extra_indent = 0;
        lexer->line_start = ++at;
    }
    lexer->at = MAX(lexer->at, end);
}

static int indent_of(const char *line)
{
    int columns = 0;
    for (; *line == ' ' || *line == '\t'; line++)
        columns += *line == '\t' ? TAB_COLUMNS - columns % TAB_COLUMNS : 1;
    return columns;
}

/* Adds a lexeme that runs to `end`, whose text is from `from` to `to`. */
static FshLexeme *add(Lexer *lexer, FshLexemeKind kind, const char *from, const char *to,
                      const char *end)
{
    char *text = fsh_arena_span(lexer->arena, from, to);
    int column = (int)(lexer->at - lexer->line_start);
    FSH_PUSH(lexer->arena, lexer->lexemes,
             (FshLexeme){.kind = kind,
                         .text = text,
                         .position = fsh_paste_position(lexer->paste, lexer->line, column),
                         .indent = lexer->is_line_new
                                       ? indent_of(lexer->line_start) + lexer->extra_indent
                                       : -1});
    lexer->is_line_new = false;
    advance_to(lexer, end);
    return &FSH_LAST(lexer->lexemes);
}

static bool is_name_part(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static void read_number(Lexer *lexer)
{
    const char *end = lexer->at;
    bool is_hex = end[0] == '0' && g_ascii_tolower(end[1]) == 'x';
    g_autoptr(GString) digits = g_string_new(NULL);
    for (;; end++) {
        bool is_exponent_sign = (*end == '-' || *end == '+') && g_ascii_tolower(end[-1]) == 'e';
        if (*end == '_' || (*end == '\'' && g_ascii_isdigit(end[1])))
            continue;
        if (!g_ascii_isalnum(*end) && *end != '.' && (is_hex || !is_exponent_sign))
            break;
        g_string_append_c(digits, *end);
    }
    char *suffix;
    FshValue value = {.dtype = FSH_I64};
    bool is_code = lexer->paste->kind != FSH_PASTE_DUMP;
    bool fits = true;
    if (!is_hex && strpbrk(digits->str, ".eE")) {
        value = FSH_REAL(g_ascii_strtod(digits->str, &suffix));
        if (is_code && g_ascii_tolower(*suffix) == 'f')
            value.real = fsh_value_cast(value, FSH_F32).real;
    } else { /* 2^63 wraps, so that its negation is right */
        uint64_t size = g_ascii_strtoull(digits->str, &suffix, is_code || is_hex ? 0 : 10);
        fits = !is_code || size <= (uint64_t)1 << 63;
        value.integer = (int64_t)size;
    }
    bool is_number = fits && suffix[strspn(suffix, "fFlLuU")] == '\0';
    add(lexer, is_number ? FSH_LEXEME_NUMBER : FSH_LEXEME_SIGN, lexer->at, end, end)->value = value;
}

/* A quote that its line does not close is an apostrophe in prose. */
static bool read_string(Lexer *lexer, const char *quote)
{
    if (*quote != '"' && *quote != '\'')
        return false;
    const char *triple = *quote == '"' ? "\"\"\"" : "'''";
    const char *end = NULL;
    if (lexer->paste->kind == FSH_PASTE_PYTHON && strncmp(quote, triple, 3) == 0 &&
        (end = strstr(quote + 3, triple)))
        return add(lexer, FSH_LEXEME_STRING, quote + 3, end, end + 3);
    if (quote > lexer->at && quote[-1] == 'R' && quote[1] == '(' && (end = strstr(quote, ")\"")))
        return add(lexer, FSH_LEXEME_STRING, quote + 2, end, end + 2);
    for (end = quote + 1; *end != *quote; end += *end == '\\' && end[1] ? 2 : 1)
        if (!*end || *end == '\n')
            return false;
    return add(lexer, FSH_LEXEME_STRING, quote + 1, end, end + 1);
}

static void read_name(Lexer *lexer)
{
    const char *end = lexer->at;
    while (is_name_part(*end))
        end++;
    bool is_string_prefix = end - lexer->at == 1 && strchr("frbR", *lexer->at);
    bool is_format = *lexer->at == 'f';
    if (!is_string_prefix || !read_string(lexer, end))
        add(lexer, FSH_LEXEME_NAME, lexer->at, end, end);
    else if (is_format)
        FSH_LAST(lexer->lexemes).kind = FSH_LEXEME_FORMAT;
}

static void read_sign(Lexer *lexer)
{
    static const char *const pairs[] = {
        [FSH_PASTE_PYTHON] = "** // := -> == != <= >= << >> += -= *= /= %= &= |= ^= ",
        [FSH_PASTE_DUMP] = "-> == != <= >= << >> && || :: ",
        [FSH_PASTE_CPP] = ":: -> == != <= >= << >> && || ++ -- += -= *= /= %= &= |= ^= ",
    };
    const char *end = g_utf8_next_char(lexer->at);
    for (const char *pair = pairs[lexer->paste->kind]; *pair; pair += 3)
        if (pair[0] == lexer->at[0] && pair[1] == lexer->at[1])
            end = lexer->at + 2;
    if (end == lexer->at + 2 && *end == '=' && end[-1] == end[-2] && strchr("<>/*", end[-1]))
        end++;
    if (lexer->paste->kind != FSH_PASTE_DUMP && g_str_has_prefix(lexer->at, "..."))
        end = lexer->at + 3;
    add(lexer, FSH_LEXEME_SIGN, lexer->at, end, end);
}

/* The end of the line that closes the conditional group at `at`, or that begins its other branch.
 */
static const char *branch_end(const char *at, bool stops_at_else)
{
    for (int open = 1; open > 0 && *(at += strcspn(at, "\n"));) {
        at += 1 + strspn(at + 1, " \t");
        open += g_str_has_prefix(at, "#if") - g_str_has_prefix(at, "#endif");
        open -= stops_at_else && open == 1 && g_str_has_prefix(at, "#el");
    }
    return at + strcspn(at, "\n");
}

/* Adds the space-separated signs and names as if they stood here. */
static void add_words(Lexer *lexer, const char *words)
{
    while (*words) {
        const char *end = words + strcspn(words, " ");
        add(lexer, is_name_part(*words) ? FSH_LEXEME_NAME : FSH_LEXEME_SIGN, words, end, lexer->at);
        words = end + (*end == ' ');
    }
}

/* Yields where to go on. A condition other than 0 or 1 is the compiler's secret, so its group reads
 * as an `if` that cannot be decided, unless it holds whole tests. */
static const char *open_group(Lexer *lexer, const char *line_end)
{
    const char *at = lexer->at;
    if (g_str_has_prefix(at, "#if 0")) {
        const char *end = branch_end(at, true);
        const char *last = g_strrstr_len(at, end - at, "#e");
        if (last && g_str_has_prefix(last, "#el"))
            FSH_PUSH(lexer->arena, lexer->groups, DECIDED);
        return end;
    }
    bool is_decided = g_str_has_prefix(at, "#if 1") || lexer->groups.count >= FSH_MAX_NESTING ||
                      g_strstr_len(at, branch_end(at, true) - at, "\nTEST");
    int braces = 0;
    for (const char *end = branch_end(at, true); at < end; at++)
        braces += (*at == '{') - (*at == '}');
    FSH_PUSH(lexer->arena, lexer->groups, is_decided || braces ? DECIDED : UNDECIDED);
    /* A branch that is no whole statement leaves the rest of its function in doubt. */
    if (!is_decided)
        add_words(lexer, braces ? "#if return ;" : "if ( #if ) {");
    return line_end;
}

static const char *read_preprocessor_line(Lexer *lexer, const char *line_end)
{
    const char *at = lexer->at;
    if (g_str_has_prefix(at, "#define")) {
        add_words(lexer, "#define");
        lexer->is_in_macro = true;
        return at + strlen("#define");
    }
    if (g_str_has_prefix(at, "#undef")) {
        add_words(lexer, "#undef");
        return at + strlen("#undef");
    }
    if (g_str_has_prefix(at, "#if"))
        return open_group(lexer, line_end);
    bool is_end = g_str_has_prefix(at, "#endif");
    if (!lexer->groups.count || (!is_end && !g_str_has_prefix(at, "#el")))
        return line_end;
    if (FSH_LAST(lexer->groups) == UNDECIDED) {
        add_words(lexer, is_end ? "}" : "} if ( #if ) {");
        lexer->groups.count -= is_end;
        return line_end;
    }
    lexer->groups.count--;
    return is_end ? line_end : branch_end(at, false);
}

static bool skip_comment(Lexer *lexer)
{
    const char *at = lexer->at;
    bool is_cpp = lexer->paste->kind == FSH_PASTE_CPP;
    if (is_cpp && at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        advance_to(lexer, end ? end + 2 : strchr(at, '\0'));
        return true;
    }
    if (*at == '#' ? lexer->is_in_macro
                   : lexer->paste->kind == FSH_PASTE_PYTHON || !g_str_has_prefix(at, "//"))
        return false;
    const char *end = at + strcspn(at, "\n");
    const char *words = at + (*at == '#' ? 1 : 2);
    if (lexer->is_line_new && strncmp(words, " fsh: ", 6) == 0)
        add(lexer, FSH_LEXEME_DIRECTIVE, words + 6, end, end);
    else if (is_cpp && *at == '#')
        end = read_preprocessor_line(lexer, end);
    advance_to(lexer, end);
    return true;
}

/* A copy from a terminal may join two lines by the blanks that filled out the first. */
static void skip_blanks(Lexer *lexer)
{
    size_t blanks = strspn(lexer->at, " ");
    advance_to(lexer, lexer->at + blanks);
    if (blanks >= WRAPPING_BLANKS && !lexer->is_line_new &&
        lexer->paste->kind == FSH_PASTE_PYTHON && g_ascii_isalpha(*lexer->at) &&
        fsh_is_among(FSH_LAST(lexer->lexemes).text, ") :")) {
        lexer->is_line_new = true;
        lexer->extra_indent += fsh_lexeme_is(&FSH_LAST(lexer->lexemes), ":") ? 4 : 0;
    }
}

static bool read_whole(Lexer *lexer)
{
    FshLexeme whole = {0};
    const char *end = lexer->read_whole ? lexer->read_whole(lexer->arena, lexer->at, &whole) : NULL;
    if (!end)
        return false;
    FshLexeme *lexeme = add(lexer, FSH_LEXEME_NAME, end, end, end);
    lexeme->text = whole.text;
    lexeme->mention = whole.mention;
    return true;
}

FshLexemeList fsh_read_lexemes(FshArena *arena, const FshPaste *paste)
{
    return fsh_read_lexemes_with(arena, paste, NULL);
}

FshLexemeList fsh_read_lexemes_with(FshArena *arena, const FshPaste *paste, FshWholeReader *reader)
{
    Lexer lexer = {arena,
                   paste,
                   paste->text,
                   paste->text,
                   .line = 1,
                   .is_line_new = true,
                   .read_whole = reader};
    while (*lexer.at) {
        const char *at = lexer.at;
        if (*at == ' ') {
            skip_blanks(&lexer);
        } else if (g_ascii_isspace(*at) || (at[0] == '\\' && at[1] == '\n')) {
            lexer.is_line_new |= *at == '\n';
            lexer.is_in_macro &= *at != '\n';
            advance_to(&lexer, at + (*at == '\\' ? 2 : 1));
        } else if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1]))) {
            read_number(&lexer);
        } else if ((is_name_part(*at) || *at == '?') && read_whole(&lexer)) {
            continue;
        } else if (is_name_part(*at)) {
            read_name(&lexer);
        } else if (!skip_comment(&lexer) && !read_string(&lexer, at)) {
            read_sign(&lexer);
        }
    }
    add(&lexer, FSH_LEXEME_END, lexer.at, lexer.at, lexer.at)->indent = 0;
    return lexer.lexemes;
}

bool fsh_lexeme_is(const FshLexeme *lexeme, const char *text)
{
    return (lexeme->kind == FSH_LEXEME_NAME || lexeme->kind == FSH_LEXEME_SIGN) &&
           *lexeme->text == *text && strcmp(lexeme->text, text) == 0;
}

bool fsh_lexeme_assigns(const FshLexeme *lexeme)
{
    return lexeme->kind == FSH_LEXEME_SIGN &&
           fsh_is_among(lexeme->text, "= += -= *= /= //= %= **= &= |= ^= <<= >>=");
}

bool fsh_is_among(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}
