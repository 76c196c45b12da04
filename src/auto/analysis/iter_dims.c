/* Each fusion group has an iteration space, a few plain dimensions. Every axis of every tensor in
 * the group gets an iteration dimension, which says how its index follows from theirs. A reshape is
 * undone on the way from consumer to producer, and that derives new ones:
 *
 *     Y[6, 4] = reshape(X[2, 3, 4]), where Y's axes are the plain dimensions a and b
 *
 *     X's 2 is OUTER(a), which is a / 3;  X's 3 is INNER(a), which is a % 3;  X's 4 is b
 *
 * Undoing a split gives JOINED(a, b) instead, which is a * size(b) + b. Two reads name the same
 * element if their iteration dimensions match as trees. Matching is unification: it may bind the
 * plain dimensions of one group, and a trail lets a failed attempt be taken back.
 *
 * Vectorization asks how an axis moves as a flat loop index counts up, and a digit answers. With
 * the order (a, b), b is {stride 1, span 4}, INNER(a) is {4, 3} and OUTER(a) is {12, 2}. These join
 * to {1, 24}, so X is contiguous over the whole loop.
 *
 * Each walk marks what it has seen, so it is linear even where reshapes share their parts. */
#include "auto/analysis/iter_dims.h"

#include "base/saturating.h"

static FshIterDim *new_iter_dim(FshIterSpace *iter_space, FshIterDim iter_dim, const FshAxis *axis)
{
    iter_dim.axis = axis;
    iter_dim.size = MAX(1, fsh_size(axis->extent));
    for (int i = 0; i < 2; i++)
        if (iter_dim.parts[i])
            iter_dim.depth = MAX(iter_dim.depth, iter_dim.parts[i]->depth + 1);
    return fsh_arena_copy(iter_space->arena, &iter_dim, sizeof iter_dim);
}

FshIterDim *fsh_new_dimension(FshIterSpace *iter_space, const FshAxis *axis, const void *owner)
{
    return new_iter_dim(iter_space, (FshIterDim){.owner = owner}, axis);
}

FshIterDim *fsh_new_reshape_boundary(FshIterSpace *iter_space, const FshTransform *merge,
                                     const void *owner)
{
    FshIterDim boundary = {.kind = FSH_ITER_DIM_JOINED, .transform = merge};
    for (int i = 0; i < 2; i++)
        boundary.parts[i] = fsh_new_dimension(iter_space, merge->inputs[i], owner);
    return new_iter_dim(iter_space, boundary, merge->outputs[0]);
}

FshIterDim *fsh_resolve_iter_dim(FshIterDim *iter_dim)
{
    while (iter_dim && iter_dim->same)
        iter_dim = iter_dim->same;
    return iter_dim;
}

void fsh_undo_transform(FshIterSpace *iter_space, const FshTransform *transform,
                        FshIterDim *const *outputs, FshIterDim **inputs)
{
    FshIterDim iter_dim = {.transform = transform};
    for (int i = 0; i < transform->output_count; i++)
        iter_dim.parts[i] = fsh_resolve_iter_dim(outputs[i]);
    inputs[0] = inputs[1] = NULL;
    if (transform->kind == FSH_RESIZE) {
        inputs[0] = iter_dim.parts[0];
    } else if (transform->kind == FSH_SPLIT && iter_dim.parts[0] && iter_dim.parts[1]) {
        iter_dim.kind = FSH_ITER_DIM_JOINED;
        inputs[0] = new_iter_dim(iter_space, iter_dim, transform->inputs[0]);
    } else if (transform->kind == FSH_MERGE && iter_dim.parts[0]) {
        bool is_boundary = iter_dim.parts[0]->transform == transform;
        for (int i = 0; i < 2; i++) {
            iter_dim.kind = i ? FSH_ITER_DIM_INNER : FSH_ITER_DIM_OUTER;
            inputs[i] = is_boundary ? iter_dim.parts[0]->parts[i]
                                    : new_iter_dim(iter_space, iter_dim, transform->inputs[i]);
        }
    }
}

void fsh_redo_transform(const FshTransform *transform, FshIterDim *const *inputs,
                        FshIterDim **outputs)
{
    const FshIterDim *first = fsh_resolve_iter_dim(inputs[0]);
    FshIterDimKind undone = transform->kind == FSH_SPLIT ? FSH_ITER_DIM_JOINED : FSH_ITER_DIM_OUTER;
    for (int i = 0; i < 2; i++)
        outputs[i] = first && first->kind == undone ? fsh_resolve_iter_dim(first->parts[i]) : NULL;
}

bool fsh_match_iter_dims(FshIterSpace *iter_space, FshIterDim *pattern, FshIterDim *target,
                         const void *owner)
{
    pattern = fsh_resolve_iter_dim(pattern);
    target = fsh_resolve_iter_dim(target);
    if (pattern == target)
        return true;
    if (pattern->size != target->size)
        return false;
    bool is_dimension = pattern->kind == FSH_ITER_DIM_PLAIN;
    if (is_dimension ? pattern->owner != owner
                     : pattern->kind != target->kind ||
                           !fsh_transforms_alike(pattern->transform, target->transform))
        return false;
    pattern->same = target;
    FSH_PUSH(iter_space->arena, iter_space->trail, pattern);
    for (int i = 0; i < 2 && pattern->parts[i]; i++)
        if (!fsh_match_iter_dims(iter_space, pattern->parts[i], target->parts[i], owner))
            return false;
    return true;
}

bool fsh_settle_iter_dims(FshIterSpace *iter_space, bool keeps)
{
    for (int i = 0; !keeps && i < iter_space->trail.count; i++)
        iter_space->trail.items[i]->same = NULL;
    iter_space->trail.count = 0;
    return keeps;
}

enum { OUTER_HALF = 1, INNER_HALF = 2, BOTH_HALVES = 3 };

static void collect(FshIterSpace *iter_space, FshIterDim *iter_dim, int halves, bool wholly,
                    FshIterDimList *found)
{
    iter_dim = fsh_resolve_iter_dim(iter_dim);
    if (!iter_dim)
        return;
    int before = iter_dim->mark == iter_space->mark ? iter_dim->halves : 0;
    iter_dim->mark = iter_space->mark;
    iter_dim->halves = before | (wholly ? halves : BOTH_HALVES);
    if (before == BOTH_HALVES || iter_dim->halves != BOTH_HALVES)
        return;
    if (iter_dim->kind == FSH_ITER_DIM_PLAIN)
        FSH_PUSH(iter_space->arena, *found, iter_dim);
    halves = iter_dim->kind == FSH_ITER_DIM_OUTER   ? OUTER_HALF
             : iter_dim->kind == FSH_ITER_DIM_INNER ? INNER_HALF
                                                    : BOTH_HALVES;
    for (int i = 0; i < 2; i++)
        collect(iter_space, iter_dim->parts[1 - i], halves, wholly, found);
}

FshIterDimList fsh_dimensions_of(FshIterSpace *iter_space, FshIterDimList list, bool wholly)
{
    FshIterDimList found = {0};
    iter_space->mark++;
    for (int i = list.count - 1; i >= 0; i--)
        collect(iter_space, list.items[i], BOTH_HALVES, wholly, &found);
    FshIterDimList outer_first = {0};
    while (found.count)
        FSH_PUSH(iter_space->arena, outer_first, found.items[--found.count]);
    return outer_first;
}

bool fsh_covers_exactly(FshIterSpace *iter_space, FshIterDimList list, FshIterDimList dimensions)
{
    FshIterDimList found = fsh_dimensions_of(iter_space, list, true);
    return FSH_ALL(dimension, found, FSH_HAS(dimensions, dimension)) && found.count &&
           found.count == dimensions.count &&
           fsh_dimensions_of(iter_space, list, false).count == found.count;
}

int64_t fsh_space_size(FshIterDimList dimensions)
{
    int64_t size = 1;
    FSH_EACH (dimension, dimensions)
        size = fsh_saturating_mul(size, dimension->size);
    return size;
}

void fsh_number_dimensions(FshIterSpace *iter_space, FshIterDimList order)
{
    int64_t stride = 1;
    iter_space->mark++;
    for (int i = order.count - 1; i >= 0; i--) {
        FshIterDim *dimension = order.items[i];
        dimension->mark = iter_space->mark;
        dimension->digit = (FshIterDigit){stride, dimension->size, true};
        stride = fsh_saturating_mul(stride, dimension->size);
    }
}

FshIterDigit fsh_join_digits(FshIterDigit outer, FshIterDigit inner)
{
    if (inner.is_whole && inner.span == 1)
        return outer;
    if (inner.is_whole && outer.is_whole && outer.span == 1)
        return inner;
    if (inner.is_whole && outer.stride == fsh_saturating_mul(inner.stride, inner.span))
        return (FshIterDigit){inner.stride, fsh_saturating_mul(inner.span, outer.span),
                              outer.is_whole};
    return (FshIterDigit){inner.stride, inner.span, false};
}

static FshIterDigit derive_digit(FshIterSpace *iter_space, const FshIterDim *iter_dim)
{
    static const FshIterDigit unknown = {0, 1, false};
    if (iter_dim->kind == FSH_ITER_DIM_PLAIN)
        return unknown;
    FshIterDigit first = fsh_iter_digit_of(iter_space, iter_dim->parts[0]);
    if (iter_dim->kind == FSH_ITER_DIM_JOINED)
        return fsh_join_digits(first, fsh_iter_digit_of(iter_space, iter_dim->parts[1]));

    int64_t inner = MAX(1, fsh_size(iter_dim->transform->inputs[1]->extent));
    int64_t common = fsh_common_divisor(first.span, inner);
    if (iter_dim->kind == FSH_ITER_DIM_INNER)
        return (FshIterDigit){first.stride, common, common == inner};
    if (common != inner)
        return unknown;
    return (FshIterDigit){fsh_saturating_mul(first.stride, inner), first.span / inner,
                          first.is_whole};
}

FshIterDigit fsh_iter_digit_of(FshIterSpace *iter_space, FshIterDim *iter_dim)
{
    iter_dim = fsh_resolve_iter_dim(iter_dim);
    if (iter_dim->mark != iter_space->mark) {
        iter_dim->digit = derive_digit(iter_space, iter_dim);
        iter_dim->mark = iter_space->mark;
    }
    return iter_dim->digit;
}
