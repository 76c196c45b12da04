/* Random schedules: segments and caches, a template or wild statements or both, then memory,
 * inlining, layouts and new sizes. */
#include <string.h>

#include "random_templates.h"
#include "running/inputs.h"

static bool is_any(const FshTensor *tensor)
{
    return tensor->loop.count > 0;
}

static bool is_input(const FshTensor *tensor)
{
    return tensor->is_input && tensor->uses.count > 0;
}

static bool is_output(const FshTensor *tensor)
{
    return tensor->is_output;
}

static bool is_inner(const FshTensor *tensor)
{
    return !tensor->is_input && !tensor->is_output;
}

static bool is_shared(const FshTensor *tensor)
{
    return tensor->memory == FSH_SHARED;
}

static void define_from(FshWriter *writer, const char *function, const char *name)
{
    fsh_random_try(writer, "%s = %s(%s)", fsh_random_name(writer), function, name);
}

static void add_caches(FshWriter *writer)
{
    int percent = fsh_random_chance(writer, 60) ? 85 : 10;
    FshNames inputs = fsh_find_tensors(writer, -1, is_input);
    FSH_EACH (name, inputs)
        if (fsh_random_chance(writer, percent))
            define_from(writer, "cache_after", name);
    FshNames outputs = fsh_find_tensors(writer, -1, is_output);
    FSH_EACH (name, outputs) {
        bool is_used = fsh_random_tensor(writer, name)->uses.count > 0;
        if (fsh_random_chance(writer, percent))
            define_from(writer, is_used ? "{cache_fork|cache_before}" : "cache_before", name);
    }
    if (fsh_random_chance(writer, 15))
        define_from(writer, "{cache_after|cache_before}", fsh_pick_tensor(writer, is_inner));
}

static void compute_at(FshWriter *writer)
{
    const char *producer = fsh_pick_tensor(writer, is_any);
    const char *consumer = fsh_pick_tensor(writer, is_output);
    fsh_random_try(writer, "compute_at %s %s {-1|%d}{| standard| best_effort| most_inlined}",
                   producer, consumer, 1 + fsh_pick_axis(writer, consumer));
}

static void inline_one(FshWriter *writer)
{
    const char *name = fsh_pick_tensor(writer, fsh_is_computed_tensor);
    fsh_random_try(writer,
                   fsh_random_chance(writer, 10)
                       ? "inline_at %s %d force"
                       : "{inline_at|inline_all_at|compute_with} %s %d{| best_effort| best_effort}",
                   name, 1 + fsh_pick_axis(writer, name));
}

static void add_inlining(FshWriter *writer)
{
    int kind = fsh_random_below(writer, 10);
    if (kind < 5)
        fsh_random_try(writer, "inline_most");
    for (int i = 0; i < 3 && kind >= 5 && kind < 9; i++) {
        if (kind == 5)
            compute_at(writer);
        else if (kind == 6)
            fsh_random_try(writer, "inline_most %s", fsh_pick_tensor(writer, is_inner));
        else
            inline_one(writer);
    }
    if (fsh_random_chance(writer, 15))
        fsh_random_try(writer, "compute_with %s -1 best_effort", fsh_pick_tensor(writer, is_inner));
}

static void place_tensors(FshWriter *writer)
{
    int percent = fsh_random_chance(writer, 45) ? 35 : 0;
    FshNames names = fsh_find_tensors(writer, -1, is_inner);
    FSH_EACH (name, names)
        if (fsh_random_chance(writer, percent))
            fsh_random_try(writer, "memory %s {shared|shared|shared|global}", name);
    const char *load = fsh_pick_tensor(writer, fsh_is_load);
    if (fsh_random_chance(writer, 8) && fsh_random_try(writer, "memory %s shared", load))
        fsh_random_try(writer, "parallelize %s -1 bulk", load);
}

/* Along two axes that the buffer has. */
static void swizzle(FshWriter *writer, const char *name)
{
    const FshTensor *tensor = fsh_random_tensor(writer, name);
    const int *order = fsh_random_order(writer, tensor->loop.count);
    FshIntList kept = {0};
    for (int i = 0; i < tensor->loop.count; i++) {
        FshParallelType type = tensor->loop.items[order[i]]->parallel;
        if (order[i] >= tensor->compute_at ? !fsh_is_block_type(type) : fsh_is_thread_type(type))
            FSH_PUSH(writer->arena, kept, order[i]);
    }
    if (kept.count > 1 &&
        !fsh_random_try(writer, "swizzle %s %d %d", name, kept.items[0], kept.items[1]))
        fsh_random_try(writer, "swizzle %s %d %d", name, kept.items[1], kept.items[0]);
}

static void lay_out_buffers(FshWriter *writer)
{
    FshNames shared = fsh_find_tensors(writer, -1, is_shared);
    FSH_EACH (name, shared) {
        if (fsh_random_chance(writer, 15))
            fsh_random_try(writer, "pad_shared %s {1|2|4|auto|auto}", name);
        if (fsh_random_chance(writer, 40))
            swizzle(writer, name);
    }
    for (int i = 0; i < 2 && fsh_random_chance(writer, 25); i++) {
        const char *name = fsh_pick_tensor(
            writer, fsh_random_chance(writer, 70) ? is_shared : fsh_is_computed_tensor);
        if (fsh_random_chance(writer, 60))
            fsh_random_try(writer, "set_allocation %s {loop|loop|logical}", name);
        for (int left = fsh_random_below(writer, 3); left > 0; left--)
            fsh_random_transform(writer, name, ".alloc");
    }
    FshNames loads = fsh_find_tensors(writer, -1, fsh_is_load);
    FSH_EACH (name, loads) {
        const FshTensor *load = fsh_random_tensor(writer, name);
        bool is_in_a_loop = false;
        for (int i = 0; i < load->compute_at; i++)
            is_in_a_loop |= load->loop.items[i]->parallel == FSH_SERIAL;
        if (is_in_a_loop && fsh_random_chance(writer, 40))
            fsh_random_try(writer, "circular_buffer %s {2|2|3|4}", name);
    }
}

static bool is_resized(const FshTensor *tensor)
{
    return tensor->definition && fsh_op_has(tensor->definition, FSH_RESIZES);
}

static bool has_root(const FshTensor *tensor)
{
    return tensor->has_root;
}

static void set_loops_by_hand(FshWriter *writer, const char *name)
{
    const char *other = fsh_pick_tensor(writer, fsh_random_chance(writer, 60) ? has_root : is_any);
    int axis = fsh_pick_axis(writer, name);
    int foreign = fsh_pick_axis(writer, other);
    int kind = fsh_random_below(writer, 12);
    if (kind < 2) {
        fsh_random_try(writer, "resize %s %d {0|0|1|4|-1|-2} {0|0|1|4|-1|-2}", name, axis);
    } else if (kind < 3) {
        fsh_random_try(writer, "add_loop %s %d {1|2|3}{|| broadcast}", name, axis);
    } else if (kind < 5) {
        fsh_random_try(writer, "{repeat|undo}_transform %s %s[%d]{|| %d| %d %d}", name, other,
                       foreign, axis, axis, fsh_pick_axis(writer, name));
    } else if (kind < 6) {
        FshAxisList loop = fsh_random_tensor(writer, name)->loop;
        FshTextList axes =
            FSH_TABULATE(FshTextList, writer->arena, i, loop.count,
                         i == axis ? fsh_random_text(writer, "%s[%d]{| %s[%d]| %s[%d]}", other,
                                                     foreign, name, i, name, i)
                                   : fsh_random_text(writer, "%s[%d]", name, i));
        fsh_random_try(writer, "set_loop %s %s", name, fsh_join(writer->arena, axes, " "));
    } else if (kind < 7) {
        fsh_random_try(writer, "set_loop %s root", other);
    } else if (kind < 10) {
        fsh_random_try(writer, "loops_like %s{|| update}{| only=[%s]}", other, name);
    } else if (kind < 11) {
        fsh_random_try(writer, "propagate_resize %s", fsh_pick_tensor(writer, is_resized));
    } else {
        fsh_random_try(writer, "cancel_reshapes %s{|| keep_innermost}",
                       fsh_pick_tensor(writer, is_input));
    }
}

/* As nvFuser's resize scheduler does, but without making sure that each slice has a producer of its
 * own. */
static void schedule_resizes(FshWriter *writer)
{
    FshNames resized = fsh_find_tensors(writer, -1, is_resized);
    FSH_EACH (name, resized) {
        const FshOp *op = fsh_random_tensor(writer, name)->definition;
        const FshTensor *producer = op->operands.items[0].tensor;
        if (producer->uses.count > 1 && fsh_random_chance(writer, 80))
            fsh_random_try(writer, "%s = recompute(%s, [%s])", fsh_random_name(writer),
                           producer->name, name);
    }
    FSH_EACH (name, resized)
        fsh_random_try(writer, "propagate_resize %s", name);
    const char *output = fsh_pick_tensor(writer, is_output);
    for (int left = fsh_random_below(writer, 5); left > 0; left--)
        fsh_random_transform(writer, output, "");
    if (fsh_random_chance(writer, 70)) {
        fsh_random_try(writer, "split %s -1 {2|4|8}", output);
        fsh_random_try(writer, "parallelize %s -2 {TIDx|TIDx|BIDx|unswitch}", output);
    }
    FshNames computed = fsh_find_tensors(writer, -1, fsh_is_computed_tensor);
    if (!fsh_random_try(writer, "loops_like %s{ update| update|}", output))
        FSH_EACH (name, computed)
            fsh_random_try(writer, "loops_like %s{ update|} only=[%s]", output, name);
    if (fsh_random_chance(writer, 30))
        fsh_random_try(writer, "parallelize %s -1 vectorize", fsh_pick_tensor(writer, fsh_is_load));
}

static void add_wild_statement(FshWriter *writer)
{
    const char *name = fsh_pick_tensor(writer, fsh_is_computed_tensor);
    int kind = fsh_random_below(writer, 21);
    if (kind >= 16)
        set_loops_by_hand(writer, name);
    else if (kind < 6)
        fsh_random_transform(writer, name, "");
    else if (kind < 8)
        fsh_random_try(writer, "propagate %s", name);
    else if (kind < 11)
        fsh_random_try(
            writer,
            "parallelize %s %d {TIDx|TIDx|TIDy|TIDz|BIDx|BIDy|unroll|unswitch|group|serial}", name,
            fsh_pick_axis(writer, name));
    else if (kind < 12)
        fsh_random_try(writer, "parallelize_like %s", name);
    else if (kind < 13)
        fsh_random_rfactor(writer, fsh_pick_tensor(writer, fsh_is_first_reduction),
                           (FshLoopTypes){0});
    else if (kind < 14)
        compute_at(writer);
    else if (kind < 15)
        inline_one(writer);
    else
        define_from(writer, "{cache_after|cache_before|cache_fork}", name);
}

static void rebind(FshWriter *writer)
{
    FshScalarList symbols = fsh_session_fusion(writer->session)->symbols;
    const FshScalar *symbol =
        symbols.count ? symbols.items[fsh_random_below(writer, symbols.count)] : NULL;
    if (!symbol || fsh_dtype_is_real(symbol->value.dtype))
        return;
    const char *name = fsh_arena_strdup(writer->arena, symbol->name);
    bool has_vectors = strstr(writer->script->str, "vectorize") && fsh_random_chance(writer, 80);
    fsh_random_try(writer, "bind %s=%s", name,
                   has_vectors ? "{0|4|8|12|20|36}" : "{0|1|1|2|3|4|5|7|8|12|13|16|17|32|33}");
    /* Nothing can be looked up in an empty table. */
    if (!fsh_session_inputs(writer->session, NULL))
        fsh_random_try(writer, "bind %s=4", name);
}

void fsh_random_schedule(FshWriter *writer)
{
    /* Only `auto` lays a product out for the tensor cores. */
    bool has_product =
        strstr(writer->script->str, "matmul") || strstr(writer->script->str, "linear");
    if (has_product && fsh_random_chance(writer, 30) && fsh_random_try(writer, "auto"))
        return;
    for (int i = 0; i < 2 && fsh_random_chance(writer, 15); i++)
        fsh_random_try(writer, "segment %s", fsh_pick_tensor(writer, is_inner));
    add_caches(writer);
    bool is_wild = fsh_random_chance(writer, 25);
    int segment_count = fsh_session_fusion(writer->session)->segment_count;
    bool has_resizes = fsh_find_tensors(writer, -1, is_resized).count > 0;
    bool is_like_output = !is_wild && fsh_random_chance(writer, has_resizes ? 40 : 8);
    if (is_like_output)
        schedule_resizes(writer);
    for (int segment = 0; segment < segment_count && !is_wild && !is_like_output; segment++)
        fsh_random_template(writer, segment);
    int wild_count = is_wild ? 14 : fsh_random_chance(writer, 20) ? 4 : 0;
    for (int left = fsh_random_below(writer, wild_count); left > 0; left--)
        add_wild_statement(writer);
    place_tensors(writer);
    add_inlining(writer);
    lay_out_buffers(writer);
    for (int i = 0; i < 2 && fsh_random_chance(writer, 35); i++)
        rebind(writer);
}
