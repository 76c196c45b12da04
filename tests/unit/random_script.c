/* The generator's entry, and its way of writing statements. */
#include "random_script.h"

#include "random_writer.h"
#include "session/dispatch.h"

int fsh_random_below(FshWriter *writer, int count)
{
    return count > 1 ? g_rand_int_range(writer->random, 0, count) : 0;
}

bool fsh_random_chance(FshWriter *writer, int percent)
{
    return fsh_random_below(writer, 100) < percent;
}

int *fsh_random_order(FshWriter *writer, int count)
{
    int *order = FSH_NEW_ARRAY(writer->arena, int, count);
    for (int i = 0; i < count; i++) {
        int other = fsh_random_below(writer, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

G_GNUC_PRINTF(2, 0)
static const char *expand(FshWriter *writer, const char *format, va_list arguments)
{
    g_autofree char *pattern = g_strdup_vprintf(format, arguments);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) pieces = g_strsplit_set(pattern, "{}", 0);
    for (int i = 0; pieces[i]; i++) {
        g_auto(GStrv) choices = g_strsplit(pieces[i], "|", i % 2 ? 0 : 1);
        if (*choices)
            g_string_append(text, choices[fsh_random_below(writer, (int)g_strv_length(choices))]);
    }
    return fsh_arena_strdup(writer->arena, text->str);
}

const char *fsh_random_text(FshWriter *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = expand(writer, format, arguments);
    va_end(arguments);
    return text;
}

bool fsh_random_try(FshWriter *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *statement = expand(writer, format, arguments);
    va_end(arguments);
    if (writer->attempts) {
        fprintf(writer->attempts, "%s\n", statement);
        fflush(writer->attempts);
    }
    if (!fsh_session_run(writer->session, statement, NULL, NULL, NULL))
        return false;
    g_string_append_printf(writer->script, "%s\n", statement);
    return true;
}

const char *fsh_random_name(FshWriter *writer)
{
    return fsh_arena_printf(writer->arena, "T%d", writer->name_count++);
}

const FshTensor *fsh_random_tensor(FshWriter *writer, const char *name)
{
    return fsh_fusion_find(fsh_session_fusion(writer->session), name).tensor;
}

char *fsh_random_script_logged(uint64_t seed, FshRandomKind kind, FILE *attempts)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) session = fsh_session_new();
    g_autoptr(GRand) random = g_rand_new_with_seed_array((guint32[]){seed, seed >> 32}, 2);
    FshWriter writer = {session, arena, random, g_string_new(NULL), attempts, 0};
    fsh_random_definition(&writer);
    if (kind == FSH_RANDOM_SCHEDULED)
        fsh_random_schedule(&writer);
    return g_string_free(writer.script, false);
}

char *fsh_random_script(uint64_t seed, FshRandomKind kind)
{
    return fsh_random_script_logged(seed, kind, NULL);
}
