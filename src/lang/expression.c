/* Parses expressions by precedence climbing, with Python's precedence. */
#include "base/limits.h"
#include "lang/syntax.h"
#include "lang/token.h"

enum { LOOSEST = 1, NOT = 3, COMPARISON, SIGN = 11, POWER };

static const struct {
    const char *symbol;
    int precedence;
} binary_operators[] = {
    {"+", 9},           {"-", 9},           {"*", 10},         {"/", 10},
    {"//", 10},         {"%", 10},          {"@", 10},         {"**", POWER},
    {"<", COMPARISON},  {"<=", COMPARISON}, {">", COMPARISON}, {">=", COMPARISON},
    {"==", COMPARISON}, {"!=", COMPARISON}, {"|", 5},          {"^", 6},
    {"&", 7},           {"<<", 8},          {">>", 8},         {"or", LOOSEST},
    {"and", 2},
};

/* Whatever walks a tree recurses, so its height is limited as well as the parser's depth. */
typedef struct {
    FshNode node;
    int height;
} Tree;

typedef struct {
    FshArena *arena;
    FshCursor cursor;
    FshToken token;
    int depth;
    GError **error;
} Parser;

static Tree *parse_binary(Parser *parser, int precedence);

static bool advance(Parser *parser)
{
    return fsh_read_token(parser->arena, &parser->cursor, &parser->token, parser->error);
}

static bool is_at(const Parser *parser, const char *symbol)
{
    return parser->token.kind == FSH_TOKEN_SYMBOL && strcmp(parser->token.text, symbol) == 0;
}

static Tree *refuse(const Parser *parser, const char *expected)
{
    const FshToken *token = &parser->token;
    if (token->kind == FSH_TOKEN_END)
        fsh_set_error(parser->error, token->position, FSH_ERROR_SYNTAX,
                      "expected %s, but the statement ends", expected);
    else
        fsh_set_error(parser->error, token->position, FSH_ERROR_SYNTAX,
                      "expected %s, not '%.40s'%s", expected, token->text,
                      is_at(parser, "=") ? "; == compares" : "");
    return NULL;
}

static bool check_nesting(const Parser *parser, int depth)
{
    return depth <= FSH_MAX_NESTING ||
           fsh_fail_at(parser->error, parser->token.position, FSH_ERROR_LIMIT,
                       "brackets and operators nest past the limit of %d; name a part of the "
                       "expression on a line of its own",
                       FSH_MAX_NESTING);
}

static Tree *new_tree(Parser *parser, FshNodeKind kind, FshPosition position, const char *name)
{
    Tree *tree = FSH_NEW(parser->arena, Tree);
    tree->node = (FshNode){.kind = kind, .position = position, .name = name};
    return tree;
}

/* Yields `tree`, or NULL if the child failed to parse or makes it too high. */
static Tree *adopt(Parser *parser, Tree *tree, const Tree *child)
{
    if (!tree || !child || !check_nesting(parser, child->height + 1))
        return NULL;
    tree->height = MAX(tree->height, child->height + 1);
    FSH_PUSH(parser->arena, tree->node.children, &child->node);
    return tree;
}

/* At the colon. `start` may be NULL. */
static Tree *parse_range(Parser *parser, const Tree *start)
{
    Tree *range = new_tree(parser, FSH_NODE_RANGE, parser->token.position, NULL);
    if (!start)
        FSH_PUSH(parser->arena, range->node.children, NULL);
    else if (!adopt(parser, range, start))
        return NULL;
    if (!advance(parser))
        return NULL;
    if (!is_at(parser, ",") && !is_at(parser, "]"))
        return adopt(parser, range, parse_binary(parser, LOOSEST));
    FSH_PUSH(parser->arena, range->node.children, NULL);
    return range;
}

static Tree *parse_item(Parser *parser, FshNodeKind within)
{
    if (within == FSH_NODE_SUBSCRIPT && is_at(parser, ":"))
        return parse_range(parser, NULL);
    Tree *item = parse_binary(parser, LOOSEST);
    if (item && within == FSH_NODE_SUBSCRIPT && is_at(parser, ":"))
        return parse_range(parser, item);
    if (!item || within == FSH_NODE_LIST || item->node.kind != FSH_NODE_NAME || !is_at(parser, "="))
        return item;
    item->node.kind = FSH_NODE_KEYWORD;
    return advance(parser) ? adopt(parser, item, parse_binary(parser, LOOSEST)) : NULL;
}

/* From an opening bracket to past its partner. Returns the number of commas, or -1. */
static int parse_items(Parser *parser, Tree *tree)
{
    FshToken opening = parser->token;
    const char *closing = is_at(parser, "(") ? ")" : "]";
    int commas = 0;
    if (!advance(parser))
        return -1;
    while (!is_at(parser, closing) && parser->token.kind != FSH_TOKEN_END) {
        if (!adopt(parser, tree, parse_item(parser, tree->node.kind)))
            return -1;
        if (!is_at(parser, ","))
            break;
        commas++;
        if (!advance(parser))
            return -1;
    }
    if (is_at(parser, closing))
        return advance(parser) ? commas : -1;
    if (parser->token.kind == FSH_TOKEN_END || parser->token.position.line > opening.position.line)
        fsh_set_error(parser->error, opening.position, FSH_ERROR_SYNTAX,
                      "this '%s' is not closed: expected ',' or '%s' at line %d, column %d",
                      opening.text, closing, parser->token.position.line,
                      parser->token.position.column);
    else
        refuse(parser, *closing == ')' ? "',' or ')'" : "',' or ']'");
    return -1;
}

static Tree *parse_atom(Parser *parser)
{
    FshToken token = parser->token;
    if (token.kind == FSH_TOKEN_NUMBER || token.kind == FSH_TOKEN_NAME) {
        bool is_number = token.kind == FSH_TOKEN_NUMBER;
        Tree *tree = new_tree(parser, is_number ? FSH_NODE_NUMBER : FSH_NODE_NAME, token.position,
                              token.text);
        tree->node.value = token.value;
        if (!advance(parser))
            return NULL;
        if (is_number || !is_at(parser, "("))
            return tree;
        tree->node.kind = FSH_NODE_CALL;
        return parse_items(parser, tree) < 0 ? NULL : tree;
    }
    bool is_round = is_at(parser, "(");
    if (!is_round && !is_at(parser, "["))
        return refuse(parser, "a name, a number or a bracket");
    Tree *list = new_tree(parser, FSH_NODE_LIST, token.position, NULL);
    int commas = parse_items(parser, list);
    if (commas < 0)
        return NULL;
    /* With a comma it is Python's tuple, which serves as a list. */
    bool only_groups = is_round && commas == 0 && list->node.children.count == 1;
    return only_groups ? (Tree *)list->node.children.items[0] : list;
}

static Tree *parse_attribute(Parser *parser, const Tree *object)
{
    if (!advance(parser))
        return NULL;
    if (parser->token.kind != FSH_TOKEN_NAME)
        return refuse(parser, "a name after '.'");
    Tree *tree = new_tree(parser, FSH_NODE_ATTRIBUTE, object->node.position, parser->token.text);
    if (!advance(parser))
        return NULL;
    if (!is_at(parser, "("))
        return adopt(parser, tree, object);
    fsh_set_error(parser->error, object->node.position, FSH_ERROR_SYNTAX,
                  "there are no methods: write %s(...), or `import` a file of nvFuser's Python",
                  tree->node.name);
    return NULL;
}

static Tree *parse_postfix(Parser *parser)
{
    Tree *tree = parse_atom(parser);
    while (tree && (is_at(parser, ".") || is_at(parser, "["))) {
        if (is_at(parser, ".")) {
            tree = parse_attribute(parser, tree);
            continue;
        }
        tree = adopt(parser, new_tree(parser, FSH_NODE_SUBSCRIPT, tree->node.position, NULL), tree);
        if (tree && parse_items(parser, tree) < 0)
            return NULL;
    }
    return tree;
}

static Tree *parse_unary(Parser *parser)
{
    bool is_not = is_at(parser, "not");
    bool is_minus = is_at(parser, "-");
    bool is_plus = is_at(parser, "+");
    if (!is_not && !is_minus && !is_plus && !is_at(parser, "~"))
        return parse_postfix(parser);
    FshToken sign = parser->token;
    Tree *operand = advance(parser) ? parse_binary(parser, is_not ? NOT : SIGN) : NULL;
    if (!operand || is_plus)
        return operand;
    FshValue *value = &operand->node.value;
    if (!is_minus || operand->node.kind != FSH_NODE_NUMBER || value->dtype == FSH_BOOL)
        return adopt(parser, new_tree(parser, FSH_NODE_OPERATOR, sign.position, sign.text),
                     operand);
    if (value->dtype == FSH_F64)
        value->real = -value->real;
    else
        value->integer = -value->integer;
    operand->node.position = sign.position;
    return operand;
}

/* 0 if the token is no binary operator. */
static int binary_precedence(const Parser *parser)
{
    if (parser->token.kind != FSH_TOKEN_SYMBOL || strchr(",)]", *parser->token.text))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(binary_operators); i++)
        if (is_at(parser, binary_operators[i].symbol))
            return binary_operators[i].precedence;
    return 0;
}

static Tree *parse_binary(Parser *parser, int precedence)
{
    Tree *left = check_nesting(parser, ++parser->depth) ? parse_unary(parser) : NULL;
    for (int last = 0, found; left && (found = binary_precedence(parser)) >= precedence;
         last = found) {
        if (found == COMPARISON && last == COMPARISON) {
            fsh_set_error(parser->error, parser->token.position, FSH_ERROR_SYNTAX,
                          "comparisons do not chain; write (A < B) & (B < C)");
            return NULL;
        }
        Tree *tree =
            new_tree(parser, FSH_NODE_OPERATOR, parser->token.position, parser->token.text);
        if (!adopt(parser, tree, left) || !advance(parser))
            return NULL;
        left = adopt(parser, tree, parse_binary(parser, found == POWER ? SIGN : found + 1));
    }
    parser->depth--;
    return left;
}

const FshNode *fsh_parse_expression(FshArena *arena, const char *text, FshPosition position,
                                    GError **error)
{
    Parser parser = {.arena = arena, .cursor = {text, position}, .error = error};
    Tree *tree = advance(&parser) ? parse_binary(&parser, LOOSEST) : NULL;
    if (tree && parser.token.kind != FSH_TOKEN_END)
        tree = refuse(&parser, "an operator or the end of the statement");
    return tree ? &tree->node : NULL;
}
