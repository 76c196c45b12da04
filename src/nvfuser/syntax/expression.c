#include "nvfuser/syntax/expression.h"

#include "nvfuser/syntax/cpp_declaration.h"

enum { NOT_LEVEL = 3, COMPARISON_LEVEL = 4, SUM_LEVEL = 10, UNARY_LEVEL = 12, POWER_LEVEL = 13 };

/* Dumps bracket all that they print, and go by Python's. */
static const char *const python_levels[POWER_LEVEL + 1] = {
    "",    "or ||",      "and &&", "",   "== != < <= > >= in is", "", "|", "^", "&", "<< >>",
    "+ -", "* / // % @", "",       "**",
};
static const char *const cpp_levels[POWER_LEVEL + 1] = {
    "", "|| or", "&& and", "|", "^", "&", "== !=", "< <= > >=", "", "<< >>", "+ -", "* / %", "", "",
};

static const char cast_types[] =
    "int int64_t int32_t uint64_t uint32_t size_t unsigned long float double bool void "
    "nvfuser_index_t __half __bfloat";

static FshTree *binary(FshTreeParser *parser, int least_level);

static bool is_python(const FshTreeParser *parser)
{
    return parser->dialect == FSH_PASTE_PYTHON;
}

static FshTree *named(FshTree *tree, const char *name)
{
    if (tree)
        tree->name = name;
    return tree;
}

/* The `for`s and `if`s of a comprehension, as statements around its item. */
static FshTree *clauses(FshTreeParser *parser, FshTree *item)
{
    const FshLexeme *word = parser->at;
    if (!fsh_tree_takes(parser, "for") && !fsh_tree_takes(parser, "if"))
        return fsh_tree_new(parser, FSH_TREE_YIELD, item->lexeme, 1, item);
    bool is_loop = fsh_lexeme_is(word, "for");
    FshTree *target = is_loop ? fsh_tree_targets(parser) : NULL;
    FshTree *value = !is_loop || fsh_tree_takes(parser, "in") ? binary(parser, 1) : NULL;
    if (!value || !fsh_tree_enter(parser))
        return NULL;
    FshTree *body = fsh_tree_leave(parser, clauses(parser, item));
    return is_loop ? fsh_tree_new(parser, FSH_TREE_FOR_EACH, word, 3, target, value, body)
                   : fsh_tree_new(parser, FSH_TREE_CHOICE, word, 3, value, body,
                                  fsh_tree_block(parser));
}

static FshTree *range_part(FshTreeParser *parser)
{
    if (fsh_is_among(parser->at->text, ": , ]"))
        return fsh_tree_name(parser, parser->at, "None");
    return fsh_tree_expression(parser);
}

static FshTree *subscript(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    FshTree *start = range_part(parser);
    if (!start || !fsh_tree_takes(parser, ":"))
        return start;
    FshTree *stop = range_part(parser);
    fsh_tree_takes(parser, ":");
    return fsh_tree_new(parser, FSH_TREE_RANGE, first, 3, start, stop, range_part(parser));
}

static FshTree *item(FshTreeParser *parser, FshTreeKind container)
{
    const FshLexeme *first = parser->at;
    if (container == FSH_TREE_INDEX && is_python(parser))
        return subscript(parser);
    if (parser->dialect == FSH_PASTE_CPP && fsh_lexeme_is(first, ","))
        return fsh_tree_name(parser, first, "None"); /* a macro's empty argument */
    bool is_designated = parser->dialect == FSH_PASTE_CPP && fsh_tree_takes(parser, ".");
    first = parser->at;
    if (first->kind == FSH_LEXEME_NAME && fsh_lexeme_is(first + 1, "=") &&
        (is_designated || parser->dialect != FSH_PASTE_CPP)) {
        parser->at += 2;
        return fsh_tree_new(parser, FSH_TREE_KEYWORD, first, 1, fsh_tree_expression(parser));
    }
    if (is_python(parser) && (fsh_tree_takes(parser, "*") || fsh_tree_takes(parser, "**")))
        return fsh_tree_new(parser, FSH_TREE_SPREAD, first, 1, fsh_tree_expression(parser));
    FshTree *value = is_designated ? NULL : fsh_tree_expression(parser);
    if (!value || !is_python(parser))
        return value;
    if (fsh_tree_takes(parser, ":"))
        value = named(
            fsh_tree_new(parser, FSH_TREE_LIST, first, 2, value, fsh_tree_expression(parser)), ":");
    else if (fsh_tree_takes(parser, "as")) /* in a pattern */
        value = fsh_tree_new(parser, FSH_TREE_OPERATOR, parser->at - 1, 2, value,
                             fsh_tree_expression(parser));
    if (value && fsh_tree_sees(parser, "for"))
        return named(fsh_tree_new(parser, FSH_TREE_COMPREHENSION, first, 1, clauses(parser, value)),
                     "");
    return value;
}

FshTree *fsh_tree_items(FshTreeParser *parser, FshTree *tree, const char *closer)
{
    parser->brackets++;
    while (tree && !fsh_tree_takes(parser, closer)) {
        tree = fsh_tree_add(parser, tree, item(parser, tree->kind));
        /* Dumps leave out some commas. */
        if (!fsh_tree_takes(parser, ",") && parser->dialect != FSH_PASTE_DUMP &&
            !fsh_tree_sees(parser, closer))
            tree = NULL;
    }
    parser->brackets--;
    return tree;
}

static FshTree *bracketed(FshTreeParser *parser, const char *closer)
{
    FshTree *list = fsh_tree_new(parser, FSH_TREE_LIST, parser->at++, 0);
    list = fsh_tree_items(parser, list, closer);
    if (list && list->children.count > 1 && *closer == ')' && parser->dialect == FSH_PASTE_CPP)
        return NULL; /* the comma operator */
    if (!list || list->children.count != 1)
        return list;
    FshTree *only = (FshTree *)fsh_child(list, 0);
    if (only->kind == FSH_TREE_COMPREHENSION && !*only->name)
        return named(only, list->name);
    return *closer == ')' && !fsh_lexeme_is(parser->at - 2, ",") ? only : list;
}

static FshTree *parameter(FshTreeParser *parser, bool has_annotation)
{
    const FshLexeme *first = parser->at;
    bool is_starred = fsh_tree_takes(parser, "*") || fsh_tree_takes(parser, "**");
    const FshLexeme *name = parser->at;
    if (name->kind != FSH_LEXEME_NAME && !is_starred)
        return NULL;
    parser->at += name->kind == FSH_LEXEME_NAME;
    if (has_annotation && fsh_tree_takes(parser, ":") && !fsh_tree_expression(parser))
        return NULL;
    if (fsh_tree_takes(parser, "="))
        return fsh_tree_new(parser, FSH_TREE_KEYWORD, name, 1, fsh_tree_expression(parser));
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_NAME, name, 0);
    return is_starred ? fsh_tree_new(parser, FSH_TREE_SPREAD, first, 1, tree) : tree;
}

FshTree *fsh_tree_parameters(FshTreeParser *parser, const char *closer)
{
    FshTree *parameters = fsh_tree_new(parser, FSH_TREE_LIST, parser->at, 0);
    parser->brackets++;
    while (parameters && !fsh_tree_takes(parser, closer)) {
        if (!fsh_tree_takes(parser, "/"))
            parameters = fsh_tree_add(parser, parameters, parameter(parser, *closer == ')'));
        fsh_tree_takes(parser, ",");
    }
    parser->brackets--;
    return parameters;
}

static FshTree *python_lambda(FshTreeParser *parser)
{
    const FshLexeme *word = parser->at++;
    FshTree *parameters = fsh_tree_parameters(parser, ":");
    FshTree *body = parameters ? fsh_tree_expression(parser) : NULL;
    return fsh_tree_new(parser, FSH_TREE_FUNCTION, word, 2, parameters,
                        fsh_tree_new(parser, FSH_TREE_RETURN, word, 1, body));
}

static bool is_string(const FshLexeme *lexeme)
{
    return lexeme->kind == FSH_LEXEME_STRING || lexeme->kind == FSH_LEXEME_FORMAT;
}

static FshTree *primary(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    if (first->kind == FSH_LEXEME_NUMBER)
        return fsh_tree_new(parser, FSH_TREE_NUMBER, parser->at++, 0);
    if (is_string(first)) {
        while (is_string(parser->at) && (parser->at == first || parser->at->indent < 0 ||
                                         parser->brackets || parser->dialect == FSH_PASTE_CPP))
            parser->at++;
        return fsh_tree_close(parser, fsh_tree_new(parser, FSH_TREE_STRING, first, 0));
    }
    if (fsh_lexeme_is(first, "#if") || (is_python(parser) && fsh_lexeme_is(first, "...")))
        return fsh_tree_new(parser, FSH_TREE_NAME, parser->at++, 0);
    if (is_python(parser) && (fsh_lexeme_is(first, "yield") || fsh_lexeme_is(first, "await")))
        return NULL;
    if (is_python(parser) && fsh_lexeme_is(first, "lambda"))
        return python_lambda(parser);
    if ((first->kind == FSH_LEXEME_NAME || fsh_lexeme_is(first, "::")) &&
        parser->dialect == FSH_PASTE_CPP)
        return fsh_tree_cpp_name(parser, false);
    if (first->kind == FSH_LEXEME_NAME)
        return fsh_tree_new(parser, FSH_TREE_NAME, parser->at++, 0);
    if (fsh_lexeme_is(first, "[") && parser->dialect == FSH_PASTE_CPP)
        return fsh_tree_cpp_lambda(parser);
    if (fsh_lexeme_is(first, "["))
        return bracketed(parser, "]");
    if (fsh_lexeme_is(first, "{"))
        return bracketed(parser, "}");
    return fsh_lexeme_is(first, "(") ? bracketed(parser, ")") : NULL;
}

static FshTree *member(FshTreeParser *parser, FshTree *object)
{
    bool is_cpp = parser->dialect == FSH_PASTE_CPP;
    if (is_cpp)
        fsh_tree_takes(parser, "template");
    if (parser->at->kind != FSH_LEXEME_NAME)
        return NULL;
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_MEMBER, parser->at++, 1, object);
    if (tree && is_cpp)
        fsh_tree_cpp_types(parser, tree, false);
    return tree;
}

static bool takes_step(FshTreeParser *parser)
{
    return parser->dialect == FSH_PASTE_CPP &&
           (fsh_tree_takes(parser, "++") || fsh_tree_takes(parser, "--"));
}

/* `++x` reads as `x += True`, since a tree cannot make up a number. */
static FshTree *step(FshTreeParser *parser, const FshLexeme *sign, FshTree *target, bool is_postfix)
{
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_UPDATE, sign, 1, target);
    if (!is_postfix)
        tree = fsh_tree_add(parser, tree, fsh_tree_name(parser, sign, "True"));
    return named(tree, sign->text + 1);
}

static FshTree *postfix(FshTreeParser *parser)
{
    FshTree *tree = primary(parser);
    bool is_cpp = parser->dialect == FSH_PASTE_CPP;
    while (tree) {
        const FshLexeme *start = tree->lexeme;
        bool is_type = is_cpp && (tree->kind == FSH_TREE_NAME || tree->kind == FSH_TREE_MEMBER);
        if (fsh_tree_takes(parser, ".") || (is_cpp && fsh_tree_takes(parser, "->")))
            tree = member(parser, tree);
        else if (is_type && strstr(tree->name, "_THROW") && fsh_tree_sees(parser, "("))
            tree = fsh_tree_cpp_macro(parser, tree);
        else if (fsh_tree_takes(parser, "("))
            tree = fsh_tree_items(parser, fsh_tree_new(parser, FSH_TREE_CALL, start, 1, tree), ")");
        else if (fsh_tree_takes(parser, "["))
            tree =
                fsh_tree_items(parser, fsh_tree_new(parser, FSH_TREE_INDEX, start, 1, tree), "]");
        else if (is_type && fsh_tree_sees(parser, "{"))
            tree = fsh_tree_cpp_construction(parser, tree);
        else if (takes_step(parser))
            tree = step(parser, parser->at - 1, tree, true);
        else
            break;
    }
    return tree;
}

/* `(float)x` reads as `float(x)`, and `(T*)x` as `x`. */
static FshTree *cast(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    if (is_python(parser) || !fsh_tree_takes(parser, "("))
        return NULL;
    FshTree *type = fsh_tree_cpp_type(parser);
    if (!type || !(type->is_pointer || fsh_is_among(type->name, cast_types)) ||
        !fsh_tree_takes(parser, ")")) {
        parser->at = first;
        return NULL;
    }
    FshTree *operand = binary(parser, UNARY_LEVEL);
    return type->is_pointer ? operand
                            : fsh_tree_new(parser, FSH_TREE_CALL, first + 1, 2, type, operand);
}

static FshTree *unary(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    FshTree *converted = cast(parser);
    if (converted || parser->at != first)
        return converted;
    if (takes_step(parser))
        return step(parser, first, binary(parser, UNARY_LEVEL), false);
    const char *signs = is_python(parser) ? "- + ~ not" : "- + ~ ! not & * new";
    if (is_string(first) || !fsh_is_among(first->text, signs))
        return postfix(parser);
    parser->at++;
    bool is_loose = is_python(parser) && fsh_lexeme_is(first, "not");
    FshTree *operand = binary(parser, is_loose ? NOT_LEVEL : UNARY_LEVEL);
    if (fsh_is_among(first->text, parser->dialect == FSH_PASTE_DUMP ? "+ & *" : "+"))
        return operand;
    return fsh_tree_new(parser, FSH_TREE_OPERATOR, first, 1, operand);
}

static int level_of(const FshTreeParser *parser)
{
    const FshLexeme *sign = parser->at;
    if (fsh_tree_sees(parser, "not") && fsh_lexeme_is(sign + 1, "in"))
        return COMPARISON_LEVEL;
    if (!fsh_tree_sees(parser, sign->text) ||
        (sign->kind == FSH_LEXEME_NAME && parser->dialect == FSH_PASTE_DUMP))
        return 0;
    const char *const *levels = parser->dialect == FSH_PASTE_CPP ? cpp_levels : python_levels;
    for (int level = 1; level <= POWER_LEVEL; level++)
        if (fsh_is_among(sign->text, levels[level]))
            return level;
    return 0;
}

/* Python's `a < b < c` is `a < (t := b) and t < c`, with a name that no paste can have. */
static FshTree *comparison(FshTreeParser *parser, const FshTree *left)
{
    const FshLexeme *negation = fsh_tree_takes(parser, "not") ? parser->at - 1 : NULL;
    const FshLexeme *sign = parser->at++;
    if (fsh_lexeme_is(sign, "is") && fsh_tree_takes(parser, "not"))
        negation = sign + 1;
    FshTree *right = binary(parser, COMPARISON_LEVEL + 1);
    bool is_chained = right && level_of(parser) == COMPARISON_LEVEL;
    FshTree *kept = is_chained ? fsh_tree_name(parser, sign, "<") : NULL;
    if (kept)
        right = fsh_tree_new(parser, FSH_TREE_ASSIGN, sign, 2, kept, right);
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_OPERATOR, sign, 2, left, right);
    if (negation)
        tree = fsh_tree_new(parser, FSH_TREE_OPERATOR, negation, 1, tree);
    if (!kept)
        return tree;
    FshTree *rest =
        fsh_tree_enter(parser) ? fsh_tree_leave(parser, comparison(parser, kept)) : NULL;
    return named(fsh_tree_new(parser, FSH_TREE_OPERATOR, sign, 2, tree, rest), "and");
}

static FshTree *binary(FshTreeParser *parser, int least_level)
{
    if (!fsh_tree_enter(parser))
        return NULL;
    FshTree *tree = unary(parser);
    for (int level; tree && (level = level_of(parser)) >= least_level;) {
        if (level == COMPARISON_LEVEL && is_python(parser)) {
            tree = comparison(parser, tree);
            continue;
        }
        const FshLexeme *sign = parser->at++;
        FshTree *right = binary(parser, level == POWER_LEVEL ? UNARY_LEVEL : level + 1);
        tree = fsh_tree_new(parser, FSH_TREE_OPERATOR, sign, 2, tree, right);
    }
    return fsh_tree_leave(parser, tree);
}

FshTree *fsh_tree_sum(FshTreeParser *parser)
{
    return binary(parser, SUM_LEVEL);
}

FshTree *fsh_tree_expression(FshTreeParser *parser)
{
    if (!fsh_tree_enter(parser))
        return NULL;
    FshTree *tree = binary(parser, 1);
    const FshLexeme *sign = parser->at;
    if (tree && tree->kind == FSH_TREE_NAME && fsh_tree_takes(parser, ":="))
        tree = fsh_tree_new(parser, FSH_TREE_ASSIGN, sign, 2, tree, fsh_tree_expression(parser));
    else if (tree && parser->dialect == FSH_PASTE_CPP && fsh_lexeme_assigns(sign))
        tree = fsh_tree_assignment(parser, tree);
    else if (tree && fsh_tree_takes(parser, is_python(parser) ? "if" : "?")) {
        FshTree *second = is_python(parser) ? binary(parser, 1) : fsh_tree_expression(parser);
        bool has_third = second && fsh_tree_takes(parser, is_python(parser) ? "else" : ":");
        FshTree *third = has_third ? fsh_tree_expression(parser) : NULL;
        tree = is_python(parser)
                   ? fsh_tree_new(parser, FSH_TREE_CHOICE, sign, 3, second, tree, third)
                   : fsh_tree_new(parser, FSH_TREE_CHOICE, sign, 3, tree, second, third);
    }
    return fsh_tree_leave(parser, tree);
}

static FshTree *target(FshTreeParser *parser)
{
    return binary(parser, COMPARISON_LEVEL + 1);
}

static FshTree *starred(FshTreeParser *parser, FshTree *(*element)(FshTreeParser *))
{
    const FshLexeme *first = parser->at;
    if (!fsh_lexeme_is(first, "*"))
        return element(parser);
    parser->at++;
    return fsh_tree_new(parser, FSH_TREE_SPREAD, first, 1, element(parser));
}

static FshTree *sequence(FshTreeParser *parser, FshTree *(*element)(FshTreeParser *))
{
    FshTree *first = starred(parser, element);
    if (!first || !fsh_tree_sees(parser, ","))
        return first && first->kind != FSH_TREE_SPREAD ? first : NULL;
    FshTree *list = named(fsh_tree_new(parser, FSH_TREE_LIST, first->lexeme, 1, first), "(");
    while (list && fsh_tree_takes(parser, ",") && (parser->at->indent < 0 || parser->brackets) &&
           !fsh_is_among(parser->at->text, "= in :"))
        list = fsh_tree_add(parser, list, starred(parser, element));
    return list;
}

FshTree *fsh_tree_tuple(FshTreeParser *parser)
{
    return sequence(parser, fsh_tree_expression);
}

FshTree *fsh_tree_targets(FshTreeParser *parser)
{
    return sequence(parser, target);
}

FshTree *fsh_tree_assignment(FshTreeParser *parser, FshTree *target)
{
    const FshLexeme *sign = parser->at;
    if (!target || !fsh_lexeme_assigns(sign) || !fsh_tree_takes(parser, sign->text))
        return target;
    if (!fsh_tree_enter(parser))
        return NULL;
    FshTree *value = is_python(parser) ? fsh_tree_tuple(parser) : fsh_tree_expression(parser);
    value = fsh_tree_leave(parser, fsh_tree_assignment(parser, value));
    if (sign->text[1])
        return named(fsh_tree_new(parser, FSH_TREE_UPDATE, target->lexeme, 2, target, value),
                     fsh_arena_span(parser->arena, sign->text, strrchr(sign->text, '=')));
    return fsh_tree_new(parser, FSH_TREE_ASSIGN, target->lexeme, 2, target, value);
}
