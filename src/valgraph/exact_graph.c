#include "valgraph/exact_graph.h"

#include "ir/pairwise.h"
#include "valgraph/unite.h"

static int oldest_input(const FshTransform *transform)
{
    return MIN(transform->inputs[0]->id, transform->inputs[transform->input_count - 1]->id);
}

/* nvFuser lists a transform when it reaches the first of its inputs, and vetoes follow the list. */
FshValGraph *fsh_unmapped_graph(FshArena *arena, const FshFusion *fusion, FshTensorList tensors,
                                FshAxisList *tensor_axes)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    int axis_count = fusion->factory.axis_count;
    FshValGraph *graph = fsh_graph_new(arena, axis_count, fusion->factory.transform_count);
    FshTransformList *uses = FSH_NEW_ARRAY(scratch, FshTransformList, axis_count);
    FSH_EACH (tensor, tensors) {
        tensor_axes[tensor->id] = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, tensor_axes[tensor->id]) {
            fsh_graph_add_axis(graph, axis);
            FshTransform *definition = axis->definition;
            if (definition && axis == definition->outputs[0] &&
                fsh_graph_has(graph, definition->inputs[0]))
                FSH_PUSH(scratch, uses[oldest_input(definition)], fsh_as_printed(definition));
        }
    }
    for (int id = 0; id < axis_count; id++)
        FSH_EACH (use, uses[id])
            fsh_graph_add_transform(graph, use);
    return graph;
}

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

/* Where the lender is out of reach, because later steps dropped it or a cut lies between, those
 * that borrowed it still stand for each other. */
static void map_loans(FshValGraph *graph, const FshFusion *fusion, bool within_kernels)
{
    g_autoptr(GHashTable) last_borrowers = g_hash_table_new(NULL, NULL);
    FSH_EACH (loan, fusion->loans) {
        FshAxis *candidates[] = {loan.lender, g_hash_table_lookup(last_borrowers, loan.lender)};
        if (!fsh_graph_has(graph, loan.axis))
            continue;
        g_hash_table_insert(last_borrowers, loan.lender, loan.axis);
        for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
            FshAxis *other = candidates[i];
            if (!other || !fsh_graph_has(graph, other) ||
                (within_kernels &&
                 !fsh_shares_kernel(other->tensor, loan.axis->tensor->definition)))
                continue;
            fsh_graph_map(graph,
                          (FshLink){loan.axis, other, FSH_LINK_BORROWED, .origin = loan.origin});
            break;
        }
    }
}

void fsh_map_exact(FshValGraph *graph, const FshFusion *fusion, FshOpList ops, bool within_kernels)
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
    map_loans(graph, fusion, within_kernels);
}

void fsh_map_broadcasts(FshValGraph *graph, FshOpList ops, bool within_kernels)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FSH_EACH (op, ops)
        map_operands(scratch, graph, op, FSH_PAIR_BROADCASTS, within_kernels);
}
