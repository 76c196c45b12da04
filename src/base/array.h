/* A dense row-major array on the host. */
#pragma once

#include "base/dtype.h"
#include "base/error.h"
#include "base/limits.h"

typedef struct {
    FshDType dtype;
    int rank;
    int64_t shape[FSH_MAX_RANK];
    int64_t count;
    void *data;
} FshArray;

/* Zeroed. Fails if the size overflows or the memory is not there. */
FshArray *fsh_array_new(FshDType dtype, int rank, const int64_t *shape, GError **error);
FshArray *fsh_array_convert(const FshArray *array, FshDType dtype, GError **error);
/* Shares an array that nobody changes any more. Each holder frees it. */
FshArray *fsh_array_ref(const FshArray *array);
void fsh_array_free(FshArray *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshArray, fsh_array_free)

FshValue fsh_array_get(const FshArray *array, int64_t at);
void fsh_array_set(FshArray *array, int64_t at, FshValue value);

/* The product of the sizes, or -1 if it overflows. */
int64_t fsh_shape_count(int rank, const int64_t *shape);
/* The coordinates of row-major element `at`. */
void fsh_shape_unravel(int rank, const int64_t *shape, int64_t at, int64_t *coordinates);
/* "[2, 3]", for shapes and coordinates. Free it with g_free. */
char *fsh_shape_text(int rank, const int64_t *shape);
