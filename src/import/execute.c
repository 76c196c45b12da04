/* Follows statements, and keeps track of the lines that did nothing for the fusion. */
#include <string.h>

#include "import/reader.h"

enum { SCOPE_FUEL = 8, FREE_TARGETS = 8 };

/* `export` keeps in comments what a format cannot say. They may schedule, and do nothing else. */
static const char directive_words[] =
    "split merge reorder parallelize pad_to_warp propagate parallelize_like inline_at "
    "inline_all_at set_loop copy_kind rename "
    "inline_most memory set_allocation circular_buffer pad_shared swizzle segment tensor_cores "
    "cache_after cache_before cache_fork recompute rfactor";

FshScope *fsh_scope_new(FshReader *reader, FshScope *outer)
{
    fsh_reader_spends(reader, SCOPE_FUEL);
    FshScope scope = {fsh_arena_table(reader->arena, g_str_hash, g_str_equal), outer};
    return fsh_arena_copy(reader->arena, &scope, sizeof scope);
}

FshTerm *fsh_scope_find(const FshScope *scope, const char *name)
{
    FshTerm *term = NULL;
    for (; scope && !term; scope = scope->outer)
        term = g_hash_table_lookup(scope->terms, name);
    return term;
}

void fsh_scope_bind(FshScope *scope, const char *name, FshTerm *value)
{
    g_hash_table_insert(scope->terms, (char *)name, value);
}

static void survey_value(FshReader *reader, FshTerm *value)
{
    if (value->kind == FSH_TERM_ARRAY)
        FSH_PUSH(reader->arena, reader->survey->arrays, value);
    if (value->kind == FSH_TERM_LIST)
        FSH_PUSH(reader->arena, reader->survey->lists, value);
}

void fsh_reader_assign(FshReader *reader, const FshTree *target, FshTerm *value)
{
    int64_t at;
    if (reader->is_surveying)
        survey_value(reader, value);
    if (target->kind == FSH_TREE_NAME) {
        fsh_scope_bind(reader->scope, target->name, value);
    } else if (target->kind == FSH_TREE_MEMBER) {
        fsh_scope_bind(reader->attributes, target->name, value);
    } else if (target->kind == FSH_TREE_INDEX && target->children.count == 2) {
        FshTerm *list = fsh_reader_evaluate(reader, fsh_child(target, 0));
        if (fsh_term_as_integer(fsh_reader_evaluate(reader, fsh_child(target, 1)), &at) &&
            at >= -list->items.count && at < list->items.count)
            list->items.items[at < 0 ? at + list->items.count : at] = value;
    } else if (target->kind == FSH_TREE_LIST) {
        /* Each target takes memory, and the statement's own fuel covers only a few. */
        fsh_reader_spends(reader, MAX(target->children.count - FREE_TARGETS, 0));
        for (int i = 0; i < target->children.count; i++) {
            FshTerm *part = fsh_term(reader, FSH_TERM_UNKNOWN, "");
            part->cause = value;
            fsh_reader_assign(reader, fsh_child(target, i),
                              i < value->items.count ? value->items.items[i] : part);
        }
    }
}

static FshTerm *instantiate(FshReader *reader, const FshTerm *class, FshArguments arguments)
{
    static const char *const methods[] = {"__init__", "definition", "schedule"};
    FshTerm *self = fsh_term(reader, FSH_TERM_WORD, "self");
    FshArguments all = {0};
    fsh_add_argument(reader, &all, "", self);
    for (int i = 0; i < arguments.values.count; i++)
        fsh_add_argument(reader, &all, arguments.keywords.items[i], arguments.values.items[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        FshTerm *method = g_hash_table_lookup(class->scope->terms, methods[i]);
        if (fsh_term_is(method, FSH_TERM_FUNCTION))
            fsh_reader_invoke(reader, method, all);
    }
    return self;
}

FshTerm *fsh_reader_invoke(FshReader *reader, const FshTerm *function, FshArguments arguments)
{
    if (function->kind == FSH_TERM_CLASS)
        return instantiate(reader, function, arguments);
    FshReader caller = *reader;
    reader->scope = fsh_scope_new(reader, function->scope);
    reader->targets = (FshTextList){0};
    FshTreeList parameters = fsh_child(function->tree, 0)->children;
    for (int i = 0; i < parameters.count && fsh_reader_spends(reader, 1); i++) {
        const FshTree *parameter = parameters.items[i];
        FshTerm *value = fsh_argument(&arguments, i, parameter->name);
        if (!value && parameter->kind == FSH_TREE_KEYWORD)
            value = fsh_reader_evaluate(reader, fsh_child(parameter, 0));
        if (value)
            fsh_scope_bind(reader->scope, parameter->name, value);
    }
    bool has_returned = fsh_reader_execute(reader, fsh_child(function->tree, 1)) == FSH_FLOW_RETURN;
    reader->scope = caller.scope;
    reader->targets = caller.targets;
    reader->stem = caller.stem;
    reader->effect_count++;
    return has_returned ? reader->returned : fsh_term_none(reader);
}

static void mark_lines(FshReader *reader, const FshTree *tree, bool did_something)
{
    int first = tree->lexeme->position.line;
    for (int line = first; line <= tree->last_line && fsh_reader_spends(reader, 1); line++)
        if (did_something || !g_hash_table_contains(reader->lines, GINT_TO_POINTER(line)))
            g_hash_table_insert(reader->lines, GINT_TO_POINTER(line),
                                GINT_TO_POINTER(did_something));
}

void fsh_reader_pass_over(FshReader *reader, const FshTree *tree, const char *reason)
{
    reader->draft->position = tree->lexeme->position;
    mark_lines(reader, tree, false);
    if (tree->touches_fusion && !fsh_reader_is_idle(reader))
        fsh_draft_note(reader->draft, "skipped this, though it may change the fusion: %s", reason);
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
    for (int i = 0;
         target->kind == FSH_TREE_LIST && i < MIN(target->children.count, value->items.count); i++)
        give_names(reader, fsh_child(target, i), value->items.items[i]);
    if (!value->lacks_name || target->kind != FSH_TREE_NAME || !strcmp(target->name, "_"))
        return;
    const char *name = fsh_draft_name(reader->draft, target->name);
    value->lacks_name = false;
    if (fsh_draft_try(reader->draft, "rename %s %s", value->text, name))
        value->text = name;
}

static void execute_simple(FshReader *reader, const FshTree *tree)
{
    int effects = reader->effect_count;
    reader->stem = "t";
    if (tree->kind == FSH_TREE_ASSIGN)
        name_results(reader, fsh_child(tree, 0));
    FshTerm *value = fsh_reader_evaluate(reader, tree);
    reader->targets = (FshTextList){0};
    if (tree->kind == FSH_TREE_ASSIGN && value->kind == FSH_TERM_FUNCTION)
        return;
    if (tree->kind == FSH_TREE_ASSIGN && !reader->prefix)
        give_names(reader, fsh_child(tree, 0), value);
    bool is_kept = tree->kind == FSH_TREE_ASSIGN && value->kind > FSH_TERM_UNKNOWN;
    if (tree->kind != FSH_TREE_NAME)
        mark_lines(reader, tree, is_kept || reader->effect_count > effects);
    if (tree->kind == FSH_TREE_ASSIGN || reader->is_surveying)
        return;
    for (FshTerm *link = value; link && fsh_reader_spends(reader, 1); link = link->cause)
        if (link->is_unsupported && !link->is_reported) {
            reader->draft->position = link->position;
            fsh_draft_note(reader->draft, "skipped `%s`, which is not supported", link->text);
        }
}

static FshFlow execute_choice(FshReader *reader, const FshTree *tree)
{
    FshTerm *condition = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    if (condition->kind <= FSH_TERM_WORD)
        fsh_reader_pass_over(reader, fsh_child(tree, 1), "its condition is not a constant");
    return fsh_reader_execute(reader, fsh_child(tree, fsh_term_is_true(condition) ? 1 : 2));
}

static void execute_class(FshReader *reader, const FshTree *tree)
{
    FshTerm *class = fsh_term(reader, FSH_TERM_CLASS, tree->name);
    class->tree = tree;
    FSH_PUSH(reader->arena, reader->functions, class);
    fsh_scope_bind(reader->scope, tree->name, class);
    class->scope = reader->scope = fsh_scope_new(reader, reader->scope);
    fsh_reader_execute(reader, fsh_child(tree, 0));
    reader->scope = class->scope->outer;
}

static void execute_directive(FshReader *reader, const FshTree *tree)
{
    if (fsh_reader_is_idle(reader))
        return;
    const FshStatement *statement =
        fsh_parse_statement(reader->arena, tree->name, (FshPosition){1, 1}, NULL);
    const char *word = !statement               ? NULL
                       : statement->expression  ? statement->expression->name
                       : statement->words.count ? statement->words.items[0].text
                                                : NULL;
    if (word && !statement->expression && !strcmp(word, "symbols"))
        reader->symbols = statement;
    else if (word && fsh_is_among(word, directive_words))
        fsh_draft_schedule(reader->draft, "%s", tree->name);
    else
        fsh_draft_note(reader->draft, "skipped an `fsh:` comment that is not a scheduling step");
}

/* After an assignment that cannot be read, the old value would be a wrong one. */
static void forget_assigned_number(FshReader *reader, const FshLexeme *first)
{
    if (first->kind == FSH_LEXEME_NAME && fsh_lexeme_assigns(first + 1) &&
        fsh_term_is(fsh_scope_find(reader->scope, first->text), FSH_TERM_NUMBER))
        fsh_scope_bind(reader->scope, first->text, fsh_term(reader, FSH_TERM_UNKNOWN, ""));
}

static FshFlow execute(FshReader *reader, const FshTree *tree)
{
    FshFlow flow = FSH_FLOW_ON;
    switch (tree->kind) {
    case FSH_TREE_BLOCK:
        for (int i = 0; i < tree->children.count && flow == FSH_FLOW_ON; i++)
            flow = fsh_reader_execute(reader, fsh_child(tree, i));
        return flow;
    case FSH_TREE_CHOICE:
        return execute_choice(reader, tree);
    case FSH_TREE_FOR_EACH:
    case FSH_TREE_WHILE:
        return fsh_reader_loop(reader, tree);
    case FSH_TREE_RETURN:
        reader->returned = fsh_reader_evaluate(reader, fsh_child(tree, 0));
        return FSH_FLOW_RETURN;
    case FSH_TREE_BREAK:
        return FSH_FLOW_BREAK;
    case FSH_TREE_CONTINUE:
        return FSH_FLOW_CONTINUE;
    case FSH_TREE_CLASS:
        execute_class(reader, tree);
        return flow;
    case FSH_TREE_DIRECTIVE:
        execute_directive(reader, tree);
        return flow;
    case FSH_TREE_UNREAD:
        /* Without its outputs a repro is cut off, and what it does define is still of use. */
        if (tree->touches_fusion && reader->dialect == FSH_PASTE_PYTHON && !reader->has_finished &&
            reader->survey->has_output)
            fsh_draft_problem(reader->draft, "this line cannot be read; is part of it missing?");
        fsh_reader_pass_over(reader, tree, "it cannot be read");
        forget_assigned_number(reader, tree->lexeme);
        return flow;
    default:
        execute_simple(reader, tree);
        return flow;
    }
}

FshFlow fsh_reader_execute(FshReader *reader, const FshTree *tree)
{
    if (!fsh_reader_spends(reader, 1)) {
        reader->returned = fsh_term_failure(reader);
        return FSH_FLOW_RETURN;
    }
    reader->draft->position = tree->lexeme->position;
    reader->depth++;
    FshFlow flow = execute(reader, tree);
    reader->depth--;
    return flow;
}
