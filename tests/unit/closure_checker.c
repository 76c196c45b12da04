#include "closure_checker.h"

#include "idmodel/proof_text.h"
#include "model_samples.h"
#include "proof_checker.h"

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    FshMode mode;
    const FshValGraph *graph;
    FshTransformList transforms; /* of tensors */
    const char *missed;
} Closure;

static bool has_member(const FshValGraph *graph, FshAxisList domain, const FshAxis *axis)
{
    FSH_EACH (member, domain)
        if (fsh_mapped(graph, member, axis))
            return true;
    return false;
}

bool fsh_share_a_domain(const FshIdModel *model, const FshValGraph *graph, const FshAxis *a,
                        const FshAxis *b)
{
    FshTensorList tensors = fsh_id_model_tensors(model);
    FSH_EACH (tensor, tensors) {
        const FshAxisList domains[] = {tensor->root, tensor->logical, tensor->loop};
        for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
            if (has_member(graph, domains[i], a) && has_member(graph, domains[i], b))
                return true;
    }
    return false;
}

static bool leads_to_loop(const FshAxis *axis, const FshAxis *loop)
{
    const FshTransform *step = loop->definition;
    if (axis == loop || !step || fsh_axis_position(loop->tensor->logical, loop) >= 0)
        return axis == loop;
    return leads_to_loop(axis, step->inputs[0]) ||
           (step->input_count == 2 && leads_to_loop(axis, step->inputs[1]));
}

bool fsh_has_plain_loops(const FshTensor *tensor)
{
    int reached = 0;
    FSH_EACH (axis, tensor->logical) {
        bool is_reached = false;
        FSH_EACH (loop, tensor->loop)
            is_reached |= leads_to_loop(axis, loop);
        reached += is_reached;
    }
    return !tensor->has_allocation && !fsh_has_hand_made_loops(tensor) &&
           reached == tensor->logical.count;
}

bool fsh_is_surely_inlined(const FshAxis *axis, int position)
{
    const FshTensor *tensor = axis->tensor;
    for (int i = 0; i < position; i++)
        if (axis == tensor->loop.items[i] ||
            (leads_to_loop(axis, tensor->loop.items[i]) && fsh_has_plain_loops(tensor)))
            return true;
    return false;
}

static void demand(Closure *closure, FshLink link)
{
    const FshValGraph *permissive = fsh_kernel_graph(closure->model, FSH_MODE_PERMISSIVE);
    if (fsh_mapped(closure->graph, link.from, link.to) ||
        !fsh_link_is_allowed(&link, closure->mode, permissive))
        return;
    if (closure->mode != FSH_MODE_ALMOST_EXACT ||
        !fsh_share_a_domain(closure->model, closure->graph, link.from, link.to))
        closure->missed =
            fsh_arena_printf(closure->arena, "%s link from iS%d to iS%d",
                             fsh_link_kind_name(link.kind), link.from->number, link.to->number);
}

static void demand_reads(Closure *closure, const FshOp *op, const FshTensor *producer,
                         const FshTensor *consumer)
{
    FshAxisList ours = fsh_tensor_axes(closure->arena, producer);
    FshAxisList theirs = fsh_tensor_axes(closure->arena, consumer);
    bool is_local = !producer->is_input && producer->segment == consumer->segment;
    FSH_EACH (a, ours) {
        FSH_EACH (b, theirs) {
            demand(closure, (FshLink){a, b, FSH_LINK_PAIRWISE, .op = op});
            demand(closure, (FshLink){a, b, FSH_LINK_RESOLUTION, .op = op});
            if (is_local && fsh_is_surely_inlined(a, producer->compute_at))
                demand(closure, (FshLink){a, b, FSH_LINK_INLINING, .op = op});
        }
    }
}

static void demand_forwards(Closure *closure, const FshOp *op)
{
    if ((op->kind != FSH_BROADCAST && op->kind != FSH_SQUEEZE) ||
        !fsh_has_plain_loops(op->operands.items[0].tensor) ||
        !fsh_has_plain_loops(op->outputs.items[0]))
        return;
    FSH_EACH (merge, closure->transforms) {
        for (int i = 0; merge->kind == FSH_MERGE && i < 2; i++) {
            FshLink link = {merge->inputs[i], merge->outputs[0], FSH_LINK_FORWARDING, .op = op,
                            .transforms = {merge}};
            demand(closure, link);
            link.to = merge->inputs[!i];
            link.kind = FSH_LINK_COMPLEMENT;
            demand(closure, link);
        }
    }
}

static void demand_of_operation(Closure *closure, const FshOp *op)
{
    const FshTensor *first = op->outputs.items[0];
    FSH_EACH (output, op->outputs) {
        FSH_EACH (operand, op->operands)
            if (operand.tensor)
                demand_reads(closure, op, operand.tensor, output);
        for (int i = 0; i < first->root.count; i++)
            demand(closure, (FshLink){first->root.items[i], output->root.items[i], FSH_LINK_SIBLING,
                                      .op = op});
    }
    demand_forwards(closure, op);
}

static bool all_mapped(const FshValGraph *graph, FshAxis *const *a, FshAxis *const *b, int count)
{
    return fsh_mapped(graph, a[0], b[0]) && fsh_mapped(graph, a[count - 1], b[count - 1]);
}

/* A veto can leave transforms united whose inputs are apart. Only the first is compared after that.
 */
static bool is_in_vetoed_group(const Closure *closure, const FshTransform *transform)
{
    const FshValGraph *graph = closure->graph;
    FshTransformList members = fsh_transform_group_members(
        closure->arena, graph, fsh_transform_group_of(graph, transform));
    FSH_EACH (member, members)
        if (!all_mapped(graph, member->inputs, transform->inputs, transform->input_count) &&
            closure->mode == FSH_MODE_ALMOST_EXACT && member->kind == FSH_MERGE &&
            (fsh_share_a_domain(closure->model, graph, member->inputs[0], transform->inputs[0]) ||
             fsh_share_a_domain(closure->model, graph, member->inputs[1], transform->inputs[1])))
            return true;
    return false;
}

static void demand_of_pair(Closure *closure, const FshTransform *s, const FshTransform *t)
{
    if (s->kind != t->kind)
        return;
    bool are_twins = s->inputs[0] == t->inputs[0] && s->inputs[1] == t->inputs[1];
    if (!are_twins && all_mapped(closure->graph, s->inputs, t->inputs, s->input_count))
        for (int i = 0; i < s->output_count; i++)
            demand(closure,
                   (FshLink){s->outputs[i], t->outputs[i], FSH_LINK_FORWARD, .transforms = {s, t}});
    bool has_known_factor = s->kind != FSH_MERGE || s->inputs[0]->extent == t->inputs[0]->extent ||
                            s->inputs[1]->extent == t->inputs[1]->extent;
    if (has_known_factor && s->outputs[0] != t->outputs[0] &&
        all_mapped(closure->graph, s->outputs, t->outputs, s->output_count) &&
        !is_in_vetoed_group(closure, s) && !is_in_vetoed_group(closure, t))
        for (int i = 0; i < s->input_count; i++)
            demand(closure,
                   (FshLink){s->inputs[i], t->inputs[i], FSH_LINK_BACKWARD, .transforms = {s, t}});
}

/* nvFuser does not see through a sum of constants, such as the extent of a part of a cat. */
static bool is_unfolded(const FshAxis *axis)
{
    return axis->extent->is_constant && axis->extent->kind != FSH_SCALAR_LITERAL;
}

static void demand_trivial(Closure *closure, const FshTransform *transform)
{
    if (is_unfolded(transform->inputs[0]) ||
        is_unfolded(transform->inputs[transform->input_count - 1]))
        return;
    if (transform->kind == FSH_SPLIT && fsh_size(transform->inputs[0]->extent) <= 1)
        return;
    for (int i = 0; i < transform->input_count; i++)
        for (int k = 0; k < transform->output_count; k++)
            demand(closure, (FshLink){transform->inputs[i], transform->outputs[k], FSH_LINK_TRIVIAL,
                                      .transforms = {transform}});
}

/* These rules run once, on one member of each group. So they are demanded only where the exact
 * graph already has their premises, and no expression makes the extent of one member differ from
 * another's. */
static void demand_divisible(Closure *closure, const FshTransform *between)
{
    const FshValGraph *exact = fsh_id_model_graph(closure->model, FSH_MODE_EXACT);
    FshLinkKind kind =
        between->kind == FSH_MERGE ? FSH_LINK_SPLIT_OF_MERGE : FSH_LINK_SPLIT_OF_SPLIT;
    FSH_EACH (after, closure->transforms) {
        if (!fsh_mapped(exact, after->inputs[0], between->outputs[0]))
            continue;
        FSH_EACH (before, closure->transforms)
            if (fsh_mapped(exact, before->inputs[0], between->inputs[0]))
                demand(closure, (FshLink){after->outputs[0], before->outputs[0], kind,
                                          .transforms = {after, before}, .between = between});
    }
}

const char *fsh_check_closure(FshArena *arena, const FshIdModel *model, FshMode mode,
                              const FshValGraph *graph)
{
    Closure closure = {arena, model, mode, .graph = graph};
    bool are_literal = true;
    FshAxisList axes = fsh_model_axes(arena, model);
    FSH_EACH (axis, axes) {
        const FshTransform *step = axis->definition;
        are_literal &= axis->extent->kind == FSH_SCALAR_LITERAL;
        if (axis->tensor && step && step->outputs[0] == axis &&
            fsh_graph_has(graph, step->inputs[0]))
            FSH_PUSH(arena, closure.transforms, fsh_as_printed(step));
    }
    FshOpList ops = fsh_id_model_ops(model);
    FSH_EACH (op, ops)
        demand_of_operation(&closure, op);
    FSH_EACH (transform, closure.transforms) {
        demand_trivial(&closure, transform);
        if (are_literal)
            demand_divisible(&closure, transform);
        FSH_EACH (other, closure.transforms)
            demand_of_pair(&closure, transform, other);
    }
    return closure.missed;
}
