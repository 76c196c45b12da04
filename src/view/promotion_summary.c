#include "view/promotion_summary.h"

#include "idmodel/lineage.h"
#include "ir/notation.h"

enum { MOST_FACTORS = 6 };

static bool is_made_by(const FshAxis *axis, FshTransformKind kind)
{
    return fsh_own_definition(axis) && axis->definition->kind == kind;
}

/* The axes that were merged into it, outermost first; or itself, if they are many. */
static FshAxisList factors_of(FshArena *arena, const FshAxis *axis)
{
    FshAxisList factors = {0};
    FshAxisList stack = {0};
    FSH_PUSH(arena, stack, (FshAxis *)axis);
    while (stack.count > 0 && factors.count + stack.count <= MOST_FACTORS) {
        FshAxis *factor = stack.items[--stack.count];
        if (!is_made_by(factor, FSH_MERGE)) {
            FSH_PUSH(arena, factors, factor);
            continue;
        }
        FSH_PUSH(arena, stack, factor->definition->inputs[1]);
        FSH_PUSH(arena, stack, factor->definition->inputs[0]);
    }
    if (stack.count > 0) {
        factors.count = 0;
        FSH_PUSH(arena, factors, (FshAxis *)axis);
    }
    return factors;
}

/* "3x4", or with a symbol "M x (N + 1)". */
static const char *shape_text(FshArena *arena, const FshAxis *axis)
{
    FshAxisList factors = factors_of(arena, axis);
    FshTextList texts = {0};
    FSH_EACH (factor, factors) {
        const FshScalar *extent = factor->extent;
        bool is_loose = factors.count > 1 && !extent->is_constant &&
                        extent->kind == FSH_SCALAR_OPERATION &&
                        fsh_operator_sign(extent->op, extent->value.dtype);
        FSH_PUSH(arena, texts,
                 fsh_arena_printf(arena, is_loose ? "(%s)" : "%s", fsh_scalar_text(arena, extent)));
    }
    return fsh_join(arena, texts, axis->extent->is_constant ? "x" : " x ");
}

static bool are_equal(const FshNearness *nearness, const FshAxis *a, const FshAxis *b)
{
    return fsh_mapped(fsh_kernel_graph(nearness->model, FSH_MODE_EXACT), a, b);
}

/* The nearest axis with the extent that promotion gave the loop of `axis`, if that is another. */
static const FshAxis *host_of(const FshNearness *nearness, const FshAxis *axis)
{
    const FshAxis *promotion = fsh_promotion(nearness->model, axis);
    if (!promotion || are_equal(nearness, axis, promotion))
        return NULL;
    return fsh_nearest_equal_in_loop(nearness, promotion);
}

/* Where the difference began. A split only hands it on, and so does any transform that promotion
 * had to repeat. */
static const FshAxis *widened_ancestor(const FshNearness *nearness, const FshAxis *axis)
{
    while (fsh_own_definition(axis) &&
           (is_made_by(axis, FSH_SPLIT) || !host_of(nearness, axis)->tensor)) {
        const FshTransform *step = axis->definition;
        const FshAxis *input =
            step->inputs[host_of(nearness, step->inputs[0]) ? 0 : step->input_count - 1];
        if (!host_of(nearness, input))
            break;
        axis = input;
    }
    return axis;
}

/* The axis that an operation stretches `axis` itself to, if that gives its loop the extent. */
static const FshAxis *stretcher_of(const FshNearness *nearness, const FshAxis *axis)
{
    const FshPromotionRecord *record = fsh_promotion_record(nearness->model, axis);
    const FshValGraph *loop = fsh_kernel_graph(nearness->model, FSH_MODE_LOOP);
    FSH_EACH (event, record->events)
        FSH_EACH (pair, event.resolutions)
            if (pair.producer == axis && fsh_mapped(loop, axis, pair.consumer) &&
                are_equal(nearness, pair.consumer, record->promotion))
                return pair.consumer;
    return NULL;
}

/* "is merged inside Y's loop over 3x4" */
static const char *placement_text(FshArena *arena, const FshNearness *nearness, const FshAxis *axis)
{
    const FshAxis *stretcher = stretcher_of(nearness, axis);
    const FshAxis *host = stretcher ? stretcher : host_of(nearness, axis);
    if (!host->tensor)
        return fsh_arena_printf(arena, "shares a loop with %s, which promotion made",
                                fsh_axis_text(arena, host));
    const char *verb = stretcher                     ? "is stretched"
                       : is_made_by(host, FSH_MERGE) ? "is merged"
                                                     : "lies";
    return fsh_arena_printf(arena, "%s inside %s's loop over %s", verb, host->tensor->name,
                            shape_text(arena, host));
}

const char *fsh_promotion_summary(FshArena *arena, const FshNearness *nearness, const FshAxis *axis)
{
    const char *subject = axis->tensor ? fsh_arena_printf(arena, "%s's %s", axis->tensor->name,
                                                          shape_text(arena, axis))
                                       : fsh_axis_text(arena, axis);
    const char *cause = "keeps its own extent";
    if (host_of(nearness, axis)) {
        const FshAxis *ancestor = widened_ancestor(nearness, axis);
        cause = placement_text(arena, nearness, ancestor);
        if (ancestor != axis)
            cause = fsh_arena_printf(arena, "is %s from its %s, which %s",
                                     is_made_by(axis, FSH_SPLIT) ? "split" : "made",
                                     shape_text(arena, ancestor), cause);
    }
    return fsh_arena_printf(arena, "%s %s, so it runs over %s", subject, cause,
                            fsh_bound_text(arena, fsh_promotion(nearness->model, axis)->extent));
}
