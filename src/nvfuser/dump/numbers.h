/* Gives the axes the dumps' numbers, so that a number never stands for another axis than there. */
#pragma once

#include "nvfuser/dump/dump.h"

/* Unless `is_scheduled`, only the root and logical axes. */
void fsh_dump_renumber(FshDump *dump, bool is_scheduled);
/* After all dumps: moves fsh's own axes off the numbers of those that were left out. */
void fsh_dump_free_numbers(FshDumpSet *set);
