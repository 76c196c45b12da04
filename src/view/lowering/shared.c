/* `smem`: the shared-memory planner's stages. */
#include "view/lowering/words.h"
#include "view/table.h"

static const char *size_text(FshArena *arena, const FshLowering *lowering, const FshBuffer *buffer)
{
    const char *dtype = fsh_dtype_name(buffer->dtype);
    const FshTensor *tensor = fsh_buffer_tensor(fsh_lowering_program(lowering), buffer);
    if (!tensor)
        return fsh_arena_printf(arena, "%s %s of scratch", fsh_integer_text(arena, buffer->size),
                                dtype);
    const FshStorage *storage = fsh_plan_of(lowering, tensor)->working;
    const char *text = fsh_arena_printf(arena, "%s %s", fsh_dims_text(arena, storage->dims), dtype);
    if (storage->padding)
        text = fsh_arena_printf(arena, "%s, rows + %d", text, storage->padding);
    if (tensor->stages)
        text = fsh_arena_printf(arena, "%s, %d stages", text, tensor->stages);
    return text;
}

static json_t *show_buffer(FshReply *reply, FshTable *table, const FshLowering *lowering,
                           const FshKernelPlan *plan, int index)
{
    FshArena *arena = reply->arena;
    const FshBuffer *buffer = plan->kernel->shared.items[index];
    const FshPlacedBuffer *place = &plan->shared_places[index];
    const FshLoop *spanned = plan->shared_lives[index].spanned_loop;
    FshTextList neighbours = {0};
    json_t *names = json_array();
    FSH_EACH (neighbour, place->neighbours) {
        FSH_PUSH(arena, neighbours, plan->kernel->shared.items[neighbour]->name);
        json_array_append_new(names, json_string(FSH_LAST(neighbours)));
    }
    const char *live =
        fsh_arena_printf(arena, "[%d, %d)%s%s", place->first, place->last,
                         spanned ? " all of " : "", spanned ? spanned->variable->name : "");
    fsh_table_row(table, buffer->name, fsh_integer_text(arena, place->bytes), live,
                  fsh_integer_text(arena, place->first_offset),
                  neighbours.count ? fsh_enumerate(arena, neighbours) : "-",
                  fsh_integer_text(arena, place->colour), fsh_integer_text(arena, buffer->offset),
                  size_text(arena, lowering, buffer));
    const FshTensor *tensor = fsh_buffer_tensor(fsh_lowering_program(lowering), buffer);
    const FshStorage *storage = tensor ? fsh_plan_of(lowering, tensor)->working : NULL;
    return json_pack("{ss sI si si si s[ii] sI so si sI}", "name", buffer->name, "bytes",
                     (json_int_t)place->bytes, "alignment", place->alignment, "padding",
                     storage ? storage->padding : 0, "stages", storage ? MAX(tensor->stages, 1) : 1,
                     "live", place->first, place->last, "first_offset",
                     (json_int_t)place->first_offset, "interferes", names, "colour", place->colour,
                     "offset", (json_int_t)buffer->offset);
}

static json_t *show_kernel(FshReply *reply, const FshLowering *lowering, const FshKernelPlan *plan,
                           const FshArch *arch)
{
    const FshKernel *kernel = plan->kernel;
    json_t *buffers = json_array();
    fsh_say_kernel(reply, lowering, plan);
    if (kernel->shared.count == 0) {
        fsh_say(reply, "no shared memory; %s allows %" PRId64 " bytes a block", arch->name,
                arch->shared_bytes_per_block);
    } else {
        fsh_say(reply,
                "%" PRId64 " bytes in all; the lower bound is %" PRId64 ", and %s allows %" PRId64,
                kernel->shared_bytes, plan->shared_placement.lower_bound, arch->name,
                arch->shared_bytes_per_block);
        FshTable *table = fsh_table_new(reply, "buffer", "bytes", "live", "first at", "interferes",
                                        "colour", "offset", "holds", NULL);
        for (int i = 0; i < kernel->shared.count; i++)
            json_array_append_new(buffers, show_buffer(reply, table, lowering, plan, i));
        fsh_table_print(table);
    }
    if (kernel->shared_bytes > arch->shared_bytes_per_block)
        fsh_say_labelled(reply, "too much:", kernel->largest_shared);
    return json_pack("{ss sI sI so}", "name", kernel->name, "bytes",
                     (json_int_t)kernel->shared_bytes, "lower_bound",
                     (json_int_t)plan->shared_placement.lower_bound, "buffers", buffers);
}

void fsh_view_shared_memory(FshReply *reply, const FshLowering *lowering, const FshArch *arch)
{
    json_t *kernels = json_array();
    FshKernelPlanList plans = fsh_kernel_plans(lowering);
    FSH_EACH (plan, plans)
        json_array_append_new(kernels, show_kernel(reply, lowering, plan, arch));
    fsh_reply_set(reply, "kernels", kernels);
    fsh_reply_set(reply, "limit", json_integer(arch->shared_bytes_per_block));
}
