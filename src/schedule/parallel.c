/* Sets parallel types, and copies them through one fusion-wide partition of the axes. */
#include "schedule/parallel.h"

#include "ir/notation.h"
#include "schedule/match.h"
#include "schedule/spanning_tree.h"
#include "schedule/state.h"
#include "schedule/transform.h"

static bool set_type(const FshFusion *fusion, FshAxis *axis, FshParallelType type, GError **error)
{
    if ((type == FSH_VECTORIZE || type == FSH_UNROLL || type == FSH_GROUP) &&
        !axis->extent->is_constant) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot %s %s: its extent, %s, is not a constant; split it by a number and "
                        "%s the inner part",
                        fsh_parallel_type_name(type), fsh_axis_reference(arena, axis),
                        fsh_scalar_text(arena, axis->extent), fsh_parallel_type_name(type));
    }
    if (axis->parallel != type)
        axis->parallelized_by = fsh_present_step(fusion);
    axis->parallel = type;
    if (type != FSH_TIDX) {
        axis->is_warp_padded = false;
        axis->warp_padded_size = 0;
    }
    return true;
}

bool fsh_parallelize(FshFusion *fusion, FshTensor *tensor, int axis, FshParallelType type,
                     GError **error)
{
    if (!fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &axis, error))
        return false;
    FshAxis *loop = tensor->loop.items[axis];
    /* A part split off a broadcast may stand for a real vector of a consumer. */
    if (type == FSH_VECTORIZE && loop->kind == FSH_AXIS_BROADCAST &&
        fsh_is_literal(loop->extent, 1))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot vectorize %s[%d]: it is a broadcast axis, which holds one element "
                        "and no run of them; vectorize an iteration axis",
                        tensor->name, axis);
    if (type == FSH_GROUP && loop->kind == FSH_AXIS_REDUCTION)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot group %s[%d], which is reduced; a group is of separate results, so "
                        "name an axis that the reduction keeps",
                        tensor->name, axis);
    return set_type(fusion, loop, type, error);
}

bool fsh_pad_to_warp(FshTensor *tensor, int axis, int64_t size, GError **error)
{
    if (!fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &axis, error))
        return false;
    FshAxis *loop = tensor->loop.items[axis];
    if (loop->parallel != FSH_TIDX)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "only a TIDx axis can be padded to the warp, and %s[%d] is %s; "
                        "`parallelize %s %d TIDx` first",
                        tensor->name, axis, fsh_parallel_type_name(loop->parallel), tensor->name,
                        axis);
    if (size < 0 || size % FSH_WARP_SIZE)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot pad to %" PRId64 " threads; use a positive multiple of %d", size,
                        FSH_WARP_SIZE);
    loop->is_warp_padded = true;
    loop->warp_padded_size = size;
    return true;
}

typedef struct {
    FshArena *arena;
    FshAxisMap *like;       /* the partition that parallel types spread through */
    FshAxisMap *exact;      /* a finer one, or NULL where no two tensors have fixed transforms */
    FshTransformList fixed; /* from root to logical, in topological order */
} Partition;

/* Each axis's parent, where it has one. An array by id would cost each kernel the whole fusion. */
static FshAxisMap *new_partition(FshArena *arena)
{
    return fsh_arena_copy(arena, &(FshAxisMap){.arena = arena}, sizeof(FshAxisMap));
}

static FshAxis *root_of(FshAxisMap *parents, const FshAxis *axis)
{
    FshAxis *root = (FshAxis *)axis;
    for (FshAxis *parent; (parent = fsh_axis_map_get(parents, root));) {
        FshAxis *grandparent = fsh_axis_map_get(parents, parent);
        if (grandparent)
            fsh_axis_map_put(parents, root, grandparent);
        root = grandparent ? grandparent : parent;
    }
    return root;
}

static void unite(FshAxisMap *parents, const FshAxis *kept, const FshAxis *other)
{
    FshAxis *root = root_of(parents, kept);
    if (root != root_of(parents, other))
        fsh_axis_map_put(parents, root_of(parents, other), root);
}

static void unite_entries(FshAxisMap *parents, const FshAxisMap *map)
{
    FSH_EACH (entry, map->entries)
        if (entry.value)
            unite(parents, entry.value, entry.key);
}

static void unite_pair(const Partition *partition, const FshTensor *producer,
                       const FshTensor *consumer)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshEquivalence equivalence = fsh_equivalence(arena, producer, consumer, FSH_SKIP_RESIZES);
    unite_entries(partition->like, &equivalence.parents);
    if (!partition->exact)
        return;
    FshMatch match = {
        .targets = consumer->loop, .subject_loop = producer->loop, .table = {.arena = arena}};
    FshAxisPairList pairs = fsh_pair_axes(arena, producer, consumer, FSH_PAIR_EXACT);
    FSH_EACH (pair, pairs)
        fsh_axis_map_put(&match.table, pair.consumer, pair.producer);
    fsh_match(arena, &match);
    unite_entries(partition->exact, &match.table);
}

static void unite_siblings(const Partition *partition, const FshTensor *first,
                           const FshTensor *sibling)
{
    FshMatch match =
        fsh_match_roots(partition->arena, sibling->root, sibling->loop, first->root, first->loop);
    unite_entries(partition->like, &match.table);
    if (partition->exact)
        unite_entries(partition->exact, &match.table);
}

static FshAxis *const *side_of(const FshTransform *transform, bool is_input, int *count)
{
    *count = is_input ? transform->input_count : transform->output_count;
    return is_input ? transform->inputs : transform->outputs;
}

static bool same_extent(const FshAxis *a, const FshAxis *b)
{
    return a->extent == b->extent;
}

/* Two merges with one output may still cut it differently. */
static bool do_the_same(const FshTransform *a, const FshTransform *b, bool forward)
{
    return fsh_transforms_alike(a, b) &&
           (forward || a->kind != FSH_MERGE || same_extent(a->inputs[0], b->inputs[0]) ||
            same_extent(a->inputs[1], b->inputs[1]));
}

/* Where two fixed transforms are alike and agree on one side, unites their other sides. */
static void unite_fixed_transforms(const Partition *partition, bool forward)
{
    FshAxisMap seen = {.arena = partition->arena};
    for (int at = 0; at < partition->fixed.count; at++) {
        FshTransform *transform =
            partition->fixed.items[forward ? at : partition->fixed.count - 1 - at];
        int count;
        FshAxis *const *known = side_of(transform, forward, &count);
        FshAxis *root = root_of(partition->exact, known[0]);
        if (!fsh_axis_map_get(&seen, root))
            fsh_axis_map_put(&seen, root, FSH_NEW(partition->arena, FshTransformList));
        FshTransformList *peers = fsh_axis_map_get(&seen, root);
        const FshTransform *twin = NULL;
        FSH_EACH (peer, *peers)
            if (do_the_same(peer, transform, forward) &&
                root_of(partition->exact, side_of(peer, forward, &count)[count - 1]) ==
                    root_of(partition->exact, known[count - 1]))
                twin = peer;
        if (!twin) {
            FSH_PUSH(partition->arena, *peers, transform);
            continue;
        }
        FshAxis *const *ours = side_of(transform, !forward, &count);
        FshAxis *const *theirs = side_of(twin, !forward, &count);
        for (int i = 0; i < count; i++) {
            unite(partition->exact, theirs[i], ours[i]);
            unite(partition->like, theirs[i], ours[i]);
        }
    }
}

static void unite_mapped_loops(const Partition *partition, const FshFusion *fusion,
                               FshTensorList tensors)
{
    const FshValGraph *graph = fsh_inlining_graph(fusion);
    FSH_EACH (tensor, tensors)
        FSH_EACH (axis, tensor->loop)
            unite(partition->like, fsh_group_first(graph, fsh_group_of(graph, axis)), axis);
}

/* With `within`, only the edges between the tensors that it marks count. */
static FshAxisMap *partition_axes(FshArena *arena, const FshFusion *fusion, FshTensorList tensors,
                                  const bool *within)
{
    Partition partition = {.arena = arena, .like = new_partition(arena)};
    FSH_EACH (tensor, tensors) {
        FshTransformList fixed = fsh_axis_history(arena, tensor->logical);
        if (fixed.count && partition.fixed.count && !partition.exact)
            partition.exact = new_partition(arena);
        FSH_PUSH_ALL(arena, partition.fixed, fixed);
    }
    FSH_EACH (tensor, tensors) {
        const FshOp *op = tensor->definition;
        if (tensor != op->outputs.items[0])
            unite_siblings(&partition, op->outputs.items[0], tensor);
        FSH_EACH (operand, op->operands)
            if (operand.tensor && fsh_same_kernel(operand.tensor, tensor) &&
                (!within || (within[operand.tensor->id] && within[tensor->id])))
                unite_pair(&partition, operand.tensor, tensor);
    }
    if (partition.exact) {
        unite_fixed_transforms(&partition, true);
        unite_fixed_transforms(&partition, false);
    }
    if (!within && FSH_ANY(tensor, tensors, fsh_has_hand_made_loops(tensor)))
        unite_mapped_loops(&partition, fusion, tensors);
    return partition.like;
}

static bool maps_to_itself(FshAxisMap *like, const FshTensor *tensor)
{
    for (int i = 0; i < tensor->loop.count; i++)
        for (int j = 0; j < i; j++)
            if (root_of(like, tensor->loop.items[i]) == root_of(like, tensor->loop.items[j]))
                return true;
    return false;
}

static bool copy_type(const FshFusion *fusion, FshAxis *axis, const FshAxis *model, unsigned types,
                      GError **error)
{
    if (model->is_warp_padded) {
        axis->is_warp_padded = true;
        axis->warp_padded_size = model->warp_padded_size;
    }
    return (types && !(types & 1U << model->parallel)) ||
           set_type(fusion, axis, model->parallel, error);
}

bool fsh_parallelize_like(FshFusion *fusion, const FshTensor *reference, FshLikeness likeness,
                          GError **error)
{
    if (!fsh_resolve_position(reference, &likeness.position, error))
        return false;
    g_autoptr(FshArena) arena = fsh_arena_new();
    int segment = fsh_kernel_of(fusion, reference);
    FshTensorList tensors = fsh_tensors_of_kernel(arena, fusion, segment);

    FshAxisMap *like = partition_axes(arena, fusion, tensors, NULL);
    /* nvFuser refuses a fusion that maps a tensor to itself. The selection may avoid the cause. */
    if (likeness.selected && maps_to_itself(like, reference))
        like = partition_axes(arena, fusion, tensors, likeness.selected);
    FshAxisMap models = {.arena = arena};
    for (int i = 0; i < likeness.position; i++)
        fsh_axis_map_put(&models, root_of(like, reference->loop.items[i]),
                         reference->loop.items[i]);
    FSH_EACH (tensor, tensors) {
        if (likeness.selected && !likeness.selected[tensor->id])
            continue;
        FSH_EACH (axis, tensor->loop) {
            const FshAxis *model = fsh_axis_map_get(&models, root_of(like, axis));
            if (model && !copy_type(fusion, axis, model, likeness.types, error))
                return false;
        }
    }
    return true;
}
