#include "schedule/online.h"

#include <math.h>

#include "ir/pairwise.h"
#include "schedule/rewire.h"

static FshTensor *operand_of(const FshTensor *tensor, int index)
{
    return tensor->definition->operands.items[index].tensor;
}

static bool is_made_by(const FshTensor *tensor, FshOpKind kind, FshOperator op)
{
    return tensor && tensor->definition && tensor->definition->kind == kind &&
           tensor->definition->op == op && !tensor->has_root;
}

/* Before the copies and casts that change no value. */
static const FshTensor *plain_value(const FshTensor *tensor)
{
    while ((is_made_by(tensor, FSH_POINTWISE, FSH_OP_SET) ||
            is_made_by(tensor, FSH_POINTWISE, FSH_OP_CAST)) &&
           operand_of(tensor, 0) && tensor->definition->copy_kind != FSH_COPY_SEGMENT_SET &&
           fsh_cast_is_exact(operand_of(tensor, 0)->dtype, tensor->dtype))
        tensor = operand_of(tensor, 0);
    return tensor;
}

/* Follows `shift` back through broadcasts. `places` gets, for each visible axis of the tensor that
 * it ends at, its place in `shift`. */
static const FshTensor *before_broadcasts(FshArena *arena, const FshTensor *shift,
                                          FshIntList *places)
{
    *places = FSH_TABULATE(FshIntList, arena, i, fsh_visible_axes(arena, shift).count, i);
    for (;;) {
        shift = plain_value(shift);
        const FshOp *op = shift->definition;
        if (!op || (op->kind != FSH_BROADCAST && op->kind != FSH_EXPAND))
            return shift;
        FshAxisPairList pairs =
            fsh_pair_axes(arena, operand_of(shift, 0), shift, FSH_PAIR_BROADCASTS);
        g_assert(places->items || !pairs.count);
        *places = FSH_COLLECT(FshIntList, arena, pair, pairs,
                              places->items[fsh_axis_position(shift->root, pair.consumer)]);
        shift = operand_of(shift, 0);
    }
}

static bool is_constant(FshOperand operand, double value)
{
    return operand.scalar && operand.scalar->is_constant &&
           fsh_real_of(operand.scalar->value) == value;
}

/* M, if `shift` is where(M == -inf, 0, M), which spares a row that is all -inf its NaN. */
static const FshTensor *spared_peak(const FshTensor *shift)
{
    if (!is_made_by(shift, FSH_POINTWISE, FSH_OP_WHERE) ||
        !is_constant(shift->definition->operands.items[1], 0))
        return NULL;
    const FshTensor *test = operand_of(shift, 0);
    return is_made_by(test, FSH_POINTWISE, FSH_OP_EQ) &&
                   is_constant(test->definition->operands.items[1], -INFINITY) &&
                   operand_of(test, 0) == operand_of(shift, 2)
               ? operand_of(shift, 2)
               : NULL;
}

static FshTensor *find_peak(const FshTensor *sum, bool *is_spared)
{
    if (!is_made_by(sum, FSH_REDUCTION, FSH_OP_ADD) || fsh_dtype_is_narrow(sum->dtype))
        return NULL;
    const FshTensor *power = plain_value(operand_of(sum, 0));
    const FshTensor *difference =
        is_made_by(power, FSH_POINTWISE, FSH_OP_EXP) && operand_of(power, 0)
            ? plain_value(operand_of(power, 0))
            : NULL;
    if (!is_made_by(difference, FSH_POINTWISE, FSH_OP_SUB) || !operand_of(difference, 0) ||
        !operand_of(difference, 1) || difference->dtype != sum->dtype)
        return NULL;

    g_autoptr(FshArena) arena = fsh_arena_new();
    FshIntList places;
    const FshTensor *peak = before_broadcasts(arena, operand_of(difference, 1), &places);
    *is_spared = spared_peak(peak);
    peak = *is_spared ? spared_peak(peak) : peak;
    if (!is_made_by(peak, FSH_REDUCTION, FSH_OP_MAXIMUM) || peak->dtype != sum->dtype ||
        plain_value(operand_of(peak, 0)) != plain_value(operand_of(difference, 0)) ||
        peak->logical.count != sum->logical.count)
        return NULL;
    for (int i = 0, kept = 0; i < sum->logical.count; i++) {
        FshAxisKind kind = peak->logical.items[i]->kind;
        if (kind != sum->logical.items[i]->kind ||
            (kind != FSH_AXIS_REDUCTION && places.items[kept++] != i))
            return NULL;
    }
    return (FshTensor *)peak;
}

FshTensor *fsh_peak_of(const FshTensor *sum)
{
    return find_peak(sum, &(bool){false});
}

bool fsh_online(FshFusion *fusion, FshTensor *sum, FshTensor **results, GError **error)
{
    bool is_spared = false;
    FshTensor *peak = find_peak(sum, &is_spared);
    if (!peak)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is not sum(exp(X - M)), where M is the maximum of X along the same "
                        "axes, in f32 or f64 and not yet factored",
                        sum->name);
    FshOperand operand = peak->definition->operands.items[0];
    if (!fsh_check_replaceable(fusion, peak, "join", error) ||
        !fsh_check_replaceable(fusion, sum, "join", error) ||
        !fsh_check_unscheduled(operand.tensor, peak, "join", error))
        return false;
    results[0] = fsh_new_stand_in(fusion, peak);
    results[1] = fsh_new_stand_in(fusion, sum);
    /* Siblings have the same extents, written the same way. */
    for (int i = 0; i < peak->logical.count; i++)
        results[1]->logical.items[i]->extent = peak->logical.items[i]->extent;
    fsh_op_add(fusion, &(FshOp){.kind = FSH_ONLINE,
                                .op = is_spared ? FSH_OP_WHERE : FSH_OP_SET,
                                .operands = {&operand, 1, 1},
                                .outputs = {results, 2, 2},
                                .stands_for = {peak, sum}});
    return true;
}
