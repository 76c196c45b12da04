/* One call for each operation, so that nvFuser makes the very tensors that fsh has. */
#pragma once

#include "nvfuser/writer/writer.h"

void fsh_write_op(FshWriter *writer, const FshOp *op);
