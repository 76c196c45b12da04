/* Finds the sums that are matrix products, however they were spelled: `matmul`, `linear`, or
 * broadcasts, a multiplication and a sum. */
#pragma once

#include "auto/analysis/plan.h"

void fsh_find_products(FshAutoPlan *plan);
bool fsh_reads_tiles(const FshAutoPlan *plan, const FshTensor *tensor, const FshOp *consumer);

/* At these iteration dimensions of its sum, no dimension is part rows and part columns or batch. */
bool fsh_keeps_parts_apart(FshAutoPlan *plan, const FshProduct *product, FshIterDimList iter_dims);

/* Moves the cut after a product past the cast that narrows it. */
bool fsh_narrow_products(FshAutoPlan *plan);
