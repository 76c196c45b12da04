#include "nvfuser/dump/mention.h"

#include "base/limits.h"

enum { LARGEST_NUMBER = 1 << 29 };

static const char digits[] = "0123456789";

/* Yields what follows the axis, or NULL if there is none at `at`. */
static const FshLexeme *read_axis(FshArena *arena, const FshLexeme *at, FshAxisMention *axis)
{
    bool is_symbolic = fsh_lexeme_is(at, "?");
    at += is_symbolic;
    if (at->kind != FSH_LEXEME_NAME || (!is_symbolic && !strchr("irbn", *at->text)))
        return NULL;
    /* `n` marks the axes of a gather, and `?` one whose kind is not decided yet. */
    *axis = (FshAxisMention){.kind = FSH_AXIS_ITERATION};
    if (!is_symbolic && strchr("rb", *at->text))
        axis->kind = *at->text == 'r' ? FSH_AXIS_REDUCTION : FSH_AXIS_BROADCAST;
    const char *word = at->text + !is_symbolic;
    if (fsh_lexeme_is(at + 1, ".") && at[2].kind == FSH_LEXEME_NAME) {
        at += 2;
        word = fsh_arena_printf(arena, "%s.%s", word, at->text);
    }
    size_t letters = strcspn(word, digits);
    guint64 number;
    if (!fsh_lexeme_is(++at, "{") ||
        !g_ascii_string_to_unsigned(word + letters, 10, 0, LARGEST_NUMBER, &number, NULL))
        return NULL;
    axis->number = (int)number;
    axis->parallel = fsh_arena_printf(arena, "%.*s", (int)letters, word);
    axis->extent.items = (FshLexeme *)++at;
    for (; !fsh_lexeme_is(at, "}"); at++)
        if (at->kind == FSH_LEXEME_END || fsh_lexeme_is(at, "{"))
            return NULL;
    axis->extent.count = (int)(++at - axis->extent.items);
    if (at->kind != FSH_LEXEME_NAME || !fsh_is_among(at->text, "rf _p rf_p"))
        return at;
    axis->is_rfactor = *at->text == 'r';
    axis->is_warp_padded = strchr(at->text, 'p');
    return at + 1;
}

static const FshLexeme *read_positions(const FshLexeme *at, FshMention *tensor)
{
    while (at->kind == FSH_LEXEME_NAME && fsh_lexeme_is(at + 1, "(") &&
           at[2].kind == FSH_LEXEME_NUMBER && fsh_lexeme_is(at + 3, ")")) {
        int position = (int)CLAMP(at[2].value.integer, 0, FSH_MAX_RANK);
        if (fsh_lexeme_is(at, "ca_pos"))
            tensor->compute_at = position;
        if (fsh_lexeme_is(at, "produce_pos"))
            tensor->produce_position = position;
        if (g_str_has_prefix(at->text, "compute_with"))
            tensor->foreign_mark = at->text;
        at += 4;
    }
    /* A Welford's roles, and a mesh of devices. */
    while (fsh_lexeme_is(at, "(") && fsh_is_among(at[1].text, "Avg Var Count DeviceMesh")) {
        if (fsh_lexeme_is(at + 1, "DeviceMesh"))
            tensor->foreign_mark = at[1].text;
        while (at->kind != FSH_LEXEME_END && !fsh_lexeme_is(at, ")"))
            at++;
        at += at->kind != FSH_LEXEME_END;
    }
    return at;
}

static const FshLexeme *read_tensor(FshArena *arena, const FshLexeme *at, FshMention *tensor,
                                    const char **name)
{
    if (at->kind != FSH_LEXEME_NAME || *at->text != 'T' || !g_ascii_isdigit(at->text[1]) ||
        !fsh_lexeme_is(at + 1, "["))
        return NULL;
    const char *suffix = at->text + 1 + strspn(at->text + 1, digits);
    *name = fsh_arena_printf(arena, "%.*s", (int)(suffix - at->text), at->text);
    *tensor = (FshMention){.is_tensor = true};
    if (suffix[0] == '_' && suffix[1]) {
        tensor->memory = suffix[1] == 'g' ? FSH_GLOBAL : suffix[1] == 's' ? FSH_SHARED : FSH_LOCAL;
        tensor->dtype = suffix[2] == '_' ? suffix + 3 : NULL;
    }
    at += 2;
    at += at->kind == FSH_LEXEME_NUMBER; /* no axes were once printed as 0 */
    while (!fsh_lexeme_is(at, "]")) {
        FshAxisMention axis;
        if (tensor->axes.count == FSH_MAX_RANK || !(at = read_axis(arena, at, &axis)))
            return NULL;
        FSH_PUSH(arena, tensor->axes, axis);
        at += fsh_lexeme_is(at, ",");
    }
    return read_positions(at + 1, tensor);
}

FshLexemeList fsh_collapse_mentions(FshArena *arena, FshLexemeList lexemes)
{
    FshLexemeList collapsed = {0};
    for (const FshLexeme *at = lexemes.items; at < lexemes.items + lexemes.count;) {
        FshLexeme lexeme = *at;
        FshMention mention = {0};
        FshAxisMention axis;
        const char *name = "axis";
        const FshLexeme *next = read_tensor(arena, at, &mention, &name);
        if (!next && (next = read_axis(arena, at, &axis))) {
            mention = (FshMention){0};
            FSH_PUSH(arena, mention.axes, axis);
        }
        if (next) {
            lexeme.kind = FSH_LEXEME_NAME;
            lexeme.text = name;
            lexeme.mention = fsh_arena_copy(arena, &mention, sizeof mention);
        }
        if (!fsh_lexeme_is(at, "initial")) /* "initial value" is one keyword */
            FSH_PUSH(arena, collapsed, lexeme);
        at = next ? next : at + 1;
    }
    return collapsed;
}
