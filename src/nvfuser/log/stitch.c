/* A scheduled segment is a fusion of its own, with caches and stages that the complete fusion
 * lacks, so the session's fusion is put together from the segments. One that is not scheduled is
 * taken from the complete fusion, which has its domains.
 *
 * Segments know each other's results by the complete fusion's names, and each numbers its new
 * tensors from the same point on:
 *
 *     group 1    T11 = Set(T0)    T1 = exp(T11)    T12 = Set(T1)    outputs T12, which was T1
 *     group 0    T11 = Set(T1)    T2 = T11 * 2                      outputs T2
 *
 * Here T12 carries T1, so group 0 reads T12, and the two T11 become T11_g1 and T11_g0. */
#include "nvfuser/log/stitch.h"

#include "nvfuser/dump/read.h"
#include "nvfuser/log/cuda_text.h"

static GHashTable *new_names(FshArena *arena)
{
    return fsh_arena_table(arena, g_str_hash, g_str_equal);
}

static FshDumpTensorList tensors_named(const FshDump *dump, FshTextList names)
{
    return FSH_COLLECT(FshDumpTensorList, dump->arena, name, names, fsh_dump_tensor(dump, name));
}

/* An operation that several segments repeat goes to the first. */
static FshDump *view_of(FshDump *whole, const FshPrint *listing, GHashTable *taken)
{
    FshDump *view = fsh_arena_copy(whole->arena, whole, sizeof *whole);
    view->inputs.count = 0;
    view->tensors = view->outputs = (FshDumpTensorList){0};
    view->ops = (__typeof__(view->ops)){0};
    FSH_EACH (name, listing->defined) {
        const FshDumpTensor *tensor = fsh_dump_tensor(whole, name);
        if (!tensor || !tensor->definition || !g_hash_table_add(taken, tensor->definition))
            continue;
        FSH_PUSH(whole->arena, view->ops, tensor->definition);
        FSH_PUSH_ALL(whole->arena, view->tensors, tensor->definition->outputs);
    }
    return view;
}

/* With neither dump of the segment, its kernel's parameters give the order, unless the schedule
 * has renamed more than one output. */
static void order_by_parameters(FshLogSegment *segment)
{
    FshArena *arena = segment->dump->arena;
    const FshPrint *listing = segment->listing;
    FshTextList names =
        segment->kernel ? fsh_tensor_parameters(arena, segment->kernel->text) : (FshTextList){0};
    int input_count = FSH_SUM(int, name, listing->inputs, fsh_is_tensor_name(name));
    if (!segment->kernel && input_count <= 1 && segment->results.count == 1) {
        names = FSH_SELECT(arena, name, listing->inputs, fsh_is_tensor_name(name));
        FSH_PUSH(arena, names, segment->results.items[0]->mention->name);
    }
    if (names.count < input_count + segment->results.count)
        return;
    names.count = input_count + segment->results.count;
    FshDumpTensorList tensors = tensors_named(segment->dump, names);
    FshDumpTensorList renamed =
        FSH_SELECT(arena, result, segment->results, !FSH_HAS(tensors, result));
    for (int i = 0; i < tensors.count && renamed.count <= 1; i++) {
        FshDumpTensor *tensor = tensors.items[i];
        if (i < input_count && tensor)
            FSH_PUSH(arena, segment->read, tensor);
        else if (i >= input_count && (tensor || renamed.count))
            FSH_PUSH(arena, segment->written, tensor ? tensor : renamed.items[0]);
    }
}

static FshDumpTensorList only_tensors(FshArena *arena, FshDumpTensorList tensors)
{
    return FSH_SELECT(arena, tensor, tensors, tensor);
}

/* Follows copies back from `result` to the tensor that others know it as. */
static const char *name_for_others(const FshDumpTensor *result, GHashTable *wanted)
{
    const FshDumpTensor *tensor = result;
    while (!g_hash_table_contains(wanted, tensor->mention->name)) {
        const FshDumpTensor *source = fsh_viewed_tensor(tensor);
        if (!source || !source->definition || strcmp(tensor->definition->value->name, "Set") != 0)
            return result->mention->name;
        tensor = source;
    }
    return tensor->mention->name;
}

static void find_carried_names(FshLogSegment *segment, GHashTable *read)
{
    FshTextList outputs = fsh_segment_outputs(segment);
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (name, outputs)
        g_hash_table_add(own, (char *)name);
    bool has_positions = (segment->math || (segment->listing && outputs.count == 1)) &&
                         outputs.count == segment->results.count;
    for (int i = 0; i < segment->results.count; i++) {
        const FshDumpTensor *result = segment->results.items[i];
        segment->results.items[i]->carried_name =
            segment->is_view ? result->mention->name
            : has_positions  ? outputs.items[i]
                             : name_for_others(result, segment->listing ? own : read);
    }
}

/* Only its schedule parts such an output from the tensor that the kernel does compute. */
static bool leaves_view_unwritten(const FshLogSegment *segment)
{
    FshTextList names = fsh_tensor_parameters(segment->dump->arena, segment->kernel->text);
    for (int i = 0; i < segment->written.count && segment->read.count + i < names.count; i++)
        if (fsh_viewed_tensor(segment->written.items[i]) &&
            !fsh_body_names(segment->kernel->text, names.items[segment->read.count + i]))
            return true;
    return false;
}

/* The one value that all of the kernel's pads fill in, or NULL. */
static const char *common_fill(GHashTable *fills)
{
    g_autoptr(GList) values = g_hash_table_get_values(fills);
    for (const GList *value = values; value; value = value->next)
        if (strcmp(value->data, values->data) != 0)
            return NULL;
    return values ? values->data : NULL;
}

static void find_fills(const FshLogSegment *segment)
{
    FshArena *arena = segment->dump->arena;
    if (!FSH_ANY(op, segment->dump->ops, !strcmp(op->value->name, "pad")))
        return;
    GHashTable *fills =
        fsh_pad_fills(arena, segment->kernel->text, fsh_segment_scalars(arena, segment));
    /* A schedule that the log lacks may have given a pad to a cache. */
    const char *common = segment->schedule ? NULL : common_fill(fills);
    FSH_EACH (op, segment->dump->ops) {
        FshDumpTensor *result = op->outputs.items[0];
        const char *fill = g_hash_table_lookup(fills, result->mention->name);
        result->fill = fill ? fill : common;
    }
}

static void read_segment(FshStitching *stitching, FshLogSegment *segment, GHashTable *taken)
{
    FshArena *arena = stitching->arena;
    const FshPrint *print = fsh_segment_print(segment);
    segment->is_view = stitching->whole && !segment->schedule;
    FshDump *dump = segment->dump = segment->is_view
                                        ? view_of(stitching->whole, segment->listing, taken)
                                        : fsh_dump_read(stitching->set, &print->text);
    if (!segment->is_view) {
        dump->whole = stitching->whole;
        fsh_dump_complete(dump);
    }
    segment->results = only_tensors(arena, tensors_named(dump, print->outputs));
    if (print == segment->listing) {
        order_by_parameters(segment);
    } else {
        segment->read = only_tensors(arena, tensors_named(dump, print->inputs));
        segment->written = segment->results;
    }
    if (segment->is_view && segment->kernel && leaves_view_unwritten(segment))
        segment->written.count = 0;
    if (segment->launch && segment->launch->has_dimensions) {
        dump->block = segment->launch->block;
        dump->grid = segment->launch->grid;
    }
    if (segment->kernel)
        find_fills(segment);
    find_carried_names(segment, stitching->read);
    FSH_PUSH(arena, stitching->segments, segment);
}

/* nvFuser has ATen make an output that is a view of one of the kernel's other parameters. The
 * schedule still shows it, and the kernel's body does not. */
static bool is_left_to_aten(const FshLogSegment *segment, const FshDumpTensor *result)
{
    const FshDumpTensor *source = result;
    while (fsh_viewed_tensor(source) && (source == result || !source->carried_name))
        source = fsh_viewed_tensor(source);
    return source != result && (!source->definition || source->carried_name) && segment->kernel &&
           !fsh_body_names(segment->kernel->text, result->mention->name);
}

/* Takes those outputs from the segment, and lists the complete fusion's operations for them. */
static FshPrint *list_views(const FshStitching *stitching, FshLogSegment *segment)
{
    FshArena *arena = stitching->arena;
    FshPrint *listing = FSH_NEW(arena, FshPrint);
    FshDumpTensorList views = {0};
    FSH_EACH (result, segment->results)
        if (!segment->is_view && is_left_to_aten(segment, result))
            FSH_PUSH(arena, views, result);
    if (!views.count)
        return NULL;
    FSH_EACH (view, views) {
        view->is_left_to_aten = true;
        for (FshDumpTensor *step = fsh_viewed_tensor(view);
             step && step->definition && step->use_count == 1 && !step->model.is_output;
             step = fsh_viewed_tensor(step))
            step->is_left_to_aten = true;
        FSH_PUSH(arena, listing->outputs, g_steal_pointer(&view->carried_name));
    }
    segment->results = FSH_SELECT(arena, result, segment->results, !result->is_left_to_aten);
    if (!stitching->whole)
        return NULL;
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (name, segment->listing->inputs)
        g_hash_table_add(sources, (char *)name);
    FSH_EACH (result, segment->results)
        g_hash_table_add(sources, (char *)result->carried_name);
    FSH_EACH (name, listing->outputs) {
        FshTextList chain = {0};
        const FshDumpTensor *tensor = fsh_dump_tensor(stitching->whole, name);
        for (; tensor && !g_hash_table_contains(sources, tensor->mention->name);
             tensor = fsh_viewed_tensor(tensor))
            FSH_PUSH(arena, chain, tensor->mention->name);
        if (tensor)
            FSH_PUSH(arena, listing->inputs, tensor->mention->name);
        while (chain.count)
            FSH_PUSH(arena, listing->defined, chain.items[--chain.count]);
    }
    listing->text = segment->listing->text;
    listing->scheduler = "expr_eval";
    return listing;
}

static void count_name(GHashTable *counts, const char *name)
{
    g_hash_table_insert(counts, (char *)name,
                        GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1));
}

/* A name that several segments define stays with the one that has it from the complete fusion. */
static void name_tensors(FshStitching *stitching)
{
    FshArena *arena = stitching->arena;
    GHashTable *counts = new_names(arena);
    GHashTable *holders = new_names(arena);
    FSH_EACH (segment, stitching->segments)
        FSH_EACH (tensor, segment->dump->tensors) {
            const char *name = tensor->mention->name;
            bool is_result = !g_strcmp0(tensor->carried_name, name);
            if (!tensor->definition)
                continue;
            count_name(counts, name);
            if (stitching->whole ? fsh_dump_tensor(stitching->whole, name) &&
                                       (is_result || !g_hash_table_contains(holders, name))
                                 : is_result && !g_hash_table_contains(holders, name))
                g_hash_table_insert(holders, (char *)name, tensor);
        }
    FSH_EACH (segment, stitching->segments)
        FSH_EACH (tensor, segment->dump->tensors) {
            const char *name = tensor->mention->name;
            if (tensor->definition && GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) > 1 &&
                g_hash_table_lookup(holders, name) != tensor)
                tensor->model.name = fsh_arena_printf(arena, "%s_g%d", name, segment->group);
            if (tensor->definition && tensor->carried_name)
                g_hash_table_insert(stitching->carriers, (char *)tensor->carried_name, tensor);
        }
}

/* A log without the list of segments may not have their numbers. Yields the next. */
static int number_groups(FshLogSegmentList segments)
{
    int next = 0;
    FSH_EACH (segment, segments)
        next = MAX(next, segment->group + 1);
    FSH_EACH (segment, segments)
        if (segment->group < 0)
            segment->group = next++;
    return next;
}

FshStitching fsh_read_segments(FshDumpSet *set, FshSegmentation found)
{
    FshArena *arena = set->draft->arena;
    FshStitching stitching = {set->draft, arena, set, .carriers = new_names(arena),
                              .read = new_names(arena)};
    if (found.whole) {
        stitching.whole = fsh_dump_read(set, &found.whole->text);
        fsh_dump_complete(stitching.whole);
    }
    int next_group = number_groups(found.segments);
    GHashTable *taken = fsh_arena_table(arena, NULL, NULL);
    FSH_EACH (segment, found.segments)
        FSH_EACH (name, fsh_segment_print(segment)->inputs)
            g_hash_table_add(stitching.read, (char *)name);
    FSH_EACH (segment, found.segments) {
        read_segment(&stitching, segment, taken);
        const FshPrint *views = list_views(&stitching, segment);
        if (views) {
            FshLogSegment aten = {next_group++, views, .is_aten = true};
            read_segment(&stitching, fsh_arena_copy(arena, &aten, sizeof aten), taken);
        }
    }
    name_tensors(&stitching);
    return stitching;
}
