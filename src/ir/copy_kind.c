#include "ir/copy_kind.h"

const char *const fsh_copy_kind_names[] = {
    [FSH_COPY_PLAIN] = "set",           [FSH_COPY_SEGMENT_SET] = "segment_set",
    [FSH_COPY_CP_ASYNC] = "cp_async",   [FSH_COPY_CP_ASYNC_BULK] = "cp_async_bulk",
    [FSH_COPY_TENSOR_TILE] = "tma",     [FSH_COPY_LD_MATRIX] = "ld_matrix",
    [FSH_COPY_ST_MATRIX] = "st_matrix", [FSH_COPY_LD_TMEM] = "ld_tmem",
    [FSH_COPY_ST_TMEM] = "st_tmem",     NULL,
};

const char *const fsh_cache_op_names[] = {
    [FSH_CACHE_DEFAULT] = "unspecified",
    [FSH_CACHE_ALL_LEVELS] = "all_levels",
    [FSH_CACHE_STREAMING] = "streaming",
    [FSH_CACHE_GLOBAL] = "global",
    NULL,
};

FshCacheOp fsh_usual_cache_op(FshCopyKind kind)
{
    return kind == FSH_COPY_PLAIN      ? FSH_CACHE_STREAMING
           : kind == FSH_COPY_CP_ASYNC ? FSH_CACHE_ALL_LEVELS
                                       : FSH_CACHE_DEFAULT;
}
