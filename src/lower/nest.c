#include "lower/nest.h"

#include "idmodel/extents.h"
#include "idmodel/parallel_types.h"
#include "lower/diagnose.h"
#include "lower/order.h"

/* Loops are nodes 0 to n - 1, and the ops follow. */
typedef struct {
    FshLowering *lowering;
    FshKernelPlan *kernel;
    FshArena *scratch;
    GHashTable *numbers; /* of each FshNest */
    FSH_LIST(FshNest *) nodes;
} Tree;

static void add_node(Tree *tree, FshNest *nest)
{
    g_hash_table_insert(tree->numbers, nest, GINT_TO_POINTER(tree->nodes.count));
    FSH_PUSH(tree->scratch, tree->nodes, nest);
}

static int number_of(const Tree *tree, const FshNest *nest)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(tree->numbers, nest));
}

static FshNest *node_at(const Tree *tree, int number)
{
    g_assert(number < tree->nodes.count && tree->nodes.items);
    return tree->nodes.items[number];
}

static FshLoop *new_loop(Tree *tree)
{
    FshLoop *loop = FSH_NEW(tree->lowering->arena, FshLoop);
    loop->nest.loop = loop;
    loop->kernel = tree->kernel;
    loop->index = fsh_sym_index_zero(tree->kernel->sym_pool);
    return loop;
}

bool fsh_loop_is_shared(const FshLoop *loop)
{
    return FSH_ANY(axis, loop->members,
                   axis->tensor->definition != loop->members.items[0]->tensor->definition);
}

static void promote(FshLowering *lowering, FshLoop *loop)
{
    FshSymIndexPool *sym_pool = loop->kernel->sym_pool;
    const FshAxis *axis = loop->members.items[0];
    loop->promoted = fsh_promotion(lowering->model, axis);
    if (!loop->promoted)
        return;

    loop->type = fsh_spread_parallel_type(lowering->model, axis);
    loop->extent = fsh_unified_extent(lowering->model, loop->promoted->extent);
    if (loop->promoted->kind != FSH_AXIS_BROADCAST && !fsh_is_literal(loop->extent, 1))
        loop->index = fsh_is_hardware_type(loop->type)
                          ? fsh_sym_index_hardware(sym_pool, loop->type)
                          : fsh_sym_index_loop(sym_pool, loop);
}

static void find_loops(Tree *tree)
{
    FshLowering *lowering = tree->lowering;
    const FshValGraph *graph = fsh_id_model_graph(lowering->model, FSH_MODE_LOOP);
    g_autoptr(GHashTable) by_group = g_hash_table_new(NULL, NULL);
    FSH_EACH (plan, tree->kernel->plans) {
        FshAxisList axes = plan->tensor->loop;
        plan->loops = FSH_NEW_ARRAY(lowering->arena, FshLoop *, axes.count);
        for (int i = 0; i < axes.count; i++) {
            void *group = GINT_TO_POINTER(fsh_group_of(graph, axes.items[i]));
            FshLoop *loop = g_hash_table_lookup(by_group, group);
            if (!loop) {
                loop = new_loop(tree);
                g_hash_table_insert(by_group, group, loop);
                FSH_PUSH(lowering->arena, tree->kernel->loops, loop);
                add_node(tree, &loop->nest);
            }
            FSH_PUSH(lowering->arena, loop->members, axes.items[i]);
            plan->loops[i] = loop;
        }
    }
}

static void diagnose_loop(FshLowering *lowering, FshCauseKind kind, const FshAxis *axis,
                          const FshAxis *other)
{
    fsh_add_diagnosis(lowering, (FshDiagnosis){kind, axis->tensor, .axes = {axis, other}});
    fsh_mend_by_unsharing(lowering, axis);
}

static bool check_loop(FshLowering *lowering, const FshLoop *loop)
{
    for (int i = 1; i < loop->members.count; i++) {
        const FshAxis *a = loop->members.items[i - 1];
        const FshAxis *b = loop->members.items[i];
        if (a->tensor == b->tensor) {
            diagnose_loop(lowering, FSH_CAUSE_SAME_LOOP, a, b);
            return false;
        }
    }
    if (!loop->promoted)
        diagnose_loop(lowering, FSH_CAUSE_NO_PROMOTION, loop->members.items[0], NULL);
    return loop->promoted;
}

static bool is_vector_loop(const FshLoop *loop)
{
    return loop->type == FSH_VECTORIZE || loop->type == FSH_BULK;
}

/* A vector is moved in one piece, so its loop goes inside the tensor's other private ones. */
static FshLoopList nesting_order(FshArena *arena, const FshTensorPlan *plan)
{
    int count = plan->tensor->loop.count;
    int first_private = count;
    while (first_private > 0 && !fsh_loop_is_shared(plan->loops[first_private - 1]))
        first_private--;
    FshLoopList order = {0};
    for (int i = 0; i < count; i++)
        if (i < first_private || !is_vector_loop(plan->loops[i]))
            FSH_PUSH(arena, order, plan->loops[i]);
    for (int i = first_private; i < count; i++)
        if (is_vector_loop(plan->loops[i]))
            FSH_PUSH(arena, order, plan->loops[i]);
    return order;
}

/* Opening one loop of the cycle may be enough. */
static bool diagnose_cycle(Tree *tree, FshIntList cycle, FshCauseKind kind)
{
    int known = tree->lowering->mend_count;
    FSH_EACH (node, cycle) {
        const FshLoop *loop = node_at(tree, node)->loop;
        if (loop && tree->lowering->mend_count == known)
            diagnose_loop(tree->lowering, kind, loop->members.items[0], NULL);
    }
    return false;
}

/* Each tensor orders its own loops. A loop's parent is the last of those ordered before it, and the
 * others then go around that parent, so that every op's loops lie on one path. */
static bool find_parents(Tree *tree)
{
    FshKernelPlan *kernel = tree->kernel;
    int count = kernel->loops.count;
    FshIntList *outer = FSH_NEW_ARRAY(tree->scratch, FshIntList, count);
    FSH_EACH (plan, kernel->plans) {
        FshLoopList order = nesting_order(tree->scratch, plan);
        for (int i = 1; i < order.count; i++)
            FSH_PUSH(tree->scratch, outer[number_of(tree, &order.items[i]->nest)],
                     number_of(tree, &order.items[i - 1]->nest));
        plan->nest->parent = order.count ? FSH_LAST(order) : kernel->root;
    }
    FshIntList order;
    if (!fsh_order_nodes(tree->scratch, outer, count, &order))
        return diagnose_cycle(tree, order, FSH_CAUSE_NESTING_CYCLE);

    int *rank = FSH_NEW_ARRAY(tree->scratch, int, count);
    for (int i = 0; i < count; i++)
        rank[order.items[i]] = i;
    for (int i = count - 1; i >= 0; i--) {
        int parent = -1;
        FSH_EACH (candidate, outer[order.items[i]])
            if (parent < 0 || rank[candidate] > rank[parent])
                parent = candidate;
        FSH_EACH (candidate, outer[order.items[i]])
            if (candidate != parent)
                FSH_PUSH(tree->scratch, outer[parent], candidate);
        kernel->loops.items[order.items[i]]->nest.parent =
            parent < 0 ? kernel->root : kernel->loops.items[parent];
    }
    FSH_EACH (node, order) {
        FshNest *nest = node_at(tree, node);
        nest->depth = nest->parent->nest.depth + 1;
    }
    FSH_EACH (plan, kernel->plans)
        plan->nest->depth = plan->nest->parent->nest.depth + 1;
    return true;
}

/* Numbers the nodes again, in the order that their first ops come in. */
static void number_by_first_op(Tree *tree)
{
    g_hash_table_remove_all(tree->numbers);
    tree->nodes.count = 0;
    FSH_EACH (plan, tree->kernel->plans)
        for (FshNest *nest = plan->nest;
             nest->parent && !g_hash_table_contains(tree->numbers, nest);
             nest = &nest->parent->nest)
            add_node(tree, nest);
}

static bool sort_children(Tree *tree)
{
    number_by_first_op(tree);
    FshIntList *earlier = FSH_NEW_ARRAY(tree->scratch, FshIntList, tree->nodes.count);
    FSH_EACH (plan, tree->kernel->plans) {
        FSH_EACH (operand, plan->tensor->definition->operands) {
            FshTensorPlan *producer =
                operand.tensor ? fsh_plan(tree->lowering, operand.tensor) : NULL;
            if (!producer || producer->kernel != tree->kernel)
                continue;
            FshLoop *common = fsh_common_loop(producer->nest->parent, plan->nest);
            FSH_PUSH(tree->scratch, earlier[number_of(tree, fsh_child_towards(common, plan->nest))],
                     number_of(tree, fsh_child_towards(common, producer->nest)));
        }
    }
    FshIntList order;
    if (!fsh_order_nodes(tree->scratch, earlier, tree->nodes.count, &order))
        return diagnose_cycle(tree, order, FSH_CAUSE_ORDER_CYCLE);
    FSH_EACH (node, order) {
        FshNest *nest = node_at(tree, node);
        FSH_PUSH(tree->lowering->arena, nest->parent->children, nest);
    }
    return true;
}

bool fsh_build_nest(FshLowering *lowering)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Tree tree = {lowering, lowering->kernel, scratch, numbers, {0}};
    tree.kernel->root = new_loop(&tree);
    find_loops(&tree);
    bool holds = true;
    FSH_EACH (loop, tree.kernel->loops) {
        promote(lowering, loop);
        holds &= check_loop(lowering, loop);
    }
    return holds && find_parents(&tree) && sort_children(&tree);
}

bool fsh_encloses(const FshLoop *loop, const FshNest *nest)
{
    while (nest->depth > loop->nest.depth)
        nest = &nest->parent->nest;
    return nest == &loop->nest;
}

FshLoop *fsh_common_loop(FshLoop *loop, const FshNest *nest)
{
    while (&loop->nest != nest) {
        if (nest->depth >= loop->nest.depth)
            nest = &nest->parent->nest;
        else
            loop = loop->nest.parent;
    }
    return loop;
}

FshNest *fsh_child_towards(const FshLoop *loop, FshNest *nest)
{
    while (nest->parent != loop)
        nest = &nest->parent->nest;
    return nest;
}

FshLoopList fsh_loops_between(FshArena *arena, const FshLoop *outer, const FshNest *nest)
{
    int count = nest->depth - outer->nest.depth - 1;
    FshLoopList loops = {FSH_NEW_ARRAY(arena, FshLoop *, count), count, count};
    for (int i = count - 1; i >= 0; i--) {
        loops.items[i] = nest->parent;
        nest = &nest->parent->nest;
    }
    return loops;
}

int fsh_nest_position(const FshTensorPlan *plan, const FshLoop *loop)
{
    for (int i = 0; i < plan->tensor->loop.count; i++)
        if (plan->loops[i] == loop)
            return i;
    return -1;
}

bool fsh_loop_is_in_traversal(const FshTensorPlan *plan, const FshLoop *loop)
{
    int position = fsh_nest_position(plan, loop);
    return position >= 0 && plan->traversal.slots[position];
}
