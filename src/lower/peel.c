/* The pass that keeps wide accesses on rows of any length. Row r of X bf16[M, 21] starts at element
 * 21r, so only one in eight starts on a 16-byte boundary. Each row is therefore turned: where the
 * loops stand at index i, every tensor of the kernel means element (i + head) % 21, and `head`
 * counts the elements before the row's first boundary. For row 1 that is 3:
 *
 *     i        0 ... 7     8 ... 15    16 17 18 19 20
 *     element  3 ... 10   11 ... 18    19 20  0  1  2
 *              a vector    a vector    one at a time
 *
 * The turn only permutes a row, so no loop, predicate or register changes. It is right as long as
 * all that meet along the row turn it alike, which is what the pass checks. */
#include "lower/peel.h"

#include "lower/compute.h"
#include "lower/nest.h"
#include "lower/passes.h"
#include "lower/traversal_search.h"
#include "lower/values.h"

static int peeled_position(const FshLowering *lowering, const FshTensorPlan *plan, FshAxisList axes)
{
    const FshValGraph *exact = fsh_kernel_graph(lowering->model, FSH_MODE_EXACT);
    for (int i = 0; i < axes.count; i++)
        if (fsh_mapped(exact, axes.items[i], plan->peel->axis))
            return i;
    return -1;
}

const FshSymIndex *fsh_peeled_index(const FshLowering *lowering, const FshTensorPlan *plan)
{
    int at = plan->peel ? peeled_position(lowering, plan, plan->tensor->root) : -1;
    return at < 0 ? NULL : plan->traversal.root[at];
}

static FshSymIndexList replaced(FshLowering *lowering, FshSymIndexList coordinates,
                                const FshSymIndex *index, const FshExpr *value)
{
    FshSymIndex *turned = fsh_sym_index_opaque(lowering->kernel->sym_pool, value);
    turned->a = index;
    return FSH_COLLECT(FshSymIndexList, lowering->arena, coordinate, coordinates,
                       coordinate == index ? turned : coordinate);
}

static bool turns(const FshPeel *peel)
{
    return !fsh_is_constant(peel->head, 0);
}

FshSymIndexList fsh_turn_coordinates(FshLowering *lowering, const FshTensorPlan *plan,
                                     FshSymIndexList coordinates)
{
    const FshPeel *peel = plan->peel;
    const FshSymIndex *index = fsh_peeled_index(lowering, plan);
    if (!index || !turns(peel) || !FSH_HAS(coordinates, index))
        return coordinates;
    FshKernelBuilder *builder = lowering->builder;
    const FshExpr *ahead = fsh_add(builder, fsh_sym_index_expr(lowering, index), peel->head);
    return replaced(
        lowering, coordinates, index,
        fsh_mod(builder, ahead, fsh_extent_expr(lowering, fsh_extent(lowering, peel->axis))));
}

const FshStorage *fsh_global_side(const FshTensorPlan *copy)
{
    const FshRead *read = copy->reads.items[0];
    const FshStorage *source = read->slots ? read->producer->working : read->producer->global;
    return copy->global ? copy->global : source->buffer->memory == FSH_GLOBAL ? source : NULL;
}

/* Elements from a boundary to the start of the copy's present row, up to a multiple of `width`.
 * NULL unless the row is contiguous. */
static const FshExpr *row_start(FshLowering *lowering, const FshTensorPlan *copy, int width)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshStorage *storage = fsh_global_side(copy);
    const FshSymIndex *index = fsh_peeled_index(lowering, copy);
    FshSymIndexList coordinates =
        copy->global ? copy->traversal.coordinates : copy->reads.items[0]->coordinates;
    if (!index || !FSH_HAS(coordinates, index))
        return NULL;
    if (!storage)
        return fsh_index(builder, 0);
    const FshExpr *starts[2];
    for (int i = 0; i < 2; i++) {
        FshAddress address = fsh_address_of(
            lowering, storage, replaced(lowering, coordinates, index, fsh_index(builder, i)), NULL);
        starts[i] = fsh_add(builder, fsh_address_expr(lowering, address),
                            fsh_index(builder, fsh_size(address.offset)));
    }
    return fsh_is_constant(fsh_sub(builder, starts[1], starts[0]), 1)
               ? fsh_mod(builder, starts[0], fsh_index(builder, width))
               : NULL;
}

void fsh_unwrapped_sides(FshLowering *lowering, FshTensorPlan *copy, FshAddress *sides)
{
    const FshSymIndex *index = fsh_peeled_index(lowering, copy);
    const FshExpr *ahead =
        fsh_add(lowering->builder, fsh_sym_index_expr(lowering, index), copy->peel->head);
    const FshRead *read = copy->reads.items[0];
    FshSymIndexList coordinates[] = {copy->traversal.coordinates, read->coordinates};
    for (int i = 0; i < 2; i++) {
        const FshStorage *storage = sides[i].storage;
        FshAccess *record = sides[i].record;
        if (turns(copy->peel))
            coordinates[i] = replaced(lowering, coordinates[i], index, ahead);
        sides[i] = fsh_address_of(lowering, storage, coordinates[i],
                                  i ? read->slots : copy->traversal.slots);
        sides[i].record = record;
    }
}

/* Whether it helps to say which row the peeled copy is at. */
static bool chooses_row(const FshLowering *lowering, const FshTensorPlan *copy,
                        const FshSymIndex *index)
{
    const FshSymIndex *along = fsh_peeled_index(lowering, copy);
    return index->kind != FSH_SYM_INDEX_ZERO &&
           FSH_ANY(coordinate, copy->traversal.coordinates,
                   coordinate != along && fsh_sym_index_uses(coordinate, index));
}

static bool stays_in_its_row(const FshLowering *lowering, const FshTensorPlan *plan)
{
    const FshTensorPlan *copy = plan->peel->copy;
    const FshSymIndex *along = fsh_peeled_index(lowering, plan);
    FshTypeSet crossed = plan->reduced_types;
    FSH_EACH (read, plan->readers)
        crossed |= FSH_HAS(read->coordinates, fsh_peeled_index(lowering, read->consumer))
                       ? read->crossed
                       : 0;
    for (int i = 0; i < copy->tensor->loop.count; i++) {
        const FshLoop *loop = copy->loops[i];
        if (!chooses_row(lowering, copy, loop->index))
            continue;
        int own = fsh_nest_position(plan, loop);
        bool is_inside = fsh_encloses(loop, plan->nest) &&
                         (own < 0 || plan->tensor->loop.items[own]->kind != FSH_AXIS_REDUCTION);
        if (fsh_sym_index_uses(along, loop->index) ||
            (fsh_loop_iterates(loop) ? !is_inside : crossed & FSH_TYPE_BIT(loop->type)))
            return false;
    }
    return true;
}

/* Whether the op treats each place of the row alike, and hands it on to no op that does not. */
static bool can_turn(const FshLowering *lowering, const FshTensorPlan *plan)
{
    const FshTensor *tensor = plan->tensor;
    const FshOp *op = tensor->definition;
    int at = peeled_position(lowering, plan, tensor->root);
    bool is_logical = peeled_position(lowering, plan, tensor->logical) >= 0;
    if (at < 0)
        return !is_logical;
    FshAxisList rest = {tensor->root.items + at + 1, tensor->root.count - at - 1, 0};
    return (is_logical || fsh_op_has(op, FSH_REDUCES)) && op->kind != FSH_FOLD &&
           op->kind != FSH_CAT && peeled_position(lowering, plan, rest) < 0 &&
           !plan->feeds_tensor_cores && plan->traversal.root[at]->kind != FSH_SYM_INDEX_ZERO &&
           (!is_logical || tensor->root.items[at]->kind == FSH_AXIS_REDUCTION ||
            FSH_ALL(read, plan->readers,
                    FSH_HAS(read->coordinates, fsh_peeled_index(lowering, read->consumer))));
}

static bool plan_peel(FshLowering *lowering, FshTensorPlan *copy, GError **error)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshTensor *tensor = copy->tensor;
    const FshLoop *vector = copy->nest->parent;
    FshPeel *peel = FSH_NEW(lowering->arena, FshPeel);
    *peel = (FshPeel){.copy = copy, .width = 1};
    copy->peel = peel;
    if (vector->type == FSH_VECTORIZE && fsh_loop_iterates(vector) && fsh_is_copy(copy)) {
        peel->width = (int)MIN(fsh_size(vector->extent), INT_MAX);
        for (int i = 0; i < tensor->logical.count; i++)
            if (fsh_sym_index_uses(copy->traversal.logical[i], vector->index))
                peel->axis = tensor->logical.items[i];
    }
    const FshExpr *start = peel->axis ? row_start(lowering, copy, peel->width) : NULL;
    if (!start)
        return fsh_fail(error, FSH_ERROR_LOWERING,
                        "%s is peeled, so it must be a copy that is "
                        "vectorized along a contiguous axis; or use `peel %s off`",
                        tensor->name, tensor->name);
    const FshExpr *width = fsh_index(builder, peel->width);
    peel->head = fsh_mod(builder, fsh_sub(builder, width, start), width);
    return true;
}

static bool begins_alike(FshLowering *lowering, const FshTensorPlan *copy)
{
    const FshPeel *peel = copy->peel;
    int width = (int)fsh_size(copy->nest->parent->extent);
    return peel->width % width == 0 &&
           row_start(lowering, copy, width) == row_start(lowering, peel->copy, width);
}

/* One turn serves the whole kernel. */
static bool spread_turn(FshLowering *lowering, const FshPeel *peel, GError **error)
{
    const char *name = peel->copy->tensor->name;
    FSH_EACH (plan, lowering->kernel->plans)
        plan->peel = peel;
    FSH_EACH (plan, lowering->kernel->plans) {
        if (!can_turn(lowering, plan) ||
            (fsh_peeled_index(lowering, plan) && !stays_in_its_row(lowering, plan)))
            return fsh_fail(error, FSH_ERROR_LOWERING,
                            "peeling %s starts each row at another element, and %s cannot follow: "
                            "it reshapes, shifts or indexes the row, or serves several rows; use "
                            "`peel %s off`",
                            name, plan->tensor->name, name);
        if (plan->tensor->is_peeled && fsh_global_side(plan) && !begins_alike(lowering, plan))
            return fsh_fail(error, FSH_ERROR_LOWERING,
                            "the rows that %s and %s move start at different distances from a "
                            "boundary, so one peel cannot serve both; use `peel %s off`",
                            name, plan->tensor->name, plan->tensor->name);
    }
    return true;
}

bool fsh_plan_peels(FshLowering *lowering, GError **error)
{
    FSH_EACH (kernel, lowering->kernels) {
        lowering->kernel = kernel;
        const FshPeel *widest = NULL;
        FSH_EACH (plan, kernel->plans) {
            if (plan->tensor->is_peeled && !plan_peel(lowering, plan, error))
                return false;
            if (plan->peel && turns(plan->peel) && (!widest || plan->peel->width > widest->width))
                widest = plan->peel;
        }
        if (widest && !spread_turn(lowering, widest, error))
            return false;
    }
    return true;
}
