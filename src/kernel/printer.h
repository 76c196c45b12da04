/* What the parts of the CUDA printer share. */
#pragma once

#include "kernel/print.h"

/* Code that the printer supplies itself, each after those that it needs. */
typedef enum {
    FSH_HELPER_NONE,
    FSH_HELPER_INFINITY,
    FSH_HELPER_NAN,
    FSH_HELPER_CEIL_DIV,
    FSH_HELPER_SHARED_ADDRESS,
    FSH_HELPER_COPY_ASYNC,
    FSH_HELPER_COPY_ASYNC_OR_ZERO,
    FSH_HELPER_ASYNC_COMMIT,
    FSH_HELPER_ASYNC_WAIT,
    FSH_HELPER_MMA_F16,
    FSH_HELPER_MMA_BF16,
    FSH_HELPER_COUNT
} FshHelper;

/* What it supplies for each narrow real. */
typedef enum {
    FSH_NARROW_TYPE,
    FSH_NARROW_TO_FLOAT,
    FSH_NARROW_FROM_FLOAT,
    FSH_NARROW_FROM_DOUBLE,
    FSH_NARROW_HELPER_COUNT
} FshNarrowHelper;

enum { FSH_MOST_MATRICES = 4 };

typedef struct {
    const char *text;
    const FshStmt *statement;
    const FshStmt *declaration; /* that `statement` was joined with, or NULL */
} FshPrintedLine;
typedef FSH_LIST(FshPrintedLine) FshPrintedLines;

typedef struct {
    bool is_read;
    bool is_written;
} FshBufferUse;

typedef struct {
    FshArena *arena;
    GString *line; /* being written */
    FshPrintedLines lines;
    int depth;
    bool is_prose;      /* for a message, which needs none of C's casts on indices */
    bool abridges;      /* leaves out the expressions that are too long to read */
    FshBufferUse *uses; /* by buffer id, or NULL */
    bool needs_helper[FSH_HELPER_COUNT];
    bool needs_narrow[FSH_DTYPE_COUNT][FSH_NARROW_HELPER_COUNT];
    bool needs_operator[FSH_OPERATOR_COUNT][FSH_DTYPE_COUNT];
    bool needs_load_matrix[FSH_MOST_MATRICES + 1][2]; /* by count, then transposed or not */
} FshPrinter;

/* print_line.c */
void fsh_put(FshPrinter *printer, const char *text);
void fsh_put_format(FshPrinter *printer, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Text that users may have written, made safe to stand in a `//` comment. */
void fsh_put_remark(FshPrinter *printer, const char *text);
void fsh_end_line(FshPrinter *printer, const FshStmt *statement);
/* Each line of `text`, which ends in a newline. */
void fsh_put_lines(FshPrinter *printer, const char *text);

/* print_literal.c */
const char *fsh_type_text(FshPrinter *printer, FshDType dtype);
/* Unless `is_exact`, a small i64 is written as an int. */
void fsh_put_literal(FshPrinter *printer, FshValue value, bool is_exact);

/* print_expr.c. A value goes where C converts it to its dtype; an argument has that very type. */
void fsh_put_value(FshPrinter *printer, const FshExpr *expr);
void fsh_put_argument(FshPrinter *printer, const FshExpr *expr);
/* How an operation is written, in the forms of operators.def; NULL if it has a helper. */
const char *fsh_cuda_spelling(const FshExpr *expr);
void fsh_put_element(FshPrinter *printer, const FshAccess *access);
void fsh_note_use(FshPrinter *printer, const FshBuffer *buffer, FshBufferUse use);

/* print_stmt.c. One level deeper. */
void fsh_put_block(FshPrinter *printer, FshBlock block);

/* print_helpers.c */
void fsh_need_helper(FshPrinter *printer, FshHelper helper);
void fsh_need_narrow_helper(FshPrinter *printer, FshDType dtype, FshNarrowHelper helper);
/* The device function that does `op` on operands of `dtype`. */
void fsh_put_operator_name(FshPrinter *printer, FshOperator op, FshDType dtype);
void fsh_put_load_matrix_name(FshPrinter *printer, int count, bool is_transposed);
void fsh_put_needed_helpers(FshPrinter *printer);

/* names.c */
bool fsh_is_library_name(const char *name);
