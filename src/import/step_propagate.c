/* The steps that reach many tensors: propagation and inlining. */
#include <inttypes.h>
#include <string.h>

#include "import/spelling.h"
#include "import/step.h"

/* " only=[A, B]", or nothing for an empty list. */
static const char *selection(FshPasteStep *step, const char *option, const FshTerm *list)
{
    FshTextList names = {0};
    step->is_unclear |= list && list->kind != FSH_TERM_LIST;
    for (int i = 0; list && i < list->items.count; i++) {
        const FshTerm *item = list->items.items[i];
        FshParallelType type;
        bool is_type = item->kind == FSH_TERM_WORD && fsh_read_parallel_type(item->text, &type);
        step->is_unclear |= !is_type && item->kind != FSH_TERM_TENSOR;
        FSH_PUSH(step->reader->arena, names, is_type ? fsh_parallel_type_name(type) : item->text);
    }
    return names.count ? fsh_arena_printf(step->reader->arena, " %s=[%s]", option,
                                          fsh_join(step->reader->arena, names, ", "))
                       : "";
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
    return fsh_step_emit(step, "compute_at %s %s %" PRId64 "%s", step->tensor->text, consumer->text,
                         position,
                         !strcmp(mode, "BestEffort")    ? " best_effort"
                         : !strcmp(mode, "MostInlined") ? " most_inlined"
                                                        : "");
}

static FshTerm *inline_at(FshPasteStep *step)
{
    int64_t position = fsh_step_integer(step, 1, "pos", -1);
    const char *effort = fsh_step_integer(step, 2, "best_effort", false) ? " best_effort" : "";
    FshTerm *selected = fsh_step_argument(step, 3, "selected_tensors");
    if (!strcmp(step->name, "inlineSelectedAt") && selects_nothing(step, selected))
        return step->tensor;
    if (fsh_is_among(step->name, "inlineAt inlineAllAt") && selected &&
        !selects_nothing(step, selected))
        return NULL;
    bool is_alone = !strcmp(step->name, "inlineAt") ||
                    (selected && selected->items.count == 1 &&
                     !strcmp(selected->items.items[0]->text, step->tensor->text));
    const char *only = is_alone ? "" : selection(step, "only", selected);
    return fsh_step_emit(step, "%s %s %" PRId64 "%s%s", is_alone ? "inline_at" : "inline_all_at",
                         step->tensor->text, position, effort, only);
}

static FshTerm *inline_most(FshPasteStep *step)
{
    if (selects_nothing(step, fsh_step_argument(step, 0, "")))
        return fsh_term_none(step->reader);
    const char *only = selection(step, "", fsh_step_argument(step, 0, "selected_tensors"));
    char *names = fsh_arena_strdup(step->reader->arena, only);
    char *kept = names;
    for (const char *at = only; *at; at++)
        if (!strchr("=[],", *at))
            *kept++ = *at;
    *kept = '\0';
    step->tensor = fsh_term_none(step->reader);
    return fsh_step_emit(step, "inline_most%s", names);
}

static const char *position_text(FshPasteStep *step, int position, const char *keywords)
{
    int64_t value = fsh_step_integer(step, position, keywords, -1);
    return value == -1 ? "" : fsh_arena_printf(step->reader->arena, " %" PRId64, value);
}

static FshTerm *transform_like(FshPasteStep *step)
{
    bool has_position = !strcmp(step->name, "transformPropagateToAllFrom");
    const char *rest =
        has_position ? position_text(step, 1, "")
                     : selection(step, "only", fsh_step_argument(step, 1, "selected_tensors"));
    return fsh_step_emit(step, "propagate %s%s", step->tensor->text, rest);
}

static FshTerm *parallelize_like(FshPasteStep *step)
{
    /* C++ may leave out the position, or that and the tensors. */
    FshTerm *second = fsh_step_argument(step, 1, "");
    bool lists_types = fsh_term_is(fsh_term_item(second, 0), FSH_TERM_WORD);
    int first = !fsh_term_is(second, FSH_TERM_LIST) ? 2 : lists_types ? 0 : 1;
    const char *position = first < 2 ? "" : position_text(step, 1, "pos");
    const char *only =
        lists_types ? ""
                    : selection(step, "only", fsh_step_argument(step, first, "selected_tensors"));
    const char *types =
        selection(step, "types", fsh_step_argument(step, first + 1, "selected_parallel_types"));
    if (!fsh_step_integer(step, first + 2, "propagate_padding", true) ||
        fsh_step_argument(step, first + 3, ""))
        return NULL;
    return fsh_step_emit(step, "parallelize_like %s%s%s%s", step->tensor->text, position, only,
                         types);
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
    const char *only = selection(step, "only", fsh_term_list(reader, between));
    const char *position = position_text(step, 1, "pos");
    if (*only && fsh_step_emit(step, "propagate %s%s%s", step->tensor->text, position, only) &&
        fsh_term_is_true(fsh_step_argument(step, 3, "propagate_parallel_type")))
        fsh_step_emit(step,
                      "parallelize_like %s%s%s types=[BIDx, BIDy, BIDz, TIDx, TIDy, TIDz, unroll, "
                      "unswitch, serial]",
                      step->tensor->text, position, only);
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
    const char *only = selection(step, "only", fsh_term_is_given(selector) ? selector : NULL);
    step->tensor = fsh_argument(&tree->arguments, 0, "");
    step->arguments = propagator->arguments;
    const char *position = position_text(step, 1, "");
    const FshTensor *start = fsh_term_tensor(step->reader, step->tensor);
    if (!start || start != fsh_term_tensor(step->reader, fsh_step_argument(step, 0, "")) ||
        tree->arguments.values.count > 2)
        return NULL;
    if (selects_nothing(step, selector))
        return step->tensor;
    if (!*position && propagator->number.integer != start->loop.count &&
        g_str_has_prefix(propagator->text, "Transform"))
        position = fsh_arena_printf(step->reader->arena, " %" PRId64, propagator->number.integer);
    if (!strcmp(propagator->text, "InlinePropagator")) { /* before inlineAllAt */
        const char *mode =
            fsh_step_argument(step, 2, "") ? fsh_step_argument(step, 2, "")->text : "";
        only = selection(step, "only", fsh_step_argument(step, 3, ""));
        if (!strcmp(mode, "MostInlined") && !*only)
            return fsh_step_emit(step, "inline_most");
        return fsh_step_emit(
            step, "inline_all_at %s%s%s%s", step->tensor->text, *position ? position : " -1",
            fsh_is_among(mode, "BestEffort MostInlined") ? " best_effort" : "", only);
    }
    if (!strstr(propagator->text, "TransformPropagator"))
        return NULL;
    return fsh_step_emit(step, "propagate %s%s%s%s", step->tensor->text, position, only,
                         g_str_has_prefix(propagator->text, "MostInlined") ? " most_inlined" : "");
}

const FshStepRow fsh_propagating_steps[] = {
    {"computeAt", 4, "", compute_at},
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
