#include "running/assumptions.h"

#include "ir/notation.h"

typedef struct {
    GHashTable *values; /* symbols and tensors */
    GPtrArray *phrases;
} Assumptions;

static void free_assumptions(void *data)
{
    Assumptions *assumptions = data;
    g_hash_table_unref(assumptions->values);
    g_ptr_array_unref(assumptions->phrases);
    g_free(assumptions);
}

static Assumptions *assumptions_of(FshSession *session)
{
    static const FshSlot slot = {FSH_UNTIL_REPLAY, free_assumptions};
    Assumptions *assumptions = fsh_session_get(session, &slot);
    if (!assumptions) {
        assumptions = g_new(Assumptions, 1);
        *assumptions =
            (Assumptions){g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free)};
        fsh_session_put(session, &slot, assumptions);
    }
    return assumptions;
}

static void *key_of(FshOperand operand)
{
    return operand.tensor ? (void *)operand.tensor : (void *)operand.scalar;
}

void fsh_assume_value(FshSession *session, FshOperand operand)
{
    g_hash_table_add(assumptions_of(session)->values, key_of(operand));
}

void fsh_assume_phrase(FshSession *session, const char *phrase)
{
    g_ptr_array_add(assumptions_of(session)->phrases, g_strdup(phrase));
}

void fsh_end_assumption(FshSession *session, FshOperand operand)
{
    g_hash_table_remove(assumptions_of(session)->values, key_of(operand));
}

FshTextList fsh_session_assumptions(FshSession *session, FshArena *arena)
{
    const Assumptions *assumptions = assumptions_of(session);
    const FshFusion *fusion = fsh_session_fusion(session);
    FshTextList texts = {0};
    FSH_EACH (symbol, fusion->symbols)
        if (g_hash_table_contains(assumptions->values, symbol))
            FSH_PUSH(arena, texts, fsh_bound_text(arena, symbol));
    FSH_EACH (input, fusion->inputs)
        if (input.tensor && g_hash_table_contains(assumptions->values, input.tensor))
            FSH_PUSH(arena, texts,
                     fsh_arena_printf(arena, "random values for %s", input.tensor->name));
    for (guint i = 0; i < assumptions->phrases->len; i++)
        FSH_PUSH(arena, texts, fsh_arena_strdup(arena, assumptions->phrases->pdata[i]));
    return texts;
}
