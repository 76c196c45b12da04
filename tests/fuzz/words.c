/* Mutates text by words and lines, since nearly every change of a byte ends at a syntax error. */
#include <glib.h>
#include <string.h>

#include "target.h"

typedef struct {
    int start;
    int length;
} Span;

/* The run of letters and digits, the single sign, or the line, at a random place. */
static Span pick(const GString *text, GRand *random, gboolean is_line)
{
    const char *at = text->str;
    int start = g_rand_int_range(random, 0, (int)text->len);
    int end = start + 1;
    if (!is_line && !g_ascii_isalnum(at[start]))
        return (Span){start, 1};
    while (start > 0 && (is_line ? at[start - 1] != '\n' : g_ascii_isalnum(at[start - 1])))
        start--;
    while (end < (int)text->len && (is_line ? at[end - 1] != '\n' : g_ascii_isalnum(at[end])))
        end++;
    return (Span){start, end - start};
}

static int class_of(char first)
{
    return g_ascii_isdigit(first) ? 0 : g_ascii_isupper(first) ? 1 : g_ascii_isalpha(first) ? 2 : 3;
}

static void mutate(GString *text, GRand *random)
{
    static const char *const numbers[] = {
        "0", "1", "2", "33", "-1", "2147483647", "9223372036854775807"};
    int way = g_rand_int_range(random, 0, 8);
    gboolean is_line = way < 2;
    Span place = pick(text, random, is_line);
    Span other = pick(text, random, is_line);
    for (int tries = 0; !is_line && tries < 16; tries++)
        if (class_of(text->str[other.start]) != class_of(text->str[place.start]))
            other = pick(text, random, FALSE);
    g_autofree char *part =
        way > 5 && g_ascii_isdigit(text->str[place.start])
            ? g_strdup(numbers[g_rand_int_range(random, 0, G_N_ELEMENTS(numbers))])
            : g_strndup(text->str + other.start, way == 0 ? 0 : other.length);
    if (way != 1)
        g_string_erase(text, place.start, place.length);
    g_string_insert(text, place.start, part);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    if (size == 0 || seed % 4 == 0)
        return LLVMFuzzerMutate(bytes, size, most);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new_len((const char *)bytes, (gssize)size);
    mutate(text, random);
    size = MIN(text->len, most);
    memcpy(bytes, text->str, size);
    return size;
}
