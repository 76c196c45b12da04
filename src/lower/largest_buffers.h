/* Names what takes a kernel's memory, for when there is too little. */
#pragma once

#include "lower/lowering.h"

/* "T1 takes 4096 bytes for T1[2] (32) x T1[3] (32), ...", largest first, in lowering->kernel. */
const char *fsh_largest_buffers(FshLowering *lowering, FshMemory memory);
