/* A session's inputs and reference values, made on demand. */
#include "shell/inputs.h"

#include "base/allocate.h"
#include "ir/input_values.h"
#include "reference/random_inputs.h"
#include "shell/assumptions.h"

typedef struct {
    FshArena *arena;
    const FshArray **arrays;
    FshReference *references[2]; /* without and with the intermediates */
} Inputs;

static void free_inputs(void *data)
{
    Inputs *inputs = data;
    fsh_reference_free(inputs->references[0]);
    fsh_reference_free(inputs->references[1]);
    fsh_arena_free(inputs->arena);
}

static const FshSlot inputs_slot = {FSH_UNTIL_CHANGE, free_inputs};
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

static const FshArray *input_array(FshSession *session, FshArena *arena, const FshTensor *input,
                                   FshInputNeeds needs, GError **error)
{
    GHashTable *loaded = fsh_session_get(session, &loaded_slot);
    const FshArray *array = loaded ? g_hash_table_lookup(loaded, input) : NULL;
    if (!array) {
        uint64_t seed = fsh_session_settings(session)->seed;
        FshArray *drawn = fsh_arena_adopt(arena, fsh_random_input(input, needs, seed, error),
                                          (GDestroyNotify)fsh_array_free);
        return drawn && fsh_impose_input_values(input, drawn, seed, error) ? drawn : NULL;
    }
    if (fsh_array_fits(array, input))
        return fsh_check_shared_elements(input, array, error) ? array : NULL;
    g_autofree char *shape = fsh_shape_text(array->rank, array->shape);
    return fsh_fail_null(error, FSH_ERROR_USAGE,
                         "%s was loaded with shape %s, which `bind` has changed since; load it "
                         "again at the new size",
                         input->name, shape);
}

static FshReference *evaluate(FshSession *session, const Inputs *inputs, FshTensorList wanted,
                              GError **error)
{
    FshReferenceJob job = {fsh_session_fusion(session), inputs->arrays,
                           fsh_session_settings(session)->threads, fsh_session_progress(session)};
    return fsh_reference_new(&job, wanted, error);
}

static bool fill_inputs(FshSession *session, Inputs *inputs, GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(session);
    const FshInputNeeds *needs = fsh_input_needs(inputs->arena, fusion);
    inputs->arrays = FSH_NEW_ARRAY(inputs->arena, const FshArray *, fusion->tensors.count);
    FSH_EACH (input, fusion->inputs) {
        if (!input.tensor)
            continue;
        int id = input.tensor->id;
        inputs->arrays[id] = input_array(session, inputs->arena, input.tensor, needs[id], error);
        if (!inputs->arrays[id] || !fsh_keep_going(fsh_session_progress(session), error))
            return false;
    }

    /* The reference checks the indices of each look-up, so that no kernel meets a bad one. */
    FshOpList ops = fsh_live_ops(inputs->arena, fusion);
    FshTensorList lookups = {0};
    FSH_EACH (op, ops)
        if (fsh_is_lookup(op))
            FSH_PUSH(inputs->arena, lookups, op->outputs.items[0]);
    if (lookups.count == 0)
        return true;
    g_autoptr(FshReference) checked = evaluate(session, inputs, lookups, error);
    return checked != NULL;
}

static Inputs *session_inputs(FshSession *session, GError **error)
{
    Inputs *inputs = fsh_session_get(session, &inputs_slot);
    if (inputs)
        return inputs;
    FshArena *arena = fsh_arena_new();
    inputs = FSH_NEW(arena, Inputs);
    inputs->arena = arena;
    if (!fill_inputs(session, inputs, error)) {
        free_inputs(inputs);
        return NULL;
    }
    fsh_session_put(session, &inputs_slot, inputs);
    return inputs;
}

const FshArray *const *fsh_session_inputs(FshSession *session, GError **error)
{
    const Inputs *inputs = session_inputs(session, error);
    return inputs ? inputs->arrays : NULL;
}

static double input_bytes(const FshFusion *fusion)
{
    double total = 0;
    FSH_EACH (input, fusion->inputs) {
        if (!input.tensor)
            continue;
        double bytes = fsh_dtype_bytes(input.tensor->dtype);
        FSH_EACH (axis, input.tensor->logical)
            bytes *= (double)fsh_size(fsh_axis_full_extent(axis));
        total += bytes;
    }
    return total;
}

FshGlobalMemory *fsh_session_memory(FshSession *session, const FshProgram *program, GError **error)
{
    /* Refuse before any time goes into drawing inputs. */
    double bytes = fsh_global_memory_bytes(program);
    if (!fsh_session_get(session, &inputs_slot))
        bytes += input_bytes(fsh_session_fusion(session));
    if (!fsh_check_memory(bytes, "the run", error))
        return NULL;
    const FshArray *const *arrays = fsh_session_inputs(session, error);
    FshGlobalMemory *memory = arrays ? fsh_global_memory_new(program, error) : NULL;
    FSH_EACH (buffer, program->buffers)
        if (memory && buffer->role == FSH_BUFFER_INPUT)
            fsh_global_write(memory, buffer, arrays[buffer->tensor->id]);
    return memory;
}

FshReference *fsh_session_evaluate(FshSession *session, FshTensorList wanted, GError **error)
{
    const Inputs *inputs = session_inputs(session, error);
    return inputs ? evaluate(session, inputs, wanted, error) : NULL;
}

const FshReference *fsh_session_reference(FshSession *session, bool with_intermediates,
                                          GError **error)
{
    Inputs *inputs = session_inputs(session, error);
    if (!inputs)
        return NULL;
    const FshFusion *fusion = fsh_session_fusion(session);
    FshReference **reference = &inputs->references[with_intermediates];
    if (!*reference)
        *reference = evaluate(
            session, inputs,
            with_intermediates ? fsh_live_tensors(inputs->arena, fusion) : fusion->outputs, error);
    return *reference;
}

bool fsh_session_compare(FshSession *session, const FshProgram *program,
                         const FshGlobalMemory *memory, FshArena *arena,
                         FshComparisonList *comparisons, GError **error)
{
    const FshReference *reference = fsh_session_reference(session, false, error);
    if (!reference)
        return false;
    const FshFusion *fusion = fsh_session_fusion(session);
    const FshBuffer **buffers = FSH_NEW_ARRAY(arena, const FshBuffer *, fusion->tensors.count);
    FSH_EACH (buffer, program->buffers)
        if (buffer->layout)
            buffers[buffer->tensor->id] = buffer;
    FSH_EACH (output, fusion->outputs) {
        g_assert(buffers[output->id]);
        g_autoptr(FshArray) got = fsh_global_read(memory, buffers[output->id], error);
        if (!got)
            return false;
        FSH_PUSH(arena, *comparisons, fsh_reference_compare(reference, output, got));
    }
    return true;
}
