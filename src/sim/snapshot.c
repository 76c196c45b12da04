/* Going back in time. Between blocks the whole state is global memory and its shadow, so one copy
 * of those, from the start of the block that is being looked at, makes going back within it cheap.
 */
#include "sim/snapshot.h"

#include "base/allocate.h"

struct FshSnapshot {
    FshRunCursor cursor;
    char bytes[];
};

typedef enum { MEASURE, SAVE, RESTORE } Direction;

static size_t transfer(FshMachine *machine, Direction direction)
{
    size_t at = 0;
    FSH_EACH (buffer, machine->program->buffers) {
        FshByteRange ranges[FSH_RANGES_OF_A_GLOBAL];
        int count = fsh_global_ranges(machine, buffer, ranges);
        for (int i = 0; i < count; at += ranges[i++].bytes) {
            if (direction == SAVE)
                memcpy(machine->snapshot->bytes + at, ranges[i].start, ranges[i].bytes);
            else if (direction == RESTORE)
                memcpy(ranges[i].start, machine->snapshot->bytes + at, ranges[i].bytes);
        }
    }
    return at;
}

void fsh_machine_note_turn(FshMachine *machine)
{
    const FshRunCursor *cursor = &machine->cursor;
    if (machine->excerpt || !cursor->is_first_round ||
        (fsh_machine_code(machine)->has_waits && cursor->turn > 0))
        return;
    machine->clean_time = cursor->time;
    if (cursor->time == 0 || cursor->time != machine->snapshot_time)
        return;
    machine->snapshot_time = 0;
    /* Without the memory for it, going back starts from the beginning. */
    if (!machine->snapshot)
        machine->snapshot =
            fsh_allocate((int64_t)(sizeof(FshSnapshot) + transfer(machine, MEASURE)), 1, "", NULL);
    if (!machine->snapshot)
        return;
    machine->snapshot->cursor = *cursor;
    transfer(machine, SAVE);
}

void fsh_machine_rewind(FshMachine *machine, int64_t time)
{
    const FshSnapshot *snapshot = machine->snapshot;
    if (machine->clean_time < time && (!snapshot || snapshot->cursor.time != machine->clean_time))
        machine->snapshot_time = machine->clean_time;
    if (!snapshot || snapshot->cursor.time >= time) {
        fsh_machine_restart(machine);
        return;
    }
    transfer(machine, RESTORE);
    machine->cursor = snapshot->cursor;
    machine->block = NULL;
}
