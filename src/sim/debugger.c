/* Moves a paused machine. Going backwards is a replay that notes the last place at which going
 * forwards would have stopped. */
#include "sim/debugger.h"

#include "kernel/effects.h"
#include "sim/snapshot.h"

typedef struct {
    bool is_known;
    FshValue value;
} Sighting;

/* One motion under way. */
typedef struct {
    FshDebugger *debugger;
    const FshItinerary *itinerary;
    FshMoment start; /* zeros once the kernel has finished */
    int start_depth;
    bool any_thread; /* breakpoints count for every thread, and not just the one followed */
    bool is_forwards;
    FshStop hit;    /* of a watchpoint, in the statement that is running */
    Sighting *last; /* by breakpoint: what a watched expression last was */
    GError *error;  /* from a condition */
} Journey;

FshDebugger *fsh_debugger_new(const FshProgram *program, FshGlobalMemory *memory,
                              const FshSimOptions *options, GError **error)
{
    g_autoptr(FshDebugger) debugger = g_new0(FshDebugger, 1);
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
    const FshFormula *condition = &breakpoint->condition;
    if (!journey->any_thread &&
        !is_followed(journey->debugger, viewpoint->machine->block, viewpoint->thread))
        return false;
    if (!condition->evaluate || journey->error)
        return true;
    FshValue value;
    if (condition->evaluate(condition->data, viewpoint, &value, &journey->error))
        return fsh_value_cast(value, FSH_BOOL).integer;
    g_prefix_error(&journey->error, "in the condition of breakpoint %d: ", breakpoint->number);
    return journey->error;
}

/* Counts a hit, and says whether it stops the kernel. */
static bool is_heeded(const Journey *journey, int number)
{
    FSH_EACH (breakpoint, journey->itinerary->breakpoints) {
        if (breakpoint.number != number || !journey->is_forwards || journey->error)
            continue;
        breakpoint.counts->hits++;
        if (breakpoint.counts->ignored > 0) {
            breakpoint.counts->ignored--;
            return false;
        }
    }
    return true;
}

static void watch_element(Journey *journey, const FshBreakpoint *watch, const FshBlockState *block,
                          const FshSite *site, int lane, int element)
{
    FshValue value = fsh_site_value(block, site, lane, element);
    if ((journey->hit.reason && !is_followed(journey->debugger, block, lane)) ||
        (journey->hit.reason && journey->hit.thread == lane &&
         (journey->hit.touch.is_write || !site->is_write)) ||
        !condition_holds(journey, watch,
                         &(FshViewpoint){block->machine, site->point, lane, &value}))
        return;
    FshTouch touch = fsh_describe_touch(block, site, lane, element);
    journey->hit =
        (FshStop){.reason = FSH_STOP_WATCHPOINT,
                  .thread = lane,
                  .breakpoint = watch->number,
                  .touch = touch,
                  .had_value = site->is_write &&
                               !fsh_judge_place(block->machine, site->buffer, touch.index, lane),
                  .old_value = fsh_stored_value(block->machine, site->buffer, touch.index, lane)};
}

static void see_access(void *data, const FshBlockState *block, const FshSite *site)
{
    Journey *journey = data;
    for (int i = 0; site->located && site->tensor && i < journey->itinerary->breakpoints.count;
         i++) {
        const FshBreakpoint *watch = &journey->itinerary->breakpoints.items[i];
        if (watch->watched.tensor != site->tensor ||
            !(site->is_write ? watch->watches_writes : watch->watches_reads))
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

/* Looks at the watched expressions, and makes a hit of the first that has changed. */
static void see_expressions(Journey *journey)
{
    FshViewpoint viewpoint = fsh_debugger_viewpoint(journey->debugger);
    const FshBlockState *block = viewpoint.machine->block;
    for (int i = 0; i < journey->itinerary->breakpoints.count; i++) {
        const FshBreakpoint *watch = &journey->itinerary->breakpoints.items[i];
        FshValue value;
        if (!watch->changing.evaluate || !viewpoint.point ||
            !is_followed(journey->debugger, block, viewpoint.thread) ||
            !fsh_is_active(block, viewpoint.thread) ||
            !watch->changing.evaluate(watch->changing.data, &viewpoint, &value, NULL))
            continue;
        Sighting last = journey->last[i];
        journey->last[i] = (Sighting){true, value};
        FshViewpoint changed = {viewpoint.machine, viewpoint.point, viewpoint.thread, &value};
        if (!(last.is_known && last.value.integer == value.integer) && !journey->hit.reason &&
            condition_holds(journey, watch, &changed))
            journey->hit = (FshStop){.reason = FSH_STOP_WATCHPOINT,
                                     .thread = viewpoint.thread,
                                     .breakpoint = watch->number,
                                     .touch.value = value,
                                     .had_value = last.is_known,
                                     .old_value = last.value};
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

/* Whether the motion itself ends at the present statement of the thread followed. */
static bool has_arrived(Journey *journey, const FshBlockState *block)
{
    const FshPoint *point = block->point;
    const FshMoment *start = &journey->start;
    const FshBreakpoint *goal = journey->itinerary->goal;
    bool has_left = point->depth < journey->start_depth || block->code->kernel != start->kernel ||
                    block->number != start->block;
    bool is_level = point->depth == journey->start_depth;
    int onward = start->stmt ? point->stmt->position.line - start->stmt->position.line : 1;
    switch (journey->itinerary->motion) {
    case FSH_STEP:
    case FSH_REVERSE_STEP:
        return true;
    case FSH_NEXT:
    case FSH_REVERSE_NEXT:
        /* What nvFuser's runtime does for one call is many statements of one line. */
        return point->depth <= journey->start_depth &&
               (has_left || onward != 0 || point->stmt == start->stmt);
    case FSH_FINISH:
        return point->depth < journey->start_depth;
    case FSH_UNTIL:
        return has_left || (goal ? breaking_thread(journey, goal) >= 0 : is_level && onward > 0);
    case FSH_CONTINUE:
    case FSH_REVERSE_CONTINUE:
        return false;
    }
    g_assert_not_reached();
}

/* At a pause. Fills `stop` only if the journey would stop here. */
static bool would_stop(Journey *journey, FshStop *stop)
{
    const FshDebugger *debugger = journey->debugger;
    const FshBlockState *block = debugger->machine->block;
    int64_t time = debugger->machine->cursor.time;
    see_expressions(journey);
    FshStop hit = journey->hit;
    journey->hit.reason = FSH_STOP_ARRIVED;
    if (hit.reason && is_heeded(journey, hit.breakpoint)) {
        *stop = hit;
        stop->time = time;
        return true;
    }
    if (block->point->is_after)
        return false;
    for (int i = 0; i < journey->itinerary->breakpoints.count; i++) {
        const FshBreakpoint *breakpoint = &journey->itinerary->breakpoints.items[i];
        int thread = breaking_thread(journey, breakpoint);
        if (thread < 0 || !is_heeded(journey, breakpoint->number))
            continue;
        *stop = (FshStop){.reason = FSH_STOP_BREAKPOINT,
                          .time = time,
                          .thread = thread,
                          .breakpoint = breakpoint->number};
        return true;
    }
    int thread = followed_thread(debugger, block);
    if (!is_followed(debugger, block, thread) || !fsh_is_active(block, thread) ||
        !has_arrived(journey, block))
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
    see_expressions(journey);
    journey->hit.reason = FSH_STOP_ARRIVED;
    machine->observer = (FshObserver){see_access, journey};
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
    memset(journey->last, 0, sizeof *journey->last * journey->itinerary->breakpoints.count);
    machine->observer = (FshObserver){see_access, journey};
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

bool fsh_debugger_move(FshDebugger *debugger, const FshItinerary *itinerary, FshStop *stop,
                       GError **error)
{
    FshViewpoint viewpoint = fsh_debugger_viewpoint(debugger);
    g_autofree Sighting *last = g_new0(Sighting, itinerary->breakpoints.count + 1);
    Journey journey = {.debugger = debugger,
                       .itinerary = itinerary,
                       .start = viewpoint.point ? fsh_viewpoint_moment(&viewpoint) : (FshMoment){0},
                       .start_depth = viewpoint.point ? viewpoint.point->depth : 0,
                       .any_thread = itinerary->motion == FSH_CONTINUE ||
                                     itinerary->motion == FSH_REVERSE_CONTINUE,
                       .is_forwards = itinerary->motion < FSH_REVERSE_STEP,
                       .last = last};
    *stop = (FshStop){0};
    bool ok = (journey.is_forwards ? go_forwards : go_backwards)(&journey, stop, error);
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
