/* The PyTorch tensor or the number that an exported fusion is run with, for one input. */
#pragma once

#include "nvfuser/writer/writer.h"

/* `input` is the final fusion's. */
const char *fsh_write_argument(FshWriter *writer, FshOperand input);
