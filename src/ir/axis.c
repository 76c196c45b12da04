/* Makes axes and the splits, merges and resizes between them. */
#include "ir/axis.h"

#include "base/word.h"

/* Past this many transforms, a hash table beats looking through the list. */
enum { FEW_TRANSFORMS = 32 };

static const char *const parallel_type_names[FSH_PARALLEL_TYPE_COUNT] = {
    "serial", "BIDx",      "BIDy",   "BIDz",     "TIDx", "TIDy",
    "TIDz",   "vectorize", "unroll", "unswitch", "bulk", "group",
};

static const char *const parallel_type_labels[FSH_PARALLEL_TYPE_COUNT] = {
    "S",           "blockIdx.x", "blockIdx.y", "blockIdx.z", "threadIdx.x", "threadIdx.y",
    "threadIdx.z", "V",          "UR",         "US",         "B",           "G",
};

FshAxis *fsh_axis_new(FshAxisFactory *factory, FshTensor *tensor, FshAxisKind kind,
                      const FshScalar *extent)
{
    FshAxis *axis = FSH_NEW(factory->arena, FshAxis);
    axis->id = factory->axis_count++;
    axis->number = factory->next_number++;
    axis->kind = kind;
    axis->extent = extent;
    axis->tensor = tensor;
    return axis;
}

FshAxis *fsh_axis_clone(FshAxisFactory *factory, FshTensor *tensor, const FshAxis *axis)
{
    FshAxis *clone = fsh_axis_new(factory, tensor, axis->kind, axis->extent);
    clone->parallel = axis->parallel;
    clone->expanded = axis->expanded;
    clone->is_warp_padded = axis->is_warp_padded;
    clone->warp_padded_size = axis->warp_padded_size;
    clone->parallelized_by = axis->parallelized_by;
    return clone;
}

static FshTransform *new_transform(FshAxisFactory *factory, FshTransformKind kind, FshAxis *first,
                                   FshAxis *second)
{
    FshTransform *transform = FSH_NEW(factory->arena, FshTransform);
    transform->id = factory->transform_count++;
    transform->kind = kind;
    transform->input_count = second ? 2 : 1;
    transform->inputs[0] = first;
    transform->inputs[1] = second;
    transform->origin = factory->origin;
    return transform;
}

static FshAxis *add_output(FshAxisFactory *factory, FshTransform *transform, FshAxisKind kind,
                           const FshScalar *extent)
{
    const FshAxis *input = transform->inputs[0];
    FshAxis *output = fsh_axis_new(factory, input->tensor, kind, extent);
    output->definition = transform;
    output->is_hand_made = transform->undone || input->is_hand_made ||
                           transform->inputs[transform->input_count - 1]->is_hand_made;
    if (transform->kind != FSH_RESIZE) {
        output->parallel = input->parallel;
        output->parallelized_by = input->parallelized_by;
    }
    transform->outputs[transform->output_count++] = output;
    return output;
}

FshTransform *fsh_axis_split(FshAxisFactory *factory, FshAxis *axis, const FshScalar *factor,
                             bool factor_is_inner)
{
    FshTransform *split = new_transform(factory, FSH_SPLIT, axis, NULL);
    split->factor = factor;
    split->factor_is_inner = factor_is_inner;

    const FshScalar *quotient =
        fsh_scalar_binary(factory->scalars, FSH_OP_CEIL_DIV, axis->extent, factor);
    FshAxis *outer = add_output(factory, split, axis->kind, factor_is_inner ? quotient : factor);
    FshAxis *inner = add_output(factory, split, axis->kind, factor_is_inner ? factor : quotient);
    if (axis->expanded)
        (factor_is_inner ? outer : inner)->expanded =
            fsh_scalar_binary(factory->scalars, FSH_OP_CEIL_DIV, axis->expanded, factor);
    return split;
}

/* What an operand of a merge adds to the expanded extent. */
static const FshScalar *expanded_share(FshScalarPool *scalars, const FshAxis *axis)
{
    if (axis->kind == FSH_AXIS_BROADCAST && !axis->expanded)
        return fsh_integer(scalars, 1);
    return fsh_axis_full_extent(axis);
}

FshTransform *fsh_axis_merge(FshAxisFactory *factory, FshAxis *outer, FshAxis *inner)
{
    FshScalarPool *scalars = factory->scalars;
    FshTransform *merge = new_transform(factory, FSH_MERGE, outer, inner);
    FshAxis *output =
        add_output(factory, merge, outer->kind == FSH_AXIS_BROADCAST ? inner->kind : outer->kind,
                   fsh_scalar_binary(scalars, FSH_OP_MUL, outer->extent, inner->extent));
    if (outer->expanded || inner->expanded)
        output->expanded = fsh_scalar_binary(scalars, FSH_OP_MUL, expanded_share(scalars, outer),
                                             expanded_share(scalars, inner));
    return merge;
}

static const FshScalar *resized_extent(FshScalarPool *scalars, const FshScalar *size,
                                       const FshScalar *left, const FshScalar *right)
{
    /* A slice's right amount is stop - size, so the size cancels. */
    if (right->kind == FSH_SCALAR_OPERATION && right->op == FSH_OP_SUB &&
        right->operands[1] == size)
        return fsh_scalar_binary(scalars, FSH_OP_ADD, left, right->operands[0]);
    return fsh_scalar_binary(scalars, FSH_OP_ADD,
                             fsh_scalar_binary(scalars, FSH_OP_ADD, size, left), right);
}

static FshTransform *resize(FshAxisFactory *factory, FshAxis *axis, const FshScalar *left,
                            const FshScalar *right, bool may_broadcast)
{
    FshTransform *transform = new_transform(factory, FSH_RESIZE, axis, NULL);
    transform->left = left;
    transform->right = right;
    const FshScalar *extent =
        resized_extent(factory->scalars, fsh_axis_full_extent(axis), left, right);
    if (fsh_size(extent) == 1 && (may_broadcast || extent->is_constant))
        add_output(factory, transform, FSH_AXIS_BROADCAST, fsh_integer(factory->scalars, 1));
    else
        add_output(factory, transform, FSH_AXIS_ITERATION, extent);
    return transform;
}

FshTransform *fsh_axis_resize(FshAxisFactory *factory, FshAxis *axis, const FshScalar *left,
                              const FshScalar *right)
{
    return resize(factory, axis, left, right, true);
}

/* The kind of the axis that stands for `model`, made from `results`. */
static FshAxisKind undone_kind(const FshTransform *inverse, const FshScalar *extent,
                               const FshAxis *model)
{
    FshAxisKind first = inverse->inputs[0]->kind;
    bool from_broadcasts = inverse->kind != FSH_RESIZE && first == FSH_AXIS_BROADCAST &&
                           inverse->inputs[inverse->input_count - 1]->kind == FSH_AXIS_BROADCAST;
    if (first == FSH_AXIS_REDUCTION)
        return first;
    return from_broadcasts || (model->kind == FSH_AXIS_BROADCAST && fsh_is_literal(extent, 1))
               ? FSH_AXIS_BROADCAST
               : FSH_AXIS_ITERATION;
}

FshTransform *fsh_transform_undo(FshAxisFactory *factory, const FshTransform *model,
                                 FshAxis *const *results)
{
    static const FshTransformKind opposites[] = {
        [FSH_SPLIT] = FSH_MERGE, [FSH_MERGE] = FSH_SPLIT, [FSH_RESIZE] = FSH_RESIZE};
    FshTransform *inverse = new_transform(factory, opposites[model->kind], results[0],
                                          model->kind == FSH_SPLIT ? results[1] : NULL);
    FshTransform *undone = inverse->undone = fsh_arena_copy(factory->arena, model, sizeof *model);
    undone->id = factory->transform_count++;
    undone->origin = factory->origin;
    if (model->kind == FSH_MERGE) {
        inverse->factor = model->inputs[1]->extent;
        inverse->factor_is_inner = true;
    } else if (model->kind == FSH_RESIZE) {
        inverse->left = fsh_scalar_apply(factory->scalars, FSH_OP_NEG, &model->left, FSH_I64);
        inverse->right = fsh_scalar_apply(factory->scalars, FSH_OP_NEG, &model->right, FSH_I64);
    }
    for (int i = 0; i < model->input_count; i++) {
        const FshAxis *like = model->inputs[i];
        const FshScalar *extent =
            model->kind == FSH_RESIZE ? fsh_axis_full_extent(like) : like->extent;
        undone->inputs[i] =
            add_output(factory, inverse, undone_kind(inverse, extent, like), extent);
    }
    for (int i = 0; i < model->output_count; i++)
        undone->outputs[i] = results[i];
    return inverse;
}

static bool has_extents_of_inputs(const FshTransform *model, FshAxis *const *axes)
{
    int last = model->input_count - 1;
    return axes[0]->extent == model->inputs[0]->extent &&
           axes[last]->extent == model->inputs[last]->extent;
}

FshTransform *fsh_transform_repeat(FshAxisFactory *factory, const FshTransform *model,
                                   FshAxis *const *inputs)
{
    if (model->undone && has_extents_of_inputs(model, inputs))
        return fsh_transform_undo(factory, model->undone, inputs);
    if (model->kind == FSH_SPLIT)
        return fsh_axis_split(factory, inputs[0], model->factor, model->factor_is_inner);
    if (model->kind == FSH_MERGE)
        return fsh_axis_merge(factory, inputs[0], inputs[1]);
    return resize(factory, inputs[0], model->left, model->right,
                  model->outputs[0]->kind == FSH_AXIS_BROADCAST);
}

bool fsh_transforms_alike(const FshTransform *a, const FshTransform *b)
{
    if (!a->undone != !b->undone)
        return false;
    return a->kind == b->kind && a->factor == b->factor &&
           a->factor_is_inner == b->factor_is_inner && a->left == b->left && a->right == b->right;
}

typedef struct {
    FshArena *arena;
    FshAxisList from;
    FshTransformList sorted;
    GHashTable *members; /* of `sorted`, once there are more than a few */
} Sort;

/* The definition of `axis`, if it has yet to be sorted. */
static FshTransform *pending_definition(const Sort *sort, const FshAxis *axis)
{
    if (!axis->definition || fsh_axis_position(sort->from, axis) >= 0)
        return NULL;
    if (sort->members)
        return g_hash_table_contains(sort->members, axis->definition) ? NULL : axis->definition;
    if (FSH_ANY(transform, sort->sorted, transform == axis->definition))
        return NULL;
    return axis->definition;
}

static void add_sorted(Sort *sort, FshTransform *transform)
{
    FSH_PUSH(sort->arena, sort->sorted, transform);
    if (sort->members) {
        g_hash_table_add(sort->members, transform);
    } else if (sort->sorted.count > FEW_TRANSFORMS) {
        sort->members = g_hash_table_new(NULL, NULL);
        FSH_EACH (member, sort->sorted)
            g_hash_table_add(sort->members, member);
    }
}

FshTransformList fsh_transforms_between(FshArena *arena, FshAxisList from, FshAxisList to)
{
    Sort sort = {.arena = arena, .from = from};
    FshTransformList stack = {0};
    FSH_EACH (axis, to) {
        FshTransform *next = pending_definition(&sort, axis);
        while (next || stack.count) {
            FshTransform *transform = next ? next : stack.items[--stack.count];
            next = NULL;
            for (int i = 0; i < transform->input_count && !next; i++)
                next = pending_definition(&sort, transform->inputs[i]);
            if (next)
                FSH_PUSH(arena, stack, transform);
            else
                add_sorted(&sort, transform);
        }
    }
    if (sort.members)
        g_hash_table_unref(sort.members);
    return sort.sorted;
}

int fsh_axis_position(FshAxisList axes, const FshAxis *axis)
{
    for (int i = 0; i < axes.count; i++)
        if (axes.items[i] == axis)
            return i;
    return -1;
}

const FshScalar *fsh_axis_full_extent(const FshAxis *axis)
{
    return axis->expanded ? axis->expanded : axis->extent;
}

const char *fsh_parallel_type_name(FshParallelType type)
{
    return parallel_type_names[type];
}

const char *fsh_parallel_type_label(FshParallelType type)
{
    return parallel_type_labels[type];
}

bool fsh_parallel_type_parse(const char *word, FshParallelType *type)
{
    int found = fsh_find_word(word, parallel_type_names, FSH_PARALLEL_TYPE_COUNT);
    for (FshParallelType each = FSH_BIDX; each <= FSH_TIDZ; each++)
        if (fsh_same_word(word, parallel_type_labels[each]))
            found = (int)each;
    if (found >= 0)
        *type = (FshParallelType)found;
    return found >= 0;
}

FSH_DEFINE_ORDER(by_number, FshAxis *, axis, axis->number)

FshAxisList fsh_axes_by_number(FshArena *arena, FshAxisList axes)
{
    FshAxisList sorted = FSH_COPY_LIST(arena, axes);
    qsort(sorted.items, (size_t)sorted.count, sizeof(FshAxis *), by_number);
    return sorted;
}
