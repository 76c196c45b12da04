/* The `kernel` statement as data: one of nvFuser's kernels, with its launch and arguments. */
#pragma once

#include "base/phrase.h"
#include "lang/syntax.h"

typedef FSH_LIST(int64_t) FshExtentList;

typedef enum {
    FSH_PASS_NAMED,      /* T0[64, 128] or eps: the session's tensor or scalar */
    FSH_PASS_ARRAY,      /* [64, 128] or _[64, 128]: a tensor that the session lacks */
    FSH_PASS_PRIVATE,    /* private(T9[64, 128]): one that only kernels know, by that name */
    FSH_PASS_LITERAL,    /* 0.5 */
    FSH_PASS_WORK,       /* work(1024): starts uninitialised */
    FSH_PASS_SEMAPHORES, /* semaphores(4): starts as zeros */
} FshPassedKind;

typedef struct {
    FshPassedKind kind;
    const char *name;
    FshExtentList shape;   /* one count for work and semaphores; may be left empty with a name */
    FshExtentList strides; /* empty if it is contiguous */
    FshValue value;
} FshPassed;
typedef FSH_LIST(FshPassed) FshPassedList;

typedef struct {
    const char *in_kernel;
    const char *in_session; /* or NULL, written _, if the session has no such tensor */
} FshRenaming;
typedef FSH_LIST(FshRenaming) FshRenamingList;

typedef struct {
    const char *text;        /* CUDA */
    int64_t grid[3];         /* all 0 if it is not known */
    int64_t block[3];        /* likewise */
    int64_t shared;          /* dynamic bytes */
    bool is_wide;            /* indices have 64 bits */
    bool has_no_segment;     /* it writes only private tensors */
    FshPassedList arguments; /* by position, without the random generator's words */
    FshRenamingList names;
    const char *stamp; /* of the fusion that it was made for, or NULL for the present one */
} FshKernelStatement;
typedef FSH_LIST(FshKernelStatement) FshKernelStatementList;

/* With its text block, so of several lines. */
const char *fsh_kernel_statement_text(FshArena *arena, const FshKernelStatement *kernel);
/* The same on one line, which can stand in a comment of Python or C++. */
const char *fsh_kernel_statement_line(FshArena *arena, const FshKernelStatement *kernel);
const char *fsh_passed_text(FshArena *arena, const FshPassed *passed);

/* Sets what `words` give, and leaves the rest of `kernel` as it is. */
bool fsh_read_kernel_words(FshArena *arena, const FshWord *words, int count,
                           FshKernelStatement *kernel, GError **error);
