/* The public interface, over a session whose console writes to strings. */
#include <fsh.h>

#include "running/run.h"
#include "session/arguments.h"
#include "session/array_file.h"
#include "session/default_arch.h"
#include "session/dispatch.h"
#include "session/script.h"
#include "session/state.h"

struct Fsh {
    FshSession *session;
    GString *answer;
    GString *remarks;
};

const char *fsh_version(void)
{
    return PACKAGE_VERSION;
}

static void collect(void *data, const char *answer, const char *remarks)
{
    Fsh *fsh = data;
    g_string_append(fsh->answer, answer);
    g_string_append(fsh->remarks, remarks);
}

Fsh *fsh_open(void)
{
    Fsh *fsh = g_new0(Fsh, 1);
    *fsh = (Fsh){fsh_session_new(), g_string_new(NULL), g_string_new(NULL)};
    fsh->session->console = (FshConsole){.write = collect, .data = fsh};
    fsh_follow_gpu(fsh->session);
    return fsh;
}

void fsh_close(Fsh *fsh)
{
    if (!fsh)
        return;
    fsh_session_free(fsh->session);
    g_string_free(fsh->answer, true);
    g_string_free(fsh->remarks, true);
    g_free(fsh);
}

static void forget_outcome(Fsh *fsh)
{
    g_string_truncate(fsh->answer, 0);
    g_string_truncate(fsh->remarks, 0);
}

bool fsh_eval(Fsh *fsh, const char *statements, FshAnswerFormat format)
{
    /* The statements may be the last answer. */
    g_autofree char *text = g_strdup(statements);
    forget_outcome(fsh);
    fsh->session->console.wants_json = format == FSH_AS_JSON;
    fsh->session->has_quit = false;
    return fsh_session_run_script(fsh->session, "<eval>", text, NULL);
}

const char *fsh_answer(const Fsh *fsh)
{
    return fsh->answer->str;
}

const char *fsh_remarks(const Fsh *fsh)
{
    return fsh->remarks->str;
}

/* Takes the error, which may be NULL. */
static bool conclude(Fsh *fsh, GError *error)
{
    forget_outcome(fsh);
    if (!error)
        return true;
    g_string_printf(fsh->remarks, "error: %s\n", error->message);
    g_error_free(error);
    return false;
}

static const FshTensor *find_tensor(Fsh *fsh, const char *name, GError **error)
{
    return fsh_find_tensor(fsh_session_fusion(fsh->session), name, (FshPosition){0, 0}, error);
}

int fsh_get_shape(Fsh *fsh, const char *name, int64_t *sizes, int capacity)
{
    GError *error = NULL;
    const FshTensor *tensor = find_tensor(fsh, name, &error);
    int64_t shape[FSH_MAX_RANK];
    int rank = tensor ? fsh_tensor_shape(tensor, shape) : -1;
    for (int i = 0; i < MIN(rank, capacity); i++)
        sizes[i] = shape[i];
    conclude(fsh, error);
    return rank;
}

static bool check_elements(const char *name, const FshArray *array, const char *dtype_name,
                           size_t count, FshDType *dtype, GError **error)
{
    if (!fsh_dtype_parse(dtype_name, dtype))
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "unknown dtype '%s'; use f32, f64, f16, bf16, i32, i64 or bool",
                        dtype_name);
    return (size_t)array->count == count ||
           fsh_fail(error, FSH_ERROR_USAGE, "%s has %" PRId64 " elements, not %zu", name,
                    array->count, count);
}

/* Zeroed, with the shape and dtype of a tensor or a run-time scalar. */
static FshArray *array_like(Fsh *fsh, const char *name, GError **error)
{
    int64_t shape[FSH_MAX_RANK] = {0};
    const FshScalar *scalar = fsh_fusion_find(fsh_session_fusion(fsh->session), name).scalar;
    if (scalar)
        return fsh_array_new(scalar->value.dtype, 0, shape, error);
    const FshTensor *tensor = find_tensor(fsh, name, error);
    return tensor ? fsh_array_new(tensor->dtype, fsh_tensor_shape(tensor, shape), shape, error)
                  : NULL;
}

static bool set_array(Fsh *fsh, const char *name, const char *dtype_name, const char *elements,
                      size_t count, GError **error)
{
    FshDType dtype;
    g_autoptr(FshArray) array = array_like(fsh, name, error);
    if (!array || !check_elements(name, array, dtype_name, count, &dtype, error))
        return false;
    for (int64_t i = 0; i < array->count; i++) {
        FshValue value = fsh_value_load(dtype, elements + i * fsh_dtype_bytes(dtype));
        fsh_array_set(array, i, fsh_value_cast(value, array->dtype));
    }
    /* A `load` that has kept its array never opens its file. */
    g_autofree char *text = g_strdup_printf("load %s %s.npy", name, name);
    g_autoptr(FshLoadedArray) loaded = fsh_loaded_array_new(g_steal_pointer(&array), NULL);
    FshEntry load = {.origin = {.file = "<array>", .line = 1, .text = text}, .kept = loaded};
    if (!fsh_session_repeat(fsh->session, &load.origin, error))
        return false;
    fsh_arena_adopt(fsh->session->journal.arena, g_steal_pointer(&loaded),
                    (GDestroyNotify)fsh_loaded_array_free);
    return true;
}

bool fsh_set_array(Fsh *fsh, const char *name, const char *dtype, const void *elements,
                   size_t count)
{
    GError *error = NULL;
    set_array(fsh, name, dtype, elements, count, &error);
    return conclude(fsh, error);
}

static bool get_array(Fsh *fsh, const char *name, const char *dtype_name, char *elements,
                      size_t count, GError **error)
{
    const FshTensor *tensor = find_tensor(fsh, name, error);
    if (!tensor ||
        !fsh_check_live(fsh_session_fusion(fsh->session), tensor, (FshPosition){0, 0}, error))
        return false;
    FshDType dtype;
    bool is_from_reference = false;
    g_autoptr(FshArray) array =
        fsh_last_run_values(fsh->session, tensor, &is_from_reference, error);
    if (!array || !check_elements(name, array, dtype_name, count, &dtype, error))
        return false;
    if (is_from_reference)
        return fsh_fail(
            error, FSH_ERROR_USAGE,
            "the kernel does not leave %s in global memory; say `output %s` and run again", name,
            name);
    for (int64_t i = 0; i < array->count; i++)
        fsh_value_store(fsh_value_cast(fsh_array_get(array, i), dtype),
                        elements + i * fsh_dtype_bytes(dtype));
    return true;
}

bool fsh_get_array(Fsh *fsh, const char *name, const char *dtype, void *elements, size_t count)
{
    GError *error = NULL;
    get_array(fsh, name, dtype, elements, count, &error);
    return conclude(fsh, error);
}
