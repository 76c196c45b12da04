/* What changed since a checkpoint: tensors and buffers before and after, groups that joined or came
 * apart, and the kernel's changed lines. */
#include "ir/notation.h"
#include "view/picture/likeness.h"

enum { MOST_TENSORS = 12, MOST_BUFFERS = 5, MOST_GROUPS = 4, MOST_LINES = 10 };
enum { MOST_NAME = 24, MOST_DEFINITION = 40, MOST_TEXT = 110 };

/* Tensors that changed alike share a row. */
typedef struct {
    FshTensorChange change;
    FshTensorList tensors;
} Row;

/* The columns: a name; for each side, a cell and a gap for each axis; and a remark. */
typedef struct {
    FshCanvas *canvas;
    const FshDiff *diff;
    const FshPalette *palettes[2];
    FSH_LIST(Row) rows;
    int axis_columns[2];
} Comparison;

static int side_columns(const Comparison *comparison, int side)
{
    return 2 * comparison->axis_columns[side] + 1;
}

static void draw_wide(const Comparison *comparison, const char *attributes, const char *markup)
{
    fsh_draw(comparison->canvas, "<TR><TD ALIGN=\"LEFT\" COLSPAN=\"%d\" %s>%s</TD></TR>\n",
             side_columns(comparison, 0) + side_columns(comparison, 1) + 2, attributes, markup);
}

static void draw_heading(const Comparison *comparison, const char *title, int count, int most)
{
    FshArena *arena = comparison->canvas->arena;
    if (count == 0)
        return;
    const char *part = count > most ? fsh_arena_printf(arena, ": %d of %d", most, count) : "";
    draw_wide(comparison,
              "HEIGHT=\"26\" VALIGN=\"BOTTOM\" BORDER=\"1\" SIDES=\"B\" COLOR=\"" FSH_RULE "\"",
              fsh_faint(arena, fsh_arena_printf(arena, "<B>%s</B>%s", title, part)));
}

/* All three are markup. */
static void draw_pair(const Comparison *comparison, const char *name, const char *before,
                      const char *after)
{
    fsh_draw(comparison->canvas,
             "<TR><TD ALIGN=\"LEFT\">%s</TD><TD ALIGN=\"LEFT\" COLSPAN=\"%d\">%s</TD>"
             "<TD ALIGN=\"LEFT\" COLSPAN=\"%d\">%s</TD></TR>\n",
             name, side_columns(comparison, 0), before, side_columns(comparison, 1) + 1, after);
}

/* `before` and `after` may be NULL. */
static void draw_text_row(const Comparison *comparison, const char *name, const char *before,
                          const char *after)
{
    FshArena *arena = comparison->canvas->arena;
    draw_pair(comparison,
              fsh_arena_printf(arena, "<B>%s</B>", fsh_label_text(arena, name, MOST_NAME)),
              fsh_label_text(arena, before ? before : "—", MOST_TEXT / 2),
              fsh_label_text(arena, after ? after : "—", MOST_TEXT / 2));
}

static void add_row(Comparison *comparison, GHashTable *numbers, FshTensorChange change)
{
    FshArena *arena = comparison->canvas->arena;
    bool folds = comparison->diff->tensors.count > MOST_TENSORS &&
                 !(change.aspects & FSH_CHANGED_DEFINITION);
    char *key = fsh_arena_printf(arena, "%u", change.aspects);
    for (int side = 0; side < 2; side++)
        key = fsh_arena_printf(arena, "%s/%s", key,
                               change.tensors[side]
                                   ? fsh_likeness(comparison->palettes[side], change.tensors[side],
                                                  folds ? FSH_FOLD_SAME_CELLS : FSH_FOLD_NONE)
                                   : "");
    if (!g_hash_table_contains(numbers, key)) {
        g_hash_table_insert(numbers, key, GINT_TO_POINTER(comparison->rows.count));
        FSH_PUSH(arena, comparison->rows, (Row){.change = change});
    }
    Row *row = &comparison->rows.items[GPOINTER_TO_INT(g_hash_table_lookup(numbers, key))];
    FSH_PUSH(arena, row->tensors, (FshTensor *)change.tensors[change.tensors[1] != NULL]);
}

static void choose_rows(Comparison *comparison)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (change, comparison->diff->tensors)
        add_row(comparison, numbers, change);
    comparison->rows.count = MIN(comparison->rows.count, MOST_TENSORS);
    FSH_EACH (row, comparison->rows)
        for (int side = 0; side < 2; side++)
            if (row.change.tensors[side])
                comparison->axis_columns[side] =
                    MAX(comparison->axis_columns[side], row.change.tensors[side]->loop.count);
}

static bool has_same_loop(const FshTensor *tensor, int position, const FshAxis *axis)
{
    const FshAxis *other = position < tensor->loop.count ? tensor->loop.items[position] : NULL;
    return other && other->kind == axis->kind && other->parallel == axis->parallel &&
           fsh_size(other->extent) == fsh_size(axis->extent);
}

static void draw_tensor_side(const Comparison *comparison, FshTensorChange change, int side)
{
    FshCanvas *canvas = comparison->canvas;
    const FshTensor *tensor = change.tensors[side];
    const FshTensor *other = change.tensors[1 - side];
    for (int i = 0; i < comparison->axis_columns[side]; i++) {
        if (tensor && i < tensor->loop.count)
            fsh_draw_cell(
                canvas, comparison->palettes[side], tensor->loop.items[i],
                (FshCell){.stands_out = other && !has_same_loop(other, i, tensor->loop.items[i])});
        else
            fsh_draw(canvas, "<TD></TD>");
        fsh_draw_gap(canvas, tensor && i + 1 == tensor->compute_at);
    }
    fsh_draw(canvas, "<TD ALIGN=\"LEFT\">");
    if (tensor && change.aspects & FSH_CHANGED_MEMORY)
        fsh_draw(canvas, "%s ", fsh_memory_name(tensor->memory));
    if (tensor && change.aspects & FSH_CHANGED_DEFINITION)
        fsh_draw(canvas, "%s", fsh_definition_label(canvas->arena, tensor, MOST_DEFINITION));
    fsh_draw(canvas, "  </TD>");
}

static void draw_tensors(const Comparison *comparison)
{
    FshCanvas *canvas = comparison->canvas;
    int shown = FSH_SUM(int, row, comparison->rows, row.tensors.count);
    draw_heading(comparison, "Tensors", comparison->diff->tensors.count, shown);
    FSH_EACH (row, comparison->rows) {
        FshTensorChange change = row.change;
        const char *what = !change.tensors[0]   ? "new"
                           : !change.tensors[1] ? "gone"
                                                : fsh_aspects_text(canvas->arena, change.aspects);
        fsh_draw(canvas, "<TR><TD ALIGN=\"LEFT\">%s </TD>",
                 fsh_class_names(canvas->arena, row.tensors, 1));
        draw_tensor_side(comparison, change, 0);
        draw_tensor_side(comparison, change, 1);
        fsh_draw(canvas, "<TD ALIGN=\"LEFT\">%s</TD></TR>\n",
                 fsh_accented(canvas->arena, fsh_label_text(canvas->arena, what, MOST_TEXT)));
    }
}

static void draw_sizes_and_buffers(const Comparison *comparison)
{
    FshArena *arena = comparison->canvas->arena;
    const FshDiff *diff = comparison->diff;
    draw_heading(comparison, "Bindings", diff->bindings.count, MOST_BUFFERS);
    for (int i = 0; i < MIN(diff->bindings.count, MOST_BUFFERS); i++) {
        const FshScalar *const *symbols = diff->bindings.items[i].symbols;
        draw_text_row(comparison, symbols[1]->name, fsh_value_text(arena, symbols[0]->value),
                      fsh_value_text(arena, symbols[1]->value));
    }
    draw_heading(comparison, "Buffers", diff->buffers.count, MOST_BUFFERS);
    for (int i = 0; i < MIN(diff->buffers.count, MOST_BUFFERS); i++) {
        const FshBuffer *const *buffers = diff->buffers.items[i].buffers;
        draw_text_row(comparison, buffers[buffers[1] != NULL]->name,
                      buffers[0] ? fsh_diff_buffer_text(arena, buffers[0]) : NULL,
                      buffers[1] ? fsh_diff_buffer_text(arena, buffers[1]) : NULL);
    }
}

static void draw_groups(const Comparison *comparison)
{
    const FshDiff *diff = comparison->diff;
    FshArena *arena = comparison->canvas->arena;
    draw_heading(comparison, "Groups", diff->groups.count, MOST_GROUPS);
    for (int i = 0; i < MIN(diff->groups.count, MOST_GROUPS); i++) {
        FshGroupChange change = diff->groups.items[i];
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s, %s:", fsh_mode_name(change.mode),
                        change.is_joined ? "joined" : "parted");
        FSH_EACH (axis, change.axes)
            g_string_append_printf(text, " %s", fsh_axis_reference(arena, axis));
        draw_wide(comparison, "", fsh_label_text(arena, text->str, MOST_TEXT));
    }
}

/* Where the row that starts at `text` ends: after a space, if one lies in its second half. */
static const char *row_end(const char *text)
{
    if (g_utf8_strlen(text, -1) <= MOST_TEXT)
        return strchr(text, '\0');
    const char *limit = g_utf8_offset_to_pointer(text, MOST_TEXT);
    const char *space = g_strrstr_len(text, limit - text, " ");
    return space && space - text > MOST_TEXT / 2 ? space + 1 : limit;
}

/* A long line goes on in further rows, since what changed may lie at its end. */
static void draw_line(const Comparison *comparison, FshDiffLine line)
{
    FshArena *arena = comparison->canvas->arena;
    bool is_new = line.numbers[1] != 0;
    const char *margin =
        fsh_arena_printf(arena, "%c %3d", is_new ? '+' : '-', line.numbers[is_new]);
    const char *rest = line.text;
    do {
        const char *end = row_end(rest);
        g_autofree char *part = g_strndup(rest, (size_t)(end - rest));
        draw_wide(comparison,
                  is_new ? "CELLPADDING=\"1\" BGCOLOR=\"#cce9ff\""
                         : "CELLPADDING=\"1\" BGCOLOR=\"#fbd9cc\"",
                  fsh_arena_printf(arena, "<FONT COLOR=\"" FSH_CELL_INK "\">%s %s</FONT>", margin,
                                   fsh_label_text(arena, part, MOST_TEXT)));
        margin = "         ";
        rest = end;
    } while (*rest);
}

static void draw_lines(const Comparison *comparison)
{
    const FshDiff *diff = comparison->diff;
    FshArena *arena = comparison->canvas->arena;
    draw_heading(comparison, "Kernel lines", diff->changed_lines, MOST_LINES);
    int drawn = 0;
    FSH_EACH (line, diff->lines)
        if (!(line.numbers[0] && line.numbers[1]) && drawn++ < MOST_LINES)
            draw_line(comparison, line);
    for (int side = 0; side < 2; side++)
        if (diff->sides[side].failure)
            draw_wide(comparison, "",
                      fsh_label_paragraph(arena,
                                          fsh_arena_printf(arena, "%s lower: %s",
                                                           side ? "Now it does not" : "It did not",
                                                           diff->sides[side].failure),
                                          MOST_TEXT));
}

const char *fsh_draw_diff(FshArena *arena, const FshDiff *diff, const char *name)
{
    FshMode mode =
        MAX(fsh_telling_mode(diff->sides[0].fusion), fsh_telling_mode(diff->sides[1].fusion));
    bool is_same = fsh_diff_is_empty(arena, diff);
    FshSubject subjects[2];
    Comparison comparison = {.diff = diff};
    for (int side = 0; side < 2; side++) {
        subjects[side] = (FshSubject){
            .arena = arena, .fusion = diff->sides[side].fusion, .model = diff->sides[side].model};
        comparison.palettes[side] = fsh_palette_new(&subjects[side], mode);
    }
    FshHeading heading = {fsh_arena_printf(arena, "Changes since “%s”", name),
                          .remark = is_same ? "Nothing has changed." : NULL, .attributes = ""};
    if (diff->tensors.count > 0) {
        fsh_explain_cells(&heading, comparison.palettes[1],
                          fsh_id_model_tensors(subjects[1].model));
        fsh_explain(arena, &heading, FSH_ACCENT, "□", "differs");
    }
    FshCanvas *canvas = comparison.canvas = fsh_canvas_new(arena, &heading);
    choose_rows(&comparison);
    fsh_draw(canvas, "changes [label=<" FSH_TABLE);
    draw_pair(&comparison, "", is_same ? "" : fsh_faint(arena, "<B>before</B>"),
              is_same ? "" : fsh_faint(arena, "<B>now</B>"));
    draw_tensors(&comparison);
    draw_sizes_and_buffers(&comparison);
    draw_groups(&comparison);
    draw_lines(&comparison);
    fsh_draw(canvas, "</TABLE>>]\n");
    return fsh_canvas_finish(canvas);
}
