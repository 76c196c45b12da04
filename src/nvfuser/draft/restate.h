/* Writes the statements that bring a tensor of the scratch session to the state of a model: the
 * same tensor as a dump shows it, or as another fusion has it. */
#pragma once

#include "nvfuser/draft/draft.h"

/* Splits, merges and reorders a domain of the tensor `name` from the axes `from` to the axes `to`.
 * False, with nothing written, if `to` does not come from `from` in that way. */
bool fsh_restate_domain(FshDraft *draft, const char *name, FshScheduledDomain domain,
                        FshAxisList from, FshAxisList to);
bool fsh_domain_reaches(FshArena *arena, FshAxisList from, FshAxisList to);
/* For a `loop` that comes from before the tensor's reshape is done: starts its loops over from
 * those of the model's `defining` axes that `loop` is made of, and yields these as `base`. */
bool fsh_restate_loop_base(FshDraft *draft, const char *name, FshAxisList defining,
                           FshAxisList loop, FshAxisList *base);

/* Makes the first stages of the reduction or Welford `names`; `stages` are their models. */
bool fsh_restate_rfactor(FshDraft *draft, FshTextList names, FshTextList stage_names,
                         const FshTensor *stage);

/* Resizes map only if their amounts are the same expressions. Once a slice or a pad is made known
 * here, a loop that is resized by its amounts repeats its transform. */
void fsh_restate_offer_resizes(FshDraft *draft, const FshTensor *model);
/* The same for a reshape's splits by symbolic factors. */
void fsh_restate_offer_splits(FshDraft *draft, const FshTensor *model);
/* It loops over axes that it lacks, and takes them from a tensor that has been restated before. */
bool fsh_borrows_axes(FshArena *arena, const FshTensor *model);

/* The domains, parallel types and memory. False if the two tensors differ. */
bool fsh_restate_schedule(FshDraft *draft, const FshTensor *model);
/* For when every tensor has its loops. A position past fsh's limit is forced, with a note. */
void fsh_restate_inlining(FshDraft *draft, const FshTensor *model);
/* For when every tensor is inlined. */
void fsh_restate_compute_with(FshDraft *draft, const FshTensor *model);
