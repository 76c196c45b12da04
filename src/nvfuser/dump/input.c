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

static const FshTree *full_extent(const FshAxis *axis)
{
    const FshDumpAxis *printed = fsh_dump_axis(axis);
    return printed->expanded ? printed->expanded : printed->extent;
}

/* NULL if the extent is a number or a formula. */
static const char *symbol_of(FshDump *dump, const FshTree *extent)
{
    const char *key = fsh_dump_key(dump, extent);
    return g_ascii_isalpha(*key) && !strchr(key, '(') ? key : NULL;
}

/* `run` is its size in a launch, or NULL. */
static FshDeclaredAxis input_axis(FshDump *dump, const FshAxis *axis, const int64_t *run)
{
    const FshTree *extent = full_extent(axis);
    bool is_broadcast = axis->kind == FSH_AXIS_BROADCAST;
    FshDeclaredAxis input = {
        .size = 1, .contiguity = is_broadcast ? FSH_CONTIGUITY_NONE : FSH_CONTIGUITY_TRUE};
    if (is_broadcast && !fsh_dump_axis(axis)->expanded)
        return input;
    /* A literal 1 would make a broadcast. */
    bool is_known = is_literal(extent) && fsh_dump_value(dump, extent, &input.size);
    if (is_known && input.size != 1)
        return input;
    const char *key = fsh_dump_key(dump, extent);
    GHashTable *extents = dump->set->extents;
    input.symbol = symbol_of(dump, extent);
    if (input.symbol)
        g_hash_table_insert(dump->scalar_names, (char *)input.symbol, (char *)input.symbol);
    else if (!(input.symbol = g_hash_table_lookup(extents, key))) {
        input.symbol = fsh_arena_printf(dump->arena, "extent%u", g_hash_table_size(extents));
        g_hash_table_insert(extents, (char *)key, (char *)input.symbol);
    }
    const FshValue *given = g_hash_table_lookup(dump->set->given, key);
    input.size = run ? *run : given ? fsh_value_cast(*given, FSH_I64).integer : 1;
    input.is_guessed = !is_known && !run && !given;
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
static void make_input(FshArena *arena, FshDumpTensor *tensor)
{
    FshTensor *model = &tensor->model;
    model->root = model->logical = without_reductions(arena, model->logical);
    model->allocation = without_reductions(arena, model->allocation);
    model->loop = without_reductions(arena, model->loop);
    model->is_input = tensor->is_made = true;
    model->compute_at = 0;
}

static void declare_tensor(FshDump *dump, const FshDumpInput *printed, FshDType dtype)
{
    FshTensor *model = &printed->tensor->model;
    FshAxisList gaps = axes_with_gaps(dump, printed->tensor);
    make_input(dump->arena, printed->tensor);
    FshDeclaredInput input = {.dtype = dtype,
                              .rank = model->logical.count,
                              .is_cpu = printed->is_cpu,
                              .run = printed->run};
    if (input.run && input.run->rank != input.rank) {
        fsh_draft_stop(dump->draft, "%s has %d axes, and its launch gives it %d", model->name,
                       input.rank, input.run->rank);
        return;
    }
    for (int dim = 0; dim < input.rank; dim++) {
        const FshAxis *axis = model->logical.items[dim];
        input.axes[dim] = input_axis(dump, axis, input.run ? &input.run->sizes[dim] : NULL);
        if (axis->kind != FSH_AXIS_BROADCAST && fsh_axis_position(gaps, axis) >= 0)
            input.axes[dim].contiguity = FSH_CONTIGUITY_FALSE;
    }
    read_order(model, input.order);
    if (gaps.count && !input.run)
        fsh_draft_assume(dump->draft, "strides without gaps for the inputs that are declared not "
                                      "contiguous, since a dump has none");
    printed->tensor->is_made = fsh_declare_input(dump->draft, model->name, &input);
}

static void declare_scalar(FshDump *dump, const char *name, FshDType dtype)
{
    const FshValue *given = g_hash_table_lookup(dump->set->given, name);
    if (fsh_fusion_find(fsh_draft_fusion(dump->draft), name).scalar)
        return;
    if (given)
        fsh_draft_define(dump->draft, "input %s %s=%s", name, fsh_dtype_name(dtype),
                         fsh_spell_number(dump->arena, fsh_value_cast(*given, dtype)));
    else
        fsh_draft_assumed_scalar(dump->draft, name, dtype, &(FshValue){0});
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
        declare_tensor(dump, input, dtype);
    else
        declare_scalar(dump, input->name, dtype);
}

void fsh_dump_join(FshDump *dump, FshDumpTensor *tensor, const char *name)
{
    make_input(dump->arena, tensor);
    tensor->model.name = name;
    FshAxisList own = fsh_draft_axes(dump->draft, name);
    for (int dim = 0; dim < MIN(own.count, tensor->model.logical.count); dim++) {
        const char *symbol = symbol_of(dump, full_extent(tensor->model.logical.items[dim]));
        const FshScalar *extent = fsh_axis_full_extent(own.items[dim]);
        if (symbol && extent->kind == FSH_SCALAR_SYMBOL)
            g_hash_table_insert(dump->scalar_names, (char *)symbol,
                                fsh_arena_strdup(dump->arena, extent->name));
        else if (symbol)
            g_hash_table_insert(dump->sizes, (char *)symbol,
                                fsh_arena_printf(dump->arena, "size(%s, %d)", name, dim));
    }
}

void fsh_dump_learn_sizes(FshDump *dump, const FshDumpTensor *tensor, const FshTorchShape *shape)
{
    FshAxisList axes = without_reductions(dump->arena, tensor->model.logical);
    for (int dim = 0; dim < axes.count && axes.count == shape->rank; dim++) {
        const char *symbol = symbol_of(dump, full_extent(axes.items[dim]));
        FshValue size = {.dtype = FSH_I64, .integer = shape->sizes[dim]};
        bool is_unexpanded = fsh_dump_axis(axes.items[dim])->expanded && size.integer == 1;
        if (symbol && !is_unexpanded && !g_hash_table_contains(dump->set->given, symbol))
            g_hash_table_insert(dump->set->given, (char *)symbol,
                                fsh_arena_copy(dump->arena, &size, sizeof size));
    }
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
