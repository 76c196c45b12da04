#include "idmodel/mappings.h"

#include "idmodel/divisible_splits.h"
#include "schedule/axis_map.h"
#include "schedule/forwarding.h"
#include "valgraph/unite.h"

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
