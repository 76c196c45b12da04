#include "nvfuser/calls/scheduling.h"

#include "nvfuser/calls/step.h"
#include "nvfuser/source/convert.h"

static const char tensor_keywords[] = "tensor arg reference_tv reference_tensor from";

static const char objects[] =
    "MaxLogicalDomainInfoSpanningTree MaxRootDomainInfoSpanningTree TransformPropagator "
    "TransformPropagatorWithCheck MostInlinedTransformPropagator InlinePropagator SetSelector";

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

FshTerm *fsh_step_emit(FshPasteStep *step, FshStep made)
{
    if (step->is_unclear)
        return NULL;
    made.tensor = made.kind == FSH_STEP_INLINE_MOST ? NULL : step->tensor->text;
    fsh_draft_apply(step->draft, made);
    return step->tensor;
}

FshTextList fsh_step_tensors(FshPasteStep *step, const FshTerm *list)
{
    FshTextList names = {0};
    step->is_unclear |= list && list->kind != FSH_TERM_LIST;
    for (int i = 0; list && i < list->items.count; i++) {
        step->is_unclear |= list->items.items[i]->kind != FSH_TERM_TENSOR;
        FSH_PUSH(step->reader->arena, names, list->items.items[i]->text);
    }
    return names;
}

static FshPasteStep step_of(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshPasteStep step = {reader, reader->draft, .name = call->name};
    FshTerm *self = call->self;
    if (fsh_term_is(self, FSH_TERM_LIST) && self->items.count &&
        !strcmp(call->name, "rFactor")) /* a Welford's result */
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
    step.tensor = fsh_step_argument(&step, 0, tensor_keywords);
    return step;
}

static const FshStepRow *find_step(const FshStepRow *rows, const char *name)
{
    for (const FshStepRow *row = rows; row->names; row++)
        if (fsh_is_among(name, row->names))
            return row;
    return NULL;
}

bool fsh_is_step(const char *name)
{
    return find_step(fsh_tensor_steps, name) || find_step(fsh_propagating_steps, name);
}

/* Strings and PyTorch's tensors have methods of the same names. */
bool fsh_call_schedules(const FshPasteCall *call)
{
    const FshTerm *self = call->self;
    if (!fsh_is_step(call->name) || !strcmp(call->qualifier, "ops"))
        return false;
    if (!self)
        return fsh_reader_is_cpp(call->reader) && strcmp(call->name, "flatten") != 0;
    if (self->kind == FSH_TERM_WORD)
        return fsh_is_among(call->qualifier, "sched nvfuser") ||
               g_str_has_suffix(call->qualifier, "_utils") ||
               g_str_has_suffix(call->qualifier, "Propagator");
    if (self->library &&
        fsh_is_among(call->name, "split flatten backward")) /* a result of the run */
        return false;
    return fsh_term_fusion(call->reader, self) &&
           (self->kind != FSH_TERM_LIST || !strcmp(call->name, "rFactor"));
}

/* A propagator takes its default position, all the loops, when it is made. */
static FshTerm *new_object(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *object = fsh_term(reader, FSH_TERM_OBJECT, call->name);
    FSH_EACH (value, call->arguments.values)
        fsh_add_argument(reader, &object->arguments, "", fsh_term_copy(reader, value));
    const FshTensor *tensor = fsh_term_tensor(reader, fsh_call_argument(call, 0, ""));
    object->number = (FshValue){FSH_I64, .integer = tensor ? tensor->loop.count : 0};
    object->fusion = reader->guard;
    reader->effect_count++;
    return object;
}

static bool are_known(FshReader *reader, const FshArguments *arguments)
{
    return !FSH_ANY(
        value, arguments->values,
        !fsh_reader_needs(reader, value) ||
            (value->kind == FSH_TERM_OBJECT && value->arguments.values.count &&
             value->arguments.values.items[0]->kind != FSH_TERM_OBJECT &&
             !fsh_reader_needs(reader, fsh_term_list(reader, value->arguments.values))));
}

FshTerm *fsh_call_scheduling(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    if (fsh_is_among(call->name, objects))
        return new_object(call);
    const FshStepRow *local = find_step(fsh_tensor_steps, call->name);
    const FshStepRow *row = local ? local : find_step(fsh_propagating_steps, call->name);
    if (!row || !fsh_call_schedules(call))
        return NULL;
    FshPasteStep step = step_of(call);
    if (fsh_reader_is_idle(reader) || !are_known(reader, &step.arguments))
        return fsh_term_failure(reader);
    if (!fsh_term_tensor(reader, step.tensor) &&
        !fsh_is_among(call->name, "inlineMost inline_most") &&
        (strcmp(call->name, "traverse") != 0 || !fsh_term_is(step.tensor, FSH_TERM_OBJECT)))
        return NULL;
    if (!reader->survey->has_output)
        fsh_draft_assume_outputs(reader->draft);
    reader->effect_count++;
    reader->draft->walk_count += !local;
    const char *keywords = fsh_arena_printf(reader->arena, "%s %s", tensor_keywords, row->keywords);
    FshTerm *result =
        fsh_arguments_fit(&step.arguments, row->most, keywords) ? row->read(&step) : NULL;
    return result
               ? result
               : fsh_reader_stop(reader, "`%s` is not supported with these arguments", call->name);
}
