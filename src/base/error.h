/* A user's mistake is a GError that says what would work; our own is an assertion. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define FSH_ERROR (fsh_error_quark())
GQuark fsh_error_quark(void);

typedef enum {
    FSH_ERROR_SYNTAX,
    FSH_ERROR_USAGE,
    FSH_ERROR_DEFINITION,
    FSH_ERROR_SCHEDULE,
    FSH_ERROR_LOWERING,
    FSH_ERROR_LAUNCH, /* the bound sizes break what the kernel or the device needs */
    FSH_ERROR_FAULT,  /* a checker fired, or the kernel faulted */
    FSH_ERROR_MISMATCH,
    FSH_ERROR_INCONCLUSIVE, /* the run could not be judged */
    FSH_ERROR_CUDA,
    FSH_ERROR_FILE,
    FSH_ERROR_LIMIT,
    FSH_ERROR_ASSERTION,
    FSH_ERROR_INTERRUPTED,
    FSH_ERROR_INTERNAL, /* fsh caught a mistake of its own */
    FSH_ERROR_NVFUSER,  /* nvFuser threw */
} FshErrorCode;

/* Lines and columns count from 1; a line of 0 is no position. */
typedef struct {
    int line;
    int column;
} FshPosition;

/* The statement that made a tensor, a transform or a decision. */
typedef struct {
    const char *file;
    int line;
    const char *text;
    const bool *needs_file; /* a fusion's flag: a line number alone could be misread. Or NULL */
} FshOrigin;
/* The file of each statement that `auto` wrote. Its lines are not the script's. */
#define FSH_AUTO_FILE "auto"

void fsh_set_error(GError **error, FshPosition position, FshErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Both yield false, for `return fsh_fail(...)`. They are macros so that analysers see that. The
 * shell reports an error without a position at the start of its statement. */
#define fsh_fail_at(error, position, ...) (fsh_set_error(error, position, __VA_ARGS__), fsh_false())
#define fsh_fail(error, ...) fsh_fail_at(error, ((FshPosition){0, 0}), __VA_ARGS__)
/* The same for functions that return a pointer. */
#define fsh_fail_null(error, ...) (fsh_set_error(error, ((FshPosition){0, 0}), __VA_ARGS__), NULL)

static inline bool fsh_false(void)
{
    return false;
}

FshPosition fsh_error_position(const GError *error);
/* Gives the error a position unless it has one. Yields false. */
bool fsh_locate_error(GError **error, FshPosition position);
