/* Finds the way from one axis to another, through producers and consumers, that needs the fewest
 * tensors inlined further. */
#pragma once

#include "idmodel/separation.h"

/* For fsh_separation: two axes that the permissive graph maps and the loop graph does not. */
FshSeparation fsh_loop_separation(FshArena *arena, const FshIdModel *model, FshAxis *a, FshAxis *b);
