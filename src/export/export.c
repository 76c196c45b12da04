/* Replays the journal, and after each statement writes what it added or did. */
#include <string.h>

#include "base/word.h"
#include "export/composite.h"
#include "import/restate.h"

static const char *const staging_functions[] = {"rfactor", "cache_after", "cache_before",
                                                "cache_fork", "recompute"};
/* They define, or do not change the fusion. */
static const char *const silent_verbs[] = {"input",    "output", "bind", "rename",
                                           "renumber", "load",   "set",  "assume"};
/* What they did can be read from the tensors in the end. */
static const char *const stateful_verbs[] = {
    "split",       "merge",      "reorder",        "parallelize",      "pad_to_warp",
    "propagate",   "compute_at", "inline_at",      "parallelize_like", "inline_all_at",
    "inline_most", "memory",     "set_allocation", "set_loop",         "uninline"};
/* These need the loops to be there. */
static const char *const late_verbs[] = {"circular_buffer", "pad_shared", "swizzle",
                                         "tensor_cores"};

/* The rest of a schedule holds without these. */
static const char *const dispensable_verbs[] = {"pad_to_warp", "circular_buffer", "pad_shared",
                                                "swizzle", "copy_kind"};

#define IS_AMONG(word, words) (fsh_find_word(word, words, G_N_ELEMENTS(words)) >= 0)

static const FshStatement *parsed(FshWriter *writer, const char *text)
{
    return fsh_parse_statement(writer->arena, text, (FshPosition){1, 1}, NULL);
}

static const char *verb_of(const FshStatement *statement)
{
    if (!statement->expression)
        return statement->words.items[0].text;
    return statement->expression->kind == FSH_NODE_CALL ? statement->expression->name : "";
}

static bool is_staging(const FshStatement *statement)
{
    return statement->expression && IS_AMONG(verb_of(statement), staging_functions);
}

static bool is_scheduling(const FshStatement *statement)
{
    return statement->expression ? is_staging(statement)
                                 : !IS_AMONG(verb_of(statement), silent_verbs);
}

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

static const FshFusion *workbench_fusion(void *data)
{
    const FshWriter *writer = data;
    return writer->workbench.fusion(writer->workbench.session);
}

static void write_scheduling(FshWriter *writer, const FshStatement *statement, const char *text)
{
    if (writer->is_scheduled &&
        (is_staging(statement) ? fsh_write_staging : fsh_write_step)(writer, statement))
        return;
    fsh_write_line(writer, "# fsh: %s", "// fsh: %s", text);
    if (writer->is_scheduled && IS_AMONG(verb_of(statement), dispensable_verbs))
        fsh_draft_note(writer->draft, "nvFuser's %s cannot say `%s`, so it is only a comment",
                       fsh_by_format(writer, "Python", "C++"), text);
    else if (!writer->obstacle)
        writer->obstacle = fsh_arena_printf(writer->arena, "`%s`", text);
}

static bool run_and_write(void *data, const char *text, GError **error)
{
    FshWriter *writer = data;
    int tensor_count = workbench_fusion(writer)->tensors.count;
    if (!writer->workbench.run(writer->workbench.session, text, error))
        return false;
    const FshFusion *fusion = workbench_fusion(writer);
    const FshStatement *statement = parsed(writer, text);
    if (is_scheduling(statement))
        write_scheduling(writer, statement, text);
    else
        write_definitions(writer, fusion);
    if (writer->unsaid_name)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "`%s` needs %s, which only a comment defines",
                        text, writer->unsaid_name);
    for (int i = tensor_count; i < fusion->tensors.count; i++)
        writer->is_unsaid[i] = !writer->is_scheduled && is_staging(statement);
    writer->input_count = fusion->inputs.count;
    writer->op_count = fusion->ops.count;
    writer->output_count = fusion->outputs.count;
    return true;
}

static bool has_verb(const FshStatement *statement, const char *verb)
{
    return !statement->expression && fsh_same_word(verb_of(statement), verb);
}

/* nvFuser cannot take these two back, so a later `VERB T off` cancels the step, and itself. */
static bool is_switched_off(FshWriter *writer, FshTextList journal, int index)
{
    const FshStatement *step = parsed(writer, journal.items[index]);
    if (!has_verb(step, "circular_buffer") && !has_verb(step, "tensor_cores") &&
        !has_verb(step, "swizzle"))
        return false;
    for (int i = index; i < journal.count; i++) {
        const FshStatement *later = parsed(writer, journal.items[i]);
        if (has_verb(later, verb_of(step)) && later->words.count == 3 &&
            g_str_equal(later->words.items[1].text, step->words.items[1].text) &&
            fsh_same_word(later->words.items[2].text, "off"))
            return true;
    }
    return false;
}

/* Python has no computeAt, and propagates only whole domains. */
static bool needs_restating(const FshStatement *statement)
{
    if (statement->expression)
        return false;
    bool has_position = statement->words.count > 2 && !strchr(statement->words.items[2].text, '=');
    return fsh_same_word(verb_of(statement), "compute_at") ||
           (fsh_same_word(verb_of(statement), "propagate") &&
            (has_position || statement->words.count > 3));
}

static bool restate_rfactor(FshWriter *writer, const FshStatement *statement)
{
    const FshNode *tensors = statement->expression->children.items[0];
    FshNodeList nodes =
        tensors->kind == FSH_NODE_LIST ? tensors->children : (FshNodeList){&tensors, 1, 1};
    FshTextList names = {0};
    FshTextList stage_names = {0};
    FSH_EACH (node, nodes)
        FSH_PUSH(writer->arena, names, node->name);
    FSH_EACH (target, statement->targets)
        FSH_PUSH(writer->arena, stage_names, target.text);
    const FshTensor *stage = writer->final->tensors.items[workbench_fusion(writer)->tensors.count];
    while (!fsh_tensor_has_reduction(stage)) /* a cache took its definition over */
        stage = stage->definition->operands.items[0].tensor;
    return fsh_restate_rfactor(writer->draft, names, stage_names, stage);
}

static void restate_tensors(FshWriter *writer)
{
    FshTensorList tensors = fsh_live_tensors(writer->arena, writer->final);
    FSH_EACH (tensor, tensors)
        if (!fsh_restate_schedule(writer->draft, tensor) && !writer->obstacle)
            writer->obstacle = fsh_arena_printf(writer->arena, "the loops of %s", tensor->name);
    FSH_EACH (tensor, tensors)
        fsh_restate_inlining(writer->draft, tensor);
    fsh_draft_note(writer->draft,
                   "nvFuser cannot take inlining back, and its Python has no computeAt and no "
                   "partial propagation, so each tensor's own transforms are written out");
}

static bool replay(FshWriter *writer, FshTextList journal, bool restates)
{
    FshTextList late = {0};
    for (int i = 0; i < journal.count; i++) {
        const char *text = journal.items[i];
        if (is_switched_off(writer, journal, i))
            continue;
        const FshStatement *statement = parsed(writer, text);
        const char *verb = statement->expression ? "" : verb_of(statement);
        bool is_dropped = fsh_same_word(verb, "load") || fsh_same_word(verb, "set") ||
                          fsh_same_word(verb, "renumber") || fsh_same_word(verb, "assume");
        if (restates && IS_AMONG(verb, late_verbs))
            FSH_PUSH(writer->arena, late, text);
        else if (is_dropped || (restates && IS_AMONG(verb, stateful_verbs)))
            continue;
        else if (restates && is_staging(statement) && fsh_same_word(verb_of(statement), "rfactor")
                     ? !restate_rfactor(writer, statement)
                     : !fsh_draft_define(writer->draft, "%s", text))
            return false;
    }
    if (restates)
        restate_tensors(writer);
    FSH_EACH (text, late)
        fsh_draft_schedule(writer->draft, "%s", text);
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
    FSH_EACH (axis, op->outputs.items[0]->root)
        if (!fsh_axis_full_extent(axis)->is_constant)
            return true;
    return false;
}

/* Writes the journal from its start, with the schedule as calls or else as comments. */
static bool write_body(FshWriter *writer, FshTextList journal, bool calls_schedule)
{
    g_string_truncate(writer->body, 0);
    g_hash_table_remove_all(writer->symbols);
    writer->is_unsaid = FSH_NEW_ARRAY(writer->arena, bool, writer->final->tensors.count);
    writer->hidden_by = FSH_NEW_ARRAY(writer->arena, bool *, writer->final->tensors.count);
    writer->has_kind = FSH_NEW_ARRAY(writer->arena, bool, writer->final->ops.count);
    writer->draft =
        fsh_draft_new(writer->arena, (FshWorkbench){run_and_write, workbench_fusion, writer});
    bool restates = false;
    for (int i = 0; i < journal.count; i++) {
        const FshStatement *statement = parsed(writer, journal.items[i]);
        writer->has_schedule |= is_scheduling(statement);
        restates |=
            calls_schedule && (has_verb(statement, "uninline") ||
                               (writer->format == FSH_PASTE_PYTHON && needs_restating(statement)));
    }
    writer->is_scheduled = writer->has_schedule && calls_schedule;
    FSH_EACH (op, writer->final->ops)
        writer->has_literal_sizes |= writer->is_scheduled && is_left_undecided(writer, op);
    if (writer->has_literal_sizes)
        fsh_draft_note(writer->draft,
                       "the sizes are written as numbers, since nvFuser cannot schedule a reshape, "
                       "slice, pad or factory of symbolic ones by hand");
    bool is_whole = replay(writer, journal, restates) && !writer->draft->import.problems.count;
    if (restates && !is_whole && !writer->obstacle)
        writer->obstacle = "this schedule tensor by tensor";
    return is_whole;
}

const FshExport *fsh_export(FshArena *arena, FshPasteKind format, const FshFusion *fusion,
                            FshTextList journal, FshWorkbench workbench, GError **error)
{
    if (fusion->outputs.count == 0)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "the fusion has no output; add one with `output`");
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    const FshWriter blank = {arena,
                             format,
                             fusion,
                             workbench,
                             .body = body,
                             .symbols = symbols,
                             .is_opened = FSH_NEW_ARRAY(arena, bool, fusion->ops.count)};
    FshWriter writer = blank;
    bool is_whole = write_body(&writer, journal, true);

    /* Part of a schedule would fail in nvFuser, or pass for the whole. And a composite that was
     * written as one call may turn out to need its steps. */
    const char *obstacle = writer.obstacle;
    for (bool is_due = obstacle || writer.has_opened; is_due; is_due = writer.has_opened) {
        writer = blank;
        if (!workbench.run(workbench.session, "reset", error))
            return NULL;
        is_whole = write_body(&writer, journal, !obstacle);
    }
    if (obstacle) {
        fsh_draft_note(writer.draft,
                       "nvFuser's %s cannot say %s, so the whole schedule is only comments, and "
                       "nvFuser will make its own",
                       fsh_by_format(&writer, "Python", "C++"), obstacle);
    }
    if (!is_whole)
        return fsh_fail_null(error, FSH_ERROR_SCHEDULE,
                             "this schedule cannot be written out (%s)%s",
                             writer.draft->refusal ? writer.draft->refusal : "its stages differ",
                             fsh_by_format(&writer, "; try a .cpp file", ""));
    FshExport export = {fsh_write_file_text(&writer), writer.draft->import.notes};
    return fsh_arena_copy(arena, &export, sizeof export);
}
