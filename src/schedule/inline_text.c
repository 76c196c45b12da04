#include "schedule/inline_text.h"

#include "ir/notation.h"
#include "schedule/axis_map.h"
#include "schedule/unmappable.h"

static const char *describe(FshArena *arena, const FshAxis *axis)
{
    int position = fsh_axis_position(axis->tensor->loop, axis);
    if (position < 0)
        return fsh_arena_printf(arena, "%s of %s", fsh_axis_text(arena, axis), axis->tensor->name);
    return fsh_arena_printf(arena, "%s[%d] (%s)", axis->tensor->name, position,
                            fsh_axis_text(arena, axis));
}

static const char *parallel_text(FshParallelType type)
{
    if (type == FSH_UNROLL)
        return "is unrolled, and best-effort inlining keeps an unrolled loop whole";
    if (type == FSH_GROUP)
        return "is grouped, so its reductions are done together";
    return type == FSH_BULK ? "is copied in bulk, all at once"
                            : "is vectorized, so its elements move all at once";
}

static const char *mismatch_text(FshArena *arena, const FshInlineLimit *limit, const char *axis,
                                 const char *consumer)
{
    if (!limit->counterpart)
        return fsh_arena_printf(arena, "its consumer %s has no loop left to match %s", consumer,
                                axis);
    return fsh_arena_printf(arena, "%s is not the loop that its consumer has in that place, %s",
                            axis, describe(arena, limit->counterpart));
}

const char *fsh_inline_rule_text(FshArena *arena, const FshInlineLimit *limit)
{
    const char *axis = limit->axis ? describe(arena, limit->axis) : "";
    const char *consumer = limit->consumer ? limit->consumer->name : "";
    switch (limit->rule) {
    case FSH_INLINE_WHOLE:
        return "that is all its loops";
    case FSH_INLINE_INPUT:
        return "it is an input, which the kernel does not compute";
    case FSH_INLINE_SEGMENT:
        return fsh_arena_printf(arena, "its consumer %s is in a later kernel", consumer);
    case FSH_INLINE_REDUCTION:
        return fsh_arena_printf(
            arena, "%s is a reduction, which must finish before its result is used", axis);
    case FSH_INLINE_PARALLEL:
        return fsh_arena_printf(arena, "%s %s", axis, parallel_text(limit->parallel));
    case FSH_INLINE_PERSISTENT:
        return fsh_arena_printf(arena,
                                "all of %s must be kept: the reduction %s runs over it, and %s "
                                "needs it again once that has finished",
                                axis, limit->reduction->name, consumer);
    case FSH_INLINE_TWO_EXTENTS:
        return fsh_arena_printf(
            arena,
            "%s holds a broadcast that is stretched both to %s and to %s, which cannot be one loop",
            axis, describe(arena, limit->resolvers[0]), describe(arena, limit->resolvers[1]));
    case FSH_INLINE_LOOKED_UP:
        return fsh_arena_printf(arena, "its consumer %s reads %s at computed indices", consumer,
                                axis);
    case FSH_INLINE_MISMATCH:
        return mismatch_text(arena, limit, axis, consumer);
    case FSH_INLINE_RESIZED:
        return fsh_arena_printf(arena, "its consumer %s slices or pads %s, so their indices differ",
                                consumer, axis);
    case FSH_INLINE_CONSUMER_PARALLEL:
        return fsh_arena_printf(arena, "its consumer's loop for %s, %s, %s", axis,
                                describe(arena, limit->counterpart),
                                parallel_text(limit->parallel));
    case FSH_INLINE_TRAILING_BROADCAST:
        return fsh_arena_printf(
            arena, "only broadcasts are left from %s on, and they would repeat the same value",
            axis);
    }
    g_assert_not_reached();
}

/* Whether a loop after `blocker` comes only from axes that nothing is known to hold back. */
static bool hides_a_free_loop(FshArena *arena, const FshFusion *fusion, const FshAxis *blocker)
{
    const FshTensor *tensor = blocker->tensor;
    int position = fsh_axis_position(tensor->loop, blocker);
    if (position < 0)
        return false;
    const uint64_t *sources = fsh_logical_sources(arena, tensor);
    uint64_t held = sources[position];
    for (int i = 0; i < tensor->logical.count; i++)
        held |= fsh_unmappable(fusion, tensor->logical.items[i]) ? fsh_bit(i) : 0;
    for (int i = position + 1; i < tensor->loop.count; i++)
        if (tensor->loop.items[i]->kind == FSH_AXIS_ITERATION && !(sources[i] & held))
            return true;
    return false;
}

#define REORDER_FIRST "reorder first, so that the loops which can be shared come before that one"

const char *fsh_inline_remedy_text(FshArena *arena, const FshFusion *fusion,
                                   const FshInlineLimit *limit)
{
    switch (limit->rule) {
    case FSH_INLINE_MISMATCH:
        return fsh_arena_printf(
            arena, "give %s and %s the same loops first, as `propagate %s` does",
            limit->axis->tensor->name, limit->consumer->name, limit->consumer->name);
    case FSH_INLINE_PARALLEL:
    case FSH_INLINE_CONSUMER_PARALLEL:
        return limit->parallel == FSH_UNROLL ? "use `inline_at` without best_effort"
                                             : "make that loop serial";
    case FSH_INLINE_RESIZED:
        if (hides_a_free_loop(arena, fusion, limit->axis))
            return REORDER_FIRST;
        return fsh_arena_printf(arena,
                                "give it the resized loop first, as `propagate_resize %s` does",
                                limit->consumer->name);
    case FSH_INLINE_REDUCTION:
    case FSH_INLINE_PERSISTENT:
    case FSH_INLINE_TWO_EXTENTS:
    case FSH_INLINE_LOOKED_UP:
        return hides_a_free_loop(arena, fusion, limit->axis) ? REORDER_FIRST : NULL;
    default:
        return NULL;
    }
}

const char *fsh_inline_limit_text(FshArena *arena, const FshFusion *fusion, const FshTensor *tensor)
{
    FshInlineLimit limit = fsh_inline_limit(fusion, tensor);
    const char *cause = fsh_inline_rule_text(arena, &limit);
    if (limit.was_taken_back)
        cause = fsh_arena_printf(arena, "its inlining was taken back (%s)",
                                 fsh_origin_text(arena, limit.origin));
    else if (tensor->compute_at < limit.position && limit.origin)
        cause = fsh_arena_printf(arena, "no statement asked for more (%s)",
                                 fsh_origin_text(arena, limit.origin));
    else if (tensor->compute_at < limit.position)
        cause = "no statement inlines it";
    else if (fsh_present_inline_limit(fusion, tensor).position > limit.position)
        cause = fsh_arena_printf(arena, "its loops allowed no more when it was last inlined (%s)",
                                 fsh_origin_text(arena, limit.origin));
    if (limit.asked > limit.position && tensor->compute_at > limit.position &&
        !limit.was_taken_back)
        return fsh_arena_printf(
            arena, "%s was forced to %d (%s), but should stop at %d, because %s", tensor->name,
            tensor->compute_at, fsh_origin_text(arena, limit.origin), limit.position,
            fsh_inline_rule_text(arena, &limit));
    const FshTensor *host = tensor->compute_with ? fsh_computed_with(fusion, tensor) : NULL;
    if (host)
        cause = fsh_arena_printf(
            arena, "%s; it is computed with %s up to %d, but kept for all those trips", cause,
            host->name, tensor->compute_with);
    if (limit.rule == FSH_INLINE_WHOLE && tensor->compute_at == limit.position)
        return fsh_arena_printf(arena, "%s is fully inlined: it has no loop of its own left",
                                tensor->name);
    if (!tensor->compute_at)
        return fsh_arena_printf(arena, "%s is not inlined, because %s", tensor->name, cause);
    return fsh_arena_printf(arena, "%s is not inlined past %d, because %s", tensor->name,
                            tensor->compute_at, cause);
}
