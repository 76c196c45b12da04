/* Past any of these, fsh refuses at once instead of running out of stack, time or memory. */
#pragma once

enum {
    FSH_MAX_NESTING = 200, /* brackets and operators in one expression */
    FSH_MAX_SOURCE_DEPTH = 32,
    FSH_MAX_TEXT_BYTES = 64 << 20, /* in one script or paste */
    FSH_MAX_TENSORS = 200000,
    FSH_MAX_RANK = 64,      /* axes in any one domain */
    FSH_MAX_HISTORY = 1000, /* transforms of one tensor that is lowered */
};
