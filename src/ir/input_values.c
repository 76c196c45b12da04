#include "ir/input_values.h"

#include <math.h>

#include "base/allocate.h"
#include "base/reals.h"
#include "ir/arithmetic.h"
#include "ir/input_options.h"
#include "ir/layout.h"

static void advance(const FshArray *array, int64_t *at)
{
    for (int i = array->rank - 1; i >= 0 && ++at[i] == array->shape[i]; i--)
        at[i] = 0;
}

/* The array as it lies in the input's memory. Of elements with one address, the last stays. */
static char *lay_out(const FshLayout *layout, const FshArray *array, GError **error)
{
    int width = fsh_dtype_bytes(array->dtype);
    char *memory = fsh_allocate(layout->size, width, layout->tensor->name, error);
    int64_t at[FSH_MAX_RANK] = {0};
    for (int64_t i = 0; memory && i < array->count; i++, advance(array, at))
        memcpy(memory + fsh_layout_offset(layout, at) * width,
               (const char *)array->data + i * width, (size_t)width);
    return memory;
}

static bool may_share_addresses(const FshLayout *layout)
{
    FSH_EACH (axis, layout->visible)
        if (axis->expanded)
            return layout->size > 0;
    return fsh_layout_may_overlap(layout);
}

static bool share_values(const FshLayout *layout, FshArray *array, GError **error)
{
    g_autofree char *memory = lay_out(layout, array, error);
    int width = fsh_dtype_bytes(array->dtype);
    int64_t at[FSH_MAX_RANK] = {0};
    for (int64_t i = 0; memory && i < array->count; i++, advance(array, at))
        memcpy((char *)array->data + i * width, memory + fsh_layout_offset(layout, at) * width,
               (size_t)width);
    return memory != NULL;
}

static bool are_alike(FshValue a, FshValue b, double slack)
{
    return a.integer == b.integer ||
           (fsh_dtype_is_real(a.dtype) &&
            ((isnan(a.real) && isnan(b.real)) || fabs(a.real - b.real) < slack));
}

static bool refuse_difference(const FshLayout *layout, const FshArray *array, const int64_t *first,
                              GError **error)
{
    int64_t at[FSH_MAX_RANK] = {0};
    int64_t last[FSH_MAX_RANK] = {0};
    for (int64_t i = 0; i < array->count; i++, advance(array, at))
        if (fsh_layout_offset(layout, at) == fsh_layout_offset(layout, first))
            memcpy(last, at, sizeof at);
    g_autofree char *one = fsh_shape_text(array->rank, first);
    g_autofree char *other = fsh_shape_text(array->rank, last);
    const char *name = layout->tensor->name;
    return fsh_fail(error, FSH_ERROR_USAGE,
                    "the strides of %s give %s%s and %s%s one address, so they need one value, "
                    "and they are given two",
                    name, name, one, name, other);
}

static bool check_sharing(const FshLayout *layout, const FshArray *array, double slack,
                          GError **error)
{
    g_autofree char *memory = lay_out(layout, array, error);
    int width = fsh_dtype_bytes(array->dtype);
    int64_t at[FSH_MAX_RANK] = {0};
    for (int64_t i = 0; memory && i < array->count; i++, advance(array, at)) {
        const char *kept = memory + fsh_layout_offset(layout, at) * width;
        if (!are_alike(fsh_value_load(array->dtype, kept), fsh_array_get(array, i), slack))
            return refuse_difference(layout, array, at, error);
    }
    return memory != NULL;
}

bool fsh_check_shared_elements(const FshTensor *input, const FshArray *array, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshLayout *layout = fsh_layout_new(arena, input);
    return !may_share_addresses(layout) || check_sharing(layout, array, 0, error);
}

/* Two sums of an iota's steps that are equal may round apart, by a unit of the largest value. */
static double rounding_slack(const FshArray *array)
{
    double largest = 0;
    for (int64_t i = 0; i < array->count; i++)
        largest = fmax(largest, fabs(fsh_real_of(fsh_array_get(array, i))));
    return largest * (fsh_dtype_is_narrow(array->dtype) ? 0x1p-7
                      : array->dtype == FSH_F32         ? 0x1p-22
                                                        : 0x1p-48);
}

static double real_of(const FshScalar *scalar)
{
    return fsh_real_of(scalar->value);
}

/* `fraction` is between 0 and 1. */
static FshValue integer_between(const FshScalar *low, const FshScalar *high, double fraction)
{
    uint64_t first = (uint64_t)fsh_value_cast(low->value, FSH_I64).integer;
    uint64_t count = (uint64_t)fsh_value_cast(high->value, FSH_I64).integer - first;
    return (FshValue){FSH_I64, {(int64_t)(first + (uint64_t)(fraction * (double)count))}};
}

/* Rounding to the dtype must not leave the range. */
static FshValue real_between(FshDType dtype, double low, double high, double fraction)
{
    double value = fsh_round_real(low * (1 - fraction) + high * fraction, dtype);
    return FSH_REAL(value >= low && value < high ? value : low / 2 + high / 2);
}

static FshValue iota_value(FshScalarList scalars, int rank, int64_t element, const int64_t *at)
{
    bool is_real = false;
    double real = 0;
    uint64_t integer = 0;
    for (int i = 0; i < scalars.count; i++) {
        int64_t times = i == 0 ? 1 : scalars.count - 1 == rank ? at[i - 1] : element;
        is_real |= fsh_dtype_is_real(scalars.items[i]->value.dtype);
        real += real_of(scalars.items[i]) * (double)times;
        integer += (uint64_t)scalars.items[i]->value.integer * (uint64_t)times;
    }
    return is_real ? FSH_REAL(real) : (FshValue){FSH_I64, {(int64_t)integer}};
}

int64_t fsh_input_stream(const FshTensor *input, uint64_t seed)
{
    return (int64_t)(seed << 32 ^ seed >> 32 ^ g_str_hash(input->name));
}

bool fsh_given_value(const FshTensor *input, int64_t stream, int64_t element, const int64_t *at,
                     FshValue *value)
{
    FshGivenValues values = input->options->values;
    const FshScalar *const *scalars = values.scalars.items;
    int rank = input->logical.count;
    switch (values.kind) {
    case FSH_VALUES_UNIFORM:
        *value = real_between(input->dtype, real_of(scalars[0]), real_of(scalars[1]),
                              fsh_random_draw(stream, element));
        break;
    case FSH_VALUES_INTEGERS:
        *value = integer_between(scalars[0], scalars[1], fsh_random_draw(stream, element));
        break;
    case FSH_VALUES_CONSTANT:
        *value = scalars[0]->value;
        break;
    case FSH_VALUES_IOTA:
        *value = iota_value(values.scalars, rank, element, at);
        break;
    case FSH_VALUES_EYE:
        *value = (FshValue){FSH_I64, {at[rank - 1] == at[rank - 2]}};
        break;
    case FSH_VALUES_LIST:
        if (scalars[element])
            *value = scalars[element]->value;
        return scalars[element];
    case FSH_VALUES_RANDOM:
        return false;
    }
    return true;
}

/* real_between() for a whole array, since most of a paste's inputs are given so. */
FSH_VECTORISED static void fill_between(FshArray *array, double low, double high, int64_t stream)
{
    enum { BATCH = 256 };
    const FshRealFormat format = fsh_real_format(array->dtype);
    double values[BATCH];
    for (int64_t first = 0; first < array->count; first += BATCH) {
#pragma omp simd
        for (int i = 0; i < BATCH; i++) {
            double fraction = fsh_random_draw(stream, first + i);
            double value = fsh_round_to_format(low * (1 - fraction) + high * fraction, format);
            values[i] = value >= low && value < high ? value : low / 2 + high / 2;
        }
        fsh_store_reals(array->dtype, values, (int)MIN(array->count - first, BATCH),
                        (char *)array->data + first * fsh_dtype_bytes(array->dtype));
    }
}

static void fill_as_given(const FshTensor *input, FshArray *array, int64_t stream)
{
    FshGivenValues values = input->options->values;
    if (values.kind == FSH_VALUES_UNIFORM && fsh_dtype_is_real(array->dtype) &&
        array->dtype != FSH_F64) {
        fill_between(array, real_of(values.scalars.items[0]), real_of(values.scalars.items[1]),
                     stream);
        return;
    }
    int64_t at[FSH_MAX_RANK] = {0};
    FshValue value;
    for (int64_t i = 0; i < array->count; i++, advance(array, at))
        if (fsh_given_value(input, stream, i, at, &value))
            fsh_array_set(array, i, value);
}

static bool is_range(FshGivenValues values)
{
    return values.kind == FSH_VALUES_UNIFORM || values.kind == FSH_VALUES_INTEGERS;
}

static bool check_present_bindings(const FshTensor *input, const FshArray *array, GError **error)
{
    FshGivenValues values = input->options->values;
    if (values.kind == FSH_VALUES_LIST && values.scalars.count != array->count)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "%s is given a list of %d values, and has %" PRId64 " elements since "
                        "`bind`; bind its old sizes, or `load` other values",
                        input->name, values.scalars.count, array->count);
    if (is_range(values) && array->count > 0 &&
        !(real_of(values.scalars.items[0]) <= real_of(values.scalars.items[1])))
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "since `bind`, the range of the values of %s ends before it begins",
                        input->name);
    return true;
}

bool fsh_impose_input_values(const FshTensor *input, FshArray *array, uint64_t seed, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshLayout *layout = fsh_layout_new(arena, input);
    FshGivenValues values = input->options->values;
    bool keeps_draws = values.kind == FSH_VALUES_RANDOM || values.kind == FSH_VALUES_LIST;
    if (!check_present_bindings(input, array, error) ||
        (keeps_draws && fsh_layout_may_overlap(layout) && !share_values(layout, array, error)))
        return false;
    if (values.kind == FSH_VALUES_RANDOM)
        return true;

    fill_as_given(input, array, fsh_input_stream(input, seed));
    if (!may_share_addresses(layout))
        return true;
    double slack = values.kind == FSH_VALUES_IOTA ? rounding_slack(array) : 0;
    return (is_range(values) || check_sharing(layout, array, slack, error)) &&
           share_values(layout, array, error);
}
