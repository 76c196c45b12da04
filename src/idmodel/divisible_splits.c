/* Maps outer halves that cut one range into the same parts by different ways.
 *
 * The outer half of a divisible split numbers equal, consecutive parts of its input. So does the
 * outer half of a divisible split of that half, and an outer split of a merge cuts at the same
 * places as one of the merge's outer operand. Two such halves with as many parts have one index:
 *
 *   a split of a split            an outer split across a merge
 *
 *     30 -> [6, 5]                  [6, 5] -> 30
 *     6  -> [3, 2]                  30 -> [3, 10]
 *     30 -> [3, 10]                 6  -> [3, 2]       in both, the two 3s are mapped
 *
 * With a remainder the parts would differ in length, so a split counts only if it divides under
 * every binding. As in nvFuser, each rule runs once, over the groups as they were before it. */
#include "idmodel/divisible_splits.h"

#include "base/saturating.h"
#include "valgraph/unite.h"

/* An extent shares its parts, so as a tree it can be exponentially long. */
enum { MOST_OPERATIONS_SEARCHED = 64 };

static bool is_searched(const FshScalar *extent, FshOperator op)
{
    return extent->kind == FSH_SCALAR_OPERATION && extent->op == op &&
           extent->operation_count <= MOST_OPERATIONS_SEARCHED;
}

/* The greatest divisor of `factor` that is known to divide `extent`. */
static int64_t known_divisor(const FshScalar *extent, int64_t factor)
{
    if (extent->is_constant)
        return fsh_common_divisor(factor, fsh_size(extent) % factor);
    if (is_searched(extent, FSH_OP_MUL)) {
        int64_t first = known_divisor(extent->operands[0], factor);
        return first * known_divisor(extent->operands[1], factor / first);
    }
    if (is_searched(extent, FSH_OP_ADD) || is_searched(extent, FSH_OP_SUB))
        return known_divisor(extent->operands[1], known_divisor(extent->operands[0], factor));
    return 1;
}

static bool has_factor(const FshScalar *extent, const FshScalar *factor)
{
    return extent == factor ||
           (is_searched(extent, FSH_OP_MUL) &&
            (has_factor(extent->operands[0], factor) || has_factor(extent->operands[1], factor)));
}

static bool is_divisible_split(const FshTransform *split)
{
    if (split->kind != FSH_SPLIT)
        return false;
    const FshScalar *extent = split->inputs[0]->extent;
    int64_t factor = fsh_size(split->factor);
    if (!split->factor->is_constant)
        return has_factor(extent, split->factor);
    return factor > 0 && known_divisor(extent, factor) == factor;
}

typedef struct {
    FshArena *scratch;
    FshValGraph *graph;
    FshTransformList transforms; /* one of each group */
    FshTransformList *splits;    /* by group: the divisible ones among those, that take it */
    FshChain links;
} Rule;

static FshTransformList splits_of(const Rule *rule, const FshAxis *axis)
{
    return rule->splits[fsh_group_of(rule->graph, axis)];
}

static const FshScalar *parts_of(const Rule *rule, const FshTransform *split)
{
    return fsh_group_first(rule->graph, fsh_group_of(rule->graph, split->outputs[0]))->extent;
}

static void add_link(Rule *rule, FshLinkKind kind, const FshTransform *ours,
                     const FshTransform *theirs, const FshTransform *between)
{
    FSH_PUSH(rule->scratch, rule->links,
             (FshLink){ours->outputs[0], theirs->outputs[0], kind, .transforms = {ours, theirs},
                       .between = between});
}

static void find_splits_of_splits(Rule *rule, const FshTransform *first)
{
    if (!is_divisible_split(first))
        return;
    FshTransformList seconds = splits_of(rule, first->outputs[0]);
    FshTransformList singles = splits_of(rule, first->inputs[0]);
    FSH_EACH (second, seconds)
        FSH_EACH (single, singles)
            if (parts_of(rule, single) == parts_of(rule, second))
                add_link(rule, FSH_LINK_SPLIT_OF_SPLIT, second, single, first);
}

static void find_splits_across_merge(Rule *rule, const FshTransform *merge)
{
    if (merge->kind != FSH_MERGE)
        return;
    FshTransformList of_result = splits_of(rule, merge->outputs[0]);
    FshTransformList of_operand = splits_of(rule, merge->inputs[0]);
    FSH_EACH (after, of_result)
        FSH_EACH (before, of_operand)
            if (!after->factor_is_inner && !before->factor_is_inner &&
                after->factor == before->factor)
                add_link(rule, FSH_LINK_SPLIT_OF_MERGE, after, before, merge);
}

static void apply(FshValGraph *graph, void (*find)(Rule *rule, const FshTransform *between))
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    Rule rule = {
        .scratch = scratch,
        .graph = graph,
        .transforms = fsh_graph_transforms(scratch, graph),
        .splits = FSH_NEW_ARRAY(scratch, FshTransformList, graph->axis_capacity),
    };
    FSH_EACH (transform, rule.transforms)
        if (is_divisible_split(transform))
            FSH_PUSH(scratch, rule.splits[fsh_group_of(graph, transform->inputs[0])], transform);
    FSH_EACH (transform, rule.transforms)
        find(&rule, transform);
    FSH_EACH (link, rule.links)
        if (!fsh_mapped(graph, link.from, link.to))
            fsh_graph_map(graph, link);
}

void fsh_map_divisible_splits(FshValGraph *graph)
{
    apply(graph, find_splits_of_splits);
    apply(graph, find_splits_across_merge);
}
