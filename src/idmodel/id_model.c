/* Builds the five graphs, each from the one before, and then what is derived from them.
 *
 * The first four span the whole fusion, as nvFuser's do, and the loop graph and its promotions
 * follow from them. That goes wrong where they map axes that have nothing to do with each other in
 * one kernel's loops. In Y = X + transpose(X), the rows of X map to its columns, so inlining would
 * make Y's two loops one; and a broadcast that one kernel merges can tie two loops of the next.
 * nvFuser refuses the first, and models the second a segment at a time.
 *
 * For such a fusion the loops follow from a second set of the four graphs, in which nothing is
 * mapped through an input or a cut. No loop is shared across those, so nothing is lost. Either way
 * there is one loop graph and one promotion for each loop, which every command and lowering read.
 */
#include "idmodel/id_model.h"

#include "idmodel/anomalies.h"
#include "idmodel/extents.h"
#include "idmodel/loop_graph.h"
#include "idmodel/mappings.h"
#include "idmodel/parallel_types.h"
#include "schedule/axis_map.h"
#include "valgraph/unite.h"

static FshValGraph *unmapped_graph(FshIdModel *model)
{
    return fsh_unmapped_graph(model->arena, model->fusion, model->tensors, model->tensor_axes);
}

/* Fills the other three from graphs[FSH_MODE_EXACT], in which nothing is mapped yet. */
static void map_axes(const FshIdModel *model, FshValGraph **graphs, bool within_kernels)
{
    fsh_map_exact(graphs[FSH_MODE_EXACT], model->fusion, model->ops, within_kernels);

    graphs[FSH_MODE_ALMOST_EXACT] = fsh_graph_copy(model->arena, graphs[FSH_MODE_EXACT]);
    fsh_map_trivial_transforms(graphs[FSH_MODE_ALMOST_EXACT]);

    graphs[FSH_MODE_BROADCAST] = fsh_graph_copy(model->arena, graphs[FSH_MODE_EXACT]);
    fsh_map_broadcasts(graphs[FSH_MODE_BROADCAST], model->ops, within_kernels);

    graphs[FSH_MODE_PERMISSIVE] = fsh_graph_copy(model->arena, graphs[FSH_MODE_BROADCAST]);
    fsh_map_forwards(graphs[FSH_MODE_PERMISSIVE], model->ops);
}

static void map_loops(FshIdModel *model)
{
    model->graphs[FSH_MODE_LOOP] = model->kernel_graphs[FSH_MODE_LOOP] =
        fsh_graph_singletons(model->arena, model->graphs[FSH_MODE_EXACT], false);
    fsh_map_loops(model, model->kernel_graphs[FSH_MODE_PERMISSIVE]);
}

/* Forwarding puts a loop in one group with axes that it is made of, but siblings, whose broadcasts
 * match several axes each, can tie it to others of its tensor. */
static bool has_tangled_loop(const FshIdModel *model, const FshTensor *tensor)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FSH_EACH (loop, tensor->loop) {
        FshAxisMap ancestors = fsh_axis_ancestors(scratch, (FshAxisList){&loop, 1, 1});
        FSH_EACH (axis, model->tensor_axes[tensor->id])
            if (fsh_mapped(model->graphs[FSH_MODE_LOOP], loop, axis) &&
                !fsh_axis_map_get(&ancestors, axis))
                return true;
    }
    return false;
}

static bool maps_a_tensor_to_itself(const FshIdModel *model)
{
    FSH_EACH (tensor, model->tensors) {
        bool has_siblings = tensor->definition && tensor->definition->outputs.count > 1;
        if (fsh_self_mapping(model->graphs[FSH_MODE_EXACT], tensor).tensor ||
            (has_siblings && has_tangled_loop(model, tensor)))
            return true;
    }
    return false;
}

static void build_graphs(FshIdModel *model)
{
    model->graphs[FSH_MODE_EXACT] = unmapped_graph(model);
    map_axes(model, model->graphs, false);
    if (model->fusion->segment_count == 1) {
        memcpy((void *)model->kernel_graphs, (void *)model->graphs, sizeof model->graphs);
        map_loops(model);
        if (!maps_a_tensor_to_itself(model))
            return;
    }
    model->is_within_kernels = true;
    model->kernel_graphs[FSH_MODE_EXACT] = unmapped_graph(model);
    map_axes(model, model->kernel_graphs, true);
    map_loops(model);
}

FshIdModel *fsh_id_model_new(const FshFusion *fusion)
{
    FshArena *arena = fsh_arena_new();
    FshIdModel *model = FSH_NEW(arena, FshIdModel);
    model->arena = arena;
    model->fusion = fusion;
    model->factory = fusion->factory;
    model->factory.arena = arena;
    model->ops = fsh_live_ops(arena, fusion);
    model->tensors = fsh_tensors_of(arena, fusion, model->ops);
    model->tensor_axes = FSH_NEW_ARRAY(arena, FshAxisList, fusion->tensors.count);

    build_graphs(model);
    fsh_promote_loops(model);
    fsh_spread_parallel_types(model);
    fsh_unify_extents(model);
    return model;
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

/* Lists each graph once, and returns how many there are. */
static int all_graphs(const FshIdModel *model, FshValGraph **graphs)
{
    int count = 0;
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++) {
        graphs[count++] = model->graphs[mode];
        if (model->kernel_graphs[mode] != model->graphs[mode])
            graphs[count++] = model->kernel_graphs[mode];
    }
    return count;
}

static FshAxis *iteration_copy(FshIdModel *model, FshAxis *axis)
{
    FshAxis *copy = fsh_axis_clone(&model->factory, NULL, axis);
    copy->kind = FSH_AXIS_ITERATION;
    disown(copy);
    FshValGraph *graphs[2 * FSH_MODE_COUNT];
    for (int i = 0, count = all_graphs(model, graphs); i < count; i++) {
        fsh_graph_add_axis(graphs[i], copy);
        fsh_graph_map(graphs[i], (FshLink){axis, copy, .kind = FSH_LINK_COPY});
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
    FshValGraph *graphs[2 * FSH_MODE_COUNT];
    for (int i = 0, count = all_graphs(model, graphs); i < count; i++)
        fsh_graph_add_replay(graphs[i], replay);
    return replay;
}

const FshValGraph *fsh_id_model_graph(const FshIdModel *model, FshMode mode)
{
    return model->graphs[mode];
}

const FshValGraph *fsh_kernel_graph(const FshIdModel *model, FshMode mode)
{
    return model->kernel_graphs[mode];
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
