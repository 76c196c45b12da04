/* What each group moves through memory, in which order, and what it must keep on the chip. */
#pragma once

#include "auto/analysis/plan.h"

/* Finds each group's transfers, order and persistent buffers. */
void fsh_survey(FshAutoPlan *plan);

/* For each tensor id, its loads in all the groups. */
FshTransferList *fsh_index_loads(FshAutoPlan *plan);

/* The iteration dimensions of the axes that take up memory, outer to inner. */
FshIterDimList fsh_laid_out_iter_dims(FshAutoPlan *plan, const FshTransfer *transfer);

/* `dimensions`, with those of `inner` last and in that order. */
FshIterDimList fsh_order_ending_in(FshAutoPlan *plan, FshIterDimList dimensions,
                                   FshIterDimList inner);

/* The group's dimensions, with those of `transfer` last and in its memory order. */
FshIterDimList fsh_memory_order(FshAutoPlan *plan, const FshFusionGroup *group,
                                const FshTransfer *transfer);

/* The flat index over the numbered order, as a digit of the transfer's address. */
FshIterDigit fsh_address_digit(FshAutoPlan *plan, const FshTransfer *transfer);

/* Some axis that is no broadcast lies along a reduced dimension. */
bool fsh_has_row(FshAutoPlan *plan, FshAxisList axes, FshIterDimList iter_dims);

/* It touches an element for each point of the group's space. */
bool fsh_is_full(FshAutoPlan *plan, const FshFusionGroup *group, const FshTransfer *transfer);
