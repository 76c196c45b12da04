#include "schedule/loop_base.h"

#include "ir/notation.h"
#include "schedule/axis_map.h"
#include "schedule/transform.h"

static bool take(FshAxisList *axes, const FshAxis *axis)
{
    int position = fsh_axis_position(*axes, axis);
    if (position < 0)
        return false;
    g_assert(axes->items);
    axes->items[position] = axes->items[--axes->count];
    return true;
}

static bool is_broadcast(const FshAxis *axis)
{
    return axis->kind == FSH_AXIS_BROADCAST;
}

/* Puts the transform's outputs in the place of its inputs. */
static bool play(FshArena *arena, FshAxisList *axes, const FshTransform *transform)
{
    for (int i = 0; i < transform->input_count; i++)
        if (!take(axes, transform->inputs[i]))
            return false;
    for (int i = 0; i < transform->output_count; i++)
        FSH_PUSH(arena, *axes, transform->outputs[i]);
    return true;
}

/* Whether the two hold the same axes, once each, apart from broadcasts. It uses `made` up. */
static bool differ_in_broadcasts_only(FshAxisList made, FshAxisList wanted)
{
    return FSH_ALL(axis, wanted, take(&made, axis) || is_broadcast(axis)) &&
           FSH_ALL(axis, made, is_broadcast(axis));
}

/* An rfactor's transforms part what is kept from what is reduced, and a broadcast has no loop from
 * which to reach the elements that a resize makes of it. */
static bool may_lie_ahead(const FshTensor *tensor, const FshTransform *transform)
{
    return transform->kind == FSH_RESIZE ? !is_broadcast(transform->inputs[0])
                                         : tensor->definition->kind == FSH_RESHAPE;
}

/* Whether the tensor's own transforms, or none, use up `base` to make the logical domain. */
static bool leads_to_logical(FshArena *arena, const FshTensor *tensor, FshAxisList base)
{
    FshTransformList transforms = fsh_transforms_between(arena, base, tensor->logical);
    FSH_EACH (transform, transforms) {
        bool is_needed = transform->kind != FSH_RESIZE || !is_broadcast(transform->outputs[0]);
        if (!(may_lie_ahead(tensor, transform) && play(arena, &base, transform)) && is_needed)
            return false;
    }
    return differ_in_broadcasts_only(base, tensor->logical);
}

bool fsh_covers_tensor(const FshTensor *tensor, FshAxisList axes)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisList defining = fsh_defining_axes(arena, tensor);
    FshTransformList transforms = fsh_transforms_between(arena, defining, axes);
    FshAxisMap used = {.arena = arena};
    FSH_EACH (axis, axes) {
        if (fsh_axis_map_get(&used, axis))
            return false;
        fsh_axis_map_add(&used, axis);
    }
    FSH_EACH (transform, transforms)
        for (int i = 0; i < transform->input_count; i++)
            fsh_axis_map_add(&used, transform->inputs[i]);

    FshAxisList base = FSH_SELECT(arena, axis, defining, fsh_axis_map_get(&used, axis));
    FshAxisList made = FSH_COPY_LIST(arena, base);
    FSH_EACH (entry, used.entries)
        if (fsh_is_added(entry.key))
            FSH_PUSH(arena, made, entry.key);
    return FSH_ALL(transform, transforms, play(arena, &made, transform)) &&
           FSH_ALL(axis, axes, take(&made, axis)) && FSH_ALL(axis, made, is_broadcast(axis)) &&
           leads_to_logical(arena, tensor, base);
}

static FshAxis *add_axis(FshFusion *fusion, FshTensor *tensor, bool is_broadcast,
                         const FshScalar *extent, GError **error)
{
    if (!tensor->definition || tensor->definition->outputs.count > 1)
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "%s is %s, so it cannot loop over an axis that it lacks", tensor->name,
                             tensor->definition ? "a result of a Welford" : "an input");
    FshAxis *axis = fsh_axis_new(&fusion->factory, tensor,
                                 is_broadcast ? FSH_AXIS_BROADCAST : FSH_AXIS_ITERATION, extent);
    axis->is_hand_made = true;
    return axis;
}

FshAxis *fsh_borrow_axis(FshFusion *fusion, FshTensor *tensor, FshAxis *lender, GError **error)
{
    FshAxis *axis = add_axis(fusion, tensor, is_broadcast(lender), lender->extent, error);
    if (!axis)
        return NULL;
    axis->expanded = lender->expanded;
    FSH_PUSH(fusion->arena, fusion->loans, (FshLoan){axis, lender, fusion->factory.origin});
    return axis;
}

bool fsh_set_loop_base(FshFusion *fusion, FshTensor *tensor, FshAxisList axes, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisList loop = {0};
    FSH_EACH (axis, axes) {
        FSH_PUSH(arena, loop,
                 axis->tensor == tensor ? axis : fsh_borrow_axis(fusion, tensor, axis, error));
        if (!FSH_LAST(loop))
            return false;
    }
    if (fsh_covers_tensor(tensor, loop))
        return fsh_set_loops(fusion, tensor, loop, error);
    return fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "[%s] cannot be the loops of %s; they must be its logical axes [%s], or axes "
                    "that just those are made from or into",
                    fsh_axes_text(arena, axes), tensor->name,
                    fsh_axes_text(arena, tensor->logical));
}

bool fsh_add_loop(FshFusion *fusion, FshTensor *tensor, int position, int64_t extent,
                  bool is_broadcast, GError **error)
{
    if (!fsh_resolve_position(tensor, &position, error))
        return false;
    if (extent < 1)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cannot add a loop of %" PRId64 " trips; use 1 or more", extent);
    FshAxis *added =
        add_axis(fusion, tensor, is_broadcast, fsh_integer(fusion->scalars, extent), error);
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshAxisList loop = FSH_TABULATE(FshAxisList, arena, i, tensor->loop.count + 1,
                                    i == position ? added : tensor->loop.items[i - (i > position)]);
    return added && fsh_set_loops(fusion, tensor, loop, error);
}

FshAxis *fsh_find_lender(const FshAxis *added, FshAxisList loop, FshAxisList other)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < MIN(loop.count, other.count); i++)
        g_hash_table_insert(twins, loop.items[i], other.items[i]);
    FshTransformList history = fsh_axis_history(arena, loop);
    for (int at = history.count - 1; at >= 0; at--) {
        const FshTransform *ours = history.items[at];
        const FshAxis *twin = g_hash_table_lookup(twins, ours->outputs[0]);
        const FshTransform *theirs = twin ? twin->definition : NULL;
        for (int i = 0; theirs && theirs->kind == ours->kind && i < ours->input_count; i++)
            g_hash_table_insert(twins, ours->inputs[i], theirs->inputs[i]);
    }
    return g_hash_table_lookup(twins, added);
}
