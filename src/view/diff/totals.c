/* The few figures by which a large change is judged. All are read off the kernels, without a run.
 */
#include "kernel/effects.h"
#include "kernel/walk.h"
#include "view/diff/diff.h"

enum { KERNELS, TRAFFIC, SHARED, BARRIERS, FIGURE_COUNT };

typedef struct {
    GHashTable *moved[2]; /* the global buffers that the kernel reads, and writes */
    int64_t figures[FIGURE_COUNT];
} Tally;

static void count_access(FshAccess access, bool is_write, void *data)
{
    Tally *tally = data;
    const FshBuffer *buffer = access.buffer;
    if (buffer->role == FSH_BUFFER_VIEW)
        buffer = buffer->storage;
    if (buffer->memory == FSH_GLOBAL && g_hash_table_add(tally->moved[is_write], (void *)buffer))
        tally->figures[TRAFFIC] =
            fsh_saturating_add(tally->figures[TRAFFIC], fsh_buffer_bytes(buffer));
}

static void count_statement(FshStmt *stmt, void *data)
{
    Tally *tally = data;
    tally->figures[BARRIERS] += fsh_is_barrier(stmt);
    if (stmt->kind != FSH_STMT_DECLARE)
        fsh_visit_accesses(stmt, count_access, tally);
}

static Tally tally_of(const FshProgram *program)
{
    Tally tally = {.figures[KERNELS] = program->kernels.count};
    FSH_EACH (kernel, program->kernels) {
        g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
        tally.moved[0] = read;
        tally.moved[1] = written;
        fsh_visit_stmts(kernel->body, count_statement, &tally);
        tally.figures[SHARED] = MAX(tally.figures[SHARED], kernel->shared_bytes);
    }
    return tally;
}

FshDiffTotals fsh_diff_totals(FshArena *arena, const FshDiff *diff)
{
    static const FshDiffTotal blank[FIGURE_COUNT] = {
        [KERNELS] = {.name = "kernels", .key = "kernels"},
        [TRAFFIC] = {.name = "traffic of whole buffers", .key = "traffic", .unit = " bytes"},
        [SHARED] = {.name = "shared memory, at most", .key = "shared_bytes", .unit = " bytes"},
        [BARRIERS] = {.name = "barriers", .key = "barriers"},
    };
    FshDiffTotals totals = FSH_TABULATE(FshDiffTotals, arena, i, FIGURE_COUNT, blank[i]);
    for (int side = 0; side < 2; side++) {
        if (!diff->sides[side].program)
            continue;
        Tally tally = tally_of(diff->sides[side].program);
        for (int i = 0; i < FIGURE_COUNT; i++) {
            FshDiffTotal *total = &totals.items[i];
            total->values[side] = tally.figures[i];
            total->texts[side] = fsh_arena_printf(arena, "%" PRId64 "%s", tally.figures[i],
                                                  total->unit ? total->unit : "");
        }
    }
    return totals;
}
