/* The pass that lists the buffers and scalars that each kernel takes. */
#include "lower/passes.h"

typedef struct {
    FshLowering *lowering;
    GHashTable *seen;
} Collector;

static void collect_variable(const FshVariable *variable, void *data)
{
    Collector *collector = data;
    if (variable->is_argument && g_hash_table_add(collector->seen, (void *)variable))
        FSH_PUSH(collector->lowering->arena, collector->lowering->kernel->kernel->arguments,
                 (FshVariable *)variable);
}

static const FshExpr *collect_expr(const FshExpr *expr, void *data)
{
    fsh_visit_variables(expr, ((Collector *)data)->seen, collect_variable, data);
    return expr;
}

static void collect_buffer(FshAccess access, bool is_write G_GNUC_UNUSED, void *data)
{
    Collector *collector = data;
    if (access.buffer->memory == FSH_GLOBAL && g_hash_table_add(collector->seen, access.buffer))
        FSH_PUSH(collector->lowering->arena, collector->lowering->kernel->kernel->globals,
                 access.buffer);
}

static void collect_stmt(FshStmt *stmt, void *data)
{
    fsh_visit_accesses(stmt, collect_buffer, data);
    fsh_map_exprs(((Collector *)data)->lowering->builder, stmt, collect_expr, data);
}

static int compare_buffers(const void *first, const void *second)
{
    const FshBuffer *a = *(FshBuffer *const *)first;
    const FshBuffer *b = *(FshBuffer *const *)second;
    return a->role != b->role ? (int)a->role - (int)b->role : a->id - b->id;
}

/* nvFuser, too, takes such a definition and refuses the launch. */
static void require_declared_contiguity(FshLowering *lowering, const FshLayout *layout)
{
    const FshTensor *input = layout->tensor;
    int64_t stride =
        layout->allocation_strides[fsh_axis_position(layout->axes, layout->misdeclared)];
    fsh_require_at_launch(
        lowering, false,
        fsh_arena_printf(lowering->arena, "axis %d of %s is contiguous",
                         fsh_axis_position(input->logical, layout->misdeclared), input->name),
        fsh_arena_printf(lowering->arena,
                         "it is declared so, but its stride is %" PRId64 "; declare its contiguity "
                         "false, or give the strides that go with these sizes",
                         stride));
}

void fsh_collect_parameters(FshLowering *lowering)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Collector collector = {lowering, seen};
    FshKernel *kernel = lowering->kernel->kernel;
    fsh_visit_stmts(kernel->body, collect_stmt, &collector);
    FSH_EACH (buffer, kernel->shared)
        if (buffer->offset_argument)
            collect_variable(buffer->offset_argument, &collector);
    FSH_EACH (buffer, kernel->globals)
        if (fsh_buffer_layout(lowering->program, buffer) &&
            fsh_buffer_layout(lowering->program, buffer)->misdeclared)
            require_declared_contiguity(lowering, fsh_buffer_layout(lowering->program, buffer));
    if (kernel->globals.count > 1)
        qsort(kernel->globals.items, (size_t)kernel->globals.count, sizeof(FshBuffer *),
              compare_buffers);
}
