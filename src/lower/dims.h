/* Which axes a buffer has, and in what order. */
#pragma once

#include "lower/lowering.h"

/* For a buffer in `memory` that is indexed by the tensor's loops. Fills the verdicts and the dims,
 * without strides. */
void fsh_choose_dims(FshLowering *lowering, FshStorage *storage, FshMemory memory);

/* Gives the dims their strides, with `storage->padding` after each row. Returns the elements of one
 * stage. */
const FshScalar *fsh_set_strides(FshLowering *lowering, FshStorage *storage);
