/* Registers, arithmetic and masks for the simulator's compiler. Whatever depends only on constants
 * and threadIdx goes to the prologue, once. */
#pragma once

#include "sim/compiler.h"

int fsh_emit(FshCompiler *compiler, FshInstruction instruction);
void fsh_aim_here(FshCompiler *compiler, int jump);
int64_t fsh_register_bytes(const FshCompiler *compiler, FshDType dtype, bool is_varying);
FshRegister fsh_stack_registers(FshCompiler *compiler, FshDType dtype, bool is_varying, int count);
FshRegister fsh_lasting_registers(FshCompiler *compiler, FshDType dtype, bool is_varying,
                                  int64_t count);
FshRegister fsh_nth_register(const FshCompiler *compiler, FshRegister first, int n);
FshRegister fsh_emit_constant(FshCompiler *compiler, FshValue value);
FshRegister fsh_emit_integer(FshCompiler *compiler, FshDType dtype, int64_t value);
FshRegister fsh_emit_varying(FshCompiler *compiler, FshRegister value);
FshRegister fsh_emit_cast(FshCompiler *compiler, FshRegister value, FshDType dtype);
FshRegister fsh_emit_operator(FshCompiler *compiler, FshOperator op, const FshRegister *operands);
FshRegister fsh_emit_binary(FshCompiler *compiler, FshOperator op, FshRegister a, FshRegister b);

/* Idle lanes of `to` keep their values if `is_masked`, and are spoiled otherwise. */
void fsh_emit_move(FshCompiler *compiler, FshRegister to, FshRegister from, bool is_masked);
FshBranch fsh_begin_branch(FshCompiler *compiler, FshRegister condition, bool wanted);
void fsh_switch_branch(FshCompiler *compiler, FshBranch *branch);
void fsh_end_branch(FshCompiler *compiler, FshBranch branch);
