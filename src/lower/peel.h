/* Rows that do not start on a vector's boundary: see `peel`. */
#pragma once

#include "lower/address.h"

struct FshPeel {
    const FshTensorPlan *copy; /* whose rows decide */
    const FshAxis *axis;       /* its row */
    int width;
    const FshExpr *head; /* the elements of a row before its first boundary */
};

/* Where the tensor's loops stand along the peeled axis, before they are turned; or NULL. */
const FshSymIndex *fsh_peeled_index(const FshLowering *lowering, const FshTensorPlan *plan);
/* The elements that the tensor's loops mean by `coordinates`. */
FshSymIndexList fsh_turn_coordinates(FshLowering *lowering, const FshTensorPlan *plan,
                                     FshSymIndexList coordinates);
/* NULL for a copy that stays on the chip, where every row is aligned. */
const FshStorage *fsh_global_side(const FshTensorPlan *copy);
/* The copy's two sides, target first, for elements that lie before the end of the row. */
void fsh_unwrapped_sides(FshLowering *lowering, FshTensorPlan *copy, FshAddress *sides);
