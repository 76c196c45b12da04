#include "nvfuser/syntax/cpp_declaration.h"

#include "nvfuser/syntax/expression.h"

enum { LONGEST_TEMPLATE = 64 };

static const char qualifiers[] =
    "const constexpr static inline typename volatile virtual explicit mutable thread_local";
static const char integer_words[] = "unsigned signed long short int char";
static const char statement_words[] = "return goto throw delete new else case co_return operator";

/* Tells `f<T>(` from `a < b` by what lies between the signs and after them. */
static const FshLexeme *template_end(const FshLexeme *first, bool is_type)
{
    const FshLexeme *at = first + 1;
    int round = 0;
    for (int open = 1; open > 0; at++) {
        bool is_word = at->kind == FSH_LEXEME_NAME || at->kind == FSH_LEXEME_NUMBER;
        round += fsh_lexeme_is(at, "(") - fsh_lexeme_is(at, ")");
        if (at - first > LONGEST_TEMPLATE || round < 0 ||
            (!is_word && !fsh_is_among(at->text, "< > >> :: * & , ( ) + - /")))
            return NULL;
        open += fsh_lexeme_is(at, "<") - fsh_lexeme_is(at, ">") - 2 * fsh_lexeme_is(at, ">>");
    }
    return !round && (is_type || fsh_is_among(at->text, "( { ::")) ? at : NULL;
}

void fsh_tree_cpp_types(FshTreeParser *parser, FshTree *name, bool is_type)
{
    const FshLexeme *end = fsh_tree_sees(parser, "<") ? template_end(parser->at, is_type) : NULL;
    if (!end || !fsh_tree_enter(parser))
        return;
    name->types = (FshTreeList){0};
    do {
        const FshLexeme *first = ++parser->at;
        FshTree *argument = fsh_tree_cpp_type(parser);
        if (!argument || (parser->at < end && !fsh_is_among(parser->at->text, ", > >> ("))) {
            parser->at = first;
            argument = fsh_tree_sum(parser);
        }
        if (!argument)
            break;
        FSH_PUSH(parser->arena, name->types, argument);
    } while (parser->at < end && fsh_tree_sees(parser, ","));
    name->type = name->types.count ? name->types.items[0]->name : NULL;
    parser->at = end;
    fsh_tree_leave(parser, name);
}

FshTree *fsh_tree_cpp_name(FshTreeParser *parser, bool is_type)
{
    FshTree *name = NULL;
    fsh_tree_takes(parser, "::");
    do {
        if (parser->at->kind != FSH_LEXEME_NAME || fsh_is_among(parser->at->text, statement_words))
            return NULL;
        const FshTree *scope = name;
        name = scope ? fsh_tree_new(parser, FSH_TREE_MEMBER, parser->at++, 1, scope)
                     : fsh_tree_new(parser, FSH_TREE_NAME, parser->at++, 0);
        if (!name)
            return NULL;
        name->type = scope ? scope->type : NULL;
        fsh_tree_cpp_types(parser, name, is_type);
    } while (fsh_tree_takes(parser, "::"));
    return name;
}

static bool takes_word(FshTreeParser *parser, const char *words)
{
    return fsh_is_among(parser->at->text, words) && fsh_tree_takes(parser, parser->at->text);
}

static void take_marks(FshTreeParser *parser, FshTree *type)
{
    while (takes_word(parser, "* & && const")) {
        const char *mark = parser->at[-1].text;
        type->is_pointer |= *mark == '*';
        type->is_reference |= *mark == '&';
        if (*mark != '&')
            type->is_const = *mark != '*';
    }
}

static FshTree *base_type(FshTreeParser *parser)
{
    if (fsh_tree_sees(parser, "[") && fsh_lexeme_is(parser->at + 1, "[") &&
        !fsh_tree_skip_brackets(parser))
        return NULL;
    bool is_const = false;
    bool is_static = false;
    while (takes_word(parser, qualifiers)) {
        is_const |= g_str_has_prefix(parser->at[-1].text, "const");
        is_static |= fsh_lexeme_is(parser->at - 1, "static");
    }
    FshTree *type = fsh_tree_cpp_name(parser, true);
    while (type && fsh_is_among(type->name, integer_words) && takes_word(parser, integer_words))
        continue;
    if (type) {
        type->is_const = is_const;
        type->is_static = is_static;
    }
    return type;
}

/* A copy of `base` with the stars and ampersands that follow. */
static FshTree *marked(FshTreeParser *parser, const FshTree *base)
{
    FshTree *type = base ? fsh_arena_copy(parser->arena, base, sizeof *base) : NULL;
    if (type)
        take_marks(parser, type);
    return type;
}

FshTree *fsh_tree_cpp_type(FshTreeParser *parser)
{
    return marked(parser, base_type(parser));
}

FshTree *fsh_tree_cpp_construction(FshTreeParser *parser, const FshTree *type)
{
    FshTree *call = fsh_tree_new(parser, FSH_TREE_CALL, type->lexeme, 1, type);
    if (!call)
        return NULL;
    call->is_braced = fsh_tree_takes(parser, "{");
    if (call->is_braced || fsh_tree_takes(parser, "("))
        return fsh_tree_items(parser, call, call->is_braced ? "}" : ")");
    return NULL;
}

static FshTree *declared_name(FshTreeParser *parser, const FshTree *type)
{
    const FshLexeme *first = parser->at;
    FshTree *name = NULL;
    if (type && fsh_lexeme_is(type->lexeme, "auto") && fsh_tree_takes(parser, "["))
        name = fsh_tree_items(parser, fsh_tree_new(parser, FSH_TREE_LIST, first, 0), "]");
    else if (type && first->kind == FSH_LEXEME_NAME)
        name = fsh_tree_new(parser, FSH_TREE_NAME, parser->at++, 0);
    if (name)
        name->declared = type;
    return name;
}

FshTree *fsh_tree_cpp_variable(FshTreeParser *parser)
{
    return declared_name(parser, fsh_tree_cpp_type(parser));
}

/* `T x[n]` reads as `array<T, n> x`. */
static bool take_bounds(FshTreeParser *parser, FshTree *name)
{
    if (!fsh_tree_takes(parser, "["))
        return true;
    FshTree *array = fsh_tree_name(parser, name->lexeme, "array");
    array->is_plain_array = true;
    array->is_const = name->declared->is_const;
    array->is_static = name->declared->is_static;
    FSH_PUSH(parser->arena, array->types, name->declared);
    name->declared = array;
    if (fsh_tree_takes(parser, "]"))
        return true;
    FSH_PUSH(parser->arena, array->types, fsh_tree_expression(parser));
    return FSH_LAST(array->types) && fsh_tree_takes(parser, "]");
}

static FshTree *declarator(FshTreeParser *parser, const FshTree *base)
{
    FshTree *name = declared_name(parser, marked(parser, base));
    if (!name || !take_bounds(parser, name))
        return NULL;
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_DECLARE, base->lexeme, 1, name);
    if (fsh_tree_takes(parser, "="))
        tree = fsh_tree_add(parser, tree, fsh_tree_expression(parser));
    else if (fsh_tree_sees(parser, "(") || fsh_tree_sees(parser, "{"))
        tree = fsh_tree_add(parser, tree, fsh_tree_cpp_construction(parser, name->declared));
    return fsh_tree_close(parser, tree);
}

FshTree *fsh_tree_cpp_declaration(FshTreeParser *parser)
{
    FshTree *all = fsh_tree_block(parser);
    const FshTree *base = base_type(parser);
    if (!base)
        return NULL;
    do
        all = fsh_tree_add(parser, all, declarator(parser, base));
    while (all && fsh_tree_takes(parser, ","));
    return all;
}

static FshTree *parameters(FshTreeParser *parser)
{
    FshTree *list = fsh_tree_new(parser, FSH_TREE_LIST, parser->at, 0);
    if (!fsh_tree_takes(parser, "("))
        return list;
    while (list && !fsh_tree_takes(parser, ")")) {
        const FshTree *type = fsh_tree_cpp_type(parser);
        if (!type)
            return NULL;
        bool is_named = parser->at->kind == FSH_LEXEME_NAME;
        const FshLexeme *name = is_named ? parser->at++ : type->lexeme;
        FshTree *parameter =
            fsh_tree_takes(parser, "=")
                ? fsh_tree_new(parser, FSH_TREE_KEYWORD, name, 1, fsh_tree_expression(parser))
                : fsh_tree_new(parser, FSH_TREE_NAME, name, 0);
        if (!parameter || !(fsh_tree_takes(parser, ",") || fsh_tree_sees(parser, ")")))
            return NULL;
        parameter->name = is_named ? parameter->name : "";
        parameter->declared = type;
        list = fsh_tree_add(parser, list, parameter);
    }
    return list;
}

/* A constructor's `: field(value)` are the first statements of its body. */
static FshTree *initializers(FshTreeParser *parser)
{
    FshTree *all = fsh_tree_block(parser);
    for (bool has_more = fsh_tree_takes(parser, ":"); all && has_more;
         has_more = fsh_tree_takes(parser, ",")) {
        FshTree *field = fsh_tree_cpp_name(parser, true);
        all = fsh_tree_add(parser, all,
                           field ? fsh_tree_new(parser, FSH_TREE_INITIALIZE, field->lexeme, 1,
                                                fsh_tree_cpp_construction(parser, field))
                                 : NULL);
    }
    return all;
}

static FshTree *function(FshTreeParser *parser, const FshLexeme *name, const FshTree *result)
{
    FshTree *list = parameters(parser);
    while (takes_word(parser, "const mutable override final noexcept"))
        continue;
    if (!list || (fsh_tree_takes(parser, "->") && !(result = fsh_tree_cpp_type(parser))))
        return NULL;
    FshTree *body = initializers(parser);
    if (body)
        body = fsh_tree_add(parser, body, fsh_tree_cpp_body(parser));
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_FUNCTION, name, 2, list, body);
    if (tree)
        tree->declared = result;
    return fsh_tree_close(parser, tree);
}

/* A name, or a keyword with its value; `=` and `&` alone are names too. */
static FshTree *capture(FshTreeParser *parser)
{
    bool is_reference = fsh_tree_takes(parser, "&");
    const FshLexeme *name = parser->at;
    if (is_reference && name->kind != FSH_LEXEME_NAME)
        return fsh_tree_new(parser, FSH_TREE_NAME, name - 1, 0);
    if (name->kind != FSH_LEXEME_NAME && !fsh_lexeme_is(name, "="))
        return NULL;
    parser->at++;
    FshTree *tree = fsh_tree_takes(parser, "=") ? fsh_tree_new(parser, FSH_TREE_KEYWORD, name, 1,
                                                               fsh_tree_expression(parser))
                                                : fsh_tree_new(parser, FSH_TREE_NAME, name, 0);
    if (tree)
        tree->is_reference = is_reference;
    return tree;
}

FshTree *fsh_tree_cpp_lambda(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at++;
    FshTree *captures = fsh_tree_new(parser, FSH_TREE_LIST, first, 0);
    while (captures && !fsh_tree_takes(parser, "]")) {
        captures = fsh_tree_add(parser, captures, capture(parser));
        fsh_tree_takes(parser, ",");
    }
    return captures ? fsh_tree_add(parser, function(parser, first, NULL), captures) : NULL;
}

FshTree *fsh_tree_cpp_macro(FshTreeParser *parser, const FshTree *name)
{
    const FshLexeme *open = parser->at++;
    FshTree *call = fsh_tree_new(parser, FSH_TREE_CALL, name->lexeme, 1, name);
    FshTree *code =
        fsh_tree_sees(parser, "{") ? fsh_tree_cpp_body(parser) : fsh_tree_cpp_declaration(parser);
    if (code && (fsh_tree_takes(parser, ",") || fsh_tree_sees(parser, ")"))) {
        FshTree *none = fsh_tree_new(parser, FSH_TREE_LIST, open, 0);
        call = fsh_tree_add(parser, call,
                            fsh_tree_close(parser, fsh_tree_new(parser, FSH_TREE_FUNCTION, open, 3,
                                                                none, code, none)));
    } else {
        parser->at = open + 1;
    }
    return fsh_tree_items(parser, call, ")");
}

/* `TEST_F(Suite, Name)`, where the name may begin with a digit. */
static FshTree *test(FshTreeParser *parser)
{
    const FshLexeme *suite = ++parser->at + 1;
    if (!fsh_tree_sees(parser, "(") || !fsh_tree_skip_brackets(parser))
        return NULL;
    const FshLexeme *name = parser->at - 2;
    FshTree *tree = function(parser, name, NULL);
    if (tree)
        tree->type = suite->text;
    return fsh_tree_new(parser, FSH_TREE_DEFINE, name, 2,
                        fsh_tree_new(parser, FSH_TREE_NAME, name, 0), tree);
}

FshTree *fsh_tree_cpp_definition(FshTreeParser *parser)
{
    if (fsh_is_among(parser->at->text, "TEST TEST_F TEST_P"))
        return test(parser);
    FshTree *result = fsh_tree_cpp_type(parser);
    bool is_constructor = parser->bodies && fsh_tree_sees(parser, "(");
    FshTree *name = is_constructor || !result ? result : fsh_tree_cpp_name(parser, true);
    if (!name || !fsh_tree_sees(parser, "("))
        return NULL;
    return fsh_tree_new(parser, FSH_TREE_DEFINE, name->lexeme, 2, name,
                        function(parser, name->lexeme, is_constructor ? NULL : result));
}
