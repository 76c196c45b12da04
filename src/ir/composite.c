#include "ir/composite.h"

FshTensor *fsh_end_composite(FshBuilder *builder, FshComposite call, FshTensor *result)
{
    if (builder->error)
        return NULL;
    FshFusion *fusion = builder->fusion;
    call.results[0] = result;
    call.end_op = fusion->ops.count;
    const FshComposite *kept = fsh_arena_copy(fusion->arena, &call, sizeof call);
    for (int id = call.first_op; id < call.end_op; id++)
        fusion->ops.items[id]->composite = kept;
    return result;
}

bool fsh_is_composite_result(const FshComposite *call, const FshTensor *tensor)
{
    for (int i = 0; i < FSH_MOST_COMPOSITE_RESULTS; i++)
        if (call->results[i] == tensor)
            return true;
    return false;
}
