#include "session/array_file.h"

#include <math.h>

#include "base/npy.h"
#include "base/path.h"
#include "ir/notation.h"
#include "session/arguments.h"
#include "session/state.h"

FshLoadedArray *fsh_loaded_array_new(FshArray *array, const FshKnownFile *file)
{
    return g_memdup2(&(FshLoadedArray){array, file}, sizeof(FshLoadedArray));
}

void fsh_loaded_array_free(FshLoadedArray *loaded)
{
    fsh_array_free(loaded->array);
    g_free(loaded);
}

const char *fsh_find_array_file(const FshSession *session, const char *path, FshReply *reply)
{
    const char *script = session->frame->file;
    if (g_path_is_absolute(path) || !g_file_test(script, G_FILE_TEST_IS_REGULAR))
        return path;
    g_autofree char *folder = fsh_real_folder(script);
    g_autofree char *real = g_build_filename(folder, path, NULL);
    const char *beside = fsh_arena_adopt(reply->arena, fsh_short_path(real), g_free);
    if (!g_file_test(beside, G_FILE_TEST_EXISTS) || fsh_is_same_file(beside, path))
        return path;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return beside;
    fsh_note(reply, "this reads the working folder's %s, and not %s beside the script", path,
             beside);
    return path;
}

static bool holds_value(FshDType dtype, FshValue value)
{
    double real = fsh_real_of(value);
    FshValue held = fsh_value_cast(value, dtype);
    if (fsh_dtype_is_real(dtype))
        return isfinite(held.real) || !isfinite(real);
    if (!fsh_dtype_is_real(value.dtype))
        return held.integer == value.integer;
    /* The largest i64 rounds up to 2^63 as a double. */
    return (double)held.integer == real && real < 0x1p63;
}

static bool check_values(const FshArray *array, const char *path, const char *name, FshDType dtype,
                         GError **error)
{
    int64_t first = 0;
    while (first < array->count && holds_value(dtype, fsh_array_get(array, first)))
        first++;
    if (first == array->count)
        return true;
    int64_t at[FSH_MAX_RANK];
    fsh_shape_unravel(array->rank, array->shape, first, at);
    g_autofree char *place = fsh_shape_text(array->rank, at);
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_fail(error, FSH_ERROR_FILE,
                    "%s holds %s%s%s, which does not fit %s's %s; give %s another dtype, or "
                    "convert the file with NumPy's astype",
                    path, fsh_value_text(arena, fsh_array_get(array, first)),
                    array->rank ? " at " : "", array->rank ? place : "", name,
                    fsh_dtype_name(dtype), name);
}

/* Settles what the user left unsaid, where only one meaning is possible. */
static bool settle_meaning(const char *path, const char *code, FshDType dtype,
                           FshArrayMeaning *meaning, GError **error)
{
    bool is_raw = g_str_equal(code, "V2");
    bool could_be_bits = fsh_dtype_is_narrow(dtype) &&
                         (is_raw || g_str_equal(code, "u2") || g_str_equal(code, "i2"));
    if (*meaning == FSH_UNSAID && could_be_bits && !is_raw)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "%s holds %s, which may be the bits of %s values or plain numbers; add "
                        "`bits` or `numbers` to say which",
                        path, *code == 'u' ? "uint16" : "int16", fsh_dtype_name(dtype));
    if (*meaning == FSH_UNSAID)
        *meaning = is_raw && dtype == FSH_BF16 ? FSH_AS_BITS : FSH_AS_NUMBERS;
    if (is_raw && (*meaning == FSH_AS_NUMBERS || !could_be_bits))
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "%s holds pairs of raw bytes (V2), as NumPy saves bfloat16; load them into "
                        "bf16, or into f16 with `bits`, or save them with astype(numpy.float32)",
                        path);
    if (*meaning == FSH_AS_BITS && !could_be_bits)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "`bits` reads 16-bit integers into f16 or bf16, but %s holds NumPy's '%s' "
                        "and the input is %s",
                        path, code, fsh_dtype_name(dtype));
    return true;
}

static FshArray *from_bits(const FshArray *integers, FshDType dtype, GError **error)
{
    FshArray *halves = fsh_array_new(dtype, integers->rank, integers->shape, error);
    for (int64_t i = 0; halves && i < halves->count; i++)
        ((uint16_t *)halves->data)[i] = (uint16_t)fsh_array_get(integers, i).integer;
    return halves;
}

FshArray *fsh_read_array_file(const char *path, const char *name, FshDType dtype,
                              FshArrayMeaning meaning, GError **error)
{
    const char *code = NULL;
    g_autoptr(FshArray) array = fsh_npy_read(path, &code, error);
    if (!array || !settle_meaning(path, code, dtype, &meaning, error))
        return NULL;
    if (meaning == FSH_AS_BITS)
        return from_bits(array, dtype, error);
    if (array->dtype == dtype)
        return g_steal_pointer(&array);
    return check_values(array, path, name, dtype, error) ? fsh_array_convert(array, dtype, error)
                                                         : NULL;
}

int fsh_meaning_argument(FshCall *call, int index, GError **error)
{
    static const char *const meanings[] = {
        [FSH_AS_BITS] = "bits", [FSH_AS_NUMBERS] = "numbers", NULL};
    return call->count > index ? fsh_choice_argument(call, index, meanings, error) : FSH_UNSAID;
}
