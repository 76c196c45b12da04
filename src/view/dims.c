/* The parallel dimension map of each kernel, and the launch shape that follows from it. */
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "view/model.h"
#include "view/model_words.h"
#include "view/table.h"

enum { LAUNCH_RANK = 3, MOST_AXES_SHOWN = 3 };

static int64_t launch_size(const FshParallelDims *dims, int type)
{
    return fsh_size(dims->types[type].launched);
}

static const char *shape_text(FshArena *arena, const FshParallelDims *dims, int first)
{
    return fsh_arena_printf(arena, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                            launch_size(dims, first), launch_size(dims, first + 1),
                            launch_size(dims, first + 2));
}

static json_t *shape_json(const FshParallelDims *dims, int first)
{
    return FSH_JSON_TABULATE(i, LAUNCH_RANK, json_integer(launch_size(dims, first + i)));
}

static const char *mentions(FshArena *arena, FshAxisList axes)
{
    FshTextList phrases = FSH_TABULATE(FshTextList, arena, i, MIN(axes.count, MOST_AXES_SHOWN),
                                       fsh_axis_mention(arena, axes.items[i]));
    return fsh_enumerate_some(arena, phrases, axes.count);
}

static const char *verdict(FshArena *arena, const FshParallelDim *dim)
{
    if (fsh_size(dim->launched) < fsh_size(dim->size))
        return fsh_arena_printf(arena, "not launched: the kernel has no loop over %s",
                                mentions(arena, dim->axes));
    if (dim->fixed_width > fsh_size(dim->size))
        return fsh_arena_printf(arena, "inexact: `pad_to_warp` launches %" PRId64 " threads for %s",
                                dim->fixed_width, mentions(arena, dim->axes));
    if (dim->is_exact)
        return fsh_arena_printf(arena, "exact: every axis on it is as long as %s",
                                fsh_axis_mention(arena, dim->axes.items[0]));
    if (dim->is_warp_padded)
        return fsh_arena_printf(arena, "inexact: padded to whole warps from %s",
                                mentions(arena, dim->axes));
    return fsh_arena_printf(arena, "inexact, so bounds are tested: %s may be shorter",
                            mentions(arena, dim->inexact_axes));
}

static json_t *dim_json(FshArena *arena, const FshParallelDim *dim)
{
    return json_pack("{sI ss sb sb sb so so}", "extent", (json_int_t)fsh_size(dim->size), "size",
                     fsh_scalar_text(arena, dim->size), "constant", dim->size->is_constant, "exact",
                     dim->is_exact, "warp_padded", dim->is_warp_padded, "axes",
                     fsh_named_axes_json(arena, dim->axes), "inexact_axes",
                     fsh_named_axes_json(arena, dim->inexact_axes));
}

static json_t *show_kernel(FshReply *reply, const FshParallelDims *dims, const char *label)
{
    FshArena *arena = reply->arena;
    fsh_say(reply, "%sgrid %s, block %s", label, shape_text(arena, dims, FSH_BIDX),
            shape_text(arena, dims, FSH_TIDX));
    json_t *types = json_object();
    FshTable *table = fsh_table_new(reply, "", "", "", NULL);
    for (int type = 0; type < FSH_PARALLEL_TYPE_COUNT; type++) {
        const FshParallelDim *dim = &dims->types[type];
        if (!dim->size)
            continue;
        fsh_table_row(table, fsh_parallel_type_name(type), fsh_bound_text(arena, dim->size),
                      verdict(arena, dim));
        json_object_set_new(types, fsh_parallel_type_name(type), dim_json(arena, dim));
    }
    fsh_table_print(table);
    if (dims->types[FSH_TIDX].lacks_warp_reduction)
        fsh_note(
            reply,
            "`pad_to_warp` has no effect: as in nvFuser, it needs a reduction along TIDx alone "
            "from one local tensor to another; cache_after and cache_before make such tensors");
    if (json_object_size(types) == 0)
        fsh_say(reply, "no axis is on blocks or threads; `parallelize T AXIS TIDx` puts one there");
    return json_pack("{so so so}", "grid", shape_json(dims, FSH_BIDX), "block",
                     shape_json(dims, FSH_TIDX), "dims", types);
}

void fsh_view_dims(FshReply *reply, const FshFusion *fusion, const FshIdModel *model)
{
    json_t *kernels = json_array();
    for (int segment = 0; segment < fusion->segment_count; segment++) {
        const char *label = fusion->segment_count > 1
                                ? fsh_arena_printf(reply->arena, "kernel %d: ", segment + 1)
                                : "";
        json_array_append_new(
            kernels, show_kernel(reply, fsh_parallel_dims(reply->arena, model, segment), label));
    }
    fsh_reply_set(reply, "kernels", kernels);
}
