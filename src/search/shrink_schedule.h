/* Later statements count the axes that a split made, and rely on the tensors that `propagate`
 * reached, so most scheduling statements cannot go alone. Here one goes while others are mended. */
#pragma once

#include "search/shrink_search.h"

/* Removes one scheduling statement that only goes if others change with it. */
void fsh_shrink_schedule(FshSearch *search);
