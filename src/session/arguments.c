#include "session/arguments.h"

#include "eval/definition.h"
#include "session/help.h"

bool fsh_refuse_word(const FshCall *call, const FshWord *word, GError **error)
{
    return fsh_fail_at(error, word->position, FSH_ERROR_USAGE, "unexpected '%.40s'; usage: %s",
                       word->text, fsh_command_usage(call->arena, call->command));
}

static const FshWord *word_at(const FshCall *call, int index, const char *expected, GError **error)
{
    if (index < call->count)
        return &call->words[index];
    return fsh_fail_null(error, FSH_ERROR_USAGE, "%s is missing; usage: %s %s", expected,
                         call->command->name, call->command->usage);
}

FshTensor *fsh_tensor_argument(FshCall *call, int index, GError **error)
{
    const FshWord *word = word_at(call, index, "a tensor", error);
    if (!word)
        return NULL;
    /* A change wants the exact name: X_s may be a cache of X that was never made. */
    bool is_exact = call->command->is_journaled || fsh_fusion_find(call->fusion, word->text).tensor;
    FshTensor *printed = is_exact ? NULL : fsh_find_printed_tensor(call->fusion, word->text);
    return printed ? printed : fsh_find_tensor(call->fusion, word->text, word->position, error);
}

FshTensor *fsh_live_tensor_argument(FshCall *call, int index, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, index, error);
    return tensor && fsh_check_live(call->fusion, tensor, call->words[index].position, error)
               ? tensor
               : NULL;
}

bool fsh_integer_argument(FshCall *call, int index, int64_t *value, GError **error)
{
    const FshWord *word = word_at(call, index, "a number", error);
    const char *usage =
        fsh_arena_printf(call->arena, "%s %s", call->command->name, call->command->usage);
    return word && fsh_read_integer(call->fusion, word, usage, value, error);
}

int fsh_choice_argument(FshCall *call, int index, const char *const *choices, GError **error)
{
    const FshWord *word = word_at(call, index, "a word", error);
    return word ? fsh_find_choice(word->text, word->position, choices, error) : -1;
}

bool fsh_find_mode(const char *word, FshPosition position, FshMode *mode, GError **error)
{
    const char *names[FSH_MODE_COUNT + 1] = {0};
    for (int i = 0; i < FSH_MODE_COUNT; i++)
        names[i] = fsh_mode_name((FshMode)i);
    int found = fsh_find_choice(word, position, names, error);
    if (found >= 0)
        *mode = (FshMode)found;
    return found >= 0;
}

bool fsh_mode_argument(FshCall *call, int index, FshMode *mode, GError **error)
{
    const FshWord *word = word_at(call, index, "a mode", error);
    return word && fsh_find_mode(word->text, word->position, mode, error);
}

FshAxis *fsh_axis_argument(FshCall *call, int index, GError **error)
{
    const FshWord *word = word_at(call, index, "an axis", error);
    return word ? fsh_read_axis(call->fusion, word, error) : NULL;
}
