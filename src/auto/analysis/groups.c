#include "auto/analysis/groups.h"

#include "auto/analysis/products.h"
#include "base/union_find.h"
#include "ir/fold.h"
#include "ir/pairwise.h"
#include "schedule/state.h"

FshFusionGroup *fsh_surviving_group(FshFusionGroup *group)
{
    while (group->merged_into) {
        if (group->merged_into->merged_into)
            group->merged_into = group->merged_into->merged_into;
        group = group->merged_into;
    }
    return group;
}

FshFusionGroup *fsh_fusion_group_of(const FshAutoPlan *plan, const FshOp *op)
{
    return fsh_surviving_group(plan->group_of[op->id]);
}

bool fsh_is_read_in(const FshAutoPlan *plan, const FshTensor *tensor, const FshFusionGroup *group)
{
    return FSH_ANY(consumer, fsh_dataflow(plan->fusion)->consumers[tensor->id],
                   fsh_fusion_group_of(plan, consumer->definition) == group);
}

FshIterDimList fsh_iter_dims_of(FshAutoPlan *plan, FshAxisList axes)
{
    return FSH_COLLECT(FshIterDimList, plan->arena, axis, axes,
                       fsh_resolve_iter_dim(fsh_axis_map_get(&plan->iter_dim_of, axis)));
}

FshIterDimList fsh_real_iter_dims(FshAutoPlan *plan, FshAxisList axes, FshIterDimList iter_dims)
{
    FshIterDimList real = FSH_COPY_LIST(plan->arena, iter_dims);
    for (int i = 0; i < axes.count; i++)
        if (axes.items[i]->kind == FSH_AXIS_BROADCAST)
            real.items[i] = NULL;
    return real;
}

FshIterDimList fsh_with_role(FshAutoPlan *plan, FshIterDimList dimensions, FshRole role)
{
    return FSH_SELECT(plan->arena, dimension, dimensions, dimension->role == role);
}

bool fsh_has_role(const FshFusionGroup *group, FshRole role)
{
    return FSH_ANY(dimension, group->dimensions, dimension->role == role);
}

int64_t fsh_rotation_period(FshAutoPlan *plan, const FshTensor *tensor, const FshOp *fold)
{
    if (fold->kind != FSH_FOLD || tensor->is_input || plan->fallback != FSH_NO_FALLBACK ||
        fsh_constraints(plan, fold) & FSH_READS_MEMORY)
        return 0;
    FshAxisList axes = fsh_visible_axes(plan->arena, tensor);
    for (int dim = 0; dim < axes.count; dim++) {
        FshCourse course = fsh_agreed_course(fold, tensor, dim);
        if (dim < axes.count - 1
                ? course.kind != FSH_COURSE_EXACT && axes.items[dim]->kind != FSH_AXIS_BROADCAST
                : course.kind != FSH_COURSE_SHIFTED ||
                      course.dim != fsh_result(fold)->logical.count - 1)
            return 0;
        if (dim == axes.count - 1)
            return course.period * FSH_MOST_PIECES >= fsh_axis_size(axes.items[dim]) ? course.period
                                                                                     : 0;
    }
    return 0;
}

/* As for a slice, an axis stands where the one that walks it stands. */
static void read_through_fold(FshAutoPlan *plan, FshTransfer *read, const FshOp *fold)
{
    FshAxisList axes = fsh_visible_axes(plan->arena, read->tensor);
    for (int dim = 0; dim < axes.count; dim++) {
        FshCourse course = fsh_agreed_course(fold, read->tensor, dim);
        if (course.kind != FSH_COURSE_LOST)
            read->iter_dims.items[fsh_axis_position(read->tensor->logical, axes.items[dim])] =
                fsh_axis_map_get(&plan->iter_dim_of, fsh_result(fold)->logical.items[course.dim]);
        read->is_direct |=
            course.kind != FSH_COURSE_EXACT && axes.items[dim]->kind != FSH_AXIS_BROADCAST;
    }
    read->is_direct &= !fsh_rotation_period(plan, read->tensor, fold);
}

FshTransfer fsh_read_by(FshAutoPlan *plan, FshTensor *tensor, FshOp *consumer)
{
    int rank = tensor->logical.count;
    bool is_lookup = fsh_op_has(consumer, FSH_LOOKS_UP);
    FshTransfer read = {.tensor = tensor,
                        .memory = tensor,
                        .iter_dims = {FSH_NEW_ARRAY(plan->arena, FshIterDim *, rank), rank, rank},
                        .is_tiled = fsh_reads_tiles(plan, tensor, consumer),
                        .is_direct = fsh_op_has(consumer, FSH_RESIZES) ||
                                     (is_lookup && consumer->operands.items[0].tensor == tensor)};
    FSH_PUSH(plan->arena, read.consumers, consumer);
    if (consumer->kind == FSH_FOLD)
        read_through_fold(plan, &read, consumer);
    FshAxisPairList pairs =
        fsh_pair_axes(plan->arena, tensor, fsh_result(consumer), FSH_PAIR_BROADCASTS);
    FSH_EACH (pair, pairs) {
        read.iter_dims.items[fsh_axis_position(tensor->logical, pair.producer)] =
            fsh_axis_map_get(&plan->iter_dim_of, pair.consumer);
        /* Each of a Welford's results stretches the broadcast, so inlining takes them for three
         * loops. */
        read.is_direct |= consumer->outputs.count > 1 &&
                          pair.producer->kind == FSH_AXIS_BROADCAST &&
                          pair.consumer->kind == FSH_AXIS_REDUCTION;
    }
    return read;
}

static bool are_tied(const FshAutoPlan *plan, FshIterDim *a, FshIterDim *b)
{
    const FshAxis *first = fsh_resolve_iter_dim(a)->axis;
    const FshAxis *second = fsh_resolve_iter_dim(b)->axis;
    return fsh_find_set(plan->ties, first->id) == fsh_find_set(plan->ties, second->id);
}

bool fsh_match_reads(FshAutoPlan *plan, const FshTransfer *pattern, const FshTransfer *target,
                     const FshFusionGroup *owner)
{
    if (pattern->is_direct || target->is_direct || pattern->is_tiled || target->is_tiled)
        return false;
    /* Two loops that stretch the same broadcast are not thereby one, so these come second, and only
     * match if the fusion ties them together elsewhere. */
    for (int takes_broadcasts = 0; takes_broadcasts < 2; takes_broadcasts++) {
        for (int i = 0; i < pattern->iter_dims.count; i++) {
            FshIterDim *ours = pattern->iter_dims.items[i];
            FshIterDim *theirs = target->iter_dims.items[i];
            bool is_broadcast = pattern->tensor->logical.items[i]->kind == FSH_AXIS_BROADCAST;
            if (is_broadcast != takes_broadcasts || !ours || !theirs)
                continue;
            bool may_give_way = !is_broadcast || are_tied(plan, ours, theirs);
            if (!fsh_match_iter_dims(&plan->iter_space, ours, theirs, may_give_way ? owner : NULL))
                return false;
        }
    }
    return true;
}

const FshCut *fsh_forced_cut(const FshAutoPlan *plan, const FshOp *op)
{
    for (int i = 0; i < plan->forced.count; i++)
        if (g_str_equal(plan->forced.items[i].tensor, fsh_result(op)->name))
            return &plan->forced.items[i];
    return NULL;
}

bool fsh_group_precedes(FshAutoPlan *plan, FshFusionGroup *from, const FshFusionGroup *to)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, from);
    plan->mark++;
    while (pending->len) {
        const FshFusionGroup *group = g_ptr_array_steal_index(pending, pending->len - 1);
        FSH_EACH (successor, group->successors) {
            successor = fsh_surviving_group(successor);
            if (successor == to)
                return true;
            if (successor->mark != plan->mark)
                g_ptr_array_add(pending, successor);
            successor->mark = plan->mark;
        }
    }
    return false;
}

/* Whether the guest's dimensions of one role, once matched, are just these of the host. */
static bool is_exactly(FshAutoPlan *plan, const FshFusionGroup *guest, FshRole role,
                       FshIterDimList wanted)
{
    return fsh_covers_exactly(&plan->iter_space, fsh_with_role(plan, guest->dimensions, role),
                              wanted);
}

/* A row reduction may join the first stage of a column reduction, whose columns it then reduces. */
static bool roles_agree(FshAutoPlan *plan, const FshFusionGroup *host, const FshFusionGroup *guest)
{
    bool has_rows = fsh_has_role(guest, FSH_REDUCED);
    bool has_columns = fsh_has_role(guest, FSH_WALKED);
    if (!has_rows && !has_columns)
        return true;
    if (fsh_dimensions_of(&plan->iter_space, guest->dimensions, true).count !=
        host->dimensions.count)
        return false;
    if (has_columns &&
        !is_exactly(plan, guest, FSH_WALKED, fsh_with_role(plan, host->dimensions, FSH_WALKED)))
        return false;
    bool is_open = fsh_has_role(host, FSH_WALKED) && !fsh_has_role(host, FSH_REDUCED);
    if (has_rows && is_open && fsh_constraints(plan, host->origin) & FSH_STAYS_APART)
        return false;
    return !has_rows ||
           is_exactly(plan, guest, FSH_REDUCED,
                      fsh_with_role(plan, host->dimensions, is_open ? FSH_KEPT : FSH_REDUCED));
}

bool fsh_absorb_group(FshAutoPlan *plan, const FshTransfer *hosts, const FshTransfer *guests)
{
    FshFusionGroup *host = fsh_fusion_group_of(plan, hosts->consumers.items[0]);
    FshFusionGroup *guest = fsh_fusion_group_of(plan, guests->consumers.items[0]);
    if (host == guest || plan->fallback > FSH_CUT_AT_RESHAPES || host->product || guest->product ||
        guest->boundary || guest->scanned || (host->scanned && !fsh_is_pointwise(guest)))
        return host == guest;
    bool fits = fsh_match_reads(plan, guests, hosts, guest);
    FSH_EACH (dimension, guest->dimensions)
        fits &= dimension->same != NULL;
    fits = fits && roles_agree(plan, host, guest) && !fsh_group_precedes(plan, host, guest) &&
           !fsh_group_precedes(plan, guest, host);
    if (!fsh_settle_iter_dims(&plan->iter_space, fits))
        return false;

    FshIterDimList reduced = fsh_with_role(plan, guest->dimensions, FSH_REDUCED);
    reduced = fsh_dimensions_of(&plan->iter_space, reduced, true);
    FSH_EACH (dimension, reduced)
        dimension->role = FSH_REDUCED;
    FSH_PUSH_ALL(plan->arena, host->successors, guest->successors);
    guest->merged_into = host;
    return true;
}

bool fsh_reduces_innermost(const FshFusionGroup *group)
{
    for (int i = group->dimensions.count - 1; i >= 0; i--)
        if (group->dimensions.items[i]->size > 1)
            return group->dimensions.items[i]->role == FSH_REDUCED;
    return true;
}

bool fsh_reductions_meet(const FshFusionGroup *group)
{
    g_autoptr(GHashTable) follows = g_hash_table_new(NULL, NULL);
    FSH_EACH (op, group->ops) {
        FshOp *reduction = fsh_op_has(op, FSH_REDUCES) ? op : NULL;
        FSH_EACH (operand, op->operands) {
            FshOp *earlier =
                operand.tensor ? g_hash_table_lookup(follows, operand.tensor->definition) : NULL;
            if (earlier && reduction && earlier != reduction)
                return true;
            reduction = earlier ? earlier : reduction;
        }
        g_hash_table_insert(follows, op, reduction);
    }
    return false;
}
