/* Reads a dump line by line. A line that is none of a dump's kinds is the log around it. */
#pragma once

#include "nvfuser/dump/dump.h"

/* Reads dump number `wanted`, from 1, and yields how many the text has. */
int fsh_dump_read(FshDump *dump, FshLexemeList lexemes, int wanted);
FshTextList fsh_dump_names(FshArena *arena, FshDumpTensorList tensors);

/* The argument with this keyword, or the last one that is a list if `keyword` is NULL; or NULL. */
const FshTree *fsh_dump_argument(const FshDumpOp *op, const char *keyword);
