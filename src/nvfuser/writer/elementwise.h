/* An element-wise operator as the calls that make nvFuser compute what fsh does. */
#pragma once

#include "nvfuser/writer/writer.h"

/* `texts` are the code for `operands`. It may write lines for the steps before the last. */
const char *fsh_write_elementwise(FshWriter *writer, FshOperator op, FshDType dtype,
                                  const FshOperand *operands, const char *const *texts);
