/* Reads a command's words. Each error points at its word and suggests a near spelling. */
#pragma once

#include "eval/names.h"
#include "session/command.h"

FshTensor *fsh_tensor_argument(FshCall *call, int index, GError **error);
/* The same, but it must be an input or reach an output, or the model knows nothing of it. This
 * walks the fusion. */
FshTensor *fsh_live_tensor_argument(FshCall *call, int index, GError **error);
bool fsh_integer_argument(FshCall *call, int index, int64_t *value, GError **error);
/* T2[1], T2.root[0] or iS11. */
FshAxis *fsh_axis_argument(FshCall *call, int index, GError **error);
bool fsh_mode_argument(FshCall *call, int index, FshMode *mode, GError **error);
/* The position of the word among the NULL-terminated `choices`, or -1 with an error. */
int fsh_choice_argument(FshCall *call, int index, const char *const *choices, GError **error);

bool fsh_find_mode(const char *word, FshPosition position, FshMode *mode, GError **error);

/* "unexpected 'WORD'", then the command's usage. Yields false. */
bool fsh_refuse_word(const FshCall *call, const FshWord *word, GError **error);
