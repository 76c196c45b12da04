/* Replays along a spanning tree, and chooses the tensors that `compute_at` moves. */
#include "schedule/propagate.h"

#include "base/allocate.h"
#include "schedule/inlining.h"
#include "schedule/replay.h"
#include "schedule/state.h"
#include "schedule/transform.h"

/* A destination that already agrees is left as it is, so that one propagation respects another. */
static bool take_hop(FshFusion *fusion, FshHop hop, int *position, GError **error)
{
    if (hop.kind == FSH_HOP_TO_SIBLING)
        return fsh_scheduled_alike(hop.from, hop.to) ||
               fsh_replay_sibling(fusion, hop.from, hop.to, true, error);

    g_autoptr(FshArena) arena = fsh_arena_new();
    FshDirection direction = hop.kind == FSH_HOP_TO_PRODUCER ? FSH_TO_PRODUCER : FSH_TO_CONSUMER;
    FshTensor *producer = direction == FSH_TO_PRODUCER ? hop.to : hop.from;
    FshTensor *consumer = direction == FSH_TO_PRODUCER ? hop.from : hop.to;
    FshEquivalence equivalence = fsh_equivalence(arena, producer, consumer, FSH_SKIP_RESIZES);
    FshAgreement agreement = fsh_agreement(&equivalence, direction, *position);
    if (agreement.source < *position)
        return fsh_replay(fusion, producer, consumer, direction, position, error);
    *position = agreement.destination;
    return true;
}

/* As in nvFuser, each tensor gets a copy of every reshape on the way to it. */
static bool check_room(FshArena *arena, FshHopList hops, GError **error)
{
    enum { BYTES_OF_A_TRANSFORM = 250 };
    GHashTable *on_the_way = fsh_arena_table(arena, NULL, NULL);
    double total = 0;
    FSH_EACH (hop, hops) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(on_the_way, hop.from));
        if (hop.from->has_root)
            count += fsh_transforms_between(arena, hop.from->root, hop.from->logical).count;
        g_hash_table_insert(on_the_way, hop.to, GINT_TO_POINTER(count));
        total += count;
    }
    return fsh_check_memory(total * BYTES_OF_A_TRANSFORM, "", NULL) ||
           fsh_fail(error, FSH_ERROR_LIMIT,
                    "each tensor gets the transforms of every reshape on the way to it, and these "
                    "%.0f do not fit in memory; cut the chain with `segment`, or use only=[...]",
                    total);
}

bool fsh_propagate(FshFusion *fusion, FshTensor *reference, int position, FshTreeOptions tree,
                   GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    int *positions = FSH_NEW_ARRAY(arena, int, fusion->tensors.count);
    positions[reference->id] = position;
    FshHopList hops = fsh_spanning_tree(arena, fusion, reference, tree);
    if (!check_room(arena, hops, error))
        return false;
    FSH_EACH (hop, hops) {
        positions[hop.to->id] =
            position == FSH_MOST_INLINED ? hop.from->loop.count : positions[hop.from->id];
        if (!take_hop(fusion, hop, &positions[hop.to->id], error)) {
            g_prefix_error(error, "cannot replay %s on %s: ", hop.from->name, hop.to->name);
            return false;
        }
    }
    return true;
}

static bool *mark_alone_upstream(FshArena *arena, const FshFusion *fusion, FshTensor *tensor)
{
    return fsh_mark_upstream(arena, fusion, (FshTensorList){&tensor, 1, 1});
}

/* Not an unused sibling, and so on a chain that ends at an output. */
static bool leads_somewhere(const FshDataflow *flow, const FshTensor *tensor)
{
    return tensor->is_output || flow->consumers[tensor->id].count;
}

/* Lists `producer` and its dependents in its kernel, in topological order. Returns the first of
 * them, at or past `consumer`, that lies on every chain of uses; or NULL. A tensor does when every
 * edge still open in a topological sweep ends at it. */
static FshTensor *sweep_dependents(FshArena *arena, const FshFusion *fusion,
                                   const FshTensor *producer, const FshTensor *consumer,
                                   FshTensorList *dependents)
{
    const FshDataflow *flow = fsh_dataflow(fusion);
    int *edges_in = FSH_NEW_ARRAY(arena, int, fusion->tensors.count);
    int open_edges = 0;
    bool is_past_consumer = false;
    FSH_EACH (tensor, flow->tensors) {
        if (tensor != producer && !edges_in[tensor->id])
            continue;
        is_past_consumer |= tensor == consumer;
        if (is_past_consumer && edges_in[tensor->id] == open_edges)
            return tensor;
        FSH_PUSH(arena, *dependents, tensor);
        int edges_out = 0;
        FSH_EACH (next, flow->consumers[tensor->id]) {
            if (next->segment == consumer->segment && leads_somewhere(flow, next)) {
                edges_in[next->id]++;
                edges_out++;
            }
        }
        /* A chain that ends here stays open for good. */
        open_edges += MAX(edges_out, 1) - edges_in[tensor->id];
    }
    return NULL;
}

static FshTensorList select_tensors(FshArena *arena, const FshFusion *fusion,
                                    const FshTensor *producer, const FshTensor *consumer)
{
    const FshDataflow *flow = fsh_dataflow(fusion);
    FshTensorList dependents = {0};
    FshTensorList selection = {0};
    bool has_common = sweep_dependents(arena, fusion, producer, consumer, &dependents);
    FSH_EACH (tensor, dependents) {
        if (!has_common && !flow->consumers[tensor->id].count)
            continue;
        FSH_PUSH(arena, selection, tensor);
        FshTensorList siblings = fsh_siblings(tensor);
        FSH_EACH (sibling, siblings)
            if (sibling != tensor)
                FSH_PUSH(arena, selection, sibling);
    }
    return selection;
}

static bool check_pair(const FshFusion *fusion, FshTensor *producer, FshTensor *consumer,
                       GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    if (producer == consumer)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot compute %s at itself; name a tensor that is computed from it, or "
                        "use `inline_at %s POS`",
                        producer->name, producer->name);
    if (!mark_alone_upstream(arena, fusion, consumer)[producer->id])
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "%s does not depend on %s; %s", consumer->name,
                        producer->name,
                        mark_alone_upstream(arena, fusion, producer)[consumer->id]
                            ? "the producer comes first, so swap the two"
                            : "the second tensor must be computed from the first");
    if (!fsh_same_kernel(producer, consumer))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s and %s are in different kernels, and no loop crosses a `segment` cut",
                        producer->name, consumer->name);
    return true;
}

bool fsh_compute_at(FshFusion *fusion, FshTensor *producer, FshTensor *consumer, int position,
                    FshComputeAtMode mode, GError **error)
{
    int rank = consumer->loop.count;
    if (mode != FSH_COMPUTE_AT_STANDARD)
        position = mode == FSH_COMPUTE_AT_MOST_INLINED ? rank : CLAMP(position, -rank - 1, rank);
    if (!check_pair(fusion, producer, consumer, error) ||
        !fsh_resolve_position(consumer, &position, error))
        return false;

    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTensorList selection = select_tensors(arena, fusion, producer, consumer);
    FshTreeOptions tree = {.position = position,
                           .selected = fsh_mark_tensors(arena, fusion, selection),
                           .reaches_consumers = true};
    if (mode != FSH_COMPUTE_AT_MOST_INLINED)
        return fsh_propagate(fusion, consumer, position, tree, error) &&
               fsh_inline_all_at(fusion, consumer, position, mode == FSH_COMPUTE_AT_BEST_EFFORT,
                                 tree.selected, error);
    if (!fsh_propagate(fusion, consumer, FSH_MOST_INLINED, tree, error))
        return false;
    fsh_inline_most(fusion, selection);
    return true;
}
