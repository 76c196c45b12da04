/* One mode's groups as a table, with a row for each tensor and one column for each group.
 *
 * The longest rows choose first. A group that is new takes the first column after its left
 * neighbour's in which it meets none of the groups that it shares a row with. So a short row lines
 * up under a long one, and a transposed row is out of order; its cells then give their positions.
 */
#include "view/picture/kernel_view.h"
#include "view/picture/likeness.h"
#include "view/picture/sheet.h"
#include "view/picture/slides.h"

enum { MOST_UNFOLDED = 24, MOST_DEFINITION = 28, MOST_NAMES = 26, MOST_OPERATIONS = 18 };

typedef struct {
    FshTensorList tensors;
    FshAxisList axes; /* of the first */
    int number;
    FshIntList columns; /* by position */
    FshIntList order;   /* by column: 1 + the number of the first row with that group, or 0 */
} Row;
typedef FSH_LIST(Row *) Rows;

typedef struct {
    FshArena *arena;
    const FshPalette *palette;
    FshMembers *members;
    bool is_logical; /* or of the loop domains */
    bool is_folded;
    Rows rows;
} Table;

/* What the table knows of one group. */
typedef struct {
    Rows rows;
    int column; /* or -1 */
} Place;

static FshAxisList domain_of(const Table *table, const FshTensor *tensor)
{
    return table->is_logical ? tensor->logical : tensor->loop;
}

static const char *group_label(const Table *table, const FshAxis *axis)
{
    FshAxisList members = fsh_members_with(table->palette, table->members, axis);
    if (table->is_logical)
        return fsh_arena_printf(table->arena, "{%s}",
                                fsh_extent_label(table->arena,
                                                 fsh_widest_member(table->palette, members)->extent,
                                                 FSH_LONG_EXTENT));
    return fsh_members_label(table->palette, members, FSH_SHORT_EXTENT);
}

/* In a folded table, a lone axis and a group of extent 1 are known only by their labels. */
static bool is_nameless(const Table *table, const FshAxis *axis)
{
    if (!table->is_folded || fsh_is_focused(table->palette, axis))
        return false;
    if (fsh_is_lone(table->palette, axis))
        return true;
    return fsh_size(axis->extent) == 1 &&
           fsh_size(fsh_widest_member(table->palette,
                                      fsh_members_with(table->palette, table->members, axis))
                        ->extent) == 1;
}

static const char *key_of(const Table *table, const FshTensor *tensor)
{
    FshAxisList axes = domain_of(table, tensor);
    if (!table->is_folded)
        return tensor->name;
    return FSH_JOIN(
        table->arena, axis, axes, "|",
        is_nameless(table, axis)
            ? group_label(table, axis)
            : fsh_arena_printf(table->arena, "G%d", fsh_look_of(table->palette, axis)->number));
}

static Place *place_of(const Table *table, GHashTable *places, const FshAxis *axis)
{
    const void *key =
        is_nameless(table, axis) ? (const void *)axis : fsh_look_of(table->palette, axis);
    Place *place = g_hash_table_lookup(places, key);
    if (!place) {
        place = FSH_NEW(table->arena, Place);
        place->column = -1;
        g_hash_table_insert(places, (void *)key, place);
    }
    return place;
}

static bool meets_another(const Table *table, GHashTable *places, const Place *place, int column)
{
    return FSH_ANY(row, place->rows,
                   FSH_ANY(axis, row->axes, place_of(table, places, axis)->column == column));
}

FSH_DEFINE_ORDER(longest_first, Row *, row,
                 (int64_t)row->number - (int64_t)row->axes.count * G_MAXINT)

static int by_groups(const void *first, const void *second)
{
    const Row *a = *(Row *const *)first;
    const Row *b = *(Row *const *)second;
    for (int i = 0; i < MAX(a->order.count, b->order.count); i++) {
        int difference = (i < a->order.count ? a->order.items[i] : 1 + a->number) -
                         (i < b->order.count ? b->order.items[i] : 1 + b->number);
        if (difference != 0)
            return difference;
    }
    return a->number - b->number;
}

/* Folded rows are then sorted so that those of one group are together, from the left. */
static void choose_columns(Table *table)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    FSH_EACH (row, table->rows)
        FSH_EACH (axis, row->axes) {
            Place *place = place_of(table, places, axis);
            FSH_PUSH(table->arena, place->rows, row);
        }
    Rows rows = FSH_COPY_LIST(table->arena, table->rows);
    qsort(rows.items, rows.count, sizeof(Row *), longest_first);
    FSH_EACH (row, rows)
        FSH_EACH (axis, row->axes) {
            Place *place = place_of(table, places, axis);
            int column = row->columns.count > 0 ? FSH_LAST(row->columns) + 1 : 0;
            while (place->column < 0 && meets_another(table, places, place, column))
                column++;
            place->column = place->column < 0 ? column : place->column;
            FSH_PUSH(table->arena, row->columns, place->column);
            while (row->order.count <= place->column)
                FSH_PUSH(table->arena, row->order, 0);
            row->order.items[place->column] = 1 + place->rows.items[0]->number;
        }
    if (table->is_folded)
        qsort(table->rows.items, table->rows.count, sizeof(Row *), by_groups);
}

static const char *axis_label(const Table *table, const FshAxis *axis)
{
    const FshPalette *palette = table->palette;
    const FshAxis *promotion =
        palette->mode == FSH_MODE_LOOP ? fsh_real_promotion(palette->subject->model, axis) : NULL;
    const char *label = fsh_axis_label(table->arena, axis);
    return promotion ? fsh_arena_printf(
                           table->arena, "%s→%s", label,
                           fsh_extent_label(table->arena, promotion->extent, FSH_LONG_EXTENT))
                     : label;
}

/* The cell of the axis at `position`, and of any later one that is mapped to it. */
static FshSheetCell cell_at(const Table *table, const Row *row, int position, bool is_in_order)
{
    FshArena *arena = table->arena;
    const FshAxis *axis = row->axes.items[position];
    FshSheetCell cell = {row->columns.items[position],
                         .style = fsh_cell_style(table->palette, axis)};
    FshTextList parts = {0};
    if (table->is_folded)
        FSH_PUSH(arena, parts, group_label(table, axis));
    for (int i = position; i < row->axes.count; i++) {
        if (row->columns.items[i] != cell.column)
            continue;
        if (i > position)
            cell.style.pen = FSH_ACCENT_PEN;
        if (!table->is_folded)
            FSH_PUSH(arena, parts, axis_label(table, row->axes.items[i]));
        if (!is_in_order)
            FSH_PUSH(arena, parts, fsh_arena_printf(arena, "[%d]", i));
        cell.has_bar |=
            !table->is_folded && !table->is_logical && i + 1 == row->tensors.items[0]->compute_at;
    }
    cell.label = fsh_join(arena, parts, " ");
    if (is_nameless(table, axis))
        cell.style.group = NULL;
    else
        cell.label = fsh_named_label(table->palette, axis, cell.label);
    cell.run = table->is_folded ? cell.style.group : NULL;
    cell.column += 1 + table->is_folded;
    return cell;
}

/* Returns whether its cells are in the order of its axes. */
static bool add_row(const Table *table, FshSheet *sheet, const Row *row)
{
    FshArena *arena = table->arena;
    const FshSubject *subject = table->palette->subject;
    const FshTensor *tensor = row->tensors.items[0];
    fsh_add_row(sheet, fsh_name_label(arena, tensor));
    FshSheetCell name = {0, .label = table->is_folded
                                         ? fsh_names_label(arena, row->tensors, MOST_NAMES)
                                         : fsh_definition_label(arena, tensor, MOST_DEFINITION)};
    if (subject->tensors.count == 1 && subject->tensors.items[0] == tensor)
        name.style.pen = FSH_ACCENT_PEN;
    fsh_add_cell(sheet, name);
    if (table->is_folded)
        fsh_add_cell(sheet,
                     (FshSheetCell){1, .label = fsh_styled(arena, FSH_FAINT,
                                                           fsh_operations_label(arena, row->tensors,
                                                                                MOST_OPERATIONS))});
    bool is_in_order = true;
    for (int i = 1; i < row->columns.count; i++)
        is_in_order &= row->columns.items[i] > row->columns.items[i - 1];
    for (int i = 0; i < row->axes.count; i++) {
        FshIntList earlier = {row->columns.items, i, 0};
        if (!FSH_ANY(column, earlier, column == row->columns.items[i]))
            fsh_add_cell(sheet, cell_at(table, row, i, is_in_order));
    }
    return is_in_order;
}

/* Returns whether all rows are in order. */
static bool add_table(Table table, FshTensorList tensors, FshSceneList *pieces)
{
    FshArena *arena = table.arena;
    FshTensorClasses classes = FSH_CLASSES_BY(arena, tensor, tensors, key_of(&table, tensor));
    FSH_EACH (alike, classes) {
        Row *row = FSH_NEW(arena, Row);
        *row = (Row){alike, domain_of(&table, alike.items[0]), .number = table.rows.count};
        FSH_PUSH(arena, table.rows, row);
    }
    choose_columns(&table);
    FshSheet sheet = {.arena = arena};
    const char *head = table.is_logical ? "logical axes" : "loop axes, outermost first";
    fsh_add_cell(&sheet, (FshSheetCell){1 + table.is_folded, fsh_styled(arena, FSH_FAINT, head),
                                        .span = FSH_TO_THE_END});
    bool is_in_order = true;
    FSH_EACH (row, table.rows)
        is_in_order &= add_row(&table, &sheet, row);
    FshSceneList own = fsh_sheet_pieces(&sheet, table.palette->subject->room);
    FSH_PUSH_ALL(arena, *pieces, own);
    return is_in_order;
}

static bool add_kernel(FshPicture *picture, const FshPalette *palette, const FshKernelView *kernel,
                       bool is_folded)
{
    Table table = {palette->subject->arena, palette, fsh_members_among(palette, kernel->tensors),
                   .is_logical = true, is_folded};
    FshSceneList pieces = {0};
    bool is_in_order = true;
    bool is_transformed =
        FSH_ANY(tensor, kernel->tensors, !fsh_same_axes(tensor->logical, tensor->loop));
    if (is_transformed && palette->mode != FSH_MODE_LOOP)
        is_in_order &= add_table(table, kernel->tensors, &pieces);
    table.is_logical = false;
    /* The loops of what a kernel only reads play no part in it. */
    bool skips_read = is_folded && kernel->computed.count > 0 &&
                      (is_transformed || palette->mode == FSH_MODE_LOOP);
    is_in_order &= add_table(table, skips_read ? kernel->computed : kernel->tensors, &pieces);
    fsh_add_section(picture, kernel, NULL, pieces);
    return is_in_order;
}

FshPicture *fsh_draw_groups(const FshSubject *subject, FshMode mode)
{
    static const char *const meanings[FSH_MODE_COUNT] = {
        [FSH_MODE_EXACT] = "one extent, one index",
        [FSH_MODE_ALMOST_EXACT] = "exact, trivial transforms aside, or equal parts",
        [FSH_MODE_BROADCAST] = "exact, or a broadcast and what it stands for",
        [FSH_MODE_PERMISSIVE] = "broadcast, even through merges",
        [FSH_MODE_LOOP] = "axes that share one loop",
    };
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, mode);
    FshPicture *picture = fsh_picture_new(
        subject, fsh_arena_printf(arena, "The %s groups: %s", fsh_mode_name(mode), meanings[mode]),
        mode);
    FshKernelViews kernels = fsh_kernel_views(palette);
    bool is_folded =
        fsh_viewed_tensor_count(kernels) > MOST_UNFOLDED && !fsh_has_named_tensors(subject);
    bool is_in_order = true;
    FshTensorList tensors = {0};
    FSH_EACH (kernel, kernels) {
        is_in_order &= add_kernel(picture, palette, kernel, is_folded);
        FSH_PUSH_ALL(arena, tensors, kernel->tensors);
    }
    fsh_explain_groups(picture, palette);
    if (!is_in_order)
        fsh_explain(picture, NULL, "[1]", "the axis's position");
    if (is_folded) {
        fsh_explain(picture, NULL, fsh_styled(arena, FSH_ITALIC, "32"),
                    "a long extent, by its value");
        picture->remark =
            "Tensors with the same groups share a row. Groups of extent 1 are not told apart.";
        return picture;
    }
    fsh_explain_axes(picture, tensors);
    if (mode == FSH_MODE_LOOP &&
        FSH_ANY(tensor, tensors,
                FSH_ANY(axis, tensor->loop, fsh_real_promotion(subject->model, axis) != NULL)))
        fsh_explain(picture, NULL, "→", "promoted to");
    return picture;
}

FshPicture *fsh_draw_groups_and_graph(const FshSubject *subject, FshMode mode)
{
    FshArena *arena = subject->arena;
    FshPicture *tables = fsh_draw_groups(subject, mode);
    if (tables->remark || !fsh_fits_one_slide(tables))
        return tables;
    const FshPicture *graphs = fsh_draw_val_graph(subject, mode);
    FshPicture *both = fsh_arena_copy(arena, tables, sizeof *tables);
    both->sections = FSH_COPY_LIST(arena, tables->sections);
    for (int i = 0; i < both->sections.count; i++) {
        FshSceneList *pieces = &both->sections.items[i].pieces;
        *pieces = FSH_COPY_LIST(arena, *pieces);
        FSH_EACH (piece, graphs->sections.items[i].pieces)
            if (FSH_ANY(shape, piece->shapes, shape.kind == FSH_SHAPE_CURVE))
                FSH_PUSH(arena, *pieces, piece);
    }
    return fsh_fits_one_slide(both) ? both : tables;
}
