/* The statements that threads must reach together: barriers, shuffles, ldmatrix and mma. The
 * fragments are laid out as in the PTX manual's figures for m8n8 and m16n8k16. */
#pragma once

#include "sim/block.h"

bool fsh_check_whole_block(FshBlockState *block, const FshPoint *point);
bool fsh_perform_warp_step(FshBlockState *block, const FshInstruction *instruction);

/* Where an element of what ldmatrix gives to a lane was loaded. */
FshLaneElement fsh_matrix_source(const FshStmt *stmt, FshLaneElement dealt);

/* The element of an mma's first or second operand that is in the first product of a sum. */
FshLaneElement fsh_first_factor(FshLaneElement sum, bool of_second);
