/* What the parts of the report share. */
#pragma once

#include <jansson.h>

#include "kernel/print.h"
#include "view/report/report.h"

extern const char fsh_report_style[];
extern const char fsh_report_behaviour[];

/* What pointing at an axis lights up. "axes" gives each id its name, text, tensor, groups by mode,
 * entries of the script and the lines of its loops in fsh's kernels. "tensors" has, for each
 * lowering, the kernel lines of each id. `listings` has one for each lowering, or NULL. */
json_t *fsh_report_links(const FshReport *report, const FshListing *const *listings);
