/* Caches the order of the live ops, and holds the records of which step did what. */
#include "schedule/state.h"

#include "schedule/inlining.h"
#include "valgraph/exact_graph.h"

typedef struct FshScheduleState {
    FshDataflow dataflow;
    int tensor_count; /* these three only grow, so together they date the dataflow */
    int output_count;
    int segment_count;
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
    if (state->tensor_count != fusion->tensors.count ||
        state->output_count != fusion->outputs.count ||
        state->segment_count != fusion->segment_count) {
        free_dataflow(state);
        state->dataflow = build_dataflow(fusion);
        state->tensor_count = fusion->tensors.count;
        state->output_count = fusion->outputs.count;
        state->segment_count = fusion->segment_count;
    }
    return &state->dataflow;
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
