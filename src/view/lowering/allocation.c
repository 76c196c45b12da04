/* `alloc`: each buffer's axes with their verdicts, its size, its place and its reuse. */
#include "ir/notation.h"
#include "view/lowering/words.h"
#include "view/table.h"

static const char *const rules[] = {
    [FSH_AXIS_KEPT] = "private",
    [FSH_AXIS_KEPT_FOR_THREADS] = "shared_across",
    [FSH_AXIS_KEPT_FOR_UNROLL] = "unrolled",
    [FSH_AXIS_INLINED] = "inlined",
    [FSH_AXIS_PARTITIONED] = "partitioned",
    [FSH_AXIS_REDUCED] = "reduction",
    [FSH_AXIS_IS_BROADCAST] = "broadcast",
    [FSH_AXIS_IS_UNIT] = "unit",
};

static const char *rule_text(FshArena *arena, const FshStorage *storage, FshDim dim)
{
    const FshTensor *tensor = storage->plan->tensor;
    const FshLoop *loop = dim.loop_position < 0 ? NULL : storage->plan->loops[dim.loop_position];
    const char *type = loop ? fsh_parallel_type_name(loop->type) : "";
    const char *memory = fsh_memory_name(storage->buffer->memory);
    switch (dim.verdict) {
    case FSH_AXIS_KEPT:
        if (storage->buffer->is_whole)
            return fsh_arena_printf(arena, "stride %" PRId64 "%s", fsh_size(dim.stride),
                                    dim.has_gap ? ", with a gap" : "");
        return loop ? "not inlined: all of it is live at once" : "no inlined loop matches it";
    case FSH_AXIS_KEPT_FOR_THREADS:
        return fsh_arena_printf(arena, "inlined, but all along %s use one %s buffer", type, memory);
    case FSH_AXIS_KEPT_FOR_UNROLL:
        return "inlined, but a buffer stays outside an unrolled loop";
    case FSH_AXIS_INLINED:
        return fsh_arena_printf(arena, "inlined: each trip uses the buffer again (%s)",
                                fsh_origin_text(arena, tensor->inlined_by));
    case FSH_AXIS_PARTITIONED:
        return fsh_arena_printf(arena, "each %s along %s has its own %s memory",
                                loop && fsh_is_block_type(loop->type) ? "block" : "thread", type,
                                memory);
    case FSH_AXIS_REDUCED:
        return "reduced: only the total is stored";
    case FSH_AXIS_IS_BROADCAST:
        return "a broadcast: one value serves the whole axis";
    default:
        return "its extent is 1";
    }
}

static const char *verdict_reason(FshArena *arena, const FshStorage *storage, FshDim dim)
{
    const char *reason = rule_text(arena, storage, dim);
    if (dim.loop_position < 0)
        return reason;
    const FshAxis *loop_axis = storage->plan->tensor->loop.items[dim.loop_position];
    if (loop_axis != dim.axis)
        return fsh_arena_printf(arena, "in the exact group of %s, %s",
                                fsh_axis_reference(arena, loop_axis), reason);
    if (fsh_verdict_keeps(dim.verdict) && fsh_size(dim.extent) != fsh_size(dim.axis->extent))
        return fsh_arena_printf(
            arena, "%s; its loop is promoted to %s", reason,
            fsh_axis_text(arena, storage->plan->loops[dim.loop_position]->promoted));
    return reason;
}

static const char *place_text(FshArena *arena, const FshStorage *storage)
{
    if (storage->buffer->is_whole)
        return "the whole tensor";
    return fsh_scope_text(arena, storage->scope);
}

static const char *reuse_text(FshArena *arena, const FshStorage *storage)
{
    const FshBuffer *buffer = storage->buffer;
    const char *other = storage->reuse.other ? storage->reuse.other->name : NULL;
    bool is_shared = buffer->memory == FSH_SHARED;
    switch (storage->reuse.kind) {
    case FSH_REUSE_SCALAR:
        return "is one register, not worth reusing";
    case FSH_REUSE_FIRST:
        return is_shared
                   ? "reuses nothing: it is the first shared buffer"
                   : fsh_arena_printf(arena, "reuses nothing: no earlier buffer is %s[%" PRId64 "]",
                                      fsh_dtype_name(buffer->dtype), buffer->size);
    case FSH_REUSE_TAKEN:
        return fsh_arena_printf(arena, "reuses %s, which is dead by %s", other,
                                is_shared ? "the barrier before its first write" : "then");
    case FSH_REUSE_LIVE:
        return fsh_arena_printf(
            arena, "cannot reuse %s%s", other,
            is_shared ? ": no barrier comes between the last use of that and its own first"
                      : ", which is still to be read");
    case FSH_REUSE_OUT_OF_SCOPE:
        return fsh_arena_printf(
            arena, "cannot reuse %s, which is in a loop or scope that it is not free in", other);
    case FSH_REUSE_NO_GAIN:
        return fsh_arena_printf(arena, "could reuse %s, but the total is no smaller for it", other);
    case FSH_REUSE_FORCED:
        return fsh_arena_printf(arena, "is forced onto %s", other);
    case FSH_REUSE_UNDECIDED:
        break;
    }
    if (buffer->storage)
        return fsh_arena_printf(arena, "is written over %s", buffer->storage->name);
    return buffer->memory == FSH_GLOBAL ? "has memory of its own" : "is never used, so takes none";
}

static json_t *storage_json(FshArena *arena, const FshStorage *storage)
{
    json_t *axes = FSH_JSON_ARRAY(
        dim, storage->verdicts,
        json_pack("{so sb sI ss ss}", "axis", fsh_named_axis_json(arena, dim.axis), "kept",
                  fsh_verdict_keeps(dim.verdict), "extent", (json_int_t)fsh_size(dim.extent),
                  "rule", rules[dim.verdict], "reason", verdict_reason(arena, storage, dim)));
    const FshBuffer *buffer = storage->buffer;
    return json_pack("{ss ss sI sI si si si so ss ss? ss}", "tensor", storage->plan->tensor->name,
                     "memory", fsh_memory_name(buffer->memory), "elements",
                     (json_int_t)storage->elements, "bytes", (json_int_t)fsh_buffer_bytes(buffer),
                     "position", storage->position, "stages", MAX(storage->plan->tensor->stages, 1),
                     "padding", storage->padding, "axes", axes, "place", place_text(arena, storage),
                     "reuses", buffer->storage ? buffer->storage->name : NULL, "reuse",
                     reuse_text(arena, storage));
}

static const char *shape_text(FshArena *arena, const FshStorage *storage)
{
    const char *shape = fsh_dims_text(arena, storage->dims);
    int stages = storage->plan->tensor->stages;
    if (stages && !storage->buffer->is_whole)
        shape = fsh_arena_printf(arena, "%d stages x %s", stages, shape);
    if (storage->padding)
        shape = fsh_arena_printf(arena, "%s, rows padded by %d", shape, storage->padding);
    return shape;
}

static void show_storage(FshReply *reply, const FshStorage *storage)
{
    FshArena *arena = reply->arena;
    const FshBuffer *buffer = storage->buffer;
    const FshTensor *tensor = storage->plan->tensor;
    fsh_say_wrapped(
        reply, fsh_arena_printf(arena, "%s: %s of %s memory (%s; %" PRId64 " bytes), %s",
                                buffer->name, fsh_count_text(arena, storage->elements, "element"),
                                fsh_memory_name(buffer->memory), shape_text(arena, storage),
                                fsh_buffer_bytes(buffer), place_text(arena, storage)));
    FshTable *table = fsh_table_new(reply, "", "", "", "", "", NULL);
    FSH_EACH (dim, storage->verdicts)
        fsh_table_row(table, "", fsh_axis_reference(arena, dim.axis),
                      fsh_axis_text(arena, dim.axis),
                      fsh_verdict_keeps(dim.verdict) ? "kept" : "excluded",
                      verdict_reason(arena, storage, dim));
    fsh_table_print(table);
    if (tensor->has_allocation && !buffer->is_whole)
        fsh_say_labelled(reply, "layout",
                         storage->follows_preset
                             ? "its allocation domain, from which inlined axes leave by exact group"
                             : "its loop axes; the allocation domain only guides their order, as "
                               "it is no reordering of them in shared memory");
    fsh_say_labelled(reply, "reuse ",
                     fsh_arena_printf(arena, "%s %s", buffer->name, reuse_text(arena, storage)));
}

void fsh_view_allocation(FshReply *reply, const FshLowering *lowering, const FshTensor *tensor)
{
    const FshTensorPlan *plan = fsh_plan_of(lowering, tensor);
    json_t *buffers = json_array();
    if (plan->global) {
        show_storage(reply, plan->global);
        json_array_append_new(buffers, storage_json(reply->arena, plan->global));
    }
    if (plan->has_working_copy) {
        if (plan->global)
            fsh_say_wrapped(reply, "Several threads or trips compute each element and only one "
                                   "writes it, so its consumers read a copy:");
        show_storage(reply, plan->working);
        json_array_append_new(buffers, storage_json(reply->arena, plan->working));
    }
    fsh_reply_set(reply, "buffers", buffers);
}

void fsh_view_allocations(FshReply *reply, const FshLowering *lowering, bool whole)
{
    FshArena *arena = reply->arena;
    json_t *buffers = json_array();
    FshTable *table = fsh_table_new(reply, "buffer", "memory", "elements", "shape", "place", NULL);
    int count = 0;
    FshKernelPlanList kernels = fsh_kernel_plans(lowering);
    FSH_EACH (kernel, kernels) {
        FSH_EACH (plan, kernel->plans) {
            const FshStorage *storage = plan->working;
            const FshBuffer *buffer = storage->buffer;
            if (reply->wants_json)
                json_array_append_new(buffers, storage_json(arena, storage));
            if (count++ >= FSH_SCREEN_ROWS && !whole)
                continue;
            const char *place = place_text(arena, storage);
            if (buffer->storage)
                place = fsh_arena_printf(arena, "%s; reuses %s", place, buffer->storage->name);
            fsh_table_row(table, buffer->name, fsh_memory_name(buffer->memory),
                          fsh_integer_text(arena, storage->elements), shape_text(arena, storage),
                          place);
        }
    }
    fsh_table_print(table);
    if (count > FSH_SCREEN_ROWS && !whole)
        fsh_say(reply, "... and %d more; `alloc all` shows them", count - FSH_SCREEN_ROWS);
    fsh_say(reply, "`alloc T` gives the reason for each axis.");
    fsh_reply_set(reply, "buffers", buffers);
}
