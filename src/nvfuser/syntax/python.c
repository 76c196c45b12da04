#include "nvfuser/syntax/python.h"

#include "nvfuser/syntax/expression.h"

static FshTree *block(FshTreeParser *parser, int outer_indent);
static FshTree *statement(FshTreeParser *parser);

static void skip_line(FshTreeParser *parser)
{
    do
        parser->at++;
    while (parser->at->indent < 0);
}

static FshTree *optional_tuple(FshTreeParser *parser)
{
    return parser->at->indent < 0 && !fsh_tree_sees(parser, ";")
               ? fsh_tree_tuple(parser)
               : fsh_tree_name(parser, parser->at - 1, "None");
}

static FshTree *keyword_statement(FshTreeParser *parser, const FshLexeme *word)
{
    if (fsh_lexeme_is(word, "return"))
        return fsh_tree_new(parser, FSH_TREE_RETURN, word, 1, optional_tuple(parser));
    if (fsh_lexeme_is(word, "del"))
        return fsh_tree_new(parser, FSH_TREE_DELETE, word, 1, fsh_tree_targets(parser));
    if (fsh_is_among(word->text, "global nonlocal"))
        return fsh_tree_new(parser, FSH_TREE_OUTER, word, 1, fsh_tree_targets(parser));
    if (fsh_lexeme_is(word, "assert")) {
        FshTree *test = fsh_tree_expression(parser);
        if (test && fsh_tree_takes(parser, ",") && !fsh_tree_expression(parser))
            return NULL;
        return fsh_tree_new(parser, FSH_TREE_CALL, word, 2, fsh_tree_name(parser, word, "assert"),
                            test);
    }
    if (fsh_lexeme_is(word, "raise")) {
        bool is_read = optional_tuple(parser) &&
                       (!fsh_tree_takes(parser, "from") || fsh_tree_expression(parser));
        return is_read ? fsh_tree_new(parser, FSH_TREE_RAISE, word, 0) : NULL;
    }
    if (fsh_lexeme_is(word, "pass"))
        return fsh_tree_block(parser);
    return fsh_tree_new(parser, fsh_lexeme_is(word, "break") ? FSH_TREE_BREAK : FSH_TREE_CONTINUE,
                        word, 0);
}

static FshTree *simple_statement(FshTreeParser *parser)
{
    if (parser->at->kind == FSH_LEXEME_NAME &&
        fsh_is_among(parser->at->text,
                     "return del global nonlocal assert raise pass break continue"))
        return keyword_statement(parser, parser->at++);
    FshTree *tree = fsh_tree_tuple(parser);
    if (tree && fsh_tree_takes(parser, ":")) { /* an annotation */
        if (!fsh_tree_expression(parser))
            return NULL;
        if (!fsh_tree_sees(parser, "="))
            return parser->bodies ? fsh_tree_block(parser) : NULL;
    }
    return fsh_tree_assignment(parser, tree);
}

static FshTree *simple_statements(FshTreeParser *parser)
{
    FshTree *statements = fsh_tree_block(parser);
    do
        statements =
            fsh_tree_add(parser, statements, fsh_tree_close(parser, simple_statement(parser)));
    while (statements && fsh_tree_takes(parser, ";") && parser->at->indent < 0);
    return parser->at->indent >= 0 ? statements : NULL;
}

static FshTree *suite(FshTreeParser *parser, int indent)
{
    if (!fsh_tree_takes(parser, ":"))
        return NULL;
    return parser->at->indent < 0 ? simple_statements(parser) : block(parser, indent);
}

static FshTree *body_of(FshTreeParser *parser, int indent)
{
    parser->bodies++;
    FshTree *body = suite(parser, indent);
    parser->bodies--;
    return body;
}

static bool takes_clause(FshTreeParser *parser, int indent, const char *word)
{
    bool is_there = parser->at->indent == indent && fsh_lexeme_is(parser->at, word);
    parser->at += is_there;
    return is_there;
}

static FshTree *optional_clause(FshTreeParser *parser, int indent, const char *word)
{
    return takes_clause(parser, indent, word) ? suite(parser, indent) : fsh_tree_block(parser);
}

static FshTree *function(FshTreeParser *parser, int indent)
{
    const FshLexeme *name = parser->at;
    if (name->kind != FSH_LEXEME_NAME || !fsh_lexeme_is(name + 1, "("))
        return NULL;
    parser->at += 2;
    FshTree *parameters = fsh_tree_parameters(parser, ")");
    if (!parameters || (fsh_tree_takes(parser, "->") && !fsh_tree_expression(parser)))
        return NULL;
    FshTree *tree =
        fsh_tree_new(parser, FSH_TREE_FUNCTION, name, 2, parameters, body_of(parser, indent));
    return fsh_tree_new(parser, FSH_TREE_DEFINE, name, 2,
                        fsh_tree_new(parser, FSH_TREE_NAME, name, 0), fsh_tree_close(parser, tree));
}

static FshTree *class_statement(FshTreeParser *parser, int indent)
{
    const FshLexeme *name = parser->at;
    if (name->kind != FSH_LEXEME_NAME)
        return NULL;
    FshTree *bases = fsh_tree_new(parser, FSH_TREE_LIST, parser->at++, 0);
    if (fsh_tree_takes(parser, "("))
        bases = fsh_tree_items(parser, bases, ")");
    return bases ? fsh_tree_new(parser, FSH_TREE_CLASS, name, 2, bases, body_of(parser, indent))
                 : NULL;
}

static FshTree *decorated(FshTreeParser *parser, int indent G_GNUC_UNUSED)
{
    const FshLexeme *sign = parser->at - 1;
    FshTree *decorator = fsh_tree_expression(parser);
    if (!decorator || !fsh_is_among(parser->at->text, "@ def class") || !fsh_tree_enter(parser))
        return NULL;
    return fsh_tree_new(parser, FSH_TREE_DECORATED, sign, 2, decorator,
                        fsh_tree_leave(parser, statement(parser)));
}

static FshTree *if_statement(FshTreeParser *parser, int indent)
{
    if (!fsh_tree_enter(parser))
        return NULL;
    const FshLexeme *word = parser->at - 1;
    FshTree *condition = fsh_tree_expression(parser);
    FshTree *body = condition ? suite(parser, indent) : NULL;
    FshTree *otherwise = !body ? NULL
                         : takes_clause(parser, indent, "elif")
                             ? if_statement(parser, indent)
                             : optional_clause(parser, indent, "else");
    return fsh_tree_leave(
        parser, fsh_tree_new(parser, FSH_TREE_CHOICE, word, 3, condition, body, otherwise));
}

static FshTree *for_statement(FshTreeParser *parser, int indent)
{
    const FshLexeme *word = parser->at - 1;
    FshTree *target = fsh_tree_targets(parser);
    FshTree *list = target && fsh_tree_takes(parser, "in") ? fsh_tree_tuple(parser) : NULL;
    FshTree *body = list ? suite(parser, indent) : NULL;
    return fsh_tree_new(parser, FSH_TREE_FOR_EACH, word, 4, target, list, body,
                        body ? optional_clause(parser, indent, "else") : NULL);
}

static FshTree *while_statement(FshTreeParser *parser, int indent)
{
    const FshLexeme *word = parser->at - 1;
    FshTree *condition = fsh_tree_expression(parser);
    FshTree *body = condition ? suite(parser, indent) : NULL;
    FshTree *otherwise = body ? optional_clause(parser, indent, "else") : NULL;
    return fsh_tree_new(parser, FSH_TREE_WHILE, word, 4, condition, body, fsh_tree_block(parser),
                        otherwise);
}

static FshTree *match_case(FshTreeParser *parser)
{
    const FshLexeme *word = parser->at++;
    FshTree *pattern = fsh_tree_targets(parser);
    if (pattern && fsh_tree_takes(parser, "as")) {
        const FshLexeme *sign = parser->at - 1;
        pattern =
            fsh_tree_new(parser, FSH_TREE_OPERATOR, sign, 2, pattern, fsh_tree_targets(parser));
    }
    FshTree *guard = pattern && fsh_tree_takes(parser, "if") ? fsh_tree_expression(parser)
                                                             : fsh_tree_name(parser, word, "True");
    FshTree *body = pattern && guard ? suite(parser, word->indent) : NULL;
    return fsh_tree_new(parser, FSH_TREE_CASE, word, 3, pattern, guard, body);
}

/* `match` is a keyword only where cases follow. */
static FshTree *match_statement(FshTreeParser *parser, int indent)
{
    const FshLexeme *word = parser->at - 1;
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_MATCH, word, 1, fsh_tree_tuple(parser));
    if (!tree || !fsh_tree_takes(parser, ":") || !fsh_lexeme_is(parser->at, "case")) {
        parser->at = word;
        return simple_statements(parser);
    }
    while (tree && parser->at->indent > indent)
        tree = fsh_tree_add(parser, tree,
                            fsh_lexeme_is(parser->at, "case") ? match_case(parser) : NULL);
    return tree;
}

/* `with A as B: C` reads as `B = A; C`. */
static FshTree *with_statement(FshTreeParser *parser, int indent)
{
    FshTree *statements = fsh_tree_block(parser);
    do {
        FshTree *value = fsh_tree_expression(parser);
        if (value && fsh_tree_takes(parser, "as"))
            value = fsh_tree_new(parser, FSH_TREE_ASSIGN, value->lexeme, 2,
                                 fsh_tree_expression(parser), value);
        statements = fsh_tree_add(parser, statements, fsh_tree_close(parser, value));
    } while (statements && fsh_tree_takes(parser, ","));
    return statements ? fsh_tree_add(parser, statements, suite(parser, indent)) : NULL;
}

static FshTree *try_statement(FshTreeParser *parser, int indent)
{
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_TRY, parser->at - 1, 0);
    tree = fsh_tree_add(parser, tree, suite(parser, indent));
    FshTree *handlers = fsh_tree_block(parser);
    while (tree && handlers && takes_clause(parser, indent, "except")) {
        while (parser->at->indent < 0 && !fsh_tree_sees(parser, ":"))
            parser->at++;
        handlers = fsh_tree_add(parser, handlers, suite(parser, indent));
    }
    tree = fsh_tree_add(parser, tree, handlers);
    tree = tree ? fsh_tree_add(parser, tree, optional_clause(parser, indent, "else")) : NULL;
    return tree ? fsh_tree_add(parser, tree, optional_clause(parser, indent, "finally")) : NULL;
}

/* What is imported needs no definition, but `import numpy as np` gives it another name. */
static FshTree *import_statement(FshTreeParser *parser, int indent G_GNUC_UNUSED)
{
    FshTree *aliases = fsh_tree_block(parser);
    for (bool is_open = false; parser->at->indent < 0 || (is_open && parser->at->indent > 0);) {
        const FshLexeme *at = parser->at++;
        is_open = (is_open || fsh_lexeme_is(at, "(")) && !fsh_lexeme_is(at, ")");
        if (fsh_lexeme_is(at, "as") && at[1].kind == FSH_LEXEME_NAME)
            fsh_tree_add(parser, aliases,
                         fsh_tree_new(parser, FSH_TREE_ALIAS, at + 1, 1,
                                      fsh_tree_new(parser, FSH_TREE_NAME, at - 1, 0)));
    }
    if (fsh_lexeme_is(parser->at, ")"))
        skip_line(parser);
    return aliases;
}

static FshTree *statement(FshTreeParser *parser)
{
    static const struct {
        const char *word;
        FshTree *(*parse)(FshTreeParser *parser, int indent);
    } compounds[] = {
        {"def", function},          {"class", class_statement},   {"@", decorated},
        {"if", if_statement},       {"for", for_statement},       {"while", while_statement},
        {"match", match_statement}, {"with", with_statement},     {"try", try_statement},
        {"from", import_statement}, {"import", import_statement},
    };
    const FshLexeme *first = parser->at;
    if (first->kind == FSH_LEXEME_DIRECTIVE)
        return fsh_tree_new(parser, FSH_TREE_DIRECTIVE, parser->at++, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(compounds); i++)
        if (fsh_lexeme_is(first, compounds[i].word)) {
            parser->at++;
            return compounds[i].parse(parser, first->indent);
        }
    return simple_statements(parser);
}

/* Code takes along the lines that are indented under it, since it may decide whether they run. */
static FshTree *unread(FshTreeParser *parser, const FshLexeme *first)
{
    parser->at = first;
    skip_line(parser);
    FshTree *tree = fsh_tree_unread(parser, first);
    bool opens = fsh_lexeme_is(parser->at - 1, ":") || parser->bodies;
    if (tree->kind == FSH_TREE_PROSE || !opens)
        return tree;
    while (parser->at->kind != FSH_LEXEME_END &&
           (parser->at->indent > first->indent || fsh_is_among(parser->at->text, ") ] }")))
        skip_line(parser);
    return fsh_tree_unread(parser, first);
}

static FshTree *block(FshTreeParser *parser, int outer_indent)
{
    FshTree *statements = fsh_tree_block(parser);
    while (parser->at->kind != FSH_LEXEME_END && parser->at->indent > outer_indent) {
        const FshLexeme *first = parser->at;
        FshTree *tree = fsh_tree_enter(parser) ? fsh_tree_leave(parser, statement(parser)) : NULL;
        if (!fsh_tree_add(parser, statements, fsh_tree_close(parser, tree)))
            fsh_tree_add(parser, statements, unread(parser, first));
    }
    return statements;
}

const FshTree *fsh_tree_python(FshTreeParser *parser)
{
    return block(parser, -1);
}
