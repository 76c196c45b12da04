/* Calls that build a domain from axes, away from any tensor, and then give it to one. */
#pragma once

#include "nvfuser/calls/call.h"

FshTerm *fsh_call_domain(FshPasteCall *call);
FshTerm *fsh_term_domain(FshReader *reader, const char *tensor, FshAxisList axes);
int fsh_term_axis_position(const FshTerm *axis, FshAxisList axes); /* or -1 */
/* The scratch session's axis that the term stands for, and its name in a statement. NULL for any
 * other term, and for an axis that its tensor no longer has. */
const FshAxis *fsh_term_axis(FshReader *reader, const FshTerm *axis);
const char *fsh_term_axis_name(FshReader *reader, const FshTerm *axis);

/* Makes a negative position count from the end. False if it is out of range. */
bool fsh_wrap_position(int64_t *position, int count);

/* `{{old, new}, ...}` or `{new, ...}` as the new position of each axis, or -1. False if neither. */
bool fsh_read_reordering(const FshTerm *term, int rank, int *places);
