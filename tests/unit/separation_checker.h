/* Checks each claim of a "no" against the fusion. It shares no code with what finds the reasons: it
 * follows tensors by the proof checker's rules, and believes a mapping only with a checked proof.
 */
#pragma once

#include "idmodel/separation.h"

/* What is false in the reason for which `a` and `b` are not mapped in `mode`, or NULL. */
const char *fsh_check_separation(const FshIdModel *model, FshMode mode, const FshAxis *a,
                                 const FshAxis *b, const FshSeparation *separation);
