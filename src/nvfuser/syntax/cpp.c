/* The statements of C++ tests. */
#include "nvfuser/syntax/cpp.h"

#include "nvfuser/syntax/cpp_declaration.h"
#include "nvfuser/syntax/expression.h"

static FshTree *statement(FshTreeParser *parser);
static FshTree *statements(FshTreeParser *parser, FshTreeKind kind, bool is_braced);

static int bracket_step(const FshLexeme *lexeme)
{
    if (lexeme->kind != FSH_LEXEME_SIGN)
        return 0;
    return fsh_is_among(lexeme->text, "( [ {") - fsh_is_among(lexeme->text, ") ] }");
}

bool fsh_tree_skip_brackets(FshTreeParser *parser)
{
    int open = 0;
    do {
        if (parser->at->kind == FSH_LEXEME_END || --parser->fuel < 0)
            return false;
        open += bracket_step(parser->at++);
    } while (open > 0);
    return true;
}

FshTree *fsh_tree_cpp_body(FshTreeParser *parser)
{
    if (!fsh_tree_takes(parser, "{"))
        return NULL;
    parser->bodies++;
    FshTree *body = statements(parser, FSH_TREE_BLOCK, true);
    parser->bodies--;
    return body;
}

static FshTree *expressions(FshTreeParser *parser)
{
    FshTree *all = fsh_tree_block(parser);
    do
        all = fsh_tree_add(parser, all, fsh_tree_close(parser, fsh_tree_expression(parser)));
    while (all && fsh_tree_takes(parser, ","));
    return all;
}

static FshTree *simple_statement(FshTreeParser *parser, const char *closer)
{
    const FshLexeme *first = parser->at;
    if (fsh_tree_takes(parser, closer))
        return fsh_tree_block(parser);
    FshTree *tree = *closer == ';' ? fsh_tree_cpp_declaration(parser) : NULL;
    if (!tree || !fsh_tree_sees(parser, closer)) {
        parser->at = first;
        tree = expressions(parser);
    }
    bool is_macro =
        g_str_has_prefix(first->text, "NVF") && parser->at->indent >= 0; /* needs no `;` */
    return fsh_tree_takes(parser, closer) || is_macro ? tree : NULL;
}

static FshTree *scoped(FshTreeParser *parser, const FshTree *tree)
{
    if (tree && tree->kind == FSH_TREE_SCOPE)
        return (FshTree *)tree;
    return tree ? fsh_tree_new(parser, FSH_TREE_SCOPE, tree->lexeme, 1, tree) : NULL;
}

/* Adds to `scope` what `(int x = f(); x > 0)` and `(auto x = f())` declare. */
static const FshTree *condition(FshTreeParser *parser, FshTree *scope)
{
    fsh_tree_takes(parser, "constexpr");
    if (!fsh_tree_takes(parser, "("))
        return NULL;
    const FshLexeme *first = parser->at;
    FshTree *start = scope ? fsh_tree_cpp_declaration(parser) : NULL;
    const FshTree *declared = start ? fsh_child(start, 0) : NULL;
    if (declared && declared->children.count == 2 &&
        fsh_lexeme_is(fsh_child(declared, 0)->lexeme + 1, "=") &&
        fsh_tree_add(parser, scope, start)) {
        if (fsh_tree_takes(parser, ")"))
            return fsh_child(declared, 0);
        if (!fsh_tree_takes(parser, ";"))
            return NULL;
    } else {
        parser->at = first;
    }
    FshTree *tree = fsh_tree_expression(parser);
    return fsh_tree_takes(parser, ")") ? tree : NULL;
}

static FshTree *if_statement(FshTreeParser *parser, const FshLexeme *word)
{
    FshTree *scope = fsh_tree_new(parser, FSH_TREE_SCOPE, word, 0);
    const FshTree *test = condition(parser, scope);
    FshTree *body = test ? scoped(parser, statement(parser)) : NULL;
    FshTree *otherwise = body && fsh_tree_takes(parser, "else") ? scoped(parser, statement(parser))
                                                                : fsh_tree_block(parser);
    FshTree *choice = fsh_tree_new(parser, FSH_TREE_CHOICE, word, 3, test, body, otherwise);
    return scope->children.count ? fsh_tree_add(parser, scope, choice) : choice;
}

static FshTree *switch_statement(FshTreeParser *parser, const FshLexeme *word)
{
    FshTree *scope = fsh_tree_new(parser, FSH_TREE_SCOPE, word, 0);
    const FshTree *value = condition(parser, scope);
    FshTree *body =
        value && fsh_tree_takes(parser, "{") ? statements(parser, FSH_TREE_BLOCK, true) : NULL;
    return fsh_tree_add(parser, scope, fsh_tree_new(parser, FSH_TREE_SWITCH, word, 2, value, body));
}

static FshTree *label(FshTreeParser *parser, const FshLexeme *word)
{
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_CASE, word, 0);
    if (fsh_lexeme_is(word, "case"))
        tree = fsh_tree_add(parser, tree, fsh_tree_expression(parser));
    return fsh_tree_takes(parser, ":") ? tree : NULL;
}

static FshTree *while_statement(FshTreeParser *parser, const FshLexeme *word)
{
    bool is_do = fsh_lexeme_is(word, "do");
    FshTree *body = is_do ? statement(parser) : NULL;
    if (is_do && (!body || !fsh_tree_takes(parser, "while")))
        return NULL;
    const FshTree *test = condition(parser, NULL);
    if (test && !is_do)
        body = statement(parser);
    return fsh_tree_new(parser, FSH_TREE_WHILE, word, 3, test, scoped(parser, body),
                        fsh_tree_block(parser));
}

static FshTree *for_statement(FshTreeParser *parser, const FshLexeme *word)
{
    if (!fsh_tree_takes(parser, "("))
        return NULL;
    FshTree *target = fsh_tree_cpp_variable(parser);
    if (target && fsh_tree_takes(parser, ":")) {
        FshTree *list = fsh_tree_expression(parser);
        FshTree *body = list && fsh_tree_takes(parser, ")") ? statement(parser) : NULL;
        return fsh_tree_new(parser, FSH_TREE_FOR_EACH, word, 3, target, list, scoped(parser, body));
    }
    parser->at = word + 2;
    FshTree *start = simple_statement(parser, ";");
    FshTree *test = !start                       ? NULL
                    : fsh_tree_sees(parser, ";") ? fsh_tree_name(parser, word, "true")
                                                 : fsh_tree_expression(parser);
    FshTree *step = test && fsh_tree_takes(parser, ";") ? simple_statement(parser, ")") : NULL;
    FshTree *body = step ? scoped(parser, statement(parser)) : NULL;
    return fsh_tree_new(parser, FSH_TREE_SCOPE, word, 2, start,
                        fsh_tree_new(parser, FSH_TREE_WHILE, word, 3, test, body, step));
}

static FshTree *jump_statement(FshTreeParser *parser, const FshLexeme *word)
{
    bool is_return = fsh_lexeme_is(word, "return");
    FshTree *tree;
    if (is_return || fsh_lexeme_is(word, "throw"))
        tree = fsh_tree_new(parser, is_return ? FSH_TREE_RETURN : FSH_TREE_RAISE, word, 1,
                            fsh_tree_sees(parser, ";") ? fsh_tree_name(parser, word, "None")
                                                       : fsh_tree_expression(parser));
    else
        tree = fsh_tree_new(
            parser, fsh_lexeme_is(word, "break") ? FSH_TREE_BREAK : FSH_TREE_CONTINUE, word, 0);
    return fsh_tree_takes(parser, ";") ? tree : NULL;
}

static FshTree *block_statement(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    return statements(parser, FSH_TREE_SCOPE, true);
}

static FshTree *try_statement(FshTreeParser *parser, const FshLexeme *word)
{
    FshTree *body = statement(parser);
    FshTree *handlers = fsh_tree_block(parser);
    while (body && handlers && fsh_tree_takes(parser, "catch"))
        handlers = fsh_tree_add(parser, handlers,
                                fsh_tree_skip_brackets(parser) ? statement(parser) : NULL);
    return fsh_tree_new(parser, FSH_TREE_TRY, word, 4, body, handlers, fsh_tree_block(parser),
                        fsh_tree_block(parser));
}

/* The paste's names and nvFuser's own are in one namespace. */
static FshTree *namespace(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    const FshTree *name = fsh_tree_cpp_name(parser, true);
    FshTree *body = fsh_tree_takes(parser, "{") ? statements(parser, FSH_TREE_BLOCK, true) : NULL;
    if (!name || fsh_lexeme_is(name->lexeme, "nvfuser"))
        return body;
    return fsh_tree_new(parser, FSH_TREE_NAMESPACE, name->lexeme, 1, body);
}

static FshTree *alias(FshTreeParser *parser, const FshLexeme *word)
{
    const FshLexeme *name = parser->at;
    bool is_using = fsh_lexeme_is(word, "using");
    if (is_using && name->kind == FSH_LEXEME_NAME && fsh_lexeme_is(name + 1, "="))
        parser->at += 2;
    else if (is_using && !fsh_tree_takes(parser, "namespace"))
        name = NULL;
    const FshTree *type = fsh_tree_cpp_type(parser);
    if (!is_using && parser->at->kind == FSH_LEXEME_NAME)
        name = parser->at++;
    if (!type || !fsh_tree_takes(parser, ";"))
        return NULL;
    return name ? fsh_tree_new(parser, FSH_TREE_ALIAS, name, 1, type) : fsh_tree_block(parser);
}

/* The compiler settles it, so nothing of it runs. */
static FshTree *static_assertion(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    return fsh_tree_skip_brackets(parser) && fsh_tree_takes(parser, ";") ? fsh_tree_block(parser)
                                                                         : NULL;
}

/* `Kind::Value` needs no definition to be told from the others. */
static FshTree *enumeration(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    while (parser->at->kind == FSH_LEXEME_NAME || fsh_tree_sees(parser, ":"))
        parser->at++;
    bool is_read = fsh_tree_sees(parser, "{") && fsh_tree_skip_brackets(parser);
    return is_read && fsh_tree_takes(parser, ";") ? fsh_tree_block(parser) : NULL;
}

static FshTree *class(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    const FshLexeme *name = parser->at;
    if (name->kind != FSH_LEXEME_NAME)
        return NULL;
    parser->at++;
    fsh_tree_takes(parser, "final");
    FshTree *bases = fsh_tree_new(parser, FSH_TREE_LIST, name, 0);
    while (bases && (fsh_tree_takes(parser, ":") || fsh_tree_takes(parser, ","))) {
        parser->at += fsh_is_among(parser->at->text, "public protected private");
        bases = fsh_tree_add(parser, bases, fsh_tree_cpp_type(parser));
    }
    FshTree *body = bases ? fsh_tree_cpp_body(parser) : NULL;
    return fsh_tree_takes(parser, ";") ? fsh_tree_new(parser, FSH_TREE_CLASS, name, 2, bases, body)
                                       : NULL;
}

static FshTree *visibility(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    return fsh_tree_takes(parser, ":") ? fsh_tree_block(parser) : NULL;
}

static FshTree *template(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    FshTreeList names = {0};
    for (bool has_more = fsh_tree_takes(parser, "<"); has_more;
         has_more = fsh_tree_takes(parser, ",")) {
        FshTree *name = NULL;
        if (fsh_is_among(parser->at->text, "typename class") &&
            parser->at[1].kind == FSH_LEXEME_NAME)
            name = fsh_tree_new(parser, FSH_TREE_NAME, (parser->at += 2) - 1, 0);
        if (!name && !(name = fsh_tree_cpp_variable(parser)))
            return NULL;
        FSH_PUSH(parser->arena, names, name);
    }
    FshTree *tree = fsh_tree_takes(parser, ">") ? fsh_tree_cpp_definition(parser) : NULL;
    if (tree)
        ((FshTree *)fsh_child(tree, 1))->types = names;
    return tree;
}

/* A macro for one literal is a constant. Any other stands for code that is not read. */
static FshTree *macro(FshTreeParser *parser, const FshLexeme *word)
{
    const FshLexeme *first = parser->at;
    if (first->kind != FSH_LEXEME_NAME || first->indent >= 0)
        return NULL;
    FshTree *name = fsh_tree_new(parser, FSH_TREE_NAME, parser->at++, 0);
    if (parser->at->kind == FSH_LEXEME_NUMBER && parser->at->indent < 0 &&
        parser->at[1].indent >= 0)
        return fsh_tree_new(parser, FSH_TREE_DECLARE, word, 2, name,
                            fsh_tree_new(parser, FSH_TREE_NUMBER, parser->at++, 0));
    while (parser->at->indent < 0)
        parser->at++;
    parser->bodies++;
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_FUNCTION, first, 2, fsh_tree_block(parser),
                                 fsh_tree_unread(parser, first));
    parser->bodies--;
    tree->is_macro = true;
    return fsh_tree_new(parser, FSH_TREE_DEFINE, first, 2, name, tree);
}

static FshTree *bare_statement(FshTreeParser *parser)
{
    static const struct {
        const char *words;
        FshTree *(*parse)(FshTreeParser *parser, const FshLexeme *word);
    } compounds[] = {
        {"if", if_statement},
        {"switch", switch_statement},
        {"case default", label},
        {"for", for_statement},
        {"while do", while_statement},
        {"return throw break continue", jump_statement},
        {"{", block_statement},
        {"try", try_statement},
        {"namespace", namespace},
        {"using typedef", alias},
        {"static_assert", static_assertion},
        {"enum", enumeration},
        {"class struct", class},
        {"public protected private", visibility},
        {"template", template},
        {"#define #undef", macro},
    };
    const FshLexeme *first = parser->at;
    if (first->kind == FSH_LEXEME_DIRECTIVE)
        return fsh_tree_new(parser, FSH_TREE_DIRECTIVE, parser->at++, 0);
    if (fsh_lexeme_is(first, "[") && fsh_lexeme_is(first + 1, "[")) /* an attribute */
        return fsh_tree_skip_brackets(parser) ? fsh_tree_block(parser) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(compounds); i++)
        if (fsh_is_among(first->text, compounds[i].words) && fsh_tree_takes(parser, first->text))
            return compounds[i].parse(parser, first);
    FshTree *tree = fsh_tree_cpp_definition(parser);
    if (tree)
        return tree;
    parser->at = first;
    return simple_statement(parser, ";");
}

static FshTree *statement(FshTreeParser *parser)
{
    return fsh_tree_enter(parser)
               ? fsh_tree_close(parser, fsh_tree_leave(parser, bare_statement(parser)))
               : NULL;
}

/* To a semicolon, or the end of a line that closes braces. Where there may be prose, to the end of
 * any line, and only brackets that follow a name go on to their own end. */
static void skip_statement(FshTreeParser *parser, bool is_braced)
{
    bool is_code = parser->bodies > 0;
    for (bool has_ended = false; !has_ended && parser->at->kind != FSH_LEXEME_END;) {
        const FshLexeme *here = parser->at;
        bool is_skipped = bracket_step(here) > 0 && (is_braced || fsh_lexeme_is(here, "{")) &&
                          fsh_tree_skip_brackets(parser);
        if (!is_skipped)
            parser->at = here + 1;
        bool goes_on = fsh_is_among(parser->at->text, "else catch");
        bool may_end = !is_code || fsh_lexeme_is(parser->at - 1, "}");
        has_ended =
            (!goes_on && (fsh_lexeme_is(here, ";") || (may_end && parser->at->indent >= 0))) ||
            (is_braced && fsh_tree_sees(parser, "}"));
    }
}

/* A paste may end before its closing brace. */
static FshTree *statements(FshTreeParser *parser, FshTreeKind kind, bool is_braced)
{
    FshTree *all = fsh_tree_new(parser, kind, parser->at, 0);
    while (parser->at->kind != FSH_LEXEME_END && !(is_braced && fsh_tree_takes(parser, "}"))) {
        const FshLexeme *first = parser->at;
        if (!fsh_tree_add(parser, all, statement(parser))) {
            parser->at = first;
            skip_statement(parser, is_braced);
            fsh_tree_add(parser, all, fsh_tree_unread(parser, first));
        }
    }
    return all;
}

const FshTree *fsh_tree_cpp(FshTreeParser *parser)
{
    return statements(parser, FSH_TREE_BLOCK, false);
}
