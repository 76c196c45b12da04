#include "nvfuser/source/loop.h"

#include "nvfuser/source/assign.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/execute.h"
#include "nvfuser/source/reader.h"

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

FshFlow fsh_reader_loop(FshReader *reader, const FshTree *tree)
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
