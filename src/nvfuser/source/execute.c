#include "nvfuser/source/execute.h"

#include "nvfuser/calls/unknown.h"
#include "nvfuser/identifier.h"
#include "nvfuser/source/assign.h"
#include "nvfuser/source/branch.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/harness.h"
#include "nvfuser/source/loop.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"
#include "steps/table.h"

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
    /* `export` keeps in comments what a format cannot say. They may schedule, and do nothing else.
     */
    FshStepKind kind;
    if (!word ||
        (!fsh_find_step_kind(word, statement->expression, &kind) && strcmp(word, "rename") != 0))
        fsh_reader_stop(reader, "an `fsh:` comment may only be a scheduling step");
    else if (!reader->is_surveying && !reader->draft->import.problems.count)
        fsh_draft_text(reader->draft, FSH_DRAFT_SCHEDULES, "%s", tree->name);
}

static FshFlow execute_block(FshReader *reader, const FshTree *tree)
{
    FshFlow flow = FSH_FLOW_ON;
    for (int i = 0; i < tree->children.count && flow == FSH_FLOW_ON; i++)
        flow = fsh_reader_execute(reader, fsh_child(tree, i));
    return flow;
}

/* A FusionGuard ends with its scope. */
static FshFlow execute_scope(FshReader *reader, const FshTree *tree)
{
    FshScope *outer = reader->scope;
    FshPastedFusion *guard = reader->guard;
    reader->scope = fsh_scope_new(reader, FSH_SCOPE_BLOCK, outer);
    FshFlow flow = execute_block(reader, tree);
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
        return execute_block(reader, tree);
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
        return fsh_reader_loop(reader, tree);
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
