#include "view/fault.h"

#include "kernel/effects.h"
#include "view/code.h"

static const char *verb(const FshTouch *touch)
{
    return touch->is_write ? "writes" : "reads";
}

/* "thread 3 of block 0 reads T2[3, 5]" */
static const char *deed(const FshSourceMap *source_map, const FshTouch *touch)
{
    return fsh_arena_printf(source_map->arena, "%s %s %s",
                            fsh_thread_text(source_map, &touch->moment), verb(touch),
                            fsh_touched_text(source_map->arena, touch));
}

static void append_touch(const FshSourceMap *source_map, GString *text, const FshTouch *touch)
{
    const FshBuffer *buffer = touch->buffer;
    g_string_append_printf(text, "  the %s, at index %" PRId64 " of %s in %s memory:\n",
                           touch->is_write ? "write" : "read", touch->index, buffer->name,
                           fsh_memory_name(buffer->memory));
    fsh_append_source(source_map, text, &touch->moment);
}

static void tell_out_of_bounds(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    const FshTouch *touch = &fault->touch;
    const FshBuffer *buffer = touch->buffer;
    const int64_t *shape = buffer->shape;
    g_string_append(text, deed(source_map, touch));
    if (touch->rank > 0 && !fsh_is_within(touch->rank, shape, touch->coordinates)) {
        g_autofree char *sizes = fsh_shape_text(touch->rank, shape);
        g_string_append_printf(text, ", but %s has shape %s", touch->tensor->name, sizes);
    } else if (touch->index >= 0 && touch->index + touch->width <= buffer->size) {
        g_string_append_printf(text, ", past the end of %s",
                               buffer->storage ? buffer->storage->name : "shared memory");
    } else {
        g_string_append_printf(text, " at index %" PRId64, touch->index);
        if (touch->width > 1)
            g_string_append_printf(text, ", in a vector of %d", touch->width);
        g_string_append_printf(text, ", but %s holds %" PRId64 " elements", buffer->name,
                               buffer->size);
    }
}

static void tell_misaligned(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    const FshTouch *touch = &fault->touch;
    int bytes = touch->width * fsh_dtype_bytes(touch->buffer->dtype);
    g_string_append_printf(
        text, "%s as a vector of %d bytes, from an address that is not a multiple of %d",
        deed(source_map, touch), bytes, bytes);
}

static void tell_uninitialised(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    g_string_append_printf(text, "%s, which nothing has written", deed(source_map, &fault->touch));
}

static void tell_race(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    const FshTouch *touch = &fault->touch;
    const FshTouch *other = &fault->other;
    if (!fault->has_other) {
        g_string_append_printf(text, "%s while another thread uses it", deed(source_map, touch));
        return;
    }
    const char *element = fsh_touched_text(source_map->arena, other);
    bool is_same = strcmp(element, fsh_touched_text(source_map->arena, touch)) == 0;
    g_string_append_printf(text, "%s and %s %s %s%s, with no %s between them",
                           deed(source_map, touch), fsh_thread_text(source_map, &other->moment),
                           verb(other), is_same ? "it" : element,
                           is_same ? "" : " in the same place",
                           fault->is_in_flight ? "wait for the asynchronous copy"
                           : other->moment.block == touch->moment.block ? "barrier"
                                                                        : "grid barrier");
}

static void tell_divergence(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    const FshMoment *moment = &fault->touch.moment;
    bool is_barrier = fsh_effects(moment->stmt).together != FSH_WARP_SCOPE;
    g_string_append_printf(text, "%s reaches %s, but ", fsh_thread_text(source_map, moment),
                           is_barrier ? "a barrier" : "a statement that needs its whole warp");
    if (fault->has_other)
        g_string_append_printf(text, "%s does not",
                               fsh_thread_text(source_map, &fault->other.moment));
    else
        g_string_append(text, "the block's last warp is not whole");
}

static void tell_deadlock(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    g_string_append_printf(text, "%s waits for other blocks, and every one of those waits too",
                           fsh_thread_text(source_map, &fault->touch.moment));
}

static void tell_overwritten(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    g_string_append_printf(text, "%s after %s has put %s in the same place",
                           deed(source_map, &fault->touch),
                           fsh_thread_text(source_map, &fault->other.moment),
                           fsh_touched_text(source_map->arena, &fault->other));
}

static void tell_never_written(const FshSourceMap *source_map, GString *text, const FshFault *fault)
{
    g_string_append_printf(
        text, "no thread %swrites %s",
        fsh_is_nvfusers(source_map->program)
            ? fsh_arena_printf(source_map->arena, "of %s ",
                               fsh_whose_kernels_text(source_map->arena, source_map->program))
            : "",
        fsh_touched_text(source_map->arena, &fault->touch));
}

const char *fsh_fault_text(const FshSourceMap *source_map, const FshFault *fault)
{
    static void (*const tellers[])(const FshSourceMap *, GString *, const FshFault *) = {
        [FSH_FAULT_OUT_OF_BOUNDS] = tell_out_of_bounds, [FSH_FAULT_MISALIGNED] = tell_misaligned,
        [FSH_FAULT_UNINITIALISED] = tell_uninitialised, [FSH_FAULT_RACE] = tell_race,
        [FSH_FAULT_DIVERGENCE] = tell_divergence,       [FSH_FAULT_OVERWRITTEN] = tell_overwritten,
        [FSH_FAULT_NEVER_WRITTEN] = tell_never_written, [FSH_FAULT_DEADLOCK] = tell_deadlock,
    };
    g_autoptr(GString) text = g_string_new(fsh_fault_name(fault->kind));
    g_string_append(text, ": ");
    tellers[fault->kind](source_map, text, fault);
    g_string_append_c(text, '\n');
    if (fault->kind == FSH_FAULT_DIVERGENCE || fault->kind == FSH_FAULT_DEADLOCK)
        fsh_append_source(source_map, text, &fault->touch.moment);
    else if (fault->touch.moment.stmt)
        append_touch(source_map, text, &fault->touch);
    if (fault->has_other && fault->other.buffer)
        append_touch(source_map, text, &fault->other);
    return fsh_arena_strdup(source_map->arena, g_strchomp(text->str));
}

json_t *fsh_fault_json(const FshSourceMap *source_map, const FshFault *fault)
{
    return json_pack("{ss so so*}", "kind", fsh_fault_name(fault->kind), "at",
                     fsh_touch_json(source_map, &fault->touch), "other",
                     fault->has_other ? fsh_touch_json(source_map, &fault->other) : NULL);
}

const char *fsh_wrong_value_text(const FshSourceMap *source_map, const FshWrongValue *wrong,
                                 FshValue expected)
{
    FshArena *arena = source_map->arena;
    const FshTouch *touch = &wrong->touch;
    const char *element = fsh_touched_text(arena, touch);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text,
                           "the first wrong value is %s: %s %s %s, but the reference has %s\n",
                           element, fsh_thread_text(source_map, &touch->moment), verb(touch),
                           fsh_number_text(arena, touch->value), fsh_number_text(arena, expected));
    append_touch(source_map, text, touch);
    if (wrong->has_writer) {
        g_string_append_printf(text, "  that place was last written as %s, by %s:\n",
                               fsh_touched_text(arena, &wrong->writer),
                               fsh_thread_text(source_map, &wrong->writer.moment));
        fsh_append_source(source_map, text, &wrong->writer.moment);
    }
    return fsh_arena_strdup(arena, g_strchomp(text->str));
}

json_t *fsh_wrong_value_json(const FshSourceMap *source_map, const FshWrongValue *wrong,
                             FshValue expected)
{
    return json_pack("{so so so so*}", "at", fsh_touch_json(source_map, &wrong->touch), "value",
                     fsh_number_json(wrong->touch.value), "expected", fsh_number_json(expected),
                     "writer",
                     wrong->has_writer ? fsh_touch_json(source_map, &wrong->writer) : NULL);
}
