/* Moves a paused machine. Going backwards is a replay that notes the last place at which going
 * forwards would have stopped. */
#include "sim/debugger.h"

#include "kernel/effects.h"
#include "sim/snapshot.h"

/* One motion under way. */
typedef struct {
    FshDebugger *debugger;
    int most_depth;  /* it stops at the thread's statements in this many calls or fewer; or -1 */
    bool any_thread; /* breakpoints count for every thread, and not just the one followed */
    FshStop hit;     /* of a watchpoint, in the statement that is running */
    GError *error;   /* from a condition */
} Journey;

FshDebugger *fsh_debugger_new(const FshProgram *program, FshGlobalMemory *memory,
                              const FshSimOptions *options, GError **error)
{
    g_autoptr(FshDebugger) debugger = g_new0(FshDebugger, 1);
    debugger->arena = fsh_arena_new();
    debugger->memory = memory;
    debugger->machine = fsh_machine_new(program, memory, options, true, error);
    debugger->time = 1;
    debugger->is_astray = true;
    return debugger->machine ? g_steal_pointer(&debugger) : NULL;
}

void fsh_debugger_free(FshDebugger *debugger)
{
    g_clear_pointer(&debugger->machine, fsh_machine_free);
    fsh_global_memory_free(debugger->memory);
    fsh_arena_free(debugger->arena);
    g_free(debugger);
}

void fsh_debugger_aim(FshDebugger *debugger, const FshMoment *moment)
{
    debugger->time = moment->time ? moment->time : INT64_MAX;
    debugger->thread = moment->thread;
    debugger->block = moment->block;
    debugger->is_astray = true;
}

bool fsh_debugger_settle(FshDebugger *debugger, GError **error)
{
    FshMachine *machine = debugger->machine;
    if (!debugger->is_astray)
        return true;
    fsh_machine_rewind(machine, debugger->time);
    FshMachineStatus status = fsh_machine_run_until(machine, debugger->time, error);
    if (status == FSH_MACHINE_FAILED)
        return false;
    g_assert(status != FSH_MACHINE_ALARMED);
    debugger->time = machine->cursor.time + (status == FSH_MACHINE_FINISHED);
    debugger->is_astray = false;
    return true;
}

static int followed_thread(const FshDebugger *debugger, const FshBlockState *block)
{
    return debugger->thread % block->code->thread_count;
}

FshViewpoint fsh_debugger_viewpoint(const FshDebugger *debugger)
{
    const FshBlockState *block = debugger->machine->block;
    return (FshViewpoint){.machine = debugger->machine,
                          .point = block ? block->point : NULL,
                          .thread = block ? followed_thread(debugger, block) : 0};
}

static bool is_followed(const FshDebugger *debugger, const FshBlockState *block, int lane)
{
    return lane == followed_thread(debugger, block) &&
           (!block->code->has_waits || block->number == debugger->block % block->code->block_count);
}

static bool condition_holds(Journey *journey, const FshBreakpoint *breakpoint,
                            const FshViewpoint *viewpoint)
{
    bool holds = true;
    const FshCondition *condition = &breakpoint->condition;
    if (!journey->any_thread &&
        !is_followed(journey->debugger, viewpoint->machine->block, viewpoint->thread))
        return false;
    if (condition->test && !journey->error &&
        !condition->test(condition->data, viewpoint, &holds, &journey->error))
        g_prefix_error(&journey->error, "in the condition of breakpoint %d: ", breakpoint->number);
    return holds || journey->error;
}

static void watch_element(Journey *journey, const FshBreakpoint *watch, const FshBlockState *block,
                          const FshSite *site, int lane, int element)
{
    FshValue value = fsh_site_value(block, site, lane, element);
    if ((journey->hit.reason && !is_followed(journey->debugger, block, lane)) ||
        (journey->hit.reason && journey->hit.thread == lane) ||
        !condition_holds(journey, watch,
                         &(FshViewpoint){block->machine, site->point, lane, &value}))
        return;
    FshTouch write = fsh_describe_touch(block, site, lane, element);
    journey->hit =
        (FshStop){.reason = FSH_STOP_WATCHPOINT,
                  .thread = lane,
                  .breakpoint = watch->number,
                  .write = write,
                  .had_value = !fsh_judge_place(block->machine, site->buffer, write.index, lane),
                  .old_value = fsh_stored_value(block->machine, site->buffer, write.index, lane)};
}

static void see_store(void *data, const FshBlockState *block, const FshSite *site)
{
    Journey *journey = data;
    for (int i = 0; site->is_write && site->located && i < journey->debugger->breakpoints.count;
         i++) {
        const FshBreakpoint *watch = &journey->debugger->breakpoints.items[i];
        if (watch->watched.tensor != site->tensor)
            continue;
        FSH_EACH_ACTIVE (lane, block->mask) {
            int64_t at[FSH_MAX_RANK];
            for (int k = 0; fsh_site_coordinates(block, site, lane, k, at); k++) {
                if (fsh_tile_holds(&watch->watched, at))
                    watch_element(journey, watch, block, site, lane, k);
            }
        }
    }
}

bool fsh_is_stop(const FshStmt *stmt)
{
    return stmt && stmt->kind != FSH_STMT_DECLARE;
}

static bool computes(const FshProgram *program, const FshPoint *point, const FshTensor *tensor)
{
    const FshStmt *stmt = point->stmt;
    if (fsh_effects(stmt).together && !fsh_is_barrier(stmt) && stmt->kind != FSH_STMT_LOAD_MATRIX)
        return point->depth == 0 && point->tensor == tensor;
    return stmt->target.buffer && fsh_buffer_tensor(program, stmt->target.buffer) == tensor;
}

/* The thread that it stops for, which is the one followed if that will do; or -1. */
static int breaking_thread(Journey *journey, const FshBreakpoint *breakpoint)
{
    FshViewpoint viewpoint = fsh_debugger_viewpoint(journey->debugger);
    const FshBlockState *block = viewpoint.machine->block;
    if (breakpoint->stmt != block->point->stmt &&
        !(breakpoint->tensor &&
          computes(block->machine->program, block->point, breakpoint->tensor)))
        return -1;
    if (fsh_is_active(block, viewpoint.thread) && condition_holds(journey, breakpoint, &viewpoint))
        return viewpoint.thread;
    FSH_EACH_ACTIVE (lane, block->mask) {
        viewpoint.thread = lane;
        if (condition_holds(journey, breakpoint, &viewpoint))
            return lane;
    }
    return -1;
}

/* At a pause. Fills `stop` only if the journey would stop here. */
static bool would_stop(Journey *journey, FshStop *stop)
{
    const FshDebugger *debugger = journey->debugger;
    const FshBlockState *block = debugger->machine->block;
    int64_t time = debugger->machine->cursor.time;
    if (block->point->is_after) {
        if (!journey->hit.reason)
            return false;
        *stop = journey->hit;
        stop->time = time;
        journey->hit.reason = FSH_STOP_ARRIVED;
        return true;
    }
    for (int i = 0; i < debugger->breakpoints.count; i++) {
        const FshBreakpoint *breakpoint = &debugger->breakpoints.items[i];
        int thread = breaking_thread(journey, breakpoint);
        if (thread < 0)
            continue;
        *stop = (FshStop){.reason = FSH_STOP_BREAKPOINT,
                          .time = time,
                          .thread = thread,
                          .breakpoint = breakpoint->number};
        return true;
    }
    int thread = followed_thread(debugger, block);
    if (block->point->depth > journey->most_depth || !is_followed(debugger, block, thread) ||
        !fsh_is_active(block, thread))
        return false;
    *stop = (FshStop){.reason = FSH_STOP_ARRIVED, .time = time, .thread = thread};
    return true;
}

/* Makes the machine's state after running forwards the user's. */
static bool arrive(FshDebugger *debugger, FshMachineStatus status, FshStop *stop, GError **error)
{
    FshMachine *machine = debugger->machine;
    machine->observer = (FshObserver){0};
    debugger->time = machine->cursor.time + (status == FSH_MACHINE_FINISHED);
    debugger->time = MAX(debugger->time, 1);
    debugger->is_astray =
        status == FSH_MACHINE_ALARMED || (status == FSH_MACHINE_FAILED && !machine->block);
    if (status == FSH_MACHINE_FINISHED)
        stop->reason =
            fsh_find_unwritten(machine, &debugger->fault) ? FSH_STOP_FAULT : FSH_STOP_FINISHED;
    if (status != FSH_MACHINE_ALARMED)
        return status != FSH_MACHINE_FAILED;
    if (!fsh_diagnose(machine, &debugger->fault, error))
        return false;
    stop->reason = FSH_STOP_FAULT;
    fsh_debugger_aim(debugger, &debugger->fault.touch.moment);
    return fsh_debugger_settle(debugger, error);
}

static bool go_forwards(Journey *journey, FshStop *stop, GError **error)
{
    FshMachine *machine = journey->debugger->machine;
    machine->observer = (FshObserver){see_store, journey};
    FshMachineStatus status;
    do
        status = fsh_machine_advance(machine, error);
    while (status == FSH_MACHINE_PAUSED && !would_stop(journey, stop));
    return arrive(journey->debugger, status, stop, error);
}

/* The last stop before the present, searching from before `since`. */
static bool find_last_stop(Journey *journey, int64_t since, FshStop *stop, GError **error)
{
    FshDebugger *debugger = journey->debugger;
    FshMachine *machine = debugger->machine;
    debugger->is_astray = true;
    fsh_machine_rewind(machine, since);
    machine->observer = (FshObserver){see_store, journey};
    FshMachineStatus status = FSH_MACHINE_PAUSED;
    while (status == FSH_MACHINE_PAUSED && machine->cursor.time + 1 < debugger->time &&
           !journey->error) {
        status = fsh_machine_advance(machine, error);
        if (status == FSH_MACHINE_PAUSED)
            would_stop(journey, stop);
    }
    machine->observer = (FshObserver){0};
    return status != FSH_MACHINE_FAILED;
}

static bool go_backwards(Journey *journey, FshStop *stop, GError **error)
{
    FshDebugger *debugger = journey->debugger;
    *stop = (FshStop){.reason = FSH_STOP_BEGINNING, .time = 1};
    if (!find_last_stop(journey, debugger->time - 1, stop, error) ||
        (stop->reason == FSH_STOP_BEGINNING && debugger->machine->snapshot &&
         !find_last_stop(journey, 0, stop, error)))
        return false;
    debugger->time = stop->time;
    return fsh_debugger_settle(debugger, error);
}

bool fsh_debugger_move(FshDebugger *debugger, FshMotion motion, FshStop *stop, GError **error)
{
    const FshPoint *point = fsh_debugger_viewpoint(debugger).point;
    int depth = point ? point->depth : 0;
    Journey journey = {.debugger = debugger,
                       .any_thread = motion == FSH_CONTINUE || motion == FSH_REVERSE_CONTINUE};
    journey.most_depth = journey.any_thread                                 ? -1
                         : motion == FSH_NEXT || motion == FSH_REVERSE_NEXT ? depth
                         : motion == FSH_FINISH                             ? depth - 1
                                                                            : INT_MAX;
    *stop = (FshStop){0};
    bool ok = (motion >= FSH_REVERSE_STEP ? go_backwards : go_forwards)(&journey, stop, error);
    if (ok && journey.any_thread &&
        (stop->reason == FSH_STOP_BREAKPOINT || stop->reason == FSH_STOP_WATCHPOINT)) {
        debugger->thread = stop->thread;
        debugger->block = debugger->machine->block->number;
    }
    if (!ok || !journey.error) {
        g_clear_error(&journey.error);
        return ok;
    }
    g_propagate_error(error, journey.error);
    return false;
}

bool fsh_debugger_enter_block(FshDebugger *debugger, const FshKernel *kernel, int64_t number,
                              FshStop *stop, GError **error)
{
    FshMachine *machine = debugger->machine;
    const FshBlockState *block = machine->block;
    *stop = (FshStop){0};
    if (!block || block->code->kernel != kernel || block->number >= number)
        fsh_machine_restart(machine);
    debugger->block = number;
    FshMachineStatus status;
    do
        status = fsh_machine_advance(machine, error);
    while (status == FSH_MACHINE_PAUSED &&
           (machine->block->code->kernel != kernel || machine->block->number != number));
    return arrive(debugger, status, stop, error);
}

void fsh_tile_unexpand(FshTile *tile)
{
    int position = 0;
    FSH_EACH (axis, tile->tensor->logical) {
        if (axis->expanded && tile->starts[position] < tile->stops[position]) {
            tile->starts[position] = 0;
            tile->stops[position] = 1;
        }
        position += axis->kind != FSH_AXIS_REDUCTION;
    }
}

const FshBreakpoint *fsh_debugger_add(FshDebugger *debugger, FshBreakpoint breakpoint)
{
    if (breakpoint.watched.tensor)
        fsh_tile_unexpand(&breakpoint.watched);
    breakpoint.number = ++debugger->last_number;
    breakpoint.text = fsh_arena_strdup(debugger->arena, breakpoint.text);
    FSH_PUSH(debugger->arena, debugger->breakpoints, breakpoint);
    return &FSH_LAST(debugger->breakpoints);
}

bool fsh_debugger_has(const FshDebugger *debugger, int64_t number)
{
    return FSH_ANY(breakpoint, debugger->breakpoints, breakpoint.number == number);
}

void fsh_debugger_delete(FshDebugger *debugger, int64_t number)
{
    int count = debugger->breakpoints.count;
    debugger->breakpoints.count = 0;
    for (int i = 0; i < count; i++) {
        if (debugger->breakpoints.items[i].number != number)
            debugger->breakpoints.items[debugger->breakpoints.count++] =
                debugger->breakpoints.items[i];
    }
}
