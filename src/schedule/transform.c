/* Checks and applies the transforms that a script asks for by position. */
#include "schedule/transform.h"

#include "base/limits.h"
#include "ir/constraint.h"
#include "ir/notation.h"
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
        if (operand.tensor && (!deepest || operand.tensor->compute_at > deepest->compute_at))
            deepest = operand.tensor;
    return deepest;
}

static bool check_shared_loops(const FshTensor *tensor, FshAxisList loop, GError **error)
{
    int fixed = MAX(tensor->compute_at, tensor->produce_position);
    int kept = fixed ? fsh_common_loops(tensor->root, tensor->loop, tensor->root, loop) : 0;
    if (kept >= fixed)
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshTensor *inlined = kept < tensor->compute_at ? tensor : deepest_producer(tensor);
    const char *cause =
        fsh_arena_printf(arena, "%s is inlined at %d%s", inlined == tensor ? "it" : inlined->name,
                         inlined->compute_at, fsh_cite(arena, inlined->inlined_by));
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
    return true;
}

void fsh_set_allocation(FshFusion *fusion, FshTensor *tensor, FshAxisList axes)
{
    tensor->allocation = FSH_COPY_LIST(fusion->arena, axes);
    tensor->has_allocation = true;
    fsh_step_origins(fusion, tensor)->allocation = fsh_present_step(fusion);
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

bool fsh_split(FshFusion *fusion, FshTensor *tensor, FshScheduledDomain domain, int axis,
               int64_t factor, bool factor_is_inner, GError **error)
{
    if (!fsh_resolve_axis(tensor, domain, &axis, error))
        return false;
    if (factor < 1)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "cannot split by %" PRId64 "; use 1 or more",
                        factor);
    FshAxis *input = axes_of(tensor, domain).items[axis];
    if (domain == FSH_LOOP_DOMAIN && input->parallel != FSH_SERIAL)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot split %s[%d], which is %s: only a serial axis can be split; split "
                        "before parallelizing, or `parallelize %s %d serial`",
                        tensor->name, axis, fsh_parallel_type_name(input->parallel), tensor->name,
                        axis);
    const FshScalar *scalar = fsh_integer(fusion->scalars, factor);
    return apply(fusion, tensor, domain,
                 fsh_axis_split(&fusion->factory, input, scalar, factor_is_inner), error);
}

bool fsh_check_merge(const FshAxis *outer, const FshAxis *inner, GError **error)
{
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
