/* Everything that the model knows, as one JSON object. */
#include "idmodel/promotion.h"
#include "view/model.h"
#include "view/model_words.h"

enum { FACTS_FORMAT = 1 };

/* NULL if one of the loops has no promotion. */
static json_t *promoted_extents(const FshIdModel *model, const FshTensor *tensor)
{
    json_t *extents = json_array();
    FSH_EACH (axis, tensor->loop) {
        const FshAxis *promotion = fsh_promotion(model, axis);
        if (!promotion) {
            json_decref(extents);
            return NULL;
        }
        json_array_append_new(extents, json_integer(fsh_size(promotion->extent)));
    }
    return extents;
}

static json_t *tensor_facts(const FshIdModel *model, const FshLowering *lowering,
                            const FshTensor *tensor)
{
    int64_t allocated = lowering ? fsh_allocated_elements(lowering, tensor) : -1;
    return json_pack("{ss ss ss so so so so si si so* so*}", "name", tensor->name, "dtype",
                     fsh_dtype_name(tensor->dtype), "memory", fsh_memory_name(tensor->memory),
                     "root", fsh_axis_numbers_json(tensor->root), "logical",
                     fsh_axis_numbers_json(tensor->logical), "allocation",
                     fsh_axis_numbers_json(tensor->allocation), "loop",
                     fsh_axis_numbers_json(tensor->loop), "compute_at", tensor->compute_at,
                     "produce_pos", tensor->produce_position, "promoted",
                     tensor->is_input ? NULL : promoted_extents(model, tensor), "allocated",
                     allocated >= 0 ? json_integer(allocated) : NULL);
}

static json_t *axis_facts(const FshAxis *axis)
{
    static const char *const kinds[] = {"iteration", "reduction", "broadcast"};
    return json_pack("{si ss ss sI so*}", "id", axis->number, "kind", kinds[axis->kind], "parallel",
                     fsh_parallel_type_name(axis->parallel), "extent",
                     (json_int_t)fsh_size(axis->extent), "expanded",
                     axis->expanded ? json_integer(fsh_size(axis->expanded)) : NULL);
}

/* Without the axes that promotion made, and without groups of one. */
static json_t *partition(FshArena *arena, const FshValGraph *graph)
{
    json_t *list = json_array();
    FshIntList groups = fsh_graph_groups(arena, graph);
    FSH_EACH (group, groups) {
        FshAxisList members = fsh_group_members(arena, graph, group);
        FshAxisList own = {members.items, 0, 0};
        FSH_EACH (member, members)
            if (member->tensor)
                own.items[own.count++] = member;
        if (own.count > 1)
            json_array_append_new(list, fsh_axis_numbers_json(own));
    }
    return list;
}

static json_t *parallel_facts(FshArena *arena, const FshIdModel *model, int segment)
{
    const FshParallelDims *dims = fsh_parallel_dims(arena, model, segment);
    json_t *types = json_object();
    for (int type = 0; type < FSH_PARALLEL_TYPE_COUNT; type++) {
        const FshParallelDim *dim = &dims->types[type];
        if (dim->size)
            json_object_set_new(types, fsh_parallel_type_name(type),
                                json_pack("{sI sb}", "extent", (json_int_t)fsh_size(dim->size),
                                          "exact", dim->is_exact));
    }
    return types;
}

static json_t *valid_references(FshArena *arena, const FshFusion *fusion)
{
    FshDomainMap *map = fsh_scheduled_domain_map(arena, fusion);
    json_t *names = json_array();
    FSH_EACH (output, fusion->outputs)
        if (!fsh_check_reference(map, output).missed_tensor)
            json_array_append_new(names, json_string(output->name));
    return names;
}

void fsh_view_facts(FshReply *reply, const FshFusion *fusion, const FshIdModel *model,
                    const FshLowering *lowering)
{
    FshArena *arena = reply->arena;
    json_t *tensors = json_array();
    json_t *axes = json_array();
    json_t *transforms = json_array();
    FshTensorList live = fsh_id_model_tensors(model);
    FSH_EACH (tensor, live) {
        json_array_append_new(tensors, tensor_facts(model, lowering, tensor));
        FshAxisList own_axes = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, own_axes)
            json_array_append_new(axes, axis_facts(axis));
        FshTransformList own_transforms = fsh_tensor_transforms(arena, tensor);
        FSH_EACH (transform, own_transforms)
            json_array_append_new(transforms, fsh_transform_json(transform));
    }
    json_t *groups = json_object();
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++)
        json_object_set_new(groups, fsh_mode_name(mode),
                            partition(arena, fsh_id_model_graph(model, mode)));

    fsh_reply_set(reply, "format", json_integer(FACTS_FORMAT));
    fsh_reply_set(reply, "tensors", tensors);
    fsh_reply_set(reply, "axes", axes);
    fsh_reply_set(reply, "transforms", transforms);
    fsh_reply_set(reply, "groups", groups);
    /* Several kernels have no one launch shape; `dims` gives each. */
    if (fusion->segment_count == 1)
        fsh_reply_set(reply, "parallel_dims", parallel_facts(arena, model, 0));
    fsh_reply_set(reply, "references", valid_references(arena, fusion));

    if (!reply->wants_json) {
        char *line = json_dumps(reply->json, JSON_COMPACT);
        fsh_say(reply, "%s", line);
        free(line);
    }
}
