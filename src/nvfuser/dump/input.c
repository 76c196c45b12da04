#include "nvfuser/dump/input.h"

#include "nvfuser/draft/assume.h"
#include "nvfuser/draft/input.h"
#include "nvfuser/dump/scalar.h"
#include "nvfuser/spelling.h"

static bool is_literal(const FshTree *tree)
{
    for (int i = tree->kind == FSH_TREE_CALL; i < tree->children.count; i++)
        if (!is_literal(fsh_child(tree, i)))
            return false;
    return tree->kind != FSH_TREE_NAME;
}

static FshDeclaredAxis input_axis(FshDump *dump, const FshDumpAxis *axis)
{
    const FshTree *extent = axis->expanded ? axis->expanded : axis->extent;
    bool is_broadcast = axis->axis.kind == FSH_AXIS_BROADCAST;
    FshDeclaredAxis input = {
        .size = 1, .contiguity = is_broadcast ? FSH_CONTIGUITY_NONE : FSH_CONTIGUITY_TRUE};
    if (is_broadcast && !axis->expanded)
        return input;
    /* A literal 1 would make a broadcast. */
    bool is_known = is_literal(extent) && fsh_dump_value(dump, extent, &input.size);
    if (is_known && input.size != 1)
        return input;
    const char *key = fsh_dump_key(dump, extent);
    bool is_name = g_ascii_isalpha(*key) && !strchr(key, '(');
    input.symbol = is_name ? key : g_hash_table_lookup(dump->extents, key);
    if (!input.symbol) {
        input.symbol = fsh_arena_printf(dump->arena, "extent%u", g_hash_table_size(dump->extents));
        g_hash_table_insert(dump->extents, (char *)key, (char *)input.symbol);
    }
    input.size = 1;
    input.is_guessed = !is_known;
    return input;
}

static FshAxisList without_reductions(FshArena *arena, FshAxisList axes)
{
    return FSH_SELECT(arena, axis, axes, axis->kind != FSH_AXIS_REDUCTION);
}

/* The innermost logical axis that each axis with a gap comes from. */
static FshAxisList axes_with_gaps(FshDump *dump, const FshDumpTensor *tensor)
{
    const FshTensor *model = &tensor->model;
    FshAxisList domain = model->has_allocation ? model->allocation : model->logical;
    FshAxisList axes = {0};
    FSH_EACH (place, tensor->gaps) {
        FshAxis *axis = place < domain.count ? domain.items[place] : NULL;
        for (int steps = 0; axis && axis->definition && steps < FSH_MAX_HISTORY &&
                            fsh_axis_position(model->logical, axis) < 0;
             steps++)
            axis = axis->definition->inputs[axis->definition->input_count - 1];
        FSH_PUSH(dump->arena, axes, axis);
    }
    return axes;
}

/* An allocation domain that splits or merges is restated with the schedule. */
static void read_order(const FshTensor *model, int *order)
{
    int rank = model->logical.count;
    bool is_reordering = model->allocation.count == rank;
    for (int dim = 0; is_reordering && dim < rank; dim++)
        is_reordering = fsh_axis_position(model->allocation, model->logical.items[dim]) >= 0;
    for (int dim = 0; dim < rank; dim++)
        order[is_reordering ? fsh_axis_position(model->allocation, model->logical.items[dim])
                            : dim] = dim;
}

/* A segment's input still shows how an earlier kernel made it. */
static void declare_tensor(FshDump *dump, FshDumpTensor *tensor, FshDType dtype)
{
    FshTensor *model = &tensor->model;
    FshAxisList gaps = axes_with_gaps(dump, tensor);
    model->root = model->logical = without_reductions(dump->arena, model->logical);
    model->allocation = without_reductions(dump->arena, model->allocation);
    model->loop = without_reductions(dump->arena, model->loop);
    model->is_input = true;
    model->compute_at = 0;
    FshDeclaredInput input = {.dtype = dtype, .rank = model->logical.count};
    for (int dim = 0; dim < input.rank; dim++) {
        const FshAxis *axis = model->logical.items[dim];
        input.axes[dim] = input_axis(dump, fsh_dump_axis(axis));
        if (axis->kind != FSH_AXIS_BROADCAST && fsh_axis_position(gaps, axis) >= 0)
            input.axes[dim].contiguity = FSH_CONTIGUITY_FALSE;
    }
    read_order(model, input.order);
    if (gaps.count)
        fsh_draft_assume(dump->draft, "strides without gaps for the inputs that are declared not "
                                      "contiguous, since a dump has none");
    fsh_declare_input(dump->draft, model->name, &input);
}

void fsh_dump_declare(FshDump *dump, const FshDumpInput *input)
{
    FshDType dtype = input->tensor || *input->name == 'f' ? FSH_F32
                     : *input->name == 'd'                ? FSH_F64
                     : *input->name == 'b'                ? FSH_BOOL
                                                          : FSH_I64;
    const char *word = input->tensor ? input->tensor->dtype : input->dtype;
    if (word && !fsh_read_dtype(word, &dtype))
        fsh_draft_stop(dump->draft, "the dtype %s is not supported", word);
    if (input->tensor && !word)
        fsh_draft_assume(dump->draft, "f32 for the inputs without a dtype");
    if (input->tensor)
        declare_tensor(dump, input->tensor, dtype);
    else if (!fsh_fusion_find(fsh_draft_fusion(dump->draft), input->name).scalar)
        fsh_draft_assumed_scalar(dump->draft, input->name, dtype, &(FshValue){0});
}

const char *fsh_dump_declare_source(FshDump *dump, const FshDumpTensor *tensor)
{
    FshDumpTensor source = {.dtype = tensor->dtype};
    source.model.name = fsh_arena_printf(dump->arena, "%s_in", tensor->model.name);
    FSH_EACH (axis, tensor->model.logical) {
        FshAxis *copy = fsh_arena_copy(dump->arena, axis, sizeof(FshDumpAxis));
        copy->kind = axis->kind == FSH_AXIS_REDUCTION ? FSH_AXIS_ITERATION : axis->kind;
        FSH_PUSH(dump->arena, source.model.logical, copy);
    }
    fsh_dump_declare(dump, &(FshDumpInput){source.model.name, .tensor = &source});
    return source.model.name;
}
