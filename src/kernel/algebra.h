/* Index arithmetic, simplified as it is built. Sums are kept in one order, outer loops first, so
 * that equal sums are one expression and the part that a loop does not change is a prefix. */
#pragma once

#include "kernel/build.h"

const FshExpr *fsh_index(FshKernelBuilder *builder, int64_t value);
const FshExpr *fsh_add(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b);
const FshExpr *fsh_sub(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b);
const FshExpr *fsh_mul(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b);
const FshExpr *fsh_div(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b);
const FshExpr *fsh_mod(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b);
const FshExpr *fsh_less(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b);
/* outer * inner_size + inner */
const FshExpr *fsh_flatten(FshKernelBuilder *builder, const FshExpr *outer,
                           const FshExpr *inner_size, const FshExpr *inner);
/* Any of those by its operator, and ceil_div, minimum, maximum, xor, == and >= as well. */
const FshExpr *fsh_index_binary(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                                const FshExpr *b);
bool fsh_is_index_operator(FshOperator op);

/* `expr` with new operands, simplified if it is index arithmetic. */
const FshExpr *fsh_rebuild(FshKernelBuilder *builder, const FshExpr *expr,
                           const FshExpr *const *operands);
