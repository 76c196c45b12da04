/* Checks and applies the transforms that a script asks for by position. */
#include "schedule/transform.h"

#include "base/limits.h"
#include "ir/constraint.h"
#include "ir/notation.h"
#include "schedule/loop_base.h"
#include "schedule/match.h"
#include "schedule/state.h"

static FshAxisList axes_of(const FshTensor *tensor, FshScheduledDomain domain)
{
    return domain == FSH_LOOP_DOMAIN ? tensor->loop : tensor->allocation;
}

bool fsh_resolve_axis(const FshTensor *tensor, FshScheduledDomain domain, int *axis, GError **error)
{
    FshAxisList axes = axes_of(tensor, domain);
    if (*axis >= -axes.count && *axis < axes.count) {
        *axis += *axis < 0 ? axes.count : 0;
        return true;
    }
    if (!axes.count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "%s has no axis %d: it has no axes at all",
                        tensor->name, *axis);
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "%s has no axis %d; its %s [%s], so use 0 to %d, or -%d to -1", tensor->name,
                    *axis, domain == FSH_LOOP_DOMAIN ? "loops are" : "allocation domain is",
                    fsh_axes_text(arena, axes), axes.count - 1, axes.count);
}

bool fsh_resolve_position(const FshTensor *tensor, int *position, GError **error)
{
    int count = tensor->loop.count;
    if (*position < -count - 1 || *position > count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s has no position %d: it has %d loop%s, so use 0 to %d, or -%d to -1",
                        tensor->name, *position, count, count == 1 ? "" : "s", count, count + 1);
    *position += *position < 0 ? count + 1 : 0;
    return true;
}

static bool check_limits(const FshTensor *tensor, FshAxisList axes, GError **error)
{
    if (axes.count > FSH_MAX_RANK)
        return fsh_fail(error, FSH_ERROR_LIMIT,
                        "%s would have %d axes, and the limit is %d; merge some first",
                        tensor->name, axes.count, FSH_MAX_RANK);
    FshTensor trial = *tensor;
    trial.loop = axes;
    return fsh_tensor_fits(&trial) ||
           fsh_fail(error, FSH_ERROR_LIMIT,
                    "the size of %s would overflow 64 bits; use smaller split factors",
                    tensor->name);
}

static const FshTensor *deepest_producer(const FshTensor *tensor)
{
    const FshTensor *deepest = NULL;
    FSH_EACH (operand, tensor->definition->operands)
        if (operand.tensor &&
            (!deepest || fsh_shared_position(operand.tensor) > fsh_shared_position(deepest)))
            deepest = operand.tensor;
    return deepest;
}

static bool check_shared_loops(const FshTensor *tensor, FshAxisList loop, GError **error)
{
    int produced = MAX(tensor->produce_position, tensor->maybe_produce_position);
    int fixed = MAX(fsh_shared_position(tensor), produced);
    int kept = fixed ? fsh_common_loops(tensor->root, tensor->loop, tensor->root, loop) : 0;
    while (loop.items && kept < MIN(fixed, loop.count) &&
           loop.items[kept] == tensor->loop.items[kept])
        kept++;
    if (kept >= fixed)
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshTensor *inlined =
        kept < fsh_shared_position(tensor) ? tensor : deepest_producer(tensor);
    const char *cause =
        fsh_arena_printf(arena, "%s is inlined at %d%s", inlined == tensor ? "it" : inlined->name,
                         fsh_shared_position(inlined), fsh_cite(arena, inlined->inlined_by));
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "cannot change loop %d of %s, which other tensors share: %s; transform before "
                    "inlining%s",
                    kept, tensor->name, cause,
                    fixed < tensor->loop.count
                        ? fsh_arena_printf(arena, ", or only the axes from %d on", fixed)
                        : "");
}

bool fsh_set_loops(FshFusion *fusion, FshTensor *tensor, FshAxisList loop, GError **error)
{
    if (!check_limits(tensor, loop, error) || !check_shared_loops(tensor, loop, error))
        return false;
    for (int i = 0; i < 2; i++)
        if (tensor->swizzle[i] && fsh_axis_position(loop, tensor->swizzle[i]) < 0)
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "cannot transform loop %d of %s, which is swizzled; swizzle last",
                            fsh_axis_position(tensor->loop, tensor->swizzle[i]), tensor->name);
    tensor->loop = FSH_COPY_LIST(fusion->arena, loop);
    fsh_step_origins(fusion, tensor)->loops = fsh_present_step(fusion);
    fsh_forget_graph(fusion);
    return true;
}

void fsh_set_allocation(FshFusion *fusion, FshTensor *tensor, FshAxisList axes)
{
    tensor->allocation = FSH_COPY_LIST(fusion->arena, axes);
    tensor->has_allocation = true;
    fsh_step_origins(fusion, tensor)->allocation = fsh_present_step(fusion);
    fsh_forget_graph(fusion);
}

static bool set_domain(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain,
                       FshAxisList axes, GError **error)
{
    if (domain == FSH_LOOP_DOMAIN)
        return fsh_set_loops(fusion, tensor, axes, error);
    if (!check_limits(tensor, axes, error))
        return false;
    fsh_set_allocation(fusion, tensor, axes);
    return true;
}

/* Puts the outputs where the first of the inputs was. */
static bool apply(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain,
                  const FshTransform *transform, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisList before = axes_of(tensor, domain);
    FshAxisList after = {0};
    int placed = 0;
    FSH_EACH (axis, before) {
        if (axis != transform->inputs[0] && axis != transform->inputs[transform->input_count - 1]) {
            FSH_PUSH(arena, after, axis);
            continue;
        }
        for (; placed < transform->output_count; placed++)
            FSH_PUSH(arena, after, transform->outputs[placed]);
    }
    return set_domain(fusion, tensor, domain, after, error);
}

static bool check_serial(const FshTensor *tensor, int axis, const char *verb,
                         const char *participle, GError **error)
{
    FshParallelType type = tensor->loop.items[axis]->parallel;
    return type == FSH_SERIAL ||
           fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "cannot %s %s[%d], which is %s: only a serial axis can be %s; %s before "
                    "parallelizing, or `parallelize %s %d serial`",
                    verb, tensor->name, axis, fsh_parallel_type_name(type), participle, verb,
                    tensor->name, axis);
}

bool fsh_split(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain, int axis,
               int64_t factor, bool factor_is_inner, GError **error)
{
    if (!fsh_resolve_axis(tensor, domain, &axis, error))
        return false;
    if (factor < 1)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "cannot split by %" PRId64 "; use 1 or more",
                        factor);
    FshAxis *input = axes_of(tensor, domain).items[axis];
    if (domain == FSH_LOOP_DOMAIN && !check_serial(tensor, axis, "split", "split", error))
        return false;
    const FshScalar *scalar = fsh_integer(fusion->scalars, factor);
    return apply(fusion, tensor, domain,
                 fsh_axis_split(&fusion->factory, input, scalar, factor_is_inner), error);
}

bool fsh_check_merge(const FshAxis *outer, const FshAxis *inner, GError **error)
{
    g_assert(outer && inner);
    if ((outer->kind == FSH_AXIS_REDUCTION) == (inner->kind == FSH_AXIS_REDUCTION))
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "cannot merge %s with %s in %s: a reduction axis merges only with another "
                    "reduction axis, so keep the reduced and the kept axes in separate loops",
                    fsh_axis_text(arena, outer), fsh_axis_text(arena, inner), outer->tensor->name);
}

bool fsh_merge(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain, int outer,
               int inner, GError **error)
{
    if (!fsh_resolve_axis(tensor, domain, &outer, error) ||
        !fsh_resolve_axis(tensor, domain, &inner, error))
        return false;
    if (outer == inner)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot merge axis %d of %s with itself; name two different axes", outer,
                        tensor->name);
    FshAxis *a = axes_of(tensor, domain).items[outer];
    FshAxis *b = axes_of(tensor, domain).items[inner];
    if (domain == FSH_LOOP_DOMAIN && a->parallel != FSH_SERIAL && b->parallel != FSH_SERIAL)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot merge %s[%d] (%s) with %s[%d] (%s): one of them must be serial; "
                        "merge before parallelizing",
                        tensor->name, outer, fsh_parallel_type_name(a->parallel), tensor->name,
                        inner, fsh_parallel_type_name(b->parallel));
    return fsh_check_merge(a, b, error) &&
           apply(fusion, tensor, domain, fsh_axis_merge(&fusion->factory, a, b), error);
}

static bool fail_misfit(const FshTransform *model, const FshAxis *axis, const char *cause,
                        GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_fail(error, FSH_ERROR_SCHEDULE, "%s (%s) does not fit the transform (%s): %s",
                    fsh_axis_reference(arena, axis), fsh_axis_text(arena, axis),
                    fsh_transform_text(arena, model), cause);
}

static bool check_resizable(const FshAxis *axis, GError **error)
{
    if (axis->kind == FSH_AXIS_BROADCAST || (axis->kind == FSH_AXIS_ITERATION && !axis->expanded))
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_fail(error, FSH_ERROR_SCHEDULE, "cannot resize %s (%s), which %s",
                    fsh_axis_reference(arena, axis), fsh_axis_text(arena, axis),
                    axis->kind == FSH_AXIS_REDUCTION
                        ? "is reduced: every element along it counts"
                        : "is merged with an expanded broadcast; resize before merging");
}

/* A later `bind` must keep the extent what the output's kind says. */
static bool check_resized(FshFusion *fusion, const FshTransform *resize, GError **error)
{
    FshScalarPool *scalars = fusion->scalars;
    const FshAxis *output = resize->outputs[0];
    const FshScalar *size =
        fsh_scalar_binary(scalars, FSH_OP_ADD, fsh_axis_full_extent(resize->inputs[0]),
                          fsh_scalar_binary(scalars, FSH_OP_ADD, resize->left, resize->right));
    if (output->kind == FSH_AXIS_BROADCAST
            ? fsh_require(fusion, size, FSH_EQUALS, output->extent,
                          "a loop resized to 1 became a broadcast")
            : fsh_require(fusion, fsh_integer(scalars, 0), FSH_AT_MOST, size,
                          "a resized loop has no negative extent"))
        return true;
    return fail_misfit(resize, resize->inputs[0], "it would cut off more than there is", error);
}

bool fsh_resize(FshFusion *fusion, FshTensor *tensor, int axis, int64_t left, int64_t right,
                GError **error)
{
    if (!fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &axis, error) ||
        !check_serial(tensor, axis, "resize", "resized", error) ||
        !check_resizable(tensor->loop.items[axis], error))
        return false;
    if (left == 0 && right == 0)
        return true;
    const FshTransform *resize =
        fsh_axis_resize(&fusion->factory, tensor->loop.items[axis],
                        fsh_integer(fusion->scalars, left), fsh_integer(fusion->scalars, right));
    return check_resized(fusion, resize, error) &&
           apply(fusion, tensor, FSH_LOOP_DOMAIN, resize, error);
}

/* What is undone must have lost nothing, or the loops would miss elements or repeat them. */
static bool check_undoable(FshFusion *fusion, const FshTransform *model, FshAxis *const *results,
                           GError **error)
{
    for (int i = 0; i < model->output_count; i++)
        if (!fsh_require(fusion, results[i]->extent, FSH_EQUALS, model->outputs[i]->extent,
                         "a transform is undone on axes like its own results"))
            return fail_misfit(model, results[i], "its result has another extent", error);
    if (model->kind != FSH_SPLIT)
        return true;
    const FshScalar *product =
        fsh_scalar_binary(fusion->scalars, FSH_OP_MUL, results[0]->extent, results[1]->extent);
    return fsh_require(fusion, product, FSH_EQUALS, model->inputs[0]->extent,
                       "only an even split can be undone") ||
           fail_misfit(model, results[0], "only an even split can be undone", error);
}

FshTransform *fsh_make_like(FshFusion *fusion, const FshTransform *model, FshAxis *const *axes,
                            bool is_backward, GError **error)
{
    if (model->kind == FSH_RESIZE ? !check_resizable(axes[0], error)
                                  : (model->kind == FSH_MERGE) != is_backward &&
                                        !fsh_check_merge(axes[0], axes[1], error))
        return NULL;
    if (is_backward)
        return check_undoable(fusion, model, axes, error)
                   ? fsh_transform_undo(&fusion->factory, model, axes)
                   : NULL;
    FshTransform *made = fsh_transform_repeat(&fusion->factory, model, axes);
    if (model->kind != FSH_RESIZE)
        return made;
    if (axes[0]->kind != FSH_AXIS_BROADCAST)
        return check_resized(fusion, made, error) ? made : NULL;
    /* A broadcast is one element however far it is expanded, and the model may have expanded it. */
    made->outputs[0]->kind =
        model->outputs[0]->kind == FSH_AXIS_BROADCAST ? FSH_AXIS_BROADCAST : FSH_AXIS_ITERATION;
    made->outputs[0]->extent = model->outputs[0]->extent;
    return made;
}

/* Whether `axes` are the outputs of the tensor's own transform like `model`. */
static bool come_from_like(FshAxis *const *axes, const FshTransform *model)
{
    const FshTransform *own = axes[0]->definition;
    return own && own->outputs[0] == axes[0] && own->outputs[1] == axes[1] &&
           fsh_transforms_alike(own, model) &&
           fsh_size(own->inputs[0]->extent) == fsh_size(model->inputs[0]->extent);
}

static bool take_back(FshFusion *fusion, FshTensor *tensor, const FshTransform *own, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisList loop = {0};
    FSH_EACH (axis, tensor->loop) {
        for (int i = 0; axis == own->outputs[0] && i < own->input_count; i++)
            FSH_PUSH(arena, loop, own->inputs[i]);
        if (axis->definition != own)
            FSH_PUSH(arena, loop, axis);
    }
    return fsh_set_loop_base(fusion, tensor, loop, error);
}

bool fsh_transform_like(FshFusion *fusion, FshTensor *tensor, const FshTransform *model,
                        FshIntList positions, bool is_backward, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    int count = is_backward ? model->output_count : model->input_count;
    FshAxis *axes[2] = {0};
    for (int i = 0; i < MIN(count, positions.count); i++) {
        int axis = positions.items[i];
        if (!fsh_resolve_axis(tensor, FSH_LOOP_DOMAIN, &axis, error) ||
            !check_serial(tensor, axis, "transform", "transformed", error))
            return false;
        axes[i] = tensor->loop.items[axis];
    }
    if (positions.count != count || axes[0] == axes[1])
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "%s this transform (%s) takes %s of %s",
                        is_backward ? "undoing" : "repeating", fsh_transform_text(arena, model),
                        count == 1 ? "one loop" : "two different loops", tensor->name);
    if (is_backward && come_from_like(axes, model))
        return take_back(fusion, tensor, axes[0]->definition, error);
    const FshTransform *made = fsh_make_like(fusion, model, axes, is_backward, error);
    return made && apply(fusion, tensor, FSH_LOOP_DOMAIN, made, error);
}

bool fsh_reorder(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain, FshMoveList moves,
                 GError **error)
{
    FshAxisList before = axes_of(tensor, domain);
    FshAxis *after[FSH_MAX_RANK] = {0};
    uint64_t moved = 0;
    FSH_EACH (move, moves) {
        if (!fsh_resolve_axis(tensor, domain, &move.from, error) ||
            !fsh_resolve_axis(tensor, domain, &move.to, error))
            return false;
        if (moved & fsh_bit(move.from))
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "axis %d of %s is moved twice; give each axis one new place", move.from,
                            tensor->name);
        if (after[move.to])
            return fsh_fail(error, FSH_ERROR_SCHEDULE,
                            "two axes of %s are moved to place %d; give each its own", tensor->name,
                            move.to);
        moved |= fsh_bit(move.from);
        after[move.to] = before.items[move.from];
    }
    for (int from = 0, to = 0; from < before.count; from++) {
        if (moved & fsh_bit(from))
            continue;
        while (after[to])
            to++;
        after[to] = before.items[from];
    }
    return set_domain(fusion, tensor, domain, (FshAxisList){after, before.count, 0}, error);
}
