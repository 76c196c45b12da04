#include "nvfuser/source/branch.h"

#include "nvfuser/source/assign.h"
#include "nvfuser/source/execute.h"
#include "nvfuser/source/harness.h"
#include "nvfuser/source/reader.h"

static void execute_maybe(FshReader *reader, const FshTree *chooser, FshTerm *cause,
                          const FshTree *branch)
{
    reader->draft->position = chooser->lexeme->position;
    fsh_doubt_execute(reader, cause, branch);
}

/* A branch that ends the program builds no fusion, so the fusion is that of the other. */
FshFlow fsh_reader_choose(FshReader *reader, const FshTree *tree)
{
    FshTerm *condition = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    FshTruth truth = fsh_term_truth(reader, condition);
    for (int i = 1; i <= 2; i++) {
        FshEnding ending = fsh_harness_ending(fsh_child(tree, i));
        if (ending == FSH_SKIPS ||
            (ending == FSH_FAILS && truth == FSH_MAYBE && !reader->try_depth))
            return fsh_reader_execute(reader, fsh_child(tree, 3 - i));
    }
    if (truth != FSH_MAYBE)
        return fsh_reader_execute(reader, fsh_child(tree, truth ? 1 : 2));
    execute_maybe(reader, tree, condition, fsh_child(tree, 1));
    execute_maybe(reader, tree, condition, fsh_child(tree, 2));
    return FSH_FLOW_ON;
}

FshFlow fsh_reader_switch(FshReader *reader, const FshTree *tree)
{
    FshTerm *value = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    FshTreeList statements = fsh_child(tree, 1)->children;
    int chosen = statements.count;
    FshTerm *cause = NULL;
    for (int i = 0; i < statements.count; i++) {
        const FshTree *label = statements.items[i];
        if (label->kind == FSH_TREE_UNREAD)
            cause = fsh_term_unknown(reader, "a line of this `switch` cannot be read");
        if (label->kind != FSH_TREE_CASE)
            continue;
        FshTerm *is_equal =
            label->children.count
                ? fsh_fold_constants(reader, "==", value,
                                     fsh_reader_evaluate(reader, fsh_child(label, 0)))
                : NULL;
        chosen = !is_equal || fsh_term_is_true(is_equal) ? i : chosen;
        if (fsh_term_is_true(is_equal)) {
            cause = NULL;
            break;
        }
        cause = fsh_term_is(is_equal, FSH_TERM_UNKNOWN) ? is_equal : cause;
    }
    if (!cause) {
        FshDoubt outer = fsh_doubt_mark(reader);
        return fsh_doubt_land(reader, outer, fsh_execute_from(reader, statements, chosen),
                              FSH_FLOW_BREAK);
    }
    for (int i = 0; i < statements.count && reader->fuel >= 0; i++)
        if (statements.items[i]->kind == FSH_TREE_CASE || i == 0) {
            reader->draft->position = tree->lexeme->position;
            FshDoubt outer = fsh_doubt_begin(reader, cause);
            fsh_doubt_land(reader, outer, fsh_execute_from(reader, statements, i), FSH_FLOW_BREAK);
        }
    return FSH_FLOW_ON;
}

typedef struct {
    FshReader *reader;
    FshTreeList names; /* that the pattern captures, with their values */
    FshTermList values;
} Matching;

static FshTruth matches(Matching *matching, const FshTree *pattern, FshTerm *value);

static void capture(Matching *matching, const FshTree *name, FshTerm *value)
{
    if (!strcmp(name->name, "_"))
        return;
    FSH_PUSH(matching->reader->arena, matching->names, name);
    FSH_PUSH(matching->reader->arena, matching->values, value);
}

/* Any name in a pattern that is not followed may capture any part of the value. */
static FshTruth may_match(Matching *matching, const FshTree *pattern, FshTerm *value)
{
    if (pattern->kind == FSH_TREE_NAME && !fsh_is_among(pattern->name, "None True False"))
        capture(matching, pattern,
                fsh_term_unknown_from(matching->reader, FSH_TERMS(value),
                                      "this pattern is not followed"));
    for (int i = pattern->kind == FSH_TREE_CALL;
         i < pattern->children.count && pattern->kind != FSH_TREE_MEMBER; i++)
        may_match(matching, fsh_child(pattern, i), value);
    return FSH_MAYBE;
}

static FshTruth matches_sequence(Matching *matching, const FshTree *pattern, FshTerm *list)
{
    if (fsh_term_is_open(list) || *pattern->name == '{')
        return may_match(matching, pattern, list);
    int spare = list->items.count - pattern->children.count;
    bool has_star = FSH_ANY(part, pattern->children, part->kind == FSH_TREE_SPREAD);
    if (list->kind != FSH_TERM_LIST || list->container > FSH_TUPLE ||
        (has_star ? spare < -1 : spare))
        return FSH_NO;
    FshTruth all = FSH_YES;
    int next = 0;
    FSH_EACH (part, pattern->children) {
        int count = part->kind == FSH_TREE_SPREAD ? spare + 1 : 1;
        if (next + count > list->items.count)
            return FSH_NO;
        FshTruth one = FSH_YES;
        if (part->kind == FSH_TREE_SPREAD)
            capture(matching, fsh_child(part, 0),
                    fsh_term_container(matching->reader, FSH_PYTHON_LIST,
                                       (FshTermList){list->items.items + next, count, count}));
        else if ((one = matches(matching, part, list->items.items[next])) == FSH_NO)
            return FSH_NO;
        all = MAX(all, one);
        next += count;
    }
    return all;
}

static FshTruth matches(Matching *matching, const FshTree *pattern, FshTerm *value)
{
    FshReader *reader = matching->reader;
    bool is_name = pattern->kind == FSH_TREE_NAME;
    if (is_name && !fsh_is_among(pattern->name, "None True False")) {
        capture(matching, pattern, value);
        return FSH_YES;
    }
    if (pattern->kind == FSH_TREE_LIST)
        return matches_sequence(matching, pattern, value);
    if (pattern->kind == FSH_TREE_CALL)
        return may_match(matching, pattern, value);
    if (pattern->kind != FSH_TREE_OPERATOR || !fsh_is_among(pattern->name, "| as"))
        return fsh_term_truth(reader, fsh_fold_constants(reader, is_name ? "is" : "==", value,
                                                         fsh_reader_evaluate(reader, pattern)));
    FshTruth first = matches(matching, fsh_child(pattern, 0), value);
    if (*pattern->name == 'a')
        capture(matching, fsh_child(pattern, 1), value);
    if (*pattern->name == 'a' || first == FSH_YES)
        return first;
    return first == FSH_NO ? matches(matching, fsh_child(pattern, 1), value)
                           : may_match(matching, pattern, value);
}

/* Once one case may have been taken, all the later ones only may be. */
FshFlow fsh_reader_match(FshReader *reader, const FshTree *tree)
{
    FshTerm *value = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    FshTerm *cause = NULL;
    for (int i = 1; i < tree->children.count; i++) {
        const FshTree *each = fsh_child(tree, i);
        Matching matching = {.reader = reader};
        reader->draft->position = each->lexeme->position;
        FshTruth truth = matches(&matching, fsh_child(each, 0), value);
        if (truth == FSH_NO)
            continue;
        if (truth == FSH_MAYBE && !cause)
            cause = fsh_term_unknown_from(reader,
                                          FSH_TERMS(value, fsh_term_find_unknown(reader, value)),
                                          "this pattern is not followed");
        FshDoubt outer = cause ? fsh_doubt_begin(reader, cause) : fsh_doubt_mark(reader);
        for (int j = 0; j < matching.names.count; j++)
            fsh_reader_assign(reader, matching.names.items[j], matching.values.items[j]);
        FshTerm *guard = fsh_reader_evaluate(reader, fsh_child(each, 1));
        truth = fsh_term_truth(reader, guard);
        FshFlow flow =
            truth == FSH_YES ? fsh_reader_execute(reader, fsh_child(each, 2)) : FSH_FLOW_ON;
        if (truth == FSH_MAYBE)
            execute_maybe(reader, each, guard, fsh_child(each, 2));
        flow = fsh_doubt_land(reader, outer, flow, 0);
        if (truth == FSH_YES && !cause)
            return flow;
        cause = truth == FSH_MAYBE && !cause ? guard : cause;
    }
    return FSH_FLOW_ON;
}

/* The fusion is the one that is built if nothing is raised, unless a handler makes another. */
FshFlow fsh_reader_try(FshReader *reader, const FshTree *tree)
{
    FshTreeList handlers = fsh_child(tree, 1)->children;
    reader->try_depth += handlers.count > 0;
    FshFlow flow = fsh_reader_execute(reader, fsh_child(tree, 0));
    reader->try_depth -= handlers.count > 0;
    FSH_EACH (handler, handlers)
        if (!fsh_harness_ending(handler)) {
            reader->draft->position = tree->lexeme->position;
            execute_maybe(reader, tree, fsh_term_unknown(reader, "exceptions are not followed"),
                          handler);
        }
    if (flow == FSH_FLOW_ON)
        flow = fsh_reader_execute(reader, fsh_child(tree, 2));
    FshLvalue returned = reader->returned;
    if (!(reader->doubt.jumps & FSH_FLOW_RETURN))
        reader->returned = (FshLvalue){0};
    FshFlow last = fsh_reader_execute(reader, fsh_child(tree, 3));
    reader->returned = reader->returned.value ? reader->returned : returned;
    return last ? last : flow;
}
