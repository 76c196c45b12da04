#include "idmodel/loop_separation.h"

#include "base/marks.h"
#include "idmodel/loop_graph.h"

/* Each search admits more than the one before, so the least hopeless way is found first. */
typedef enum { PLAIN_STEPS, REDUCTIONS_TOO, UNSHARED_TOO, ANY_STEP } Leniency;

typedef struct {
    FshAxis *from;
    FshAxis *to;
    FshAxis *producer; /* one of the two */
} Step;
typedef FSH_LIST(Step) StepList;

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    Leniency leniency;
    FshMarks reached;
    Step *arrivals; /* by axis id */
    StepList free;  /* within a loop group */
    StepList paid;
} Search;

static bool crosses_kernels(const Step *step)
{
    const FshAxis *consumer = step->producer == step->from ? step->to : step->from;
    return !fsh_shares_kernel(step->producer->tensor, consumer->tensor->definition);
}

static int position_for(const FshAxis *axis)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    for (int position = 1; position <= axis->tensor->loop.count; position++)
        if (fsh_axis_position(fsh_inlined_axes(scratch, axis->tensor, position), axis) >= 0)
            return position;
    return 0;
}

static Leniency leniency_for(const Step *step)
{
    if (crosses_kernels(step))
        return ANY_STEP;
    if (position_for(step->producer) == 0)
        return UNSHARED_TOO;
    return step->producer->kind == FSH_AXIS_REDUCTION ? REDUCTIONS_TOO : PLAIN_STEPS;
}

/* Inlining shares only what its own kernel maps. */
static bool carries_axis(const Search *search, const Step *step)
{
    const FshIdModel *model = search->model;
    return fsh_mapped(model->graphs[FSH_MODE_PERMISSIVE], step->from, step->to) &&
           (crosses_kernels(step) ||
            fsh_mapped(fsh_kernel_graph(model, FSH_MODE_PERMISSIVE), step->from, step->to));
}

static void offer_steps(Search *search, FshAxis *from, const FshTensor *tensor, bool to_producer)
{
    FshValGraph *const *graphs = search->model->graphs;
    FSH_EACH (axis, search->model->tensor_axes[tensor->id]) {
        Step step = {from, axis, to_producer ? axis : from};
        if (fsh_is_marked(&search->reached, axis->id))
            continue;
        if (fsh_mapped(graphs[FSH_MODE_LOOP], from, axis))
            FSH_PUSH(search->arena, search->free, step);
        else if (tensor->definition != from->tensor->definition && carries_axis(search, &step) &&
                 leniency_for(&step) <= search->leniency)
            FSH_PUSH(search->arena, search->paid, step);
    }
}

static void arrive(Search *search, Step step)
{
    if (!fsh_mark(&search->reached, step.to->id))
        return;
    search->arrivals[step.to->id] = step;
    const FshTensor *tensor = step.to->tensor;
    if (tensor->definition) {
        FSH_EACH (operand, tensor->definition->operands)
            if (operand.tensor)
                offer_steps(search, step.to, operand.tensor, true);
        FSH_EACH (sibling, tensor->definition->outputs)
            offer_steps(search, step.to, sibling, false);
    }
    FSH_EACH (use, tensor->uses)
        FSH_EACH (consumer, use->outputs)
            offer_steps(search, step.to, consumer, false);
}

static bool find_way(Search *search, FshAxis *a, const FshAxis *b)
{
    fsh_marks_clear(&search->reached);
    search->free = search->paid = (StepList){0};
    arrive(search, (Step){.to = a});
    int next_free = 0;
    int next_paid = 0;
    while (!fsh_is_marked(&search->reached, b->id)) {
        if (next_free < search->free.count)
            arrive(search, search->free.items[next_free++]);
        else if (next_paid < search->paid.count)
            arrive(search, search->paid.items[next_paid++]);
        else
            return false;
    }
    return true;
}

static void list_gaps(const Search *search, const FshAxis *a, FshSeparation *result)
{
    result->kind = FSH_APART_NOT_INLINED;
    for (Step step = search->arrivals[a->id]; step.from; step = search->arrivals[step.from->id]) {
        if (fsh_mapped(search->model->graphs[FSH_MODE_LOOP], step.from, step.to))
            continue;
        FshGap gap = {step.producer, (step.producer == step.from ? step.to : step.from)->tensor,
                      position_for(step.producer)};
        if (leniency_for(&step) < MAX(search->leniency, UNSHARED_TOO)) {
            FSH_PUSH(search->arena, result->gaps, gap);
            continue;
        }
        /* No inlining closes this gap, so the others do not matter. */
        if (crosses_kernels(&step))
            result->kind = gap.axis->tensor->is_input ? FSH_APART_INPUT : FSH_APART_KERNELS;
        result->gaps.count = 0;
        FSH_PUSH(search->arena, result->gaps, gap);
        return;
    }
}

static bool is_loop(const FshAxis *axis)
{
    return fsh_axis_position(axis->tensor->loop, axis) >= 0;
}

FshSeparation fsh_loop_separation(FshArena *arena, const FshIdModel *model, FshAxis *a, FshAxis *b)
{
    FshSeparation result = {.kind = FSH_APART_NO_PATH, .axes = {a, b}, .partners = {a, b}};
    if (a->tensor == b->tensor && is_loop(a) && is_loop(b)) {
        result.kind = FSH_APART_OWN_LOOPS;
        return result;
    }
    Search search = {
        .arena = arena,
        .model = model,
        .reached = fsh_marks_new(arena, model->factory.axis_count),
        .arrivals = FSH_NEW_ARRAY(arena, Step, model->factory.axis_count),
    };
    for (int leniency = PLAIN_STEPS; leniency <= ANY_STEP; leniency++) {
        search.leniency = leniency;
        if (find_way(&search, b, a)) {
            list_gaps(&search, a, &result);
            return result;
        }
    }
    if (!fsh_mapped(fsh_kernel_graph(model, FSH_MODE_PERMISSIVE), a, b))
        result.kind = FSH_APART_OUTSIDE;
    return result;
}
