/* The statements come in the order that scheduling needs: definitions, cuts, loops, numbers,
 * inlining, and last the kernels. */
#include "nvfuser/log/log.h"

#include "nvfuser/draft/assume.h"
#include "nvfuser/dump/numbers.h"
#include "nvfuser/dump/read.h"
#include "nvfuser/dump/schedule.h"
#include "nvfuser/log/aten.h"
#include "nvfuser/log/definition.h"
#include "nvfuser/log/kernels.h"

enum { LARGEST_NUMBER = 1 << 29 };

static const char fusion_word[] = "fusion";

bool fsh_is_log_choice(const char *choice)
{
    if (choice && g_str_has_prefix(choice, fusion_word))
        choice += strlen(fusion_word);
    return choice && *choice && !choice[strspn(choice, "0123456789")];
}

static FshTextList computed_results(FshArena *arena, const FshLogSegment *segment)
{
    return fsh_dump_names(arena, FSH_SELECT(arena, result, segment->results, result->definition));
}

/* fsh's attention reads no seed, so a result may be of no use here. */
static FshTextList used_results(const FshDraft *draft, const FshLogSegment *segment)
{
    FshTextList names = computed_results(draft->arena, segment);
    FshTextList used = {0};
    FSH_EACH (name, names) {
        const FshTensor *tensor = fsh_draft_tensor(draft, name);
        if (tensor && (tensor->is_output || tensor->uses.count))
            FSH_PUSH(draft->arena, used, name);
    }
    return used;
}

/* Outputs that repeat an input or each other are copies, which no kernel of nvFuser's makes. */
static FshTextList copied_outputs(FshStitching *stitching, FshDraftStatementList *definitions)
{
    GHashTable *computed = fsh_arena_table(stitching->arena, g_str_hash, g_str_equal);
    FSH_EACH (segment, stitching->segments)
        FSH_EACH (tensor, segment->dump->tensors)
            g_hash_table_add(computed, (char *)tensor->model.name);
    FshTextList names = {0};
    FSH_EACH (output, fsh_draft_fusion(stitching->draft)->outputs) {
        const FshTensor *source = output->definition->operands.count
                                      ? output->definition->operands.items[0].tensor
                                      : NULL;
        if (g_hash_table_contains(computed, output->name) || !source)
            continue;
        FSH_PUSH(stitching->arena, names, fsh_arena_strdup(stitching->arena, output->name));
        FSH_PUSH(stitching->arena, *definitions,
                 (FshDraftStatement){.text = fsh_arena_printf(stitching->arena, "%s = set(%s)",
                                                              output->name, source->name)});
    }
    return names;
}

static bool is_uncut(const FshDraft *draft, const char *name)
{
    const FshTensor *tensor = fsh_draft_tensor(draft, name);
    return tensor && tensor->segment == fsh_draft_fusion(draft)->segment_count - 1;
}

/* Cuts the fusion into its segments, and schedules those of ATen. */
static void cut_segments(FshStitching *stitching, bool has_kernels)
{
    FshDraft *draft = stitching->draft;
    FshLogSegmentList segments = stitching->segments;
    FshAtenSchedule *alone = FSH_NEW_ARRAY(stitching->arena, FshAtenSchedule, segments.count + 1);
    FshDraftStatementList copies = {0};
    FshTextList copied =
        has_kernels || stitching->whole ? copied_outputs(stitching, &copies) : (FshTextList){0};
    draft->position = (FshPosition){0, 0};
    for (int i = 0; i <= segments.count && draft->callbacks.schedule_alone; i++) {
        const FshLogSegment *segment = i < segments.count ? segments.items[i] : NULL;
        FshTextList outputs = segment ? used_results(draft, segment) : copied;
        if (outputs.count && (!segment || segment->is_aten))
            alone[i] = fsh_schedule_alone(draft, segment ? segment->definitions : copies, outputs);
        fsh_apply_alone(draft, &alone[i], alone[i].before_cuts);
    }
    for (int i = 0; i < segments.count; i++) {
        draft->position = fsh_paste_position(&fsh_segment_print(segments.items[i])->text, 1, 0);
        fsh_apply_alone(draft, &alone[i], alone[i].cuts);
        FshTextList results = used_results(draft, segments.items[i]);
        FshTextList outputs = FSH_SELECT(stitching->arena, name, results, is_uncut(draft, name));
        if (outputs.count && (i + 1 < segments.count || copied.count))
            fsh_draft_apply(draft, (FshStep){FSH_STEP_SEGMENT, .names = outputs});
    }
    fsh_apply_alone(draft, &alone[segments.count], alone[segments.count].cuts);
    /* Readers go first, while what they cache still has its logical loops. */
    draft->position = (FshPosition){0, 0};
    for (int i = segments.count; i >= 0; i--)
        fsh_apply_alone(draft, &alone[i], alone[i].after_cuts);
}

/* Each segment shows an input with loops of its own. The first has its way, unless ATen reads it.
 */
static void share_out_inputs(FshStitching *stitching)
{
    GHashTable *taken = fsh_arena_table(stitching->arena, g_str_hash, g_str_equal);
    FSH_EACH (segment, stitching->segments)
        if (segment->is_aten)
            FSH_EACH (name, fsh_segment_print(segment)->inputs)
                g_hash_table_add(taken, (char *)name);
    FSH_EACH (segment, stitching->segments)
        FSH_EACH (tensor, segment->dump->tensors) {
            const FshTensor *own = fsh_draft_tensor(stitching->draft, tensor->model.name);
            if (tensor->is_made && !tensor->definition && own && own->is_input)
                tensor->is_foreign = !g_hash_table_add(taken, (char *)tensor->mention->name);
        }
}

static void offset_numbers(FshStitching *stitching, FshLogSegmentList scheduled)
{
    int64_t step = FSH_LEAST_GROUP_OFFSET;
    while (step <= stitching->set->largest_number)
        step *= 10;
    FSH_EACH (segment, scheduled) {
        int64_t offset = scheduled.count > 1 ? step * segment->group : 0;
        if (offset + step > LARGEST_NUMBER && offset)
            fsh_draft_stop(stitching->draft, "the axes of group %d have too large numbers",
                           segment->group);
        else
            segment->dump->number_offset = (int)offset;
    }
}

/* A kernel can run without its schedule, so one that fsh cannot state does not end the import. */
static bool restate_loops(FshDraft *draft, FshLogSegment *segment)
{
    FshImport before = draft->import;
    fsh_dump_restate_loops(segment->dump);
    if (before.problems.count || !draft->import.problems.count || !segment->kernel ||
        segment->dump->set->is_tangled)
        return true;
    FshRemark problem = draft->import.problems.items[0];
    if (!fsh_draft_retract(draft, &before))
        return true;
    draft->position = problem.position;
    fsh_draft_note(draft, "the schedule of group %d is left out: %s", segment->group, problem.text);
    fsh_draft_assume(draft, "no schedule for %s, which fsh cannot state", segment->kernel->name);
    segment->is_left_unscheduled = true;
    return false;
}

static void restate_schedules(FshStitching *stitching)
{
    FshLogSegmentList scheduled = FSH_SELECT(stitching->arena, segment, stitching->segments,
                                             !segment->is_view && !segment->is_aten);
    share_out_inputs(stitching);
    offset_numbers(stitching, scheduled);
    scheduled =
        FSH_SELECT(stitching->arena, each, scheduled, restate_loops(stitching->draft, each));
    if (stitching->draft->import.problems.count)
        return;
    if (stitching->whole)
        fsh_dump_renumber(stitching->whole, false);
    FSH_EACH (segment, stitching->segments)
        if (!segment->is_view)
            fsh_dump_renumber(segment->dump, !segment->is_aten && !segment->is_left_unscheduled);
    fsh_dump_free_numbers(stitching->set);
    FSH_EACH (segment, scheduled)
        fsh_dump_restate_inlining(segment->dump);
}

/* Yields its segments, which may be more than were found. */
static FshLogSegmentList import_fusion(FshDraft *draft, const FshLog *log, FshSegmentation found)
{
    FshDumpSet *set = fsh_dump_set_new(draft);
    set->is_tangled = log->is_tangled;
    FshStitching stitching = fsh_read_segments(set, found);
    FshDump *first = found.segments.items[0]->dump;
    if (found.segments.count == 1 && !found.whole && !first->ops.count &&
        !found.segments.items[0]->kernel) {
        fsh_dump_define_apart(first);
        fsh_dump_report_gaps(first);
    } else {
        fsh_define_segments(&stitching);
        if (!draft->import.problems.count)
            cut_segments(&stitching, log->kernels.count);
    }
    if (!draft->import.problems.count)
        restate_schedules(&stitching);
    return stitching.segments;
}

static void describe_segments(FshDraft *draft, FshLogSegmentList segments)
{
    FSH_EACH (segment, segments) {
        FshImportedSegment imported = {.group = segment->group,
                                       .is_aten = segment->is_aten,
                                       .is_scheduled =
                                           segment->schedule && !segment->is_left_unscheduled,
                                       .kernel = segment->kernel ? segment->kernel->name : NULL};
        if (segment->listing)
            imported.scheduler = segment->listing->scheduler;
        if (segment->dump) {
            imported.outputs = computed_results(draft->arena, segment);
            imported.number_offset = segment->dump->number_offset;
        }
        FSH_PUSH(draft->arena, draft->import.segments, imported);
    }
}

/* After an exception, what would have come later is not missing for want of a setting. */
static void note_missing(FshDraft *draft, const FshLog *log, FshSegmentation found)
{
    FshLogSegmentList own = FSH_SELECT(draft->arena, segment, found.segments, !segment->is_aten);
    bool has_run = !log->exception.text;
    bool is_by_hand = FSH_ANY(kernel, log->kernels, strstr(kernel->name, "_none_"));
    const struct {
        const char *name;
        bool is_missing;
    } dumps[] = {
        {"segmented_fusion", !found.whole && !is_by_hand && (log->kernels.count || own.count > 1)},
        {"fusion_ir", has_run && FSH_ANY(segment, own, !segment->schedule)},
        {"cuda_kernel", has_run && FSH_ANY(segment, own, !segment->kernel)},
        {"launch_param",
         has_run && FSH_SUM(int, launch, log->launches, launch->has_dimensions) < own.count},
        {"kernel_args", has_run && FSH_ANY(segment, own, !fsh_has_all_arguments(segment->launch))},
    };
    FshTextList missing = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(dumps); i++)
        if (dumps[i].is_missing)
            FSH_PUSH(draft->arena, missing, dumps[i].name);
    draft->position = (FshPosition){0, 0};
    if (missing.count && (log->kernels.count || FSH_ANY(print, log->prints, print->has_heading)))
        fsh_draft_note(draft,
                       "the log lacks %s; to print all that fsh reads, run with "
                       "NVFUSER_DUMP=" FSH_LOG_DUMPS " NVFUSER_DISABLE=parallel_compile",
                       fsh_enumerate(draft->arena, missing));
    if (!found.whole && found.segments.count > 1 && found.segments.items[0]->dump)
        fsh_draft_note(draft, "assumed that the outputs are the results that no later segment "
                              "reads, since the log lacks the complete fusion");
}

/* The last dump or kernel of a log that has been cut short is left out, and the import ends there.
 */
static FshRemark drop_cut_part(FshArena *arena, FshLog *log)
{
    const FshPrint *last = log->prints.count ? FSH_LAST(log->prints) : NULL;
    const FshPrintedLaunch *launch = log->launches.count ? FSH_LAST(log->launches) : NULL;
    if (log->kernels.count && !FSH_LAST(log->kernels)->is_closed)
        return (FshRemark){{log->kernels.items[--log->kernels.count]->line, 1}, "kernel"};
    if (launch && launch->filling && !fsh_has_all_arguments(launch))
        return (FshRemark){{launch->line, 1}, "list of arguments"};
    if (!last || last->is_closed || launch || last->kind == FSH_PRINTS_GROUP ||
        !FSH_ANY(print, log->prints, print->kind == FSH_PRINTS_GROUP && print->is_closed))
        return (FshRemark){0};
    log->prints = FSH_SELECT(arena, print, log->prints, print != last);
    return (FshRemark){fsh_paste_position(&last->text, 1, 0), "dump"};
}

static void refuse_tangle(FshDraft *draft)
{
    FshRemark *first = &draft->import.problems.items[0];
    first->text = fsh_arena_printf(
        draft->arena,
        "several threads wrote this log at once, and fsh cannot untangle their lines (%s); run "
        "again with NVFUSER_DISABLE=parallel_compile",
        first->text);
    draft->import.problems.count = 1;
    draft->at_stop = (FshImport){0};
}

static void import_log(FshDraft *draft, FshLog *log, bool is_chosen)
{
    FshRemark cut = drop_cut_part(draft->arena, log);
    FshSegmentation found = fsh_find_segments(draft->arena, log);
    draft->import.exception = log->exception;
    draft->import.is_log = found.whole || log->kernels.count || found.segments.count > 1;
    if (found.dumps_left && !is_chosen)
        fsh_draft_note(draft, "took the first of %d dumps; `import FILE N` takes another",
                       log->prints.count);
    if (found.lost) {
        draft->position = fsh_paste_position(&found.lost->text, 1, 0);
        fsh_draft_stop(draft, "this dump is of none of the segments that the log lists");
    }
    if (found.segments.count && fsh_segment_print(found.segments.items[0]))
        found.segments = import_fusion(draft, log, found);
    if (draft->import.problems.count && log->is_tangled)
        refuse_tangle(draft);
    if (draft->import.problems.count)
        return;
    describe_segments(draft, found.segments);
    if (!is_chosen && !cut.text)
        note_missing(draft, log, found);
    fsh_state_kernels(draft, found.segments);
    draft->position = cut.position;
    if (cut.text)
        fsh_draft_stop(draft, "the log is cut off in this %s", cut.text);
}

static int number_in(const char *choice)
{
    return (int)CLAMP(g_ascii_strtoll(choice + strcspn(choice, "0123456789"), NULL, 10), 0,
                      G_MAXINT);
}

/* The one that threw, or else the first. */
static int usual_fusion(FshLogList logs)
{
    for (int i = 0; i < logs.count; i++)
        if (logs.items[i]->exception.text)
            return i + 1;
    return 1;
}

void fsh_read_log(FshDraft *draft, const FshPaste *paste, const char *choice)
{
    FshArena *arena = draft->arena;
    FshLogList logs = fsh_outline_log(arena, paste);
    FshPrintList prints = {0};
    FSH_EACH (log, logs)
        FSH_PUSH_ALL(arena, prints, log->prints);
    bool takes_fusion = !choice || g_str_has_prefix(choice, fusion_word);
    int number = !choice ? usual_fusion(logs) : fsh_is_log_choice(choice) ? number_in(choice) : 0;
    int count = takes_fusion ? logs.count : prints.count;
    if (number < 1 || number > count) {
        fsh_draft_stop(draft, "there is no %s `%s`; they are numbered %s1 to %s%d",
                       takes_fusion ? "fusion" : "dump", choice, takes_fusion ? fusion_word : "",
                       takes_fusion ? fusion_word : "", count);
        return;
    }
    if (!choice && logs.count > 1)
        fsh_draft_note(draft, "took fusion %d of %d; `import FILE fusionN` takes another", number,
                       logs.count);
    FshLog alone = {0};
    if (!takes_fusion)
        FSH_PUSH(arena, alone.prints, prints.items[number - 1]);
    import_log(draft, takes_fusion ? logs.items[number - 1] : &alone, !takes_fusion);
}
