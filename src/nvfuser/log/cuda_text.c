#include "nvfuser/log/cuda_text.h"

#include "nvfuser/spelling.h"

static const char digits[] = "0123456789";

/* The length of the tensor's name at `at`, or 0. */
static size_t tensor_length(const char *at)
{
    return *at == 'T' && g_ascii_isdigit(at[1]) ? 1 + strspn(at + 1, digits) : 0;
}

FshTextList fsh_tensor_parameters(FshArena *arena, const char *cuda)
{
    FshTextList names = {0};
    for (const char *at = cuda; *at && *at != '{'; at++)
        if (at[0] == '>' && at[1] == ' ' && tensor_length(at + 2))
            FSH_PUSH(arena, names, fsh_arena_span(arena, at + 2, at + 2 + tensor_length(at + 2)));
    return names;
}

bool fsh_body_names(const char *cuda, const char *tensor)
{
    for (const char *at = strchr(cuda, '{'); at && (at = strstr(at, tensor)); at++)
        if (tensor_length(at) == strlen(tensor))
            return true;
    return false;
}

/* Literals of the index type have their suffix only then. A kernel with neither a loop nor an
 * array does not show it, and wide indices give no false alarm. */
bool fsh_has_wide_indices(const char *cuda)
{
    g_autoptr(GRegex) literal = g_regex_new(
        "for\\(nvfuser_index_t \\w++ = \\d++(LL)?|Array<(?!nvfuser_index_t)\\w++, \\d++(LL)?",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return !g_regex_match(literal, cuda, 0, &match) || g_match_info_get_match_count(match) > 1;
}

/* Looks through casts such as `(float) 1.5` and `__float2half(float(1.5))`. */
static const char *literal_in(FshArena *arena, const char *at, const char *end)
{
    static const char *const words[][2] = {{"NEG_INFINITY", "-inf"},
                                           {"POS_INFINITY", "inf"},
                                           {"NAN", "nan"},
                                           {"true", "true"},
                                           {"false", "false"}};
    while (at < end) {
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            if (g_str_has_prefix(at, words[i][0]))
                return words[i][1];
        if (g_ascii_isdigit(at[*at == '-'])) {
            size_t length = strspn(at, "0123456789.e+-");
            bool is_real = strcspn(at, ".e") < length;
            return fsh_spell_number(
                arena, is_real ? FSH_REAL(g_ascii_strtod(at, NULL))
                               : (FshValue){FSH_I64, .integer = g_ascii_strtoll(at, NULL, 10)});
        }
        const char *word = at;
        while (g_ascii_isalnum(*at) || *at == '_')
            at++;
        if (*at == '[' && at > word)
            return NULL;
        at += at == word;
    }
    return NULL;
}

/* `T5[i] = c ? T4[j] : 1.5;` or, for a vector, `c ? load(&T5[0], ...) : T5.set(1.5);` */
GHashTable *fsh_pad_fills(FshArena *arena, const char *cuda)
{
    GHashTable *fills = fsh_arena_table(arena, g_str_hash, g_str_equal);
    for (const char *start = cuda, *end; *start; start = end + (*end != '\0')) {
        end = start + strcspn(start, ";{}");
        const char *choice = memchr(start, '?', (size_t)(end - start));
        const char *arm = choice ? g_strrstr_len(choice, end - choice, " : ") : NULL;
        if (!arm)
            continue;
        const char *name = start + strspn(start, " \n");
        const char *filled = memchr(arm, 'T', (size_t)(end - arm));
        if (filled && g_str_has_prefix(filled + tensor_length(filled), ".set(")) {
            name = filled;
            arm = name + tensor_length(name);
        }
        const char *fill = tensor_length(name) ? literal_in(arena, arm, end) : NULL;
        if (fill)
            g_hash_table_insert(fills, fsh_arena_span(arena, name, name + tensor_length(name)),
                                (char *)fill);
    }
    return fills;
}
