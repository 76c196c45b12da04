/* Prim's algorithm, as in nvFuser's MaxLogicalDomainInfoSpanningTree. */
#include "schedule/spanning_tree.h"

#include "base/limits.h"
#include "ir/pairwise.h"
#include "schedule/axis_map.h"
#include "schedule/state.h"

/* What stands for one axis of the reference in the present tensor. */
typedef struct {
    uint64_t axes; /* positions in the root or the logical domain */
    bool is_complete;
} Record;

typedef struct {
    FSH_LIST(Record) records;
    bool is_on_logical;
} Knowledge;

typedef struct {
    FshHop hop;
    Knowledge knowledge; /* on arrival */
    int score;
    int age;
} Offer;

typedef struct {
    FshArena *arena;
    const FshFusion *fusion;
    FshTreeOptions options;
    int segment;
    bool *visited;
    GSequenceIter **pending; /* by destination */
    GSequence *offers;       /* the best comes last */
    int offer_count;
} Search;

static int compare_offers(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Offer *a = left;
    const Offer *b = right;
    return a->score != b->score ? a->score - b->score : a->age - b->age;
}

/* Moves the records between a tensor's root and its logical domain. */
static Knowledge turn(const Search *search, const FshTensor *tensor, Knowledge knowledge,
                      bool to_logical)
{
    if (knowledge.is_on_logical == to_logical || !tensor->has_root)
        return knowledge;
    const uint64_t *roots = fsh_axis_ancestry(search->arena, tensor->root, tensor->logical,
                                              !search->options.stops_at_resizes);
    Knowledge turned = {FSH_COPY_LIST(search->arena, knowledge.records), to_logical};
    for (int at = 0; at < turned.records.count; at++) {
        uint64_t before = knowledge.records.items[at].axes;
        uint64_t after = 0;
        for (int i = 0; i < tensor->logical.count; i++) {
            if (to_logical)
                after |= roots[i] & before ? fsh_bit(i) : 0;
            else
                after |= before & fsh_bit(i) ? roots[i] : 0;
        }
        turned.records.items[at].axes = after;
    }
    return turned;
}

static Knowledge cross(const Search *search, FshHop hop, Knowledge knowledge)
{
    bool forward = hop.kind == FSH_HOP_TO_CONSUMER;
    const FshTensor *producer = forward ? hop.from : hop.to;
    const FshTensor *consumer = forward ? hop.to : hop.from;
    FshAxisPairList pairs = fsh_pair_axes(search->arena, producer, consumer, FSH_PAIR_BROADCASTS);
    uint64_t partners[FSH_MAX_RANK] = {0};
    FSH_EACH (pair, pairs) {
        int logical = fsh_axis_position(producer->logical, pair.producer);
        int root = fsh_axis_position(consumer->root, pair.consumer);
        partners[forward ? logical : root] = fsh_bit(forward ? root : logical);
    }

    Knowledge arrival = {.is_on_logical = !forward};
    FSH_EACH (record, knowledge.records) {
        Record next = {0, record.is_complete};
        for (uint64_t rest = record.axes; rest; rest &= rest - 1) {
            next.axes |= partners[__builtin_ctzll(rest)];
            next.is_complete &= partners[__builtin_ctzll(rest)] != 0;
        }
        if (next.axes)
            FSH_PUSH(search->arena, arrival.records, next);
    }
    return arrival;
}

static bool may_take(const Search *search, FshHop hop)
{
    const bool *selected = search->options.selected;
    if (search->visited[hop.to->id] || (!hop.to->is_input && hop.to->segment != search->segment))
        return false;
    return !selected || hop.kind == FSH_HOP_TO_SIBLING || selected[hop.to->id] ||
           (hop.kind == FSH_HOP_TO_CONSUMER && search->options.reaches_consumers &&
            selected[hop.from->id]);
}

static void offer_hop(Search *search, FshHop hop, Knowledge knowledge)
{
    if (!may_take(search, hop))
        return;
    Offer offer = {hop, hop.kind == FSH_HOP_TO_SIBLING ? knowledge : cross(search, hop, knowledge),
                   0, search->offer_count++};
    FSH_EACH (record, offer.knowledge.records)
        offer.score += FSH_MAX_RANK + 1 + record.is_complete;

    GSequenceIter **pending = &search->pending[hop.to->id];
    if (*pending && ((const Offer *)g_sequence_get(*pending))->score >= offer.score)
        return;
    if (*pending)
        g_sequence_remove(*pending);
    *pending = g_sequence_insert_sorted(
        search->offers, fsh_arena_copy(search->arena, &offer, sizeof offer), compare_offers, NULL);
}

static void visit(Search *search, FshTensor *tensor, Knowledge knowledge)
{
    search->visited[tensor->id] = true;
    if (!knowledge.records.count)
        return;
    FshTensorList siblings = fsh_siblings(tensor);
    FSH_EACH (sibling, siblings)
        offer_hop(search, (FshHop){FSH_HOP_TO_SIBLING, tensor, sibling}, knowledge);
    Knowledge logical = turn(search, tensor, knowledge, true);
    FshTensorList consumers = fsh_live_consumers(search->fusion, tensor);
    FSH_EACH (consumer, consumers)
        offer_hop(search, (FshHop){FSH_HOP_TO_CONSUMER, tensor, consumer}, logical);
    if (!tensor->definition)
        return;
    Knowledge root = turn(search, tensor, knowledge, false);
    FSH_EACH (operand, tensor->definition->operands)
        if (operand.tensor)
            offer_hop(search, (FshHop){FSH_HOP_TO_PRODUCER, tensor, operand.tensor}, root);
}

static Knowledge first_knowledge(FshArena *arena, const FshTensor *reference, int position)
{
    Knowledge knowledge = {.is_on_logical = position != FSH_WHOLE_TENSOR};
    uint64_t known = knowledge.is_on_logical ? 0 : UINT64_MAX;
    const uint64_t *sources = fsh_logical_sources(arena, reference);
    for (int i = 0; i < position; i++)
        known |= sources[i];
    int rank = (knowledge.is_on_logical ? reference->logical : reference->root).count;
    for (int i = 0; i < rank; i++)
        if (known & fsh_bit(i))
            FSH_PUSH(arena, knowledge.records, (Record){fsh_bit(i), true});
    return knowledge;
}

int fsh_kernel_of(const FshFusion *fusion, const FshTensor *reference)
{
    FshTensorList consumers = fsh_live_consumers(fusion, reference);
    return (reference->is_input && consumers.count ? consumers.items[0] : reference)->segment;
}

FshHopList fsh_spanning_tree(FshArena *arena, const FshFusion *fusion, FshTensor *reference,
                             FshTreeOptions options)
{
    g_autoptr(GSequence) offers = g_sequence_new(NULL);
    Search search = {.arena = arena,
                     .fusion = fusion,
                     .options = options,
                     .segment = fsh_kernel_of(fusion, reference),
                     .visited = FSH_NEW_ARRAY(arena, bool, fusion->tensors.count),
                     .pending = FSH_NEW_ARRAY(arena, GSequenceIter *, fusion->tensors.count),
                     .offers = offers};
    FshHopList hops = {0};
    visit(&search, reference, first_knowledge(arena, reference, options.position));
    while (!g_sequence_is_empty(offers)) {
        GSequenceIter *best = g_sequence_iter_prev(g_sequence_get_end_iter(offers));
        const Offer *offer = g_sequence_get(best);
        g_sequence_remove(best);
        FSH_PUSH(arena, hops, offer->hop);
        visit(&search, offer->hop.to, offer->knowledge);
    }
    return hops;
}
