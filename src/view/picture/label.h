/* A label is one line of text in a fixed-width font, so its size is known without the font. Control
 * characters in it switch the style, which is why all users' text goes through fsh_label_text. */
#pragma once

#include "ir/tensor.h"

typedef enum { FSH_UPRIGHT = 1, FSH_BOLD, FSH_FAINT, FSH_ACCENTED, FSH_ITALIC } FshTextStyle;

/* In pixels, before a slide enlarges them. */
enum { FSH_TYPE_SIZE = 14, FSH_LINE_HEIGHT = 18 };
#define FSH_CHARACTER_WIDTH 0.603 /* of the type's size */

/* Valid and printable, and cut to `most` columns. */
const char *fsh_label_text(FshArena *arena, const char *text, int most);
/* The same in lines of at most `width` columns, broken at spaces where it can be. */
FshTextList fsh_label_lines(FshArena *arena, const char *text, int width);
const char *fsh_styled(FshArena *arena, FshTextStyle style, const char *label);
int fsh_label_columns(const char *label);
double fsh_label_width(const char *label);

typedef struct {
    FshTextStyle style;
    const char *text;
} FshTextRun;
typedef FSH_LIST(FshTextRun) FshTextRuns;
FshTextRuns fsh_label_runs(FshArena *arena, const char *label);
const char *fsh_unstyled(FshArena *arena, const char *label);

/* As many of the labels as fit `most` columns, and at least one: "a, b +9". */
const char *fsh_label_list(FshArena *arena, FshTextList labels, int most);

const char *fsh_name_label(FshArena *arena, const FshTensor *tensor);
const char *fsh_names_label(FshArena *arena, FshTensorList tensors, int most);      /* T1, T2 +9 */
const char *fsh_operations_label(FshArena *arena, FshTensorList tensors, int most); /* sum, mul×3 */
const char *fsh_definition_label(FshArena *arena, const FshTensor *tensor, int most); /* T1 = -T0 */

/* An extent of more than `most` characters is shown by its value, in italics. */
enum { FSH_LONG_EXTENT = 16, FSH_SHORT_EXTENT = 6 };
bool fsh_is_long_extent(FshArena *arena, const FshScalar *extent, int most);
const char *fsh_extent_label(FshArena *arena, const FshScalar *extent, int most);
const char *fsh_axis_label(FshArena *arena, const FshAxis *axis); /* iS11{8}, iTIDx12{128} */
