#include "lower/fold.h"

#include "ir/fold.h"
#include "lower/compute.h"
#include "lower/guards.h"
#include "lower/reads.h"
#include "lower/traversal.h"
#include "lower/values.h"

static FshTensorPlan *new_node(FshLowering *lowering, const FshTensorPlan *fold,
                               const FshTensor *tensor)
{
    FshTensorPlan *node = FSH_NEW(lowering->arena, FshTensorPlan);
    node->tensor = tensor;
    node->kernel = fold->kernel;
    return node;
}

static void trace_node(FshLowering *lowering, FshTensorPlan *fold, FshTensorPlan *node,
                       FshSymIndexList coordinates, FshPredicateList inside)
{
    FshArena *arena = lowering->arena;
    const FshOp *op = node->tensor->definition;
    if (!op) {
        fold->reads.items[node->tensor->id]->coordinates = coordinates;
        fold->reads.items[node->tensor->id]->inside = inside;
        return;
    }
    node->traversal.logical = coordinates.items;
    fsh_index_root(lowering, node);
    inside = FSH_COPY_LIST(arena, inside);
    FSH_PUSH_ALL(arena, inside, node->traversal.pad_range);
    FSH_EACH (operand, op->operands) {
        FshRead *read = FSH_NEW(arena, FshRead);
        FSH_PUSH(arena, node->reads, read);
        read->consumer = node;
        if (!operand.tensor)
            continue;
        read->producer = new_node(lowering, fold, operand.tensor);
        fsh_find_coordinates(lowering, read);
        trace_node(lowering, fold, read->producer, read->coordinates, inside);
    }
}

void fsh_trace_fold(FshLowering *lowering, FshTensorPlan *plan)
{
    plan->folded = new_node(lowering, plan, plan->tensor->definition->fold->tree);
    trace_node(lowering, plan, plan->folded, plan->traversal.coordinates, (FshPredicateList){0});
}

/* A cat chooses among its pads, which then need not test their ranges again. */
static const FshExpr *node_expr(FshLowering *lowering, FshTensorPlan *fold, FshTensorPlan *node,
                                FshExprList leaves, bool is_part_of_cat)
{
    const FshOp *op = node->tensor->definition;
    if (!op)
        return leaves.items[node->tensor->id];
    FshExprList operands = {0};
    for (int i = 0; i < op->operands.count; i++)
        FSH_PUSH(lowering->arena, operands,
                 op->operands.items[i].scalar
                     ? fsh_scalar_expr(lowering, op->operands.items[i].scalar)
                     : node_expr(lowering, fold, node->reads.items[i]->producer, leaves,
                                 op->kind == FSH_CAT));
    fsh_record_predicates(lowering, fold, node->traversal.pad_range);
    if (is_part_of_cat && op->kind == FSH_PAD)
        return operands.items[0];
    return fsh_element_expr(lowering, NULL, node, operands);
}

const FshExpr *fsh_folded_expr(FshLowering *lowering, FshTensorPlan *plan, FshExprList operands)
{
    return node_expr(lowering, plan, plan->folded, operands, false);
}
