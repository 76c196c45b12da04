/* The edits to a fusion's graph that caching, recomputing and rfactor share. */
#pragma once

#include "ir/fusion.h"

/* Makes `logical` all four domains of the tensor. */
void fsh_reset_domains(FshFusion *fusion, FshTensor *tensor, FshAxisList logical);

/* The op that defined `tensor` now defines `heir`, in the same kernel. */
void fsh_hand_over_definition(FshTensor *tensor, FshTensor *heir);

/* Fails unless each of `consumers` is computed directly from `tensor`. */
bool fsh_check_readers(const FshTensor *tensor, FshTensorList consumers, GError **error);

/* The definitions of `consumers` read `replacement` instead of `tensor`. */
void fsh_redirect_uses(FshFusion *fusion, FshTensor *tensor, FshTensor *replacement,
                       FshTensorList consumers);

/* Fails unless another tensor can take the place of this one. `verb` says how. */
bool fsh_check_replaceable(const FshFusion *fusion, const FshTensor *tensor, const char *verb,
                           GError **error);
/* Fails if `operand` is inlined, which a stand-in for `tensor` could not follow. */
bool fsh_check_unscheduled(const FshTensor *operand, const FshTensor *tensor, const char *verb,
                           GError **error);
/* A tensor with the same logical axes and no definition yet, which its consumers read instead. */
FshTensor *fsh_new_stand_in(FshFusion *fusion, FshTensor *tensor);
