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
