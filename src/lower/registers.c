/* The pass that lets a local array take the place of a dead one of the same type and size. */
#include "lower/largest_buffers.h"
#include "lower/passes.h"

typedef struct {
    FshLowering *lowering;
    /* By buffer id: the number of the last statement that touches it, counted in program order. */
    int *last_uses;
    int count;
    GHashTable *free_lists; /* by shape: a GQueue of the buffers in scope that hold nothing */
    GHashTable *last_taken; /* by shape: the latest buffer to be declared */
} Reuse;

static void record_use(FshAccess access, bool is_write G_GNUC_UNUSED, void *data)
{
    Reuse *reuse = data;
    reuse->last_uses[access.buffer->id] = reuse->count;
}

static void number_stmt(FshStmt *stmt, void *data)
{
    ((Reuse *)data)->count++;
    fsh_visit_accesses(stmt, record_use, data);
}

static char *shape_of(FshArena *arena, const FshBuffer *buffer)
{
    return fsh_arena_printf(arena, "%s[%" G_GINT64_FORMAT "]", fsh_dtype_name(buffer->dtype),
                            buffer->size);
}

static GQueue *free_list(Reuse *reuse, const FshBuffer *buffer)
{
    char *shape = shape_of(reuse->lowering->arena, buffer);
    GQueue *queue = g_hash_table_lookup(reuse->free_lists, shape);
    if (!queue)
        g_hash_table_insert(reuse->free_lists, shape, queue = g_queue_new());
    return queue;
}

static FshReuse take_memory(Reuse *reuse, FshBuffer *buffer)
{
    FshArena *arena = reuse->lowering->arena;
    char *shape = shape_of(arena, buffer);
    const FshBuffer *earlier = g_hash_table_lookup(reuse->last_taken, shape);
    g_hash_table_insert(reuse->last_taken, shape, buffer);
    buffer->storage = g_queue_pop_tail(free_list(reuse, buffer));
    if (buffer->storage) {
        buffer->storage->alignment = MAX(buffer->storage->alignment, buffer->alignment);
        return (FshReuse){FSH_REUSE_TAKEN, buffer->storage};
    }
    if (!earlier)
        return (FshReuse){FSH_REUSE_FIRST, NULL};
    bool is_live = reuse->last_uses[earlier->id] > reuse->count;
    return (FshReuse){is_live ? FSH_REUSE_LIVE : FSH_REUSE_OUT_OF_SCOPE, earlier};
}

/* A circular buffer's temporaries are declared twice: in the prologue and in the main loop. */
static bool is_reusable(const FshProgram *program, const FshStmt *declaration)
{
    const FshBuffer *buffer = declaration->target.buffer;
    return buffer->size > 1 &&
           (buffer->rank >= 0 || !fsh_task_of(program, declaration)->plan->circular_loop);
}

static void declare(Reuse *reuse, const FshStmt *stmt)
{
    FshLowering *lowering = reuse->lowering;
    FshBuffer *buffer = stmt->target.buffer;
    FshReuse reason = is_reusable(reuse->lowering->program, stmt)
                          ? take_memory(reuse, buffer)
                          : (FshReuse){FSH_REUSE_SCALAR, NULL};
    if (fsh_buffer_tensor(lowering->program, buffer))
        fsh_plan(lowering, fsh_buffer_tensor(lowering->program, buffer))->working->reuse = reason;
    FshKernel *kernel = lowering->kernel->kernel;
    if (!buffer->storage)
        kernel->local_bytes = fsh_saturating_add(kernel->local_bytes, fsh_buffer_bytes(buffer));
}

static FshBuffer *owner_of(FshBuffer *buffer)
{
    return buffer->storage ? buffer->storage : buffer;
}

static int compare_last_uses(gconstpointer a, gconstpointer b, void *data)
{
    const int *last_uses = data;
    return last_uses[((const FshBuffer *)a)->id] - last_uses[((const FshBuffer *)b)->id];
}

/* A buffer is free only between the statements of the block that declares it: inside one of them, a
 * loop may come round to it again. */
static FshBlock reuse_in_block(Reuse *reuse, FshBlock stmts)
{
    FshArena *arena = reuse->lowering->arena;
    g_autoptr(GSequence) live = g_sequence_new(NULL);
    FshBufferList owned = {0};
    FshBlock block = {0};
    FSH_EACH (stmt, stmts) {
        reuse->count++;
        FshBuffer *buffer = stmt->kind == FSH_STMT_DECLARE ? stmt->target.buffer : NULL;
        if (buffer && reuse->last_uses[buffer->id] == 0)
            continue;
        if (buffer)
            declare(reuse, stmt);
        if (buffer && is_reusable(reuse->lowering->program, stmt)) {
            g_sequence_insert_sorted(live, buffer, compare_last_uses, reuse->last_uses);
            if (!buffer->storage)
                FSH_PUSH(arena, owned, buffer);
        }
        stmt->body = reuse_in_block(reuse, stmt->body);
        stmt->otherwise = reuse_in_block(reuse, stmt->otherwise);
        FSH_PUSH(arena, block, stmt);
        while (!g_sequence_is_empty(live)) {
            GSequenceIter *first = g_sequence_get_begin_iter(live);
            FshBuffer *oldest = g_sequence_get(first);
            if (reuse->last_uses[oldest->id] > reuse->count && stmt != FSH_LAST(stmts))
                break;
            g_queue_push_tail(free_list(reuse, oldest), owner_of(oldest));
            g_sequence_remove(first);
        }
    }
    for (int i = owned.count - 1; i >= 0; i--)
        g_queue_remove(free_list(reuse, owned.items[i]), owned.items[i]);
    return block;
}

void fsh_reuse_registers(FshLowering *lowering)
{
    FshKernel *kernel = lowering->kernel->kernel;
    g_autoptr(GHashTable) free_lists =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    g_autoptr(GHashTable) last_taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree int *last_uses = g_new0(int, lowering->program->buffers.count);
    Reuse reuse = {lowering, last_uses, 0, free_lists, last_taken};
    fsh_visit_stmts(kernel->body, number_stmt, &reuse);
    reuse.count = 0;
    kernel->body = reuse_in_block(&reuse, kernel->body);
    kernel->largest_local = fsh_largest_buffers(lowering, FSH_LOCAL);
}
