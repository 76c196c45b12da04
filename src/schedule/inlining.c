/* Finds how far each tensor can be inlined, records why, and moves it there. */
#include "schedule/inlining.h"

#include "schedule/inline_text.h"
#include "schedule/match.h"
#include "schedule/segment.h"
#include "schedule/spanning_tree.h"
#include "schedule/state.h"
#include "schedule/transform.h"
#include "schedule/unmappable.h"

typedef struct {
    FshArena *arena;
    const FshFusion *fusion;
    bool best_effort;
    bool keeps_buffer; /* the loops are shared, but the tensor is stored across them */
    FshInlineLimit limit;
} Search;

static void lower_limit(Search *search, const FshTensor *tensor, FshInlineLimit limit)
{
    if (limit.position >= search->limit.position)
        return;
    search->limit = limit;
    search->limit.axis = tensor->loop.items[limit.position];
}

static bool blocks(const Search *search, const FshAxis *axis)
{
    return axis->parallel == FSH_VECTORIZE || axis->parallel == FSH_BULK ||
           axis->parallel == FSH_GROUP || (axis->parallel == FSH_UNROLL && search->best_effort);
}

static void limit_by_own_axes(Search *search, const FshTensor *tensor)
{
    const uint64_t *sources = NULL;
    for (int at = 0; at < tensor->logical.count && !search->keeps_buffer; at++) {
        const FshUnmappableAxis *found = fsh_unmappable(search->fusion, tensor->logical.items[at]);
        sources = found && !sources ? fsh_logical_sources(search->arena, tensor) : sources;
        for (int i = 0; found && i < tensor->loop.count; i++)
            if (sources[i] & fsh_bit(at))
                lower_limit(
                    search, tensor,
                    (FshInlineLimit){.position = i,
                                     .rule = found->rule,
                                     .consumer = found->consumer,
                                     .reduction = found->reduction,
                                     .resolvers = {found->resolvers[0], found->resolvers[1]}});
    }
    for (int i = 0; i < tensor->loop.count; i++) {
        const FshAxis *axis = tensor->loop.items[i];
        FshInlineLimit limit = {.position = i, .parallel = axis->parallel};
        limit.rule = axis->kind == FSH_AXIS_REDUCTION ? FSH_INLINE_REDUCTION : FSH_INLINE_PARALLEL;
        if (axis->kind == FSH_AXIS_REDUCTION || blocks(search, axis))
            lower_limit(search, tensor, limit);
    }
}

static bool needs_graph(const FshTensor *producer, const FshTensor *consumer)
{
    return fsh_has_hand_made_loops(producer) || fsh_has_hand_made_loops(consumer);
}

static FshEquivalence equivalence_of(FshArena *arena, const FshFusion *fusion,
                                     const FshTensor *producer, const FshTensor *consumer,
                                     FshLeniency leniency)
{
    if (!needs_graph(producer, consumer))
        return fsh_equivalence(arena, producer, consumer, leniency);
    return (FshEquivalence){producer, consumer, .shared = UINT64_MAX,
                            .graph = fsh_inlining_graph(fusion)};
}

static void limit_by_agreement(Search *search, const FshTensor *tensor, const FshTensor *consumer)
{
    FshArena *arena = search->arena;
    /* Otherwise nvFuser compares loops in its broadcast graph, which does not forward. */
    bool forwards = fsh_loops_descend(arena, tensor) && fsh_loops_descend(arena, consumer);
    FshEquivalence equivalence = equivalence_of(arena, search->fusion, tensor, consumer,
                                                forwards ? FSH_KEEP_RESIZES : FSH_KEEP_ALL);
    int wanted = MIN(search->limit.position, tensor->loop.count);
    FshAgreement agreement = fsh_agreement(&equivalence, FSH_TO_CONSUMER, wanted);
    if (agreement.source == wanted)
        return;

    FshOpKind kind = consumer->definition->kind;
    FshEquivalence lenient =
        equivalence_of(arena, search->fusion, tensor, consumer, FSH_SKIP_RESIZES);
    bool is_resized = (kind == FSH_SLICE || kind == FSH_PAD) &&
                      fsh_agreement(&lenient, FSH_TO_CONSUMER, wanted).source > agreement.source;
    lower_limit(search, tensor,
                (FshInlineLimit){.position = agreement.source,
                                 .rule = is_resized ? FSH_INLINE_RESIZED : FSH_INLINE_MISMATCH,
                                 .consumer = consumer,
                                 .counterpart = agreement.counterpart});
}

static void limit_by_counterparts(Search *search, const FshTensor *tensor,
                                  const FshTensor *consumer)
{
    bool has_blocker = FSH_ANY(axis, consumer->loop, blocks(search, axis));
    if (!has_blocker)
        return;
    FshMatch match = fsh_match_pair(search->arena, tensor, consumer, FSH_TO_CONSUMER, tensor->loop);
    const FshValGraph *graph =
        needs_graph(tensor, consumer) ? fsh_inlining_graph(search->fusion) : NULL;
    for (int i = 0; i < tensor->loop.count; i++) {
        const FshAxis *own = tensor->loop.items[i];
        const FshAxis *counterpart =
            graph ? FSH_FIND(axis, consumer->loop, fsh_mapped(graph, axis, own))
                  : fsh_axis_map_get(&match.table, own);
        if (counterpart && blocks(search, counterpart))
            lower_limit(search, tensor,
                        (FshInlineLimit){.position = i,
                                         .rule = FSH_INLINE_CONSUMER_PARALLEL,
                                         .consumer = consumer,
                                         .counterpart = counterpart,
                                         .parallel = counterpart->parallel});
    }
}

static void limit_by_tensor(Search *search, const FshTensor *tensor)
{
    limit_by_own_axes(search, tensor);
    FSH_EACH (consumer, fsh_dataflow(search->fusion)->consumers[tensor->id]) {
        if (fsh_same_kernel(tensor, consumer)) {
            limit_by_agreement(search, tensor, consumer);
            limit_by_counterparts(search, tensor, consumer);
        } else if (search->best_effort) { /* else it is inlined as any output may be */
            search->limit = (FshInlineLimit){.rule = FSH_INLINE_SEGMENT, .consumer = consumer};
        }
    }
}

static FshInlineLimit find_limit(const FshFusion *fusion, const FshTensor *tensor, bool best_effort,
                                 bool keeps_buffer)
{
    if (tensor->is_input)
        return (FshInlineLimit){.rule = FSH_INLINE_INPUT};
    g_autoptr(FshArena) arena = fsh_arena_new();
    Search search = {arena, fusion, best_effort, keeps_buffer, {.position = tensor->loop.count}};
    limit_by_tensor(&search, tensor);
    FSH_EACH (sibling, tensor->definition->outputs) {
        search.limit.position = MIN(search.limit.position, sibling->loop.count);
        if (sibling != tensor)
            limit_by_tensor(&search, sibling);
    }
    return search.limit;
}

/* Sharing a loop over a broadcast would only compute the same value again. */
int fsh_position_before_broadcasts(const FshTensor *tensor, int position)
{
    while (position > 0 && tensor->loop.items[position - 1]->kind == FSH_AXIS_BROADCAST)
        position--;
    return position;
}

static FshInlineLimit without_broadcasts(const FshTensor *tensor, FshInlineLimit limit)
{
    int position = fsh_position_before_broadcasts(tensor, limit.position);
    if (position < limit.position && limit.rule == FSH_INLINE_WHOLE) {
        limit.rule = FSH_INLINE_TRAILING_BROADCAST;
        limit.axis = tensor->loop.items[position];
    }
    limit.position = position;
    return limit;
}

FshInlineLimit fsh_present_inline_limit(const FshFusion *fusion, const FshTensor *tensor)
{
    return without_broadcasts(tensor, find_limit(fusion, tensor, true, false));
}

FshInlineLimit fsh_inline_limit(const FshFusion *fusion, const FshTensor *tensor)
{
    FshInlineLimit recorded = *fsh_inline_record(fusion, tensor);
    return recorded.origin ? recorded : fsh_present_inline_limit(fusion, tensor);
}

/* Raises `position`, of the consumer, past its last loop that is among the producer's first
 * `count`. */
static void raise_position(const FshEquivalence *equivalence, int count, int *position)
{
    for (int at = equivalence->consumer->loop.count; at > *position; at--)
        for (int i = 0; i < count; i++)
            if (fsh_equivalent(equivalence, equivalence->consumer->loop.items[at - 1],
                               equivalence->producer->loop.items[i]))
                *position = at;
}

static void update_produce_position(const FshFusion *fusion, const FshTensor *producer,
                                    FshTensor *consumer)
{
    if (consumer->produce_position == consumer->loop.count)
        return;
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshEquivalence equivalence =
        equivalence_of(arena, fusion, producer, consumer, FSH_SKIP_RESIZES);
    raise_position(&equivalence, producer->compute_at, &consumer->produce_position);
    raise_position(&equivalence, producer->compute_with, &consumer->maybe_produce_position);
}

static bool fail_past_limit(const FshFusion *fusion, const FshTensor *tensor, int position,
                            const FshInlineLimit *limit, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const char *remedy = fsh_inline_remedy_text(arena, fusion, limit);
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "cannot inline %s at %d, only up to %d, because %s; add best_effort to stop "
                    "there%s%s",
                    tensor->name, position, limit->position, fsh_inline_rule_text(arena, limit),
                    remedy ? ", or " : "", remedy ? remedy : "");
}

static void move_inwards(FshFusion *fusion, FshTensor *tensor, int position, int asked,
                         FshInlineLimit limit)
{
    if (tensor->is_input || position < tensor->compute_at)
        return;
    limit.origin = fsh_present_step(fusion);
    limit.asked = asked;
    *fsh_inline_record(fusion, tensor) = limit;
    if (position == tensor->compute_at)
        return;
    tensor->compute_at = position;
    tensor->compute_with = tensor->compute_with > position ? tensor->compute_with : 0;
    tensor->inlined_by = limit.origin;
    FSH_EACH (consumer, fsh_dataflow(fusion)->consumers[tensor->id])
        update_produce_position(fusion, tensor, consumer);
}

static bool inline_tensor(FshFusion *fusion, FshTensor *tensor, int asked, bool best_effort,
                          GError **error)
{
    FshInlineLimit limit =
        without_broadcasts(tensor, find_limit(fusion, tensor, best_effort, false));
    int position =
        fsh_position_before_broadcasts(tensor, best_effort ? MIN(asked, limit.position) : asked);
    if (!tensor->is_input && position >= tensor->compute_at && position > limit.position)
        return fail_past_limit(fusion, tensor, asked, &limit, error);
    move_inwards(fusion, tensor, position, asked, limit);
    return true;
}

bool fsh_force_inlining(FshFusion *fusion, FshTensor *tensor, int position, GError **error)
{
    if (!fsh_resolve_position(tensor, &position, error))
        return false;
    move_inwards(fusion, tensor, position, position,
                 without_broadcasts(tensor, find_limit(fusion, tensor, false, false)));
    return true;
}

bool fsh_inline_at(FshFusion *fusion, FshTensor *tensor, int position, bool best_effort,
                   GError **error)
{
    return fsh_resolve_position(tensor, &position, error) &&
           inline_tensor(fusion, tensor, position, best_effort, error);
}

bool fsh_compute_with(FshFusion *fusion, FshTensor *tensor, int position, bool best_effort,
                      GError **error)
{
    if (!fsh_resolve_position(tensor, &position, error))
        return false;
    if (tensor->is_input)
        return true;
    if (!fsh_computed_with(fusion, tensor))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "nothing in its kernel reads %s, so there is nothing to compute it with",
                        tensor->name);
    FshInlineLimit limit =
        without_broadcasts(tensor, find_limit(fusion, tensor, best_effort, true));
    int reached = fsh_position_before_broadcasts(tensor, best_effort ? MIN(position, limit.position)
                                                                     : position);
    if (reached > limit.position)
        return fail_past_limit(fusion, tensor, position, &limit, error);
    FSH_EACH (sibling, tensor->definition->outputs) {
        if (reached <= fsh_shared_position(sibling))
            continue;
        sibling->compute_with = reached;
        sibling->inlined_by = fsh_present_step(fusion);
        FSH_EACH (consumer, fsh_dataflow(fusion)->consumers[sibling->id])
            update_produce_position(fusion, sibling, consumer);
    }
    return true;
}

/* The place, among the live ops, of the last one that shares more than `position` loops with
 * `tensor` by way of inlining. */
static int end_of_nest(FshArena *arena, const FshFusion *fusion, FshTensor *tensor, int position)
{
    const FshDataflow *flow = fsh_dataflow(fusion);
    bool *is_inside = fsh_mark_tensors(arena, fusion, (FshTensorList){&tensor, 1, 1});
    int end = 0;
    for (int i = 0; i < flow->tensors.count; i++) {
        const FshTensor *member = flow->tensors.items[i];
        end = is_inside[member->id] ? i : end;
        if (is_inside[member->id] && member->compute_at > position)
            FSH_EACH (consumer, flow->consumers[member->id])
                is_inside[consumer->id] = true;
    }
    return end;
}

const FshTensor *fsh_computed_with(const FshFusion *fusion, const FshTensor *tensor)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTensorList consumers = fsh_dataflow(fusion)->consumers[tensor->id];
    const FshTensor *first = NULL;
    int first_end = G_MAXINT;
    FSH_EACH (consumer, consumers) {
        int end =
            consumers.count > 1 ? end_of_nest(arena, fusion, consumer, tensor->compute_at) : 0;
        if (fsh_same_kernel(tensor, consumer) && end < first_end) {
            first = consumer;
            first_end = end;
        }
    }
    return first;
}

bool fsh_uninline(FshFusion *fusion, FshTensor *tensor, int position, GError **error)
{
    if (!fsh_resolve_position(tensor, &position, error))
        return false;
    if (position > fsh_shared_position(tensor))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is inlined at %d, so it cannot go back to %d; `inline_at %s %d` takes "
                        "it further",
                        tensor->name, fsh_shared_position(tensor), position, tensor->name,
                        position);
    if (position == fsh_shared_position(tensor))
        return true;
    FshInlineLimit limit = fsh_present_inline_limit(fusion, tensor);
    limit.origin = fsh_present_step(fusion);
    limit.asked = position;
    limit.was_taken_back = true;
    *fsh_inline_record(fusion, tensor) = limit;
    position = fsh_position_before_broadcasts(tensor, position);
    tensor->compute_with = position > tensor->compute_at ? position : 0;
    tensor->compute_at = MIN(tensor->compute_at, position);
    FSH_EACH (consumer, fsh_dataflow(fusion)->consumers[tensor->id]) {
        consumer->produce_position = consumer->maybe_produce_position = 0;
        FSH_EACH (operand, consumer->definition->operands)
            if (operand.tensor && fsh_shared_position(operand.tensor))
                update_produce_position(fusion, operand.tensor, consumer);
    }
    return true;
}

void fsh_inline_most(FshFusion *fusion, FshTensorList tensors)
{
    if (!tensors.count)
        tensors = fsh_dataflow(fusion)->tensors;
    FSH_EACH (tensor, tensors)
        inline_tensor(fusion, tensor, tensor->loop.count, true, NULL);
}

/* Turns a position in the source of `hop` into the nearest one in its destination. */
static bool map_position(const FshFusion *fusion, FshHop hop, int *position, GError **error)
{
    if (hop.kind == FSH_HOP_TO_SIBLING)
        return fsh_scheduled_alike(hop.from, hop.to) ||
               fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s and %s come from one operation, so they need the same loops; "
                        "`propagate %s` gives them that",
                        hop.from->name, hop.to->name, hop.from->name);
    g_autoptr(FshArena) arena = fsh_arena_new();
    bool to_producer = hop.kind == FSH_HOP_TO_PRODUCER;
    FshEquivalence equivalence = equivalence_of(arena, fusion, to_producer ? hop.to : hop.from,
                                                to_producer ? hop.from : hop.to, FSH_KEEP_RESIZES);
    FshDirection direction = to_producer ? FSH_TO_PRODUCER : FSH_TO_CONSUMER;
    *position = fsh_agreement(&equivalence, direction, *position).destination;
    return true;
}

bool fsh_inline_all_at(FshFusion *fusion, FshTensor *reference, int position, bool best_effort,
                       const bool *selected, GError **error)
{
    if (!fsh_resolve_position(reference, &position, error))
        return false;
    g_autoptr(FshArena) arena = fsh_arena_new();
    int *positions = FSH_NEW_ARRAY(arena, int, fusion->tensors.count);
    positions[reference->id] = position;
    FshTensorList reached = {0};
    FSH_PUSH(arena, reached, reference);
    FshHopList hops = fsh_spanning_tree(
        arena, fusion, reference, (FshTreeOptions){.position = position, .stops_at_resizes = true});
    FSH_EACH (hop, hops) {
        positions[hop.to->id] = positions[hop.from->id];
        if (!map_position(fusion, hop, &positions[hop.to->id], error))
            return false;
        FSH_PUSH(arena, reached, hop.to);
    }
    FSH_EACH (tensor, reached) {
        /* A tensor that a later kernel reads stays where it is, whatever is asked of the rest. */
        bool is_lenient = best_effort || fsh_read_by_later_kernel(fusion, tensor);
        if ((!selected || selected[tensor->id]) &&
            !inline_tensor(fusion, tensor, positions[tensor->id], is_lenient, error))
            return false;
    }
    return true;
}
