/* `index T`: from the loop variables to the addresses, step by step. */
#include "ir/op_text.h"
#include "kernel/print_expr.h"
#include "view/lowering/index_table.h"
#include "view/lowering/words.h"
#include "view/table.h"

typedef struct {
    FshReply *reply;
    FshTable *table;
    json_t *list;
} Steps;

static const char *short_name(FshArena *arena, const FshAxis *axis)
{
    const char *text = fsh_axis_text(arena, axis);
    return fsh_arena_printf(arena, "%cS%d", text[0], axis->number);
}

static void add_step(Steps *steps, const FshAxis *axis, const char *value, const char *cause)
{
    FshArena *arena = steps->reply->arena;
    fsh_table_row(steps->table, "",
                  fsh_arena_printf(arena, "%s = %s", short_name(arena, axis), value), cause);
    json_array_append_new(steps->list,
                          json_pack("{so ss ss}", "axis", fsh_named_axis_json(arena, axis), "value",
                                    value, "reason", cause));
}

static const char *operand_text(FshArena *arena, const FshScalar *scalar)
{
    const char *text = fsh_scalar_text(arena, scalar);
    bool is_bare =
        *text != '-' && (scalar->kind != FSH_SCALAR_OPERATION || scalar->op == FSH_OP_CEIL_DIV);
    return is_bare ? text : fsh_arena_printf(arena, "(%s)", text);
}

/* Gives the indices of `inputs` from those of `outputs`. */
static void undo(Steps *steps, const FshTransform *transform, const FshAxis *const *inputs,
                 const FshAxis *const *outputs)
{
    FshArena *arena = steps->reply->arena;
    const char *cause =
        fsh_arena_printf(arena, "undoes %s", fsh_origin_text(arena, transform->origin));
    g_assert(inputs[0] && outputs[0]);
    const char *first = short_name(arena, outputs[0]);
    if (transform->kind == FSH_RESIZE) {
        add_step(steps, inputs[0],
                 fsh_arena_printf(arena, "%s - %s", first, operand_text(arena, transform->left)),
                 cause);
    } else if (outputs[1]) {
        add_step(steps, inputs[0],
                 fsh_arena_printf(arena, "%s * %s + %s", first,
                                  operand_text(arena, outputs[1]->extent),
                                  short_name(arena, outputs[1])),
                 cause);
    } else {
        g_assert(inputs[1]);
        const char *size = operand_text(arena, inputs[1]->extent);
        add_step(steps, inputs[0], fsh_arena_printf(arena, "%s / %s", first, size), cause);
        add_step(steps, inputs[1], fsh_arena_printf(arena, "%s %% %s", first, size), "");
    }
}

static const FshAxis *axis_of(const FshTraversalNode *node)
{
    return node ? node->axis : NULL;
}

static void show_derivation(FshReply *reply, const FshTensorPlan *plan)
{
    FshArena *arena = reply->arena;
    const FshTensor *tensor = plan->tensor;
    Steps steps = {reply, fsh_table_new(reply, "", "", "", NULL), json_array()};
    for (int position = 0; position < tensor->loop.count; position++) {
        FSH_EACH (node, plan->traversal.nodes) {
            if (node->loop_position != position)
                continue;
            const FshAxis *own = tensor->loop.items[position];
            add_step(&steps, node->axis, fsh_loop_index_text(plan->loops[position]),
                     fsh_arena_printf(arena, "the loop of %s%s, extent %s",
                                      fsh_axis_reference(arena, own),
                                      node->axis == own ? "" : ", promoted",
                                      fsh_scalar_text(arena, node->extent)));
        }
    }
    for (int i = plan->traversal.steps.count - 1; i >= 0; i--) {
        const FshTraversalStep *step = plan->traversal.steps.items[i];
        undo(&steps, step->transform,
             (const FshAxis *[]){axis_of(step->inputs[0]), axis_of(step->inputs[1])},
             (const FshAxis *[]){axis_of(step->outputs[0]), axis_of(step->outputs[1])});
    }
    FshTransformList to_root = fsh_transforms_between(arena, tensor->root, tensor->logical);
    for (int i = to_root.count - 1; i >= 0; i--)
        undo(&steps, to_root.items[i], (const FshAxis *const *)to_root.items[i]->inputs,
             (const FshAxis *const *)to_root.items[i]->outputs);
    fsh_say(reply, "%s, from its loops back to its axes:", fsh_op_text(arena, tensor->definition));
    fsh_table_print(steps.table);
    fsh_reply_set(reply, "steps", steps.list);
}

static void show_access(FshReply *reply, const FshProgram *program, json_t *list, const char *verb,
                        const FshTensor *worker, FshAccess access)
{
    FshArena *arena = reply->arena;
    if (!access.index)
        return;
    const char *element =
        fsh_indexed_text(arena, fsh_buffer_tensor(program, access.buffer), access.coordinates);
    const char *address = fsh_expr_text(arena, access.index);
    fsh_say(reply, "%s %s %s", worker->name, verb, element);
    if (access.buffer->is_scalar)
        fsh_say(reply, "  in one register");
    else
        fsh_say(reply, "  at %s[%s], in %s memory", access.buffer->name, address,
                fsh_memory_name(access.buffer->memory));
    json_array_append_new(list, json_pack("{ss ss ss ss ss}", "by", worker->name, "access", verb,
                                          "buffer", access.buffer->name, "element", element,
                                          "address", address));
}

static void show_reads_of_input(FshReply *reply, json_t *accesses, const FshLowering *lowering,
                                const FshTensorPlan *input)
{
    FSH_EACH (use, input->tensor->uses) {
        const FshTensorPlan *consumer = fsh_plan_of(lowering, use->outputs.items[0]);
        for (int i = 0; consumer && i < consumer->reads.count; i++)
            if (consumer->reads.items[i]->producer == input)
                show_access(reply, fsh_lowering_program(lowering), accesses, "reads",
                            consumer->tensor, consumer->reads.items[i]->access);
    }
    fsh_say(reply, "%s is an input; `index` of a consumer derives these.", input->tensor->name);
}

void fsh_view_index(FshReply *reply, const FshLowering *lowering, const FshTensor *tensor,
                    int table_rows)
{
    const FshTensorPlan *plan = fsh_plan_of(lowering, tensor);
    json_t *accesses = json_array();
    fsh_reply_set(reply, "accesses", accesses);
    if (!plan->kernel) {
        show_reads_of_input(reply, accesses, lowering, plan);
        return;
    }
    show_derivation(reply, plan);
    if (plan->has_working_copy)
        show_access(reply, fsh_lowering_program(lowering), accesses, "writes", tensor,
                    plan->working->written);
    if (plan->global)
        show_access(reply, fsh_lowering_program(lowering), accesses, "writes", tensor,
                    plan->global->written);
    FSH_EACH (read, plan->reads)
        show_access(reply, fsh_lowering_program(lowering), accesses, "reads", tensor, read->access);
    fsh_view_why_predicate(reply, lowering, tensor);
    if (table_rows > 0)
        fsh_view_index_table(reply, plan, table_rows);
}
