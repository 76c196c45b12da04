/* What changed since a checkpoint: the kernels in all, tensors and buffers before and after, groups
 * that joined or came apart, and the first of the changed lines. */
#include "ir/notation.h"
#include "view/picture/kernel_view.h"
#include "view/picture/likeness.h"
#include "view/picture/sheet.h"
#include "view/picture/slides.h"

enum { MOST_UNFOLDED = 12, MOST_BUFFERS = 6, MOST_GROUPS = 4, MOST_LINES = 10 };
enum { MOST_NAME = 26, MOST_DEFINITION = 36, MOST_TEXT = 100 };

typedef struct {
    FshArena *arena;
    FshPicture *picture;
    const FshDiff *diff;
    const FshPalette *palettes[2];
    bool is_folded;
} Comparison;

/* `shown` of `count` things are in it. */
static void add_sheet(const Comparison *comparison, const FshSheet *sheet, const char *title,
                      int shown, int count)
{
    FshArena *arena = comparison->arena;
    const char *part =
        shown < count ? fsh_arena_printf(arena, ": the first %d of %d", shown, count) : "";
    if (sheet->rows.count > 0)
        fsh_add_section(comparison->picture, NULL,
                        fsh_arena_printf(arena, "%s%s", fsh_styled(arena, FSH_BOLD, title), part),
                        fsh_sheet_pieces(sheet, comparison->picture->subject->room));
}

static FshSheet sheet_of_pairs(FshArena *arena, int before, int after)
{
    FshSheet sheet = {.arena = arena};
    fsh_add_cell(&sheet, (FshSheetCell){before, .label = fsh_styled(arena, FSH_FAINT, "before")});
    fsh_add_cell(&sheet, (FshSheetCell){after, .label = fsh_styled(arena, FSH_FAINT, "now")});
    return sheet;
}

/* `before` and `after` may be NULL. */
static void add_pair(FshSheet *sheet, const char *name, const char *before, const char *after)
{
    FshArena *arena = sheet->arena;
    fsh_add_row(sheet, NULL);
    fsh_add_cell(sheet, (FshSheetCell){0, .label = fsh_label_text(arena, name, MOST_NAME)});
    fsh_add_cell(sheet, (FshSheetCell){1, .label = fsh_label_text(arena, before ? before : "—",
                                                                  MOST_TEXT / 2)});
    const char *label = fsh_label_text(arena, after ? after : "—", MOST_TEXT / 2);
    fsh_add_cell(sheet, (FshSheetCell){2, .label = g_strcmp0(before, after) == 0
                                                       ? label
                                                       : fsh_styled(arena, FSH_ACCENTED, label)});
}

static void add_text(FshSheet *sheet, const char *text, const char *margin, FshBoxStyle style)
{
    FshTextList lines = fsh_label_lines(
        sheet->arena, fsh_label_text(sheet->arena, text, MOST_LINES * MOST_TEXT), MOST_TEXT);
    for (int i = 0; i < lines.count; i++) {
        fsh_add_row(sheet, NULL);
        fsh_add_cell(sheet,
                     (FshSheetCell){0,
                                    fsh_arena_printf(sheet->arena, "%*s%s", (int)strlen(margin),
                                                     i == 0 ? margin : "", lines.items[i]),
                                    style, .span = FSH_TO_THE_END});
    }
}

static void draw_totals(const Comparison *comparison)
{
    FshArena *arena = comparison->arena;
    const FshDiff *diff = comparison->diff;
    FshSheet sheet = sheet_of_pairs(arena, 1, 2);
    FshDiffTotals totals = fsh_diff_totals(arena, diff);
    FSH_EACH (total, totals)
        add_pair(&sheet, total.name, total.texts[0], total.texts[1]);
    FSH_EACH (change, diff->bindings)
        add_pair(&sheet, change.symbols[1]->name, fsh_value_text(arena, change.symbols[0]->value),
                 fsh_value_text(arena, change.symbols[1]->value));
    for (int side = 0; side < 2; side++)
        if (diff->sides[side].failure)
            add_text(&sheet,
                     fsh_arena_printf(
                         arena, "%s lower: %.*s", side ? "Now it does not" : "It did not",
                         (int)strcspn(diff->sides[side].failure, "\n"), diff->sides[side].failure),
                     "", (FshBoxStyle){0});
    add_sheet(comparison, &sheet, "In all", 0, 0);
}

/* Folded, a loop is known by its kind, its parallel type and its extent. */
static const char *loop_label(const Comparison *comparison, int side, const FshAxis *axis)
{
    FshArena *arena = comparison->arena;
    if (!comparison->is_folded)
        return fsh_cell_label(comparison->palettes[side], axis);
    const char *type = axis->parallel == FSH_SERIAL ? "" : fsh_parallel_type_name(axis->parallel);
    if (axis->kind == FSH_AXIS_BROADCAST)
        return "1";
    return fsh_arena_printf(arena, "%s%s%s%s", axis->kind == FSH_AXIS_REDUCTION ? "reduce " : "",
                            type, *type ? " " : "",
                            fsh_extent_label(arena, axis->extent, FSH_SHORT_EXTENT));
}

static const char *remark_of(const Comparison *comparison, FshTensorChange change)
{
    FshArena *arena = comparison->arena;
    const FshTensor *after = change.tensors[1];
    if (!after || !change.tensors[0])
        return after ? fsh_arena_printf(arena, "new, %s", fsh_memory_name(after->memory)) : "gone";
    const char *text = comparison->is_folded ? "" : fsh_aspects_text(arena, change.aspects);
    return after->memory == change.tensors[0]->memory
               ? text
               : fsh_arena_printf(arena, "%s%snow %s", text, *text ? ": " : "",
                                  fsh_memory_name(after->memory));
}

static const char *key_of(const Comparison *comparison, FshTensorChange change)
{
    FshArena *arena = comparison->arena;
    if (!comparison->is_folded)
        return change.tensors[change.tensors[1] != NULL]->name;
    const char *key = "";
    for (int side = 0; side < 2; side++) {
        const FshTensor *tensor = change.tensors[side];
        key = fsh_arena_printf(
            arena, "%s/%d %s", key, tensor ? (int)tensor->memory : -1,
            tensor ? FSH_JOIN(arena, axis, tensor->loop, "|", loop_label(comparison, side, axis))
                   : "");
    }
    return key;
}

static bool has_same_loop(const FshTensor *tensor, int position, const FshAxis *axis)
{
    const FshAxis *other = position < tensor->loop.count ? tensor->loop.items[position] : NULL;
    return other && other->kind == axis->kind && other->parallel == axis->parallel &&
           fsh_size(other->extent) == fsh_size(axis->extent);
}

static const char *fill_of(FshParallelType type)
{
    return fsh_is_block_type(type)    ? fsh_hue(FSH_CYAN)
           : fsh_is_thread_type(type) ? fsh_hue(FSH_YELLOW)
           : type != FSH_SERIAL       ? fsh_hue(FSH_PINK)
                                      : FSH_PLAIN_CELL;
}

static void add_side(const Comparison *comparison, FshSheet *sheet, FshTensorChange change,
                     int side, int column)
{
    const FshTensor *tensor = change.tensors[side];
    const FshTensor *other = change.tensors[1 - side];
    for (int i = 0; tensor && i < tensor->loop.count; i++) {
        const FshAxis *axis = tensor->loop.items[i];
        FshSheetCell cell = {column + i, loop_label(comparison, side, axis),
                             fsh_cell_style(comparison->palettes[side], axis),
                             .has_bar = !comparison->is_folded && i + 1 == tensor->compute_at};
        if (comparison->is_folded)
            cell.style = (FshBoxStyle){FSH_RULE_PEN, fill_of(axis->parallel), .ink = FSH_CELL_INK};
        else if (other && !has_same_loop(other, i, axis))
            cell.style.pen = FSH_ACCENT_PEN;
        fsh_add_cell(sheet, cell);
    }
}

static void draw_tensors(const Comparison *comparison)
{
    FshArena *arena = comparison->arena;
    const FshDiff *diff = comparison->diff;
    g_autoptr(GHashTable) changes = g_hash_table_new(NULL, NULL);
    FshTensorList tensors = {0};
    int ranks[2] = {1, 1};
    for (int i = 0; i < diff->tensors.count; i++) {
        const FshTensor *const *pair = diff->tensors.items[i].tensors;
        FSH_PUSH(arena, tensors, (FshTensor *)pair[pair[1] != NULL]);
        g_hash_table_insert(changes, FSH_LAST(tensors), &diff->tensors.items[i]);
        for (int side = 0; side < 2; side++)
            ranks[side] = MAX(ranks[side], pair[side] ? pair[side]->loop.count : 0);
    }
    FshTensorClasses classes = fsh_classes_by(
        arena, tensors,
        FSH_COLLECT(FshTextList, arena, change, diff->tensors, key_of(comparison, change)));
    const int columns[] = {1, 2 + ranks[0], 2 + ranks[0] + ranks[1]};
    FshSheet sheet = sheet_of_pairs(arena, columns[0], columns[1]);
    FSH_EACH (alike, classes) {
        FshTensorChange change =
            *(const FshTensorChange *)g_hash_table_lookup(changes, alike.items[0]);
        bool is_redefined = !comparison->is_folded &&
                            (change.aspects & FSH_CHANGED_DEFINITION || !change.tensors[0]);
        fsh_add_row(&sheet, NULL);
        fsh_add_cell(&sheet,
                     (FshSheetCell){0, .label = is_redefined
                                                    ? fsh_definition_label(arena, alike.items[0],
                                                                           MOST_DEFINITION)
                                                    : fsh_names_label(arena, alike, MOST_NAME)});
        fsh_add_cell(&sheet, (FshSheetCell){columns[1] - 1, .label = "→"});
        for (int side = 0; side < 2; side++)
            add_side(comparison, &sheet, change, side, columns[side]);
        fsh_add_cell(
            &sheet, (FshSheetCell){columns[2], .label = fsh_styled(arena, FSH_ACCENTED,
                                                                   remark_of(comparison, change))});
    }
    add_sheet(comparison, &sheet, "Tensors", 0, 0);
}

static void draw_buffers(const Comparison *comparison)
{
    FshArena *arena = comparison->arena;
    const FshDiff *diff = comparison->diff;
    FshSheet sheet = sheet_of_pairs(arena, 1, 2);
    for (int i = 0; i < MIN(diff->buffers.count, MOST_BUFFERS); i++) {
        const FshBuffer *const *buffers = diff->buffers.items[i].buffers;
        add_pair(&sheet, buffers[buffers[1] != NULL]->name,
                 buffers[0] ? fsh_diff_buffer_text(arena, buffers[0]) : NULL,
                 buffers[1] ? fsh_diff_buffer_text(arena, buffers[1]) : NULL);
    }
    add_sheet(comparison, &sheet, "Buffers", MOST_BUFFERS, diff->buffers.count);
}

static void draw_groups(const Comparison *comparison)
{
    FshArena *arena = comparison->arena;
    const FshDiff *diff = comparison->diff;
    FshSheet sheet = {.arena = arena};
    for (int i = 0; i < MIN(diff->groups.count, MOST_GROUPS); i++) {
        FshGroupChange change = diff->groups.items[i];
        FshTextList axes =
            FSH_COLLECT(FshTextList, arena, axis, change.axes,
                        fsh_label_text(arena, fsh_axis_reference(arena, axis), MOST_DEFINITION));
        add_text(&sheet,
                 fsh_arena_printf(arena, "%s, %s: %s", fsh_mode_name(change.mode),
                                  change.is_joined ? "joined" : "parted",
                                  fsh_label_list(arena, axes, MOST_TEXT / 2)),
                 "", (FshBoxStyle){0});
    }
    add_sheet(comparison, &sheet, "Groups", MOST_GROUPS, diff->groups.count);
}

/* A long line goes on in further rows, since what changed may lie at its end. */
static void draw_lines(const Comparison *comparison)
{
    const FshDiff *diff = comparison->diff;
    FshSheet sheet = {.arena = comparison->arena};
    int drawn = 0;
    FSH_EACH (line, diff->lines) {
        bool is_new = line.numbers[1] != 0;
        if (!(line.numbers[0] && is_new) && drawn++ < MOST_LINES)
            add_text(
                &sheet, line.text,
                fsh_arena_printf(sheet.arena, "%c %3d ", is_new ? '+' : '-', line.numbers[is_new]),
                (FshBoxStyle){.fill = is_new ? "#cce9ff" : "#fbd9cc", .ink = FSH_CELL_INK});
    }
    add_sheet(comparison, &sheet, "Kernel lines", MOST_LINES, diff->changed_lines);
}

FshPicture *fsh_draw_diff(const FshSubject *subject, const FshDiff *diff, const char *name)
{
    FshArena *arena = subject->arena;
    FshMode mode =
        MAX(fsh_telling_mode(diff->sides[0].fusion), fsh_telling_mode(diff->sides[1].fusion));
    FshPicture *picture =
        fsh_picture_new(subject, fsh_arena_printf(arena, "Changes since “%s”", name), mode);
    if (fsh_diff_is_empty(arena, diff)) {
        picture->remark = "Nothing has changed.";
        return picture;
    }
    Comparison comparison = {arena, picture, diff,
                             .is_folded = diff->tensors.count > MOST_UNFOLDED};
    for (int side = 0; side < 2; side++) {
        FshSubject *state = FSH_NEW(arena, FshSubject);
        *state = (FshSubject){arena, diff->sides[side].fusion, .model = diff->sides[side].model};
        comparison.palettes[side] = fsh_palette_new(state, mode);
    }
    draw_totals(&comparison);
    draw_tensors(&comparison);
    /* The first few of a great many would tell nothing. */
    bool has_details = !comparison.is_folded || diff->changed_lines <= MOST_LINES * MOST_LINES;
    if (has_details) {
        draw_buffers(&comparison);
        draw_groups(&comparison);
        draw_lines(&comparison);
    }
    if (comparison.is_folded) {
        fsh_explain(picture, fill_of(FSH_BIDX), NULL, "blocks");
        fsh_explain(picture, fill_of(FSH_TIDX), NULL, "threads");
        fsh_explain(picture, fill_of(FSH_UNROLL), NULL, "vectorized or unrolled");
        picture->remark =
            fsh_arena_printf(arena,
                             "%d tensors, %d buffers and %d kernel lines differ. Tensors whose "
                             "loops changed alike share a row.",
                             diff->tensors.count, diff->buffers.count, diff->changed_lines);
    } else if (diff->tensors.count > 0) {
        fsh_explain_groups(picture, comparison.palettes[1]);
        fsh_explain_axes(picture, fsh_id_model_tensors(diff->sides[1].model));
        fsh_explain(picture, NULL, fsh_styled(arena, FSH_ACCENTED, "□"), "differs");
    }
    return picture;
}
