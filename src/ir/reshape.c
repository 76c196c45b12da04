/* Plans a reshape as a squeeze, a view of merges and outer splits, and a broadcast.
 *
 * The plan comes from the sizes bound now. It stays right under any binding for which its splits
 * divide and its result has the requested shape, so those are the constraints that it records. */
#include "ir/broadcast.h"

static const char plan_reason[] = "the reshape was planned that way";

/* Splits axis `at` with `factor` outermost, or without a factor merges it with the next. */
typedef struct {
    int at;
    const FshScalar *factor;
} Step;
typedef FSH_LIST(Step) StepList;

typedef struct {
    FshArena *arena;
    FshAxisList old;
    FshScalarList shape;
    bool *squeezed; /* for each old axis */
    bool *added;    /* for each new axis */
    StepList steps;

    int old_at;
    int new_at;
    int axis;        /* the one being worked on, among those that are not squeezed */
    int64_t size;    /* its size, or 0 past the end */
    bool is_as_read; /* nothing has been merged into it or squeezed after it */
} Plan;

static int64_t old_size(const Plan *plan, int at)
{
    return at < plan->old.count ? fsh_axis_size(plan->old.items[at]) : 0;
}

static int64_t new_size(const Plan *plan, int at)
{
    return at < plan->shape.count ? fsh_size(plan->shape.items[at]) : 0;
}

static bool is_droppable(const Plan *plan, int at)
{
    return at < plan->old.count && plan->old.items[at]->kind == FSH_AXIS_BROADCAST &&
           !plan->old.items[at]->expanded;
}

static void read_next(Plan *plan)
{
    plan->size = old_size(plan, ++plan->old_at);
    plan->is_as_read = true;
}

static void merge_next(Plan *plan)
{
    FSH_PUSH(plan->arena, plan->steps, (Step){.at = plan->axis});
    plan->size *= old_size(plan, ++plan->old_at);
    plan->is_as_read = false;
}

static void plan_step(Plan *plan)
{
    int next = plan->old_at + 1;
    int64_t wanted = new_size(plan, plan->new_at);
    if (old_size(plan, next) == 1 && !is_droppable(plan, next) &&
        new_size(plan, plan->new_at + 1) != 1) {
        merge_next(plan);
    } else if (plan->size == wanted) {
        plan->new_at++;
        plan->axis++;
        read_next(plan);
    } else if (wanted == 1) {
        plan->added[plan->new_at++] = true;
    } else if (plan->is_as_read && is_droppable(plan, plan->old_at)) {
        plan->squeezed[plan->old_at] = true;
        read_next(plan);
    } else if (is_droppable(plan, next)) {
        plan->squeezed[++plan->old_at] = true;
        plan->is_as_read = false;
    } else if (wanted == 0) {
        /* A last axis of size 1 that is no broadcast can only join the one before it. */
        FSH_PUSH(plan->arena, plan->steps, (Step){.at = plan->axis - 1});
        read_next(plan);
    } else {
        if (plan->size % wanted != 0) {
            merge_next(plan);
            return;
        }
        FSH_PUSH(plan->arena, plan->steps, (Step){plan->axis++, plan->shape.items[plan->new_at++]});
        plan->size /= wanted;
    }
}

/* A root axis that enters a transform is flagged, and its expansion becomes real. */
static FshAxis *enter_transform(FshAxis *axis)
{
    axis->is_rfactor = true;
    if (axis->expanded) {
        axis->kind = FSH_AXIS_ITERATION;
        axis->extent = axis->expanded;
        axis->expanded = NULL;
    }
    return axis;
}

static FshTransform *take_step(FshFusion *fusion, Step step, FshAxis *const *axes)
{
    FshAxis *axis = enter_transform(axes[0]);
    if (!step.factor)
        return fsh_axis_merge(&fusion->factory, axis, enter_transform(axes[1]));
    fsh_require(fusion, axis->extent, FSH_MULTIPLE_OF, step.factor, plan_reason);
    return fsh_axis_split(&fusion->factory, axis, step.factor, false);
}

static FshTensor *start_view(FshBuilder *builder, const FshTensor *tensor)
{
    FshAxisList axes = fsh_visible_axes(builder->scratch, tensor);
    FshTensor *view = fsh_tensor_new(builder->fusion, tensor->dtype);
    FSH_EACH (axis, axes)
        fsh_push_like(builder, view, axis);
    view->root = view->logical;
    view->has_root = true;
    return view;
}

static FshTensor *finish_view(FshBuilder *builder, FshTensor *tensor, FshTensor *view,
                              StepList steps)
{
    FSH_EACH (step, steps) {
        FshAxisList before = view->logical;
        g_assert(before.items && step.at < before.count);
        FshTransform *transform = take_step(builder->fusion, step, before.items + step.at);
        view->logical = (FshAxisList){0};
        for (int i = 0; i < step.at; i++)
            FSH_PUSH(builder->scratch, view->logical, before.items[i]);
        for (int i = 0; i < transform->output_count; i++)
            FSH_PUSH(builder->scratch, view->logical, enter_transform(transform->outputs[i]));
        for (int i = step.at + transform->input_count; i < before.count; i++)
            FSH_PUSH(builder->scratch, view->logical, before.items[i]);
    }
    view->logical = FSH_COPY_LIST(builder->fusion->arena, view->logical);
    return fsh_emit_unary_op(builder, (FshOp){.kind = FSH_RESHAPE}, tensor, view);
}

static FshTensor *follow_plan(FshBuilder *builder, FshTensor *tensor, FshScalarList shape)
{
    Plan plan = {.arena = builder->scratch,
                 .old = fsh_visible_axes(builder->scratch, tensor),
                 .shape = shape,
                 .old_at = -1};
    plan.squeezed = FSH_NEW_ARRAY(plan.arena, bool, plan.old.count);
    plan.added = FSH_NEW_ARRAY(plan.arena, bool, shape.count);
    read_next(&plan);
    while (plan.old_at < plan.old.count || plan.new_at < shape.count)
        plan_step(&plan);

    FshTensor *result = fsh_remove_axes(builder, tensor, plan.squeezed);
    if (result && plan.steps.count)
        result = finish_view(builder, result, start_view(builder, result), plan.steps);
    if (result && fsh_tensor_rank(result) < shape.count)
        result = fsh_build_broadcast(builder, result, plan.added, shape.count);
    if (!result)
        return NULL;
    FshScalarList sizes = fsh_tensor_sizes(builder, result);
    for (int dim = 0; dim < shape.count; dim++)
        fsh_require(builder->fusion, sizes.items[dim], FSH_EQUALS, shape.items[dim], plan_reason);
    return result;
}

/* No transform removes the last axis, but the largest of one element is that element. */
static FshTensor *reshape_to_0d(FshBuilder *builder, FshTensor *tensor)
{
    FshScalarList sizes = fsh_tensor_sizes(builder, tensor);
    FshIntList dims = {0};
    for (int dim = 0; dim < sizes.count; dim++) {
        FSH_PUSH(builder->scratch, dims, dim);
        fsh_require(builder->fusion, sizes.items[dim], FSH_EQUALS,
                    fsh_integer(builder->fusion->scalars, 1), plan_reason);
    }
    return dims.count ? fsh_build_reduction(builder, FSH_OP_MAXIMUM, tensor, dims, false) : tensor;
}

/* What -1 stands for. Sizes that both shapes have cancel, which keeps it readable. */
static const FshScalar *inferred_size(FshBuilder *builder, FshScalarList old, FshScalarList shape,
                                      int free_dim)
{
    bool *in_dividend = FSH_NEW_ARRAY(builder->scratch, bool, old.count);
    bool *in_divisor = FSH_NEW_ARRAY(builder->scratch, bool, shape.count);
    for (int i = 0; i < old.count; i++)
        in_dividend[i] = true;
    for (int dim = 0; dim < shape.count; dim++) {
        in_divisor[dim] = dim != free_dim;
        for (int i = 0; i < old.count && in_divisor[dim]; i++)
            if (in_dividend[i] && old.items[i] == shape.items[dim])
                in_dividend[i] = in_divisor[dim] = false;
    }
    FshFusion *fusion = builder->fusion;
    const FshScalar *divisor = fsh_size_product(builder, shape, in_divisor);
    fsh_require(fusion, fsh_integer(fusion->scalars, 1), FSH_AT_MOST, divisor,
                "beside a size of 0, a reshape's -1 could be anything");
    return fsh_scalar_binary(fusion->scalars, FSH_OP_CEIL_DIV,
                             fsh_size_product(builder, old, in_dividend), divisor);
}

/* Replaces a -1 in `shape`. */
static bool resolve_shape(FshBuilder *builder, FshScalarList old, FshScalarList shape)
{
    int free_dim = -1;
    bool is_empty = false;
    for (int dim = 0; dim < shape.count; dim++) {
        if (fsh_is_literal(shape.items[dim], -1) && free_dim >= 0)
            fsh_builder_fail(builder, FSH_ERROR_DEFINITION, "only one size can be -1");
        else if (fsh_is_literal(shape.items[dim], -1))
            free_dim = dim;
        else if (fsh_require_size(builder, shape.items[dim]))
            is_empty |= fsh_size(shape.items[dim]) == 0;
    }
    if (free_dim >= 0 && is_empty)
        fsh_builder_fail(builder, FSH_ERROR_DEFINITION,
                         "beside a size of 0, -1 could be anything; write the size out");
    if (free_dim >= 0 && !builder->error)
        shape.items[free_dim] = inferred_size(builder, old, shape, free_dim);
    return !builder->error;
}

static FshTensor *refuse_count(FshBuilder *builder, const FshTensor *tensor, FshScalarList shape,
                               int64_t count)
{
    int64_t product = fsh_size(fsh_size_product(builder, shape, NULL));
    return fsh_refuse(builder, "%s has %" PRId64 " elements, but the shape holds %s%" PRId64,
                      fsh_describe_tensor(builder, tensor), count,
                      product < 0 ? "a multiple of " : "", ABS(product));
}

FshTensor *fsh_build_reshape(FshBuilder *builder, FshTensor *tensor, FshScalarList shape)
{
    if (!tensor)
        return NULL;
    FshScalarList old = fsh_tensor_sizes(builder, tensor);
    FshScalarList sizes = FSH_COPY_LIST(builder->scratch, shape);
    if (!resolve_shape(builder, old, sizes))
        return NULL;
    const FshScalar *old_count = fsh_size_product(builder, old, NULL);
    const FshScalar *new_count = fsh_size_product(builder, sizes, NULL);
    if (!fsh_require_size(builder, new_count))
        return NULL;
    if (!fsh_require(builder->fusion, old_count, FSH_EQUALS, new_count,
                     "a reshape keeps the number of elements"))
        return refuse_count(builder, tensor, shape, fsh_size(old_count));

    if (fsh_size(old_count) == 0) {
        const FshScalar *zero = fsh_integer(builder->fusion->scalars, 0);
        fsh_require(builder->fusion, old_count, FSH_EQUALS, zero,
                    "the tensor was empty when it was reshaped");
        return fsh_build_full(builder, sizes, zero, tensor->dtype);
    }
    return sizes.count ? follow_plan(builder, tensor, sizes) : reshape_to_0d(builder, tensor);
}

FshTensor *fsh_build_flatten(FshBuilder *builder, FshTensor *tensor, int first, int last)
{
    if (!tensor)
        return NULL;
    int rank = fsh_tensor_rank(tensor);
    first = fsh_resolve_dim(builder, tensor, first, MAX(rank, 1));
    last = fsh_resolve_dim(builder, tensor, last, MAX(rank, 1));
    if (first < 0 || last < 0)
        return NULL;
    if (first > last)
        return fsh_refuse(builder, "the first axis, %d, comes after the last, %d", first, last);
    if (first == last)
        return fsh_build_raised(builder, tensor, 1);

    FshTensor *view = start_view(builder, tensor);
    StepList steps = {0};
    for (int dim = first; dim <= last; dim++) {
        view->root.items[dim]->kind = FSH_AXIS_ITERATION;
        if (dim < last)
            FSH_PUSH(builder->scratch, steps, (Step){.at = first});
    }
    return finish_view(builder, tensor, view, steps);
}
