/* Replays the journal, and after each statement writes what it added or did. */
#include "nvfuser/writer/replay.h"

#include "base/word.h"
#include "nvfuser/draft/restate.h"
#include "nvfuser/writer/boundary.h"
#include "nvfuser/writer/code.h"
#include "nvfuser/writer/composite.h"
#include "nvfuser/writer/operation.h"
#include "nvfuser/writer/schedule.h"
#include "nvfuser/writer/segment.h"

static void write_definitions(FshWriter *writer, const FshFusion *fusion)
{
    for (int i = writer->input_count; i < fusion->inputs.count; i++)
        fsh_write_input(writer, fusion->inputs.items[i]);
    for (int i = writer->op_count; i < fusion->ops.count; i++) {
        const FshComposite *call = fusion->ops.items[i]->composite;
        if (call && call->first_op == i && fsh_write_composite(writer, call))
            i = call->end_op - 1;
        else
            fsh_write_op(writer, fusion->ops.items[i]);
    }
    for (int i = writer->output_count; i < fusion->outputs.count; i++)
        fsh_write_output(writer, fusion->outputs.items[i]);
}

static const FshFusion *scratch_fusion(void *data)
{
    const FshWriter *writer = data;
    return writer->callbacks.fusion(writer->callbacks.session);
}

/* The worker's program has no comments. nvFuser pads a block to whole warps only to reduce faster,
 * so that step alone can be done without. */
static void leave_unsaid(FshWriter *writer, FshDraftStatement statement)
{
    if (statement.step->kind == FSH_STEP_PAD_TO_WARP)
        writer->lacks_padding = true;
    else if (!writer->obstacle)
        writer->obstacle = fsh_arena_printf(writer->arena, "`%s`", statement.text);
}

static void write_scheduling(FshWriter *writer, FshDraftStatement statement)
{
    const char *text = statement.text;
    if ((writer->is_scheduled || writer->is_for_worker) && fsh_write_step(writer, statement.step))
        return;
    if (writer->is_for_worker) {
        leave_unsaid(writer, statement);
        return;
    }
    fsh_write_line(writer, "# fsh: %s", "// fsh: %s", text);
    if (writer->is_scheduled && fsh_step_export(statement.step->kind)->is_dispensable)
        fsh_draft_note(writer->draft, "nvFuser's %s cannot say `%s`, so it is only a comment",
                       fsh_by_format(writer, "Python", "C++"), text);
    else if (!writer->obstacle)
        writer->obstacle = fsh_arena_printf(writer->arena, "`%s`", text);
}

static bool run_and_write(void *data, FshDraftStatement statement, GError **error)
{
    FshWriter *writer = data;
    int tensor_count = scratch_fusion(writer)->tensors.count;
    bool is_written = !writer->segment || fsh_enter_segment(writer, statement);
    if (!writer->callbacks.run(writer->callbacks.session, statement, error))
        return false;
    const FshFusion *fusion = scratch_fusion(writer);
    if (is_written && statement.step)
        write_scheduling(writer, statement);
    else if (is_written)
        write_definitions(writer, fusion);
    if (writer->unsaid_name)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "`%s` needs %s, which only a comment defines",
                        statement.text, writer->unsaid_name);
    for (int i = tensor_count; i < fusion->tensors.count; i++)
        writer->is_unsaid[i] = !writer->is_scheduled && !writer->is_for_worker && statement.step;
    writer->input_count = fusion->inputs.count;
    writer->op_count = fusion->ops.count;
    writer->output_count = fusion->outputs.count;
    return true;
}

static bool can_be_switched_off(const FshStep *step)
{
    return step->kind == FSH_STEP_CIRCULAR_BUFFER || step->kind == FSH_STEP_TENSOR_CORES ||
           step->kind == FSH_STEP_SWIZZLE;
}

/* nvFuser cannot take these back, so a later `VERB T off` cancels the step, and itself. */
static bool is_switched_off(FshDraftStatementList journal, int index, int last_off)
{
    const FshStep *step = journal.items[index].step;
    if (!can_be_switched_off(step))
        return false;
    for (int i = index; i <= last_off; i++) {
        const FshStep *later = journal.items[i].step;
        if (later && later->kind == step->kind && later->choice == FSH_SWITCHED_OFF &&
            g_str_equal(later->tensor, step->tensor))
            return true;
    }
    return false;
}

/* Python has no computeAt, and propagates only whole domains. */
static bool needs_restating(const FshWriter *writer, const FshStep *step)
{
    bool is_partial = step->kind == FSH_STEP_PROPAGATE && (step->numbers.count || step->choice);
    return step->kind == FSH_STEP_UNINLINE || (writer->format == FSH_PASTE_PYTHON &&
                                               (is_partial || step->kind == FSH_STEP_COMPUTE_AT));
}

/* These change nothing that nvFuser knows of. */
static bool is_left_out(FshWriter *writer, const char *text)
{
    static const char *const verbs[] = {"load", "set", "renumber", "assume", "kernel", "launch"};
    FshWordList words = fsh_parse_statement(writer->arena, text, (FshPosition){1, 1}, NULL)->words;
    return words.count > 0 && fsh_find_word(words.items[0].text, verbs, G_N_ELEMENTS(verbs)) >= 0;
}

static bool restate_rfactor(FshWriter *writer, const FshStep *step)
{
    FshTextList names =
        step->names.count ? step->names : (FshTextList){(const char **)&step->tensor, 1, 0};
    const FshTensor *stage = writer->final->tensors.items[scratch_fusion(writer)->tensors.count];
    while (!fsh_tensor_has_reduction(stage)) /* a cache took its definition over */
        stage = stage->definition->operands.items[0].tensor;
    return fsh_restate_rfactor(writer->draft, names, step->results, stage);
}

static void restate_tensors(FshWriter *writer)
{
    FshTensorList tensors = fsh_live_tensors(writer->arena, writer->final);
    FSH_EACH (tensor, tensors)
        fsh_restate_offer_resizes(writer->draft, tensor);
    FshTensorList order =
        FSH_SELECT(writer->arena, tensor, tensors, !fsh_borrows_axes(writer->arena, tensor));
    for (int i = tensors.count - 1; i >= 0; i--)
        if (fsh_borrows_axes(writer->arena, tensors.items[i]))
            FSH_PUSH(writer->arena, order, tensors.items[i]);
    FSH_EACH (tensor, order)
        if (!fsh_restate_schedule(writer->draft, tensor) && !writer->obstacle)
            writer->obstacle = fsh_arena_printf(writer->arena, "the loops of %s", tensor->name);
    FSH_EACH (tensor, tensors)
        fsh_restate_inlining(writer->draft, tensor);
    FSH_EACH (tensor, tensors)
        fsh_restate_compute_with(writer->draft, tensor);
    fsh_draft_note(writer->draft,
                   "nvFuser cannot take inlining back, and its Python has no computeAt and no "
                   "partial propagation, so each tensor's own transforms are written out");
}

static bool replay(FshWriter *writer, FshDraftStatementList journal, bool restates)
{
    FshDraftStatementList late = {0};
    int last_off = journal.count - 1;
    while (last_off >= 0 &&
           !(journal.items[last_off].step && can_be_switched_off(journal.items[last_off].step) &&
             journal.items[last_off].step->choice == FSH_SWITCHED_OFF))
        last_off--;
    for (int i = 0; i < journal.count; i++) {
        FshDraftStatement statement = journal.items[i];
        const FshStep *step = statement.step;
        if (step ? is_switched_off(journal, i, last_off) : is_left_out(writer, statement.text))
            continue;
        FshRestating when =
            step && restates ? fsh_step_export(step->kind)->restating : FSH_IN_PLACE;
        if (when == FSH_AFTER_LOOPS)
            FSH_PUSH(writer->arena, late, statement);
        else if (when == FSH_IN_PLACE &&
                 (step && restates && step->kind == FSH_STEP_RFACTOR
                      ? !restate_rfactor(writer, step)
                      : !fsh_draft_run(writer->draft, FSH_DRAFT_DEFINES, statement)))
            return false;
    }
    if (restates)
        restate_tensors(writer);
    FSH_EACH (statement, late)
        fsh_draft_run(writer->draft, FSH_DRAFT_SCHEDULES, statement);
    return true;
}

/* nvFuser leaves the symbolic axes of a resize or a factory undecided until it runs the fusion by
 * itself, and so cannot compile a schedule of them. So too a reshape, but C++ has a decided form.
 */
static bool is_left_undecided(const FshWriter *writer, const FshOp *op)
{
    bool is_factory = op->kind == FSH_FULL || op->kind == FSH_IOTA || op->kind == FSH_UNIFORM;
    if (op->kind != FSH_SLICE && op->kind != FSH_PAD && !is_factory &&
        (op->kind != FSH_RESHAPE || writer->format == FSH_PASTE_CPP))
        return false;
    return FSH_ANY(axis, op->outputs.items[0]->root, !fsh_axis_full_extent(axis)->is_constant);
}

/* Writes the journal from its start, with the schedule as calls or else as comments. */
static bool write_body(FshWriter *writer, FshDraftStatementList journal, bool calls_schedule)
{
    g_string_truncate(writer->body, 0);
    g_hash_table_remove_all(writer->symbols);
    writer->is_unsaid = FSH_NEW_ARRAY(writer->arena, bool, writer->final->tensors.count);
    writer->hidden_by = FSH_NEW_ARRAY(writer->arena, bool *, writer->final->tensors.count);
    writer->has_kind = FSH_NEW_ARRAY(writer->arena, bool, writer->final->ops.count);
    writer->draft = fsh_draft_new(
        writer->arena, (FshSessionCallbacks){run_and_write, scratch_fusion, .session = writer});
    bool restates = writer->segment != NULL;
    FSH_EACH (statement, journal) {
        writer->has_schedule |= statement.step != NULL;
        restates |= calls_schedule && statement.step && needs_restating(writer, statement.step);
    }
    writer->is_scheduled = (writer->has_schedule || writer->is_for_worker) && calls_schedule;
    FSH_EACH (op, writer->final->ops)
        writer->has_literal_sizes |= writer->is_scheduled && is_left_undecided(writer, op);
    if (writer->has_literal_sizes)
        fsh_draft_note(writer->draft,
                       "the sizes are written as numbers, since nvFuser cannot schedule a reshape, "
                       "slice, pad or factory of symbolic ones by hand");
    bool is_whole = replay(writer, journal, restates) && !writer->draft->import.problems.count;
    if (writer->segment)
        fsh_write_segment_once(writer);
    if (restates && !is_whole && !writer->obstacle)
        writer->obstacle = "this schedule tensor by tensor";
    return is_whole;
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

FshWriter fsh_writer_new(FshArena *arena, FshPasteKind format, const FshFusion *fusion,
                         FshSessionCallbacks callbacks)
{
    return (FshWriter){arena,
                       format,
                       fusion,
                       callbacks,
                       .body = fsh_arena_adopt(arena, g_string_new(NULL), free_string),
                       .symbols = fsh_arena_table(arena, g_str_hash, g_str_equal),
                       .is_opened = FSH_NEW_ARRAY(arena, bool, fusion->ops.count)};
}

bool fsh_write_journal(FshWriter *writer, FshDraftStatementList journal, bool calls_schedule)
{
    const FshWriter blank = *writer;
    /* A composite that was written as one call may turn out to need its steps. */
    for (;;) {
        if (scratch_fusion(writer)->tensors.count || scratch_fusion(writer)->symbols.count)
            writer->callbacks.run(writer->callbacks.session, (FshDraftStatement){.text = "reset"},
                                  NULL);
        bool is_whole = write_body(writer, journal, calls_schedule);
        if (!writer->has_opened)
            return is_whole;
        *writer = blank;
    }
}
