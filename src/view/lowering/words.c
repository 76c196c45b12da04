#include "view/lowering/words.h"

#include "ir/notation.h"
#include "kernel/print_expr.h"

const char *fsh_loop_index_text(const FshLoop *loop)
{
    if (loop->index->kind == FSH_SYM_INDEX_HARDWARE)
        return fsh_parallel_type_label(loop->type);
    return fsh_loop_iterates(loop) ? loop->variable->name : "0";
}

const char *fsh_scope_text(FshArena *arena, const FshLoop *scope)
{
    while (scope && scope->nest.parent && !fsh_loop_iterates(scope))
        scope = scope->nest.parent;
    if (!scope || !scope->nest.parent)
        return "outside all serial loops";
    return fsh_arena_printf(arena, "inside the loop %s of %s", scope->variable->name,
                            fsh_axis_reference(arena, FSH_LAST(scope->members)));
}

const char *fsh_dims_text(FshArena *arena, FshDimList dims)
{
    FshTextList sizes =
        FSH_COLLECT(FshTextList, arena, dim, dims, fsh_integer_text(arena, fsh_size(dim.extent)));
    return sizes.count > 0 ? fsh_join(arena, sizes, " x ") : "1";
}

const char *fsh_indexed_text(FshArena *arena, const FshTensor *tensor, FshExprList coordinates)
{
    FshTextList texts =
        FSH_COLLECT(FshTextList, arena, coordinate, coordinates, fsh_expr_text(arena, coordinate));
    return fsh_arena_printf(arena, "%s[%s]", tensor->name, fsh_join(arena, texts, ", "));
}

static const char *uneven_split_reason(FshArena *arena, FshPredicate predicate)
{
    const FshTransform *split = predicate.split;
    const FshScalar *whole = split->inputs[0]->extent;
    const char *verb = "need not divide";
    if (whole->is_constant)
        verb = "does not divide";
    return fsh_arena_printf(
        arena, "%s %s %s, so the loops can run past the end of %s (%s)",
        fsh_scalar_text(arena, split->factor), verb, fsh_scalar_text(arena, whole),
        fsh_axis_reference(arena, predicate.axis), fsh_origin_text(arena, split->origin));
}

static const char *resize_reason(FshArena *arena, const FshTensorPlan *plan, FshPredicate predicate,
                                 const char *axis)
{
    const char *where = predicate.kind == FSH_PREDICATE_PAD_END ? "past the end of" : "before";
    if (FSH_ANY(test, plan->traversal.pad_range, test.split == predicate.split))
        return fsh_arena_printf(arena, "%s %s the pad gives its fill instead of reading", where,
                                axis);
    return fsh_arena_printf(arena, "a resized loop has trips %s %s (%s)", where, axis,
                            fsh_origin_text(arena, predicate.split->origin));
}

const char *fsh_predicate_reason(FshArena *arena, const FshTensorPlan *plan, FshPredicate predicate)
{
    const char *axis = predicate.axis ? fsh_axis_reference(arena, predicate.axis) : NULL;
    switch (predicate.kind) {
    case FSH_PREDICATE_UNEVEN_SPLIT:
        return uneven_split_reason(arena, predicate);
    case FSH_PREDICATE_SPARE_THREADS:
        return fsh_arena_printf(
            arena,
            "more threads or blocks may be launched than %s needs; `dims` shows "
            "what makes the dimension inexact",
            axis);
    case FSH_PREDICATE_PREFETCH:
        return fsh_arena_printf(arena, "a prefetch must not run past the last trip along %s", axis);
    case FSH_PREDICATE_PAD_END:
    case FSH_PREDICATE_PAD_START:
        return resize_reason(arena, plan, predicate, axis);
    case FSH_PREDICATE_DUPLICATE:
        return fsh_arena_printf(arena,
                                "%s lacks %s, so each element comes up once for each of its "
                                "indices, and must be %s only once",
                                plan->tensor->name, axis,
                                predicate.is_on_reduction ? "added" : "written");
    case FSH_PREDICATE_ONE_WRITER:
        return fsh_arena_printf(arena, "along %s all hold the same value, and one writes it",
                                fsh_parallel_type_name(predicate.index->hardware));
    case FSH_PREDICATE_LAST_TRIP:
        return fsh_arena_printf(arena,
                                "it needs a reduction along %s, which is complete only on "
                                "the last trip",
                                axis);
    default:
        return fsh_arena_printf(arena, "only the last block to arrive has the total of %s",
                                plan->last_block_of->plan->tensor->name);
    }
}

void fsh_say_kernel(FshReply *reply, const FshLowering *lowering, const FshKernelPlan *kernel)
{
    if (fsh_kernel_plans(lowering).count > 1)
        fsh_say(reply, "%s:", kernel->kernel->name);
}
