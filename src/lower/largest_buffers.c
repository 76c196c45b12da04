#include "lower/largest_buffers.h"

#include "ir/notation.h"

enum { BUFFERS_NAMED = 3 };

FSH_DEFINE_ORDER(largest_first, FshTensorPlan *, plan, -fsh_buffer_bytes(plan->working->buffer))

static void describe(FshArena *arena, GString *text, const FshStorage *storage)
{
    g_string_append_printf(text, "%s%s takes %" G_GINT64_FORMAT " bytes", text->len ? ", " : "",
                           storage->buffer->name, fsh_buffer_bytes(storage->buffer));
    const char *separator = " for";
    FSH_EACH (dim, storage->dims) {
        g_string_append_printf(text, "%s %s (%" G_GINT64_FORMAT ")", separator,
                               fsh_axis_reference(arena, dim.axis), fsh_size(dim.extent));
        separator = " x";
    }
    if (storage->plan->tensor->stages)
        g_string_append_printf(text, " in %d stages", storage->plan->tensor->stages);
}

const char *fsh_largest_buffers(FshLowering *lowering, FshMemory memory)
{
    FshArena *arena = lowering->arena;
    FshTensorPlanList plans =
        FSH_SELECT(arena, plan, lowering->kernel->plans,
                   plan->working->buffer->memory == memory && !plan->working->buffer->is_scalar);
    if (plans.count == 0)
        return "scratch takes it all";
    qsort(plans.items, (size_t)plans.count, sizeof(FshTensorPlan *), largest_first);

    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < MIN(plans.count, BUFFERS_NAMED); i++)
        describe(arena, text, plans.items[i]->working);
    return fsh_arena_strdup(arena, text->str);
}
