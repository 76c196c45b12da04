/* A session's inputs and reference values, made on demand. */
#include "running/inputs.h"

#include "base/allocate.h"
#include "ir/arithmetic.h"
#include "ir/input_values.h"
#include "running/assumptions.h"

static const FshSlot inputs_slot = {FSH_UNTIL_CHANGE, (GDestroyNotify)fsh_input_set_free};
/* From each loaded tensor to its array, which the journal owns. */
static const FshSlot loaded_slot = {FSH_UNTIL_REPLAY, (GDestroyNotify)g_hash_table_unref};

void fsh_session_load(FshSession *session, const FshTensor *input, const FshArray *array)
{
    if (!fsh_session_get(session, &loaded_slot))
        fsh_session_put(session, &loaded_slot, g_hash_table_new(NULL, NULL));
    g_hash_table_insert(fsh_session_get(session, &loaded_slot), (void *)input, (void *)array);
    fsh_end_assumption(session, (FshOperand){.tensor = (FshTensor *)input});
}

bool fsh_array_fits(const FshArray *array, const FshTensor *tensor)
{
    int64_t shape[FSH_MAX_RANK];
    bool fits = fsh_tensor_shape(tensor, shape) == array->rank;
    for (int i = 0; fits && i < array->rank; i++)
        fits = shape[i] == array->shape[i];
    return fits;
}

static gboolean is_stale(void *input, void *array, void *data G_GNUC_UNUSED)
{
    return !fsh_array_fits(array, input);
}

void fsh_session_drop_stale_loads(FshSession *session)
{
    GHashTable *loaded = fsh_session_get(session, &loaded_slot);
    if (loaded)
        g_hash_table_foreach_remove(loaded, is_stale, NULL);
}

static bool check_loaded(const FshTensor *input, const FshArray *array, GError **error)
{
    if (fsh_array_fits(array, input))
        return fsh_check_shared_elements(input, array, error);
    g_autofree char *shape = fsh_shape_text(array->rank, array->shape);
    return fsh_fail(error, FSH_ERROR_USAGE,
                    "%s was loaded with shape %s, which `bind` has changed since; load it again at "
                    "the new size",
                    input->name, shape);
}

/* With the inputs that were loaded. Its `inputs` are NULL on failure. */
static FshReferenceJob job_for(FshSession *session, FshArena *arena, GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(session);
    GHashTable *loaded = fsh_session_get(session, &loaded_slot);
    const FshArray **arrays = FSH_NEW_ARRAY(arena, const FshArray *, fusion->tensors.count);
    FSH_EACH (input, fusion->inputs) {
        const FshArray *array = loaded ? g_hash_table_lookup(loaded, input.tensor) : NULL;
        if (array && !check_loaded(input.tensor, array, error))
            return (FshReferenceJob){0};
        if (array)
            arrays[input.tensor->id] = array;
    }
    const FshSettings *settings = fsh_session_settings(session);
    return (FshReferenceJob){fusion, arrays, settings->threads, fsh_session_progress(session),
                             .has_fast_math = settings->lowering.fast_math};
}

FshInputSet *fsh_session_inputs(FshSession *session, GError **error)
{
    FshInputSet *set = fsh_session_get(session, &inputs_slot);
    if (set)
        return set;
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshReferenceJob job = job_for(session, arena, error);
    set = job.inputs ? fsh_input_set_new(job, fsh_session_settings(session)->seed, error) : NULL;
    fsh_session_put(session, &inputs_slot, set);
    return set;
}

FshReference *fsh_session_evaluate_on_demand(FshSession *session, FshArena *arena,
                                             FshTensorList wanted, GError **error)
{
    FshReferenceJob job = job_for(session, arena, error);
    if (!job.inputs || !fsh_draw_on_demand(arena, &job, fsh_session_settings(session)->seed, error))
        return NULL;
    return fsh_reference_new(&job, wanted, error);
}

const FshReference *fsh_session_reference(FshSession *session, GError **error)
{
    FshInputSet *set = fsh_session_inputs(session, error);
    return set ? fsh_input_set_reference(set, error) : NULL;
}

FshReference *fsh_session_evaluate(FshSession *session, FshTensorList wanted, GError **error)
{
    const FshInputSet *set = fsh_session_inputs(session, error);
    if (!set)
        return NULL;
    FshReferenceJob job = fsh_input_set_job(set);
    return fsh_reference_new(&job, wanted, error);
}

static double input_bytes(const FshFusion *fusion)
{
    double total = 0;
    FSH_EACH (input, fusion->inputs) {
        if (!input.tensor)
            continue;
        double bytes = fsh_dtype_bytes(input.tensor->dtype);
        FSH_EACH (axis, input.tensor->logical)
            bytes *= (double)fsh_axis_size(axis);
        total += bytes;
    }
    return total;
}

/* Refuses before any time goes into drawing inputs. */
static bool check_room(FshSession *session, const FshProgram *program, GError **error)
{
    double bytes = fsh_global_memory_bytes(program);
    if (!fsh_session_get(session, &inputs_slot))
        bytes += input_bytes(fsh_session_fusion(session));
    return fsh_check_memory(bytes, "the run", error);
}

/* Its integers may be indices, so they stay 0. */
FshValue fsh_bare_input_value(const FshBuffer *buffer, int64_t index)
{
    bool is_real = fsh_dtype_is_real(buffer->dtype);
    return fsh_value_cast(FSH_REAL(is_real ? fsh_random_draw(buffer->id, index) : 0),
                          buffer->dtype);
}

static void draw_bare_input(FshGlobalMemory *memory, const FshBuffer *buffer)
{
    char *bytes = fsh_global_bytes(memory, buffer);
    for (int64_t i = 0; i < buffer->size; i++)
        fsh_value_store(fsh_bare_input_value(buffer, i),
                        bytes + i * fsh_dtype_bytes(buffer->dtype));
}

FshGlobalMemory *fsh_session_memory_to_measure(FshSession *session, const FshProgram *program,
                                               GError **error)
{
    const FshInputSet *set =
        check_room(session, program, error) ? fsh_session_inputs(session, error) : NULL;
    FshGlobalMemory *memory = set ? fsh_global_memory_new(program, error) : NULL;
    FSH_EACH (buffer, program->buffers) {
        if (!memory || buffer->role != FSH_BUFFER_INPUT)
            continue;
        const FshTensor *input = fsh_buffer_tensor(program, buffer);
        if (input)
            fsh_global_write(memory, buffer, fsh_input_set_job(set).inputs[input->id]);
        else
            draw_bare_input(memory, buffer);
    }
    return memory;
}

FshGlobalMemory *fsh_session_memory(FshSession *session, const FshProgram *program, GError **error)
{
    if (!check_room(session, program, error) || !fsh_session_inputs(session, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    if (fsh_session_settings(session)->validate && !fsh_session_reference(session, &cause)) {
        g_assert(cause);
        return fsh_fail_null(error, (FshErrorCode)cause->code, "%s%s", cause->message,
                             cause->code == FSH_ERROR_LIMIT ? ", or `set validate off`" : "");
    }
    return fsh_session_memory_to_measure(session, program, error);
}
