/* An index as a formula in the loop indices. These are interned and undo each other, so that
 * splitting an index and merging it again gives the same pointer. That is how lowering proves that
 * a consumer reads what this very iteration or thread wrote. The rules hold where every axis is in
 * range, which the predicates ensure. */
#pragma once

#include "kernel/kernel.h"
#include "lower/mixed_radix.h"

typedef struct FshLoop FshLoop;

typedef enum {
    FSH_SYM_INDEX_ZERO,
    FSH_SYM_INDEX_LOOP,
    FSH_SYM_INDEX_HARDWARE,
    FSH_SYM_INDEX_OPAQUE,   /* `expr`, set by whoever made it. It varies as `a` does, if that is set
                             */
    FSH_SYM_INDEX_COMPOSE,  /* a * size + b */
    FSH_SYM_INDEX_QUOTIENT, /* a / size */
    FSH_SYM_INDEX_REMAINDER, /* a % size */
    FSH_SYM_INDEX_SHIFT,     /* a - size */
    FSH_SYM_INDEX_SWIZZLE,   /* a ^ b */
} FshSymIndexKind;

typedef FSH_LIST(const FshSymIndex *) FshSymIndexList;

struct FshSymIndex {
    FshSymIndexKind kind;
    FshParallelType hardware;
    const FshLoop *loop;
    const FshSymIndex *a;
    const FshSymIndex *b;
    const FshScalar *size;
    const FshMixedRadix *mixed_radix;
    bool divides;        /* by a constant, in a part that its mixed-radix form takes apart */
    const FshExpr *expr; /* remembered by fsh_sym_index_expr */
};

/* One table a kernel. */
typedef struct FshSymIndexPool FshSymIndexPool;
FshSymIndexPool *fsh_sym_index_pool_new(FshArena *arena, FshScalarPool *scalars);

const FshSymIndex *fsh_sym_index_zero(FshSymIndexPool *sym_pool);
const FshSymIndex *fsh_sym_index_loop(FshSymIndexPool *sym_pool, const FshLoop *loop);
const FshSymIndex *fsh_sym_index_hardware(FshSymIndexPool *sym_pool, FshParallelType type);
FshSymIndex *fsh_sym_index_opaque(FshSymIndexPool *sym_pool, const FshExpr *expr);
/* Subtracts `amount`, and adds it. */
const FshSymIndex *fsh_sym_index_shift(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                       const FshScalar *amount);
const FshSymIndex *fsh_sym_index_unshift(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                         const FshScalar *amount);
const FshSymIndex *fsh_sym_index_swizzle(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                         const FshSymIndex *by);

/* Two axes to one, and one to two. `outer_size` may be NULL if it is not known. */
const FshSymIndex *fsh_sym_index_join(FshSymIndexPool *sym_pool, const FshSymIndex *outer,
                                      const FshSymIndex *inner, const FshScalar *inner_size);
void fsh_sym_index_divide(FshSymIndexPool *sym_pool, const FshSymIndex *whole,
                          const FshScalar *outer_size, const FshScalar *inner_size,
                          const FshSymIndex **outer, const FshSymIndex **inner);

/* `sym_index` with each of `from` replaced by the same entry of `to`. */
const FshSymIndex *fsh_sym_index_replace(FshSymIndexPool *sym_pool, const FshSymIndex *sym_index,
                                         int count, const FshSymIndex *const *from,
                                         const FshSymIndex *const *to);
bool fsh_sym_index_uses(const FshSymIndex *sym_index, const FshSymIndex *part);
