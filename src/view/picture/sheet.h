/* A table of one-line cells, in as many pieces as its rows need. */
#pragma once

#include "view/picture/scene.h"

enum { FSH_TO_THE_END = -1 };

typedef struct {
    int column;
    const char *label;
    FshBoxStyle style;
    int span; /* columns; 0 is 1. Or FSH_TO_THE_END */
    const void
        *run; /* cells under each other with the same one and label are one tall cell. Or NULL */
    bool has_bar; /* after it */
} FshSheetCell;

typedef struct {
    FSH_LIST(FshSheetCell) cells;
    const char *caption; /* for a piece that starts with it, or NULL */
} FshSheetRow;

typedef struct {
    FshArena *arena;
    FshSheetRow head; /* over each piece; it may be empty */
    FSH_LIST(FshSheetRow) rows;
} FshSheet;

/* Starts a row. */
void fsh_add_row(FshSheet *sheet, const char *caption);
/* To the last row, or before any to the head. */
void fsh_add_cell(FshSheet *sheet, FshSheetCell cell);

FshSceneList fsh_sheet_pieces(const FshSheet *sheet, FshPlanePoint room);
