#include "idmodel/mappings.h"

#include "idmodel/divisible_splits.h"
#include "idmodel/unite.h"
#include "schedule/axis_map.h"
#include "schedule/forwarding.h"

static void map_operands(FshArena *scratch, FshValGraph *graph, const FshOp *op, FshPairing pairing,
                         bool within_kernels)
{
    FSH_EACH (operand, op->operands) {
        if (!operand.tensor || (within_kernels && !fsh_shares_kernel(operand.tensor, op)))
            continue;
        FshAxisPairList pairs =
            fsh_pair_axes(scratch, operand.tensor, op->outputs.items[0], pairing);
        FSH_EACH (pair, pairs) {
            bool resolves = fsh_is_broadcast(pair.producer) != fsh_is_broadcast(pair.consumer);
            if (resolves == (pairing == FSH_PAIR_BROADCASTS))
                fsh_graph_map(graph, (FshLink){pair.consumer, pair.producer,
                                               resolves ? FSH_LINK_RESOLUTION : FSH_LINK_PAIRWISE,
                                               .op = op});
        }
    }
}

void fsh_map_exact(FshValGraph *graph, FshOpList ops, bool within_kernels)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FSH_EACH (op, ops) {
        map_operands(scratch, graph, op, FSH_PAIR_EXACT, within_kernels);
        FshAxisList first = op->outputs.items[0]->root;
        for (int sibling = 1; sibling < op->outputs.count; sibling++)
            for (int i = 0; i < first.count; i++)
                fsh_graph_map(graph, (FshLink){op->outputs.items[sibling]->root.items[i],
                                               first.items[i], FSH_LINK_SIBLING, .op = op});
    }
}

void fsh_map_broadcasts(FshValGraph *graph, FshOpList ops, bool within_kernels)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FSH_EACH (op, ops)
        map_operands(scratch, graph, op, FSH_PAIR_BROADCASTS, within_kernels);
}

static bool keeps_extent(const FshTransform *transform, int input, int output)
{
    const FshScalar *extent = transform->inputs[input]->extent;
    if (transform->kind == FSH_MERGE)
        return fsh_is_literal(transform->inputs[!input]->extent, 1);
    if (transform->kind == FSH_RESIZE)
        return false;
    if (fsh_is_literal(transform->factor, 1))
        return output == !transform->factor_is_inner;
    return !fsh_is_literal(extent, 0) && !fsh_is_literal(extent, 1) &&
           transform->outputs[output]->extent == extent;
}

static void map_if_trivial(FshValGraph *graph, const FshTransform *transform)
{
    for (int input = 0; input < transform->input_count; input++)
        for (int output = 0; output < transform->output_count; output++)
            if (keeps_extent(transform, input, output))
                fsh_graph_map(graph, (FshLink){transform->inputs[input], transform->outputs[output],
                                               FSH_LINK_TRIVIAL, .transforms = {transform}});
}

void fsh_map_trivial_transforms(FshValGraph *graph)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    /* The order decides what is vetoed, so it is fixed before any group changes. */
    FshTransformList transforms = {0};
    FshTransformList firsts = fsh_graph_transforms(scratch, graph);
    FSH_EACH (first, firsts)
        FSH_EACH_MEMBER (id, graph->transform_sets, fsh_transform_group_of(graph, first))
            FSH_PUSH(scratch, transforms, graph->transforms[id].transform);

    graph->vetoes = true;
    FSH_EACH (transform, transforms)
        map_if_trivial(graph, transform);
    fsh_map_divisible_splits(graph);
}

void fsh_map_forwards(FshValGraph *graph, FshOpList ops)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FSH_EACH (op, ops) {
        FshForwardList forwards = fsh_forwards(scratch, op);
        if (forwards.count == 0 || !fsh_loops_descend(scratch, op->operands.items[0].tensor) ||
            !fsh_loops_descend(scratch, op->outputs.items[0]))
            continue;
        FSH_EACH (forward, forwards)
            fsh_graph_map(graph,
                          (FshLink){forward.axis, forward.merge->outputs[0], FSH_LINK_FORWARDING,
                                    .op = op, .transforms = {forward.merge}});
        FSH_EACH (forward, forwards)
            fsh_graph_map(graph, (FshLink){forward.axis, forward.complement, FSH_LINK_COMPLEMENT,
                                           .op = op, .transforms = {forward.merge}});
    }
}
