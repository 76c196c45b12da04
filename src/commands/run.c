/* load, store and run. */
#include "running/run.h"
#include "base/npy.h"
#include "commands/blocks.h"
#include "commands/output_file.h"
#include "ir/constraint.h"
#include "ir/input_values.h"
#include "running/assumptions.h"
#include "running/inputs.h"
#include "session/arguments.h"
#include "session/array_file.h"
#include "view/run.h"

static FshLoadedArray *read_as(FshCall *call, FshDType dtype, GError **error)
{
    int meaning = fsh_meaning_argument(call, 2, error);
    if (meaning < 0)
        return NULL;
    const char *path = fsh_find_array_file(call->session, call->words[1].text, call->reply);
    const FshKnownFile *file = fsh_remember_read(call->session, path);
    FshArray *array =
        fsh_read_array_file(path, call->words[0].text, dtype, (FshArrayMeaning)meaning, error);
    return array ? fsh_loaded_array_new(array, file) : NULL;
}

/* The journal keeps it, so that `undo` does not depend on the file. */
static const FshArray *file_argument(FshCall *call, FshDType dtype, GError **error)
{
    const FshLoadedArray *kept = fsh_session_kept(call->session);
    if (kept)
        return kept->array;
    FshLoadedArray *loaded = read_as(call, dtype, error);
    if (!loaded) {
        fsh_locate_error(error, call->words[1].position);
        return NULL;
    }
    fsh_session_keep(call->session, loaded, (GDestroyNotify)fsh_loaded_array_free);
    return loaded->array;
}

static bool refuse_shape(FshCall *call, const FshTensor *input, const FshArray *array,
                         GError **error)
{
    int64_t shape[FSH_MAX_RANK];
    int rank = fsh_tensor_shape(input, shape);
    g_autoptr(GString) bindings = g_string_new(NULL);
    bool can_bind = rank == array->rank;
    for (int i = 0; can_bind && i < rank; i++) {
        const FshScalar *extent = fsh_axis_full_extent(input->logical.items[i]);
        can_bind = shape[i] == array->shape[i] || extent->kind == FSH_SCALAR_SYMBOL;
        if (can_bind && shape[i] != array->shape[i])
            g_string_append_printf(bindings, " %s=%" PRId64, extent->name, array->shape[i]);
    }
    g_autofree char *found = fsh_shape_text(array->rank, array->shape);
    g_autofree char *wanted = fsh_shape_text(rank, shape);
    return fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                       "%s has shape %s, but %s has shape %s; %s", call->words[1].text, found,
                       input->name, wanted,
                       can_bind ? fsh_arena_printf(call->arena, "`bind%s` first", bindings->str)
                                : "save it with that shape");
}

static bool check_expansion(FshCall *call, const FshTensor *input, const FshArray *array,
                            GError **error)
{
    if (!fsh_has_expanded_axis(input))
        return true;
    for (int64_t i = 0; i < array->count; i++) {
        FshValue first = fsh_array_get(array, fsh_unexpanded_element(input, array, i));
        if (fsh_estimate_admits(fsh_exact_estimate(first), fsh_array_get(array, i)))
            continue;
        int64_t at[FSH_MAX_RANK];
        fsh_shape_unravel(array->rank, array->shape, i, at);
        g_autofree char *place = fsh_shape_text(array->rank, at);
        return fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                           "%s has stride 0 along an axis, so it holds one value there, but %s "
                           "changes along it at %s; repeat the values with numpy.broadcast_to",
                           input->name, call->words[1].text, place);
    }
    return true;
}

static bool load_scalar(FshCall *call, const FshScalar *scalar, GError **error)
{
    const FshArray *array = file_argument(call, scalar->value.dtype, error);
    if (!array)
        return false;
    if (array->count != 1)
        return fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                           "%s is a scalar, but %s holds %" PRId64 " values; save a 0-d array",
                           call->words[0].text, call->words[1].text, array->count);
    fsh_rebind(call->fusion->scalars, scalar, fsh_array_get(array, 0));
    fsh_end_assumption(call->session, (FshOperand){.scalar = scalar});
    return fsh_check_bindings(call->fusion, error);
}

static bool load(FshCall *call, GError **error)
{
    const FshScalar *scalar = fsh_fusion_find(call->fusion, call->words[0].text).scalar;
    if (scalar && scalar->kind == FSH_SCALAR_SYMBOL)
        return load_scalar(call, scalar, error);
    const FshTensor *input = fsh_tensor_argument(call, 0, error);
    if (!input)
        return false;
    if (!input->is_input)
        return fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                           "%s is computed, so it cannot be loaded; name an input", input->name);
    const FshArray *array = file_argument(call, input->dtype, error);
    if (!array)
        return false;
    if (!fsh_array_fits(array, input))
        return refuse_shape(call, input, array, error);
    if (!check_expansion(call, input, array, error))
        return false;
    if (!fsh_check_shared_elements(input, array, error))
        return fsh_locate_error(error, call->words[1].position);
    fsh_session_load(call->session, input, array);
    return true;
}

static bool store(FshCall *call, GError **error)
{
    const FshTensor *tensor = fsh_live_tensor_argument(call, 0, error);
    if (!tensor || !fsh_check_file_word(call, 1, FSH_FILE_ARRAY, error))
        return false;
    bool is_from_reference = false;
    g_autoptr(FshArray) array =
        fsh_last_run_values(call->session, tensor, &is_from_reference, error);
    g_autoptr(GBytes) bytes = array ? fsh_npy_bytes(array, error) : NULL;
    if (!bytes || !fsh_write_file_word(call, 1, g_bytes_get_data(bytes, NULL),
                                       g_bytes_get_size(bytes), error))
        return false;
    fsh_view_source_of_values(call->reply, tensor, is_from_reference);
    return true;
}

static bool run(FshCall *call, GError **error)
{
    if (fsh_chooses_blocks(call))
        return fsh_run_chosen_blocks(call, error);
    int back_end =
        call->count ? fsh_choice_argument(call, 0, fsh_back_end_names, error) : FSH_ON_EITHER;
    return back_end >= 0 &&
           fsh_run(call->session, call->session, (FshBackEnd)back_end, call->reply, error);
}

static const FshCommand commands[] = {
    {"run", "[sim|cuda] [blocks=BLOCKS] [kernel=N]", run,
     .summary = "run the kernels and compare them with the unscheduled reference",
     .details =
         "Without a word it uses the GPU where there is one, else the simulator. Each "
         "element may differ from the float64 reference by what rounding can do to it, and "
         "no more. The simulator also fails on a race or a bad access. With "
         "blocks=0,5..7,-1 it runs only those blocks of the full launch, in each kernel or in "
         "kernel N, and compares only what they write.",
     .example = "input X f32[8, 100]\nY = sum(exp(X), [1])\noutput Y\nrun sim"},
    {"load", "T FILE [bits|numbers]", load, .is_journaled = true,
     .summary = "give an input its values from a .npy file",
     .details =
         "The file holds the logical shape. Its values are rounded to the input's dtype, and "
         "one that the input cannot hold is refused. For 16-bit integers that go into f16 "
         "or bf16, say whether they are its `bits` or plain `numbers`. A scalar takes a "
         "0-d array. Inputs that are not loaded are random; `set seed` changes them.",
     .example =
         "input X f32[4]\nY = X * 2\noutput Y\nrun sim\nstore Y y.npy\nload X y.npy\nrun sim"},
    {"store", "T FILE", store, .summary = "write a tensor of the last run to a .npy file",
     .details = "The file holds the logical shape, with bf16 as f32. A tensor that the kernel does "
                "not leave in global memory gets the reference's values.",
     .example = "input X f32[4]\nY = X * 2\noutput Y\nrun sim\nstore Y y.npy"},
    {0},
};

const FshCommandFamily fsh_run_commands = {"Running", commands};
