#include "view/table.h"

enum { GAP = 2, NARROWEST_LAST_COLUMN = 20, HANGING_INDENT = 4 };

struct FshTable {
    FshReply *reply;
    int column_count;
    FshTextList cells; /* row by row, the headings first */
};

static void add_cell(FshTable *table, const char *text)
{
    FshArena *arena = table->reply->arena;
    FSH_PUSH(arena, table->cells, fsh_arena_strdup(arena, text ? text : ""));
}

FshTable *fsh_table_new(FshReply *reply, const char *first_heading, ...)
{
    FshTable *table = FSH_NEW(reply->arena, FshTable);
    table->reply = reply;
    va_list arguments;
    va_start(arguments, first_heading);
    for (const char *heading = first_heading; heading; heading = va_arg(arguments, const char *))
        add_cell(table, heading);
    va_end(arguments);
    table->column_count = table->cells.count;
    return table;
}

void fsh_table_row(FshTable *table, ...)
{
    va_list arguments;
    va_start(arguments, table);
    for (int i = 0; i < table->column_count; i++)
        add_cell(table, va_arg(arguments, const char *));
    va_end(arguments);
}

/* In characters, without the escapes that set colours. */
static int shown_width(const char *text, size_t length)
{
    int width = 0;
    bool is_escape = false;
    for (size_t i = 0; i < length; i++) {
        is_escape |= text[i] == '\033';
        width += !is_escape && (text[i] & 0xc0) != 0x80;
        is_escape &= text[i] != 'm';
    }
    return width;
}

static void end_line(GString *text)
{
    while (text->len > 0 && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    g_string_append_c(text, '\n');
}

/* The cell starts at `column`, and breaks at spaces to stay within the terminal. */
static void print_last_cell(FshReply *reply, const char *cell, int column, int indent)
{
    while (*cell) {
        size_t length = strcspn(cell, " \n");
        int width = shown_width(cell, length);
        if (*cell == '\n' ||
            (reply->width > 0 && column > indent && column + width > reply->width)) {
            end_line(reply->text);
            g_string_append_printf(reply->text, "%*s", indent, "");
            column = indent;
        }
        size_t spaces = strspn(cell + length, " ");
        g_string_append_len(reply->text, cell, (gssize)(length + spaces));
        column += width + (int)spaces;
        cell += length + spaces + (*cell == '\n');
    }
    end_line(reply->text);
}

/* For a table too wide for columns: a row runs on as text, each cell after its heading. */
static void print_record(const FshTable *table, int row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *const *cells = table->cells.items;
    for (int i = 1; i < table->column_count; i++)
        if (*cells[row + i])
            g_string_append_printf(text, "%s%s%s%s",
                                   text->len == 0 ? ""
                                   : *cells[i]    ? "; "
                                                  : "  ",
                                   cells[i], *cells[i] ? ": " : "", cells[row + i]);
    const char *name =
        fsh_arena_printf(table->reply->arena, "%s%s%s", cells[0], *cells[0] ? " " : "", cells[row]);
    g_string_append_printf(table->reply->text, "%s%*s", name, GAP, "");
    print_last_cell(table->reply, text->str, shown_width(name, strlen(name)) + GAP, HANGING_INDENT);
}

void fsh_table_print(FshTable *table)
{
    int count = table->column_count;
    int *widths = FSH_NEW_ARRAY(table->reply->arena, int, count);
    bool has_headings = false;
    for (int i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        widths[i % count] = MAX(widths[i % count], shown_width(cell, strlen(cell)));
        has_headings |= i < count && *cell;
    }
    int indent = 0;
    for (int i = 0; i < count - 1; i++)
        indent += widths[i] + GAP;
    int room = table->reply->width > 0 ? table->reply->width - indent : G_MAXINT;
    if (count > 1 && room < MIN(widths[count - 1], NARROWEST_LAST_COLUMN)) {
        for (int row = count; row < table->cells.count; row += count)
            print_record(table, row);
        return;
    }
    for (int row = has_headings ? 0 : count; row < table->cells.count; row += count) {
        for (int i = 0; i < count - 1; i++) {
            const char *cell = table->cells.items[row + i];
            int padding = widths[i] + GAP - shown_width(cell, strlen(cell));
            g_string_append_printf(table->reply->text, "%s%*s", cell, padding, "");
        }
        print_last_cell(table->reply, table->cells.items[row + count - 1], indent, indent);
    }
}

void fsh_say_wrapped(FshReply *reply, const char *text)
{
    FshTable *table = fsh_table_new(reply, "", NULL);
    fsh_table_row(table, text);
    fsh_table_print(table);
}

void fsh_say_labelled(FshReply *reply, const char *label, const char *text)
{
    FshTable *table = fsh_table_new(reply, "", "", NULL);
    fsh_table_row(table, label, text);
    fsh_table_print(table);
}
