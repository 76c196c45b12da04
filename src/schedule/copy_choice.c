#include "schedule/copy_choice.h"

bool fsh_choose_copy_kind(FshTensor *copy, FshCopyKind kind, FshCacheOp cache, GError **error)
{
    if (!fsh_is_set(copy->definition))
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s is not a copy; name a tensor that set, permute or cache_after made, or "
                        "one that was given to cache_before",
                        copy->name);
    if (cache != FSH_CACHE_DEFAULT && fsh_usual_cache_op(kind) == FSH_CACHE_DEFAULT)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "%s takes no cache hint; only set and cp_async do",
                        fsh_copy_kind_names[kind]);
    if (cache == FSH_CACHE_STREAMING && kind == FSH_COPY_CP_ASYNC)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "cp_async cannot be streaming; use all_levels or global");
    copy->definition->copy_kind = kind;
    copy->definition->cache_op = cache == fsh_usual_cache_op(kind) ? FSH_CACHE_DEFAULT : cache;
    return true;
}
