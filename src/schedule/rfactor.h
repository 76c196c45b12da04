/* Splits a reduction into two stages. */
#pragma once

#include "ir/fusion.h"

/* `tensors` is one reduction, or the three outputs of a Welford. `axes` are loop positions, perhaps
 * negative. `stages` gets the new first stage of each tensor, in the same order and without names.
 * On failure the fusion is unchanged. */
bool fsh_rfactor(FshFusion *fusion, FshTensorList tensors, FshIntList axes, FshTensorList *stages,
                 GError **error);

/* Whether it is a first stage that rfactor made f32 because it adds up halves, or a copy of one. */
bool fsh_holds_widened_partials(const FshTensor *tensor);
