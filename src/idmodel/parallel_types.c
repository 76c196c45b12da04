#include "idmodel/parallel_types.h"

#include "ir/notation.h"

static FshParallelType common_type(FshIdModel *model, FshGroup group)
{
    const FshValGraph *loop = model->graphs[FSH_MODE_LOOP];
    FshAxis *holder = NULL;
    FSH_EACH_MEMBER (id, loop->axis_sets, group) {
        FshAxis *axis = loop->axes[id].axis;
        if (axis->parallel == FSH_SERIAL)
            continue;
        if (!holder) {
            holder = axis;
        } else if (axis->parallel != holder->parallel && !model->parallel_conflict[0]) {
            model->parallel_conflict[0] = holder;
            model->parallel_conflict[1] = axis;
        }
    }
    return holder ? holder->parallel : FSH_SERIAL;
}

void fsh_spread_parallel_types(FshIdModel *model)
{
    const FshValGraph *loop = model->graphs[FSH_MODE_LOOP];
    int count = model->factory.axis_count;
    model->parallel_types = FSH_NEW_ARRAY(model->arena, FshParallelType, count);
    for (FshGroup group = 0; group < MIN(count, loop->axis_capacity); group++) {
        if (!loop->axes[group].axis || fsh_group_at(loop, group) != group)
            continue;
        FshParallelType type = common_type(model, group);
        FSH_EACH_MEMBER (id, loop->axis_sets, group)
            model->parallel_types[id] = type;
    }

    /* Forwarding puts the operands of a merge in the group of its output. They are not loops. */
    for (int id = 0; id < loop->transform_capacity; id++) {
        const FshOutline *merge = &loop->outlines[id];
        if (!loop->transforms[id].transform || merge->kind != FSH_MERGE)
            continue;
        int output = fsh_outline_end(merge, FSH_DEFINITIONS)[0];
        FSH_EACH_AT_END (input, merge, FSH_USES)
            if (fsh_group_at(loop, input) == fsh_group_at(loop, output) &&
                loop->axes[output].axis->tensor)
                model->parallel_types[input] = loop->axes[input].axis->parallel;
    }
}

FshParallelType fsh_spread_parallel_type(const FshIdModel *model, const FshAxis *axis)
{
    return fsh_graph_has(model->graphs[FSH_MODE_LOOP], axis) ? model->parallel_types[axis->id]
                                                             : axis->parallel;
}

static const char *binding_text(FshArena *arena, const FshAxis *axis)
{
    return fsh_arena_printf(arena, "%s is %s%s", fsh_axis_reference(arena, axis),
                            fsh_parallel_type_name(axis->parallel),
                            fsh_cite(arena, axis->parallelized_by));
}

const char *fsh_parallel_conflict_text(FshArena *arena, const FshAxis *a, const FshAxis *b)
{
    return fsh_arena_printf(arena,
                            "one loop has two parallel types: %s and %s, but inlining makes them "
                            "one loop (see `why loop %s %s`); give them one type, or inline less",
                            binding_text(arena, a), binding_text(arena, b),
                            fsh_axis_reference(arena, a), fsh_axis_reference(arena, b));
}

bool fsh_check_parallel_types(const FshIdModel *model, GError **error)
{
    FshAxis *const *conflict = model->parallel_conflict;
    if (!conflict[0])
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_fail(error, FSH_ERROR_LOWERING, "%s",
                    fsh_parallel_conflict_text(arena, conflict[0], conflict[1]));
}
