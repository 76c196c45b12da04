/* The consumers that caches and rfactor keep up to date are those that a fresh walk finds. */
#include "random_script.h"
#include "schedule/state.h"
#include "session/dispatch.h"
#include "support.h"

static const char *consumers_text(FshArena *arena, const FshFusion *fusion)
{
    return FSH_JOIN(
        arena, tensor, fusion->tensors, "; ",
        fsh_join(arena, fsh_tensor_names(arena, fsh_live_consumers(fusion, tensor)), " "));
}

static int64_t sum_of_edges(const FshFusion *fusion)
{
    int64_t sum = 0;
    FSH_EACH (tensor, fusion->tensors) {
        FshTensorList consumers = fsh_consumers_in_any_order(fusion, tensor);
        sum += FSH_SUM(int64_t, consumer, consumers, (int64_t)(tensor->id + 1) * consumer->id);
    }
    return sum;
}

START_TEST(kept_consumers_are_those_of_a_fresh_walk)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        g_autofree char *script = fsh_random_script(seed, FSH_RANDOM_SCHEDULED);
        g_auto(GStrv) lines = g_strsplit(script, "\n", 0);
        g_autoptr(FshSession) session = fsh_session_new();
        for (char **line = lines; *line; line++) {
            if (!**line || !fsh_session_run(session, *line, NULL, NULL, NULL))
                continue;
            const FshFusion *fusion = fsh_session_fusion(session);
            int64_t edges = sum_of_edges(fusion);
            const char *kept = consumers_text(arena, fusion);
            fsh_dataflow(fusion);
            if (edges != sum_of_edges(fusion) || !g_str_equal(kept, consumers_text(arena, fusion)))
                ck_abort_msg("after `%s` in\n%.3000s", *line, script);
        }
    }
}
END_TEST

void fsh_add_dataflow_tests(TCase *tests)
{
    tcase_add_test(tests, kept_consumers_are_those_of_a_fresh_walk);
}
