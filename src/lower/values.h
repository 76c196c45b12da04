/* Scalars, symbolic indices and predicates as expressions of the kernel IR. */
#pragma once

#include "lower/lowering.h"

/* In its own dtype. */
const FshExpr *fsh_scalar_expr(FshLowering *lowering, const FshScalar *scalar);
/* As an index. */
const FshExpr *fsh_extent_expr(FshLowering *lowering, const FshScalar *extent);

/* Ties the kernel to the size that `extent` has now, for a local buffer of `tensor` along `axis`.
 * Returns that size. No symbolic index may have become an expression yet. */
const FshScalar *fsh_specialise(FshLowering *lowering, const FshScalar *extent,
                                const FshTensor *tensor, const FshAxis *axis);

const FshExpr *fsh_sym_index_expr(FshLowering *lowering, const FshSymIndex *sym_index);
FshExprList fsh_sym_index_exprs(FshLowering *lowering, FshSymIndexList sym_pool);

const FshExpr *fsh_predicate_expr(FshLowering *lowering, FshPredicate predicate);
/* NULL if they always hold. */
const FshExpr *fsh_predicates_expr(FshLowering *lowering, FshPredicateList predicates);

/* A row-major position over several dimensions, built from the outermost in. */
typedef struct {
    const FshExpr *index;
    const FshExpr *count;
    int64_t size; /* the count under the present bindings */
} FshFlatIndex;

FshFlatIndex fsh_flat_extend(FshLowering *lowering, FshFlatIndex outer, FshFlatIndex inner);
FshFlatIndex fsh_flat_loops(FshLowering *lowering, FshLoopList loops);
/* Over the launched dimensions among `types`, with threadIdx.x innermost. */
FshFlatIndex fsh_flat_hardware(FshLowering *lowering, FshTypeSet types);
