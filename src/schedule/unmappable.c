/* Finds the axes over which a tensor cannot be inlined: nvFuser's ComputeAtLogicalDomainMap,
 * without its walks over every path.
 *
 *     E = exp(X);  S = sum(E, [1]);  Y = E / broadcast(S)
 *
 * E's axis 1 has two partners: the axis that S reduces, and Y's axis 1. To inline E over it would
 * put both in one loop. But Y needs the finished sum, so that loop would have to end before it
 * began. The axis is unmappable, and E has to keep a whole row. Its axis 0 has no such trouble.
 *
 * From the outputs backwards, each axis is united with its partners in its consumers. Each class
 * knows the reductions that it feeds, and those whose broadcast results it follows. No class may
 * ever be on both sides of one reduction: an axis whose partners would make it so is recorded and
 * left alone, and its partners are remembered as never to be united by another axis either.
 *
 * A second pass finds the broadcasts that are stretched to two different classes, which no one loop
 * can serve. */
#include "schedule/unmappable.h"

#include "base/union_find.h"
#include "ir/pairwise.h"
#include "schedule/axis_map.h"
#include "schedule/id_set.h"
#include "schedule/state.h"

/* What a broadcast is resolved to, unless that is one class. */
enum { UNRESOLVED = -1, SEVERAL = -2 };

typedef struct {
    int other; /* an axis that the class must never be united with */
    const FshTensor *reduction;
} Refusal;

typedef struct {
    FshAxisList partners;
    const FshIdSet *feeds;       /* of the axis itself */
    int resolution;              /* of a broadcast */
    const FshAxis *resolvers[2]; /* an axis of that class and, if it has several, one of another */
    int mark;
    const FshAxis *marked_by;
    /* These three hold for a class, at its representative. */
    const FshIdSet *class_feeds;
    const FshIdSet *class_follows;
    FSH_LIST(Refusal) refusals;
} Node;

typedef struct FshUnmappable {
    FshAxisMap verdicts;
} FshUnmappable;

typedef struct {
    FshArena *arena;
    const FshFusion *fusion;
    FshDataflow *flow;
    FshUnmappable *result;
    Node **nodes; /* by axis id */
    int *parents;
    FshTensorList reductions;
    int mark;
} Analysis;

static Node *node_of(const Analysis *analysis, const FshAxis *axis)
{
    Node **node = &analysis->nodes[axis->id];
    if (!*node)
        *node = FSH_NEW(analysis->arena, Node);
    return *node;
}

static Node *class_node(const Analysis *analysis, int id)
{
    return analysis->nodes[fsh_find_set(analysis->parents, id)];
}

static void record(const Analysis *analysis, FshAxis *axis, FshUnmappableAxis verdict)
{
    fsh_axis_map_put(&analysis->result->verdicts, axis,
                     fsh_arena_copy(analysis->flow->arena, &verdict, sizeof verdict));
}

/* Nothing is inlined across a cut, and an input of several kernels ties none of them together. */
static bool is_linked(const Analysis *analysis, const FshTensor *producer,
                      const FshTensor *consumer)
{
    return producer->is_input ? analysis->fusion->segment_count == 1
                              : producer->segment == consumer->segment;
}

static void link_axes(Analysis *analysis)
{
    FshArena *arena = analysis->arena;
    const FshIdSet **follows =
        FSH_NEW_ARRAY(arena, const FshIdSet *, analysis->fusion->tensors.count);
    FSH_EACH (tensor, analysis->flow->tensors) {
        const FshIdSet *own = NULL;
        if (fsh_tensor_has_reduction(tensor)) {
            own = fsh_id_set_of(arena, analysis->reductions.count);
            FSH_PUSH(arena, analysis->reductions, tensor);
        }
        FSH_EACH (axis, tensor->root) {
            Node *node = node_of(analysis, axis);
            node->class_follows = follows[tensor->id];
            node->class_feeds = node->feeds = axis->kind == FSH_AXIS_REDUCTION ? own : NULL;
        }
        const FshIdSet *handed_on = fsh_id_set_union(arena, follows[tensor->id], own);
        FSH_EACH (consumer, analysis->flow->consumers[tensor->id]) {
            if (!is_linked(analysis, tensor, consumer))
                continue;
            follows[consumer->id] = fsh_id_set_union(arena, follows[consumer->id], handed_on);
            FshAxisPairList pairs = fsh_pair_axes(arena, tensor, consumer, FSH_PAIR_BROADCASTS);
            FSH_EACH (pair, pairs) {
                Node *node = node_of(analysis, pair.producer);
                FSH_PUSH(arena, node->partners, pair.consumer);
            }
        }
    }
}

/* Inside a reshape or a resize, a root axis is the producer of the logical axes made from it. */
static void link_root(const Analysis *analysis, const FshTensor *tensor)
{
    if (!tensor->has_root || fsh_tensor_has_reduction(tensor))
        return;
    const uint64_t *roots = fsh_axis_ancestry(analysis->arena, tensor->root, tensor->logical, true);
    for (int i = 0; i < tensor->logical.count; i++) {
        FshAxis *axis = tensor->logical.items[i];
        for (uint64_t rest = axis->definition ? roots[i] : 0; rest; rest &= rest - 1) {
            const FshAxis *root = tensor->root.items[__builtin_ctzll(rest)];
            Node *node = node_of(analysis, root);
            if (root->kind == axis->kind)
                FSH_PUSH(analysis->arena, node->partners, axis);
        }
    }
}

static FshUnmappableAxis persistent(const FshAxis *partner, const FshTensor *reduction)
{
    return (FshUnmappableAxis){FSH_INLINE_PERSISTENT, partner->tensor, reduction, {0}};
}

/* Whether one partner feeds a reduction that another follows. */
static bool spans_reduction(const Analysis *analysis, FshAxisList partners,
                            FshUnmappableAxis *verdict)
{
    const FshIdSet *feeds = NULL;
    FSH_EACH (partner, partners)
        feeds = fsh_id_set_union(analysis->arena, feeds,
                                 class_node(analysis, partner->id)->class_feeds);
    /* No class is on both sides of a reduction, so a partner cannot collide with itself. */
    FSH_EACH (partner, partners) {
        int reduction = fsh_id_set_common(feeds, class_node(analysis, partner->id)->class_follows);
        if (reduction >= 0) {
            g_assert(analysis->reductions.count > 0);
            *verdict = persistent(partner, analysis->reductions.items[reduction]);
            return true;
        }
    }
    return false;
}

/* Whether two partners lie on the two sides of an earlier refusal. Each refusal is listed on both
 * sides, so the longest list need not be read. */
static bool spans_refusal(Analysis *analysis, FshAxisList partners, FshUnmappableAxis *verdict)
{
    FSH_LIST(Node *) classes = {0};
    const Node *longest = NULL;
    analysis->mark++;
    FSH_EACH (partner, partners) {
        Node *class = class_node(analysis, partner->id);
        if (class->mark == analysis->mark)
            continue;
        class->mark = analysis->mark;
        class->marked_by = partner;
        FSH_PUSH(analysis->arena, classes, class);
        longest = !longest || class->refusals.count > longest->refusals.count ? class : longest;
    }
    FSH_EACH (class, classes) {
        for (int i = 0; class != longest && i < class->refusals.count; i++) {
            Refusal refusal = class->refusals.items[i];
            const Node *other = class_node(analysis, refusal.other);
            if (other != class && other->mark == analysis->mark) {
                const FshAxis *a = class->marked_by;
                const FshAxis *b = other->marked_by;
                *verdict = persistent(a->tensor->id > b->tensor->id ? a : b, refusal.reduction);
                return true;
            }
        }
    }
    return false;
}

static void unite(const Analysis *analysis, int a, int b)
{
    a = fsh_find_set(analysis->parents, a);
    b = fsh_find_set(analysis->parents, b);
    if (a == b)
        return;
    bool keeps_a = analysis->nodes[a]->refusals.count > analysis->nodes[b]->refusals.count;
    Node *kept = analysis->nodes[keeps_a ? a : b];
    const Node *lost = analysis->nodes[keeps_a ? b : a];
    analysis->parents[keeps_a ? b : a] = keeps_a ? a : b;
    kept->class_feeds = fsh_id_set_union(analysis->arena, kept->class_feeds, lost->class_feeds);
    kept->class_follows =
        fsh_id_set_union(analysis->arena, kept->class_follows, lost->class_follows);
    FSH_PUSH_ALL(analysis->arena, kept->refusals, lost->refusals);
}

static void map_axis(Analysis *analysis, FshAxis *axis)
{
    Node *node = node_of(analysis, axis);
    if (axis->kind != FSH_AXIS_ITERATION)
        return;
    FSH_EACH (partner, node->partners)
        if (partner->tensor != axis->tensor)
            node->feeds =
                fsh_id_set_union(analysis->arena, node->feeds, node_of(analysis, partner)->feeds);
    node->class_feeds = node->feeds;

    FshUnmappableAxis verdict;
    bool is_refused =
        node->partners.count > 1 && (spans_reduction(analysis, node->partners, &verdict) ||
                                     spans_refusal(analysis, node->partners, &verdict));
    if (is_refused)
        record(analysis, axis, verdict);
    FSH_EACH (partner, node->partners) {
        if (is_refused) {
            Node *class = class_node(analysis, partner->id);
            FSH_PUSH(analysis->arena, node->refusals, (Refusal){partner->id, verdict.reduction});
            FSH_PUSH(analysis->arena, class->refusals, (Refusal){axis->id, verdict.reduction});
        } else {
            unite(analysis, axis->id, partner->id);
        }
    }
}

static void map_tensor(Analysis *analysis, const FshTensor *tensor)
{
    link_root(analysis, tensor);
    FSH_EACH (axis, tensor->logical)
        map_axis(analysis, axis);
    FSH_EACH (axis, tensor->root)
        if (fsh_axis_position(tensor->logical, axis) < 0)
            map_axis(analysis, axis);
}

typedef struct {
    FshTensor *tensor;
    int next;
} Frame;

/* Where nvFuser's backward walk starts: each input, and the result of each op that takes a scalar,
 * as a depth-first walk from the outputs meets them. Of two unions that exclude each other the
 * first wins, so the order shows. */
static FshTensorList list_sources(const Analysis *analysis)
{
    FshArena *arena = analysis->arena;
    bool *seen = FSH_NEW_ARRAY(arena, bool, analysis->fusion->tensors.count);
    FshTensorList sources = {0};
    FSH_LIST(Frame) stack = {0};
    for (int i = analysis->fusion->outputs.count - 1; i >= 0; i--)
        FSH_PUSH(arena, stack, (Frame){analysis->fusion->outputs.items[i], 0});
    while (stack.count) {
        Frame frame = stack.items[--stack.count];
        const FshOp *op = frame.tensor->definition;
        if (!frame.next && seen[frame.tensor->id])
            continue;
        seen[frame.tensor->id] = true;
        if (op && frame.next == op->operands.count)
            continue;
        FshTensor *producer = op ? op->operands.items[frame.next].tensor : NULL;
        if (op)
            FSH_PUSH(arena, stack, (Frame){frame.tensor, frame.next + 1});
        if (producer)
            FSH_PUSH(arena, stack, (Frame){producer, 0});
        else
            FSH_PUSH(arena, sources, frame.tensor);
    }
    return sources;
}

/* Each tensor after all of its consumers. */
static FshTensorList list_backward(const Analysis *analysis)
{
    FshArena *arena = analysis->arena;
    bool *seen = FSH_NEW_ARRAY(arena, bool, analysis->fusion->tensors.count);
    FshTensorList sources = list_sources(analysis);
    FshTensorList order = {0};
    FSH_LIST(Frame) stack = {0};
    FSH_EACH (source, sources)
        FSH_PUSH(arena, stack, (Frame){source, 0});
    while (stack.count) {
        Frame frame = stack.items[--stack.count];
        FshTensorList consumers = analysis->flow->consumers[frame.tensor->id];
        if (!frame.next && seen[frame.tensor->id])
            continue;
        seen[frame.tensor->id] = true;
        if (frame.next == consumers.count) {
            FSH_PUSH(arena, order, frame.tensor);
            continue;
        }
        FSH_PUSH(arena, stack, (Frame){frame.tensor, frame.next + 1});
        FSH_PUSH(arena, stack, (Frame){consumers.items[frame.next], 0});
    }
    return order;
}

/* An axis's class or, for a broadcast, that of whatever resolves it. */
static int resolved_class(const Analysis *analysis, const FshAxis *axis)
{
    return axis->kind == FSH_AXIS_BROADCAST ? node_of(analysis, axis)->resolution
                                            : fsh_find_set(analysis->parents, axis->id);
}

static void resolve_broadcasts(const Analysis *analysis, FshAxisList axes)
{
    FSH_EACH (axis, axes) {
        if (axis->kind != FSH_AXIS_BROADCAST)
            continue;
        Node *node = node_of(analysis, axis);
        node->resolution = UNRESOLVED;
        FSH_EACH (partner, node->partners) {
            int class = resolved_class(analysis, partner);
            if (class == UNRESOLVED || class == node->resolution || node->resolution == SEVERAL)
                continue;
            const FshAxis *const *theirs = node_of(analysis, partner)->resolvers;
            if (class == SEVERAL)
                memcpy(node->resolvers, theirs, sizeof node->resolvers);
            else
                node->resolvers[node->resolution != UNRESOLVED] = theirs[0] ? theirs[0] : partner;
            node->resolution = node->resolution == UNRESOLVED ? class : SEVERAL;
        }
    }
}

static bool is_squeezed(const Analysis *analysis, const FshTensor *tensor, const FshAxis *axis)
{
    int position = fsh_axis_position(fsh_visible_axes(analysis->arena, tensor), axis);
    return FSH_ANY(consumer, analysis->flow->consumers[tensor->id],
                   consumer->definition->kind == FSH_SQUEEZE &&
                       consumer->definition->flags[position]);
}

static bool maps_to(const Analysis *analysis, const FshAxis *axis, const FshAxis *partner,
                    const FshTensor *consumer)
{
    int class = resolved_class(analysis, axis);
    if (!partner)
        return false;
    if (axis->kind == FSH_AXIS_BROADCAST)
        return class != SEVERAL || resolved_class(analysis, partner) == UNRESOLVED;
    return FSH_ANY(root, consumer->root, resolved_class(analysis, root) == class);
}

static void judge_axis(const Analysis *analysis, const FshTensor *tensor, FshAxis *axis)
{
    FshAxisList partners = node_of(analysis, axis)->partners;
    const FshAxis *const *resolvers = node_of(analysis, axis)->resolvers;
    int next = 0;
    FSH_EACH (consumer, analysis->flow->consumers[tensor->id]) {
        if (!is_linked(analysis, tensor, consumer))
            continue;
        bool is_paired = next < partners.count && partners.items[next]->tensor == consumer;
        if (maps_to(analysis, axis, is_paired ? partners.items[next++] : NULL, consumer))
            continue;
        if (axis->kind == FSH_AXIS_BROADCAST && is_squeezed(analysis, tensor, axis))
            break;
        if (!is_paired || !fsh_axis_map_get(&analysis->result->verdicts, axis))
            record(analysis, axis,
                   (FshUnmappableAxis){is_paired ? FSH_INLINE_TWO_EXTENTS : FSH_INLINE_LOOKED_UP,
                                       consumer,
                                       NULL,
                                       {resolvers[0], resolvers[1]}});
        return;
    }
    fsh_axis_map_put(&analysis->result->verdicts, axis, NULL);
}

static const FshUnmappable *analyse(const FshFusion *fusion, FshDataflow *flow)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    Analysis analysis = {.arena = arena,
                         .fusion = fusion,
                         .flow = flow,
                         .result = FSH_NEW(flow->arena, FshUnmappable),
                         .nodes = FSH_NEW_ARRAY(arena, Node *, fusion->factory.axis_count),
                         .parents = fsh_new_sets(arena, fusion->factory.axis_count)};
    analysis.result->verdicts.arena = flow->arena;
    link_axes(&analysis);
    FshTensorList order = list_backward(&analysis);
    FSH_EACH (tensor, order)
        map_tensor(&analysis, tensor);
    FSH_EACH (tensor, order) {
        resolve_broadcasts(&analysis, tensor->logical);
        if (tensor->has_root)
            resolve_broadcasts(&analysis, tensor->root);
        FSH_EACH (axis, tensor->logical)
            if (axis->kind != FSH_AXIS_REDUCTION)
                judge_axis(&analysis, tensor, axis);
    }
    return analysis.result;
}

const FshUnmappableAxis *fsh_unmappable(const FshFusion *fusion, const FshAxis *axis)
{
    FshDataflow *flow = fsh_dataflow(fusion);
    if (!flow->unmappable)
        flow->unmappable = analyse(fusion, flow);
    return fsh_axis_map_get(&flow->unmappable->verdicts, axis);
}
