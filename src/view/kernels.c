#include "view/kernels.h"

#include "base/array.h"
#include "view/moment.h"
#include "view/table.h"

static const char *dims_text(FshArena *arena, const int64_t *dims)
{
    return dims[0] ? fsh_arena_adopt(arena, fsh_shape_text(3, dims), g_free) : "not given";
}

static json_t *dims_json(const int64_t *dims)
{
    return dims[0] ? fsh_integers_json(3, dims) : json_null();
}

void fsh_view_kernels(FshReply *reply, FshKernelStatementList kernels, bool do_hold)
{
    FshArena *arena = reply->arena;
    fsh_reply_set(reply, "stale", json_boolean(kernels.count > 0 && !do_hold));
    fsh_reply_set(
        reply, "kernels",
        FSH_JSON_ARRAY(kernel, kernels,
                       json_pack("{so so sI so ss}", "grid", dims_json(kernel.grid), "block",
                                 dims_json(kernel.block), "shared_bytes", (json_int_t)kernel.shared,
                                 "arguments",
                                 FSH_JSON_ARRAY(passed, kernel.arguments,
                                                json_string(fsh_passed_text(arena, &passed))),
                                 "code", kernel.text)));
    if (kernels.count == 0) {
        fsh_say(reply, "no kernels of nvFuser's; `import` a log that has some");
        return;
    }
    FshTable *table = fsh_table_new(reply, "kernel", "grid", "block", "shared", "arguments", NULL);
    for (int i = 0; i < kernels.count; i++) {
        const FshKernelStatement *kernel = &kernels.items[i];
        fsh_table_row(
            table, fsh_integer_text(arena, i + 1), dims_text(arena, kernel->grid),
            dims_text(arena, kernel->block), fsh_integer_text(arena, kernel->shared),
            FSH_JOIN(arena, passed, kernel->arguments, ", ", fsh_passed_text(arena, &passed)));
    }
    fsh_table_print(table);
    if (!do_hold)
        fsh_say(reply, "they are stale: they were made for another fusion, schedule or size");
}
