/* The dumps `launch_param`, `kernel_args` and `index_type`: one launch of one kernel. */
#pragma once

#include "base/arena.h"
#include "base/dtype.h"
#include "nvfuser/torch/shape.h"

typedef struct {
    const FshTorchShape *shape; /* NULL for a scalar */
    FshValue value;
    uint64_t address;
    bool has_strides; /* they are printed unless it is contiguous */
    bool is_cpu;
    bool is_zeroed;
} FshPrintedArgument;
typedef FSH_LIST(FshPrintedArgument) FshPrintedArgumentList;

typedef struct {
    int line;
    int group; /* or -1 */
    bool has_dimensions;
    int64_t block[3];
    int64_t grid[3];
    int64_t shared_bytes;
    int index_bits; /* or 0 */
    bool has_arguments;
    FshPrintedArgumentList inputs;
    FshPrintedArgumentList outputs;
    FshPrintedArgumentList buffers;
    FshPrintedArgumentList *filling; /* the list whose heading came last, or NULL */
} FshPrintedLaunch;

void fsh_read_launch_parameters(FshPrintedLaunch *launch, const char *line);
void fsh_read_arguments_heading(FshPrintedLaunch *launch, const char *line);
/* False if the line is none of that list's. */
bool fsh_read_argument_line(FshArena *arena, FshPrintedLaunch *launch, const char *line);
/* The last of its headings has come, so no input or output is missing. */
bool fsh_has_all_arguments(const FshPrintedLaunch *launch);
