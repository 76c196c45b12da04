/* Follows a paste's loops, and makes an endless one run out of fuel soon. */
#include "import/reader.h"

enum { SHORT_LOOP = 64 };

static int progress_of(const FshReader *reader)
{
    return reader->draft->import.statements.count + reader->declaration_count;
}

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

/* False if it was given up before its end. */
static bool follow(FshReader *reader, const FshTree *tree, FshFlow *flow)
{
    bool is_counted = tree->kind == FSH_TREE_FOR_EACH;
    FshTerm *list = is_counted ? fsh_reader_evaluate(reader, fsh_child(tree, 1)) : NULL;
    int progress = progress_of(reader);
    int trusted = trusted_trips(reader, tree);
    for (int trip = 0; *flow != FSH_FLOW_BREAK && *flow != FSH_FLOW_RETURN; trip++) {
        int walks = reader->draft->walk_count;
        FshTerm *control = list ? list : fsh_reader_evaluate(reader, fsh_child(tree, 0));
        if (list && list->kind <= FSH_TERM_WORD && tree->touches_fusion && !reader->has_begun) {
            fsh_draft_note(reader->draft, "what this loops over is not in the paste; read it once");
            fsh_reader_assign(reader, fsh_child(tree, 0), fsh_term(reader, FSH_TERM_UNKNOWN, ""));
            *flow = fsh_reader_execute(reader, fsh_child(tree, 2));
            return false;
        }
        if (control->kind != (list ? FSH_TERM_LIST : FSH_TERM_NUMBER)) {
            fsh_reader_pass_over(reader, tree, "what it loops over is not a constant");
            return false;
        }
        if (list ? trip >= list->items.count : !fsh_term_is_true(control))
            break;
        /* A long loop that leaves the fusion alone checks results or times runs. */
        if (trip == SHORT_LOOP && !tree->touches_fusion && progress == progress_of(reader))
            return false;
        if (list)
            fsh_reader_assign(reader, fsh_child(tree, 0), list->items.items[trip]);
        *flow = fsh_reader_execute(reader, fsh_child(tree, list ? 2 : 1));
        if (!list)
            fsh_reader_execute(reader, fsh_child(tree, 2));
        if (trip >= trusted)
            charge_walks(reader, reader->draft->walk_count - walks);
    }
    return reader->fuel >= 0;
}

FshFlow fsh_reader_loop(FshReader *reader, const FshTree *tree)
{
    bool had_most_fuel = reader->fuel > reader->full_fuel / 2;
    FshFlow flow = FSH_FLOW_ON;
    bool has_ended = follow(reader, tree, &flow);
    if (reader->is_surveying && has_ended)
        g_hash_table_add(reader->survey->ending_loops, (void *)tree);
    else if (reader->is_surveying)
        g_hash_table_remove(reader->survey->ending_loops, tree);
    if (reader->fuel < 0 && had_most_fuel && !reader->endless_loop)
        reader->endless_loop = tree;
    return flow == FSH_FLOW_RETURN ? flow : FSH_FLOW_ON;
}
