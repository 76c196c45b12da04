/* The text and JSON of `show`. */
#include "view/definition.h"

#include "ir/input_options.h"
#include "ir/op_text.h"
#include "view/moment.h"

/* A screen's worth of a long fusion. */
enum { SHOWN_AT_EACH_END = 20 };

static const char *scalar_summary(FshArena *arena, const char *name, const FshScalar *scalar)
{
    bool is_plain = scalar->kind == FSH_SCALAR_SYMBOL && strcmp(scalar->name, name) == 0;
    return fsh_arena_printf(arena, "%s = %s", fsh_dtype_name(scalar->value.dtype),
                            is_plain ? fsh_value_text(arena, scalar->value)
                                     : fsh_bound_text(arena, scalar));
}

void fsh_view_defined(FshReply *reply, const char *name, FshOperand value)
{
    if (!value.tensor)
        fsh_say(reply, "%s: %s", name, scalar_summary(reply->arena, name, value.scalar));
    else if (strcmp(name, value.tensor->name) != 0)
        fsh_say(reply, "%s: another name for %s", name, value.tensor->name);
    else
        fsh_say(reply, "%s", fsh_tensor_text(reply->arena, value.tensor));
}

static json_t *scalar_json(FshArena *arena, const char *name, const FshScalar *scalar)
{
    return json_pack("{ss ss ss so}", "name", name, "dtype", fsh_dtype_name(scalar->value.dtype),
                     "text", fsh_scalar_text(arena, scalar), "value",
                     fsh_number_json(scalar->value));
}

static json_t *axes_json(FshArena *arena, FshAxisList axes)
{
    return FSH_JSON_ARRAY(axis, axes, json_string(fsh_axis_text(arena, axis)));
}

static void add_input_json(FshArena *arena, json_t *object, const FshTensor *input)
{
    const FshLayout *layout = fsh_layout_new(arena, input);
    json_t *strides = layout->strides ? json_array() : json_null();
    for (int dim = 0; layout->strides && dim < layout->visible.count; dim++)
        json_array_append_new(strides, json_integer(layout->strides[dim]));
    json_t *contiguity = FSH_JSON_TABULATE(i, layout->axes.count,
                                           layout->axes.items[i]->kind == FSH_AXIS_BROADCAST
                                               ? json_null()
                                               : json_boolean(fsh_counts_as_contiguous(layout, i)));
    json_object_set_new(object, "strides", strides);
    json_object_set_new(object, "contiguity", contiguity);
    json_object_set_new(object, "offset", json_integer(layout->offset));
    json_object_set_new(object, "is_cpu", json_boolean(input->options->is_cpu));
}

static json_t *tensor_json(FshArena *arena, const FshTensor *tensor)
{
    json_t *shape = json_array();
    FshAxisList visible = fsh_visible_axes(arena, tensor);
    FSH_EACH (axis, visible)
        json_array_append_new(shape, json_integer(fsh_axis_size(axis)));
    json_t *texts = json_array();
    FshTransformList transforms = fsh_tensor_transforms(arena, tensor);
    FSH_EACH (transform, transforms)
        json_array_append_new(texts, json_string(fsh_transform_text(arena, transform)));
    json_t *object = json_pack(
        "{ss ss ss so ss ss? ss? si so so so so so si si si ss?}", "name", tensor->name, "text",
        fsh_tensor_text(arena, tensor), "dtype", fsh_dtype_name(tensor->dtype), "shape", shape,
        "memory", fsh_memory_name(tensor->memory), "definition",
        tensor->definition ? fsh_op_text(arena, tensor->definition) : NULL, "file",
        tensor->origin ? tensor->origin->file : NULL, "line",
        tensor->origin ? tensor->origin->line : 0, "root", axes_json(arena, tensor->root),
        "logical", axes_json(arena, tensor->logical), "allocation",
        axes_json(arena, tensor->allocation), "loop", axes_json(arena, tensor->loop), "transforms",
        texts, "compute_at", tensor->compute_at, "produce_pos", tensor->produce_position, "segment",
        tensor->segment, "alias", tensor->aliased_input ? tensor->aliased_input->name : NULL);
    if (tensor->compute_with)
        json_object_set_new(object, "compute_with", json_integer(tensor->compute_with));
    if (tensor->options)
        add_input_json(arena, object, tensor);
    return object;
}

static const char *operand_name(FshOperand operand)
{
    return operand.tensor ? operand.tensor->name : operand.scalar->name;
}

/* A tensor that reaches no output has not been scheduled and will not be computed. */
static FshOpList dead_ops(FshArena *arena, const FshFusion *fusion, FshOpList live)
{
    bool *is_live = FSH_NEW_ARRAY(arena, bool, fusion->ops.count);
    FSH_EACH (op, live)
        is_live[op->id] = true;
    return FSH_SELECT(arena, op, fusion->ops,
                      !is_live[op->id] && op->outputs.count &&
                          op->outputs.items[0]->definition == op);
}

static void set_fusion_json(FshReply *reply, const FshFusion *fusion, FshOpList dead)
{
    FshArena *arena = reply->arena;
    json_t *inputs = json_array();
    json_t *outputs = json_array();
    json_t *scalars = json_array();
    json_t *tensors = json_array();
    json_t *unused = json_array();
    FSH_EACH (input, fusion->inputs)
        json_array_append_new(inputs, json_string(operand_name(input)));
    FSH_EACH (output, fusion->outputs)
        json_array_append_new(outputs, json_string(output->name));
    FSH_EACH (symbol, fusion->symbols)
        json_array_append_new(scalars, scalar_json(arena, symbol->name, symbol));
    FshTensorList live = fsh_live_tensors(arena, fusion);
    FSH_EACH (tensor, live)
        json_array_append_new(tensors, tensor_json(arena, tensor));
    FSH_EACH (op, dead)
        FSH_EACH (tensor, op->outputs)
            json_array_append_new(unused, tensor_json(arena, tensor));
    fsh_reply_set(reply, "inputs", inputs);
    fsh_reply_set(reply, "outputs", outputs);
    fsh_reply_set(reply, "scalars", scalars);
    fsh_reply_set(reply, "tensors", tensors);
    fsh_reply_set(reply, "unused", unused);
}

static void say_ops(FshReply *reply, const char *heading, FshOpList ops, bool is_whole)
{
    FshArena *arena = reply->arena;
    int skipped = is_whole ? 0 : MAX(ops.count - 2 * SHOWN_AT_EACH_END, 0);
    if (ops.count)
        fsh_say(reply, "%s:", heading);
    for (int i = 0; i < ops.count; i++) {
        if (skipped > 1 && i == SHOWN_AT_EACH_END) {
            fsh_say(reply, "  ... %d more; `show all` lists them", skipped);
            i += skipped;
        }
        const FshOp *op = ops.items[i];
        const char *text = strstr(fsh_op_text(arena, op), " = ");
        FSH_EACH (output, op->outputs)
            fsh_say(reply, "  %s%s", fsh_tensor_text(arena, output),
                    output == FSH_LAST(op->outputs) ? text : ",");
    }
}

static void say_inputs(FshReply *reply, const FshFusion *fusion)
{
    FshArena *arena = reply->arena;
    if (fusion->inputs.count)
        fsh_say(reply, "inputs:");
    FSH_EACH (input, fusion->inputs) {
        if (input.tensor)
            fsh_say(reply, "  %s", fsh_tensor_text(arena, input.tensor));
        else
            fsh_say(reply, "  %s: %s", input.scalar->name,
                    fsh_dtype_name(input.scalar->value.dtype));
    }
    g_autoptr(GString) bound = g_string_new("");
    FSH_EACH (symbol, fusion->symbols)
        g_string_append_printf(bound, " %s", fsh_bound_text(arena, symbol));
    if (bound->len)
        fsh_say(reply, "bound:%s", bound->str);
}

void fsh_view_fusion(FshReply *reply, const FshFusion *fusion, bool is_whole)
{
    FshOpList live = fsh_live_ops(reply->arena, fusion);
    FshOpList dead = dead_ops(reply->arena, fusion, live);
    if (reply->wants_json) {
        set_fusion_json(reply, fusion, dead);
        return;
    }
    if (!fusion->inputs.count && !fusion->ops.count) {
        fsh_say(reply, "the fusion is empty; start with `input T0 f32[M=128, 64]`");
        return;
    }
    say_inputs(reply, fusion);
    say_ops(reply, "operations", live, is_whole);
    say_ops(reply, live.count ? "reaching no output" : "operations", dead, is_whole);
    g_autoptr(GString) outputs = g_string_new("");
    FSH_EACH (output, fusion->outputs) {
        g_string_append_printf(outputs, " %s", output->name);
        if (output->aliased_input)
            g_string_append_printf(outputs, " (in place of %s)", output->aliased_input->name);
    }
    fsh_say(reply, "outputs:%s",
            outputs->len ? outputs->str : " none yet; name one with `output T`");
}

static void say_transforms(FshReply *reply, FshAxisList from, FshAxisList to)
{
    FshTransformList transforms = fsh_transforms_between(reply->arena, from, to);
    FSH_EACH (transform, transforms)
        fsh_say(reply, "    %s", fsh_transform_text(reply->arena, transform));
}

static void say_domain(FshReply *reply, const char *name, FshAxisList axes)
{
    fsh_say(reply, "  %s domain: (%s)", name, fsh_axes_text(reply->arena, axes));
}

static void say_layout(FshReply *reply, const FshTensor *input)
{
    const FshLayout *layout = fsh_layout_new(reply->arena, input);
    for (int i = 0; i < layout->axes.count; i++) {
        const FshAxis *axis = layout->axes.items[i];
        FshContiguity declared = fsh_declared_contiguity(input, axis);
        if (layout->has_gap[i])
            fsh_say(reply, "  %s: %s has stride %" PRId64,
                    declared == FSH_CONTIGUITY_FALSE  ? "declared not contiguous"
                    : declared == FSH_CONTIGUITY_TRUE ? "declared contiguous, but it is not"
                                                      : "not contiguous",
                    fsh_axis_text(reply->arena, axis), layout->allocation_strides[i]);
    }
    if (fsh_layout_may_overlap(layout))
        fsh_say(reply, "  at these strides, elements may overlap");
    if (layout->offset)
        fsh_say(reply, "  storage offset: %s",
                fsh_count_text(reply->arena, layout->offset, "element"));
    if (input->options->is_cpu)
        fsh_say(reply, "  on the CPU");
}

static void say_storage(FshReply *reply, const FshTensor *tensor)
{
    FshArena *arena = reply->arena;
    if (tensor->options)
        say_layout(reply, tensor);
    if (tensor->aliased_input)
        fsh_say(reply, "  written in place of %s", tensor->aliased_input->name);
    if (tensor->stages)
        fsh_say(reply, "  circular buffer of %d stages", tensor->stages);
    if (tensor->padding == FSH_PADDING_AUTO)
        fsh_say(reply, "  rows padded against bank conflicts");
    else if (tensor->padding)
        fsh_say(reply, "  rows padded by %d", tensor->padding);
    if (tensor->swizzle[0])
        fsh_say(reply, "  swizzled: %s is XORed with %s", fsh_axis_text(arena, tensor->swizzle[1]),
                fsh_axis_text(arena, tensor->swizzle[0]));
    if (tensor->is_peeled)
        fsh_say(reply, "  peeled: its rows may start and end between vectors");
    if (tensor->uses_tensor_cores)
        fsh_say(reply, "  computed on tensor cores");
}

static void say_tensor(FshReply *reply, const FshTensor *tensor)
{
    FshArena *arena = reply->arena;
    fsh_say(reply, "%s", fsh_tensor_text(arena, tensor));
    fsh_say(reply, "  %s%s",
            tensor->definition ? fsh_op_text(arena, tensor->definition) : "an input",
            tensor->is_output ? ", an output" : "");
    fsh_say(reply, "  %s, from %s", fsh_tensor_shape_text(arena, tensor),
            fsh_origin_text(arena, tensor->origin));
    if (tensor->has_root) {
        say_domain(reply, "root", tensor->root);
        say_transforms(reply, tensor->root, tensor->logical);
    }
    say_domain(reply, "logical", tensor->logical);
    say_transforms(reply, tensor->logical, tensor->loop);
    say_domain(reply, "loop", tensor->loop);
    if (tensor->has_allocation) {
        say_transforms(reply, tensor->logical, tensor->allocation);
        say_domain(reply, "allocation", tensor->allocation);
    }
    say_storage(reply, tensor);
}

void fsh_view_values(FshReply *reply, const char *const *names, const FshOperand *values, int count)
{
    json_t *tensors = json_array();
    json_t *scalars = json_array();
    for (int i = 0; i < count; i++) {
        if (values[i].tensor) {
            say_tensor(reply, values[i].tensor);
            json_array_append_new(tensors, tensor_json(reply->arena, values[i].tensor));
        } else {
            fsh_view_defined(reply, names[i], values[i]);
            json_array_append_new(scalars, scalar_json(reply->arena, names[i], values[i].scalar));
        }
    }
    fsh_reply_set(reply, "tensors", tensors);
    fsh_reply_set(reply, "scalars", scalars);
}
