#include "idmodel/lineage.h"

#include "ir/pairwise.h"

static bool is_root(const FshAxis *axis)
{
    return axis->tensor && fsh_axis_position(axis->tensor->root, axis) >= 0;
}

const FshTransform *fsh_own_definition(const FshAxis *axis)
{
    return is_root(axis) ? NULL : axis->definition;
}

FshAxisList fsh_axes_read_by(FshArena *arena, const FshValGraph *graph, const FshAxis *axis)
{
    FshAxisList read = {0};
    if (!is_root(axis) || !axis->tensor->definition)
        return read;
    FSH_EACH (operand, axis->tensor->definition->operands) {
        if (!operand.tensor)
            continue;
        FshAxisPairList pairs =
            fsh_pair_axes(arena, operand.tensor, axis->tensor, FSH_PAIR_BROADCASTS);
        FSH_EACH (pair, pairs)
            if (pair.consumer == axis && (!graph || fsh_mapped(graph, pair.producer, axis)))
                FSH_PUSH(arena, read, pair.producer);
    }
    return read;
}

FshAxisList fsh_lineage(FshArena *arena, const FshValGraph *graph, const FshAxis *axis)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FshAxisList lineage = {0};
    FSH_PUSH(arena, lineage, (FshAxis *)axis);
    for (int next = 0; next < lineage.count; next++) {
        const FshTransform *step = fsh_own_definition(lineage.items[next]);
        FshAxisList parents = step ? (FshAxisList){(FshAxis **)step->inputs, step->input_count, 0}
                                   : fsh_axes_read_by(scratch, graph, lineage.items[next]);
        FSH_EACH (parent, parents)
            if (g_hash_table_add(seen, parent))
                FSH_PUSH(arena, lineage, parent);
    }
    return lineage;
}
