/* The statements of C++ tests. A declaration reads as an assignment, and types are dropped. */
#include "import/tree.h"

enum { LONGEST_TEMPLATE = 48 };

static const char qualifiers[] = "const constexpr static inline unsigned signed typename volatile";

static FshTree *statement(FshTreeParser *parser);
static FshTree *statements(FshTreeParser *parser, bool is_braced);

static FshTree *empty_block(FshTreeParser *parser)
{
    return fsh_tree_new(parser, FSH_TREE_BLOCK, parser->at, 0);
}

static int bracket_step(const FshLexeme *lexeme)
{
    if (lexeme->kind != FSH_LEXEME_SIGN)
        return 0;
    return fsh_is_among(lexeme->text, "( [ {") - fsh_is_among(lexeme->text, ") ] }");
}

/* Goes past the bracket that closes the present one. */
static bool skip_brackets(FshTreeParser *parser)
{
    int open = 0;
    do {
        if (parser->at->kind == FSH_LEXEME_END || --parser->fuel < 0)
            return false;
        open += bracket_step(parser->at++);
    } while (open > 0);
    return true;
}

/* Tells `f<T>(` from `a < b` by what lies between the signs and after them. */
static void take_template_arguments(FshTreeParser *parser, FshTree *name, bool is_type)
{
    if (!fsh_tree_sees(parser, "<"))
        return;
    const FshLexeme *at = parser->at + 1;
    for (int open = 1; open > 0; at++) {
        bool is_word = at->kind == FSH_LEXEME_NAME || at->kind == FSH_LEXEME_NUMBER;
        if (at - parser->at > LONGEST_TEMPLATE ||
            (!is_word && !fsh_is_among(at->text, "< > >> :: * & ,")))
            return;
        open += fsh_lexeme_is(at, "<") - fsh_lexeme_is(at, ">") - 2 * fsh_lexeme_is(at, ">>");
    }
    if (is_type || fsh_is_among(at->text, "( { ::")) {
        name->type = parser->at[1].text;
        parser->at = at;
    }
}

FshTree *fsh_tree_cpp_name(FshTreeParser *parser, bool is_type)
{
    FshTree *name = NULL;
    fsh_tree_takes(parser, "::");
    do {
        if (parser->at->kind != FSH_LEXEME_NAME)
            return NULL;
        const char *scope_type = name ? name->type : NULL;
        name = name ? fsh_tree_new(parser, FSH_TREE_MEMBER, parser->at++, 1, name)
                    : fsh_tree_new(parser, FSH_TREE_NAME, parser->at++, 0);
        if (!name)
            return NULL;
        name->type = scope_type;
        take_template_arguments(parser, name, is_type);
    } while (fsh_tree_takes(parser, "::"));
    return name;
}

static void skip_words(FshTreeParser *parser, const char *words)
{
    while (parser->at->kind != FSH_LEXEME_STRING && fsh_is_among(parser->at->text, words))
        parser->at++;
}

static FshTree *type_name(FshTreeParser *parser)
{
    if (fsh_tree_sees(parser, "[") && fsh_lexeme_is(parser->at + 1, "[") && !skip_brackets(parser))
        return NULL;
    skip_words(parser, qualifiers);
    FshTree *type = fsh_tree_cpp_name(parser, true);
    skip_words(parser, "* & && const long int");
    return type;
}

static FshTree *parameters(FshTreeParser *parser)
{
    FshTree *list = fsh_tree_new(parser, FSH_TREE_LIST, parser->at, 0);
    if (!fsh_tree_takes(parser, "("))
        return list;
    while (list && !fsh_tree_takes(parser, ")")) {
        if (!type_name(parser))
            return NULL;
        const FshLexeme *name = parser->at->kind == FSH_LEXEME_NAME ? parser->at++ : parser->at - 1;
        list = fsh_tree_add(
            parser, list,
            fsh_tree_takes(parser, "=")
                ? fsh_tree_new(parser, FSH_TREE_KEYWORD, name, 1, fsh_tree_expression(parser))
                : fsh_tree_new(parser, FSH_TREE_NAME, name, 0));
        fsh_tree_takes(parser, ",");
    }
    return list;
}

static FshTree *function(FshTreeParser *parser, const FshLexeme *name)
{
    FshTree *list = parameters(parser);
    skip_words(parser, "const mutable override noexcept");
    if (!list || (fsh_tree_takes(parser, "->") && !type_name(parser)) ||
        !fsh_tree_takes(parser, "{"))
        return NULL;
    return fsh_tree_new(parser, FSH_TREE_FUNCTION, name, 2, list, statements(parser, true));
}

FshTree *fsh_tree_cpp_lambda(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    return skip_brackets(parser) ? function(parser, first) : NULL;
}

static FshTree *declared_name(FshTreeParser *parser)
{
    skip_words(parser, "* &");
    const FshLexeme *first = parser->at;
    if (fsh_tree_takes(parser, "["))
        return fsh_tree_items(parser, fsh_tree_new(parser, FSH_TREE_LIST, first, 0), "]");
    if (first->kind != FSH_LEXEME_NAME)
        return NULL;
    parser->at++;
    return fsh_tree_new(parser, FSH_TREE_NAME, first, 0);
}

/* `T x(a)`, `T x{a}` and `T x` read as `x = T(a)`, and so does `double x = a`. */
static FshTree *initializer(FshTreeParser *parser, const FshTree *type)
{
    FshTree *call = fsh_tree_new(parser, FSH_TREE_CALL, type->lexeme, 1, type);
    if (fsh_tree_takes(parser, "[")) { /* an array reads as a vector */
        call = fsh_tree_new(parser, FSH_TREE_CALL, type->lexeme, 1,
                            fsh_tree_name(parser, type->lexeme, "vector"));
        call = fsh_tree_items(parser, call, "]");
        return fsh_tree_takes(parser, "=") ? fsh_tree_expression(parser) : call;
    }
    if (fsh_tree_takes(parser, "("))
        return fsh_tree_items(parser, call, ")");
    if (fsh_tree_sees(parser, "{"))
        return fsh_tree_add(parser, call, fsh_tree_expression(parser));
    if (!fsh_tree_takes(parser, "="))
        return call;
    FshTree *value = fsh_tree_expression(parser);
    bool converts = fsh_is_among(type->name, "float double vector");
    return converts ? fsh_tree_add(parser, call, value) : value;
}

static FshTree *declaration(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    FshTree *type = type_name(parser);
    if (!type || (fsh_tree_sees(parser, "[") && !fsh_lexeme_is(type->lexeme, "auto")))
        return NULL;
    FshTree *all = fsh_tree_new(parser, FSH_TREE_BLOCK, first, 0);
    do {
        FshTree *name = declared_name(parser);
        FshTree *value = name ? initializer(parser, type) : NULL;
        FshTree *one = fsh_tree_new(parser, FSH_TREE_ASSIGN, first, 2, name, value);
        if (one)
            one->last_line = parser->at[-1].position.line;
        all = fsh_tree_add(parser, all, one);
    } while (all && fsh_tree_takes(parser, ","));
    return all;
}

/* On its own, `x++` is only its assignment. */
static FshTree *expression_statement(FshTreeParser *parser)
{
    FshTree *tree = fsh_tree_expression(parser);
    if (tree && tree->kind == FSH_TREE_OPERATOR && fsh_is_among(tree->lexeme->text, "++ --"))
        return (FshTree *)fsh_child(tree, 0);
    return fsh_tree_assignment(parser, tree);
}

static FshTree *simple_statement(FshTreeParser *parser, const char *closer)
{
    const FshLexeme *first = parser->at;
    if (fsh_tree_takes(parser, closer))
        return empty_block(parser);
    FshTree *tree = declaration(parser);
    if (!tree || !fsh_tree_sees(parser, closer)) {
        parser->at = first;
        tree = expression_statement(parser);
    }
    return fsh_tree_takes(parser, closer) ? tree : NULL;
}

static FshTree *condition(FshTreeParser *parser)
{
    skip_words(parser, "constexpr");
    FshTree *tree = fsh_tree_takes(parser, "(") ? fsh_tree_expression(parser) : NULL;
    return fsh_tree_takes(parser, ")") ? tree : NULL;
}

static FshTree *if_statement(FshTreeParser *parser, const FshLexeme *word)
{
    FshTree *test = condition(parser);
    FshTree *body = test ? statement(parser) : NULL;
    FshTree *otherwise =
        body && fsh_tree_takes(parser, "else") ? statement(parser) : empty_block(parser);
    return fsh_tree_new(parser, FSH_TREE_CHOICE, word, 3, test, body, otherwise);
}

static FshTree *while_statement(FshTreeParser *parser, const FshLexeme *word)
{
    FshTree *test = condition(parser);
    FshTree *body = test ? statement(parser) : NULL;
    return fsh_tree_new(parser, FSH_TREE_WHILE, word, 3, test, body, empty_block(parser));
}

static FshTree *for_statement(FshTreeParser *parser, const FshLexeme *word)
{
    if (!fsh_tree_takes(parser, "("))
        return NULL;
    FshTree *target = type_name(parser) ? declared_name(parser) : NULL;
    if (target && fsh_tree_takes(parser, ":")) {
        FshTree *list = fsh_tree_expression(parser);
        FshTree *body = list && fsh_tree_takes(parser, ")") ? statement(parser) : NULL;
        return fsh_tree_new(parser, FSH_TREE_FOR_EACH, word, 3, target, list, body);
    }
    parser->at = word + 2;
    FshTree *start = simple_statement(parser, ";");
    FshTree *test = start ? simple_statement(parser, ";") : NULL;
    FshTree *step = test ? simple_statement(parser, ")") : NULL;
    FshTree *body = step ? statement(parser) : NULL;
    FshTree *loop = fsh_tree_new(parser, FSH_TREE_WHILE, word, 3, test, body, step);
    if (loop)
        loop->last_line = parser->at[-1].position.line;
    return fsh_tree_new(parser, FSH_TREE_BLOCK, word, 2, start, loop);
}

static FshTree *jump_statement(FshTreeParser *parser, const FshLexeme *word)
{
    FshTree *tree;
    if (fsh_lexeme_is(word, "return"))
        tree = fsh_tree_new(parser, FSH_TREE_RETURN, word, 1,
                            fsh_tree_sees(parser, ";") ? fsh_tree_name(parser, word, "None")
                                                       : fsh_tree_expression(parser));
    else
        tree = fsh_tree_new(
            parser, fsh_lexeme_is(word, "break") ? FSH_TREE_BREAK : FSH_TREE_CONTINUE, word, 0);
    return fsh_tree_takes(parser, ";") ? tree : NULL;
}

static FshTree *block_statement(FshTreeParser *parser, const FshLexeme *word)
{
    if (fsh_lexeme_is(word, "{"))
        return statements(parser, true);
    if (parser->at->kind == FSH_LEXEME_NAME) /* of a namespace */
        fsh_tree_cpp_name(parser, true);
    return fsh_tree_takes(parser, "{") ? statements(parser, true) : NULL;
}

static FshTree *using_statement(FshTreeParser *parser, const FshLexeme *word G_GNUC_UNUSED)
{
    while (parser->at->indent < 0 && !fsh_tree_sees(parser, ";"))
        parser->at++;
    return fsh_tree_takes(parser, ";") ? empty_block(parser) : NULL;
}

/* `TEST_F(Suite, Name) {` or `Type name(...) {`, as the assignment of a function to its name. */
static FshTree *function_definition(FshTreeParser *parser)
{
    bool is_test = fsh_is_among(parser->at->text, "TEST TEST_F TEST_P");
    if (!is_test && !type_name(parser))
        return NULL;
    const FshLexeme *name = parser->at;
    if (name->kind != FSH_LEXEME_NAME || !fsh_lexeme_is(++parser->at, "("))
        return NULL;
    const FshLexeme *suite = parser->at + 1;
    if (is_test) {
        if (!skip_brackets(parser))
            return NULL;
        name = parser->at - 2;
    }
    FshTree *tree = function(parser, name);
    if (tree && is_test)
        tree->type = suite->text;
    return fsh_tree_new(parser, FSH_TREE_ASSIGN, name, 2,
                        fsh_tree_new(parser, FSH_TREE_NAME, name, 0), tree);
}

static FshTree *bare_statement(FshTreeParser *parser)
{
    static const struct {
        const char *words;
        FshTree *(*parse)(FshTreeParser *parser, const FshLexeme *word);
    } compounds[] = {
        {"if", if_statement},
        {"for", for_statement},
        {"while", while_statement},
        {"return break continue", jump_statement},
        {"{ namespace try", block_statement},
        {"using", using_statement},
    };
    const FshLexeme *first = parser->at;
    if (first->kind == FSH_LEXEME_DIRECTIVE)
        return fsh_tree_new(parser, FSH_TREE_DIRECTIVE, parser->at++, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(compounds); i++)
        if (fsh_is_among(first->text, compounds[i].words) && fsh_tree_takes(parser, first->text))
            return compounds[i].parse(parser, first);
    FshTree *tree = function_definition(parser);
    if (tree)
        return tree;
    parser->at = first;
    return simple_statement(parser, ";");
}

static FshTree *statement(FshTreeParser *parser)
{
    FshTree *tree = fsh_tree_enter(parser) ? fsh_tree_leave(parser, bare_statement(parser)) : NULL;
    if (tree)
        tree->last_line = parser->at[-1].position.line;
    return tree;
}

/* To the end of the line. Within braces, brackets that the line opens go on to their own end. */
static void skip_statement(FshTreeParser *parser, bool is_braced)
{
    do {
        const FshLexeme *here = parser->at;
        if (!is_braced || bracket_step(here) <= 0 || !skip_brackets(parser))
            parser->at = here + 1;
    } while (parser->at->indent < 0 && !fsh_lexeme_is(parser->at - 1, ";") &&
             !(is_braced && fsh_tree_sees(parser, "}")));
}

/* A paste may end before its closing brace. */
static FshTree *statements(FshTreeParser *parser, bool is_braced)
{
    FshTree *all = empty_block(parser);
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
    return statements(parser, false);
}
