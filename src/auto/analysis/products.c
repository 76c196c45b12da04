#include "auto/analysis/products.h"

#include "auto/analysis/groups.h"
#include "ir/fold.h"
#include "schedule/state.h"

/* Fewer results than this would leave most of the smallest tile empty. */
enum { LEAST_RESULTS = 64 };

static bool has_one_reader(const FshAutoPlan *plan, const FshTensor *tensor)
{
    return tensor->definition && !tensor->is_output &&
           fsh_dataflow(plan->fusion)->consumers[tensor->id].count == 1;
}

static bool has_broadcast(const FshTensor *tensor)
{
    return FSH_ANY(axis, tensor->logical, axis->kind == FSH_AXIS_BROADCAST);
}

/* It costs nothing between a tile and the multiplication. */
static bool keeps_values(const FshOp *op)
{
    const FshTensor *operand = op->operands.count ? op->operands.items[0].tensor : NULL;
    if (op->copy_kind == FSH_COPY_SEGMENT_SET)
        return false;
    if (operand && op->kind == FSH_RESHAPE)
        return !has_broadcast(operand);
    if (!operand || op->kind != FSH_POINTWISE)
        return fsh_op_has(op, FSH_REARRANGES);
    return op->op == FSH_OP_SET || (op->op == FSH_OP_CAST && fsh_dtype_is_narrow(operand->dtype) &&
                                    fsh_result(op)->dtype == FSH_F32);
}

/* A slice of an input, or a fold of nothing but views of one, can itself fill a tile. */
static bool is_view_of_input(const FshOp *op)
{
    if ((op->kind != FSH_SLICE && op->kind != FSH_FOLD) || op->operands.count != 1 ||
        !op->operands.items[0].tensor->is_input)
        return false;
    for (const FshTensor *node = op->fold ? op->fold->tree : NULL; node && node->definition;
         node = node->definition->operands.items[0].tensor)
        if (!fsh_only_moves(node->definition))
            return false;
    return true;
}

static void trace_operand(const FshAutoPlan *plan, FshProduct *product, int side)
{
    const FshOp *reader = product->multiplication;
    const FshTensor *tensor = reader->operands.items[side].tensor;
    while (has_one_reader(plan, tensor) &&
           (keeps_values(tensor->definition) || is_view_of_input(tensor->definition)) &&
           !(fsh_constraints(plan, tensor->definition) & FSH_PADS_ROWS) &&
           !fsh_forced_cut(plan, tensor->definition)) {
        reader = tensor->definition;
        tensor = reader->operands.items[0].tensor;
    }
    product->readers[side] = reader;
    product->operands[side] = tensor;
}

/* False if some axis is summed that only one operand has. */
static bool classify_axes(FshAutoPlan *plan, FshProduct *product)
{
    FshAxisList root = fsh_result(product->sum)->root;
    const FshOperand *factors = product->multiplication->operands.items;
    FshAxisList first = fsh_visible_axes(plan->arena, factors[0].tensor);
    FshAxisList second = fsh_visible_axes(plan->arena, factors[1].tensor);
    product->parts = FSH_NEW_ARRAY(plan->arena, FshProductPart, root.count);
    for (int i = 0; i < root.count; i++) {
        bool in_first = first.items[i]->kind == FSH_AXIS_ITERATION;
        bool in_second = second.items[i]->kind == FSH_AXIS_ITERATION;
        bool is_summed = root.items[i]->kind == FSH_AXIS_REDUCTION;
        if (is_summed && !(in_first && in_second))
            return false;
        product->parts[i] = is_summed               ? FSH_DEPTH
                            : in_first == in_second ? FSH_BATCH
                            : in_first              ? FSH_ROWS
                                                    : FSH_COLUMNS;
    }
    return true;
}

/* -1 if the product has no such axis. */
static int64_t part_size(const FshProduct *product, FshProductPart part)
{
    FshAxisList root = fsh_result(product->sum)->root;
    int64_t size = -1;
    for (int i = 0; i < root.count; i++)
        if (product->parts[i] == part)
            size = fsh_saturating_mul(ABS(size), fsh_size(root.items[i]->extent));
    return size;
}

static bool deserves_tiles(const FshAutoPlan *plan, const FshProduct *product)
{
    int64_t rows = part_size(product, FSH_ROWS);
    int64_t columns = part_size(product, FSH_COLUMNS);
    if (fsh_is_wanted(plan, "matmul"))
        return rows >= 0 && columns >= 0;
    return MIN(rows, columns) > 1 && fsh_saturating_mul(rows, columns) >= LEAST_RESULTS &&
           part_size(product, FSH_DEPTH) > 0 && !fsh_is_wanted(plan, "reduction");
}

static void try_sum(FshAutoPlan *plan, FshOp *sum)
{
    const FshTensor *terms = sum->operands.items[0].tensor;
    const FshOp *op = terms->definition;
    /* Integers are widened before they are summed. */
    if (has_one_reader(plan, terms) && op->kind == FSH_POINTWISE && op->op == FSH_OP_CAST &&
        fsh_result(sum)->dtype == FSH_I64) {
        terms = op->operands.items[0].tensor;
        op = terms ? terms->definition : NULL;
    }
    if (!op || !has_one_reader(plan, terms) || op->kind != FSH_POINTWISE || op->op != FSH_OP_MUL ||
        !op->operands.items[0].tensor || !op->operands.items[1].tensor)
        return;
    FshProduct *product = FSH_NEW(plan->arena, FshProduct);
    *product = (FshProduct){.sum = sum, .multiplication = op};
    if (!classify_axes(plan, product))
        return;
    plan->script->has_vector_product |=
        part_size(product, FSH_ROWS) < 0 || part_size(product, FSH_COLUMNS) < 0;
    if (!deserves_tiles(plan, product))
        return;
    plan->product_of[sum->id] = product;
    for (int side = 0; side < 2; side++) {
        trace_operand(plan, product, side);
        plan->product_of[product->readers[side]->id] = product;
    }
}

void fsh_find_products(FshAutoPlan *plan)
{
    plan->product_of = FSH_NEW_ARRAY(plan->arena, const FshProduct *, plan->fusion->ops.count);
    FSH_EACH (op, fsh_dataflow(plan->fusion)->ops)
        if (plan->fallback <= FSH_CUT_AT_RESHAPES && op->kind == FSH_REDUCTION &&
            op->op == FSH_OP_ADD)
            try_sum(plan, op);
}

bool fsh_reads_tiles(const FshAutoPlan *plan, const FshTensor *tensor, const FshOp *consumer)
{
    const FshProduct *product = plan->product_of[consumer->id];
    for (int side = 0; product && side < 2; side++)
        if (product->readers[side] == consumer && product->operands[side] == tensor)
            return true;
    return false;
}

bool fsh_keeps_parts_apart(FshAutoPlan *plan, const FshProduct *product, FshIterDimList iter_dims)
{
    for (FshProductPart part = FSH_ROWS; part <= FSH_COLUMNS; part++) {
        FshIterDimList own = {0};
        for (int i = 0; i < iter_dims.count; i++)
            if (product->parts[i] == part)
                FSH_PUSH(plan->arena, own, iter_dims.items[i]);
        if (fsh_dimensions_of(&plan->iter_space, own, true).count !=
            fsh_dimensions_of(&plan->iter_space, own, false).count)
            return false;
    }
    return true;
}

bool fsh_narrow_products(FshAutoPlan *plan)
{
    bool has_learnt = false;
    FSH_EACH (group, plan->groups) {
        const FshTensor *sum = group->product ? fsh_result(group->product->sum) : NULL;
        if (!sum || group->origin != sum->definition || !has_one_reader(plan, sum))
            continue;
        const FshTensor *next = fsh_dataflow(plan->fusion)->consumers[sum->id].items[0];
        const FshOp *op = next->definition;
        if (op->kind != FSH_POINTWISE || op->op != FSH_OP_CAST ||
            fsh_dtype_bytes(next->dtype) >= fsh_dtype_bytes(sum->dtype) ||
            fsh_constraints(plan, op) & FSH_ENDS_PRODUCT)
            continue;
        fsh_constrain(plan, op, FSH_ENDS_PRODUCT);
        has_learnt = true;
    }
    return has_learnt;
}
