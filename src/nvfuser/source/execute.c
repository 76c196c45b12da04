#include "nvfuser/source/execute.h"

#include "nvfuser/calls/unknown.h"
#include "nvfuser/identifier.h"
#include "nvfuser/source/assign.h"
#include "nvfuser/source/branch.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/harness.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"
#include "steps/table.h"

/* Follows a paste's loops, and makes an endless one run out of fuel soon. */

/* A loop that takes this share of the fuel, and leaves the fusion alone, checks or times runs. */
enum { IDLE_SHARE = 16 };

typedef struct {
    FshReader *reader;
    const FshTree *tree;
    FshTerm *list; /* NULL for a `while` */
    bool is_const;
    bool has_ended; /* by its own condition or a `break`, with every trip followed */
} Loop;

/* A loop that the survey saw end is trusted throughout, and any other for a trip per tensor. */
static int trusted_trips(const FshReader *reader, const FshTree *tree)
{
    if (tree->kind == FSH_TREE_FOR_EACH ||
        g_hash_table_contains(reader->survey->ending_loops, tree))
        return INT_MAX;
    return fsh_draft_fusion(reader->draft)->tensors.count;
}

/* At the usual price, an endless loop that grows the fusion and walks it would take hours. */
static void charge_walks(FshReader *reader, int64_t count)
{
    fsh_reader_spends(reader, count * fsh_draft_fusion(reader->draft)->factory.axis_count);
}

static FshFlow make_trip(const Loop *loop, FshLvalue item)
{
    FshReader *reader = loop->reader;
    FshScope *scope = reader->scope;
    item.is_const |= loop->is_const;
    if (loop->list && fsh_reader_is_cpp(reader)) {
        reader->scope = fsh_scope_new(reader, FSH_SCOPE_BLOCK, scope);
        fsh_reader_bind(reader, fsh_child(loop->tree, 0), item);
    } else if (loop->list) {
        fsh_reader_assign(reader, fsh_child(loop->tree, 0), item.value);
    }
    FshDoubt outer = fsh_doubt_mark(reader);
    FshFlow flow = fsh_reader_execute(reader, fsh_child(loop->tree, loop->list ? 2 : 1));
    flow = fsh_doubt_land(reader, outer, flow, FSH_FLOW_CONTINUE);
    reader->scope = scope;
    if (!loop->list && flow == FSH_FLOW_ON)
        fsh_reader_execute(reader, fsh_child(loop->tree, 2));
    return flow;
}

static FshTerm *condition_of(const Loop *loop)
{
    loop->reader->draft->position = loop->tree->lexeme->position;
    return fsh_reader_evaluate(loop->reader, fsh_child(loop->tree, 0));
}

/* Any number of further trips. Yields whether one of them may leave the loop. */
static bool guess(const Loop *loop, FshTerm *cause)
{
    FshReader *reader = loop->reader;
    bool may_end = loop->list;
    for (FshRounds rounds = {0}; fsh_doubt_repeats(reader, &rounds);) {
        reader->draft->position = loop->tree->lexeme->position;
        FshDoubt outer = fsh_doubt_begin(reader, cause);
        FshLvalue item =
            fsh_temporary(fsh_term_unknown_from(reader, FSH_TERMS(cause, loop->list), "?"));
        FshFlow flow = make_trip(loop, item);
        may_end |= !loop->list && fsh_term_truth(reader, condition_of(loop)) != FSH_YES;
        fsh_doubt_land(reader, outer, flow, 0);
    }
    return may_end || reader->doubt.jumps;
}

/* Why the trips from here on cannot be followed one by one; or NULL. */
static FshTerm *doubt_of(const Loop *loop, FshTerm *control, bool is_idle)
{
    FshReader *reader = loop->reader;
    if (loop->list ? control->kind != FSH_TERM_LIST : fsh_term_truth(reader, control) == FSH_MAYBE)
        return control;
    if (!loop->list && reader->doubt.jumps)
        return reader->doubt.cause;
    reader->draft->position = loop->tree->lexeme->position;
    return is_idle ? fsh_term_unknown(reader, "that loop is too long to follow") : NULL;
}

static FshFlow follow(Loop *loop)
{
    FshReader *reader = loop->reader;
    const FshTree *tree = loop->tree;
    int progress = fsh_reader_progress(reader);
    int trusted = trusted_trips(reader, tree);
    int64_t idle_fuel = tree->touches_fusion ? -1 : reader->fuel - reader->full_fuel / IDLE_SHARE;
    for (int trip = 0; reader->fuel >= 0; trip++) {
        int walks = reader->draft->walk_count;
        FshTerm *control = loop->list                               ? loop->list
                           : trip == 0 && !strcmp(tree->name, "do") ? fsh_term_boolean(reader, true)
                                                                    : condition_of(loop);
        if (loop->list && fsh_container_is_stale(reader, control, trip))
            control = fsh_term_unknown(reader, "a list has changed under its iterator");
        if (loop->list ? control->kind == FSH_TERM_LIST && trip >= control->items.count
                       : fsh_term_truth(reader, control) == FSH_NO) {
            loop->has_ended = true;
            break;
        }
        FshTerm *cause = doubt_of(
            loop, control, reader->fuel < idle_fuel && progress == fsh_reader_progress(reader));
        if (cause) {
            if (!guess(loop, cause) && !reader->has_finished && !reader->is_surveying)
                reader->fuel = -1;
            break;
        }
        FshFlow flow =
            make_trip(loop, loop->list ? fsh_lvalue_at(reader, control, trip) : (FshLvalue){0});
        if (trip >= trusted)
            charge_walks(reader, reader->draft->walk_count - walks);
        if (flow != FSH_FLOW_ON) {
            loop->has_ended = reader->fuel >= 0;
            return flow;
        }
    }
    return FSH_FLOW_ON;
}

static FshFlow reader_loop(FshReader *reader, const FshTree *tree)
{
    bool had_most_fuel = reader->fuel > reader->full_fuel / 2;
    Loop loop = {.reader = reader, .tree = tree};
    if (tree->kind == FSH_TREE_FOR_EACH) {
        FshLvalue list = fsh_reader_locate(reader, fsh_child(tree, 1));
        loop.list = fsh_container_iterate(reader, list.value);
        loop.is_const = list.is_const;
    }
    FshDoubt outer = fsh_doubt_mark(reader);
    FshFlow flow = follow(&loop);
    FshTerm *cause = reader->doubt.jumps & FSH_FLOW_BREAK ? reader->doubt.cause : NULL;
    bool has_else = tree->children.count > 3 && flow == FSH_FLOW_ON;
    flow = fsh_doubt_land(reader, outer, flow, FSH_FLOW_BREAK);
    if (reader->is_surveying && loop.has_ended)
        g_hash_table_add(reader->survey->ending_loops, (void *)tree);
    else if (reader->is_surveying)
        g_hash_table_remove(reader->survey->ending_loops, tree);
    if (reader->fuel < 0 && had_most_fuel && !reader->endless_loop)
        reader->endless_loop = tree;
    if (has_else && cause)
        fsh_doubt_execute(reader, cause, fsh_child(tree, 3));
    return has_else && !cause ? fsh_reader_execute(reader, fsh_child(tree, 3)) : flow;
}

static void mark_lines(FshReader *reader, const FshTree *tree, bool did_something)
{
    int last = tree->end > tree->lexeme ? tree->end[-1].position.line : tree->lexeme->position.line;
    for (int line = tree->lexeme->position.line; line <= last && fsh_reader_spends(reader, 1);
         line++)
        if (did_something || !g_hash_table_contains(reader->lines, GINT_TO_POINTER(line)))
            g_hash_table_insert(reader->lines, GINT_TO_POINTER(line),
                                GINT_TO_POINTER(did_something));
}

static void name_results(FshReader *reader, const FshTree *target)
{
    FshTreeList names =
        target->kind == FSH_TREE_LIST ? target->children : (FshTreeList){&target, 1, 1};
    FSH_EACH (name, names) {
        bool is_named = name->kind == FSH_TREE_NAME || name->kind == FSH_TREE_MEMBER;
        FSH_PUSH(reader->arena, reader->targets, is_named ? name->name : "t");
        reader->stem = reader->targets.items[0];
    }
}

static void give_names(FshReader *reader, const FshTree *target, FshTerm *value)
{
    for (int i = 0; target->kind == FSH_TREE_LIST && value->kind == FSH_TERM_LIST &&
                    i < MIN(target->children.count, value->items.count);
         i++)
        give_names(reader, fsh_child(target, i), value->items.items[i]);
    if (!value->lacks_name || target->kind != FSH_TREE_NAME || !strcmp(target->name, "_") ||
        reader->doubt.cause || reader->has_finished)
        return;
    const char *name = fsh_draft_name(
        reader->draft, fsh_unescape_name(reader->arena, target->name, reader->dialect));
    value->lacks_name = false;
    if (fsh_draft_try(reader->draft, "rename %s %s", value->text, name))
        value->text = name;
}

static void execute_simple(FshReader *reader, const FshTree *tree)
{
    int effects = reader->effect_count;
    bool assigns = tree->kind == FSH_TREE_ASSIGN || tree->kind == FSH_TREE_UPDATE ||
                   tree->kind == FSH_TREE_DECLARE;
    reader->stem = "t";
    reader->targets = (FshTextList){0};
    reader->discarded = tree;
    if (assigns)
        name_results(reader, fsh_child(tree, 0));
    FshTerm *value = tree->kind == FSH_TREE_DECLARE ? fsh_reader_declaration(reader, tree)
                                                    : fsh_reader_evaluate(reader, tree);
    reader->targets = (FshTextList){0};
    if (assigns && value->kind == FSH_TERM_FUNCTION) {
        FSH_PUSH(reader->arena, reader->functions, value);
        return;
    }
    if (assigns && !reader->prefix)
        give_names(reader, fsh_child(tree, 0), value);
    /* In C++, a name by itself can only be a macro. */
    if (tree->kind == FSH_TREE_NAME && fsh_reader_is_cpp(reader) && fsh_term_is_open(value) &&
        value->kind == FSH_TERM_WORD)
        fsh_call_unknown(&(FshPasteCall){reader, tree->name, "", "",
                                         .arguments.site = &(FshCallSite){.is_discarded = true}});
    if (tree->kind != FSH_TREE_NAME && tree->kind != FSH_TREE_STRING)
        mark_lines(reader, tree,
                   (assigns && value->kind > FSH_TERM_UNKNOWN) || reader->effect_count > effects);
}

static void execute_directive(FshReader *reader, const FshTree *tree)
{
    if (fsh_reader_is_idle(reader) && !reader->has_run)
        return;
    const FshStatement *statement =
        fsh_parse_statement(reader->arena, tree->name, (FshPosition){1, 1}, NULL);
    const char *word = !statement               ? NULL
                       : statement->expression  ? statement->expression->name
                       : statement->words.count ? statement->words.items[0].text
                                                : NULL;
    if (word && !statement->expression && !strcmp(word, "symbols")) {
        reader->symbols = statement;
        return;
    }
    fsh_resume_fusion(reader);
    /* `export` keeps in comments what a format cannot say. They may schedule or hold nvFuser's
     * kernels, and do nothing else. */
    FshStepKind kind;
    if (!word ||
        (!fsh_find_step_kind(word, statement->expression, &kind) && strcmp(word, "rename") != 0 &&
         strcmp(word, "kernel") != 0 && strcmp(statement->text, "set lowering nvfuser") != 0))
        fsh_reader_stop(reader, "an `fsh:` comment may only be a scheduling step");
    else if (!reader->is_surveying && !reader->draft->import.problems.count)
        fsh_draft_text(reader->draft, FSH_DRAFT_SCHEDULES, "%s", tree->name);
}

FshFlow fsh_execute_from(FshReader *reader, FshTreeList statements, int first)
{
    FshFlow flow = FSH_FLOW_ON;
    for (int i = first; i < statements.count && flow == FSH_FLOW_ON; i++)
        flow = fsh_reader_execute(reader, statements.items[i]);
    return flow;
}

/* A FusionGuard ends with its scope. */
static FshFlow execute_scope(FshReader *reader, const FshTree *tree)
{
    FshScope *outer = reader->scope;
    FshPastedFusion *guard = reader->guard;
    reader->scope = fsh_scope_new(reader, FSH_SCOPE_BLOCK, outer);
    FshFlow flow = fsh_execute_from(reader, tree->children, 0);
    reader->scope = outer;
    reader->guard = guard;
    return flow;
}

static void share_outer(FshReader *reader, const FshTree *tree)
{
    const FshTree *list = fsh_child(tree, 0);
    FshTreeList names = list->kind == FSH_TREE_LIST ? list->children : (FshTreeList){&list, 1, 1};
    FshScope *outer = reader->scope->outer;
    while (outer && outer->outer && !strcmp(tree->name, "global"))
        outer = outer->outer;
    for (int i = 0; outer && i < names.count; i++) {
        const char *name = names.items[i]->name;
        FshLvalue shared = fsh_scope_find(reader, outer, name);
        if (!shared.value)
            shared = fsh_scope_declare(reader, outer, name, fsh_term_word(reader, "", name));
        fsh_scope_alias(reader, reader->scope, name, shared);
    }
}

static FshTerm *define(FshReader *reader, const FshTree *tree, const char **name)
{
    *name = tree->name;
    if (tree->kind != FSH_TREE_DECORATED)
        return tree->kind == FSH_TREE_CLASS ? fsh_class_define(reader, tree)
                                            : fsh_function_define(reader, tree);
    FshTerm *value =
        fsh_harness_decorate(reader, fsh_child(tree, 0), define(reader, fsh_child(tree, 1), name));
    fsh_scope_assign(reader, reader->scope, *name, value);
    return value;
}

static void yield(FshReader *reader, const FshTree *tree)
{
    FshTerm *list = reader->yielded;
    int tensor_count = fsh_draft_fusion(reader->draft)->tensors.count;
    FshTerm *item = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    const FshTensor *made = fsh_term_tensor(reader, item);
    item->lacks_name |= made && made->id >= tensor_count && item->kind == FSH_TERM_TENSOR;
    fsh_container_add(reader, list, item, false);
}

/* An earlier `return` that may have been taken stays among what the result may be. */
static FshFlow execute_return(FshReader *reader, const FshTree *tree)
{
    FshLvalue result = fsh_reader_locate(reader, fsh_child(tree, 0));
    if (reader->returned.value)
        result = fsh_temporary(fsh_term_unknown_from(
            reader, FSH_TERMS(reader->doubt.cause, reader->returned.value, result.value), "?"));
    reader->returned = result;
    return FSH_FLOW_RETURN;
}

/* Where an error only may be raised, the fusion is the one that is built if it is not. */
static FshFlow execute_raise(FshReader *reader)
{
    if (reader->doubt.cause && !reader->try_depth)
        return FSH_FLOW_ON;
    if (reader->has_begun || reader->try_depth)
        fsh_reader_stop(reader, "the paste raises an error here");
    reader->returned = fsh_temporary(fsh_term_unknown(reader, "the paste raises an error there"));
    return FSH_FLOW_RETURN;
}

static FshFlow execute(FshReader *reader, const FshTree *tree)
{
    switch (tree->kind) {
    case FSH_TREE_BLOCK:
        return fsh_execute_from(reader, tree->children, 0);
    case FSH_TREE_SCOPE:
        return execute_scope(reader, tree);
    case FSH_TREE_CHOICE:
        return fsh_reader_choose(reader, tree);
    case FSH_TREE_SWITCH:
        return fsh_reader_switch(reader, tree);
    case FSH_TREE_MATCH:
        return fsh_reader_match(reader, tree);
    case FSH_TREE_TRY:
        return fsh_reader_try(reader, tree);
    case FSH_TREE_FOR_EACH:
    case FSH_TREE_WHILE:
        return reader_loop(reader, tree);
    case FSH_TREE_RETURN:
        return execute_return(reader, tree);
    case FSH_TREE_BREAK:
        return FSH_FLOW_BREAK;
    case FSH_TREE_CONTINUE:
        return FSH_FLOW_CONTINUE;
    case FSH_TREE_RAISE:
        return execute_raise(reader);
    case FSH_TREE_UNREAD:
        mark_lines(reader, tree, false);
        return fsh_pass_over(reader, tree);
    case FSH_TREE_PROSE:
        mark_lines(reader, tree, false);
        break;
    case FSH_TREE_CASE:
        break;
    case FSH_TREE_DEFINE:
    case FSH_TREE_CLASS:
    case FSH_TREE_DECORATED:
        define(reader, tree, &(const char *){NULL});
        break;
    case FSH_TREE_NAMESPACE:
        fsh_namespace_define(reader, tree);
        break;
    case FSH_TREE_ALIAS:
        fsh_alias_define(reader, tree);
        break;
    case FSH_TREE_INITIALIZE:
        fsh_record_initialize(reader, fsh_child(tree, 0));
        break;
    case FSH_TREE_DELETE:
        fsh_reader_delete(reader, fsh_child(tree, 0));
        break;
    case FSH_TREE_OUTER:
        share_outer(reader, tree);
        break;
    case FSH_TREE_YIELD:
        yield(reader, tree);
        break;
    case FSH_TREE_DIRECTIVE:
        execute_directive(reader, tree);
        break;
    default:
        execute_simple(reader, tree);
    }
    return FSH_FLOW_ON;
}

FshFlow fsh_reader_execute(FshReader *reader, const FshTree *tree)
{
    if (!fsh_reader_descends(reader)) {
        reader->returned = fsh_temporary(fsh_term_failure(reader));
        return FSH_FLOW_RETURN;
    }
    reader->draft->position = tree->lexeme->position;
    FshFlow flow = execute(reader, tree);
    reader->depth--;
    return flow;
}
