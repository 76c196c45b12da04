/* Mentions are most of a dump, and repeat, so they are read from the characters. An extent is left
 * as text until its axis is first met. */
#include "nvfuser/dump/mention.h"

#include "base/limits.h"
#include "nvfuser/spelling.h"

enum { LARGEST_NUMBER = 1 << 28, LONGEST_TYPE = 16 };

static const char *skip_space(const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

static bool takes(const char **at, const char *text)
{
    size_t length = strlen(text);
    bool is_there = strncmp(*at, text, length) == 0;
    *at += is_there ? length : 0;
    return is_there;
}

/* NULL if there are no digits, or too many. */
static const char *read_number(const char *at, int *number)
{
    const char *first = at;
    int64_t value = 0;
    for (; g_ascii_isdigit(*at) && value <= LARGEST_NUMBER; at++)
        value = value * 10 + (*at - '0');
    *number = (int)MIN(value, LARGEST_NUMBER);
    return at > first && value <= LARGEST_NUMBER ? at : NULL;
}

/* Yields what follows the axis, or NULL if there is none at `at`. */
static const char *read_axis(const char *at, FshAxisMention *axis)
{
    /* `n` marks the axes of a gather, and `?` one whose kind is not decided yet. */
    if (!*at || !strchr("irbn?", *at))
        return NULL;
    *axis = (FshAxisMention){.kind = *at == 'r'   ? FSH_AXIS_REDUCTION
                                     : *at == 'b' ? FSH_AXIS_BROADCAST
                                                  : FSH_AXIS_ITERATION,
                             .parallel = at + 1};
    for (at++; (g_ascii_isalpha(*at) || *at == '.') && at - axis->parallel < LONGEST_TYPE;)
        at++;
    if (at == axis->parallel || !(at = read_number(at, &axis->number)) || *at != '{')
        return NULL;
    axis->extent = ++at;
    at = axis->extent_end = at + strcspn(at, "{}");
    if (!takes(&at, "}"))
        return NULL;
    axis->is_rfactor = takes(&at, "rf");
    axis->is_warp_padded = takes(&at, "_p");
    axis->is_clustered = takes(&at, "_c");
    return at;
}

/* The `( 3 )` of `ca_pos( 3 )`. Once it is resolved, `compute_with` names tensors first. */
static const char *read_position(const char *at, int *position)
{
    if (!takes(&at, "("))
        return NULL;
    for (at = skip_space(at); *at == 'T' || *at == ',';)
        at = skip_space(*at == ',' ? at + 1 : fsh_word_end(at));
    if (!(at = read_number(at, position)))
        return NULL;
    *position = MIN(*position, FSH_MAX_RANK);
    at = skip_space(at);
    return takes(&at, ")") ? at : NULL;
}

static const char *read_marks(const char *at, FshMention *tensor)
{
    for (;;) {
        const char *next = skip_space(at);
        int implied;
        int *position = takes(&next, "ca_pos")              ? &tensor->compute_at
                        : takes(&next, "produce_pos")       ? &tensor->produce_position
                        : takes(&next, "compute_with")      ? &tensor->compute_with
                        : takes(&next, "maybe_produce_pos") ? &implied
                                                            : NULL;
        if (position) {
            next = read_position(next, position);
        } else if (takes(&next, "(DeviceMesh")) {
            tensor->foreign_mark = "DeviceMesh";
            next += strcspn(next, "()");
            next += *next == ')';
        } else if (!takes(&next, "(Avg)") && !takes(&next, "(Var)") && !takes(&next, "(Count)")) {
            next = NULL;
        }
        if (!next)
            return at;
        at = next;
    }
}

static const char *read_tensor(FshArena *arena, const char *name, FshMention *tensor)
{
    if (*name != 'T' || !g_ascii_isdigit(name[1]))
        return NULL;
    const char *suffix = name + 1 + strspn(name + 1, "0123456789");
    const char *bracket = fsh_word_end(suffix);
    if (*bracket != '[')
        return NULL;
    FshAxisMention axes[FSH_MAX_RANK];
    int count = 0;
    const char *at = skip_space(bracket + 1);
    at = skip_space(at + (*at == '0')); /* no axes were once printed as 0 */
    while (*at != ']') {
        if (count == FSH_MAX_RANK || !(at = read_axis(at, &axes[count++])))
            return NULL;
        at = skip_space(at);
        at = skip_space(at + (*at == ','));
    }
    tensor->name = fsh_arena_span(arena, name, suffix);
    tensor->axes.items = fsh_arena_copy(arena, axes, sizeof *axes * (size_t)count);
    tensor->axes.count = count;
    if (suffix[0] == '_' && suffix + 1 < bracket) {
        tensor->memory = suffix[1] == 'g' ? FSH_GLOBAL : suffix[1] == 's' ? FSH_SHARED : FSH_LOCAL;
        tensor->dtype = suffix[2] == '_' ? fsh_arena_span(arena, suffix + 3, bracket) : NULL;
    }
    return read_marks(at + 1, tensor);
}

const FshMention *fsh_read_mention(FshArena *arena, const char *at, const char **end)
{
    FshMention mention = {0};
    FshAxisMention axis;
    if (!(*end = read_tensor(arena, at, &mention)) && (*end = read_axis(at, &axis)))
        FSH_PUSH(arena, mention.axes, axis);
    return *end ? fsh_arena_copy(arena, &mention, sizeof mention) : NULL;
}

bool fsh_mentioned_type(FshArena *arena, const FshAxisMention *axis, FshParallelType *type,
                        const char **word)
{
    *word = fsh_arena_span(arena, axis->parallel,
                           axis->parallel + strcspn(axis->parallel, "0123456789"));
    return fsh_read_parallel_type(*word, type);
}

static const char *read_whole(FshArena *arena, const char *at, FshLexeme *lexeme)
{
    const char *end = at;
    if (takes(&end, "initial value")) { /* one keyword */
        lexeme->text = "value";
        return end;
    }
    const FshMention *mention = fsh_read_mention(arena, at, &end);
    lexeme->text = mention && mention->name ? mention->name : "axis";
    lexeme->mention = mention;
    return end;
}

FshLexemeList fsh_dump_lexemes(FshArena *arena, const FshPaste *paste)
{
    FshLexemeList lexemes = fsh_read_lexemes_with(arena, paste, read_whole);
    int kept = 0;
    for (int i = 0; i < lexemes.count; i++) /* `sdpa_bwd` prints one comma twice */
        if (!kept || !fsh_lexeme_is(&lexemes.items[i], ",") ||
            !fsh_lexeme_is(&lexemes.items[kept - 1], ","))
            lexemes.items[kept++] = lexemes.items[i];
    lexemes.count = kept;
    return lexemes;
}

FshQuoteList fsh_quoted_tensors(FshArena *arena, const FshPaste *paste)
{
    FshQuoteList quotes = {0};
    int line = 1;
    const char *line_start = paste->text;
    for (const char *at = paste->text; *at; at++) {
        const char *end;
        const FshMention *mention = *at == 'T' && (at == line_start || fsh_word_end(at - 1) < at)
                                        ? fsh_read_mention(arena, at, &end)
                                        : NULL;
        /* `T2[0]` is an element, though old dumps print a tensor without axes as `T2_l[0]`. */
        if (mention && (mention->axes.count || at[strlen(mention->name)] == '_'))
            FSH_PUSH(arena, quotes,
                     (FshQuote){mention, fsh_paste_position(paste, line, (int)(at - line_start))});
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    }
    return quotes;
}
