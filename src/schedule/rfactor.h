/* Splits a reduction into two stages. */
#pragma once

#include "ir/fusion.h"

/* `tensors` is one reduction, or the three outputs of a Welford. `axes` are loop positions, perhaps
 * negative. `stages` gets the new first stage of each tensor, in the same order and without names.
 * On failure the fusion is unchanged. */
bool fsh_rfactor(FshFusion *fusion, FshTensorList tensors, FshIntList axes, FshTensorList *stages,
                 GError **error);

/* The first stage of an rfactor that `tensor` is, or is a copy of; else NULL. */
const FshTensor *fsh_partial_stage_of(const FshTensor *tensor);
/* Whether there is one, and rfactor made it f32 because it adds up halves. */
bool fsh_holds_widened_partials(const FshTensor *tensor);
