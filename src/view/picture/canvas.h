/* Writes DOT text in the one style that all pictures share. Labels are Graphviz's HTML-like ones,
 * and all text in them goes through fsh_label_text. */
#pragma once

#include "view/picture/picture.h"

/* The report's dark theme replaces these, so nothing else may have the same values. */
#define FSH_INK "#1f2328"
#define FSH_FAINT_INK "#59636e"
#define FSH_RULE "#afb8c1"
#define FSH_PANEL "#f6f8fa"
/* Text on a filled cell is dark in either theme. */
#define FSH_CELL_INK "#101010"
#define FSH_PLAIN_CELL "#fefefe"
#define FSH_ACCENT "#c4320a"

#define FSH_PROSE "FACE=\"DejaVu Sans,Verdana,sans-serif\""

#define FSH_TABLE "<TABLE BORDER=\"0\" CELLBORDER=\"0\" CELLSPACING=\"2\" CELLPADDING=\"2\">"
#define FSH_CARD                                                                                   \
    "<TABLE BORDER=\"1\" CELLBORDER=\"0\" CELLSPACING=\"2\" CELLPADDING=\"2\" "                    \
    "COLOR=\"" FSH_RULE "\" BGCOLOR=\"" FSH_PANEL "\">"

typedef struct {
    FshArena *arena;
    GString *dot;
    int serial; /* for ids that must be unique */
} FshCanvas;

typedef struct {
    const char *title;
    FshTextList legend;     /* filled by fsh_explain */
    const char *remark;     /* or NULL */
    const char *attributes; /* the graph's own, in DOT */
} FshHeading;

/* Adds to the legend a `sample`, which is markup, in `colour`. */
void fsh_explain(FshArena *arena, FshHeading *heading, const char *colour, const char *sample,
                 const char *meaning);
#define FSH_SWATCH "█"

FshCanvas *fsh_canvas_new(FshArena *arena, const FshHeading *heading);
const char *fsh_canvas_finish(FshCanvas *canvas);
void fsh_draw(FshCanvas *canvas, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Escaped, and cut to `most` characters. */
const char *fsh_label_text(FshArena *arena, const char *text, int most);
/* Escaped, in left-aligned lines of about `width` characters. */
const char *fsh_label_paragraph(FshArena *arena, const char *text, int width);
/* `markup` as grey prose, or in the accent's colour. All else is code, in a fixed-width font. */
const char *fsh_faint(FshArena *arena, const char *markup);
const char *fsh_accented(FshArena *arena, const char *markup);
/* In points, for one line of code. */
int fsh_label_width(const char *markup);

/* A fill that takes dark text. Neighbouring numbers differ for colour-blind readers too. */
enum { FSH_BLUE, FSH_ORANGE, FSH_YELLOW, FSH_GREEN, FSH_PINK, FSH_CYAN, FSH_FILL_COUNT = 8 };
const char *fsh_fill(int number);

/* The tensors in focus, or those with an axis in a focused group of `graph`, or else all. */
FshTensorList fsh_subject_tensors(const FshSubject *subject, const FshValGraph *graph);
/* Fails if `count` `things` are more than `most`, and says how to narrow the picture. */
bool fsh_check_picture_size(int count, int most, const char *things, const FshTensor *example,
                            GError **error);

/* These are labels, with the names in bold. */
const char *fsh_class_names(FshArena *arena, FshTensorList tensors, int most); /* T1, T2 +9 */
const char *fsh_definition_label(FshArena *arena, const FshTensor *tensor,
                                 int most); /* T1 = exp(T0) */
