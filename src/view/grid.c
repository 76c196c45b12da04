#include "view/grid.h"

enum { CORNER_ROWS = 16, CORNER_COLUMNS = 8, THREADS_IN_A_ROW = 8 };

static const char *hex_text(FshArena *arena, FshValue value)
{
    union {
        uint64_t wide;
        uint32_t word;
        uint16_t half;
        uint8_t byte;
    } bits = {0};
    fsh_value_store(value, &bits);
    int bytes = fsh_dtype_bytes(value.dtype);
    return fsh_arena_printf(arena, "0x%" PRIx64,
                            bytes == 8   ? bits.wide
                            : bytes == 4 ? bits.word
                            : bytes == 2 ? bits.half
                                         : bits.byte);
}

static const char *cell_text(FshArena *arena, FshRecalled cell, FshRadix radix)
{
    return !cell.is_known             ? "-"
           : radix == FSH_HEXADECIMAL ? hex_text(arena, cell.value)
                                      : fsh_number_text(arena, cell.value);
}

static json_t *cell_json(FshRecalled cell)
{
    return cell.is_known ? fsh_number_json(cell.value) : json_null();
}

static void set_values(FshReply *reply, const char *name, const FshRecalled *cells, int64_t count)
{
    json_t *values = json_array();
    for (int64_t i = 0; reply->wants_json && i < count; i++)
        json_array_append_new(values, cell_json(cells[i]));
    fsh_reply_set(reply, "expression", json_string(name));
    fsh_reply_set(reply, "values", values);
}

void fsh_view_cell(FshReply *reply, const FshKernel *kernel, const char *name, FshRecalled cell,
                   const char *absence, FshRadix radix)
{
    FshArena *arena = reply->arena;
    fsh_reply_set(reply, "expression", json_string(name));
    fsh_reply_set(reply, "value", cell_json(cell));
    if (cell.is_known && radix == FSH_HEXADECIMAL)
        fsh_reply_set(reply, "hex", json_string(hex_text(arena, cell.value)));
    if (!cell.is_known) {
        fsh_say(reply, "%s has no value: %s", name, absence);
    } else if (!cell.stmt) {
        fsh_say(reply, "%s = %s", name, cell_text(arena, cell, radix));
    } else {
        int line = cell.stmt->position.line;
        fsh_say(reply, "%s = %s, stored by thread %s at line %d", name,
                cell_text(arena, cell, radix),
                fsh_position_text(arena, kernel, FSH_TIDX, cell.thread), line);
        fsh_reply_set(reply, "thread", fsh_position_json(kernel, FSH_TIDX, cell.thread));
        fsh_reply_set(reply, "line", json_integer(line));
    }
}

/* Right-aligned, each column as wide as its widest. The last of a row may be NULL. */
static void say_columns(FshReply *reply, const char **texts, int64_t rows, int64_t columns)
{
    int *widths = FSH_NEW_ARRAY(reply->arena, int, columns);
    for (int64_t i = 0; i < rows * columns; i++)
        widths[i % columns] = MAX(widths[i % columns], texts[i] ? (int)strlen(texts[i]) : 0);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int64_t row = 0; row < rows; row++) {
        g_string_truncate(line, 0);
        for (int64_t column = 0; column < columns && texts[row * columns + column]; column++)
            g_string_append_printf(line, "  %*s", widths[column], texts[row * columns + column]);
        fsh_say(reply, "%s", line->str);
    }
}

static const char *tile_text(FshArena *arena, const char *name, const FshTile *tile)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int axis = 0; axis < tile->rank; axis++) {
        g_string_append_printf(text, "%s%" PRId64, axis ? ", " : "", tile->starts[axis]);
        if (tile->stops[axis] != tile->starts[axis] + 1)
            g_string_append_printf(text, ":%" PRId64, tile->stops[axis]);
    }
    return fsh_arena_printf(arena, "%s[%s]", name, text->str);
}

static const char *row_label(FshArena *arena, const FshTile *tile, const int64_t *shape,
                             int64_t row)
{
    int64_t at[FSH_MAX_RANK];
    fsh_shape_unravel(tile->rank - 1, shape, row, at);
    for (int axis = 0; axis < tile->rank - 1; axis++)
        at[axis] += tile->starts[axis];
    return fsh_element_text(arena, "", tile->rank - 1, at);
}

void fsh_view_grid(FshReply *reply, const FshGrid *grid)
{
    FshArena *arena = reply->arena;
    const FshTile *tile = &grid->tile;
    int64_t shape[FSH_MAX_RANK];
    int64_t count = fsh_tile_shape(tile, shape);
    set_values(reply, grid->name, grid->cells, count);
    fsh_reply_set(reply, "starts", fsh_integers_json(tile->rank, tile->starts));
    fsh_reply_set(reply, "shape", fsh_integers_json(tile->rank, shape));
    bool has_any = false;
    for (int64_t i = 0; i < count; i++)
        has_any = has_any || grid->cells[i].is_known;
    if (!has_any) {
        fsh_say(reply, "%s has no values: %s",
                count ? tile_text(arena, grid->name, tile) : grid->name, grid->absence);
        return;
    }
    int64_t width = shape[tile->rank - 1];
    int64_t columns = grid->is_whole ? width : MIN(width, CORNER_COLUMNS);
    int64_t rows = grid->is_whole ? count / width : MIN(count / width, CORNER_ROWS);
    const char **texts = FSH_NEW_ARRAY(arena, const char *, (rows + 1) * (columns + 1));
    const char **next = texts;
    bool has_gap = false;
    for (int64_t row = -1; row < rows; row++) {
        *next++ = row < 0 ? "" : row_label(arena, tile, shape, row);
        for (int64_t column = 0; column < columns; column++) {
            has_gap = has_gap || (row >= 0 && !grid->cells[row * width + column].is_known);
            *next++ = row < 0 ? fsh_arena_printf(arena, "[%" PRId64 "]",
                                                 tile->starts[tile->rank - 1] + column)
                              : cell_text(arena, grid->cells[row * width + column], grid->radix);
        }
    }
    fsh_say(reply, "%s%s%s", tile_text(arena, grid->name, tile), has_gap ? ", where - is " : "",
            has_gap ? grid->absence : "");
    say_columns(reply, texts, rows + 1, columns + 1);
    if (rows * columns < count)
        fsh_say(reply, "that is a corner of it; ranges, as in %s[2:6, 8:], show any part whole",
                grid->name);
}

void fsh_view_across_threads(FshReply *reply, const FshKernel *kernel, const char *name,
                             const FshRecalled *cells, FshRadix radix)
{
    FshArena *arena = reply->arena;
    int width = (int)kernel->dims[FSH_TIDX];
    int count = (int)(width * kernel->dims[FSH_TIDY] * kernel->dims[FSH_TIDZ]);
    set_values(reply, name, cells, count);
    bool is_uniform = true;
    for (int thread = 0; thread < count; thread++)
        is_uniform = is_uniform && cells[thread].is_known == cells[0].is_known &&
                     (!cells[0].is_known || cells[thread].value.integer == cells[0].value.integer);
    if (is_uniform) {
        if (cells[0].is_known)
            fsh_say(reply, "%s = %s in every thread", name, cell_text(arena, cells[0], radix));
        else
            fsh_say(reply, "%s has no value in any thread", name);
        return;
    }
    const char **texts = FSH_NEW_ARRAY(arena, const char *, count *(THREADS_IN_A_ROW + 1));
    int rows = 0;
    for (int thread = 0; thread < count; thread++) {
        int column = thread % width % THREADS_IN_A_ROW;
        if (column == 0)
            texts[rows++ * (THREADS_IN_A_ROW + 1)] =
                fsh_arena_printf(arena, "%s:", fsh_position_text(arena, kernel, FSH_TIDX, thread));
        texts[(rows - 1) * (THREADS_IN_A_ROW + 1) + 1 + column] =
            cell_text(arena, cells[thread], radix);
    }
    fsh_say(reply, "%s in each thread; a row begins with the thread at its left", name);
    say_columns(reply, texts, rows, THREADS_IN_A_ROW + 1);
}

static const char *local_text(FshArena *arena, const FshViewpoint *viewpoint,
                              const FshBuffer *buffer, json_t *values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int64_t i = 0; i < MIN(buffer->size, CORNER_COLUMNS); i++) {
        FshRecalled cell = {0};
        cell.is_known = !fsh_read_place(viewpoint, buffer, i, &cell.value);
        g_string_append_printf(text, "%s%s", i ? ", " : "", cell_text(arena, cell, FSH_DECIMAL));
        json_array_append_new(values, cell_json(cell));
    }
    return fsh_arena_printf(arena, buffer->is_scalar ? "%s%s" : "{%s%s}", text->str,
                            buffer->size > CORNER_COLUMNS ? ", ..." : "");
}

void fsh_view_variables(FshReply *reply, const FshViewpoint *viewpoint)
{
    FshArena *arena = reply->arena;
    const FshPoint *point = viewpoint->point;
    const FshBinding *outside = point->caller ? point->caller->scope : NULL;
    FSH_LIST(const FshBinding *) bindings = {0};
    for (const FshBinding *binding = point->scope; binding != outside; binding = binding->previous)
        FSH_PUSH(arena, bindings, binding);

    json_t *variables = json_array();
    for (int i = bindings.count - 1; i >= 0; i--) {
        const FshBinding *binding = bindings.items[i];
        const char *name = binding->variable ? binding->variable->name : binding->buffer->name;
        json_t *values = json_array();
        FshRecalled cell = {0};
        if (binding->variable) {
            cell.is_known = fsh_read_binding(viewpoint, binding, &cell.value);
            json_array_append_new(values, cell_json(cell));
        }
        fsh_say(reply, "%s = %s", name,
                binding->variable ? cell_text(arena, cell, FSH_DECIMAL)
                                  : local_text(arena, viewpoint, binding->actual, values));
        json_array_append_new(variables, json_pack("{ss so}", "name", name, "values", values));
    }
    if (bindings.count == 0)
        fsh_say(reply, "no variables are declared yet");
    fsh_reply_set(reply, "variables", variables);
}
