/* Defines the fusion of a log: its inputs as they were launched, each segment's operations, and its
 * outputs. */
#pragma once

#include "nvfuser/log/stitch.h"

void fsh_define_segments(FshStitching *stitching);
