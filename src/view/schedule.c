/* Shows what a statement changed, and reads out the recorded limit of inlining. */
#include "view/schedule.h"

#include "idmodel/explain.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "schedule/inline_text.h"
#include "schedule/state.h"

enum { MOST_TENSORS_SHOWN = 12 };

static uint64_t mix(uint64_t digest, int value)
{
    return (digest ^ (uint64_t)value) * UINT64_C(0x100000001B3);
}

static uint64_t digest_of(const FshTensor *tensor)
{
    uint64_t digest = mix(mix(1, tensor->compute_at), tensor->memory);
    FSH_EACH (axis, tensor->loop)
        digest = mix(mix(mix(digest, axis->id), axis->parallel), axis->is_warp_padded);
    return digest;
}

uint64_t *fsh_schedule_digests(FshArena *arena, const FshFusion *fusion)
{
    uint64_t *digests = FSH_NEW_ARRAY(arena, uint64_t, fusion->tensors.count);
    FSH_EACH (tensor, fusion->tensors)
        digests[tensor->id] = digest_of(tensor);
    return digests;
}

void fsh_view_rescheduled(FshReply *reply, const FshFusion *fusion, const uint64_t *before)
{
    json_t *names = json_array();
    FSH_EACH (tensor, fusion->tensors) {
        if (digest_of(tensor) == before[tensor->id])
            continue;
        if (json_array_size(names) < MOST_TENSORS_SHOWN)
            fsh_say(reply, "%s", fsh_tensor_text(reply->arena, tensor));
        json_array_append_new(names, json_string(tensor->name));
    }
    if (!json_array_size(names))
        fsh_say(reply, "No tensor changed.");
    else if (json_array_size(names) > MOST_TENSORS_SHOWN)
        fsh_say(reply, "... and %zu more; `show` has them all.",
                json_array_size(names) - MOST_TENSORS_SHOWN);
    fsh_reply_set(reply, "changed", names);
}

void fsh_view_scheduled_tensor(FshReply *reply, const FshTensor *tensor)
{
    fsh_say(reply, "%s", fsh_tensor_text(reply->arena, tensor));
    if (tensor->has_allocation)
        fsh_say(reply, "  allocation: [%s]", fsh_axes_text(reply->arena, tensor->allocation));
    fsh_reply_set(reply, "changed", json_pack("[s]", tensor->name));
}

static const char *const rule_names[] = {
    [FSH_INLINE_WHOLE] = "none",
    [FSH_INLINE_INPUT] = "input",
    [FSH_INLINE_SEGMENT] = "segment",
    [FSH_INLINE_REDUCTION] = "reduction",
    [FSH_INLINE_PARALLEL] = "parallel_type",
    [FSH_INLINE_PERSISTENT] = "persistent",
    [FSH_INLINE_TWO_EXTENTS] = "two_extents",
    [FSH_INLINE_LOOKED_UP] = "looked_up",
    [FSH_INLINE_MISMATCH] = "mismatch",
    [FSH_INLINE_RESIZED] = "resized",
    [FSH_INLINE_CONSUMER_PARALLEL] = "consumer_parallel_type",
    [FSH_INLINE_TRAILING_BROADCAST] = "trailing_broadcast",
};

static json_t *axis_json(const FshAxis *axis)
{
    return axis ? json_integer(axis->number) : json_null();
}

static void set_limit_json(FshReply *reply, const FshTensor *tensor, const FshInlineLimit *limit,
                           const char *sentence)
{
    json_t *fields = json_pack(
        "{s:s, s:i, s:i, s:s, s:o, s:s?, s:o, s:s?, s:s?, s:s}", "tensor", tensor->name,
        "compute_at", tensor->compute_at, "limit", limit->position, "rule", rule_names[limit->rule],
        "axis", axis_json(limit->axis), "consumer", limit->consumer ? limit->consumer->name : NULL,
        "counterpart", axis_json(limit->counterpart), "reduction",
        limit->reduction ? limit->reduction->name : NULL, "statement",
        limit->origin ? limit->origin->text : NULL, "reason", sentence);
    json_object_update_new(reply->json, fields);
}

static void show_loops(FshReply *reply, const FshTensor *tensor)
{
    int position = tensor->compute_at;
    FshAxisList loop = tensor->loop;
    FshAxisList outer = {loop.items, position, position};
    FshAxisList inner = {position ? loop.items + position : loop.items, loop.count - position, 0};
    fsh_say(reply, "  %s[%s%s|%s%s]  shares the loops left of the bar", tensor->name,
            fsh_axes_text(reply->arena, outer), outer.count ? " " : "", inner.count ? " " : "",
            fsh_axes_text(reply->arena, inner));
}

/* Where the derivations of the two loops part, or NULL if that is not what stops inlining. */
static const char *difference_text(FshArena *arena, const FshIdModel *model,
                                   const FshInlineLimit *limit)
{
    const FshValGraph *graph = fsh_id_model_graph(model, FSH_MODE_PERMISSIVE);
    if (limit->rule != FSH_INLINE_MISMATCH || !fsh_graph_has(graph, limit->axis))
        return NULL;
    FSH_EACH (axis, limit->consumer->loop)
        if (axis != limit->counterpart && fsh_mapped(graph, axis, limit->axis))
            return fsh_arena_printf(arena, "the order is another: the consumer has that loop as %s",
                                    fsh_axis_mention(arena, axis));
    if (!limit->counterpart || !fsh_graph_has(graph, limit->counterpart) ||
        fsh_mapped(graph, limit->axis, limit->counterpart))
        return NULL;
    return fsh_not_mapped_text(arena, model, FSH_MODE_PERMISSIVE, limit->axis, limit->counterpart);
}

static void show_limit(FshReply *reply, const FshTensor *tensor, const FshInlineLimit *limit)
{
    if (tensor->compute_at < limit->position)
        fsh_say(reply, "`inline_most %s` would take it to %d, and stop there because %s.",
                tensor->name, limit->position, fsh_inline_rule_text(reply->arena, limit));
    else if (limit->origin)
        fsh_say(reply, "Position %d was asked for by %s.", limit->asked,
                fsh_origin_text(reply->arena, limit->origin));
    if (limit->axis && fsh_axis_position(limit->axis->tensor->loop, limit->axis) > limit->position)
        fsh_say(reply,
                "It stops at %d, before the broadcast %s[%d]: a last shared loop over a "
                "broadcast would only repeat the same value.",
                limit->position, tensor->name, limit->position);
}

void fsh_view_why_inline(FshReply *reply, const FshFusion *fusion, const FshIdModel *model,
                         const FshTensor *tensor)
{
    FshArena *arena = reply->arena;
    FshInlineLimit limit = fsh_inline_limit(fusion, tensor);
    const char *sentence = fsh_inline_limit_text(arena, fusion, tensor);
    const char *difference = difference_text(arena, model, &limit);
    const char *remedy = fsh_inline_remedy_text(arena, fusion, &limit);
    int present = fsh_present_inline_limit(fusion, tensor).position;
    set_limit_json(reply, tensor, &limit, sentence);
    fsh_reply_set(reply, "present_limit", json_integer(present));
    fsh_reply_set(reply, "difference", json_pack("s?", difference));
    fsh_reply_set(reply, "remedy", json_pack("s?", remedy));
    fsh_say(reply, "%s.", sentence);
    if (tensor->is_input)
        return;

    show_loops(reply, tensor);
    if (limit.consumer)
        fsh_say(reply, "  %s[%s]  the consumer", limit.consumer->name,
                fsh_axes_text(arena, limit.consumer->loop));
    if (present > limit.position) {
        fsh_say(reply, "The schedule has changed since: `inline_most %s` would now take it to %d.",
                tensor->name, present);
        return;
    }
    show_limit(reply, tensor, &limit);
    if (difference)
        fsh_say(reply, "They differ because %s.", difference);
    if (remedy)
        fsh_say(reply, "To go further, %s.", remedy);
    if (tensor->is_output && !fsh_dataflow(fusion)->consumers[tensor->id].count)
        fsh_say(
            reply,
            "Nothing reads this output, so no consumer shares its loops; ask about its producers.");
}
