/* Proves that a tensor whose loops are resized still computes all that is read of it.
 *
 * A resize cuts at an end if it takes more there than the resizes just before it added. What is
 * left is a range of its output. A reader's index, brought to that axis, must be shown to lie in
 * it: it is one of the reader's own indices, which its predicates keep in range, or a constant
 * away.
 *
 *     E[18] loops over resize(18, -3, -4) = 11        P = slice(E, [3], [14]) loops over i < 11
 *
 * P reads E[i + 3], which is trip i of E's loop, and i is below 11. A second reader of all of E
 * would need trip j - 3 for j < 18, and the schedule is refused. */
#include "lower/resized_loops.h"

#include "idmodel/extents.h"
#include "ir/notation.h"

typedef enum { START, END } Side;

static bool is_resize(const FshTraversalStep *step)
{
    return step && step->transform->kind == FSH_RESIZE;
}

/* How many idle trips the output of the resize has at that end. Negative if it cuts there. */
static const FshScalar *margin(const FshLowering *lowering, const FshTraversalStep *step, Side side)
{
    const FshTransform *resize = step->transform;
    const FshScalar *amount =
        fsh_unified_extent(lowering->model, side == START ? resize->left : resize->right);
    const FshTraversalStep *earlier = step->inputs[0]->definition;
    const FshScalar *before = is_resize(earlier) ? margin(lowering, earlier, side) : NULL;
    return before && fsh_size(before) > 0
               ? fsh_scalar_binary(lowering->fusion->scalars, FSH_OP_ADD, before, amount)
               : amount;
}

static bool cuts(const FshLowering *lowering, const FshTraversalStep *step, Side side)
{
    return fsh_size(margin(lowering, step, side)) < 0;
}

const FshTraversalStep *fsh_find_cut(const FshLowering *lowering, const FshTraversal *traversal)
{
    return FSH_FIND(step, traversal->steps,
                    is_resize(step) && (cuts(lowering, step, START) || cuts(lowering, step, END)));
}

/* The index without its constant shift, which is added to `offset`. */
static const FshSymIndex *unshifted(const FshSymIndex *index, int64_t sign, int64_t *offset)
{
    if (index->kind != FSH_SYM_INDEX_SHIFT || !index->size->is_constant)
        return index;
    *offset -= sign * fsh_size(index->size);
    return index->a;
}

/* An index, and the extent that it stays below. */
typedef struct {
    const FshSymIndex *index;
    const FshScalar *extent;
} Range;

static bool implies(Range known, Range wanted, Side side)
{
    int64_t lead = 0;
    if (unshifted(wanted.index, 1, &lead) != unshifted(known.index, -1, &lead))
        return false;
    if (side == START)
        return lead >= 0;
    bool are_comparable =
        known.extent == wanted.extent || (known.extent->is_constant && wanted.extent->is_constant);
    return are_comparable && fsh_size(known.extent) + lead <= fsh_size(wanted.extent);
}

static bool stays_inside(const FshLowering *lowering, const FshTraversal *reader, Range wanted,
                         Side side)
{
    for (int i = 0; i < reader->reshaped.count; i++) {
        const FshScalar *extent = fsh_axis_full_extent(reader->reshaped.items[i]);
        Range known = {reader->reshaped_indices.items[i],
                       fsh_unified_extent(lowering->model, extent)};
        if (implies(known, wanted, side))
            return true;
    }
    Range zero = {fsh_sym_index_zero(lowering->kernel->sym_pool),
                  fsh_integer(lowering->fusion->scalars, 1)};
    return implies(zero, wanted, side) ||
           FSH_ANY(node, reader->nodes, implies((Range){node->index, node->extent}, wanted, side));
}

bool fsh_resize_keeps(const FshLowering *lowering, const FshTraversalStep *step,
                      const FshSymIndex *index, const FshTraversal *reader)
{
    Range wanted = {index, step->outputs[0]->extent};
    for (Side side = START; side <= END; side++)
        if (cuts(lowering, step, side) && !stays_inside(lowering, reader, wanted, side))
            return false;
    return true;
}

void fsh_require_uncut_loops(FshLowering *lowering)
{
    FshArena *arena = lowering->arena;
    FSH_EACH (plan, lowering->kernel->plans) {
        FSH_EACH (step, plan->traversal.steps) {
            for (Side side = START; is_resize(step) && side <= END; side++) {
                const FshScalar *spare = margin(lowering, step, side);
                if (!spare->is_constant && fsh_size(spare) >= 0)
                    fsh_require_at_launch(
                        lowering, true,
                        fsh_arena_printf(arena, "%s is not negative",
                                         fsh_scalar_text(arena, spare)),
                        fsh_arena_printf(arena, "a resized loop of %s must leave nothing out",
                                         plan->tensor->name));
            }
        }
    }
}
