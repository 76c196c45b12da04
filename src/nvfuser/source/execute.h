/* Follows statements, and keeps track of the lines that did nothing for the fusion. */
#pragma once

#include "nvfuser/source/evaluate.h"

FshFlow fsh_reader_execute(FshReader *reader, const FshTree *tree);
FshFlow fsh_execute_from(FshReader *reader, FshTreeList statements, int first);
