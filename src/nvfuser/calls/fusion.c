/* Decides which fusion a call is about, and hands it to the parts that build and schedule one.
 *
 * Tensors remember their fusion. A copy shares the scratch session with its original until one of
 * the two changes, and from then on the calls about the other are passed over. So are those after
 * the run, until a step changes the fusion again. */
#include "nvfuser/calls/fusion.h"

#include "nvfuser/calls/declaration.h"
#include "nvfuser/calls/definition.h"
#include "nvfuser/calls/domain.h"
#include "nvfuser/calls/query.h"
#include "nvfuser/calls/scheduling.h"
#include "nvfuser/calls/tensor.h"
#include "nvfuser/calls/torch.h"
#include "nvfuser/calls/unknown.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/record.h"

static const char running_calls[] =
    "execute manual_execute manual_validate exec_nvfuser runFusion runFusionWithInputs "
    "compileFusion testValidate GpuLower FusionKernelRuntime";
/* Other things have such methods too. */
static const char common_running_calls[] = "run compile validate run_benchmark segment";

/* A user's schedule that asks for an automatic one gets none here. */
static const char automatic_calls[] = "schedule scheduleAndRun scheduleWith schedulePointwise "
                                      "scheduleReduction scheduleTranspose";

static const char boundary_calls[] = "addInput addOutput add_input add_output aliasOutputToInput";

FshTerm *fsh_fusion_term(FshReader *reader, FshPastedFusion *fusion, bool is_by_value)
{
    FshTerm *term = fsh_term_word(reader, "", "fd");
    term->fusion = fusion;
    term->is_by_value = is_by_value;
    return term;
}

static FshPastedFusion *new_fusion(FshReader *reader, int progress)
{
    FshTerm *attributes = fsh_record_of(reader, (FshArguments){.site = NULL});
    FshPastedFusion fusion = {.progress = progress, .attributes = attributes};
    reader->effect_count++;
    return fsh_arena_copy(reader->arena, &fusion, sizeof fusion);
}

FshTerm *fsh_fusion_begin(FshReader *reader, bool is_by_value)
{
    FshPastedFusion *fusion = new_fusion(reader, 0);
    if (!fsh_reader_progress(reader))
        reader->followed = fusion;
    return fsh_fusion_term(reader, fusion, is_by_value);
}

bool fsh_fusion_is_present(const FshReader *reader, const FshPastedFusion *fusion)
{
    return fusion == reader->followed || fusion->progress == fsh_reader_progress(reader);
}

FshTerm *fsh_fusion_copy(FshReader *reader, const FshTerm *original)
{
    bool is_present = fsh_fusion_is_present(reader, original->fusion);
    FshPastedFusion *copy = new_fusion(reader, is_present ? fsh_reader_progress(reader) : -1);
    copy->line = reader->draft->position.line;
    return fsh_fusion_term(reader, copy, true);
}

void fsh_notice_fusion(FshReader *reader, FshTerm *word, const char *member)
{
    if (word->kind == FSH_TERM_WORD && !word->fusion && !*word->qualifier &&
        (fsh_is_among(word->text, "fd fusion fusion_ fusion_ptr") ||
         fsh_is_among(member, "ops sched from_pytorch") || fsh_is_among(member, boundary_calls) ||
         g_str_has_prefix(member, "define_")))
        word->fusion = reader->guard ? reader->guard : reader->followed;
}

FshPastedFusion *fsh_call_subject(const FshPasteCall *call)
{
    FshReader *reader = call->reader;
    /* `fd.sched` works on the fusion of the tensor that it is given, whatever `fd` is. */
    FshPastedFusion *subject = strcmp(call->qualifier, "sched") == 0
                                   ? fsh_term_fusion(reader, fsh_call_argument(call, 0, ""))
                                   : NULL;
    if (subject)
        return subject;
    subject = fsh_term_fusion(reader, call->self);
    FSH_EACH (value, call->arguments.values)
        if (!subject || !fsh_fusion_is_present(reader, subject)) {
            FshPastedFusion *other = fsh_term_fusion(reader, value);
            subject = other ? other : subject;
        }
    return subject;
}

bool fsh_is_run(const char *name)
{
    return fsh_is_among(name, running_calls) || fsh_is_among(name, common_running_calls);
}

void fsh_resume_fusion(FshReader *reader)
{
    if (!reader->has_run)
        return;
    reader->has_run = reader->has_finished = false;
    if (!reader->deferred.text)
        return;
    FshPosition here = reader->draft->position;
    reader->draft->position = reader->deferred.position;
    fsh_reader_stop(reader, "%s, and line %d goes on from there", reader->deferred.text, here.line);
    reader->draft->position = here;
}

void fsh_define_pending(FshReader *reader)
{
    static const char *const methods[] = {"definition", "schedule"};
    FshTerm *definer = reader->definer;
    bool has_begun = reader->has_begun;
    reader->definer = NULL;
    for (size_t i = has_begun; definer && i < G_N_ELEMENTS(methods); i++) {
        FshTerm *method = fsh_record_member(reader, definer, methods[i]).value;
        if (fsh_term_is(method, FSH_TERM_FUNCTION))
            fsh_reader_invoke(reader, method, (FshArguments){0});
    }
}

bool fsh_run_definitions(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    bool had_begun = reader->has_begun;
    FSH_EACH (value, call->arguments.values)
        if (value->kind == FSH_TERM_FUNCTION && value->tree->touches_fusion && !reader->has_begun &&
            !fsh_reader_is_cpp(reader))
            fsh_reader_invoke(reader, value,
                              fsh_positional(reader, FSH_TERMS(fsh_fusion_begin(reader, false))));
    return reader->has_begun != had_begun;
}

/* Such as `{DataType::Int32}`, which braces construct beside the arguments. */
static bool is_options(const FshTerm *list)
{
    return FSH_ANY(item, list->items, item->kind == FSH_TERM_WORD && !fsh_term_is_open(item));
}

static void survey_run(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    bool may_fail = reader->is_checking && reader->doubt.cause;
    FshTermList *runs = may_fail ? &reader->survey->failing_runs : &reader->survey->runs;
    FSH_EACH (value, call->arguments.values)
        if (value->kind == FSH_TERM_LIST && !is_options(value))
            FSH_PUSH(reader->arena, *runs, fsh_torch_snapshot(reader, value));
    bool takes_inputs =
        !fsh_is_among(
            call->name,
            "GpuLower FusionKernelRuntime testValidate compile compileFusion run_benchmark") &&
        strcmp(call->name, "schedule") != 0;
    bool has_fusion_first = fsh_is_among(call->name, "exec_nvfuser scheduleAndRun scheduleWith");
    FshTerm *inputs = fsh_call_argument(call, has_fusion_first + (*call->name == 's'), "inputs");
    if (takes_inputs && fsh_term_is(inputs, FSH_TERM_UNKNOWN) && inputs->reason &&
        !reader->survey->unknown_run)
        reader->survey->unknown_run = inputs;
}

static FshTerm *run(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    bool is_automatic = fsh_is_among(call->name, automatic_calls);
    FshPastedFusion *subject = fsh_call_subject(call);
    const char *library = call->self ? call->self->library : NULL;
    bool is_common = fsh_is_among(call->name, common_running_calls);
    if (is_common && !subject && library && fsh_is_among(library, "torch re subprocess thunder"))
        return NULL;
    if (fsh_run_definitions(call))
        subject = reader->followed;
    FshTerm *result = fsh_term_unknown(reader, "it comes of running the fusion");
    result->fusion = subject;
    result->library = "Analysis";
    if (fsh_term_is(call->self, FSH_TERM_UNKNOWN) && subject)
        call->self->fusion = subject;
    reader->effect_count++;
    bool is_other = subject ? !fsh_fusion_is_present(reader, subject)
                            : reader->has_run && !strcmp(call->name, "exec_nvfuser");
    if (is_other || !reader->has_begun)
        return result;
    if (reader->is_surveying)
        survey_run(call);
    if (is_automatic && !reader->is_surveying && !reader->has_run)
        fsh_draft_note(reader->draft, "nvFuser schedules here by itself; `auto` does in fsh");
    if (subject || !is_common)
        reader->has_run = reader->has_finished = true;
    if (is_automatic && reader->has_run)
        fsh_reader_stop(reader, "nvFuser schedules here by itself");
    return result;
}

static FshTerm *make_fusion(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *first = fsh_call_argument(call, 0, "");
    bool is_by_value = !strcmp(call->name, "Fusion");
    if (!strcmp(call->name, "FusionGuard")) {
        if (!first)
            return NULL;
        fsh_notice_fusion(reader, first, "ops");
        reader->guard = first->fusion ? first->fusion : reader->guard;
        reader->effect_count++;
        return fsh_term_none(reader);
    }
    if (!is_by_value && *call->name == 'm' && strcmp(call->type, "Fusion") != 0)
        return NULL;
    if (!first || !fsh_reader_is_cpp(reader))
        return fsh_fusion_begin(reader, is_by_value);
    return fsh_term_is_fusion(first)
               ? fsh_fusion_term(reader, fsh_fusion_copy(reader, first)->fusion, is_by_value)
               : NULL;
}

static FshTerm *dispatch(FshPasteCall *call)
{
    static FshTerm *(*const parts[])(FshPasteCall *) = {
        fsh_call_declaration, fsh_call_tensor, fsh_call_query, fsh_call_domain, fsh_call_scheduling,
    };
    FshReader *reader = call->reader;
    bool is_known = true;
    /* After a stop, the operation may be one more that fsh lacks. */
    if (fsh_is_among(call->qualifier, "ops sched") && !reader->prefix &&
        !reader->draft->import.problems.count)
        FSH_EACH (value, call->arguments.values)
            is_known &= fsh_reader_needs(reader, value);
    if (!is_known && !fsh_reader_is_idle(reader))
        return fsh_term_failure(reader);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        FshTerm *result = parts[i](call);
        if (result)
            return result;
    }
    /* What a check works out is no part of the fusion. */
    return reader->is_checking ? NULL : fsh_call_operation(call);
}

static void mark_as_part(FshTerm *term, FshPastedFusion *fusion, int depth)
{
    bool is_part = term->kind == FSH_TERM_TENSOR || term->kind == FSH_TERM_AXIS ||
                   term->kind == FSH_TERM_OPERATION ||
                   (term->kind == FSH_TERM_UNKNOWN && !term->reason);
    if (is_part && !term->fusion)
        term->fusion = fusion;
    for (int i = 0; term->kind == FSH_TERM_LIST && depth > 0 && i < term->items.count; i++)
        mark_as_part(term->items.items[i], fusion, depth - 1);
}

static void refresh_loop_domains(FshReader *reader)
{
    FSH_EACH (list, reader->loop_domains) {
        const FshTensor *tensor =
            list->kind == FSH_TERM_LIST ? fsh_draft_tensor(reader->draft, list->text) : NULL;
        if (tensor && fsh_reader_spends(reader, 1)) {
            list->items = fsh_term_domain(reader, list->text, tensor->loop)->items;
            mark_as_part(list, reader->followed, 1);
        }
    }
}

static FshTerm *dispatch_to_other(FshPasteCall *call, bool changes)
{
    FshReader *reader = call->reader;
    if (changes && !reader->is_surveying)
        fsh_draft_note(reader->draft, "a second fusion begins here, and is passed over");
    bool had_finished = reader->has_finished;
    bool had_begun = reader->has_begun;
    reader->has_finished = reader->is_elsewhere = true;
    FshTerm *result = dispatch(call);
    reader->has_finished = had_finished;
    reader->has_begun = had_begun;
    reader->is_elsewhere = false;
    return result;
}

static FshTerm *dispatch_to_present(FshPasteCall *call, FshPastedFusion *subject, bool changes)
{
    FshReader *reader = call->reader;
    if (changes)
        fsh_resume_fusion(reader);
    if (reader->doubt.cause && changes)
        fsh_reader_stop(reader, "this may not run");
    /* After a stop, a step's refusal would only follow from that. */
    if (changes && reader->draft->import.problems.count &&
        !fsh_is_among(call->name, boundary_calls))
        return fsh_term_failure(reader);
    int progress = fsh_reader_progress(reader);
    FshTerm *result = dispatch(call);
    if (progress == fsh_reader_progress(reader))
        return result;
    if (subject != reader->followed) {
        reader->followed->progress = progress;
        reader->followed = subject;
        if (subject->line && progress)
            fsh_draft_note(reader->draft,
                           "from here on, this is the copy of the fusion from line %d",
                           subject->line);
    }
    refresh_loop_domains(reader);
    return result;
}

FshTerm *fsh_call_fusion(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    if (fsh_is_among(call->name, "Fusion FusionDefinition FusionGuard make_unique make_shared"))
        return make_fusion(call);
    if (fsh_is_run(call->name) || fsh_is_among(call->name, automatic_calls))
        return run(call);
    FshPastedFusion *guard = reader->guard;
    FshPastedFusion *subject = fsh_call_subject(call);
    subject = subject ? subject : guard ? guard : reader->followed;
    bool changes = fsh_is_among(call->name, boundary_calls) || fsh_call_schedules(call) ||
                   (fsh_term_tensor(reader, call->self) && fsh_is_change(call->name));
    FshDraft *draft = reader->draft;
    int stops = draft->import.problems.count;
    reader->guard = subject;
    FshTerm *result = fsh_fusion_is_present(reader, subject)
                          ? dispatch_to_present(call, subject, changes)
                          : dispatch_to_other(call, changes);
    reader->guard = guard;
    if (reader->has_finished || !fsh_fusion_is_present(reader, subject))
        draft->import.problems.count = stops;
    if (!result)
        return NULL;
    if (fsh_term_is(call->self, FSH_TERM_OBJECT) && result == call->self &&
        fsh_is_doubted(reader, result))
        fsh_spoil(reader, result, reader->doubt.cause); /* a builder, which keeps what it is told */
    mark_as_part(result, subject, 2);
    return result;
}
