/* The pass that places the shared buffers. Threads drift apart between barriers, so a buffer is
 * live from the barrier before its first use to the one after its last. Reuse then needs no barrier
 * of its own. */
#include "lower/guards.h"
#include "lower/largest_buffers.h"
#include "lower/nest.h"
#include "lower/passes.h"

enum { NEIGHBOURS_EXPLAINED = 64 };

typedef struct {
    FshSharedLife life;
    int first;
    int last;
} Life;
typedef FSH_LIST(Life *) LifeList;

typedef struct {
    FshLowering *lowering;
    Life **lives; /* by buffer id */
    LifeList all;
    int time;
    int last_barrier; /* that every thread has surely passed on the way here */
    const FshStmt *stmt;
    LifeList *unfenced; /* used in the present block since its last barrier */
} Liveness;

static void record_use(FshAccess access, bool is_write G_GNUC_UNUSED, void *data)
{
    Liveness *liveness = data;
    FshArena *arena = liveness->lowering->arena;
    if (access.buffer->memory != FSH_SHARED)
        return;
    Life *life = liveness->lives[access.buffer->id];
    if (!life) {
        life = liveness->lives[access.buffer->id] = FSH_NEW(arena, Life);
        life->life = (FshSharedLife){access.buffer, liveness->stmt, NULL, NULL};
        life->first = liveness->last_barrier;
        FSH_PUSH(arena, liveness->all, life);
    }
    life->life.last_use = liveness->stmt;
    life->last = liveness->time;
    FSH_PUSH(arena, *liveness->unfenced, life);
}

/* Whether the buffer keeps values from one trip of the loop to the next. */
static bool is_carried(const Liveness *liveness, const Life *life, const FshStmt *loop)
{
    const FshTensor *tensor = fsh_buffer_tensor(liveness->lowering->program, life->life.buffer);
    if (!tensor)
        return false;
    const FshLoop *scope = fsh_plan(liveness->lowering, tensor)->working->scope;
    const FshLoop *planned = fsh_loop_of(liveness->lowering->program, loop);
    return !planned || !fsh_encloses(planned, &scope->nest);
}

static void span_loop(Life *life, const FshLoop *loop, int first, int last)
{
    life->first = MIN(life->first, first);
    life->last = MAX(life->last, last);
    if (loop)
        life->life.spanned_loop = loop;
}

static LifeList trace_block(Liveness *liveness, FshBlock block, LifeList *used);

static void trace_nested(Liveness *liveness, const FshStmt *stmt, LifeList *unfenced,
                         LifeList *used)
{
    FshArena *arena = liveness->lowering->arena;
    int barrier_before = liveness->last_barrier;
    LifeList inside = {0};
    LifeList open = trace_block(liveness, stmt->body, &inside);
    bool always_runs = stmt->kind == FSH_STMT_FOR && stmt->value->least > stmt->start->most;
    bool has_barrier = liveness->last_barrier != barrier_before;
    if (always_runs && has_barrier) {
        FSH_EACH (life, *unfenced)
            life->last = MAX(life->last, liveness->last_barrier);
        *unfenced = (LifeList){0};
    }
    if (!always_runs)
        liveness->last_barrier = barrier_before;
    LifeList otherwise = trace_block(liveness, stmt->otherwise, &inside);
    FSH_PUSH_ALL(arena, open, otherwise);

    /* What no barrier closes may still be in use while faster threads begin the next trip. */
    const FshLoop *fenced_loop =
        has_barrier ? fsh_loop_of(liveness->lowering->program, stmt) : NULL;
    bool repeats = stmt->kind == FSH_STMT_FOR && !fsh_is_constant(stmt->value, 1);
    FSH_EACH (life, open) {
        if (repeats)
            span_loop(life, fenced_loop, barrier_before, liveness->time);
        FSH_PUSH(arena, *unfenced, life);
    }
    FSH_EACH (life, inside) {
        if (repeats && is_carried(liveness, life, stmt))
            span_loop(life, fenced_loop, barrier_before, liveness->time);
        FSH_PUSH(arena, *used, life);
    }
}

/* Returns the buffers whose uses no barrier in the block follows. */
static LifeList trace_block(Liveness *liveness, FshBlock block, LifeList *used)
{
    LifeList unfenced = {0};
    FSH_EACH (stmt, block) {
        liveness->time++;
        liveness->stmt = stmt;
        liveness->unfenced = &unfenced;
        int before = unfenced.count;
        fsh_visit_accesses(stmt, record_use, liveness);
        for (int i = before; i < unfenced.count; i++)
            FSH_PUSH(liveness->lowering->arena, *used, unfenced.items[i]);
        if (fsh_always_synchronises(stmt)) {

            FSH_EACH (life, unfenced)
                life->last = MAX(life->last, liveness->time);
            unfenced = (LifeList){0};
            liveness->last_barrier = liveness->time;
            /* A device function reads its scratch after its last barrier too. */
            fsh_visit_accesses(stmt, record_use, liveness);
        }
        if (stmt->kind == FSH_STMT_FOR || stmt->kind == FSH_STMT_IF)
            trace_nested(liveness, stmt, &unfenced, used);
    }
    return unfenced;
}

static bool has_symbolic_size(FshLowering *lowering, const FshBuffer *buffer)
{
    if (fsh_buffer_tensor(lowering->program, buffer))
        return !fsh_plan(lowering, fsh_buffer_tensor(lowering->program, buffer))
                    ->working->stage_size->is_constant;
    return !lowering->kernel->kernel->fixed_threads;
}

static void set_offsets(FshLowering *lowering)
{
    FshKernelPlan *plan = lowering->kernel;
    FshBufferList buffers = plan->kernel->shared;
    bool is_symbolic =
        FSH_ANY(buffer, buffers, buffers.count > 1 && has_symbolic_size(lowering, buffer));
    for (int i = 0; i < buffers.count; i++) {
        FshBuffer *buffer = buffers.items[i];
        buffer->offset = plan->shared_places[i].offset;
        FshValue offset = fsh_value_cast((FshValue){FSH_I64, {buffer->offset}}, FSH_I32);
        if (is_symbolic)
            buffer->offset_argument = fsh_argument_new(
                lowering->builder, fsh_arena_printf(lowering->arena, "%s_offset", buffer->name),
                offset, "offset in shared memory, in bytes");
    }
    plan->kernel->shared_bytes = plan->shared_placement.total_bytes;
}

/* Names the neighbours that a buffer shares memory with, or that keep it from doing so. */
static void explain_reuse(FshLowering *lowering, int index)
{
    const FshKernelPlan *plan = lowering->kernel;
    const FshPlacedBuffer *own = &plan->shared_places[index];
    const FshTensor *tensor =
        fsh_buffer_tensor(lowering->program, plan->kernel->shared.items[index]);
    if (!tensor)
        return;
    FshReuse reason = {FSH_REUSE_FIRST, NULL};
    for (int i = index - 1; i >= MAX(0, index - NEIGHBOURS_EXPLAINED); i--) {
        const FshPlacedBuffer *other = &plan->shared_places[i];
        const FshBuffer *buffer = plan->kernel->shared.items[i];
        if (other->offset < own->offset + own->bytes &&
            own->offset < other->offset + other->bytes) {
            reason = (FshReuse){FSH_REUSE_TAKEN, buffer};
            break;
        }
        if (i == index - 1)
            reason =
                (FshReuse){other->last > own->first ? FSH_REUSE_LIVE : FSH_REUSE_NO_GAIN, buffer};
    }
    fsh_plan(lowering, tensor)->working->reuse = reason;
}

/* Far past any device, and small enough that sums of them cannot overflow. */
static const int64_t MOST_BYTES = INT64_C(1) << 40;

void fsh_plan_shared_memory(FshLowering *lowering)
{
    FshArena *arena = lowering->arena;
    FshKernelPlan *plan = lowering->kernel;
    Liveness liveness = {.lowering = lowering};
    liveness.lives = FSH_NEW_ARRAY(arena, Life *, lowering->program->buffers.count);
    LifeList used = {0};
    LifeList unfenced = {0};
    if (plan->kernel->shared.count > 0)
        unfenced = trace_block(&liveness, plan->kernel->body, &used);
    FSH_EACH (life, unfenced)
        life->last = liveness.time + 1;

    /* From here on they are listed by first use, and the unused are left out. */
    plan->kernel->shared = (FshBufferList){0};
    plan->shared_lives = FSH_NEW_ARRAY(arena, FshSharedLife, liveness.all.count);
    plan->shared_places = FSH_NEW_ARRAY(arena, FshPlacedBuffer, liveness.all.count);
    for (int i = 0; i < liveness.all.count; i++) {
        const Life *life = liveness.all.items[i];
        FshBuffer *buffer = life->life.buffer;
        int64_t bytes = fsh_buffer_bytes(buffer);
        FSH_PUSH(arena, plan->kernel->shared, buffer);
        plan->shared_lives[i] = life->life;
        plan->shared_places[i] = (FshPlacedBuffer){.bytes = MIN(bytes, MOST_BYTES),
                                                   .alignment = buffer->alignment,
                                                   .first = life->first,
                                                   .last = life->last};
    }
    plan->shared_placement = fsh_place_buffers(arena, plan->shared_places, liveness.all.count);
    set_offsets(lowering);
    for (int i = 0; i < liveness.all.count; i++)
        explain_reuse(lowering, i);
    plan->kernel->largest_shared = fsh_largest_buffers(lowering, FSH_SHARED);
}
