/* The transforms that lead from one domain to the next, laid out in layers. The last domain's cells
 * stand side by side, and every other axis stands over what it becomes. */
#pragma once

#include "view/picture/cells.h"

typedef struct {
    const char *name;
    FshAxisList axes;
    int inlined; /* how many axes are left of the bar */
} FshDomainRow;
typedef FSH_LIST(FshDomainRow) FshDomainRows;

typedef struct FshDerivation FshDerivation;

/* `rows` is not empty. */
const FshDerivation *fsh_lay_out_derivation(const FshPalette *palette, FshDomainRows rows);
FshPlanePoint fsh_derivation_size(const FshDerivation *derivation);
/* The middle of the lower edge of a cell in the last row, from the upper left corner. */
FshPlanePoint fsh_derivation_foot(const FshDerivation *derivation, int position);
void fsh_draw_derivation(FshScene *scene, const FshDerivation *derivation, FshPlanePoint corner);
