/* Expressions, by precedence climbing. The three dialects differ in few enough places to share it.
 */
#include <string.h>

#include "import/tree.h"

enum { NOT_LEVEL = 3, ABOVE_COMPARISONS = 5, UNARY_LEVEL = 11, POWER_LEVEL = 12 };

static const char *const levels[] = {
    "",    "or ||",      "and &&", "",   "== != < <= > >= in is", "|", "^", "&", "<< >>",
    "+ -", "* / // % @", "",       "**",
};

static const char cast_types[] = "int int64_t int32_t size_t unsigned long float double bool void "
                                 "nvfuser_index_t __half __bfloat";

static FshTree *binary(FshTreeParser *parser, int least_level);

static bool is_python(const FshTreeParser *parser)
{
    return parser->dialect == FSH_PASTE_PYTHON;
}

static FshTree *comprehension(FshTreeParser *parser, FshTree *item)
{
    const FshLexeme *word = parser->at++;
    FshTree *target = fsh_tree_targets(parser);
    FshTree *list = target && fsh_tree_takes(parser, "in") ? binary(parser, 1) : NULL;
    FshTree *condition =
        fsh_tree_takes(parser, "if") ? binary(parser, 1) : fsh_tree_name(parser, word, "True");
    return fsh_tree_new(parser, FSH_TREE_COMPREHENSION, word, 4, target, list, condition, item);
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
    if (parser->dialect == FSH_PASTE_CPP && fsh_lexeme_is(first, "."))
        first = ++parser->at; /* a designated initializer */
    if (first->kind == FSH_LEXEME_NAME && fsh_lexeme_is(first + 1, ":=")) {
        parser->at += 2;
        return fsh_tree_new(parser, FSH_TREE_ASSIGN, first, 2,
                            fsh_tree_new(parser, FSH_TREE_NAME, first, 0),
                            fsh_tree_expression(parser));
    }
    if (first->kind == FSH_LEXEME_NAME && fsh_lexeme_is(first + 1, "=")) {
        parser->at += 2;
        return fsh_tree_new(parser, FSH_TREE_KEYWORD, first, 1, fsh_tree_expression(parser));
    }
    if (is_python(parser) && (fsh_tree_takes(parser, "*") || fsh_tree_takes(parser, "**")))
        return fsh_tree_new(parser, FSH_TREE_SPREAD, first, 1, fsh_tree_expression(parser));
    FshTree *value = fsh_tree_expression(parser);
    if (value && is_python(parser) && fsh_tree_takes(parser, ":"))
        return fsh_tree_new(parser, FSH_TREE_LIST, first, 2, value, fsh_tree_expression(parser));
    if (value && is_python(parser) && fsh_tree_sees(parser, "for"))
        return comprehension(parser, value);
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
    if (!list || list->children.count != 1)
        return list;
    bool only_groups = *closer == ')' && !fsh_lexeme_is(parser->at - 2, ",");
    if (only_groups || fsh_child(list, 0)->kind == FSH_TREE_COMPREHENSION)
        return (FshTree *)fsh_child(list, 0);
    return list;
}

static FshTree *python_lambda(FshTreeParser *parser)
{
    const FshLexeme *word = parser->at++;
    FshTree *parameters = fsh_tree_new(parser, FSH_TREE_LIST, word, 0);
    while (parser->at->kind == FSH_LEXEME_NAME) {
        fsh_tree_add(parser, parameters, fsh_tree_new(parser, FSH_TREE_NAME, parser->at++, 0));
        if (!fsh_tree_takes(parser, ","))
            break;
    }
    FshTree *body = fsh_tree_takes(parser, ":") ? fsh_tree_expression(parser) : NULL;
    return fsh_tree_new(parser, FSH_TREE_FUNCTION, word, 2, parameters,
                        fsh_tree_new(parser, FSH_TREE_RETURN, word, 1, body));
}

static FshTree *primary(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    if (first->kind == FSH_LEXEME_NUMBER)
        return fsh_tree_new(parser, FSH_TREE_NUMBER, parser->at++, 0);
    if (first->kind == FSH_LEXEME_STRING) {
        while (parser->at->kind == FSH_LEXEME_STRING &&
               (parser->at == first || parser->at->indent < 0 || parser->brackets))
            parser->at++;
        return fsh_tree_new(parser, FSH_TREE_STRING, first, 0);
    }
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
    if (parser->at->kind != FSH_LEXEME_NAME)
        return NULL;
    const FshLexeme *name = parser->at;
    if (parser->dialect != FSH_PASTE_CPP)
        parser->at++;
    else if (!fsh_tree_cpp_name(parser, false))
        return NULL;
    return fsh_tree_new(parser, FSH_TREE_MEMBER, name, 1, object);
}

static bool takes_step(FshTreeParser *parser)
{
    return parser->dialect == FSH_PASTE_CPP &&
           (fsh_tree_takes(parser, "++") || fsh_tree_takes(parser, "--"));
}

static FshTree *operation(FshTreeParser *parser, const FshLexeme *sign, const char *name,
                          const FshTree *left, const FshTree *right)
{
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_OPERATOR, sign, 2, left, right);
    if (tree)
        tree->name = name;
    return tree;
}

typedef struct {
    const FshTree *read;
    const FshTree *written;
} Place;

/* `a[i++] += 1` steps once: the read keeps each subscript under a name, and the write uses that. */
static Place place_of(FshTreeParser *parser, const FshTree *target)
{
    if (is_python(parser) || target->kind != FSH_TREE_INDEX || target->children.count != 2)
        return (Place){target, target};
    Place list = place_of(parser, fsh_child(target, 0));
    const FshLexeme *at = fsh_child(target, 1)->lexeme;
    FshTree *kept = fsh_tree_name(
        parser, at,
        fsh_arena_printf(parser->arena, "%d:%d", at->position.line, at->position.column));
    FshTree *keeping = fsh_tree_new(parser, FSH_TREE_ASSIGN, at, 2, kept, fsh_child(target, 1));
    return (Place){fsh_tree_new(parser, FSH_TREE_INDEX, target->lexeme, 2, list.read, keeping),
                   fsh_tree_new(parser, FSH_TREE_INDEX, target->lexeme, 2, list.written, kept)};
}

/* `target = target NAME value` */
static FshTree *update(FshTreeParser *parser, const FshLexeme *sign, const char *name,
                       const FshTree *target, const FshTree *value)
{
    if (!target)
        return NULL;
    Place place = place_of(parser, target);
    return fsh_tree_new(parser, FSH_TREE_ASSIGN, target->lexeme, 2, place.written,
                        operation(parser, sign, name, place.read, value));
}

/* `++x` reads as `x += True`, since a tree cannot make up a number, and `x++` as that less True. */
static FshTree *step(FshTreeParser *parser, const FshLexeme *sign, FshTree *target, bool is_postfix)
{
    bool adds = fsh_lexeme_is(sign, "++");
    FshTree *one = fsh_tree_name(parser, sign, "True");
    FshTree *after = update(parser, sign, adds ? "+" : "-", target, one);
    return is_postfix ? operation(parser, sign, adds ? "-" : "+", after, one) : after;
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
        else if (fsh_tree_takes(parser, "("))
            tree = fsh_tree_items(parser, fsh_tree_new(parser, FSH_TREE_CALL, start, 1, tree), ")");
        else if (fsh_tree_takes(parser, "["))
            tree =
                fsh_tree_items(parser, fsh_tree_new(parser, FSH_TREE_INDEX, start, 1, tree), "]");
        else if (is_type && fsh_tree_sees(parser, "{"))
            tree = fsh_tree_new(parser, FSH_TREE_CALL, start, 2, tree, bracketed(parser, "}"));
        else if (takes_step(parser))
            tree = step(parser, parser->at - 1, tree, true);
        else
            break;
    }
    return tree;
}

/* `(float)x` reads as `float(x)`, and `new Double(1)` as `Double(1)`. */
static FshTree *unary(FshTreeParser *parser)
{
    const FshLexeme *first = parser->at;
    if (!is_python(parser) && fsh_lexeme_is(first, "(") && first[1].kind == FSH_LEXEME_NAME &&
        fsh_is_among(first[1].text, cast_types) && fsh_lexeme_is(first + 2, ")")) {
        parser->at += 3;
        return fsh_tree_new(parser, FSH_TREE_CALL, first + 1, 2,
                            fsh_tree_new(parser, FSH_TREE_NAME, first + 1, 0),
                            binary(parser, UNARY_LEVEL));
    }
    if (takes_step(parser))
        return step(parser, first, binary(parser, UNARY_LEVEL), false);
    const char *signs = is_python(parser) ? "- + ~ not" : "- + ~ ! & * new";
    if (first->kind == FSH_LEXEME_STRING || !fsh_is_among(first->text, signs))
        return postfix(parser);
    parser->at++;
    FshTree *operand = binary(parser, fsh_lexeme_is(first, "not") ? NOT_LEVEL : UNARY_LEVEL);
    if (fsh_is_among(first->text, "+ & * new"))
        return operand;
    return fsh_tree_new(parser, FSH_TREE_OPERATOR, first, 1, operand);
}

static int level_of(const FshTreeParser *parser)
{
    const FshLexeme *sign = parser->at;
    if (fsh_tree_sees(parser, "not") && fsh_lexeme_is(sign + 1, "in"))
        return ABOVE_COMPARISONS - 1;
    if (!fsh_tree_sees(parser, sign->text) || (sign->kind == FSH_LEXEME_NAME && !is_python(parser)))
        return 0;
    for (int level = 1; level <= POWER_LEVEL; level++)
        if (fsh_is_among(sign->text, levels[level]))
            return level;
    return 0;
}

static FshTree *binary(FshTreeParser *parser, int least_level)
{
    if (!fsh_tree_enter(parser))
        return NULL;
    FshTree *tree = unary(parser);
    for (int level; tree && (level = level_of(parser)) >= least_level;) {
        const FshLexeme *negation = fsh_tree_takes(parser, "not") ? parser->at - 1 : NULL;
        const FshLexeme *sign = parser->at++;
        if (fsh_lexeme_is(sign, "is") && fsh_tree_takes(parser, "not"))
            negation = sign + 1;
        FshTree *right = binary(parser, level == POWER_LEVEL ? UNARY_LEVEL : level + 1);
        tree = fsh_tree_new(parser, FSH_TREE_OPERATOR, sign, 2, tree, right);
        if (negation)
            tree = fsh_tree_new(parser, FSH_TREE_OPERATOR, negation, 1, tree);
    }
    return fsh_tree_leave(parser, tree);
}

FshTree *fsh_tree_expression(FshTreeParser *parser)
{
    if (!fsh_tree_enter(parser))
        return NULL;
    FshTree *tree = binary(parser, 1);
    const FshLexeme *sign = parser->at;
    if (tree && fsh_tree_takes(parser, is_python(parser) ? "if" : "?")) {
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
    return binary(parser, ABOVE_COMPARISONS);
}

static FshTree *sequence(FshTreeParser *parser, FshTree *(*element)(FshTreeParser *))
{
    FshTree *first = element(parser);
    if (!first || !fsh_tree_sees(parser, ","))
        return first;
    FshTree *list = fsh_tree_new(parser, FSH_TREE_LIST, first->lexeme, 1, first);
    while (list && fsh_tree_takes(parser, ",") && parser->at->indent < 0 &&
           !fsh_is_among(parser->at->text, "= in"))
        list = fsh_tree_add(parser, list, element(parser));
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
    if (sign->text[1]) {
        const char *name = fsh_arena_span(parser->arena, sign->text, strrchr(sign->text, '='));
        return update(parser, sign, name, target, value);
    }
    return fsh_tree_new(parser, FSH_TREE_ASSIGN, target->lexeme, 2, target, value);
}
