/* Goes from the outputs backward. Each op joins a region of its consumers if it can, and is cut off
 * from them if it cannot. Regions that read one tensor in the same way become one. */
#include "auto/plan.h"

#include "base/union_find.h"
#include "ir/pairwise.h"
#include "schedule/state.h"

enum {
    MOST_RIVALS = 8,    /* regions that each reader of a tensor tries to merge with */
    DEEPEST_PLACE = 64, /* transforms between an axis and the dimensions */
};

typedef struct {
    FshAutoPlan *plan;
    FshOp *op;
    FshTransferList reads; /* of any of its results */
    const char *obstacle;
} Choice;

static FshRegion *reader_of(const FshAutoPlan *plan, const FshTransfer *read)
{
    return fsh_region_of(plan, read->consumers.items[0]);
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

/* Yields one read from each of the first few regions that remain. */
static FshTransferList merge_readers(FshAutoPlan *plan, FshTransferList reads)
{
    FshTransferList rivals = {0};
    FSH_EACH (read, reads) {
        bool is_merged = false;
        FSH_EACH (rival, rivals)
            is_merged |= rival->tensor == read->tensor && (fsh_absorb_region(plan, rival, read) ||
                                                           fsh_absorb_region(plan, read, rival));
        if (!is_merged && rivals.count < MOST_RIVALS)
            FSH_PUSH(plan->arena, rivals, read);
    }
    return rivals;
}

static bool refuse(Choice *choice, const char *obstacle)
{
    if (!choice->obstacle)
        choice->obstacle = obstacle;
    return false;
}

static const char *explain_memory(const FshAutoPlan *plan, const FshTransfer *read)
{
    if (read->is_tiled)
        return fsh_arena_printf(
            plan->arena,
            "it is an operand of the matrix product %s, whose blocks each read it again",
            fsh_result(plan->product_of[read->consumers.items[0]->id]->sum)->name);
    FshOpKind kind = read->consumers.items[0]->kind;
    const char *action = kind == FSH_SLICE     ? "slices it"
                         : kind == FSH_PAD     ? "pads it"
                         : kind == FSH_WELFORD ? "runs over its expanded axis"
                                               : "indexes it";
    return fsh_arena_printf(plan->arena, "%s %s, and so reads what other threads compute",
                            reader_name(read), action);
}

/* Fills in the places at which all of the region's ops read the results, if there are such. */
static bool agree_on_places(Choice *choice, const FshRegion *region, FshTransfer *agreed)
{
    FshAutoPlan *plan = choice->plan;
    FSH_EACH (read, choice->reads) {
        if (reader_of(plan, read) != region)
            continue;
        if (fsh_needs_memory(read))
            return refuse(choice, explain_memory(plan, read));
        if (!agreed->tensor) {
            *agreed = *read;
            agreed->places = FSH_COPY_LIST(plan->arena, read->places);
        }
        if (!fsh_settle_places(&plan->places, fsh_match_reads(plan, read, agreed, NULL)))
            return refuse(choice, fsh_arena_printf(plan->arena,
                                                   "%s and %s read it in different arrangements",
                                                   reader_name(agreed), reader_name(read)));
        for (int i = 0; i < read->places.count; i++)
            if (!agreed->places.items[i])
                agreed->places.items[i] = read->places.items[i];
    }
    FSH_EACH (place, agreed->places)
        if (place && place->depth > DEEPEST_PLACE)
            return refuse(choice, "too many reshapes follow it to index through them all");
    return true;
}

static bool runs_before_other_readers(Choice *choice, FshRegion *region)
{
    FshAutoPlan *plan = choice->plan;
    const FshRegion *checked = region;
    FSH_EACH (read, choice->reads) {
        FshRegion *other = reader_of(plan, read);
        if (other != region && other != checked && fsh_region_precedes(plan, other, region))
            return false;
        checked = other;
    }
    return true;
}

/* Pairs each reduction axis with one of `spare`, by size and then in order. */
static bool pair_reduced(const FshTensor *result, FshPlaceList spare, FshPlaceList places)
{
    int paired = 0;
    for (int i = 0; i < places.count; i++) {
        const FshAxis *axis = result->logical.items[i];
        if (axis->kind != FSH_AXIS_REDUCTION)
            continue;
        FSH_EACH (dimension, spare)
            if (!places.items[i] && dimension->size == MAX(1, fsh_size(axis->extent)) &&
                !fsh_has_place(places, dimension))
                places.items[i] = dimension;
        if (!places.items[i])
            return false;
        paired++;
    }
    return paired == spare.count;
}

/* At a seam, no reshape is replayed, and `split` takes only numbers. */
static bool can_split_into_dimensions(FshPlace *place)
{
    place = fsh_resolve_place(place);
    return place->kind == FSH_PLACE_DIMENSION ||
           (place->kind == FSH_PLACE_JOINED && place->axis->extent->is_constant &&
            can_split_into_dimensions(place->parts[0]) &&
            can_split_into_dimensions(place->parts[1]));
}

/* Where a later reshape splits or merges the reduced axes, they stand where the same rows stand
 * elsewhere in the region. */
static bool follow_ties(FshAutoPlan *plan, const FshTensor *result, const FshRegion *region,
                        FshPlaceList spare, FshPlaceList places)
{
    if (plan->caution != FSH_DARING)
        return false;
    FshPlaceList reduced = {0};
    for (int i = 0; i < places.count; i++) {
        const FshAxis *axis = result->logical.items[i];
        if (axis->kind != FSH_AXIS_REDUCTION)
            continue;
        FshPlace *place = fsh_resolve_place(plan->tied_places[fsh_find_set(plan->ties, axis->id)]);
        if (!place || place->depth > DEEPEST_PLACE || fsh_has_place(reduced, place) ||
            (region->seam && !can_split_into_dimensions(place)))
            return false;
        places.items[i] = place;
        FSH_PUSH(plan->arena, reduced, place);
    }
    return fsh_covers_exactly(&plan->places, reduced, spare) &&
           fsh_space_size(reduced) == fsh_space_size(spare);
}

/* A reduction joins a region whose other dimensions are just the ones that it reduces. Its own
 * places stay empty if the region has none to spare. */
static bool place_reduction(Choice *choice, const FshRegion *region, FshTransfer *agreed)
{
    FshAutoPlan *plan = choice->plan;
    const FshTensor *result = fsh_result(choice->op);
    FshPlaceList real = fsh_real_places(plan, result->logical, agreed->places);
    FshPlaceList kept = fsh_dimensions_of(&plan->places, real, true);
    bool fits = fsh_dimensions_of(&plan->places, agreed->places, false).count == kept.count;
    bool has_roles = !fsh_is_pointwise(region);
    FshRole row_role = fsh_has_role(region, FSH_REDUCED) ? FSH_REDUCED : FSH_KEPT;
    FshPlaceList spare = {0};
    FSH_EACH (dimension, region->dimensions) {
        bool is_spare = !fsh_has_place(kept, dimension);
        fits &= !has_roles || is_spare == (dimension->role == row_role);
        if (is_spare)
            FSH_PUSH(plan->arena, spare, dimension);
    }
    const FshProduct *product = plan->product_of[choice->op->id];
    bool is_only_reduction = fits && !spare.count && !has_roles;
    if (is_only_reduction && (!product || fsh_keeps_parts_apart(plan, product, agreed->places)))
        return true;
    if (product || region->product)
        return refuse(choice, fsh_arena_printf(plan->arena,
                                               "%s needs it, and a matrix product shares a kernel "
                                               "only with ops on each of its results alone",
                                               reader_name(agreed)));
    if (!fits)
        fsh_propose_seam(plan, region, real);
    if (!fits || !(pair_reduced(result, spare, agreed->places) ||
                   follow_ties(plan, result, region, spare, agreed->places)))
        return refuse(choice, fsh_arena_printf(plan->arena,
                                               "it must be finished before %s, which runs over "
                                               "other dimensions than it reduces and keeps",
                                               reader_name(agreed)));
    if (fsh_lessons(plan, choice->op) & FSH_ENDS_REGION ||
        (row_role == FSH_KEPT && fsh_lessons(plan, region->origin) & FSH_STAYS_APART))
        return refuse(choice, fsh_arena_printf(plan->arena,
                                               "%s needs it finished, and the rows that it reduces "
                                               "are not kept on the chip meanwhile",
                                               reader_name(agreed)));
    return true;
}

static bool may_join(Choice *choice, FshRegion *region, FshTransfer *agreed)
{
    return agree_on_places(choice, region, agreed) &&
           (!fsh_op_has(choice->op, FSH_REDUCES) || place_reduction(choice, region, agreed)) &&
           runs_before_other_readers(choice, region);
}

/* Gives a dimension of its own to each logical axis that has no place yet. */
static void add_dimensions(FshAutoPlan *plan, FshRegion *region, const FshOp *op,
                           FshPlaceList places)
{
    bool is_stage = fsh_lessons(plan, op) & FSH_COLUMN_STAGE;
    const FshSeam *seam = op == region->origin ? g_hash_table_lookup(plan->seams, op) : NULL;
    for (int i = 0; i < places.count; i++) {
        const FshAxis *axis = fsh_result(op)->logical.items[i];
        if (seam && seam->axis == axis) {
            places.items[i] = region->seam = fsh_new_seam(&plan->places, seam->merge, region);
            for (int part = 0; part < 2; part++)
                FSH_PUSH(plan->arena, region->dimensions, region->seam->parts[part]);
        } else if (!places.items[i] && axis->kind != FSH_AXIS_BROADCAST) {
            places.items[i] = fsh_new_dimension(&plan->places, axis, region);
            FSH_PUSH(plan->arena, region->dimensions, places.items[i]);
        }
        if (axis->kind == FSH_AXIS_REDUCTION) {
            FshPlaceList reduced =
                fsh_dimensions_of(&plan->places, (FshPlaceList){&places.items[i], 1, 1}, false);
            FSH_EACH (dimension, reduced)
                dimension->role = is_stage ? FSH_WALKED : FSH_REDUCED;
        } else if (is_stage && axis->kind != FSH_AXIS_BROADCAST && axis->definition) {
            places.items[i]->role = FSH_STRIPS;
        }
    }
}

static void record_places(FshAutoPlan *plan, const FshTensor *tensor, FshPlaceList places)
{
    for (int i = 0; i < places.count; i++)
        fsh_axis_map_put(&plan->place_of, tensor->logical.items[i], places.items[i]);
    FshTransformList transforms = fsh_axis_history(plan->arena, tensor->logical);
    for (int at = transforms.count - 1; at >= 0; at--) {
        const FshTransform *transform = transforms.items[at];
        FshPlace *outputs[2] = {0};
        FshPlace *inputs[2];
        for (int i = 0; i < transform->output_count; i++)
            outputs[i] = fsh_axis_map_get(&plan->place_of, transform->outputs[i]);
        fsh_undo_transform(&plan->places, transform, outputs, inputs);
        for (int i = 0; i < transform->input_count; i++)
            fsh_axis_map_put(&plan->place_of, transform->inputs[i], inputs[i]);
    }
    FSH_EACH (axis, tensor->root)
        if (axis->kind == FSH_AXIS_ITERATION)
            plan->tied_places[fsh_find_set(plan->ties, axis->id)] =
                fsh_axis_map_get(&plan->place_of, axis);
}

static FshRegion *find_home(Choice *choice, FshPlaceList *places)
{
    FshAutoPlan *plan = choice->plan;
    FshTransferList rivals = merge_readers(plan, choice->reads);
    if (choice->op->copy_kind == FSH_COPY_SEGMENT_SET)
        refuse(choice, "it is a segment_set");
    else if (plan->caution == FSH_PIECEMEAL)
        refuse(choice, "each operation runs on its own");
    else if (fsh_lessons(plan, choice->op) & (FSH_COLUMN_STAGE | FSH_PARTIAL_PRODUCT))
        refuse(choice, "it holds the partial results of all the blocks");
    else if (fsh_lessons(plan, choice->op) & FSH_ENDS_PRODUCT)
        refuse(choice, "what follows needs more of the matrix product than one block's tile");
    for (int i = 0, count = choice->obstacle ? 0 : rivals.count; i < count; i++) {
        FshRegion *region = reader_of(plan, rivals.items[i]);
        FshTransfer agreed = {0};
        if (may_join(choice, region, &agreed)) {
            *places = agreed.places;
            return region;
        }
    }

    int rank = fsh_result(choice->op)->logical.count;
    *places = (FshPlaceList){FSH_NEW_ARRAY(plan->arena, FshPlace *, rank), rank, rank};
    FshRegion *region = FSH_NEW(plan->arena, FshRegion);
    region->origin = choice->op;

    FSH_PUSH(plan->arena, plan->regions, region);
    return region;
}

/* Regions that read different results of one op are only joined by that op, so they come last. */
static void absorb_sibling_readers(Choice *choice, const FshRegion *home)
{
    const FshTransfer *own = NULL;
    FSH_EACH (read, choice->reads)
        own = !own && reader_of(choice->plan, read) == home ? read : own;
    FSH_EACH (read, choice->reads)
        if (own && read->tensor != own->tensor &&
            runs_before_other_readers(choice, reader_of(choice->plan, read)))
            fsh_absorb_region(choice->plan, own, read);
}

static void place_op(FshAutoPlan *plan, FshOp *op)
{
    Choice choice = {.plan = plan, .op = op};
    FSH_EACH (result, op->outputs)
        list_reads(plan, result, &choice.reads);
    FshPlaceList places;
    FshRegion *region = find_home(&choice, &places);
    plan->region_of[op->id] = region;
    if (fsh_op_has(op, FSH_REDUCES) && plan->product_of[op->id])
        region->product = plan->product_of[op->id];
    add_dimensions(plan, region, op, places);
    FSH_EACH (result, op->outputs)
        record_places(plan, result, places);

    absorb_sibling_readers(&choice, region);
    FSH_EACH (read, choice.reads) {
        FshRegion *reader = reader_of(plan, read);
        if (reader == region)
            continue;
        if (!region->successors.count || FSH_LAST(region->successors) != reader)
            FSH_PUSH(plan->arena, region->successors, reader);
        const char **cut = &plan->cuts[read->tensor->id];
        if (fsh_needs_memory(read))
            *cut = explain_memory(plan, read);
        else if (!*cut)
            *cut = choice.obstacle
                       ? choice.obstacle
                       : fsh_arena_printf(plan->arena,
                                          "%s reads it too, in loops that cannot be shared",
                                          reader_name(read));
    }
}

/* Drops the merged regions, and puts each of the rest before those that it reads. */
static void sort_regions(FshAutoPlan *plan)
{
    FshRegionList alive = {0};
    FSH_EACH (region, plan->regions) {
        region->mark = 0;
        if (!region->merged_into)
            FSH_PUSH(plan->arena, alive, region);
    }
    FSH_EACH (region, alive) {
        for (int i = 0; i < region->successors.count; i++) {
            region->successors.items[i] = fsh_surviving_region(region->successors.items[i]);
            region->successors.items[i]->mark++;
        }
    }
    FshRegionList sorted = {0};
    for (int i = alive.count - 1; i >= 0; i--)
        if (!alive.items[i]->mark)
            FSH_PUSH(plan->arena, sorted, alive.items[i]);
    for (int i = 0; i < sorted.count; i++) {
        FshRegionList successors = sorted.items[i]->successors;
        FSH_EACH (successor, successors)
            if (!--successor->mark)
                FSH_PUSH(plan->arena, sorted, successor);
    }
    g_assert(sorted.count == alive.count);
    plan->regions.count = 0;
    while (sorted.count)
        FSH_PUSH(plan->arena, plan->regions, sorted.items[--sorted.count]);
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
    plan->places = (FshPlaces){.arena = plan->arena};
    plan->place_of = (FshAxisMap){.arena = plan->arena};
    plan->ties = tie_axes(plan->arena, fusion);
    plan->tied_places = FSH_NEW_ARRAY(plan->arena, FshPlace *, fusion->factory.axis_count);
    plan->region_of = FSH_NEW_ARRAY(plan->arena, FshRegion *, fusion->ops.count);
    plan->cuts = FSH_NEW_ARRAY(plan->arena, const char *, fusion->tensors.count);
    plan->regions = (FshRegionList){0};
    fsh_find_products(plan);

    FshOpList ops = fsh_dataflow(fusion)->ops;
    for (int i = ops.count - 1; i >= 0; i--)
        place_op(plan, ops.items[i]);
    FSH_EACH (input, fusion->inputs) {
        FshTransferList reads = {0};
        if (input.tensor)
            list_reads(plan, input.tensor, &reads);
        merge_readers(plan, reads);
    }
    sort_regions(plan);
    FSH_EACH (op, ops) {
        FshRegion *region = fsh_region_of(plan, op);
        FSH_PUSH(plan->arena, region->ops, op);
    }
}
