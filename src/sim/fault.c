/* The checkers keep only enough to notice a fault. This file tells the rest, from a second run that
 * watches the one place concerned. */
#include "sim/fault.h"

#include "sim/access.h"
#include "sim/locals.h"
#include "sim/races.h"
#include "sim/snapshot.h"

FshMoment fsh_describe_moment(const FshBlockState *block, const FshPoint *point, int lane)
{
    return (FshMoment){.kernel = block->code->kernel,
                       .block = block->number,
                       .thread = lane,
                       .time = block->machine->cursor.time,
                       .stmt = point->stmt,
                       .call = fsh_outermost_point(point)->stmt,
                       .provenance = *fsh_stmt_provenance(block->machine->program,
                                                          fsh_outermost_point(point)->stmt)};
}

bool fsh_site_coordinates(const FshBlockState *block, const FshSite *site, int lane, int element,
                          int64_t *coordinates)
{
    if (element >= site->located)
        return false;
    const FshRegister *registers = &site->coordinates[element * (site->rank + site->has_condition)];
    for (int axis = 0; axis < site->rank; axis++)
        coordinates[axis] = *(const int64_t *)fsh_slot(block, registers[axis], lane);
    return !site->has_condition || *(const int64_t *)fsh_slot(block, registers[site->rank], lane);
}

FshTouch fsh_describe_touch(const FshBlockState *block, const FshSite *site, int lane, int element)
{
    FshTouch touch = {.moment = fsh_describe_moment(block, site->point, lane),
                      .buffer = site->buffer,
                      .tensor = site->tensor,
                      .access = site->access,
                      .index = fsh_site_index(block, site, lane) + element,
                      .width = site->width,
                      .element = element,
                      .is_write = site->is_write};
    touch.value = fsh_site_value(block, site, lane, element);
    touch.rank =
        fsh_site_coordinates(block, site, lane, element, touch.coordinates) ? site->rank : -1;
    return touch;
}

FshValue fsh_site_value(const FshBlockState *block, const FshSite *site, int lane, int element)
{
    return fsh_slot_load(site->buffer->dtype, fsh_site_slot(block, site, lane, element));
}

FshValue fsh_stored_value(const FshMachine *machine, const FshBuffer *buffer, int64_t index,
                          int lane)
{
    if (buffer->memory == FSH_GLOBAL)
        return fsh_value_load(buffer->dtype,
                              (const char *)fsh_global_bytes(machine->memory, buffer) +
                                  index * fsh_dtype_bytes(buffer->dtype));
    const FshBlockState *block = machine->block;
    const char *element = fsh_element_address(
        block, buffer, g_hash_table_lookup(block->code->storage_slots, buffer), index, lane);
    return (buffer->memory == FSH_LOCAL ? fsh_slot_load : fsh_value_load)(buffer->dtype, element);
}

FshFaultKind fsh_judge_place(const FshMachine *machine, const FshBuffer *buffer, int64_t index,
                             int lane)
{
    const FshBlockState *block = machine->block;
    if (!machine->checks)
        return FSH_FAULT_NONE;
    if (buffer->memory != FSH_LOCAL)
        return fsh_judge_memory(machine, block, buffer, index);
    return fsh_judge_local(block, buffer, g_hash_table_lookup(block->code->storage_slots, buffer),
                           index, lane);
}

FshPlace fsh_touched_place(const FshTouch *touch)
{
    return (FshPlace){touch->moment.kernel, touch->moment.block, touch->moment.thread,
                      touch->buffer, touch->index};
}

bool fsh_may_touch(const FshBlockState *block, const FshSite *site, const FshPlace *place)
{
    FshMemory memory = place->buffer->memory;
    if (site->buffer->memory != memory)
        return false;
    if (memory != FSH_GLOBAL &&
        (block->code->kernel != place->kernel || block->number != place->block))
        return false;
    return memory == FSH_SHARED || site->storage_slot->root == fsh_root_buffer(place->buffer);
}

static int64_t first_byte(const FshBuffer *buffer, int64_t index)
{
    return (buffer->memory == FSH_SHARED ? buffer->offset : 0) +
           index * fsh_dtype_bytes(buffer->dtype);
}

int fsh_element_at(const FshBlockState *block, const FshSite *site, int lane, const FshPlace *place)
{
    if (place->buffer->memory == FSH_LOCAL && lane != place->thread)
        return -1;
    int64_t start = first_byte(site->buffer, fsh_site_index(block, site, lane));
    int64_t wanted = first_byte(place->buffer, place->index);
    if (wanted >= start + site->width * site->element_bytes ||
        first_byte(place->buffer, place->index + 1) <= start)
        return -1;
    return (int)(MAX(wanted - start, 0) / site->element_bytes);
}

typedef struct {
    FshFault *fault;
    FshAlarm alarm;
    FshPlace place;
    bool is_across_blocks;
    bool was_written; /* through the buffer that the fault is in */
    /* Past the fault: looking for a write that nothing puts after the read. */
    bool looks_ahead;
    FshStamp horizon;
    FshStamp barrier;
} Inquiry;

static bool is_suspect(const Inquiry *inquiry, const FshBlockState *block, const FshSite *site,
                       int lane)
{
    const FshMoment *victim = &inquiry->fault->touch.moment;
    bool same_block = block->number == victim->block;
    bool same_thread = same_block && lane == victim->thread;
    if (inquiry->looks_ahead)
        return site->is_write && site->buffer == inquiry->place.buffer && !same_thread &&
               !inquiry->fault->has_other && block->machine->cursor.horizon == inquiry->horizon &&
               (!same_block || block->barrier == inquiry->barrier);
    if (inquiry->alarm.kind != FSH_FAULT_RACE)
        return site->is_write;

    bool is_now = block->machine->cursor.time == victim->time && site == inquiry->alarm.site;
    if (site->is_write != inquiry->alarm.conflict_is_write ||
        (is_now && lane >= victim->thread && site->is_write))
        return false;
    if (inquiry->alarm.conflict & FSH_IN_FLIGHT)
        return true;
    return inquiry->is_across_blocks ? !same_block : !same_thread;
}

static void see_place(void *data, const FshBlockState *block, const FshSite *site)
{
    Inquiry *inquiry = data;
    if (!fsh_may_touch(block, site, &inquiry->place))
        return;
    FSH_EACH_ACTIVE (lane, block->mask) {
        int element = fsh_element_at(block, site, lane, &inquiry->place);
        if (element < 0)
            continue;
        inquiry->was_written |= site->is_write && site->buffer == inquiry->place.buffer;
        if (is_suspect(inquiry, block, site, lane)) {
            inquiry->fault->other = fsh_describe_touch(block, site, lane, element);
            inquiry->fault->has_other = true;
        }
    }
}

static bool replay(FshMachine *machine, const Inquiry *inquiry, int64_t time, GError **error)
{
    bool is_global = inquiry->place.buffer->memory == FSH_GLOBAL;
    fsh_machine_rewind(machine, is_global ? 0 : inquiry->fault->touch.moment.time);
    return fsh_machine_run_until(machine, time, error) != FSH_MACHINE_FAILED;
}

/* A read that comes too early looks uninitialised, but the fault is the race with its write. */
static bool look_ahead(FshMachine *machine, Inquiry *inquiry, GError **error)
{
    FshFault *fault = inquiry->fault;
    inquiry->horizon = machine->cursor.horizon;
    inquiry->barrier = machine->block->barrier;
    machine->observer = (FshObserver){0};
    if (!replay(machine, inquiry, fault->touch.moment.time, error))
        return false;
    inquiry->looks_ahead = true;
    machine->observer = (FshObserver){.see = see_place, .data = inquiry};
    machine->checks = false;
    FshMachineStatus status = FSH_MACHINE_PAUSED;
    while (
        status == FSH_MACHINE_PAUSED && !fault->has_other &&
        machine->cursor.horizon == inquiry->horizon &&
        (fault->touch.buffer->memory == FSH_GLOBAL || machine->cursor.turn == inquiry->place.block))
        status = fsh_machine_advance(machine, error);
    machine->checks = true;
    if (fault->has_other)
        fault->kind = FSH_FAULT_RACE;
    return status != FSH_MACHINE_FAILED;
}

static bool find_other(FshMachine *machine, Inquiry *inquiry, GError **error)
{
    FshFault *fault = inquiry->fault;
    machine->observer = (FshObserver){.see = see_place, .data = inquiry};
    if (!replay(machine, inquiry, fault->touch.moment.time + 1, error))
        return false;
    if (fault->kind == FSH_FAULT_RACE)
        return true;
    if (fault->kind == FSH_FAULT_OVERWRITTEN &&
        (inquiry->was_written || fault->touch.buffer->role == FSH_BUFFER_INPUT))
        return true;
    fault->kind = FSH_FAULT_UNINITIALISED;
    fault->has_other = false;
    return fault->touch.buffer->memory == FSH_LOCAL || look_ahead(machine, inquiry, error);
}

/* After a tainted value has been used: runs again, up to the read that began the taint. */
static bool find_culprit(FshMachine *machine, GError **error)
{
    FshObserver observer = machine->observer;
    machine->observer = (FshObserver){0};
    FshMachineStatus status = FSH_MACHINE_ALARMED;
    while (status == FSH_MACHINE_ALARMED && machine->block->alarm.culprit) {
        machine->culprit = machine->block->alarm.culprit;
        fsh_machine_restart(machine);
        status = fsh_machine_run_until(machine, INT64_MAX, error);
    }
    machine->observer = observer;
    g_assert(status != FSH_MACHINE_FINISHED);
    return status == FSH_MACHINE_ALARMED;
}

bool fsh_diagnose(FshMachine *machine, FshFault *fault, GError **error)
{
    if (!find_culprit(machine, error))
        return false;
    const FshBlockState *block = machine->block;
    FshAlarm alarm = block->alarm;
    *fault = (FshFault){.kind = alarm.kind, .is_in_flight = alarm.conflict & FSH_IN_FLIGHT};
    if (alarm.kind == FSH_FAULT_DIVERGENCE || alarm.kind == FSH_FAULT_DEADLOCK) {
        fault->touch.moment = fsh_describe_moment(block, alarm.point, alarm.lane);
        fault->touch.moment.time = block->paused_at;
        fault->has_other = alarm.kind == FSH_FAULT_DIVERGENCE && alarm.absent_lane >= 0;
        fault->other.moment = (FshMoment){.kernel = block->code->kernel,
                                          .block = alarm.absent_block,
                                          .thread = alarm.absent_lane};
        return true;
    }
    fault->touch = fsh_describe_touch(block, alarm.site, alarm.lane, alarm.element);
    if (alarm.kind == FSH_FAULT_OUT_OF_BOUNDS || alarm.kind == FSH_FAULT_MISALIGNED)
        return true;

    Inquiry inquiry = {.fault = fault, .alarm = alarm, .place = fsh_touched_place(&fault->touch)};
    inquiry.is_across_blocks = alarm.conflict & FSH_MANY_BLOCKS ||
                               fsh_stamp_block(machine, alarm.conflict) != block->number;
    FshObserver observer = machine->observer;
    bool ok = find_other(machine, &inquiry, error);
    machine->observer = observer;
    return ok;
}

FSH_VECTORISED static int64_t count_blanks(const FshStamp *stamps, int64_t count)
{
    int64_t blanks = 0;
#pragma omp simd reduction(+ : blanks)
    for (int64_t at = 0; at < count; at++)
        blanks += stamps[at] == 0;
    return blanks;
}

static bool is_all_written(const FshMachine *machine, const FshBuffer *buffer)
{
    const FshGlobal *global = &machine->globals[fsh_root_buffer(buffer)->id];
    const FshShadow *shadow = &global->shadow;
    if (!shadow->writes)
        return false;
    int64_t count = (fsh_buffer_bytes(buffer) + global->granule - 1) / global->granule;
    if (count_blanks(shadow->writes, count) > 0)
        return false;
    for (int64_t at = 0; shadow->owners && at < count; at++) {
        if (shadow->owners[at] != buffer->id + 1U)
            return false;
    }
    return true;
}

/* A layout may have gaps, so what counts is each element and not each place. */
static bool find_unwritten_element(const FshMachine *machine, const FshBuffer *buffer,
                                   FshTouch *touch)
{
    const int64_t *shape = buffer->shape;
    *touch = (FshTouch){.buffer = buffer,
                        .tensor = fsh_buffer_tensor(machine->program, buffer),
                        .rank = buffer->rank};
    for (int axis = 0; axis < touch->rank; axis++) {
        if (shape[axis] == 0)
            return false;
    }
    for (;;) {
        touch->index = fsh_element_index(machine->program, buffer, touch->coordinates);
        if (fsh_judge_memory(machine, NULL, buffer, touch->index))
            return true;
        int axis = touch->rank;
        while (axis > 0 && ++touch->coordinates[axis - 1] == shape[axis - 1])
            touch->coordinates[--axis] = 0;
        if (axis == 0)
            return false;
    }
}

bool fsh_find_unwritten(const FshMachine *machine, FshFault *fault)
{
    FSH_EACH (buffer, machine->program->buffers) {
        if (!machine->checks || buffer->role != FSH_BUFFER_OUTPUT || !buffer->is_whole ||
            is_all_written(machine, buffer))
            continue;
        FshTouch touch;
        if (find_unwritten_element(machine, buffer, &touch)) {
            *fault = (FshFault){.kind = FSH_FAULT_NEVER_WRITTEN, .touch = touch};
            return true;
        }
    }
    return false;
}
