/* Finds nvFuser's names of tensors in its kernels and messages. */
#pragma once

#include "base/phrase.h"

/* "T3", for T3[i] and T3_l_float alike. Each once, in the order of the text. */
FshTextList fsh_tensors_mentioned(FshArena *arena, const char *text);
