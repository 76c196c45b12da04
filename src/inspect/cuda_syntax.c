#include "inspect/cuda_syntax.h"

#include <math.h>

#include "base/phrase.h"
#include "nvfuser/kernel/arithmetic.h"
#include "nvfuser/kernel/expression.h"
#include "nvfuser/kernel/type.h"
#include "nvfuser/syntax/expression.h"

bool fsh_find_cast(const char *name, FshDType index_dtype, FshDType *dtype)
{
    static const struct {
        const char *names;
        FshDType dtype;
    } conversions[] = {
        {"__float2int_rz __double2int_rz", FSH_I32},
        {"__float2ll_rz __double2ll_rz", FSH_I64},
        {"__float2uint_rz __double2uint_rz", FSH_U32},
        {"__float2ull_rz __double2ull_rz", FSH_U64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conversions); i++) {
        *dtype = conversions[i].dtype;
        if (fsh_is_among(name, conversions[i].names))
            return true;
    }
    const char *type = g_str_has_prefix(name, "to_") ? name + strlen("to_") : name;
    for (*dtype = 0; *dtype < FSH_DTYPE_COUNT; ++*dtype)
        if (g_str_equal(type, fsh_dtypes[*dtype].cuda_type))
            return true;
    FshNvScalarFunction function;
    if (!fsh_nv_find_scalar_function(name, index_dtype, &function) || function.op != FSH_OP_CAST)
        return fsh_nv_dtype(name, index_dtype, dtype);
    *dtype = function.dtype;
    return true;
}

static bool find_constant(const char *name, FshValue *value)
{
    if (fsh_is_among(name, "true false"))
        *value = (FshValue){FSH_BOOL, .integer = *name == 't'};
    else if (fsh_is_among(name, "INFINITY POS_INFINITY NEG_INFINITY NAN"))
        *value = (FshValue){FSH_F32, .real = g_str_equal(name, "NAN") ? NAN
                                             : *name == 'N'           ? -INFINITY
                                                                      : INFINITY};
    else
        return false;
    return true;
}

typedef struct {
    FshArena *arena;
    FshPosition position; /* of the text */
} Converter;

/* The parser keeps only the first word of `unsigned long long`. */
static const char *type_name(FshArena *arena, const FshLexeme *word)
{
    FshTextList words = {0};
    for (; word->kind == FSH_LEXEME_NAME; word++)
        if (words.count == 0 || !fsh_lexeme_is(word, "int"))
            FSH_PUSH(arena, words, word->text);
    return fsh_join(arena, words, " ");
}

static const char *sign_of(const FshTree *tree)
{
    static const char *const words[][2] = {{"!", "not"}, {"&&", "and"}, {"||", "or"}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(tree->name, words[i][0]))
            return words[i][1];
    return tree->children.count == 2 || strchr("-~n", *tree->name) ? tree->name : NULL;
}

/* Fills in all but the children, and returns the first child of `tree` to take; or -1. */
static int convert_head(const Converter *converter, const FshTree *tree, FshNode *node)
{
    const FshTree *callee = tree->kind == FSH_TREE_CALL ? fsh_child(tree, 0) : NULL;
    if (tree->kind == FSH_TREE_NUMBER) {
        node->kind = FSH_NODE_NUMBER;
        node->value = fsh_nv_literal(tree->lexeme);
    } else if (tree->kind == FSH_TREE_NAME) {
        node->kind = find_constant(tree->name, &node->value) ? FSH_NODE_NUMBER : FSH_NODE_NAME;
    } else if (tree->kind == FSH_TREE_MEMBER || tree->kind == FSH_TREE_INDEX) {
        node->kind = tree->kind == FSH_TREE_MEMBER ? FSH_NODE_ATTRIBUTE : FSH_NODE_SUBSCRIPT;
        node->name = tree->kind == FSH_TREE_MEMBER ? tree->name : NULL;
    } else if (tree->kind == FSH_TREE_OPERATOR && sign_of(tree)) {
        node->kind = FSH_NODE_OPERATOR;
        node->name = sign_of(tree);
    } else if (tree->kind == FSH_TREE_CHOICE) {
        node->kind = FSH_NODE_CALL;
        node->name = "where";
    } else if (callee && (callee->kind == FSH_TREE_NAME || callee->kind == FSH_TREE_MEMBER)) {
        node->kind = FSH_NODE_CALL;
        node->name = g_str_equal(callee->name, "static_cast") && callee->type ? callee->type
                     : callee->kind == FSH_TREE_NAME ? type_name(converter->arena, callee->lexeme)
                                                     : callee->name;
        return 1;
    } else {
        return -1;
    }
    return 0;
}

/* NULL if it holds what has no value of its own, such as an assignment or an address. */
static const FshNode *convert(const Converter *converter, const FshTree *tree)
{
    /* f16{T[i].bits} is how a volatile half is read. */
    if (tree->kind == FSH_TREE_MEMBER && g_str_equal(tree->name, "bits"))
        return convert(converter, fsh_child(tree, 0));
    FshNode *node = FSH_NEW(converter->arena, FshNode);
    node->name = tree->name;
    node->position = converter->position;
    node->position.column += tree->lexeme->position.column - 1;
    int first = convert_head(converter, tree, node);
    for (int i = first; first >= 0 && i < tree->children.count; i++) {
        const FshNode *child = convert(converter, fsh_child(tree, i));
        if (!child)
            return NULL;
        FSH_PUSH(converter->arena, node->children, child);
    }
    return first >= 0 ? node : NULL;
}

static const FshNode *parse_c(FshArena *arena, const char *text, FshPosition position)
{
    /* In fsh `//` divides, so C must not take it for a comment. */
    if (strstr(text, "//"))
        return NULL;
    FshLexemeList lexemes =
        fsh_read_lexemes(arena, &(FshPaste){.kind = FSH_PASTE_CPP, .text = text});
    FshTreeParser parser = fsh_tree_parser(arena, FSH_PASTE_CPP, lexemes);
    const FshTree *tree = fsh_tree_expression(&parser);
    return tree && parser.at->kind == FSH_LEXEME_END ? convert(&(Converter){arena, position}, tree)
                                                     : NULL;
}

/* Gives whole numbers C's dtype. Returns whether a name is one of C's own, as in `(int)-x`. */
static bool settle(FshNode *node)
{
    FshValue *value = &node->value;
    if (node->kind == FSH_NODE_NUMBER && value->dtype == FSH_I64 &&
        value->integer == (int32_t)value->integer)
        value->dtype = FSH_I32;
    FshDType dtype;
    FshValue constant;
    bool is_c = node->kind == FSH_NODE_NAME &&
                (fsh_nv_dtype(node->name, FSH_I32, &dtype) || find_constant(node->name, &constant));
    FSH_EACH (child, node->children)
        is_c |= child && settle((FshNode *)child);
    return is_c;
}

const FshNode *fsh_parse_inspected(FshArena *arena, const char *text, FshPosition position,
                                   GError **error)
{
    const FshNode *own = fsh_parse_expression(arena, text, position, NULL);
    const FshNode *node = own && !settle((FshNode *)own) ? own : parse_c(arena, text, position);
    return node ? node : fsh_parse_expression(arena, text, position, error);
}
