/* Calls that schedule. A step that fsh refuses is left out with a note, since it may be the very
 * thing that the report is about. */
#include <string.h>

#include "import/step.h"

FshTerm *fsh_step_argument(FshPasteStep *step, int position, const char *keywords)
{
    FshTerm *term = fsh_argument(&step->arguments, position, keywords);
    return fsh_term_is_given(term) ? term : NULL;
}

int64_t fsh_step_integer(FshPasteStep *step, int position, const char *keywords, int64_t fallback)
{
    FshTerm *term = fsh_step_argument(step, position, keywords);
    step->is_unclear |= term && !fsh_term_as_integer(term, &fallback);
    return fallback;
}

FshTerm *fsh_step_emit(FshPasteStep *step, const char *format, ...)
{
    if (step->is_unclear)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fsh_draft_schedule(step->draft, "%s", text);
    return step->tensor;
}

static FshPasteStep step_of(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshPasteStep step = {reader, reader->draft, .name = call->name};
    FshTerm *self = call->self;
    if (fsh_term_is(self, FSH_TERM_LIST) && self->items.count) /* a Welford's result */
        self = self->items.items[0];
    if (self && self->kind > FSH_TERM_WORD)
        fsh_add_argument(reader, &step.arguments, "", self);
    for (int i = 0; i < call->arguments.values.count; i++)
        fsh_add_argument(reader, &step.arguments, call->arguments.keywords.items[i],
                         call->arguments.values.items[i]);
    if (!strcmp(call->name, "inlineSelectedAt") && step.arguments.values.count > 2) {
        step.arguments.keywords.items[0] = "selected_tensors";
        step.arguments.keywords.items[1] = "tensor";
        step.arguments.keywords.items[2] = "pos";
        FSH_LAST(step.arguments.keywords) = step.arguments.values.count > 3 ? "best_effort" : "pos";
    }
    step.tensor = fsh_step_argument(&step, 0, "tensor arg reference_tv reference_tensor from");
    return step;
}

static const FshStepRow *find_step(const FshStepRow *rows, const char *name)
{
    for (const FshStepRow *row = rows; row->names; row++)
        if (fsh_is_among(name, row->names))
            return row;
    return NULL;
}

FshTerm *fsh_call_scheduling(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    if (g_str_has_suffix(call->name, "SpanningTree") || strstr(call->name, "Propagator") ||
        !strcmp(call->name, "SetSelector")) {
        FshTerm *object = fsh_term(reader, FSH_TERM_OBJECT, call->name);
        object->arguments = call->arguments;
        return object;
    }
    const FshStepRow *local = find_step(fsh_tensor_steps, call->name);
    const FshStepRow *row = local ? local : find_step(fsh_propagating_steps, call->name);
    bool is_operation = !call->self && !strcmp(call->name, "flatten");
    if (!row || is_operation || !strcmp(call->qualifier, "ops"))
        return NULL;
    FshPasteStep step = step_of(call);
    bool is_schedule = !strcmp(call->qualifier, "sched");
    if (fsh_reader_is_idle(reader) || (is_schedule && fsh_term_is(step.tensor, FSH_TERM_UNKNOWN)))
        return fsh_term_failure(reader);
    if (!fsh_term_tensor(reader, step.tensor) &&
        !fsh_is_among(call->name, "inlineMost inline_most") &&
        (strcmp(call->name, "traverse") != 0 || !fsh_term_is(step.tensor, FSH_TERM_OBJECT)))
        return NULL;
    if (reader->draft->import.problems.count) /* its refusal would only follow from those */
        return fsh_term_failure(reader);
    if (!reader->survey->has_output)
        fsh_draft_assume_outputs(reader->draft);
    reader->effect_count++;
    reader->draft->walk_count += !local;
    FshTerm *result = row->read(&step);
    if (result)
        return result;
    fsh_draft_note(reader->draft, "skipped `%s`, whose arguments are not supported", call->name);
    return fsh_term_failure(reader);
}
