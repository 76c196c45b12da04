/* A run is fast code on every core. Only after an alarm does it start again, observed and on one
 * core, and that run decides what is reported. */
#include "sim/sim.h"

#include "sim/excerpt.h"
#include "sim/fault.h"
#include "sim/worker_pool.h"

const char *fsh_fault_name(FshFaultKind kind)
{
    static const char *const names[] = {
        [FSH_FAULT_NONE] = "no fault",
        [FSH_FAULT_OUT_OF_BOUNDS] = "out of bounds",
        [FSH_FAULT_MISALIGNED] = "misaligned access",
        [FSH_FAULT_UNINITIALISED] = "uninitialised read",
        [FSH_FAULT_RACE] = "race",
        [FSH_FAULT_DIVERGENCE] = "divergent barrier",
        [FSH_FAULT_OVERWRITTEN] = "live buffer overwritten",
        [FSH_FAULT_NEVER_WRITTEN] = "output never written",
        [FSH_FAULT_DEADLOCK] = "deadlock",
    };
    return names[kind];
}

int64_t fsh_hardware_index(const FshKernel *kernel, FshParallelType type, int64_t number)
{
    for (FshParallelType inner = fsh_is_block_type(type) ? FSH_BIDX : FSH_TIDX; inner < type;
         inner++)
        number /= kernel->dims[inner];
    return number % kernel->dims[type];
}

static bool run_again(FshMachine *machine, FshFault *fault, GError **error)
{
    FshMachineStatus status = fsh_machine_run_until(machine, INT64_MAX, error);
    if (status == FSH_MACHINE_FINISHED && !machine->excerpt)
        fsh_find_unwritten(machine, fault);
    return status == FSH_MACHINE_ALARMED ? fsh_diagnose(machine, fault, error)
                                         : status == FSH_MACHINE_FINISHED;
}

bool fsh_sim_run(const FshProgram *program, FshGlobalMemory *memory, const FshSimOptions *options,
                 FshFault *fault, GError **error)
{
    return fsh_sim_run_excerpt(program, memory, options, NULL, fault, error);
}

bool fsh_sim_run_excerpt(const FshProgram *program, FshGlobalMemory *memory,
                         const FshSimOptions *options, const FshExcerpt *excerpt, FshFault *fault,
                         GError **error)
{
    fault->kind = FSH_FAULT_NONE;
    g_autoptr(FshMachine) machine =
        fsh_machine_for_excerpt(program, memory, options, excerpt, false, error);
    FshMachineStatus status = machine ? fsh_machine_run(machine, error) : FSH_MACHINE_FAILED;
    if (status == FSH_MACHINE_FAILED)
        return false;
    if (status == FSH_MACHINE_ALARMED) {
        fsh_machine_restart(machine);
        fsh_machine_free(machine);
        machine = fsh_machine_for_excerpt(program, memory, options, excerpt, true, error);
        if (!machine || !run_again(machine, fault, error)) {
            fault->kind = FSH_FAULT_NONE;
            return false;
        }
    } else if (!excerpt) {
        fsh_find_unwritten(machine, fault);
    }
    if (excerpt && fault->kind) {
        fault->touch.moment.block = excerpt->blocks.items[fault->touch.moment.block];
        fault->other.moment.block = excerpt->blocks.items[fault->other.moment.block];
    }
    return !fault->kind || fsh_fail(error, FSH_ERROR_FAULT, "%s", fsh_fault_name(fault->kind));
}
