/* Nothing here is as large as a tensor. Each kernel finds the reference's values in the inputs and
 * in what earlier kernels write, one element at a time as its blocks load them. The reference in
 * turn computes only the elements that it is asked for. */
#include "running/blocks.h"

#include "ir/arithmetic.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "sim/excerpt.h"
#include "view/fault.h"

typedef struct {
    FshSession *session;
    FshArena *arena;
    const FshProgram *program;
    const FshReference *reference;
    int **orders;             /* by buffer id: its axes by falling stride, or NULL if not known */
    const FshBuffer *unknown; /* one whose values the blocks needed, and the reference lacks */
} Run;

/* NULL unless each place of the buffer is one element at most, and its strides tell which. */
static int *order_of(FshArena *arena, const FshBuffer *buffer)
{
    if (!buffer->is_whole || (buffer->rank > 0 && !buffer->strides))
        return NULL;
    int *order = FSH_NEW_ARRAY(arena, int, buffer->rank);
    for (int axis = 0; axis < buffer->rank; axis++) {
        int at = axis;
        for (; at > 0 && buffer->strides[order[at - 1]] < buffer->strides[axis]; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    int64_t reach = 0;
    for (int i = buffer->rank - 1; i >= 0; i--) {
        int64_t stride = buffer->strides[order[i]];
        int64_t last = buffer->shape[order[i]] - 1;
        if (last > 0 && stride > 0 && stride <= reach)
            return NULL;
        reach += stride * last;
    }
    return order;
}

/* False in a gap between elements. */
static bool locate(const Run *run, const FshBuffer *buffer, int64_t index, int64_t *at)
{
    for (int i = 0; i < buffer->rank; i++) {
        int axis = run->orders[buffer->id][i];
        int64_t stride = buffer->strides[axis];
        at[axis] = stride ? MIN(index / stride, buffer->shape[axis] - 1) : 0;
        index -= at[axis] * stride;
    }
    return index == 0 && fsh_shape_count(buffer->rank, buffer->shape) != 0;
}

static FshValue supply(void *data, const FshBuffer *buffer, int64_t index)
{
    Run *run = data;
    const FshTensor *tensor = fsh_buffer_tensor(run->program, buffer);
    FshValue zero = {.dtype = buffer->dtype};
    if (!tensor && buffer->role == FSH_BUFFER_INPUT)
        return fsh_bare_input_value(buffer, index);
    int64_t at[FSH_MAX_RANK];
    if (run->orders[buffer->id] && !locate(run, buffer, index, at))
        return zero;
    FshEstimate estimate = run->orders[buffer->id]
                               ? fsh_reference_element(run->reference, tensor, at)
                               : (FshEstimate){.radius = INFINITY};
    if (isinf(estimate.radius) && buffer->role != FSH_BUFFER_COUNTER)
        run->unknown = buffer;
    return fsh_estimate_value(estimate, buffer->dtype);
}

typedef struct {
    int64_t element; /* row-major */
    const void *place;
} Written;
typedef FSH_LIST(Written) WrittenList;

FSH_DEFINE_ORDER(compare_written, Written, written, written.element)

/* By buffer id. One whose places cannot be told apart gets them all as element 0. */
static WrittenList *written_elements(const Run *run, const FshGlobalMemory *memory,
                                     GHashTable *places)
{
    WrittenList *lists = FSH_NEW_ARRAY(run->arena, WrittenList, run->program->buffers.count);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, places);
    for (void *place, *value; g_hash_table_iter_next(&iterator, &place, &value);) {
        const FshBuffer *buffer = value;
        int64_t index = ((char *)place - (char *)fsh_global_bytes(memory, buffer)) /
                        fsh_dtype_bytes(buffer->dtype);
        int64_t at[FSH_MAX_RANK] = {0};
        if (run->orders[buffer->id] && !locate(run, buffer, index, at))
            continue;
        Written written = {0, place};
        for (int axis = 0; axis < buffer->rank; axis++)
            written.element = written.element * buffer->shape[axis] + at[axis];
        FSH_PUSH(run->arena, lists[buffer->id], written);
    }
    return lists;
}

static FshComparison compare_buffer(const Run *run, const FshBuffer *buffer, WrittenList written)
{
    qsort(written.items, (size_t)written.count, sizeof *written.items, compare_written);
    size_t bytes = (size_t)fsh_dtype_bytes(buffer->dtype);
    FshArray got = {buffer->dtype,
                    1,
                    {written.count},
                    written.count,
                    fsh_arena_alloc(run->arena, bytes * written.count)};
    int64_t *elements = FSH_NEW_ARRAY(run->arena, int64_t, written.count);
    for (int i = 0; i < written.count; i++) {
        elements[i] = written.items[i].element;
        memcpy((char *)got.data + i * bytes, written.items[i].place, bytes);
    }
    return fsh_reference_compare_alone(run->reference, fsh_buffer_tensor(run->program, buffer),
                                       &got, elements);
}

static bool report_fault(const Run *run, const FshFault *fault, FshReply *reply, GError **error)
{
    g_clear_error(error);
    FshSourceMap source_map = fsh_source_map(run->arena, run->program);
    fsh_reply_set(reply, "fault", fsh_fault_json(&source_map, fault));
    return fsh_fail(error, FSH_ERROR_FAULT, "%s", fsh_fault_text(&source_map, fault));
}

static bool run_choice(Run *run, const FshBlockChoice *choice, FshBlocksSummary *summary,
                       FshReply *reply, GError **error)
{
    FshProgram alone = *run->program;
    alone.kernels.items += choice->number - 1;
    alone.kernels.count = 1;
    g_autoptr(FshGlobalMemory) memory = fsh_global_memory_reserve(&alone, error);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    FshExcerpt excerpt = {{choice->blocks.items, choice->blocks.count, 0}, supply, run, places};
    FshSimOptions options = fsh_session_sim_options(run->session);
    FshFault fault = {0};
    bool has_run = memory && fsh_sim_run_excerpt(&alone, memory, &options, &excerpt, &fault, error);
    if (run->unknown) {
        g_clear_error(error);
        return fsh_fail(
            error, FSH_ERROR_USAGE,
            "the blocks of %s read %s, whose values cannot be had without the rest of "
            "the run; choose another with kernel=N, or `bind` smaller sizes and run them all",
            choice->kernel->name, run->unknown->name);
    }
    if (!has_run)
        return fault.kind && report_fault(run, &fault, reply, error);

    WrittenList *written = written_elements(run, memory, places);
    FSH_EACH (buffer, run->program->buffers) {
        if (written[buffer->id].count == 0 || !summary->was_compared)
            continue;
        if (run->orders[buffer->id])
            FSH_PUSH(run->arena, summary->tensors,
                     compare_buffer(run, buffer, written[buffer->id]));
        else
            FSH_PUSH(run->arena, summary->not_compared, buffer->name);
    }
    return fsh_keep_going(options.progress, error);
}

bool fsh_run_blocks(FshSession *session, const FshProgram *program, FshBlockChoiceList choices,
                    FshReply *reply, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Run run = {session, arena, program,
               .orders = FSH_NEW_ARRAY(arena, int *, program->buffers.count)};
    FshTensorList tensors = {0};
    FSH_EACH (buffer, program->buffers) {
        const FshTensor *tensor = fsh_buffer_tensor(program, buffer);
        run.orders[buffer->id] = tensor ? order_of(arena, buffer) : NULL;
        if (run.orders[buffer->id])
            FSH_PUSH(arena, tensors, (FshTensor *)tensor);
    }
    g_autoptr(FshReference) reference =
        fsh_session_evaluate_on_demand(session, arena, tensors, error);
    run.reference = reference;
    const FshSettings *settings = fsh_session_settings(session);
    FshBlocksSummary summary = {program, choices, settings->checks,
                                .was_compared = settings->validate &&
                                                !program->provenance->lacks_fusion &&
                                                !program->provenance->draws_own_numbers};
    return reference &&
           FSH_ALL(choice, choices, run_choice(&run, &choice, &summary, reply, error)) &&
           fsh_view_blocks(reply, &summary, error);
}
