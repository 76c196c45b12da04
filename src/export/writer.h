/* The state of an export, and its parts. */
#pragma once

#include "export/export.h"
#include "import/spelling.h"
#include "lang/syntax.h"

typedef struct {
    FshArena *arena;
    FshPasteKind format;
    const FshFusion *final; /* has the last names and sizes; its ids are the workbench's */
    FshWorkbench workbench;
    FshDraft *draft; /* whose statements are written out as they run */
    GString *body;
    GHashTable *symbols;     /* name -> the code for it */
    const char *obstacle;    /* what the code cannot say and the schedule builds on, or NULL */
    bool has_schedule;       /* in calls or in comments */
    bool is_scheduled;       /* by the code, and not only by `fsh:` comments */
    bool *is_unsaid;         /* by tensor id: only such a comment defines it */
    const char *unsaid_name; /* of one that the code has needed, or NULL */
    bool **hidden_by;        /* by tensor id: the `is_opened` of the call that it is a step of */
    bool *is_opened;         /* by a composite's first op: the code has needed one of its steps */
    bool has_opened;         /* one, since the body began */
    bool *has_kind;          /* by op id: a copy that was made with its last kind */
    int spare_count;         /* of variables for the export's own steps */
    bool has_literal_sizes;  /* in place of the symbols */
    int op_count;            /* written so far, as are the next two */
    int input_count;
    int output_count;
} FshWriter;

static inline const char *fsh_by_format(const FshWriter *writer, const char *python,
                                        const char *cpp)
{
    return writer->format == FSH_PASTE_PYTHON ? python : cpp;
}

/* code.c. These texts live in the writer's arena. */
/* A line of the body, from the format for Python or the one for C++. */
void fsh_write_line(FshWriter *writer, const char *python, const char *cpp, ...);
const char *fsh_write_text(FshWriter *writer, const char *python, const char *cpp, ...);
const char *fsh_write_identifier(FshWriter *writer, const char *name);
/* A variable of the export's own, which no tensor or scalar is named as. */
const char *fsh_write_spare(FshWriter *writer, const char *stem);
const char *fsh_write_tensor(FshWriter *writer, const FshTensor *tensor);
const char *fsh_write_list(FshWriter *writer, FshTextList items);
const char *fsh_write_integer(FshWriter *writer, int64_t value);
const char *fsh_write_integers(FshWriter *writer, const int64_t *values, int count);
const char *fsh_write_flag(FshWriter *writer, bool value);
const char *fsh_write_dtype(FshWriter *writer, FshDType dtype);
const char *fsh_write_number(FshWriter *writer, FshValue value);
const char *fsh_write_scalar(FshWriter *writer, const FshScalar *scalar, bool is_typed);
void fsh_write_definition(FshWriter *writer, FshTextList names, const char *expression);

/* boundary.c */
void fsh_write_input(FshWriter *writer, FshOperand input);
void fsh_write_output(FshWriter *writer, const FshTensor *output);
/* The whole file around the body. */
const char *fsh_write_file_text(FshWriter *writer);

/* operation.c */
void fsh_write_op(FshWriter *writer, const FshOp *op);
