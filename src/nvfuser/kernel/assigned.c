#include "nvfuser/kernel/assigned.h"

#include "base/limits.h"
#include "nvfuser/kernel/cursor.h"

/* A runtime function's outputs are its first arguments. Its name is counted in lexemes. */
enum { MOST_OUTPUTS = 3, LONGEST_NAME = 256 };

/* The first of `stops` outside brackets, or what ends the search without one. */
static const FshLexeme *find_stop(const FshLexeme *at, const char *stops)
{
    for (int open = 0;
         at->kind != FSH_LEXEME_END && !fsh_lexeme_is(at, "for") && open <= FSH_MAX_NESTING; at++) {
        if (at->kind != FSH_LEXEME_SIGN)
            continue;
        if (at->text[0] == ';' || (open == 0 && fsh_is_among(at->text, stops)))
            break;
        open += fsh_nv_bracket_step(at);
    }
    return at;
}

const FshLexeme *fsh_nv_counted_step(const FshLexeme *word)
{
    if (!fsh_lexeme_is(word + 1, "("))
        return NULL;
    const FshLexeme *at = find_stop(word + 2, "= ; )");
    if (!fsh_lexeme_is(at, "=") || at < word + 4 || at[-1].kind != FSH_LEXEME_NAME)
        return NULL;
    const char *name = at[-1].text;
    at = find_stop(at, "; , )");
    if (!fsh_lexeme_is(at, ";") || !fsh_lexeme_is(at + 1, name) || !fsh_lexeme_is(at + 2, "<"))
        return NULL;
    const FshLexeme *bound = at + 3;
    at = find_stop(bound, "; ) , ? && || & | ^ == != < <= > >=");
    if (!fsh_lexeme_is(at++, ";"))
        return NULL;
    const FshLexeme *index = fsh_lexeme_is(at, "++") ? at + 1 : at;
    if (!fsh_lexeme_is(index, name) || (index == at && !fsh_is_among(at[1].text, "++ +=")))
        return NULL;
    for (const FshLexeme *end = find_stop(at, ") ;"); bound < end; bound++)
        if (bound != index && fsh_lexeme_is(bound, name))
            return NULL;
    return index;
}

static bool is_step(const FshLexeme *lexeme)
{
    return fsh_lexeme_is(lexeme, "++") || fsh_lexeme_is(lexeme, "--");
}

/* `at` is a name, and not one of the text's first three lexemes. */
static bool is_declared_at(const FshLexeme *at)
{
    return (at[-1].kind == FSH_LEXEME_NAME && !fsh_lexeme_is(at - 1, "else")) ||
           fsh_is_among(at[-1].text, "> * &");
}

static bool is_assigned_at(const FshLexeme *at)
{
    bool is_pointed_at = fsh_lexeme_is(at - 1, "&") && fsh_is_among(at[-2].text, "( , = *") &&
                         !fsh_lexeme_is(at + 1, "[");
    if (is_step(at - 1) || is_step(at + 1) || is_pointed_at)
        return true;
    bool follows_declaration = fsh_lexeme_is(at - 1, ";") && fsh_lexeme_is(at - 2, at->text) &&
                               is_declared_at(at - 2) && fsh_lexeme_is(at + 1, "=");
    return fsh_lexeme_assigns(at + 1) && !is_declared_at(at) && !follows_declaration;
}

/* If there is a call at `at`, it may assign its first `count` arguments. */
static void add_outputs(GHashTable *names, const FshLexeme *at, int count)
{
    if (at->kind != FSH_LEXEME_NAME || fsh_is_among(at->text, "if for while"))
        return;
    for (int i = 0;
         i < LONGEST_NAME && (at->kind == FSH_LEXEME_NAME || at->kind == FSH_LEXEME_NUMBER ||
                              fsh_is_among(at->text, ":: . < > ,"));
         i++)
        at++;
    for (int i = 0; i < count && fsh_lexeme_is(at, i ? "," : "("); i++) {
        const FshLexeme *next = find_stop(at + 1, ", ) ;");
        if (next == at + 2 && at[1].kind == FSH_LEXEME_NAME)
            g_hash_table_add(names, (void *)at[1].text);
        at = next;
    }
}

GHashTable *fsh_nv_assigned_names(FshArena *arena, const FshLexeme *first)
{
    GHashTable *names = fsh_arena_table(arena, g_str_hash, g_str_equal);
    const FshLexeme *step = NULL;
    int open = 0;
    for (const FshLexeme *at = first; at->kind != FSH_LEXEME_END; at++) {
        if (at->kind == FSH_LEXEME_SIGN)
            open += !!strchr("([", at->text[0]) - !!strchr(")]", at->text[0]);
        if (at->kind != FSH_LEXEME_NAME)
            continue;
        if (fsh_lexeme_is(at, "for"))
            step = fsh_nv_counted_step(at);
        else if (at != step && is_assigned_at(at))
            g_hash_table_add(names, (void *)at->text);
        if (open == 0 && fsh_is_among(at[-1].text, "; { } )"))
            add_outputs(names, at, MOST_OUTPUTS);
        else if (fsh_lexeme_is(at, "RefTuple"))
            add_outputs(names, at, INT32_MAX);
    }
    return names;
}
