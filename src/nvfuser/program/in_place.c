/* nvFuser guards only the store of a value that many threads compute alike:
 *
 *     T10[0] = T1[i];                              in every thread
 *     if (threadIdx.y == 0) T6[i] = T10[0] + ...;  where T6 overwrites T1
 *
 * The reads of the other threads race with that store, but they lead nowhere. So where the schedule
 * shows that only index 0 along some parallel types stores anything that comes of a read, the other
 * threads read a second copy of the input. The reads that matter stay under the checker. */
#include "nvfuser/program/in_place.h"

typedef struct {
    FshKernelBuilder *builder;
    FshKernel *kernel;
    GHashTable *idle_types; /* by tensor */
    const FshBuffer *input;
    FshBuffer *twin;
} Sparer;

/* Consumers come first, so each tensor has heard from all of its own. */
static void find_idle_types(Sparer *sparer, const FshKernelPlan *kernel)
{
    g_autoptr(GHashTable) needed_by = g_hash_table_new(NULL, NULL);
    for (int i = kernel->plans.count - 1; i >= 0; i--) {
        const FshTensorPlan *plan = kernel->plans.items[i];
        FshTypeSet needed = GPOINTER_TO_UINT(g_hash_table_lookup(needed_by, plan)) |
                            plan->bound_types | plan->reduced_types;
        if (!plan->traversal.slots)
            needed = kernel->launched;
        g_hash_table_insert(sparer->idle_types, (void *)plan->tensor,
                            GUINT_TO_POINTER(kernel->launched & ~needed));
        FSH_EACH (read, plan->reads)
            g_hash_table_insert(needed_by, read->producer,
                                GUINT_TO_POINTER(needed | GPOINTER_TO_UINT(g_hash_table_lookup(
                                                              needed_by, read->producer))));
    }
}

/* The same expression if it does not read the input. */
static const FshExpr *from_twin(const Sparer *sparer, const FshExpr *expr)
{
    if (!expr || expr->is_stable)
        return expr;
    if (expr->kind == FSH_EXPR_LOAD && expr->access.buffer == sparer->input)
        return fsh_load(sparer->builder, (FshAccess){sparer->twin, expr->access.index, {0}});
    const FshExpr *operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = from_twin(sparer, expr->operands[i]);
    return memcmp((void *)operands, (void *)expr->operands, sizeof operands) == 0
               ? expr
               : fsh_operation(sparer->builder, expr->op, operands, expr->dtype);
}

static FshStmt *spared(const Sparer *sparer, FshStmt *stmt)
{
    FshKernelBuilder *builder = sparer->builder;
    builder->provenance = *fsh_stmt_provenance(builder->program, stmt);
    FshTypeSet idle =
        GPOINTER_TO_UINT(g_hash_table_lookup(sparer->idle_types, builder->provenance.tensor));
    const FshExpr *value =
        idle && stmt->kind == FSH_STMT_STORE ? from_twin(sparer, stmt->value) : stmt->value;
    bool is_copy = stmt->kind == FSH_STMT_COPY && stmt->source.buffer == sparer->input;
    if (!idle || (value == stmt->value && !is_copy))
        return stmt;
    const FshExpr *matters = NULL;
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        const FshExpr *index =
            fsh_hardware(builder, FSH_EXPR_HARDWARE_INDEX, type, sparer->kernel->dims[type] - 1);
        if (idle & FSH_TYPE_BIT(type))
            matters = fsh_both(
                builder, matters,
                fsh_binary(builder, FSH_OP_EQ, index, fsh_number(builder, 0, index->dtype)));
    }
    FshStmt *choice = fsh_append_if(builder, &(FshBlock){0}, matters);
    choice->position = stmt->position;
    FSH_PUSH(builder->arena, choice->body, stmt);
    FshStmt *other = fsh_append_copy_of(builder, &choice->otherwise, stmt);
    other->value = value;
    if (is_copy)
        other->source.buffer = sparer->twin;
    return choice;
}

static void spare_block(const Sparer *sparer, FshBlock block)
{
    for (int i = 0; i < block.count; i++) {
        spare_block(sparer, block.items[i]->body);
        spare_block(sparer, block.items[i]->otherwise);
        block.items[i] = spared(sparer, block.items[i]);
    }
}

void fsh_spare_idle_reads(FshKernelBuilder *builder, FshKernel *kernel, const FshKernelPlan *plan)
{
    g_autoptr(GHashTable) idle_types = g_hash_table_new(NULL, NULL);
    Sparer sparer = {builder, kernel, .idle_types = idle_types};
    find_idle_types(&sparer, plan);
    FshBufferList outputs =
        FSH_SELECT(builder->arena, buffer, kernel->globals,
                   buffer->storage && buffer->storage->role == FSH_BUFFER_INPUT);
    FSH_EACH (output, outputs) {
        const FshBuffer *input = sparer.input = output->storage;
        sparer.twin = fsh_buffer_new(builder, input->name, input->dtype, FSH_GLOBAL,
                                     FSH_BUFFER_INPUT, input->size);
        sparer.twin->name = input->name;
        fsh_hold_tensor(builder->arena, builder->program, sparer.twin,
                        fsh_buffer_tensor(builder->program, input),
                        fsh_buffer_layout(builder->program, input));
        FSH_PUSH(builder->arena, kernel->globals, sparer.twin);
        spare_block(&sparer, kernel->body);
    }
}
