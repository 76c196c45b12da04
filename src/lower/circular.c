/* The pass that prefetches circular buffers. With s stages, a prologue loads trips 0 to s - 2, and
 * trip k loads trip k + s - 1 into the slot that trip k - 1 has finished with. The last trips load
 * nothing, by a predicate, so any trip count works without an epilogue. */
#include "lower/copy_kinds.h"
#include "lower/guards.h"
#include "lower/nest.h"
#include "lower/passes.h"
#include "lower/values.h"

typedef struct {
    FshLowering *lowering;
    const FshLoop *loop;
    const FshRead *crossing; /* the widest read of a prefetched value by another thread */
    int least_distance;
    int most_distance;
    bool is_async;
    bool fills_past_end; /* with zeros, in the place of a branch */
} Pipeline;

static bool is_prefetched(const Pipeline *pipeline, const FshStmt *stmt)
{
    /* The buffer's own declaration is outside the loop, so one in here is of a temporary. */
    const FshTask *task = fsh_task_of(pipeline->lowering->program, stmt);
    return task && task->plan->circular_loop == pipeline->loop;
}

static int distance_of(const Pipeline *pipeline, const FshStmt *stmt)
{
    return fsh_stmt_tensor(pipeline->lowering->program, stmt)->stages - 1;
}

static void make_async(FshStmt *stmt, void *data)
{
    Pipeline *pipeline = data;
    pipeline->is_async |= fsh_make_async(pipeline->lowering->program, stmt);
}

/* cp.async fills with zeros by itself, which saves a tile's edge test its branch. */
static void merge_zero_fill(FshStmt *stmt, void *program)
{
    if (!fsh_is_predicate(program, stmt) || stmt->otherwise.count == 0 || stmt->body.count != 1 ||
        !stmt->body.items[0]->is_async)
        return;
    const FshExpr *is_inside = stmt->value;
    *stmt = *stmt->body.items[0];
    stmt->value = is_inside;
}

static void survey(Pipeline *pipeline, FshBlock block)
{
    for (int i = 0; i < block.count; i++) {
        FshStmt *stmt = block.items[i];
        if (!is_prefetched(pipeline, stmt)) {
            survey(pipeline, stmt->body);
            continue;
        }
        pipeline->least_distance = MIN(pipeline->least_distance, distance_of(pipeline, stmt));
        pipeline->most_distance = MAX(pipeline->most_distance, distance_of(pipeline, stmt));
        if (pipeline->lowering->options.arch->has_async_copy) {
            fsh_visit_stmts((FshBlock){&block.items[i], 1, 1}, make_async, pipeline);
            fsh_visit_stmts((FshBlock){&block.items[i], 1, 1}, merge_zero_fill,
                            pipeline->lowering->program);
        }
        FSH_EACH (read, fsh_task_of(pipeline->lowering->program, stmt)->plan->readers)
            if (read->crossed && (!pipeline->crossing || (read->crossed & FSH_BLOCK_TYPES)))
                pipeline->crossing = read;
    }
}

static bool is_async_tile_copy(const FshStmt *stmt, const void *program)
{
    return stmt->is_async && fsh_task_of(program, stmt)->plan->feeds_tensor_cores;
}

/* Appends `stmt` as it is at trip `trip`, where that trip exists and `is_due` holds. */
static void append_load(Pipeline *pipeline, FshBlock *block, const FshStmt *stmt,
                        const FshExpr *trip, const FshExpr *is_due)
{
    FshLowering *lowering = pipeline->lowering;
    FshKernelBuilder *builder = lowering->builder;
    const FshLoop *loop = pipeline->loop;
    const FshExpr *condition =
        fsh_both(builder, is_due, fsh_less(builder, trip, fsh_extent_expr(lowering, loop->extent)));
    /* A branch would keep the compiler from issuing the copies among the mma.sync. In a loop of
     * few trips the slot's index does not wrap, so only real trips have one. */
    bool fills = is_async_tile_copy(stmt, lowering->program) && !is_due &&
                 fsh_extent_expr(lowering, loop->extent)->most >
                     fsh_stmt_tensor(lowering->program, stmt)->stages;
    if (condition && !fills && stmt->kind != FSH_STMT_DECLARE) {
        FshPredicate predicate = {
            .kind = FSH_PREDICATE_PREFETCH, .bound = loop->extent, .axis = loop->promoted};
        predicate.index = fsh_sym_index_opaque(lowering->kernel->sym_pool, trip);
        fsh_work_on(lowering, fsh_task_of(lowering->program, stmt));
        fsh_guard(lowering, fsh_task_of(lowering->program, stmt)->plan,
                  FSH_COPY_LIST(lowering->arena, ((FshPredicateList){&predicate, 1, 1})));
        block = &fsh_append_if(builder, block, condition)->body;
    }
    FshStmt *clone = fsh_append_clone(builder, block, stmt);
    fsh_substitute_in_block(builder, (FshBlock){&clone, 1, 1}, loop->variable, trip);
    if (fills)
        clone->value = fsh_both(builder, clone->value, condition);
    pipeline->fills_past_end |= fills;
}

/* The loads alone, in copies of the loops around them. */
static FshBlock prologue_of(Pipeline *pipeline, FshBlock main_body, const FshExpr *trip)
{
    FshKernelBuilder *builder = pipeline->lowering->builder;
    FshBlock block = {0};
    FSH_EACH (stmt, main_body) {
        if (is_prefetched(pipeline, stmt)) {
            append_load(pipeline, &block, stmt, trip,
                        fsh_less(builder, trip, fsh_index(builder, distance_of(pipeline, stmt))));
            continue;
        }
        FshBlock inner = prologue_of(pipeline, stmt->body, trip);
        if (inner.count > 0)
            fsh_append_copy_of(builder, &block, stmt)->body = inner;
    }
    return block;
}

static FshBlock look_ahead(Pipeline *pipeline, FshBlock body)
{
    FshLowering *lowering = pipeline->lowering;
    const FshExpr *trip = fsh_sym_index_expr(lowering, pipeline->loop->index);
    FshBlock block = {0};
    FSH_EACH (stmt, body) {
        if (is_prefetched(pipeline, stmt)) {
            const FshExpr *ahead = fsh_index(lowering->builder, distance_of(pipeline, stmt));
            append_load(pipeline, &block, stmt, fsh_add(lowering->builder, trip, ahead), NULL);
        } else {
            stmt->body = look_ahead(pipeline, stmt->body);
            FSH_PUSH(lowering->arena, block, stmt);
        }
    }
    return block;
}

static bool is_mma(const FshStmt *stmt, const void *data G_GNUC_UNUSED)
{
    return stmt->kind == FSH_STMT_MMA;
}

/* All warps leave the barrier together, and the tensor cores would idle while they start copies.
 * With a stage to spare, the copies can come last. */
static void append_trip(Pipeline *pipeline, FshBlock *block, FshBlock trip)
{
    for (int takes_late = 0; takes_late < 2; takes_late++)
        FSH_EACH (stmt, trip)
            if (takes_late ==
                (pipeline->least_distance > 1 && !fsh_stmt_contains(stmt, is_mma, NULL) &&
                 fsh_stmt_contains(stmt, is_async_tile_copy, pipeline->lowering->program)))
                FSH_PUSH(pipeline->lowering->arena, *block, stmt);
}

static void commit(Pipeline *pipeline, FshBlock *block)
{
    fsh_work_on(pipeline->lowering, NULL);
    if (pipeline->is_async)
        fsh_append(pipeline->lowering->builder, block, FSH_STMT_ASYNC_COMMIT);
}

static void append_prologue(Pipeline *pipeline, FshBlock *block, const FshStmt *main_loop)
{
    FshKernelBuilder *builder = pipeline->lowering->builder;
    if (pipeline->most_distance == 1) {
        FshBlock more = prologue_of(pipeline, main_loop->body, fsh_index(builder, 0));
        FSH_PUSH_ALL(builder->arena, *block, more);
        commit(pipeline, block);
        return;
    }
    FshVariable *variable = fsh_variable_new(
        builder, fsh_arena_printf(builder->arena, "%s_prologue", main_loop->variable->name),
        main_loop->variable->dtype);
    *fsh_loop_axis(builder->program, variable) =
        *fsh_loop_axis(builder->program, main_loop->variable);
    fsh_work_on(pipeline->lowering, NULL);
    FshStmt *prologue =
        fsh_append_for(builder, block, variable, fsh_index(builder, pipeline->most_distance));
    prologue->body = prologue_of(pipeline, main_loop->body,
                                 fsh_read_index(builder, variable, pipeline->most_distance - 1));
    commit(pipeline, &prologue->body);
}

static bool runs_again(const FshLoop *loop)
{
    for (loop = loop->nest.parent; loop; loop = loop->nest.parent)
        if (fsh_loop_iterates(loop))
            return true;
    return false;
}

/* A barrier after the loop lets such a buffer take the memory of the stages. */
static bool is_followed_by_shared(const FshLoop *loop)
{
    bool has_passed = false;
    FSH_EACH (plan, loop->kernel->plans) {
        if (has_passed && plan->working_memory == FSH_SHARED && !fsh_encloses(loop, plan->nest))
            return true;
        has_passed |= plan->circular_loop == loop;
    }
    return false;
}

static void append_pipeline(Pipeline *pipeline, FshBlock *block, FshStmt *main_loop)
{
    FshLowering *lowering = pipeline->lowering;
    append_prologue(pipeline, block, main_loop);

    /* One barrier publishes this trip's slot, and frees the last trip's. */
    FshBlock body = {0};
    if (pipeline->is_async)
        fsh_append(lowering->builder, &body, FSH_STMT_ASYNC_WAIT)->count =
            pipeline->least_distance - 1;
    if (pipeline->crossing)
        fsh_append_barrier_for(lowering, &body, FSH_HAZARD_CIRCULAR, pipeline->crossing);
    append_trip(pipeline, &body, look_ahead(pipeline, main_loop->body));
    commit(pipeline, &body);
    main_loop->body = body;
    FSH_PUSH(lowering->arena, *block, main_loop);
    if (pipeline->fills_past_end)
        fsh_append(lowering->builder, block, FSH_STMT_ASYNC_WAIT);
    if (pipeline->crossing && (runs_again(pipeline->loop) || is_followed_by_shared(pipeline->loop)))
        fsh_append_barrier_for(lowering, block, FSH_HAZARD_WRITE_AFTER_READ, pipeline->crossing);
}

static FshBlock pipeline_block(FshLowering *lowering, FshBlock plain, GHashTable *circular_loops)
{
    FshBlock block = {0};
    FSH_EACH (stmt, plain) {
        Pipeline pipeline = {.lowering = lowering,
                             .loop = fsh_loop_of(lowering->program, stmt),
                             .least_distance = INT_MAX};
        stmt->body = pipeline_block(lowering, stmt->body, circular_loops);
        if (g_hash_table_contains(circular_loops, fsh_loop_of(lowering->program, stmt)))
            survey(&pipeline, stmt->body);
        if (pipeline.most_distance > 0)
            append_pipeline(&pipeline, &block, stmt);
        else
            FSH_PUSH(lowering->arena, block, stmt);
    }
    return block;
}

void fsh_pipeline_loops(FshLowering *lowering)
{
    g_autoptr(GHashTable) circular_loops = g_hash_table_new(NULL, NULL);
    FSH_EACH (plan, lowering->kernel->plans)
        if (plan->circular_loop)
            g_hash_table_add(circular_loops, (void *)plan->circular_loop);
    FshKernel *kernel = lowering->kernel->kernel;
    if (g_hash_table_size(circular_loops) > 0)
        kernel->body = pipeline_block(lowering, kernel->body, circular_loops);
}
