/* Builds the five graphs, each from the one before, and then what is derived from them. */
#include "idmodel/model.h"

static int oldest_input(const FshTransform *transform)
{
    return MIN(transform->inputs[0]->id, transform->inputs[transform->input_count - 1]->id);
}

/* nvFuser lists a transform when it reaches the first of its inputs, and vetoes follow the list. */
static FshValGraph *unmapped_graph(FshIdModel *model)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    int axis_count = model->factory.axis_count;
    FshValGraph *graph = fsh_graph_new(model->arena, axis_count, model->factory.transform_count);
    FshTransformList *uses = FSH_NEW_ARRAY(scratch, FshTransformList, axis_count);
    FSH_EACH (tensor, model->tensors) {
        model->tensor_axes[tensor->id] = fsh_tensor_axes(model->arena, tensor);
        FSH_EACH (axis, model->tensor_axes[tensor->id]) {
            fsh_graph_add_axis(graph, axis);
            FshTransform *definition = axis->definition;
            if (definition && axis == definition->outputs[0] &&
                fsh_graph_has(graph, definition->inputs[0]))
                FSH_PUSH(scratch, uses[oldest_input(definition)], definition);
        }
    }
    for (int id = 0; id < axis_count; id++)
        FSH_EACH (use, uses[id])
            fsh_graph_add_transform(graph, use);
    return graph;
}

/* A kernel's loops must not depend on the others: a broadcast that one of them merges could
 * otherwise tie two loops of the next together. */
static const FshValGraph *permissive_within_kernels(FshArena *arena, const FshIdModel *model)
{
    FshValGraph *graph = fsh_graph_singletons(arena, model->graphs[FSH_MODE_EXACT], true);
    fsh_map_exact(graph, model->ops, true);
    fsh_map_broadcasts(graph, model->ops, true);
    fsh_map_forwards(graph, model->ops);
    return graph;
}

static void build_graphs(FshIdModel *model)
{
    FshValGraph **graphs = model->graphs;
    graphs[FSH_MODE_EXACT] = unmapped_graph(model);
    graphs[FSH_MODE_LOOP] = fsh_graph_singletons(model->arena, graphs[FSH_MODE_EXACT], false);
    fsh_map_exact(graphs[FSH_MODE_EXACT], model->ops, model->is_within_kernels);

    graphs[FSH_MODE_ALMOST_EXACT] = fsh_graph_copy(model->arena, graphs[FSH_MODE_EXACT]);
    fsh_map_trivial_transforms(graphs[FSH_MODE_ALMOST_EXACT]);

    graphs[FSH_MODE_BROADCAST] = fsh_graph_copy(model->arena, graphs[FSH_MODE_EXACT]);
    fsh_map_broadcasts(graphs[FSH_MODE_BROADCAST], model->ops, model->is_within_kernels);

    graphs[FSH_MODE_PERMISSIVE] = fsh_graph_copy(model->arena, graphs[FSH_MODE_BROADCAST]);
    fsh_map_forwards(graphs[FSH_MODE_PERMISSIVE], model->ops);

    g_autoptr(FshArena) scratch = fsh_arena_new();
    fsh_map_loops(model, model->fusion->segment_count > 1
                             ? permissive_within_kernels(scratch, model)
                             : graphs[FSH_MODE_PERMISSIVE]);
}

static FshIdModel *new_model(const FshFusion *fusion, const int *compute_at, bool is_within_kernels)
{
    FshArena *arena = fsh_arena_new();
    FshIdModel *model = FSH_NEW(arena, FshIdModel);
    model->arena = arena;
    model->fusion = fusion;
    model->is_within_kernels = is_within_kernels;
    model->factory = fusion->factory;
    model->factory.arena = arena;
    model->ops = fsh_live_ops(arena, fusion);
    model->tensors = fsh_tensors_of(arena, fusion, model->ops);
    model->tensor_axes = FSH_NEW_ARRAY(arena, FshAxisList, fusion->tensors.count);

    int *positions = FSH_NEW_ARRAY(arena, int, fusion->tensors.count);
    FSH_EACH (tensor, model->tensors)
        positions[tensor->id] = compute_at ? compute_at[tensor->id] : tensor->compute_at;
    model->compute_at = positions;

    build_graphs(model);
    fsh_promote_loops(model);
    fsh_spread_parallel_types(model);
    fsh_unify_extents(model);
    return model;
}

FshIdModel *fsh_id_model_new(const FshFusion *fusion, const int *compute_at)
{
    return new_model(fusion, compute_at, false);
}

FshIdModel *fsh_id_model_within_kernels(const FshFusion *fusion, const int *compute_at)
{
    return new_model(fusion, compute_at, true);
}

void fsh_id_model_free(FshIdModel *model)
{
    if (model)
        fsh_arena_free(model->arena);
}

static void disown(FshAxis *axis)
{
    axis->tensor = NULL;
    axis->parallel = FSH_SERIAL;
    axis->parallelized_by = NULL;
    axis->is_rfactor = false;
    axis->is_warp_padded = false;
    axis->warp_padded_size = 0;
}

static FshAxis *iteration_copy(FshIdModel *model, FshAxis *axis)
{
    FshAxis *copy = fsh_axis_clone(&model->factory, NULL, axis);
    copy->kind = FSH_AXIS_ITERATION;
    disown(copy);
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++) {
        fsh_graph_add_axis(model->graphs[mode], copy);
        fsh_graph_map(model->graphs[mode], (FshLink){axis, copy, .kind = FSH_LINK_COPY});
    }
    return copy;
}

FshTransform *fsh_model_replay(FshIdModel *model, const FshTransform *transform,
                               FshAxis *const *inputs)
{
    FshAxis *operands[2] = {inputs[0], transform->kind == FSH_MERGE ? inputs[1] : NULL};
    /* A reduction merges only with another reduction. */
    if (operands[1] &&
        (operands[0]->kind == FSH_AXIS_REDUCTION) != (operands[1]->kind == FSH_AXIS_REDUCTION))
        for (int i = 0; i < 2; i++)
            operands[i] = iteration_copy(model, operands[i]);

    model->factory.origin = transform->origin;
    FshTransform *replay = fsh_transform_repeat(&model->factory, transform, operands);
    for (int i = 0; i < replay->output_count; i++)
        disown(replay->outputs[i]);
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++)
        fsh_graph_add_replay(model->graphs[mode], replay);
    return replay;
}

const FshValGraph *fsh_id_model_graph(const FshIdModel *model, FshMode mode)
{
    return model->graphs[mode];
}

FshOpList fsh_id_model_ops(const FshIdModel *model)
{
    return model->ops;
}

FshTensorList fsh_id_model_tensors(const FshIdModel *model)
{
    return model->tensors;
}

int fsh_id_model_axis_count(const FshIdModel *model)
{
    return model->factory.axis_count;
}

const char *fsh_mode_name(FshMode mode)
{
    static const char *const names[FSH_MODE_COUNT] = {"exact", "almost_exact", "broadcast",
                                                      "permissive", "loop"};
    return names[mode];
}
