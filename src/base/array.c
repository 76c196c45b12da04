/* Dense row-major arrays, and the arithmetic of their shapes. */
#include "base/array.h"

#include <inttypes.h>

#include "base/allocate.h"

int64_t fsh_shape_count(int rank, const int64_t *shape)
{
    int64_t count = 1;
    bool overflows = false;
    for (int i = 0; i < rank; i++) {
        if (shape[i] == 0)
            return 0;
        overflows |= shape[i] < 0 || __builtin_mul_overflow(count, shape[i], &count);
    }
    return overflows ? -1 : count;
}

void fsh_shape_unravel(int rank, const int64_t *shape, int64_t at, int64_t *coordinates)
{
    for (int i = rank - 1; i >= 0; i--) {
        coordinates[i] = at % shape[i];
        at /= shape[i];
    }
}

char *fsh_shape_text(int rank, const int64_t *shape)
{
    GString *text = g_string_new("[");
    for (int i = 0; i < rank; i++)
        g_string_append_printf(text, "%s%" PRId64, i ? ", " : "", shape[i]);
    return g_string_free(g_string_append_c(text, ']'), false);
}

FshArray *fsh_array_new(FshDType dtype, int rank, const int64_t *shape, GError **error)
{
    g_assert(rank <= FSH_MAX_RANK);
    g_autofree char *sizes = fsh_shape_text(rank, shape);
    g_autofree char *what = g_strconcat("an array ", fsh_dtype_name(dtype), sizes, NULL);
    int64_t count = fsh_shape_count(rank, shape);
    void *data = fsh_allocate_dense(count, fsh_dtype_bytes(dtype), what, error);
    if (!data)
        return NULL;
    FshArray *array = g_atomic_rc_box_new(FshArray);
    *array = (FshArray){.dtype = dtype, .rank = rank, .count = count, .data = data};
    for (int i = 0; i < rank; i++)
        array->shape[i] = shape[i];
    return array;
}

FshArray *fsh_array_convert(const FshArray *array, FshDType dtype, GError **error)
{
    FshArray *converted = fsh_array_new(dtype, array->rank, array->shape, error);
    for (int64_t i = 0; converted && i < array->count; i++)
        fsh_array_set(converted, i, fsh_array_get(array, i));
    return converted;
}

FshArray *fsh_array_ref(const FshArray *array)
{
    return g_atomic_rc_box_acquire((FshArray *)array);
}

static void free_data(void *array)
{
    g_free(((FshArray *)array)->data);
}

void fsh_array_free(FshArray *array)
{
    if (array)
        g_atomic_rc_box_release_full(array, free_data);
}

FshValue fsh_array_get(const FshArray *array, int64_t at)
{
    return fsh_value_load(array->dtype, (char *)array->data + at * fsh_dtype_bytes(array->dtype));
}

void fsh_array_set(FshArray *array, int64_t at, FshValue value)
{
    fsh_value_store(value.dtype == array->dtype ? value : fsh_value_cast(value, array->dtype),
                    (char *)array->data + at * fsh_dtype_bytes(array->dtype));
}
