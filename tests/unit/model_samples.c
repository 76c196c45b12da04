#include "model_samples.h"

#include "random_script.h"
#include "session/script.h"
#include "support.h"

enum { SIDE = 6, MOST_PATTERNS = 4, MOST_STEPS = 14 };

static const char rare_links[] =
    "input A f32[4, 6]\ninput B f32[4, 6]\ninput C f32[6]\n"
    "Flat = reshape(A, [24]) + reshape(B, [24])\n"
    "Row = set(C)\nWide = broadcast(Row, [true, false])\nSum = Wide + A\n"
    "Avg, M2, N = welford(Sum, [0, 1])\noutput Flat Avg\n"
    "input P f32[30]\nQ = reshape(P, [6, 5])\nR = reshape(Q, [30])\n"
    "input U f32[4]\nV = neg(U)\noutput R V\n"
    "split P 0 3 outer\nsplit Q 0 3 outer\nsplit R 0 3 outer\nsplit V 0 2\nsplit V.alloc 0 2\n"
    "input G f32[3, 4]\nH = neg(G)\noutput H\nmerge G 0 1\nmerge H 1 0\n"
    "E = broadcast(U, [true, true, false])\noutput E\nmerge E 0\n"
    "merge Avg 0\nsplit Avg 0 2 outer\npropagate Avg\ninline_at Row 1\ninline_at Wide 1\n"
    "inline_at Sum 1\n";

/* Each makes a new square, @, from an earlier one, $, and is added to an earlier one. */
static const char *const patterns[] = {
    "@a = slice($, [0, 0], [6, 3]); @b = slice($, [0, 3], [6, 6]); @ = cat([@b, @a], 1)",
    "@a = slice($, [0, 0], [2, 6]); @b = slice($, [2, 0], [6, 6]); @ = cat([@a, @b], 0)",
    "@a = cat([$, $], 0); @ = slice(@a, [3, 0], [9, 6])",
    "@ = transpose($, 0, 1)",
    "@a = reshape($, [36]); @ = reshape(@a, [6, 6])",
    "@a = reshape($, [4, 9]); input @b f32[4, 9]; @c = @a + @b; @ = reshape(@c, [6, 6])",
    "@a = reshape($, [6, 2, 3]); @b = transpose(@a, 1, 2); @ = reshape(@b, [6, 6])",
    "input @a f32[3, 12]; @b = reshape(@a, [36]) + reshape($, [36]); @ = reshape(@b, [6, 6])",
    "@a = slice($, [0, 0], [1, 6]); @ = @a * $",
    "@a = sum($, [1]); @b = broadcast(@a, [false, true]); @ = $ - @b",
    "input @a f32[6]; @b = neg(@a); @c = broadcast(@b, [true, false]); @ = @c * $",
    "input @a f32[1, 6]; input @b f32[6, 6]; @c = neg(@a); @d = @c + @b; output @d; @ = @c + $",
    "@ = exp($)",
};

int fsh_model_seed_count(void)
{
    const char *asked = g_getenv("FSH_MODEL_SEEDS");
    return asked ? (int)g_ascii_strtoll(asked, NULL, 10) : FSH_USUAL_MODEL_SEEDS;
}

static FshSession *cyclic_definition(GRand *random)
{
    g_autoptr(GString) script = g_string_new("input S0 f32[6, 6]\n");
    int count = g_rand_int_range(random, 1, MOST_PATTERNS + 1);
    for (int i = 1; i <= count; i++) {
        g_autofree char *made = g_strdup_printf("M%d", i);
        g_autofree char *last = g_strdup_printf("S%d", i - 1);
        g_string_append(script, patterns[g_rand_int_range(random, 0, G_N_ELEMENTS(patterns))]);
        g_string_replace(script, "@", made, 0);
        g_string_replace(script, "$", last, 0);
        g_string_append_printf(script, "\nS%d = %s + S%d\n", i, made,
                               g_rand_int_range(random, 0, i));
    }
    g_string_append_printf(script, "output S%d\n", count);
    return fsh_test_session(script->str);
}

/* A step that is refused changes nothing. */
static void try_step(FshSession *session, GRand *random, bool is_late)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTensorList tensors = fsh_live_tensors(arena, fsh_session_fusion(session));
    const FshTensor *tensor = tensors.items[g_rand_int_range(random, 0, tensors.count)];
    const char *name = tensor->name;
    int axis = g_rand_int_range(random, 0, tensor->loop.count);
    int factor = g_rand_int_range(random, 1, SIDE + 1);
    const char *early[] = {
        fsh_arena_printf(arena, "split %s %d %d", name, axis, factor),
        fsh_arena_printf(arena, "split %s %d %d outer", name, axis, factor),
        fsh_arena_printf(arena, "split %s 0 3 outer", name),
        fsh_arena_printf(arena, "split %s.alloc %d 2", name, axis),
        fsh_arena_printf(arena, "merge %s 0", name),
        fsh_arena_printf(arena, "merge %s %d 0", name, axis),
        fsh_arena_printf(arena, "merge %s 0; propagate %s", name, name),
        fsh_arena_printf(arena, "split %s %d 2 outer; propagate %s", name, axis, name),
    };
    const char *late[] = {
        fsh_arena_printf(arena, "inline_at %s %d", name, axis + 1),
        fsh_arena_printf(arena, "inline_at %s 1", name),
        fsh_arena_printf(arena, "inline_most %s", name),
        factor == 1 ? fsh_arena_printf(arena, "segment %s", name) : "inline_most",
    };
    fsh_session_run_script(session, "test.fsh",
                           is_late ? late[g_rand_int_range(random, 0, G_N_ELEMENTS(late))]
                                   : early[g_rand_int_range(random, 0, G_N_ELEMENTS(early))],
                           NULL);
}

FshSession *fsh_model_session(int seed)
{
    if (seed == 0)
        return fsh_test_session(rare_links);
    if (seed % 2) {
        g_autofree char *script = fsh_random_script((uint64_t)seed, FSH_RANDOM_SCHEDULED);
        return fsh_test_session(script);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    FshSession *session = cyclic_definition(random);
    int count = g_rand_int_range(random, 0, MOST_STEPS);
    for (int i = 0; i < count; i++)
        try_step(session, random, i >= count / 2);
    return session;
}

FshAxisList fsh_model_axes(FshArena *arena, const FshIdModel *model)
{
    const FshValGraph *graph = fsh_id_model_graph(model, FSH_MODE_EXACT);
    FshIntList groups = fsh_graph_groups(arena, graph);
    FshAxisList axes = {0};
    FSH_EACH (group, groups) {
        FshAxisList members = fsh_group_members(arena, graph, group);
        FSH_EACH (axis, members)
            FSH_PUSH(arena, axes, axis);
    }
    return axes;
}
