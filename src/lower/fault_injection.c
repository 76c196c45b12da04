/* The pass that numbers barriers and predicates, and plants the faults that the user asked for. */
#include "lower/passes.h"

typedef struct {
    FshLowering *lowering;
    GHashTable *hazard_barriers; /* those that `pass.syncs off` removes */
    int barriers;
    int predicates;
} Guards;

static bool is_dropped(Guards *guards, FshStmt *stmt)
{
    const FshLowerOptions *options = &guards->lowering->options;
    if (fsh_is_barrier(stmt)) {
        stmt->guard_number = ++guards->barriers;
        return stmt->guard_number == options->dropped_barrier ||
               (options->omit_barriers && g_hash_table_contains(guards->hazard_barriers, stmt));
    }
    if (!fsh_is_predicate(guards->lowering->program, stmt))
        return false;
    stmt->guard_number = ++guards->predicates;
    return stmt->guard_number == options->dropped_predicate || options->omit_predicates;
}

static FshBlock drop_guards(Guards *guards, FshBlock stmts)
{
    FshBlock block = {0};
    FSH_EACH (stmt, stmts) {
        bool dropped = is_dropped(guards, stmt);
        stmt->body = drop_guards(guards, stmt->body);
        if (dropped)
            FSH_PUSH_ALL(guards->lowering->builder->arena, block, stmt->body);
        else
            FSH_PUSH(guards->lowering->arena, block, stmt);
    }
    return block;
}

static bool check_number(const char *kind, int number, int count, GError **error)
{
    if (number <= count)
        return true;
    return fsh_fail(error, FSH_ERROR_LOWERING,
                    "there is no %s %d to drop: the kernel has %d; `code` shows their numbers",
                    kind, number, count);
}

/* Both move into one array that the whole kernel can see. */
static void share_registers(FshLowering *lowering, FshKernel *kernel, FshBuffer *a, FshBuffer *b)
{
    FshBuffer *pool =
        b->storage && b->storage->rank < 0 && b->storage->role == FSH_BUFFER_INTERMEDIATE
            ? b->storage
            : NULL;
    if (!pool) {
        pool = fsh_buffer_new(lowering->builder, "aliased", b->dtype, FSH_LOCAL,
                              FSH_BUFFER_INTERMEDIATE, 1);
        FshBlock body = {0};
        fsh_append_declare(lowering->builder, &body, pool);
        FSH_PUSH_ALL(lowering->builder->arena, body, kernel->body);
        kernel->body = body;
    }
    FSH_EACH (buffer, lowering->program->buffers) {
        if (buffer != a && buffer != b && buffer->storage != a && buffer->storage != b)
            continue;
        pool->size = MAX(pool->size, buffer->size);
        pool->alignment = MAX(pool->alignment, buffer->alignment);
        buffer->storage = pool;
        buffer->is_scalar = false;
    }
}

static bool force_alias(FshLowering *lowering, FshForcedAlias alias, GError **error)
{
    const FshTensorPlan *plan = fsh_plan(lowering, alias.tensor);
    const FshTensorPlan *other = fsh_plan(lowering, alias.storage);
    FshBuffer *buffer = plan ? plan->working->buffer : NULL;
    FshBuffer *storage = other ? other->working->buffer : NULL;
    if (!buffer || !storage || buffer == storage || !plan->kernel ||
        buffer->memory != storage->memory || buffer->dtype != storage->dtype ||
        (buffer->memory == FSH_GLOBAL ? buffer->size > storage->size
                                      : plan->kernel != other->kernel))
        return fsh_fail(error, FSH_ERROR_LOWERING,
                        "%s cannot be put in the place of %s: they must be two computed tensors of "
                        "one dtype, memory and kernel, and a global one must fit",
                        alias.tensor->name, alias.storage->name);
    FshKernel *kernel = plan->kernel->kernel;
    plan->working->reuse = (FshReuse){FSH_REUSE_FORCED, storage};
    if (buffer->memory == FSH_LOCAL) {
        share_registers(lowering, kernel, buffer, storage);
    } else if (buffer->memory == FSH_GLOBAL) {
        FshBuffer *owner = storage->storage ? storage->storage : storage;
        buffer->storage = owner == buffer ? NULL : owner;
    } else {
        buffer->offset = storage->offset;
        if (buffer->offset_argument)
            buffer->offset_argument->argument_value.integer = storage->offset;
        kernel->shared_bytes = MAX(kernel->shared_bytes, buffer->offset + fsh_buffer_bytes(buffer));
    }
    return true;
}

bool fsh_plant_faults(FshLowering *lowering, GError **error)
{
    g_autoptr(GHashTable) hazard_barriers = g_hash_table_new(NULL, NULL);
    Guards guards = {lowering, hazard_barriers, 0, 0};
    FSH_EACH (plan, lowering->kernels) {
        FSH_EACH (barrier, plan->barriers)
            g_hash_table_add(hazard_barriers, (void *)barrier.stmt);
        plan->kernel->body = drop_guards(&guards, plan->kernel->body);
    }
    FSH_EACH (function, lowering->program->functions)
        if (!function->orders)
            function->body = drop_guards(&guards, function->body);
    return FSH_ALL(alias, lowering->options.aliases, force_alias(lowering, alias, error)) &&
           check_number("barrier", lowering->options.dropped_barrier, guards.barriers, error) &&
           check_number("predicate", lowering->options.dropped_predicate, guards.predicates, error);
}
