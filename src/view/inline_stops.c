#include "view/inline_stops.h"

#include "base/saturating.h"
#include "schedule/inline_text.h"
#include "schedule/state.h"
#include "view/model_words.h"
#include "view/table.h"

enum { MOST_OTHERS = 4 };

/* Tensors that stop for one reason, and keep as much. The first speaks for all. */
typedef struct {
    FshTensorList tensors;
    int64_t elements;
    int64_t bytes;
} Stop;
typedef FSH_LIST(Stop) Stops;

/* Those of its own loops, and in shared memory of all the threads. */
static int64_t kept_elements(const FshTensor *tensor)
{
    int64_t elements = MAX(tensor->stages, 1);
    for (int i = 0; i < tensor->loop.count; i++) {
        const FshAxis *axis = tensor->loop.items[i];
        bool is_kept = fsh_is_thread_type(axis->parallel)
                           ? tensor->memory == FSH_SHARED
                           : i >= tensor->compute_at && !fsh_is_block_type(axis->parallel);
        if (is_kept && axis->kind == FSH_AXIS_ITERATION)
            elements = fsh_saturating_mul(elements, fsh_size(axis->extent));
    }
    return elements;
}

static bool could_be_inlined(const FshFusion *fusion, const FshTensor *tensor)
{
    return !tensor->is_input && tensor->compute_at < tensor->loop.count &&
           FSH_ANY(consumer, fsh_dataflow(fusion)->consumers[tensor->id],
                   consumer->segment == tensor->segment);
}

static int worst_first(const void *first, const void *second)
{
    const Stop *a = first;
    const Stop *b = second;
    return a->bytes != b->bytes ? (a->bytes < b->bytes) - (a->bytes > b->bytes)
                                : a->tensors.items[0]->id - b->tensors.items[0]->id;
}

static Stops find_stops(FshArena *arena, const FshFusion *fusion, bool folds)
{
    FSH_LIST(Stop *) found = {0};
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    FshTensorList tensors = fsh_live_tensors(arena, fusion);
    FSH_EACH (tensor, tensors) {
        if (!could_be_inlined(fusion, tensor))
            continue;
        FshInlineLimit limit = fsh_inline_limit(fusion, tensor);
        int64_t elements = kept_elements(tensor);
        char *key = fsh_arena_printf(arena, "%d %d %d %d %d %d %" PRId64, folds ? -1 : tensor->id,
                                     tensor->compute_at < limit.position ? -1 : (int)limit.rule,
                                     tensor->compute_at, tensor->loop.count, tensor->memory,
                                     tensor->dtype, elements);
        Stop *stop = g_hash_table_lookup(by_key, key);
        if (!stop) {
            stop = FSH_NEW(arena, Stop);
            stop->elements = elements;
            stop->bytes = fsh_saturating_mul(elements, fsh_dtype_bytes(tensor->dtype));
            g_hash_table_insert(by_key, key, stop);
            FSH_PUSH(arena, found, stop);
        }
        FSH_PUSH(arena, stop->tensors, tensor);
    }
    Stops stops = FSH_COLLECT(Stops, arena, stop, found, *stop);
    if (stops.count > 0)
        qsort(stops.items, stops.count, sizeof *stops.items, worst_first);
    return stops;
}

static void add_row(FshArena *arena, FshTable *table, const FshFusion *fusion, Stop stop)
{
    const FshTensor *tensor = stop.tensors.items[0];
    const char *reason = fsh_inline_limit_text(arena, fusion, tensor);
    int others = stop.tensors.count - 1;
    FshTensorList named = {stop.tensors.items + 1, MIN(others, MOST_OTHERS), 0};
    if (others > 0)
        reason =
            fsh_arena_printf(arena, "%s; likewise %s", reason,
                             fsh_enumerate_some(arena, fsh_tensor_names(arena, named), others));
    fsh_table_row(table,
                  fsh_arena_printf(arena, "%s %s[%" PRId64 "]", fsh_memory_name(tensor->memory),
                                   fsh_dtype_name(tensor->dtype), stop.elements),
                  reason);
}

static json_t *stop_json(FshArena *arena, const FshFusion *fusion, Stop stop)
{
    const FshTensor *tensor = stop.tensors.items[0];
    return json_pack("{ss si si sI sI ss}", "tensor", tensor->name, "compute_at",
                     tensor->compute_at, "limit", fsh_inline_limit(fusion, tensor).position,
                     "elements", (json_int_t)stop.elements, "bytes", (json_int_t)stop.bytes,
                     "reason", fsh_inline_limit_text(arena, fusion, tensor));
}

void fsh_view_inline_stops(FshReply *reply, const FshFusion *fusion, bool shows_all)
{
    FshArena *arena = reply->arena;
    Stops stops = find_stops(arena, fusion, !shows_all && !reply->wants_json);
    if (reply->wants_json) {
        fsh_reply_set(reply, "stops", FSH_JSON_ARRAY(stop, stops, stop_json(arena, fusion, stop)));
        return;
    }
    if (stops.count == 0) {
        fsh_say(reply, "inlining stops nowhere: each tensor shares all its loops with its readers");
        return;
    }
    FshTable *table = fsh_table_new(reply, "keeps", "because", NULL);
    int shown = shows_all ? stops.count : MIN(stops.count, FSH_SCREEN_ROWS / 2);
    for (int i = 0; i < shown; i++)
        add_row(arena, table, fusion, stops.items[i]);
    fsh_table_print(table);
    if (shown < stops.count)
        fsh_say(reply, "and %d smaller kinds of stop; add `all`", stops.count - shown);
}
