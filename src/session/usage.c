#include "session/usage.h"

#include "base/word.h"
#include "idmodel/id_model.h"

/* Bit n says that the part of the usage read so far can take exactly n words. */
typedef uint64_t Counts;
enum { MOST_WORDS = 62 };

typedef struct {
    FshArena *arena;
    const char *at;
    const char *const *words; /* or NULL, to count the words that the usage can take */
    int count;
    FshExpectationList expected;
} Matcher;

static Counts match_alternatives(Matcher *matcher, Counts before);

bool fsh_is_literal_word(const char *word)
{
    return g_ascii_islower(*word) || g_str_has_prefix(word, "BID") || g_str_has_prefix(word, "TID");
}

static bool can_take(const char *pattern, const char *word)
{
    const char *equals = strchr(pattern, '=');
    if (fsh_is_literal_word(pattern))
        return equals ? strncmp(pattern, word, (size_t)(equals - pattern) + 1) == 0
                      : fsh_same_word(pattern, word);
    for (int i = 0; i < FSH_MODE_COUNT && g_str_has_prefix(pattern, "MODE"); i++)
        if (fsh_same_word(word, fsh_mode_name((FshMode)i)))
            return true;
    return !g_str_has_prefix(pattern, "MODE") || strchr(word, '&');
}

static Counts match_word(Matcher *matcher, const char *pattern, Counts before)
{
    bool takes_the_rest = g_str_equal(pattern, "STATEMENT") || g_str_equal(pattern, "CONDITION") ||
                          g_str_equal(pattern, "EXPR");
    Counts after = 0;
    for (int i = 0; i <= matcher->count; i++) {
        if (!(before >> i & 1))
            continue;
        if (!matcher->words)
            after |= (takes_the_rest ? ~(Counts)1 : 2) << i;
        else if (i == matcher->count || takes_the_rest)
            FSH_PUSH(matcher->arena, matcher->expected, (FshExpectation){pattern, i});
        else if (can_take(pattern, matcher->words[i]))
            after |= (Counts)2 << i;
    }
    return after;
}

static size_t ellipsis_length(const char *at)
{
    return g_str_has_prefix(at, "...") || g_str_has_prefix(at, "\u2026") ? strlen("...") : 0;
}

/* Brackets that touch a word, as in T[i, j], are part of it. */
static const char *word_end(const char *at)
{
    for (int depth = 0; *at && (depth > 0 || (!strchr(" \n|]", *at) && !ellipsis_length(at))); at++)
        depth += (*at == '[') - (*at == ']');
    return at;
}

static Counts match_once(Matcher *matcher, Counts before)
{
    if (*matcher->at == '[') {
        matcher->at++;
        Counts after = before | match_alternatives(matcher, before);
        matcher->at += *matcher->at == ']';
        return after;
    }
    Counts after = 0;
    do {
        const char *start = matcher->at + (*matcher->at == '|');
        matcher->at = word_end(start);
        after |= match_word(matcher, fsh_arena_span(matcher->arena, start, matcher->at), before);
    } while (*matcher->at == '|');
    return after;
}

static Counts match_item(Matcher *matcher, Counts before)
{
    const char *start = matcher->at;
    Counts after = match_once(matcher, before);
    for (Counts known = 0; ellipsis_length(matcher->at) && after != known;) {
        known = after;
        matcher->at = start;
        after |= match_once(matcher, known);
    }
    matcher->at += ellipsis_length(matcher->at);
    return after;
}

static Counts match_alternatives(Matcher *matcher, Counts before)
{
    Counts after = 0;
    Counts now = before;
    while (*matcher->at && *matcher->at != ']') {
        if (*matcher->at == '|' || *matcher->at == '\n') {
            after |= now;
            now = before;
        }
        if (strchr(" \n|", *matcher->at))
            matcher->at++;
        else
            now = match_item(matcher, now);
    }
    return after | now;
}

FshExpectationList fsh_expect_next(FshArena *arena, const char *usage, const char *const *words,
                                   int count)
{
    Matcher matcher = {arena, usage, words, MIN(count, MOST_WORDS), {0}};
    match_alternatives(&matcher, 1);
    return matcher.expected;
}

void fsh_count_usage(FshArena *arena, const char *usage, int *least, int *most)
{
    Counts counts = match_alternatives(&(Matcher){arena, usage, NULL, MOST_WORDS, {0}}, 1);
    *least = g_bit_nth_lsf(counts, -1);
    *most = counts >> MOST_WORDS ? G_MAXINT : g_bit_nth_msf(counts, -1);
}
