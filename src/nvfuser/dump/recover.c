#include "nvfuser/dump/recover.h"

#include "base/limits.h"
#include "nvfuser/dump/scalar.h"

enum { UNNUMBERED = -1 };

static FshAxis *new_axis(FshDump *dump, const FshAxis *like, const FshTree *extent)
{
    FshDumpAxis *axis = FSH_NEW(dump->arena, FshDumpAxis);
    axis->axis = (FshAxis){.number = UNNUMBERED, .kind = like->kind};
    axis->extent = extent;
    return &axis->axis;
}

static bool is_one(const FshTree *extent)
{
    return extent->kind == FSH_TREE_NUMBER && extent->lexeme->value.integer == 1;
}

/* Puts `count` axes in place of the one at `at`. */
static FshAxisList replaced(FshArena *arena, FshAxisList axes, int at, FshAxis **new, int count)
{
    FshAxisList after = {0};
    for (int i = 0; i < axes.count; i++)
        for (int j = 0; j < (i == at ? count : 1); j++)
            FSH_PUSH(arena, after, i == at ? new[j] : axes.items[i]);
    return after;
}

static bool undo_merge(FshDump *dump, FshAxisList *axes, int at)
{
    FshAxis *axis = axes->items[at];
    const FshTree *extent = fsh_dump_axis(axis)->extent;
    if (strcmp(extent->name, "*") != 0 || extent->children.count != 2 ||
        axes->count == FSH_MAX_RANK)
        return false;
    FshTransform *merge = &FSH_NEW(dump->arena, FshDumpTransform)->transform;
    *merge =
        (FshTransform){.kind = FSH_MERGE, .input_count = 2, .output_count = 1, .outputs = {axis}};
    for (int i = 0; i < 2; i++) {
        merge->inputs[i] = new_axis(dump, axis, fsh_child(extent, i));
        if (is_one(fsh_child(extent, i)) && axis->kind == FSH_AXIS_ITERATION)
            merge->inputs[i]->kind = FSH_AXIS_BROADCAST;
    }
    axis->definition = merge;
    *axes = replaced(dump->arena, *axes, at, merge->inputs, 2);
    return true;
}

/* The other half of a split: the nearest axis of the factor's extent, to the right if possible. */
static int find_factor(FshDump *dump, FshAxisList axes, int at, const char *key)
{
    for (int step = 1; step < axes.count; step++) {
        int other = at + step < axes.count ? at + step : axes.count - 1 - step;
        if (axes.items[other]->kind == axes.items[at]->kind && !axes.items[other]->is_rfactor &&
            !strcmp(fsh_dump_key(dump, fsh_dump_axis(axes.items[other])->extent), key))
            return other;
    }
    return -1;
}

static void join_halves(FshDump *dump, FshAxisList *axes, int at, int other, const FshTree *extent)
{
    FshDumpTransform *split = FSH_NEW(dump->arena, FshDumpTransform);
    split->amounts[0] = fsh_dump_axis(axes->items[other])->extent;
    split->transform =
        (FshTransform){.kind = FSH_SPLIT,
                       .input_count = 1,
                       .output_count = 2,
                       .inputs = {new_axis(dump, axes->items[at], extent)},
                       .outputs = {axes->items[MIN(at, other)], axes->items[MAX(at, other)]},
                       .factor_is_inner = other > at};
    axes->items[at]->definition = axes->items[other]->definition = &split->transform;
    *axes = replaced(dump->arena, *axes, at, split->transform.inputs, 1);
    *axes = replaced(dump->arena, *axes, other, NULL, 0);
}

static bool undo_split(FshDump *dump, FshAxisList *axes, int at)
{
    const FshTree *extent = fsh_dump_axis(axes->items[at])->extent;
    if (strcmp(extent->name, "ceilDiv") != 0 || extent->children.count != 3)
        return false;
    int other = find_factor(dump, *axes, at, fsh_dump_key(dump, fsh_child(extent, 2)));
    if (other >= 0)
        join_halves(dump, axes, at, other, fsh_child(extent, 1));
    return other >= 0;
}

/* Newer dumps print ceilDiv(x, 1) as x, which leaves an axis of extent 1 that is no broadcast. */
static bool undo_unit_split(FshDump *dump, FshAxisList *axes, int at)
{
    const FshAxis *axis = axes->items[at];
    if (axis->kind == FSH_AXIS_BROADCAST || !is_one(fsh_dump_axis(axis)->extent))
        return false;
    for (int other = at - 1; other >= 0; other--) {
        const FshDumpAxis *quotient = fsh_dump_axis(axes->items[other]);
        if (!strcmp(quotient->extent->name, "ceilDiv") && quotient->extent->children.count == 3 &&
            is_one(fsh_child(quotient->extent, 2)))
            return false;
        if (quotient->axis.kind == axis->kind && quotient->extent->kind != FSH_TREE_NUMBER &&
            !quotient->axis.is_rfactor) {
            join_halves(dump, axes, other, at, quotient->extent);
            return true;
        }
    }
    return false;
}

static bool undo_one(FshDump *dump, FshAxisList *axes, GHashTable *logical_extents)
{
    static bool (*const steps[])(FshDump *, FshAxisList *, int) = {undo_unit_split, undo_split,
                                                                   undo_merge};
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++)
        for (int at = 0; at < axes->count && dump->fuel > 0; at++) {
            const FshDumpAxis *axis = fsh_dump_axis(axes->items[at]);
            if (!axis->axis.is_rfactor && !axis->axis.definition &&
                !g_hash_table_contains(logical_extents, fsh_dump_key(dump, axis->extent)) &&
                steps[step](dump, axes, at))
                return true;
        }
    return false;
}

/* A tensor's own axes are numbered in a row, which shows their order before any `reorder`. */
static FshAxisList in_order_of_creation(FshArena *arena, FshAxisList axes, bool must_be_run)
{
    FshAxisList sorted = fsh_axes_by_number(arena, axes);
    for (int i = 0; i < sorted.count; i++)
        if (sorted.items[i]->number == UNNUMBERED || sorted.items[i]->is_rfactor ||
            (must_be_run && sorted.items[i]->number != sorted.items[0]->number + i))
            return axes;
    return sorted;
}

void fsh_dump_recover(FshDump *dump, FshDumpTensor *tensor)
{
    /* What a reshape made is a logical extent further on, however compound. */
    g_autoptr(GHashTable) logical_extents = g_hash_table_new(g_str_hash, g_str_equal);
    const FshDumpOp *op = tensor->definition;
    for (int i = 0; op && i < op->operands.count; i++)
        FSH_EACH (axis, op->operands.items[i]->model.logical)
            if (!is_one(fsh_dump_axis(axis)->extent))
                g_hash_table_add(logical_extents,
                                 (char *)fsh_dump_key(dump, fsh_dump_axis(axis)->extent));
    FshTensor *model = &tensor->model;
    FshAxisList axes = model->loop;
    while (undo_one(dump, &axes, logical_extents))
        continue;
    bool permutes = op && op->value->kind == FSH_TREE_CALL &&
                    fsh_is_among(fsh_child(op->value, 0)->name, "Permute transpose");
    tensor->is_recovered = axes.items != model->loop.items;
    model->root = in_order_of_creation(dump->arena, axes, !permutes);
    model->logical = permutes ? axes : model->root;
}
