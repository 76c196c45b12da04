/* Caches the order of the live ops, and holds the records of which step did what. */
#include "schedule/state.h"

#include "schedule/inlining.h"
#include "valgraph/exact_graph.h"

typedef struct FshScheduleState {
    FshDataflow dataflow;
    FSH_LIST(FshTensorList) consumers; /* the dataflow's, by tensor id */
    bool are_out_of_order;             /* some of those lists */
    /* These only grow. With the tensors, they date the consumers, and then the order. */
    int output_count;
    int ordered_count; /* of tensors */
    int segment_count;
    /* The first `filed_count` tensors by kernel, dead ones too, until the next cut. */
    FSH_LIST(FshTensorList) kernels;
    int filed_count;
    int filed_outputs; /* a new output can bring dead tensors to the last kernel */
    FshArena *graph_arena;
    const FshValGraph *inlining_graph; /* or NULL */
    FSH_LIST(FshInlineLimit) records;
    FSH_LIST(FshStepOrigins) step_origins;
    GHashTable *step_numbers; /* by origin, from 1 */
} FshScheduleState;

static void free_graph(FshScheduleState *state)
{
    g_clear_pointer(&state->graph_arena, fsh_arena_free);
    state->inlining_graph = NULL;
}

static void free_dataflow(void *state)
{
    free_graph(state);
    fsh_arena_free(((FshScheduleState *)state)->dataflow.arena);
}

static FshScheduleState *state_of(const FshFusion *fusion)
{
    if (!fusion->schedule) {
        FshScheduleState *state = FSH_NEW(fusion->arena, FshScheduleState);
        state->step_numbers = fsh_arena_table(fusion->arena, NULL, NULL);
        /* Filling a cache does not change what the fusion is. */
        ((FshFusion *)fusion)->schedule = fsh_arena_adopt(fusion->arena, state, free_dataflow);
    }
    return fusion->schedule;
}

static FshDataflow build_dataflow(const FshFusion *fusion)
{
    FshArena *arena = fsh_arena_new();
    FshDataflow flow = {.arena = arena, .ops = fsh_live_ops(arena, fusion)};
    flow.tensors = fsh_tensors_of(arena, fusion, flow.ops);
    flow.consumers = FSH_NEW_ARRAY(arena, FshTensorList, fusion->tensors.count);
    FSH_EACH (op, flow.ops) {
        FSH_EACH (operand, op->operands) {
            FshTensorList *consumers = operand.tensor ? &flow.consumers[operand.tensor->id] : NULL;
            if (!consumers || (consumers->count && FSH_LAST(*consumers)->definition == op))
                continue;
            FSH_PUSH_ALL(arena, *consumers, op->outputs);
        }
    }
    return flow;
}

FshDataflow *fsh_dataflow(const FshFusion *fusion)
{
    FshScheduleState *state = state_of(fusion);
    if (state->ordered_count != fusion->tensors.count ||
        state->output_count != fusion->outputs.count ||
        state->segment_count != fusion->segment_count) {
        free_dataflow(state);
        state->dataflow = build_dataflow(fusion);
        state->are_out_of_order = false;
        state->consumers.items = state->dataflow.consumers;
        state->consumers.count = state->consumers.capacity = state->ordered_count =
            fusion->tensors.count;
        state->output_count = fusion->outputs.count;
        state->segment_count = fusion->segment_count;
    }
    return &state->dataflow;
}

FshTensorList fsh_consumers_in_any_order(const FshFusion *fusion, const FshTensor *tensor)
{
    const FshScheduleState *state = state_of(fusion);
    if (state->consumers.count != fusion->tensors.count ||
        state->output_count != fusion->outputs.count)
        fsh_dataflow(fusion);
    return state->consumers.items[tensor->id];
}

FshTensorList fsh_live_consumers(const FshFusion *fusion, const FshTensor *tensor)
{
    if (state_of(fusion)->are_out_of_order)
        fsh_dataflow(fusion);
    return fsh_consumers_in_any_order(fusion, tensor);
}

bool fsh_is_live(const FshFusion *fusion, const FshTensor *tensor)
{
    FshTensorList siblings = fsh_siblings(tensor);
    return tensor->is_input ||
           FSH_ANY(sibling, siblings,
                   sibling->is_output || fsh_consumers_in_any_order(fusion, sibling).count);
}

static FshTensorList filed_under(const FshFusion *fusion, int segment)
{
    FshScheduleState *state = state_of(fusion);
    if (state->kernels.count != fusion->segment_count ||
        state->filed_outputs != fusion->outputs.count) {
        state->filed_outputs = fusion->outputs.count;
        state->filed_count = 0;
        while (state->kernels.count < fusion->segment_count)
            FSH_PUSH(fusion->arena, state->kernels, (FshTensorList){0});
        for (int i = 0; i < state->kernels.count; i++)
            state->kernels.items[i].count = 0;
    }
    while (state->filed_count < fusion->tensors.count) {
        FshTensor *tensor = fusion->tensors.items[state->filed_count++];
        FSH_PUSH(fusion->arena, state->kernels.items[tensor->segment], tensor);
    }
    return state->kernels.items[segment];
}

FshTensorList fsh_tensors_of_kernel(FshArena *arena, const FshFusion *fusion, int segment)
{
    if (fusion->segment_count == 1)
        return FSH_SELECT(arena, tensor, fsh_dataflow(fusion)->tensors, !tensor->is_input);
    FshTensorList filed = filed_under(fusion, segment);
    FshTensorList pending =
        FSH_SELECT(arena, tensor, filed, !tensor->is_input && fsh_is_live(fusion, tensor));
    GHashTable *placed = fsh_arena_table(arena, NULL, NULL);
    FshTensorList sorted = {0};
    while (pending.count) {
        FshOp *op = FSH_LAST(pending)->definition;
        int waiting = pending.count;
        FSH_EACH (operand, op->operands)
            if (operand.tensor && !operand.tensor->is_input && operand.tensor->segment == segment &&
                !g_hash_table_contains(placed, operand.tensor->definition))
                FSH_PUSH(arena, pending, operand.tensor);
        if (pending.count > waiting)
            continue;
        pending.count--;
        if (g_hash_table_add(placed, op))
            FSH_PUSH_ALL(arena, sorted, op->outputs);
    }
    return sorted;
}

/* Only a walk of the whole fusion can place a copy among the consumers that it has not taken. */
static void insert_after(FshScheduleState *state, const FshOp *op)
{
    FshArena *arena = state->dataflow.arena;
    FshTensor *copy = fsh_result(op);
    int source = op->operands.items[0].tensor->id;
    FshTensorList all = state->consumers.items[source];
    FshTensorList moved =
        FSH_SELECT(arena, consumer, all, FSH_HAS(copy->uses, consumer->definition));
    FSH_PUSH(arena, state->consumers, moved);
    if (moved.count == 0)
        return;
    FshTensorList left =
        FSH_SELECT(arena, consumer, all, !FSH_HAS(copy->uses, consumer->definition));
    state->are_out_of_order |= left.count > 0;
    FSH_PUSH(arena, left, copy);
    state->consumers.items[source] = left;
}

/* The op's operands have taken over the definition of its outputs, one for each. */
static void insert_before(FshScheduleState *state, const FshOp *op)
{
    FshArena *arena = state->dataflow.arena;
    bool is_live =
        FSH_ANY(output, op->outputs, output->is_output || state->consumers.items[output->id].count);
    for (int i = 0; i < op->operands.count; i++) {
        FshTensor *heir = op->operands.items[i].tensor;
        FSH_PUSH(arena, state->consumers,
                 is_live ? FSH_COPY_LIST(arena, op->outputs) : (FshTensorList){0});
        FSH_EACH (operand, heir->definition->operands) {
            FshTensorList readers =
                operand.tensor ? state->consumers.items[operand.tensor->id] : (FshTensorList){0};
            for (int k = 0; k < readers.count; k++)
                readers.items[k] =
                    readers.items[k] == op->outputs.items[i] ? heir : readers.items[k];
        }
    }
}

/* Wherever this leaves the consumers out of date, the next question works them out again. */
void fsh_note_inserted_op(const FshFusion *fusion)
{
    FshScheduleState *state = state_of(fusion);
    const FshOp *op = FSH_LAST(fusion->ops);
    if (state->consumers.count + op->outputs.count != fusion->tensors.count)
        return;
    if (fsh_result(op)->id >= state->consumers.count)
        insert_after(state, op);
    else if (FSH_ALL(operand, op->operands, operand.tensor->uses.count == 1))
        insert_before(state, op);
}

const FshValGraph *fsh_present_graph(FshArena *arena, const FshFusion *fusion, bool maps_broadcasts)
{
    const FshDataflow *flow = fsh_dataflow(fusion);
    bool within_kernels = fusion->segment_count > 1;
    FshValGraph *graph = fsh_unmapped_graph(
        arena, fusion, flow->tensors, FSH_NEW_ARRAY(arena, FshAxisList, fusion->tensors.count));
    fsh_map_exact(graph, fusion, flow->ops, within_kernels);
    if (maps_broadcasts)
        fsh_map_broadcasts(graph, flow->ops, within_kernels);
    return graph;
}

const FshValGraph *fsh_inlining_graph(const FshFusion *fusion)
{
    FshScheduleState *state = state_of(fusion);
    fsh_dataflow(fusion); /* a new one drops the graph */
    if (!state->inlining_graph) {
        state->graph_arena = fsh_arena_new();
        state->inlining_graph = fsh_present_graph(state->graph_arena, fusion, true);
    }
    return state->inlining_graph;
}

void fsh_forget_graph(const FshFusion *fusion)
{
    free_graph(state_of(fusion));
}

FshInlineLimit *fsh_inline_record(const FshFusion *fusion, const FshTensor *tensor)
{
    FshScheduleState *state = state_of(fusion);
    while (state->records.count <= tensor->id)
        FSH_PUSH(fusion->arena, state->records, (FshInlineLimit){0});
    return &state->records.items[tensor->id];
}

FshStepOrigins *fsh_step_origins(const FshFusion *fusion, const FshTensor *tensor)
{
    FshScheduleState *state = state_of(fusion);
    while (state->step_origins.count <= tensor->id)
        FSH_PUSH(fusion->arena, state->step_origins, (FshStepOrigins){0});
    return &state->step_origins.items[tensor->id];
}

const FshOrigin *fsh_present_step(const FshFusion *fusion)
{
    GHashTable *numbers = state_of(fusion)->step_numbers;
    const FshOrigin *step = fusion->factory.origin;
    if (step && !g_hash_table_contains(numbers, step))
        g_hash_table_insert(numbers, (void *)step,
                            GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
    return step;
}

bool fsh_is_later_step(const FshFusion *fusion, const FshOrigin *a, const FshOrigin *b)
{
    GHashTable *numbers = state_of(fusion)->step_numbers;
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, a)) >
           GPOINTER_TO_UINT(g_hash_table_lookup(numbers, b));
}

bool *fsh_mark_tensors(FshArena *arena, const FshFusion *fusion, FshTensorList tensors)
{
    bool *marked = FSH_NEW_ARRAY(arena, bool, fusion->tensors.count);
    FSH_EACH (tensor, tensors)
        marked[tensor->id] = true;
    return marked;
}

bool *fsh_mark_upstream(FshArena *arena, const FshFusion *fusion, FshTensorList tensors)
{
    bool *marked = fsh_mark_tensors(arena, fusion, tensors);
    FshTensorList pending = FSH_COPY_LIST(arena, tensors);
    while (pending.count) {
        const FshOp *op = pending.items[--pending.count]->definition;
        for (int i = 0; op && i < op->operands.count; i++) {
            FshTensor *producer = op->operands.items[i].tensor;
            if (producer && !marked[producer->id]) {
                marked[producer->id] = true;
                FSH_PUSH(arena, pending, producer);
            }
        }
    }
    return marked;
}
