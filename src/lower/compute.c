#include "lower/compute.h"

#include "kernel/runtime.h"
#include "lower/address.h"
#include "lower/fast_math.h"
#include "lower/fold.h"
#include "lower/guards.h"
#include "lower/peel.h"
#include "lower/values.h"

void fsh_resolve_lookup(FshLowering *lowering, const FshTensorPlan *plan)
{
    FshKernelBuilder *builder = lowering->builder;
    FshSymIndex *lookup = (plan->folded ? plan->folded : plan)->reads.items[0]->lookup;
    if (lookup && !lookup->expr)
        lookup->expr =
            fsh_cast(builder, fsh_load(builder, fsh_read_access(lowering, FSH_LAST(plan->reads))),
                     builder->program->index_dtype);
}

FshExprList fsh_operand_exprs(FshLowering *lowering, const FshTensorPlan *plan)
{
    const FshOp *op = plan->tensor->definition;
    FshExprList operands = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const FshScalar *scalar = op->operands.items[i].scalar;
        FSH_PUSH(
            lowering->arena, operands,
            scalar ? fsh_scalar_expr(lowering, scalar)
                   : fsh_load(lowering->builder, fsh_read_access(lowering, plan->reads.items[i])));
    }
    return operands;
}

static const FshExpr *padded(FshLowering *lowering, FshTensorPlan *plan, FshExprList operands)
{
    fsh_record_predicates(lowering, plan, plan->traversal.pad_range);
    const FshExpr *is_inside = fsh_predicates_expr(lowering, plan->traversal.pad_range);
    if (!is_inside)
        return operands.items[0];
    return fsh_where(lowering->builder, is_inside, operands.items[0],
                     fsh_cast(lowering->builder, operands.items[1], plan->tensor->dtype));
}

static const FshExpr *concatenated(FshLowering *lowering, const FshTensorPlan *plan,
                                   FshExprList operands)
{
    const FshOp *op = plan->tensor->definition;
    const FshExpr *index = fsh_sym_index_expr(lowering, plan->traversal.root[op->dim]);
    const FshExpr *value = FSH_LAST(operands);
    for (int i = operands.count - 2; i >= 0; i--) {
        const FshExpr *end = fsh_extent_expr(lowering, op->starts.items[i + 1]);
        value = fsh_where(lowering->builder, fsh_less(lowering->builder, index, end),
                          operands.items[i], value);
    }
    return value;
}

static FshExprList place_of(FshLowering *lowering, const FshTensorPlan *plan)
{
    FshSymIndexList indices = {plan->traversal.logical, plan->tensor->logical.count, 0};
    return fsh_sym_index_exprs(lowering, fsh_turn_coordinates(lowering, plan, indices));
}

/* The element's place in row-major order, as an i64. */
static const FshExpr *element_number(FshLowering *lowering, const FshTensorPlan *plan)
{
    const FshExpr *number = fsh_index(lowering->builder, 0);
    FshExprList place = place_of(lowering, plan);
    for (int i = 0; i < plan->tensor->logical.count; i++)
        number = fsh_flatten(lowering->builder, number,
                             fsh_extent_expr(lowering, plan->tensor->logical.items[i]->extent),
                             place.items[i]);
    return fsh_cast(lowering->builder, number, FSH_I64);
}

static const FshExpr *iota(FshLowering *lowering, const FshTensorPlan *plan, FshExprList operands)
{
    FshKernelBuilder *builder = lowering->builder;
    FshDType dtype = fsh_dtype_is_narrow(plan->tensor->dtype) ? FSH_F32 : plan->tensor->dtype;
    const FshExpr *steps = fsh_cast(builder, place_of(lowering, plan).items[0], dtype);
    return fsh_binary(
        builder, FSH_OP_ADD, fsh_cast(builder, operands.items[0], dtype),
        fsh_binary(builder, FSH_OP_MUL, fsh_cast(builder, operands.items[1], dtype), steps));
}

static const FshExpr *uncast_element(FshLowering *lowering, FshBlock *block, FshTensorPlan *plan,
                                     FshExprList operands)
{
    const FshOp *op = plan->tensor->definition;
    g_assert(operands.count > 0 || op->kind == FSH_FOLD);
    switch (op->kind) {
    case FSH_POINTWISE:
        return fsh_math_expr(lowering, block, op->op, operands.items, plan->tensor->dtype);
    case FSH_FOLD:
        return fsh_folded_expr(lowering, plan, operands);
    case FSH_PAD:
        return padded(lowering, plan, operands);
    case FSH_CAT:
        return concatenated(lowering, plan, operands);
    case FSH_IOTA:
        return iota(lowering, plan, operands);
    case FSH_UNIFORM:
        return fsh_append_uniform_draw(lowering->builder, block, operands.items[0],
                                       element_number(lowering, plan));
    case FSH_BROADCAST:
    case FSH_SQUEEZE:
    case FSH_EXPAND:
    case FSH_RESHAPE:
    case FSH_SLICE:
    case FSH_FULL:
    case FSH_GATHER:
    case FSH_INDEX_SELECT:
        return operands.items[0];
    case FSH_REDUCTION:
    case FSH_WELFORD:
    case FSH_ONLINE:
    case FSH_SCAN:
        break;
    }
    g_assert_not_reached();
}

const FshExpr *fsh_element_expr(FshLowering *lowering, FshBlock *block, FshTensorPlan *plan,
                                FshExprList operands)
{
    return fsh_cast(lowering->builder, uncast_element(lowering, block, plan, operands),
                    plan->tensor->dtype);
}

static bool only_moves(const FshTensorPlan *plan)
{
    const FshOp *op = plan->tensor->definition;
    if (op->kind == FSH_POINTWISE)
        return op->op == FSH_OP_SET && op->operands.items[0].tensor;
    return fsh_op_has(op, FSH_REARRANGES) || op->kind == FSH_SLICE ||
           op->kind == FSH_INDEX_SELECT ||
           (op->kind == FSH_PAD && plan->traversal.pad_range.count == 0);
}

bool fsh_is_copy(const FshTensorPlan *plan)
{
    if (!plan->folded)
        return only_moves(plan);
    for (plan = plan->folded; plan->tensor->definition; plan = plan->reads.items[0]->producer)
        if (!only_moves(plan))
            return false;
    return true;
}

void fsh_lower_compute_task(FshLowering *lowering, FshBlock *block, FshTensorPlan *plan)
{
    FshKernelBuilder *builder = lowering->builder;
    fsh_resolve_lookup(lowering, plan);
    fsh_guard_work(lowering, plan, plan->working);
    const FshExpr *value =
        fsh_element_expr(lowering, block, plan, fsh_operand_exprs(lowering, plan));
    const FshExpr *place = fsh_load(builder, fsh_written_access(lowering, plan->working));
    fsh_append_assign(builder, block, place, value);
    if (plan->global && plan->global != plan->working) {
        fsh_guard_work(lowering, plan, plan->global);
        fsh_append_assign(builder, block,
                          fsh_load(builder, fsh_written_access(lowering, plan->global)), place);
    }
}
