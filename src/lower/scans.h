/* Scans, in one thread or across the threads of a block. */
#pragma once

#include "lower/lowering.h"

/* Gives each scan of lowering->kernel its FshScan, or diagnoses its loops. */
void fsh_plan_scans(FshLowering *lowering);
/* Both come before the kernel's body is written again, and the first before any other kernel's. */
void fsh_declare_scans(FshLowering *lowering);
void fsh_expand_scans(FshLowering *lowering);
void fsh_lower_scan_task(FshLowering *lowering, FshBlock *block, const FshTask *task);
