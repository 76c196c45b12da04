#include "view/picture/kernel_view.h"

#include "kernel/walk.h"

enum { MOST_NUMBERS = 30, MOST_KERNELS = 24 };

const int *fsh_kernel_numbers(FshArena *arena, const FshFusion *fusion, int *count)
{
    int *numbers = FSH_NEW_ARRAY(arena, int, fusion->segment_count + 1);
    FshOpList ops = fsh_live_ops(arena, fusion);
    FSH_EACH (op, ops)
        numbers[fsh_result(op)->segment] = 1;
    numbers[0] |= ops.count == 0;
    *count = 0;
    for (int segment = 0; segment <= fusion->segment_count; segment++)
        numbers[segment] = numbers[segment] ? ++*count : 0;
    return numbers;
}

bool fsh_has_named_tensors(const FshSubject *subject)
{
    return subject->tensors.count > 0;
}

static void show_neighbours(const FshTensor *tensor, bool *is_shown)
{
    if (tensor->definition)
        FSH_EACH (operand, tensor->definition->operands)
            if (operand.tensor)
                is_shown[operand.tensor->id] = true;
    FSH_EACH (use, tensor->uses)
        FSH_EACH (output, use->outputs)
            is_shown[output->id] = true;
}

/* By tensor id. */
static const bool *shown_tensors(const FshPalette *palette, FshTensorList live)
{
    const FshSubject *subject = palette->subject;
    bool *is_shown = FSH_NEW_ARRAY(subject->arena, bool, subject->fusion->tensors.count);
    FSH_EACH (tensor, subject->tensors)
        is_shown[tensor->id] = true;
    if (subject->tensors.count == 1)
        show_neighbours(subject->tensors.items[0], is_shown);
    FSH_EACH (tensor, live) {
        if (subject->tensors.count > 0)
            break;
        FshAxisList axes = fsh_tensor_axes(subject->arena, tensor);
        /* An axis that promotion made is found through the loops that it stands in for. */
        is_shown[tensor->id] =
            subject->axes.count == 0 ||
            FSH_ANY(axis, axes,
                    fsh_is_focused(palette, axis) ||
                        FSH_ANY(made, subject->axes,
                                !made->tensor &&
                                    fsh_mapped(fsh_id_model_graph(subject->model, FSH_MODE_LOOP),
                                               axis, made)));
    }
    return is_shown;
}

/* Counts things off in the order in which they are first met. */
static int ordinal(GHashTable *met, const void *thing)
{
    if (!g_hash_table_contains(met, thing))
        g_hash_table_insert(met, (void *)thing, GINT_TO_POINTER(g_hash_table_size(met)));
    return GPOINTER_TO_INT(g_hash_table_lookup(met, thing));
}

static void describe_tensor(GString *text, const FshPalette *palette, GHashTable *met,
                            const FshTensor *tensor, bool is_computed)
{
    g_string_append_printf(text, "\n%d %d %d", ordinal(met, tensor), tensor->dtype, tensor->memory);
    FshAxisList axes = is_computed ? fsh_tensor_axes(palette->subject->arena, tensor)
                                   : fsh_visible_axes(palette->subject->arena, tensor);
    FSH_EACH (axis, axes) {
        g_string_append_printf(text, " %d:%" PRId64, axis->kind, fsh_size(axis->extent));
        if (is_computed)
            g_string_append_printf(text, ":%d:%d:%d", axis->parallel,
                                   fsh_axis_position(tensor->loop, axis),
                                   ordinal(met, fsh_look_of(palette, axis)));
    }
    if (!is_computed)
        return;
    const FshOp *op = tensor->definition;
    g_string_append_printf(text, " %d %d %d %d %d %d", op->kind, op->op, tensor->compute_at,
                           tensor->stages, tensor->padding, tensor->swizzle[0] != NULL);
    FSH_EACH (operand, op->operands)
        g_string_append_printf(text, ",%d", operand.tensor ? ordinal(met, operand.tensor) : -1);
}

static void describe_statement(FshStmt *stmt, void *text)
{
    g_string_append_printf(text, " %d:%d", stmt->kind, stmt->body.count);
}

/* Equal for kernels that do the same, in the same loops, to other tensors. */
static char *likeness_of(const FshPalette *palette, const FshKernelView *kernel)
{
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < kernel->tensors.count; i++)
        describe_tensor(text, palette, met, kernel->tensors.items[i], i >= kernel->read.count);
    if (kernel->code) {
        fsh_visit_stmts(kernel->code->body, describe_statement, text);
        FSH_EACH (buffer, kernel->code->shared)
            g_string_append_printf(text, " %" PRId64 "@%" PRId64, buffer->size, buffer->offset);
    }
    return fsh_arena_strdup(palette->subject->arena, text->str);
}

/* Equal for kernels with the same operations, copies apart, whatever their sizes and schedules. */
static char *operations_of(FshArena *arena, const FshKernelView *kernel)
{
    FshTensorList work = FSH_SELECT(arena, tensor, kernel->computed,
                                    tensor->has_root || tensor->definition->kind != FSH_POINTWISE ||
                                        tensor->definition->op != FSH_OP_SET);
    return (char *)fsh_operations_label(arena, work, G_MAXINT);
}

static const char *name_of(FshArena *arena, const FshKernelView *kernel, bool is_loose)
{
    const char *name =
        fsh_styled(arena, FSH_BOLD, fsh_arena_printf(arena, "Kernel %d", kernel->numbers.items[0]));
    FshTextList others = FSH_TABULATE(FshTextList, arena, i, kernel->numbers.count - 1,
                                      fsh_integer_text(arena, kernel->numbers.items[i + 1]));
    return others.count == 0
               ? name
               : fsh_arena_printf(arena, is_loose ? "%s, with the operations of %s" : "%s, like %s",
                                  name, fsh_label_list(arena, others, MOST_NUMBERS));
}

/* By segment. An input that nothing reads goes with the first kernel. */
static FshKernelView *divide(const FshPalette *palette, const int *numbers)
{
    FshArena *arena = palette->subject->arena;
    const FshFusion *fusion = palette->subject->fusion;
    FshTensorList live = fsh_id_model_tensors(palette->subject->model);
    const bool *is_shown = shown_tensors(palette, live);
    FshKernelView *kernels = FSH_NEW_ARRAY(arena, FshKernelView, fusion->segment_count + 1);
    g_autoptr(GHashTable) reads = g_hash_table_new(g_str_hash, g_str_equal);
    bool *is_placed = FSH_NEW_ARRAY(arena, bool, fusion->tensors.count);
    FSH_EACH (tensor, live) {
        if (tensor->is_input || !is_shown[tensor->id])
            continue;
        FshKernelView *kernel = &kernels[tensor->segment];
        FSH_PUSH(arena, kernel->computed, tensor);
        FSH_EACH (operand, tensor->definition->operands) {
            FshTensor *source = operand.tensor;
            if (source && is_shown[source->id] &&
                (source->is_input || source->segment != tensor->segment) &&
                g_hash_table_add(reads,
                                 fsh_arena_printf(arena, "%d %d", tensor->segment, source->id))) {
                FSH_PUSH(arena, kernel->read, source);
                is_placed[source->id] = true;
            }
        }
    }
    int first = 0;
    while (!numbers[first])
        first++;
    FSH_EACH (tensor, live)
        if (tensor->is_input && is_shown[tensor->id] && !is_placed[tensor->id])
            FSH_PUSH(arena, kernels[first].read, tensor);
    return kernels;
}

typedef struct {
    const FshProgram *program;
    const FshTensor *tensor;
    const FshTask *task;
} Work;

static void note_work(FshStmt *stmt, void *data)
{
    Work *work = data;
    const FshTensor *tensor = fsh_stmt_tensor(work->program, stmt);
    work->tensor = tensor && !tensor->is_input ? tensor : work->tensor;
    work->task = work->task ? work->task : fsh_task_of(work->program, stmt);
}

/* The last tensor that it computes, and its first task. */
static Work work_of(const FshProgram *program, const FshKernel *kernel)
{
    Work work = {.program = program};
    fsh_visit_stmts(kernel->body, note_work, &work);
    return work;
}

const FshKernelPlan *fsh_viewed_plan(const FshSubject *subject, const FshKernelView *kernel)
{
    const FshTask *task = work_of(subject->program, kernel->code).task;
    return task && !fsh_kernel_provenance(subject->program, kernel->code).is_nvfusers
               ? task->plan->kernel
               : NULL;
}

static void find_code(const FshSubject *subject, FshKernelView *kernels)
{
    FSH_EACH (code, subject->program->kernels) {
        const FshTensor *tensor = work_of(subject->program, code).tensor;
        int segment = fsh_is_nvfusers(subject->program)
                          ? fsh_kernel_provenance(subject->program, code).segment
                      : tensor ? tensor->segment
                               : -1;
        if (segment >= 0)
            kernels[segment].code = code;
    }
}

/* The first of each key stands for the others. */
static FshKernelViews fold_kernels(FshArena *arena, FshKernelViews views, FshTextList keys)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    FshKernelViews folded = {0};
    for (int i = 0; i < views.count; i++) {
        FshKernelView *first = g_hash_table_lookup(firsts, keys.items[i]);
        if (first) {
            FSH_PUSH_ALL(arena, first->numbers, views.items[i]->numbers);
            FSH_PUSH_ALL(arena, first->segments, views.items[i]->segments);
            continue;
        }
        first = fsh_arena_copy(arena, views.items[i], sizeof *first);
        first->numbers = FSH_COPY_LIST(arena, first->numbers);
        first->segments = FSH_COPY_LIST(arena, first->segments);
        g_hash_table_insert(firsts, (void *)keys.items[i], first);
        FSH_PUSH(arena, folded, first);
    }
    return folded;
}

FshKernelViews fsh_kernel_views(const FshPalette *palette)
{
    const FshSubject *subject = palette->subject;
    FshArena *arena = subject->arena;
    int count;
    const int *numbers = fsh_kernel_numbers(arena, subject->fusion, &count);
    FshKernelView *kernels = divide(palette, numbers);
    if (subject->program)
        find_code(subject, kernels);
    FshKernelViews each = {0};
    for (int segment = 0; segment <= subject->fusion->segment_count; segment++) {
        FshKernelView *kernel = &kernels[segment];
        FSH_PUSH_ALL(arena, kernel->tensors, kernel->read);
        FSH_PUSH_ALL(arena, kernel->tensors, kernel->computed);
        FSH_PUSH(arena, kernel->numbers, numbers[segment]);
        FSH_PUSH(arena, kernel->segments, segment);
        if (kernel->tensors.count > 0 && (!subject->kernel || subject->kernel == numbers[segment]))
            FSH_PUSH(arena, each, kernel);
    }
    bool folds = each.count > 1 && !subject->shows_repeats &&
                 subject->tensors.count + subject->axes.count == 0;
    FshKernelViews views =
        folds
            ? fold_kernels(arena, each,
                           FSH_COLLECT(FshTextList, arena, view, each, likeness_of(palette, view)))
            : each;
    bool is_loose = folds && views.count > MOST_KERNELS && !subject->shows_all;
    if (is_loose)
        views = fold_kernels(
            arena, each, FSH_COLLECT(FshTextList, arena, view, each, operations_of(arena, view)));
    FSH_EACH (view, views)
        ((FshKernelView *)view)->name = count > 1 ? name_of(arena, view, is_loose) : NULL;
    return views;
}

int fsh_viewed_tensor_count(FshKernelViews kernels)
{
    return FSH_SUM(int, kernel, kernels, kernel->tensors.count);
}

FshSection *fsh_add_section(FshPicture *picture, const FshKernelView *kernel, const char *detail,
                            FshSceneList pieces)
{
    FshArena *arena = picture->subject->arena;
    const char *name = kernel ? kernel->name : NULL;
    const char *heading = name && detail ? fsh_arena_printf(arena, "%s  %s", name, detail)
                          : name         ? name
                                         : detail;
    FSH_PUSH(arena, picture->sections, (FshSection){kernel, heading, pieces, NULL});
    return &FSH_LAST(picture->sections);
}
