/* Statements that choose: `if`, `switch`, `match` and `try`. Where an unknown chooses, every branch
 * that is still possible may run. */
#pragma once

#include "nvfuser/source/evaluate.h"

FshFlow fsh_reader_choose(FshReader *reader, const FshTree *tree); /* an `if` */
FshFlow fsh_reader_switch(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_match(FshReader *reader, const FshTree *tree);
FshFlow fsh_reader_try(FshReader *reader, const FshTree *tree);
