/* An index as a term over loop indices. Terms are interned and undo each other, so that splitting
 * an index and merging it again gives the same pointer. That is how lowering proves that a consumer
 * reads what this very iteration or thread wrote. The rules hold where every axis is in range,
 * which the predicates ensure. */
#pragma once

#include "kernel/kernel.h"
#include "lower/numeral.h"

typedef struct FshLoop FshLoop;

typedef enum {
    FSH_TERM_ZERO,
    FSH_TERM_LOOP,
    FSH_TERM_HARDWARE,
    FSH_TERM_OPAQUE,    /* `expr`, set by whoever made it. It varies as `a` does, if that is set */
    FSH_TERM_COMPOSE,   /* a * size + b */
    FSH_TERM_QUOTIENT,  /* a / size */
    FSH_TERM_REMAINDER, /* a % size */
    FSH_TERM_SHIFT,     /* a - size */
    FSH_TERM_SWIZZLE,   /* a ^ b */
} FshTermKind;

typedef FSH_LIST(const FshTerm *) FshTermList;

struct FshTerm {
    FshTermKind kind;
    FshParallelType hardware;
    const FshLoop *loop;
    const FshTerm *a;
    const FshTerm *b;
    const FshScalar *size;
    const FshNumeral *numeral;
    bool divides;        /* by a constant, in a part that its numeral takes apart */
    const FshExpr *expr; /* remembered by fsh_term_expr */
};

/* One table a kernel. */
typedef struct FshTerms FshTerms;
FshTerms *fsh_terms_new(FshArena *arena, FshScalarPool *scalars);

const FshTerm *fsh_term_zero(FshTerms *terms);
const FshTerm *fsh_term_loop(FshTerms *terms, const FshLoop *loop);
const FshTerm *fsh_term_hardware(FshTerms *terms, FshParallelType type);
FshTerm *fsh_term_opaque(FshTerms *terms, const FshExpr *expr);
const FshTerm *fsh_term_shift(FshTerms *terms, const FshTerm *term, const FshScalar *amount);
const FshTerm *fsh_term_swizzle(FshTerms *terms, const FshTerm *term, const FshTerm *by);

/* Two axes to one, and one to two. `outer_size` may be NULL if it is not known. */
const FshTerm *fsh_term_join(FshTerms *terms, const FshTerm *outer, const FshTerm *inner,
                             const FshScalar *inner_size);
void fsh_term_divide(FshTerms *terms, const FshTerm *whole, const FshScalar *outer_size,
                     const FshScalar *inner_size, const FshTerm **outer, const FshTerm **inner);

/* `term` with each of `from` replaced by the same entry of `to`. */
const FshTerm *fsh_term_replace(FshTerms *terms, const FshTerm *term, int count,
                                const FshTerm *const *from, const FshTerm *const *to);
bool fsh_term_uses(const FshTerm *term, const FshTerm *part);
