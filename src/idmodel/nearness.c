#include "idmodel/nearness.h"

#include "idmodel/lineage.h"
#include "idmodel/model.h"

typedef struct {
    FshArena *arena;
    int *ranks;
    FshTensorList reached;
} Walk;

static void reach(Walk *walk, FshTensor *tensor)
{
    if (!tensor || walk->ranks[tensor->id])
        return;
    FSH_PUSH(walk->arena, walk->reached, tensor);
    walk->ranks[tensor->id] = walk->reached.count;
}

FshNearness fsh_nearness(FshArena *arena, const FshIdModel *model, const FshAxis *axis)
{
    const FshValGraph *loop = model->graphs[FSH_MODE_LOOP];
    Walk walk = {.arena = arena, .ranks = FSH_NEW_ARRAY(arena, int, model->fusion->tensors.count)};
    reach(&walk, (axis->tensor ? axis : fsh_group_first(loop, fsh_group_of(loop, axis)))->tensor);
    for (int next = 0; next < walk.reached.count; next++) {
        const FshTensor *tensor = walk.reached.items[next];
        /* Consumers come first, since theirs are the loops that a tensor is inlined into. */
        FSH_EACH (use, tensor->uses)
            FSH_EACH (consumer, use->outputs)
                reach(&walk, consumer);
        if (tensor->definition)
            FSH_EACH (operand, tensor->definition->operands)
                reach(&walk, operand.tensor);
    }
    return (FshNearness){model, walk.ranks};
}

static int rank_of(const FshNearness *nearness, const FshAxis *axis)
{
    if (!axis->tensor)
        return G_MAXINT;
    int rank = nearness->ranks[axis->tensor->id];
    return rank ? rank : G_MAXINT - 1;
}

bool fsh_is_nearer(const FshNearness *nearness, const FshAxis *a, const FshAxis *b)
{
    return rank_of(nearness, a) < rank_of(nearness, b);
}

typedef bool (*Likeness)(const FshIdModel *model, const FshAxis *a, const FshAxis *b);

static bool are_equal(const FshIdModel *model, const FshAxis *a, const FshAxis *b)
{
    return fsh_mapped(fsh_kernel_graph(model, FSH_MODE_EXACT), a, b);
}

static bool are_equal_in_loop(const FshIdModel *model, const FshAxis *a, const FshAxis *b)
{
    return are_equal(model, a, b) && fsh_mapped(model->graphs[FSH_MODE_LOOP], a, b);
}

static bool are_twins_in_loop(const FshIdModel *model, const FshAxis *a, const FshAxis *b)
{
    const FshTransform *ours = fsh_own_definition(a);
    const FshTransform *theirs = fsh_own_definition(b);
    if (!ours || !theirs || !fsh_transforms_alike(ours, theirs))
        return false;
    for (int i = 0; i < ours->input_count; i++)
        if (!are_equal_in_loop(model, ours->inputs[i], theirs->inputs[i]))
            return false;
    return are_equal_in_loop(model, a, b);
}

static FshAxis *nearest(const FshNearness *nearness, const FshAxis *axis, FshMode mode,
                        Likeness are_alike)
{
    const FshValGraph *graph = fsh_kernel_graph(nearness->model, mode);
    FshAxis *best = (FshAxis *)axis;
    FSH_EACH_MEMBER (id, graph->axis_sets, fsh_group_of(graph, axis)) {
        FshAxis *member = graph->axes[id].axis;
        if (fsh_is_nearer(nearness, member, best) && are_alike(nearness->model, member, axis))
            best = member;
    }
    return best;
}

FshAxis *fsh_nearest_equal(const FshNearness *nearness, const FshAxis *axis)
{
    return nearest(nearness, axis, FSH_MODE_EXACT, are_equal);
}

FshAxis *fsh_nearest_equal_in_loop(const FshNearness *nearness, const FshAxis *axis)
{
    return nearest(nearness, axis, FSH_MODE_LOOP, are_equal_in_loop);
}

FshAxis *fsh_nearest_twin_in_loop(const FshNearness *nearness, const FshAxis *axis)
{
    return nearest(nearness, axis, FSH_MODE_LOOP, are_twins_in_loop);
}

FshAxisPair fsh_nearest_resolution(const FshNearness *nearness, const FshPromotionEvent *event,
                                   const FshAxis *unlike)
{
    FshAxisPair best = {0};
    FSH_EACH (pair, event->resolutions) {
        if (unlike && are_equal(nearness->model, pair.consumer, unlike))
            continue;
        if (!best.producer || fsh_is_nearer(nearness, pair.producer, best.producer))
            best = pair;
    }
    return best;
}
