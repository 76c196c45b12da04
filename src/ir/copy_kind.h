/* The kinds of copy and their cache hints, by name. */
#pragma once

#include "ir/tensor.h"

enum { FSH_COPY_KIND_COUNT = FSH_COPY_ST_TMEM + 1, FSH_CACHE_OP_COUNT = FSH_CACHE_GLOBAL + 1 };

/* By FshCopyKind and by FshCacheOp. Both end with NULL. */
extern const char *const fsh_copy_kind_names[];
extern const char *const fsh_cache_op_names[];

static inline bool fsh_is_set(const FshOp *op)
{
    return op && op->kind == FSH_POINTWISE && op->op == FSH_OP_SET;
}

/* The hint that a copy of this kind has in nvFuser if it is given none. */
FshCacheOp fsh_usual_cache_op(FshCopyKind kind);
