/* `passes` and `lower`: the table of passes, and what one of them changed. */
#include "base/alignment.h"
#include "view/code.h"
#include "view/lowering/words.h"
#include "view/table.h"

void fsh_view_passes(FshReply *reply, int position)
{
    FshTable *table = fsh_table_new(reply, "", "", "", NULL);
    json_t *list = json_array();
    for (int i = 0; i < fsh_pass_count(); i++) {
        const FshPass *pass = fsh_pass(i);
        fsh_table_row(table, i + 1 == position ? ">" : " ", pass->name, pass->summary);
        json_array_append_new(list,
                              json_pack("{ss ss}", "name", pass->name, "summary", pass->summary));
    }
    fsh_table_print(table);
    fsh_reply_set(reply, "passes", list);
    fsh_reply_set(reply, "position", json_integer(position));
}

/* A line that has only moved into a guard or a loop has not changed. */
static const char **without_indents(FshArena *arena, const FshListing *listing)
{
    const char **lines = FSH_NEW_ARRAY(arena, const char *, listing->lines.count);
    for (int i = 0; i < listing->lines.count; i++)
        lines[i] = listing->lines.items[i] + strspn(listing->lines.items[i], " ");
    return lines;
}

static void add_line(json_t *lines, const char *mark, const char *text)
{
    json_array_append_new(lines, json_pack("{ss ss}", "mark", mark, "text", text));
}

static const char *field(const json_t *lines, size_t index, const char *key)
{
    return json_string_value(json_object_get(json_array_get(lines, index), key));
}

/* Helpers and device functions come first, an empty line apart. Those that the pass left alone are
 * not shown. */
static void show_lines(FshReply *reply, const json_t *lines)
{
    bool has_reached_kernels = false;
    size_t count = json_array_size(lines);
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool is_changed = false;
        for (bool is_blank = false; end < count && !is_blank; end++) {
            is_blank = !*field(lines, end, "text");
            is_changed |= !is_blank && *field(lines, end, "mark") != ' ';
            has_reached_kernels |= strstr(field(lines, end, "text"), "__global__") != NULL;
        }
        for (size_t i = first; i < end && (is_changed || has_reached_kernels); i++) {
            const char *mark = field(lines, i, "mark");
            const char *text = field(lines, i, "text");
            const char *line = *text ? fsh_arena_printf(reply->arena, "%s %s", mark, text) : "";
            fsh_say(reply, "%s", *mark == ' ' ? line : fsh_coloured(reply, *mark == '-', line));
        }
    }
}

static void show_changes(FshReply *reply, const FshListing *before, const FshListing *after)
{
    FshArena *arena = reply->arena;
    const int *partners = fsh_align(arena, without_indents(arena, before), before->lines.count,
                                    without_indents(arena, after), after->lines.count);
    json_t *lines = json_array();
    int next_old = 0;
    for (int i = 0; i <= after->lines.count; i++) {
        int kept = i;
        while (kept < after->lines.count && partners[kept] < 0)
            kept++;
        int end_old = kept < after->lines.count ? partners[kept] : before->lines.count;
        while (next_old < end_old)
            add_line(lines, "-", before->lines.items[next_old++]);
        while (i < kept)
            add_line(lines, "+", after->lines.items[i++]);
        if (i < after->lines.count)
            add_line(lines, " ", after->lines.items[i]);
        next_old++;
    }
    show_lines(reply, lines);
    fsh_reply_set(reply, "lines", lines);
}

void fsh_view_pass(FshReply *reply, int position, const FshListing *before, const FshListing *after)
{
    fsh_reply_set(reply, "position", json_integer(position));
    if (position == 0) {
        fsh_say(reply, "no pass has run; `lower next` runs the first");
        return;
    }
    const FshPass *pass = fsh_pass(position - 1);
    bool is_changed = strcmp(before->text, after->text) != 0;
    fsh_say(reply, "pass %d of %d, %s: %s", position, fsh_pass_count(), pass->name, pass->summary);
    fsh_reply_set(reply, "pass", json_string(pass->name));
    fsh_reply_set(reply, "changed", json_boolean(is_changed));
    show_changes(reply, before, after);
    if (!is_changed)
        fsh_say(reply, "The kernel's text is unchanged.");
    if (pass->explained_by)
        fsh_say(reply, "For the reasons: %s.", pass->explained_by);
}

void fsh_view_lowered(FshReply *reply, const FshProgram *program)
{
    if (fsh_is_nvfusers(program))
        fsh_say(reply, "%s; `code` shows the source",
                fsh_whose_kernels_text(reply->arena, program));
    else
        fsh_say(reply, "lowered to %s; `code` shows the source, `lower next` each pass",
                fsh_count_text(reply->arena, program->kernels.count, "kernel"));
    fsh_note_own_segments(reply, program);
    FSH_EACH (kernel, program->kernels)
        fsh_say(reply, "  %s: %s", kernel->name, fsh_launch_text(reply->arena, kernel));
    fsh_set_launches(reply, program);
}
