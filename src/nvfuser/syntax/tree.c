/* Makes tree nodes, and keeps the parsers within their limits. */
#include "nvfuser/syntax/tree.h"

#include "base/limits.h"

enum { FUEL_FOR_EACH_LEXEME = 64 };

static const char fusion_words[] =
    "ops sched define_tensor define_scalar from_pytorch add_output addInput addOutput split merge "
    "reorder parallelize computeAt inlineAt inlineMost rFactor traverse makeSymbolicTensor "
    "makeConcreteTensor makeContigTensor makeContigConcreteTensor TensorViewBuilder";

/* Those that may stand next to another name. */
static const char keywords[] =
    "if else elif for while in is not and or def class return yield del with as async await assert "
    "lambda from import global nonlocal raise match case const constexpr static inline unsigned "
    "long struct auto new delete goto do";

FshTreeParser fsh_tree_parser(FshArena *arena, FshPasteKind dialect, FshLexemeList lexemes)
{
    return (FshTreeParser){.arena = arena,
                           .dialect = dialect,
                           .at = lexemes.items,
                           .fuel = (int64_t)FUEL_FOR_EACH_LEXEME * lexemes.count};
}

/* Whether a call or a member of this name builds or schedules a fusion. */
static bool is_fusion_word(const FshLexeme *lexeme)
{
    return lexeme->kind == FSH_LEXEME_NAME && fsh_is_among(lexeme->text, fusion_words);
}

FshTree *fsh_tree_add(FshTreeParser *parser, FshTree *tree, const FshTree *child)
{
    if (!tree || !child || child->depth >= FSH_MAX_NESTING)
        return NULL;
    FSH_PUSH(parser->arena, tree->children, child);
    tree->depth = MAX(tree->depth, child->depth + 1);
    tree->touches_fusion |= child->touches_fusion;
    return tree;
}

FshTree *fsh_tree_new(FshTreeParser *parser, FshTreeKind kind, const FshLexeme *lexeme, int count,
                      ...)
{
    FshTree *tree = FSH_NEW(parser->arena, FshTree);
    *tree = (FshTree){.kind = kind, .name = lexeme->text, .lexeme = lexeme, .end = lexeme};
    tree->touches_fusion = parser->dialect != FSH_PASTE_DUMP && is_fusion_word(lexeme);
    va_list children;
    va_start(children, count);
    for (int i = 0; i < count; i++)
        tree = fsh_tree_add(parser, tree, va_arg(children, const FshTree *));
    va_end(children);
    return tree;
}

FshTree *fsh_tree_name(FshTreeParser *parser, const FshLexeme *lexeme, const char *name)
{
    FshTree *tree = fsh_tree_new(parser, FSH_TREE_NAME, lexeme, 0);
    tree->name = name;
    return tree;
}

FshTree *fsh_tree_block(FshTreeParser *parser)
{
    return fsh_tree_new(parser, FSH_TREE_BLOCK, parser->at, 0);
}

FshTree *fsh_tree_close(FshTreeParser *parser, FshTree *tree)
{
    if (tree)
        tree->end = parser->at;
    return tree;
}

/* Prose may speak of `fd.ops.sum`, but it has words in a row, or none of the signs of a statement.
 */
static bool is_prose(const FshTreeParser *parser, const FshLexeme *first)
{
    if (first->kind != FSH_LEXEME_NAME && !fsh_is_among(first->text, "( [ * ++ --"))
        return true;
    int most_words = parser->dialect == FSH_PASTE_PYTHON ? 1 : 2;
    int words = 0;
    for (const FshLexeme *at = first; at < parser->at; at++) {
        if (fsh_lexeme_assigns(at) || fsh_is_among(at->text, "( [ {"))
            return false;
        words = at->kind == FSH_LEXEME_NAME && !fsh_is_among(at->text, keywords) ? words + 1 : 0;
        if (words > most_words || fsh_lexeme_is(at, "`"))
            return true;
    }
    return !fsh_is_among(first->text, keywords) && !fsh_is_among(first[1].text, ". ->");
}

FshTree *fsh_tree_unread(FshTreeParser *parser, const FshLexeme *first)
{
    bool is_code = parser->bodies || !is_prose(parser, first);
    FshTree *tree = fsh_tree_new(parser, is_code ? FSH_TREE_UNREAD : FSH_TREE_PROSE, first, 0);
    tree->touches_fusion = false;
    for (const FshLexeme *at = first; is_code && at < parser->at; at++)
        tree->touches_fusion |= is_fusion_word(at) && fsh_is_among(at[1].text, "( .");
    return fsh_tree_close(parser, tree);
}

bool fsh_tree_sees(const FshTreeParser *parser, const char *text)
{
    bool has_line_ended =
        parser->dialect == FSH_PASTE_PYTHON && parser->brackets == 0 && parser->at->indent >= 0;
    return !has_line_ended && fsh_lexeme_is(parser->at, text);
}

bool fsh_tree_takes(FshTreeParser *parser, const char *text)
{
    if (!fsh_tree_sees(parser, text))
        return false;
    parser->at++;
    return true;
}

bool fsh_tree_enter(FshTreeParser *parser)
{
    if (parser->nesting >= FSH_MAX_NESTING || --parser->fuel < 0)
        return false;
    parser->nesting++;
    return true;
}

FshTree *fsh_tree_leave(FshTreeParser *parser, FshTree *tree)
{
    parser->nesting--;
    return tree;
}
