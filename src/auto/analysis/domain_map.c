/* Lists once what any reference must cover, so that each candidate costs only its own history. */
#include "auto/analysis/domain_map.h"

#include "auto/analysis/concrete_map.h"
#include "idmodel/lineage.h"
#include "idmodel/proof_text.h"
#include "idmodel/traversal.h"
#include "ir/notation.h"

typedef struct {
    int count;
    const FshTensor *last;
} Claimants;

struct FshDomainMap {
    FshArena *arena;
    FshConcreteMap *axes;
    const FshValGraph *exact;
    FshTensorList outputs;
    FshAxisPairList lookups;             /* a table's axis, and the axis that looks it up */
    FSH_LIST(FshReferenceVerdict) needs; /* what a candidate misses, if it does */
    Claimants *claimants;                /* by exact group */
    FshMarks covered;
};

/* A candidate is excused its own needs, so two tensors that need an axis are enough to keep. */
static void add_need(FshDomainMap *map, FshReferenceVerdict need)
{
    Claimants *claimants = &map->claimants[fsh_group_of(map->exact, need.needed_axis)];
    if (claimants->count == 2 || claimants->last == need.missed_tensor)
        return;
    *claimants = (Claimants){claimants->count + 1, need.missed_tensor};
    FSH_PUSH(map->arena, map->needs, need);
}

static void add_lookup(FshDomainMap *map, const FshOp *op)
{
    FshAxisList table = fsh_visible_axes(map->arena, op->operands.items[0].tensor);
    FshAxisPair lookup = {fsh_axis_copy(map->axes, table.items[op->dim]),
                          fsh_axis_copy(map->axes, op->outputs.items[0]->root.items[op->dim])};
    FSH_PUSH(map->arena, map->lookups, lookup);
    /* No loop runs over an axis that only a broadcast looks up. */
    if (!((FshAxisCopy *)lookup.producer)->is_read &&
        fsh_is_broadcast(fsh_concrete_axis(map->axes, lookup.consumer)))
        fsh_mark(&map->covered, lookup.producer->id);
}

static void add_input_needs(FshDomainMap *map, FshTensor *input)
{
    FSH_EACH (axis, input->logical) {
        FshAxis *copy = fsh_axis_copy(map->axes, axis);
        FshAxis *concrete = fsh_concrete_axis(map->axes, copy);
        if (axis->kind != FSH_AXIS_REDUCTION && !fsh_is_broadcast(concrete) &&
            !fsh_is_marked(&map->covered, copy->id))
            add_need(map, (FshReferenceVerdict){input, true, axis, concrete});
    }
}

static FshAxisList sources_of(FshDomainMap *map, FshAxis *copy)
{
    FshAxisList history = fsh_exact_history(map->axes, (FshAxisList){&copy, 1, 0});
    return FSH_SELECT(map->arena, axis, history, fsh_is_source(map->axes, axis));
}

static void add_output_needs(FshDomainMap *map, FshTensor *output)
{
    fsh_marks_clear(&map->covered);
    FSH_EACH (axis, output->logical)
        if (fsh_is_broadcast(axis))
            fsh_mark(&map->covered, fsh_group_of(map->exact, fsh_axis_copy(map->axes, axis)));

    FSH_EACH (axis, output->logical) {
        FshAxisList sources = sources_of(map, fsh_axis_copy(map->axes, axis));
        FSH_EACH (source, sources) {
            FshAxisList needed = sources_of(map, fsh_concrete_axis(map->axes, source));
            FSH_EACH (need, needed)
                if (fsh_mark(&map->covered, fsh_group_of(map->exact, need)))
                    add_need(map, (FshReferenceVerdict){output, false, axis, need});
        }
    }
}

static FshDomainMap *build(FshArena *arena, FshOpList ops, FshTensorList outputs,
                           bool sees_schedule)
{
    FshDomainMap *map = FSH_NEW(arena, FshDomainMap);
    map->arena = arena;
    map->axes = fsh_concrete_map_new(arena, ops, outputs, sees_schedule);
    map->exact = map->axes->exact;
    map->outputs = FSH_COPY_LIST(arena, outputs);
    map->claimants = FSH_NEW_ARRAY(arena, Claimants, map->axes->axis_count);
    map->covered = fsh_marks_new(arena, map->axes->axis_count);

    FSH_EACH (op, ops)
        if (fsh_op_has(op, FSH_LOOKS_UP))
            add_lookup(map, op);
    FSH_EACH (input, map->axes->inputs)
        add_input_needs(map, input);
    FSH_EACH (output, outputs)
        add_output_needs(map, output);
    return map;
}

FshDomainMap *fsh_domain_map_new(FshArena *arena, FshOpList ops, FshTensorList outputs)
{
    return build(arena, ops, outputs, false);
}

FshDomainMap *fsh_fusion_domain_map(FshArena *arena, const FshFusion *fusion)
{
    return build(arena, fsh_live_ops(arena, fusion), fusion->outputs, false);
}

FshDomainMap *fsh_scheduled_domain_map(FshArena *arena, const FshFusion *fusion)
{
    return build(arena, fsh_live_ops(arena, fusion), fusion->outputs, true);
}

static void cover_history(FshDomainMap *map, const FshTensor *candidate)
{
    fsh_marks_clear(&map->covered);
    /* An input that nothing reads is not in the map, and covers nothing. */
    if (!g_hash_table_contains(map->axes->copies, candidate))
        return;
    FshAxisList reached = FSH_COLLECT(FshAxisList, map->arena, axis, candidate->logical,
                                      fsh_axis_copy(map->axes, axis));
    while (fsh_close_backward(map->arena, map->exact, reached, &map->covered).count > 0) {
        reached.count = 0;
        FSH_EACH (lookup, map->lookups)
            if (fsh_is_marked(&map->covered, fsh_group_of(map->exact, lookup.consumer)))
                FSH_PUSH(map->arena, reached, lookup.producer);
    }
}

FshReferenceVerdict fsh_check_reference(FshDomainMap *map, const FshTensor *candidate)
{
    cover_history(map, candidate);
    FSH_EACH (need, map->needs) {
        if (fsh_is_marked(&map->covered, fsh_group_of(map->exact, need.needed_axis)) ||
            (need.missed_tensor == candidate && !need.misses_input))
            continue;
        FshAxis *own = fsh_axis_copy(map->axes, need.missed_axis);
        need.needed_axis = fsh_mapped(map->exact, own, need.needed_axis)
                               ? need.missed_axis
                               : ((FshAxisCopy *)need.needed_axis)->original;
        return need;
    }
    return (FshReferenceVerdict){0};
}

FshTensor *fsh_best_reference(FshDomainMap *map)
{
    FshTensor *best = NULL;
    int most = -1;
    FSH_EACH (output, map->outputs) {
        int count = FSH_SUM(int, axis, output->logical, axis->kind == FSH_AXIS_ITERATION);
        if (count > most && !fsh_check_reference(map, output).missed_tensor) {
            best = output;
            most = count;
        }
    }
    return best;
}

static bool is_made_from(FshArena *arena, const FshAxis *axis, const FshAxis *source)
{
    return fsh_axis_position(fsh_lineage(arena, NULL, axis), source) >= 0;
}

/* The axis that an operation stretches `broadcast` to on its way to `end`, or NULL. */
static const FshAxis *stretched_to(FshArena *arena, const FshAxis *broadcast, const FshAxis *end)
{
    FshAxisList lineage = fsh_lineage(arena, NULL, end);
    FSH_EACH (axis, lineage) {
        if (fsh_is_broadcast(axis) || axis->extent != end->extent)
            continue;
        FshAxisList read = fsh_axes_read_by(arena, NULL, axis);
        FSH_EACH (producer, read)
            if (fsh_is_broadcast(producer) && is_made_from(arena, producer, broadcast))
                return axis;
    }
    return NULL;
}

const char *fsh_reference_verdict_text(FshArena *arena, const FshReferenceVerdict *verdict)
{
    const FshAxis *needed = verdict->needed_axis;
    const char *missed =
        fsh_arena_printf(arena, "%s's axis %s", verdict->misses_input ? "an input" : "an output",
                         fsh_axis_mention(arena, verdict->missed_axis));
    if (needed == verdict->missed_axis)
        return fsh_arena_printf(arena, "it lacks %s", missed);

    /* What is needed stands for a whole group, so it may lie far from the axis, or beside it. */
    const FshAxis *own = verdict->missed_axis;
    const FshTransform *step = fsh_own_definition(needed);
    const FshAxis *stretched = fsh_is_broadcast(own) ? stretched_to(arena, own, needed) : NULL;
    const char *relation = "is tied, by way of other tensors, to";
    const FshOrigin *origin = NULL;
    if (step && step->kind == FSH_MERGE && is_made_from(arena, needed, own)) {
        relation = "is merged into";
        origin = step->origin;
    } else if (stretched) {
        relation = "is stretched to";
        needed = stretched;
        origin = stretched->tensor->definition->origin;
    } else if (is_made_from(arena, own, needed)) {
        relation = "stems from";
    }
    return fsh_arena_printf(arena, "%s %s %s%s, which it lacks", missed, relation,
                            fsh_axis_mention(arena, needed), fsh_cite(arena, origin));
}
