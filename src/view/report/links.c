/* Ties each axis to its groups, to the statements that shaped it and to the kernel lines that it
 * takes part in. */
#include "ir/notation.h"
#include "lower/plan.h"
#include "view/report/page.h"

typedef struct {
    const FshReport *report;
    FshArena *arena;
    GHashTable *script_lines;   /* origin's key to line */
    GHashTable *loop_lines;     /* FshLoop to FshIntList */
    FshLoopList *loops_of_axis; /* by axis id: the tensor's loops that derive from it */
} Linker;

/* The fusion holds copies of the journal's origins. */
static char *key_of(FshArena *arena, const FshOrigin *origin)
{
    return fsh_arena_printf(arena, "%s:%d %s", origin->file, origin->line, origin->text);
}

static void index_loop_lines(Linker *linker, const FshProgram *program, const FshListing *listing)
{
    for (int i = 0; i < listing->statements.count; i++) {
        const FshStmt *stmt = listing->statements.items[i];
        if (!stmt || stmt->kind != FSH_STMT_FOR || !fsh_loop_of(program, stmt))
            continue;
        FshIntList *lines = g_hash_table_lookup(linker->loop_lines, fsh_loop_of(program, stmt));
        if (!lines) {
            lines = FSH_NEW(linker->arena, FshIntList);
            g_hash_table_insert(linker->loop_lines, (void *)fsh_loop_of(program, stmt), lines);
        }
        FSH_PUSH(linker->arena, *lines, i + 1);
    }
}

static json_t *tensor_lines(FshArena *arena, const FshProgram *program, const FshListing *listing)
{
    json_t *tensors = json_object();
    for (int i = 0; listing && i < listing->statements.count; i++) {
        const FshStmt *stmt = listing->statements.items[i];
        if (!stmt || stmt->kind == FSH_STMT_FOR || !fsh_stmt_tensor(program, stmt))
            continue;
        const char *id = fsh_integer_text(arena, fsh_stmt_tensor(program, stmt)->id);
        if (!json_object_get(tensors, id))
            json_object_set_new(tensors, id, json_array());
        json_array_append_new(json_object_get(tensors, id), json_integer(i + 1));
    }
    return tensors;
}

static void add_loops(FshArena *arena, FshLoopList *to, FshLoopList more)
{
    FSH_EACH (loop, more) {
        bool is_there = FSH_ANY(known, *to, known == loop);
        if (!is_there)
            FSH_PUSH(arena, *to, loop);
    }
}

static void trace_loops(Linker *linker, const FshTensor *tensor)
{
    const FshLowering *lowering = linker->report->lowering;
    const FshTensorPlan *plan = lowering ? fsh_plan_of(lowering, tensor) : NULL;
    if (!plan || !plan->kernel)
        return;
    FshLoopList *loops = linker->loops_of_axis;
    for (int i = 0; i < tensor->loop.count; i++)
        FSH_PUSH(linker->arena, loops[tensor->loop.items[i]->id], plan->loops[i]);
    FshTransformList transforms = fsh_tensor_transforms(linker->arena, tensor);
    for (int t = transforms.count - 1; t >= 0; t--) {
        const FshTransform *transform = transforms.items[t];
        for (int i = 0; i < transform->input_count; i++)
            for (int o = 0; o < transform->output_count; o++)
                add_loops(linker->arena, &loops[transform->inputs[i]->id],
                          loops[transform->outputs[o]->id]);
    }
}

static void append_lines(json_t *array, const FshIntList *lines)
{
    for (int i = 0; lines && i < lines->count; i++)
        json_array_append_new(array, json_integer(lines->items[i]));
}

static json_t *kernel_lines(const Linker *linker, const FshAxis *axis)
{
    json_t *lines = json_array();
    FSH_EACH (loop, linker->loops_of_axis[axis->id])
        append_lines(lines, g_hash_table_lookup(linker->loop_lines, loop));
    return lines;
}

static json_t *script_lines(const Linker *linker, const FshAxis *axis)
{
    const FshTensor *tensor = axis->tensor;
    int position = fsh_axis_position(tensor->loop, axis);
    const FshOrigin *origins[] = {
        axis->definition ? axis->definition->origin : tensor->origin,
        axis->parallelized_by,
        position >= 0 && position < tensor->compute_at ? tensor->inlined_by : NULL,
    };
    json_t *lines = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++) {
        void *line = origins[i] ? g_hash_table_lookup(linker->script_lines,
                                                      key_of(linker->arena, origins[i]))
                                : NULL;
        if (line)
            json_array_append_new(lines, json_integer(GPOINTER_TO_INT(line)));
    }
    return lines;
}

static json_t *axis_links(const Linker *linker, const FshAxis *axis)
{
    json_t *groups = json_object();
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++) {
        const FshValGraph *graph = fsh_id_model_graph(linker->report->subject.model, mode);
        json_object_set_new(groups, fsh_mode_name(mode), json_integer(fsh_group_of(graph, axis)));
    }
    return json_pack("{ss ss si so so so}", "name", fsh_axis_reference(linker->arena, axis), "text",
                     fsh_axis_text(linker->arena, axis), "tensor", axis->tensor->id, "groups",
                     groups, "script", script_lines(linker, axis), "loops",
                     kernel_lines(linker, axis));
}

json_t *fsh_report_links(const FshReport *report, const FshListing *const *listings)
{
    FshArena *arena = report->subject.arena;
    const FshFusion *fusion = report->subject.fusion;
    g_autoptr(GHashTable) lines_by_origin = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) lines_by_loop = g_hash_table_new(NULL, NULL);
    Linker linker = {report, arena, lines_by_origin, lines_by_loop,
                     FSH_NEW_ARRAY(arena, FshLoopList, fusion->factory.axis_count)};
    for (int i = 0; i < report->script.count; i++)
        g_hash_table_insert(lines_by_origin, key_of(arena, report->script.items[i]),
                            GINT_TO_POINTER(i + 1));
    if (report->lowering)
        index_loop_lines(&linker, fsh_lowering_program(report->lowering),
                         listings[FSH_OWN_KERNELS]);

    json_t *axes = json_object();
    json_t *tensors = FSH_JSON_TABULATE(
        i, FSH_LOWERING_COUNT, tensor_lines(arena, report->kernels[i].program, listings[i]));
    FshTensorList live = fsh_live_tensors(arena, fusion);
    FSH_EACH (tensor, live) {
        trace_loops(&linker, tensor);
        FshAxisList own = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, own)
            json_object_set_new(axes, fsh_integer_text(arena, axis->id), axis_links(&linker, axis));
    }
    return json_pack("{so so}", "axes", axes, "tensors", tensors);
}
