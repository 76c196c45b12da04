/* Finds a group's references, and spreads their loops. */
#include "auto/schedulers/recipe.h"

#include "auto/analysis/domain_map.h"
#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "base/union_find.h"
#include "schedule/state.h"

enum { LONGEST_UNROLLED = 16 };

/* The iteration dimension of each loop, through whatever reshapes have been replayed on the tensor.
 */
static FshReference describe_loops(FshAutoPlan *plan, FshTensor *tensor)
{
    FshTransformList transforms =
        fsh_transforms_between(plan->arena, tensor->logical, tensor->loop);
    FSH_EACH (transform, transforms) {
        FshIterDim *inputs[2] = {fsh_axis_map_get(&plan->iter_dim_of, transform->inputs[0])};
        FshIterDim *outputs[2];
        fsh_redo_transform(transform, inputs, outputs);
        for (int i = 0; i < transform->output_count; i++)
            fsh_axis_map_put(&plan->iter_dim_of, transform->outputs[i], outputs[i]);
    }
    FshAxisList axes = FSH_COPY_LIST(plan->arena, tensor->loop);
    return (FshReference){tensor, axes,
                          fsh_real_iter_dims(plan, axes, fsh_iter_dims_of(plan, axes))};
}

static bool covers(const FshReference *reference, const FshFusionGroup *group)
{
    return FSH_ALL(dimension, group->dimensions, FSH_HAS(reference->iter_dims, dimension));
}

/* Joins each op to those that hand it a reduced dimension. Rows that only meet once they are
 * reduced fall in different sets, and no propagation leads from one to the other. */
static int *connect_rows(FshAutoPlan *plan, const FshFusionGroup *group)
{
    int *sets = fsh_new_sets(plan->arena, group->ops.count);
    g_autoptr(GHashTable) first_user = g_hash_table_new(NULL, NULL);
    for (int at = 0; at < group->ops.count; at++) {
        FshOp *op = group->ops.items[at];
        g_hash_table_insert(first_user, fsh_result(op), &sets[at]);
        FSH_EACH (operand, op->operands) {
            FshTensor *tensor = operand.tensor;
            if (!tensor)
                continue;
            FshTransfer read = fsh_read_by(plan, tensor, op);
            FshIterDimList seen = fsh_dimensions_of(&plan->iter_space, read.iter_dims, false);
            if (read.is_direct || !fsh_with_role(plan, seen, FSH_REDUCED).count)
                continue;
            const int *other = g_hash_table_lookup(first_user, tensor);
            if (other)
                sets[fsh_find_set(sets, at)] = fsh_find_set(sets, (int)(other - sets));
            else
                g_hash_table_insert(first_user, tensor, &sets[at]);
        }
    }
    return sets;
}

/* One reference for each set that has a reduction or a result with a reduced dimension. Reductions
 * are preferred, then the domain map's choice, then the latest op. Empty if some set has none. */
static FshReferenceList choose_references(FshAutoPlan *plan, const FshFusionGroup *group)
{
    bool has_rows = fsh_has_role(group, FSH_REDUCED);
    int *sets = has_rows ? connect_rows(plan, group) : NULL;
    FshReference *best = FSH_NEW_ARRAY(plan->arena, FshReference, group->ops.count);
    bool *is_needed = FSH_NEW_ARRAY(plan->arena, bool, group->ops.count);
    for (int at = group->ops.count - 1; at >= 0; at--) {
        const FshOp *op = group->ops.items[at];
        int set = sets ? fsh_find_set(sets, at) : 0;
        bool is_preferred = fsh_op_has(op, FSH_REDUCES) || op == group->favourite;
        FshAxisList logical = fsh_result(op)->logical;
        is_needed[set] |= !has_rows || fsh_has_row(plan, logical, fsh_iter_dims_of(plan, logical));
        if (best[set].tensor && !is_preferred)
            continue;
        FshReference candidate = describe_loops(plan, fsh_result(op));
        if (covers(&candidate, group))
            best[set] = candidate;
    }
    FshReferenceList references = {0};
    for (int set = 0; set < group->ops.count; set++) {
        if (is_needed[set] && !best[set].tensor)
            return (FshReferenceList){0};
        if (is_needed[set])
            FSH_PUSH(plan->arena, references, best[set]);
    }
    return references;
}

FshTensorList fsh_group_tensors(FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshTensorList tensors = FSH_COPY_LIST(plan->arena, group->added);
    FSH_EACH (op, group->ops)
        FSH_PUSH_ALL(plan->arena, tensors, op->outputs);
    return tensors;
}

FshTensorList fsh_group_tensors_except(FshAutoPlan *plan, const FshFusionGroup *group,
                                       FshTensorList left_out)
{
    const bool *is_left_out = fsh_mark_tensors(plan->arena, plan->fusion, left_out);
    FshTensorList tensors = fsh_group_tensors(plan, group);
    return FSH_SELECT(plan->arena, tensor, tensors, !is_left_out[tensor->id]);
}

/* Empty where a propagation cannot stray: the group has its kernel to itself, and no input links
 * two different reads. */
static FshTensorList bounds_of(FshAutoPlan *plan, const FshFusionGroup *group)
{
    bool may_stray = plan->kernels.items[group->segment->kernel].groups.count > 1;
    const FshTensor *previous = NULL;
    FSH_EACH (transfer, group->transfers) {
        may_stray |= transfer->memory == previous;
        previous = transfer->memory;
    }
    return may_stray ? fsh_group_tensors(plan, group) : (FshTensorList){0};
}

/* Splits each loop that joins several dimensions, as a reshape does on the other side of a reshape
 * boundary. */
static FshReference split_joined_loops(FshAutoPlan *plan, FshTensor *tensor)
{
    FshReference reference = describe_loops(plan, tensor);
    for (int i = 0; i < reference.axes.count && !plan->script->error;) {
        const FshIterDim *iter_dim = reference.iter_dims.items[i];
        if (!iter_dim || iter_dim->kind != FSH_ITER_DIM_JOINED) {
            i++;
            continue;
        }
        fsh_because(plan->script,
                    "the same loops on both sides of a reshape keep a row in its threads");
        fsh_write(plan->script, (FshStep){FSH_STEP_SPLIT, tensor->name,
                                          .numbers = FSH_NUMBERS(
                                              i, fsh_resolve_iter_dim(iter_dim->parts[1])->size)});
        reference = describe_loops(plan, tensor);
    }
    return reference;
}

static FshReferenceList references_at_reshape_boundary(FshAutoPlan *plan,
                                                       const FshFusionGroup *group)
{
    FSH_EACH (op, group->ops)
        if (fsh_op_has(op, FSH_REDUCES))
            split_joined_loops(plan, fsh_result(op));
    FshReferenceList references = choose_references(plan, group);
    if (references.count)
        FSH_PUSH(plan->arena, references, split_joined_loops(plan, fsh_result(group->origin)));
    return references;
}

/* The domain map says which tensor the group's last one fails to cover, and that is the offender.
 */
static void refuse_group(FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshScript *script = plan->script;
    FshTensor *last = fsh_result(group->origin);
    FshTensorList results = {0};
    FSH_EACH (store, group->transfers)
        if (store->is_store && store->copy)
            FSH_PUSH(plan->arena, results, store->copy->definition->operands.items[0].tensor);
    FshReferenceVerdict verdict =
        fsh_check_reference(fsh_domain_map_new(plan->arena, group->ops, results), last);
    script->offender = verdict.missed_tensor ? verdict.missed_tensor->name : NULL;
    fsh_set_error(&script->error, (FshPosition){0, 0}, FSH_ERROR_SCHEDULE,
                  "no tensor on the way to %s has a loop for every dimension%s%s", last->name,
                  verdict.missed_tensor ? ": " : "",
                  verdict.missed_tensor ? fsh_reference_verdict_text(plan->arena, &verdict) : "");
}

FshReferenceList fsh_find_references(FshAutoPlan *plan, FshFusionGroup *group)
{
    FshScript *script = plan->script;
    if (script->error)
        return (FshReferenceList){0};

    FshReferenceList references =
        (group->boundary ? references_at_reshape_boundary : choose_references)(plan, group);
    if (!references.count && !group->boundary) {
        fsh_because(script, "the reshapes on the way to it must shape every tensor's loops");
        fsh_write_spread(script, FSH_STEP_PROPAGATE, fsh_result(group->origin),
                         bounds_of(plan, group));
        references = choose_references(plan, group);
    }
    if (!references.count && !script->error)
        refuse_group(plan, group);
    return references;
}

FshAxis *fsh_merge_dimensions(FshScript *script, const FshReference *reference,
                              FshIterDimList order, int first, int end)
{
    FshAxisList axes = {0};
    for (int at = first; at < end; at++)
        for (int i = 0; i < reference->axes.count; i++)
            if (reference->iter_dims.items[i] == order.items[at])
                FSH_PUSH(script->arena, axes, reference->axes.items[i]);
    return fsh_write_merge(script, axes);
}

static bool is_fixed(const FshFusion *fusion, const FshScalar *size)
{
    return size->is_constant || FSH_HAS(fusion->specialised, size);
}

void fsh_specialise_sizes(FshAutoPlan *plan, const FshReference *reference,
                          FshIterDimList dimensions)
{
    for (int i = 0; i < reference->axes.count; i++) {
        const FshAxis *axis = reference->axes.items[i];
        if (!FSH_HAS(dimensions, reference->iter_dims.items[i]) ||
            is_fixed(plan->fusion, axis->extent) || plan->fallback > FSH_CUT_AT_RESHAPES)
            continue;
        fsh_because(plan->script, "a constant size needs fewer predicates and no division");
        fsh_write(plan->script, (FshStep){FSH_STEP_SPECIALIZE, axis->tensor->name,
                                          .numbers = FSH_NUMBERS(fsh_loop_position(axis))});
    }
}

FshAxis *fsh_write_grid_limit(FshScript *script, FshAxis **blocks)
{
    if (!*blocks || fsh_size((*blocks)->extent) <= G_MAXINT)
        return NULL;
    fsh_because(script, "a grid has fewer than 2^31 blocks");
    FshAxis *rounds = *blocks;
    *blocks = fsh_write_split(script, &rounds, 1 << 30);
    return rounds;
}

void fsh_keep_outside(FshAutoPlan *plan, const FshTensor *tensor, int position, const char *reason)
{
    FshStep step = {FSH_STEP_UNINLINE, tensor->name, .numbers = FSH_NUMBERS(position)};
    FSH_PUSH(plan->arena, plan->after_inlining,
             (FshScriptLine){fsh_step_copy(plan->arena, &step), reason});
}

void fsh_write_spread(FshScript *script, FshStepKind kind, const FshTensor *reference,
                      FshTensorList only)
{
    fsh_write(script,
              (FshStep){kind, reference->name, .names = fsh_tensor_names(script->arena, only)});
}

/* The group's tensors, without those that lie on the other side. */
static FshTensorList side_of_boundary(FshAutoPlan *plan, const FshFusionGroup *group, bool is_after)
{
    FshTensorList others = {0};
    FSH_EACH (op, group->ops) {
        FshIterDimList iter_dims = fsh_iter_dims_of(plan, fsh_result(op)->logical);
        FshIterDimList dimensions = fsh_dimensions_of(&plan->iter_space, iter_dims, false);
        bool has_boundary = fsh_was_walked(&plan->iter_space, group->boundary);
        bool has_part = FSH_HAS(dimensions, group->boundary->parts[0]) ||
                        FSH_HAS(dimensions, group->boundary->parts[1]);
        if (has_part && has_boundary != is_after)
            FSH_PUSH_ALL(plan->arena, others, op->outputs);
    }
    return fsh_group_tensors_except(plan, group, others);
}

/* The group's tensors, without the rows that are another reference's. */
static FshTensorList reach_of(FshAutoPlan *plan, const FshFusionGroup *group,
                              const FshTensor *reference)
{
    int *sets = connect_rows(plan, group);
    int own = 0;
    while (group->ops.items[own] != reference->definition)
        own++;
    FshTensorList others = {0};
    for (int at = 0; at < group->ops.count; at++) {
        const FshOp *op = group->ops.items[at];
        FshAxisList logical = fsh_result(op)->logical;
        if (fsh_find_set(sets, at) != fsh_find_set(sets, own) &&
            fsh_has_row(plan, logical, fsh_iter_dims_of(plan, logical)))
            FSH_PUSH_ALL(plan->arena, others, op->outputs);
    }
    return fsh_group_tensors_except(plan, group, others);
}

void fsh_spread_schedule(FshAutoPlan *plan, const FshFusionGroup *group,
                         FshReferenceList references)
{
    if (!group->dimensions.count)
        return;
    FshTensorList only = bounds_of(plan, group);
    for (int takes_types = 0; takes_types < 2; takes_types++) {
        FSH_EACH (reference, references) {
            if (group->boundary)
                only = side_of_boundary(plan, group, reference.tensor->definition == group->origin);
            else if (references.count > 1)
                only = reach_of(plan, group, reference.tensor);
            fsh_write_spread(plan->script,
                             takes_types ? FSH_STEP_PARALLELIZE_LIKE : FSH_STEP_PROPAGATE,
                             reference.tensor, only);
        }
    }
}

static bool is_short(const FshAxis *axis)
{
    return axis->extent->is_constant && fsh_size(axis->extent) <= LONGEST_UNROLLED &&
           axis->parallel != FSH_UNSWITCH;
}

/* The reduction loops that no thread or block shares out. Empty if no other loop reduces. */
static FshAxisList serial_part(FshAutoPlan *plan, const FshOp *op, bool only_short)
{
    FshAxisList serial = {0};
    bool has_rest = false;
    FSH_EACH (axis, fsh_result(op)->loop) {
        if (axis->kind != FSH_AXIS_REDUCTION)
            continue;
        if (fsh_is_hardware_type(axis->parallel) || (only_short && !is_short(axis)))
            has_rest = true;
        else
            FSH_PUSH(plan->arena, serial, axis);
    }
    return has_rest ? serial : (FshAxisList){0};
}

/* Welford's update divides by the count so far, and an online sum is rescaled whenever its maximum
 * grows. In a stage of its own, unrolled and in bounds, the counts are constants and the maximum is
 * known. */
static void factor_short_run(FshAutoPlan *plan, const FshOp *op)
{
    FshAxisList axes = serial_part(plan, op, true);
    if (!axes.count)
        return;
    fsh_because(plan->script, "each thread takes a fixed run first, %s",
                op->kind == FSH_WELFORD ? "so no element needs a division"
                                        : "and rescales its sum only between runs");
    fsh_write_rfactor(plan->script, op, axes);
}

/* The lanes of a vector of columns cross the threads together. */
static void group_lanes(FshAutoPlan *plan, const FshTensor *result)
{
    const FshAxis *last = FSH_LAST(result->loop);
    if (last->kind != FSH_AXIS_ITERATION || last->parallel != FSH_SERIAL || !is_short(last) ||
        !FSH_ANY(axis, result->loop,
                 axis->kind == FSH_AXIS_REDUCTION && fsh_is_hardware_type(axis->parallel)))
        return;
    fsh_because(plan->script, "one set of barriers for all of these sums");
    fsh_write_parallelize(plan->script, last, FSH_GROUP);
}

void fsh_factor_reductions(FshAutoPlan *plan, const FshFusionGroup *group)
{
    bool is_first = true;
    FSH_EACH (op, group->ops) {
        const FshTensor *result = fsh_result(op);
        if (!fsh_op_has(op, FSH_REDUCES) || plan->script->error)
            continue;
        if (op->outputs.count > op->operands.count)
            factor_short_run(plan, op);
        FshAxisList serial = serial_part(plan, result->definition, false);
        if (serial.count && is_first)
            fsh_because(plan->script, "each thread reduces its own elements first");
        is_first &= !serial.count;
        if (serial.count)
            fsh_write_rfactor(plan->script, result->definition, serial);
        group_lanes(plan, result);
    }
}
