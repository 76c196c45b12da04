/* Pairs the axes that a consumer sees in its producer with the consumer's root. */
#include "ir/pairwise.h"

#include "ir/fold.h"

static bool is_wanted(FshAxisPair pair, bool is_indexed, unsigned pairing)
{
    if (is_indexed && !(pairing & FSH_PAIR_INDEXED))
        return false;
    return (pairing & FSH_PAIR_BROADCASTS) || (pair.producer->kind == FSH_AXIS_BROADCAST) ==
                                                  (pair.consumer->kind == FSH_AXIS_BROADCAST);
}

/* A shifted axis is like a looked-up one: it has the same loops, and cannot share them. */
static FshAxisPairList pair_through_fold(FshArena *arena, const FshTensor *producer,
                                         const FshTensor *consumer, unsigned pairing)
{
    FshAxisPairList pairs = {0};
    FshAxisList axes = fsh_visible_axes(arena, producer);
    for (int dim = 0; dim < axes.count; dim++) {
        FshCourse course = fsh_agreed_course(consumer->definition, producer, dim);
        if (course.kind < FSH_COURSE_SHIFTED)
            continue;
        FshAxisPair pair = {axes.items[dim], consumer->root.items[course.dim]};
        if (is_wanted(pair, course.kind == FSH_COURSE_SHIFTED, pairing))
            FSH_PUSH(arena, pairs, pair);
    }
    return pairs;
}

FshAxisPairList fsh_pair_axes(FshArena *arena, const FshTensor *producer, const FshTensor *consumer,
                              unsigned pairing)
{
    const FshOp *op = consumer->definition;
    if (op->kind == FSH_FOLD)
        return pair_through_fold(arena, producer, consumer, pairing);
    bool is_table = fsh_op_has(op, FSH_LOOKS_UP) && op->operands.items[0].tensor == producer;
    FshAxisList root = consumer->root;
    FshAxisPairList pairs = {FSH_NEW_ARRAY(arena, FshAxisPair, root.count), 0, root.count};
    int dim = -1;
    int at = 0;
    FSH_EACH (axis, producer->logical) {
        if (axis->kind == FSH_AXIS_REDUCTION)
            continue;
        dim++;
        if (op->kind == FSH_SQUEEZE && op->flags[dim])
            continue;
        while (op->kind == FSH_BROADCAST && op->flags[at])
            at++;
        g_assert(at < root.count);
        FshAxisPair pair = {axis, root.items[at++]};
        if (is_wanted(pair, is_table && dim == op->dim, pairing))
            pairs.items[pairs.count++] = pair;
    }
    return pairs;
}
