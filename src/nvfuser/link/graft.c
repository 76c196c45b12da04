/* nvFuser does not schedule the fusion that it is given, but a copy that it has rewritten, cached
 * and cut. This file finds the steps that turn the user's fusion into that one, so that the
 * definition, and with it the reference, stays the user's.
 *
 * Each logged tensor gets an origin: the user's tensor that has its values. Names give most of
 * them, and the rest follow from consumers, since equal operations have equal operands. The tensors
 * of one origin form trees of copies. One of them is the user's tensor itself; `recompute` makes
 * the other roots, `cache_before` the tensors above it, and `cache_after` all others.
 *
 *     user                  log                  origin   place
 *     input X               T0                   X        X
 *                           T3 = set(T0)         X        T3 = cache_after(X, [T4])
 *     Y = sin(X)            T4 = sin(T3)         Y        T4 = cache_before(Y)
 *     output Y              T1 = set(T4)         Y        Y
 *
 * Origins are placed from the outputs back, so that a tensor's consumers have their places first.
 * Where nvFuser has rewritten operations, its tensors have no place, and the user's are orphans,
 * which are scheduled like a neighbour. */
#include "nvfuser/link/graft.h"

#include "base/limits.h"
#include "ir/copy_kind.h"
#include "ir/op_text.h"
#include "nvfuser/draft/restate.h"
#include "nvfuser/log/aten.h"
#include "nvfuser/spelling.h"
#include "schedule/segment.h"

typedef struct Node Node;
typedef FSH_LIST(Node *) NodeList;
struct Node {
    FshTensor *tensor;
    const char *logged_name;
    const FshTensor *origin;
    bool is_named;       /* by nvFuser, as its origin was in the export */
    bool is_stage;       /* of a reduction: made by rfactor, or a copy of such a one */
    Node *parent;        /* that it is a copy of, if that has the same origin */
    NodeList copies;     /* the converse */
    NodeList consumers;  /* all others, past any stages */
    FshTextList readers; /* the session's tensors that are to read it */
    const char *place;   /* its name in the session, or NULL */
};

typedef struct {
    FshGraftRequest request;
    FshDraft *draft;
    FshArena *arena;
    Node *nodes;           /* by the logged tensor's id */
    NodeList live;         /* in topological order */
    NodeList *groups;      /* by the origin's id */
    FshTensorList own;     /* the user's live tensors, in topological order */
    bool *is_aten;         /* by logged segment */
    GHashTable *segments;  /* see segment_of */
    GHashTable *scheduled; /* a session's tensor -> the logged one whose loops it has, or NULL */
    FshGraft result;
} Graft;

static Node *node_of(const Graft *graft, const FshTensor *tensor)
{
    return &graft->nodes[tensor->id];
}

static const FshTensor *first_operand(const FshTensor *tensor)
{
    const FshOp *op = tensor->definition;
    return op && op->operands.count ? op->operands.items[0].tensor : NULL;
}

/* What the tensor is a plain copy of, or NULL. */
static const FshTensor *copied(const FshTensor *tensor)
{
    return fsh_is_set(tensor->definition) && !tensor->has_root ? first_operand(tensor) : NULL;
}

/* Its definition, or that of its first stage. */
static const FshOp *whole_op(const Graft *graft, const FshTensor *tensor)
{
    while (first_operand(tensor) && node_of(graft, first_operand(tensor))->is_stage)
        tensor = first_operand(tensor);
    return tensor->definition;
}

/* ---- Origins ---- */

static bool have_same_type(const FshTensor *a, const FshTensor *b)
{
    int64_t shapes[2][FSH_MAX_RANK];
    int rank = fsh_tensor_shape(a, shapes[0]);
    return a->dtype == b->dtype && rank == fsh_tensor_shape(b, shapes[1]) &&
           !memcmp(shapes[0], shapes[1], sizeof(int64_t) * (size_t)rank);
}

/* nvFuser takes the cheaper maximum where a NaN reaches the result anyway. */
static FshOperator plain_operator(const FshOp *op)
{
    return op->op == FSH_OP_FMAX ? FSH_OP_MAXIMUM : op->op == FSH_OP_FMIN ? FSH_OP_MINIMUM : op->op;
}

static bool is_same_operation(const FshOp *a, const FshOp *b)
{
    return a && b && a->kind == b->kind && a->operands.count == b->operands.count &&
           plain_operator(a) == plain_operator(b);
}

static void offer(Node *node, const FshTensor *origin)
{
    if (origin && !node->origin && !node->is_stage && have_same_type(node->tensor, origin))
        node->origin = origin;
}

static void offer_to_operands(Graft *graft, const Node *node)
{
    const FshTensor *source = copied(node->tensor);
    const FshOp *op = whole_op(graft, node->tensor);
    const FshOp *own = node->origin->definition;
    if (source && !(node->is_named && copied(node->origin))) {
        offer(node_of(graft, source), node->origin);
    } else if (is_same_operation(op, own)) {
        for (int i = 0; i < op->operands.count; i++)
            if (op->operands.items[i].tensor)
                offer(node_of(graft, op->operands.items[i].tensor), own->operands.items[i].tensor);
        for (int i = 0; i < own->outputs.count; i++)
            offer(node_of(graft, node->tensor->definition->outputs.items[i]),
                  own->outputs.items[i]);
    }
}

static bool pair_boundaries(Graft *graft)
{
    const FshFusion *user = graft->request.user;
    const FshFusion *logged = graft->request.logged;
    if (logged->inputs.count < user->inputs.count || logged->outputs.count != user->outputs.count)
        return fsh_draft_stop(graft->draft, "its fusion has other inputs or outputs");
    for (int i = 0; i < user->inputs.count; i++)
        if (logged->inputs.items[i].tensor)
            node_of(graft, logged->inputs.items[i].tensor)->origin = user->inputs.items[i].tensor;
    for (int i = 0; i < user->outputs.count; i++)
        node_of(graft, logged->outputs.items[i])->origin = user->outputs.items[i];
    return true;
}

static void find_origins(Graft *graft)
{
    FSH_EACH (node, graft->live) {
        const FshTensor *tensor = node->tensor;
        const FshTensor *source = copied(tensor);
        node->is_stage = source ? node_of(graft, source)->is_stage
                                : tensor->has_root && tensor->definition &&
                                      fsh_op_has(tensor->definition, FSH_REDUCES);
        const FshTensor *known = g_hash_table_lookup(graft->request.known, node->logged_name);
        offer(node, known);
        node->is_named = known && known == node->origin;
    }
    for (int i = graft->live.count - 1; i >= 0; i--)
        if (graft->live.items[i]->origin)
            offer_to_operands(graft, graft->live.items[i]);
    FSH_EACH (node, graft->live)
        if (copied(node->tensor))
            offer(node, node_of(graft, copied(node->tensor))->origin);
}

static void build_trees(Graft *graft)
{
    FSH_EACH (node, graft->live) {
        const FshTensor *source = copied(node->tensor);
        const FshOp *op = whole_op(graft, node->tensor);
        if (node->origin)
            FSH_PUSH(graft->arena, graft->groups[node->origin->id], node);
        if (node->origin && source && node_of(graft, source)->origin == node->origin) {
            node->parent = node_of(graft, source);
            FSH_PUSH(graft->arena, node->parent->copies, node);
        } else if (op && !node->is_stage) {
            FSH_EACH (operand, op->operands)
                if (operand.tensor)
                    FSH_PUSH(graft->arena, node_of(graft, operand.tensor)->consumers, node);
        }
    }
}

/* ---- Places ---- */

/* The logged segment that a tensor of the session is for, or -1 if it is dead. */
static int segment_of(const Graft *graft, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(graft->segments, name)) - 1;
}

static void set_segment(Graft *graft, const char *name, int segment)
{
    g_hash_table_insert(graft->segments, (char *)name, GINT_TO_POINTER(segment + 1));
}

static int segment_of_op(const Graft *graft, const FshOp *op)
{
    int segment = -1;
    FSH_EACH (output, op->outputs)
        segment = MAX(segment, segment_of(graft, output->name));
    return segment;
}

/* Hands each of the session's consumers of `origin` to the tensor that it reads in the log. One
 * that reads none there gets a tensor that a stranger reads, in its own segment if possible. */
static void share_readers(Graft *graft, const FshTensor *origin, Node *principal)
{
    FshOpList uses = fsh_draft_tensor(graft->draft, origin->name)->uses;
    g_autoptr(GHashTable) use_of = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) read_by_use = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) read_in_segment = g_hash_table_new(NULL, NULL);
    FSH_EACH (use, uses)
        FSH_EACH (output, use->outputs)
            g_hash_table_insert(use_of, (char *)output->name, use);
    Node *last_resort = principal;
    FSH_EACH (node, graft->groups[origin->id])
        FSH_EACH (consumer, node->consumers) {
            FshOp *use = consumer->place ? g_hash_table_lookup(use_of, consumer->place) : NULL;
            if (use)
                g_hash_table_insert(read_by_use, use, node);
            else
                g_hash_table_insert(read_in_segment, GINT_TO_POINTER(consumer->tensor->segment),
                                    last_resort = node);
        }
    FSH_EACH (use, uses) {
        Node *node = g_hash_table_lookup(read_by_use, use);
        if (!node)
            node = g_hash_table_lookup(read_in_segment, GINT_TO_POINTER(segment_of_op(graft, use)));
        node = node ? node : last_resort;
        FSH_PUSH(graft->arena, node->readers,
                 fsh_arena_strdup(graft->arena, fsh_result(use)->name));
    }
}

/* Those of `node` and of the copies under it, but for the branch `except`. */
static FshTextList readers_under(Graft *graft, Node *node, const Node *except)
{
    FshTextList readers = {0};
    NodeList waiting = {0};
    FSH_PUSH(graft->arena, waiting, node);
    while (waiting.count) {
        const Node *next = waiting.items[--waiting.count];
        if (next == except)
            continue;
        FSH_PUSH_ALL(graft->arena, readers, next->readers);
        FSH_PUSH_ALL(graft->arena, waiting, next->copies);
    }
    return readers;
}

/* It is called as in nvFuser's kernel, if the user has not taken that name. */
static void make_place(Graft *graft, Node *node, FshStepKind kind, const char *from,
                       FshTextList readers)
{
    const char *name = fsh_draft_name(graft->draft, node->logged_name);
    if (fsh_draft_step(graft->draft, FSH_DRAFT_TRIES,
                       (FshStep){kind, from, .names = readers, .results = {&name, 1, 0}}))
        node->place = name;
}

static Node *principal_of(NodeList group)
{
    Node *principal = FSH_FIND(node, group, node->tensor->is_input || node->tensor->is_output);
    principal = principal ? principal : FSH_FIND(node, group, node->is_named);
    return principal ? principal : group.items[0];
}

static void place_group(Graft *graft, const FshTensor *origin)
{
    NodeList group = graft->groups[origin->id];
    if (!group.count) {
        FSH_EACH (use, origin->uses)
            if (segment_of(graft, origin->name) < 0)
                set_segment(graft, origin->name, segment_of_op(graft, use));
        return;
    }
    Node *principal = principal_of(group);
    Node *root = principal;
    while (root->parent)
        root = root->parent;
    share_readers(graft, origin, principal);
    principal->place = origin->name;
    FSH_EACH (node, group) {
        FshTextList readers =
            node->parent || node == root ? (FshTextList){0} : readers_under(graft, node, NULL);
        if (readers.count)
            make_place(graft, node, FSH_STEP_RECOMPUTE, origin->name, readers);
    }
    for (Node *node = principal; node->parent && node->place; node = node->parent)
        make_place(graft, node->parent, FSH_STEP_CACHE_BEFORE, node->place,
                   readers_under(graft, root, node));
    FSH_EACH (node, group) {
        if (node->place || !node->parent || !node->parent->place)
            continue;
        FshTextList readers = readers_under(graft, node, NULL);
        if (readers.count)
            make_place(graft, node, FSH_STEP_CACHE_AFTER, node->parent->place, readers);
    }
    FSH_EACH (node, group)
        if (node->place)
            set_segment(graft, node->place, node->tensor->segment);
}

/* ---- Segments ---- */

static bool is_passed_on(const FshFusion *fusion, const FshTensor *tensor)
{
    return !tensor->is_input && (tensor->is_output || fsh_read_by_later_kernel(fusion, tensor));
}

/* Gives each segment that needs the tensor, and that cannot load it, a copy of its own. Rewriting
 * can leave two of nvFuser's kernels with nothing in common where the user's operations have. */
static bool keep_apart(Graft *graft, const char *name, bool is_stored)
{
    int count = graft->request.logged->segment_count;
    FshTextList *readers = FSH_NEW_ARRAY(graft->arena, FshTextList, count);
    int home = segment_of(graft, name);
    FSH_EACH (use, fsh_draft_tensor(graft->draft, name)->uses)
        if (segment_of_op(graft, use) >= 0)
            FSH_PUSH(graft->arena, readers[segment_of_op(graft, use)],
                     fsh_arena_strdup(graft->arena, fsh_result(use)->name));
    for (int i = 0; i < count && !is_stored && (home < 0 || !readers[home].count); i++)
        if (readers[i].count)
            set_segment(graft, name, home = i);
    for (int i = 0; i < (is_stored ? home : count); i++) {
        if (i == home || !readers[i].count)
            continue;
        const char *copy = fsh_draft_name(graft->draft, name);
        if (fsh_draft_step(
                graft->draft, FSH_DRAFT_TRIES,
                (FshStep){FSH_STEP_RECOMPUTE, name, .names = readers[i], .results = {&copy, 1, 0}}))
            set_segment(graft, copy, i);
        else if (is_stored || graft->is_aten[i] != graft->is_aten[home])
            return fsh_draft_stop(graft->draft, "none of its kernels stores %s in time", name);
    }
    return true;
}

/* In topological order. Names outlast a refused step, as tensors do not. */
static FshTextList computed_names(const Graft *graft)
{
    FshTensorList tensors = fsh_live_tensors(graft->arena, fsh_draft_fusion(graft->draft));
    FshTextList names = {0};
    FSH_EACH (tensor, tensors)
        if (!tensor->is_input)
            FSH_PUSH(graft->arena, names, fsh_arena_strdup(graft->arena, tensor->name));
    return names;
}

/* The steps that `auto` gives one of ATen's segments, taken by itself. */
static FshAtenSchedule plan_for_aten(Graft *graft, int segment, FshTextList ends)
{
    FshDraftStatementList definitions = {0};
    FshOpList ops = fsh_live_ops(graft->arena, fsh_draft_fusion(graft->draft));
    FSH_EACH (op, ops)
        if (segment_of_op(graft, op) == segment) {
            FshOp plain = *op;
            plain.copy_kind = FSH_COPY_PLAIN;
            FSH_PUSH(graft->arena, definitions,
                     (FshDraftStatement){.text = fsh_op_text(graft->arena, &plain)});
            FSH_EACH (output, op->outputs)
                g_hash_table_insert(graft->scheduled, fsh_arena_strdup(graft->arena, output->name),
                                    NULL);
        }
    FshAtenSchedule plan = fsh_schedule_alone(graft->draft, definitions, ends);
    /* Alone, the segment does not show the strides that nvFuser will give its views. */
    if (!FSH_ANY(step, plan.after_cuts, step.kind == FSH_STEP_TENSOR_CORES))
        plan.after_cuts =
            FSH_SELECT(graft->arena, step, plan.after_cuts,
                       step.kind != FSH_STEP_PARALLELIZE || step.choice != FSH_VECTORIZE);
    FSH_EACH (name, plan.tensors)
        g_hash_table_insert(graft->scheduled, (char *)name, NULL);
    return plan;
}

/* A kernel takes the strides of ATen's result in the order of its allocation domain. They
 * show that order by themselves, but for an axis of one element. */
static void order_in_memory(Graft *graft, const Node *node)
{
    const FshTensor *model = node->tensor;
    const FshTensor *own = fsh_draft_tensor(graft->draft, node->place);
    if (model->has_allocation && !own->has_allocation &&
        FSH_ANY(axis, model->logical, fsh_size(axis->extent) == 1) &&
        own->logical.count == model->logical.count)
        fsh_restate_domain(graft->draft, node->place, FSH_ALLOCATION_DOMAIN, model->logical,
                           model->allocation);
}

/* Also schedules ATen's segments. A tensor without a place cannot end a segment. */
static bool cut(Graft *graft)
{
    const FshFusion *logged = graft->request.logged;
    int count = logged->segment_count;
    FshTextList *ends = FSH_NEW_ARRAY(graft->arena, FshTextList, count);
    GHashTable *stored = fsh_arena_table(graft->arena, g_str_hash, g_str_equal);
    FSH_EACH (node, graft->live)
        if (node->place && is_passed_on(logged, node->tensor)) {
            FSH_PUSH(graft->arena, ends[node->tensor->segment], node->place);
            g_hash_table_add(stored, (char *)node->place);
        }
    FshTextList names = computed_names(graft);
    for (int i = names.count - 1; i >= 0 && count > 1; i--)
        if (!keep_apart(graft, names.items[i], g_hash_table_contains(stored, names.items[i])))
            return false;

    FshAtenSchedule *plans = FSH_NEW_ARRAY(graft->arena, FshAtenSchedule, count);
    for (int i = 0; i < count; i++) {
        if (graft->is_aten[i] && ends[i].count)
            plans[i] = plan_for_aten(graft, i, ends[i]);
        fsh_apply_alone(graft->draft, &plans[i], plans[i].before_cuts);
    }
    for (int i = 0; i < count; i++) {
        fsh_apply_alone(graft->draft, &plans[i], plans[i].cuts);
        int last = fsh_draft_fusion(graft->draft)->segment_count - 1;
        FshTextList uncut = FSH_SELECT(graft->arena, name, ends[i],
                                       fsh_draft_tensor(graft->draft, name)->segment == last);
        if (uncut.count && i + 1 < count)
            fsh_draft_apply(graft->draft, (FshStep){FSH_STEP_SEGMENT, .names = uncut});
    }
    for (int i = count - 1; i >= 0; i--)
        fsh_apply_alone(graft->draft, &plans[i], plans[i].after_cuts);
    FSH_EACH (node, graft->live)
        if (node->place && graft->is_aten[node->tensor->segment] && !node->tensor->is_input &&
            FSH_ANY(use, node->tensor->uses, !graft->is_aten[fsh_result(use)->segment]))
            order_in_memory(graft, node);
    return !graft->draft->import.problems.count;
}

/* ---- Loops ---- */

/* The session's tensors that are to have the loops of `node`, with the one in its place first. They
 * are several where nvFuser has turned a Welford into sums. */
static FshTextList stand_ins(const Graft *graft, const Node *node)
{
    FshTextList names = {0};
    FSH_PUSH(graft->arena, names, node->place);
    const FshOp *op = fsh_draft_tensor(graft->draft, node->place)->definition;
    if (op->outputs.count > node->tensor->definition->outputs.count)
        FSH_EACH (output, op->outputs)
            if (!g_str_equal(output->name, node->place))
                FSH_PUSH(graft->arena, names, fsh_arena_strdup(graft->arena, output->name));
    return names;
}

static FshTextList name_stage(Graft *graft, const FshOp *op, int count)
{
    FshTextList names = {0};
    for (int i = 0; i < count; i++) {
        Node *node = node_of(graft, op->outputs.items[MIN(i, op->outputs.count - 1)]);
        FSH_PUSH(graft->arena, names, fsh_draft_name(graft->draft, node->logged_name));
        if (!node->place)
            node->tensor->name = node->place = FSH_LAST(names);
    }
    return names;
}

/* Yields whether the session's tensor now has the logical axes of the logged one. */
static bool make_stages(Graft *graft, const Node *last)
{
    const FshOp *op = fsh_draft_tensor(graft->draft, last->place)->definition;
    if (!fsh_op_has(op, FSH_REDUCES))
        return false;
    FshTextList names = FSH_COLLECT(FshTextList, graft->arena, output, op->outputs,
                                    fsh_arena_strdup(graft->arena, output->name));
    NodeList stages = {0};
    for (Node *stage = node_of(graft, first_operand(last->tensor)); stage->is_stage;
         stage = node_of(graft, first_operand(stage->tensor)))
        FSH_PUSH(graft->arena, stages, stage);
    if (!stages.count || FSH_LAST(stages)->place) /* a sibling has made them */
        return true;
    if (FSH_LAST(stages)->tensor->root.count != fsh_result(op)->logical.count)
        return false;
    for (int i = stages.count - 1; i >= 0; i--) {
        const FshTensor *stage = stages.items[i]->tensor;
        FshTextList results = name_stage(graft, stage->definition, copied(stage) ? 1 : names.count);
        if (copied(stage)
                ? !fsh_draft_apply(graft->draft, (FshStep){FSH_STEP_CACHE_AFTER,
                                                           copied(stage)->name, .results = results})
                : !fsh_restate_rfactor(graft->draft, names, results, stage))
            return fsh_draft_stop(graft->draft, "its stage %s cannot be made", stage->name);
    }
    return true;
}

static void restate(Graft *graft, const Node *node)
{
    const FshOp *op = node->tensor->definition;
    FshTextList names = stand_ins(graft, node);
    FSH_EACH (name, names) {
        node->tensor->name = name;
        if (!g_hash_table_contains(graft->scheduled, name) &&
            fsh_restate_schedule(graft->draft, node->tensor))
            g_hash_table_insert(graft->scheduled, (char *)name, node->tensor);
    }
    node->tensor->name = node->place;
    if (fsh_is_set(op) && op->copy_kind != FSH_COPY_PLAIN && op->copy_kind != FSH_COPY_SEGMENT_SET)
        fsh_draft_step(graft->draft, FSH_DRAFT_TRIES,
                       fsh_copy_kind_step(node->place, op->copy_kind, op->cache_op));
}

/* A reduction's own axes are in its operand. Other tensors take after a consumer. */
static const char *neighbour_of(const Graft *graft, const FshTensor *orphan)
{
    FshTensorList near = {0};
    if (!fsh_tensor_has_reduction(orphan))
        FSH_EACH (use, orphan->uses)
            FSH_PUSH(graft->arena, near, fsh_result(use));
    FSH_EACH (operand, orphan->definition->operands)
        if (operand.tensor && !operand.tensor->is_input)
            FSH_PUSH(graft->arena, near, operand.tensor);
    const FshTensor *found = FSH_FIND(tensor, near,
                                      tensor->segment == orphan->segment &&
                                          g_hash_table_contains(graft->scheduled, tensor->name));
    return found ? fsh_arena_strdup(graft->arena, found->name) : NULL;
}

static bool schedule_orphan(Graft *graft, const char *name)
{
    const unsigned of_threads = ((1U << (FSH_TIDZ + 1)) - 1) & ~((1U << FSH_BIDX) - 1);
    FshTextList only = {&name, 1, 0};
    const char *neighbour = neighbour_of(graft, fsh_draft_tensor(graft->draft, name));
    if (!neighbour || !fsh_draft_step(graft->draft, FSH_DRAFT_TRIES,
                                      (FshStep){FSH_STEP_PROPAGATE, neighbour, .names = only}))
        return false;
    fsh_draft_step(
        graft->draft, FSH_DRAFT_TRIES,
        (FshStep){FSH_STEP_PARALLELIZE_LIKE, neighbour, .names = only, .types = of_threads});
    g_hash_table_insert(graft->scheduled, (char *)name, NULL);
    return true;
}

/* Beside an orphan, the logged position may be out of reach. */
static void inline_like_model(Graft *graft, const char *name)
{
    const FshTensor *model = g_hash_table_lookup(graft->scheduled, name);
    if (model && !graft->result.rewritten.count)
        fsh_restate_inlining(graft->draft, model);
    else if (model && model->compute_at)
        fsh_draft_apply(graft->draft,
                        (FshStep){FSH_STEP_INLINE_AT, name, FSH_NUMBERS(model->compute_at),
                                  .choice = FSH_BEST_EFFORT});
}

static void schedule(Graft *graft)
{
    NodeList fitting = {0};
    FSH_EACH (node, graft->live)
        node->tensor->name = node->place ? node->place : "";
    FSH_EACH (node, graft->live) {
        const FshTensor *operand = first_operand(node->tensor);
        bool has_stages = !node->is_stage && operand && node_of(graft, operand)->is_stage;
        if (!node->tensor->is_input && !graft->is_aten[node->tensor->segment] &&
            (!has_stages || !node->place || make_stages(graft, node)))
            FSH_PUSH(graft->arena, fitting, node);
    }
    fitting = FSH_SELECT(graft->arena, node, fitting, node->place);
    FSH_EACH (node, fitting) {
        fsh_restate_offer_resizes(graft->draft, node->tensor);
        fsh_restate_offer_splits(graft->draft, node->tensor);
    }
    NodeList borrowers = {0};
    FSH_EACH (node, fitting)
        if (fsh_borrows_axes(graft->arena, node->tensor))
            FSH_PUSH(graft->arena, borrowers, node);
        else
            restate(graft, node);
    while (borrowers.count)
        restate(graft, borrowers.items[--borrowers.count]);

    FshTextList names = computed_names(graft);
    FshTextList orphans = {0};
    for (int i = names.count - 1; i >= 0; i--)
        if (!g_hash_table_contains(graft->scheduled, names.items[i]) &&
            schedule_orphan(graft, names.items[i]))
            FSH_PUSH(graft->arena, orphans, names.items[i]);
    FSH_EACH (name, names)
        inline_like_model(graft, name);
    FSH_EACH (node, fitting)
        if (!graft->result.rewritten.count)
            fsh_restate_compute_with(graft->draft, node->tensor);
    if (orphans.count)
        fsh_draft_step(graft->draft, FSH_DRAFT_TRIES,
                       (FshStep){FSH_STEP_INLINE_MOST, .names = orphans});
}

/* ---- Kernels ---- */

/* NULL for a scalar. */
static Node *passed_node(const Graft *graft, const char *name)
{
    const FshTensor *tensor = fsh_fusion_find(graft->request.logged, name).tensor;
    return tensor ? node_of(graft, tensor) : NULL;
}

static int segment_of_kernel(const Graft *graft, const FshKernelStatement *kernel)
{
    int segment = 0;
    FSH_EACH (argument, kernel->arguments) {
        const Node *node =
            argument.kind == FSH_PASS_NAMED ? passed_node(graft, argument.name) : NULL;
        if (node && !node->tensor->is_input)
            segment = MAX(segment, node->tensor->segment);
    }
    return segment;
}

static FshPassed translate_scalar(const Graft *graft, const FshScalar *scalar)
{
    const FshFusion *user = graft->request.user;
    for (int i = 0; i < user->inputs.count; i++)
        if (graft->request.logged->inputs.items[i].scalar == scalar && user->inputs.items[i].scalar)
            return (FshPassed){FSH_PASS_NAMED, .name = user->inputs.items[i].scalar->name};
    return (FshPassed){FSH_PASS_LITERAL, .value = scalar->value};
}

/* A tensor without a place can pass only between nvFuser's own kernels. */
static void translate_tensor(const Graft *graft, const Node *node, FshPassed *argument)
{
    /* The log hides the strides of an empty tensor. */
    if (node->place && FSH_ANY(size, argument->shape, size == 0))
        *argument = (FshPassed){FSH_PASS_NAMED, .name = node->place};
    else if (node->place)
        argument->name = node->place;
    else if (!graft->is_aten[node->tensor->segment])
        argument->kind = FSH_PASS_PRIVATE;
    else
        fsh_draft_stop(graft->draft, "it has ATen make %s, which the definition lacks",
                       node->logged_name);
}

static FshKernelStatement translate_kernel(const Graft *graft, FshKernelStatement kernel)
{
    FshRenamingList renamed = kernel.names;
    NodeList passed = {0};
    int segment = segment_of_kernel(graft, &kernel);
    kernel.arguments = FSH_COPY_LIST(graft->arena, kernel.arguments);
    for (int i = 0; i < kernel.arguments.count; i++) {
        FshPassed *argument = &kernel.arguments.items[i];
        if (argument->kind != FSH_PASS_NAMED)
            continue;
        Node *node = passed_node(graft, argument->name);
        if (node) {
            FSH_PUSH(graft->arena, passed, node);
            translate_tensor(graft, node, argument);
        } else {
            *argument = translate_scalar(
                graft, fsh_fusion_find(graft->request.logged, argument->name).scalar);
        }
    }
    kernel.has_no_segment = !FSH_ANY(
        node, passed, node->place && !node->tensor->is_input && node->tensor->segment == segment);
    kernel.names = (FshRenamingList){0};
    FSH_EACH (node, graft->live) {
        if (node->tensor->is_input || node->tensor->segment != segment || FSH_HAS(passed, node))
            continue;
        FshRenaming renaming = {node->logged_name, node->place};
        FSH_EACH (each, renamed)
            if (!g_strcmp0(each.in_session, node->logged_name))
                renaming.in_kernel = each.in_kernel;
        if (g_strcmp0(renaming.in_kernel, renaming.in_session) != 0)
            FSH_PUSH(graft->arena, kernel.names, renaming);
    }
    FSH_EACH (each, renamed)
        if (!each.in_session)
            FSH_PUSH(graft->arena, kernel.names, each);
    return kernel;
}

static void find_aten(Graft *graft)
{
    const FshFusion *logged = graft->request.logged;
    graft->is_aten = FSH_NEW_ARRAY(graft->arena, bool, logged->segment_count);
    for (int i = 0; i < logged->segment_count; i++)
        graft->is_aten[i] = true;
    FSH_EACH (segment, graft->request.log->segments)
        FSH_EACH (name, segment.outputs) {
            const FshTensor *output = fsh_fusion_find(logged, name).tensor;
            if (output && !output->is_input && !segment.is_aten)
                graft->is_aten[output->segment] = false;
        }
}

static bool is_kept(const Graft *graft, const FshTensor *own)
{
    return own->is_input ||
           FSH_ANY(node, graft->groups[own->id],
                   !node->parent &&
                       is_same_operation(whole_op(graft, node->tensor), own->definition));
}

const FshGraft *fsh_graft(FshGraftRequest request)
{
    FshArena *arena = request.draft->arena;
    Graft graft = {request,
                   request.draft,
                   arena,
                   .nodes = FSH_NEW_ARRAY(arena, Node, request.logged->tensors.count),
                   .groups = FSH_NEW_ARRAY(arena, NodeList, request.user->tensors.count),
                   .own = fsh_live_tensors(arena, request.user),
                   .segments = fsh_arena_table(arena, g_str_hash, g_str_equal),
                   .scheduled = fsh_arena_table(arena, g_str_hash, g_str_equal)};
    FSH_EACH (tensor, request.logged->tensors)
        graft.nodes[tensor->id] = (Node){tensor, .logged_name = tensor->name};
    FshTensorList live = fsh_live_tensors(arena, request.logged);
    graft.live = FSH_COLLECT(NodeList, arena, tensor, live, node_of(&graft, tensor));
    find_aten(&graft);
    if (!pair_boundaries(&graft))
        return NULL;
    find_origins(&graft);
    build_trees(&graft);
    for (int i = graft.own.count - 1; i >= 0; i--)
        place_group(&graft, graft.own.items[i]);
    FSH_EACH (own, graft.own)
        if (!is_kept(&graft, own) && !graft.is_aten[MAX(segment_of(&graft, own->name), 0)])
            FSH_PUSH(arena, graft.result.rewritten, own->name);
    if (!cut(&graft))
        return NULL;
    schedule(&graft);
    FSH_EACH (kernel, request.log->kernels)
        FSH_PUSH(arena, graft.result.kernels, translate_kernel(&graft, kernel));
    FSH_EACH (node, graft.live)
        FSH_PUSH(arena, graft.result.names, (FshRenaming){node->logged_name, node->place});
    return request.draft->import.problems.count
               ? NULL
               : fsh_arena_copy(arena, &graft.result, sizeof graft.result);
}
