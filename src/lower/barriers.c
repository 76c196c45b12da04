/* The pass that orders reads and writes across threads. Each block of statements is summed up by
 * what it does before its first barrier and after its last, so a barrier goes in the innermost loop
 * that both sides of a hazard share, as late as it can, and serves all that is pending. */
#include "lower/guards.h"
#include "lower/nest.h"
#include "lower/passes.h"

typedef FSH_LIST(const FshRead *) ReadList;

/* A write is represented by a read that crosses threads to get at it. */
typedef struct {
    ReadList reads;
    ReadList writes;
} Accesses;

typedef struct {
    Accesses opening; /* may happen before its first barrier */
    Accesses closing; /* may happen after its last */
    bool always_synchronises;
} Summary;

typedef struct {
    FshLowering *lowering;
    bool is_grid_wide;         /* which kind of barrier this round places */
    const FshRead **crossings; /* by buffer id */
    const FshStmt *stmt;
    Accesses found;
} Placer;

static bool crosses(const Placer *placer, const FshRead *read)
{
    /* The circular pass placed its own. */
    return read->crossed && !read->producer->circular_loop &&
           placer->is_grid_wide == ((read->crossed & FSH_BLOCK_TYPES) != 0);
}

/* A global tensor's elements are written once, unless a loop that it lacks repeats them. */
static bool is_rewritten(const FshTensorPlan *plan)
{
    for (const FshLoop *loop = plan->nest->parent; loop; loop = loop->nest.parent) {
        if (!fsh_loop_iterates(loop))
            continue;
        if (!fsh_loop_is_in_traversal(plan, loop) ||
            (plan->has_working_copy && fsh_nest_position(plan, loop) < plan->working->position))
            return true;
    }
    return false;
}

static void record_access(FshAccess access, bool is_write, void *data)
{
    Placer *placer = data;
    FshArena *arena = placer->lowering->arena;
    if (is_write && placer->crossings[access.buffer->id])
        FSH_PUSH(arena, placer->found.writes, placer->crossings[access.buffer->id]);
    if (is_write || !placer->crossings[access.buffer->id] ||
        !fsh_task_of(placer->lowering->program, placer->stmt))
        return;
    FSH_EACH (read, fsh_task_of(placer->lowering->program, placer->stmt)->plan->reads)
        if (read->slots && read->producer->working->buffer == access.buffer &&
            crosses(placer, read))
            FSH_PUSH(arena, placer->found.reads, read);
}

static void record_stmt(FshStmt *stmt, void *data)
{
    ((Placer *)data)->stmt = stmt;
    fsh_visit_accesses(stmt, record_access, data);
}

static void add_accesses(FshArena *arena, Accesses *to, Accesses more)
{
    FSH_PUSH_ALL(arena, to->reads, more.reads);
    FSH_PUSH_ALL(arena, to->writes, more.writes);
}

/* The accesses since the last barrier, by producer. */
typedef struct {
    GHashTable *reads;
    GHashTable *writes;
} Pending;

static const FshRead *find_overwritten(const Pending *pending, ReadList writes)
{
    FSH_EACH (write, writes) {
        const FshRead *read = g_hash_table_lookup(pending->reads, write->producer);
        if (read && is_rewritten(read->producer))
            return read;
    }
    return NULL;
}

static bool place_if_needed(Placer *placer, FshBlock *block, const Pending *pending, Accesses next,
                            bool is_back_edge)
{
    FshLowering *lowering = placer->lowering;
    bool is_placed = false;
    FSH_EACH (read, next.reads) {
        if (is_back_edge || !g_hash_table_remove(pending->writes, read->producer))
            continue;
        if (is_placed)
            FSH_PUSH(lowering->arena, FSH_LAST(lowering->kernel->barriers).others, read->producer);
        else
            fsh_append_barrier_for(lowering, block, FSH_HAZARD_READ_AFTER_WRITE, read);
        is_placed = true;
    }
    if (is_placed)
        return true;
    const FshRead *read = find_overwritten(pending, next.writes);
    if (read)
        fsh_append_barrier_for(lowering, block, FSH_HAZARD_WRITE_AFTER_READ, read);
    return read != NULL;
}

static void pass_barrier(Summary *summary, const Pending *pending)
{
    summary->always_synchronises = true;
    summary->closing = (Accesses){0};
    g_hash_table_remove_all(pending->reads);
    g_hash_table_remove_all(pending->writes);
}

static Summary place_in_block(Placer *placer, FshBlock *block, bool repeats);

static Summary summarise(Placer *placer, FshStmt *stmt)
{
    if (stmt->kind == FSH_STMT_FOR) {
        bool repeats = !fsh_is_constant(stmt->value, 1);
        Summary summary = place_in_block(placer, &stmt->body, repeats);
        summary.always_synchronises &= stmt->value->least > stmt->start->most;
        return summary;
    }
    if (placer->is_grid_wide ? fsh_is_grid_barrier(stmt) : fsh_always_synchronises(stmt))
        return (Summary){.always_synchronises = true};
    placer->found = (Accesses){0};
    fsh_visit_stmts((FshBlock){&stmt, 1, 1}, record_stmt, placer);
    return (Summary){placer->found, placer->found, false};
}

static Summary place_in_block(Placer *placer, FshBlock *block, bool repeats)
{
    FshArena *arena = placer->lowering->arena;
    g_autoptr(GHashTable) reads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) writes = g_hash_table_new(NULL, NULL);
    Pending pending = {reads, writes};
    Summary whole = {0};
    FshBlock stmts = *block;
    *block = (FshBlock){0};
    FSH_EACH (stmt, stmts) {
        Summary part = summarise(placer, stmt);
        if (place_if_needed(placer, block, &pending, part.opening, false))
            pass_barrier(&whole, &pending);
        FSH_PUSH(arena, *block, stmt);
        if (!whole.always_synchronises)
            add_accesses(arena, &whole.opening, part.opening);
        if (part.always_synchronises)
            pass_barrier(&whole, &pending);
        add_accesses(arena, &whole.closing, part.closing);
        FSH_EACH (read, part.closing.reads)
            g_hash_table_insert(reads, read->producer, (void *)read);
        FSH_EACH (write, part.closing.writes)
            g_hash_table_add(writes, write->producer);
    }
    if (repeats && place_if_needed(placer, block, &pending, whole.opening, true))
        pass_barrier(&whole, &pending);
    return whole;
}

/* A block reduction writes its scratch before its first barrier and reads it after its last, so two
 * calls in a row need one between them. `may_follow_itself` says that `block` can run again with no
 * barrier outside it. */
static void protect_scratch(FshLowering *lowering, FshBlock *block, bool may_follow_itself)
{
    FshBlock stmts = *block;
    *block = (FshBlock){0};
    int barriers = FSH_SUM(int, stmt, stmts, fsh_always_synchronises(stmt));
    FSH_EACH (stmt, stmts) {
        FSH_PUSH(lowering->arena, *block, stmt);
        if ((!stmt->function || fsh_is_barrier(stmt)) && stmt->body.count == 0)
            continue;
        bool repeats = stmt->kind == FSH_STMT_FOR && !fsh_is_constant(stmt->value, 1);
        bool synchronises = fsh_always_synchronises(stmt);
        bool is_exposed = repeats || (may_follow_itself && barriers == synchronises);
        protect_scratch(lowering, &stmt->body, is_exposed);
        if (is_exposed && synchronises &&
            fsh_task_of(lowering->program, stmt)->kind != FSH_TASK_MEET) {
            fsh_work_on(lowering, fsh_task_of(lowering->program, stmt));
            FSH_PUSH(lowering->arena, lowering->kernel->barriers,
                     (FshBarrier){.stmt = fsh_append_barrier(lowering, block, false),
                                  .hazard = FSH_HAZARD_WRITE_AFTER_READ});
        }
    }
}

void fsh_insert_barriers(FshLowering *lowering)
{
    /* Grid barriers first: they serve the block as well. */
    for (int is_grid_wide = true; is_grid_wide >= false; is_grid_wide--) {
        Placer placer = {.lowering = lowering, .is_grid_wide = is_grid_wide};
        /* One more, for the grid barrier's own counter. */
        placer.crossings =
            FSH_NEW_ARRAY(lowering->arena, const FshRead *, lowering->program->buffers.count + 1);
        bool has_crossing = false;
        FSH_EACH (plan, lowering->kernel->plans) {
            FSH_EACH (read, plan->readers) {
                if (crosses(&placer, read)) {
                    placer.crossings[plan->working->buffer->id] = read;
                    has_crossing = true;
                }
            }
        }
        if (has_crossing)
            place_in_block(&placer, &lowering->kernel->kernel->body, false);
    }
    if (lowering->program->functions.count > 0)
        protect_scratch(lowering, &lowering->kernel->kernel->body, false);
}
