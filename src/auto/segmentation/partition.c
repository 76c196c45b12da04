/* Segmentation: puts each operation in a fusion group. It goes from the outputs backwards, so that
 * an operation's consumers already have their groups and their iteration dimensions. The operation
 * joins a consumer's group if
 *
 * - all that group's reads of it name the same element at each point of the iteration space, which
 *   a slice, a pad, a lookup or a matrix product's tiles do not;
 * - when it is a reduction, the group's dimensions are just those that it keeps and reduces;
 * - no other reader has to run before that group.
 *
 * Otherwise it starts a group, and the first obstacle is kept as the reason for the cut. Groups
 * that read one tensor in the same way merge, if neither depends on the other. For example:
 *
 *     S = sum(X, [1]);  Y = X / broadcast(S);  Z = sum(Y, [0, 1])
 *
 * Z starts a group that reduces both the rows and the columns, and Y and the broadcast join it. S
 * keeps the rows, so it is cut off and has a group of its own. With Y as the output, the group
 * would not reduce anything yet, S would join it, and the result would be one normalization.
 *
 * The graph of groups stays acyclic, which is what lets them be ordered into kernels. */
#include "auto/segmentation/partition.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/products.h"
#include "auto/segmentation/reshape_boundaries.h"
#include "base/union_find.h"
#include "ir/notation.h"
#include "ir/pairwise.h"
#include "schedule/state.h"

enum {
    MOST_RIVALS = 8,       /* groups that each reader of a tensor tries to merge with */
    DEEPEST_ITER_DIM = 64, /* transforms between an axis and the dimensions */
};

typedef struct {
    FshAutoPlan *plan;
    FshOp *op;
    FshTransferList reads; /* of any of its results */
    FshCut obstacle;       /* the first */
} Choice;

static FshFusionGroup *reader_of(const FshAutoPlan *plan, const FshTransfer *read)
{
    return fsh_fusion_group_of(plan, read->consumers.items[0]);
}

static const char *reader_name(const FshTransfer *read)
{
    return fsh_result(read->consumers.items[0])->name;
}

static void list_reads(FshAutoPlan *plan, FshTensor *tensor, FshTransferList *reads)
{
    FSH_EACH (consumer, fsh_dataflow(plan->fusion)->consumers[tensor->id]) {
        if (consumer != fsh_result(consumer->definition))
            continue;
        FshTransfer read = fsh_read_by(plan, tensor, consumer->definition);
        FSH_PUSH(plan->arena, *reads, fsh_arena_copy(plan->arena, &read, sizeof read));
    }
}

/* Yields one read from each of the first few groups that remain. */
static FshTransferList merge_readers(FshAutoPlan *plan, FshTransferList reads)
{
    FshTransferList rivals = {0};
    FSH_EACH (read, reads) {
        bool is_merged = false;
        FSH_EACH (rival, rivals)
            is_merged |= rival->tensor == read->tensor && (fsh_absorb_group(plan, rival, read) ||
                                                           fsh_absorb_group(plan, read, rival));
        if (!is_merged && rivals.count < MOST_RIVALS)
            FSH_PUSH(plan->arena, rivals, read);
    }
    return rivals;
}

static bool refuse(Choice *choice, FshCut obstacle)
{
    if (!choice->obstacle.kind)
        choice->obstacle = obstacle;
    return false;
}

static FshCut memory_cut(const FshAutoPlan *plan, const FshTransfer *read)
{
    const FshOp *reader = read->consumers.items[0];
    if (read->is_tiled)
        return (FshCut){FSH_CUT_PRODUCT_OPERAND,
                        .reader = fsh_result(plan->product_of[reader->id]->sum)->name};
    return (FshCut){reader->kind == FSH_SLICE   ? FSH_CUT_SLICED
                    : reader->kind == FSH_FOLD  ? FSH_CUT_FOLDED
                    : reader->kind == FSH_PAD   ? FSH_CUT_PADDED
                    : reader->outputs.count > 1 ? FSH_CUT_EXPANDED
                                                : FSH_CUT_INDEXED,
                    .reader = reader_name(read)};
}

/* As `why` takes them. */
static const char *axis_name(FshAutoPlan *plan, const FshAxis *axis)
{
    const FshTensor *tensor = axis->tensor;
    int logical = fsh_axis_position(tensor->logical, axis);
    int root = fsh_axis_position(tensor->root, axis);
    if (logical < 0 && root < 0)
        return fsh_axis_reference(plan->arena, axis);
    return fsh_arena_printf(plan->arena, "%s.%s[%d]", tensor->name,
                            logical < 0 ? "root" : "logical", logical < 0 ? root : logical);
}

/* The first axis that two reads of one tensor put in different places. */
static const char *clashing_axes(FshAutoPlan *plan, const FshTransfer *a, const FshTransfer *b)
{
    for (int i = 0; i < a->iter_dims.count; i++) {
        const FshIterDim *places[] = {fsh_resolve_iter_dim(a->iter_dims.items[i]),
                                      fsh_resolve_iter_dim(b->iter_dims.items[i])};
        if (places[0] && places[1] && places[0] != places[1])
            return fsh_arena_printf(
                plan->arena, "one loop would have to serve %s as both %s and %s",
                axis_name(plan, a->tensor->logical.items[i]), axis_name(plan, places[0]->axis),
                axis_name(plan, places[1]->axis));
    }
    return NULL;
}

/* Fills in the iteration dimensions at which all of the group's ops read the results, if there are
 * such. */
static bool agree_on_iter_dims(Choice *choice, const FshFusionGroup *group, FshTransfer *agreed)
{
    FshAutoPlan *plan = choice->plan;
    FSH_EACH (read, choice->reads) {
        if (reader_of(plan, read) != group)
            continue;
        if (fsh_needs_memory(read))
            return refuse(choice, memory_cut(plan, read));
        if (!agreed->tensor) {
            *agreed = *read;
            agreed->iter_dims = FSH_COPY_LIST(plan->arena, read->iter_dims);
        }
        if (!fsh_settle_iter_dims(&plan->iter_space, fsh_match_reads(plan, read, agreed, NULL)))
            return refuse(choice, (FshCut){FSH_CUT_TWO_ARRANGEMENTS, reader_name(agreed),
                                           .other = reader_name(read),
                                           .detail = clashing_axes(plan, agreed, read)});
        for (int i = 0; i < read->iter_dims.count; i++)
            if (!agreed->iter_dims.items[i])
                agreed->iter_dims.items[i] = read->iter_dims.items[i];
    }
    FSH_EACH (iter_dim, agreed->iter_dims)
        if (iter_dim && iter_dim->depth > DEEPEST_ITER_DIM)
            return refuse(choice, (FshCut){.kind = FSH_CUT_TOO_MANY_RESHAPES});
    return true;
}

static bool runs_before_other_readers(Choice *choice, FshFusionGroup *group)
{
    FshAutoPlan *plan = choice->plan;
    const FshFusionGroup *checked = group;
    FSH_EACH (read, choice->reads) {
        FshFusionGroup *other = reader_of(plan, read);
        if (other != group && other != checked && fsh_group_precedes(plan, other, group))
            return false;
        checked = other;
    }
    return true;
}

/* Pairs each reduction axis with one of `spare`, by size and then in order. */
static bool pair_reduced(const FshTensor *result, FshIterDimList spare, FshIterDimList iter_dims)
{
    int paired = 0;
    for (int i = 0; i < iter_dims.count; i++) {
        const FshAxis *axis = result->logical.items[i];
        if (axis->kind != FSH_AXIS_REDUCTION)
            continue;
        FSH_EACH (dimension, spare)
            if (!iter_dims.items[i] && dimension->size == MAX(1, fsh_size(axis->extent)) &&
                !FSH_HAS(iter_dims, dimension))
                iter_dims.items[i] = dimension;
        if (!iter_dims.items[i])
            return false;
        paired++;
    }
    return paired == spare.count;
}

/* At a reshape boundary, no reshape is replayed, and `split` takes only numbers. */
static bool can_split_into_dimensions(FshIterDim *iter_dim)
{
    iter_dim = fsh_resolve_iter_dim(iter_dim);
    return iter_dim->kind == FSH_ITER_DIM_PLAIN ||
           (iter_dim->kind == FSH_ITER_DIM_JOINED && iter_dim->axis->extent->is_constant &&
            can_split_into_dimensions(iter_dim->parts[0]) &&
            can_split_into_dimensions(iter_dim->parts[1]));
}

/* Where a later reshape splits or merges the reduced axes, they stand where the same rows stand
 * elsewhere in the group. */
static bool follow_ties(FshAutoPlan *plan, const FshTensor *result, const FshFusionGroup *group,
                        FshIterDimList spare, FshIterDimList iter_dims)
{
    if (plan->fallback != FSH_NO_FALLBACK)
        return false;
    FshIterDimList reduced = {0};
    for (int i = 0; i < iter_dims.count; i++) {
        const FshAxis *axis = result->logical.items[i];
        if (axis->kind != FSH_AXIS_REDUCTION)
            continue;
        FshIterDim *iter_dim =
            fsh_resolve_iter_dim(plan->tied_iter_dims[fsh_find_set(plan->ties, axis->id)]);
        if (!iter_dim || iter_dim->depth > DEEPEST_ITER_DIM || FSH_HAS(reduced, iter_dim) ||
            (group->boundary && !can_split_into_dimensions(iter_dim)))
            return false;
        iter_dims.items[i] = iter_dim;
        FSH_PUSH(plan->arena, reduced, iter_dim);
    }
    return fsh_covers_exactly(&plan->iter_space, reduced, spare) &&
           fsh_space_size(reduced) == fsh_space_size(spare);
}

/* A reduction joins a group whose other dimensions are just the ones that it reduces. Its own
 * iteration dimensions stay empty if the group has none to spare. */
static bool fit_reduction(Choice *choice, const FshFusionGroup *group, FshTransfer *agreed)
{
    FshAutoPlan *plan = choice->plan;
    const FshTensor *result = fsh_result(choice->op);
    FshIterDimList real = fsh_real_iter_dims(plan, result->logical, agreed->iter_dims);
    FshIterDimList kept = fsh_dimensions_of(&plan->iter_space, real, true);
    bool fits = fsh_dimensions_of(&plan->iter_space, agreed->iter_dims, false).count == kept.count;
    bool has_roles = !fsh_is_pointwise(group);
    FshRole row_role = fsh_has_role(group, FSH_REDUCED) ? FSH_REDUCED : FSH_KEPT;
    FshIterDimList spare = {0};
    FSH_EACH (dimension, group->dimensions) {
        bool is_spare = !FSH_HAS(kept, dimension);
        fits &= !has_roles || is_spare == (dimension->role == row_role);
        if (is_spare)
            FSH_PUSH(plan->arena, spare, dimension);
    }
    const FshProduct *product = plan->product_of[choice->op->id];
    bool is_only_reduction = fits && !spare.count && !has_roles;
    if (is_only_reduction && (!product || fsh_keeps_parts_apart(plan, product, agreed->iter_dims)))
        return true;
    if (product || group->product)
        return refuse(choice, (FshCut){FSH_CUT_BESIDE_PRODUCT, .reader = reader_name(agreed)});
    if (!fits)
        fsh_propose_reshape_boundary(plan, group, real);
    if (!fits || !(pair_reduced(result, spare, agreed->iter_dims) ||
                   follow_ties(plan, result, group, spare, agreed->iter_dims)))
        return refuse(choice, (FshCut){FSH_CUT_OTHER_DIMENSIONS, .reader = reader_name(agreed)});
    if (fsh_constraints(plan, choice->op) & FSH_ENDS_GROUP ||
        (row_role == FSH_KEPT && fsh_constraints(plan, group->origin) & FSH_STAYS_APART))
        return refuse(choice, (FshCut){FSH_CUT_NOT_PERSISTENT, .reader = reader_name(agreed)});
    return true;
}

static bool leaves_keys_out(Choice *choice, const FshFusionGroup *group, const FshTransfer *agreed)
{
    FshAutoPlan *plan = choice->plan;
    if (!(fsh_constraints(plan, choice->op) & FSH_PER_ROW))
        return true;
    FshIterDimList own = fsh_real_iter_dims(plan, agreed->tensor->logical, agreed->iter_dims);
    return fsh_dimensions_of(&plan->iter_space, own, true).count == group->dimensions.count ||
           refuse(choice, (FshCut){FSH_CUT_NOT_PERSISTENT, .reader = reader_name(agreed)});
}

/* A scan's axis has to stay one loop, which no reshape in the group splits or merges. */
static bool fits_scans(Choice *choice, const FshFusionGroup *group, const FshTransfer *agreed)
{
    const FshOp *op = choice->op;
    const FshAxis *axis = fsh_scanned_axis(op);
    bool fits = !group->scanned || !fsh_op_has(op, FSH_REDUCES);
    if (axis) {
        int *ties = choice->plan->ties;
        const FshIterDim *dimension = fsh_resolve_iter_dim(agreed->iter_dims.items[op->dim]);
        fits = fsh_is_pointwise(group) && !group->product && !group->boundary && dimension &&
               dimension->kind == FSH_ITER_DIM_PLAIN &&
               fsh_find_set(ties, dimension->axis->id) == fsh_find_set(ties, axis->id) &&
               (!group->scanned || group->scanned == dimension);
    }
    return fits || refuse(choice, (FshCut){FSH_CUT_BESIDE_SCAN, .reader = reader_name(agreed)});
}

static bool may_join(Choice *choice, FshFusionGroup *group, FshTransfer *agreed)
{
    return agree_on_iter_dims(choice, group, agreed) && leaves_keys_out(choice, group, agreed) &&
           fits_scans(choice, group, agreed) &&
           (!fsh_op_has(choice->op, FSH_REDUCES) || fit_reduction(choice, group, agreed)) &&
           runs_before_other_readers(choice, group);
}

/* Gives a dimension of its own to each logical axis that has no iteration dimension yet. */
static void add_dimensions(FshAutoPlan *plan, FshFusionGroup *group, const FshOp *op,
                           FshIterDimList iter_dims)
{
    bool is_stage = fsh_constraints(plan, op) & FSH_COLUMN_STAGE;
    const FshReshapeBoundary *boundary =
        op == group->origin ? g_hash_table_lookup(plan->boundaries, op) : NULL;
    for (int i = 0; i < iter_dims.count; i++) {
        const FshAxis *axis = fsh_result(op)->logical.items[i];
        if (boundary && boundary->axis == axis) {
            iter_dims.items[i] = group->boundary =
                fsh_new_reshape_boundary(&plan->iter_space, boundary->merge, group);
            for (int part = 0; part < 2; part++)
                FSH_PUSH(plan->arena, group->dimensions, group->boundary->parts[part]);
        } else if (!iter_dims.items[i] && axis->kind != FSH_AXIS_BROADCAST) {
            iter_dims.items[i] = fsh_new_dimension(&plan->iter_space, axis, group);
            FSH_PUSH(plan->arena, group->dimensions, iter_dims.items[i]);
        }
        if (axis->kind == FSH_AXIS_REDUCTION) {
            FshIterDimList reduced = fsh_dimensions_of(
                &plan->iter_space, (FshIterDimList){&iter_dims.items[i], 1, 1}, false);
            FSH_EACH (dimension, reduced)
                dimension->role = is_stage ? FSH_WALKED : FSH_REDUCED;
        } else if (is_stage && axis->kind != FSH_AXIS_BROADCAST && axis->definition) {
            iter_dims.items[i]->role = FSH_STRIPS;
        }
    }
}

static void record_iter_dims(FshAutoPlan *plan, const FshTensor *tensor, FshIterDimList iter_dims)
{
    for (int i = 0; i < iter_dims.count; i++)
        fsh_axis_map_put(&plan->iter_dim_of, tensor->logical.items[i], iter_dims.items[i]);
    FshTransformList transforms = fsh_axis_history(plan->arena, tensor->logical);
    for (int at = transforms.count - 1; at >= 0; at--) {
        const FshTransform *transform = transforms.items[at];
        FshIterDim *outputs[2] = {0};
        FshIterDim *inputs[2];
        for (int i = 0; i < transform->output_count; i++)
            outputs[i] = fsh_axis_map_get(&plan->iter_dim_of, transform->outputs[i]);
        fsh_undo_transform(&plan->iter_space, transform, outputs, inputs);
        for (int i = 0; i < transform->input_count; i++)
            fsh_axis_map_put(&plan->iter_dim_of, transform->inputs[i], inputs[i]);
    }
    FSH_EACH (axis, tensor->root)
        if (axis->kind == FSH_AXIS_ITERATION)
            plan->tied_iter_dims[fsh_find_set(plan->ties, axis->id)] =
                fsh_axis_map_get(&plan->iter_dim_of, axis);
}

static FshFusionGroup *find_group(Choice *choice, FshIterDimList *iter_dims)
{
    FshAutoPlan *plan = choice->plan;
    FshTransferList rivals = merge_readers(plan, choice->reads);
    const FshCut *forced = fsh_forced_cut(plan, choice->op);
    if (choice->op->copy_kind == FSH_COPY_SEGMENT_SET)
        refuse(choice, (FshCut){.kind = FSH_CUT_SEGMENT_SET});
    else if (forced)
        refuse(choice, *forced);
    else if (fsh_constraints(plan, choice->op) & (FSH_COLUMN_STAGE | FSH_PARTIAL_PRODUCT))
        refuse(choice, (FshCut){.kind = FSH_CUT_PARTIAL_RESULTS});
    else if (fsh_constraints(plan, choice->op) & FSH_ENDS_PRODUCT)
        refuse(choice, (FshCut){.kind = FSH_CUT_AFTER_PRODUCT});
    for (int i = 0, count = choice->obstacle.kind ? 0 : rivals.count; i < count; i++) {
        FshFusionGroup *group = reader_of(plan, rivals.items[i]);
        FshTransfer agreed = {0};
        if (may_join(choice, group, &agreed)) {
            *iter_dims = agreed.iter_dims;
            return group;
        }
    }

    int rank = fsh_result(choice->op)->logical.count;
    *iter_dims = (FshIterDimList){FSH_NEW_ARRAY(plan->arena, FshIterDim *, rank), rank, rank};
    FshFusionGroup *group = FSH_NEW(plan->arena, FshFusionGroup);
    group->origin = choice->op;

    FSH_PUSH(plan->arena, plan->groups, group);
    return group;
}

/* Groups that read different results of one op are only joined by that op, so they come last. */
static void absorb_sibling_readers(Choice *choice, const FshFusionGroup *own_group)
{
    const FshTransfer *own = NULL;
    FSH_EACH (read, choice->reads)
        own = !own && reader_of(choice->plan, read) == own_group ? read : own;
    FSH_EACH (read, choice->reads)
        if (own && read->tensor != own->tensor &&
            runs_before_other_readers(choice, reader_of(choice->plan, read)))
            fsh_absorb_group(choice->plan, own, read);
}

static void assign_op(FshAutoPlan *plan, FshOp *op)
{
    Choice choice = {.plan = plan, .op = op};
    FSH_EACH (result, op->outputs)
        list_reads(plan, result, &choice.reads);
    FshIterDimList iter_dims;
    FshFusionGroup *group = find_group(&choice, &iter_dims);
    plan->group_of[op->id] = group;
    if (fsh_op_has(op, FSH_REDUCES) && plan->product_of[op->id])
        group->product = plan->product_of[op->id];
    add_dimensions(plan, group, op, iter_dims);
    if (fsh_scanned_axis(op))
        group->scanned = fsh_resolve_iter_dim(iter_dims.items[op->dim]);
    FSH_EACH (result, op->outputs)
        record_iter_dims(plan, result, iter_dims);

    absorb_sibling_readers(&choice, group);
    FSH_EACH (read, choice.reads) {
        FshFusionGroup *reader = reader_of(plan, read);
        if (reader == group)
            continue;
        if (!group->successors.count || FSH_LAST(group->successors) != reader)
            FSH_PUSH(plan->arena, group->successors, reader);
        FshCut *cut = &plan->cuts[read->tensor->id];
        if (fsh_needs_memory(read))
            *cut = memory_cut(plan, read);
        else if (!cut->kind)
            *cut = choice.obstacle.kind
                       ? choice.obstacle
                       : (FshCut){FSH_CUT_OTHER_LOOPS, .reader = reader_name(read)};
    }
}

/* Drops the merged groups, and puts each of the rest before those that it reads. */
static void sort_groups(FshAutoPlan *plan)
{
    FshFusionGroupList alive = {0};
    FSH_EACH (group, plan->groups) {
        group->mark = 0;
        if (!group->merged_into)
            FSH_PUSH(plan->arena, alive, group);
    }
    FSH_EACH (group, alive) {
        for (int i = 0; i < group->successors.count; i++) {
            group->successors.items[i] = fsh_surviving_group(group->successors.items[i]);
            group->successors.items[i]->mark++;
        }
    }
    FshFusionGroupList sorted = {0};
    for (int i = alive.count - 1; i >= 0; i--)
        if (!alive.items[i]->mark)
            FSH_PUSH(plan->arena, sorted, alive.items[i]);
    for (int i = 0; i < sorted.count; i++) {
        FshFusionGroupList successors = sorted.items[i]->successors;
        FSH_EACH (successor, successors)
            if (!--successor->mark)
                FSH_PUSH(plan->arena, sorted, successor);
    }
    g_assert(sorted.count == alive.count);
    plan->groups.count = 0;
    while (sorted.count)
        FSH_PUSH(plan->arena, plan->groups, sorted.items[--sorted.count]);
}

static int *tie_axes(FshArena *arena, const FshFusion *fusion)
{
    int *ties = fsh_new_sets(arena, fusion->factory.axis_count);
    const FshDataflow *flow = fsh_dataflow(fusion);
    FSH_EACH (tensor, flow->tensors) {
        FSH_EACH (consumer, flow->consumers[tensor->id]) {
            FshAxisPairList pairs = fsh_pair_axes(arena, tensor, consumer, FSH_PAIR_EXACT);
            FSH_EACH (pair, pairs)
                ties[fsh_find_set(ties, pair.consumer->id)] = fsh_find_set(ties, pair.producer->id);
        }
    }
    return ties;
}

void fsh_partition(FshAutoPlan *plan)
{
    const FshFusion *fusion = plan->fusion;
    plan->iter_space = (FshIterSpace){.arena = plan->arena};
    plan->iter_dim_of = (FshAxisMap){.arena = plan->arena};
    plan->ties = tie_axes(plan->arena, fusion);
    plan->tied_iter_dims = FSH_NEW_ARRAY(plan->arena, FshIterDim *, fusion->factory.axis_count);
    plan->group_of = FSH_NEW_ARRAY(plan->arena, FshFusionGroup *, fusion->ops.count);
    plan->cuts = FSH_NEW_ARRAY(plan->arena, FshCut, fusion->tensors.count);
    plan->groups = (FshFusionGroupList){0};
    fsh_find_products(plan);

    FshOpList ops = fsh_dataflow(fusion)->ops;
    for (int i = ops.count - 1; i >= 0; i--)
        assign_op(plan, ops.items[i]);
    FSH_EACH (input, fusion->inputs) {
        FshTransferList reads = {0};
        if (input.tensor)
            list_reads(plan, input.tensor, &reads);
        merge_readers(plan, reads);
    }
    sort_groups(plan);
    FSH_EACH (op, ops) {
        FshFusionGroup *group = fsh_fusion_group_of(plan, op);
        FSH_PUSH(plan->arena, group->ops, op);
    }
}
