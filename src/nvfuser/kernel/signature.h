/* What the first line of one of nvFuser's kernels says, for a caller that has only the text. */
#pragma once

#include "base/arena.h"
#include "base/dtype.h"
#include "base/error.h"

typedef struct {
    const char *name;
    FshDType dtype;
    int rank;         /* -1 for a scalar */
    int stride_count; /* axes of allocation */
    bool is_work;     /* a comment in the kernel says that nvFuser allocates it */
    FshPosition position;
} FshNvParameter;

typedef struct {
    const char *name;
    FSH_LIST(FshNvParameter) parameters; /* without the words of the random generator */
    bool draws_random_numbers;
} FshNvSignature;

bool fsh_read_nv_signature(FshArena *arena, const char *text, FshDType index_dtype,
                           FshNvSignature *signature, GError **error);
