#include "lower/address.h"

#include "lower/peel.h"
#include "lower/traversal_search.h"
#include "lower/values.h"

/* Follows the tensor's own transforms from its coordinates to the dimensions that no loop indexes.
 */
static FshSymIndexList preset_indices(FshLowering *lowering, const FshStorage *storage,
                                      FshSymIndexList coordinates)
{
    FshArena *arena = lowering->arena;
    FshSymIndexPool *sym_pool = lowering->kernel->sym_pool;
    FshAxisList visible = fsh_visible_axes(arena, storage->plan->tensor);
    FshAxisList wanted = {0};
    FSH_EACH (dim, storage->dims)
        if (dim.loop_position < 0)
            FSH_PUSH(arena, wanted, (FshAxis *)dim.axis);
    FshRoute route = fsh_route_between(arena, visible, wanted);
    const FshSymIndex **indices = FSH_NEW_ARRAY(arena, const FshSymIndex *, route.axis_count);
    for (int i = 0; i < route.axis_count; i++)
        indices[i] = i < visible.count && visible.items[i]->kind == FSH_AXIS_ITERATION
                         ? coordinates.items[i]
                         : fsh_sym_index_zero(sym_pool);
    FSH_EACH (step, route.steps) {
        const FshTransform *transform = step.transform;
        const FshSymIndex *first = indices[step.inputs[0]];
        if (transform->kind == FSH_MERGE)
            indices[step.outputs[0]] =
                fsh_sym_index_join(sym_pool, first, indices[step.inputs[1]],
                                   fsh_extent(lowering, transform->inputs[1]));
        else
            fsh_sym_index_divide(sym_pool, first, fsh_extent(lowering, transform->outputs[0]),
                                 fsh_extent(lowering, transform->outputs[1]),
                                 &indices[step.outputs[0]], &indices[step.outputs[1]]);
    }
    return FSH_TABULATE(FshSymIndexList, arena, i, wanted.count, indices[route.ends[i]]);
}

static const FshSymIndex *slot_along(FshLowering *lowering, const FshStorage *storage,
                                     const FshSymIndex *const *slots, FshDim dim)
{
    const FshTensor *tensor = storage->plan->tensor;
    g_assert(slots);
    const FshSymIndex *index = slots[dim.loop_position];
    if (storage->buffer->memory != FSH_SHARED ||
        tensor->loop.items[dim.loop_position] != tensor->swizzle[1])
        return index;
    int row = fsh_axis_position(tensor->loop, tensor->swizzle[0]);
    if (row < 0 || !slots[row])
        return index;
    const FshSymIndex *turns;
    const FshSymIndex *phase;
    fsh_sym_index_divide(lowering->kernel->sym_pool, slots[row], NULL, dim.extent, &turns, &phase);
    return fsh_sym_index_swizzle(lowering->kernel->sym_pool, index, phase);
}

static bool stay_two(FshLowering *lowering, const FshSymIndex *outer, FshAddressPart inner)
{
    const FshSymIndex *whole =
        fsh_sym_index_join(lowering->kernel->sym_pool, outer, inner.index, inner.extent);
    return whole->kind == FSH_SYM_INDEX_COMPOSE && whole->a == outer && whole->b == inner.index;
}

/* Where a reshape split the last axis and merged its inner half with `next`, the halves become
 * parts of their own. False if that would not let `next` join them. */
static bool split_last_part(FshLowering *lowering, FshAddress *address, FshAddressPart next)
{
    FshAddressPart last = FSH_LAST(address->parts);
    const FshScalar *size = last.index->size;
    if (last.index->kind != FSH_SYM_INDEX_COMPOSE || !size->is_constant ||
        !last.extent->is_constant || fsh_size(size) == 0 ||
        fsh_size(last.extent) % fsh_size(size) != 0 || stay_two(lowering, last.index->b, next))
        return false;
    FshScalarPool *scalars = lowering->fusion->scalars;
    FSH_LAST(address->parts) = (FshAddressPart){
        last.index->a, fsh_integer(scalars, fsh_size(last.extent) / fsh_size(size)),
        fsh_scalar_binary(scalars, FSH_OP_MUL, last.stride, size), false};
    FSH_PUSH(lowering->arena, address->parts,
             (FshAddressPart){last.index->b, size, last.stride, false});
    return true;
}

/* The contiguous shortcut: neighbours that are the two halves of one index need no division. */
static void append_part(FshLowering *lowering, FshAddress *address, FshAddressPart part)
{
    if (fsh_is_literal(part.extent, 1) && !part.has_gap)
        return;
    while (address->parts.count > 0 && !FSH_LAST(address->parts).has_gap) {
        if (stay_two(lowering, FSH_LAST(address->parts).index, part) &&
            !split_last_part(lowering, address, part))
            break;
        FshAddressPart outer = FSH_LAST(address->parts);
        part.index =
            fsh_sym_index_join(lowering->kernel->sym_pool, outer.index, part.index, part.extent);
        part.extent =
            fsh_scalar_binary(lowering->fusion->scalars, FSH_OP_MUL, outer.extent, part.extent);
        address->parts.count--;
    }
    FSH_PUSH(lowering->arena, address->parts, part);
}

FshAddress fsh_address_of(FshLowering *lowering, const FshStorage *storage,
                          FshSymIndexList coordinates, const FshSymIndex *const *slots)
{
    const FshTensorPlan *plan = storage->plan;
    const FshLayout *layout =
        fsh_buffer_layout(lowering->program, fsh_root_buffer(storage->buffer));
    FshAddress address = {.storage = storage,
                          .offset =
                              fsh_integer(lowering->fusion->scalars, layout ? layout->offset : 0),
                          .coordinates = coordinates};
    if (plan->circular_loop && storage != plan->global) {
        FshAddressPart stage = {.stride = storage->stage_size, .has_gap = true};
        const FshSymIndex *laps;
        stage.extent = fsh_integer(lowering->fusion->scalars, plan->tensor->stages);
        fsh_sym_index_divide(lowering->kernel->sym_pool, plan->circular_loop->index, NULL,
                             stage.extent, &laps, &stage.index);
        append_part(lowering, &address, stage);
    }
    FshSymIndexList presets = {0};
    if (storage->follows_preset)
        presets = preset_indices(lowering, storage, coordinates);
    int next = 0;
    FSH_EACH (dim, storage->dims) {
        g_assert(dim.loop_position >= 0 || next < presets.count);
        const FshSymIndex *index = dim.loop_position < 0
                                       ? presets.items[next++]
                                       : slot_along(lowering, storage, slots, dim);
        append_part(lowering, &address,
                    (FshAddressPart){index, dim.extent, dim.stride, dim.has_gap});
    }
    return address;
}

FshAddress fsh_written_address(FshLowering *lowering, FshStorage *storage)
{
    const FshTraversal *traversal = &storage->plan->traversal;
    FshAddress address = fsh_address_of(
        lowering, storage, fsh_turn_coordinates(lowering, storage->plan, traversal->coordinates),
        traversal->slots);
    address.record = &storage->written;
    return address;
}

FshAddress fsh_read_address(FshLowering *lowering, FshRead *read)
{
    const FshStorage *storage = read->slots ? read->producer->working : read->producer->global;
    FshAddress address = fsh_address_of(
        lowering, storage, fsh_turn_coordinates(lowering, read->consumer, read->coordinates),
        read->slots);
    address.record = &read->access;
    return address;
}

const FshExpr *fsh_address_expr(FshLowering *lowering, FshAddress address)
{
    const FshExpr *sum = fsh_index(lowering->builder, 0);
    FSH_EACH (part, address.parts)
        sum = fsh_flatten(lowering->builder, fsh_sym_index_expr(lowering, part.index),
                          fsh_extent_expr(lowering, part.stride), sum);
    return sum;
}

FshAccess fsh_access_at(FshLowering *lowering, FshAddress address)
{
    *address.record = (FshAccess){address.storage->buffer, fsh_address_expr(lowering, address),
                                  fsh_sym_index_exprs(lowering, address.coordinates)};
    return *address.record;
}

FshAccess fsh_written_access(FshLowering *lowering, FshStorage *storage)
{
    return fsh_access_at(lowering, fsh_written_address(lowering, storage));
}

FshAccess fsh_read_access(FshLowering *lowering, FshRead *read)
{
    return fsh_access_at(lowering, fsh_read_address(lowering, read));
}
