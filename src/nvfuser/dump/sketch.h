/* Reads a fusion as people sketch one in a report:
 *
 *     T0[I0, B1]
 *     T1[I0, R1] = sum(T0)
 *     T2 = broadcast(T1, {false, true})
 */
#pragma once

#include "nvfuser/draft/draft.h"
#include "nvfuser/paste.h"

void fsh_read_sketch(FshDraft *draft, const FshPaste *paste);
