/* Gives the axes the dump's numbers, so that a number never stands for another axis than there. */
#pragma once

#include "nvfuser/dump/dump.h"

/* The second moves fsh's own axes off the numbers of those that were left out. */
void fsh_dump_renumber(FshDump *dump, const FshTensor *model, bool is_scheduled);
void fsh_dump_free_numbers(FshDump *dump);
