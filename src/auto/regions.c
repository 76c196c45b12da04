/* Questions about regions, and the rule for making one of two. */
#include "auto/plan.h"

#include "base/union_find.h"
#include "ir/pairwise.h"

FshRegion *fsh_surviving_region(FshRegion *region)
{
    while (region->merged_into) {
        if (region->merged_into->merged_into)
            region->merged_into = region->merged_into->merged_into;
        region = region->merged_into;
    }
    return region;
}

FshRegion *fsh_region_of(const FshAutoPlan *plan, const FshOp *op)
{
    return fsh_surviving_region(plan->region_of[op->id]);
}

FshPlaceList fsh_places_of(FshAutoPlan *plan, FshAxisList axes)
{
    FshPlaceList places = {0};
    FSH_EACH (axis, axes)
        FSH_PUSH(plan->arena, places, fsh_resolve_place(fsh_axis_map_get(&plan->place_of, axis)));
    return places;
}

FshPlaceList fsh_real_places(FshAutoPlan *plan, FshAxisList axes, FshPlaceList places)
{
    FshPlaceList real = FSH_COPY_LIST(plan->arena, places);
    for (int i = 0; i < axes.count; i++)
        if (axes.items[i]->kind == FSH_AXIS_BROADCAST)
            real.items[i] = NULL;
    return real;
}

FshPlaceList fsh_with_role(FshAutoPlan *plan, FshPlaceList dimensions, FshRole role)
{
    FshPlaceList found = {0};
    FSH_EACH (dimension, dimensions)
        if (dimension->role == role)
            FSH_PUSH(plan->arena, found, dimension);
    return found;
}

bool fsh_has_role(const FshRegion *region, FshRole role)
{
    FSH_EACH (dimension, region->dimensions)
        if (dimension->role == role)
            return true;
    return false;
}

FshTransfer fsh_read_by(FshAutoPlan *plan, FshTensor *tensor, FshOp *consumer)
{
    int rank = tensor->logical.count;
    bool is_lookup = fsh_op_has(consumer, FSH_LOOKS_UP);
    FshTransfer read = {.tensor = tensor,
                        .memory = tensor,
                        .places = {FSH_NEW_ARRAY(plan->arena, FshPlace *, rank), rank, rank},
                        .is_tiled = fsh_reads_tiles(plan, tensor, consumer),
                        .is_direct = fsh_op_has(consumer, FSH_RESIZES) ||
                                     (is_lookup && consumer->operands.items[0].tensor == tensor)};
    FSH_PUSH(plan->arena, read.consumers, consumer);
    FshAxisPairList pairs =
        fsh_pair_axes(plan->arena, tensor, fsh_result(consumer), FSH_PAIR_BROADCASTS);
    FSH_EACH (pair, pairs) {
        read.places.items[fsh_axis_position(tensor->logical, pair.producer)] =
            fsh_axis_map_get(&plan->place_of, pair.consumer);
        /* Each of a Welford's results stretches the broadcast, so inlining takes them for three
         * loops. */
        read.is_direct |= consumer->kind == FSH_WELFORD &&
                          pair.producer->kind == FSH_AXIS_BROADCAST &&
                          pair.consumer->kind == FSH_AXIS_REDUCTION;
    }
    return read;
}

static bool are_tied(const FshAutoPlan *plan, FshPlace *a, FshPlace *b)
{
    const FshAxis *first = fsh_resolve_place(a)->axis;
    const FshAxis *second = fsh_resolve_place(b)->axis;
    return fsh_find_set(plan->ties, first->id) == fsh_find_set(plan->ties, second->id);
}

bool fsh_match_reads(FshAutoPlan *plan, const FshTransfer *pattern, const FshTransfer *target,
                     const FshRegion *owner)
{
    if (pattern->is_direct || target->is_direct || pattern->is_tiled || target->is_tiled)
        return false;
    /* Two loops that stretch the same broadcast are not thereby one, so these come second, and only
     * match if the fusion ties them together elsewhere. */
    for (int takes_broadcasts = 0; takes_broadcasts < 2; takes_broadcasts++) {
        for (int i = 0; i < pattern->places.count; i++) {
            FshPlace *ours = pattern->places.items[i];
            FshPlace *theirs = target->places.items[i];
            bool is_broadcast = pattern->tensor->logical.items[i]->kind == FSH_AXIS_BROADCAST;
            if (is_broadcast != takes_broadcasts || !ours || !theirs)
                continue;
            bool may_give_way = !is_broadcast || are_tied(plan, ours, theirs);
            if (!fsh_match_places(&plan->places, ours, theirs, may_give_way ? owner : NULL))
                return false;
        }
    }
    return true;
}

bool fsh_region_precedes(FshAutoPlan *plan, FshRegion *from, const FshRegion *to)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, from);
    plan->mark++;
    while (pending->len) {
        const FshRegion *region = g_ptr_array_steal_index(pending, pending->len - 1);
        FSH_EACH (successor, region->successors) {
            successor = fsh_surviving_region(successor);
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
static bool is_exactly(FshAutoPlan *plan, const FshRegion *guest, FshRole role, FshPlaceList wanted)
{
    return fsh_covers_exactly(&plan->places, fsh_with_role(plan, guest->dimensions, role), wanted);
}

/* A row reduction may join the first stage of a column reduction, whose columns it then reduces. */
static bool roles_agree(FshAutoPlan *plan, const FshRegion *host, const FshRegion *guest)
{
    bool has_rows = fsh_has_role(guest, FSH_REDUCED);
    bool has_columns = fsh_has_role(guest, FSH_WALKED);
    if (!has_rows && !has_columns)
        return true;
    if (fsh_dimensions_of(&plan->places, guest->dimensions, true).count != host->dimensions.count)
        return false;
    if (has_columns &&
        !is_exactly(plan, guest, FSH_WALKED, fsh_with_role(plan, host->dimensions, FSH_WALKED)))
        return false;
    bool is_open = fsh_has_role(host, FSH_WALKED) && !fsh_has_role(host, FSH_REDUCED);
    if (has_rows && is_open && fsh_lessons(plan, host->origin) & FSH_STAYS_APART)
        return false;
    return !has_rows ||
           is_exactly(plan, guest, FSH_REDUCED,
                      fsh_with_role(plan, host->dimensions, is_open ? FSH_KEPT : FSH_REDUCED));
}

bool fsh_absorb_region(FshAutoPlan *plan, const FshTransfer *hosts, const FshTransfer *guests)
{
    FshRegion *host = fsh_region_of(plan, hosts->consumers.items[0]);
    FshRegion *guest = fsh_region_of(plan, guests->consumers.items[0]);
    if (host == guest || plan->caution > FSH_BOLD || host->product || guest->product || guest->seam)
        return host == guest;
    bool fits = fsh_match_reads(plan, guests, hosts, guest);
    FSH_EACH (dimension, guest->dimensions)
        fits &= dimension->same != NULL;
    fits = fits && roles_agree(plan, host, guest) && !fsh_region_precedes(plan, host, guest) &&
           !fsh_region_precedes(plan, guest, host);
    if (!fsh_settle_places(&plan->places, fits))
        return false;

    FshPlaceList reduced = fsh_with_role(plan, guest->dimensions, FSH_REDUCED);
    reduced = fsh_dimensions_of(&plan->places, reduced, true);
    FSH_EACH (dimension, reduced)
        dimension->role = FSH_REDUCED;
    FSH_EACH (successor, guest->successors)
        FSH_PUSH(plan->arena, host->successors, successor);
    guest->merged_into = host;
    return true;
}
