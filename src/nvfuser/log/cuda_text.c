#include "nvfuser/log/cuda_text.h"

#include "nvfuser/paste.h"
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

static bool is_variable(const char *word)
{
    return g_ascii_isalpha(*word) && g_ascii_isdigit(word[1]);
}

/* What an expression is if it is one value under casts, as `(float) 1.5` and `__float2half(f3)`
 * are; else NULL. `values` has those of the variables. */
static const char *plain_value(FshArena *arena, GHashTable *values, const char *at, const char *end)
{
    for (at += strspn(at, " \n()"); at < end; at += strspn(at, " \n()")) {
        bool is_number = g_ascii_isdigit(at[*at == '-']);
        const char *digits_end = at + strspn(at, "0123456789.e+-");
        const char *next = fsh_word_end(is_number ? digits_end : at);
        const char *word = fsh_arena_span(arena, at, next);
        bool is_last = next + strspn(next, " \n)") >= end;
        if (is_last && is_number)
            return fsh_spell_number(
                arena, strcspn(word, ".e") < strlen(word)
                           ? FSH_REAL(g_ascii_strtod(word, NULL))
                           : (FshValue){FSH_I64, .integer = g_ascii_strtoll(word, NULL, 10)});
        if (is_last)
            return g_hash_table_lookup(values, word);
        if (is_number || is_variable(word) || next == at)
            return NULL;
        at = next;
    }
    return NULL;
}

static GHashTable *named_values(FshArena *arena, const char *cuda, FshTextList scalars)
{
    static const char *const constants[][2] = {{"NEG_INFINITY", "-inf"},
                                               {"POS_INFINITY", "inf"},
                                               {"NAN", "nan"},
                                               {"true", "true"},
                                               {"false", "false"}};
    GHashTable *values = fsh_arena_table(arena, g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        g_hash_table_insert(values, (char *)constants[i][0], (char *)constants[i][1]);
    int count = 0;
    for (const char *at = cuda; *at && *at != '{' && count < scalars.count; at++)
        if (*at == ' ' && at[1] != 'T' && is_variable(at + 1))
            g_hash_table_insert(values, fsh_arena_span(arena, at + 1, fsh_word_end(at + 1)),
                                (char *)scalars.items[count++]);
    return values;
}

/* `T5[i] = c ? T4[j] : 1.5;` or, for a vector, `c ? load(&T5[0], ...) : T5.set(1.5);` */
GHashTable *fsh_pad_fills(FshArena *arena, const char *cuda, FshTextList scalars)
{
    GHashTable *values = named_values(arena, cuda, scalars);
    GHashTable *fills = fsh_arena_table(arena, g_str_hash, g_str_equal);
    for (const char *start = cuda, *end; *start; start = end + (*end != '\0')) {
        end = start + strcspn(start, ";{}");
        const char *name = start + strspn(start, " \n");
        const char *choice = memchr(start, '?', (size_t)(end - start));
        const char *value =
            choice ? g_strrstr_len(choice, end - choice, " : ") : fsh_word_end(name);
        if (!value || !(choice || (is_variable(name) && g_str_has_prefix(value, " = "))))
            continue;
        value += strlen(" : ");
        if (tensor_length(value) && g_str_has_prefix(value + tensor_length(value), ".set(")) {
            name = value;
            value += tensor_length(value) + strlen(".set(");
        }
        const char *plain = plain_value(arena, values, value, end);
        if (plain && (!choice || tensor_length(name)))
            g_hash_table_insert(choice ? fills : values,
                                fsh_arena_span(arena, name, fsh_word_end(name)), (char *)plain);
    }
    return fills;
}
