/* Calls that are one operation in nvFuser, written as that one. */
#pragma once

#include "ir/composite.h"
#include "nvfuser/writer/writer.h"

/* False, with nothing written, if its steps must be written instead: nvFuser would not take these
 * arguments, or the code has a use for a tensor that only fsh makes. */
bool fsh_write_composite(FshWriter *writer, const FshComposite *call);
