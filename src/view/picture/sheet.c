#include "view/picture/sheet.h"

#include <math.h>

enum { ROW_PITCH = FSH_CELL_HEIGHT + 2, COLUMN_GAP = FSH_BAR_WIDTH + 2 };

void fsh_add_row(FshSheet *sheet, const char *caption)
{
    FSH_PUSH(sheet->arena, sheet->rows, (FshSheetRow){.caption = caption});
}

void fsh_add_cell(FshSheet *sheet, FshSheetCell cell)
{
    FshSheetRow *row = sheet->rows.count > 0 ? &FSH_LAST(sheet->rows) : &sheet->head;
    FSH_PUSH(sheet->arena, row->cells, cell);
}

typedef struct {
    FSH_LIST(FshSheetRow) rows;
    int columns;
    double *edges; /* the left one of each column, and of one more */
} Piece;

static int end_of(const Piece *piece, FshSheetCell cell)
{
    return cell.span == FSH_TO_THE_END ? piece->columns : cell.column + MAX(cell.span, 1);
}

static void measure(FshArena *arena, Piece *piece)
{
    FSH_EACH (row, piece->rows)
        FSH_EACH (cell, row.cells)
            piece->columns = MAX(piece->columns, cell.column + MAX(cell.span, 1));
    piece->edges = FSH_NEW_ARRAY(arena, double, piece->columns + 1);
    for (int end = 1; end <= piece->columns; end++) {
        piece->edges[end] = piece->edges[end - 1];
        FSH_EACH (row, piece->rows)
            FSH_EACH (cell, row.cells)
                if (end_of(piece, cell) == end)
                    piece->edges[end] =
                        MAX(piece->edges[end],
                            piece->edges[cell.column] + fsh_cell_width(cell.label) + COLUMN_GAP);
    }
}

static bool goes_on(const Piece *piece, int row, FshSheetCell cell)
{
    return cell.run && row >= 0 && row < piece->rows.count &&
           FSH_ANY(other, piece->rows.items[row].cells,
                   other.column == cell.column && other.run == cell.run &&
                       g_str_equal(other.label, cell.label));
}

static FshScene *draw_piece(FshArena *arena, const Piece *piece)
{
    FshScene *scene = fsh_scene_new(arena);
    for (int row = 0; row < piece->rows.count; row++)
        FSH_EACH (cell, piece->rows.items[row].cells) {
            if (goes_on(piece, row - 1, cell))
                continue;
            int height = 1;
            while (goes_on(piece, row + height, cell))
                height++;
            double left = piece->edges[cell.column];
            FshRectangle box = {left + 1, row * ROW_PITCH + 1,
                                piece->edges[end_of(piece, cell)] - left - COLUMN_GAP,
                                (height - 1) * ROW_PITCH + FSH_CELL_HEIGHT};
            fsh_put_cell(scene, box, cell.label, cell.style);
            if (cell.has_bar)
                fsh_put_bar(scene, (FshPlanePoint){box.x + box.width + 1, box.y});
        }
    scene->size = (FshPlanePoint){scene->size.x + 1, scene->size.y + 1};
    return scene;
}

FshSceneList fsh_sheet_pieces(const FshSheet *sheet, FshPlanePoint room)
{
    FshArena *arena = sheet->arena;
    bool has_head = sheet->head.cells.count > 0;
    int most = (int)room.y / ROW_PITCH - has_head;
    int count = (sheet->rows.count + most - 1) / most;
    FshSceneList pieces = {0};
    for (int i = 0; i < count; i++) {
        int first = sheet->rows.count * i / count;
        Piece piece = {0};
        if (has_head)
            FSH_PUSH(arena, piece.rows, sheet->head);
        const char *caption = NULL;
        for (int row = first; row < sheet->rows.count * (i + 1) / count; row++) {
            FSH_PUSH(arena, piece.rows, sheet->rows.items[row]);
            caption = caption ? caption : sheet->rows.items[row].caption;
        }
        measure(arena, &piece);
        FSH_PUSH(arena, pieces, draw_piece(arena, &piece));
        FSH_LAST(pieces)->caption = caption;
    }
    return pieces;
}
