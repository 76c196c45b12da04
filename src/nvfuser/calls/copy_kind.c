#include "nvfuser/calls/copy_kind.h"

#include "nvfuser/spelling.h"

static bool stop_at_word(FshReader *reader, FshTerm *word, const char *what)
{
    return fsh_reader_needs(reader, word) &&
           fsh_draft_stop(reader->draft, "`%s` is not %s that fsh knows", word->text, what);
}

bool fsh_read_copy_kind_step(FshReader *reader, const FshTerm *copy, FshTerm *kind, FshTerm *cache)
{
    const FshTensor *tensor = fsh_term_tensor(reader, copy);
    if (!tensor)
        return false;
    const FshOp old = tensor->definition ? *tensor->definition : (FshOp){0};
    FshCopyKind new_kind = old.copy_kind;
    FshCacheOp new_cache = old.cache_op;
    if (fsh_term_is_given(kind) && !fsh_read_copy_kind(kind->text, &new_kind))
        return stop_at_word(reader, kind, "a kind of copy");
    if (new_kind != old.copy_kind && fsh_usual_cache_op(new_kind) == FSH_CACHE_DEFAULT)
        new_cache = FSH_CACHE_DEFAULT;
    if (fsh_term_is_given(cache) && !fsh_read_cache_op(cache->text, &new_cache))
        return stop_at_word(reader, cache, "a cache hint");
    return (new_kind == old.copy_kind && new_cache == old.cache_op) ||
           fsh_draft_step(reader->draft, FSH_DRAFT_DEFINES,
                          fsh_copy_kind_step(tensor->name, new_kind, new_cache));
}
