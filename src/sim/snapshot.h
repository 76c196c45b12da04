/* Takes the machine back in time. */
#pragma once

#include "sim/machine.h"

void fsh_machine_note_turn(FshMachine *machine);

/* Goes back to before `time`, and at least to the start of the block that ran then. */
void fsh_machine_rewind(FshMachine *machine, int64_t time);
