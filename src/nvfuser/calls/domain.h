/* Calls that build a domain from axes, away from any tensor, and then give it to one. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_domain(FshPasteCall *call);
FshTerm *fsh_term_domain(FshReader *reader, const char *tensor, FshAxisList axes);
int fsh_term_axis_position(const FshTerm *axis, FshAxisList axes); /* or -1 */

/* Makes a negative position count from the end. False if it is out of range. */
bool fsh_wrap_position(int64_t *position, int count);

/* `{{old, new}, ...}` or `{new, ...}` as the new position of each axis, or -1. False if neither. */
bool fsh_read_reordering(const FshTerm *term, int rank, int *places);
