/* Compares the tensors and the groups of two fusions. */
#include "base/marks.h"
#include "idmodel/extents.h"
#include "idmodel/proof_text.h"
#include "ir/op_text.h"
#include "view/diff/diff.h"

typedef struct {
    FshArena *arena;
    FshDiff *diff;
    GHashTable *paths;      /* how an axis derives -> a number from 1 */
    int *path_of[2];        /* by axis id */
    GHashTable *tensors[2]; /* the live ones, by name */
    FshAxisList common[2];  /* the axes that both have, in step */
} Comparison;

static int path_number(Comparison *comparison, const char *path)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(comparison->paths, path));
    if (!number) {
        number = (int)g_hash_table_size(comparison->paths) + 1;
        g_hash_table_insert(comparison->paths, (void *)path, GINT_TO_POINTER(number));
    }
    return number;
}

static FshAxisList name_axes(Comparison *comparison, int side, const FshTensor *tensor)
{
    FshArena *arena = comparison->arena;
    int *path_of = comparison->path_of[side];
    FshAxisList axes = fsh_tensor_axes(arena, tensor);
    for (int i = 0; i < axes.count; i++) {
        const FshAxis *axis = axes.items[i];
        const FshTransform *step = axis->definition;
        const char *path =
            i < tensor->root.count
                ? fsh_arena_printf(arena, "%s.%d", tensor->name, i)
                : fsh_arena_printf(arena, "%s of %d %d, %d", fsh_transform_name(arena, step),
                                   path_of[step->inputs[0]->id],
                                   path_of[step->inputs[step->input_count - 1]->id],
                                   axis == step->outputs[0]);
        path_of[axis->id] = path_number(comparison, path);
    }
    return axes;
}

static bool same_paths(const Comparison *comparison, FshAxisList before, FshAxisList after)
{
    if (before.count != after.count)
        return false;
    for (int i = 0; i < before.count; i++)
        if (comparison->path_of[0][before.items[i]->id] !=
            comparison->path_of[1][after.items[i]->id])
            return false;
    return true;
}

/* An allocation can repeat a split of the loops. Such twins pair off in order. */
static void pair_axes(Comparison *comparison, const FshTensor *const *tensors)
{
    FshAxisList before = name_axes(comparison, 0, tensors[0]);
    FshAxisList after = name_axes(comparison, 1, tensors[1]);
    FSH_EACH (axis, after) {
        for (int i = 0; i < before.count; i++) {
            FshAxis *earlier = before.items[i];
            if (earlier &&
                comparison->path_of[0][earlier->id] == comparison->path_of[1][axis->id]) {
                FSH_PUSH(comparison->arena, comparison->common[0], earlier);
                FSH_PUSH(comparison->arena, comparison->common[1], axis);
                before.items[i] = NULL;
                break;
            }
        }
    }
}

static const char *definition_text(FshArena *arena, const FshTensor *tensor)
{
    const char *text =
        fsh_arena_printf(arena, "%d %d %s", tensor->dtype, tensor->is_output,
                         tensor->definition ? fsh_op_text(arena, tensor->definition) : "");
    FSH_EACH (axis, tensor->logical)
        text = fsh_arena_printf(arena, "%s %s", text,
                                fsh_scalar_text(arena, fsh_axis_full_extent(axis)));
    return text;
}

static const char *promoted_extent(FshArena *arena, const FshIdModel *model, const FshAxis *axis)
{
    const FshAxis *promotion = fsh_promotion(model, axis);
    return promotion ? fsh_scalar_text(arena, fsh_unified_extent(model, promotion->extent)) : "";
}

static unsigned loop_aspects(const Comparison *comparison, const FshTensor *a, const FshTensor *b)
{
    if (!same_paths(comparison, a->loop, b->loop))
        return FSH_CHANGED_LOOPS;
    unsigned aspects = 0;
    for (int i = 0; i < a->loop.count; i++) {
        const FshAxis *ours = a->loop.items[i];
        const FshAxis *theirs = b->loop.items[i];
        if (ours->parallel != theirs->parallel || ours->is_warp_padded != theirs->is_warp_padded)
            aspects |= FSH_CHANGED_PARALLEL;
        if (strcmp(promoted_extent(comparison->arena, comparison->diff->sides[0].model, ours),
                   promoted_extent(comparison->arena, comparison->diff->sides[1].model, theirs)) !=
            0)
            aspects |= FSH_CHANGED_PROMOTION;
    }
    return aspects;
}

static unsigned changed_aspects(const Comparison *comparison, const FshTensor *a,
                                const FshTensor *b)
{
    unsigned aspects = loop_aspects(comparison, a, b);
    if (strcmp(definition_text(comparison->arena, a), definition_text(comparison->arena, b)) != 0)
        aspects |= FSH_CHANGED_DEFINITION;
    if (a->compute_at != b->compute_at)
        aspects |= FSH_CHANGED_INLINING;
    if (a->memory != b->memory || a->stages != b->stages || a->padding != b->padding ||
        !a->swizzle[0] != !b->swizzle[0] || a->segment != b->segment)
        aspects |= FSH_CHANGED_MEMORY;
    if (!same_paths(comparison, a->allocation, b->allocation))
        aspects |= FSH_CHANGED_ALLOCATION;
    return aspects;
}

static void compare_tensors(Comparison *comparison)
{
    FshDiff *diff = comparison->diff;
    FshTensorList earlier = fsh_id_model_tensors(diff->sides[0].model);
    FSH_EACH (tensor, earlier)
        if (!g_hash_table_contains(comparison->tensors[1], tensor->name))
            FSH_PUSH(comparison->arena, diff->tensors, (FshTensorChange){{tensor, NULL}, 0});

    FshTensorList later = fsh_id_model_tensors(diff->sides[1].model);
    FSH_EACH (tensor, later) {
        FshTensorChange change = {
            {g_hash_table_lookup(comparison->tensors[0], tensor->name), tensor}, 0};
        if (change.tensors[0]) {
            pair_axes(comparison, change.tensors);
            change.aspects = changed_aspects(comparison, change.tensors[0], tensor);
        }
        if (!change.tensors[0] || change.aspects)
            FSH_PUSH(comparison->arena, diff->tensors, change);
    }
}

/* The groups of side `whole` that the other side has in several parts. */
static void compare_groups(Comparison *comparison, FshMode mode, int whole)
{
    const FshIdModel *models[2] = {comparison->diff->sides[whole].model,
                                   comparison->diff->sides[!whole].model};
    const FshValGraph *wholes = fsh_id_model_graph(models[0], mode);
    const FshValGraph *parts = fsh_id_model_graph(models[1], mode);
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshIntList *members = FSH_NEW_ARRAY(scratch, FshIntList, fsh_id_model_axis_count(models[0]));
    FshIntList groups = {0};
    for (int i = 0; i < comparison->common[whole].count; i++) {
        FshGroup group = fsh_group_of(wholes, comparison->common[whole].items[i]);
        if (members[group].count == 0)
            FSH_PUSH(scratch, groups, group);
        FSH_PUSH(scratch, members[group], i);
    }

    FshMarks seen = fsh_marks_new(scratch, fsh_id_model_axis_count(models[1]));
    FSH_EACH (group, groups) {
        FshAxisList axes = {0};
        fsh_marks_clear(&seen);
        FSH_EACH (i, members[group])
            if (fsh_mark(&seen, fsh_group_of(parts, comparison->common[!whole].items[i])))
                FSH_PUSH(scratch, axes, comparison->common[1].items[i]);
        if (axes.count > 1)
            FSH_PUSH(comparison->arena, comparison->diff->groups,
                     (FshGroupChange){mode, whole == 1, FSH_COPY_LIST(comparison->arena, axes)});
    }
}

static void compare_bindings(FshArena *arena, FshDiff *diff)
{
    GHashTable *before = fsh_arena_table(arena, g_str_hash, g_str_equal);
    FSH_EACH (symbol, diff->sides[0].fusion->symbols)
        g_hash_table_insert(before, (void *)symbol->name, (void *)symbol);
    FSH_EACH (symbol, diff->sides[1].fusion->symbols) {
        const FshScalar *earlier = g_hash_table_lookup(before, symbol->name);
        if (earlier && strcmp(fsh_value_text(arena, earlier->value),
                              fsh_value_text(arena, symbol->value)) != 0)
            FSH_PUSH(arena, diff->bindings, (FshBindingChange){{earlier, symbol}});
    }
}

static void diff_models(FshArena *arena, FshDiff *diff)
{
    Comparison comparison = {arena, diff, .paths = fsh_arena_table(arena, g_str_hash, g_str_equal)};
    for (int side = 0; side < 2; side++) {
        const FshIdModel *model = diff->sides[side].model;
        comparison.path_of[side] = FSH_NEW_ARRAY(arena, int, fsh_id_model_axis_count(model));
        comparison.tensors[side] = fsh_arena_table(arena, g_str_hash, g_str_equal);
        FshTensorList tensors = fsh_id_model_tensors(model);
        FSH_EACH (tensor, tensors)
            g_hash_table_insert(comparison.tensors[side], (void *)tensor->name, tensor);
    }
    compare_bindings(arena, diff);
    compare_tensors(&comparison);
    for (int mode = FSH_MODE_COUNT - 1; mode >= 0; mode--)
        for (int whole = 1; whole >= 0; whole--)
            compare_groups(&comparison, mode, whole);
}

const FshDiff *fsh_diff_new(FshArena *arena, const FshDiffSide *before, const FshDiffSide *after)
{
    FshDiff *diff = FSH_NEW(arena, FshDiff);
    diff->sides[0] = *before;
    diff->sides[1] = *after;
    diff_models(arena, diff);
    if (before->program && after->program)
        fsh_diff_programs(arena, diff);
    return diff;
}
