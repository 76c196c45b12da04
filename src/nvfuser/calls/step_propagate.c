/* The steps that reach many tensors: propagation and inlining. */
#include "nvfuser/calls/step.h"
#include "nvfuser/spelling.h"
#include "schedule/propagate.h"

static unsigned types_of(FshPasteStep *step, const FshTerm *list)
{
    unsigned types = 0;
    step->is_unclear |= list && list->kind != FSH_TERM_LIST;
    for (int i = 0; list && i < list->items.count; i++) {
        const FshTerm *item = list->items.items[i];
        FshParallelType type = FSH_SERIAL;
        step->is_unclear |=
            item->kind != FSH_TERM_WORD || !fsh_read_parallel_type(item->text, &type);
        types |= 1U << type;
    }
    return types;
}

/* In C++ an empty selection is of nothing, where Python's and fsh's is of everything. */
static bool selects_nothing(const FshPasteStep *step, const FshTerm *list)
{
    return fsh_reader_is_cpp(step->reader) && fsh_term_is(list, FSH_TERM_LIST) &&
           !list->items.count;
}

static FshTerm *compute_at(FshPasteStep *step)
{
    FshTerm *consumer = fsh_step_argument(step, 1, "");
    const char *mode = fsh_step_argument(step, 3, "") ? fsh_step_argument(step, 3, "")->text : "";
    int64_t position = fsh_step_integer(step, 2, "", 0);
    if (!fsh_term_is(consumer, FSH_TERM_TENSOR))
        return NULL;
    return fsh_step_emit(
        step, (FshStep){FSH_STEP_COMPUTE_AT, .numbers = FSH_NUMBERS(position),
                        .choice = !strcmp(mode, "BestEffort")    ? FSH_COMPUTE_AT_BEST_EFFORT
                                  : !strcmp(mode, "MostInlined") ? FSH_COMPUTE_AT_MOST_INLINED
                                                                 : FSH_COMPUTE_AT_STANDARD,
                        .names = {&consumer->text, 1, 0}});
}

static FshTerm *compute_with(FshPasteStep *step)
{
    int64_t position = fsh_step_integer(step, 1, "pos", -1);
    return fsh_step_emit(step,
                         (FshStep){FSH_STEP_COMPUTE_WITH, .numbers = FSH_NUMBERS(position),
                                   .choice = fsh_step_integer(step, 2, "best_effort", false) != 0});
}

static FshTerm *inline_at(FshPasteStep *step)
{
    int64_t position = fsh_step_integer(step, 1, "pos", -1);
    bool is_best_effort = fsh_step_integer(step, 2, "best_effort", false);
    FshTerm *selected = fsh_step_argument(step, 3, "selected_tensors");
    if (!strcmp(step->name, "inlineSelectedAt") && selects_nothing(step, selected))
        return step->tensor;
    if (fsh_is_among(step->name, "inlineAt inlineAllAt") && selected &&
        !selects_nothing(step, selected))
        return NULL;
    bool is_alone = !strcmp(step->name, "inlineAt") ||
                    (selected && selected->items.count == 1 &&
                     !strcmp(selected->items.items[0]->text, step->tensor->text));
    FshTextList only = is_alone ? (FshTextList){0} : fsh_step_tensors(step, selected);
    return fsh_step_emit(step, (FshStep){is_alone ? FSH_STEP_INLINE_AT : FSH_STEP_INLINE_ALL_AT,
                                         .numbers = FSH_NUMBERS(position), .choice = is_best_effort,
                                         .names = only});
}

static FshTerm *inline_most(FshPasteStep *step)
{
    if (selects_nothing(step, fsh_step_argument(step, 0, "")))
        return fsh_term_none(step->reader);
    FshTextList only = fsh_step_tensors(step, fsh_step_argument(step, 0, "selected_tensors"));
    step->tensor = fsh_term_none(step->reader);
    return fsh_step_emit(step, (FshStep){FSH_STEP_INLINE_MOST, .names = only});
}

/* None for all the loops. */
static FshNumberList position_of(FshPasteStep *step, int position, const char *keywords)
{
    int64_t value = fsh_step_integer(step, position, keywords, -1);
    return value == -1 ? (FshNumberList){0}
                       : FSH_COPY_LIST(step->reader->arena, FSH_NUMBERS(value));
}

static FshTerm *transform_like(FshPasteStep *step)
{
    FshStep made = {.kind = FSH_STEP_PROPAGATE};
    if (!strcmp(step->name, "transformPropagateToAllFrom"))
        made.numbers = position_of(step, 1, "");
    else
        made.names = fsh_step_tensors(step, fsh_step_argument(step, 1, "selected_tensors"));
    return fsh_step_emit(step, made);
}

static FshTerm *parallelize_like(FshPasteStep *step)
{
    /* C++ may leave out the position, or that and the tensors. */
    FshTerm *second = fsh_step_argument(step, 1, "");
    bool lists_types = fsh_term_is(fsh_term_item(second, 0), FSH_TERM_WORD);
    int first = !fsh_term_is(second, FSH_TERM_LIST) ? 2 : lists_types ? 0 : 1;
    FshNumberList position = first < 2 ? (FshNumberList){0} : position_of(step, 1, "pos");
    FshTextList only =
        lists_types ? (FshTextList){0}
                    : fsh_step_tensors(step, fsh_step_argument(step, first, "selected_tensors"));
    unsigned types = types_of(step, fsh_step_argument(step, first + 1, "selected_parallel_types"));
    if (!fsh_step_integer(step, first + 2, "propagate_padding", true) ||
        fsh_step_argument(step, first + 3, ""))
        return NULL;
    return fsh_step_emit(step, (FshStep){FSH_STEP_PARALLELIZE_LIKE, .numbers = position,
                                         .names = only, .types = types});
}

/* Backwards from a tensor, up to but not including the tensors given. */
static FshTerm *transform_backward(FshPasteStep *step)
{
    FshReader *reader = step->reader;
    FshTerm *bounds = fsh_step_argument(step, 2, "to");
    if (!fsh_term_is(bounds, FSH_TERM_LIST))
        return NULL;
    const FshFusion *fusion = fsh_draft_fusion(step->draft);
    g_autofree bool *is_after = g_new0(bool, fusion->tensors.count);
    g_autofree bool *is_before = g_new0(bool, fusion->tensors.count);
    FSH_EACH (bound, bounds->items)
        if (fsh_term_tensor(reader, bound))
            FSH_EACH (use, fsh_term_tensor(reader, bound)->uses)
                is_after[use->outputs.items[0]->id] = true;
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshOpList ops = fsh_live_ops(scratch, fusion);
    FSH_EACH (op, ops)
        FSH_EACH (operand, op->operands)
            is_after[op->outputs.items[0]->id] |= operand.tensor && is_after[operand.tensor->id];
    is_before[fsh_term_tensor(reader, step->tensor)->id] = true;
    FshTermList between = {0};
    for (int i = ops.count - 1; i >= 0; i--) {
        const FshTensor *tensor = ops.items[i]->outputs.items[0];
        FSH_EACH (operand, ops.items[i]->operands)
            if (operand.tensor)
                is_before[operand.tensor->id] |= is_before[tensor->id];
        if (is_before[tensor->id] && is_after[tensor->id])
            FSH_PUSH(reader->arena, between, fsh_term(reader, FSH_TERM_TENSOR, tensor->name));
    }
    FshTextList only = fsh_step_tensors(step, fsh_term_list(reader, between));
    FshNumberList position = position_of(step, 1, "pos");
    unsigned types =
        ((1U << FSH_PARALLEL_TYPE_COUNT) - 1) & ~(1U << FSH_VECTORIZE | 1U << FSH_BULK);
    if (only.count &&
        fsh_step_emit(step, (FshStep){FSH_STEP_PROPAGATE, .numbers = position, .names = only}) &&
        fsh_term_is_true(fsh_step_argument(step, 3, "propagate_parallel_type")))
        fsh_step_emit(step, (FshStep){FSH_STEP_PARALLELIZE_LIKE, .numbers = position, .names = only,
                                      .types = types});
    return step->is_unclear ? NULL : step->tensor;
}

static FshTerm *traverse(FshPasteStep *step)
{
    FshTerm *tree = step->tensor;
    FshTerm *propagator = fsh_step_argument(step, 1, "");
    if (!fsh_term_is(propagator, FSH_TERM_OBJECT))
        return NULL;
    FshTerm *selector = fsh_argument(&tree->arguments, 1, "");
    if (fsh_term_is(selector, FSH_TERM_OBJECT))
        selector = fsh_argument(&selector->arguments, 0, "");
    FshTextList only = fsh_step_tensors(step, fsh_term_is_given(selector) ? selector : NULL);
    step->tensor = fsh_argument(&tree->arguments, 0, "");
    step->arguments = propagator->arguments;
    FshNumberList position = position_of(step, 1, "");
    const FshTensor *start = fsh_term_tensor(step->reader, step->tensor);
    if (!start || start != fsh_term_tensor(step->reader, fsh_step_argument(step, 0, "")) ||
        tree->arguments.values.count > 2)
        return NULL;
    if (selects_nothing(step, selector))
        return step->tensor;
    if (!position.count && propagator->number.integer != start->loop.count &&
        g_str_has_prefix(propagator->text, "Transform"))
        FSH_PUSH(step->reader->arena, position, propagator->number.integer);
    if (!strcmp(propagator->text, "InlinePropagator")) { /* before inlineAllAt */
        const char *mode =
            fsh_step_argument(step, 2, "") ? fsh_step_argument(step, 2, "")->text : "";
        only = fsh_step_tensors(step, fsh_step_argument(step, 3, ""));
        if (!strcmp(mode, "MostInlined") && !only.count)
            return fsh_step_emit(step, (FshStep){.kind = FSH_STEP_INLINE_MOST});
        return fsh_step_emit(step, (FshStep){FSH_STEP_INLINE_ALL_AT,
                                             .numbers = position.count ? position : FSH_NUMBERS(-1),
                                             .choice = fsh_is_among(mode, "BestEffort MostInlined"),
                                             .names = only});
    }
    if (!strstr(propagator->text, "TransformPropagator"))
        return NULL;
    return fsh_step_emit(step,
                         (FshStep){FSH_STEP_PROPAGATE, .numbers = position,
                                   .choice = g_str_has_prefix(propagator->text, "MostInlined"),
                                   .names = only});
}

const FshStepRow fsh_propagating_steps[] = {
    {"computeAt", 4, "", compute_at},
    {"computeWith", 3, "", compute_with},
    {"inlineAt inline_at inlineAllAt inlineSelectedAt", 4, "pos best_effort selected_tensors",
     inline_at},
    {"inlineMost inline_most", 1, "selected_tensors", inline_most},
    {"transform_like transformPropagateToAllFrom from", 2, "selected_tensors", transform_like},
    {"parallelize_like parallelizeAllLike", 5,
     "pos selected_tensors selected_parallel_types propagate_padding", parallelize_like},
    {"bounded_transform_backward backward", 4, "pos to propagate_parallel_type",
     transform_backward},
    {"traverse", 2, "", traverse},
    {0},
};
