/* Spreads the turns of a round over the cores. */
#pragma once

#include "sim/machine.h"

/* Runs code that is not observed to its end, on as many cores as the options allow.
 */
FshMachineStatus fsh_machine_run(FshMachine *machine, GError **error);
bool fsh_pool_is_stopping(const FshWorkerPool *pool);
bool fsh_pool_is_leader(const FshWorkerPool *pool);

/* Waits until all earlier blocks have had their turns. False if the worker pool stops first. */
bool fsh_pool_await_turn(FshWorkerPool *pool, int64_t number);
