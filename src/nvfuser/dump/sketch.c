/* A name with axes is an input, and what follows an equals sign is a definition in fsh's language,
 * but for its braces. Other lines are prose. */
#include "nvfuser/dump/sketch.h"

#include "nvfuser/draft/input.h"

typedef struct {
    const char *name;
    FshTextList axes;
    bool has_axes;
    char *value; /* or NULL */
} Line;

static bool is_kind(const char *axis, char kind)
{
    return g_ascii_toupper(*axis) == kind;
}

/* Axes with one label have one extent. */
static void declare(FshDraft *draft, Line line)
{
    FshDeclaredInput input = {.dtype = FSH_F32, .rank = line.axes.count};
    for (int dim = 0; dim < input.rank; dim++) {
        const char *label = line.axes.items[dim];
        FshDeclaredAxis *axis = &input.axes[dim];
        *axis = (FshDeclaredAxis){.size = 1, .contiguity = FSH_CONTIGUITY_TRUE};
        input.order[dim] = dim;
        if (g_ascii_isdigit(*label)) {
            axis->size = g_ascii_strtoll(label, NULL, 10);
        } else if (!is_kind(label, 'B')) {
            axis->symbol =
                label[1] ? label : fsh_arena_printf(draft->arena, "%s_size%d", line.name, dim);
            axis->is_guessed = true;
        }
    }
    fsh_declare_input(draft, line.name, &input);
}

/* The axes on the left may stand in for the arguments of a broadcast or a reduction. */
static const char *arguments_from_axes(FshArena *arena, Line line)
{
    FshTextList items = {0};
    bool is_broadcast = g_str_has_prefix(line.value, "broadcast(");
    for (int dim = 0; dim < line.axes.count; dim++)
        if (is_broadcast)
            FSH_PUSH(arena, items, is_kind(line.axes.items[dim], 'B') ? "true" : "false");
        else if (is_kind(line.axes.items[dim], 'R'))
            FSH_PUSH(arena, items, fsh_integer_text(arena, dim));
    return items.count && !strchr(line.value, ',') && g_str_has_suffix(line.value, ")")
               ? fsh_bracketed(arena, items)
               : NULL;
}

static void define(FshDraft *draft, Line line)
{
    g_strdelimit(g_strdelimit(line.value, "{", '['), "}", ']');
    const char *arguments = arguments_from_axes(draft->arena, line);
    if (arguments)
        fsh_draft_define(draft, "%s = %.*s, %s)", line.name, (int)strlen(line.value) - 1,
                         line.value, arguments);
    else
        fsh_draft_define(draft, "%s = %s", line.name, line.value);
    int rank =
        fsh_draft_tensor(draft, line.name) ? fsh_draft_tensor(draft, line.name)->logical.count : -1;
    if (line.has_axes && rank >= 0 && rank != line.axes.count &&
        fsh_draft_axes(draft, line.name).count != line.axes.count)
        fsh_draft_stop(draft, "%s is written with %d axes, and its definition gives it %d",
                       line.name, line.axes.count, rank);
}

static char *fetched(FshArena *arena, const GMatchInfo *match, int group)
{
    char *text = fsh_arena_adopt(arena, g_match_info_fetch(match, group), g_free);
    return text && *text ? text : NULL;
}

void fsh_read_sketch(FshDraft *draft, const FshPaste *paste)
{
    FshArena *arena = draft->arena;
    g_autoptr(GRegex) form =
        g_regex_new("^\\s*+([Tt][Vv]?\\d++)(?:\\s*+[:=]?\\s*+(\\[[\\w, ]*+\\]))?"
                    "\\s*+(?:=\\s*+([^;#]*[^;#\\s]))?\\s*+;?\\s*+(?:#.*)?$",
                    G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(paste->text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        char *comment = strstr(lines[i], "//");
        if (comment)
            *comment = '#';
        g_autoptr(GMatchInfo) match = NULL;
        draft->position = fsh_paste_position(paste, i + 1, 0);
        if (!g_regex_match(form, lines[i], 0, &match)) {
            if (*g_strstrip(lines[i]) && *lines[i] != '#')
                FSH_PUSH(arena, draft->import.skipped_lines, i + 1);
            continue;
        }
        const char *axes = fetched(arena, match, 2);
        Line line = {fetched(arena, match, 1), .has_axes = axes, .value = fetched(arena, match, 3)};
        g_auto(GStrv) labels = g_strsplit_set(axes ? axes : "", "[], ", -1);
        for (char **label = labels; *label; label++)
            if (**label)
                FSH_PUSH(arena, line.axes, fsh_arena_strdup(arena, *label));
        if (line.axes.count > FSH_MAX_RANK)
            fsh_draft_stop(draft, "a tensor has at most %d axes", FSH_MAX_RANK);
        else if (line.value)
            define(draft, line);
        else if (line.has_axes && !fsh_draft_tensor(draft, line.name))
            declare(draft, line);
        else
            FSH_PUSH(arena, draft->import.skipped_lines, i + 1);
    }
}
