/* How a pass refuses a schedule: it records a diagnosis, adds mends to it, and goes on to find
 * more. Lowering stops after that pass. */
#pragma once

#include "lower/lowering.h"

void fsh_add_diagnosis(FshLowering *lowering, FshDiagnosis diagnosis);
/* Drops the diagnoses that the mends of others already serve. Returns whether any is left. */
bool fsh_settle_diagnoses(FshLowering *lowering);

/* These add to the latest diagnosis, unless an earlier one has the same mends. */
void fsh_add_mend(FshLowering *lowering, FshStep mend);
/* Takes the parallel type off the loop of `axis`. */
void fsh_mend_by_serial_loop(FshLowering *lowering, const FshAxis *axis);
/* Gives the loop axis another parallel type. */
void fsh_mend_by_type(FshLowering *lowering, const FshAxis *axis, FshParallelType type);
/* Stops every tensor from sharing the loop of `axis`. */
void fsh_mend_by_unsharing(FshLowering *lowering, const FshAxis *axis);
/* Stops the tensor from sharing its loop at `position`. */
void fsh_mend_by_uninlining(FshLowering *lowering, const FshTensor *tensor, int position);
/* Starts the tensor's loops over from its logical axes. */
void fsh_mend_by_logical_loops(FshLowering *lowering, const FshTensor *tensor);
/* Stops the tensor from sharing any loop, so that a mend can give it others. */
void fsh_mend_by_freeing_loops(FshLowering *lowering, const FshTensor *tensor);
/* If no diagnosis has a mend yet, gives up the deepest level of inlining in lowering->kernel. A
 * loop can be tied to others, or put around them, by a tensor that has no axis in it. */
void fsh_mend_as_last_resort(FshLowering *lowering);

/* The axis that first brought its parallel type to the loop of `axis`. */
const FshAxis *fsh_binding_axis(FshLowering *lowering, const FshAxis *axis);
