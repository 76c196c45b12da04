/* The commands that make tensors and axes read as they do in another compiler. */
#include "schedule/naming.h"
#include "session/arguments.h"

enum { LARGEST_AXIS_NUMBER = 1 << 29 };

static const FshSlot numbering_slot = {FSH_UNTIL_REPLAY, (GDestroyNotify)fsh_numbering_free};

static bool run_rename(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    const FshWord *word = &call->words[1];
    const FshNode *name =
        tensor ? fsh_parse_expression(call->arena, word->text, word->position, error) : NULL;
    if (name && name->kind != FSH_NODE_NAME)
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE, "%s is not a name", word->text);
    return name && fsh_rename(call->fusion, tensor, name->name, error);
}

static bool run_renumber(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    if (!tensor)
        return false;
    FshIntList numbers = {0};
    for (int i = 1; i < call->count; i++) {
        guint64 number = 0;
        bool stays = strcmp(call->words[i].text, "_") == 0;
        if (!stays && !g_ascii_string_to_unsigned(call->words[i].text, 10, 0, LARGEST_AXIS_NUMBER,
                                                  &number, NULL))
            return fsh_fail_at(error, call->words[i].position, FSH_ERROR_USAGE,
                               "an axis takes a number from 0 to %d, or _ to keep its own",
                               LARGEST_AXIS_NUMBER);
        FSH_PUSH(call->arena, numbers, stays ? -1 : (int)number);
    }
    if (!fsh_session_get(call->session, &numbering_slot))
        fsh_session_put(call->session, &numbering_slot, fsh_numbering_new());
    return fsh_renumber(fsh_session_get(call->session, &numbering_slot), call->fusion, tensor,
                        numbers, error);
}

#define DEFINITION "input T0 f32[M=128, N=64]\nT1 = sum(exp(T0), [1])\noutput T1\n"

static const FshCommand commands[] = {
    {"rename", "T NAME", run_rename, .is_journaled = true, .summary = "give a tensor another name",
     .example = DEFINITION "rename T1_1 powers\nshow powers\n"},
    {"renumber", "T NUMBER...", run_renumber, .least_words = 1, .most_words = FSH_ANY_COUNT,
     .is_journaled = true, .summary = "give a tensor's axes the numbers that they have in a dump",
     .details = "One number for each root axis, then for the outputs of each transform, in the "
                "order of `show T`. `_` leaves an axis as it is. An axis of another tensor that "
                "had one of the numbers gets a new one.",
     .example = DEFINITION "renumber T0 12 14\nassert mapped(exact, iS12, T1[0])\n"},
    {0},
};

const FshCommandFamily fsh_naming_commands = {"Names and numbers", commands};
