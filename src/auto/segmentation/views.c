/* A slice, pad or lookup reads other elements than it writes, so its operand would have to wait in
 * memory. A fold spares that: it computes the element that it needs from further back. This file
 * decides how far back.
 *
 *     K = slice(permute(X));  N = K * Scale;  R = cat([-slice(N), slice(N)]);  Y = N + R
 *
 * K folds back to X, since views cost nothing. R folds through its pads, the negation and the
 * slices, and stops at N: Y needs all of N as well, so going on would compute it twice. The walk
 * also stops where the index no longer differs from the result's, as registers serve from there. */
#include "auto/segmentation/views.h"

#include "ir/fold.h"
#include "schedule/fold.h"
#include "schedule/state.h"

enum {
    MOST_FOLDED = 64,
    SPARED_FRACTION = 16, /* of a tensor's elements, that may be computed twice */
};

typedef enum { NOT_A_VIEW, PLAIN_VIEW, SLICED_AT_INPUT, SLICED_LATER } View;

typedef struct {
    FshAutoPlan *plan;
    View *views;          /* by tensor id: what it is of an input */
    bool *is_shared_out;  /* likewise: its consumers take each element once between them */
    bool *is_live;        /* likewise, as the folds so far leave it */
    const FshTensor *top; /* of the fold being tried */
    FshTensorList sources;
    int size;
} Search;

static View view_of(const Search *search, const FshTensor *tensor)
{
    if (tensor->is_input)
        return PLAIN_VIEW;
    const FshOp *op = tensor->definition;
    const FshTensor *operand = op->operands.count ? op->operands.items[0].tensor : NULL;
    if (!operand || !fsh_only_moves(op) || !fsh_can_fold_through(tensor) ||
        !search->views[operand->id])
        return NOT_A_VIEW;
    /* An expansion or a reshape after a slice would tie the input to loops that it lacks. */
    if (op->kind == FSH_SLICE)
        return operand->is_input ? SLICED_AT_INPUT : SLICED_LATER;
    bool reshapes_a_slice = op->kind == FSH_RESHAPE && search->views[operand->id] > PLAIN_VIEW;
    return reshapes_a_slice ? SLICED_LATER : search->views[operand->id];
}

static bool is_shared_out(const FshFusion *fusion, const FshTensor *tensor)
{
    FshTensorList consumers = fsh_dataflow(fusion)->consumers[tensor->id];
    double size = (double)fsh_element_count(tensor);
    double taken = tensor->is_output ? size : 0;
    FSH_EACH (consumer, consumers) {
        const FshOp *op = consumer->definition;
        bool takes_part = op->kind == FSH_SLICE ||
                          (fsh_op_has(op, FSH_LOOKS_UP) && op->operands.items[0].tensor == tensor);
        taken += takes_part ? (double)fsh_element_count(consumer) : size;
    }
    return taken <= size + size / SPARED_FRACTION;
}

static bool keeps_its_place(FshArena *arena, const FshTensor *tensor, const FshCourse *courses)
{
    FshAxisList axes = fsh_visible_axes(arena, tensor);
    for (int dim = 0; dim < axes.count; dim++)
        if (axes.items[dim]->kind != FSH_AXIS_BROADCAST && courses[dim].kind != FSH_COURSE_EXACT)
            return false;
    return true;
}

static bool may_repeat(const Search *search, const FshTensor *tensor)
{
    return search->views[tensor->id] || search->is_shared_out[tensor->id] ||
           fsh_element_count(search->top) <= fsh_element_count(tensor) / SPARED_FRACTION;
}

/* Adds the sources behind the op of `tensor`. False if one would have to wait in memory that does
 * not have to as things are. */
static bool explore(Search *search, const FshTensor *tensor, const FshCourse *courses)
{
    FshArena *arena = search->plan->arena;
    const FshOp *op = tensor->definition;
    if (++search->size > MOST_FOLDED)
        return false;
    for (int i = 0; i < op->operands.count; i++) {
        FshTensor *operand = op->operands.items[i].tensor;
        if (!operand || operand->is_input)
            continue;
        const FshCourse *inner = fsh_operand_courses(arena, tensor, courses, operand);
        bool is_near = (i == 1 && fsh_op_has(op, FSH_LOOKS_UP)) ||
                       (op->kind != FSH_CAT && keeps_its_place(arena, operand, inner) &&
                        search->views[search->top->id] != SLICED_LATER);
        int known = search->sources.count;
        if (!is_near && fsh_can_fold_through(operand) && may_repeat(search, operand) &&
            explore(search, operand, inner))
            continue;
        if (!is_near && !fsh_op_has(op, FSH_RESIZES | FSH_LOOKS_UP))
            return false;
        search->sources.count = known;
        FSH_PUSH(arena, search->sources, operand);
    }
    return true;
}

/* One way may end at a tensor that another passes through, and the fold then ends there on both.
 * Yields how many ops it takes in besides the pads of a cat. */
static int gather_ends(Search *search, const FshTensor *tensor, FshTensorList *ends)
{
    const FshOp *op = tensor->definition;
    int count = 0;
    FSH_EACH (operand, op->operands) {
        FshTensor *source = operand.tensor;
        if (!source || source->is_input)
            continue;
        if (!FSH_HAS(search->sources, source))
            count += (op->kind != FSH_CAT) + gather_ends(search, source, ends);
        else if (!FSH_HAS(*ends, source))
            FSH_PUSH(search->plan->arena, *ends, source);
    }
    return count;
}

/* Yields whether it folded. */
static bool try_fold(Search *search, FshTensor *tensor)
{
    FshAutoPlan *plan = search->plan;
    const FshOp *op = tensor->definition;
    if (search->views[tensor->id] != SLICED_LATER && op->kind != FSH_CAT &&
        !fsh_op_has(op, FSH_RESIZES | FSH_LOOKS_UP))
        return false;
    search->top = tensor;
    search->sources.count = search->size = 0;
    FshTensorList ends = {0};
    if (!explore(search, tensor, fsh_own_courses(plan->arena, tensor)) ||
        gather_ends(search, tensor, &ends) == 0)
        return false;
    if (tensor->is_output)
        tensor = fsh_write_cache(plan->script, FSH_STEP_CACHE_BEFORE, tensor,
                                 FSH_COPY_LIST(plan->arena, tensor->uses), "view");
    fsh_because(plan->script, "what lies on the way to it becomes index arithmetic");
    fsh_write_fold(plan->script, tensor, ends);
    FSH_EACH (end, ends)
        search->is_live[end->id] = true;
    return true;
}

void fsh_fold_views(FshAutoPlan *plan)
{
    if (plan->fallback > FSH_CUT_AT_RESHAPES || fsh_is_wanted(plan, "resize"))
        return;
    FshFusion *fusion = plan->fusion;
    FshTensorList tensors = FSH_COPY_LIST(plan->arena, fsh_dataflow(fusion)->tensors);
    Search search = {.plan = plan,
                     .views = FSH_NEW_ARRAY(plan->arena, View, fusion->tensors.count),
                     .is_shared_out = FSH_NEW_ARRAY(plan->arena, bool, fusion->tensors.count),
                     .is_live = fsh_mark_tensors(plan->arena, fusion, fusion->outputs)};
    FSH_EACH (tensor, tensors) {
        search.views[tensor->id] = view_of(&search, tensor);
        search.is_shared_out[tensor->id] = is_shared_out(fusion, tensor);
    }
    /* Consumers go first, so that a walk meets only the tensors of the definition. */
    while (tensors.count && !plan->script->error) {
        FshTensor *tensor = tensors.items[--tensors.count];
        if (!search.is_live[tensor->id] || tensor->is_input || try_fold(&search, tensor))
            continue;
        FSH_EACH (operand, tensor->definition->operands)
            if (operand.tensor)
                search.is_live[operand.tensor->id] = true;
    }
}
