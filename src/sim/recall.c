/* Nothing records which element a local or shared place holds, so the block is replayed to see. */
#include "sim/recall.h"

typedef struct {
    const FshTile *tile;
    FshMoment present;
    FshRecalled *cells;
    FshTile stored; /* the box around what was seen */
    bool has_any;
} Recollection;

const FshBuffer *fsh_whole_buffer(const FshProgram *program, const FshTensor *tensor)
{
    return FSH_FIND(buffer, program->buffers,
                    fsh_buffer_tensor(program, buffer) == tensor && buffer->is_whole);
}

static FshRecalled read_cell(const FshMachine *machine, const FshBuffer *whole,
                             const int64_t *coordinates)
{
    int64_t index = fsh_element_index(machine->program, whole, coordinates);
    return (FshRecalled){.is_known = !fsh_judge_place(machine, whole, index, 0),
                         .value = fsh_stored_value(machine, whole, index, 0)};
}

int64_t fsh_tile_shape(const FshTile *tile, int64_t *shape)
{
    for (int axis = 0; axis < tile->rank; axis++)
        shape[axis] = tile->stops[axis] - tile->starts[axis];
    return fsh_shape_count(tile->rank, shape);
}

static void remember(Recollection *recollection, const int64_t *at, FshRecalled cell)
{
    const FshTile *tile = recollection->tile;
    FshTile *stored = &recollection->stored;
    int64_t position = 0;
    for (int axis = 0; axis < tile->rank; axis++) {
        stored->starts[axis] =
            recollection->has_any ? MIN(stored->starts[axis], at[axis]) : at[axis];
        stored->stops[axis] = MAX(stored->stops[axis], at[axis] + 1);
        if (recollection->cells)
            position =
                position * (tile->stops[axis] - tile->starts[axis]) + at[axis] - tile->starts[axis];
    }
    recollection->has_any = true;
    if (!recollection->cells)
        return;
    /* Several threads may hold their own copies, and then the one followed has the word. */
    FshRecalled *known = &recollection->cells[position];
    int followed = recollection->present.thread;
    if (!known->is_known || cell.thread == followed || known->thread != followed ||
        tile->tensor->memory != FSH_LOCAL)
        *known = cell;
}

static void see_store(void *data, const FshBlockState *block, const FshSite *site)
{
    Recollection *recollection = data;
    if (!site->is_write || site->tensor != recollection->tile->tensor ||
        block->code->kernel != recollection->present.kernel ||
        block->number != recollection->present.block)
        return;
    FSH_EACH_ACTIVE (lane, block->mask) {
        int64_t at[FSH_MAX_RANK];
        for (int k = 0; fsh_site_coordinates(block, site, lane, k, at); k++) {
            if (fsh_tile_holds(recollection->tile, at))
                remember(recollection, at,
                         (FshRecalled){true, fsh_site_value(block, site, lane, k),
                                       site->point->stmt, lane});
        }
    }
}

static bool replay_block(FshDebugger *debugger, Recollection *recollection, GError **error)
{
    FshMachine *machine = debugger->machine;
    FshViewpoint viewpoint = fsh_debugger_viewpoint(debugger);
    if (!viewpoint.point)
        return true;
    recollection->present = fsh_viewpoint_moment(&viewpoint);
    machine->observer = (FshObserver){see_store, recollection};
    debugger->is_astray = true;
    bool ok = fsh_debugger_settle(debugger, error);
    machine->observer = (FshObserver){0};
    return ok;
}

/* The tensor's coordinates of the tile's row-major cell `number`. */
static void locate_cell(const FshTile *tile, const int64_t *shape, int64_t number, int64_t *at)
{
    fsh_shape_unravel(tile->rank, shape, number, at);
    for (int axis = 0; axis < tile->rank; axis++)
        at[axis] += tile->starts[axis];
}

const FshRecalled *fsh_recall_tile(FshArena *arena, FshDebugger *debugger, const FshTile *tile,
                                   GError **error)
{
    int64_t shape[FSH_MAX_RANK];
    int64_t count = fsh_tile_shape(tile, shape);
    FshRecalled *cells = FSH_NEW_ARRAY(arena, FshRecalled, count);
    const FshBuffer *whole = fsh_whole_buffer(debugger->machine->program, tile->tensor);
    if (!whole)
        return replay_block(debugger, &(Recollection){.tile = tile, .cells = cells}, error) ? cells
                                                                                            : NULL;
    for (int64_t i = 0; i < count; i++) {
        int64_t at[FSH_MAX_RANK];
        locate_cell(tile, shape, i, at);
        cells[i] = read_cell(debugger->machine, whole, at);
    }
    return cells;
}

const FshRecalled *fsh_array_tile(FshArena *arena, const FshArray *array, const FshTile *tile)
{
    int64_t shape[FSH_MAX_RANK];
    int64_t count = fsh_tile_shape(tile, shape);
    FshRecalled *cells = FSH_NEW_ARRAY(arena, FshRecalled, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t at[FSH_MAX_RANK];
        locate_cell(tile, shape, i, at);
        int64_t place = 0;
        for (int axis = 0; axis < tile->rank; axis++)
            place = place * array->shape[axis] + at[axis];
        cells[i] = (FshRecalled){.is_known = true, .value = fsh_array_get(array, place)};
    }
    return cells;
}

bool fsh_narrow_to_stored(FshDebugger *debugger, FshTile *tile, GError **error)
{
    Recollection recollection = {.tile = tile,
                                 .stored = {.tensor = tile->tensor, .rank = tile->rank}};
    if (!replay_block(debugger, &recollection, error))
        return false;
    *tile = recollection.stored;
    return true;
}
